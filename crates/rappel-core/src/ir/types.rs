//! Types. Equal types have equal handles, and the common ones have fixed handles.

use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::context::handle;
use super::intern::{Arena, hash_of};
use super::{Attr, AttrKind, Context, FloatKind, Name};
use crate::declare::{Record, RecordDef, Trait};

/// A size, stride or offset that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

/// A type, as a handle into a [`Context`]. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type(pub(super) NonZeroU32);

/// Whether an integer type is `i8`, `si8` or `ui8`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// What a type is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TypeKind<'a> {
    None,
    Index,
    Integer {
        width: u32,
        sign: Signedness,
    },
    Float(FloatKind),
    Complex(Type),
    Tuple(&'a [Type]),
    Function {
        inputs: &'a [Type],
        results: &'a [Type],
    },
    Vector(VectorType<'a>),
    Tensor {
        shape: &'a [i64],
        element: Type,
        encoding: Option<Attr>,
    },
    UnrankedTensor(Type),
    MemRef(MemRefType<'a>),
    UnrankedMemRef {
        element: Type,
        space: Option<Attr>,
    },
    /// A type that a dialect declares.
    Record {
        def: &'static RecordDef,
        params: &'a [Option<Attr>],
    },
    /// A type of a dialect that is not registered.
    Opaque {
        dialect: Name,
        text: Name,
    },
}

/// `vector<…>`
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct VectorType<'a> {
    pub shape: &'a [i64],
    /// One flag for each dimension.
    pub scalable: &'a [bool],
    pub element: Type,
}

/// A ranked `memref<…>`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct MemRefType<'a> {
    pub shape: &'a [i64],
    pub element: Type,
    /// `None` is the identity layout.
    pub layout: Option<Attr>,
    /// `None` is the default memory space, 0.
    pub space: Option<Attr>,
}

/// Where a memref's elements lie, counted in elements. Any of these may be [`DYNAMIC`].
#[derive(Clone, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub struct Strides {
    pub offset: i64,
    pub strides: SmallVec<[i64; 6]>,
}

pub(super) struct TypeEntry {
    kind: TypeKind<'static>,
    contents: OnceLock<Attr>,
}

const FIXED_WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];

impl Context {
    pub(super) fn intern_fixed_types(&self) {
        let integers = FIXED_WIDTHS.map(|width| TypeKind::Integer { width, sign: Signedness::Signless });
        let floats = FloatKind::ALL.map(TypeKind::Float);
        for kind in integers.into_iter().chain([TypeKind::Index, TypeKind::None]).chain(floats) {
            self.ty(kind);
        }
    }

    /// The type of this kind.
    pub fn ty(&self, mut kind: TypeKind) -> Type {
        // One type has one spelling: defaults are left out.
        let is_not_zero = |space: &Attr| space.as_int(self) != Some(0);
        match &mut kind {
            TypeKind::MemRef(memref) => {
                memref.layout =
                    memref.layout.filter(|map| !map.as_affine_map(self).is_some_and(|m| m.is_identity(self)));
                memref.space = memref.space.filter(is_not_zero);
            }
            TypeKind::UnrankedMemRef { space, .. } => *space = space.filter(is_not_zero),
            TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_) if !self.has_tensors() => {
                self.has_tensors.store(true, Ordering::Relaxed)
            }
            _ => {}
        }
        let store =
            |kind: TypeKind, arena: &mut Arena| TypeEntry { kind: kind.stored(arena), contents: OnceLock::new() };
        Type(handle(self.types.intern(hash_of(kind), kind, |kind, entry| *kind == entry.kind, store) + 1))
    }

    /// Whether any tensor type has been made. Until then, there is no need to look for one.
    #[inline]
    pub fn has_tensors(&self) -> bool {
        self.has_tensors.load(Ordering::Relaxed)
    }

    /// The signless integer type.
    #[inline]
    pub fn integer_type(&self, width: u32) -> Type {
        match FIXED_WIDTHS.iter().position(|&fixed| fixed == width) {
            Some(index) => Type(handle(index as u32 + 1)),
            None => self.ty(TypeKind::Integer { width, sign: Signedness::Signless }),
        }
    }

    /// `(inputs) -> results`
    pub fn function_type(&self, inputs: &[Type], results: &[Type]) -> Type {
        self.ty(TypeKind::Function { inputs, results })
    }

    /// A vector with no scalable dimension.
    pub fn vector_type(&self, shape: &[i64], element: Type) -> Type {
        let scalable: SmallVec<[bool; 8]> = smallvec::smallvec![false; shape.len()];
        self.ty(TypeKind::Vector(VectorType { shape, scalable: &scalable, element }))
    }

    /// A ranked tensor with no encoding.
    pub fn tensor_type(&self, shape: &[i64], element: Type) -> Type {
        self.ty(TypeKind::Tensor { shape, element, encoding: None })
    }

    /// A memref with the identity layout in the default memory space.
    pub fn memref_type(&self, shape: &[i64], element: Type) -> Type {
        self.ty(TypeKind::MemRef(MemRefType { shape, element, layout: None, space: None }))
    }
}

impl TypeKind<'_> {
    fn stored(self, arena: &Arena) -> TypeKind<'static> {
        use TypeKind::*;
        match self {
            None => None,
            Index => Index,
            Integer { width, sign } => Integer { width, sign },
            Float(kind) => Float(kind),
            Complex(element) => Complex(element),
            Tuple(types) => Tuple(arena.copy(types)),
            Function { inputs, results } => Function { inputs: arena.copy(inputs), results: arena.copy(results) },
            Vector(VectorType { shape, scalable, element }) => {
                Vector(VectorType { shape: arena.copy(shape), scalable: arena.copy(scalable), element })
            }
            Tensor { shape, element, encoding } => Tensor { shape: arena.copy(shape), element, encoding },
            UnrankedTensor(element) => UnrankedTensor(element),
            MemRef(MemRefType { shape, element, layout, space }) => {
                MemRef(MemRefType { shape: arena.copy(shape), element, layout, space })
            }
            UnrankedMemRef { element, space } => UnrankedMemRef { element, space },
            Record { def, params } => Record { def, params: arena.copy(params) },
            Opaque { dialect, text } => Opaque { dialect, text },
        }
    }
}

impl Default for Type {
    fn default() -> Self {
        Self::NONE
    }
}

impl Type {
    /// `i1`
    pub const I1: Self = Self(handle(1));
    /// `i8`
    pub const I8: Self = Self(handle(2));
    /// `i16`
    pub const I16: Self = Self(handle(3));
    /// `i32`
    pub const I32: Self = Self(handle(4));
    /// `i64`
    pub const I64: Self = Self(handle(5));
    /// `index`
    pub const INDEX: Self = Self(handle(6));
    /// `none`
    pub const NONE: Self = Self(handle(7));
    /// `f16`
    pub const F16: Self = Self::float(FloatKind::F16);
    /// `bf16`
    pub const BF16: Self = Self::float(FloatKind::BF16);
    /// `f32`
    pub const F32: Self = Self::float(FloatKind::F32);
    /// `f64`
    pub const F64: Self = Self::float(FloatKind::F64);
    /// `f80`
    pub const F80: Self = Self::float(FloatKind::F80);
    /// `f128`
    pub const F128: Self = Self::float(FloatKind::F128);

    /// The float type of this format.
    pub const fn float(kind: FloatKind) -> Self {
        Self(handle(Self::NONE.0.get() + 1 + kind as u32))
    }

    /// A small number for side tables. It depends on the order in which threads ran, so output must not.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }

    #[inline]
    fn entry(self, ctx: &Context) -> &TypeEntry {
        ctx.types.get(self.0.get() - 1)
    }

    /// What it is made of.
    #[inline]
    pub fn kind(self, ctx: &Context) -> TypeKind<'_> {
        self.entry(ctx).kind
    }

    /// Reads a type that a dialect declares.
    #[inline]
    pub fn get<'a, R: Record<'a, Handle = Type>>(self, ctx: &'a Context) -> Option<R> {
        match self.kind(ctx) {
            TypeKind::Record { def, params } if def == R::def() => Some(R::from_params(ctx, params)),
            _ => None,
        }
    }

    /// Whether it is the dialect's type `R`.
    #[inline]
    pub fn is<'a, R: Record<'a, Handle = Type>>(self, ctx: &Context) -> bool {
        matches!(self.kind(ctx), TypeKind::Record { def, .. } if def == R::def())
    }

    /// Whether it is a dialect's type that was declared with this trait.
    pub fn has_trait(self, ctx: &Context, wanted: Trait) -> bool {
        matches!(self.kind(ctx), TypeKind::Record { def, .. } if def.traits.has(wanted))
    }

    /// What a type that is identified by name holds. It is given after the type exists, so it may refer to it.
    pub fn contents(self, ctx: &Context) -> Option<Attr> {
        self.entry(ctx).contents.get().copied()
    }

    /// Returns false if the type has other contents already.
    pub fn set_contents(self, ctx: &Context, contents: Attr) -> bool {
        *self.entry(ctx).contents.get_or_init(|| contents) == contents
    }

    /// The width of an integer type of any signedness. `index` has none.
    #[inline]
    pub fn integer_width(self, ctx: &Context) -> Option<u32> {
        match self.kind(ctx) {
            TypeKind::Integer { width, .. } => Some(width),
            _ => None,
        }
    }

    /// Whether it is an integer of any signedness, which `index` is not.
    #[inline]
    pub fn is_integer(self, ctx: &Context) -> bool {
        self.index() <= Self::I64.index() || self.integer_width(ctx).is_some()
    }

    /// Whether it is an integer such as `i32`.
    #[inline]
    pub fn is_signless_integer(self, ctx: &Context) -> bool {
        self.index() <= Self::I64.index()
            || matches!(self.kind(ctx), TypeKind::Integer { sign: Signedness::Signless, .. })
    }

    /// Whether it is an integer such as `ui32`.
    pub fn is_unsigned(self, ctx: &Context) -> bool {
        matches!(self.kind(ctx), TypeKind::Integer { sign: Signedness::Unsigned, .. })
    }

    /// Whether it is an integer of any signedness, or `index`.
    #[inline]
    pub fn is_integer_or_index(self, ctx: &Context) -> bool {
        self == Self::INDEX || self.is_integer(ctx)
    }

    /// The format of a float.
    #[inline]
    pub fn as_float(self) -> Option<FloatKind> {
        FloatKind::ALL.get(self.index().wrapping_sub(Self::NONE.index() + 1)).copied()
    }

    /// Whether it is a float.
    #[inline]
    pub fn is_float(self) -> bool {
        self.as_float().is_some()
    }

    /// Whether this is an integer, `index` or a float.
    #[inline]
    pub fn is_scalar(self, ctx: &Context) -> bool {
        self.is_float() || self.is_integer_or_index(ctx)
    }

    /// The width of an integer or float type.
    pub fn bit_width(self, ctx: &Context) -> Option<u32> {
        self.as_float().map(FloatKind::width).or_else(|| self.integer_width(ctx))
    }

    /// The type of a complex number's two parts.
    pub fn complex_part(self, ctx: &Context) -> Option<Type> {
        match self.kind(ctx) {
            TypeKind::Complex(part) => Some(part),
            _ => None,
        }
    }

    /// The inputs and results of a function type.
    pub fn as_function(self, ctx: &Context) -> Option<(&[Type], &[Type])> {
        match self.kind(ctx) {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    /// The parts of a vector type.
    #[inline]
    pub fn as_vector(self, ctx: &Context) -> Option<VectorType<'_>> {
        match self.kind(ctx) {
            TypeKind::Vector(vector) => Some(vector),
            _ => None,
        }
    }

    /// A ranked memref.
    #[inline]
    pub fn as_memref(self, ctx: &Context) -> Option<MemRefType<'_>> {
        match self.kind(ctx) {
            TypeKind::MemRef(memref) => Some(memref),
            _ => None,
        }
    }

    /// Ranked or not.
    pub fn is_memref(self, ctx: &Context) -> bool {
        matches!(self.kind(ctx), TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. })
    }

    /// Ranked or not.
    pub fn is_tensor(self, ctx: &Context) -> bool {
        matches!(self.kind(ctx), TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_))
    }

    /// The memory space of a memref, ranked or not, unless it is the default one.
    pub fn memory_space(self, ctx: &Context) -> Option<Attr> {
        match self.kind(ctx) {
            TypeKind::MemRef(MemRefType { space, .. }) | TypeKind::UnrankedMemRef { space, .. } => space,
            _ => None,
        }
    }

    /// The shape of a vector, a ranked tensor or a ranked memref.
    #[inline]
    pub fn shape(self, ctx: &Context) -> Option<&[i64]> {
        match self.kind(ctx) {
            TypeKind::Vector(VectorType { shape, .. })
            | TypeKind::Tensor { shape, .. }
            | TypeKind::MemRef(MemRefType { shape, .. }) => Some(shape),
            _ => None,
        }
    }

    /// The number of elements in a static shape, unless it overflows. A scalable dimension counts its minimum.
    pub fn element_count(self, ctx: &Context) -> Option<u64> {
        self.shape(ctx)?.iter().try_fold(1u64, |count, &size| count.checked_mul(u64::try_from(size).ok()?))
    }

    /// The element type of a vector, tensor or memref.
    #[inline]
    pub fn element(self, ctx: &Context) -> Option<Type> {
        match self.kind(ctx) {
            TypeKind::Vector(VectorType { element, .. })
            | TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedTensor(element)
            | TypeKind::MemRef(MemRefType { element, .. })
            | TypeKind::UnrankedMemRef { element, .. } => Some(element),
            _ => None,
        }
    }

    /// Its [element](Type::element) if it has one, and else itself.
    #[inline]
    pub fn element_or_self(self, ctx: &Context) -> Type {
        self.element(ctx).unwrap_or(self)
    }

    /// The element type of a vector or tensor, and any other type itself: what an elementwise op works on.
    #[inline]
    pub fn lane(self, ctx: &Context) -> Type {
        if self.index() <= Self::F128.index() || self.is_memref(ctx) { self } else { self.element_or_self(ctx) }
    }

    /// A ranked tensor of this shape, with the element type of this type and, if that is a tensor, its encoding.
    pub fn with_shape(self, ctx: &Context, shape: &[i64]) -> Type {
        let encoding = if let TypeKind::Tensor { encoding, .. } = self.kind(ctx) { encoding } else { None };
        ctx.ty(TypeKind::Tensor { shape, element: self.element_or_self(ctx), encoding })
    }

    /// The same shape with another element type. For a type with no shape, that is `element` itself.
    pub fn with_element(self, ctx: &Context, element: Type) -> Type {
        ctx.ty(match self.kind(ctx) {
            TypeKind::Vector(vector) => TypeKind::Vector(VectorType { element, ..vector }),
            TypeKind::Tensor { shape, encoding, .. } => TypeKind::Tensor { shape, element, encoding },
            TypeKind::UnrankedTensor(_) => TypeKind::UnrankedTensor(element),
            TypeKind::MemRef(memref) => TypeKind::MemRef(MemRefType { element, ..memref }),
            TypeKind::UnrankedMemRef { space, .. } => TypeKind::UnrankedMemRef { element, space },
            _ => return element,
        })
    }
}

impl VectorType<'_> {
    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Whether any dimension is scalable.
    pub fn is_scalable(&self) -> bool {
        self.scalable.contains(&true)
    }

    /// The type with these parts.
    pub fn intern(self, ctx: &Context) -> Type {
        ctx.ty(TypeKind::Vector(self))
    }

    /// What is left after indexing the first `count` dimensions: a vector, or at last the element.
    pub fn without_leading(self, ctx: &Context, count: usize) -> Type {
        if count >= self.rank() {
            return self.element;
        }
        VectorType { shape: &self.shape[count..], scalable: &self.scalable[count..], ..self }.intern(ctx)
    }
}

impl MemRefType<'_> {
    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// Whether no size is [`DYNAMIC`].
    pub fn has_static_shape(&self) -> bool {
        !self.shape.contains(&DYNAMIC)
    }

    /// The type with these parts.
    pub fn intern(self, ctx: &Context) -> Type {
        ctx.ty(TypeKind::MemRef(self))
    }

    /// `None` if the layout is not strided.
    pub fn strides(&self, ctx: &Context) -> Option<Strides> {
        match self.layout.map(|layout| layout.kind(ctx)) {
            None => Some(Strides::row_major(self.shape)),
            Some(AttrKind::Strided { offset, strides }) => Some(Strides { offset, strides: strides.into() }),
            Some(AttrKind::AffineMap(map)) => map.as_strides(ctx),
            Some(_) => None,
        }
    }
}

impl Strides {
    /// The strides of the identity layout. One that overflows is dynamic.
    pub fn row_major(shape: &[i64]) -> Self {
        let mut strides = SmallVec::from_elem(1, shape.len());
        for dimension in (1..shape.len()).rev() {
            let (stride, size): (i64, i64) = (strides[dimension], shape[dimension]);
            let is_known = stride != DYNAMIC && size > 0;
            strides[dimension - 1] = stride.checked_mul(size).filter(|_| is_known).unwrap_or(DYNAMIC);
        }
        Self { offset: 0, strides }
    }

    /// The layout `strided<[…], offset: …>`.
    pub fn intern(&self, ctx: &Context) -> Attr {
        ctx.attr(AttrKind::Strided { offset: self.offset, strides: &self.strides })
    }
}
