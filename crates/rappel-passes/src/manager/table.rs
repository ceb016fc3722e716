//! Finding a pass by its name, and saying why there is none.

use rappel_core::diagnostic::did_you_mean;
use rappel_core::prelude::*;

use super::{Pass, lacking};

/// Passes of older releases, and what does their work in MLIR 22.
const RENAMED: [(&str, &str); 5] = [
    ("convert-std-to-llvm", "convert-to-llvm"),
    ("convert-scf-to-std", "convert-scf-to-cf"),
    ("convert-loop-to-std", "convert-scf-to-cf"),
    ("convert-memref-to-llvm", "finalize-memref-to-llvm"),
    ("std-expand", "arith-expand"),
];

/// The passes that pipelines may name.
#[derive(Clone)]
pub struct Passes {
    built_in: Vec<&'static Pass>,
    added: Vec<&'static Pass>,
}

impl Passes {
    /// Starts from Rappel's own tables, whose passes are relied on to leave valid IR for one another.
    pub fn new(built_in: &[&'static [Pass]]) -> Self {
        Self { built_in: built_in.iter().copied().flatten().collect(), added: Vec::new() }
    }

    /// Adds a user's pass, in the place of any with the same name.
    pub fn add(&mut self, pass: &'static Pass) {
        for earlier in [&mut self.built_in, &mut self.added] {
            earlier.retain(|other| other.name() != pass.name());
        }
        self.added.push(pass);
    }

    /// All of them, in the order in which they came.
    pub fn iter(&self) -> impl Iterator<Item = &'static Pass> {
        self.built_in.iter().chain(&self.added).copied()
    }

    /// The pass of this name, or an error that says what to do without it.
    pub fn find(&self, name: &str) -> Result<&'static Pass> {
        self.iter().find(|pass| pass.name() == name).or_else(|| lacking::stand_in(name)).ok_or_else(|| {
            let suggestion = did_you_mean(name, self.iter().map(Pass::name));
            Error::new(self.why_lacking(name).unwrap_or_else(|| format!("there is no pass `{name}`{suggestion}")))
        })
    }

    /// The pass that stands for one of MLIR's of this name, if that is lacking. It succeeds where that has nothing to do.
    pub fn stand_in(&self, name: &str) -> Option<&'static Pass> {
        lacking::stand_in(name).filter(|_| self.iter().all(|pass| pass.name() != name))
    }

    /// What to do without a pass of this name, if it is lacking and MLIR has or had one.
    pub fn why_lacking(&self, name: &str) -> Option<String> {
        if self.iter().any(|pass| pass.name() == name) {
            return None;
        }
        if let Some((_, current)) = RENAMED.iter().find(|(old, _)| *old == name) {
            return Some(format!("`{name}` is a pass of an older MLIR; use `{current}`"));
        }
        lacking::advice(name)
    }

    pub(super) fn is_built_in(&self, pass: &Pass) -> bool {
        self.built_in.iter().any(|own| own.name() == pass.name())
    }
}
