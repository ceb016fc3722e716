//! Who wrote a file. The format's version does not say: an op's properties change from release to release without it.

use std::ops::RangeInclusive;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_legacy::Version;

use crate::changes::MIXED_RELEASE;
use crate::read::header;

/// What Rappel calls itself in a file.
pub const RAPPEL: &str = concat!("Rappel", env!("CARGO_PKG_VERSION"));

pub const CURRENT_RELEASE: u32 = 22;
/// The last release of whose changes some are known.
const LATEST_RELEASE: u32 = 24;
/// The first release that stored properties.
const FIRST_WITH_PROPERTIES: u32 = 17;

#[derive(Clone, Copy)]
pub struct Producer {
    /// The release of MLIR that the file names.
    named: Option<u32>,
    /// Whether it was built between that release and the one before, as the front ends mostly are.
    is_snapshot: bool,
    /// The release that the user names.
    pub stated: Option<u32>,
    pub is_rappel: bool,
}

impl Producer {
    pub fn of(source: &Source, stated: Option<Version>) -> Result<Self> {
        header(source).map(|(_, name, _)| Self { stated: stated.map(Version::release), ..Self::named(name) })
    }

    pub fn named(name: &[u8]) -> Self {
        let is_rappel = name.starts_with(b"Rappel");
        let number = || str::from_utf8(name).ok()?.strip_prefix("MLIR")?.split('.').next()?.parse().ok();
        let release = if is_rappel { Some(CURRENT_RELEASE) } else { number() };
        Self { named: release, is_snapshot: name.ends_with(b"git"), stated: None, is_rappel }
    }

    /// The releases whose layouts the file may hold. A stated one among them only settles doubts.
    pub fn releases(self) -> RangeInclusive<u32> {
        let since = |first: u32| if first == MIXED_RELEASE { first - 1 } else { first };
        let own = match self.named {
            // The builds that show the later changes do not show which release has each.
            Some(named) if named > CURRENT_RELEASE => CURRENT_RELEASE..=LATEST_RELEASE,
            Some(named) => since(named.saturating_sub(self.is_snapshot.into()))..=named,
            None => FIRST_WITH_PROPERTIES..=LATEST_RELEASE,
        };
        self.stated.filter(|stated| !own.contains(stated)).map_or(own, |stated| since(stated)..=stated)
    }

    /// The release whose meaning its ops have, unless that may be either the current one or an earlier one.
    pub fn release(self) -> Option<u32> {
        self.stated.or(self.named.filter(|&named| named != CURRENT_RELEASE || !self.is_snapshot))
    }

    pub fn may_be_older(self) -> bool {
        *self.releases().start() < CURRENT_RELEASE
    }

    /// The release that it names, if that is after the current one.
    pub fn later_release(self) -> Option<u32> {
        self.named.filter(|&named| named > CURRENT_RELEASE)
    }

    /// Adds to an error of the reader, if the cause may be a change that is not known.
    pub fn explain(self, error: Error) -> Error {
        let Some(named) = self.later_release() else { return error };
        let note = format!("the file is of MLIR {named}, whose changes since {CURRENT_RELEASE} are only partly known");
        error.note(Loc::UNKNOWN, note)
    }
}

#[test]
fn a_name_gives_the_releases() {
    let releases = |name: &str| Producer::named(name.as_bytes()).releases();
    assert_eq!(["MLIR19.1.7", "MLIR22.0.0git", "MLIR23.0.0git"].map(releases), [19..=19, 21..=22, 22..=24]);
    assert_eq!([RAPPEL, "MLIRX.Y.Zgit", "StableHLO_v1.9.0"].map(releases), [22..=22, 17..=24, 17..=24]);
    let stated = |release| Producer { stated: Some(release), ..Producer::named(b"MLIR22.0.0git") }.releases();
    assert_eq!([18, 19, 21, 22].map(stated), [17..=18, 19..=19, 21..=22, 21..=22]);
}
