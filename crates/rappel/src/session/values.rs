//! What Rust passes to a compiled function, and gets back.

use std::fmt;

use rappel_core::prelude::SmallVec;

use super::{AnyView, Buffer, ViewMut};

/// The type of a number, of a pointer or of a buffer's elements. A signless or signed integer is an `I`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Scalar {
    I1,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Index,
    F16,
    BF16,
    F32,
    F64,
    /// `complex<f32>`
    Complex32,
    /// `complex<f64>`
    Complex64,
    Pointer,
}

impl Scalar {
    /// The bytes that one takes in a buffer.
    pub const fn size(self) -> usize {
        match self {
            Self::I1 | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Complex32 => 8,
            Self::Complex64 => 16,
            Self::Index | Self::Pointer => size_of::<usize>(),
        }
    }

    pub(super) const fn is_complex(self) -> bool {
        matches!(self, Self::Complex32 | Self::Complex64)
    }

    pub(super) const fn alignment(self) -> usize {
        self.size() >> self.is_complex() as u32
    }

    pub(super) const fn signless(self) -> Self {
        match self {
            Self::U8 => Self::I8,
            Self::U16 => Self::I16,
            Self::U32 => Self::I32,
            Self::U64 => Self::I64,
            other => other,
        }
    }

    /// Whether a buffer of one may be read as a buffer of the other.
    pub(super) fn is_stored_as(self, other: Self) -> bool {
        let stored = |scalar: Self| match scalar {
            Self::Index if Self::Index.size() == 8 => Self::I64,
            Self::Index => Self::I32,
            _ => scalar.signless(),
        };
        stored(self) == stored(other)
    }
}

/// As MLIR spells it.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => write!(f, "u{}", self.signless()),
            Self::Complex32 => f.write_str("complex<f32>"),
            Self::Complex64 => f.write_str("complex<f64>"),
            Self::Pointer => f.write_str("!llvm.ptr"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

/// A scalar argument or result. An unsigned integer travels as the signed one with its bits.
#[derive(Clone, Copy, PartialEq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Number {
    I1(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    Index(isize),
    /// Its bits.
    F16(u16),
    /// Its bits.
    BF16(u16),
    F32(f32),
    F64(f64),
    /// The real part and the imaginary one.
    Complex32([f32; 2]),
    /// The real part and the imaginary one.
    Complex64([f64; 2]),
    /// An address whose provenance is exposed.
    Pointer(usize),
}

impl Number {
    /// Its type.
    pub fn scalar(self) -> Scalar {
        self.to_words().0
    }

    /// Only a complex number has a second word.
    pub(super) fn from_words(scalar: Scalar, [bits, second]: [u64; 2]) -> Self {
        match scalar {
            Scalar::I1 => Self::I1(bits & 1 == 1),
            Scalar::I8 | Scalar::U8 => Self::I8(bits as i8),
            Scalar::I16 | Scalar::U16 => Self::I16(bits as i16),
            Scalar::I32 | Scalar::U32 => Self::I32(bits as i32),
            Scalar::I64 | Scalar::U64 => Self::I64(bits as i64),
            Scalar::Index => Self::Index(bits as isize),
            Scalar::F16 => Self::F16(bits as u16),
            Scalar::BF16 => Self::BF16(bits as u16),
            Scalar::F32 => Self::F32(f32::from_bits(bits as u32)),
            Scalar::F64 => Self::F64(f64::from_bits(bits)),
            Scalar::Complex32 => Self::Complex32([bits as u32, second as u32].map(f32::from_bits)),
            Scalar::Complex64 => Self::Complex64([bits, second].map(f64::from_bits)),
            Scalar::Pointer => Self::Pointer(bits as usize),
        }
    }

    pub(super) fn to_words(self) -> (Scalar, [u64; 2]) {
        match self {
            Self::I1(value) => (Scalar::I1, [value.into(), 0]),
            Self::I8(value) => (Scalar::I8, [value as u64, 0]),
            Self::I16(value) => (Scalar::I16, [value as u64, 0]),
            Self::I32(value) => (Scalar::I32, [value as u64, 0]),
            Self::I64(value) => (Scalar::I64, [value as u64, 0]),
            Self::Index(value) => (Scalar::Index, [value as u64, 0]),
            Self::F16(bits) => (Scalar::F16, [bits.into(), 0]),
            Self::BF16(bits) => (Scalar::BF16, [bits.into(), 0]),
            Self::F32(value) => (Scalar::F32, [value.to_bits().into(), 0]),
            Self::F64(value) => (Scalar::F64, [value.to_bits(), 0]),
            Self::Complex32(parts) => (Scalar::Complex32, parts.map(|part| part.to_bits().into())),
            Self::Complex64(parts) => (Scalar::Complex64, parts.map(f64::to_bits)),
            Self::Pointer(address) => (Scalar::Pointer, [address as u64, 0]),
        }
    }
}

/// What a function is called with.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// For a scalar or a pointer.
    Number(Number),
    /// For a memref or a tensor.
    View(AnyView<'a>),
    /// What is wrong with the shape that [`Argument::memref`] was given.
    #[doc(hidden)]
    Misshapen(String),
}

impl<'a> Argument<'a> {
    /// A memref or a tensor of this shape over `data`, in row-major order. A call refuses it if the two disagree.
    pub fn memref<T: Element>(data: &'a mut [T], shape: &[usize]) -> Self {
        ViewMut::new(data, shape).map_or_else(|error| Self::Misshapen(error.message().into()), Self::from)
    }
}

impl From<Number> for Argument<'_> {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl<'a> From<AnyView<'a>> for Argument<'a> {
    fn from(view: AnyView<'a>) -> Self {
        Self::View(view)
    }
}

/// One result of a function.
#[derive(Debug)]
#[non_exhaustive]
pub enum Output {
    /// A scalar or a pointer.
    Number(Number),
    /// A memref or a tensor.
    Buffer(Buffer),
}

/// A function's results. Use it as a slice, or iterate over it.
pub type Outputs = SmallVec<[Output; 2]>;

impl From<Number> for Output {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl From<Buffer> for Output {
    fn from(buffer: Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

/// The bits of an `f16`.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a `bf16`.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[repr(transparent)]
pub struct BF16(pub u16);

/// A `complex<f32>` or a `complex<f64>`.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

/// A Rust type that a memref or a tensor may hold: `bool`, an integer, a float, [`F16`], [`BF16`] or [`Complex`].
pub trait Element: sealed::Stored {}

pub(super) mod sealed {
    pub trait Stored: Copy + Send + Sync + 'static {
        const SCALAR: super::Scalar;

        fn to_words(self) -> [u64; 2];

        fn from_words(words: [u64; 2]) -> Self;

        /// # Safety
        /// It must be the address of an element, which need not be aligned.
        unsafe fn read(address: *const u8) -> Self {
            // SAFETY: the caller vouches for it.
            unsafe { address.cast::<Self>().read_unaligned() }
        }
    }
}

macro_rules! elements {
    ($($rust:ty = $scalar:ident, $to_words:expr, $from_words:expr;)*) => {$(
        impl Element for $rust {}

        impl sealed::Stored for $rust {
            const SCALAR: Scalar = Scalar::$scalar;

            fn to_words(self) -> [u64; 2] {
                let convert: fn(Self) -> [u64; 2] = $to_words;
                convert(self)
            }

            fn from_words(words: [u64; 2]) -> Self {
                let convert: fn([u64; 2]) -> Self = $from_words;
                convert(words)
            }
        }
    )*};
}

macro_rules! integers {
    ($($rust:ty = $scalar:ident),*) => {
        elements! { $($rust = $scalar, |x| [x as u64, 0], |[bits, _]| bits as Self;)* }
    };
}

integers!(i8 = I8, i16 = I16, i32 = I32, i64 = I64, isize = Index);
integers!(u8 = U8, u16 = U16, u32 = U32, u64 = U64, usize = Index);

elements! {
    F16 = F16, |x| [x.0.into(), 0], |[bits, _]| Self(bits as u16);
    BF16 = BF16, |x| [x.0.into(), 0], |[bits, _]| Self(bits as u16);
    f32 = F32, |x| [x.to_bits().into(), 0], |[bits, _]| Self::from_bits(bits as u32);
    f64 = F64, |x| [x.to_bits(), 0], |[bits, _]| Self::from_bits(bits);
    Complex<f32> = Complex32, |x| [x.re.to_bits().into(), x.im.to_bits().into()],
        |[re, im]| Self { re: f32::from_bits(re as u32), im: f32::from_bits(im as u32) };
    Complex<f64> = Complex64, |x| [x.re.to_bits(), x.im.to_bits()],
        |[re, im]| Self { re: f64::from_bits(re), im: f64::from_bits(im) };
}

impl Element for bool {}

/// Only the lowest bit of an `i1` counts.
impl sealed::Stored for bool {
    const SCALAR: Scalar = Scalar::I1;

    fn to_words(self) -> [u64; 2] {
        [self.into(), 0]
    }

    fn from_words([bits, _]: [u64; 2]) -> Self {
        bits & 1 == 1
    }

    unsafe fn read(address: *const u8) -> Self {
        // SAFETY: the caller vouches for it.
        unsafe { *address & 1 == 1 }
    }
}
