//! Where an op or a block argument comes from.

use smallvec::SmallVec;

use super::intern::Arena;
use super::{Attr, AttrKind, Context, HashSet, Name};
use crate::source::{Position, Source};

/// A place in the input, for errors, and the location that the input spelled there, if any.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Loc {
    offset: u32,
    /// The `loc(…)` attribute. In bytecode, one that is only a position is left to [`Loc::to_attr`].
    pub spelled: Option<Attr>,
}

/// A location as an attribute. The attributes within it are locations too, but for `metadata`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Location<'a> {
    Unknown,
    File {
        file: Name,
        line: u32,
        column: u32,
        end_line: u32,
        end_column: u32,
    },
    Named {
        name: Name,
        child: Option<Attr>,
    },
    CallSite {
        callee: Attr,
        caller: Attr,
    },
    /// Made by [`Context::fused_location`].
    Fused {
        locations: &'a [Attr],
        metadata: Option<Attr>,
    },
}

impl Loc {
    /// No place at all.
    pub const UNKNOWN: Self = Self { offset: u32::MAX, spelled: None };

    /// The place this many bytes into the text that was parsed.
    #[inline]
    pub fn at(offset: usize) -> Self {
        Self { offset: offset as u32, spelled: None }
    }

    /// The same place, with this as the location that the input spelled.
    #[inline]
    pub fn spelled_as(self, spelled: Option<Attr>) -> Self {
        Self { spelled, ..self }
    }

    /// How many bytes into the text it is. What was built has no offset.
    pub fn offset(self) -> Option<usize> {
        (self.offset != u32::MAX).then_some(self.offset as usize)
    }

    /// The spelled location, or else the [position](Source::position) of the offset.
    pub fn to_attr(self, ctx: &Context, source: &Source) -> Attr {
        self.spelled.unwrap_or_else(|| match self.offset().map(|offset| source.position(offset)) {
            Some(Position { file, line, column }) => ctx.file_location(ctx.name(file), line, column),
            None => Attr::UNKNOWN_LOCATION,
        })
    }
}

impl Default for Loc {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl Context {
    /// The location as an attribute.
    pub fn location(&self, location: Location) -> Attr {
        self.attr(AttrKind::Location(location))
    }

    /// `loc("file":line:column)`
    pub fn file_location(&self, file: Name, line: u32, column: u32) -> Attr {
        self.location(Location::File { file, line, column, end_line: line, end_column: column })
    }

    /// Fuses locations, without repeats, unknown ones, or nested fusions that have the same metadata.
    pub fn fused_location(&self, locations: &[Attr], metadata: Option<Attr>) -> Attr {
        let mut kept = SmallVec::<[Attr; 4]>::new();
        for &location in locations {
            match location.as_location(self) {
                Some(Location::Fused { locations, metadata: inner }) if inner == metadata => {
                    kept.extend_from_slice(locations);
                }
                Some(Location::Unknown) => {}
                _ => kept.push(location),
            }
        }
        if kept.len() > 1 {
            let mut seen = HashSet::new();
            kept.retain(|location| seen.insert(*location));
        }
        match (&kept[..], metadata) {
            ([], None) => self.location(Location::Unknown),
            ([], _) => self.location(Location::Fused { locations: &[self.location(Location::Unknown)], metadata }),
            (&[only], None) => only,
            (locations, _) => self.location(Location::Fused { locations, metadata }),
        }
    }
}

impl Location<'_> {
    pub(super) fn stored(self, arena: &Arena) -> Location<'static> {
        use Location::*;
        match self {
            Unknown => Unknown,
            File { file, line, column, end_line, end_column } => File { file, line, column, end_line, end_column },
            Named { name, child } => Named { name, child },
            CallSite { callee, caller } => CallSite { callee, caller },
            Fused { locations, metadata } => Fused { locations: arena.copy(locations), metadata },
        }
    }
}
