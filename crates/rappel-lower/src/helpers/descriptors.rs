//! Where the descriptor that an unranked memref points to is kept.
//!
//! Each op that makes one has a slot on the stack, which serves every turn of a loop. A block's argument may outlive
//! the turn that made it, so it has a slot too, and is copied there. Failing that, each turn takes more stack.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::Lowering;

/// Room for the descriptor of any memref of rank 30 or less.
const DESCRIPTOR_SLOT: i64 = 512;

impl Lowering<'_> {
    /// An unranked memref like this one, with its descriptor in memory from `allocate`.
    pub(crate) fn move_descriptor(
        &mut self,
        memref: Value,
        allocate: fn(&mut Self, Value) -> Result<Value>,
    ) -> Result<Value> {
        let (ty, rank, old) = (self.ty(memref), self.part(memref, 0)?, self.part(memref, 1)?);
        let size = self.descriptor_size(ty, rank)?;
        let new = allocate(self, size)?;
        // A memref that is only passed along need not have a descriptor, as one from `ub.poison` has not.
        let (null, nothing) = (self.zero(self.pointer)?, self.index(0));
        let is_absent = self.compare(llvm::ICmpPredicate::Eq, old, null)?;
        self.select(is_absent, nothing, size).and_then(|length| self.copy_bytes(new, old, length))?;
        self.join(ty, &[rank, new])
    }

    /// Moves a block's unranked arguments to their own slots. One may come from another's, so they go by way of spare ones.
    pub(crate) fn adopt_descriptors(&mut self, arguments: &[Value]) -> Result<()> {
        let mut moved = Values::from_slice(arguments);
        for _ in 0..2 {
            for memref in &mut moved {
                *memref = self.move_descriptor(*memref, Self::descriptor_storage)?;
            }
        }
        arguments.iter().zip(moved).try_for_each(|(&argument, moved)| self.take_parts_from(argument, moved))
    }

    /// Room on the stack, `size` bytes of it, for what an unranked memref points to.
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

    /// Whether the body keeps an unranked memref in memory, or passes one to a block that does not copy its descriptor.
    #[doc(hidden)]
    pub fn carries_unranked(&mut self) -> bool {
        *self.carries_unranked.get_or_insert_with(|| may_carry_unranked(self.ctx, &self.body, self.options.is_final))
    }
}

fn may_carry_unranked(ctx: &Context, body: &Body, is_final: bool) -> bool {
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
        body.ty(value).element(ctx).is_some_and(is_unranked)
            || (!is_final && is_unranked(body.ty(value)) && is_passed(value))
    };
    // After an earlier pass, the memref is cast and travels as a struct or as its fields.
    let may_hide_one = |ty: Type| llvm::is_pointer(ctx, ty) || ty.is::<llvm::Struct>(ctx);
    values().any(is_carried)
        || (first_operands(UnrealizedCast::DEF).any(is_unranked)
            && (values().any(|value| may_hide_one(body.ty(value)) && is_passed(value))
                || first_operands(llvm::Store::DEF).any(may_hide_one)))
}
