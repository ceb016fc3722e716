//! `vector.print`, by calls of the runtime's functions for numbers and punctuation.

use rappel_dialects::arith::FastMath;
use rappel_dialects::llvm::{self, ICmpPredicate};
use rappel_dialects::vector::{self, Punctuation};

use super::combine::convert_numbers;
use super::rows::*;
use crate::formula::evaluate;
use crate::prelude::*;

pub fn lower_print(cx: &mut Lowering, op: vector::Print) -> Result<Outcome> {
    if let Some(string) = op.string {
        return print_string(cx, string.bytes(cx.ctx)).map(|()| Outcome::Replaced);
    }
    match op.source {
        Some(source) if cx.ty(source).as_vector(cx.ctx).is_some() => print_vector(cx, source)?,
        Some(source) => {
            let (value, printer) = printable(cx, source, cx.ty(source))?;
            printer.print(cx, value)?;
        }
        None => {}
    }
    punctuate(cx, op.punctuation).map(|()| Outcome::Replaced)
}

fn call(cx: &mut Lowering, name: &str, arguments: &[Value]) -> Result<()> {
    cx.call_external(name, arguments, None).map(drop)
}

fn print_string(cx: &mut Lowering, text: &[u8]) -> Result<()> {
    let address = cx.global_string(text)?;
    call(cx, "printString", &[address])
}

fn punctuate(cx: &mut Lowering, punctuation: Punctuation) -> Result<()> {
    match punctuation {
        Punctuation::Nothing => Ok(()),
        Punctuation::Newline => call(cx, "printNewline", &[]),
        Punctuation::Comma => call(cx, "printComma", &[]),
        Punctuation::Open => call(cx, "printOpen", &[]),
        Punctuation::Close => call(cx, "printClose", &[]),
    }
}

fn print_vector(cx: &mut Lowering, source: Value) -> Result<()> {
    let mut rows = Rows::of(cx, source)?;
    let shape = rows.shape;
    for index in 0..shape.row_count() {
        let position = position(index, shape.outer);
        let opened = position.iter().rev().take_while(|&&place| place == 0).count();
        let closed = position.iter().zip(shape.outer).rev().take_while(|&(&place, &size)| place == size - 1).count();
        if index > 0 {
            punctuate(cx, Punctuation::Comma)?;
        }
        (0..=opened).try_for_each(|_| punctuate(cx, Punctuation::Open))?;
        let row = rows.row(cx, index)?;
        let (row, printer) = printable(cx, row, shape.ty.lane(cx.ctx))?;
        let print_lane =
            |cx: &mut Lowering, lane| extract_lane(cx, row, lane).and_then(|value| printer.print(cx, value));
        let (zero, one, count) = (cx.index(0), cx.index(1), shape.lane_count(cx)?);
        print_lane(cx, zero)?;
        if cx.known_int(count) != Some(1) {
            cx.for_loop(one, count, &[], &mut |cx, lane, _| {
                punctuate(cx, Punctuation::Comma)?;
                print_lane(cx, lane).map(|()| Values::new())
            })?;
        }
        (0..=closed).try_for_each(|_| punctuate(cx, Punctuation::Close))?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum NumberPrinter {
    Runtime(&'static str),
    /// For a float that is wider than the runtime's.
    Scientific,
    /// For an integer that is wider than the runtime's.
    Digits {
        width: u32,
        is_signed: bool,
    },
}

/// A number or a row of numbers of type `element`, with the type that its printer takes.
fn printable(cx: &mut Lowering, value: Value, element: Type) -> Result<(Value, NumberPrinter)> {
    use NumberPrinter::*;
    let (ctx, ty) = (cx.ctx, cx.ty(value));
    let shaped = |element| ty.with_element(ctx, element);
    let is_signed = !element.is_unsigned(ctx) && element.integer_width(ctx) > Some(1);
    let bits = ctx.ty(TypeKind::Integer { width: 16, sign: Signedness::Unsigned });
    cx.convert(ty)?;
    Ok(match (element, element.bit_width(ctx)) {
        (Type::F16, _) => (cx.emit_as(llvm::Bitcast { value }, shaped(bits))?, Runtime("printF16")),
        (Type::BF16, _) => (cx.emit_as(llvm::Bitcast { value }, shaped(bits))?, Runtime("printBF16")),
        (_, Some(..=32)) if element.is_float() => (convert_numbers(cx, value, Type::F32)?, Runtime("printF32")),
        (Type::F64, _) => (value, Runtime("printF64")),
        _ if element.is_float() => (value, Scientific),
        (_, Some(width @ 65..)) => {
            // LLVM divides integers of over 128 bits without a library's help.
            (cx.resize(value, shaped(ctx.integer_type(width.max(129))), is_signed)?, Digits { width, is_signed })
        }
        _ if element.is_integer_or_index(ctx) => {
            let name = if element.is_unsigned(ctx) || element == Type::INDEX { "printU64" } else { "printI64" };
            (cx.resize(value, shaped(Type::I64), is_signed)?, Runtime(name))
        }
        _ => (cx.emit_as(llvm::PtrToInt { value }, shaped(Type::I64))?, Runtime("printU64")),
    })
}

impl NumberPrinter {
    fn print(self, cx: &mut Lowering, value: Value) -> Result<()> {
        match self {
            Self::Runtime(name) => call(cx, name, &[value]),
            Self::Scientific => print_wide_float(cx, value),
            Self::Digits { width, is_signed } => {
                let magnitude = if is_signed { print_sign(cx, value)? } else { value };
                print_digits(cx, magnitude, width)
            }
        }
    }
}

/// No finite `f80` or `f128` has a greater decimal exponent, of either sign.
const WIDEST_EXPONENT: i64 = 4966;

/// Prints six digits, as for any float. A number beyond the range of `f64` gets its exponent apart.
fn print_wide_float(cx: &mut Lowering, value: Value) -> Result<()> {
    let print_digits = |cx: &mut Lowering, value| {
        convert_numbers(cx, value, Type::F64).and_then(|digits| call(cx, "printF64", &[digits]))
    };
    let [is_beyond, is_tiny] = evaluate(cx, FastMath::NONE, [value], |[value]| {
        let size = value.abs();
        let is_tiny = size.lt(f64::MIN_POSITIVE) & size.gt(0.0);
        [is_tiny | (size.gt(f64::MAX) & size.lt(f64::INFINITY)), is_tiny]
    })?;
    let print = &mut |cx: &mut Lowering, is_beyond: bool| {
        if !is_beyond {
            return print_digits(cx, value).map(|()| Values::new());
        }
        let (first, count, inits) = (cx.index(0), cx.index(WIDEST_EXPONENT), [value, cx.int(Type::I64, 0)]);
        let scaled = cx.for_loop(first, count, &inits, &mut |cx, _, carried| {
            let next = evaluate(cx, FastMath::NONE, [carried[0], carried[1]], |[digits, exponent]| {
                // These bounds are where six digits round to 10 and to 1.
                let (is_large, is_small) = (digits.abs().gt(9.999995), digits.abs().lt(0.9999995));
                let digits = digits.unless(is_large, digits / 10.0).unless(is_small, digits * 10.0);
                [digits, exponent.unless(is_large | is_small, exponent + 1)]
            })?;
            Ok(next[..].into())
        })?;
        print_digits(cx, scaled[0])?;
        let (negative, positive) = (cx.global_string(b"e-")?, cx.global_string(b"e+")?);
        cx.select(is_tiny, negative, positive).and_then(|sign| call(cx, "printString", &[sign]))?;
        call(cx, "printU64", &scaled[1..]).map(|()| Values::new())
    };
    cx.if_else(is_beyond, &[], print).map(drop)
}

/// Gives the magnitude.
fn print_sign(cx: &mut Lowering, value: Value) -> Result<Value> {
    let zero = cx.int(cx.ty(value), 0);
    let is_negative = cx.compare(ICmpPredicate::Slt, value, zero)?;
    let magnitude = cx.if_else(is_negative, &[cx.ty(value)], &mut |cx, is_negative| {
        if !is_negative {
            return Ok(smallvec![value]);
        }
        print_string(cx, b"-")?;
        Ok(smallvec![cx.sub(zero, value)?])
    })?;
    Ok(magnitude[0])
}

fn print_digits(cx: &mut Lowering, magnitude: Value, width: u32) -> Result<()> {
    let [one, ten] = [1, 10].map(|number| cx.int(cx.ty(magnitude), number));
    let (first, count) = (cx.index(0), cx.index((f64::from(width) * std::f64::consts::LOG10_2) as i64));
    let greatest = cx.for_loop(first, count, &[one], &mut |cx, _, power| Ok(smallvec![cx.mul(power[0], ten)?]))?;
    let print_last_digit = |cx: &mut Lowering, lhs| {
        let digit = cx.emit_as(llvm::URem { lhs, rhs: ten }, cx.ty(lhs))?;
        let digit = cx.resize(digit, Type::I64, false)?;
        call(cx, "printU64", &[digit])
    };
    let divide = |cx: &mut Lowering, lhs, rhs| cx.emit_as(llvm::UDiv { lhs, rhs, is_exact: false }, cx.ty(lhs));
    cx.for_loop(first, count, &greatest, &mut |cx, _, power| {
        let has_digit = cx.compare(ICmpPredicate::Uge, magnitude, power[0])?;
        cx.if_else(has_digit, &[], &mut |cx, has_digit| {
            if has_digit {
                divide(cx, magnitude, power[0]).and_then(|leading| print_last_digit(cx, leading))?;
            }
            Ok(Values::new())
        })?;
        Ok(smallvec![divide(cx, power[0], ten)?])
    })?;
    print_last_digit(cx, magnitude)
}
