//! The `index` dialect: arithmetic on integers as wide as the target's sizes.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use crate::arith::has_one_index;
use crate::structured::cannot_trap;

/// The dialect's declarations.
pub static DIALECT: Dialect =
    Dialect { name: "index", ops: &[OPS], attributes: &[&[Predicate::ATTRIBUTE]], ..Dialect::EMPTY };

enums! {
    /// How two indices are compared.
    Predicate: "index.cmp_predicate" bare {
        Eq = 0 "eq", Ne = 1 "ne", Slt = 2 "slt", Sle = 3 "sle", Sgt = 4 "sgt", Sge = 5 "sge",
        Ult = 6 "ult", Ule = 7 "ule", Ugt = 8 "ugt", Uge = 9 "uge",
    }
}

checked_attrs! {
    /// An integer of type `index`.
    IndexAttr = Codec::new("an `index`", |ctx, attr| matches!(attr.kind(ctx), AttrKind::Int { ty: Type::INDEX, .. }))
        .spelled(|p| p.attr_of_type(Type::INDEX), |p, attr| _ = p.attr_without_type(attr));
    /// An `i1`, which may also be spelled as a number.
    BoolAttr = bool::CODEC.spelled(|p| p.attr_of_type(Type::I1), |p, attr| _ = p.attr(attr));
}

#[allow(non_upper_case_globals)]
const IntegerOrIndex: TypeRule = TypeRule::Is("an integer or `index`", |ctx, ty| ty.is_integer_or_index(ctx));

ops! {
    /// Adds indices.
    Add = "index.add",
    /// Multiplies indices.
    Mul = "index.mul",
    /// The greater of two signed indices.
    MaxS = "index.maxs",
    /// The greater of two unsigned indices.
    MaxU = "index.maxu",
    /// The lesser of two signed indices.
    MinS = "index.mins",
    /// The lesser of two unsigned indices.
    MinU = "index.minu",
    /// The bits that are set in both.
    And = "index.and",
    /// The bits that are set in either.
    Or = "index.or",
    /// The bits that differ.
    XOr = "index.xor" {
        operands { lhs: Index, rhs: Index }
        results { result: Index }
        traits [Pure, Commutative]
        format "$lhs `,` $rhs attr-dict"
    }

    /// Subtracts indices.
    Sub = "index.sub" {
        operands { lhs: Index, rhs: Index }
        results { result: Index }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict"
    }

    /// Divides signed indices, rounding towards zero.
    DivS = "index.divs",
    /// Divides unsigned indices, rounding down.
    DivU = "index.divu",
    /// Divides signed indices, rounding up.
    CeilDivS = "index.ceildivs",
    /// Divides unsigned indices, rounding up.
    CeilDivU = "index.ceildivu",
    /// Divides signed indices, rounding down.
    FloorDivS = "index.floordivs",
    /// The remainder of a signed division, with the dividend's sign.
    RemS = "index.rems",
    /// The remainder of an unsigned division.
    RemU = "index.remu" {
        operands { lhs: Index, rhs: Index }
        results { result: Index }
        effects []
        speculatable if cannot_trap
        format "$lhs `,` $rhs attr-dict"
    }

    /// Shifts left.
    Shl = "index.shl",
    /// Shifts right, filling with the sign.
    ShrS = "index.shrs",
    /// Shifts right, filling with zeros.
    ShrU = "index.shru" {
        operands { lhs: Index, rhs: Index }
        results { result: Index }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict"
    }

    /// Converts between `index` and an integer, widening with the sign.
    CastS = "index.casts",
    /// Converts between `index` and an integer, widening with zeros.
    CastU = "index.castu" {
        operands { value: IntegerOrIndex }
        results { result: IntegerOrIndex }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify has_one_index
    }

    /// Compares indices.
    Cmp = "index.cmp" {
        operands { lhs: Index, rhs: Index }
        attrs { predicate as "pred": Predicate }
        results { result: I1 }
        traits [Pure]
        format "$predicate `(` $lhs `,` $rhs `)` attr-dict"
    }

    /// The number of bits in an `index`.
    SizeOf = "index.sizeof" {
        results { result: Index }
        traits [Pure]
        format "attr-dict"
    }

    /// An index.
    Constant = "index.constant" {
        attrs { value: IndexAttr }
        results { result: Index }
        traits [Pure, ConstantLike]
        format "attr-dict $value"
        result_name name_constant
    }

    /// `true` or `false`.
    BoolConstant = "index.bool.constant" {
        attrs { value: BoolAttr }
        results { result: I1 }
        traits [Pure, ConstantLike]
        format "attr-dict $value"
        result_name name_constant
    }
}

fn name_constant(op: OpRef, _: usize) -> Option<String> {
    let value = op.constant_value()?;
    Some(value.as_bool().map_or(format!("idx{}", value.as_int(op.ctx)?), |truth| truth.to_string()))
}
