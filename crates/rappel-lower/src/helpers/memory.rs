//! Aggregates, loads, stores and calls of the llvm dialect, in few words. Types are source types.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, NoWrap};

use crate::Lowering;
use crate::memref::descriptors::lasting;

impl Lowering<'_> {
    /// A value that must not be used.
    pub fn poison(&mut self, ty: Type) -> Result<Value> {
        self.emit_as(llvm::Poison {}, ty)
    }

    /// The value of any type whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Result<Value> {
        self.emit_as(llvm::Zero {}, ty)
    }

    /// A member of a struct or an array.
    pub fn extract_value(&mut self, container: Value, position: &[i64], ty: Type) -> Result<Value> {
        self.emit_as(llvm::ExtractValue { container, position }, ty)
    }

    /// The struct or array with one member replaced.
    pub fn insert_value(&mut self, container: Value, position: &[i64], value: Value) -> Result<Value> {
        self.emit_as(llvm::InsertValue { container, value, position }, self.ty(container))
    }

    /// Reads a `ty` from the address.
    pub fn load(&mut self, address: Value, ty: Type) -> Result<Value> {
        self.emit_as(llvm::Load { address, ..default() }, ty)
    }

    /// Writes the value to the address.
    pub fn store(&mut self, value: Value, address: Value) -> Result<()> {
        let value = lasting(self, value)?;
        self.effect(llvm::Store { value, address, ..default() })
    }

    /// The address `count` elements past `base`. `count` may be a vector, which gives a vector of addresses.
    pub fn offset_address(&mut self, base: Value, count: Value, element: Type, no_wrap: NoWrap) -> Result<Value> {
        if self.known_int(count) == Some(0) {
            return Ok(base);
        }
        let ty = match self.ty(count) {
            Type::INDEX => self.ty(base),
            other => self.convert(other)?.with_element(self.ctx, self.ty(base).lane(self.ctx)),
        };
        let (element, indices) = (self.convert(element)?, &[llvm::DYNAMIC_INDEX]);
        self.shared(llvm::GetElementPtr { base, dynamic_indices: &[count], indices, element, no_wrap }, ty)
    }

    /// The distance in bytes between neighbours in an array of `ty`, as an `index`. It holds on any target.
    pub fn size_of(&mut self, ty: Type) -> Result<Value> {
        let element = self.convert(ty)?;
        if let Some(width @ (1 | 8 | 16 | 32 | 64)) = element.bit_width(self.ctx) {
            return Ok(self.index(width.div_ceil(8).into()));
        }
        let base = self.zero(self.pointer)?;
        let value = self.emit_as(llvm::GetElementPtr { base, indices: &[1], element, ..default() }, self.pointer)?;
        self.emit_as(llvm::PtrToInt { value }, Type::INDEX)
    }

    /// Copies `length` bytes between places that do not overlap.
    pub fn copy_bytes(&mut self, dest: Value, source: Value, length: Value) -> Result<()> {
        self.effect(llvm::intrinsics::Memcpy { dest, source, length, ..default() })
    }

    /// Calls C's `malloc`.
    pub fn malloc(&mut self, size: Value) -> Result<Value> {
        crate::memref::call_allocator(self, "malloc", &[size])
    }

    /// Frees what [`Lowering::malloc`] gave.
    pub fn free(&mut self, address: Value) -> Result<()> {
        self.call_external("free", &[address], None).map(drop)
    }
}
