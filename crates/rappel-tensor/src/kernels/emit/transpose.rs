//! A nest whose buffers run along different loops. It goes in square blocks, and the elements of a buffer that lie
//! across the vectors are turned in registers, on their way through a little scratch memory.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::code::{call_function, for_each, in_runs, in_steps, offset, stack, with};
use super::frame::Frame;
use super::parts::{Span, origin, part};
use super::vectors::{load, shuffle, store};
use super::{Emitter, sweep};
use crate::kernels::form::Form;
use crate::kernels::nest::{Kind, Nest, Place, element_size};
use crate::kernels::schedule::{Turn, is_turned};

/// The side of a block.
const SIDE: i64 = 32;
/// Shuffles are cheapest within this many bytes of a register.
const GROUP_BYTES: i64 = 16;

pub fn emit(emitter: &mut Emitter, rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, turn: Turn) -> Result<()> {
    let others = nest.all_loops() & !(1 << turn.along | 1 << turn.across);
    let (outer, mut corner) = (frame.sizes(rw, nest, others)?, origin(nest));
    let points = frame.points(rw, nest, others)?;
    let (rows, columns) = (frame.points(rw, nest, 1 << turn.across)?, frame.points(rw, nest, 1 << turn.along)?);
    let mut scratch = Vec::new();
    for (place, ty, is_plain) in nest.accesses() {
        if is_plain && is_turned(place, ty, turn) && !is_copy(nest) {
            scratch.push(frame.adopt(stack(rw, SIDE * SIDE, ty)?));
        }
    }
    for_each(rw, points, &mut |rw, point| {
        frame.locate(rw, &outer, point, &mut corner)?;
        in_runs(rw, rows, SIDE, &mut |rw, rows| {
            in_runs(rw, columns, SIDE, &mut |rw, columns| {
                let mut spans = Vec::new();
                for (of, range) in [(turn.across, rows), (turn.along, columns)] {
                    corner[of] = frame.bind(rw, range[0]);
                    spans.push(Span::new(of, frame.length_of(rw, range, &nest.loops[of].size, SIDE)?));
                }
                block(emitter, rw, frame, part(nest, &corner, &spans), &scratch)
            })
        })
    })
}

/// Whether the nest does nothing but move elements, and so needs no scratch memory.
pub fn is_copy(nest: &Nest) -> bool {
    let ([only], [store]) = (&nest.nodes[..], &nest.stores[..]) else { return false };
    let Kind::Load(source) = &only.kind else { return false };
    let [from, to] = [source, &store.place].map(|place| nest.loops_where(|of| place.index.step(of).is(1)));
    from.is_power_of_two() && to.is_power_of_two() && from != to
}

/// The block's first loop goes across the vectors, and its second along them.
fn block(emitter: &mut Emitter, rw: &mut Rewriter, frame: &Frame, mut nest: Nest, scratch: &[usize]) -> Result<()> {
    let (sizes, turn) = ([0, 1].map(|of| nest.loops[of].size.clone()), Turn { across: 0, along: 1 });
    let mut copy = |rw: &mut Rewriter, source: &Place, target: &Place, ty: Type| {
        // The source's rows are along this loop.
        let row = usize::from(source.index.step(1).is(1));
        let mut arguments = Values::new();
        for (place, down) in [(source, 1 - row), (target, row)] {
            arguments.push(frame.address(rw, place.buffer, &place.index.start(), ty)?);
            arguments.push(frame.number(rw, &place.index.step(down))?);
        }
        arguments.extend([frame.number(rw, &sizes[1 - row])?, frame.number(rw, &sizes[row])?]);
        call(emitter, rw, ty, &arguments)
    };
    if let (Some(source), []) = (nest.nodes[0].place(), scratch) {
        return copy(rw, source, &nest.stores[0].place, nest.nodes[0].ty);
    }
    let index = Form::flat([(Form::counter(0), &SIDE.into()), (Form::counter(1), &SIDE.into())]);
    let (mut rooms, mut later) = (scratch.iter().map(|&buffer| Place { buffer, index: index.clone() }), Vec::new());
    for node in &mut nest.nodes {
        if let Kind::Load(place) = &mut node.kind
            && let Some(room) = is_turned(place, node.ty, turn).then(|| rooms.next()).flatten()
        {
            copy(rw, place, &room, node.ty)?;
            *place = room;
        }
    }
    for store in &mut nest.stores {
        let ty = nest.nodes[store.value].ty;
        if let Some(room) = is_turned(&store.place, ty, turn).then(|| rooms.next()).flatten() {
            later.push((room.clone(), std::mem::replace(&mut store.place, room), ty));
        }
    }
    sweep::emit(rw, frame, nest, Some(turn.along))?;
    later.iter().try_for_each(|(room, place, ty)| copy(rw, room, place, *ty))
}

/// Calls the function that copies a matrix into its transpose. It takes each one's address and the step between its rows,
/// and then the source's rows and columns.
fn call(emitter: &mut Emitter, rw: &mut Rewriter, ty: Type, arguments: &[Value]) -> Result<()> {
    let size = element_size(ty);
    let (lanes, ty) = (emitter.settings.machine.vector_bytes / size, if size == 4 { Type::F32 } else { Type::F64 });
    let types: Types = arguments.iter().map(|&argument| rw.ty(argument)).collect();
    let callee = emitter.function(rw, &format!("transpose.{size}.{lanes}"), &types, |_, rw, given| {
        let [source, target] = [0, 2].map(|at| Matrix { first: given[at], step: given[at + 1], ty });
        let (rows, columns, zero) = (given[4], given[5], rw.int(Type::I64, 0));
        let (full_rows, full_columns) = (with(rw, IntOp::And, rows, -lanes)?, with(rw, IntOp::And, columns, -lanes)?);
        let mut squares = |side: i64, rows: [Value; 2], columns: [Value; 2]| {
            in_steps(rw, rows, side, &mut |rw, row| {
                in_steps(rw, columns, side, &mut |rw, column| source.turn_square(rw, target, [row, column], side))
            })
        };
        squares(lanes, [zero, full_rows], [zero, full_columns])?;
        squares(1, [zero, full_rows], [full_columns, columns])?;
        squares(1, [full_rows, rows], [zero, columns])
    })?;
    call_function(rw, callee, arguments)
}

#[derive(Clone, Copy)]
struct Matrix {
    first: Value,
    /// From one row to the next.
    step: Value,
    ty: Type,
}

impl Matrix {
    /// The address of each row of the square that starts at this row and column.
    fn square(self, rw: &mut Rewriter, [row, column]: [Value; 2], side: i64) -> Result<Vec<Value>> {
        let count = rw.mul(row, self.step).and_then(|count| rw.add(count, column))?;
        let corner = offset(rw, self.first, count, self.ty)?;
        let address = |row| with(rw, IntOp::Mul, self.step, row).and_then(|count| offset(rw, corner, count, self.ty));
        (0..side).map(address).collect()
    }

    /// Copies one square to its place in the transpose.
    fn turn_square(self, rw: &mut Rewriter, target: Self, [row, column]: [Value; 2], side: i64) -> Result<()> {
        let from = self.square(rw, [row, column], side)?;
        let rows = from.into_iter().map(|address| load(rw, address, self.ty, side)).collect::<Result<Vec<_>>>()?;
        let columns = transposed(rw, &rows, GROUP_BYTES / element_size(self.ty))?;
        let to = target.square(rw, [column, row], side)?;
        columns.into_iter().zip(to).try_for_each(|(vector, address)| store(rw, vector, address))
    }
}

/// Transposes each square of `group` lanes where it is, and then the squares among themselves.
fn transposed(rw: &mut Rewriter, rows: &[Value], group: i64) -> Result<Vec<Value>> {
    let (lanes, mut result) = (rows.len() as i64, Vec::new());
    for rows in rows.chunks(group as usize) {
        result.extend(interleaved(rw, rows.to_vec(), 1, lanes)?);
    }
    for first in 0..group.min(lanes) as usize {
        let rows = result[first..].iter().step_by(group as usize).copied().collect();
        for (old, new) in result[first..].iter_mut().step_by(group as usize).zip(interleaved(rw, rows, group, lanes)?) {
            *old = new;
        }
    }
    Ok(result)
}

/// Transposes squares whose elements are `unit` lanes each, by dealing each row out in turns with the one half way down.
fn interleaved(rw: &mut Rewriter, mut rows: Vec<Value>, unit: i64, lanes: i64) -> Result<Vec<Value>> {
    let (half, span) = (rows.len() / 2, unit * rows.len() as i64);
    for _ in 0..rows.len().ilog2() {
        let row = |position: usize| {
            let lane = |lane: i64| {
                let (start, element) = (lane - lane % span + position as i64 % 2 * span / 2, lane % span / unit);
                element % 2 * lanes + start + element / 2 * unit + lane % unit
            };
            shuffle(rw, rows[position / 2], rows[half + position / 2], (0..lanes).map(lane))
        };
        rows = (0..rows.len()).map(row).collect::<Result<_>>()?;
    }
    Ok(rows)
}
