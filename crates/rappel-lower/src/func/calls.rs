//! Calls and returns.

use std::cell::Cell;

use rappel_dialects::llvm;

use super::convention::{Convention, Passing, expand};
use super::{FunctionLike, c_abi};
use crate::memref::descriptors::{on_heap, settled};
use crate::prelude::*;

/// Whether the function that is being lowered takes and returns bare pointers.
#[derive(Default)]
pub(super) struct IsBare(pub Cell<bool>);

impl Lowering<'_> {
    /// Replaces the op in hand by a return from the function that is being [lowered](Lowering::lower_function).
    pub fn lower_return(&mut self, values: &[Value]) -> Result<Outcome> {
        let (ctx, mut fields) = (self.ctx, Values::new());
        for &value in values {
            fields.push(match self.ty(value).kind(ctx) {
                TypeKind::MemRef(_) if self.module_fact(|_| IsBare::default()).0.get() => self.part(value, 1)?,
                // The descriptor is on our stack, so it travels on the heap.
                TypeKind::UnrankedMemRef { .. } => on_heap(self, value)?,
                _ => value,
            });
        }
        let mut value = fields.first().copied();
        if fields.len() > 1 {
            let types = self.convert_all(&fields.iter().map(|&field| self.ty(field)).collect::<Types>())?;
            let empty = self.poison(llvm::literal_struct(ctx, &types))?;
            value = Some(
                (0..)
                    .zip(fields)
                    .try_fold(empty, |packed, (index, field)| self.insert_value(packed, &[index], field))?,
            );
        }
        self.effect(llvm::Return { value }).map(|()| Outcome::Replaced)
    }

    /// Replaces the op in hand by a call of a function-like op of the module.
    pub fn lower_call(&mut self, callee: Name, arguments: &[Value]) -> Result<Outcome> {
        let ctx = self.ctx;
        let Some(op) = self.symbols.get(callee) else { bail!("there is no function `@{}`", callee.text(ctx)) };
        let function = FunctionLike::of(ctx, op);
        let is_foreign = op.body.entry(function.body).is_none() && !callee.bytes(ctx).starts_with(b"llvm.");
        let convention = Convention::new(self, function);
        let target = Callee { convention: &convention, name: Some(callee), may_be_c: is_foreign };
        let results = target.call(self, Values::new(), arguments)?;
        self.replace(&results)
    }
}

pub(super) struct Callee<'c> {
    pub convention: &'c Convention<'c>,
    pub name: Option<Name>,
    pub may_be_c: bool,
}

impl Callee<'_> {
    /// Builds a call that has the attributes of the op in hand. Without a `name`, `operands` holds the address.
    pub fn call(&self, cx: &mut Lowering, mut operands: Values, arguments: &[Value]) -> Result<Values> {
        let (ctx, convention, function) = (cx.ctx, self.convention, self.convention.function);
        for (index, &argument) in arguments.iter().enumerate() {
            match convention.passing(cx, index)? {
                Passing::Direct => expand(cx, argument, &mut operands)?,
                Passing::BarePointer => operands.push(cx.part(argument, 1)?),
                Passing::InMemory => {
                    let attrs = ctx.attrs_of_parameter(function.arg_attrs, index);
                    let alignment = attrs.and_then(|attrs| attrs.entry(ctx, "llvm.align")?.as_int(ctx));
                    operands.push(spill(cx, argument, alignment.map(|bytes| bytes as u64))?);
                }
            }
        }
        let [arg_attrs, res_attrs, no_inline] = ["arg_attrs", "res_attrs", "no_inline"].map(|name| cx.op().attr(name));
        let mut arg_attrs = c_abi::agreeing(ctx, function.inputs.len(), arg_attrs, function.arg_attrs);
        if self.may_be_c {
            arg_attrs = c_abi::with_extensions(cx, function.inputs, arg_attrs);
        }
        let res_attrs = c_abi::agreeing(ctx, function.results.len(), res_attrs, function.res_attrs);
        let call = llvm::Call {
            callee: self.name,
            arguments: &operands,
            var_callee_type: convention.is_variadic.then(|| convention.function_type(cx)).transpose()?,
            cconv: convention.calling_convention(ctx),
            arg_attrs: convention.lowered_arg_attrs(cx, arg_attrs)?,
            res_attrs: convention.lowered_res_attrs(cx, res_attrs)?,
            no_inline: no_inline.is_some(),
            ..default()
        };
        let mut state = OpState::of(ctx, call, cx.loc);
        state.add_attrs(ctx, cx.op().discardable_attrs())?;
        state.results.extend(convention.returned_type(cx)?);
        let packed = cx.build_state(&mut state)?.first().copied().unwrap_or_default();
        unpack_results(cx, convention, packed)
    }
}

fn unpack_results(cx: &mut Lowering, convention: &Convention, packed: Value) -> Result<Values> {
    let (types, mut results) = (convention.function.results, Values::new());
    for (index, &ty) in (0..).zip(types) {
        let field_type = convention.result_field_type(cx, ty)?;
        let field = if types.len() > 1 { cx.extract_value(packed, &[index], field_type)? } else { packed };
        results.push(match ty.kind(cx.ctx) {
            TypeKind::MemRef(_) if convention.is_bare => cx.memref_at(ty, field)?,
            TypeKind::UnrankedMemRef { .. } => {
                let on_heap = cx.as_type(field, ty)?;
                let (copy, address) = (settled(cx, on_heap)?, cx.part(on_heap, 1)?);
                cx.free(address).map(|()| copy)?
            }
            _ => field,
        });
    }
    Ok(results)
}

/// The address of a copy of the value on the stack.
pub(super) fn spill(cx: &mut Lowering, value: Value, alignment: Option<u64>) -> Result<Value> {
    let address = cx.stack_slot(cx.ty(value), alignment)?;
    cx.effect(llvm::Store { value, address, alignment, ..default() }).map(|()| address)
}
