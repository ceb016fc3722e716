//! Attributes and types. What has no encoding is written as text.

use std::borrow::Cow;

use rappel_core::prelude::*;

use super::bytes::Section;
use super::{Bytes, Tables};
use crate::format::{PLAIN_TYPES, SIGNS, attr, ty};
use crate::llvm::{ENCODED, Param};

/// The most bytes of one text, which spells out every part of its attribute each time that it is used.
const LONGEST_TEXT: usize = 256 << 20;

struct Encoder<'a, 't> {
    ctx: &'a Context,
    tables: &'t mut Tables,
    out: Section<'a>,
}

/// Who can decode an entry.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Builtin,
    Llvm,
    Text,
}

/// The table of sizes, and the attributes and the types. Encoding one may number more.
pub fn encode<'a>(ctx: &'a Context, tables: &mut Tables) -> Result<(Bytes, [Section<'a>; 2])> {
    let (mut sections, mut sizes): ([Section; 2], [Vec<(Encoding, usize)>; 2]) = default();
    loop {
        let (table, next) = match (tables.attrs.list.get(sizes[0].len()), tables.types.list.get(sizes[1].len())) {
            (Some(&attr), _) => (0, attr),
            (_, Some(&ty)) => (1, ty.into()),
            _ => break,
        };
        let start = sections[table].length();
        let mut encoder = Encoder { ctx, tables, out: std::mem::take(&mut sections[table]) };
        let encoding = match next.as_type().filter(|_| table == 1) {
            Some(ty) => encoder.encode_type(ty),
            None => encoder.encode_attr(next),
        };
        if encoding == Encoding::Text {
            let Some(text) = ctx.spell_apart(next, LONGEST_TEXT, encoder.tables) else {
                bail!(
                    "bytecode holds `{}` as text, and that is longer than 256 MiB, which is the limit",
                    ctx.show(next)
                )
            };
            encoder.out.bytes.raw(&text).byte(0);
        }
        sections[table] = encoder.out;
        sizes[table].push((encoding, sections[table].length() - start));
    }
    let mut out = Bytes::default();
    out.count(sizes[0].len()).count(sizes[1].len());
    let dialect = |entry: &(Encoding, usize)| if entry.0 == Encoding::Llvm { "llvm" } else { "builtin" };
    for group in sizes.iter().flat_map(|sizes| sizes.chunk_by(|a, b| dialect(a) == dialect(b))) {
        out.count(tables.dialects.of(ctx.name(dialect(&group[0])))).count(group.len());
        group.iter().for_each(|&(encoding, size)| _ = out.flagged(size, encoding != Encoding::Text));
    }
    Ok((out, sections))
}

impl<'a> Encoder<'a, '_> {
    fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        self.out.bytes.number(number.into());
        self
    }

    fn byte(&mut self, byte: impl Into<u8>) -> &mut Self {
        self.out.bytes.byte(byte.into());
        self
    }

    fn signed(&mut self, number: i64) -> &mut Self {
        self.out.bytes.signed(number);
        self
    }

    fn attr(&mut self, attr: impl Into<Attr>) -> &mut Self {
        self.out.bytes.count(self.tables.attrs.of(attr.into()));
        self
    }

    fn optional_attr(&mut self, attr: Option<Attr>) -> &mut Self {
        self.out.bytes.flagged(attr.map_or(0, |attr| self.tables.attrs.of(attr)), attr.is_some());
        self
    }

    fn ty(&mut self, ty: Type) -> &mut Self {
        self.out.bytes.count(self.tables.types.of(ty));
        self
    }

    fn string(&mut self, text: Name) -> &mut Self {
        self.out.bytes.count(self.tables.strings.of(text));
        self
    }

    fn list<T: Copy>(&mut self, items: &[T], write: impl Fn(&mut Self, T) -> &mut Self) -> &mut Self {
        items.iter().copied().fold(self.number(items.len() as u64), write)
    }

    fn blob(&mut self, bytes: Cow<'a, [u8]>) -> &mut Self {
        self.number(bytes.len() as u64);
        match bytes {
            Cow::Borrowed(bytes) => self.out.blob(bytes),
            Cow::Owned(bytes) => _ = self.out.bytes.raw(&bytes),
        }
        self
    }

    /// One of two kinds, of which the second starts with an attribute.
    fn kind_with(&mut self, [without, with]: [u64; 2], attr: Option<Attr>) -> &mut Self {
        match attr {
            Some(attr) => self.number(with).attr(attr),
            None => self.number(without),
        }
    }

    fn encode_type(&mut self, handle: Type) -> Encoding {
        match handle.kind(self.ctx) {
            TypeKind::Integer { width, sign } => {
                let sign = SIGNS.iter().position(|&known| known == sign).unwrap_or(0);
                self.number(ty::INTEGER).number(width << 2 | sign as u32)
            }
            TypeKind::Function { inputs, results } => {
                self.number(ty::FUNCTION).list(inputs, Self::ty).list(results, Self::ty)
            }
            TypeKind::Complex(part) => self.number(ty::COMPLEX).ty(part),
            TypeKind::Tuple(types) => self.number(ty::TUPLE).list(types, Self::ty),
            TypeKind::Vector(vector) => match vector.is_scalable() {
                true => self.number(ty::SCALABLE_VECTOR).list(vector.scalable, Self::byte),
                false => self.number(ty::VECTOR),
            }
            .list(vector.shape, Self::signed)
            .ty(vector.element),
            TypeKind::Tensor { shape, element, encoding } => {
                self.kind_with([ty::TENSOR, ty::TENSOR_WITH_ENCODING], encoding).list(shape, Self::signed).ty(element)
            }
            TypeKind::UnrankedTensor(element) => self.number(ty::UNRANKED_TENSOR).ty(element),
            TypeKind::MemRef(MemRefType { shape, element, layout, space }) => {
                let layout = layout.unwrap_or_else(|| self.ctx.identity_map(shape.len() as u32));
                self.kind_with([ty::MEMREF, ty::MEMREF_IN_SPACE], space)
                    .list(shape, Self::signed)
                    .ty(element)
                    .attr(layout)
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.kind_with([ty::UNRANKED_MEMREF, ty::UNRANKED_MEMREF_IN_SPACE], space).ty(element)
            }
            _ => match PLAIN_TYPES.iter().find(|plain| plain.1 == handle) {
                Some(&(kind, _)) => self.number(kind),
                None => return Encoding::Text,
            },
        };
        Encoding::Builtin
    }

    fn encode_attr(&mut self, handle: Attr) -> Encoding {
        let ctx = self.ctx;
        match handle.kind(ctx) {
            AttrKind::Location(location) => self.location(location),
            AttrKind::Unit => self.number(attr::UNIT),
            AttrKind::Int { ty, .. } | AttrKind::BigInt { ty, .. } => self.number(attr::INTEGER).bits(ty, handle),
            AttrKind::Float { ty, .. } => self.number(attr::FLOAT).bits(ty, handle),
            AttrKind::String(text) => self.number(attr::STRING).string(text),
            AttrKind::TypedString { text, ty } => self.number(attr::TYPED_STRING).string(text).ty(ty),
            AttrKind::Type(ty) => self.number(attr::TYPE).ty(ty),
            AttrKind::Array(items) => self.number(attr::ARRAY).list(items, Self::attr),
            AttrKind::Dictionary(entries) => {
                self.number(attr::DICTIONARY).list(entries, |e, entry| e.attr(entry.name).attr(entry.value))
            }
            AttrKind::SymbolRef { root, nested: [] } => self.number(attr::FLAT_SYMBOL).attr(root),
            AttrKind::SymbolRef { root, nested } => {
                self.number(attr::SYMBOL).attr(root).list(nested, |e, name| e.attr(ctx.symbol_ref(name)))
            }
            AttrKind::DenseArray { element, bytes } => {
                let count = bytes.len() / element.dense_size(ctx).unwrap_or(1);
                self.number(attr::DENSE_ARRAY).ty(element).number(count as u64).blob(bytes.into())
            }
            AttrKind::Dense(dense) => {
                let has_bits = dense.element_type(ctx).integer_width(ctx) != Some(0);
                self.number(attr::DENSE).ty(dense.ty).blob(if has_bits { dense.raw(ctx) } else { default() })
            }
            AttrKind::DenseStrings { ty, strings } => strings
                .iter()
                .copied()
                .fold(self.number(attr::DENSE_STRINGS).ty(ty).number(strings.len() == 1), Self::string),
            AttrKind::DenseResource { ty, resource } => {
                let resource = self.tables.resources.of(resource);
                self.number(attr::DENSE_RESOURCE).ty(ty).number(resource as u64)
            }
            AttrKind::Sparse { ty, indices, values } => self.number(attr::SPARSE).ty(ty).attr(indices).attr(values),
            AttrKind::Distinct { referenced, .. } => self.number(attr::DISTINCT).attr(referenced),
            AttrKind::Record { def, params } => return self.record(def, params),
            _ => return Encoding::Text,
        };
        Encoding::Builtin
    }

    fn location(&mut self, location: Location) -> &mut Self {
        match location {
            Location::File { file, line, column, end_line, end_column } if (line, column) == (end_line, end_column) => {
                self.number(attr::FILE_POSITION).attr(file).number(line).number(column)
            }
            Location::File { file, line, column, end_line, end_column } => {
                self.number(attr::FILE_RANGE).attr(file).list(&[line, column, end_line, end_column], Self::number)
            }
            Location::Named { name, child } => {
                self.number(attr::NAMED_LOCATION).attr(name).attr(child.unwrap_or(Attr::UNKNOWN_LOCATION))
            }
            Location::CallSite { callee, caller } => self.number(attr::CALL_SITE).attr(callee).attr(caller),
            Location::Fused { locations, metadata: None } => self.number(attr::FUSED).list(locations, Self::attr),
            Location::Fused { locations, metadata: Some(metadata) } => {
                self.number(attr::FUSED_WITH_METADATA).list(locations, Self::attr).attr(metadata)
            }
            _ => self.number(attr::UNKNOWN_LOCATION),
        }
    }

    /// A number's type, and its bits: one byte, one number, or a list of numbers of 64 bits.
    fn bits(&mut self, ty: Type, number: Attr) -> &mut Self {
        let mut bytes = Vec::new();
        number.append_bytes(self.ctx, &mut bytes);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let mut words: SmallVec<[i64; 2]> = bytes.as_chunks().0.iter().map(|&word| i64::from_le_bytes(word)).collect();
        words.truncate(words.iter().rposition(|&word| word != 0).unwrap_or(0) + 1);
        match ty.bit_width(self.ctx).unwrap_or(64) {
            ..=8 => self.ty(ty).byte(bytes[0]),
            9..=64 => self.ty(ty).signed(words[0]),
            _ => self.ty(ty).list(&words, Self::signed),
        }
    }

    fn record(&mut self, def: &RecordDef, params: &[Option<Attr>]) -> Encoding {
        let ctx = self.ctx;
        let fits = |&(known, stored): &(&RecordDef, &[Param])| {
            known == def && params[stored.len()..].iter().all(Option::is_none)
        };
        let Some(kind) = ENCODED.iter().position(fits) else { return Encoding::Text };
        self.number(kind as u64);
        for ((field, value), param) in def.params.iter().zip(params).zip(ENCODED[kind].1) {
            let value = value.or_else(|| field.default_value(ctx));
            let number = || match value.map(|value| value.kind(ctx)) {
                Some(AttrKind::Int { ty: Type::I32, value }) => u64::from(value as u32),
                Some(AttrKind::Int { value, .. }) => value as u64,
                _ => 0,
            };
            match param {
                Param::Number | Param::Code(_) => self.number(number()),
                Param::MaybeNumber => self.number(number() << 1 | u64::from(value.is_some())),
                Param::Flag => self.byte(number() != 0),
                Param::Text => self.string(value.and_then(Attr::as_string).unwrap_or_default()),
                Param::One => self.attr(value.unwrap_or_default()),
                Param::Maybe => self.optional_attr(value),
                Param::List(_) => {
                    self.optional_list(value.and_then(|list| list.as_array(ctx)), |e, item| e.optional_attr(Some(item)))
                }
                Param::Numbers => self
                    .optional_list(value.and_then(|list| list.as_i64_array(ctx)), |e, number| e.number(number as u64)),
            };
        }
        Encoding::Llvm
    }

    fn optional_list<T: Copy>(&mut self, items: Option<&[T]>, write: impl Fn(&mut Self, T) -> &mut Self) -> &mut Self {
        match items {
            None | Some([]) => self.byte(false),
            Some(items) => self.byte(true).list(items, write),
        }
    }
}
