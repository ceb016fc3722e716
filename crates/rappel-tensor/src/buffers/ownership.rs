//! Freeing each buffer once, by scopes and with no liveness.
//!
//! At any time one memref *owns* a buffer, and an `i1` travels beside each merge to say whether that is the one. An
//! owner lasts as long as its definition dominates the place that the program is at. On the edge or the exit where that
//! ends, it hands its buffer to one of the memrefs that are passed there, or else frees it. Whatever is still in scope
//! then is older than the buffer, and so cannot refer to it.

use rappel_core::limits::{FREES, FREES_FOR_EACH_OP};
use rappel_core::prelude::*;
use rappel_dialects::{bufferization, cf, memref, omp};
use rappel_passes::Rewriter;

use super::classes::{BORROWED, Classes, EXPOSED, FAR, FOREIGN, IN_TASK, MERGED, NEW, PASSED, SHIFTED};
use super::flags::add_flags;
use super::{any_of, is_manual, memrefs_among, unless};

/// Adds `bufferization.dealloc` ops to each function, and clones what it returns without owning it. Tells whether
/// there was anything to do.
pub fn add_deallocs(rw: &mut Rewriter) -> Result<bool> {
    let ops = rw.all_ops();
    let has_work = |&op: &Op| {
        let op = rw.at(op);
        let makes = op.own_effects().has(Effect::Allocate) && op.result_types().iter().any(|ty| ty.is_memref(op.ctx));
        let touches = op.is_exit() || op.own_effects().has(Effect::Free) && op.callee().is_none();
        makes || touches && op.operand_types().any(|ty| ty.is_memref(op.ctx))
    };
    if !ops.iter().any(has_work) {
        return Ok(false);
    }
    let mut old_frees = Vec::new();
    for &op in &ops {
        old_frees.extend(expand_realloc(rw.take(op))?);
        add_flags(rw).map_err(|error| rw.at(op).blame(error))?;
    }
    let classes = Classes::of(rw);
    for op in old_frees {
        let old = rw.body().operands(op)[0];
        if !is_left_to_program(&classes, old) || classes.has(old, BORROWED) {
            rw.erase(op);
        }
    }
    for op in rw.all::<memref::Dealloc>() {
        take_over_dealloc(rw.take(op), &classes).map_err(|error| rw.at(op).blame(error))?;
    }
    let most_frees = FREES + FREES_FOR_EACH_OP * ops.len();
    let mut pass =
        Pass { rw, classes, owners: default(), scopes: default(), is_reached: default(), frees: 0, most_frees };
    let items: Vec<_> = pass.rw.body().ops(Body::ROOT).collect();
    items.into_iter().try_for_each(|item| pass.regions_of(item)).map(|()| true)
}

/// Makes the op in hand, if it is a `memref.realloc`, a copy and a free of the old buffer. Gives that free.
fn expand_realloc(rw: &mut Rewriter) -> Result<Option<Op>> {
    let Some(op) = rw.op().get::<memref::Realloc>().filter(|_| !is_manual(rw.op())) else { return Ok(None) };
    let (ctx, ty) = (rw.ctx, rw.result_type());
    let new = rw.emit_as(memref::Alloc { sizes: op.size.as_slice(), symbols: &[], alignment: op.alignment }, ty)?;
    let flat =
        MemRefType { shape: &[DYNAMIC], element: ty.element_or_self(ctx), layout: None, space: ty.memory_space(ctx) };
    let index = rw.int(Type::INDEX, 0);
    let [old_size, new_size] = [op.source, new].map(|source| rw.emit(memref::Dim { source, index }));
    let sizes = &[rw.integer(IntOp::MinU, old_size?, new_size?)?];
    let [source, target] = [op.source, new].map(|source| {
        let (static_offsets, static_sizes, static_strides) = (&[0], &[DYNAMIC], &[1]);
        let start =
            memref::ReinterpretCast { source, sizes, static_offsets, static_sizes, static_strides, ..default() };
        rw.emit_as(start, flat.intern(ctx))
    });
    rw.effect(memref::Copy { source: source?, target: target? })?;
    rw.effect(memref::Dealloc { memref: op.source })?;
    let free = rw.body().previous_op(rw.op().id);
    rw.replace(&[new]);
    Ok(free)
}

fn is_left_to_program(classes: &Classes, memref: Value) -> bool {
    classes.is_kept(memref) || classes.has(memref, FOREIGN) && !classes.has(memref, NEW)
}

/// A hand-written free of a buffer that gets an owner goes, since the owner frees it on every path.
fn take_over_dealloc(rw: &mut Rewriter, classes: &Classes) -> Result<()> {
    let (op, freed) = (rw.op(), rw.op().operands()[0]);
    if is_manual(op) || is_left_to_program(classes, freed) {
        return Ok(());
    }
    ensure!(
        classes.has(freed, NEW) && !classes.has(freed, FOREIGN),
        "this may free a buffer that the function does not own; mark it and its allocation `{}`",
        bufferization::MANUAL_DEALLOCATION
    );
    rw.replace(&[]);
    Ok(())
}

/// The owners that are in scope, as the last of them.
type Scope = Option<usize>;

#[derive(Clone, Copy)]
struct Owner {
    memref: Value,
    /// Whether it does own its buffer.
    flag: Value,
    previous: Scope,
}

struct Pass<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    classes: Classes,
    owners: Vec<Owner>,
    /// At the end of each block.
    scopes: HashMap<Block, Scope>,
    is_reached: Vec<bool>,
    /// How many frees and comparisons of addresses have been added. Each edge has its own, so they have a limit.
    frees: usize,
    most_frees: usize,
}

impl Pass<'_, '_> {
    fn regions_of(&mut self, op: Op) -> Result<()> {
        for region in self.rw.body().regions(op).to_vec() {
            let blocks = reverse_post_order(self.rw.body(), region, &mut self.is_reached);
            let dominators: HashMap<Block, Block> = match blocks[..] {
                [] | [_] => default(),
                _ => {
                    let dominance = self.rw.dominance(region);
                    blocks.iter().filter_map(|&block| Some((block, dominance.immediate_dominator(block)?))).collect()
                }
            };
            blocks.into_iter().try_for_each(|block| self.block(op, block, &dominators))?;
        }
        Ok(())
    }

    fn block(&mut self, holder: Op, block: Block, dominators: &HashMap<Block, Block>) -> Result<()> {
        let outer_scope = |pass: &Self, block| dominators.get(&block).and_then(|above| pass.scopes[above]);
        let (mut scope, mut locals) = (outer_scope(self, block), Vec::new());
        let has_channels = self.rw.at(holder).channels().next().is_some();
        if has_channels || dominators.contains_key(&block) {
            self.adopt_merges(&Values::from_slice(self.rw.body().arguments(block)), &mut scope);
        }
        let ops: Vec<_> = self.rw.body().ops(block).collect();
        for &op in &ops {
            self.regions_of(op)?;
            let results: Values = self.rw.body().results(op).collect();
            if self.rw.at(op).channels().next().is_some() {
                self.adopt_merges(&results, &mut scope);
                continue;
            }
            for memref in results {
                if !self.is_managed(memref)
                    || self.classes.root(memref) != memref
                    || !self.classes.comes_from(memref, NEW)
                {
                    continue;
                }
                if self.classes.has(memref, MERGED | PASSED | FAR | EXPOSED) {
                    let flag = self.rw.take(op).int(Type::I1, 1);
                    self.adopt(memref, flag, &mut scope);
                } else {
                    locals.push(memref);
                }
            }
        }
        self.scopes.insert(block, scope);

        let Some(&last) = ops.last() else { return Ok(()) };
        let is_terminator = self.rw.at(last).has(Trait::Terminator) || !self.rw.at(last).is_registered();
        self.rw.take(last);
        if !is_terminator {
            self.rw.at_end(block);
        }
        for memref in locals {
            let flag = self.rw.int(Type::I1, 1);
            self.free(memref, flag, &[])?;
        }
        if self.rw.op().successors().is_empty() {
            let passed = if is_terminator { Values::from_slice(self.rw.op().operands()) } else { default() };
            return self.exit(holder, scope, &passed).map_err(|error| self.rw.at(last).blame(error));
        }
        self.branch(block, scope, outer_scope).map_err(|error| self.rw.at(last).blame(error))
    }

    /// Ends a block with the branch in hand. `kept_by` gives the owners that are still in scope in a target.
    fn branch(&mut self, block: Block, scope: Scope, kept_by: impl Fn(&Self, Block) -> Scope) -> Result<()> {
        let last = self.rw.op().id;
        let (targets, mut edges) = (self.rw.op().successors().to_vec(), Vec::new());
        let ranges = self.rw.op().parts().successor_operand_ranges();
        for (edge, &target) in targets.iter().enumerate() {
            let range = ranges.as_ref().map_or(0..0, |ranges| ranges[edge].clone());
            let mut values = Values::from_slice(&self.rw.at(last).operands()[range]);
            let kept_scope = kept_by(self, target);
            if kept_scope == scope {
                edges.push(values);
                continue;
            }
            ensure!(ranges.is_some(), "a buffer must be freed on an edge of this unknown branch");
            let landing = (targets.len() > 1).then(|| self.rw.block_after(block, &[]));
            if let Some(landing) = landing {
                self.rw.at_end(landing);
            }
            let flags = self.leave(scope, kept_scope, &values)?;
            values.truncate(values.len() - flags.len());
            values.extend(flags);
            if let Some(landing) = landing {
                self.rw.effect(cf::Br { values: &std::mem::take(&mut values), dest: target })?;
                self.rw.set_successor(last, edge, landing);
            }
            edges.push(values);
        }
        let mut edges = edges.into_iter();
        self.rw.change_edges(last, |_, values| *values = edges.next().expect("each edge has a list"));
        Ok(())
    }

    /// Ends a run of a region of `holder`, with the op in hand.
    fn exit(&mut self, holder: Op, scope: Scope, passed: &[Value]) -> Result<()> {
        let (last, memrefs) = (self.rw.op().id, memrefs_among(self.rw, passed.iter().copied()));
        let flags = self.leave(scope, None, passed)?;
        if self.rw.at(holder).has(Trait::Function) {
            let mut flags = flags.into_iter();
            for (position, &source) in passed.iter().enumerate() {
                let ty = self.rw.ty(source);
                let Some(flag) = ty.is_memref(self.rw.ctx).then(|| flags.next()).flatten() else { continue };
                let owned = self.rw.if_else(flag, &[ty], &mut |rw, is_owned| {
                    Ok(smallvec![if is_owned { source } else { rw.emit_as(bufferization::Clone { source }, ty)? }])
                })?;
                self.rw.set_operand(last, position, owned[0]);
            }
        } else if self.rw.at(holder).channels().any(|channel| channel.sources.iter().any(|source| source.0 == last)) {
            let first = passed.len() - memrefs.len();
            (first..).zip(flags).for_each(|(position, flag)| self.rw.set_operand(last, position, flag));
        } else {
            let is_lost = flags.iter().any(|&flag| self.rw.known_int(flag) != Some(0));
            ensure!(!is_lost, "nothing could free the buffer that this passes on");
        }
        Ok(())
    }

    fn is_managed(&self, memref: Value) -> bool {
        memref.index() < self.classes.len() && self.classes.has(memref, NEW) && !self.classes.is_kept(memref)
    }

    fn adopt(&mut self, memref: Value, flag: Value, scope: &mut Scope) {
        self.owners.push(Owner { memref, flag, previous: *scope });
        *scope = Some(self.owners.len() - 1);
    }

    /// `values` end with their flags.
    fn adopt_merges(&mut self, values: &[Value], scope: &mut Scope) {
        let memrefs = memrefs_among(self.rw, values.iter().copied());
        for (&memref, &flag) in memrefs.iter().zip(&values[values.len() - memrefs.len()..]) {
            if self.is_managed(memref) {
                self.adopt(memref, flag, scope);
            }
        }
    }

    /// Ends the owners that `scope` has and `kept` lacks. Gives for each memref that is passed whether it now owns its
    /// buffer.
    fn leave(&mut self, mut scope: Scope, kept: Scope, passed: &[Value]) -> Result<Values> {
        let (passed, mut ending) = (memrefs_among(self.rw, passed.iter().copied()), Vec::new());
        while let Some(last) = scope.filter(|_| scope != kept) {
            ending.push(self.owners[last]);
            scope = self.owners[last].previous;
        }
        let (mut first_views, mut merges) = (HashMap::<Value, usize>::new(), HashMap::<Value, Vec<usize>>::new());
        let mut flags = Values::new();
        let region = self.rw.body().region_of(self.rw.block());
        for (index, &memref) in passed.iter().enumerate() {
            flags.push(self.rw.int(Type::I1, 0));
            let root = self.classes.root(memref);
            let is_inner =
                self.rw.body().defining_block(root).and_then(|block| self.rw.body().region_of(block)) == region;
            let is_merge = !self.classes.comes_from(root, NEW | FOREIGN) && is_inner;
            if *first_views.entry(root).or_insert(index) == index && is_merge {
                merges.entry(self.classes.head(root)).or_default().push(index);
            }
        }
        for Owner { memref, flag, .. } in ending.into_iter().rev() {
            if let Some(&index) = first_views.get(&memref) {
                flags[index] = any_of(self.rw, [flags[index], flag])?;
                continue;
            }
            let heirs = merges.get(&self.classes.head(memref)).map_or(&[][..], Vec::as_slice);
            ensure!(
                heirs.is_empty() || !self.classes.has(memref, SHIFTED),
                "it cannot be told which buffer this passes on, since it may be a `memref.view` of one"
            );
            let retained: Values = heirs.iter().map(|&index| self.classes.root(passed[index])).collect();
            let mut is_taken = self.rw.int(Type::I1, 0);
            for (&index, refers) in heirs.iter().zip(self.free(memref, flag, &retained)?) {
                let inherits = unless(self.rw, refers, is_taken)?;
                flags[index] = any_of(self.rw, [flags[index], inherits])?;
                if Some(&index) != heirs.last() {
                    is_taken = any_of(self.rw, [is_taken, refers])?;
                }
            }
        }
        Ok(flags)
    }

    fn free(&mut self, memref: Value, flag: Value, retained: &[Value]) -> Result<Values> {
        self.frees += 1 + retained.len();
        ensure!(
            self.frees <= self.most_frees,
            "so many buffers end on so many edges that the function would need more than {} frees",
            self.most_frees
        );
        let (last, rw) = (self.rw.op().id, &mut *self.rw);
        if rw.op().has(Trait::Terminator) && !rw.op().regions().is_empty() {
            let mut is_needed = false;
            let is_view = |&value: &Value| {
                value.index() < self.classes.len() && self.classes.head(value) == self.classes.head(memref)
            };
            for block in rw.op().regions().iter().flat_map(|&region| rw.body().blocks(region)) {
                rw.body().walk(block, &mut |op| is_needed |= rw.body().operands(op).iter().any(is_view));
            }
            ensure!(!is_needed, at rw.at(last).loc(), "a buffer that this uses must be freed before it");
        }
        if self.classes.has(memref, IN_TASK) {
            rw.effect(omp::Taskwait::default())?;
        }
        let op = bufferization::Dealloc { memrefs: &[memref], conditions: &[flag], retained };
        rw.build(op, &vec![Type::I1; retained.len()])
    }
}
