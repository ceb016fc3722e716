//! Running a pass on the ops that its anchors choose.

use rappel_core::prelude::*;
use rappel_core::verify::check_structure;

use super::{PassContext, map_bodies};
use crate::facts::stands_alone;

pub fn is_anchor(anchor: &str, op: OpRef) -> bool {
    op.name_bytes() == anchor.as_bytes() || anchor == "any" && stands_alone(op)
}

/// False only for a known op that is no module.
pub fn may_be_module(ctx: &Context, anchor: &str) -> bool {
    ctx.op_def(anchor.as_bytes()).is_none_or(|def| def.traits.has(Trait::SymbolTable))
}

/// Refuses a pass whose declaration nests it in `own` where no such op can be, so that it would never run.
pub fn check_own_anchor(ctx: &Context, pass: &str, own: &str, outer: Option<&String>) -> Result<()> {
    let Some(def) = ctx.op_def(own.as_bytes()) else {
        let is_known = ctx.dialects().iter().any(|dialect| own.split('.').next() == Some(dialect.name));
        ensure!(!is_known, "the pass `{pass}` is for `{own}`, but there is no such op");
        return Ok(());
    };
    ensure!(def.traits.has(Trait::Isolated), "the pass `{pass}` is for `{own}`, which lacks the trait `Isolated`");
    match outer.filter(|outer| def.traits.has(Trait::Symbol) && !may_be_module(ctx, outer)) {
        Some(outer) => bail!("the pass `{pass}` is for `{own}`, and cannot be nested in `{outer}`"),
        None => Ok(()),
    }
}

/// Calls `run` on each module at the end of the anchors, or on the module around the items that they end in.
pub fn run_on_modules(
    cx: &PassContext,
    module: &mut Module,
    run: &(impl Fn(&PassContext, &mut Module) -> Result<()> + Sync),
) -> Result<()> {
    let (ctx, pass) = (cx.ctx, cx.pass());
    let has_arrived = match cx.anchors {
        [] => true,
        [last] => pass.chooses_items && (last == "any" || !may_be_module(ctx, last)),
        _ => false,
    };
    if has_arrived {
        if !pass.keeps_functions_apart {
            module.attach_all(ctx)?;
        }
        return run(cx, module).and_then(|()| cx.check_unless_built_in(|| check_structure(ctx, module)));
    }
    let (inner, outer) = (PassContext { anchors: &cx.anchors[1..], ..*cx }, &*module);
    let descend = |_: &mut (), body: &mut Body| {
        for op in chosen(ctx, body, &cx.anchors[..1])? {
            if body.def(op).traits.has(Trait::SymbolTable) {
                let mut nested = outer.extract(body.op(ctx, op));
                run_on_modules(&inner, &mut nested, run)?;
                nested.attach_all(ctx)?;
                replace(body, op, &nested.top);
            }
        }
        Ok(())
    };
    map_bodies(ctx, outer, || (), descend).map(|(changed, _)| *module = changed)
}

/// Calls `run` on each op at the end of the anchors, alone in a body. With no anchors, it is given `body` as it is.
pub fn run_on_anchored(
    ctx: &Context,
    body: &mut Body,
    anchors: &[String],
    run: &dyn Fn(&mut Body) -> Result<()>,
) -> Result<()> {
    let run = |body: &mut Body| {
        let loc = body.first_op(Body::ROOT).map_or(Loc::UNKNOWN, |item| body.loc(item));
        run(body).map_err(|error| error.at(loc))
    };
    if anchors.is_empty() {
        return run(body);
    }
    let ops = chosen(ctx, body, anchors)?;
    if ops.len() == 1 && body.ops(Body::ROOT).eq(ops.iter().copied()) {
        return run(body);
    }
    for op in ops {
        let mut alone = Body::default();
        let copy = alone.copy_from(body, op);
        alone.append(Body::ROOT, copy);
        run(&mut alone)?;
        replace(body, op, &alone);
    }
    Ok(())
}

/// The ops at the end of the anchors, the first of which names ops of the root block.
fn chosen(ctx: &Context, body: &Body, anchors: &[String]) -> Result<Vec<Op>> {
    let mut ops: Vec<_> = body.ops(Body::ROOT).map(|op| body.op(ctx, op)).collect();
    for (depth, anchor) in anchors.iter().enumerate() {
        if depth > 0 {
            ops = ops.into_iter().flat_map(OpRef::children).collect();
        }
        ops.retain(|&op| is_anchor(anchor, op));
        if let Some(op) = ops.iter().find(|&&op| !stands_alone(op)) {
            return Err(op.error("passes can be nested only in an op that is isolated and has no operands or results"));
        }
    }
    Ok(ops.into_iter().map(|op| op.id).collect())
}

/// Puts the outermost ops of `source` in the place of `op`.
fn replace(body: &mut Body, op: Op, source: &Body) {
    let (block, mut last) = (body.block_of(op).expect("it was found in a block"), op);
    for new in source.ops(Body::ROOT) {
        let copy = body.copy_from(source, new);
        body.insert_after(block, Some(last), copy);
        last = copy;
    }
    body.unlink(op);
}

/// The ops at the end of `anchors`, each with its body.
pub fn anchored<'a>(module: &'a Module, op: OpRef<'a>, anchors: &[String]) -> Vec<OpRef<'a>> {
    let Some((anchor, rest)) = anchors.split_first() else { return vec![op] };
    let whole =
        |child: OpRef<'a>| if std::ptr::eq(child.body, &module.top) { module.whole(op.ctx, child.id) } else { child };
    op.children()
        .filter(|&child| is_anchor(anchor, child))
        .flat_map(|child| anchored(module, whole(child), rest))
        .collect()
}
