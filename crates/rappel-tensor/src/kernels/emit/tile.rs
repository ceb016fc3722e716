//! A contraction, blocked for the caches.
//!
//! A block of panels stays in the second cache while every tile of rows goes past it, each in the first. The sums
//! wait in scratch memory between blocks of terms, and after the last the rest of the nest takes them from there.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::llvm;
use rappel_passes::Rewriter;

use super::super::Settings;
use super::super::contraction::Contraction;
use super::super::form::{Form, each};
use super::super::nest::{Kind, Nest, Node, Place, element_size};
use super::super::schedule::{Turn, has_plain_edges, vector_loop};
use super::microkernel::{Arguments, Microkernel};
use super::stream::{finishing, starting};
use super::transpose;
use super::{
    Emitter, Frame, Span, compare, for_each, in_runs, locate, offset, offset_by, part, runs, select, sized, stack,
    sweep, up_to, when, with,
};

/// The most of each row that a block of terms takes.
const ROW_BYTES: i64 = 2048;
/// The size of a block of panels, for each byte of a vector. Processors with wider vectors have larger caches.
const PANELS_BYTES: i64 = 4096;
const MOST_PANELS: i64 = 32;
/// With no more tiles of rows than this, panels are read where they lie, this many terms at a time.
const FEW_TILES: i64 = 2;
const UNPACKED_TERMS: i64 = 8;
const SUMS_BYTES: i64 = 128 << 10;
/// Terms that lie this far apart would crowd a few sets of the cache, so their rows are packed.
const FAR_BYTES: f64 = 512.0;

pub struct Blocking<'k> {
    nest: &'k Nest,
    contraction: &'k Contraction,
    microkernel: Microkernel,
    /// The reduction whose turns are dealt out to blocks, and the most that each has.
    chunked: usize,
    chunk: i64,
    /// The one within it, which a block has whole.
    whole: Option<usize>,
    /// The most terms of a block.
    depth: i64,
    /// The panels of a block.
    panels: i64,
    /// The tiles of rows whose sums wait at once. `None` if there is one block of terms, so that none wait.
    waiting: Option<i64>,
    packs_rows: bool,
    packs_panels: bool,
}

/// What the code of one contraction has at hand.
struct Driver<'d> {
    blocking: &'d Blocking<'d>,
    sums: Value,
    packed_panels: Value,
    packed_rows: Value,
    /// The array of the addresses of a tile's rows.
    addresses: Value,
    row_loops: Vec<(usize, Value)>,
    row_count: Value,
    tile_count: Value,
    /// The counters of the first point of the work in hand.
    corner: Vec<Form>,
}

/// A block of panels and of terms.
struct Piece {
    panels: [Value; 2],
    columns: Form,
    /// The turns of the chunked loop.
    turns: Form,
    is_first: Value,
    is_last: Value,
}

impl<'k> Blocking<'k> {
    pub fn of(nest: &'k Nest, contraction: &'k Contraction, settings: Settings) -> Self {
        let (ty, Contraction { height, width, .. }) = (nest.nodes[contraction.row_factor].ty, *contraction);
        let (size, last) = (element_size(ty).unwrap_or(8), nest.loops.len() - 1);
        let known = |of: usize| nest.loops[of].size.known();
        // Even shares, of at most `most` each.
        let share = |count: Option<i64>, most: i64| count.map_or(most, |count| ceiling(count, ceiling(count, most)));
        // For few rows, packing would be most of the work.
        let column = match &nest.nodes[contraction.column_factor].kind {
            Kind::Load(place) if !contraction.is_packed && place.index.step(contraction.columns).is(1) => {
                place.index.step(last).known()
            }
            _ => None,
        };
        let is_few = nest.count(contraction.rows).known().is_some_and(|rows| rows <= FEW_TILES * height);
        let unpacked =
            column.filter(|&step| step > 0 && is_few && nest.loops[contraction.columns].size.is_multiple_of(width));
        let most = if unpacked.is_some_and(|step| (step * size) as f64 >= FAR_BYTES) {
            UNPACKED_TERMS
        } else {
            ROW_BYTES / size
        };
        let whole = Some(last).filter(|&last| {
            unpacked.is_none() && nest.reductions().count_ones() > 1 && known(last).is_some_and(|size| size <= most / 2)
        });
        let (chunked, run) = (last - usize::from(whole.is_some()), whole.and_then(known).unwrap_or(1));
        let chunk = share(known(chunked), most / run);
        let (depth, columns) = (chunk * run, known(contraction.columns).map(|size| ceiling(size, width)));
        let panels = share(
            columns,
            (PANELS_BYTES * settings.machine.vector_bytes / (depth * width * size)).clamp(1, MOST_PANELS),
        );
        let is_one_block = nest.count(nest.reductions()).is(depth);
        let tiles = nest.count(contraction.rows).known().map(|rows| ceiling(rows, height));
        let waiting = (!is_one_block).then(|| share(tiles, (SUMS_BYTES / (height * panels * width * size)).max(1)));
        let packs_rows = match &nest.nodes[contraction.row_factor].kind {
            Kind::Load(place) => place.index.step(last).estimate() * size as f64 >= FAR_BYTES && panels > 2,
            _ => true,
        };
        let fuses = ty.is_float() && settings.machine.has_fma && !settings.is_strict;
        let microkernel = Microkernel {
            ty,
            height,
            width,
            lanes: settings.machine.vector_bytes / size,
            fuses,
            column_step: unpacked.unwrap_or(width),
        };
        Self {
            nest,
            contraction,
            microkernel,
            chunked,
            chunk,
            whole,
            depth,
            panels,
            waiting,
            packs_rows,
            packs_panels: !contraction.is_packed && unpacked.is_none(),
        }
    }

    /// The elements of the sums, the packed panels and the packed rows.
    fn scratch(&self) -> [i64; 3] {
        let Microkernel { height, width, .. } = self.microkernel;
        let (columns, packs_panels) = (self.panels * width, self.packs_panels);
        [
            self.waiting.unwrap_or(1) * height * columns,
            i64::from(packs_panels) * self.depth * columns,
            i64::from(self.packs_rows) * height * self.depth,
        ]
    }

    pub fn scratch_bytes(&self) -> i64 {
        self.scratch().iter().sum::<i64>() * element_size(self.microkernel.ty).unwrap_or(8)
    }

    /// Whether threads share out the panels, and not the rows. Each then reads only a part of the larger operand.
    fn shares_panels(&self) -> bool {
        self.nest.estimate(1 << self.contraction.columns) >= self.nest.estimate(self.contraction.rows)
    }

    /// The number of batches, the size that threads share out within each, and the least share.
    pub fn units(&self) -> (Form, Form, i64) {
        let Contraction { rows, columns, height, width, .. } = *self.contraction;
        let (loops, unit) = if self.shares_panels() { (1 << columns, width) } else { (rows, height) };
        (self.nest.count(self.contraction.batches(self.nest)), self.nest.count(loops), unit)
    }

    /// Builds the code for a range of [units](Blocking::units), or for all.
    pub fn emit(
        &self,
        emitter: &mut Emitter,
        rw: &mut Rewriter,
        frame: &mut Frame,
        sums: Value,
        range: Option<[Value; 2]>,
    ) -> Result<()> {
        let (nest, Microkernel { ty, height, width, .. }) = (self.nest, self.microkernel);
        let packed_panels = offset_by(rw, sums, self.scratch()[0], ty)?;
        let row_count = frame.number(rw, &nest.count(self.contraction.rows))?;
        let mut driver = Driver {
            blocking: self,
            sums,
            packed_panels,
            packed_rows: offset_by(rw, packed_panels, self.scratch()[1], ty)?,
            addresses: stack(rw, height, rw.ty(sums))?,
            row_loops: sized(rw, frame, nest, each(self.contraction.rows))?,
            row_count,
            tile_count: runs(rw, row_count, height)?,
            corner: vec![Form::default(); nest.loops.len()],
        };
        let panel_count =
            frame.number(rw, &nest.loops[self.contraction.columns].size).and_then(|size| runs(rw, size, width))?;
        let (whole, shared) =
            ([up_to(rw, driver.tile_count), up_to(rw, panel_count)], usize::from(self.shares_panels()));
        let (batch_loops, each_batch) =
            (sized(rw, frame, nest, each(self.contraction.batches(nest)))?, whole[shared][1]);
        let mut batches = frame.number(rw, &self.units().0).map(|count| up_to(rw, count))?;
        if let Some([first, last]) = range.filter(|_| !batch_loops.is_empty()) {
            batches = [rw.integer(IntOp::DivU, first, each_batch)?, rw.integer(IntOp::CeilDivU, last, each_batch)?];
        }
        for_each(rw, batches, &mut |rw, batch| {
            locate(rw, frame, &batch_loops, batch, &mut driver.corner)?;
            let (mut ranges, passed) = (whole, rw.mul(batch, each_batch)?);
            if let Some(range) = range {
                let [first, last] = range.map(|end| rw.sub(end, passed));
                ranges[shared] = [with(rw, IntOp::MaxS, first?, 0)?, rw.integer(IntOp::MinS, last?, each_batch)?];
            }
            in_runs(rw, ranges[1], self.panels, &mut |rw, panels| match self.waiting {
                Some(waiting) => {
                    in_runs(rw, ranges[0], waiting, &mut |rw, tiles| driver.block(emitter, rw, frame, panels, tiles))
                }
                None => driver.block(emitter, rw, frame, panels, ranges[0]),
            })
        })
    }

    /// The heights that tiles may have, in rising order. A tile takes the first that has room for its rows.
    fn heights(&self) -> Vec<i64> {
        let height = self.microkernel.height;
        let mut heights = match self.nest.count(self.contraction.rows).known() {
            Some(rows) => vec![rows / ceiling(rows, height), ceiling(rows, ceiling(rows, height))],
            None => vec![height / 2, height - 1, height],
        };
        heights.dedup();
        heights
    }
}

impl Driver<'_> {
    /// All the terms of some tiles.
    fn block(
        &mut self,
        emitter: &mut Emitter,
        rw: &mut Rewriter,
        frame: &mut Frame,
        panels: [Value; 2],
        tiles: [Value; 2],
    ) -> Result<()> {
        let Blocking { nest, contraction, chunked, chunk, .. } = *self.blocking;
        let (size, width, zero) = (&nest.loops[contraction.columns].size, contraction.width, rw.int(Type::I64, 0));
        let (start, limit) = (with(rw, IntOp::Mul, panels[0], width)?, frame.number(rw, size)?);
        let end = with(rw, IntOp::Mul, panels[1], width).and_then(|end| rw.integer(IntOp::MinS, end, limit))?;
        let columns = frame.length_of(rw, [start, end], size, width)?;
        self.corner[contraction.columns] = frame.bind(rw, start);
        // A sum of no terms has one block too, in which the tiles get their start and are finished.
        let has_terms = frame.are_positive(rw, each(nest.reductions()).map(|of| &nest.loops[of].size))?;
        let all_turns =
            frame.number(rw, &nest.loops[chunked].size).and_then(|size| select(rw, has_terms, size, zero))?;
        let mut loops = sized(rw, frame, nest, each(nest.reductions()).filter(|&of| of < chunked))?;
        loops.push((chunked, runs(rw, all_turns, chunk)?));
        loops.iter_mut().try_for_each(|(_, size)| with(rw, IntOp::MaxS, *size, 1).map(|least| *size = least))?;
        let count = loops.iter().try_fold(rw.int(Type::I64, 1), |all, &(_, size)| rw.mul(all, size))?;
        for_each(rw, [zero, count], &mut |rw, block| {
            locate(rw, frame, &loops, block, &mut self.corner)?;
            self.corner[chunked] = &self.corner[chunked] * &chunk.into();
            let turns = match &nest.loops[chunked].size {
                size if size.is_static() && size.is_multiple_of(chunk) && rw.known_int(has_terms).is_some() => {
                    chunk.into()
                }
                _ => {
                    let left = frame.number(rw, &self.corner[chunked]).and_then(|passed| rw.sub(all_turns, passed))?;
                    with(rw, IntOp::MinS, left, chunk).map(|turns| frame.bind(rw, turns))?
                }
            };
            let (is_first, next) = (compare(rw, CmpIPredicate::Eq, block, zero)?, with(rw, IntOp::Add, block, 1)?);
            let piece = Piece {
                panels,
                columns: columns.clone(),
                turns,
                is_first,
                is_last: compare(rw, CmpIPredicate::Eq, next, count)?,
            };
            when(rw, has_terms, &mut |rw| {
                if self.blocking.packs_panels { self.pack_panels(emitter, rw, frame, &piece) } else { Ok(()) }
            })?;
            for_each(rw, tiles, &mut |rw, tile| {
                let place = if self.blocking.waiting.is_some() { rw.sub(tile, tiles[0])? } else { zero };
                self.tile(emitter, rw, frame, &piece, [tile, place], has_terms)
            })
        })
    }

    fn term_spans(&self, piece: &Piece) -> Vec<Span> {
        let Blocking { nest, chunked, whole, .. } = *self.blocking;
        let inner = whole.map(|of| Span::new(of, nest.loops[of].size.clone()));
        [Span::new(chunked, piece.turns.clone())].into_iter().chain(inner).collect()
    }

    fn pack_panels(&self, emitter: &mut Emitter, rw: &mut Rewriter, frame: &mut Frame, piece: &Piece) -> Result<()> {
        let Blocking { nest, contraction, depth, .. } = *self.blocking;
        let Contraction { columns: of, width, column_factor, .. } = *contraction;
        let (ty, columns) = (nest.nodes[column_factor].ty, frame.number(rw, &piece.columns)?);
        let (full, rest) = (with(rw, IntOp::DivU, columns, width)?, with(rw, IntOp::RemU, columns, width)?);
        let mut pack = |rw: &mut Rewriter, frame: &mut Frame, first: Value, panels: Form, lanes: Form| {
            let (mut corner, mut spans, first) = (self.corner.clone(), self.term_spans(piece), frame.bind(rw, first));
            corner[of] = &corner[of] + &(&first * &width.into());
            let terms = spans.len();
            spans.extend([Span { of, count: panels, step: width }, Span::new(of, lanes)]);
            let factor = part(nest, &corner, &spans);
            let term =
                &(&(&first + &Form::counter(terms)) * &depth.into()) + &factor.dense_index(&Vec::from_iter(0..terms));
            let index = &(&term * &width.into()) + &Form::counter(terms + 1);
            let mut factor = factor.tabulating(column_factor, Place { buffer: frame.adopt(self.packed_panels), index });
            if let Some(turn) = Turn::of(&factor, frame.settings.machine).filter(|_| transpose::is_copy(&factor)) {
                return transpose::emit(emitter, rw, frame, &factor, turn);
            }
            // The source is read in its own order.
            if factor.loads().any(|place| place.index.step(terms + 1).estimate() > 1.0) {
                factor = factor.reordered(&Vec::from_iter([terms].into_iter().chain(0..terms).chain([terms + 1])));
            }
            sweep::emit(rw, frame, &factor, Some(terms + 1).filter(|&lane| has_plain_edges(&factor, lane)))
        };
        let (zero, panels) = (rw.int(Type::I64, 0), frame.bind(rw, full));
        pack(rw, frame, zero, panels, width.into())?;
        let size = &nest.loops[of].size;
        let is_ragged =
            if size.is_multiple_of(width) { rw.int(Type::I1, 0) } else { compare(rw, CmpIPredicate::Slt, zero, rest)? };
        when(rw, is_ragged, &mut |rw| {
            let dest = with(rw, IntOp::Mul, full, depth * width)
                .and_then(|count| offset(rw, self.packed_panels, count, ty))?;
            let (value, length) =
                (rw.int(Type::I8, 0), rw.int(Type::I64, depth * width * element_size(ty).unwrap_or(8)));
            rw.effect(llvm::intrinsics::Memset { dest, value, length, ..default() })?;
            let lanes = size.known().map_or_else(|| frame.bind(rw, rest), |size| (size % width).into());
            pack(rw, frame, full, 1.into(), lanes)
        })
    }

    /// A tile's rows against a block's panels. `place` is the tile's among those whose sums wait.
    fn tile(
        &self,
        emitter: &mut Emitter,
        rw: &mut Rewriter,
        frame: &mut Frame,
        piece: &Piece,
        [tile, place]: [Value; 2],
        has_terms: Value,
    ) -> Result<()> {
        let Blocking { nest, contraction, microkernel, .. } = *self.blocking;
        let (ty, sums_step) = (microkernel.ty, self.blocking.panels * microkernel.width);
        let next = with(rw, IntOp::Add, tile, 1)?;
        let [first, end] = [tile, next]
            .map(|tile| rw.mul(tile, self.row_count).and_then(|all| rw.integer(IntOp::DivU, all, self.tile_count)));
        let (first, end) = (first?, end?);
        let sums = with(rw, IntOp::Mul, place, microkernel.height * sums_step)
            .and_then(|count| offset(rw, self.sums, count, ty))?;
        let each_row = |rw: &mut Rewriter, frame: &mut Frame, stage: fn(Nest, &[Place]) -> Nest| {
            for_each(rw, [first, end], &mut |rw, row| {
                let mut corner = self.corner.clone();
                locate(rw, frame, &self.row_loops, row, &mut corner)?;
                let count = rw.sub(row, first).and_then(|row| with(rw, IntOp::Mul, row, sums_step))?;
                let place = Place { buffer: frame.adopt(offset(rw, sums, count, ty)?), index: Form::counter(0) };
                sweep_anyhow(
                    rw,
                    frame,
                    stage(part(nest, &corner, &[Span::new(contraction.columns, piece.columns.clone())]), &[place]),
                )
            })
        };
        let is_zero = |number: Attr| number.as_float_bits(rw.ctx) == Some(0) || number.as_int(rw.ctx) == Some(0);
        let starts_at_zero = matches!(nest.nodes[nest.accumulators[0].start], Node { kind: Kind::Number(number), .. } if is_zero(number));
        let mut continues = rw.int(Type::I1, 1);
        if starts_at_zero {
            continues = rw.integer(IntOp::Xor, piece.is_first, continues)?;
        } else {
            when(rw, piece.is_first, &mut |rw| each_row(rw, frame, starting))?;
        }
        let height = rw.sub(end, first)?;
        let given = self.arguments(rw, frame, piece)?;
        let arguments = Arguments { sums, sums_step: rw.int(Type::I64, sums_step), continues, ..given };
        when(rw, has_terms, &mut |rw| self.find_rows(rw, frame, piece, [first, end]))?;
        multiply(emitter, rw, microkernel, &self.blocking.heights(), height, arguments)?;
        when(rw, piece.is_last, &mut |rw| each_row(rw, frame, finishing))
    }

    /// Fills in the address of each row, and packs the rows if they need it. A short tile has its last row again.
    fn find_rows(&self, rw: &mut Rewriter, frame: &mut Frame, piece: &Piece, [first, end]: [Value; 2]) -> Result<()> {
        let Blocking { nest, contraction, depth, packs_rows, .. } = *self.blocking;
        let (factor, last) = (&nest.nodes[contraction.row_factor], with(rw, IntOp::Sub, end, 1)?);
        let slots = rw.int(Type::I64, self.blocking.heights().pop().unwrap_or_default());
        let slots = up_to(rw, slots);
        for_each(rw, slots, &mut |rw, slot| {
            let (mut corner, row) =
                (self.corner.clone(), rw.add(first, slot).and_then(|row| rw.integer(IntOp::MinS, row, last))?);
            locate(rw, frame, &self.row_loops, row, &mut corner)?;
            let value = match factor.place().filter(|_| !packs_rows) {
                Some(place) => frame
                    .number(rw, &place.index.substitute(&corner))
                    .and_then(|count| offset(rw, frame.pointers[place.buffer], count, factor.ty))?,
                None => {
                    let packed = with(rw, IntOp::Mul, slot, depth)
                        .and_then(|count| offset(rw, self.packed_rows, count, factor.ty))?;
                    let terms = part(nest, &corner, &self.term_spans(piece));
                    let place = Place {
                        buffer: frame.adopt(packed),
                        index: terms.dense_index(&Vec::from_iter(0..terms.loops.len())),
                    };
                    sweep_anyhow(rw, frame, terms.tabulating(contraction.row_factor, place)).map(|()| packed)?
                }
            };
            offset(rw, self.addresses, slot, Type::I64)
                .and_then(|address| rw.effect(llvm::Store { value, address, ..default() }))
        })
    }

    fn arguments(&self, rw: &mut Rewriter, frame: &Frame, piece: &Piece) -> Result<Arguments> {
        let Blocking { nest, contraction, microkernel, chunked, whole, depth, packs_rows, .. } = *self.blocking;
        let run = whole.map_or(1.into(), |of| nest.loops[of].size.clone());
        let steps = match nest.nodes[contraction.row_factor].place().filter(|_| !packs_rows) {
            Some(place) => [place.index.step(chunked), whole.map_or(default(), |of| place.index.step(of))],
            None => [run.clone(), 1.into()],
        };
        let ([runs, terms], [run_step, term_step]) = match whole {
            Some(_) => ([piece.turns.clone(), run], steps),
            None => ([1.into(), piece.turns.clone()], [default(), steps[0].clone()]),
        };
        let (mut panel, mut panel_step) = (self.packed_panels, Form::from(depth * microkernel.width));
        if let Some(place) = nest.nodes[contraction.column_factor].place().filter(|_| contraction.is_packed) {
            let terms = nest.count(nest.reductions());
            let first = &place.index.substitute(&self.corner) + &(&self.corner[contraction.columns] * &terms);
            panel = frame
                .number(rw, &first)
                .and_then(|count| offset(rw, frame.pointers[place.buffer], count, microkernel.ty))?;
            panel_step = &terms * &microkernel.width.into();
        } else if let Some(place) =
            nest.nodes[contraction.column_factor].place().filter(|_| !self.blocking.packs_panels)
        {
            let first = frame.number(rw, &place.index.substitute(&self.corner))?;
            (panel, panel_step) =
                (offset(rw, frame.pointers[place.buffer], first, microkernel.ty)?, microkernel.width.into());
        }
        let panels = rw.sub(piece.panels[1], piece.panels[0])?;
        let [panel_step, runs, run_step, terms, term_step] =
            [panel_step, runs, run_step, terms, term_step].map(|form| frame.number(rw, &form));
        let (panel_step, runs, run_step, terms, term_step) = (panel_step?, runs?, run_step?, terms?, term_step?);
        Ok(Arguments { rows: self.addresses, panel, panel_step, panels, runs, run_step, terms, term_step, ..default() })
    }
}

/// Calls the microkernel of the first of the heights that has room for `rows`.
fn multiply(
    emitter: &mut Emitter,
    rw: &mut Rewriter,
    microkernel: Microkernel,
    heights: &[i64],
    rows: Value,
    arguments: Arguments,
) -> Result<()> {
    let (height, taller) = (rw.int(Type::I64, heights[0]), &heights[1..]);
    let is_taller =
        if taller.is_empty() { rw.int(Type::I1, 0) } else { compare(rw, CmpIPredicate::Slt, height, rows)? };
    rw.if_else(is_taller, &[], &mut |rw, is_taller| {
        match is_taller {
            true => multiply(emitter, rw, microkernel, taller, rows, arguments)?,
            false => Microkernel { height: heights[0], ..microkernel }.call(emitter, rw, arguments)?,
        }
        Ok(Values::new())
    })
    .map(drop)
}

/// Sweeps a nest that has no reduction in the way that suits it.
fn sweep_anyhow(rw: &mut Rewriter, frame: &Frame, mut nest: Nest) -> Result<()> {
    nest.tidy();
    sweep::emit(rw, frame, &nest, vector_loop(&nest, frame.settings.machine, &|_| false))
}

fn ceiling(count: i64, length: i64) -> i64 {
    (count + length - 1) / length
}
