//! Every op of a source dialect has a lowering, or a stated reason for having none.

use rappel::declare::OpDef;
use rappel::dialects::memref;

/// The ops with no pattern, and why. The others that have no lowering give their reason to `Patterns::refuse`.
const REASONS: [(&OpDef, &str); 2] = [
    (memref::AllocaScopeReturn::DEF, "`memref.alloca_scope` lowers it"),
    (memref::AtomicYield::DEF, "`memref.generic_atomic_rmw` lowers it"),
];

#[test]
fn every_source_op_has_a_lowering_or_a_reason() {
    let (patterns, exported) = (rappel_lower::patterns(), ["gpu", "llvm", "nvvm", "omp"]);
    // The `prepare` stage rewrites these, so lowering never sees them.
    let prepared = ["bufferization", "linalg", "ml_program", "tensor"];
    let sources = rappel_dialects::ALL
        .iter()
        .filter(|dialect| !exported.contains(&dialect.name) && !prepared.contains(&dialect.name));
    let is_explained = |def: &OpDef| REASONS.iter().any(|(explained, _)| explained.name == def.name);
    let ops = sources.flat_map(|dialect| dialect.op_defs());
    let missing: Vec<_> = ops.filter(|&def| !patterns.covers(def) && !is_explained(def)).map(|def| def.name).collect();
    assert!(missing.is_empty(), "these ops have neither a lowering nor a reason: {missing:?}");
    for (def, reason) in REASONS {
        assert!(!patterns.covers(def), "{} has a pattern, so it is no longer true that {reason}", def.name);
    }
}
