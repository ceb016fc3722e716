//! Conversion passes: each turns on some of the lowering's patterns, and neighbours share one walk.

use rappel_core::diagnostic::did_you_mean;
use rappel_core::prelude::*;
use rappel_llvm::Purpose;
use rappel_lower::{THREADS, TargetChoice};

use super::{Action, Step};
use crate::{Compiler, pipeline};

/// The dialects whose ops can be lowered anywhere, whatever becomes of the control flow around them.
const COMPUTATION: [&str; 7] = ["arith", "complex", "index", "math", "memref", "ub", "vector"];

/// Which patterns a pass turns on. A name is that of a dialect, a group of patterns or an op, and `*` is all.
pub struct Selection {
    pub names: &'static [&'static str],
    pub except: &'static [&'static str],
}

impl Step {
    fn selection(&self) -> Option<&Selection> {
        if let Action::Convert(selection) = &self.pass.action { Some(selection) } else { None }
    }

    fn converts_all(&self) -> bool {
        self.selection().is_some_and(|selection| selection.names == ["*"])
    }

    fn selects(&self, group: &str, def: &OpDef) -> bool {
        let is_named = |names: &[&str]| names.iter().any(|&name| name == "*" || name == group || name == def.name);
        let filter = self.options.text("filter-dialects").filter(|list| !list.is_empty());
        self.selection().is_some_and(|selection| is_named(selection.names) && !is_named(selection.except))
            && filter.is_none_or(|list| list.split(',').any(|dialect| dialect.trim() == group))
    }

    pub(super) fn check_filter(&self, ctx: &Context) -> Result<()> {
        let names = self.options.text("filter-dialects").unwrap_or_default().split(',').map(str::trim);
        for name in names.filter(|name| !name.is_empty()) {
            let mut known = ctx.dialects().iter().map(|dialect| dialect.name);
            let suggestion = did_you_mean(name, known.clone());
            ensure!(
                known.any(|dialect| dialect == name),
                "`filter-dialects`: there is no dialect `{name}`{suggestion}"
            );
        }
        Ok(())
    }

    /// The width that the pass gives `index`, with 0 for the module's own. `None` if any width suits it.
    fn index_width(&self) -> Option<u32> {
        let decides = self.converts_all() || self.pass.options.iter().any(|option| option.name == "index-bitwidth");
        decides.then(|| self.options.number("index-bitwidth").unwrap_or(0))
    }

    /// Whether one walk for both does what this pass would do after `earlier`.
    fn can_join(&self, earlier: &Self) -> bool {
        let comes_too_late = earlier.converts_all() || earlier.pass.name == self.pass.name;
        self.index_width().zip(earlier.index_width()).is_none_or(|(width, other)| width == other)
            && (self.options.is_empty() || !comes_too_late)
    }
}

/// How many of the first steps are conversions that can share a walk.
pub fn shared_walk<'a>(steps: impl Iterator<Item = &'a Step>) -> usize {
    let mut walk = Vec::new();
    for step in steps {
        if step.selection().is_none() || !walk.iter().all(|&earlier| step.can_join(earlier)) {
            break;
        }
        walk.push(step);
    }
    walk.len()
}

pub fn run(
    compiler: &Compiler,
    module: &Module,
    walk: &[Step],
    is_chosen: &(dyn Fn(OpRef) -> bool + Sync),
) -> Result<Module> {
    let (ctx, mut patterns) = (compiler.context(), compiler.patterns.clone());

    let mut finishers = patterns.clone();
    finishers.retain(|group, _| COMPUTATION.contains(&group));
    if let Some(step) = walk.iter().find(|step| step.selection().is_some_and(|own| own.names == [THREADS])) {
        rappel_lower::register_threads(&mut patterns, step.options.number("num-threads").filter(|&count| count != 0));
    }
    patterns.retain(|group, def| group == "builtin" || walk.iter().any(|step| step.selects(group, def)));
    let final_steps = || walk.iter().filter(|step| step.pass.name.ends_with("-to-llvm"));
    patterns.finish_with(finishers, |group, def| final_steps().any(|step| step.selects(group, def)));
    let is_set = |name| walk.iter().any(|step| step.options.flag(name) == Some(true));
    let index_width = walk.iter().find_map(Step::index_width).filter(|&width| width != 0);
    let defaults = TargetChoice { index_width, purpose: Purpose::Description, ..default() }.settle(module.root(ctx))?;
    let options = rappel_lower::Options {
        bare_pointers: is_set("use-bare-ptr-memref-call-conv"),
        aligned_alloc: is_set("use-aligned-alloc"),
        generic_allocators: is_set("use-generic-functions"),
        reassociate_reductions: is_set("reassociate-fp-reductions"),
        ..defaults
    };
    pipeline::convert_chosen(ctx, module, &patterns, &options, is_chosen)
}
