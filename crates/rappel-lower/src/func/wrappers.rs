//! The C interface: `_mlir_ciface_NAME` takes descriptors by their address, and a struct result through a first pointer.

use rappel_dialects::llvm;

use super::calls::spill;
use super::convention::{Convention, Passing, converted_parameter_attrs, expand, gather};
use super::definition::define_function;
use super::{FunctionLike, c_abi};
use crate::prelude::*;

/// What may be true of a memref's data, but is not of its descriptor.
const CLAIMS_ON_DATA: [&str; 5] =
    ["llvm.writeonly", "llvm.readnone", "llvm.align", "llvm.dereferenceable", "llvm.dereferenceable_or_null"];

/// LLVM takes quadratic time to schedule the moves of a wrapper with more, as a model's is, and gains nothing by it.
const MANY_ARGUMENTS: usize = 32;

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
    fn of(cx: &mut Lowering, convention: &Convention) -> Result<Self> {
        let (ctx, function, result) = (cx.ctx, convention.function, convention.returned_type(cx)?);
        let returns_in_memory = result.is_some_and(|ty| ty.is::<llvm::Struct>(ctx));
        let mut inputs: Types = returns_in_memory.then_some(cx.pointer).into_iter().collect();
        for (index, &ty) in function.inputs.iter().enumerate() {
            let is_address =
                cx.conversion(ty)?.expanded().is_some() || convention.passing(cx, index)? == Passing::InMemory;
            inputs.push(if is_address { cx.pointer } else { cx.convert(ty)? });
        }
        let name = ctx.name([b"_mlir_ciface_", function.name.bytes(ctx)].concat());
        Ok(Self { name, inputs, result, returns_in_memory })
    }

    fn direct_result(&self) -> Option<Type> {
        self.result.filter(|_| !self.returns_in_memory)
    }

    /// The wrapper's `arg_attrs`, given those for the function's arguments.
    fn arg_attrs(&self, cx: &mut Lowering, convention: &Convention, all: Option<Attr>) -> Result<Option<Attr>> {
        let (ctx, mut each) = (cx.ctx, vec![None; usize::from(self.returns_in_memory)]);
        for index in 0..convention.function.inputs.len() {
            let attrs = converted_parameter_attrs(cx, all, index)?;
            let is_descriptor = is_expanded(cx, convention, index)?;
            each.push(if is_descriptor { attrs.map(|attrs| without_claims_on_data(ctx, attrs)) } else { attrs });
        }
        Ok(ctx.parameter_attrs(each.into_iter()))
    }

    fn res_attrs(&self, cx: &mut Lowering, convention: &Convention, all: Option<Attr>) -> Result<Option<Attr>> {
        convention.lowered_res_attrs(cx, all.filter(|_| !self.returns_in_memory))
    }
}

/// Whether the function takes this argument as several values, and its wrapper as the address of one.
fn is_expanded(cx: &mut Lowering, convention: &Convention, index: usize) -> Result<bool> {
    Ok(convention.passing(cx, index)? == Passing::Direct
        && cx.conversion(convention.function.inputs[index])?.expanded().is_some())
}

/// The attributes of a function's arguments and results that a call of it must repeat.
fn passing_attrs(ctx: &Context, function: FunctionLike) -> [Option<Attr>; 2] {
    [(function.inputs, function.arg_attrs), (function.results, function.res_attrs)]
        .map(|(types, attrs)| c_abi::agreeing(ctx, types.len(), None, attrs))
}

/// Defines the wrapper of a function that has a body, and declares that of one that has none.
pub(super) fn c_wrapper(cx: &mut Lowering, convention: &Convention, is_defined: bool) -> Result<()> {
    let (ctx, function, wrapper) = (cx.ctx, convention.function, Wrapper::of(cx, convention)?);
    if let Some(other) = cx.symbols.get(wrapper.name) {
        let (own, wrapped) = (wrapper.name.text(ctx), function.name.text(ctx));
        return Err(other.error(format_args!("`@{own}` is the name of the C wrapper of `@{wrapped}`")));
    }
    let (body, res_attrs) = match is_defined {
        true => {
            (body_that_c_calls(cx, convention, &wrapper)?, c_abi::for_results(cx, function.results, function.res_attrs))
        }
        false => (cx.body.new_region(), function.res_attrs),
    };
    // The function's other attributes go on the wrapper too, and might ask for the opposite.
    let mut attrs = function.attrs.and_then(|attrs| attrs.as_dictionary(ctx)).unwrap_or_default().iter();
    let is_left_alone = cx.options.optimises
        && is_defined
        && function.inputs.len() > MANY_ARGUMENTS
        && attrs.all(|attr| attr.name.is(ctx, "llvm.emit_c_interface"));
    let definition = llvm::Func {
        optimize_none: is_left_alone,
        no_inline: is_left_alone,
        sym_name: wrapper.name,
        function_type: llvm::function(ctx, wrapper.direct_result().unwrap_or(llvm::void(ctx)), &wrapper.inputs, false),
        sym_visibility: function.visibility,
        arg_attrs: wrapper.arg_attrs(cx, convention, function.arg_attrs)?,
        res_attrs: wrapper.res_attrs(cx, convention, res_attrs)?,
        body,
        ..default()
    };
    define_function(cx, definition, function.attrs)
}

fn body_that_c_calls(cx: &mut Lowering, convention: &Convention, wrapper: &Wrapper) -> Result<Region> {
    let (ctx, function) = (cx.ctx, convention.function);
    cx.new_region(llvm::Func::DEF, &wrapper.inputs, |cx, parameters| {
        let (mut arguments, [arg_attrs, res_attrs]) = (Values::new(), passing_attrs(ctx, function));
        for (index, &parameter) in parameters[usize::from(wrapper.returns_in_memory)..].iter().enumerate() {
            let is_address = is_expanded(cx, convention, index)?;
            let argument = if is_address { cx.load(parameter, function.inputs[index])? } else { parameter };
            expand(cx, argument, &mut arguments)?;
        }
        let call = llvm::Call {
            callee: Some(function.name),
            arguments: &arguments,
            cconv: convention.calling_convention(ctx),
            arg_attrs: convention.lowered_arg_attrs(cx, arg_attrs)?,
            res_attrs: convention.lowered_res_attrs(cx, res_attrs)?,
            ..default()
        };
        let mut value = cx.build(call, wrapper.result.as_slice())?.first().copied();
        if let Some(result) = value.take_if(|_| wrapper.returns_in_memory) {
            cx.store(result, parameters[0])?;
        }
        cx.effect(llvm::Return { value })
    })
}

/// The body of a function that is declared here and written in C.
pub(super) fn body_that_calls_c(cx: &mut Lowering, convention: &Convention, function_type: Type) -> Result<Region> {
    let (ctx, function, wrapper) = (cx.ctx, convention.function, Wrapper::of(cx, convention)?);
    let inputs = function_type.get::<llvm::Function>(ctx).unwrap_or_default().inputs;
    cx.new_region(llvm::Func::DEF, inputs, |cx, parameters| {
        let slot =
            wrapper.result.filter(|_| wrapper.returns_in_memory).map(|ty| cx.stack_slot(ty, None)).transpose()?;
        let (mut arguments, mut parameters) = (Values::from_slice(slot.as_slice()), parameters.iter().copied());
        for (index, &ty) in function.inputs.iter().enumerate() {
            arguments.extend(match is_expanded(cx, convention, index)? {
                true => Some(gather(cx, ty, &mut parameters).and_then(|value| spill(cx, value, None))?),
                false => parameters.next(),
            });
        }
        let [arg_attrs, res_attrs] = passing_attrs(ctx, function);
        let arg_attrs = c_abi::with_extensions(cx, function.inputs, arg_attrs);
        let call = llvm::Call {
            callee: Some(wrapper.name),
            arguments: &arguments,
            cconv: convention.calling_convention(ctx),
            arg_attrs: wrapper.arg_attrs(cx, convention, arg_attrs)?,
            res_attrs: wrapper.res_attrs(cx, convention, res_attrs)?,
            ..default()
        };
        let returned = cx.build(call, wrapper.direct_result().as_slice())?.first().copied();
        let value = slot.zip(wrapper.result).map(|(slot, ty)| cx.load(slot, ty)).transpose()?.or(returned);
        cx.effect(llvm::Return { value })
    })
}
