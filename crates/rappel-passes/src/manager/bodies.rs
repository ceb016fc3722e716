//! From one module to another, body by body.

use rappel_core::prelude::*;
use rayon::prelude::*;

/// Calls `work` in parallel on a copy of each item, in the root block of a body. Gives the module of what it leaves
/// there, and its results in order, or else every error. `new_scratch` makes what a thread reuses.
pub fn map_bodies<S, T: Send>(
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
    let work_on_item = |scratch: &mut S, item| {
        let mut body = Box::<Body>::default();
        module.load(ctx, item, &mut body)?;
        work(scratch, &mut body).map(|result| (body, result)).inspect_err(|_| *scratch = new_scratch())
    };
    let done: Vec<_> = module.items().into_par_iter().map_init(&new_scratch, work_on_item).collect();
    Error::all(done.iter().filter_map(|done| done.as_ref().err().cloned()))?;
    let add = |done: Result<(Box<Body>, T)>| {
        let (body, result) = done?;
        rebuilt.push(*body);
        Ok(result)
    };
    let results = done.into_iter().map(add).collect::<Result<_>>()?;
    Ok((rebuilt, results))
}

/// Whether any item of a module whose functions are parsed passes the test, which is made in parallel.
pub fn any_item(ctx: &Context, module: &Module, test: impl Fn(OpRef) -> bool + Sync) -> bool {
    module.items().into_par_iter().any(|item| test(module.whole(ctx, item)))
}
