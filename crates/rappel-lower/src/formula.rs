//! Lowerings written as formulas: each operator on a [`Term`] builds one op of the llvm dialect.
//!
//! A term is a scalar or a vector of one row. A number beside a term stands for a constant of that term's type.

use std::cell::RefCell;
use std::ops;

use rappel_core::prelude::*;
use rappel_dialects::arith::FastMath;
use rappel_dialects::llvm::{self, FCmpPredicate, ICmpPredicate, intrinsics as intr};

use crate::Lowering;
use crate::arith::llvm_fastmath;

/// Builds a formula's ops at the current position. Those on floats get the flags.
pub(crate) fn evaluate<const N: usize, const M: usize>(
    cx: &mut Lowering,
    fastmath: FastMath,
    inputs: [Value; N],
    formula: impl for<'f> FnOnce([Term<'f>; N]) -> [Term<'f>; M],
) -> Result<[Value; M]> {
    let (ctx, index_width, inputs) = (cx.ctx, cx.options.index_width, inputs.map(|value| (value, cx.ty(value))));
    let (is_for_gpu, builder) = (cx.options.target.triple.is_ptx(), RefCell::new(Ok(cx)));
    let site = Site { ctx, index_width, is_for_gpu, fastmath: llvm_fastmath(fastmath), builder: &builder };
    let outputs = formula(inputs.map(|(value, ty)| Term { site: &site, value, ty })).map(|term| term.value);
    builder.into_inner().map(|_| outputs)
}

struct Site<'f> {
    ctx: &'f Context,
    index_width: u32,
    is_for_gpu: bool,
    fastmath: llvm::FastMath,
    builder: &'f dyn Builder,
}

/// Hides the lifetimes of a [`Lowering`], and keeps its first error, which an operator could not return.
trait Builder {
    fn run(&self, build: &dyn Fn(&mut Lowering) -> Result<Value>) -> Value;
}

impl Builder for RefCell<Result<&mut Lowering<'_>>> {
    fn run(&self, build: &dyn Fn(&mut Lowering) -> Result<Value>) -> Value {
        let mut state = self.borrow_mut();
        let Ok(cx) = &mut *state else { return default() };
        build(cx).unwrap_or_else(|error| {
            *state = Err(error);
            default()
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Term<'f> {
    site: &'f Site<'f>,
    pub value: Value,
    pub ty: Type,
}

/// A term, or a number that takes the type of the term beside it.
pub(crate) trait Operand<'f> {
    fn beside(self, other: Term<'f>) -> Term<'f>;
}

impl<'f> Operand<'f> for Term<'f> {
    fn beside(self, _: Term<'f>) -> Term<'f> {
        self
    }
}

impl<'f> Operand<'f> for f64 {
    fn beside(self, other: Term<'f>) -> Term<'f> {
        other.build(other.lane(), |cx, ty| Ok(cx.float(ty, self)))
    }
}

impl<'f> Operand<'f> for i128 {
    fn beside(self, other: Term<'f>) -> Term<'f> {
        other.build(other.lane(), |cx, ty| Ok(cx.splat(ty, cx.ctx.big_int(other.lane(), self.into()))))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $integer:ident $($float:ident)?;)*) => {$(
        impl<'f, T: Operand<'f>> ops::$trait<T> for Term<'f> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                $(if self.lane().is_float() {
                    return self.apply(llvm::$float::DEF, &[self.like(other)]);
                })?
                self.apply(llvm::$integer::DEF, &[self.like(other)])
            }
        }
    )*};
}

// On integers, `/` and `%` are signed, and `>>` fills with zeros.
operators! {
    Add add Add FAdd;
    Sub sub Sub FSub;
    Mul mul Mul FMul;
    Div div SDiv FDiv;
    Rem rem SRem;
    BitAnd bitand And;
    BitOr bitor Or;
    BitXor bitxor Xor;
    Shl shl Shl;
    Shr shr LShr;
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.lane().is_float() { self.apply(llvm::FNeg::DEF, &[]) } else { self.like(0) - self }
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

macro_rules! comparisons {
    ($($method:ident $integer:ident $float:ident;)*) => {$(
        pub fn $method(self, other: impl Operand<'f>) -> Self {
            self.compare(ICmpPredicate::$integer, FCmpPredicate::$float, self.like(other))
        }
    )*};
}

impl<'f> Term<'f> {
    pub fn lane(self) -> Type {
        self.ty.lane(self.site.ctx)
    }

    /// The format of a float.
    pub fn kind(self) -> FloatKind {
        self.lane().as_float().expect("the term is a float")
    }

    pub fn is_for_gpu(self) -> bool {
        self.site.is_for_gpu
    }

    pub fn is_scalable(self) -> bool {
        self.ty.as_vector(self.site.ctx).is_some_and(|vector| vector.is_scalable())
    }

    pub fn width(self) -> u32 {
        self.lane().bit_width(self.site.ctx).unwrap_or(self.site.index_width)
    }

    /// A term of this shape with other elements. `build` is given its type.
    pub fn build(self, lane: Type, build: impl Fn(&mut Lowering, Type) -> Result<Value>) -> Self {
        let ty = self.ty.with_element(self.site.ctx, lane);
        Self { value: self.site.builder.run(&|cx| build(cx, ty)), ty, ..self }
    }

    pub fn like(self, number: impl Operand<'f>) -> Self {
        number.beside(self)
    }

    /// A float constant of this type, which may be beyond the range of `f64`.
    pub fn power_of_two(self, exponent: i32) -> Self {
        let (kind, field) = (self.kind(), (exponent + self.kind().bias()) as u128);
        let bits = if kind == FloatKind::F80 { (field << 1 | 1) << 63 } else { field << kind.mantissa_width() };
        self.build(self.lane(), |cx, ty| Ok(cx.splat(ty, cx.ctx.float_from_bits(self.lane(), bits))))
    }

    /// Builds an op on this term and others, with a result of this type.
    pub fn apply(self, def: &'static OpDef, others: &[Self]) -> Self {
        let operands: Values = std::iter::once(&self).chain(others).map(|term| term.value).collect();
        self.build(self.lane(), |cx, ty| {
            let mut state = cx.state(def, &operands, &[ty]);
            if self.site.fastmath != llvm::FastMath::NONE && def.attr_index(b"fastmathFlags").is_some() {
                state.set_attr(cx.ctx, "fastmathFlags", self.site.fastmath.intern(cx.ctx))?;
            }
            cx.emit_state(&mut state)
        })
    }

    pub fn cast(self, def: &'static OpDef, lane: Type) -> Self {
        self.build(lane, |cx, ty| cx.emit_state(&mut cx.state(def, &[self.value], &[ty])))
    }

    /// Reads the bits as another type.
    pub fn reinterpret(self, lane: Type) -> Self {
        self.build(lane, |cx, ty| cx.reinterpret(self.value, ty))
    }

    pub fn bits(self) -> Self {
        self.reinterpret(self.site.ctx.integer_type(self.width()))
    }

    pub fn as_float(self, kind: FloatKind) -> Self {
        self.reinterpret(Type::float(kind))
    }

    /// Drops an integer's high bits, or adds zeros.
    pub fn resize(self, width: u32) -> Self {
        self.extend(width, false)
    }

    pub fn extend(self, width: u32, is_signed: bool) -> Self {
        self.build(self.site.ctx.integer_type(width), |cx, ty| cx.resize(self.value, ty, is_signed))
    }

    /// This term, but `other` where the condition holds.
    pub fn unless(self, condition: Self, other: impl Operand<'f>) -> Self {
        let (condition, true_value) = (condition.value, self.like(other).value);
        let select = llvm::Select { condition, true_value, false_value: self.value, ..default() };
        self.build(self.lane(), |cx, ty| cx.emit_as(select, ty))
    }

    fn compare(self, integer: ICmpPredicate, float: FCmpPredicate, other: Self) -> Self {
        let (lhs, rhs) = (self.value, other.value);
        self.build(Type::I1, |cx, ty| match self.lane().is_float() {
            true => cx.emit_as(llvm::FCmp { lhs, rhs, predicate: float, ..default() }, ty),
            false => cx.emit_as(llvm::ICmp { lhs, rhs, predicate: integer }, ty),
        })
    }

    comparisons! {
        equals Eq Oeq;
        differs Ne Une;
        lt Slt Olt;
        gt Sgt Ogt;
        unsigned_lt Ult Olt;
    }

    pub fn is_nan(self) -> Self {
        self.differs(self)
    }

    /// The greater of two signed integers.
    pub fn max(self, other: impl Operand<'f>) -> Self {
        self.apply(intr::SMax::DEF, &[self.like(other)])
    }

    /// The lesser of two signed integers.
    pub fn min(self, other: impl Operand<'f>) -> Self {
        self.apply(intr::SMin::DEF, &[self.like(other)])
    }
}
