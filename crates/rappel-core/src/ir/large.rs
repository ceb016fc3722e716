//! Memory for large constants, and their hashes. A model's weights are too many to pass over on one thread, or to get
//! from the system a page at a time.

use std::hash::Hasher;

use rayon::prelude::*;

/// How many bytes of a constant a thread hashes at a time.
const HASH_CHUNK: usize = 128 << 10;

/// Gets the pages of bytes that are about to be written all at once, which takes half as long as a fault for each.
/// Huge pages would be quicker on some machines, but are three times slower where a hypervisor has taken them back.
pub fn populate(bytes: &mut [u8]) {
    const PAGE: usize = 4 << 10;
    #[cfg(target_os = "linux")]
    if bytes.len() >= 8 * PAGE {
        let start = bytes.as_ptr().align_offset(PAGE);
        let pages = &mut bytes[start..];
        // SAFETY: the pages are ours, and the advice does not change what they hold. A refusal only costs time.
        unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len() / PAGE * PAGE, libc::MADV_POPULATE_WRITE) };
    }
}

/// Feeds `hasher` the length of `bytes`, and the hash of each chunk by a copy of itself. Threads share the chunks, and
/// have no say in the outcome.
pub fn hash_in_chunks<H: Hasher + Clone + Sync>(bytes: &[u8], hasher: &mut H) {
    hasher.write(&(bytes.len() as u64).to_le_bytes());
    if bytes.len() <= HASH_CHUNK {
        return hasher.write(bytes);
    }
    let of_chunk = |chunk| {
        let mut own = hasher.clone();
        own.write(chunk);
        own.finish().to_le_bytes()
    };
    let hashes: Vec<_> = bytes.par_chunks(HASH_CHUNK).map(of_chunk).collect();
    hasher.write(hashes.as_flattened());
}

#[test]
fn every_chunk_and_their_order_show_in_a_hash() {
    let hash = |marked: usize| {
        let (mut bytes, mut hasher) = (vec![0; 2 * HASH_CHUNK + 1], std::hash::DefaultHasher::new());
        bytes[marked] = 1;
        populate(&mut bytes);
        hash_in_chunks(&bytes, &mut hasher);
        hasher.finish()
    };
    let hashes: std::collections::HashSet<_> = [0, 0, 1, HASH_CHUNK, 2 * HASH_CHUNK].map(hash).into();
    assert_eq!(hashes.len(), 4);
}
