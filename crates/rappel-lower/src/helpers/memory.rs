//! Aggregates, loads, stores and calls of the llvm dialect, in few words. Types are source types.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, NoWrap};

use crate::Lowering;

/// Room for the descriptor of any memref of rank 30 or less.
const DESCRIPTOR_SLOT: i64 = 512;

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

    /// Calls C's `malloc`, or what stands for it under the options.
    pub fn malloc(&mut self, size: Value) -> Result<Value> {
        let name = if self.options.generic_allocators { "_mlir_memref_to_llvm_alloc" } else { "malloc" };
        self.call_external(name, &[size], Some(self.pointer)).map(Option::unwrap_or_default)
    }

    /// Frees what [`Lowering::malloc`] gave.
    pub fn free(&mut self, address: Value) -> Result<()> {
        let name = if self.options.generic_allocators { "_mlir_memref_to_llvm_free" } else { "free" };
        self.call_external(name, &[address], None).map(drop)
    }

    /// Room on the stack, `size` bytes of it, for what an unranked memref points to.
    ///
    /// One slot serves every turn of a loop, unless the memref of one turn may still be in use in the next.
    #[doc(hidden)]
    pub fn descriptor_storage(&mut self, size: Value) -> Result<Value> {
        let alloca = |cx: &mut Self, count| {
            cx.emit_as(llvm::Alloca { count, element: Type::I8, alignment: Some(8), inalloca: false }, cx.pointer)
        };
        if self.carries_unranked() {
            return alloca(self, size);
        }
        let known = self.known_int(size);
        let slot =
            self.stack_slot(llvm::array(self.ctx, known.unwrap_or(DESCRIPTOR_SLOT) as u64, Type::I8), Some(8))?;
        if known.is_some() {
            return Ok(slot);
        }
        let (limit, nothing) = (self.index(DESCRIPTOR_SLOT), self.index(0));
        let fits = self.compare(llvm::ICmpPredicate::Ule, size, limit)?;
        let extra = self.select(fits, nothing, size)?;
        let extra = alloca(self, extra)?;
        self.select(fits, slot, extra)
    }

    /// Whether the body passes an unranked memref to a block other than a function's first, or keeps one in memory.
    #[doc(hidden)]
    pub fn carries_unranked(&mut self) -> bool {
        *self.carries_unranked.get_or_insert_with(|| may_carry_unranked(self.ctx, &self.body))
    }
}

fn may_carry_unranked(ctx: &Context, body: &Body) -> bool {
    let is_unranked = |ty: Type| matches!(ty.kind(ctx), TypeKind::UnrankedMemRef { .. });
    let is_passed = |value: Value| {
        let ValueDef::Argument(block) = body.value_def(value) else { return false };
        let region = body.region_of(block).filter(|&region| body.entry(region) == Some(block));
        !region
            .and_then(|region| body.owner_of(region))
            .is_some_and(|owner| body.def(owner).traits.has(Trait::Function))
    };
    let values = || (0..body.value_count()).map(Value::from_index);
    let first_operands = |def: &'static OpDef| {
        let ops = (0..body.op_count()).map(Op::from_index).filter(move |&op| body.def(op) == def);
        ops.filter_map(|op| Some(body.ty(*body.operands(op).first()?)))
    };
    let is_carried = |value| {
        body.ty(value).element(ctx).is_some_and(is_unranked) || (is_unranked(body.ty(value)) && is_passed(value))
    };
    // After an earlier pass, the memref is cast and travels as a struct or as its fields.
    let may_hide_one = |ty: Type| llvm::is_pointer(ctx, ty) || ty.is::<llvm::Struct>(ctx);
    values().any(is_carried)
        || (first_operands(UnrealizedCast::DEF).any(is_unranked)
            && (values().any(|value| may_hide_one(body.ty(value)) && is_passed(value))
                || first_operands(llvm::Store::DEF).any(may_hide_one)))
}
