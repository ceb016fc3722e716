//! Ops that have only changed their names.

use rappel_core::prelude::*;

use crate::era::Version;

/// By dialect, the ops of the standard dialect that kept their names.
const MOVED: [(&str, &str); 5] = [
    ("func", "return call call_indirect"),
    ("cf", "br cond_br assert switch"),
    (
        "arith",
        "constant addi subi muli addf subf mulf divf remf negf index_cast trunci sitofp uitofp fptosi fptoui cmpi cmpf \
         select bitcast",
    ),
    ("math", "absf sqrt rsqrt exp exp2 log log2 log10 log1p copysign sin cos tanh atan atan2 powf"),
    (
        "memref",
        "alloc alloca dealloc load store dim rank subview view transpose prefetch assume_alignment atomic_rmw \
         generic_atomic_rmw atomic_yield dma_start dma_wait",
    ),
];

const STANDARD: [(&str, &str); 30] = [
    ("and", "arith.andi"),
    ("or", "arith.ori"),
    ("xor", "arith.xori"),
    ("sexti", "arith.extsi"),
    ("zexti", "arith.extui"),
    ("fpext", "arith.extf"),
    ("fptrunc", "arith.truncf"),
    ("divi_signed", "arith.divsi"),
    ("divi_unsigned", "arith.divui"),
    ("remi_signed", "arith.remsi"),
    ("remi_unsigned", "arith.remui"),
    ("ceildivi_signed", "arith.ceildivsi"),
    ("floordivi_signed", "arith.floordivsi"),
    ("shift_left", "arith.shli"),
    ("shift_right_signed", "arith.shrsi"),
    ("shift_right_unsigned", "arith.shrui"),
    ("ceilf", "math.ceil"),
    ("floorf", "math.floor"),
    ("fmaf", "math.fma"),
    ("memref_cast", "memref.cast"),
    ("memref_reinterpret_cast", "memref.reinterpret_cast"),
    ("memref_reshape", "memref.reshape"),
    ("global_memref", "memref.global"),
    ("get_global_memref", "memref.get_global"),
    ("create_complex", "complex.create"),
    ("addcf", "complex.add"),
    ("subcf", "complex.sub"),
    ("re", "complex.re"),
    ("im", "complex.im"),
    ("splat", "vector.splat"),
];

const STANDARD_OF_2019: [(&str, &str); 5] = [
    ("divis", "arith.divsi"),
    ("diviu", "arith.divui"),
    ("remis", "arith.remsi"),
    ("remiu", "arith.remui"),
    ("shlis", "arith.shli"),
];

/// The ops that MLIR 22 has under no name, and that become others or nothing.
const GONE: [(&str, Version); 12] = [
    ("vector.splat", Version::BEFORE_22),
    ("vector.extractelement", Version::BEFORE_22),
    ("vector.insertelement", Version::BEFORE_22),
    ("vector.matrix_multiply", Version::BEFORE_22),
    ("vector.flat_transpose", Version::BEFORE_22),
    ("gpu.module_end", Version::V19),
    ("omp.reduction", Version::V19),
    ("llvm.metadata", Version::V15),
    ("llvm.access_group", Version::V15),
    ("llvm.alias_scope_domain", Version::V15),
    ("llvm.alias_scope", Version::V15),
    ("module_terminator", Version::LATE_2020),
];

/// An op of the standard dialect, by its name without `std.`.
pub fn standard(ctx: &Context, name: &str) -> Option<(&'static str, Version)> {
    let find = |table: &[(&str, &'static str)]| table.iter().find(|row| row.0 == name).map(|row| row.1);
    let moved = || {
        let (dialect, _) = MOVED.iter().find(|(_, names)| names.split_whitespace().any(|known| known == name))?;
        registered(ctx, &format!("{dialect}.{name}"))
    };
    let of_2019 = find(&STANDARD_OF_2019).map(|name| (name, Version::LATE_2019));
    of_2019.or_else(|| {
        Some((find(&STANDARD).or_else(|| find(&super::tensors::STANDARD)).or_else(moved)?, Version::LATE_2020))
    })
}

/// What an op of any other dialect is called now, and the last release that had the old name.
pub fn renamed(ctx: &Context, name: &str) -> Option<(&'static str, Version)> {
    Some(match name {
        "llvm.intr.experimental.stepvector" => ("llvm.intr.stepvector", Version::V19),
        "omp.simdloop" => ("omp.simd", Version::V19),
        "omp.reduction.declare" => ("omp.declare_reduction", Version::V19),
        "llvm.mlir.null" => ("llvm.mlir.zero", Version::V15),
        "arith.maxf" => ("arith.maximumf", Version::V15),
        "arith.minf" => ("arith.minimumf", Version::V15),
        "math.abs" => ("math.absf", Version::V15),
        "func" | "std.func" | "builtin.func" => ("func.func", Version::LATE_2020),
        "module" => ("builtin.module", Version::LATE_2020),
        "llvm.mlir.cast" => ("builtin.unrealized_conversion_cast", Version::LATE_2020),
        "loop.terminator" => ("scf.yield", Version::LATE_2019),
        "affine.terminator" => ("affine.yield", Version::LATE_2019),
        _ => {
            if let Some(rest) = name.strip_prefix("loop.") {
                (registered(ctx, &format!("scf.{rest}"))?, Version::LATE_2019)
            } else if let Some(rest) = name.strip_prefix("llvm.intr.experimental.vector.reduce.") {
                let rest = rest.trim_start_matches("v2.");
                (registered(ctx, &format!("llvm.intr.vector.reduce.{rest}"))?, Version::LATE_2020)
            } else {
                GONE.into_iter()
                    .find(|gone| gone.0 == name)
                    .or_else(|| super::linalg::gone(name))
                    .or_else(|| super::tensors::renamed(name))?
            }
        }
    })
}

fn registered(ctx: &Context, name: &str) -> Option<&'static str> {
    ctx.op_def(name.as_bytes()).map(|def| def.name)
}

pub fn is_gone(name: &[u8]) -> bool {
    GONE.iter().any(|gone| gone.0.as_bytes() == name)
}
