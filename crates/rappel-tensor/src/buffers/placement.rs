//! Moving allocations: out of loops, out of branches, and onto the stack, and moving frees.

use rappel_core::prelude::*;
use rappel_dialects::{linalg, memref, tensor};
use rappel_passes::Rewriter;

use super::classes::{Classes, EXPOSED, FREED, KEPT, MERGED, NEW, PASSED, RETURNED};
use super::{is_manual, memrefs_among};

/// Moves a buffer that no turn hands to the next before the serial loops around it, and its free after them.
pub fn hoist_from_loops(rw: &mut Rewriter) {
    let classes = Classes::of(rw);
    for op in [rw.all::<memref::Alloc>(), rw.all::<memref::Alloca>()].concat() {
        let buffer = rw.body().result(op, 0);
        let Some(free) = own_free(rw, &classes, op) else { continue };
        if classes.has(buffer, MERGED | PASSED | KEPT | EXPOSED) || !can_run_early(rw.at(op)) {
            continue;
        }
        while let Some(outer) = parent_to_leave(rw, op).filter(|&outer| is_serial_loop(rw.at(outer))) {
            rw.before(outer).move_here(op);
            if let Some(free) = free {
                rw.after(outer).move_here(free);
            }
        }
    }
}

/// The loops of a linalg op may yet become parallel ones.
fn is_serial_loop(op: OpRef) -> bool {
    op.runs() == Some(Runs::Repeatedly) && !linalg::is_structured(op.def())
}

/// Moves a buffer that a branch passes on to before the place where the paths part.
pub fn hoist_from_branches(rw: &mut Rewriter) {
    let (classes, mut cycles) = (Classes::of(rw), Cycles::default());
    for op in rw.all::<memref::Alloc>() {
        let buffer = rw.body().result(op, 0);
        // Where its end is settled already, nothing would free it on the paths that did not make it.
        if !classes.has(buffer, MERGED) || classes.has(buffer, FREED | KEPT | RETURNED) || !can_run_early(rw.at(op)) {
            continue;
        }
        let is_alias = |value| classes.head(value) == classes.head(buffer);
        while let Some(block) = rw.body().block_of(op).filter(|&block| !cycles.may_repeat(rw.body(), block)) {
            let (body, region) = (rw.body(), rw.body().region_of(block).expect("an allocation is within a function"));
            let joins = |&next: &Block| body.arguments(next).iter().any(|&argument| is_alias(argument));
            let join = body.block_successors(block).iter().copied().find(joins);
            let passes_on = |&outer: &Op| {
                matches!(rw.at(outer).runs(), Some(Runs::Once | Runs::Maybe)) && body.results(outer).any(is_alias)
            };
            let outer = parent_to_leave(rw, op).filter(passes_on);
            let fork = join.and_then(|join| rw.dominance(region).immediate_dominator(join));
            let branch = fork.filter(|&fork| fork != block).and_then(|fork| rw.body().last_op(fork));
            let sizes = Values::from_slice(rw.body().operands(op));
            let branch = branch.filter(|&branch| sizes.iter().all(|&size| rw.is_available(size, branch)));
            let Some(next) = branch.or(outer) else { break };
            rw.before(next).move_here(op);
        }
    }
}

/// Puts on the stack each small buffer that is made once in its scope, and does not outlive that.
pub fn promote_to_stack(rw: &mut Rewriter, most_bytes: u32, most_rank: u32) {
    let (classes, mut cycles) = (Classes::of(rw), Cycles::default());
    for id in rw.all::<memref::Alloc>() {
        let (op, ctx) = (rw.at(id), rw.ctx);
        let (buffer, ty, alloc) = (op.result(0), op.result_types()[0], op.view::<memref::Alloc>());
        let is_small = match (ty.element_count(ctx), ty.as_memref(ctx)) {
            (Some(count), Some(memref)) if memref.layout.is_none() => {
                bytes_of(ctx, memref.element).is_some_and(|bytes| count.saturating_mul(bytes) <= most_bytes.into())
            }
            (None, Some(memref)) if memref.layout.is_none() => {
                let is_rank = |&size: &Value| rw.definition::<memref::Rank>(size).is_some();
                let fixed = memref.shape.iter().filter(|&&size| size != DYNAMIC).map(|&size| size as u64);
                let is_narrow = fixed.fold(1, u64::saturating_mul) <= most_bytes.into();
                memref.rank() <= most_rank as usize && is_narrow && alloc.sizes.iter().all(is_rank)
            }
            _ => false,
        };
        let mut scope = Some(op);
        while let Some(inner) = scope.filter(|inner| !inner.has(Trait::AllocationScope)) {
            let is_repeated = inner.body.block_of(inner.id).is_none_or(|block| cycles.may_repeat(inner.body, block));
            let is_known = |outer: &OpRef| outer.has(Trait::Function) || outer.runs().is_some() && !outer.is_loop();
            scope = inner.parent().filter(|outer| !is_repeated && is_known(outer));
        }
        let leaves = |scope: OpRef| classes.has(buffer, if scope.has(Trait::Function) { RETURNED } else { PASSED });
        if !is_small || is_manual(op) || classes.has(buffer, KEPT | EXPOSED) || scope.is_none_or(leaves) {
            continue;
        }
        let Some(free) = own_free(rw, &classes, id) else { continue };
        let (sizes, alignment) = (Values::from_slice(alloc.sizes), alloc.alignment);
        if let Some(free) = free {
            rw.erase(free);
        }
        rw.take(id).replace_with(memref::Alloca { sizes: &sizes, symbols: &[], alignment });
    }
}

/// Moves each free of a new buffer up its block, to the last op that makes or uses one of its aliases.
pub fn free_early(rw: &mut Rewriter) {
    let (classes, mut moves) = (Classes::of(rw), Vec::new());
    let mut last_uses = HashMap::<(Block, Value), Op>::new();
    for op in rw.all_ops().into_iter().map(|op| rw.at(op)) {
        if let (Some(memref::Dealloc { memref }), Some(block)) = (op.get(), op.body.block_of(op.id))
            && classes.comes_from(memref, NEW)
            && !classes.has(memref, KEPT | EXPOSED)
        {
            moves.extend(last_uses.get(&(block, classes.head(memref))).map(|&last| (op.id, last)));
        }
        for memref in memrefs_among(rw, op.operands().iter().copied().chain(op.body.results(op.id))) {
            for outer in std::iter::successors(Some(op), |inner| inner.parent()) {
                let Some(block) = op.body.block_of(outer.id) else { break };
                if last_uses.insert((block, classes.head(memref)), outer.id) == Some(outer.id) {
                    break;
                }
            }
        }
    }
    moves.into_iter().for_each(|(free, last)| rw.after(last).move_here(free));
}

fn bytes_of(ctx: &Context, element: Type) -> Option<u64> {
    let lanes = element.as_vector(ctx).map_or(Some(1), |_| element.element_count(ctx))?;
    lanes.checked_mul(element.lane(ctx).dense_size(ctx)? as u64)
}

/// The one op that frees an allocation, in its own block, or `Some(None)` if none does. `None` if it is not so simple.
fn own_free(rw: &Rewriter, classes: &Classes, op: Op) -> Option<Option<Op>> {
    let buffer = rw.body().result(op, 0);
    if !classes.has(buffer, FREED) {
        return Some(None);
    }
    let is_beside =
        |&user: &Op| rw.at(user).is::<memref::Dealloc>() && rw.body().block_of(user) == rw.body().block_of(op);
    rw.users(buffer).map(|(user, _)| user).find(is_beside).filter(|_| !classes.has(buffer, MERGED)).map(Some)
}

/// Whether the sizes make sense even where the allocation would not have run, as those of another buffer do.
fn can_run_early(op: OpRef) -> bool {
    let is_size = |maker: OpRef| {
        let number = maker.constant_value().and_then(|number| number.as_int(op.ctx));
        maker.is::<memref::Dim>() || maker.is::<tensor::Dim>() || number.is_some_and(|number| number >= 0)
    };
    op.operands().iter().all(|&size| op.definition_of(size).is_some_and(is_size))
}

/// The op around `op`, if `op` runs once in each run of its region and takes no operand from there.
fn parent_to_leave(rw: &Rewriter, op: Op) -> Option<Op> {
    let (outer, block) = (rw.at(op).parent()?, rw.body().block_of(op)?);
    let is_outside = |&operand: &Value| rw.body().defining_block(operand) != Some(block);
    let is_movable = rw.body().previous_block(block).is_none() && rw.at(op).operands().iter().all(is_outside);
    (is_movable && !outer.has(Trait::Isolated)).then_some(outer.id)
}

/// Which regions have a loop of branches.
#[derive(Default)]
struct Cycles {
    known: HashMap<Region, bool>,
    is_reached: Vec<bool>,
}

impl Cycles {
    /// Whether the block may run twice in one run of its region.
    fn may_repeat(&mut self, body: &Body, block: Block) -> bool {
        let Some(region) = body.region_of(block).filter(|_| body.previous_block(block).is_some()) else { return false };
        *self.known.entry(region).or_insert_with(|| {
            let mut seen = HashSet::new();
            reverse_post_order(body, region, &mut self.is_reached).into_iter().any(|block| {
                seen.insert(block);
                body.block_successors(block).iter().any(|next| seen.contains(next))
            })
        })
    }
}
