//! Constants, and the parts of aggregates and vectors.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::ll::{ConstantKind, Flags, Operation};
use crate::{Export, Hooks, ll};

pub(super) fn register(hooks: &mut Hooks) {
    constant(hooks, llvm::Constant::DEF, super::literals::convert);
    constant(hooks, llvm::Undef::DEF, |_, ty| Ok(ll::Value::Undef(ty)));
    constant(hooks, llvm::Poison::DEF, |_, ty| Ok(ll::Value::Poison(ty)));
    constant(hooks, llvm::Zero::DEF, |cx, ty| Ok(cx.llvm.zero(ty)));
    constant(hooks, llvm::NoneToken::DEF, |_, ty| Ok(ll::Value::Zero(ty)));
    constant(hooks, llvm::AddressOf::DEF, address_of);
    constant(hooks, llvm::DsoLocalEquivalent::DEF, local_equivalent);
    constant(hooks, llvm::BlockAddress::DEF, block_address);
    hooks.add_for(llvm::ExtractElement::DEF, |cx| cx.emit(Operation::ExtractElement, Flags::NONE));
    hooks.add_for(llvm::InsertElement::DEF, |cx| cx.emit(Operation::InsertElement, Flags::NONE));
    hooks.add(extract_value);
    hooks.add(insert_value);
    hooks.add(shuffle);
}

/// Adds the hook for an op that becomes a constant of its result's type.
fn constant(
    hooks: &mut Hooks,
    def: &'static OpDef,
    make: impl Fn(&mut Export, ll::Type) -> Result<ll::Value> + Send + Sync + 'static,
) {
    hooks.add_for(def, move |cx| {
        let ty = cx.result_type()?;
        make(cx, ty).map(|value| cx.set_result(value))
    });
}

fn address_of(cx: &mut Export, ty: ll::Type) -> Result<ll::Value> {
    Ok(ll::Value::Symbol(ty, cx.symbol(cx.op.view::<llvm::AddressOf>().symbol)?))
}

fn local_equivalent(cx: &mut Export, ty: ll::Type) -> Result<ll::Value> {
    let function = cx.symbol(cx.op.view::<llvm::DsoLocalEquivalent>().symbol)?;
    Ok(cx.llvm.constant(ty, ConstantKind::DsoLocalEquivalent(function)))
}

fn block_address(cx: &mut Export, ty: ll::Type) -> Result<ll::Value> {
    let block: llvm::BlockAddressAttr = cx.op.view::<llvm::BlockAddress>().block.get(cx.ctx).unwrap_or_default();
    let tag = block.tag.get::<llvm::BlockTagAttr>(cx.ctx).unwrap_or_default().id;
    Ok(cx.llvm.constant(ty, ConstantKind::BlockAddress { function: cx.symbol(block.function)?, tag }))
}

fn extract_value(cx: &mut Export, op: llvm::ExtractValue) -> Result<()> {
    at_position(cx, Operation::ExtractValue, op.position)
}

fn insert_value(cx: &mut Export, op: llvm::InsertValue) -> Result<()> {
    at_position(cx, Operation::InsertValue, op.position)
}

fn at_position(cx: &mut Export, operation: Operation, position: &[i64]) -> Result<()> {
    let mut operands = cx.values(cx.op.operands());
    ensure!(position.iter().all(|&index| u32::try_from(index).is_ok()), "a position in LLVM IR has at most 32 bits");
    operands.extend(position.iter().copied().map(ll::Value::i64));
    cx.emit_with(operation, Flags::NONE, &operands)
}

fn shuffle(cx: &mut Export, op: llvm::ShuffleVector) -> Result<()> {
    let (lhs, rhs) = (cx.value(op.lhs), cx.value(op.rhs));
    let is_scalable = lhs.ty().part_count(cx.llvm).is_none();
    let ty = cx.llvm.ty(ll::TypeKind::Vector { count: op.mask.len() as u32, is_scalable, element: ll::Type::I32 });
    let lane = |&index: &i32| if index == -1 { ll::Value::Poison(ll::Type::I32) } else { ll::Value::i32(index) };
    let mask = cx.llvm.aggregate(ty, op.mask.iter().map(lane).collect());
    cx.emit_with(Operation::ShuffleVector, Flags::NONE, &[lhs, rhs, mask])
}
