//! Calls and returns.

use rappel_dialects::llvm;

use super::FunctionLike;
use super::convention::{Convention, Passing};
use crate::prelude::*;

impl Lowering<'_> {
    /// Replaces the op in hand by a return from the function that is being [lowered](Lowering::lower_function).
    pub fn lower_return(&mut self, values: &[Value]) -> Result<Outcome> {
        let (ctx, is_bare) = (self.ctx, self.is_bare_function);
        let mut fields = Values::new();
        for &value in values {
            fields.push(match self.ty(value).kind(ctx) {
                TypeKind::MemRef(_) if is_bare => self.part(value, 1)?,
                // The descriptor is on our stack, so it travels on the heap.
                TypeKind::UnrankedMemRef { .. } => self.move_descriptor(value, Self::malloc)?,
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
        let Some(function) = self.symbols.get(callee) else { bail!("there is no function `@{}`", callee.text(ctx)) };
        let convention = Convention::new(self, FunctionLike::of(ctx, function));
        let results = self.call(&convention, Some(callee), Values::new(), arguments)?;
        self.replace(&results)
    }

    /// Builds a call that has the attributes of the op in hand. Without a `callee`, `operands` holds its address.
    pub(super) fn call(
        &mut self,
        convention: &Convention,
        callee: Option<Name>,
        mut operands: Values,
        arguments: &[Value],
    ) -> Result<Values> {
        let ctx = self.ctx;
        for (index, &argument) in arguments.iter().enumerate() {
            match convention.passing(self, index)? {
                Passing::Direct => self.expand(argument, &mut operands)?,
                Passing::BarePointer => operands.push(self.part(argument, 1)?),
                Passing::InMemory => {
                    let alignment = ctx
                        .attrs_of_parameter(convention.function.arg_attrs, index)
                        .and_then(|attrs| attrs.entry(ctx, "llvm.align"));
                    operands.push(
                        self.spill(argument, alignment.and_then(|attr| attr.as_int(ctx)).map(|bytes| bytes as u64))?,
                    );
                }
            }
        }
        let [arg_attrs, res_attrs, no_inline] =
            ["arg_attrs", "res_attrs", "no_inline"].map(|name| self.op().attr(name));
        let call = llvm::Call {
            callee,
            arguments: &operands,
            var_callee_type: convention.is_variadic.then(|| convention.function_type(self)).transpose()?,
            cconv: convention.calling_convention(ctx),
            arg_attrs: convention.lowered_arg_attrs(self, arg_attrs)?,
            res_attrs: convention.lowered_res_attrs(self, res_attrs)?,
            no_inline: no_inline.is_some(),
            ..default()
        };
        let mut state = OpState::of(ctx, call, self.loc);
        state.add_attrs(ctx, self.op().discardable_attrs())?;
        state.results.extend(self.returned_type(convention.function.results, convention.is_bare)?);
        let packed = self.build_state(&mut state)?.first().copied().unwrap_or_default();
        self.unpack_results(convention, packed)
    }

    fn unpack_results(&mut self, convention: &Convention, packed: Value) -> Result<Values> {
        let (types, mut results) = (convention.function.results, Values::new());
        for (index, &ty) in (0..).zip(types) {
            let field_type = self.result_field_type(ty, convention.is_bare)?;
            let field = if types.len() > 1 { self.extract_value(packed, &[index], field_type)? } else { packed };
            results.push(match ty.kind(self.ctx) {
                TypeKind::MemRef(_) if convention.is_bare => self.memref_at(ty, field)?,
                TypeKind::UnrankedMemRef { .. } => {
                    let on_heap = self.as_type(field, ty)?;
                    let (on_stack, address) =
                        (self.move_descriptor(on_heap, Self::descriptor_storage)?, self.part(on_heap, 1)?);
                    self.free(address).map(|()| on_stack)?
                }
                _ => field,
            });
        }
        Ok(results)
    }

    /// The address of a copy of the value on the stack.
    pub(super) fn spill(&mut self, value: Value, alignment: Option<u64>) -> Result<Value> {
        let address = self.stack_slot(self.ty(value), alignment)?;
        self.effect(llvm::Store { value, address, alignment, ..default() }).map(|()| address)
    }
}
