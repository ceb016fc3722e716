//! A table that gives equal things the same number, shared by all threads.
//!
//! Reading an entry takes no lock, and nor does finding one that was asked for recently.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bumpalo::Bump;
use hashbrown::HashTable;

use crate::word::{Word, same};

const SHARDS: usize = 16;
const RECENT: usize = 1024;

pub struct Interner<T> {
    entries: boxcar::Vec<T>,
    /// The hash and the number that were last found at each index. A guess, which is checked against the entry.
    recent: Box<[AtomicU64; RECENT]>,
    shards: [Mutex<Shard>; SHARDS],
}

#[derive(Default)]
#[repr(align(64))]
struct Shard {
    /// Hashes and numbers. The hash is kept so that growing does not read the entries.
    table: HashTable<(u32, u32)>,
    arena: Arena,
}

/// Owns the lists and bytes that entries point to.
///
/// Its slices claim to be `'static`. They go only into entries, which [`Interner::get`] lends for as long as
/// the interner, and so the arena, is borrowed.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    adopted: Vec<Vec<u8>>,
}

impl Arena {
    pub(super) fn copy<T: Copy>(&self, items: &[T]) -> &'static [T] {
        // SAFETY: a bump allocation neither moves nor is freed before the arena; see the type's comment.
        unsafe { &*std::ptr::from_ref(self.bump.alloc_slice_copy(items)) }
    }

    /// Copies bytes to where they can be read as `i64`s.
    pub(super) fn copy_aligned(&self, bytes: &[u8]) -> &'static [u8] {
        let words: &mut [u8] = bytemuck::cast_slice_mut(self.bump.alloc_slice_fill_copy(bytes.len().div_ceil(8), 0u64));
        words[..bytes.len()].copy_from_slice(bytes);
        // SAFETY: as in `copy`.
        unsafe { &*std::ptr::from_ref(&words[..bytes.len()]) }
    }

    /// Keeps a large constant without copying it.
    pub(super) fn adopt(&mut self, bytes: Vec<u8>) -> &'static [u8] {
        self.adopted.push(bytes);
        // SAFETY: the vector's buffer is never touched again, and is freed with the arena.
        unsafe { &*std::ptr::from_ref(self.adopted[self.adopted.len() - 1].as_slice()) }
    }
}

#[inline]
pub fn hash_of(key: impl Hash) -> u32 {
    foldhash::fast::FixedState::default().hash_one(key) as u32
}

/// A hash as `HashTable` wants it, with its high bits in use.
#[inline]
pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let recent = Box::new([const { AtomicU64::new(0) }; RECENT]);
        Self { entries: boxcar::Vec::new(), recent, shards: Default::default() }
    }
}

impl<T> Interner<T> {
    /// Entries are numbered from 0.
    #[inline]
    pub fn get(&self, number: u32) -> &T {
        &self.entries[number as usize]
    }

    pub fn count(&self) -> usize {
        self.entries.count()
    }

    /// Adds an entry that no key finds.
    pub fn push(&self, entry: T) -> u32 {
        self.entries.push(entry) as u32
    }

    fn shard(&self, choice: usize) -> MutexGuard<'_, Shard> {
        self.shards[choice % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The number of the entry that `matches`, which `store` makes from `key` if there is none.
    #[inline]
    pub fn intern<K>(
        &self,
        hash: u32,
        key: K,
        matches: impl Fn(&K, &T) -> bool,
        store: impl FnOnce(K, &mut Arena) -> T,
    ) -> u32 {
        let recent = &self.recent[hash as usize % RECENT];
        let guess = recent.load(Ordering::Acquire);
        if (guess >> 32) as u32 == hash && guess != 0 && matches(&key, self.get(guess as u32)) {
            return guess as u32;
        }
        let mut shard = self.shard(hash as usize >> 28);
        let found = shard.table.find(widen(hash), |&(other, number)| other == hash && matches(&key, self.get(number)));
        let Some(&(_, number)) = found else {
            // Most entries are asked for only once, so a new one is not yet among the recent.
            let number = self.push(store(key, &mut shard.arena));
            shard.table.insert_unique(widen(hash), (hash, number), |&(hash, _)| widen(hash));
            return number;
        };
        recent.store(u64::from(hash) << 32 | u64::from(number), Ordering::Release);
        number
    }
}

/// Strings of bytes, which lie side by side and are freed all at once.
#[derive(Default)]
pub struct Texts(Interner<&'static [u8]>);

impl Texts {
    pub fn intern(&self, text: &[u8]) -> u32 {
        self.0.intern(hash_of(Word(text)), text, |a, b| same(a, b), |text, arena| arena.copy(text))
    }

    /// Adds a text that [`Texts::intern`] does not find.
    pub fn push(&self, text: &[u8]) -> u32 {
        self.0.push(self.0.shard(rayon::current_thread_index().unwrap_or(0)).arena.copy(text))
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        self.0.get(number)
    }

    pub fn count(&self) -> usize {
        self.0.count()
    }
}
