//! Attributes. Equal attributes have equal handles.
//!
//! Types, strings, symbols and small integers are the bulk of them, so their handles hold the value itself.

use std::hash::{BuildHasher, Hash, Hasher};
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{One, ToPrimitive};

use super::context::handle;
use super::intern::{Arena, hash_of};
use super::{
    AffineMap, Context, Dense, IntegerSet, Location, Name, Resource, Signedness, Type, TypeKind, hash_in_chunks,
};
use crate::declare::{Record, RecordDef, Trait};
use crate::source::Source;

/// An attribute, as a handle into a [`Context`]. Equal attributes have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Attr(NonZeroU32);

/// An entry of a dictionary.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct NamedAttr {
    pub name: Name,
    pub value: Attr,
}

/// What an attribute is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum AttrKind<'a> {
    Unit,
    /// The value as the type reads it: signless ones are signed, but `true` is 1. Made by [`Context::int`].
    Int {
        ty: Type,
        value: i64,
    },
    /// An integer outside `i64`'s range, in little-endian two's complement.
    BigInt {
        ty: Type,
        bytes: &'a [u8],
    },
    /// The low and the high half of the bit pattern.
    Float {
        ty: Type,
        bits: [u64; 2],
    },
    String(Name),
    TypedString {
        text: Name,
        ty: Type,
    },
    Type(Type),
    Array(&'a [Attr]),
    /// Sorted by name. Made by [`Context::dictionary`].
    Dictionary(&'a [NamedAttr]),
    /// `@root::@nested::…`
    SymbolRef {
        root: Name,
        nested: &'a [Name],
    },
    AffineMap(AffineMap<'a>),
    IntegerSet(IntegerSet<'a>),
    Strided {
        offset: i64,
        strides: &'a [i64],
    },
    /// `array<i32: 1, 2>`, laid out as a [`Dense`] is.
    DenseArray {
        element: Type,
        bytes: &'a [u8],
    },
    Dense(Dense<'a>),
    /// One string for each element, or one for all.
    DenseStrings {
        ty: Type,
        strings: &'a [Name],
    },
    DenseResource {
        ty: Type,
        resource: Resource,
    },
    /// `indices` and `values` are dense.
    Sparse {
        ty: Type,
        indices: Attr,
        values: Attr,
    },
    Distinct {
        id: u32,
        referenced: Attr,
    },
    Location(Location<'a>),
    /// An attribute that a dialect declares.
    Record {
        def: &'static RecordDef,
        params: &'a [Option<Attr>],
    },
    /// An attribute of a dialect that is not registered.
    Opaque {
        dialect: Name,
        text: Name,
        ty: Type,
    },
}

impl AttrKind<'_> {
    #[inline]
    fn hash_code(self) -> u32 {
        let Self::Dense(Dense { ty, bytes }) = self else { return hash_of(self) };
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        ty.hash(&mut hasher);
        hash_in_chunks(bytes, &mut hasher);
        hasher.finish() as u32
    }
}

// The top two bits of a handle say what the others are.
const PAYLOAD_BITS: u32 = 30;
const PAYLOAD: u32 = (1 << PAYLOAD_BITS) - 1;
const INTERNED: u32 = 0;
const TYPE: u32 = 1;
const STRING: u32 = 2;
/// Within a string's payload: it is `@name` and not `"name"`.
const SYMBOL: u32 = 1 << (PAYLOAD_BITS - 1);
/// Three bits of a fixed type's handle, then the value.
const SMALL_INT: u32 = 3;
const SMALL_INT_BITS: u32 = 27;

impl Context {
    /// The attribute of this kind.
    #[inline]
    pub fn attr(&self, kind: AttrKind) -> Attr {
        match kind {
            AttrKind::Type(ty) => ty.into(),
            AttrKind::SymbolRef { root, nested: [] } => Attr(Attr::from(root).0 | SYMBOL),
            AttrKind::DenseArray { element: Type::I32, bytes: [] } => Attr::NO_I32S,
            AttrKind::DenseArray { element: Type::I32, bytes: [0, 0, 0, 0x80] } => Attr::LEAST_I32,
            AttrKind::String(text) | AttrKind::TypedString { text, ty: Type::NONE } => text.into(),
            AttrKind::Int { ty, value } if ty.index() <= Type::INDEX.index() && fits_in_handle(value) => {
                Attr::small_int(ty, value as i32)
            }
            _ => self.intern_attr(kind),
        }
    }

    pub(super) fn intern_fixed_attrs(&self) {
        self.intern_attr(AttrKind::Unit);
        self.intern_attr(AttrKind::DenseArray { element: Type::I32, bytes: &[] });
        self.intern_attr(AttrKind::DenseArray { element: Type::I32, bytes: &i32::MIN.to_le_bytes() });
        self.intern_attr(AttrKind::Location(Location::Unknown));
    }

    fn intern_attr(&self, kind: AttrKind) -> Attr {
        Attr(handle(self.attrs.intern(kind.hash_code(), kind, |a, b| a == b, |kind, arena| kind.stored(arena)) + 1))
    }

    /// Interns dense elements without copying them.
    pub(super) fn adopt_dense(&self, ty: Type, bytes: Vec<u8>) -> Attr {
        let hash = AttrKind::Dense(Dense { ty, bytes: &bytes }).hash_code();
        let matches = |bytes: &Vec<u8>, entry: &AttrKind| *entry == AttrKind::Dense(Dense { ty, bytes });
        let store = |bytes, arena: &mut Arena| AttrKind::Dense(Dense { ty, bytes: arena.adopt(bytes) });
        Attr(handle(self.attrs.intern(hash, bytes, matches, store) + 1))
    }

    /// Interns dense elements that stay in their file.
    pub(super) fn share_dense(&self, ty: Type, source: &Arc<Source>, place: Range<usize>) -> Attr {
        let kind = AttrKind::Dense(Dense { ty, bytes: &source.text()[place.clone()] });
        let store = |_, arena: &mut Arena| AttrKind::Dense(Dense { ty, bytes: arena.share(source, place) });
        Attr(handle(self.attrs.intern(kind.hash_code(), kind, |a, b| a == b, store) + 1))
    }

    /// An integer of an integer or index type, wrapped to its width.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Attr {
        let value = match ty {
            Type::I64 | Type::INDEX => value,
            Type::I32 => i64::from(value as i32),
            Type::I1 => value & 1,
            _ => match ty.kind(self) {
                TypeKind::Integer { width: 0, .. } => 0,
                TypeKind::Integer { width: width @ ..64, sign: Signedness::Unsigned } => value & !(-1 << width),
                TypeKind::Integer { width: width @ ..64, .. } => value << (64 - width) >> (64 - width),
                TypeKind::Integer { sign: Signedness::Unsigned, .. } if value < 0 => {
                    return self.big_int(ty, value.into());
                }
                _ => value,
            },
        };
        self.attr(AttrKind::Int { ty, value })
    }

    /// As [`Context::int`], for a value of any size.
    pub fn big_int(&self, ty: Type, mut value: BigInt) -> Attr {
        let (width, is_unsigned) = (u64::from(ty.integer_width(self).unwrap_or(64)), ty.is_unsigned(self));
        if value.bits() >= width || (is_unsigned && value < BigInt::ZERO) {
            let modulus = BigInt::one() << width;
            value &= &modulus - 1;
            if !is_unsigned && width > 0 && value.bit(width - 1) {
                value -= modulus;
            }
        }
        match value.to_i64() {
            Some(value) => self.int(ty, value),
            None => self.attr(AttrKind::BigInt { ty, bytes: &value.to_signed_bytes_le() }),
        }
    }

    /// The value of float type `ty` that is nearest to `value`.
    pub fn float(&self, ty: Type, value: f64) -> Attr {
        self.float_from_bits(ty, ty.as_float().map_or(0, |kind| kind.encode(value)))
    }

    /// The float with this bit pattern.
    pub fn float_from_bits(&self, ty: Type, bits: u128) -> Attr {
        self.attr(AttrKind::Float { ty, bits: [bits as u64, (bits >> 64) as u64] })
    }

    /// A string attribute.
    pub fn string(&self, text: impl AsRef<[u8]>) -> Attr {
        self.name(text).into()
    }

    /// `[…]`
    pub fn array(&self, items: &[Attr]) -> Attr {
        self.attr(AttrKind::Array(items))
    }

    /// Sorts `entries`, whose names must differ.
    pub fn dictionary(&self, entries: &mut [NamedAttr]) -> Attr {
        entries.sort_by_key(|entry| entry.name.bytes(self));
        self.attr(AttrKind::Dictionary(entries))
    }

    /// An entry for a dictionary.
    pub fn named(&self, name: &str, value: Attr) -> NamedAttr {
        NamedAttr { name: self.name(name), value }
    }

    /// `@root`
    pub fn symbol_ref(&self, root: Name) -> Attr {
        self.attr(AttrKind::SymbolRef { root, nested: &[] })
    }

    /// `array<i64: …>`
    pub fn i64_array(&self, items: &[i64]) -> Attr {
        self.attr(AttrKind::DenseArray { element: Type::I64, bytes: bytemuck::cast_slice(items) })
    }

    /// `array<i32: …>`
    #[inline]
    pub fn i32_array(&self, items: &[i32]) -> Attr {
        self.attr(AttrKind::DenseArray { element: Type::I32, bytes: bytemuck::cast_slice(items) })
    }

    /// An attribute that is equal to no other.
    pub fn distinct(&self, referenced: Attr) -> Attr {
        self.attr(AttrKind::Distinct { id: self.fresh_id(), referenced })
    }
}

fn fits_in_handle(value: i64) -> bool {
    (-(1 << (SMALL_INT_BITS - 1))..1 << (SMALL_INT_BITS - 1)).contains(&value)
}

impl AttrKind<'_> {
    fn stored(self, arena: &Arena) -> AttrKind<'static> {
        use AttrKind::*;
        match self {
            Unit => Unit,
            Int { ty, value } => Int { ty, value },
            BigInt { ty, bytes } => BigInt { ty, bytes: arena.copy(bytes) },
            Float { ty, bits } => Float { ty, bits },
            String(text) => String(text),
            TypedString { text, ty } => TypedString { text, ty },
            Type(ty) => Type(ty),
            Array(items) => Array(arena.copy(items)),
            Dictionary(entries) => Dictionary(arena.copy(entries)),
            SymbolRef { root, nested } => SymbolRef { root, nested: arena.copy(nested) },
            AffineMap(map) => AffineMap(super::AffineMap { results: arena.copy(map.results), ..map }),
            IntegerSet(set) => IntegerSet(super::IntegerSet { constraints: arena.copy(set.constraints), ..set }),
            Strided { offset, strides } => Strided { offset, strides: arena.copy(strides) },
            DenseArray { element, bytes } => DenseArray { element, bytes: arena.copy_aligned(bytes) },
            Dense(dense) => Dense(super::Dense { ty: dense.ty, bytes: arena.copy(dense.bytes) }),
            DenseStrings { ty, strings } => DenseStrings { ty, strings: arena.copy(strings) },
            DenseResource { ty, resource } => DenseResource { ty, resource },
            Sparse { ty, indices, values } => Sparse { ty, indices, values },
            Distinct { id, referenced } => Distinct { id, referenced },
            Location(location) => Location(location.stored(arena)),
            Record { def, params } => Record { def, params: arena.copy(params) },
            Opaque { dialect, text, ty } => Opaque { dialect, text, ty },
        }
    }
}

impl From<Type> for Attr {
    #[inline]
    fn from(ty: Type) -> Self {
        Self(ty.0 | TYPE << PAYLOAD_BITS)
    }
}

impl From<Name> for Attr {
    #[inline]
    fn from(text: Name) -> Self {
        Self(text.0 | STRING << PAYLOAD_BITS)
    }
}

impl From<bool> for Attr {
    fn from(value: bool) -> Self {
        Self::small_int(Type::I1, value.into())
    }
}

impl Default for Attr {
    fn default() -> Self {
        Self::UNIT
    }
}

impl Attr {
    /// The attribute that has no value.
    pub const UNIT: Self = Self(handle(1));

    /// `loc(unknown)`
    pub const UNKNOWN_LOCATION: Self = Self(handle(4));

    /// A number that no other attribute of the context has. It may differ from run to run.
    pub fn number(self) -> u32 {
        self.0.get()
    }

    /// The sizes of the operand bundles of nearly every call.
    const NO_I32S: Self = Self(handle(2));
    /// The indices of nearly every address computation: one that is not a constant.
    const LEAST_I32: Self = Self(handle(3));

    /// The attribute that has this [number](Attr::number).
    pub fn from_number(number: u32) -> Option<Self> {
        NonZeroU32::new(number).map(Self)
    }

    #[inline]
    pub(crate) fn small_int(ty: Type, value: i32) -> Self {
        let value = value as u32 & ((1 << SMALL_INT_BITS) - 1);
        Self(handle(SMALL_INT << PAYLOAD_BITS | ty.0.get() << SMALL_INT_BITS | value))
    }

    #[inline]
    pub(crate) fn small_value(self) -> i32 {
        (self.0.get() << (32 - SMALL_INT_BITS)) as i32 >> (32 - SMALL_INT_BITS)
    }

    /// What it is made of.
    #[inline(always)]
    pub fn kind(self, ctx: &Context) -> AttrKind<'_> {
        let payload = self.0.get() & PAYLOAD;
        match self.0.get() >> PAYLOAD_BITS {
            INTERNED => *ctx.attrs.get(payload - 1),
            TYPE => AttrKind::Type(Type(handle(payload))),
            STRING if payload & SYMBOL != 0 => {
                AttrKind::SymbolRef { root: Name(handle(payload ^ SYMBOL)), nested: &[] }
            }
            STRING => AttrKind::String(Name(handle(payload))),
            _ => AttrKind::Int { ty: Type(handle(payload >> SMALL_INT_BITS)), value: self.small_value().into() },
        }
    }

    /// A small number for side tables, unless the handle holds the value itself. Output must not depend on it.
    #[inline]
    pub fn index(self) -> Option<usize> {
        (self.0.get() >> PAYLOAD_BITS == INTERNED).then(|| self.0.get() as usize - 1)
    }

    /// As [`Attr::kind`], without a copy, for the kinds that no handle holds.
    #[inline]
    fn interned(self, ctx: &Context) -> Option<&AttrKind<'_>> {
        self.index().map(|index| ctx.attrs.get(index as u32))
    }

    /// Reads an attribute that a dialect declares.
    #[inline]
    pub fn get<'a, R: Record<'a, Handle = Attr>>(self, ctx: &'a Context) -> Option<R> {
        match *self.interned(ctx)? {
            AttrKind::Record { def, params } if def == R::def() => Some(R::from_params(ctx, params)),
            _ => None,
        }
    }

    /// Whether it is the dialect's attribute `R`.
    pub fn is<'a, R: Record<'a, Handle = Attr>>(self, ctx: &Context) -> bool {
        self.record_def(ctx) == Some(R::def())
    }

    /// The declaration of an attribute that a dialect declares.
    #[inline]
    pub fn record_def(self, ctx: &Context) -> Option<&'static RecordDef> {
        match *self.interned(ctx)? {
            AttrKind::Record { def, .. } => Some(def),
            _ => None,
        }
    }

    /// The type of a typed attribute. A plain string's is `none`.
    #[inline]
    pub fn ty(self, ctx: &Context) -> Option<Type> {
        use AttrKind::*;
        match self.kind(ctx) {
            Int { ty, .. } | BigInt { ty, .. } | Float { ty, .. } | TypedString { ty, .. } | Opaque { ty, .. } => {
                Some(ty)
            }
            DenseStrings { ty, .. } | DenseResource { ty, .. } | Sparse { ty, .. } => Some(ty),
            Dense(dense) => Some(dense.ty),
            String(_) => Some(super::Type::NONE),
            Record { def, params } if def.traits.has(Trait::Typed) => params.last().copied()??.as_type(),
            _ => None,
        }
    }

    /// An integer that fits in an `i64`.
    #[inline]
    pub fn as_int(self, ctx: &Context) -> Option<i64> {
        if self.0.get() >> PAYLOAD_BITS == SMALL_INT {
            return Some(self.small_value().into());
        }
        match self.kind(ctx) {
            AttrKind::Int { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Any integer.
    pub fn as_big_int(self, ctx: &Context) -> Option<BigInt> {
        match self.kind(ctx) {
            AttrKind::Int { value, .. } => Some(value.into()),
            AttrKind::BigInt { bytes, .. } => Some(BigInt::from_signed_bytes_le(bytes)),
            _ => None,
        }
    }

    /// Whether it is an integer, of any width.
    pub fn is_integer(self, ctx: &Context) -> bool {
        matches!(self.kind(ctx), AttrKind::Int { .. } | AttrKind::BigInt { .. })
    }

    /// The value of `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        [false, true].into_iter().find(|&value| self == value.into())
    }

    /// The bit pattern of a float.
    #[inline]
    pub fn as_float_bits(self, ctx: &Context) -> Option<u128> {
        match *self.interned(ctx)? {
            AttrKind::Float { bits: [low, high], .. } => Some(u128::from(high) << 64 | u128::from(low)),
            _ => None,
        }
    }

    /// A float's value, which is exact unless its type is wider than `f64`.
    pub fn as_f64(self, ctx: &Context) -> Option<f64> {
        Some(self.ty(ctx)?.as_float()?.decode(self.as_float_bits(ctx)?))
    }

    /// A string without a type.
    #[inline]
    pub fn as_string(self) -> Option<Name> {
        (self.0.get() & !(SYMBOL - 1) == STRING << PAYLOAD_BITS).then(|| Name(handle(self.0.get() & PAYLOAD)))
    }

    /// The type that it is, if it is one.
    #[inline]
    pub fn as_type(self) -> Option<Type> {
        (self.0.get() >> PAYLOAD_BITS == TYPE).then(|| Type(handle(self.0.get() & PAYLOAD)))
    }

    /// The items of `[…]`.
    #[inline]
    pub fn as_array(self, ctx: &Context) -> Option<&[Attr]> {
        match *self.interned(ctx)? {
            AttrKind::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The entries of `{…}`, sorted by name.
    #[inline]
    pub fn as_dictionary(self, ctx: &Context) -> Option<&[NamedAttr]> {
        match *self.interned(ctx)? {
            AttrKind::Dictionary(entries) => Some(entries),
            _ => None,
        }
    }

    /// A dictionary's entry.
    pub fn entry(self, ctx: &Context, name: &str) -> Option<Attr> {
        let entries = self.as_dictionary(ctx)?;
        let index = entries.binary_search_by_key(&name.as_bytes(), |entry| entry.name.bytes(ctx)).ok()?;
        Some(entries[index].value)
    }

    /// The name in `@name`, which has no nested part.
    pub fn as_flat_symbol(self, ctx: &Context) -> Option<Name> {
        match self.kind(ctx) {
            AttrKind::SymbolRef { root, nested: [] } => Some(root),
            _ => None,
        }
    }

    /// The map of `affine_map<…>`.
    #[inline]
    pub fn as_affine_map(self, ctx: &Context) -> Option<AffineMap<'_>> {
        match *self.interned(ctx)? {
            AttrKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    /// The set of `affine_set<…>`.
    #[inline]
    pub fn as_integer_set(self, ctx: &Context) -> Option<IntegerSet<'_>> {
        match *self.interned(ctx)? {
            AttrKind::IntegerSet(set) => Some(set),
            _ => None,
        }
    }

    /// The items of `array<i64: …>`.
    #[inline]
    pub fn as_i64_array(self, ctx: &Context) -> Option<&[i64]> {
        match *self.interned(ctx)? {
            AttrKind::DenseArray { element: Type::I64, bytes } => Some(bytemuck::cast_slice(bytes)),
            _ => None,
        }
    }

    /// The items of `array<i32: …>`.
    #[inline]
    pub fn as_i32_array(self, ctx: &Context) -> Option<&[i32]> {
        match *self.interned(ctx)? {
            AttrKind::DenseArray { element: Type::I32, bytes } => Some(bytemuck::cast_slice(bytes)),
            _ => None,
        }
    }

    /// The numbers of `dense<…>`.
    #[inline]
    pub fn as_dense(self, ctx: &Context) -> Option<Dense<'_>> {
        match *self.interned(ctx)? {
            AttrKind::Dense(dense) => Some(dense),
            _ => None,
        }
    }

    /// Whether this is dense, sparse or a resource.
    pub fn is_elements(self, ctx: &Context) -> bool {
        use AttrKind::*;
        matches!(self.kind(ctx), Dense(_) | DenseStrings { .. } | DenseResource { .. } | Sparse { .. })
    }

    /// What a location is made of.
    #[inline]
    pub fn as_location(self, ctx: &Context) -> Option<Location<'_>> {
        match *self.interned(ctx)? {
            AttrKind::Location(location) => Some(location),
            _ => None,
        }
    }
}
