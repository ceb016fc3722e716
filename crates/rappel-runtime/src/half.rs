//! The conversions of `f16` and `bf16` that LLVM calls where the processor has none.
//!
//! Such a value travels in the low bits of a float register. Stable Rust has no type for it, so `f32` stands in.

/// A 16-bit float by the width of its fraction.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Narrow<const FRACTION: u32>(pub u16);

/// The least `f64` whose last bit counts one.
const WHOLE: f64 = (1u64 << 52) as f64;

pub type F16 = Narrow<10>;
pub type Bf16 = Narrow<7>;

exported! {
    fn __extendhfsf2(value: f32) -> f32 { F16::from_register(value).widen() }
    fn __extendbfsf2(value: f32) -> f32 { Bf16::from_register(value).widen() }
    fn __truncsfhf2(value: f32) -> f32 { F16::nearest(value.into()).in_register() }
    fn __truncdfhf2(value: f64) -> f32 { F16::nearest(value).in_register() }
    fn __truncsfbf2(value: f32) -> f32 { Bf16::nearest(value.into()).in_register() }
    fn __truncdfbf2(value: f64) -> f32 { Bf16::nearest(value).in_register() }
}

impl<const FRACTION: u32> Narrow<FRACTION> {
    const INFINITY: u16 = 0x7FFF >> FRACTION << FRACTION;
    const LEAST_EXPONENT: i32 = 2 - (1 << (14 - FRACTION));

    fn from_register(register: f32) -> Self {
        Self(register.to_bits() as u16)
    }

    fn in_register(self) -> f32 {
        f32::from_bits(self.0.into())
    }

    pub fn widen(self) -> f32 {
        let (magnitude, sign) = (self.0 & 0x7FFF, u32::from(self.0 >> 15) << 31);
        let bits = if magnitude >= Self::INFINITY {
            f32::INFINITY.to_bits() | u32::from(magnitude - Self::INFINITY) << (23 - FRACTION)
        } else {
            let steps = (magnitude >> FRACTION).saturating_sub(1);
            let units = f64::from(magnitude - (steps << FRACTION));
            ((units * Self::unit(Self::LEAST_EXPONENT + i32::from(steps))) as f32).to_bits()
        };
        f32::from_bits(sign | bits)
    }

    /// Rounds once, with ties to even.
    fn nearest(value: f64) -> Self {
        let (bits, sign) = (value.abs().to_bits(), u16::from(value.is_sign_negative()) << 15);
        if value.is_nan() {
            let payload = (bits >> (52 - FRACTION)) as u16 & 0x7FFF;
            return Self(sign | Self::INFINITY | 1 << (FRACTION - 1) | payload);
        }
        let exponent = ((bits >> 52) as i32 - 1023).max(Self::LEAST_EXPONENT);
        // The sum has no room for a fraction, so the addition rounds.
        let units = (value.abs() / Self::unit(exponent) + WHOLE - WHOLE) as u32;
        // The leading bit of `units`, and a carry out of it, add themselves to the exponent's field.
        let magnitude = units.saturating_add(((exponent - Self::LEAST_EXPONENT) as u32) << FRACTION);
        Self(sign | magnitude.min(Self::INFINITY.into()) as u16)
    }

    /// The distance between neighbours that have this exponent.
    fn unit(exponent: i32) -> f64 {
        f64::from_bits(((exponent - FRACTION as i32 + 1023) as u64) << 52)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounds_to_even_everywhere<const FRACTION: u32>() {
        let value = |bits| f64::from(Narrow::<FRACTION>(bits).widen());
        let nearest = |value| Narrow::<FRACTION>::nearest(value).0;
        for bits in 0..Narrow::<FRACTION>::INFINITY - 1 {
            let middle = value(bits).midpoint(value(bits + 1));
            assert_eq!(nearest(-value(bits)), bits | 0x8000);
            assert_eq!([middle.next_down(), middle, middle.next_up()].map(nearest), [bits, bits + bits % 2, bits + 1]);
        }
        assert_eq!([f64::MAX, f64::INFINITY].map(nearest), [Narrow::<FRACTION>::INFINITY; 2]);
        assert!(value(nearest(f64::NAN)).is_nan());
    }

    #[test]
    fn both_formats_round_to_even() {
        rounds_to_even_everywhere::<10>();
        rounds_to_even_everywhere::<7>();
    }

    #[test]
    fn known_values() {
        assert_eq!([1.0, 65519.0, 65520.0, 6e-8].map(|value| F16::nearest(value).0), [0x3C00, 0x7BFF, 0x7C00, 1]);
        assert!((0..0x7F81).all(|bits| Narrow::<7>(bits).widen().to_bits() == u32::from(bits) << 16));
    }
}
