//! Calls, their operand bundles, and guaranteed tail calls.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, CConv};

use super::Checker;
use super::control::check_ordinary_edge;
use super::parameters::{Parameters, abi_attributes};
use super::types::{check_is_plain, check_is_value};

pub(super) fn is_intrinsic(ctx: &Context, name: Name) -> bool {
    name.bytes(ctx).starts_with(b"llvm.")
}

/// Whether functions of this convention are started by a GPU's driver, and not called.
pub(super) fn is_entry_point(cconv: CConv) -> bool {
    use CConv::*;
    matches!(
        cconv,
        AmdgpuKernel | SpirKernel | AmdgpuVs | AmdgpuGs | AmdgpuPs | AmdgpuCs | AmdgpuHs | AmdgpuLs | AmdgpuEs
    )
}

pub(super) fn check_call(cx: &mut Checker, op: llvm::Call) -> Result<()> {
    ensure!(!(op.no_inline && op.always_inline), "a call cannot be both `no_inline` and `always_inline`");
    let arguments = llvm::split_callee(op.callee, op.arguments).1;
    check_site(cx, op.callee, op.cconv, arguments, [op.arg_attrs, op.res_attrs])?;
    check_bundles(cx, llvm::bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags))?;
    if op.tail_call == llvm::TailCallKind::MustTail { check_must_tail(cx, op, arguments) } else { Ok(()) }
}

pub(super) fn check_invoke(cx: &mut Checker, op: llvm::Invoke) -> Result<()> {
    let (ctx, (pointer, arguments)) = (cx.ctx, llvm::split_callee(op.callee, op.arguments));
    ensure!(
        pointer.is_none_or(|pointer| llvm::is_pointer(ctx, cx.ty(pointer))),
        "an indirect call goes through a pointer"
    );
    if let Some(name) = op.callee {
        let Some(signature) = cx.symbols.get(name).and_then(llvm::callee_type) else {
            bail!("there is no function `@{}`", name.text(ctx))
        };
        llvm::check_against(cx.op, arguments, signature)?;
        let may_throw = [&b"llvm.donothing"[..], b"llvm.experimental.", b"llvm.coro.", b"llvm.seh.", b"llvm.wasm."];
        let is_invocable =
            !is_intrinsic(ctx, name) || may_throw.iter().any(|prefix| name.bytes(ctx).starts_with(prefix));
        ensure!(is_invocable, "this intrinsic cannot throw, so it must be called with `llvm.call`");
    }
    check_ordinary_edge(cx, op.normal_dest)?;
    op.normal_values.iter().chain(op.unwind_values).try_for_each(|&value| check_is_plain(ctx, cx.ty(value)))?;
    check_site(cx, op.callee, op.cconv, arguments, [op.arg_attrs, op.res_attrs])?;
    check_bundles(cx, llvm::bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags))
}

pub(super) fn check_intrinsic(cx: &mut Checker, op: llvm::CallIntrinsic) -> Result<()> {
    check_site(cx, Some(op.name), CConv::C, op.arguments, [op.arg_attrs, op.res_attrs])?;
    check_bundles(cx, llvm::bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags))
}

#[inline]
fn check_site(
    cx: &mut Checker,
    callee: Option<Name>,
    cconv: CConv,
    arguments: &[Value],
    attrs: [Option<Attr>; 2],
) -> Result<()> {
    let (ctx, results) = (cx.ctx, cx.op.result_types());
    ensure!(!is_entry_point(cconv), "a function that is `{}` cannot be called", cconv.keyword());
    let inputs: Types = arguments.iter().map(|&argument| cx.ty(argument)).collect();
    let calls_intrinsic = || callee.is_some_and(|name| is_intrinsic(ctx, name));
    check_passed(cx, &inputs, results, calls_intrinsic)?;
    let [arg_attrs, res_attrs] = attrs;
    if attrs != [None; 2] {
        Parameters { inputs: &inputs, results, arg_attrs, res_attrs, is_intrinsic: calls_intrinsic(), arguments }
            .check(cx)?;
    }
    Ok(())
}

/// The types that go to and from a function or inline assembly.
#[inline]
pub(super) fn check_passed(
    cx: &mut Checker,
    inputs: &[Type],
    results: &[Type],
    calls_intrinsic: impl Fn() -> bool,
) -> Result<()> {
    let ctx = cx.ctx;
    for &ty in inputs.iter().chain(results) {
        check_is_plain(ctx, ty)
            .or_else(|error| if calls_intrinsic() { check_is_value(ctx, ty) } else { Err(error) })?;
        ensure!(!cx.facts(ty).shuns_calls, "a vector in a call has at most 2^28 bytes, which is the limit");
    }
    let gives_tile = results.iter().any(|ty| ty.is::<llvm::X86Amx>(ctx));
    ensure!(!gives_tile || calls_intrinsic(), "only an intrinsic can give `!llvm.x86_amx`");
    Ok(())
}

#[inline]
fn check_bundles<'a>(cx: &Checker, bundles: impl Iterator<Item = (Name, &'a [Value])>) -> Result<()> {
    let mut seen = SmallVec::<[Name; 4]>::new();
    for (tag, values) in bundles {
        let constant =
            |index: usize| cx.op.definition_of(values[index])?.is::<llvm::Constant>().then(|| cx.ty(values[index]));
        let (is_valid, wanted) = match tag.bytes(cx.ctx) {
            b"deopt" | b"gc-transition" | b"gc-live" => (true, ""),
            b"cfguardtarget" => (values.len() == 1, "one operand"),
            b"kcfi" => (values.len() == 1 && constant(0) == Some(Type::I32), "one constant `i32`"),
            b"ptrauth" => {
                let is_valid = values.len() == 2 && constant(0) == Some(Type::I32) && cx.ty(values[1]) == Type::I64;
                (is_valid && cx.op.attr("callee").is_none(), "a constant `i32`, an `i64` and an indirect call")
            }
            b"funclet" | b"preallocated" | b"convergencectrl" | b"clang.arc.attachedcall" => {
                bail!("the operand bundle \"{}\" is not supported", tag.text(cx.ctx))
            }
            _ => continue,
        };
        ensure!(is_valid, "the operand bundle \"{}\" needs {wanted}", tag.text(cx.ctx));
        ensure!(!seen.contains(&tag), "a call can have only one operand bundle \"{}\"", tag.text(cx.ctx));
        seen.push(tag);
    }
    Ok(())
}

/// The callee takes over the caller's frame, so the two must agree on it.
fn check_must_tail(cx: &Checker, op: llvm::Call, arguments: &[Value]) -> Result<()> {
    let (ctx, body, caller) = (cx.ctx, cx.op.body, cx.enclosing_func().unwrap_or_default());
    // Constants make no instructions.
    let mut later = std::iter::successors(body.next_op(cx.op.id), |&op| body.next_op(op)).map(|op| cx.op.at(op));
    let next = later.find(|op| !op.def().has_no_effects() || !op.operands().is_empty() || op.has(Trait::Terminator));
    let returns = next
        .is_some_and(|next| next.is::<llvm::Return>() && body.results(cx.op.id).eq(next.operands().iter().copied()));
    ensure!(returns, "a `musttail` call must be followed at once by a return of its result");
    ensure!(
        op.cconv == caller.cconv,
        "a `musttail` call needs its function's convention, `{}`",
        caller.cconv.keyword()
    );
    let (own, stated) = (caller.signature(ctx), op.var_callee_type.and_then(|ty| ty.get::<llvm::Function>(ctx)));
    ensure!(own.is_variadic == stated.is_some(), "a `musttail` call is variadic just if its function is");
    if matches!(op.cconv, CConv::Tail | CConv::SwiftTail) {
        ensure!(!own.is_variadic, "a `musttail` call that is `{}` cannot be variadic", op.cconv.keyword());
        let caller_attrs = (0..own.inputs.len()).flat_map(|index| abi_attributes(ctx, caller.arg_attrs, index));
        let mut all =
            caller_attrs.chain((0..arguments.len()).flat_map(|index| abi_attributes(ctx, op.arg_attrs, index)));
        let is_barred =
            |name: &[u8]| matches!(name, b"llvm.inalloca" | b"llvm.inreg" | b"llvm.preallocated" | b"llvm.byref");
        return match all.find(|entry| is_barred(entry.name.bytes(ctx))) {
            Some(entry) => {
                bail!("a `musttail` call that is `{}` cannot pass `{}`", op.cconv.keyword(), entry.name.text(ctx))
            }
            None => Ok(()),
        };
    }
    let fixed = &arguments[..stated.map_or(arguments.len(), |stated| stated.inputs.len())];
    let is_congruent = fixed.iter().map(|&argument| cx.ty(argument)).eq(own.inputs.iter().copied());
    let calls_intrinsic = op.callee.is_some_and(|name| is_intrinsic(ctx, name));
    ensure!(is_congruent || calls_intrinsic, "a `musttail` call must pass the types that its function takes");
    let differs =
        |&index: &usize| !abi_attributes(ctx, op.arg_attrs, index).eq(abi_attributes(ctx, caller.arg_attrs, index));
    match (0..own.inputs.len()).find(differs) {
        Some(index) => {
            bail!("a `musttail` call must pass argument #{index} with the attributes that its function has for it")
        }
        None => Ok(()),
    }
}
