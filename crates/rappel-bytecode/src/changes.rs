//! How the ops' properties have changed from release to release.
//!
//! An op that had none before a change needs no row, since a file then stores none.

use crate::layout::Form;

/// The last release that put the sizes of the operand groups after all attributes, in every version of the format.
pub const LAST_WITH_SIZES_LAST: u32 = 17;

/// The last release whose OpenMP ops had other names for their clauses, and their operands in another order.
pub const LAST_WITH_OLD_OPENMP: u32 = 19;

/// Its rows hold what came with either it or the next release, so its files may have each layout or the one before.
pub const MIXED_RELEASE: u32 = 18;

/// What turns an op's declaration into its layout in another release.
pub enum Change {
    Without(&'static str),
    With(&'static str, Form),
    /// An op that is gone kept the sizes of this many groups of operands.
    WithGroups(usize),
}

/// A release, some ops, and what it changed. The latest come first.
///
/// `+name` was added. `-name` was removed, and `-name?` was optional until then. `-2` is [`Change::WithGroups`]. An op
/// that ends with `*` stands for all that start so.
#[rustfmt::skip]
const EARLIER: &[(u32, &str, &str)] = &[
    (22, "memref.load memref.store vector.load vector.store", "+alignment"),
    (22, "llvm.func", "+inline_hint -approx_func_fp_math? -unsafe_fp_math?"),
    (22, "llvm.intr.lifetime.*", "-size"),
    (22, "llvm.intr.mem*", "+arg_attrs +res_attrs"),
    (22, "llvm.mlir.global", "+target_specific_attrs"),
    (22, "nvvm.barrier", "+reductionOp"),
    (22, "omp.*", "+atomic_control +byref_element_type +collapse_num_loops +tile_sizes +linear_var_types"),
    (22, "linalg.matmul_transpose_*", "-cast? -2"),
    (22, "linalg.batch_matmul_transpose_* linalg.matmul_unsigned", "-2"),
    (22, "vector.flat_transpose", "-columns -rows"),
    (22, "vector.matrix_multiply", "-lhs_columns -lhs_rows -rhs_columns"),

    (21, "cf.cond_br", "+branch_weights"),
    (21, "func.call llvm.call llvm.call_intrinsic llvm.invoke", "+arg_attrs +res_attrs"),
    (21, "linalg.batch_matmul linalg.batch_reduce_matmul", "+cast +indexing_maps"),
    (21, "linalg.winograd_*", "+fmr -m -r"),
    (21, "llvm.call", "+always_inline +inline_hint +no_inline -branch_weights?"),
    (21, "llvm.func", "+instrument_function_entry +instrument_function_exit +prefer_vector_width +reciprocal_estimates
        +uwtable_kind"),
    (21, "llvm.getelementptr", "+noWrapFlags -inbounds?"),
    (21, "llvm.inline_asm", "+tail_call_kind"),
    (21, "llvm.load", "+dereferenceable"),
    (21, "llvm.mlir.global_ctors llvm.mlir.global_dtors", "+data"),
    (21, "omp.*", "+private_needs_barrier +grainsize_mod +num_tasks_mod"),
    (21, "omp.map.info", "+mapper_id +map_capture_type -map_capture_type? +map_type -map_type?"),
    (21, "bufferization.to_memref", "-read_only?"),
    (21, "linalg.elemwise_*", "-cast? -fun? -2"),
    (21, "tensor.pack tensor.unpack", "-inner_dims_pos -outer_dims_perm? -static_inner_tiles"),
    (21, "tensor.pack", "-4"),

    (20, "func.call func.func", "+no_inline"),
    (20, "linalg.matmul", "+indexing_maps"),
    (20, "llvm.call llvm.call_intrinsic llvm.invoke", "+op_bundle_sizes +op_bundle_tags"),
    (20, "llvm.call llvm.call_intrinsic", "+operandSegmentSizes"),
    (20, "llvm.call", "+convergent +memory_effects +no_unwind +will_return"),
    (20, "llvm.func", "+intel_reqd_sub_group_size +reqd_work_group_size +vec_type_hint +work_group_size_hint
        +memory_effects -memory?"),
    (20, "llvm.intr.masked.load", "+nontemporal"),
    (20, "llvm.load llvm.store", "+invariantGroup"),
    (20, "llvm.mlir.global", "+externally_initialized +dbg_exprs -dbg_expr?"),

    (19, "llvm.add llvm.mul llvm.shl llvm.sub", "+overflowFlags -overflowFlags?"),
    (19, "llvm.call llvm.invoke", "+TailCallKind +var_callee_type -callee_type?"),
    (19, "llvm.func", "+always_inline +approx_func_fp_math +convergent +denormal_fp_math +denormal_fp_math_f32
        +fp_contract +no_infs_fp_math +no_inline +no_nans_fp_math +no_signed_zeros_fp_math +no_unwind +optimize_none
        +tune_cpu +unsafe_fp_math +will_return"),

    (18, "affine.prefetch", "+map"),
    (18, "arith.cmpf vector.reduction", "+fastmath"),
    (18, "arith.maxf arith.minf", "-fastmath?"),
    (18, "llvm.alloca llvm.getelementptr", "+elem_type -elem_type?"),
    (18, "llvm.call llvm.invoke", "+CConv +callee_type"),
    (18, "llvm.func", "+arm_in_za +arm_inout_za +arm_new_za +arm_out_za +arm_preserves_za +arm_streaming_compatible
        +frame_pointer +sym_visibility +target_cpu +target_features +vscale_range"),
    (18, "llvm.intr.dbg.*", "+locationExpr"),
    (18, "llvm.intr.vector.reduce.fadd llvm.intr.vector.reduce.fmul", "+fastmathFlags -reassoc?"),
    (18, "llvm.load", "+invariant"),
    (18, "llvm.metadata", "-sym_name"),
    (18, "llvm.mlir.global", "+dbg_expr"),
    (18, "memref.expand_shape tensor.expand_shape", "+static_output_shape"),
    (18, "vector.extract vector.insert", "+static_position -position"),
    (18, "vector.transfer_read vector.transfer_write", "+in_bounds -in_bounds?"),
    (18, "vector.transpose", "+permutation -transp"),
];

/// What came after the current release, as far as the builds in JAX 0.10 and IREE 3.14 show. The earliest come first.
///
/// All that was added is optional. `~name` only permits or advises something, and can be passed over.
/// `+name?` is declared, and has become optional.
#[rustfmt::skip]
const LATER: &[(u32, &str, &str)] = &[
    (23, "arith.addf arith.divf arith.mulf arith.subf math.fma", "+roundingmode"),
    (23, "arith.extui arith.index_castui arith.uitofp", "~nonNeg"),
    (23, "llvm.call", "~builtin +nobuiltin +trap_func_name"),
    (23, "llvm.call llvm.func", "~allocsize ~cold +default_func_attrs ~hot ~minsize ~modular_format
        +no_caller_saved_registers +nobuiltins ~nocallback +noduplicate ~noreturn ~optsize +returns_twice
        +save_reg_params +zero_call_used_regs"),
    (23, "llvm.fpext llvm.fptrunc", "~fastmathFlags"),
    (23, "llvm.func", "+denormal_fpenv ~use_sample_profile -denormal_fp_math -denormal_fp_math_f32 -no_infs_fp_math
        -no_nans_fp_math"),
    (23, "vector.contract", "~fastmath"),

    (24, "affine.load affine.store affine.vector_load affine.vector_store", "+alignment"),
    (24, "builtin.module func.func gpu.module", "+dlti"),
    (24, "gpu.module llvm.comdat llvm.comdat_selector llvm.mlir.alias llvm.mlir.global llvm.mlir.ifunc",
        "+sym_visibility"),
    (24, "llvm.atomicrmw", "~ignore_denormal_mode"),
    (24, "llvm.call llvm.func llvm.invoke", "~uniform_work_group_size"),
    (24, "llvm.func", "+disable_tail_calls +function_metadata ~sample_profile_suffix_elision_policy"),
    (24, "llvm.getelementptr", "~inrange"),
    (24, "llvm.inline_asm", "+convergent"),
    (24, "llvm.intr.experimental.constrained.*", "~fastmathFlags"),
    (24, "llvm.intr.masked.gather llvm.intr.masked.load llvm.intr.masked.scatter llvm.intr.masked.store",
        "~access_groups ~alias_scopes ~noalias_scopes ~tbaa -alignment +alignment?"),
    (24, "llvm.intr.masked.store", "~nontemporal"),
    (24, "llvm.invoke", "+default_func_attrs"),
    (24, "llvm.load", "~noundef ~range"),
    (24, "llvm.mlir.alias llvm.mlir.global", "+tls_mode -thread_local_"),
    (24, "llvm.mlir.global", "+absolute_symbol +associated"),
    (24, "memref.load", "~invariant"),
    (24, "scf.parallel", "+unsignedCmp"),
    (24, "vector.multi_reduction", "~fastmath"),
];

/// What leads from the current release to another, in order.
pub fn towards(release: u32, op: &[u8]) -> impl Iterator<Item = Change> {
    let undone = words(EARLIER, op, move |row| row > release).map(|word| match word.split_at(1) {
        ("+", name) => Change::Without(name),
        (_, name) if let Some(optional) = name.strip_suffix('?') => Change::With(optional, Form::Optional),
        (_, name) => name.parse().map_or(Change::With(name, Form::Required), Change::WithGroups),
    });
    undone.chain(words(LATER, op, move |row| row <= release).map(|word| match word.split_at(1) {
        ("+", name) if let Some(declared) = name.strip_suffix('?') => Change::With(declared, Form::Optional),
        ("+", name) => Change::With(name, Form::Unknown),
        ("~", name) => Change::With(name, Form::Hint),
        (_, name) => Change::Without(name),
    }))
}

/// Those of the rows for this op whose release counts.
fn words(
    rows: &'static [(u32, &str, &str)],
    op: &[u8],
    counts: impl Fn(u32) -> bool,
) -> impl Iterator<Item = &'static str> {
    let names_it = move |name: &str| match name.strip_suffix('*') {
        Some(start) => op.starts_with(start.as_bytes()),
        None => op == name.as_bytes(),
    };
    let rows = rows.iter().take_while(move |row| counts(row.0)).filter(move |row| row.1.split(' ').any(names_it));
    rows.flat_map(|row| row.2.split_whitespace())
}
