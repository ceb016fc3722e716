//! Who wrote a file. The format's version does not say: an op's properties change from release to release without it.

use std::ops::RangeInclusive;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_legacy::Version;

use crate::read::header;

/// What Rappel calls itself in a file.
pub const RAPPEL: &str = concat!("Rappel", env!("CARGO_PKG_VERSION"));

pub const CURRENT_RELEASE: u32 = 22;
/// The first release that stored properties.
const FIRST_WITH_PROPERTIES: u32 = 17;

#[derive(Clone, Copy)]
pub struct Producer {
    /// Of MLIR, if the file names one.
    pub release: Option<u32>,
    /// Whether it was built between that release and the one before, as the front ends mostly are.
    pub is_snapshot: bool,
    pub is_rappel: bool,
}

impl Producer {
    pub fn of(source: &Source) -> Result<Self> {
        header(source).map(|(_, name, _)| Self::named(name))
    }

    fn named(name: &[u8]) -> Self {
        let is_rappel = name.starts_with(b"Rappel");
        let number = || str::from_utf8(name).ok()?.strip_prefix("MLIR")?.split('.').next()?.parse().ok();
        let release = if is_rappel { Some(CURRENT_RELEASE) } else { number() };
        Self { release, is_snapshot: name.ends_with(b"git"), is_rappel }
    }

    pub fn or_stated(self, stated: Option<Version>) -> Self {
        Self { release: stated.map(Version::release).or(self.release), ..self }
    }

    /// The releases whose ops the file may hold.
    pub fn releases(self) -> RangeInclusive<u32> {
        let Some(release) = self.release else { return FIRST_WITH_PROPERTIES..=CURRENT_RELEASE };
        let first = match release.saturating_sub(self.is_snapshot.into()) {
            // What came with 18 and what came with 19 are not told apart.
            18 => 17,
            first => first.min(CURRENT_RELEASE),
        };
        first..=release.min(CURRENT_RELEASE)
    }

    pub fn is_current(self) -> bool {
        *self.releases().start() == CURRENT_RELEASE
    }
}

#[test]
fn a_name_gives_the_releases() {
    let releases = |name: &str| Producer::named(name.as_bytes()).releases();
    assert_eq!(["MLIR19.1.7", "MLIR22.0.0git", "MLIR23.0.0git"].map(releases), [19..=19, 21..=22, 22..=22]);
    assert_eq!([RAPPEL, "MLIRX.Y.Zgit", "StableHLO_v1.9.0"].map(releases), [22..=22, 17..=22, 17..=22]);
}
