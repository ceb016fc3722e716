//! The types of random programs, and the numbers in their lanes. None of it is shared with Rappel.

use std::fmt::{self, Display};

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Int(u32),
    Index,
    F32,
    F64,
}

pub const I1: Element = Element::Int(1);
pub const I32: Element = Element::Int(32);
pub const I64: Element = Element::Int(64);

/// A lane holds the element's bits, with zeros above them.
impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::F32 => 32,
            Self::Index | Self::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits())
    }

    pub fn signed(self, lane: u64) -> i128 {
        ((lane << (64 - self.bits())) as i64 >> (64 - self.bits())).into()
    }

    pub fn least(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn float(self, lane: u64) -> f64 {
        if self == Self::F32 { f32::from_bits(lane as u32).into() } else { f64::from_bits(lane) }
    }

    /// For `+`, `-`, `*`, `/` and the root, rounding to `f64` first does not change an `f32` result.
    pub fn round(self, number: f64) -> u64 {
        if self == Self::F32 { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    pub fn literal(self, lane: u64) -> String {
        match self {
            I1 => (lane == 1).to_string(),
            Self::F32 => format!("{lane:#010X}"),
            Self::F64 => format!("{lane:#018X}"),
            _ => self.signed(lane).to_string(),
        }
    }

    pub fn scalar(self) -> Type {
        self.shaped(&[])
    }

    pub fn shaped(self, shape: &[usize]) -> Type {
        Type { element: self, shape: shape.to_vec().leak(), layout: None }
    }
}

/// A scalar if it has no shape, a memref if it has a layout, and else a vector.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub element: Element,
    pub shape: &'static [usize],
    pub layout: Option<Layout>,
}

/// The generator knows every size and stride, so that it can keep accesses in bounds. The type may hide them.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    pub sizes: &'static [Extent],
    pub strides: &'static [Extent],
    pub offset: Option<usize>,
    pub is_identity: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    pub value: usize,
    pub is_static: bool,
}

impl Extent {
    pub fn times(self, other: Self) -> Self {
        Self { value: self.value * other.value, is_static: self.is_static && other.is_static }
    }
}

impl Type {
    pub fn memref(element: Element, sizes: Vec<Extent>, strides: Vec<Extent>, offset: Option<usize>) -> Self {
        let shape = sizes.iter().map(|size| size.value).collect::<Vec<_>>().leak();
        let layout = Layout { sizes: sizes.leak(), strides: strides.leak(), offset, is_identity: false };
        Self { element, shape, layout: Some(layout) }
    }

    pub fn buffer(element: Element, sizes: Vec<Extent>) -> Self {
        let one = Extent { value: 1, is_static: true };
        let strides = (1..=sizes.len()).map(|rest| sizes[rest..].iter().copied().fold(one, Extent::times)).collect();
        let ty = Self::memref(element, sizes, strides, Some(0));
        Self { layout: ty.layout.map(|layout| Layout { is_identity: true, ..layout }), ..ty }
    }

    pub fn with(self, element: Element) -> Self {
        Self { element, ..self }
    }

    pub fn count(self) -> usize {
        self.shape.iter().product()
    }

    /// The position of each lane, in order.
    pub fn positions(self) -> impl Iterator<Item = Vec<usize>> {
        let below = move |dimension: usize| self.shape[dimension + 1..].iter().product::<usize>();
        (0..self.count()).map(move |lane| (0..self.shape.len()).map(|d| lane / below(d) % self.shape[d]).collect())
    }

    /// A position's lane, or how far its element is from a memref's first.
    pub fn locate(self, position: &[usize]) -> usize {
        match self.layout {
            Some(layout) => position.iter().zip(layout.strides).map(|(index, stride)| index * stride.value).sum(),
            None => position.iter().zip(self.shape).fold(0, |lane, (index, size)| lane * size + index),
        }
    }

    /// What goes within `dense<…>`.
    pub fn literal(self, lanes: &[u64]) -> String {
        let [size, rest @ ..] = self.shape else { return self.element.literal(lanes[0]) };
        format!("[{}]", list(lanes.chunks(lanes.len() / size).map(|part| self.element.shaped(rest).literal(part))))
    }
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Index => write!(f, "index"),
            Self::F32 | Self::F64 => write!(f, "f{}", self.bits()),
        }
    }
}

impl Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_static { write!(f, "{}", self.value) } else { write!(f, "?") }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(layout) = self.layout else {
            let shape: String = self.shape.iter().map(|size| format!("{size}x")).collect();
            return if shape.is_empty() { self.element.fmt(f) } else { write!(f, "vector<{shape}{}>", self.element) };
        };
        write!(f, "memref<{}{}", layout.sizes.iter().map(|size| format!("{size}x")).collect::<String>(), self.element)?;
        if !layout.is_identity {
            let offset = layout.offset.map_or("?".into(), |offset| offset.to_string());
            write!(f, ", strided<[{}], offset: {offset}>", list(layout.strides))?;
        }
        write!(f, ">")
    }
}
