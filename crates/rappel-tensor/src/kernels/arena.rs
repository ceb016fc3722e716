//! One allocation for the temporaries of static size of a call, in which those that do not live at once share room.

use std::collections::BTreeMap;

use rappel_core::prelude::*;
use rappel_dialects::{affine, func, memref, scf};
use rappel_passes::Rewriter;

use super::nest::{element_size, is_plain_number};

/// A cache line.
const ALIGNMENT: u64 = 64;
/// More than this may be on a path that is never taken, and so must not make the call fail.
const LARGEST: u64 = 1 << 30;
/// How many gaps are looked at for each temporary.
const MOST_GAPS: usize = 64;

#[derive(Default)]
struct Layout {
    /// The outermost ops that it is for.
    stretch: HashSet<Op>,
    /// The length of each gap, by its start.
    gaps: BTreeMap<u64, u64>,
    size: u64,
    /// The start and the length of each live temporary, by its value.
    live: HashMap<Value, (u64, u64)>,
    placed: Vec<(Op, u64)>,
    frees: Vec<Op>,
}

/// Gathers the temporaries of each stretch of the function that calls nothing. A recursion would hold them all at each level.
pub fn gather(rw: &mut Rewriter, function: Op) -> Result<()> {
    let (callers, mut holders) = (callers(rw), vec![function]);
    while let Some(holder) = holders.pop() {
        let blocks: Vec<Block> =
            rw.body().regions(holder).iter().flat_map(|&region| rw.body().blocks(region)).collect();
        for block in blocks {
            let ops: Vec<Op> = rw.body().ops(block).collect();
            holders.extend(ops.iter().filter(|&op| callers.contains(op) && is_serial_loop(rw.at(*op))));
            ops.split(|op| callers.contains(op)).try_for_each(|stretch| gather_within(rw, stretch))?;
        }
    }
    Ok(())
}

/// The calls, and the ops around them.
fn callers(rw: &Rewriter) -> HashSet<Op> {
    let mut callers = HashSet::new();
    for call in [rw.all::<func::Call>(), rw.all::<func::CallIndirect>()].concat() {
        let mut next = Some(call);
        while let Some(op) = next.filter(|&op| callers.insert(op)) {
            next = rw.body().parent_op(op);
        }
    }
    callers
}

fn is_serial_loop(op: OpRef) -> bool {
    [scf::For::DEF, scf::While::DEF, affine::For::DEF].contains(&op.def())
}

fn gather_within(rw: &mut Rewriter, ops: &[Op]) -> Result<()> {
    let (mut layout, mut span) = (Layout { stretch: ops.iter().copied().collect(), ..default() }, None);
    for &op in ops {
        let events = layout.placed.len() + layout.frees.len();
        layout.visit(rw, rw.at(op));
        if layout.placed.len() + layout.frees.len() > events {
            span = Some((span.map_or(op, |(first, _)| first), op));
        }
    }
    let is_worth_it = |&(first, _): &(Op, Op)| layout.placed.len() > 1 || !rw.at(first).is::<memref::Alloc>();
    let Some((first, last)) = span.filter(is_worth_it) else { return Ok(()) };
    let source = allocate(rw.take(first), layout.size as i64)?;
    rw.after(last).effect(memref::Dealloc { memref: source })?;
    layout.frees.into_iter().for_each(|free| rw.erase(free));
    for (alloc, start) in layout.placed {
        let byte_shift = rw.take(alloc).int(Type::INDEX, start as i64);
        rw.replace_with(memref::View { source, byte_shift, sizes: &[] });
    }
    Ok(())
}

/// Builds the allocation of a temporary.
pub fn allocate(rw: &mut Rewriter, bytes: i64) -> Result<Value> {
    let (ctx, alloc) = (rw.ctx, memref::Alloc { sizes: &[], symbols: &[], alignment: Some(ALIGNMENT as i64) });
    let mut state = OpState::of(ctx, alloc, rw.location());
    state.results.push(ctx.memref_type(&[bytes], Type::I8));
    state.set_attr(ctx, memref::CHECKED, Attr::UNIT)?;
    rw.emit_state(&mut state)
}

/// The room that an op needs, if it allocates a temporary that its own block frees, within the stretch.
fn room_for(rw: &Rewriter, op: OpRef, stretch: &HashSet<Op>) -> Option<u64> {
    (op.is::<memref::Alloc>() && op.attr(memref::CHECKED).is_some()).then_some(())?;
    let ty = op.result_types()[0].as_memref(op.ctx)?;
    (ty.layout.is_none() && ty.space.is_none() && is_plain_number(ty.element)).then_some(())?;
    let bytes = op.result_types()[0].element_count(op.ctx)?.checked_mul(element_size(ty.element) as u64)?;
    let is_free = |(user, _): User| {
        rw.at(user).is::<memref::Dealloc>()
            && rw.body().block_of(user) == rw.body().block_of(op.id)
            && stretch.contains(&user) == stretch.contains(&op.id)
    };
    (bytes <= LARGEST && rw.users(op.result(0)).any(is_free)).then(|| bytes.max(1).next_multiple_of(ALIGNMENT))
}

impl Layout {
    fn visit(&mut self, rw: &Rewriter, op: OpRef) {
        if let Some(length) = room_for(rw, op, &self.stretch).filter(|_| self.size <= LARGEST) {
            let start = self.take(length);
            self.live.insert(op.result(0), (start, length));
            self.placed.push((op.id, start));
        } else if let Some((start, length)) =
            op.get::<memref::Dealloc>().and_then(|free| self.live.remove(&free.memref))
        {
            self.release(start, length);
            self.frees.push(op.id);
        } else if is_serial_loop(op) {
            op.children().for_each(|inner| self.visit(rw, inner));
        }
    }

    /// The start of the tightest gap that is long enough, or else of room at the end.
    fn take(&mut self, length: u64) -> u64 {
        let fitting = self.gaps.iter().take(MOST_GAPS).filter(|&(_, &gap)| gap >= length).min_by_key(|&(_, gap)| gap);
        let last = self.gaps.last_key_value().filter(|(start, gap)| *start + *gap == self.size);
        let (start, gap) = fitting.or(last).map_or((self.size, 0), |(&start, &gap)| (start, gap));
        self.gaps.remove(&start);
        self.gaps.extend((gap > length).then(|| (start + length, gap - length)));
        self.size = self.size.max(start + length);
        start
    }

    fn release(&mut self, mut start: u64, mut length: u64) {
        length += self.gaps.remove(&(start + length)).unwrap_or(0);
        if let Some((&before, &gap)) =
            self.gaps.range(..start).next_back().filter(|(before, gap)| *before + *gap == start)
        {
            (start, length) = (before, gap + length);
        }
        self.gaps.insert(start, length);
    }
}
