//! Allocations that stop the program where they fail, so that nothing is written to a buffer that is too small.

use rappel_dialects::cf;
use rappel_dialects::llvm::{self, ICmpPredicate, intrinsics};

use super::allocation::call_allocator;
use crate::prelude::*;

/// Whether a buffer of these sizes has more bytes than a signed `index` can count. A negative size is too large.
pub(super) fn overflows(cx: &mut Lowering, sizes: &[Value], element_size: Value) -> Result<Value> {
    let (mut known, mut others) = (1u128, Values::new());
    for &factor in sizes.iter().chain([&element_size]) {
        match cx.known_int(factor) {
            Some(number) => known = known.saturating_mul((number as u64).into()),
            None => others.push(factor),
        }
    }
    let is_too_large = known >> (cx.options.index_width - 1) > 0;
    let mut flag = cx.int(Type::I1, is_too_large.into());
    if is_too_large || known == 0 || others.is_empty() {
        return Ok(flag);
    }
    let (mut lhs, pair) = (cx.index(known as i64), llvm::literal_struct(cx.ctx, &[cx.index_type(), Type::I1]));
    for rhs in others {
        let product = cx.emit_as(intrinsics::UMulWithOverflow { lhs, rhs }, pair)?;
        lhs = cx.extract_value(product, &[0], Type::INDEX)?;
        flag = cx.extract_value(product, &[1], Type::I1).and_then(|wraps| cx.integer(IntOp::Or, flag, wraps))?;
    }
    let zero = cx.index(0);
    cx.compare(ICmpPredicate::Slt, lhs, zero).and_then(|is_negative| cx.integer(IntOp::Or, flag, is_negative))
}

/// Calls the allocator `name`, whose last argument is the size, unless that is too large.
pub(super) fn allocate(cx: &mut Lowering, name: &str, arguments: &[Value], is_too_large: Value) -> Result<Value> {
    let (helper, arguments) = (format!("checked.{name}"), [arguments, &[is_too_large]].concat());
    cx.call_helper(&helper, &arguments, cx.pointer, |cx, arguments| {
        let ((sizes, is_too_large), null) = (arguments.split_at(arguments.len() - 1), cx.zero(cx.pointer)?);
        let address = cx.if_else(is_too_large[0], &[cx.pointer], &mut |cx, is_too_large| {
            Ok(smallvec![if is_too_large { null } else { call_allocator(cx, name, sizes)? }])
        })?[0];
        let (zero, no) = (cx.index(0), cx.int(Type::I1, 0));
        let is_empty = cx.compare(ICmpPredicate::Eq, sizes[sizes.len() - 1], zero)?;
        let (needs_none, exists) =
            (cx.select(is_too_large[0], no, is_empty)?, cx.compare(ICmpPredicate::Ne, address, null)?);
        let (condition, message) =
            (cx.integer(IntOp::Or, exists, needs_none)?, "error: there is no memory for a tensor of this size");
        cx.effect(cf::Assert { condition, message: cx.ctx.name(message) }).map(|()| address)
    })
}
