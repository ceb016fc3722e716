//! Complex arithmetic on pairs of floats.

use std::ops::{Add, Mul, Neg, Sub};

use crate::formula::Term;

const INFINITY: f64 = f64::INFINITY;

#[derive(Clone, Copy)]
pub(super) struct Complex<'f> {
    pub re: Term<'f>,
    pub im: Term<'f>,
}

impl Add for Complex<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { re: self.re * other.re - self.im * other.im, im: self.im * other.re + self.re * other.im }
    }
}

impl Neg for Complex<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Term::neg)
    }
}

impl<'f> Complex<'f> {
    pub fn map(self, change: impl Fn(Term<'f>) -> Term<'f>) -> Self {
        Self { re: change(self.re), im: change(self.im) }
    }

    /// A real constant of this type.
    pub fn like(self, real: f64) -> Self {
        Self { re: self.re.like(real), im: self.re.like(0.0) }
    }

    pub fn unless(self, condition: Term<'f>, other: Self) -> Self {
        Self { re: self.re.unless(condition, other.re), im: self.im.unless(condition, other.im) }
    }

    pub fn conj(self) -> Self {
        Self { im: -self.im, ..self }
    }

    pub fn times_i(self) -> Self {
        Self { re: -self.im, im: self.re }
    }

    pub fn over_i(self) -> Self {
        Self { re: self.im, im: -self.re }
    }

    pub fn abs(self) -> Term<'f> {
        self.re.hypot(self.im)
    }

    pub fn angle(self) -> Term<'f> {
        self.im.atan2(self.re)
    }

    /// The square of the magnitude.
    pub fn norm(self) -> Term<'f> {
        self.re * self.re + self.im * self.im
    }

    /// The magnitudes of the parts, the greater first.
    pub fn sorted_parts(self) -> (Term<'f>, Term<'f>) {
        let Self { re, im } = self.map(Term::abs);
        let is_swapped = re.lt(im);
        (re.unless(is_swapped, im), im.unless(is_swapped, re))
    }

    pub fn is_zero(self) -> Term<'f> {
        self.re.equals(0.0) & self.im.equals(0.0)
    }

    pub fn is_infinite(self) -> Term<'f> {
        self.re.is_infinite() | self.im.is_infinite()
    }

    /// A power of 4 that takes the number away from both ends of its type's range. Mostly it is 1.
    pub fn safe_scale(self) -> Term<'f> {
        let (size, kind) = (self.sorted_parts().0, self.re.kind());
        let margin = 2 * (kind.mantissa_width() as i32 + 1);
        let is_huge = size.gt(size.power_of_two(kind.bias() - 2));
        let is_tiny = size.lt(size.power_of_two(margin - kind.bias()));
        size.like(1.0).unless(is_huge, 0.25).unless(is_tiny, size.power_of_two(margin))
    }

    /// The textbook quotient, for parts whose products are exact and in range.
    pub fn plain_quotient(self, divisor: Self) -> Self {
        let norm = divisor.norm();
        (self * divisor.conj()).map(|part| part / norm)
    }

    /// The quotient by Smith's method, which divides through by the divisor's greater part. Both numbers are scaled
    /// first, and a ratio that underflows is worked around, so no step leaves the range unless the result does.
    pub fn scaled_quotient(self, divisor: Self) -> Self {
        let (top_scale, bottom_scale) = (self.safe_scale(), divisor.safe_scale());
        let (top, bottom) = (self.map(|part| part * top_scale), divisor.map(|part| part * bottom_scale));
        let is_turned = bottom.re.abs().lt(bottom.im.abs());
        let [top, bottom] = [top, bottom].map(|number| number.unless(is_turned, number.over_i()));
        let ratio = bottom.im / bottom.re;
        let (denominator, scale) = (bottom.re + bottom.im * ratio, bottom_scale / top_scale);
        let least_normal = ratio.power_of_two(1 - ratio.kind().bias());
        let is_ratio_tiny = ratio.abs().lt(least_normal);
        let part = |main: Term<'f>, other: Term<'f>| {
            let product = (other * ratio).unless(is_ratio_tiny, bottom.im * (other / bottom.re));
            let product = product.unless(ratio.equals(0.0) & product.is_nan(), other * ratio);
            let is_product_tiny = product.abs().lt(least_normal) & !is_ratio_tiny & denominator.abs().lt(1.0);
            let split = main / denominator + other / denominator * ratio;
            ((main + product) / denominator).unless(is_product_tiny, split) * scale
        };
        Self { re: part(top.re, top.im), im: part(top.im, -top.re) }
    }

    /// Puts the infinities and zeros of C's Annex G in place of a quotient that came out as NaN in both parts.
    pub fn with_limits_of_quotient(self, dividend: Self, divisor: Self) -> Self {
        let direction = |number: Self| {
            let is_infinite = number.is_infinite();
            let unit = |part: Term<'f>| part.like(0.0).unless(part.is_infinite(), 1.0).copysign(part);
            (number.unless(is_infinite, number.map(unit)), is_infinite)
        };
        let ((top, is_top_infinite), (bottom, is_bottom_infinite)) = (direction(dividend), direction(divisor));
        let size = self.re.like(f64::NAN).unless(is_top_infinite ^ is_bottom_infinite, 0.0);
        let size = size.unless(is_top_infinite & !is_bottom_infinite, INFINITY);
        let limit = (top * bottom.conj()).map(|part| part * size);
        let pole = size.like(INFINITY).copysign(divisor.re);
        let limit = limit.unless(divisor.is_zero(), dividend.map(|part| part * pole));
        self.unless(self.re.is_nan() & self.im.is_nan(), limit)
    }
}
