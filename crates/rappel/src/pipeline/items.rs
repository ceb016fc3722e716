//! Sharing a module's items among the threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use rappel_core::limits;
use rappel_core::prelude::*;

/// The most text and the most items in a batch. Its bodies should fit in a core's own cache.
const BATCH_TEXT: usize = 80 << 10;
const BATCH_ITEMS: usize = 32;

/// Splits items into runs that go through each stage together. A stage's code is larger than most functions are, so
/// loading it once for several of them saves a sixth of the time.
pub fn batches<'a>(module: &Module, mut items: &'a [Op]) -> Vec<&'a [Op]> {
    let most_text = BATCH_TEXT.min(module.source.text().len() / (16 * rayon::current_num_threads()));
    let (start_of, mut batches) = (|&item: &Op| module.top.loc(item).offset().unwrap_or(0), Vec::new());
    while let [first, others @ ..] = items {
        // An item ends where the next one starts.
        let ends = others.iter().take(BATCH_ITEMS).map(start_of);
        let count = ends.take_while(|end| end.abs_diff(start_of(first)) <= most_text).count();
        batches.extend(items.split_off(..count.max(1)));
    }
    batches
}

/// Calls `work` on each item, with scratch that each thread makes once. Gives the results in order, or the first errors.
pub fn map_items<I: Copy + Sync, S, T: Send>(
    items: &[I],
    new_scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // Items are claimed in order, so all before the last that fails are finished.
    let (next, failures) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let by_thread = rayon::broadcast(|_| {
        let (mut scratch, mut results) = (None, Vec::new());
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(&item) = items.get(index) else { return results };
            let result = work(scratch.get_or_insert_with(&new_scratch), item);
            if result.is_err() {
                scratch = None;
                if failures.fetch_add(1, Ordering::Relaxed) >= limits::ERRORS {
                    next.store(items.len(), Ordering::Relaxed);
                }
            }
            results.push((index, result));
        }
    });
    let mut results: Vec<_> = by_thread.into_iter().flatten().collect();
    results.sort_by_key(|&(index, _)| index);
    Error::all(results.iter().filter_map(|(_, result)| result.as_ref().err().cloned()).take(limits::ERRORS + 1))?;
    results.into_iter().map(|(_, result)| result).collect()
}
