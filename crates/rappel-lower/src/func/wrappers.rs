//! The C interface: `_mlir_ciface_NAME` takes descriptors by their address, and a struct result through a first pointer.

use rappel_dialects::llvm;

use super::convention::{Convention, Passing};
use crate::prelude::*;

/// What may be true of a memref's data, but is not of its descriptor.
const CLAIMS_ON_DATA: [&str; 5] =
    ["llvm.writeonly", "llvm.readnone", "llvm.align", "llvm.dereferenceable", "llvm.dereferenceable_or_null"];

fn without_claims_on_data(ctx: &Context, attrs: Attr) -> Attr {
    let mut entries = attrs.as_dictionary(ctx).unwrap_or_default().to_vec();
    entries.retain(|entry| !CLAIMS_ON_DATA.iter().any(|name| entry.name.is(ctx, name)));
    ctx.dictionary(&mut entries)
}

struct Wrapper {
    name: Name,
    inputs: Types,
    /// What the wrapped function returns.
    result: Option<Type>,
    returns_in_memory: bool,
}

impl Wrapper {
    fn direct_result(&self) -> Option<Type> {
        self.result.filter(|_| !self.returns_in_memory)
    }
}

impl Lowering<'_> {
    fn wrapper_of(&mut self, convention: &Convention) -> Result<Wrapper> {
        let (ctx, function) = (self.ctx, convention.function);
        let result = self.returned_type(function.results, false)?;
        let returns_in_memory = result.is_some_and(|ty| ty.is::<llvm::Struct>(ctx));
        let mut inputs: Types = returns_in_memory.then_some(self.pointer).into_iter().collect();
        for (index, &ty) in function.inputs.iter().enumerate() {
            let is_address =
                self.conversion(ty)?.expanded().is_some() || convention.passing(self, index)? == Passing::InMemory;
            inputs.push(if is_address { self.pointer } else { self.convert(ty)? });
        }
        Ok(Wrapper {
            name: ctx.name([b"_mlir_ciface_", function.name.bytes(ctx)].concat()),
            inputs,
            result,
            returns_in_memory,
        })
    }

    /// Whether the function takes this argument as several values, and its wrapper as the address of one.
    fn is_expanded(&mut self, convention: &Convention, index: usize) -> Result<bool> {
        Ok(convention.passing(self, index)? == Passing::Direct
            && self.conversion(convention.function.inputs[index])?.expanded().is_some())
    }

    /// Defines the wrapper of a function that has a body, and declares that of one that has none.
    pub(super) fn c_wrapper(&mut self, convention: &Convention, is_defined: bool) -> Result<()> {
        let (ctx, function, wrapper) = (self.ctx, convention.function, self.wrapper_of(convention)?);
        if let Some(other) = self.symbols.get(wrapper.name) {
            return Err(other.error(format_args!(
                "`@{}` is the name of the C wrapper of `@{}`",
                wrapper.name.text(ctx),
                function.name.text(ctx)
            )));
        }
        let fill = |cx: &mut Self, parameters: &[Value]| {
            let mut arguments = Values::new();
            for (index, &parameter) in parameters[usize::from(wrapper.returns_in_memory)..].iter().enumerate() {
                let argument = if cx.is_expanded(convention, index)? {
                    cx.load(parameter, function.inputs[index])?
                } else {
                    parameter
                };
                cx.expand(argument, &mut arguments)?;
            }
            let call = llvm::Call {
                callee: Some(function.name),
                arguments: &arguments,
                cconv: convention.calling_convention(ctx),
                ..default()
            };
            let mut value = cx.build(call, wrapper.result.as_slice())?.first().copied();
            if let Some(result) = value.take_if(|_| wrapper.returns_in_memory) {
                cx.store(result, parameters[0])?;
            }
            cx.effect(llvm::Return { value })
        };
        let body =
            if is_defined { self.new_region(llvm::Func::DEF, &wrapper.inputs, fill)? } else { self.body.new_region() };
        let mut arg_attrs = vec![None; usize::from(wrapper.returns_in_memory)];
        for index in 0..function.inputs.len() {
            let attrs = self.converted_parameter_attrs(function.arg_attrs, index)?;
            let is_descriptor = self.is_expanded(convention, index)?;
            arg_attrs.push(if is_descriptor { attrs.map(|attrs| without_claims_on_data(ctx, attrs)) } else { attrs });
        }
        let definition = llvm::Func {
            sym_name: wrapper.name,
            function_type: llvm::function(
                ctx,
                wrapper.direct_result().unwrap_or(llvm::void(ctx)),
                &wrapper.inputs,
                false,
            ),
            sym_visibility: function.visibility,
            arg_attrs: ctx.parameter_attrs(arg_attrs.into_iter()),
            res_attrs: convention.lowered_res_attrs(self, function.res_attrs.filter(|_| !wrapper.returns_in_memory))?,
            body,
            ..default()
        };
        self.define_function(definition, function.attrs)
    }

    /// The body of a function that is declared here and written in C.
    pub(super) fn body_that_calls_c(&mut self, convention: &Convention, function_type: Type) -> Result<Region> {
        let (ctx, wrapper) = (self.ctx, self.wrapper_of(convention)?);
        self.new_region(
            llvm::Func::DEF,
            function_type.get::<llvm::Function>(ctx).unwrap_or_default().inputs,
            |cx, parameters| {
                let slot = wrapper
                    .result
                    .filter(|_| wrapper.returns_in_memory)
                    .map(|ty| cx.stack_slot(ty, None))
                    .transpose()?;
                let (mut arguments, mut parameters) = (Values::from_slice(slot.as_slice()), parameters.iter().copied());
                for (index, &ty) in convention.function.inputs.iter().enumerate() {
                    arguments.extend(match cx.is_expanded(convention, index)? {
                        true => Some(cx.gather(ty, &mut parameters).and_then(|value| cx.spill(value, None))?),
                        false => parameters.next(),
                    });
                }
                let call = llvm::Call {
                    callee: Some(wrapper.name),
                    arguments: &arguments,
                    cconv: convention.calling_convention(ctx),
                    ..default()
                };
                let returned = cx.build(call, wrapper.direct_result().as_slice())?.first().copied();
                let value = slot.zip(wrapper.result).map(|(slot, ty)| cx.load(slot, ty)).transpose()?.or(returned);
                cx.effect(llvm::Return { value })
            },
        )
    }
}
