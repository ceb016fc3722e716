//! What a file's properties show of its age, where its producer leaves that open.
//!
//! All ops of one kind have one layout. Different kinds may be a release apart, since a build between two releases has
//! only some of the later one's changes.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rappel_core::diagnostic::advice;
use rappel_core::prelude::*;

use crate::producer::Producer;

/// The error for something that has two meanings.
pub fn doubt(what: impl Display) -> Error {
    let setting = advice("--mlir-version", "`mlir_version`");
    Error::new(format_args!("{what}; the file does not say which release wrote it, so state that with {setting}"))
}

/// A bit for each release.
#[derive(Clone, Copy, Default)]
pub struct Releases(u32);

/// What one layout makes of an op's properties.
pub struct Reading {
    /// Those that had the layout.
    pub releases: Releases,
    /// In order, without those that are absent.
    pub values: SmallVec<[Attr; 8]>,
}

pub struct Dating {
    pub producer: Producer,
    evidence: Mutex<Evidence>,
}

#[derive(Default)]
struct Evidence {
    /// The releases that the file may be of, or that it may be built on the way to or from.
    whole: Releases,
    /// By an op's name, the releases whose layout has suited all such ops.
    kinds: HashMap<Vec<u8>, Releases>,
    has_guessed: bool,
    /// Whether no more is to be waited for.
    is_complete: bool,
}

impl Releases {
    pub fn of(range: RangeInclusive<u32>) -> Self {
        Self(range.map(|release| 1 << release).sum())
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Evidence that contradicts all the rest counts for nothing.
    fn narrow(&mut self, other: Self) {
        if self.meets(other) {
            self.0 &= other.0;
        }
    }

    fn with_neighbours(self) -> Self {
        Self(self.0 << 1 | self.0 | self.0 >> 1)
    }

    fn latest(self) -> u32 {
        self.0.ilog2()
    }
}

impl Dating {
    pub fn new(producer: Producer) -> Self {
        // Only a file that may be an older one is read twice.
        let (whole, is_complete) = (Releases::of(producer.releases()), !producer.may_be_older());
        Self { producer, evidence: Mutex::new(Evidence { whole, is_complete, ..default() }) }
    }

    fn evidence(&self) -> MutexGuard<'_, Evidence> {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Which of the sound readings of an op counts. They come latest first, and there is one at least.
    pub fn choose(&self, op: &[u8], readings: &[Reading]) -> Result<usize> {
        let mut evidence = self.evidence();
        let sound = readings.iter().fold(Releases::default(), |all, reading| all.with(reading.releases));
        evidence.whole.narrow(sound.with_neighbours());
        let Evidence { whole, kinds, .. } = &mut *evidence;
        let of_kind = kinds.entry_ref(op).or_insert(sound);
        of_kind.narrow(sound);
        let mut possible = sound;
        possible.narrow(*of_kind);
        possible.narrow(*whole);
        self.producer.stated.inspect(|&stated| possible.narrow(Releases::of(stated..=stated)));

        let mut left = readings.iter().enumerate().filter(|(_, reading)| reading.releases.meets(possible));
        let (choice, latest) = left.next().expect("narrowing leaves a release");
        if let Some((_, other)) = left.find(|(_, other)| other.values != latest.values) {
            let (op, old, new) = (op.escape_ascii(), other.releases.latest(), latest.releases.latest());
            if evidence.is_complete {
                return Err(doubt(format_args!("{op}: its properties read differently in MLIR {old} and {new}")));
            }
            evidence.has_guessed = true;
        }
        Ok(choice)
    }

    /// Ends the first reading. Tells whether it rests on a guess, and must be repeated with all the evidence.
    pub fn complete(&self) -> bool {
        let mut evidence = self.evidence();
        evidence.is_complete = true;
        evidence.has_guessed
    }

    /// From the earliest to the latest release that the evidence so far allows.
    pub fn span(&self) -> RangeInclusive<u32> {
        let whole = self.evidence().whole;
        whole.0.trailing_zeros()..=whole.latest()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(releases: RangeInclusive<u32>, value: bool) -> Reading {
        Reading { releases: Releases::of(releases), values: smallvec![value.into()] }
    }

    /// The choice between two readings of `a` that differ, after these ops have had only one each.
    fn choice(stated: Option<u32>, others: &[(&str, RangeInclusive<u32>)]) -> Result<usize> {
        let mut producer = Producer::named(b"nameless");
        producer.stated = stated;
        let (dating, doubtful) = (Dating::new(producer), [reading(21..=22, true), reading(17..=20, false)]);
        dating.choose(b"a", &doubtful)?;
        for (op, releases) in others {
            dating.choose(op.as_bytes(), &[reading(releases.clone(), true)])?;
        }
        assert_eq!(dating.complete(), stated.is_none());
        dating.choose(b"a", &doubtful)
    }

    #[test]
    fn readings_that_differ_are_settled_by_other_ops_or_by_the_user() {
        assert!(choice(None, &[]).unwrap_err().message().contains("differently in MLIR 20 and 22"));
        assert_eq!(choice(Some(19), &[]).unwrap(), 1);
        assert_eq!(choice(None, &[("a", 17..=20)]).unwrap(), 1);
        assert_eq!(choice(None, &[("b", 22..=22)]).unwrap(), 0);
        assert_eq!(choice(None, &[("b", 17..=19)]).unwrap(), 1);
        assert!(choice(None, &[("b", 21..=21)]).is_err());
    }
}
