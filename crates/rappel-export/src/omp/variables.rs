//! Private variables and reductions. The regions of their recipes are exported anew at each use.

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_dialects::omp::{self, Binding, Clause, bindings};

use super::build::{Thread, address, global, inline, load, size_constant, size_of, slot, store, with_own_stack};
use super::synchronization::exclusively;
use crate::{Export, ll};

/// The op that says how to treat a variable. Its regions may be in another body.
#[derive(Clone, Copy)]
pub(super) struct Recipe<'a> {
    op: OpRef<'a>,
    binding: Binding,
}

impl<'a> Recipe<'a> {
    /// Those of one clause of the op in hand.
    pub fn all(cx: &Export<'a>, clause: Clause) -> Result<Vec<Self>> {
        let find = |binding: Binding| match binding.recipe.as_flat_symbol(cx.ctx).and_then(|name| cx.lookup(name)) {
            Some(op) => Ok(Self { op, binding }),
            None => bail!("`{}` must be directly in this module", cx.ctx.show(binding.recipe)),
        };
        bindings(cx.op, clause).map(find).collect()
    }

    pub fn argument(self) -> Value {
        self.binding.argument
    }

    /// Runs a region, unless it is empty. It takes as many of `arguments` as it has.
    fn run(self, cx: &mut Export<'a>, region: Region, arguments: &[ll::Value]) -> Result<Option<ll::Value>> {
        let parameters = self.op.body.region_arguments(region);
        for (&parameter, argument) in parameters.iter().zip(arguments) {
            let (wanted, symbol) = (self.op.body.ty(parameter), cx.ctx.show(self.binding.recipe));
            ensure!(
                cx.ty(wanted)? == argument.ty(),
                "`{symbol}` takes a `{}`, which this variable is not",
                cx.ctx.show(wanted)
            );
        }
        cx.within(self.op, |cx| inline(cx, region, &arguments[..parameters.len().min(arguments.len())]))
    }

    /// What the memory of a private variable holds.
    pub fn private_type(self, cx: &mut Export) -> Result<ll::Type> {
        cx.ty(self.op.view::<omp::Private>().ty)
    }

    /// Sets up a private variable in `memory`, and gives it. A variable that is no address is private as a value.
    pub fn start_private(self, cx: &mut Export<'a>, memory: ll::Value) -> Result<ll::Value> {
        let (recipe, original) = (self.op.view::<omp::Private>(), cx.value(self.binding.variable));
        let is_address = original.ty() == memory.ty();
        let blank = if is_address { memory } else { ll::Value::Undef(original.ty()) };
        let private = self.run(cx, recipe.init, &[original, blank])?.unwrap_or(blank);
        Ok(self.run(cx, recipe.copy, &[original, private])?.filter(|_| !is_address).unwrap_or(private))
    }

    pub fn needs_ending(self) -> bool {
        self.op.body.entry(self.op.view::<omp::Private>().dealloc).is_some()
    }

    pub fn end_private(self, cx: &mut Export<'a>, private: ll::Value) -> Result<()> {
        self.run(cx, self.op.view::<omp::Private>().dealloc, &[private]).map(drop)
    }

    /// Gives the address of this thread's partial result, which holds the neutral value.
    fn start_reduction(self, cx: &mut Export<'a>) -> Result<ll::Value> {
        let (recipe, original) = (self.op.view::<omp::DeclareReduction>(), address(cx, self.binding.variable)?);
        let ty = cx.ty(recipe.ty)?;
        if self.binding.is_by_reference {
            let memory = self.run(cx, recipe.alloc, &[original])?;
            let started = self.run(cx, recipe.init, &[original, memory.unwrap_or(original)])?;
            return Ok(memory.or(started).unwrap_or(ll::Value::Poison(ty)));
        }
        ensure!(self.op.body.entry(recipe.alloc).is_none(), "a reduction that has an `alloc` region must be `byref`");
        let (partial, model) = (slot(cx, ty)?, load(cx, ty, original));
        let neutral = self.run(cx, recipe.init, &[model])?;
        store(cx, neutral.unwrap_or(ll::Value::Poison(ty)), partial);
        Ok(partial)
    }

    /// A reduction's variable as its regions take it.
    fn operand(self, cx: &mut Export, variable: ll::Value) -> Result<ll::Value> {
        let ty = cx.ty(self.op.view::<omp::DeclareReduction>().ty)?;
        Ok(if self.binding.is_by_reference { variable } else { load(cx, ty, variable) })
    }

    fn combine(self, cx: &mut Export<'a>, partial: ll::Value) -> Result<()> {
        let (recipe, original) = (self.op.view::<omp::DeclareReduction>(), cx.value(self.binding.variable));
        let operands = [self.operand(cx, original)?, self.operand(cx, partial)?];
        if let Some(combined) = self.run(cx, recipe.combiner, &operands)?.filter(|_| !self.binding.is_by_reference) {
            store(cx, combined, original);
        }
        Ok(())
    }

    fn end_reduction(self, cx: &mut Export<'a>, partial: ll::Value) -> Result<()> {
        let operand = self.operand(cx, partial)?;
        self.run(cx, self.op.view::<omp::DeclareReduction>().cleanup, &[operand]).map(drop)
    }
}

/// The ops that hold the regions of these recipes.
pub(super) fn holders<'a>(recipes: &[Recipe<'a>]) -> impl Iterator<Item = OpRef<'a>> {
    recipes.iter().map(|recipe| recipe.op)
}

/// Runs `work` with the region's arguments: the private variables and the partial results of the op in hand.
/// `team` is given if other threads do the same, and so combine their results with the same variables.
pub(super) fn with_variables<'a>(
    cx: &mut Export<'a>,
    team: Option<Thread>,
    work: impl FnOnce(&mut Export<'a>, &[ll::Value]) -> Result<()>,
) -> Result<()> {
    let privates = Recipe::all(cx, Clause::Private)?;
    with_own_stack(cx, holders(&privates), |cx| {
        let mut own = Vec::new();
        for recipe in &privates {
            let memory = recipe.private_type(cx).and_then(|ty| slot(cx, ty))?;
            own.push(recipe.start_private(cx, memory)?);
        }
        // The teams of a league cannot wait for one another.
        let waits = cx.op.attr("private_needs_barrier").is_some() && !cx.op.is::<omp::Teams>();
        if let Some(thread) = team.filter(|_| waits) {
            thread.barrier(cx);
        }
        with_reductions(cx, team, |cx, partials| work(cx, &[&own, partials].concat()))?;
        privates.iter().zip(&own).try_for_each(|(recipe, &private)| recipe.end_private(cx, private))
    })
}

/// The part of [`with_variables`] that gives `work` the partial results.
pub(super) fn with_reductions<'a>(
    cx: &mut Export<'a>,
    team: Option<Thread>,
    work: impl FnOnce(&mut Export<'a>, &[ll::Value]) -> Result<()>,
) -> Result<()> {
    let reductions = Recipe::all(cx, Clause::Reduction)?;
    with_own_stack(cx, holders(&reductions), |cx| {
        let started = reductions.iter().map(|recipe| recipe.start_reduction(cx)).collect::<Result<Vec<_>>>()?;
        work(cx, &started)?;
        let mut partials = reductions.iter().zip(&started);
        let combine =
            |cx: &mut Export<'a>| partials.clone().try_for_each(|(recipe, &partial)| recipe.combine(cx, partial));
        match team.filter(|_| !reductions.is_empty()) {
            Some(thread) => exclusively(cx, thread, b".reduction", omp::Hint::NONE, combine)?,
            None => combine(cx)?,
        }
        partials.try_for_each(|(recipe, &partial)| recipe.end_reduction(cx, partial))
    })
}

pub(super) fn threadprivate(cx: &mut Export) -> Result<()> {
    let variable = cx.op.view::<omp::Threadprivate>().global;
    let name = cx.op.definition_of(variable).and_then(OpRef::get::<llvm::AddressOf>).map(|address| address.symbol);
    let Some(target) = name.and_then(|name| cx.lookup(name)).and_then(OpRef::get::<llvm::Global>) else {
        bail!("the variable must be the `llvm.mlir.addressof` of a global");
    };
    let (original, ty) = (cx.value(variable), cx.ty(target.ty)?);
    ensure!(
        original.ty() == ll::Type::PTR && cx.result_type()? == ll::Type::PTR,
        "the addresses must be of type `!llvm.ptr`"
    );
    // Other modules may have a global of the same name, unless it is one that they share.
    let is_local = matches!(target.linkage, llvm::Linkage::Private | llvm::Linkage::Internal);
    let linkage = if is_local { ll::Linkage::Internal } else { ll::Linkage::Common };
    let cache = global(cx, &[target.sym_name.bytes(cx.ctx), b".cache"].concat(), linkage, cx.llvm.zero(ll::Type::PTR));
    let arguments = [original, size_constant(cx, size_of(cx, ty)?), cache];
    let copy = Thread::current(cx).ask(cx, "__kmpc_threadprivate_cached", &arguments, ll::Type::PTR);
    cx.set_result(copy);
    Ok(())
}
