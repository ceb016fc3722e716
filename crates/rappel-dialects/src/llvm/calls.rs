//! Calls of functions, intrinsics and inline assembly.

use rappel_core::prelude::fields::{Dictionaries, SymbolName};
use rappel_core::prelude::*;

use super::attributes::MemoryEffects;
use super::call_syntax as syntax;
use super::constraints::*;
use super::control::{LandingPad, check_weights};
use super::debug_info::Subprogram;
use super::enums::{AsmDialect, CConv, FastMath, TailCallKind};
use super::functions::Func;
use super::globals::IFunc;
use super::metadata::{AccessGroups, AliasScopes, TbaaTags};
use super::types::{Function, is_pointer};

ops! {
    /// Calls `callee` or, without one, the pointer that is the first of `arguments`.
    Call<'a> = "llvm.call" {
        operands { arguments[*]: Compatible, bundle_operands[*]: Compatible }
        attrs {
            callee: Option<SymbolName>,
            var_callee_type: Option<FunctionType>,
            cconv as "CConv": CConv = CConv::C,
            tail_call as "TailCallKind": TailCallKind = TailCallKind::None,
            fastmath as "fastmathFlags": FastMath = FastMath::NONE,
            bundle_sizes as "op_bundle_sizes": &'a [i32],
            bundle_tags as "op_bundle_tags": Option<&'a [Attr]>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            memory_effects: Option<Is<MemoryEffects>>,
            convergent: Unit,
            no_unwind: Unit,
            will_return: Unit,
            no_inline: Unit,
            always_inline: Unit,
            inline_hint: Unit,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result[?]: Compatible }
        callee callee(arguments)
        syntax (syntax::parse_call, syntax::print_call)
        verify check_call
        verify_symbols call_suits_callee
    }

    /// Calls as `llvm.call` does, then goes to one block if the callee returns and to another if it throws.
    Invoke<'a> = "llvm.invoke" {
        operands {
            arguments[*]: Compatible,
            normal_values[*]: Compatible,
            unwind_values[*]: Compatible,
            bundle_operands[*]: Compatible,
        }
        attrs {
            callee: Option<SymbolName>,
            var_callee_type: Option<FunctionType>,
            cconv as "CConv": CConv = CConv::C,
            bundle_sizes as "op_bundle_sizes": &'a [i32],
            bundle_tags as "op_bundle_tags": Option<&'a [Attr]>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            branch_weights: Option<&'a [i32]>,
        }
        results { result[?]: Compatible }
        successors { normal_dest(normal_values), unwind_dest(unwind_values) }
        traits [Terminator]
        callee callee(arguments)
        syntax (syntax::parse_invoke, syntax::print_invoke)
        verify check_invoke
        verify_symbols allows_any_callee
    }

    /// Calls an intrinsic of LLVM by its name.
    CallIntrinsic<'a> = "llvm.call_intrinsic" {
        operands { arguments[*]: Compatible, bundle_operands[*]: Compatible }
        attrs {
            name as "intrin": Name,
            fastmath as "fastmathFlags": FastMath = FastMath::NONE,
            bundle_sizes as "op_bundle_sizes": &'a [i32],
            bundle_tags as "op_bundle_tags": Option<&'a [Attr]>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
        }
        results { result[?]: Compatible }
        syntax (syntax::parse_intrinsic, syntax::print_intrinsic)
        verify check_intrinsic
    }

    /// Runs assembly code on its operands.
    InlineAsm<'a> = "llvm.inline_asm" {
        operands { arguments[*]: Compatible }
        attrs {
            asm_string: Name,
            constraints: Name,
            has_side_effects: Unit,
            is_align_stack: Unit,
            tail_call as "tail_call_kind": TailCallKind = TailCallKind::None,
            asm_dialect: Option<AsmDialect>,
            operand_attrs: Option<&'a [Attr]>,
        }
        results { result[?]: Compatible }
        format "(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?
                (`tail_call_kind` `=` $tail_call^)? (`asm_dialect` `=` $asm_dialect^)?
                (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints
                $arguments `:` functional-type($arguments, $result)"
        verify asm_is_not_musttail
    }
}

/// Splits `values` into runs of the given sizes.
pub fn split_by_sizes<'a>(mut values: &'a [Value], sizes: &'a [i32]) -> impl Iterator<Item = &'a [Value]> {
    sizes.iter().map(move |&size| values.split_off(..size as usize).unwrap_or_default())
}

/// The tag and the operands of each operand bundle of a call.
pub fn bundles<'a>(
    operands: &'a [Value],
    sizes: &'a [i32],
    tags: Option<&'a [Attr]>,
) -> impl Iterator<Item = (Name, &'a [Value])> {
    tags.unwrap_or_default().iter().map(|tag| tag.as_string().unwrap_or_default()).zip(split_by_sizes(operands, sizes))
}

/// The pointer that a call goes through, unless it names its callee, and the arguments proper.
pub fn split_callee(callee: Option<Name>, operands: &[Value]) -> (Option<Value>, &[Value]) {
    match operands {
        [pointer, arguments @ ..] if callee.is_none() => (Some(*pointer), arguments),
        _ => (None, operands),
    }
}

#[inline]
pub(super) fn check_bundles(operands: &[Value], sizes: &[i32], tags: Option<&[Attr]>) -> Result<()> {
    let total = sizes.iter().try_fold(0, |total, &size| Some(total + usize::try_from(size).ok()?));
    ensure!(total == Some(operands.len()), "`op_bundle_sizes` must add up to the {} bundled operands", operands.len());
    let tags = tags.unwrap_or_default();
    ensure!(tags.len() == sizes.len(), "there are {} operand bundles, but {} tags", sizes.len(), tags.len());
    ensure!(tags.iter().all(|tag| tag.as_string().is_some()), "the tag of an operand bundle must be a string");
    Ok(())
}

/// Checks a call's arguments and result against a signature.
#[inline]
pub fn check_against(call: OpRef, arguments: &[Value], signature: Type) -> Result<()> {
    let (ctx, function) = (call.ctx, signature.get::<Function>(call.ctx).unwrap_or_default());
    let (wanted, found) = (function.inputs.len(), arguments.len());
    let least = if function.is_variadic { "at least " } else { "" };
    let is_enough = found == wanted || (function.is_variadic && found > wanted);
    ensure!(is_enough, "the callee takes {least}{wanted} arguments, but is given {found}");
    for (index, (&argument, &ty)) in arguments.iter().zip(function.inputs).enumerate() {
        let found = call.body.ty(argument);
        ensure!(found == ty, "argument #{index} must be `{}`, but it is `{}`", ctx.show(ty), ctx.show(found));
    }
    let gives_result = call.result_types() == function.value_result(ctx).as_slice();
    ensure!(gives_result, "the result differs from that of the callee, `{}`", ctx.show(signature));
    Ok(())
}

/// What `call` and `invoke` have in common.
#[inline]
fn check_callee(cx: &Verifier, callee: Option<Name>, operands: &[Value], stated: Option<Type>) -> Result<()> {
    ensure!(callee.is_some() || !operands.is_empty(), "a call needs a `callee`, or a pointer to call through");
    let Some(stated) = stated else { return Ok(()) };
    let is_variadic = stated.get::<Function>(cx.ctx).is_some_and(|function| function.is_variadic);
    ensure!(is_variadic, "the type in `vararg` must be variadic, but it is `{}`", cx.show(stated));
    check_against(cx.op, split_callee(callee, operands).1, stated)
}

fn check_call(cx: &Verifier, op: Call) -> Result<()> {
    check_bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags)?;
    check_callee(cx, op.callee, op.arguments, op.var_callee_type)?;
    let pointer = split_callee(op.callee, op.arguments).0.map(|pointer| cx.ty(pointer));
    match pointer.filter(|&ty| !is_pointer(cx.ctx, ty)) {
        Some(ty) => bail!("an indirect call goes through a pointer, not `{}`", cx.show(ty)),
        None => Ok(()),
    }
}

/// The type of an `llvm.func` or an ifunc.
#[inline]
pub fn callee_type(symbol: OpRef) -> Option<Type> {
    // Reading the whole of a function's many attributes would cost more than the call's other checks.
    const TYPE: usize = 1;
    (symbol.is::<Func>() || symbol.is::<IFunc>()).then(|| symbol.props()[TYPE]?.as_type())?
}

fn call_suits_callee(cx: &Verifier, op: Call) -> Result<()> {
    let (ctx, Some(name)) = (cx.ctx, op.callee) else { return Ok(()) };
    let Some(callee) = cx.symbol(name) else { bail!("there is no function `@{}`", name.text(ctx)) };
    let Some((signature, function)) = callee_type(callee).and_then(|ty| Some((ty, ty.get::<Function>(ctx)?))) else {
        bail!("`@{}` is not an `llvm.func` or an ifunc", name.text(ctx))
    };
    ensure!(
        !function.is_variadic || op.var_callee_type.is_some(),
        "`@{}` is variadic, so the call must say `vararg({})`",
        name.text(ctx),
        cx.show(signature)
    );
    if cx.op.loc().spelled.and_then(|loc| loc.as_location(ctx)) == Some(Location::Unknown) {
        let is_described = callee.get::<Func>().is_some_and(|func| callee.body.entry(func.body).is_some())
            && has_subprogram(callee)
            && cx.ancestors().find(|op| op.has(Trait::Function)).is_some_and(has_subprogram);
        ensure!(!is_described, "a call between functions with debug information needs a location");
    }
    check_against(cx.op, op.arguments, signature)
}

fn has_subprogram(func: OpRef) -> bool {
    let location = func.loc().spelled.and_then(|loc| loc.as_location(func.ctx));
    matches!(location, Some(Location::Fused { metadata: Some(scope), .. }) if scope.is::<Subprogram>(func.ctx))
}

fn check_invoke(cx: &Verifier, op: Invoke) -> Result<()> {
    check_weights(cx, op.branch_weights)?;
    check_callee(cx, op.callee, op.arguments, op.var_callee_type)?;
    let is_pad = cx.body.first_op(op.unwind_dest).is_some_and(|first| cx.op.at(first).is::<LandingPad>());
    ensure!(is_pad, "the block after `unwind` must start with `llvm.landingpad`");
    check_bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags)
}

/// MLIR does not look up the callee of an `llvm.invoke`.
fn allows_any_callee(_: &Verifier, (): ()) -> Result<()> {
    Ok(())
}

fn check_intrinsic(cx: &Verifier, op: CallIntrinsic) -> Result<()> {
    ensure!(op.name.bytes(cx.ctx).starts_with(b"llvm."), "the name of an intrinsic starts with `llvm.`");
    check_bundles(op.bundle_operands, op.bundle_sizes, op.bundle_tags)
}

fn asm_is_not_musttail(_: &Verifier, op: InlineAsm) -> Result<()> {
    ensure!(op.tail_call != TailCallKind::MustTail, "inline assembly cannot be `musttail`");
    Ok(())
}
