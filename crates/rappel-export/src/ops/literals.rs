//! `llvm.mlir.constant`. Each use of a constant spells it again, so within a function a long one is made the result of
//! an instruction. A very long one is loaded from a variable, which all functions share.

use std::hash::{DefaultHasher, Hash, Hasher};

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::globals::hold_as_bytes;
use crate::ll::{ConstantKind, Flags, Operation};
use crate::{Export, ll};

/// The [`length`] of four of the widest vectors that a machine has.
const LONGEST_OPERAND: u64 = 256;
const LONGEST_IN_A_FUNCTION: u64 = 4096;
const POOL_ALIGNMENT: u64 = 16;

/// The variables that hold very long constants, by the attribute and the type.
pub(crate) type Pool = HashMap<(Attr, ll::Type), ll::Variable>;

#[inline]
pub(super) fn convert(cx: &mut Export, ty: ll::Type) -> Result<ll::Value> {
    let attr = cx.op.view::<llvm::Constant>().value;
    if !cx.caches.pool.is_empty() && cx.keeps_function && cx.caches.pool.contains_key(&(attr, ty)) {
        return Ok(load(cx, attr, ty));
    }
    let value = cx.constant(ty, attr)?;
    Ok(if matches!(value, ll::Value::Constant(..)) && cx.keeps_function { shortened(cx, attr, value) } else { value })
}

fn shortened(cx: &mut Export, attr: Attr, value: ll::Value) -> ll::Value {
    let (ty, length) = (value.ty(), length(cx.llvm, value));
    let may_add_variable = cx.llvm.target.purpose != ll::Purpose::Translation;
    if length > LONGEST_IN_A_FUNCTION
        && may_add_variable
        && let Some(variable) = variable_for(cx.llvm, value)
    {
        cx.caches.pool.insert((attr, ty), variable);
        return load(cx, attr, ty);
    }
    match ty.kind(cx.llvm) {
        _ if length <= LONGEST_OPERAND => value,
        ll::TypeKind::Array { .. } | ll::TypeKind::Struct { .. } => {
            cx.function.push(Operation::Select, Flags::NONE, ty, &[ll::Value::bool(true), value, ll::Value::Poison(ty)])
        }
        _ => cx.function.push(Operation::Cast(ll::CastOp::Bitcast), Flags::NONE, ty, &[value]),
    }
}

/// Its name comes from its bytes, so that all threads give it the same.
fn variable_for(llvm: &ll::Context, value: ll::Value) -> Option<ll::Variable> {
    let (image, mut hasher) = (value.image(llvm)?, DefaultHasher::new());
    image.hash(&mut hasher);
    let header = ll::GlobalHeader {
        linkage: ll::Linkage::Private,
        unnamed_addr: ll::UnnamedAddr::Global,
        alignment: Some(POOL_ALIGNMENT),
        ..ll::GlobalHeader::named(llvm.symbol(format!("rappel.constant.{:016X}", hasher.finish())))
    };
    let mut variable = ll::Variable { header, is_constant: true, address_space: llvm.layout.global_space, ..default() };
    hold_as_bytes(llvm, &mut variable, image);
    Some(variable)
}

fn load(cx: &mut Export, attr: Attr, ty: ll::Type) -> ll::Value {
    let variable = cx.caches.pool[&(attr, ty)].clone();
    let address = ll::Value::Symbol(cx.llvm.pointer_type(variable.address_space), variable.header.name);
    cx.fragment.request_variable(variable);
    cx.function.push(
        Operation::Load(ll::Access { alignment: POOL_ALIGNMENT, ..default() }),
        Flags::NONE,
        ty,
        &[address],
    )
}

/// About how many bytes of data a constant's text spells out.
fn length(llvm: &ll::Context, value: ll::Value) -> u64 {
    match value.constant_kind(llvm) {
        Some(ConstantKind::Data(bytes)) => bytes.len() as u64,
        Some(ConstantKind::BigInt(number)) => number.bits() / 8,
        Some(ConstantKind::Aggregate(parts)) => {
            parts.iter().map(|&part| length(llvm, part)).fold(0, u64::saturating_add)
        }
        Some(&ConstantKind::Splat(part)) if value.ty().is_vector(llvm) => length(llvm, part),
        Some(&ConstantKind::Splat(part)) => length(llvm, part).saturating_mul(value.ty().part_count(llvm).unwrap_or(1)),
        _ => 4,
    }
}
