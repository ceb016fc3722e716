//! Sharing a kernel among threads. Each takes a range of its output, so none has a say in any element's bits.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::{llvm, scf};
use rappel_passes::{Position, Rewriter};

use super::Emitter;
use super::code::{compare, either, runs, with};
use super::frame::Frame;
use super::parts::narrowed;
use crate::kernels::Settings;
use crate::kernels::call::as_inner;
use crate::kernels::contraction::Contraction;
use crate::kernels::form::{LoopSet, each};
use crate::kernels::library::Kernel;
use crate::kernels::nest::Nest;
use crate::kernels::schedule::Schedule;

/// The nodes, and the products of a contraction, that a thread must have to work out for its waking to pay.
const NODES_FOR_A_THREAD: i64 = 1 << 16;
const PRODUCTS_FOR_A_THREAD: i64 = 1 << 17;
/// Threads take runs of this many turns of the vectors' loop, and so share no cache line.
const RUN: i64 = 64;
/// A loop with this many turns has enough for the threads to take even shares.
const ENOUGH_TURNS: f64 = 12.0;
const TEAM_SIZE: &str = "omp_get_max_threads";
/// The pieces if the program has its own idea of what [`TEAM_SIZE`] is.
const MOST_PIECES: i64 = 64;

/// How a kernel's work is cut into *units*, of which its function takes a range. Each is a run of the points of the
/// shared loops, within one point of the batches' loops.
pub struct Share {
    batches: LoopSet,
    /// A sweep has just one.
    shared: LoopSet,
    run: i64,
    /// The points that are worth a thread.
    grain: i64,
}

impl Share {
    /// `None` if one thread does it all.
    pub fn of(Kernel { nest, schedule, .. }: &Kernel, settings: Settings) -> Option<Self> {
        let share = match *schedule {
            Schedule::Tile(ref contraction) => Self::of_tiles(nest, contraction),
            Schedule::Sweep(None) => Self::of_sweep(nest, 0)?,
            Schedule::Sweep(Some(vector)) | Schedule::Stream(vector) | Schedule::Rows(vector) => {
                Self::of_sweep(nest, 1 << vector)?
            }
            Schedule::Turn(turn) => Self::of_sweep(nest, 1 << turn.along | 1 << turn.across)?,
        };
        let is_worth_it = nest.count(nest.all_loops()).known().is_none_or(|points| points >= 2 * share.grain);
        (settings.has_threads && is_worth_it).then_some(share)
    }

    fn of_tiles(nest: &Nest, contraction: &Contraction) -> Self {
        let Contraction { rows, columns, height, width, .. } = *contraction;
        let (shared, run) = if contraction.shares_panels(nest) { (1 << columns, width) } else { (rows, height) };
        Self { batches: contraction.batches(nest), shared, run, grain: PRODUCTS_FOR_A_THREAD }
    }

    fn of_sweep(nest: &Nest, vectors: LoopSet) -> Option<Self> {
        let run = |of: usize| if vectors & 1 << of != 0 { RUN } else { 1 };
        let units = |of: usize| (nest.loops[of].size.estimate() / run(of) as f64).min(ENOUGH_TURNS);
        let of = each(nest.parallels()).rev().max_by(|&a, &b| units(a).total_cmp(&units(b)))?;
        let grain = (NODES_FOR_A_THREAD / (1 + nest.weight() as i64)).max(1);
        Some(Self { batches: 0, shared: 1 << of, run: run(of), grain })
    }

    /// The part of a sweep's nest that a range of units covers.
    pub fn part(&self, rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, [first, last]: [Value; 2]) -> Result<Nest> {
        let (of, size) = (self.shared.ilog2() as usize, nest.count(self.shared));
        let (start, limit) = (with(rw, IntOp::Mul, first, self.run)?, frame.number(rw, &size)?);
        let end = with(rw, IntOp::Mul, last, self.run).and_then(|end| rw.integer(IntOp::MinS, end, limit))?;
        let count = frame.length_of(rw, [start, end], &size, self.run)?;
        Ok(narrowed(nest, of, frame.bind(rw, start), count))
    }

    /// Has `work` do all the units, on as many threads as there is enough work for.
    pub fn dispatch(
        &self,
        emitter: &mut Emitter,
        rw: &mut Rewriter,
        frame: &Frame,
        nest: &Nest,
        work: &mut Work,
    ) -> Result<()> {
        let count = |rw: &mut Rewriter, loops| frame.number(rw, &nest.count(loops));
        let batches = count(rw, self.batches)?;
        let each_batch = count(rw, self.shared).and_then(|points| runs(rw, points, self.run))?;
        let units = rw.mul(batches, each_batch)?;
        let worth = count(rw, nest.all_loops()).and_then(|points| with(rw, IntOp::DivU, points, self.grain))?;
        let (most, team) = (rw.integer(IntOp::MinS, units, worth)?, team_size(emitter, rw)?);
        let pieces = rw.integer(IntOp::MinS, most, team)?;
        let [zero, one] = [0, 1].map(|number| rw.int(Type::I64, number));
        let is_shared = compare(rw, CmpIPredicate::Slt, one, pieces)?;
        either(rw, is_shared, &mut |rw, is_shared| match is_shared {
            true => in_parallel(rw, units, pieces, work),
            false => work(rw, [zero, units]),
        })
    }
}

/// Builds the work on a range of units.
type Work<'w> = dyn FnMut(&mut Rewriter, [Value; 2]) -> Result<()> + 'w;

/// Deals the units out to so many even pieces, which may run at once.
fn in_parallel(rw: &mut Rewriter, units: Value, pieces: Value, work: &mut Work) -> Result<()> {
    let body = rw.region(&[Type::INDEX], |rw, piece| {
        let piece = as_inner(rw, piece[0])?;
        let next = with(rw, IntOp::Add, piece, 1)?;
        let mut first_unit = |piece| rw.mul(piece, units).and_then(|all| rw.integer(IntOp::DivU, all, pieces));
        let range = [first_unit(piece)?, first_unit(next)?];
        work(rw, range)?;
        rw.effect(scf::Reduce::default())
    })?;
    let upper = rw.emit_as(arith::IndexCast { value: pieces }, Type::INDEX)?;
    let [lower, step] = [0, 1].map(|number| rw.int(Type::INDEX, number));
    rw.effect(scf::Parallel { lower: &[lower], upper: &[upper], steps: &[step], inits: &[], body })
}

fn team_size(emitter: &mut Emitter, rw: &mut Rewriter) -> Result<Value> {
    let (ctx, sym_name) = (rw.ctx, rw.ctx.name(TEAM_SIZE));
    if emitter.symbols.get(sym_name).is_some() {
        return Ok(rw.int(Type::I64, MOST_PIECES));
    } else if emitter.made.insert(sym_name) {
        let (function_type, body) = (llvm::function(ctx, Type::I32, &[], false), rw.empty_region());
        rw.elsewhere(Position::End(Body::ROOT), |rw| {
            rw.effect(llvm::Func { sym_name, function_type, body, ..default() })
        })?;
    }
    let value = rw.emit_as(llvm::Call { callee: Some(sym_name), ..default() }, Type::I32)?;
    rw.emit_as(arith::ExtSI { value }, Type::I64)
}
