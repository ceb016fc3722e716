//! What LLVM's attributes and intrinsics mean for inlining. Lowering hands them on from a function of any dialect.

use rappel_core::prelude::*;
use rappel_dialects::llvm::metadata::loops::LoopAnnotation;
use rappel_dialects::llvm::{self, TailCallKind, intrinsics};

use crate::Rewriter;
use crate::program::linkage::{
    has_parameter, is_forced_tail_call, is_raw, may_be_replaced, passed_through, passes_through,
};
use crate::program::{Program, callee_name};

/// Such an argument is a copy that the call makes, or lies in a place of its own.
const COPIED: &[&str] = &["llvm.byval", "llvm.inalloca", "llvm.preallocated"];

/// The beginnings of the intrinsics, less their `llvm.`, that speak of the function that calls them.
const BOUND_INTRINSICS: &str = "returnaddress addressofreturnaddress frameaddress sponentry localescape va_start coro. \
    eh. gcroot stackprotector icall.branch.funnel experimental.deoptimize experimental.guard";

/// The beginnings of the attributes that change how all of a function's code is compiled.
const SETTINGS: [&str; 12] = [
    "target_cpu",
    "target_features",
    "garbageCollector",
    "denormal_fp_math",
    "fp_contract",
    "no_infs_fp_math",
    "no_nans_fp_math",
    "no_signed_zeros_fp_math",
    "reciprocal_estimates",
    "instrument_function",
    "vscale_range",
    "arm_",
];

/// The same, among the keys of `passthrough`.
const PASSED_SETTINGS: [&str; 8] = [
    "strictfp",
    "null_pointer_is_valid",
    "target-cpu",
    "target-features",
    "use-soft-float",
    "denormal-fp-math",
    "sanitize_",
    "no-builtin",
];

/// The settings that a callee and its caller must share.
pub(super) type Environment = Vec<(&'static str, Attr)>;

pub(super) fn environment(function: OpRef) -> Environment {
    let ctx = function.ctx;
    let declared = function.def().attrs.iter().zip(function.props());
    let declared = declared.filter_map(|(field, &value)| Some((field.name.as_bytes(), value?)));
    let others = function.discardable_attrs().iter().map(|entry| (entry.name.bytes(ctx), entry.value));
    let passed = passed_through(function).map(|(key, entry)| (key.bytes(ctx), entry));
    let setting = |(name, value): (&[u8], Attr)| {
        let start = SETTINGS.iter().chain(&PASSED_SETTINGS).find(|start| name.starts_with(start.as_bytes()))?;
        // Each of Arm's modes is a unit attribute.
        Some((*start, if value == Attr::UNIT { ctx.string(name) } else { value }))
    };
    declared.chain(others).chain(passed).filter_map(setting).collect()
}

pub(super) fn allows_callee(function: OpRef) -> bool {
    let acts_on_entry = ["personality", "arm_new_za", "instrument_function_entry", "instrument_function_exit"];
    !may_be_replaced(function)
        && !is_raw(function)
        && !passes_through(function, &["noinline", "optnone", "returns_twice", "noduplicate"])
        && !has_parameter(function, COPIED)
        && acts_on_entry.into_iter().all(|name| function.attr(name).is_none())
}

pub(super) fn allows_op(op: OpRef, is_top_level: bool) -> bool {
    let name = op.get::<llvm::CallIntrinsic>().map(|call| call.name).or_else(|| callee_name(op));
    let intrinsic = name.and_then(|name| name.bytes(op.ctx).strip_prefix(b"llvm."));
    !intrinsic.is_some_and(|name| BOUND_INTRINSICS.split_whitespace().any(|start| name.starts_with(start.as_bytes())))
        && !is_forced_tail_call(op)
        && (is_top_level || !op.is::<llvm::Return>())
}

pub(super) fn allows_call(call: OpRef, caller: OpRef, callee: &Environment) -> bool {
    !is_forced_tail_call(call)
        && !has_parameter(call, COPIED)
        && caller.attr("optimize_none").is_none()
        && !passes_through(caller, &["optnone", "naked"])
        && environment(caller) == *callee
}

/// Such as `setjmp`: a function that calls one of these is not inlined.
pub(super) fn functions_that_pin_their_callers(program: &Program) -> HashSet<Name> {
    let pins = |item: &OpRef| item.has(Trait::Function) && passes_through(*item, &["returns_twice", "noduplicate"]);
    program.module.root(program.ctx).children().filter(pins).filter_map(OpRef::symbol_name).collect()
}

/// Takes from a copied op the promises that held only within one call of its function.
pub(super) fn adapt(rw: &mut Rewriter, id: Op) {
    let (ctx, op) = (rw.ctx, rw.at(id));
    if op.is::<intrinsics::NoAliasScopeDecl>() {
        return rw.erase(id);
    }
    // A `tail` call promises not to touch its caller's stack, where the arguments may now point.
    let is_tail = op.get::<llvm::Call>().is_some_and(|call| call.tail_call == TailCallKind::Tail)
        || op.get::<llvm::InlineAsm>().is_some_and(|asm| asm.tail_call == TailCallKind::Tail);
    let adapted = |name: &str, value: Attr| match name {
        "alias_scopes" | "noalias_scopes" => None,
        "TailCallKind" | "tail_call_kind" if is_tail => None,
        // A loop's own locations cannot say that they are inlined.
        "loop_annotation" => match value.get::<LoopAnnotation>(ctx) {
            Some(hints) => Some(LoopAnnotation { start_loc: None, end_loc: None, ..hints }.intern(ctx)),
            None => Some(value),
        },
        _ => Some(value),
    };
    let fields = op.def().attrs.iter().zip(op.props()).enumerate();
    let changes = fields
        .filter_map(|(index, (field, &old))| Some((index, adapted(field.name, old?))).filter(|&(_, new)| new != old));
    let changes: SmallVec<[_; 2]> = changes.collect();
    if !changes.is_empty() {
        rw.change(id, |state| changes.into_iter().for_each(|(index, new)| state.props[index] = new));
    }
}
