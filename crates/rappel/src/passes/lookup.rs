//! Finding a pass by its name, and saying why there is none.

use rappel_core::diagnostic::did_you_mean;
use rappel_core::prelude::*;

use super::Pass;

/// Passes of older releases, and what does their work in MLIR 22.
const RENAMED: [(&str, &str); 5] = [
    ("convert-std-to-llvm", "convert-to-llvm"),
    ("convert-scf-to-std", "convert-scf-to-cf"),
    ("convert-loop-to-std", "convert-scf-to-cf"),
    ("convert-memref-to-llvm", "finalize-memref-to-llvm"),
    ("std-expand", "arith-expand"),
];

pub fn find(known: &[&'static Pass], name: &str) -> Result<&'static Pass> {
    known.iter().copied().find(|pass| pass.name == name).ok_or_else(|| {
        let suggestion = did_you_mean(name, known.iter().map(|pass| pass.name));
        Error::new(why_lacking(name).unwrap_or_else(|| format!("there is no pass `{name}`{suggestion}")))
    })
}

/// What to do without a pass of this name, if MLIR has or had one.
pub fn why_lacking(name: &str) -> Option<String> {
    if let Some((_, current)) = RENAMED.iter().find(|(old, _)| *old == name) {
        return Some(format!("`{name}` is a pass of an older MLIR; use `{current}`"));
    }
    include_str!("upstream_passes.txt").split_whitespace().any(|known| known == name).then(|| {
        format!(
            "Rappel does not have MLIR's pass `{name}`; the file can go through MLIR's own `mlir-opt --{name}` first"
        )
    })
}
