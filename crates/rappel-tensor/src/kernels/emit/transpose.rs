//! A nest whose buffers run along different loops. It goes in square blocks, and the elements of a buffer that lie
//! across the vectors are turned in registers, on their way through a little scratch memory.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::super::form::{Form, each};
use super::super::nest::{Kind, Nest, Place, element_size};
use super::super::schedule::{Turn, is_turned};
use super::values::{load, shuffle, store};
use super::{
    Emitter, Frame, Span, call_function, for_each, in_runs, locate, offset, part, repeat, sized, stack, sweep, up_to,
    with,
};

/// The side of a block.
const SIDE: i64 = 32;
/// Shuffles are cheapest within this many bytes of a register.
const GROUP_BYTES: i64 = 16;

pub fn emit(emitter: &mut Emitter, rw: &mut Rewriter, frame: &mut Frame, nest: &Nest, turn: Turn) -> Result<()> {
    let others = nest.all_loops() & !(1 << turn.along | 1 << turn.across);
    let (outer, mut corner) = (sized(rw, frame, nest, each(others))?, vec![Form::default(); nest.loops.len()]);
    let mut whole = |count: &Form| frame.number(rw, count).map(|count| up_to(rw, count));
    let (points, rows, columns) =
        (whole(&nest.count(others))?, whole(&nest.loops[turn.across].size)?, whole(&nest.loops[turn.along].size)?);
    let turned =
        nest.accesses().filter(|&(place, ty, is_plain)| is_plain && !is_copy(nest) && is_turned(place, ty, turn));
    let scratch = turned
        .map(|(_, ty, _)| stack(rw, SIDE * SIDE, ty).map(|room| frame.adopt(room)))
        .collect::<Result<Vec<_>>>()?;
    for_each(rw, points, &mut |rw, point| {
        locate(rw, frame, &outer, point, &mut corner)?;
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
    let along = |place: &Place| each(nest.all_loops()).filter(|&of| place.index.step(of).is(1)).collect::<Vec<_>>();
    matches!((&along(source)[..], &along(&store.place)[..]), ([from], [to]) if from != to)
}

/// The block's first loop goes across the vectors, and its second along them.
fn block(emitter: &mut Emitter, rw: &mut Rewriter, frame: &Frame, mut nest: Nest, scratch: &[usize]) -> Result<()> {
    let (sizes, turn) = ([0, 1].map(|of| nest.loops[of].size.clone()), Turn { across: 0, along: 1 });
    let mut copy = |rw: &mut Rewriter, source: &Place, target: &Place, ty: Type| {
        // The source's rows are along this loop.
        let row = usize::from(source.index.step(1).is(1));
        let mut arguments = Values::new();
        for (place, down) in [(source, 1 - row), (target, row)] {
            let first = frame.number(rw, &place.index.without(!0))?;
            arguments.extend([
                offset(rw, frame.pointers[place.buffer], first, ty)?,
                frame.number(rw, &place.index.step(down))?,
            ]);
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
    sweep::emit(rw, frame, &nest, Some(turn.along))?;
    later.iter().try_for_each(|(room, place, ty)| copy(rw, room, place, *ty))
}

/// Calls the function that copies a matrix into its transpose. It takes each one's address and the step between its rows,
/// and then the source's rows and columns.
fn call(emitter: &mut Emitter, rw: &mut Rewriter, ty: Type, arguments: &[Value]) -> Result<()> {
    let size = element_size(ty).unwrap_or(8);
    let (lanes, ty) = (emitter.settings.machine.vector_bytes / size, if size == 4 { Type::F32 } else { Type::F64 });
    let types: Types = arguments.iter().map(|&argument| rw.ty(argument)).collect();
    let callee = emitter.function(rw, &format!("transpose.{size}.{lanes}"), &types, |_, rw, given| {
        let &[source, source_step, target, target_step, rows, columns] = given else { return Ok(()) };
        let squares = |rw: &mut Rewriter, side: i64, rows: [Value; 2], columns: [Value; 2]| {
            repeat(rw, rows, side, &[], &mut |rw, row, _| {
                repeat(rw, columns, side, &[], &mut |rw, column, _| {
                    let starts = |rw: &mut Rewriter, base: Value, step: Value, row: Value, column: Value| {
                        let first = rw
                            .mul(row, step)
                            .and_then(|count| rw.add(count, column))
                            .and_then(|count| offset(rw, base, count, ty))?;
                        (0..side)
                            .map(|row| with(rw, IntOp::Mul, step, row).and_then(|count| offset(rw, first, count, ty)))
                            .collect::<Result<Vec<_>>>()
                    };
                    let from = starts(rw, source, source_step, row, column)?;
                    let vectors =
                        from.into_iter().map(|address| load(rw, address, ty, side)).collect::<Result<Vec<_>>>()?;
                    let (vectors, to) =
                        (transposed(rw, &vectors, GROUP_BYTES / size)?, starts(rw, target, target_step, column, row)?);
                    vectors
                        .into_iter()
                        .zip(to)
                        .try_for_each(|(vector, address)| store(rw, vector, address))
                        .map(|()| Values::new())
                })
            })
        };
        let (zero, full_rows, full_columns) =
            (rw.int(Type::I64, 0), with(rw, IntOp::And, rows, -lanes)?, with(rw, IntOp::And, columns, -lanes)?);
        squares(rw, lanes, [zero, full_rows], [zero, full_columns])?;
        squares(rw, 1, [zero, full_rows], [full_columns, columns])?;
        squares(rw, 1, [full_rows, rows], [zero, columns]).map(drop)
    })?;
    call_function(rw, callee, arguments)
}

/// Transposes each square of `group` lanes where it is, and then the squares among themselves.
fn transposed(rw: &mut Rewriter, rows: &[Value], group: i64) -> Result<Vec<Value>> {
    let (lanes, mut result) = (rows.len() as i64, Vec::new());
    for rows in rows.chunks(group as usize) {
        result.extend(interleaved(rw, rows.to_vec(), 1, lanes)?);
    }
    for first in 0..group.min(lanes) as usize {
        let rows = result[first..].iter().step_by(group as usize).copied().collect();
        result[first..]
            .iter_mut()
            .step_by(group as usize)
            .zip(interleaved(rw, rows, group, lanes)?)
            .for_each(|(old, new)| *old = new);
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
