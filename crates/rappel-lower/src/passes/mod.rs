//! The passes of `rappel opt` that lead to LLVM, under MLIR's names for them and for their options.

mod conversion;
mod expansions;
mod llvm;

use rappel_passes::manager::{Pass, PassContext, PassOption};

use self::conversion::{ALIGNED_ALLOC, BARE_POINTERS, FILTER, GENERIC_ALLOCATORS, INDEX_WIDTH, REASSOCIATE};
pub use self::conversion::{Prepare, convert};
use crate::prelude::*;
use crate::scf::serial::forall_to_for;

const TEAM_SIZE: PassOption<u32> =
    PassOption::new("num-threads", "0", "How many threads run a loop, or 0 for as many as the runtime chooses");
const FREES_OLD: PassOption<bool> = PassOption::new("emit-deallocs", "true", "Frees the old buffer");
const ROLLBACK: PassOption<bool> = flag("allow-pattern-rollback");
const COMPLEX_RANGE: PassOption<String> = choice("complex-range", &["improved", "basic", "none"]);
const COMPLEX_PARTS: &[&str] = &["complex.constant", "complex.create", "complex.re", "complex.im"];
const COMPLEX_FUNCTIONS: &[&str] = &[
    "complex.abs",
    "complex.angle",
    "complex.conj",
    "complex.cos",
    "complex.log",
    "complex.pow",
    "complex.sin",
    "complex.sqrt",
    "complex.tan",
    "complex.tanh",
];

/// Declares a pass that lowers the ops of the first list's names, but for those of the second. One that goes `by` a
/// function has only the patterns that this adds.
macro_rules! conversion {
    ($name:literal, $summary:literal, by = $register:expr $(,)?) => {
        Pass::on_module($name, $summary, |cx, module| conversion::run_own(cx, module, $register)).choosing_items()
    };
    ($name:literal, $summary:literal, $names:expr $(,)?) => {
        conversion!($name, $summary, $names, &[])
    };
    ($name:literal, $summary:literal, $names:expr, $except:expr $(,)?) => {
        Pass::on_module($name, $summary, |cx, module| conversion::run(cx, module, $names, $except)).choosing_items()
    };
}

/// The passes that lower, and those that prepare for export. They find the [`Patterns`] as their state.
pub static PASSES: &[Pass] = &[
    conversion!("lower-affine", "Lowers affine to arith, memref, scf and vector", &["affine"]),
    conversion!(
        "affine-expand-index-ops",
        "Lowers affine.linearize_index and affine.delinearize_index",
        &["affine.linearize_index", "affine.delinearize_index"],
    ),
    conversion!("scf-forall-to-for", "Lowers scf.forall to scf.for", by = |table| table.add(forall_to_for)),
    conversion!("scf-forall-to-parallel", "Lowers scf.forall to scf.parallel", &["scf.forall"]),
    conversion!("convert-scf-to-cf", "Lowers scf to branches", &["scf"]).with_options(&[&ROLLBACK]),
    Pass::on_module("convert-scf-to-openmp", "Runs scf.parallel and scf.forall on threads", put_on_threads)
        .choosing_items()
        .with_options(&[&TEAM_SIZE]),
    conversion!("lower-vector-mask", "Lowers vector.mask, with the op in it", &["vector.mask"]),
    conversion!(
        "lower-vector-multi-reduction",
        "Lowers vector.multi_reduction",
        &["vector.multi_reduction", "vector.mask"],
    )
    .with_options(&[&choice("lowering-strategy", &["inner-parallel", "inner-reduction"])]),
    conversion!(
        "convert-vector-to-scf",
        "Lowers vector transfers and vector.print",
        &["vector.transfer_read", "vector.transfer_write", "vector.print", "vector.mask"],
    )
    .with_options(&[&flag("full-unroll"), &flag("lower-scalable"), &flag("lower-tensors"), &number("target-rank")]),
    Pass::on_module("expand-realloc", "Lowers memref.realloc to memref.alloc, memref.copy and scf.if", expand_realloc)
        .choosing_items()
        .with_options(&[&FREES_OLD]),
    conversion!(
        "memref-expand",
        "Lowers memref.reshape to memref.reinterpret_cast",
        by = |table| table.add(expansions::expand_reshape)
    ),
    conversion!(
        "expand-strided-metadata",
        "Lowers subview, expand_shape and collapse_shape to memref.reinterpret_cast",
        by = expansions::register_views,
    ),
    conversion!(
        "arith-expand",
        "Lowers arith's rounding divisions and scaling casts",
        &["arith.ceildivsi", "arith.ceildivui", "arith.floordivsi", "arith.scaling_extf", "arith.scaling_truncf"],
    )
    .with_options(&[&flag("include-bf16"), &flag("include-f4e2m1"), &flag("include-f8e8m0")]),
    conversion!(
        "convert-complex-to-standard",
        "Lowers complex arithmetic to that of floats",
        &["complex"],
        COMPLEX_PARTS,
    )
    .with_options(&[&COMPLEX_RANGE]),
    conversion!("convert-complex-to-libm", "Lowers complex's functions to those of floats", COMPLEX_FUNCTIONS),
    conversion!("convert-math-to-funcs", "Lowers math.ipowi and math.fpowi", &["math.ipowi", "math.fpowi"])
        .with_options(&[&flag("convert-ctlz"), &number("min-width-of-fpowi-exponent")]),
    conversion!(
        "convert-math-to-libm",
        "Lowers math's functions of floats",
        &["math"],
        &["math.absi", "math.ctlz", "math.cttz", "math.ctpop", "math.ipowi", "math.fpowi"],
    ),
    conversion!("convert-arith-to-llvm", "Lowers arith", &["arith"]).with_options(&[&INDEX_WIDTH]),
    conversion!("convert-cf-to-llvm", "Lowers cf", &["cf"]).with_options(&[&INDEX_WIDTH]),
    conversion!("convert-complex-to-llvm", "Lowers complex", &["complex"]).with_options(&[&COMPLEX_RANGE]),
    conversion!("convert-func-to-llvm", "Lowers func", &["func"]).with_options(&[&INDEX_WIDTH, &BARE_POINTERS]),
    conversion!("convert-index-to-llvm", "Lowers index", &["index"]).with_options(&[&INDEX_WIDTH]),
    conversion!("convert-math-to-llvm", "Lowers math", &["math"]).with_options(&[&flag("approximate-log1p")]),
    conversion!("convert-openmp-to-llvm", "Gives omp ops the llvm dialect's types", &["omp"]),
    conversion!("convert-ub-to-llvm", "Lowers ub", &["ub"]).with_options(&[&INDEX_WIDTH]),
    conversion!("convert-vector-to-llvm", "Lowers vector", &["vector"]).with_options(&[
        &REASSOCIATE,
        &flag("force-32bit-vector-indices"),
        &flag("use-vector-alignment"),
        &choice("vector-contract-lowering", &["dot", "llvmintr", "outerproduct", "parallelarith"]),
        &choice("vector-transpose-lowering", &["eltwise", "llvmintr", "shuffle1d", "shuffle16x16"]),
        &flag("enable-amx"),
        &flag("enable-arm-bf16"),
        &flag("enable-arm-i8mm"),
        &flag("enable-arm-neon"),
        &flag("enable-arm-sve"),
        &flag("enable-x86vector"),
    ]),
    conversion!("finalize-memref-to-llvm", "Lowers memref", &["memref"]).with_options(&[
        &INDEX_WIDTH,
        &ALIGNED_ALLOC,
        &GENERIC_ALLOCATORS,
    ]),
    conversion!("convert-to-llvm", "Lowers every dialect but affine and scf", &["*"], &["affine", "scf"])
        .with_options(&[&FILTER, &ROLLBACK, &flag("dynamic")]),
    conversion!("test-lower-to-llvm", "Lowers every dialect", &["*"]).with_options(&[&REASSOCIATE]),
    conversion!("reconcile-unrealized-casts", "Removes the casts that cancel out", &["builtin"]),
    Pass::on_functions("llvm-request-c-wrappers", "Asks for a C wrapper of every func.func", llvm::request_c_wrappers),
    Pass::on_functions(
        "llvm-legalize-for-export",
        "Gives repeated edges to a block their own blocks",
        llvm::separate_edges,
    ),
    Pass::on_module("set-llvm-module-datalayout", "Sets llvm.data_layout", llvm::set_data_layout)
        .keeping_functions_apart()
        .with_options(&[&llvm::DATA_LAYOUT]),
    Pass::on_module(
        "ensure-debug-info-scope-on-llvm-func",
        "Gives every llvm.func a debug scope",
        llvm::ensure_debug_scopes,
    )
    .keeping_functions_apart()
    .with_options(&[&llvm::EMISSION_KIND]),
];

fn expand_realloc(cx: &PassContext, module: &mut Module) -> Result<()> {
    match cx.option(&FREES_OLD)? {
        true => conversion::run_own(cx, module, |table| table.add(expansions::expand_realloc::<true>)),
        false => conversion::run_own(cx, module, |table| table.add(expansions::expand_realloc::<false>)),
    }
}

fn put_on_threads(cx: &PassContext, module: &mut Module) -> Result<()> {
    let team_size = Some(cx.option(&TEAM_SIZE)?).filter(|&count| count != 0);
    conversion::run_own(cx, module, |table| crate::register_threads(table, team_size))
}

// These three are for options that have no effect.

const fn flag(name: &'static str) -> PassOption<bool> {
    PassOption::accepted(name)
}

const fn number(name: &'static str) -> PassOption<u32> {
    PassOption::accepted(name)
}

const fn choice(name: &'static str, words: &'static [&'static str]) -> PassOption<String> {
    PassOption::accepted(name).one_of(words)
}
