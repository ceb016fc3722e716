//! Functions of one signature through which Rust can call those of any.
//!
//! A trampoline takes the address of 8-byte slots. It reads a parameter from each, and writes the results back to them.

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_lower::FunctionLike;

use super::Number;
use super::arguments::{Parameter, Returned};
use crate::Builder;

pub(super) struct Callable {
    pub inputs: Vec<Parameter>,
    pub results: Vec<Returned>,
    pub trampoline: String,
}

/// How a lowered function is called.
struct Callee<'a> {
    name: Name,
    signature: llvm::Function<'a>,
    cconv: llvm::CConv,
    arg_attrs: Option<Attr>,
    res_attrs: Option<Attr>,
}

/// Gives `lowered` a trampoline for each function of `source` that Rust can call. `outline` has the same functions,
/// with memrefs for tensors.
pub(super) fn add(
    ctx: &Context,
    source: &Module,
    outline: &Module,
    lowered: &mut Module,
) -> Result<HashMap<String, Callable>> {
    let (mut callables, mut targets) = (HashMap::new(), Vec::new());
    let symbols = lowered.symbols(ctx);
    let pairs = source.root(ctx).children().zip(outline.root(ctx).children());
    for (original, op) in pairs.filter(|(_, op)| op.has(Trait::Function)) {
        let results = FunctionLike::of(ctx, original).results;
        let function = FunctionLike::of(ctx, op);
        let target = symbols
            .get(function.name)
            .and_then(OpRef::get::<llvm::Func>)
            .filter(|_| op.body.entry(function.body).is_some());
        let mut trampoline = format!("rappel.call.{}.", targets.len());
        while symbols.get(ctx.name(&trampoline)).is_some() {
            trampoline.push('_');
        }
        let (Some(target), Some(callable)) = (target, describe(ctx, function, results, trampoline)) else { continue };
        let signature = target.function_type.get::<llvm::Function>(ctx).unwrap_or_default();
        let slot_count: usize =
            callable.inputs.iter().map(|input| input.layout.as_ref().map_or(1, |layout| 2 + layout.len())).sum();
        let is_plain = !op.is::<llvm::Func>() && !signature.is_variadic && !has_argument_in_memory(ctx, function);
        if is_plain && signature.inputs.len() == slot_count {
            let llvm::Func { cconv, arg_attrs, res_attrs, .. } = target;
            targets.push((
                ctx.name(&callable.trampoline),
                Callee { name: function.name, signature, cconv, arg_attrs, res_attrs },
            ));
            callables.insert(function.name.text(ctx).into_owned(), callable);
        }
    }
    let mut builder = Builder::new(ctx, lowered);
    targets.into_iter().try_for_each(|(name, callee)| build(&mut builder, name, callee))?;
    Ok(callables)
}

fn has_argument_in_memory(ctx: &Context, function: FunctionLike) -> bool {
    let mut all = (0..function.inputs.len()).filter_map(|index| ctx.attrs_of_parameter(function.arg_attrs, index));
    all.any(|attrs| attrs.entry(ctx, "llvm.byval").or(attrs.entry(ctx, "llvm.byref")).is_some())
}

fn describe(ctx: &Context, function: FunctionLike, results: &[Type], trampoline: String) -> Option<Callable> {
    let number = |ty: Type| Number::from_bits(ty, 0).map(|_| ty);
    let parameter = |&ty: &Type| {
        let spelling = ctx.show(ty).to_string();
        let Some(memref) = ty.as_memref(ctx) else {
            return Some(Parameter { spelling, ty: number(ty)?, layout: None });
        };
        let Strides { offset, strides } = memref.strides(ctx)?;
        Some(Parameter {
            spelling,
            ty: number(memref.element)?,
            layout: Some([&[offset], memref.shape, &strides].concat()),
        })
    };
    let results = results.iter().map(|&ty| Returned::of(ctx, ty)).collect::<Option<_>>()?;
    Some(Callable { inputs: function.inputs.iter().map(parameter).collect::<Option<_>>()?, results, trampoline })
}

/// Adds the numbers and pointers that a value consists of.
fn take_apart(b: &mut Builder, container: Value, parts: &mut Vec<Value>) -> Result<()> {
    let (ctx, ty) = (b.context(), b.type_of(container));
    let items = ty.get::<llvm::Array>(ctx).map(|array| vec![array.element; array.len as usize]);
    let Some(fields) = items.or_else(|| llvm::struct_fields(ctx, ty).map(Vec::from)) else {
        parts.push(container);
        return Ok(());
    };
    (0..).zip(fields).try_for_each(|(index, ty)| {
        let field = b.value_of(llvm::ExtractValue { container, position: &[index] }, ty)?;
        take_apart(b, field, parts)
    })
}

fn build(b: &mut Builder, sym_name: Name, callee: Callee) -> Result<()> {
    let Callee { name, signature, cconv, arg_attrs, res_attrs } = callee;
    let (ctx, pointer) = (b.context(), llvm::pointer(b.context(), 0));
    let body = b.region(&[pointer], |b, slots| {
        let slot = |b: &mut Builder, index: usize| {
            b.value_of(
                llvm::GetElementPtr { base: slots[0], indices: &[index as i32], element: Type::I64, ..default() },
                pointer,
            )
        };
        let mut arguments = Vec::new();
        for (index, &ty) in signature.inputs.iter().enumerate() {
            let address = slot(b, index)?;
            arguments.push(b.value_of(llvm::Load { address, ..default() }, ty)?);
        }
        let call = b.op(
            llvm::Call { callee: Some(name), arguments: &arguments, cconv, arg_attrs, res_attrs, ..default() },
            signature.value_result(ctx).as_slice(),
        )?;
        let mut results = Vec::new();
        b.results(call).into_iter().try_for_each(|result| take_apart(b, result, &mut results))?;
        for (index, mut value) in results.into_iter().enumerate() {
            // An `index` may be narrower than the slot that Rust reads it from.
            if b.type_of(value).integer_width(ctx).is_some_and(|width| width < 64) {
                value = b.value_of(llvm::SExt { value }, Type::I64)?;
            }
            let address = slot(b, index)?;
            b.op(llvm::Store { value, address, ..default() }, &[])?;
        }
        b.op(llvm::Return { value: None }, &[]).map(drop)
    })?;
    let function_type = llvm::function(ctx, llvm::void(ctx), &[pointer], false);
    b.op(llvm::Func { sym_name, function_type, body, ..default() }, &[]).map(drop)
}
