//! Structured ops on memrefs as plain loops, in the op's own order.

use rappel_core::limits::TENSOR_RANK;
use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, IteratorType, Structured};
use rappel_dialects::{affine, memref, scf};
use rappel_passes::Rewriter;

use super::{index_at, overlap, softmax};
use crate::build::size_of;

/// Fewer turns of a body than this take less time than waking threads does.
const WORTH_THREADS: i64 = 2048;

/// The ops that the loops are made of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Loops {
    /// `scf.for`.
    Serial,
    /// `affine.for`, wherever the sizes can be affine symbols.
    Affine,
    /// `scf.parallel` for each run of loops whose turns write different elements, and `scf.for` for the others.
    Parallel,
    /// As `Parallel`, for the first such run alone, if there may be enough work in it for several threads. Where
    /// the operands may overlap, that is checked first, with serial loops for when they do.
    Threaded,
}

/// Replaces an op by loops, if it is a structured op or a softmax, and its operands hold no tensor.
pub fn to_loops(rw: &mut Rewriter, op: Op, style: Loops) -> Result<()> {
    if !rw.is_alive(op) || rw.at(op).operand_types().any(|ty| ty.is_tensor(rw.ctx)) {
        return Ok(());
    }
    let outcome = match (Structured::of(rw.at(op)), rw.take(op).op().get::<linalg::Softmax>()) {
        (Some(structured), _) => replace(rw, &structured, style),
        (_, Some(whole)) => softmax::decompose(rw, whole)
            .and_then(|steps| steps.into_iter().try_for_each(|step| to_loops(rw, step, style))),
        _ => Ok(()),
    };
    outcome.map_err(|error| rw.at(op).blame(error))
}

fn replace(rw: &mut Rewriter, op: &Structured, style: Loops) -> Result<()> {
    let (ctx, id, count) = (rw.ctx, rw.op().id, op.iterators.len());
    ensure!(count <= TENSOR_RANK, "{count} loops are too many to nest: the most is {TENSOR_RANK}");
    for ty in rw.op().operand_types() {
        ensure!(!ty.is_memref(ctx) || ty.as_memref(ctx).is_some(), "`{}` has no rank to loop over", ctx.show(ty));
    }
    if op.is_empty(ctx, rw.body()) {
        rw.erase(id);
        return Ok(());
    }
    let known = op.static_sizes(ctx, rw.body());
    op.check_sizes(ctx, rw.body(), &known)?;
    match style {
        Loops::Serial | Loops::Affine => nest(rw, op, &vec![false; count], style == Loops::Affine),
        Loops::Parallel => nest(rw, op, &independent_loops(ctx, op), false),
        Loops::Threaded => nest_for_threads(rw, op, &threaded_loops(rw, op, &known)),
    }
}

/// As [`nest`], but the loops are all serial where one turn may touch what another writes.
fn nest_for_threads(rw: &mut Rewriter, op: &Structured, is_parallel: &[bool]) -> Result<()> {
    let (id, serial, mut versions) = (rw.op().id, &vec![false; is_parallel.len()][..], Vec::new());
    let condition = if is_parallel == serial { None } else { overlap::turns_are_apart(rw, op)? };
    let Some(condition) = condition else { return nest(rw, op, serial, false) };
    rw.if_else(condition, &[], &mut |rw, are_apart| {
        versions.push((rw.clone_op(None, id, &mut default()), if are_apart { is_parallel } else { serial }));
        Ok(Values::new())
    })?;
    rw.erase(id);
    versions.into_iter().try_for_each(|(copy, is_parallel)| {
        let body = rw.body().regions(copy)[0];
        nest(rw.take(copy), &Structured { body, ..op.clone() }, is_parallel, false)
    })
}

/// Replaces the op in hand by its loops.
fn nest(rw: &mut Rewriter, op: &Structured, is_parallel: &[bool], prefers_affine: bool) -> Result<()> {
    let (id, sizes) = (rw.op().id, loop_sizes(rw, op)?);
    let is_affine = prefers_affine && sizes.iter().all(|&size| is_symbol(rw, size));
    let start_and_step = (!sizes.is_empty() && !is_affine).then(|| [0, 1].map(|number| rw.int(Type::INDEX, number)));
    Nest { op, sizes: &sizes, is_parallel, start_and_step, is_affine }.build(rw, &mut Values::new())?;
    rw.erase(id);
    Ok(())
}

/// How many turns each loop has.
pub fn loop_sizes(rw: &mut Rewriter, op: &Structured) -> Result<Values> {
    let known = op.static_sizes(rw.ctx, rw.body());
    let mut sizes: SmallVec<[Option<Value>; 8]> = smallvec![None; known.len()];
    for (counter, position, dimension) in op.plain_dimensions(rw.ctx) {
        if sizes[counter].is_none() {
            sizes[counter] = Some(match known[counter] {
                DYNAMIC => size_of(rw, op.operands[position], dimension)?,
                size => rw.int(Type::INDEX, size),
            });
        }
    }
    Ok(sizes.into_iter().flatten().collect())
}

fn is_symbol(rw: &Rewriter, size: Value) -> bool {
    let is_top_level = |value| {
        let owner = rw.body().defining_block(value).and_then(|block| rw.body().owner_of(rw.body().region_of(block)?));
        owner.is_some_and(|owner| rw.at(owner).has(Trait::AffineScope))
    };
    rw.constant_of(size).is_some()
        || is_top_level(size)
        || rw.definition::<memref::Dim>(size).is_some_and(|dim| is_top_level(dim.source))
}

/// For each loop, whether it is parallel and runs along every output. Otherwise two turns would store to one place.
fn independent_loops(ctx: &Context, op: &Structured) -> SmallVec<[bool; 8]> {
    // For each loop, the first output that it has not been seen in.
    let mut next: SmallVec<[usize; 8]> = smallvec![op.input_count; op.iterators.len()];
    for (counter, position, _) in op.plain_dimensions(ctx) {
        next[counter] += usize::from(next[counter] == position);
    }
    op.iterators
        .iter()
        .zip(next)
        .map(|(&kind, next)| kind == IteratorType::Parallel && next == op.operands.len())
        .collect()
}

fn threaded_loops(rw: &Rewriter, op: &Structured, sizes: &[i64]) -> SmallVec<[bool; 8]> {
    let mut is_parallel = independent_loops(rw.ctx, op);
    let first = is_parallel.iter().take_while(|&&is_parallel| !is_parallel).count();
    let end = first + is_parallel[first..].iter().take_while(|&&is_parallel| is_parallel).count();
    let turns = |sizes: &[i64]| sizes.iter().fold(1i64, |all, size| all.saturating_mul(size.saturating_abs()));
    let is_worth_it = turns(&sizes[first..]) >= WORTH_THREADS
        && turns(&sizes[first..end]) > 1
        && !rw.op().children().any(|inner| inner.may(Effects::LASTING));
    is_parallel[if is_worth_it { end } else { 0 }..].fill(false);
    is_parallel
}

struct Nest<'a> {
    op: &'a Structured,
    sizes: &'a [Value],
    is_parallel: &'a [bool],
    /// 0 and 1, if there are loops of `scf`.
    start_and_step: Option<[Value; 2]>,
    is_affine: bool,
}

impl Nest<'_> {
    /// Builds the loops within those that have `counters`.
    fn build(&self, rw: &mut Rewriter, counters: &mut Values) -> Result<()> {
        let first = counters.len();
        let Some(&size) = self.sizes.get(first) else { return self.turn(rw, counters) };
        let together = self.is_parallel[first..].iter().take_while(|&&is_parallel| is_parallel).count();
        let types: Types = smallvec![Type::INDEX; together.max(1)];
        let body = rw.region(&types, |rw, own| {
            counters.extend_from_slice(own);
            self.build(rw, counters)?;
            match together {
                0 if self.is_affine => rw.effect(affine::Yield::default()),
                0 => rw.effect(scf::Yield::default()),
                _ => rw.effect(scf::Reduce::default()),
            }
        })?;
        match self.start_and_step {
            None => affine_loop(rw, size, body),
            Some([lower, step]) if together == 0 => rw.effect(scf::For { lower, upper: size, step, body, ..default() }),
            Some(numbers) => {
                let [lower, steps]: &[Values; 2] = &numbers.map(|number| smallvec![number; together]);
                rw.effect(scf::Parallel { lower, upper: &self.sizes[first..][..together], steps, inits: &[], body })
            }
        }
    }

    /// Loads the elements, moves the op's body here, and stores what it yields.
    fn turn(&self, rw: &mut Rewriter, counters: &[Value]) -> Result<()> {
        let yielded = inline_turn(rw, self.op, counters, |rw, position| self.load(rw, position, counters))?;
        yielded.into_iter().zip(self.op.input_count..).try_for_each(|(value, at)| self.store(rw, value, at, counters))
    }

    fn load(&self, rw: &mut Rewriter, position: usize, counters: &[Value]) -> Result<Value> {
        let (memref, map) = (self.op.operands[position], self.op.map(rw.ctx, position));
        if !rw.ty(memref).is_memref(rw.ctx) {
            Ok(memref)
        } else if self.is_affine {
            rw.emit(affine::Load { memref, inputs: counters, map })
        } else {
            let indices = &indices(rw, map, counters)?;
            rw.emit(memref::Load { memref, indices, ..default() })
        }
    }

    fn store(&self, rw: &mut Rewriter, value: Value, position: usize, counters: &[Value]) -> Result<()> {
        let (memref, map) = (self.op.operands[position], self.op.map(rw.ctx, position));
        if self.is_affine {
            return rw.effect(affine::Store { value, memref, inputs: counters, map });
        }
        let indices = &indices(rw, map, counters)?;
        rw.effect(memref::Store { value, memref, indices, ..default() })
    }
}

/// Moves the op's body here as the turn with these counters, and gives what it yields. `element` builds the element of
/// each operand that the body uses, given the operand's position.
pub fn inline_turn(
    rw: &mut Rewriter,
    op: &Structured,
    counters: &[Value],
    element: impl Fn(&mut Rewriter, usize) -> Result<Value>,
) -> Result<Values> {
    let (loc, unknown, mut yielded) = (rw.location(), rw.ctx.location(Location::Unknown), Values::new());
    let Some(block) = rw.body().entry(op.body) else { return Ok(yielded) };
    for (position, argument) in Values::from_slice(rw.body().arguments(block)).into_iter().enumerate() {
        if rw.is_used(argument) {
            let element = element(rw, position)?;
            rw.replace_uses(argument, element);
        }
    }
    while let Some(inner) = rw.body().first_op(block) {
        if let Some(index) = rw.at(inner).get::<linalg::Index>() {
            rw.replace_uses(rw.body().result(inner, 0), counters[index.dim as usize]);
            rw.erase(inner);
        } else if rw.at(inner).is::<linalg::Yield>() {
            yielded = Values::from_slice(rw.body().operands(inner));
            rw.erase(inner);
        } else {
            // A named op's body has no place of its own.
            if rw.body().loc(inner).spelled == Some(unknown) {
                rw.set_loc(inner, loc);
            }
            rw.move_here(inner);
        }
    }
    Ok(yielded)
}

fn indices(rw: &mut Rewriter, map: AffineMap, counters: &[Value]) -> Result<Values> {
    map.results.iter().map(|&index| index_at(rw, index, counters)).collect()
}

fn affine_loop(rw: &mut Rewriter, size: Value, body: Region) -> Result<()> {
    let (ctx, known) = (rw.ctx, rw.constant_of(size).and_then(|size| size.as_int(rw.ctx)));
    let [lower, upper] =
        [ExprKind::Constant(0), known.map_or(ExprKind::Symbol(0), ExprKind::Constant)].map(|e| [ctx.expr(e)]);
    let upper_inputs = &[size][..usize::from(known.is_none())];
    let lower_map = AffineMap { dims: 0, symbols: 0, results: &lower };
    let upper_map = AffineMap { dims: 0, symbols: upper_inputs.len() as u32, results: &upper };
    rw.effect(affine::For { upper_inputs, lower_map, upper_map, step: 1, body, ..default() })
}
