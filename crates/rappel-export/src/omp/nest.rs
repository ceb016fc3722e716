//! Loops within one another, and their tiles. Rounds are numbered from zero in 64 bits.

use rappel_core::limits::NESTING;
use rappel_core::prelude::*;
use rappel_dialects::omp;

use super::build::{binary, branch, ceil_div, compare, least, resize, select};
use crate::Export;
use crate::ll::BinaryOp::{Add, Mul, Sub, UDiv, URem};
use crate::ll::{self, Flags, IntPredicate, Operation, Type, Value};

/// The number of the first round, and that of the first one not to run.
pub(super) type Rounds = [Value; 2];
pub(super) type Work<'w, T> = dyn FnMut(&mut Export, T) -> Result<()> + 'w;

#[derive(Clone, Copy)]
pub(super) struct Round {
    pub number: Value,
    pub counter: Value,
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub lower: Value,
    pub step: Value,
    pub rounds: Value,
}

impl Loop {
    pub fn counting(rounds: Value) -> Self {
        Self { lower: Value::i64(0), step: Value::i64(1), rounds }
    }

    /// The bounds are signed, and the step may be negative.
    pub fn new(cx: &mut Export, [lower, upper, step]: [Value; 3], is_inclusive: bool) -> Self {
        let (zero, one) = (Value::i64(0), Value::i64(1));
        let [mut low, mut high, mut stride] = [lower, upper, step].map(|value| resize(cx, value, Type::I64));
        if !matches!(stride, Value::Int(_, 1..)) {
            let (goes_down, negated) = (compare(cx, IntPredicate::Slt, stride, zero), binary(cx, Sub, zero, stride));
            [low, high, stride] =
                [(high, low), (low, high), (negated, stride)].map(|(down, up)| select(cx, goes_down, down, up));
        }
        let runs = compare(cx, if is_inclusive { IntPredicate::Sle } else { IntPredicate::Slt }, low, high);
        let last = if is_inclusive { high } else { binary(cx, Sub, high, one) };
        let span = binary(cx, Sub, last, low);
        let steps = binary(cx, UDiv, span, stride);
        let rounds = binary(cx, Add, steps, one);
        Self { lower, step, rounds: select(cx, runs, rounds, zero) }
    }

    pub fn all(self) -> Rounds {
        [Value::i64(0), self.rounds]
    }

    pub fn counter_in(self, cx: &mut Export, round: Value) -> Value {
        let round = resize(cx, round, self.step.ty());
        let distance = binary(cx, Mul, round, self.step);
        binary(cx, Add, self.lower, distance)
    }

    /// Gives `work` each of these rounds.
    pub fn run(
        self,
        cx: &mut Export,
        [first, end]: Rounds,
        hints: Option<ll::Node>,
        work: &mut Work<Round>,
    ) -> Result<()> {
        let (inside, after) = (cx.function.new_block([Type::I64, self.step.ty()]), cx.function.new_block([]));
        let (start, runs) = (self.counter_in(cx, first), compare(cx, IntPredicate::Ult, first, end));
        branch(cx, runs, (inside, &[first, start]), (after, &[]));
        cx.function.enter(inside);
        let [number, counter] = [0, 1].map(|index| cx.function.phis(inside)[index]);
        work(cx, Round { number, counter })?;
        let next = [(number, Value::i64(1), Flags::NUW), (counter, self.step, Flags::NSW)]
            .map(|(value, step, flags)| cx.function.push(Operation::Binary(Add), flags, value.ty(), &[value, step]));
        let goes_on = compare(cx, IntPredicate::Ult, next[0], end);
        branch(cx, goes_on, (inside, &next), (after, &[]));
        if let Some((hints, latch)) = hints.zip(cx.function.last_inst()) {
            cx.function.attach(latch, "llvm.loop", hints);
        }
        cx.function.enter(after);
        Ok(())
    }
}

pub(super) fn check_counter(cx: &Export, ty: Type) -> Result<()> {
    ensure!(ty.integer_width(cx.llvm) <= Some(64), "a counter of more than 64 bits is not supported");
    Ok(())
}

/// The loops of an `omp.loop_nest`, as they are written.
pub(super) fn loops_of(cx: &mut Export, op: omp::LoopNest) -> Result<Vec<Loop>> {
    let one = |index: usize| {
        let bounds = [op.lower, op.upper, op.steps].map(|values| cx.value(values[index]));
        check_counter(cx, bounds[0].ty()).map(|()| Loop::new(cx, bounds, op.is_inclusive))
    };
    (0..op.lower.len()).map(one).collect()
}

/// A loop that is written, or one of the two that tiling makes of the level `of`.
#[derive(Clone, Copy)]
enum Level {
    Written(Loop),
    Tiles { of: usize, size: Value },
    Points { of: usize, tiles: usize, size: Value },
}

pub(super) struct Nest {
    /// The written ones come first.
    levels: Vec<Level>,
    written: usize,
    /// The levels that run, from the outermost on.
    order: Vec<usize>,
    /// By level, where the position is within it.
    counters: Vec<Option<Value>>,
}

/// The outermost loops of a nest, which count as one.
pub(super) struct Collapsed {
    pub whole: Loop,
    parts: Vec<Loop>,
}

impl Nest {
    pub fn new(loops: &[Loop]) -> Result<Self> {
        let (levels, written) = (loops.iter().copied().map(Level::Written).collect(), loops.len());
        Self { levels, written, order: (0..written).collect(), counters: vec![None; written] }.within_limit()
    }

    /// That of an `omp.loop_nest`, whose written loops these are.
    pub fn of(cx: &mut Export, op: omp::LoopNest, loops: &[Loop]) -> Result<(Self, Collapsed)> {
        let sizes: Vec<_> = op.tile_sizes.unwrap_or_default().iter().map(|&size| Value::i64(size)).collect();
        let nest = Self::new(loops)?.tiled(0, &sizes)?;
        let outer = nest.order[..op.collapse as usize].iter();
        let parts = outer.map(|&level| nest.as_loop(cx, level)).collect::<Result<Vec<_>>>()?;
        let whole = match *parts {
            [only] => only,
            _ => Loop::counting(parts.iter().fold(Value::i64(1), |rounds, next| binary(cx, Mul, rounds, next.rounds))),
        };
        Ok((nest, Collapsed { whole, parts }))
    }

    fn within_limit(self) -> Result<Self> {
        ensure!(self.order.len() <= NESTING as usize, "a nest has at most {NESTING} loops");
        Ok(self)
    }

    /// Tiles a loop for each size, from this depth on.
    pub fn tiled(mut self, depth: usize, sizes: &[Value]) -> Result<Self> {
        let mut points = Vec::new();
        for (place, &size) in self.order[depth..].iter_mut().zip(sizes) {
            let (of, tiles) = (*place, self.levels.len());
            self.levels.extend([Level::Tiles { of, size }, Level::Points { of, tiles, size }]);
            *place = tiles;
            points.push(tiles + 1);
        }
        let end = depth + sizes.len();
        self.order.splice(end..end, points);
        self.counters.resize(self.levels.len(), None);
        self.within_limit()
    }

    /// The number of the first round of the tile that the position is in.
    fn tile_start(&self, cx: &mut Export, tiles: usize, size: Value) -> Result<Value> {
        let Some(tile) = self.counters[tiles] else {
            bail!("the loop within a tile cannot be tiled or collapsed together with the loop over the tiles");
        };
        Ok(binary(cx, Mul, tile, size))
    }

    fn as_loop(&self, cx: &mut Export, level: usize) -> Result<Loop> {
        Ok(match self.levels[level] {
            Level::Written(written) => written,
            Level::Tiles { of, size } => {
                let rounds = self.as_loop(cx, of)?.rounds;
                Loop::counting(ceil_div(cx, rounds, size))
            }
            Level::Points { of, tiles, size } => {
                let (rounds, start) = (self.as_loop(cx, of)?.rounds, self.tile_start(cx, tiles, size)?);
                let left = binary(cx, Sub, rounds, start);
                Loop::counting(least(cx, size, left))
            }
        })
    }

    fn enter(&mut self, cx: &mut Export, level: usize, counter: Value) -> Result<()> {
        self.counters[level] = Some(counter);
        let Level::Points { of, tiles, size } = self.levels[level] else { return Ok(()) };
        let start = self.tile_start(cx, tiles, size)?;
        let number = binary(cx, Add, start, counter);
        let counter =
            if let Level::Written(written) = self.levels[of] { written.counter_in(cx, number) } else { number };
        self.enter(cx, of, counter)
    }

    /// Runs one round of the collapsed loops, which has this counter.
    pub fn run_round(
        &mut self,
        cx: &mut Export,
        Collapsed { parts, .. }: &Collapsed,
        counter: Value,
        work: &mut Work<Vec<Value>>,
    ) -> Result<()> {
        let counters = if parts.len() == 1 { vec![counter] } else { split_round(cx, parts, counter) };
        for (depth, counter) in counters.into_iter().enumerate() {
            self.enter(cx, self.order[depth], counter)?;
        }
        self.run_from(cx, parts.len(), work)
    }

    /// Runs the loops from this depth on. `work` gets the counters of the written loops.
    pub fn run_from(&mut self, cx: &mut Export, depth: usize, work: &mut Work<Vec<Value>>) -> Result<()> {
        let Some(&level) = self.order.get(depth) else {
            return work(cx, self.counters[..self.written].iter().copied().flatten().collect());
        };
        let own = self.as_loop(cx, level)?;
        own.run(cx, own.all(), None, &mut |cx, round| {
            self.enter(cx, level, round.counter)?;
            self.run_from(cx, depth + 1, work)
        })
    }
}

/// The counters of loops that count as one.
fn split_round(cx: &mut Export, loops: &[Loop], mut round: Value) -> Vec<Value> {
    let mut counters = Vec::new();
    for inner in loops[1..].iter().rev() {
        let own = binary(cx, URem, round, inner.rounds);
        counters.push(inner.counter_in(cx, own));
        round = binary(cx, UDiv, round, inner.rounds);
    }
    counters.push(loops[0].counter_in(cx, round));
    counters.reverse();
    counters
}
