//! The types of a program, and its constants.

use fastrand::Rng;
use rappel_llvm::{Context, FloatKind, Type, TypeKind, Value};

/// What a program has besides integers of up to 64 bits, `float`, `double` and aggregates.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    Scalars,
    /// All later families have them too.
    Intrinsics,
    Wide,
    Floats,
    Vectors,
}

/// A few types, so that values of each are many.
pub fn palette(llvm: &Context, rng: &mut Rng, family: Family) -> Vec<Type> {
    let mut types = vec![Type::I1, Type::I64];
    for _ in 0..rng.usize(1..6) {
        types.push(number(llvm, rng, family));
    }
    if family == Family::Vectors {
        let count: u32 = if rng.bool() { 1 << rng.u32(1..6) } else { rng.u32(1..14) };
        // LLVM stores a `<12 x i20>` bit by bit, but loads its lanes from two bytes apart.
        let is_safe = |lane: &Type| count.is_power_of_two() || lane.number_width(llvm).unwrap().is_multiple_of(8);
        let lanes = [Type::I1].into_iter().chain(types.split_off(2).into_iter().filter(is_safe));
        types.extend(
            lanes.flat_map(|element| [element, llvm.ty(TypeKind::Vector { count, is_scalable: false, element })]),
        );
    }
    for _ in 0..rng.usize(..3) {
        let fields: Vec<_> = (0..rng.usize(1..5)).map(|_| types[rng.usize(..types.len())]).collect();
        let is_long = fields[0].part_count(llvm).is_none() && rng.u8(..4) == 0;
        let length = if is_long { 17 } else { rng.u64(1..4) };
        types.push(if rng.bool() { llvm.struct_type(&fields) } else { llvm.array_type(length, fields[0]) });
    }
    types
}

fn number(llvm: &Context, rng: &mut Rng, family: Family) -> Type {
    use FloatKind::*;
    match (rng.u8(..10), family) {
        (..3, Family::Wide) => llvm.integer_type(rng.u32(65..=256)),
        (3..5, Family::Wide) => llvm.integer_type(64 * rng.u32(2..=4)),
        (..5, Family::Floats) => llvm.ty(TypeKind::Float([Half, BFloat, X86Fp80, Fp128][rng.usize(..4)])),
        (2, Family::Vectors) if rng.bool() => {
            let kinds = [TypeKind::Float(Half), TypeKind::Float(BFloat), TypeKind::Integer(rng.u32(65..=128))];
            llvm.ty(kinds[rng.usize(..3)].clone())
        }
        (0, _) | (1, Family::Scalars | Family::Intrinsics) | (5, Family::Wide) => llvm.integer_type(rng.u32(2..64)),
        (..7, _) => llvm.integer_type(8 << rng.u32(..4)),
        _ => [Type::FLOAT, Type::DOUBLE][rng.usize(..2)],
    }
}

/// `lane`, in as many lanes as `shape` has.
pub fn shaped_like(llvm: &Context, shape: Type, lane: Type) -> Type {
    match *shape.kind(llvm) {
        TypeKind::Vector { count, .. } => llvm.ty(TypeKind::Vector { count, is_scalable: false, element: lane }),
        _ => lane,
    }
}

/// `value`, in each lane of `ty`.
pub fn in_each_lane(llvm: &Context, ty: Type, value: Value) -> Value {
    if ty.is_vector(llvm) { llvm.splat(ty, value) } else { value }
}

/// The float that is `2^exponent` times a number from 1 to 2, whose fraction starts with these bits.
pub fn float(llvm: &Context, ty: Type, is_negative: bool, exponent: i32, fraction: u64) -> Value {
    let kind = ty.float_kind(llvm).unwrap();
    let exponent_bits = [5, 8, 8, 11, 15, 15][kind as usize];
    let (rest, bias) = (kind.bits() - 1 - exponent_bits, (1 << (exponent_bits - 1)) - 1);
    let significand = match kind {
        FloatKind::X86Fp80 => u128::from(fraction >> 1 | 1 << 63),
        _ => u128::from(fraction) << 64 >> (128 - rest),
    };
    let biased = (exponent + bias).clamp(1, 2 * bias + 1) as u128;
    llvm.from_bits(ty, u128::from(is_negative) << (kind.bits() - 1) | biased << rest | significand)
}

pub fn constant(llvm: &Context, rng: &mut Rng, ty: Type) -> Value {
    if let Some(count) = ty.part_count(llvm) {
        let parts = (0..count).map(|index| constant(llvm, rng, ty.part(llvm, index).unwrap())).collect::<Vec<_>>();
        return if ty.is_vector(llvm) && rng.bool() { llvm.splat(ty, parts[0]) } else { llvm.aggregate(ty, parts) };
    }
    match (ty.integer_width(llvm), rng.u8(..8)) {
        (_, 0) => llvm.zero(ty),
        (Some(_), 1..4) => llvm.int(ty, rng.i64(-3..12)),
        (Some(bits), 4) => llvm.int(ty, (1i64 << rng.u32(..bits.min(64))).wrapping_sub(rng.i64(0..2))),
        (Some(_), 5) => llvm.int(ty, rng.i64(..) >> rng.u32(..64)),
        (Some(bits), _) => llvm.data(ty, &(0..bits.div_ceil(8)).map(|_| rng.u8(..)).collect::<Vec<_>>()),
        (None, 1) => float(llvm, ty, rng.bool(), 1 << 20, u64::from(rng.bool()) << 63),
        (None, 2) => float(llvm, ty, rng.bool(), rng.i32(-70..70), rng.u64(..)),
        (None, _) => float(llvm, ty, rng.bool(), rng.i32(-3..8), rng.u64(..) << rng.u32(..64)),
    }
}
