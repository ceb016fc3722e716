//! The bodies of the named ops, which their syntax leaves out.

use std::cmp::Ordering;

use rappel_core::prelude::*;

use super::view::{Form, form_of};
use super::{ElementwiseKind, TypeFn, Yield, element_of};
use crate::{arith, complex, math};

/// What a named op yields.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Computation {
    /// Its input.
    Input,
    /// Its input, as the output's type.
    Converted,
    /// A function of its inputs.
    Function(ElementwiseKind),
    /// The same, of its inputs as the output's type.
    OfConverted(ElementwiseKind),
    /// The output plus the product of two inputs.
    Products,
    /// The same, where two more inputs are first taken from those.
    Quantized,
    /// A function of the output and the first input.
    Pooling(ElementwiseKind),
    /// A number that follows from the indices and a seed, between two inputs.
    Random,
}

impl Computation {
    pub fn of(ctx: &Context, state: &OpState) -> Option<Self> {
        Some(match form_of(state.def)? {
            Form::Named(computation, _) => computation,
            Form::Contract => Self::Products,
            Form::Elementwise => Self::Function(ElementwiseKind::from_attr(ctx, state.prop("kind")?)?),
            Form::Transpose | Form::Broadcast => Self::Input,
            Form::Generic | Form::Map | Form::Reduce => return None,
        })
    }

    /// With the output.
    pub fn operand_count(self) -> usize {
        match self {
            Self::Input | Self::Converted => 2,
            Self::Function(kind) | Self::OfConverted(kind) => kind.arity() + 1,
            Self::Products | Self::Pooling(_) => 3,
            Self::Random => 4,
            Self::Quantized => 5,
        }
    }
}

/// Makes the body of a named op that has its operands and attributes. The body's ops are at `loc`.
pub fn named_body(ctx: &Context, body: &mut Body, state: &OpState, loc: Loc) -> Result<Region> {
    let Some(computation) = Computation::of(ctx, state) else { bail!("`{}` has no body of its own", state.def.name) };
    let cast = state.prop("cast").map_or(TypeFn::CastSigned, |cast| TypeFn::decode_attr(ctx, cast));
    build(ctx, body, &state.operands, computation, cast, loc)
}

/// Makes a body that converts its inputs to the type of its one output, and then applies a function to them.
pub fn converting_body(
    ctx: &Context,
    body: &mut Body,
    operands: &[Value],
    function: ElementwiseKind,
    cast: TypeFn,
    loc: Loc,
) -> Result<Region> {
    build(ctx, body, operands, Computation::OfConverted(function), cast, loc)
}

fn build(
    ctx: &Context,
    body: &mut Body,
    operands: &[Value],
    computation: Computation,
    cast: TypeFn,
    loc: Loc,
) -> Result<Region> {
    use ElementwiseKind::{Add, MaxUnsigned, MinUnsigned, Mul, Sub};
    let (wanted, count) = (computation.operand_count(), operands.len());
    ensure!(count == wanted, "expected {wanted} operands in `ins` and `outs`, but found {count}");
    let types: Types = operands.iter().map(|&value| element_of(ctx, body.ty(value))).collect();
    let (region, block) = body.new_region_with_block(&types, loc);
    let elements = Values::from(body.arguments(block));
    let is_unsigned =
        cast == TypeFn::CastUnsigned || matches!(computation, Computation::Pooling(MaxUnsigned | MinUnsigned));
    let (mut b, output, ty) = (Scalars { ctx, body, block, loc, is_unsigned }, elements[count - 1], types[count - 1]);
    let result = match computation {
        Computation::Input => elements[0],
        Computation::Converted => b.convert(elements[0], ty),
        Computation::Function(kind) => b.apply(kind, &elements[..count - 1])?,
        Computation::OfConverted(kind) => {
            let inputs: Values = elements[..count - 1].iter().map(|&input| b.convert(input, ty)).collect();
            b.apply(kind, &inputs)?
        }
        Computation::Products | Computation::Quantized => {
            let mut factors = [0, 1].map(|position| elements[position]);
            for (position, factor) in factors.iter_mut().enumerate() {
                *factor = b.convert(*factor, ty);
                if computation == Computation::Quantized {
                    let zero_point = b.convert(elements[position + 2], ty);
                    *factor = b.apply(Sub, &[*factor, zero_point])?;
                }
            }
            let product = b.apply(Mul, &factors)?;
            b.apply(Add, &[output, product])?
        }
        Computation::Pooling(kind) => {
            let element = b.convert(elements[0], ty);
            b.apply(kind, &[output, element])?
        }
        Computation::Random => b.random(elements[0], elements[1], elements[2]).map(|number| b.convert(number, ty))?,
    };
    b.append(&OpState::of(ctx, Yield { values: &[result] }, loc));
    Ok(region)
}

/// Appends ops on single elements to a block.
struct Scalars<'a> {
    ctx: &'a Context,
    body: &'a mut Body,
    block: Block,
    loc: Loc,
    /// How conversions read integers.
    is_unsigned: bool,
}

impl Scalars<'_> {
    fn append(&mut self, state: &OpState) -> Op {
        let op = self.body.create(state);
        self.body.append(self.block, op);
        op
    }

    fn op(&mut self, def: &'static OpDef, operands: &[Value], attr: Option<Attr>, ty: Type) -> Value {
        let mut state = OpState::new(def, self.loc);
        state.operands.extend_from_slice(operands);
        state.results.push(ty);
        if attr.is_some() {
            state.props[0] = attr;
        }
        let op = self.append(&state);
        self.body.result(op, 0)
    }

    fn constant(&mut self, value: Attr) -> Value {
        self.op(arith::Constant::DEF, &[], Some(value), value.ty(self.ctx).unwrap_or_default())
    }

    /// Where there is no conversion this gives `value`, and its user is left to complain.
    fn convert(&mut self, value: Value, to: Type) -> Value {
        let (ctx, from) = (self.ctx, self.body.ty(value));
        if let Some(part) = to.complex_part(ctx).filter(|part| part.is_float() && from != to) {
            let parts = match from.complex_part(ctx) {
                Some(own) => [complex::Re::DEF, complex::Im::DEF]
                    .map(|def| self.op(def, &[value], None, own))
                    .map(|value| self.convert(value, part)),
                None => [self.convert(value, part), self.constant(ctx.float(part, 0.0))],
            };
            return self.op(complex::Create::DEF, &parts, None, to);
        }
        let pick = |signed, unsigned| if self.is_unsigned { unsigned } else { signed };
        let def = match (from.is_integer(ctx), to.is_integer(ctx), from.bit_width(ctx).cmp(&to.bit_width(ctx))) {
            (false, true, _) if from == Type::INDEX => arith::IndexCast::DEF,
            (false, true, _) if from.is_float() => pick(arith::FPToSI::DEF, arith::FPToUI::DEF),
            (true, false, _) if to.is_float() => pick(arith::SIToFP::DEF, arith::UIToFP::DEF),
            (true, true, Ordering::Less) => pick(arith::ExtSI::DEF, arith::ExtUI::DEF),
            (true, true, Ordering::Greater) => arith::TruncI::DEF,
            (_, _, Ordering::Less) if from.is_float() && to.is_float() => arith::ExtF::DEF,
            (_, _, Ordering::Greater) if from.is_float() && to.is_float() => arith::TruncF::DEF,
            _ => return value,
        };
        self.op(def, &[value], None, to)
    }

    fn apply(&mut self, kind: ElementwiseKind, operands: &[Value]) -> Result<Value> {
        let (ctx, types) = (self.ctx, operands.iter().map(|&value| self.body.ty(value)).collect::<Types>());
        if kind == ElementwiseKind::Select {
            return Ok(self.op(arith::Select::DEF, operands, None, types[1]));
        }
        let [on_floats, on_integers, on_bools, on_complex] = ops_of(kind);
        let def = match &types {
            types if types.iter().all(|ty| ty.is_float()) => on_floats,
            types if types.iter().all(|ty| ty.integer_width(ctx) == Some(1)) => on_bools,
            types if types.iter().all(|ty| ty.is_integer(ctx)) => on_integers,
            types if types.iter().all(|ty| ty.complex_part(ctx).is_some()) => on_complex,
            _ => None,
        };
        let Some(def) = def else {
            let types: Vec<_> = types.iter().map(|&ty| ctx.show(ty).to_string()).collect();
            bail!("`{}` cannot be applied to `{}`", kind.keyword(), types.join("` and `"));
        };
        let operands = match kind {
            ElementwiseKind::Reciprocal => &[self.constant(ctx.float(types[0], 1.0)), operands[0]],
            ElementwiseKind::Square => &[operands[0]; 2],
            _ => operands,
        };
        Ok(self.op(def, operands, None, types[0]))
    }

    /// Two rounds of a linear congruential generator, one for each index, scaled from 32 bits to the range.
    fn random(&mut self, least: Value, greatest: Value, seed: Value) -> Result<Value> {
        use ElementwiseKind::{Add, Mul, Sub};
        let ctx = self.ctx;
        let number = |b: &mut Self, value, ty| {
            let wide = b.constant(ctx.int(Type::I64, value));
            b.convert(wide, ty)
        };
        let middle = number(self, i32::MAX.into(), Type::F64);
        let [column, row] = [1, 0].map(|dim| {
            let index = self.op(super::Index::DEF, &[], Some(ctx.int(Type::I64, dim)), Type::INDEX);
            self.convert(index, Type::I32)
        });
        let mut bits = seed;
        for index in [row, column] {
            bits = self.apply(Add, &[index, bits])?;
            for (kind, by) in [(Mul, 1_103_515_245), (Add, 12_345)] {
                let by = number(self, by, Type::I32);
                bits = self.apply(kind, &[bits, by])?;
            }
        }
        let signed = self.convert(bits, Type::F64);
        let (unsigned, range) = (self.apply(Add, &[middle, signed])?, self.apply(Sub, &[greatest, least])?);
        let unit = self.constant(ctx.float(Type::F64, 2.328_306_4e-10));
        let step = self.apply(Mul, &[range, unit])?;
        let offset = self.apply(Mul, &[unsigned, step])?;
        self.apply(Add, &[offset, least])
    }
}

/// The op for floats, for integers, for `i1` and for complex numbers.
fn ops_of(kind: ElementwiseKind) -> [Option<&'static OpDef>; 4] {
    use ElementwiseKind::*;
    let floats = |def| [Some(def), None, None, None];
    let integers = |def| [None, Some(def), None, None];
    match kind {
        Exp => floats(math::Exp::DEF),
        Log => floats(math::Log::DEF),
        Abs => floats(math::AbsF::DEF),
        Ceil => floats(math::Ceil::DEF),
        Floor => floats(math::Floor::DEF),
        NegF => floats(arith::NegF::DEF),
        Reciprocal => floats(arith::DivF::DEF),
        Round => floats(math::Round::DEF),
        Sqrt => floats(math::Sqrt::DEF),
        Rsqrt => floats(math::Rsqrt::DEF),
        Square => floats(arith::MulF::DEF),
        Tanh => floats(math::Tanh::DEF),
        Erf => floats(math::Erf::DEF),
        PowF => floats(math::PowF::DEF),
        Add => [arith::AddF::DEF, arith::AddI::DEF, arith::OrI::DEF, complex::Add::DEF].map(Some),
        Mul => [arith::MulF::DEF, arith::MulI::DEF, arith::AndI::DEF, complex::Mul::DEF].map(Some),
        Sub => [Some(arith::SubF::DEF), Some(arith::SubI::DEF), None, Some(complex::Sub::DEF)],
        Div => [Some(arith::DivF::DEF), Some(arith::DivSI::DEF), None, Some(complex::Div::DEF)],
        MaxSigned => [Some(arith::MaximumF::DEF), Some(arith::MaxSI::DEF), Some(arith::MaxSI::DEF), None],
        MinSigned => [Some(arith::MinimumF::DEF), Some(arith::MinSI::DEF), Some(arith::MinSI::DEF), None],
        DivUnsigned => integers(arith::DivUI::DEF),
        MaxUnsigned => integers(arith::MaxUI::DEF),
        MinUnsigned => integers(arith::MinUI::DEF),
        Select => [Some(arith::Select::DEF); 4],
    }
}
