//! A table that gives equal things the same number, shared by all threads.
//!
//! Reading an entry takes no lock, and nor does finding one that was asked for recently. Otherwise a thread takes a lock
//! of its own: a cache line that two cores write in turn costs more than all the rest.

mod arena;
mod entries;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use self::arena::Arena;
use self::entries::{CHUNK, Entries};
use crate::word::{Word, same};

const LANES: usize = 16;
const RECENT: usize = 1024;
/// In a slot, for the number of an entry that is being made.
const PENDING: u32 = u32::MAX;

/// Numbers the entries that it is given, and gives equal ones the same number.
pub struct Interner<T> {
    entries: Entries<T>,
    /// The slot that was last found at each index. A guess, which is checked against the entry.
    recent: Box<[AtomicU64; RECENT]>,
    /// Is locked before any lane.
    chunk_count: Mutex<usize>,
    lanes: Box<[Mutex<Lane>; LANES]>,
}

/// A thread's way into the table, which can grow only while every lane is locked.
#[derive(Default)]
#[repr(align(64))]
struct Lane {
    /// The [`slot`] of each entry, at or after the [`place`] that its hash gives. 0 is a free one.
    table: Arc<[AtomicU64]>,
    /// What is left of its chunk.
    free: Range<u32>,
    arena: Arena,
}

/// The hash is kept so that growing does not read the entries. It is never 0.
fn slot(hash: u32, number: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(number)
}

fn place(hash: u32, length: usize) -> usize {
    ((u64::from(hash) * length as u64) >> 32) as usize
}

fn doubled(table: &[AtomicU64]) -> Arc<[AtomicU64]> {
    let larger: Arc<[_]> = (0..2 * table.len().max(CHUNK)).map(|_| AtomicU64::new(0)).collect();
    for slot in table.iter().map(|slot| slot.load(Relaxed)).filter(|&slot| slot != 0) {
        let mut place = place((slot >> 32) as u32, larger.len());
        while larger[place].load(Relaxed) != 0 {
            place = (place + 1) & (larger.len() - 1);
        }
        larger[place].store(slot, Relaxed);
    }
    larger
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The hash by which an [`Interner`] finds an entry.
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
        Self { entries: Entries::default(), recent, chunk_count: Mutex::new(0), lanes: Box::default() }
    }
}

impl<T> Interner<T> {
    /// The first thread's first entries are numbered from 0.
    #[inline]
    pub fn get(&self, number: u32) -> &T {
        self.entries.cell(number).and_then(OnceLock::get).expect("a handle is of this context")
    }

    /// Is above every entry's number.
    pub fn bound(&self) -> usize {
        *lock(&self.chunk_count) * CHUNK
    }

    /// The numbers that are in use.
    pub fn numbers(&self) -> impl Iterator<Item = u32> {
        (0..self.bound() as u32).filter(|&number| self.entries.cell(number).and_then(OnceLock::get).is_some())
    }

    /// Adds an entry that no key finds.
    pub fn push(&self, entry: T) -> u32 {
        self.fill(&mut self.lane().free, entry)
    }

    #[inline]
    fn fill(&self, free: &mut Range<u32>, entry: T) -> u32 {
        self.entries.cell(free.start).map(|cell| cell.set(entry));
        free.start += 1;
        free.start - 1
    }

    /// This thread's, with room for an entry.
    #[inline]
    fn lane(&self) -> MutexGuard<'_, Lane> {
        let own = &self.lanes[rayon::current_thread_index().unwrap_or(0) % LANES];
        let lane = Some(lock(own)).filter(|lane| !lane.free.is_empty());
        lane.unwrap_or_else(|| self.refill(own))
    }

    #[cold]
    fn refill<'a>(&self, own: &'a Mutex<Lane>) -> MutexGuard<'a, Lane> {
        let mut count = lock(&self.chunk_count);
        let free = self.entries.add_chunk(*count);
        *count += 1;
        let length = lock(own).table.len();
        if 4 * *count * CHUNK > 3 * length {
            let mut lanes = self.lanes.each_ref().map(lock);
            let larger = doubled(&lanes[0].table);
            lanes.iter_mut().for_each(|lane| lane.table = larger.clone());
        }
        let mut lane = lock(own);
        lane.free = free;
        lane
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
        let (hash, matches) = (hash.max(1), |entry: &T| matches(&key, entry));
        if let Some(number) = self.among_recent(hash, matches) {
            return number;
        }
        let Lane { table, free, arena } = &mut *self.lane();
        loop {
            match self.probe(table, hash, matches) {
                Ok(number) => return number,
                Err(vacant) if vacant.compare_exchange(0, slot(hash, PENDING), Relaxed, Relaxed).is_ok() => {
                    let number = self.fill(free, store(key, arena));
                    vacant.store(slot(hash, number), Release);
                    return number;
                }
                Err(_) => {}
            }
        }
    }

    /// The number of the entry that `matches`, if there is one.
    pub fn find(&self, hash: u32, matches: impl Fn(&T) -> bool) -> Option<u32> {
        let hash = hash.max(1);
        self.among_recent(hash, &matches).or_else(|| self.probe(&self.lane().table, hash, &matches).ok())
    }

    #[inline(always)]
    fn among_recent(&self, hash: u32, matches: impl Fn(&T) -> bool) -> Option<u32> {
        let guess = self.recent[hash as usize % RECENT].load(Acquire);
        ((guess >> 32) as u32 == hash && matches(self.get(guess as u32))).then_some(guess as u32)
    }

    /// The entry's number, or else the free slot for it.
    #[inline(always)]
    fn probe<'t>(&self, table: &'t [AtomicU64], hash: u32, matches: impl Fn(&T) -> bool) -> Result<u32, &'t AtomicU64> {
        let mut place = place(hash, table.len());
        loop {
            match table[place].load(Acquire) {
                0 => return Err(&table[place]),
                known if known == slot(hash, PENDING) => std::thread::yield_now(),
                known if (known >> 32) as u32 == hash && matches(self.get(known as u32)) => {
                    // Most entries are asked for only once, so one is among the recent only from the second time.
                    self.recent[hash as usize % RECENT].store(known, Release);
                    return Ok(known as u32);
                }
                _ => place = (place + 1) & (table.len() - 1),
            }
        }
    }
}

/// Strings of bytes, which lie side by side and are freed all at once.
#[derive(Default)]
pub struct Texts(Interner<&'static [u8]>);

impl Texts {
    /// The number of a text.
    pub fn intern(&self, text: &[u8]) -> u32 {
        self.0.intern(hash_of(Word(text)), text, |a, b| same(a, b), |text, arena| arena.copy(text))
    }

    /// Adds a text that [`Texts::intern`] does not find.
    pub fn push(&self, text: &[u8]) -> u32 {
        let Lane { free, arena, .. } = &mut *self.0.lane();
        self.0.fill(free, arena.copy(text))
    }

    /// The text with this number.
    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        self.0.get(number)
    }

    /// More than any number in use.
    pub fn bound(&self) -> usize {
        self.0.bound()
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

#[test]
fn threads_that_race_agree_on_each_number() {
    let (interner, keys) = (Interner::default(), 0..40_000u32);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(LANES + 2).build().unwrap();
    let number = |key| interner.intern(hash_of(key), key, |a, b| a == b, |key, _| key);
    let numbers = pool.broadcast(|_| keys.clone().map(number).collect::<Vec<_>>());
    assert!(numbers.iter().all(|of_thread| *of_thread == numbers[0]));
    assert!(numbers[0].iter().map(|&number| *interner.get(number)).eq(keys.clone()));
    assert_eq!(interner.numbers().count(), keys.len());
}
