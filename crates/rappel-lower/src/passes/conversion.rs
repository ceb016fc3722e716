//! Conversion passes: the lowering's walk, with only some of its patterns.
//!
//! Each pass has a walk of its own. What a pattern builds depends on which others are on and on the options, so
//! one walk for several passes would not give what they give one after the other.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::diagnostic::did_you_mean;
use rappel_llvm::Purpose;
use rappel_passes::manager::{PassContext, PassOption, any_item, map_bodies};

use crate::prelude::*;
use crate::{Lowerer, Options, Requests, TargetChoice};

/// The dialects whose ops can be lowered anywhere, whatever becomes of the control flow around them.
const COMPUTATION: [&str; 7] = ["arith", "complex", "index", "math", "memref", "ub", "vector"];

pub const INDEX_WIDTH: PassOption<u32> =
    PassOption::new("index-bitwidth", "0", "The width of index, or 0 for the module's own").checked(check_index_width);
pub const BARE_POINTERS: PassOption<bool> =
    PassOption::new("use-bare-ptr-memref-call-conv", "false", "Pass every memref as a bare pointer");
pub const ALIGNED_ALLOC: PassOption<bool> =
    PassOption::new("use-aligned-alloc", "false", "Allocate with aligned_alloc");
pub const GENERIC_ALLOCATORS: PassOption<bool> =
    PassOption::new("use-generic-functions", "false", "Allocate with _mlir_memref_to_llvm_alloc and its kin");
pub const REASSOCIATE: PassOption<bool> =
    PassOption::new("reassociate-fp-reductions", "false", "Let reductions of floats be reordered");
pub const FILTER: PassOption<Vec<String>> =
    PassOption::new("filter-dialects", "", "Lower only these dialects").checked(check_dialects);

fn check_index_width(_: &Context, &width: &u32) -> Result<()> {
    ensure!(width <= 64, "expected a number up to 64, but found `{width}`");
    Ok(())
}

#[expect(clippy::ptr_arg, reason = "it is the option's type")]
fn check_dialects(ctx: &Context, names: &Vec<String>) -> Result<()> {
    let known = || ctx.dialects().iter().map(|dialect| dialect.name);
    match names.iter().find(|&name| known().all(|dialect| dialect != name)) {
        Some(name) => bail!("there is no dialect `{name}`{}", did_you_mean(name, known())),
        None => Ok(()),
    }
}

/// Lowers the ops that have one of `names` and none of `except`. A name is that of a dialect, a group of patterns or an
/// op, and `*` is all.
pub fn run(cx: &PassContext, module: &mut Module, names: &[&str], except: &[&str]) -> Result<()> {
    let (ctx, all, filter) = (cx.ctx, cx.state::<Patterns>()?, cx.option(&FILTER)?);
    debug_assert!(names.iter().chain(except).all(|name| !name.contains('.') || ctx.op_def(name.as_bytes()).is_some()));
    let selects = |group: &str, def: &OpDef| {
        let is_named = |names: &[&str]| names.iter().any(|&name| name == "*" || name == group || name == def.name);
        is_named(names) && !is_named(except) && (filter.is_empty() || filter.iter().any(|dialect| dialect == group))
    };
    let mut patterns = all.clone();
    patterns.retain(|group, def| group == "builtin" || selects(group, def));
    if cx.pass().name().ends_with("-to-llvm") {
        let mut finishers = all.clone();
        finishers.retain(|group, _| COMPUTATION.contains(&group));
        patterns.finish_with(finishers, selects);
    }
    apply(cx, module, &patterns, selects("builtin", UnrealizedCast::DEF))
}

/// Lowers with patterns that only this pass has.
pub fn run_own(cx: &PassContext, module: &mut Module, register: impl FnOnce(&mut Patterns)) -> Result<()> {
    let mut patterns = cx.state::<Patterns>()?.clone();
    patterns.retain(|group, _| group == "builtin");
    register(&mut patterns);
    apply(cx, module, &patterns, false)
}

/// Most passes of a usual pipeline find nothing to do in most functions, which they then need not walk.
fn apply(cx: &PassContext, module: &mut Module, patterns: &Patterns, seeks_casts: bool) -> Result<()> {
    let is_sought = |def: &OpDef| patterns.covers(def) && (seeks_casts || def != UnrealizedCast::DEF);
    let has_work = |item: OpRef| cx.is_chosen(item) && holds(item.body, item.id, &is_sought);
    if !any_item(cx.ctx, module, has_work) {
        return Ok(());
    }
    let index_width = Some(cx.option(&INDEX_WIDTH)?).filter(|&width| width != 0);
    let defaults =
        TargetChoice { index_width, purpose: Purpose::Description, ..default() }.settle(module.root(cx.ctx))?;
    let options = Options {
        bare_pointers: cx.option(&BARE_POINTERS)?,
        aligned_alloc: cx.option(&ALIGNED_ALLOC)?,
        generic_allocators: cx.option(&GENERIC_ALLOCATORS)?,
        reassociate_reductions: cx.option(&REASSOCIATE)?,
        ..defaults
    };
    convert(cx.ctx, module, patterns, &options, &(), &has_work).map(|converted| *module = converted)
}

/// Whether the op, or one within it, is of a kind that is sought.
fn holds(body: &Body, op: Op, is_sought: &impl Fn(&OpDef) -> bool) -> bool {
    let in_block = |block| body.ops(block).any(|inner| holds(body, inner, is_sought));
    is_sought(body.def(op)) || body.regions(op).iter().any(|&region| body.blocks(region).any(in_block))
}

/// What is done to a module's items before they are lowered. `()` does nothing.
pub trait Prepare: Sync {
    /// A copy of the module's top body with the symbols as they will then be, if any of them changes.
    fn outline(&self, _: &Module) -> Result<Option<Body>> {
        Ok(None)
    }

    /// Is given a module, its own symbols, and a body that holds some of its items.
    fn prepare(&self, _: &Module, _: &Symbols, _: &mut Body) -> Result<()> {
        Ok(())
    }
}

impl Prepare for () {}

/// Lowers the ops that `patterns` covers, in the chosen items, which may be modules. Each body goes through `prepare` first.
pub fn convert(
    ctx: &Context,
    module: &Module,
    patterns: &Patterns,
    options: &Options,
    prepare: &dyn Prepare,
    is_chosen: &(dyn Fn(OpRef) -> bool + Sync),
) -> Result<Module> {
    let (symbols, outline) = (module.symbols(ctx), prepare.outline(module)?);
    let prepared = outline.as_ref().map(|top| symbols.within(top));
    let lower = |lowerer: &mut Lowerer, body: &mut Body| {
        if !body.ops(Body::ROOT).any(|item| is_chosen(body.op(ctx, item))) {
            return Ok(Vec::new());
        }
        let is_module = |&op: &Op| body.def(op).traits.has(Trait::SymbolTable) && body.def(op).dialect() != "llvm";
        match body.first_op(Body::ROOT).filter(is_module).filter(|&op| body.next_op(op).is_none()) {
            Some(nested) => {
                let mut converted =
                    convert(ctx, &module.extract(body.op(ctx, nested)), patterns, options, prepare, &|_| true)?;
                converted.attach_all(ctx)?;
                *body = converted.top;
                Ok(Vec::new())
            }
            None => prepare.prepare(module, &symbols, body).and_then(|()| lowerer.run(body)),
        }
    };
    let (mut converted, asked) =
        map_bodies(ctx, module, || Lowerer::new(patterns, options, prepared.as_ref().unwrap_or(&symbols)), lower)?;
    let mut requests = Requests::default();
    asked.into_iter().for_each(|more| requests.add(more));
    requests.bodies().for_each(|body| converted.push(body.clone()));
    Ok(converted)
}
