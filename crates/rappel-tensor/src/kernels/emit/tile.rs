//! The loops of a contraction over its [blocks](super::blocking) and tiles, with the packing that those need.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::llvm;
use rappel_passes::Rewriter;

use super::blocking::{Blocking, Columns, Terms};
use super::code::{compare, either, for_each, in_runs, offset, offset_by, runs, select, stack, up_to, with};
use super::frame::{Frame, Sizes};
use super::microkernel::{Arguments, Microkernel};
use super::parts::{Span, finishing, origin, part, starting};
use super::{Emitter, sweep, transpose};
use crate::build::when;
use crate::kernels::contraction::Contraction;
use crate::kernels::form::Form;
use crate::kernels::nest::{Kind, Nest, Place, element_size};
use crate::kernels::schedule::{Turn, has_plain_edges, vector_loop};

/// What the code of one contraction has at hand.
struct Driver<'d, 'e> {
    emitter: &'d mut Emitter<'e>,
    frame: &'d mut Frame,
    blocking: &'d Blocking<'d>,
    sums: Value,
    packed_panels: Value,
    packed_rows: Value,
    /// The array of the addresses of a tile's rows.
    addresses: Value,
    row_loops: Sizes,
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
    /// Whether the whole sum has any.
    has_terms: Value,
    is_first: Value,
    is_last: Value,
}

/// Builds the code for a range of [units](super::threads::Share), or for all.
pub fn emit(
    emitter: &mut Emitter,
    rw: &mut Rewriter,
    frame: &mut Frame,
    blocking: &Blocking,
    scratch: Value,
    units: Option<[Value; 2]>,
) -> Result<()> {
    let Blocking { nest, contraction, microkernel: Microkernel { ty, height, .. }, .. } = *blocking;
    let packed_panels = offset_by(rw, scratch, blocking.scratch().sums, ty)?;
    let row_count = frame.number(rw, &nest.count(contraction.rows))?;
    let mut driver = Driver {
        blocking,
        sums: scratch,
        packed_panels,
        packed_rows: offset_by(rw, packed_panels, blocking.scratch().panels, ty)?,
        addresses: stack(rw, height, rw.ty(scratch))?,
        row_loops: frame.sizes(rw, nest, contraction.rows)?,
        row_count,
        tile_count: runs(rw, row_count, height)?,
        corner: origin(nest),
        emitter,
        frame,
    };
    driver.batches(rw, units)
}

impl Driver<'_, '_> {
    fn batches(&mut self, rw: &mut Rewriter, units: Option<[Value; 2]>) -> Result<()> {
        let Blocking { nest, contraction, .. } = *self.blocking;
        let columns = self.frame.number(rw, &nest.loops[contraction.columns].size)?;
        let panel_count = runs(rw, columns, contraction.width)?;
        let (all_tiles, all_panels) = (up_to(rw, self.tile_count), up_to(rw, panel_count));
        let shares_panels = contraction.shares_panels(nest);
        let each_batch = if shares_panels { panel_count } else { self.tile_count };
        let loops = self.frame.sizes(rw, nest, contraction.batches(nest))?;
        let mut batches = self.frame.points(rw, nest, contraction.batches(nest))?;
        if let Some([first, last]) = units.filter(|_| !loops.is_empty()) {
            batches = [rw.integer(IntOp::DivU, first, each_batch)?, rw.integer(IntOp::CeilDivU, last, each_batch)?];
        }
        for_each(rw, batches, &mut |rw, batch| {
            self.frame.locate(rw, &loops, batch, &mut self.corner)?;
            let passed = rw.mul(batch, each_batch)?;
            let Some([first, last]) = units else { return self.batch(rw, all_tiles, all_panels) };
            let (first, last) = (rw.sub(first, passed)?, rw.sub(last, passed)?);
            let own = [with(rw, IntOp::MaxS, first, 0)?, rw.integer(IntOp::MinS, last, each_batch)?];
            if shares_panels { self.batch(rw, all_tiles, own) } else { self.batch(rw, own, all_panels) }
        })
    }

    fn batch(&mut self, rw: &mut Rewriter, tiles: [Value; 2], panels: [Value; 2]) -> Result<()> {
        in_runs(rw, panels, self.blocking.panels, &mut |rw, panels| match self.blocking.waiting {
            Some(waiting) => in_runs(rw, tiles, waiting, &mut |rw, tiles| self.all_terms(rw, tiles, panels)),
            None => self.all_terms(rw, tiles, panels),
        })
    }

    /// Some tiles against one block of panels, for each block of terms.
    fn all_terms(&mut self, rw: &mut Rewriter, tiles: [Value; 2], panels: [Value; 2]) -> Result<()> {
        let Blocking { nest, terms: Terms { chunked, chunk, .. }, .. } = *self.blocking;
        let (zero, columns) = (rw.int(Type::I64, 0), self.enter_panels(rw, panels)?);
        let has_terms = self.frame.has_points(rw, nest, nest.reductions())?;
        let size = &nest.loops[chunked].size;
        let all_turns = self.frame.number(rw, size).and_then(|size| select(rw, has_terms, size, zero))?;
        let mut loops = self.frame.sizes(rw, nest, nest.reductions() & ((1 << chunked) - 1))?;
        loops.push((chunked, runs(rw, all_turns, chunk)?));
        // A sum of no terms has one block too, in which the tiles get their start and are finished.
        for (_, size) in &mut loops {
            *size = with(rw, IntOp::MaxS, *size, 1)?;
        }
        let count = loops.iter().try_fold(rw.int(Type::I64, 1), |all, &(_, size)| rw.mul(all, size))?;
        for_each(rw, [zero, count], &mut |rw, block| {
            self.frame.locate(rw, &loops, block, &mut self.corner)?;
            self.corner[chunked] = &self.corner[chunked] * &chunk.into();
            let turns = if size.is_multiple_of(chunk) && rw.known_int(has_terms).is_some() {
                chunk.into()
            } else {
                let left = self.frame.number(rw, &self.corner[chunked]).and_then(|passed| rw.sub(all_turns, passed))?;
                with(rw, IntOp::MinS, left, chunk).map(|turns| self.frame.bind(rw, turns))?
            };
            let is_first = compare(rw, CmpIPredicate::Eq, block, zero)?;
            let is_last =
                with(rw, IntOp::Add, block, 1).and_then(|next| compare(rw, CmpIPredicate::Eq, next, count))?;
            self.piece(rw, tiles, &Piece { panels, columns: columns.clone(), turns, has_terms, is_first, is_last })
        })
    }

    /// Moves the corner to the first of these panels, and gives how many columns they have.
    fn enter_panels(&mut self, rw: &mut Rewriter, [first, end]: [Value; 2]) -> Result<Form> {
        let Contraction { columns, width, .. } = *self.blocking.contraction;
        let size = &self.blocking.nest.loops[columns].size;
        let (start, limit) = (with(rw, IntOp::Mul, first, width)?, self.frame.number(rw, size)?);
        let end = with(rw, IntOp::Mul, end, width).and_then(|end| rw.integer(IntOp::MinS, end, limit))?;
        let count = self.frame.length_of(rw, [start, end], size, width)?;
        self.corner[columns] = self.frame.bind(rw, start);
        Ok(count)
    }

    fn piece(&mut self, rw: &mut Rewriter, tiles: [Value; 2], piece: &Piece) -> Result<()> {
        if self.blocking.columns == Columns::Packed {
            when(rw, piece.has_terms, &mut |rw| self.pack_panels(rw, piece))?;
        }
        for_each(rw, tiles, &mut |rw, tile| {
            let place = if self.blocking.waiting.is_some() { rw.sub(tile, tiles[0])? } else { rw.int(Type::I64, 0) };
            self.tile(rw, piece, tile, place)
        })
    }

    fn term_spans(&self, piece: &Piece) -> Vec<Span> {
        let Terms { chunked, whole, .. } = self.blocking.terms;
        let inner = whole.map(|of| Span::whole(self.blocking.nest, of));
        [Span::new(chunked, piece.turns.clone())].into_iter().chain(inner).collect()
    }

    /// The last panel may be ragged, and is then filled up with zeros.
    fn pack_panels(&mut self, rw: &mut Rewriter, piece: &Piece) -> Result<()> {
        let Blocking { nest, contraction, microkernel: Microkernel { ty, width, .. }, terms, .. } = *self.blocking;
        let (size, columns) = (&nest.loops[contraction.columns].size, self.frame.number(rw, &piece.columns)?);
        let (full, rest) = (with(rw, IntOp::DivU, columns, width)?, with(rw, IntOp::RemU, columns, width)?);
        let (zero, panels) = (rw.int(Type::I64, 0), self.frame.bind(rw, full));
        self.pack(rw, piece, zero, panels, width.into())?;
        if size.is_multiple_of(width) {
            return Ok(());
        }
        let is_ragged = compare(rw, CmpIPredicate::Slt, zero, rest)?;
        when(rw, is_ragged, &mut |rw| {
            let dest = with(rw, IntOp::Mul, full, terms.depth * width)
                .and_then(|count| offset(rw, self.packed_panels, count, ty))?;
            let (value, length) = (rw.int(Type::I8, 0), rw.int(Type::I64, terms.depth * width * element_size(ty)));
            rw.effect(llvm::intrinsics::Memset { dest, value, length, ..default() })?;
            let lanes = size.known().map_or_else(|| self.frame.bind(rw, rest), |size| (size % width).into());
            self.pack(rw, piece, full, 1.into(), lanes)
        })
    }

    /// Packs `lanes` columns of each of some panels, from the block's panel `first` on.
    fn pack(&mut self, rw: &mut Rewriter, piece: &Piece, first: Value, panels: Form, lanes: Form) -> Result<()> {
        let Blocking { nest, terms: Terms { depth, .. }, .. } = *self.blocking;
        let Contraction { columns: of, width, column_factor, .. } = *self.blocking.contraction;
        let (mut corner, mut spans, first) = (self.corner.clone(), self.term_spans(piece), self.frame.bind(rw, first));
        corner[of] = &corner[of] + &(&first * &width.into());
        // The loops of the terms are followed by these two.
        let (panel, lane) = (spans.len(), spans.len() + 1);
        spans.extend([Span { of, count: panels, step: width }, Span::new(of, lanes)]);
        let factor = part(nest, &corner, &spans);
        let index = Form::flat([
            (&first + &Form::counter(panel), &Form::from(1)),
            (factor.row_major_index((1 << panel) - 1), &depth.into()),
            (Form::counter(lane), &width.into()),
        ]);
        let mut factor =
            factor.tabulating(column_factor, Place { buffer: self.frame.adopt(self.packed_panels), index });
        if let Some(turn) = Turn::of(&factor, self.frame.settings.machine).filter(|_| transpose::is_copy(&factor)) {
            return transpose::emit(self.emitter, rw, self.frame, &factor, turn);
        }
        // The source is read in its own order.
        if factor.loads().any(|place| place.index.step(lane).estimate() > 1.0) {
            factor = factor.reordered(&Vec::from_iter([panel].into_iter().chain(0..panel).chain([lane])));
        }
        let vector = has_plain_edges(&factor, lane).then_some(lane);
        sweep::emit(rw, self.frame, factor, vector)
    }

    /// A tile's rows against a block's panels. `place` is the tile's among those whose sums wait.
    fn tile(&mut self, rw: &mut Rewriter, piece: &Piece, tile: Value, place: Value) -> Result<()> {
        let Microkernel { ty, height, .. } = self.blocking.microkernel;
        let next = with(rw, IntOp::Add, tile, 1)?;
        let rows @ [first, end] = [self.first_row(rw, tile)?, self.first_row(rw, next)?];
        let sums = with(rw, IntOp::Mul, place, height * self.sums_step())
            .and_then(|count| offset(rw, self.sums, count, ty))?;
        let mut continues = rw.int(Type::I1, 1);
        if starts_at_zero(rw.ctx, self.blocking.nest) {
            continues = rw.integer(IntOp::Xor, piece.is_first, continues)?;
        } else {
            when(rw, piece.is_first, &mut |rw| self.each_row(rw, piece, rows, sums, starting))?;
        }
        let height = rw.sub(end, first)?;
        let arguments = self.arguments(rw, piece, sums, continues)?;
        when(rw, piece.has_terms, &mut |rw| self.find_rows(rw, piece, rows))?;
        self.multiply(rw, &self.blocking.heights(), height, arguments)?;
        when(rw, piece.is_last, &mut |rw| self.each_row(rw, piece, rows, sums, finishing))
    }

    /// The rows are dealt out to the tiles evenly.
    fn first_row(&self, rw: &mut Rewriter, tile: Value) -> Result<Value> {
        rw.mul(tile, self.row_count).and_then(|all| rw.integer(IntOp::DivU, all, self.tile_count))
    }

    /// From the sums of one row to those of the next.
    fn sums_step(&self) -> i64 {
        self.blocking.panels * self.blocking.microkernel.width
    }

    /// Does one stage of the reduction for the rows of a tile, whose sums are at `sums`.
    fn each_row(
        &mut self,
        rw: &mut Rewriter,
        piece: &Piece,
        rows: [Value; 2],
        sums: Value,
        stage: fn(Nest, &[Place]) -> Nest,
    ) -> Result<()> {
        let Blocking { nest, contraction, microkernel, .. } = *self.blocking;
        for_each(rw, rows, &mut |rw, row| {
            let corner = self.corner_of(rw, row)?;
            let count = rw.sub(row, rows[0]).and_then(|row| with(rw, IntOp::Mul, row, self.sums_step()))?;
            let buffer = self.frame.adopt(offset(rw, sums, count, microkernel.ty)?);
            let row = part(nest, &corner, &[Span::new(contraction.columns, piece.columns.clone())]);
            self.sweep(rw, stage(row, &[Place { buffer, index: Form::counter(0) }]))
        })
    }

    /// The counters of a row's first point in the work in hand.
    fn corner_of(&mut self, rw: &mut Rewriter, row: Value) -> Result<Vec<Form>> {
        let mut corner = self.corner.clone();
        self.frame.locate(rw, &self.row_loops, row, &mut corner).map(|()| corner)
    }

    /// Fills in the address of each row, and packs the rows if they need it. A short tile has its last row again.
    fn find_rows(&mut self, rw: &mut Rewriter, piece: &Piece, [first, end]: [Value; 2]) -> Result<()> {
        let last = with(rw, IntOp::Sub, end, 1)?;
        let tallest = rw.int(Type::I64, self.blocking.heights().into_iter().fold(1, i64::max));
        let slots = up_to(rw, tallest);
        for_each(rw, slots, &mut |rw, slot| {
            let row = rw.add(first, slot).and_then(|row| rw.integer(IntOp::MinS, row, last))?;
            let corner = self.corner_of(rw, row)?;
            let value = match self.blocking.rows {
                Some(place) => self.address(rw, place.buffer, &place.index.substitute(&corner))?,
                None => self.pack_row(rw, piece, &corner, slot)?,
            };
            let address = offset(rw, self.addresses, slot, Type::I64)?;
            rw.effect(llvm::Store { value, address, ..default() })
        })
    }

    /// Gives the address of the packed row.
    fn pack_row(&mut self, rw: &mut Rewriter, piece: &Piece, corner: &[Form], slot: Value) -> Result<Value> {
        let Blocking { nest, contraction, microkernel, terms, .. } = *self.blocking;
        let packed = with(rw, IntOp::Mul, slot, terms.depth)
            .and_then(|count| offset(rw, self.packed_rows, count, microkernel.ty))?;
        let row = part(nest, corner, &self.term_spans(piece));
        let place = Place { buffer: self.frame.adopt(packed), index: row.row_major_index(row.all_loops()) };
        self.sweep(rw, row.tabulating(contraction.row_factor, place)).map(|()| packed)
    }

    fn address(&self, rw: &mut Rewriter, buffer: usize, index: &Form) -> Result<Value> {
        self.frame.address(rw, buffer, index, self.blocking.microkernel.ty)
    }

    /// The address of the block's first panel, and the step to the next.
    fn first_panel(&self, rw: &mut Rewriter) -> Result<(Value, Form)> {
        let Blocking { nest, contraction, terms, .. } = *self.blocking;
        let width = Form::from(contraction.width);
        Ok(match self.blocking.columns {
            Columns::Ready(Place { buffer, index }) => {
                let all_terms = nest.count(nest.reductions());
                let first = &index.substitute(&self.corner) + &(&self.corner[contraction.columns] * &all_terms);
                (self.address(rw, *buffer, &first)?, &all_terms * &width)
            }
            Columns::InPlace(Place { buffer, index }, _) => {
                (self.address(rw, *buffer, &index.substitute(&self.corner))?, width)
            }
            Columns::Packed => (self.packed_panels, &width * &terms.depth.into()),
        })
    }

    fn arguments(&self, rw: &mut Rewriter, piece: &Piece, sums: Value, continues: Value) -> Result<Arguments> {
        let Blocking { nest, rows, terms: Terms { chunked, whole, .. }, .. } = *self.blocking;
        // What a turn of a loop adds to a row's address, given what it adds in a packed one.
        let step = |of: usize, packed: &Form| rows.map_or(packed.clone(), |place| place.index.step(of));
        let (one, turns) = (Form::from(1), &piece.turns);
        let (runs, run_step, terms, term_step) = match whole {
            Some(of) => (turns, step(chunked, &nest.loops[of].size), &nest.loops[of].size, step(of, &one)),
            None => (&one, default(), turns, step(chunked, &one)),
        };
        let (panel, panel_step) = self.first_panel(rw)?;
        Ok(Arguments {
            rows: self.addresses,
            panel,
            panels: rw.sub(piece.panels[1], piece.panels[0])?,
            panel_step: self.frame.number(rw, &panel_step)?,
            runs: self.frame.number(rw, runs)?,
            run_step: self.frame.number(rw, &run_step)?,
            terms: self.frame.number(rw, terms)?,
            term_step: self.frame.number(rw, &term_step)?,
            sums,
            sums_step: rw.int(Type::I64, self.sums_step()),
            continues,
        })
    }

    /// Calls the microkernel of the first of the heights that has room for `rows`.
    fn multiply(&mut self, rw: &mut Rewriter, heights: &[i64], rows: Value, arguments: Arguments) -> Result<()> {
        let (microkernel, taller) = (Microkernel { height: heights[0], ..self.blocking.microkernel }, &heights[1..]);
        if taller.is_empty() {
            return microkernel.call(self.emitter, rw, arguments);
        }
        let height = rw.int(Type::I64, microkernel.height);
        let is_taller = compare(rw, CmpIPredicate::Slt, height, rows)?;
        either(rw, is_taller, &mut |rw, is_taller| match is_taller {
            true => self.multiply(rw, taller, rows, arguments),
            false => microkernel.call(self.emitter, rw, arguments),
        })
    }

    /// Sweeps a nest that has no reduction in the way that suits it.
    fn sweep(&self, rw: &mut Rewriter, mut nest: Nest) -> Result<()> {
        nest.tidy();
        let vector = vector_loop(&nest, self.frame.settings.machine, &|_| false);
        sweep::emit(rw, self.frame, nest, vector)
    }
}

fn starts_at_zero(ctx: &Context, nest: &Nest) -> bool {
    let Kind::Number(start) = nest.nodes[nest.accumulators[0].start].kind else { return false };
    start.as_float_bits(ctx) == Some(0) || start.as_int(ctx) == Some(0)
}
