//! The small passes that prepare a module for LLVM.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::{add_line_tables, dwarf::EmissionKind};
use rappel_dialects::{func, llvm};
use rappel_llvm::DataLayout;
use rappel_passes::manager::{PassContext, PassOption};

pub const DATA_LAYOUT: PassOption<String> = PassOption::<String>::new("data-layout", "", "LLVM's data layout string")
    .checked(|_, text| DataLayout::parse(text).map(drop).map_err(Error::new));
pub const EMISSION_KIND: PassOption<String> =
    PassOption::new("emission-kind", "LineTablesOnly", "How much debug information LLVM writes").one_of(&[
        "None",
        "Full",
        "LineTablesOnly",
        "DebugDirectivesOnly",
    ]);

pub fn set_data_layout(cx: &PassContext, module: &mut Module) -> Result<()> {
    let (ctx, layout) = (cx.ctx, cx.ctx.string(cx.option(&DATA_LAYOUT)?));
    module.top.set_discardable_attr(ctx, module.op, ctx.named("llvm.data_layout", layout));
    Ok(())
}

pub fn request_c_wrappers(cx: &PassContext, body: &mut Body) -> Result<()> {
    for function in ops_where(body, |op| body.def(op) == func::Func::DEF) {
        body.set_discardable_attr(cx.ctx, function, cx.ctx.named("llvm.emit_c_interface", Attr::UNIT));
    }
    Ok(())
}

pub fn ensure_debug_scopes(cx: &PassContext, module: &mut Module) -> Result<()> {
    let kind = EmissionKind::from_keyword(cx.option(&EMISSION_KIND)?.as_bytes());
    add_line_tables(cx.ctx, module, kind.unwrap_or(EmissionKind::LineTablesOnly))
}

/// A phi has one value for each predecessor, so a second edge to a block with arguments gets a block of its own.
pub fn separate_edges(_: &PassContext, body: &mut Body) -> Result<()> {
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
    Ok(())
}

fn ops_where(body: &Body, test: impl Fn(Op) -> bool) -> Vec<Op> {
    let mut found = Vec::new();
    body.walk(Body::ROOT, &mut |op| found.extend(test(op).then_some(op)));
    found
}
