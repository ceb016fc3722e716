//! An interner's entries, in chunks that one thread each fills, so that no two write to one cache line.

use std::ops::Range;
use std::sync::OnceLock;

pub const CHUNK: usize = 128;
/// How many chunks are found in one step. They hold all the types of nearly any file.
const NEAR: usize = 256;

type Chunk<T> = Box<[OnceLock<T>; CHUNK]>;

pub struct Entries<T> {
    near: Box<[OnceLock<Chunk<T>>; NEAR]>,
    far: boxcar::Vec<Chunk<T>>,
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self { near: Box::new([const { OnceLock::new() }; NEAR]), far: boxcar::Vec::new() }
    }
}

impl<T> Entries<T> {
    /// Gives the numbers in the new chunk. Chunks are added in order, and one at a time.
    pub fn add_chunk(&self, index: usize) -> Range<u32> {
        let chunk = Box::new([const { OnceLock::new() }; CHUNK]);
        match self.near.get(index) {
            Some(near) => _ = near.set(chunk),
            None => _ = self.far.push(chunk),
        }
        (index * CHUNK) as u32..((index + 1) * CHUNK) as u32
    }

    #[inline(always)]
    pub fn cell(&self, number: u32) -> Option<&OnceLock<T>> {
        let index = number as usize / CHUNK;
        let chunk = match self.near.get(index) {
            Some(near) => near.get(),
            None => self.far_chunk(index),
        };
        Some(&chunk?[number as usize % CHUNK])
    }

    #[inline(never)]
    fn far_chunk(&self, index: usize) -> Option<&Chunk<T>> {
        self.far.get(index - NEAR)
    }
}
