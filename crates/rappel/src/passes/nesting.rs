//! Running a stage on the ops that its anchors choose.

use rappel_core::prelude::*;

use super::{Action, Step, conversion};
use crate::{Compiler, pipeline};

pub fn is_anchor(anchor: &str, op: OpRef) -> bool {
    op.name_bytes() == anchor.as_bytes() || anchor == "any" && op.has(Trait::Isolated)
}

pub fn is_module_name(anchor: &str) -> bool {
    anchor.ends_with(".module")
}

pub(super) fn run_stage(compiler: &Compiler, mut module: Module, stage: &[Step], anchors: &[String]) -> Result<Module> {
    let ctx = compiler.context();
    let is_chosen = |op: OpRef| anchors.first().is_none_or(|anchor| is_anchor(anchor, op));
    if anchors.len() > 1 || anchors.first().is_some_and(|anchor| is_module_name(anchor)) {
        return for_each_chosen(ctx, &module, is_chosen, |body, op| {
            if body.def(op).traits.has(Trait::SymbolTable) {
                let mut nested = run_stage(compiler, module.extract(body.op(ctx, op)), stage, &anchors[1..])?;
                nested.attach_all(ctx)?;
                replace(body, op, &nested.top);
            }
            Ok(())
        });
    }
    let Step { pass, options, .. } = &stage[0];
    match pass.action {
        Action::Convert(_) => conversion::run(compiler, &module, stage, &is_chosen),
        Action::Body(run) => on_bodies(ctx, &module, anchors.first(), |body| run(ctx, body, options)),
        Action::Everywhere(run) => {
            let mut module = on_bodies(ctx, &module, anchors.first(), |body| run(ctx, body))?;
            if anchors.is_empty() {
                run(ctx, &mut module.top);
            }
            Ok(module)
        }
        Action::Plain(run) => module.attach_all(ctx).and_then(|()| run(ctx, &mut module)).map(|()| module),
        Action::Module(run) => run(ctx, &mut module, options).map(|()| module),
        Action::Report(_) => Ok(module),
    }
}

fn on_bodies(
    ctx: &Context,
    module: &Module,
    anchor: Option<&String>,
    run: impl Fn(&mut Body) + Sync,
) -> Result<Module> {
    let Some(anchor) = anchor else {
        return pipeline::for_each_body(ctx, module, |body| {
            run(body);
            Ok(())
        });
    };
    for_each_chosen(
        ctx,
        module,
        |op| is_anchor(anchor, op),
        |body, op| {
            let mut alone = module.extract(body.op(ctx, op)).top;
            run(&mut alone);
            replace(body, op, &alone);
            Ok(())
        },
    )
}

fn for_each_chosen(
    ctx: &Context,
    module: &Module,
    is_chosen: impl Fn(OpRef) -> bool + Sync,
    change: impl Fn(&mut Body, Op) -> Result<()> + Sync,
) -> Result<Module> {
    pipeline::for_each_body(ctx, module, |body| {
        let is_fit = |op: OpRef| is_chosen(op) && op.has(Trait::Isolated) && op.result_types().is_empty();
        let chosen: Vec<_> = body.ops(Body::ROOT).filter(|&op| is_fit(body.op(ctx, op))).collect();
        chosen.into_iter().try_for_each(|op| change(body, op))
    })
}

/// Puts the outermost op of `source` in the place of `op`.
fn replace(body: &mut Body, op: Op, source: &Body) {
    if let Some(new) = source.first_op(Body::ROOT) {
        let copy = body.copy_from(source, new);
        body.insert_after(Body::ROOT, Some(op), copy);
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
