//! Every pass, under MLIR's name for it.

use std::sync::LazyLock;

use rappel_core::prelude::*;
use rappel_passes::Folds;

use super::OptionKind::{self, Choice, Flag, Number, Text};
use super::conversion::Selection;
use super::{Action, Options, Pass, PassOption, llvm, op_graph, truth};

const INDEX_WIDTH: PassOption = option("index-bitwidth", Text(check_index_width));
const ROLLBACK: PassOption = no_effect("allow-pattern-rollback", Flag);
const COMPLEX_RANGE: PassOption = no_effect("complex-range", Choice(&["improved", "basic", "none"]));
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
const REASSOCIATE: PassOption = option("reassociate-fp-reductions", Flag);

pub static PASSES: &[Pass] = &[
    pass("lower-affine", "Lowers affine to arith, memref, scf and vector", converts(&["affine"])),
    pass(
        "affine-expand-index-ops",
        "Lowers affine.linearize_index and affine.delinearize_index",
        converts(&["affine.linearize_index", "affine.delinearize_index"]),
    ),
    pass("scf-forall-to-for", "Lowers scf.forall to scf.parallel", converts(&["scf.forall"])),
    pass("scf-forall-to-parallel", "Lowers scf.forall to scf.parallel", converts(&["scf.forall"])),
    pass("convert-scf-to-cf", "Lowers scf to branches", converts(&["scf"])).with(&[ROLLBACK]),
    pass("convert-scf-to-openmp", "Runs scf.parallel and scf.forall on threads", converts(&[rappel_lower::THREADS]))
        .with(&[option("num-threads", Number)]),
    pass("lower-vector-mask", "Lowers vector.mask, with the op in it", converts(&["vector.mask"])),
    pass(
        "lower-vector-multi-reduction",
        "Lowers vector.multi_reduction",
        converts(&["vector.multi_reduction", "vector.mask"]),
    )
    .with(&[no_effect("lowering-strategy", Choice(&["inner-parallel", "inner-reduction"]))]),
    pass(
        "convert-vector-to-scf",
        "Lowers vector transfers and vector.print",
        converts(&["vector.transfer_read", "vector.transfer_write", "vector.print", "vector.mask"]),
    )
    .with(&[
        no_effect("full-unroll", Flag),
        no_effect("lower-scalable", Flag),
        no_effect("lower-tensors", Flag),
        no_effect("target-rank", Number),
    ]),
    pass("expand-realloc", "Lowers memref.realloc", converts(&["memref.realloc"]))
        .with(&[no_effect("emit-deallocs", Text(check_deallocs))]),
    pass("memref-expand", "Lowers memref.reshape", converts(&["memref.reshape"])),
    pass(
        "expand-strided-metadata",
        "Lowers memref.subview, memref.expand_shape and memref.collapse_shape",
        converts(&["memref.subview", "memref.expand_shape", "memref.collapse_shape"]),
    ),
    pass(
        "arith-expand",
        "Lowers arith's rounding divisions and scaling casts",
        converts(&[
            "arith.ceildivsi",
            "arith.ceildivui",
            "arith.floordivsi",
            "arith.scaling_extf",
            "arith.scaling_truncf",
        ]),
    )
    .with(&[no_effect("include-bf16", Flag), no_effect("include-f4e2m1", Flag), no_effect("include-f8e8m0", Flag)]),
    pass(
        "convert-complex-to-standard",
        "Lowers complex arithmetic to that of floats",
        converts_but(&["complex"], COMPLEX_PARTS),
    )
    .with(&[COMPLEX_RANGE]),
    pass("convert-complex-to-libm", "Lowers complex's functions to those of floats", converts(COMPLEX_FUNCTIONS)),
    pass("convert-math-to-funcs", "Lowers math.ipowi and math.fpowi", converts(&["math.ipowi", "math.fpowi"]))
        .with(&[no_effect("convert-ctlz", Flag), no_effect("min-width-of-fpowi-exponent", Number)]),
    pass(
        "convert-math-to-libm",
        "Lowers math's functions of floats",
        converts_but(&["math"], &["math.absi", "math.ctlz", "math.cttz", "math.ctpop", "math.ipowi", "math.fpowi"]),
    ),
    pass("convert-arith-to-llvm", "Lowers arith", converts(&["arith"])).with(&[INDEX_WIDTH]),
    pass("convert-cf-to-llvm", "Lowers cf", converts(&["cf"])).with(&[INDEX_WIDTH]),
    pass("convert-complex-to-llvm", "Lowers complex", converts(&["complex"])).with(&[COMPLEX_RANGE]),
    pass("convert-func-to-llvm", "Lowers func", converts(&["func"]))
        .with(&[INDEX_WIDTH, option("use-bare-ptr-memref-call-conv", Flag)]),
    pass("convert-index-to-llvm", "Lowers index", converts(&["index"])).with(&[INDEX_WIDTH]),
    pass("convert-math-to-llvm", "Lowers math", converts(&["math"])).with(&[no_effect("approximate-log1p", Flag)]),
    pass("convert-openmp-to-llvm", "Gives omp ops the llvm dialect's types", converts(&["omp"])),
    pass("convert-ub-to-llvm", "Lowers ub", converts(&["ub"])).with(&[INDEX_WIDTH]),
    pass("convert-vector-to-llvm", "Lowers vector", converts(&["vector"])).with(&[
        REASSOCIATE,
        no_effect("force-32bit-vector-indices", Flag),
        no_effect("use-vector-alignment", Flag),
        no_effect("vector-contract-lowering", Choice(&["dot", "llvmintr", "outerproduct", "parallelarith"])),
        no_effect("vector-transpose-lowering", Choice(&["eltwise", "llvmintr", "shuffle1d", "shuffle16x16"])),
        no_effect("enable-amx", Flag),
        no_effect("enable-arm-bf16", Flag),
        no_effect("enable-arm-i8mm", Flag),
        no_effect("enable-arm-neon", Flag),
        no_effect("enable-arm-sve", Flag),
        no_effect("enable-x86vector", Flag),
    ]),
    pass("finalize-memref-to-llvm", "Lowers memref", converts(&["memref"])).with(&[
        INDEX_WIDTH,
        option("use-aligned-alloc", Flag),
        option("use-generic-functions", Flag),
    ]),
    pass("convert-to-llvm", "Lowers every dialect but affine and scf", converts_but(&["*"], &["affine", "scf"]))
        .with(&[option("filter-dialects", Text(|_| Ok(()))), ROLLBACK, no_effect("dynamic", Flag)]),
    pass("test-lower-to-llvm", "Lowers every dialect", converts(&["*"])).with(&[REASSOCIATE]),
    pass("reconcile-unrealized-casts", "Removes the casts that cancel out", converts(&[])),
    pass("canonicalize", "Folds constants, identities and branches, and removes dead code", Action::Body(canonicalize))
        .with(&[
            no_effect("max-iterations", Text(check_limit)),
            no_effect("max-num-rewrites", Text(check_limit)),
            no_effect("region-simplify", Choice(&["disabled", "normal", "aggressive"])),
            no_effect("test-convergence", Flag),
            no_effect("top-down", Flag),
        ]),
    pass("cse", "Merges equal computations", Action::Body(|ctx, body, _| rappel_passes::cse(ctx, body))),
    pass("symbol-dce", "Removes the private symbols that nothing uses", Action::Module(symbol_dce)),
    pass("strip-debuginfo", "Makes every location unknown", Action::Everywhere(rappel_passes::strip_debuginfo)),
    pass("llvm-request-c-wrappers", "Asks for a C wrapper of every func.func", Action::Body(llvm::request_c_wrappers)),
    pass(
        "llvm-legalize-for-export",
        "Gives repeated edges to a block their own blocks",
        Action::Body(llvm::separate_edges),
    ),
    pass("set-llvm-module-datalayout", "Sets llvm.data_layout", Action::Module(llvm::set_data_layout)).with(&[option(
        "data-layout",
        Text(|text| rappel_llvm::DataLayout::parse(text).map(drop).map_err(Error::new)),
    )]),
    pass(
        "ensure-debug-info-scope-on-llvm-func",
        "Gives every llvm.func a debug scope",
        Action::Module(llvm::ensure_debug_scopes),
    )
    .with(&[option("emission-kind", Choice(&["None", "Full", "LineTablesOnly", "DebugDirectivesOnly"]))]),
    pass("view-op-graph", "Writes the ops as a Graphviz graph to standard error", Action::Report(op_graph::draw)).with(
        &[
            option("max-label-len", Number),
            option("print-attrs", Flag),
            option("print-control-flow-edges", Flag),
            option("print-data-flow-edges", Flag),
            option("print-result-types", Flag),
        ],
    ),
];

const fn pass(name: &'static str, summary: &'static str, action: Action) -> Pass {
    Pass { name, summary, options: &[], action }
}

impl Pass {
    const fn with(self, options: &'static [PassOption]) -> Self {
        Self { options, ..self }
    }
}

const fn converts(names: &'static [&'static str]) -> Action {
    converts_but(names, &[])
}

const fn converts_but(names: &'static [&'static str], except: &'static [&'static str]) -> Action {
    Action::Convert(Selection { names, except })
}

const fn option(name: &'static str, kind: OptionKind) -> PassOption {
    PassOption { name, kind, has_effect: true }
}

const fn no_effect(name: &'static str, kind: OptionKind) -> PassOption {
    PassOption { name, kind, has_effect: false }
}

fn canonicalize(ctx: &Context, body: &mut Body, _: &Options) {
    static FOLDS: LazyLock<Folds> = LazyLock::new(Folds::standard);
    rappel_passes::canonicalize(ctx, body, &FOLDS);
}

fn symbol_dce(ctx: &Context, module: &mut Module, _: &Options) -> Result<()> {
    module.parse_functions(ctx).map(|()| rappel_passes::symbol_dce(ctx, module))
}

fn check_index_width(text: &str) -> Result<()> {
    ensure!(text.parse().is_ok_and(|width: u8| width <= 64), "expected a number up to 64, but found `{text}`");
    Ok(())
}

fn check_limit(text: &str) -> Result<()> {
    ensure!(text.parse::<i64>().is_ok(), "expected a number, or -1 for no limit, but found `{text}`");
    Ok(())
}

fn check_deallocs(text: &str) -> Result<()> {
    ensure!(truth(text) == Some(true), "only `true` is supported: the old buffer is always freed");
    Ok(())
}

#[test]
fn conversions_name_real_ops() {
    let ctx = crate::Compiler::new().ctx;
    for pass in PASSES {
        let Action::Convert(Selection { names, except }) = pass.action else { continue };
        for name in names.iter().chain(except).filter(|name| name.contains('.')) {
            assert!(ctx.op_def(name.as_bytes()).is_some(), "{}: {name}", pass.name);
        }
    }
}
