//! The elementary functions of a complex number, in `f64` or a wider type.
//!
//! No step overflows, underflows or cancels on the way to a result that the type can hold. Branch cuts, and the signs
//! of zeros on them, are those of C.

use std::f64::consts::{LN_2, PI};

use super::number::Complex;
use crate::formula::Term;

/// These add up to π in `f128`.
const PI_TERMS: [f64; 3] = [-2.9947698097183397e-33, 1.2246467991473532e-16, PI];

/// A positive number as a product of two, so that it can be beyond its type's range until it is scaled down.
#[derive(Clone, Copy)]
struct Factors<'f>(Term<'f>, Term<'f>);

impl<'f> Factors<'f> {
    fn exp(power: Term<'f>) -> Self {
        let is_split = nears_overflow(power);
        let factor = power.unless(is_split, power * 0.5).exp();
        Self(factor, power.like(1.0).unless(is_split, factor))
    }

    /// Zero stays zero, even if the factors are infinite.
    fn times(self, scale: Term<'f>) -> Term<'f> {
        (self.0 * scale * self.1).unless(scale.equals(0.0), scale)
    }

    /// The complex number of this magnitude at an angle. If that is zero or infinite, the angle may be unknown.
    fn at_angle(self, angle: Term<'f>) -> Complex<'f> {
        let number = Complex { re: angle.cos(), im: angle.sin() }.map(|part| self.times(part));
        let is_extreme = self.0.equals(0.0) | self.0.is_infinite();
        number.unless(is_extreme & number.re.is_nan(), Complex { re: self.0, im: self.0 * 0.0 })
    }
}

fn nears_overflow(power: Term) -> Term {
    power.gt(f64::from(power.kind().bias()) * LN_2)
}

/// A square, and what rounding took from it.
fn exact_square(value: Term) -> (Term, Term) {
    let square = value * value;
    (square, value.fma(value, -square))
}

pub(super) fn exp(z: Complex) -> Complex {
    Factors::exp(z.re).at_angle(z.im)
}

pub(super) fn expm1(z: Complex) -> Complex {
    let (power, half_sine) = (exp(z), (z.im * 0.5).sin());
    let near_zero = z.re.expm1() * z.im.cos() - half_sine * half_sine * 2.0;
    Complex { re: (power.re - 1.0).unless(z.re.abs().lt(1.0), near_zero), ..power }
}

pub(super) fn log(z: Complex) -> Complex {
    Complex { re: log_of_abs(z), im: z.angle() }
}

fn log_of_abs(z: Complex) -> Term {
    let (big, small) = z.sorted_parts();
    let ((first, first_rest), (second, second_rest)) = (exact_square(big), exact_square(small));
    // Near the unit circle, one is taken from the squares in two shares that subtract exactly.
    let share = big.like(0.0).unless(first.lt(0.5), 0.5);
    let norm_less_one = (first + (share - 1.0)) + (second - share) + (first_rest + second_rest);
    let ratio = (small / big).unless(big.equals(small), 1.0);
    let is_near_one = big.gt(0.5) & big.lt(2.0);
    let logarithm =
        big.unless(is_near_one, 1.0).log() + (ratio * ratio).unless(is_near_one, norm_less_one).log1p() * 0.5;
    logarithm.unless(z.is_infinite(), f64::INFINITY)
}

pub(super) fn log1p(z: Complex) -> Complex {
    let shifted = log(Complex { re: z.re + 1.0, ..z });
    let ((first, first_rest), (second, second_rest)) = (exact_square(z.re), exact_square(z.im));
    let norm_less_one = z.re * 2.0 + second + first + (first_rest + second_rest);
    let is_small = z.re.abs().lt(0.5) & z.im.abs().lt(1.0);
    Complex { re: shifted.re.unless(is_small, norm_less_one.log1p() * 0.5), ..shifted }
}

pub(super) fn sqrt(z: Complex) -> Complex {
    let scale = z.safe_scale();
    let scaled = z.map(|part| part * scale);
    let big = ((scaled.re.abs() + scaled.abs()) * 0.5).sqrt() / scale.sqrt();
    let small = (z.im.abs() / (big * 2.0)).unless(big.equals(0.0), 0.0);
    let root = Complex { re: big, im: small }.unless(z.re.lt(0.0), Complex { re: small, im: big });
    let root = root.map(|part| part.unless(z.im.is_infinite(), f64::INFINITY));
    Complex { im: root.im.copysign(z.im), ..root }
}

pub(super) fn rsqrt(z: Complex) -> Complex {
    let root = sqrt(z).conj();
    let size = root.abs();
    let pole = Complex { re: size.like(f64::INFINITY), im: size.like(f64::NAN) };
    let vanished = root.map(|part| part.like(0.0).copysign(part));
    root.map(|part| part / size / size).unless(z.is_zero(), pole).unless(z.is_infinite(), vanished)
}

pub(super) fn sign(z: Complex) -> Complex {
    let scale = z.safe_scale();
    let scaled = z.map(|part| part * scale);
    let size = scaled.abs().unless(z.is_zero(), 1.0);
    scaled.map(|part| part / size)
}

/// Gives `a cosh y` and `b sinh y`.
fn hyperbolic_multiples<'f>(y: Term<'f>, a: Term<'f>, b: Term<'f>) -> Complex<'f> {
    let (is_large, root) = (nears_overflow(y.abs()), (y.abs() * 0.5).exp());
    let (half, rest) = (root * 0.5, y.like(1.0).unless(is_large, root));
    let cosh = Factors(y.cosh().unless(is_large, half), rest);
    let sinh = Factors(y.abs().sinh().unless(is_large, half), rest);
    let odd = sinh.times(b).unless(y.equals(0.0) & b.is_nan(), 0.0);
    Complex { re: cosh.times(a), im: odd * y.like(1.0).copysign(y) }
}

pub(super) fn sin(z: Complex) -> Complex {
    hyperbolic_multiples(z.im, z.re.sin(), z.re.cos())
}

pub(super) fn cos(z: Complex) -> Complex {
    hyperbolic_multiples(z.im, z.re.cos(), -z.re.sin())
}

/// Kahan's formula, which has no difference to cancel.
pub(super) fn tanh(z: Complex) -> Complex {
    let (tangent, sinh) = (z.im.tan(), z.re.sinh());
    let secant_squared = tangent * tangent + 1.0;
    let denominator = secant_squared * sinh * sinh + 1.0;
    let near = Complex { re: secant_squared * z.re.cosh() * sinh, im: tangent }.map(|part| part / denominator);
    let decay = (-z.re.abs()).exp();
    let tail = (tangent / secant_squared * 4.0 * decay * decay).unless(z.re.is_infinite() & tangent.is_nan(), 0.0);
    let is_far = z.re.abs().gt(f64::from(z.re.kind().mantissa_width()) * 0.5);
    let result = near.unless(is_far, Complex { re: sinh.like(1.0).copysign(z.re), im: tail });
    Complex { re: result.re.unless(z.re.equals(0.0), z.re), im: result.im.unless(z.im.equals(0.0), z.im) }
}

pub(super) fn tan(z: Complex) -> Complex {
    tanh(z.times_i()).over_i()
}

pub(super) fn pow<'f>(base: Complex<'f>, power: Complex<'f>) -> Complex<'f> {
    // Zero times anything is zero here, so that `z^0` and `1^w` are 1, and `0^w` is 0 or infinite.
    let product = |a: Term<'f>, b: Term<'f>| (a * b).unless(a.equals(0.0) | b.equals(0.0), 0.0);
    let logarithm = log(base);
    let general = Factors::exp(product(power.re, logarithm.re) - product(power.im, logarithm.im));
    // The real function is exact where it can be, which `exp` of a rounded logarithm is not.
    let direct = base.sorted_parts().0.pow(power.re);
    let is_direct = power.im.equals(0.0) & (base.re.equals(0.0) | base.im.equals(0.0)) & general.1.equals(1.0);
    let size = Factors(general.0.unless(is_direct, direct), general.1);
    size.at_angle(product(power.re, logarithm.im) + product(power.im, logarithm.re))
}

/// `-i log((x + iy) / sqrt(x² + y²))`, where `x² + y²` is the product of `x + iy` and `x - iy`.
pub(super) fn atan2<'f>(y: Complex<'f>, x: Complex<'f>) -> Complex<'f> {
    let size = Complex { re: x.sorted_parts().0, im: y.sorted_parts().0 }.sorted_parts().0;
    let size = size.unless(size.equals(0.0), 1.0);
    let [x, y] = [x, y].map(|number| number.map(|part| part / size));
    let (plus, minus) = (x + y.times_i(), x - y.times_i());
    let norm_gap = (x.re * y.im - x.im * y.re) * 4.0;
    let lesser = minus.unless(norm_gap.gt(0.0), plus).abs();
    let excess = norm_gap.abs() / lesser / lesser;
    let logarithm = excess.log1p().unless(excess.is_infinite(), norm_gap.abs().log() - lesser.log() * 2.0);
    // The doubled angle is accurate even when it is tiny, and the rough one tells which half to take.
    let half = ((x.re * y.re + x.im * y.im) * 2.0).atan2(x.norm() - y.norm()) * 0.5;
    let sum_of_squares = Complex { im: (x.re * x.im + y.re * y.im) * 2.0, ..plus * minus };
    let gap = (plus * sqrt(sum_of_squares).conj()).angle() - half;
    let pi = PI_TERMS.into_iter().fold(size.like(0.0), |sum, term| sum + term);
    let angle = half.unless(gap.abs().gt(1.0), half + pi.copysign(gap));
    let turn = Complex { re: angle, im: (logarithm * 0.25).copysign(norm_gap) };
    turn.unless(x.im.equals(0.0) & y.im.equals(0.0), Complex { re: y.re.atan2(x.re), im: size.like(0.0) })
}
