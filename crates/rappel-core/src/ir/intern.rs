//! A table that gives equal things the same number, shared by all threads.
//!
//! Reading an entry takes no lock, and nor does finding one that was asked for recently.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use bumpalo::Bump;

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
    table: Table,
    arena: Arena,
}

/// The [`slot`]s of a shard's entries, each at or after the place that its hash gives. 0 is a free one.
///
/// A large table is out of the cache. Here a new entry costs one miss, where `HashTable` has two.
#[derive(Default)]
struct Table {
    slots: Vec<u64>,
    count: usize,
}

/// The hash is kept so that growing does not read the entries. It is never 0.
fn slot(hash: u32, number: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(number)
}

impl Table {
    /// The first slot for this hash that is free or `is_wanted`.
    #[inline]
    fn find(&mut self, hash: u32, is_wanted: impl Fn(u32) -> bool) -> &mut u64 {
        let (length, mut place) = (self.slots.len(), ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize);
        while let slot @ 1.. = self.slots[place]
            && !((slot >> 32) as u32 == hash && is_wanted(slot as u32))
        {
            place = (place + 1) & (length - 1);
        }
        &mut self.slots[place]
    }

    #[cold]
    fn grow(&mut self) {
        let empty = std::iter::repeat_n(0, (2 * self.slots.len()).max(16)).collect();
        for slot in std::mem::replace(&mut self.slots, empty).into_iter().filter(|&slot| slot != 0) {
            *self.find((slot >> 32) as u32, |_| false) = slot;
        }
    }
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
        let (recent, hash) = (&self.recent[hash as usize % RECENT], hash.max(1));
        let guess = recent.load(Ordering::Acquire);
        if (guess >> 32) as u32 == hash && matches(&key, self.get(guess as u32)) {
            return guess as u32;
        }
        let Shard { table, arena } = &mut *self.shard(hash as usize);
        if 4 * table.count >= 3 * table.slots.len() {
            table.grow();
        }
        let found = table.find(hash, |number| matches(&key, self.get(number)));
        let number = if *found == 0 { self.push(store(key, arena)) } else { *found as u32 };
        match std::mem::replace(found, slot(hash, number)) {
            // Most entries are asked for only once, so a new one is not yet among the recent.
            0 => table.count += 1,
            known => recent.store(known, Ordering::Release),
        }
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

#[test]
fn entries_with_any_hashes_keep_their_numbers() {
    let interner = Interner::default();
    let hash = |key: u32| [0, u32::MAX, hash_of(key)][key as usize % 3];
    for key in (0..1000).chain(0..1000) {
        assert_eq!(interner.intern(hash(key), key, |a, b| a == b, |key, _| key), key);
    }
}
