//! Sharing a kernel among threads. Each takes a range of its output, so none has a say in any element's bits.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::{llvm, scf};
use rappel_passes::{Position, Rewriter};

use super::super::Settings;
use super::super::call::as_inner;
use super::super::form::{Form, LoopSet, each};
use super::super::library::Kernel;
use super::super::nest::Nest;
use super::super::schedule::Schedule;
use super::tile::Blocking;
use super::{Emitter, Frame, Span, compare, part, runs, with};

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

/// The work is `count` times the runs of `unit` in `size`. A kernel's function takes a range of those units.
pub struct Share {
    count: Form,
    size: Form,
    unit: i64,
    /// The loop that has that size, in a sweep.
    of: usize,
    points: Form,
    /// The points that are worth a thread.
    grain: i64,
}

impl Share {
    /// `None` if one thread does it all.
    pub fn of(kernel: &Kernel, blocking: Option<&Blocking>, settings: Settings) -> Option<Self> {
        let (nest, points) = (&kernel.nest, kernel.nest.count(kernel.nest.all_loops()));
        let share = match (&kernel.schedule, blocking) {
            (_, Some(blocking)) => {
                let (count, size, unit) = blocking.units();
                Self { count, size, unit, of: 0, points, grain: PRODUCTS_FOR_A_THREAD }
            }
            (&Schedule::Sweep(Some(vector)) | &Schedule::Stream(vector) | &Schedule::Rows(vector), _) => {
                Self::of_sweep(nest, 1 << vector, points)?
            }
            (Schedule::Turn(turn), _) => Self::of_sweep(nest, 1 << turn.along | 1 << turn.across, points)?,
            _ => Self::of_sweep(nest, 0, points)?,
        };
        (settings.has_threads && share.points.known().is_none_or(|points| points >= 2 * share.grain)).then_some(share)
    }

    fn of_sweep(nest: &Nest, vectors: LoopSet, points: Form) -> Option<Self> {
        let unit = |of: usize| if vectors & 1 << of != 0 { RUN } else { 1 };
        let units = |of: usize| (nest.loops[of].size.estimate() / unit(of) as f64).min(ENOUGH_TURNS);
        let of = each(nest.parallels()).rev().max_by(|&a, &b| units(a).total_cmp(&units(b)))?;
        let grain = NODES_FOR_A_THREAD / (1 + nest.weight() as i64);
        Some(Self {
            count: 1.into(),
            size: nest.loops[of].size.clone(),
            unit: unit(of),
            of,
            points,
            grain: grain.max(1),
        })
    }

    /// The part of a sweep's nest that a range of units covers.
    pub fn part(&self, rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, [first, last]: [Value; 2]) -> Result<Nest> {
        let (start, size) = (with(rw, IntOp::Mul, first, self.unit)?, frame.number(rw, &self.size)?);
        let end = with(rw, IntOp::Mul, last, self.unit).and_then(|end| rw.integer(IntOp::MinS, end, size))?;
        let mut spans: Vec<Span> =
            nest.loops.iter().enumerate().map(|(of, each)| Span::new(of, each.size.clone())).collect();
        let mut corner = vec![Form::default(); spans.len()];
        (spans[self.of].count, corner[self.of]) =
            (frame.length_of(rw, [start, end], &self.size, self.unit)?, frame.bind(rw, start));
        Ok(part(nest, &corner, &spans))
    }

    /// Has `work` do all the units, on as many threads as there is enough work for.
    pub fn dispatch(
        &self,
        emitter: &mut Emitter,
        rw: &mut Rewriter,
        frame: &Frame,
        work: &mut dyn FnMut(&mut Rewriter, [Value; 2]) -> Result<()>,
    ) -> Result<()> {
        let (count, each) =
            (frame.number(rw, &self.count)?, frame.number(rw, &self.size).and_then(|size| runs(rw, size, self.unit))?);
        let (units, worth) = (
            rw.mul(count, each)?,
            frame.number(rw, &self.points).and_then(|points| with(rw, IntOp::DivU, points, self.grain))?,
        );
        let (most, team) = (rw.integer(IntOp::MinS, units, worth)?, team_size(emitter, rw)?);
        let (pieces, [zero, one]) =
            (rw.integer(IntOp::MinS, most, team)?, [0, 1].map(|number| rw.int(Type::I64, number)));
        let is_shared = compare(rw, CmpIPredicate::Slt, one, pieces)?;
        rw.if_else(is_shared, &[], &mut |rw, is_shared| {
            if !is_shared {
                return work(rw, [zero, units]).map(|()| Values::new());
            }
            let body = rw.region(&[Type::INDEX], |rw, piece| {
                let piece = as_inner(rw, piece[0])?;
                let next = rw.add(piece, one)?;
                let [first, last] = [piece, next]
                    .map(|piece| rw.mul(piece, units).and_then(|all| rw.integer(IntOp::DivU, all, pieces)));
                work(rw, [first?, last?])?;
                rw.effect(scf::Reduce::default())
            })?;
            let (upper, [lower, step]) = (
                rw.emit_as(arith::IndexCast { value: pieces }, Type::INDEX)?,
                [0, 1].map(|number| rw.int(Type::INDEX, number)),
            );
            rw.build(scf::Parallel { lower: &[lower], upper: &[upper], steps: &[step], inits: &[], body }, &[])
        })
        .map(drop)
    }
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
