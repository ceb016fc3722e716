//! Which release wrote a file: what the user states, and what its spellings prove.

use std::cell::{Cell, RefCell};
use std::str::FromStr;

use rappel_core::prelude::*;

/// A major release of LLVM. It is parsed from a number from 9 to 22, or from one of the years 2019 and 2020.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Version(pub(crate) u32);

impl Version {
    /// MLIR 22.
    pub const CURRENT: Self = Self(22);
    /// For the spellings of MLIR 19 that outlived it.
    pub(crate) const BEFORE_22: Self = Self(21);
    pub(crate) const V19: Self = Self(19);
    pub(crate) const V17: Self = Self(17);
    pub(crate) const V15: Self = Self(15);
    pub(crate) const LATE_2020: Self = Self(12);
    pub(crate) const LATE_2019: Self = Self(10);

    /// Its number.
    pub fn release(self) -> u32 {
        self.0
    }
}

impl Default for Version {
    fn default() -> Self {
        Self::CURRENT
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(2019) => Ok(Self::LATE_2019),
            Ok(2020) => Ok(Self::LATE_2020),
            Ok(release @ (9..=22)) => Ok(Self(release)),
            _ => Err("expected a release from 9 to 22, or one of the years 2019 and 2020"),
        }
    }
}

#[derive(Default)]
pub struct Era {
    pub stated: Option<Version>,
    first_spelling: Cell<Option<Loc>>,
    /// The last release that had every spelling met so far.
    latest: Cell<Version>,
    /// Whether the llvm dialect's types are spelled as they have been since 2020.
    pub has_structured_types: Cell<bool>,
    /// A place within each op or alias that has to be printed anew.
    pub reshaped: RefCell<Vec<Loc>>,
}

impl Era {
    pub fn new(stated: Option<Version>) -> Self {
        // No text has changed its meaning between 19 and 21.
        let stated = stated.map(|stated| if stated < Version::CURRENT { stated.min(Version::V19) } else { stated });
        Self { stated, ..default() }
    }

    /// Notes a spelling that MLIR 22 refuses, and that no release after `last` wrote.
    pub fn saw(&self, loc: Loc, last: Version) {
        self.reshaped.borrow_mut().push(loc);
        self.saw_replaceable(loc, last);
    }

    /// As [`Era::saw`], for a spelling that can be replaced with no change to the text around it.
    pub fn saw_replaceable(&self, loc: Loc, last: Version) {
        self.latest.set(self.latest.get().min(last));
        if self.first_spelling.get().is_none_or(|first| loc.offset() < first.offset()) {
            self.first_spelling.set(Some(loc));
        }
    }

    pub fn first_spelling(&self) -> Option<Loc> {
        self.first_spelling.get()
    }

    pub fn latest(&self) -> Version {
        self.latest.get()
    }
}
