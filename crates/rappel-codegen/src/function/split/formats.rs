//! Floats other than `float` and `double`, and conversions between floats and wide integers.
//!
//! `half` and `bfloat` compute as `float` and are rounded after each operation, and `fp128` is left to the compiler's
//! runtime. Only what libgcc has had since GCC 12 is called, which is nothing for `bfloat` or past 128 bits.

use rappel_llvm::BinaryOp::{self, Add, And, LShr, Or, Shl, Sub, Xor};
use rappel_llvm::{CastOp, FloatKind, FloatPredicate, IntPredicate, Intrinsic, Operation, Symbol, Type, Value};

use super::{Kind, Splitter, Val};
use crate::function::Result;
use crate::function::steps::{Class, IntOp, Part};

/// How a float is stored, and what libraries call it.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub bits: u32,
    /// The bits below the exponent.
    pub stored: u32,
    /// The bits after the point. One less than are stored, if the leading bit is among those.
    pub fraction: u32,
    /// In the names of libgcc.
    pub mode: &'static str,
    /// In the names of the C library.
    pub suffix: &'static str,
}

impl Format {
    fn bias(self) -> i64 {
        (1 << (self.bits - self.stored - 2)) - 1
    }
}

impl Splitter<'_> {
    pub(super) fn format(&self, ty: Type) -> Format {
        let (bits, stored, fraction, mode, suffix) = match ty.float_kind(self.llvm) {
            Some(FloatKind::Half) => (16, 10, 10, "hf", "f16"),
            Some(FloatKind::BFloat) => (16, 7, 7, "bf", "bf16"),
            Some(FloatKind::Float) => (32, 23, 23, "sf", "f"),
            Some(FloatKind::Double) => (64, 52, 52, "df", ""),
            Some(FloatKind::X86Fp80) => (80, 64, 63, "xf", "l"),
            _ => (128, 112, 112, "tf", "f128"),
        };
        Format { bits, stored, fraction, mode, suffix }
    }

    /// The operands and the result are numbers, and one of them is a float.
    pub(super) fn rare_float(&mut self, operation: Operation, ty: Type, operands: &[Val]) -> Result<Val> {
        if let Some(result) = self.machine.operate(self, operation, ty, operands)? {
            return Ok(result);
        }
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match (operation, self.kind(a.ty)?) {
            (Operation::FNeg, _) => {
                let (bits, sign) = self.bits_and_sign(a)?;
                let negated = self.apply(Xor, bits, sign)?;
                self.reinterpret(ty, negated)
            }
            (Operation::Cast(CastOp::FPTrunc | CastOp::FPExt), _) => self.reformat(ty, a),
            (Operation::Cast(op @ (CastOp::SIToFP | CastOp::UIToFP)), _) => self.integer_to_float(op, ty, a),
            (Operation::Cast(op @ (CastOp::FPToSI | CastOp::FPToUI)), _) => self.float_to_integer(op, ty, a),
            (Operation::Binary(op), Kind::Short(_)) => {
                let (a, b) = (self.reformat(Type::FLOAT, a)?, self.reformat(Type::FLOAT, b)?);
                let result = self.apply(op, a, b)?;
                self.reformat(ty, result)
            }
            (Operation::FCmp(_), Kind::Short(_)) => {
                let operands = [self.reformat(Type::FLOAT, a)?, self.reformat(Type::FLOAT, b)?];
                self.operate(operation, ty, &operands)
            }
            (Operation::Binary(BinaryOp::FRem), _) => self.math_library("fmod", ty, operands),
            (Operation::Binary(BinaryOp::FAdd), Kind::Quad) => self.library("__addtf3", ty, operands),
            (Operation::Binary(BinaryOp::FSub), Kind::Quad) => self.library("__subtf3", ty, operands),
            (Operation::Binary(BinaryOp::FMul), Kind::Quad) => self.library("__multf3", ty, operands),
            (Operation::Binary(BinaryOp::FDiv), Kind::Quad) => self.library("__divtf3", ty, operands),
            (Operation::FCmp(predicate), Kind::Quad) => Ok(Val::one(ty, self.compare_quads(predicate, operands)?)),
            _ => self.refuse(operation.name(), a.ty),
        }
    }

    /// The plain conversion that a constrained one is, if its exceptions do not count. The mode that it names only says
    /// what the processor's is, which those of up to 128 bits follow.
    pub(super) fn constrained_cast(&self, intrinsic: Symbol, arguments: &[Value]) -> Option<CastOp> {
        let llvm = self.llvm;
        let name = str::from_utf8(llvm.symbol_name(intrinsic)).ok()?.strip_prefix("llvm.experimental.constrained.")?;
        let [operand, .., Value::MetadataString(exceptions)] = *arguments else { return None };
        let is_plain = llvm.bytes(exceptions) == b"fpexcept.ignore" && self.width_of(operand.ty().lane(llvm)) <= 128;
        CastOp::from_keyword(name.split('.').next()?).filter(|_| is_plain)
    }

    /// Calls the C library's function for the type of the first argument.
    pub(super) fn math_library(&mut self, stem: &str, ty: Type, arguments: &[Val]) -> Result<Val> {
        self.library(&[stem, self.format(arguments[0].ty).suffix].concat(), ty, arguments)
    }

    /// A float as an integer, and the mask of its sign.
    pub(super) fn bits_and_sign(&mut self, a: Val) -> Result<(Val, Val)> {
        let width = self.width_of(a.ty);
        let integer = self.llvm.integer_type(width);
        Ok((self.reinterpret(integer, a)?, self.ones(integer, width - 1..width)?))
    }

    /// The exponent has 64 bits and is not negative. If it is too large, this gives infinity.
    pub(super) fn power_of_two(&mut self, ty: Type, exponent: Part) -> Result<Val> {
        let format = self.format(ty);
        let (integer, most) = (self.llvm.integer_type(format.bits), self.number(Type::I64, 2 * format.bias() + 1)?);
        let biased = self.apply_with(Add, Val::one(Type::I64, exponent), format.bias())?;
        let biased = self.intrinsic(Intrinsic::Umin, Type::I64, &[biased, most])?;
        let biased = self.resized(integer, biased, false)?;
        let field = self.apply_with(Shl, biased, format.stored)?;
        let leading = self.ones(integer, format.fraction..format.stored)?;
        let bits = self.apply(Or, field, leading)?;
        self.reinterpret(ty, bits)
    }

    fn compare_quads(&mut self, predicate: FloatPredicate, operands: &[Val]) -> Result<Part> {
        use FloatPredicate::*;
        let (name, against_zero) = match predicate {
            False => return Ok(Part::ZERO),
            Oeq => ("__eqtf2", IntPredicate::Eq),
            Ogt => ("__gttf2", IntPredicate::Sgt),
            Oge => ("__getf2", IntPredicate::Sge),
            Olt => ("__lttf2", IntPredicate::Slt),
            Ole => ("__letf2", IntPredicate::Sle),
            Ord => ("__unordtf2", IntPredicate::Eq),
            One => {
                let (is_less, is_greater) = (self.compare_quads(Olt, operands)?, self.compare_quads(Ogt, operands)?);
                return Ok(self.int(IntOp::Or, Class::I32, is_less, is_greater));
            }
            _ => {
                let opposite = self.compare_quads(predicate.opposite(), operands)?;
                return Ok(self.int(IntOp::Xor, Class::I32, opposite, Part::ONE));
            }
        };
        let order = self.library(name, Type::I32, operands)?.part();
        Ok(self.compare(against_zero, 32, order, Part::ZERO))
    }

    /// From any float to any other, with one rounding.
    pub(super) fn reformat(&mut self, ty: Type, a: Val) -> Result<Val> {
        let (from, to) = (self.format(a.ty), self.format(ty));
        let (op, verb) = if from.bits < to.bits { (CastOp::FPExt, "extend") } else { (CastOp::FPTrunc, "trunc") };
        match (self.kind(a.ty)?, self.kind(ty)?) {
            _ if a.ty == ty => Ok(a),
            (Kind::Float(_), Kind::Float(_)) => self.cast_to(op, ty, a),
            (Kind::Short(_), _) if ty != Type::FLOAT => {
                let single = self.reformat(Type::FLOAT, a)?;
                self.reformat(ty, single)
            }
            (Kind::Short(FloatKind::BFloat), _) => {
                let bits = self.shift(IntOp::Shl, Class::I32, a.part(), 16);
                Ok(Val::one(ty, self.transfer(Class::F32, bits)))
            }
            (_, Kind::Short(FloatKind::BFloat)) => self.nearest_bfloat(ty, a),
            _ => match self.machine.operate(self, Operation::Cast(op), ty, &[a])? {
                Some(result) => Ok(result),
                None => self.library(&format!("__{verb}{}{}2", from.mode, to.mode), ty, &[a]),
            },
        }
    }

    fn nearest_bfloat(&mut self, ty: Type, a: Val) -> Result<Val> {
        let single = self.reformat(Type::FLOAT, a)?;
        let mut bits = self.reinterpret(Type::I32, single)?;
        if a.ty != Type::FLOAT {
            // Of the two floats around the value, the odd one rounds as the value does.
            let back = self.reformat(a.ty, single)?;
            let back = self.intrinsic(Intrinsic::Fabs, a.ty, &[back])?;
            let exact = self.intrinsic(Intrinsic::Fabs, a.ty, &[a])?;
            for (predicate, op) in [(FloatPredicate::Ogt, Sub), (FloatPredicate::One, Or)] {
                let flag = self.floats_hold(predicate, back, exact)?;
                bits = self.apply(op, bits, Val::one(Type::I32, flag))?;
            }
        }
        let upper = self.apply_with(LShr, bits, 16)?;
        let (is_odd, quiet) = (self.apply_with(And, upper, 1)?, self.apply_with(Or, upper, 0x40)?);
        let nearly_half = self.apply_with(Add, is_odd, 0x7FFF)?;
        let sum = self.apply(Add, bits, nearly_half)?;
        let rounded = self.apply_with(LShr, sum, 16)?;
        let is_nan = self.floats_hold(FloatPredicate::Uno, single, single)?;
        Ok(self.choose(is_nan, quiet, rounded)?.as_type(ty))
    }

    /// The integer type that libgcc converts to or from, and its name for it.
    fn runtime_integer(&self, integer: Type, float: Type) -> Result<(Type, &'static str)> {
        let is_short = self.width_of(integer) <= 64 && self.kind(float)? == Kind::Quad;
        Ok(if is_short { (Type::I64, "di") } else { (self.llvm.integer_type(128), "ti") })
    }

    fn integer_to_float(&mut self, op: CastOp, ty: Type, a: Val) -> Result<Val> {
        let is_signed = op == CastOp::SIToFP;
        if matches!(self.kind(ty)?, Kind::Short(_)) {
            let single = self.cast_to(op, Type::FLOAT, a)?;
            return self.reformat(ty, single);
        }
        if self.width_of(a.ty) > 128 {
            return self.huge_to_float(is_signed, ty, a);
        }
        let (integer, mode) = self.runtime_integer(a.ty, ty)?;
        let a = self.resized(integer, a, is_signed)?;
        self.library(&format!("__float{}{mode}{}", if is_signed { "" } else { "un" }, self.format(ty).mode), ty, &[a])
    }

    /// Converts the leading 128 bits, the last of which says whether any other is set, and scales that.
    fn huge_to_float(&mut self, is_signed: bool, ty: Type, a: Val) -> Result<Val> {
        let is_negative = if is_signed { self.is_negative(a) } else { Part::ZERO };
        let magnitude = self.negated_if(is_negative, a)?;
        let zeros = self.intrinsic(Intrinsic::Ctlz, a.ty, &[magnitude, Val::one(Type::I1, Part::ZERO)])?;
        let excess = self.number(a.ty, (self.width_of(a.ty) - 128).into())?;
        let dropped = self.intrinsic(Intrinsic::UsubSat, a.ty, &[excess, zeros])?;
        let leading = self.apply(LShr, magnitude, dropped)?;
        let back = self.apply(Shl, leading, dropped)?;
        let is_inexact = self.holds(IntPredicate::Ne, back, magnitude)?;
        let words = self.parts(leading);
        let low = self.int(IntOp::Or, Class::I64, words[0], is_inexact);
        let leading = self.whole(self.llvm.integer_type(128), &[low, words[1]])?;
        let (rounded, scale) = (self.cast_to(CastOp::UIToFP, ty, leading)?, self.parts(dropped)[0]);
        let scale = self.power_of_two(ty, scale)?;
        let result = self.apply(BinaryOp::FMul, rounded, scale)?;
        let negated = self.operate(Operation::FNeg, ty, &[result])?;
        self.choose(is_negative, negated, result)
    }

    fn float_to_integer(&mut self, op: CastOp, ty: Type, a: Val) -> Result<Val> {
        if matches!(self.kind(a.ty)?, Kind::Short(_)) {
            let single = self.reformat(Type::FLOAT, a)?;
            return self.cast_to(op, ty, single);
        }
        if self.width_of(ty) > 128 {
            return self.float_to_huge(ty, a);
        }
        let (integer, mode) = self.runtime_integer(ty, a.ty)?;
        let name = format!("__fix{}{}{mode}", if op == CastOp::FPToSI { "" } else { "uns" }, self.format(a.ty).mode);
        let result = self.library(&name, integer, &[a])?;
        self.resized(ty, result, false)
    }

    /// Shifts the significand to its place.
    fn float_to_huge(&mut self, ty: Type, a: Val) -> Result<Val> {
        let (format, (bits, _)) = (self.format(a.ty), self.bits_and_sign(a)?);
        let field = self.apply_with(LShr, bits, format.stored)?;
        let field = self.resized(ty, field, false)?;
        let field = self.apply_with(And, field, 2 * format.bias() + 1)?;
        let (all, fraction) = (self.resized(ty, bits, false)?, self.ones(ty, 0..format.fraction)?);
        let (fraction, leading) =
            (self.apply(And, all, fraction)?, self.ones(ty, format.fraction..format.fraction + 1)?);
        let significand = self.apply(Or, fraction, leading)?;
        let (unshifted, all_out) = (format.bias() + i64::from(format.fraction), self.number(ty, 128)?);
        let unshifted = self.number(ty, unshifted)?;
        let up = self.intrinsic(Intrinsic::UsubSat, ty, &[field, unshifted])?;
        let down = self.intrinsic(Intrinsic::UsubSat, ty, &[unshifted, field])?;
        let down = self.intrinsic(Intrinsic::Umin, ty, &[down, all_out])?;
        let whole = self.apply(LShr, significand, down)?;
        let (magnitude, is_negative) = (self.apply(Shl, whole, up)?, self.is_negative(bits));
        self.negated_if(is_negative, magnitude)
    }
}
