//! The `complex` dialect: complex numbers and their functions.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use crate::arith::FastMath;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect { name: "complex", ops: &[OPS], attributes: &[ATTRIBUTES], ..Dialect::EMPTY };

const AnyComplex: TypeRule = TypeRule::Is("a complex number", |ctx, ty| ty.complex_part(ctx).is_some());
const FloatComplex: TypeRule =
    TypeRule::Is("a complex number of floats", |ctx, ty| ty.complex_part(ctx).is_some_and(Type::is_float));
const PartOf: Derivation = Derivation::By("the type of a part", |ctx, ty| ty.complex_part(ctx));

attributes! {
    /// A complex number of floats.
    Number = "complex.number" {
        params { real: Attr, imaginary: Attr, ty: Type }
        traits [Typed]
        syntax (parse_number, print_number)
    }
}

ops! {
    /// Adds complex numbers.
    Add = "complex.add",
    /// Subtracts complex numbers.
    Sub = "complex.sub",
    /// Multiplies complex numbers.
    Mul = "complex.mul",
    /// Divides complex numbers.
    Div = "complex.div",
    /// Raises a complex number to a complex power.
    Pow = "complex.pow",
    /// The inverse tangent of `lhs / rhs`, continued from the real one that knows the quadrant.
    Atan2 = "complex.atan2" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatComplex }
        traits [Pure]
        format "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// Flips the sign of the imaginary part.
    Conj = "complex.conj",
    /// The cosine.
    Cos = "complex.cos",
    /// Raises e to a power.
    Exp = "complex.exp",
    /// Raises e to a power and subtracts one, accurately near zero.
    Expm1 = "complex.expm1",
    /// The natural logarithm.
    Log = "complex.log",
    /// The natural logarithm of one more than the value, accurately near zero.
    Log1p = "complex.log1p",
    /// Flips the signs of both parts.
    Neg = "complex.neg",
    /// One over the square root.
    Rsqrt = "complex.rsqrt",
    /// The number divided by its magnitude. Zero stays zero.
    Sign = "complex.sign",
    /// The sine.
    Sin = "complex.sin",
    /// The square root whose real part is not negative.
    Sqrt = "complex.sqrt",
    /// The tangent.
    Tan = "complex.tan",
    /// The hyperbolic tangent.
    Tanh = "complex.tanh" {
        operands { value: FloatComplex }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: SameAs(value) }
        traits [Pure]
        format "$value (`fastmath` `` $fastmath^)? attr-dict `:` type($value)"
    }

    /// The distance from zero.
    Abs = "complex.abs",
    /// The angle from the positive real axis.
    Angle = "complex.angle",
    /// The imaginary part.
    Im = "complex.im",
    /// The real part.
    Re = "complex.re" {
        operands { value: FloatComplex }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: PartOf(value) }
        traits [Pure]
        format "$value (`fastmath` `` $fastmath^)? attr-dict `:` type($value)"
    }

    /// Raises a complex number to a signed integer power.
    Powi = "complex.powi" {
        operands { lhs: SameAs(result), rhs: SignlessInteger }
        attrs { fastmath: Option<FastMath> }
        results { result: FloatComplex }
        traits [Pure]
        format "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)"
    }

    /// Whether both parts are equal.
    Eq = "complex.eq",
    /// Whether either part differs.
    Neq = "complex.neq" {
        operands { lhs: FloatComplex, rhs: SameAs(lhs) }
        results { result: I1 }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict `:` type($lhs)"
    }

    /// Makes a complex number from its parts.
    Create = "complex.create" {
        operands { real: PartOf(result), imaginary: PartOf(result) }
        results { result: FloatComplex }
        traits [Pure]
        format "$real `,` $imaginary attr-dict `:` type($result)"
    }

    /// A complex number, as an array of its two parts.
    Constant<'a> = "complex.constant" {
        attrs { value: &'a [Attr] }
        results { result: AnyComplex }
        traits [Pure, ConstantLike]
        format "$value attr-dict `:` type($result)"
        result_name name_constant
        verify has_two_parts
    }

    /// Reads a complex number as one integer or float of the same size, or the reverse.
    Bitcast = "complex.bitcast" {
        operands { value: Any }
        results { result: Any }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify keeps_size
    }
}

fn parse_number(p: &mut Parser) -> Result<Attr> {
    let number = p.enclosed("<", ">", |p| {
        let (ctx, part) = (p.ctx, p.colon_type()?);
        ensure!(part.is_float(), "the parts must be floats, not `{}`", ctx.show(part));
        let real = p.attr_of_type(part)?;
        p.expect(",")?;
        Ok(Number { real, imaginary: p.attr_of_type(part)?, ty: ctx.ty(TypeKind::Complex(part)) }.intern(ctx))
    })?;
    // The parts settle the type, whatever follows.
    if p.eat(":") {
        p.ty()?;
    }
    Ok(number)
}

fn print_number(p: &mut Printer, Number { real, imaginary, .. }: Number) {
    let part = real.ty(p.ctx).unwrap_or_default();
    p.text("<:").ty(part).text(" ").attr_without_type(real).text(", ").attr_without_type(imaginary).text(">");
}

fn name_constant(_: OpRef, _: usize) -> Option<String> {
    Some("cst".into())
}

fn has_two_parts(cx: &Verifier, op: Constant) -> Result<()> {
    ensure!(op.value.len() == 2, "a complex number has 2 parts, but there are {}", op.value.len());
    let (ctx, ty) = (cx.ctx, cx.result_type());
    for &part in op.value {
        let is_number = part.is_integer(ctx) || part.as_float_bits(ctx).is_some();
        let fits = is_number && part.ty(ctx) == ty.complex_part(ctx);
        ensure!(fits, "`{}` cannot be a part of a `{}`", cx.show(part), cx.show(ty));
    }
    Ok(())
}

fn keeps_size(cx: &Verifier, op: Bitcast) -> Result<()> {
    let (ctx, from, to) = (cx.ctx, cx.ty(op.value), cx.result_type());
    if from == to {
        return Ok(());
    }
    let (part, whole) = match (from.complex_part(ctx), to.complex_part(ctx)) {
        (Some(part), None) => (part, to),
        (None, Some(part)) => (part, from),
        _ => bail!("just one side must be complex, but this casts `{}` to `{}`", cx.show(from), cx.show(to)),
    };
    let Some(width) = whole.bit_width(ctx) else { bail!("`{}` must be an integer or a float", cx.show(whole)) };
    let is_kept = part.bit_width(ctx).map(|half| 2 * half) == Some(width);
    ensure!(is_kept, "`{}` and `{}` must have the same number of bits", cx.show(from), cx.show(to));
    Ok(())
}
