//! From one module to another, body by body.

use rappel_core::prelude::*;
use rappel_lower::{Lowering, Patterns, Requests};

use super::items::map_items;

/// Lowers the ops that `patterns` covers, and leaves casts at the seams with the others.
pub fn convert(ctx: &Context, module: &Module, patterns: &Patterns, options: &rappel_lower::Options) -> Result<Module> {
    convert_chosen(ctx, module, patterns, options, &|_| true)
}

/// As [`convert`], for some of the module's items.
pub fn convert_chosen(
    ctx: &Context,
    module: &Module,
    patterns: &Patterns,
    options: &rappel_lower::Options,
    is_chosen: &(dyn Fn(OpRef) -> bool + Sync),
) -> Result<Module> {
    let symbols = module.symbols(ctx);
    let lower = |lowering: &mut Lowering, body: &mut Body| {
        if !body.ops(Body::ROOT).any(|item| is_chosen(body.op(ctx, item))) {
            return Ok(Vec::new());
        }
        let is_module = |&op: &Op| body.def(op).traits.has(Trait::SymbolTable) && body.def(op).dialect() != "llvm";
        match body.first_op(Body::ROOT).filter(is_module).filter(|&op| body.next_op(op).is_none()) {
            Some(nested) => {
                let mut converted = convert(ctx, &module.extract(body.op(ctx, nested)), patterns, options)?;
                converted.attach_all(ctx)?;
                *body = converted.top;
                Ok(Vec::new())
            }
            None => lowering.run(body),
        }
    };
    let (mut converted, asked) = rebuild(ctx, module, || Lowering::new(patterns, options, &symbols), lower)?;
    let mut requests = Requests::default();
    asked.into_iter().for_each(|more| requests.add(more));
    requests.bodies().for_each(|body| converted.push(body.clone()));
    Ok(converted)
}

/// Runs a pass on each item of the module, in parallel. The pass is given a body whose root block holds the item.
pub fn for_each_body(ctx: &Context, module: &Module, pass: impl Fn(&mut Body) -> Result<()> + Sync) -> Result<Module> {
    rebuild(ctx, module, || (), |(), body| pass(body)).map(|(module, _)| module)
}

fn rebuild<S, T: Send>(
    ctx: &Context,
    module: &Module,
    new_scratch: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &mut Body) -> Result<T> + Sync,
) -> Result<(Module, Vec<T>)> {
    let mut rebuilt = module.emptied();
    if module.has_top_level_values() {
        // The items use one another's values, so they stay together.
        let mut body = module.top.clone();
        body.unlink(module.op);
        body.move_ops(module.block(), Body::ROOT);
        let result = work(&mut new_scratch(), &mut body)?;
        body.move_ops(Body::ROOT, module.block());
        body.append(Body::ROOT, module.op);
        (rebuilt.top, rebuilt.op) = (body, module.op);
        return Ok((rebuilt, vec![result]));
    }
    let done = map_items(&module.items(), new_scratch, |scratch, item| {
        let mut body = Box::<Body>::default();
        module.load(ctx, item, &mut body)?;
        work(scratch, &mut body).map(|result| (body, result))
    })?;
    let (bodies, results): (Vec<_>, _) = done.into_iter().unzip();
    bodies.into_iter().for_each(|body| rebuilt.push(*body));
    Ok((rebuilt, results))
}
