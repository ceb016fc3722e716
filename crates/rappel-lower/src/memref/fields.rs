//! A ranked memref's fields as plain values, and its elements' addresses. The patterns of any dialect may use these.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{NoWrap, Overflow};

use crate::Lowering;

/// A ranked memref. The numbers are `index` values, and constants where its type tells them.
///
/// An unranked memref has just two [parts](Lowering::parts): its rank, and the address of a descriptor in memory.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Descriptor {
    /// What `free` is given.
    pub allocated: Value,
    /// What `offset` counts from.
    pub aligned: Value,
    pub offset: Value,
    pub sizes: Values,
    pub strides: Values,
}

impl Lowering<'_> {
    /// The fields of a ranked memref.
    pub fn descriptor(&mut self, memref: Value) -> Result<Descriptor> {
        let parts = self.parts(memref)?;
        let (sizes, strides) = parts[3..].split_at((parts.len() - 3) / 2);
        Ok(Descriptor {
            allocated: parts[0],
            aligned: parts[1],
            offset: parts[2],
            sizes: sizes.into(),
            strides: strides.into(),
        })
    }

    /// A memref of type `ty`. What that type tells is taken from it, not from the descriptor.
    pub fn memref_from(&mut self, ty: Type, descriptor: &Descriptor) -> Result<Value> {
        let Descriptor { allocated, aligned, offset, sizes, strides } = descriptor;
        self.join(
            ty,
            &[allocated, aligned, offset].into_iter().chain(sizes).chain(strides).copied().collect::<Values>(),
        )
    }

    /// A memref whose type tells its whole layout, over the data at `address`.
    pub fn memref_at(&mut self, ty: Type, address: Value) -> Result<Value> {
        let count = self.conversion(ty)?.part_count();
        self.join(ty, &Values::from_elem(address, count))
    }

    /// The address of an element. Unless it is known to be `in_bounds`, nothing is promised to LLVM.
    pub fn element_address(&mut self, memref: Value, indices: &[Value], in_bounds: bool) -> Result<Value> {
        let (ty, parts) = (self.ty(memref).as_memref(self.ctx).expect("a ranked memref"), self.parts(memref)?);
        let (aligned, offset, strides) = (parts[1], parts[2], &parts[3 + ty.rank()..]);
        let ascends = |cx: &Self, stride| ty.layout.is_none() || cx.known_int(stride).is_some_and(|known| known >= 0);
        let mut address = self.offset_address(aligned, offset, ty.element, NoWrap::NONE)?;
        // A stride may be negative. The row is then found first, so that what is true within it is not lost to LLVM.
        let is_mixed = in_bounds && !strides.iter().all(|&stride| ascends(self, stride));
        let last = if is_mixed { strides.len() - 1 } else { 0 };
        for dimensions in [0..last, last..strides.len()] {
            let (indices, strides) = (&indices[dimensions.clone()], &strides[dimensions]);
            let (overflow, no_wrap) = match (in_bounds, strides.iter().all(|&stride| ascends(self, stride))) {
                (false, _) => (Overflow::NONE, NoWrap::NONE),
                (true, false) => (Overflow::NSW, NoWrap::INBOUNDS),
                (true, true) => (Overflow::NSW | Overflow::NUW, NoWrap::INBOUNDS | NoWrap::NUW),
            };
            let mut position = None;
            for (&index, &stride) in indices.iter().zip(strides) {
                let step = self.arithmetic(IntOp::Mul, index, stride, overflow)?;
                position = Some(position.map_or(Ok(step), |outer| self.arithmetic(IntOp::Add, outer, step, overflow))?);
            }
            address =
                position.map_or(Ok(address), |position| self.offset_address(address, position, ty.element, no_wrap))?;
        }
        Ok(address)
    }
}
