//! What Rust passes to a compiled function, and gets back.

use std::marker::PhantomData;

use rappel_core::prelude::*;

/// A scalar argument or result.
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
    F32(f32),
    F64(f64),
}

impl Number {
    pub(super) fn from_bits(ty: Type, bits: u64) -> Option<Self> {
        Some(match ty {
            Type::I1 => Self::I1(bits & 1 == 1),
            Type::I8 => Self::I8(bits as i8),
            Type::I16 => Self::I16(bits as i16),
            Type::I32 => Self::I32(bits as i32),
            Type::I64 => Self::I64(bits as i64),
            Type::INDEX => Self::Index(bits as isize),
            Type::F32 => Self::F32(f32::from_bits(bits as u32)),
            Type::F64 => Self::F64(f64::from_bits(bits)),
            _ => return None,
        })
    }

    fn to_bits(self) -> (Type, u64) {
        match self {
            Self::I1(value) => (Type::I1, value.into()),
            Self::I8(value) => (Type::I8, value as u64),
            Self::I16(value) => (Type::I16, value as u64),
            Self::I32(value) => (Type::I32, value as u64),
            Self::I64(value) => (Type::I64, value as u64),
            Self::Index(value) => (Type::INDEX, value as u64),
            Self::F32(value) => (Type::F32, value.to_bits().into()),
            Self::F64(value) => (Type::F64, value.to_bits()),
        }
    }
}

/// A result of [`Program::evaluate`](super::Program::evaluate).
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Output {
    Number(Number),
    Tensor(Tensor),
}

/// A tensor that a function has given.
#[derive(Clone, PartialEq, Debug)]
pub struct Tensor {
    element: Type,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

impl Tensor {
    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements in row-major order, if they are of this type.
    pub fn to_vec<T: Element>(&self) -> Option<Vec<T>> {
        (T::TYPE == self.element).then(|| self.bytes.chunks_exact(size_of::<T>()).map(T::from_bytes).collect())
    }
}

/// What a function's type says of a result.
#[derive(Clone, Copy)]
pub(super) enum Returned {
    Number(Type),
    Tensor { element: Type, element_size: usize, rank: usize },
}

impl Returned {
    pub fn of(ctx: &Context, ty: Type) -> Option<Self> {
        let TypeKind::Tensor { shape, element, .. } = ty.kind(ctx) else {
            return Number::from_bits(ty, 0).map(|_| Self::Number(ty));
        };
        let is_element = ![Type::I1, Type::INDEX].contains(&element) && Number::from_bits(element, 0).is_some();
        Some(Self::Tensor { element, element_size: element.dense_size(ctx).filter(|_| is_element)?, rank: shape.len() })
    }

    /// One for a number, and one for each field of a descriptor.
    pub fn slot_count(self) -> usize {
        if let Self::Tensor { rank, .. } = self { 3 + 2 * rank } else { 1 }
    }

    /// Reads the result from its slots. A tensor's buffer is given to `free`.
    ///
    /// # Safety
    ///
    /// For a tensor they must be the descriptor of a dense buffer.
    pub unsafe fn take(self, slots: &[u64], free: &mut dyn FnMut(usize)) -> Option<Output> {
        let (element, element_size, rank) = match self {
            Self::Number(ty) => return Number::from_bits(ty, slots[0]).map(Output::Number),
            Self::Tensor { element, element_size, rank } => (element, element_size, rank),
        };
        let shape: Vec<usize> = slots[3..][..rank].iter().map(|&size| size as usize).collect();
        let length = if shape.contains(&0) { 0 } else { shape.iter().product::<usize>() * element_size };
        let data = std::ptr::with_exposed_provenance::<u8>(slots[1] as usize);
        // SAFETY: the caller vouches for the buffer.
        let bytes = if length == 0 { Vec::new() } else { unsafe { std::slice::from_raw_parts(data, length) }.to_vec() };
        free(slots[0] as usize);
        Some(Output::Tensor(Tensor { element, shape, bytes }))
    }
}

/// A Rust type that a memref or a tensor may hold.
pub trait Element: sealed::Typed {}

mod sealed {
    pub trait Typed: Sized {
        const TYPE: super::Type;

        fn from_bytes(bytes: &[u8]) -> Self;
    }
}

macro_rules! elements {
    ($($rust:ty => $mlir:ident),*) => {$(
        impl Element for $rust {}

        impl sealed::Typed for $rust {
            const TYPE: Type = Type::$mlir;

            fn from_bytes(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(bytes.try_into().unwrap_or_default())
            }
        }
    )*};
}

elements!(i8 => I8, u8 => I8, i16 => I16, u16 => I16, i32 => I32, u32 => I32, i64 => I64, u64 => I64, f32 => F32, f64 => F64);

/// A [`Number`], or a slice as a memref.
pub struct Argument<'a>(Passed, PhantomData<&'a mut ()>);

enum Passed {
    Number(Number),
    MemRef { element: Type, address: usize, length: usize, shape: Vec<i64> },
}

impl<'a> Argument<'a> {
    /// A memref or a tensor of this shape over `data`, in row-major order.
    pub fn memref<T: Element>(data: &'a mut [T], shape: &[usize]) -> Self {
        let (address, shape) = (data.as_mut_ptr().expose_provenance(), shape.iter().map(|&size| size as i64).collect());
        Self(Passed::MemRef { element: T::TYPE, address, length: data.len(), shape }, PhantomData)
    }
}

impl From<Number> for Argument<'_> {
    fn from(number: Number) -> Self {
        Self(Passed::Number(number), PhantomData)
    }
}

/// What a function's type asks of an argument.
pub(super) struct Parameter {
    pub spelling: String,
    /// Of the number, or of the memref's elements.
    pub ty: Type,
    /// For a memref: its offset, sizes and strides, any of which may be dynamic.
    pub layout: Option<Vec<i64>>,
}

/// One slot for each parameter of the lowered function.
pub(super) fn pack(arguments: &[Argument], parameters: &[Parameter]) -> Result<Vec<u64>> {
    ensure!(
        arguments.len() == parameters.len(),
        "expected {} arguments, but found {}",
        parameters.len(),
        arguments.len()
    );
    let mut slots = Vec::new();
    for (index, (Argument(passed, _), parameter)) in arguments.iter().zip(parameters).enumerate() {
        let suits = match (passed, &parameter.layout) {
            (Passed::Number(number), None) => {
                slots.push(number.to_bits().1);
                number.to_bits().0 == parameter.ty
            }
            (&Passed::MemRef { element, address, length, ref shape }, Some(wanted)) => {
                let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size.try_into().ok()?));
                ensure!(
                    count == Some(length),
                    "argument #{index} has {length} elements, which is not the shape {shape:?}"
                );
                let strides = (1..=shape.len())
                    .map(|inner| shape[inner..].iter().fold(1, |stride: i64, &size| stride.wrapping_mul(size)));
                let layout: Vec<i64> = [0].into_iter().chain(shape.iter().copied()).chain(strides).collect();
                slots.extend([address as u64; 2].into_iter().chain(layout.iter().map(|&number| number as u64)));
                let agrees = |(&wanted, &given)| wanted == DYNAMIC || wanted == given;
                element == parameter.ty && layout.len() == wanted.len() && wanted.iter().zip(&layout).all(agrees)
            }
            _ => false,
        };
        ensure!(suits, "argument #{index} must be a `{}`", parameter.spelling);
    }
    Ok(slots)
}
