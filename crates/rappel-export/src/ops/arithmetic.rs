//! Arithmetic, comparisons and casts.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::fast_math;
use crate::ll::{BinaryOp, CastOp, Flags, Operation};
use crate::types::WIDEST_INTEGER;
use crate::{Export, Hooks, ll};

pub(super) fn register(hooks: &mut Hooks) {
    // Each op has the name of its instruction.
    macro_rules! table {
        ($make:expr, $kind:ident { $($($op:ident)+ => |$view:tt| $flags:expr;)* }) => {$($(
            hooks.add_for(llvm::$op::DEF, |cx| {
                let $view: llvm::$op = cx.op.view();
                $make(cx, $kind::$op, $flags)
            });
        )+)*};
    }
    table!(binary, BinaryOp {
        Add Sub Mul Shl => |op| overflow(op.overflow);
        UDiv SDiv LShr AShr => |op| Flags::EXACT.when(op.is_exact);
        URem SRem And Xor => |_| Flags::NONE;
        Or => |op| Flags::DISJOINT.when(op.is_disjoint);
        FAdd FSub FMul FDiv FRem => |op| Flags::fast_math(op.fastmath.bits());
    });
    table!(cast, CastOp {
        Trunc => |op| overflow(op.overflow);
        ZExt UIToFP => |op| Flags::NNEG.when(op.is_non_negative);
        SExt SIToFP FPToSI FPToUI FPExt FPTrunc PtrToInt IntToPtr Bitcast AddrSpaceCast => |_| Flags::NONE;
    });
    hooks.add(negate);
    hooks.add(compare_integers);
    hooks.add(compare_floats);
    hooks.add(select);
    hooks.add_for(llvm::Freeze::DEF, |cx| cx.emit(Operation::Freeze, Flags::NONE));
}

fn overflow(flags: llvm::Overflow) -> Flags {
    Flags::NSW.when(flags.contains(llvm::Overflow::NSW)) | Flags::NUW.when(flags.contains(llvm::Overflow::NUW))
}

fn binary(cx: &mut Export, op: BinaryOp, flags: Flags) -> Result<()> {
    cx.emit(Operation::Binary(op), flags)
}

fn cast(cx: &mut Export, op: CastOp, flags: Flags) -> Result<()> {
    let (value, ty) = (cx.value(cx.op.operands()[0]), cx.result_type()?);
    let result = match op {
        _ if value.ty() == ty => value,
        CastOp::Bitcast
            if cx.keeps_function
                && let Some(bits) = misfolded_bits(cx.llvm, value.ty(), ty) =>
        {
            hidden_bitcast(cx, value, bits, ty)
        }
        _ => cx.function.push(Operation::Cast(op), flags, ty, &[value]),
    };
    cx.set_result(result);
    Ok(())
}

/// LLVM 22 folds a `bitcast` of a constant vector wrongly unless the width of one lane divides that of the other.
/// Where it might, this is the integer that has all the bits.
fn misfolded_bits(llvm: &ll::Context, from: ll::Type, to: ll::Type) -> Option<ll::Type> {
    let shape = |ty: ll::Type| ty.part_count(llvm).zip(ty.lane(llvm).number_width(llvm));
    let ((count, before), (_, after)) = shape(from).zip(shape(to)).filter(|_| llvm.target.purpose.is_for_code())?;
    let bits = u32::try_from(count * u64::from(before)).ok().filter(|&bits| bits <= WIDEST_INTEGER)?;
    (!before.is_multiple_of(after) && !after.is_multiple_of(before)).then(|| llvm.integer_type(bits))
}

/// A `bitcast` by way of a volatile integer, which no optimiser sees through.
fn hidden_bitcast(cx: &mut Export, value: ll::Value, bits: ll::Type, ty: ll::Type) -> ll::Value {
    let (access, bitcast) = (ll::Access { alignment: 8, ..default() }, Operation::Cast(CastOp::Bitcast));
    let (function, pointer) = (&mut *cx.function, cx.llvm.pointer_type(cx.llvm.layout.alloca_space));
    let alloca = Operation::Alloca { element: bits, alignment: access.alignment };
    let slot = function.prepend(ll::Block::default(), alloca, pointer, &[ll::Value::i32(1)]);
    let stored = function.push(bitcast, Flags::NONE, bits, &[value]);
    function.push(Operation::Store(access), Flags::VOLATILE, ll::Type::VOID, &[stored, slot]);
    let loaded = function.push(Operation::Load(access), Flags::VOLATILE, bits, &[slot]);
    function.push(bitcast, Flags::NONE, ty, &[loaded])
}

fn negate(cx: &mut Export, op: llvm::FNeg) -> Result<()> {
    cx.emit(Operation::FNeg, Flags::fast_math(op.fastmath.bits()))
}

fn compare_integers(cx: &mut Export, op: llvm::ICmp) -> Result<()> {
    use ll::IntPredicate::*;
    let predicate = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge][op.predicate as usize];
    cx.emit(Operation::ICmp(predicate), Flags::NONE)
}

fn compare_floats(cx: &mut Export, op: llvm::FCmp) -> Result<()> {
    use ll::FloatPredicate::*;
    let predicates = [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Ueq, Ugt, Uge, Ult, Ule, Une, Uno, True];
    cx.emit(Operation::FCmp(predicates[op.predicate as usize]), Flags::fast_math(op.fastmath.bits()))
}

fn select(cx: &mut Export, op: llvm::Select) -> Result<()> {
    let ty = cx.result_type()?;
    cx.emit(Operation::Select, fast_math(cx, op.fastmath, ty))
}
