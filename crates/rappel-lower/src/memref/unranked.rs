//! The descriptors in memory that unranked memrefs point to.
//!
//! One holds two pointers and then *numbers*: the offset, the sizes and the strides.

use rappel_dialects::llvm::{self, NoWrap, intrinsics};

use super::descriptors::{descriptor_size, lasting, may_escape_unseen, settled};
use super::ranked;
use crate::prelude::*;

const MOST_SLOT_RANK: i64 = 1 << 16;

/// A descriptor in memory.
#[derive(Clone, Copy)]
pub struct Stored {
    pub rank: Value,
    address: Value,
    /// The type of its two pointers.
    pointer: Type,
    /// For one of unknown size, which is put together above this.
    stack_top: Option<Value>,
}

impl Stored {
    pub fn of(cx: &mut Lowering, memref: Value) -> Result<Self> {
        Ok(Self {
            rank: cx.part(memref, 0)?,
            address: cx.part(memref, 1)?,
            pointer: cx.data_pointer_type(cx.ty(memref))?,
            stack_top: None,
        })
    }

    /// Makes a descriptor for the op's result. Its numbers are yet to be written.
    pub fn new(cx: &mut Lowering, rank: Value, pointers: [Value; 2]) -> Result<Self> {
        let pointer = cx.ty(pointers[0]);
        let (address, stack_top) = match cx.known_int(rank).filter(|rank| (0..=MOST_SLOT_RANK).contains(rank)) {
            Some(rank) => {
                let numbers = llvm::array(cx.ctx, 1 + 2 * rank as u64, cx.index_type());
                (cx.stack_slot(llvm::literal_struct(cx.ctx, &[pointer, pointer, numbers]), None)?, None)
            }
            None => {
                let count = descriptor_size(cx, cx.result_type(), rank)?;
                let top = cx.emit_as(intrinsics::StackSave {}, cx.pointer)?;
                let draft = llvm::Alloca { count, element: Type::I8, alignment: Some(8), inalloca: false };
                (cx.emit_as(draft, cx.pointer)?, Some(top))
            }
        };
        let stored = Self { rank, address, pointer, stack_top };
        for (position, value) in (0..).zip(pointers) {
            stored.pointer_address(cx, position).and_then(|address| cx.store(value, address))?;
        }
        Ok(stored)
    }

    /// Makes this the op's result.
    pub fn finish(self, cx: &mut Lowering) -> Result<Outcome> {
        let mut memref = cx.join(cx.result_type(), &[self.rank, self.address])?;
        if let Some(pointer) = self.stack_top {
            memref = settled(cx, memref)?;
            cx.effect(intrinsics::StackRestore { pointer })?;
        } else if may_escape_unseen(cx) {
            memref = lasting(cx, memref)?;
        }
        cx.replace(&[memref])
    }

    fn pointer_address(self, cx: &mut Lowering, position: i64) -> Result<Value> {
        let position = cx.index(position);
        cx.offset_address(self.address, position, self.pointer, NoWrap::INBOUNDS)
    }

    /// The address of the first number.
    pub fn offset(self, cx: &mut Lowering) -> Result<Value> {
        self.pointer_address(cx, 2)
    }

    /// The address of a size.
    pub fn size(self, cx: &mut Lowering, dim: Value) -> Result<Value> {
        let (numbers, one) = (self.offset(cx)?, cx.index(1));
        let position = cx.add(dim, one)?;
        cx.offset_address(numbers, position, Type::INDEX, NoWrap::INBOUNDS)
    }

    /// The address of a stride.
    pub fn stride(self, cx: &mut Lowering, dim: Value) -> Result<Value> {
        cx.add(self.rank, dim).and_then(|position| self.size(cx, position))
    }
}

/// Reads the number at an address that [`Stored`] gave.
pub fn read(cx: &mut Lowering, address: impl FnOnce(&mut Lowering) -> Result<Value>) -> Result<Value> {
    address(cx).and_then(|address| cx.load(address, Type::INDEX))
}

/// The allocated (0) or the aligned (1) pointer of any memref.
pub fn pointer(cx: &mut Lowering, memref: Value, position: usize) -> Result<Value> {
    if cx.ty(memref).as_memref(cx.ctx).is_some() {
        return cx.part(memref, position);
    }
    let stored = Stored::of(cx, memref)?;
    stored.pointer_address(cx, position as i64).and_then(|address| cx.load(address, stored.pointer))
}

/// The descriptor of any memref, given its rank.
pub fn descriptor(cx: &mut Lowering, memref: Value, rank: usize) -> Result<Descriptor> {
    if cx.ty(memref).as_memref(cx.ctx).is_some() {
        return cx.descriptor(memref);
    }
    let stored = Stored::of(cx, memref)?;
    let (allocated, aligned) = (pointer(cx, memref, 0)?, pointer(cx, memref, 1)?);
    let offset = read(cx, |cx| stored.offset(cx))?;
    let positions: Values = (0..2 * rank as i64).map(|position| cx.index(position)).collect();
    let numbers = positions.into_iter().map(|at| read(cx, |cx| stored.size(cx, at))).collect::<Result<Values>>()?;
    Ok(Descriptor { allocated, aligned, offset, sizes: numbers[..rank].into(), strides: numbers[rank..].into() })
}

/// Replaces the op in hand by an unranked memref for a ranked one.
pub fn erase_rank(cx: &mut Lowering, memref: Value) -> Result<Outcome> {
    let (rank, parts) = (cx.index(ranked(cx, cx.ty(memref)).rank() as i64), cx.parts(memref)?);
    let stored = Stored::new(cx, rank, [parts[0], parts[1]])?;
    for (position, &number) in (-1..).zip(&parts[2..]) {
        let position = cx.index(position);
        stored.size(cx, position).and_then(|address| cx.store(number, address))?;
    }
    stored.finish(cx)
}
