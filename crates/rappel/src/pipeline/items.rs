//! Sharing a module's items among the threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use rappel_core::prelude::*;

/// Calls `work` on each item, with scratch that each thread makes once. Gives the results in order, or the first error.
pub fn map_items<S, T: Send>(
    items: &[Op],
    new_scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, Op) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // Items are claimed in order, so all before one that fails are finished.
    let next = AtomicUsize::new(0);
    let by_thread = rayon::broadcast(|_| {
        let (mut scratch, mut results) = (None, Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(&item) = items.get(index) else { return results };
            let result = work(scratch.get_or_insert_with(&new_scratch), item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            results.push((index, result));
        }
    });
    let mut results: Vec<_> = by_thread.into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
