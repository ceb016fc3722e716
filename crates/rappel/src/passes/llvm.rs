//! The small passes that prepare a module for LLVM.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::{add_line_tables, dwarf::EmissionKind};
use rappel_dialects::{func, llvm};

use super::Options;

pub fn set_data_layout(ctx: &Context, module: &mut Module, options: &Options) -> Result<()> {
    let layout = ctx.string(options.text("data-layout").unwrap_or_default());
    module.top.set_discardable_attr(ctx, module.op, ctx.named("llvm.data_layout", layout));
    Ok(())
}

pub fn request_c_wrappers(ctx: &Context, body: &mut Body, _: &Options) {
    for function in ops_where(body, |op| body.def(op) == func::Func::DEF) {
        body.set_discardable_attr(ctx, function, ctx.named("llvm.emit_c_interface", Attr::UNIT));
    }
}

pub fn ensure_debug_scopes(ctx: &Context, module: &mut Module, options: &Options) -> Result<()> {
    let kind = options.text("emission-kind").and_then(|kind| EmissionKind::from_keyword(kind.as_bytes()));
    add_line_tables(ctx, module, kind.unwrap_or(EmissionKind::LineTablesOnly))
}

/// A phi has one value for each predecessor, so a second edge to a block with arguments gets a block of its own.
pub fn separate_edges(_: &Context, body: &mut Body, _: &Options) {
    for branch in ops_where(body, |op| body.successors(op).len() > 1 && body.def(op).dialect() == "llvm") {
        let (loc, mut seen) = (body.loc(branch), HashSet::new());
        for (index, target) in body.successors(branch).to_vec().into_iter().enumerate() {
            let types: Types = body.arguments(target).iter().map(|&argument| body.ty(argument)).collect();
            let Some(region) = body.region_of(target).filter(|_| !types.is_empty() && !seen.insert(target)) else {
                continue;
            };
            let detour = body.new_block();
            let mut jump = OpState::new(llvm::Br::DEF, loc);
            jump.operands.extend(types.iter().map(|&ty| body.add_argument(detour, ty, loc)));
            jump.successors.push(target);
            let jump = body.create(&jump);
            body.append(detour, jump);
            body.append_block(region, detour);
            body.successors_mut(branch)[index] = detour;
        }
    }
}

fn ops_where(body: &Body, test: impl Fn(Op) -> bool) -> Vec<Op> {
    let mut found = Vec::new();
    body.walk(Body::ROOT, &mut |op| found.extend(test(op).then_some(op)));
    found
}
