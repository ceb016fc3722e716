//! Splitting variables on the stack into their parts.

use rappel_core::prelude::*;

use super::{Address, MemoryOps, Path, Role, SlotKind, have_same_bits};
use crate::Rewriter;

/// Gives each part of a slot that is loaded or stored a slot of its own, if every access is to a constant position
/// and no part that is accessed lies within another.
pub fn sroa(ctx: &Context, body: &mut Body, table: &MemoryOps) -> Result<()> {
    let mut slots = table.find(body, |role| matches!(role, Role::Slot(_)));
    slots.retain(|&op| aggregate(table, body.op(ctx, op)).is_some());
    if slots.is_empty() {
        return Ok(());
    }
    let rw = &mut Rewriter::new(ctx, body);
    for op in slots {
        if let Some(split) = examine(rw, table, op) {
            split.carry_out(rw, op)?;
        }
    }
    Ok(())
}

/// The kind and the contents of a slot that has parts.
fn aggregate(table: &MemoryOps, op: OpRef) -> Option<(SlotKind, Type)> {
    let Role::Slot(kind) = *table.role(op)? else { return None };
    (kind.contents)(op).filter(|&ty| (kind.part)(op.ctx, ty, 0).is_some()).map(|ty| (kind, ty))
}

#[derive(Clone, PartialEq)]
struct Part {
    path: Path,
    ty: Type,
}

impl Part {
    fn enter(mut self, ctx: &Context, kind: SlotKind, path: &[i64]) -> Option<Self> {
        self.ty = path.iter().try_fold(self.ty, |ty, &index| (kind.part)(ctx, ty, index))?;
        self.path.extend_from_slice(path);
        // A struct may name itself.
        (self.path.len() <= rappel_core::limits::NESTING as usize).then_some(self)
    }

    /// The part at the same address that has the type `wanted`, or is a number of its size.
    fn narrow(mut self, ctx: &Context, kind: SlotKind, wanted: Type) -> Option<Self> {
        while !have_same_bits(ctx, self.ty, wanted) {
            self = self.enter(ctx, kind, &[0])?;
        }
        Some(self)
    }
}

struct Split {
    kind: SlotKind,
    /// In the order of their parts.
    accesses: Vec<(Part, Op, Address)>,
    dead: Vec<Op>,
}

fn examine(rw: &Rewriter, table: &MemoryOps, op: Op) -> Option<Split> {
    let (ctx, (kind, ty)) = (rw.ctx, aggregate(table, rw.at(op))?);
    let mut split = Split { kind, accesses: Vec::new(), dead: vec![op] };
    let mut addresses = vec![(rw.at(op).result(0), Part { path: default(), ty })];
    while let Some((address, part)) = addresses.pop() {
        for (id, position) in rw.users(address) {
            let (user, part) = (rw.at(id), part.clone());
            match *table.role(user)? {
                Role::Marker => split.dead.push(id),
                Role::Part(path) if position == 0 => {
                    let (ty, path) = path(user)?;
                    addresses.push((user.result(0), part.narrow(ctx, kind, ty)?.enter(ctx, kind, &path)?));
                    split.dead.push(id);
                }
                _ => {
                    let transfer = table.element_transfer(user, position)?;
                    let part = part.enter(ctx, kind, &transfer.address.constant_indices(rw, id)?)?;
                    split.accesses.push((part.narrow(ctx, kind, rw.ty(transfer.value))?, id, transfer.address));
                }
            }
        }
    }
    split.accesses.sort_by(|a, b| a.0.path.cmp(&b.0.path));
    let parts = || split.accesses.iter().map(|(part, ..)| part);
    let overlap = parts().zip(parts().skip(1)).any(|(a, b)| a != b && b.path.starts_with(&a.path));
    (!overlap && parts().all(|part| !part.path.is_empty())).then_some(split)
}

impl Split {
    fn carry_out(self, rw: &mut Rewriter, whole: Op) -> Result<()> {
        for accesses in self.accesses.chunk_by(|a, b| a.0 == b.0) {
            let slot = (self.kind.allocate)(rw.take(whole), whole, accesses[0].0.ty)?;
            for &(_, op, address) in accesses {
                address.redirect(rw, op, slot, default(), &[]);
                // The part has just the alignment of its own type.
                if let Some(index) = address.def.attr_index(b"alignment") {
                    rw.change(op, |state| state.props[index] = None);
                }
            }
        }
        self.dead.into_iter().rev().for_each(|op| rw.erase(op));
        Ok(())
    }
}
