//! The float formats, and conversion between their bit patterns and `f64`.

use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

/// Which patterns of a format are not numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    /// The top exponent holds the infinities and NaNs.
    Ieee,
    /// All ones is NaN, and there is no infinity.
    AllOnesNan,
    /// What would be negative zero is NaN, and there is no infinity.
    NegativeZeroNan,
    None,
}

macro_rules! formats {
    ($($kind:ident $name:literal $width:literal $mantissa:literal $bias:literal $specials:ident,)*) => {
        /// A float format.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum FloatKind { $($kind),* }

        impl FloatKind {
            /// Every kind.
            pub const ALL: [Self; 18] = [$(Self::$kind),*];

            /// As MLIR spells the type.
            pub const fn name(self) -> &'static str { [$($name),*][self as usize] }
            /// In bits.
            pub const fn width(self) -> u32 { [$($width),*][self as usize] }
            /// The bits after the binary point.
            pub const fn mantissa_width(self) -> u32 { [$($mantissa),*][self as usize] }
            /// What is added to an exponent to store it.
            pub const fn bias(self) -> i32 { [$($bias),*][self as usize] }
            const fn specials(self) -> Specials { [$(Specials::$specials),*][self as usize] }
        }
    };
}

formats! {
    F32 "f32" 32 23 127 Ieee,
    F64 "f64" 64 52 1023 Ieee,
    F16 "f16" 16 10 15 Ieee,
    BF16 "bf16" 16 7 127 Ieee,
    F80 "f80" 80 63 16383 Ieee,
    F128 "f128" 128 112 16383 Ieee,
    TF32 "tf32" 19 10 127 Ieee,
    F8E5M2 "f8E5M2" 8 2 15 Ieee,
    F8E4M3 "f8E4M3" 8 3 7 Ieee,
    F8E3M4 "f8E3M4" 8 4 3 Ieee,
    F8E4M3FN "f8E4M3FN" 8 3 7 AllOnesNan,
    F8E5M2FNUZ "f8E5M2FNUZ" 8 2 16 NegativeZeroNan,
    F8E4M3FNUZ "f8E4M3FNUZ" 8 3 8 NegativeZeroNan,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8 3 11 NegativeZeroNan,
    F8E8M0FNU "f8E8M0FNU" 8 0 127 AllOnesNan,
    F6E2M3FN "f6E2M3FN" 6 3 1 None,
    F6E3M2FN "f6E3M2FN" 6 2 3 None,
    F4E2M1FN "f4E2M1FN" 4 1 1 None,
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}

impl FloatKind {
    pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().as_bytes() == name)
    }

    /// Whether some pattern is an infinity.
    pub fn has_infinity(self) -> bool {
        self.specials() == Specials::Ieee
    }

    /// Whether some pattern is a NaN.
    pub fn has_nan(self) -> bool {
        self.specials() != Specials::None
    }

    /// Whether zero has two signs.
    pub fn has_negative_zero(self) -> bool {
        self.specials() != Specials::NegativeZeroNan && self != Self::F8E8M0FNU
    }

    /// The sign's mask. It is 0 for `f8E8M0FNU`, which has no sign.
    pub fn sign_bit(self) -> u128 {
        if self == Self::F8E8M0FNU { 0 } else { 1 << (self.width() - 1) }
    }

    /// The pattern of the greatest finite value.
    pub fn largest(self) -> u128 {
        let all_ones = (u128::MAX >> (128 - self.width())) & !self.sign_bit();
        match self.specials() {
            Specials::Ieee => all_ones - (1 << (self.mantissa_width() + u32::from(self == Self::F80))),
            Specials::AllOnesNan => all_ones - 1,
            Specials::NegativeZeroNan | Specials::None => all_ones,
        }
    }

    /// The pattern nearest to `value`, ties to even. Too large a value gives infinity, or else NaN, or else
    /// the largest value.
    pub fn encode(self, value: f64) -> u128 {
        match self {
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits().into(),
            Self::F80 => convert::<Double, X87DoubleExtended>(value.to_bits().into()),
            Self::F128 => convert::<Double, Quad>(value.to_bits().into()),
            _ => self.encode_narrow(value),
        }
    }

    fn encode_narrow(self, value: f64) -> u128 {
        let (mantissa, largest) = (self.mantissa_width(), self.largest());
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        // `f8E8M0FNU` has no zero and no subnormals: its lowest exponent is an ordinary one.
        let has_subnormals = self != Self::F8E8M0FNU;
        let least_exponent = i32::from(has_subnormals) - self.bias();
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least_exponent, 512);
        let significand = (value.abs() * 2f64.powi(mantissa as i32 - exponent)).round_ties_even() as u64;
        let magnitude = (((exponent - least_exponent) as u128) << mantissa) + u128::from(significand);
        let magnitude = magnitude.saturating_sub(u128::from(!has_subnormals));
        match self.specials() {
            Specials::Ieee if value.is_nan() => sign | (largest + 1) | 1 << (mantissa - 1),
            _ if magnitude == 0 && !value.is_nan() && !self.has_negative_zero() => 0,
            _ if magnitude <= largest && !value.is_nan() => sign | magnitude,
            Specials::None => sign | largest,
            _ => sign | (largest + 1),
        }
    }

    /// The value of a pattern, which is exact for all but `f80` and `f128`.
    pub fn decode(self, bits: u128) -> f64 {
        match self {
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits as u64),
            Self::F80 => f64::from_bits(convert::<X87DoubleExtended, Double>(bits) as u64),
            Self::F128 => f64::from_bits(convert::<Quad, Double>(bits) as u64),
            _ => self.decode_narrow(bits),
        }
    }

    fn decode_narrow(self, bits: u128) -> f64 {
        let (mantissa, magnitude) = (self.mantissa_width(), bits & !self.sign_bit());
        let (exponent, fraction) = ((magnitude >> mantissa) as i32, (magnitude & ((1 << mantissa) - 1)) as f64);
        let unit = |exponent: i32| 2f64.powi(exponent - self.bias() - mantissa as i32);
        let value = if self.has_infinity() && magnitude == self.largest() + 1 {
            f64::INFINITY
        } else if magnitude > self.largest() || (magnitude == 0 && bits != 0 && !self.has_negative_zero()) {
            f64::NAN
        } else if exponent == 0 && self != Self::F8E8M0FNU {
            fraction * unit(1)
        } else {
            (fraction + f64::from(1 << mantissa)) * unit(exponent)
        };
        if bits & self.sign_bit() == 0 { value } else { -value }
    }

    /// Reads a decimal literal. `f80` and `f128` keep all its digits, and the others go through `f64`.
    pub(crate) fn parse_decimal(self, text: &str) -> Option<u128> {
        match self {
            Self::F80 => text.parse::<X87DoubleExtended>().ok().map(Float::to_bits),
            Self::F128 => text.parse::<Quad>().ok().map(Float::to_bits),
            _ => text.parse().ok().map(|value| self.encode(value)),
        }
    }

    /// A decimal literal that reads back as `bits`, or `None` if MLIR writes this value in hex.
    pub(crate) fn to_decimal(self, bits: u128) -> Option<String> {
        match self {
            Self::F80 => self.spell(X87DoubleExtended::from_bits(bits), bits),
            Self::F128 => self.spell(Quad::from_bits(bits), bits),
            _ => match self.decode(bits) {
                whole if whole.fract() == 0.0 && whole.abs() < 1e6 => Some(format!("{whole:.6e}").replace('e', "e+0")),
                value => self.spell(Double::from_bits(value.to_bits().into()), bits),
            },
        }
    }

    fn spell(self, value: impl Float, bits: u128) -> Option<String> {
        if !value.is_finite() {
            return None;
        }
        let short = format!("{value:#width$.6}", width = 0);
        if self.parse_decimal(&short) == Some(bits) {
            return Some(short);
        }
        let digits = 2 + (self.mantissa_width() as usize + 1) * 59 / 196;
        Some(format!("{value:.digits$}")).filter(|full| full.contains('.'))
    }
}

#[cfg(test)]
mod tests {
    use super::FloatKind;

    #[test]
    fn every_narrow_pattern_survives_a_trip_through_f64() {
        for kind in FloatKind::ALL.into_iter().filter(|kind| kind.width() <= 16) {
            for bits in (0..1 << kind.width()).filter(|&bits| !kind.decode(bits).is_nan()) {
                assert_eq!(kind.encode(kind.decode(bits)), bits, "{}", kind.name());
            }
        }
    }

    #[test]
    fn overflow_gives_what_the_format_has() {
        assert_eq!(FloatKind::F16.encode(65520.0), 0x7C00);
        assert_eq!(FloatKind::F8E4M3FN.encode(1e9), 0x7F);
        assert_eq!(FloatKind::F8E4M3FNUZ.encode(1e9), 0x80);
        assert_eq!(FloatKind::F4E2M1FN.decode(FloatKind::F4E2M1FN.encode(-1e9)), -6.0);
    }
}
