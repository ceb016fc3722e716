//! Calls, invokes and inline assembly.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::fast_math;
use crate::{Export, Hooks, Operands, attributes, intrinsics, ll};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.add(call);
    hooks.add(invoke);
    hooks.add(inline_assembly);
}

/// What `llvm.call` and `llvm.invoke` have in common, from the fields that they both have.
macro_rules! emit_call {
    ($cx:ident, $op:ident, { $($field:ident: $value:expr),* }) => {{
        let (callee, arguments) = callee_and_arguments($cx, $op.callee, $op.arguments)?;
        let call = ll::Call {
            variadic: $op.var_callee_type.map(|ty| $cx.ty(ty)).transpose()?,
            convention: ll::Convention($op.cconv as u16),
            result_attributes: $cx.result_attributes($op.res_attrs)?,
            argument_attributes: &$cx.each_parameter_attributes($op.arg_attrs)?,
            bundles: &bundles($cx, $op.bundle_tags, $op.bundle_sizes, $op.bundle_operands),
            $($field: $value,)*
            ..ll::Call::new(callee, &arguments, $cx.result_type()?)
        };
        emit($cx, call)
    }};
}

fn call(cx: &mut Export, op: llvm::Call) -> Result<()> {
    intrinsics::check_plain_call(cx, op)?;
    let flags = attributes::flags([
        (op.convergent, "convergent"),
        (op.no_unwind, "nounwind"),
        (op.will_return, "willreturn"),
        (op.no_inline, "noinline"),
        (op.always_inline, "alwaysinline"),
        (op.inline_hint, "inlinehint"),
    ]);
    let list: SmallVec<[_; 8]> = flags.chain(attributes::memory(cx.ctx, op.memory_effects)).collect();
    let result = cx.result_type()?;
    emit_call!(cx, op, {
        flags: fast_math(cx, op.fastmath, result),
        tail: ll::TailCall::ALL[op.tail_call as usize],
        attributes: cx.llvm.attributes(&list)
    })
}

fn invoke(cx: &mut Export, op: llvm::Invoke) -> Result<()> {
    let destinations = [cx.edge(op.normal_dest, op.normal_values)?, cx.edge(op.unwind_dest, op.unwind_values)?];
    emit_call!(cx, op, { destinations: Some(destinations) })
}

fn inline_assembly(cx: &mut Export, op: llvm::InlineAsm) -> Result<()> {
    let assembly = ll::InlineAsm {
        text: cx.string(op.asm_string),
        constraints: cx.string(op.constraints),
        has_side_effects: op.has_side_effects,
        aligns_stack: op.is_align_stack,
        is_intel: op.asm_dialect == Some(llvm::AsmDialect::Intel),
    };
    let mut argument_attributes = Vec::new();
    for dictionary in operand_dictionaries(cx.op) {
        let element =
            dictionary.entry(cx.ctx, "elementtype").and_then(Attr::as_type).map(|ty| cx.ty(ty)).transpose()?;
        argument_attributes
            .push(cx.llvm.attributes(element.map(|ty| ll::Attribute::Type("elementtype", ty)).as_slice()));
    }
    let callee = cx.llvm.constant(cx.llvm.code_pointer, ll::ConstantKind::InlineAsm(assembly));
    let (arguments, result) = (cx.values(op.arguments), cx.result_type()?);
    let (tail, argument_attributes) = (ll::TailCall::ALL[op.tail_call as usize], &argument_attributes[..]);
    emit(cx, ll::Call { tail, argument_attributes, ..ll::Call::new(callee, &arguments, result) })
}

/// One for each argument of an `llvm.inline_asm`. Where that has no result, MLIR 22 gives the first dictionary to
/// no argument, so files that were written for it start with a spare one.
pub(crate) fn operand_dictionaries(op: OpRef<'_>) -> &[Attr] {
    let (ctx, assembly) = (op.ctx, op.view::<llvm::InlineAsm>());
    let dictionaries = assembly.operand_attrs.unwrap_or_default();
    let first_typed = dictionaries.iter().position(|dictionary| dictionary.entry(ctx, "elementtype").is_some());
    let mut constraints = assembly.constraints.bytes(ctx).split(|&byte| byte == b',');
    let after_first_indirect = constraints.position(|constraint| constraint.contains(&b'*')).map(|index| index + 1);
    let has_spare = op.result_types().is_empty() && first_typed.is_some() && first_typed == after_first_indirect;
    &dictionaries[has_spare.into()..]
}

/// Makes the call, which gives the result of the op in hand.
pub(crate) fn emit(cx: &mut Export, call: ll::Call) -> Result<()> {
    refuse_constant_tiles(cx, call.arguments)?;
    let result = cx.function.call(call);
    cx.set_result(result);
    Ok(())
}

/// What is a constant shows only once the operands are folded.
pub(crate) fn refuse_constant_tiles(cx: &Export, arguments: &[ll::Value]) -> Result<()> {
    let is_refused = |value: &ll::Value| !value.is_local() && matches!(value.ty().kind(cx.llvm), ll::TypeKind::X86Amx);
    ensure!(!arguments.iter().any(is_refused), "a constant `!llvm.x86_amx` cannot be an argument");
    Ok(())
}

pub(crate) fn bundles(
    cx: &Export,
    tags: Option<&[Attr]>,
    sizes: &[i32],
    operands: &[Value],
) -> Vec<(ll::Str, Vec<ll::Value>)> {
    llvm::bundles(operands, sizes, tags).map(|(tag, values)| (cx.string(tag), cx.values(values).into_vec())).collect()
}

fn callee_and_arguments(cx: &mut Export, callee: Option<Name>, operands: &[Value]) -> Result<(ll::Value, Operands)> {
    let (pointer, arguments) = llvm::split_callee(callee, operands);
    let callee = match (pointer, callee) {
        (Some(pointer), _) => cx.value(pointer),
        (None, Some(name)) => cx.llvm.function_address(cx.symbol(name)?),
        (None, None) => bail!("there is nothing to call"),
    };
    Ok((callee, cx.values(arguments)))
}
