//! The vector dialect's ops on memory.

use crate::generator::{Generator, Machine, Recipe, Value};
use crate::memrefs::{is_inside, memref, position, written};
use crate::scalars::binary;
use crate::types::{Element, Extent, I1, Type, list};
use crate::vectors::{perhaps_masked, permutation, permuted, projection, shifted};

pub const RECIPES: &[Recipe] = &[row_access, gather, transfer, transfer];

/// MLIR 22 takes the elements of a row to be next to each other, and packed as in a vector.
fn has_plain_rows(ty: Type) -> bool {
    let last = ty.layout.and_then(|layout| layout.strides.last());
    last == Some(&Extent { value: 1, is_static: true }) && ty.element.bits().is_multiple_of(8)
}

fn row_access(g: &mut Generator) -> Option<Value> {
    let base = Some(memref(g)).filter(|base| has_plain_rows(base.ty) || !g.is_portable)?;
    let (length, outer) = base.ty.shape.split_last()?;
    let ty = base.ty.element.shaped(&[g.rng.usize(1..=*length)]);
    let start: Vec<_> = outer.iter().chain(&[length - ty.count() + 1]).map(|&room| g.index_below(room)).collect();
    let (place, mask, row) = (format!("{base}[{}]", list(&start)), g.any(ty.with(I1)), g.any(ty));
    let types = format!("{}, {}, {ty}", base.ty, mask.ty);
    let along =
        move |m: &Machine, lane: usize| shifted(&m.indices(&start), &[vec![0; outer.len()], vec![lane]].concat());
    let is_packed = g.rng.bool();
    // Each lane that is on, with how far along the row its element is.
    let active = move |m: &Machine| -> Vec<(usize, usize)> {
        let lanes = (0..ty.count()).filter(|&lane| m.at(mask, &[lane]) == 1);
        lanes.enumerate().map(|(rank, lane)| (lane, if is_packed { rank } else { lane })).collect()
    };
    if g.rng.bool() {
        let name = if is_packed { "expandload" } else { "maskedload" };
        return Some(g.op(format!("vector.{name} {place}, {mask}, {row} : {types} into {ty}"), ty, move |m| {
            let mut lanes = m.lanes(row);
            active(m).into_iter().for_each(|(lane, distance)| lanes[lane] = m.read(base, &along(m, distance)));
            lanes
        }));
    }
    let name = if is_packed { "compressstore" } else { "maskedstore" };
    g.effect(format!("vector.{name} {place}, {mask}, {row} : {types}"), move |m| {
        active(m).into_iter().for_each(|(lane, distance)| m.write(base, &along(m, distance), m.at(row, &[lane])))
    });
    written(g, base)
}

/// One that may run over the end of the memref, along any of its dimensions.
fn transfer(g: &mut Generator) -> Option<Value> {
    let base = Some(memref(g)).filter(|base| has_plain_rows(base.ty) || !g.is_portable)?;
    let rank = base.ty.shape.len();
    let order = if g.is_portable { (0..rank).collect() } else { permutation(g, rank) };
    let order = order[g.rng.usize(..rank)..].to_vec();
    let (ty, start) = (base.ty.element.shaped(&g.shape(order.len())), position(g, base));
    let (place, attrs) =
        (format!("{base}[{}]", list(&start)), format!("{{permutation_map = {}}}", projection(rank, &order)));
    // A mask's dimensions are in the memref's order.
    let mut ascending: Vec<_> = (0..order.len()).collect();
    ascending.sort_by_key(|&dimension| order[dimension]);
    let space = ty.element.shaped(&permuted(ty.shape, &ascending));
    let reach = move |m: &Machine, at: &[usize]| {
        let mut position = m.indices(&start);
        order.iter().zip(at).for_each(|(&dimension, index)| position[dimension] += index);
        Some(position).filter(|position| is_inside(base.ty, position))
    };
    if g.rng.bool() {
        let padding = g.any(ty.element.scalar());
        let text = format!("vector.transfer_read {place}, {padding} {attrs} : {}, {ty}", base.ty);
        let (text, is_on) = perhaps_masked(g, text, space, Some(ty));
        return Some(g.tabulate(text, ty, move |m, at| {
            let position = reach(m, at).filter(|_| is_on(m, &permuted(at, &ascending)));
            position.map_or(m.scalar(padding), |position| m.read(base, &position))
        }));
    }
    let value = g.any(ty);
    let text = format!("vector.transfer_write {value}, {place} {attrs} : {ty}, {}", base.ty);
    let (text, is_on) = perhaps_masked(g, text, space, None);
    g.effect(text, move |m| {
        for at in ty.positions() {
            let position = reach(m, &at).filter(|_| is_on(m, &permuted(&at, &ascending)));
            position.into_iter().for_each(|position| m.write(base, &position, m.at(value, &at)));
        }
    });
    written(g, base)
}

fn gather(g: &mut Generator) -> Option<Value> {
    let base =
        Some(memref(g)).filter(|base| base.ty.shape.len() == 1 && (has_plain_rows(base.ty) || !g.is_portable))?;
    let (ty, first) = (base.ty.element.shaped(&g.shape(1)), g.rng.usize(..base.ty.count()));
    let (any, room) = (g.any(ty.with(Element::Int(32))), (base.ty.count() - first) as i128);
    let (room, start) = (g.splat(any.ty, room), g.index(first));
    let (offsets, mask, others) = (binary(g, "remui", any, room), g.any(ty.with(I1)), g.any(ty));
    let types = format!("{}, {}, {}, {ty} into {ty}", base.ty, offsets.ty, mask.ty);
    Some(g.tabulate(
        format!("vector.gather {base}[{start}] [{offsets}], {mask}, {others} : {types}"),
        ty,
        move |m, at| {
            if m.at(mask, at) == 1 { m.read(base, &[first + m.at(offsets, at) as usize]) } else { m.at(others, at) }
        },
    ))
}
