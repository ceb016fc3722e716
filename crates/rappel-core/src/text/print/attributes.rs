//! Attributes.

use super::{Hole, Printer, Visit, aliases};
use crate::declare::{EnumDef, Enumeration, RecordDef, RecordSyntax};
use crate::ir::{Attr, AttrKind, FloatKind, Location, Name, NamedAttr, Type, TypeKind};

/// Constants with more elements than this are printed in hex.
const MOST_LISTED: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Typing {
    Always,
    /// Not where it is `i64` or `f64`.
    IfUnusual,
    Never,
}

impl Printer<'_> {
    /// Any attribute.
    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        self.alias_or(attr, |p| p.spell(attr, Typing::Always))
    }

    /// An attribute, without the `: type` that may follow it.
    pub fn attr_without_type(&mut self, attr: Attr) -> &mut Self {
        self.alias_or(attr, |p| p.spell(attr, Typing::Never))
    }

    /// An attribute as an array holds it.
    pub(super) fn item(&mut self, attr: Attr) -> &mut Self {
        self.alias_or(attr, |p| p.spell(attr, Typing::IfUnusual))
    }

    /// A declared attribute without its `#dialect.name`.
    pub fn stripped_attr(&mut self, attr: Attr) -> &mut Self {
        let Some(def) = attr.record_def(self.ctx) else { return self.attr(attr) };
        self.alias_or(attr, |p| {
            let start = p.out.text.len();
            if p.record_body(def, attr).out.text.len() == start { p.spell(attr, Typing::Always) } else { p }
        })
    }

    /// What follows the name of a declared type.
    pub fn type_body(&mut self, ty: Type) -> &mut Self {
        let TypeKind::Record { def, .. } = ty.kind(self.ctx) else { return self.ty(ty) };
        if self.given.is_some() {
            // Its name has been printed, so an alias of the text's cannot stand for it.
            return self.record_body(def, ty.into());
        }
        self.alias_or(ty.into(), |p| p.record_body(def, ty.into()))
    }

    #[inline]
    fn alias_or(&mut self, attr: Attr, spell: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        if !self.options.local_scope && aliases::stem(self.ctx, attr).is_some() {
            self.out.visits.push(Visit::Alias { attr, depth: self.depth, deferrable: false });
            return self.hole(Hole::Alias(attr));
        }
        if self.given.is_some() && self.given_alias(attr) {
            return self;
        }
        if self.out.text.len() <= self.limit {
            self.depth += 1;
            spell(self).depth -= 1;
        }
        self
    }

    pub(super) fn spell(&mut self, attr: Attr, typing: Typing) -> &mut Self {
        let ctx = self.ctx;
        let mut is_usual = false;
        match attr.kind(ctx) {
            AttrKind::Type(ty) => return self.spell_type(ty),
            AttrKind::Int { ty: Type::I1, value } => return self.text(if value == 0 { "false" } else { "true" }),
            AttrKind::Int { ty, value } => {
                self.int(value);
                is_usual = ty == Type::I64;
            }
            AttrKind::BigInt { .. } => _ = self.text(&attr.as_big_int(ctx).unwrap_or_default().to_string()),
            AttrKind::Float { ty, .. } => {
                let is_decimal =
                    self.float(ty.as_float().unwrap_or(FloatKind::F64), attr.as_float_bits(ctx).unwrap_or(0));
                is_usual = is_decimal && ty == Type::F64;
            }
            _ => _ = self.spell_compound(attr),
        }
        match attr.ty(ctx) {
            Some(ty)
                if ty != Type::NONE && (typing == Typing::Always || (typing == Typing::IfUnusual && !is_usual)) =>
            {
                self.text(" : ").ty(ty)
            }
            _ => self,
        }
    }

    fn spell_compound(&mut self, attr: Attr) -> &mut Self {
        let ctx = self.ctx;
        match attr.kind(ctx) {
            AttrKind::String(text) | AttrKind::TypedString { text, .. } => self.string(text.bytes(ctx)),
            AttrKind::Array(items) => self.text("[").separated(items, |p, &item| _ = p.item(item)).text("]"),
            AttrKind::Dictionary(entries) => {
                self.entries(entries.iter().map(|&NamedAttr { name, value }| (name.bytes(ctx), value)))
            }
            AttrKind::SymbolRef { root, nested } => {
                nested.iter().fold(self.symbol_name(root), |p, &name| p.text("::").symbol_name(name))
            }
            AttrKind::AffineMap(map) => self.text("affine_map<").affine_map(map).text(">"),
            AttrKind::IntegerSet(set) => self.text("affine_set<").integer_set(set).text(">"),
            AttrKind::Strided { offset, strides } => {
                self.text("strided<[").separated(strides, |p, &stride| _ = p.dimension(stride)).text("]");
                if offset == 0 { self } else { self.text(", offset: ").dimension(offset) }.text(">")
            }
            AttrKind::DenseArray { element, bytes } => self
                .text("array<")
                .ty(element)
                .text(if bytes.is_empty() { "" } else { ": " })
                .numbers(element, bytes)
                .text(">"),
            AttrKind::Dense(_) | AttrKind::DenseStrings { .. } | AttrKind::Sparse { .. } if self.is_elided(attr) => {
                self.text("dense_resource<__elided__>")
            }
            AttrKind::Dense(_) | AttrKind::DenseStrings { .. } => self.text("dense<").elements(attr, true).text(">"),
            AttrKind::Sparse { indices, .. } if indices.as_dense(ctx).is_some_and(|dense| dense.count(ctx) == 0) => {
                self.text("sparse<>")
            }
            AttrKind::Sparse { indices, values, .. } => {
                self.text("sparse<").elements(indices, false).text(", ").elements(values, true).text(">")
            }
            AttrKind::DenseResource { resource, .. } => {
                self.text("dense_resource<").hole(Hole::ResourceKey(resource)).text(">")
            }
            AttrKind::Distinct { referenced, .. } => {
                self.text("distinct[").hole(Hole::DistinctNumber(attr)).text("]<");
                if referenced == Attr::UNIT { self } else { self.attr(referenced) }.text(">")
            }
            AttrKind::Location(location) if self.options.pretty_locations => self.location(location),
            AttrKind::Location(location) => self.text("loc(").location(location).text(")"),
            AttrKind::Record { def, .. } => self.record("#", def, attr),
            AttrKind::Opaque { dialect, text, .. } => self.opaque("#", dialect, text),
            _ => self.text("unit"),
        }
    }

    /// `{name = value, …}`
    pub(super) fn entries<'n>(&mut self, entries: impl IntoIterator<Item = (&'n [u8], Attr)>) -> &mut Self {
        let entry = |p: &mut Self, (name, value)| {
            p.word_or_string(name);
            if value != Attr::UNIT {
                p.text(" = ").attr(value);
            }
        };
        self.text("{").separated(entries, entry).text("}")
    }

    /// Returns whether it is written in decimal.
    fn float(&mut self, kind: FloatKind, bits: u128) -> bool {
        let decimal = kind.to_decimal(bits);
        let is_decimal = decimal.is_some();
        self.text(&decimal.unwrap_or_else(|| format!("{bits:#X}")));
        is_decimal
    }

    fn number(&mut self, ty: Type, bytes: &[u8]) -> &mut Self {
        match ty.complex_part(self.ctx) {
            Some(part) => self
                .text("(")
                .number(part, &bytes[..bytes.len() / 2])
                .text(",")
                .number(part, &bytes[bytes.len() / 2..])
                .text(")"),
            None if ty.integer_width(self.ctx) == Some(1) => self.text(if bytes == [0] { "false" } else { "true" }),
            None => self.spell(self.ctx.number_from_bytes(ty, bytes), Typing::Never),
        }
    }

    fn numbers(&mut self, ty: Type, bytes: &[u8]) -> &mut Self {
        self.separated(bytes.chunks(ty.dense_size(self.ctx).unwrap_or(1)), |p, bytes| _ = p.number(ty, bytes))
    }

    /// A dense array as `[1, 2]`.
    pub fn bracketed_array(&mut self, attr: Attr) -> &mut Self {
        let AttrKind::DenseArray { element, bytes } = attr.kind(self.ctx) else { return self.attr(attr) };
        self.text("[").numbers(element, bytes).text("]")
    }

    fn is_elided(&self, attr: Attr) -> bool {
        let (ctx, Some(most)) = (self.ctx, self.options.elide_elements_above) else { return false };
        match attr.kind(ctx) {
            AttrKind::Dense(dense) => !dense.is_splat(ctx) && dense.count(ctx) > most,
            AttrKind::DenseStrings { strings, .. } => strings.len() as u64 > most.max(1),
            AttrKind::Sparse { indices, values, .. } => self.is_elided(indices) || self.is_elided(values),
            _ => false,
        }
    }

    fn elements(&mut self, attr: Attr, allows_hex: bool) -> &mut Self {
        let ctx = self.ctx;
        let shape = attr.ty(ctx).and_then(|ty| ty.shape(ctx)).unwrap_or_default();
        match attr.kind(ctx) {
            AttrKind::DenseStrings { strings: &[only], .. } => self.string(only.bytes(ctx)),
            AttrKind::DenseStrings { strings, .. } => {
                self.nested_lists(shape, strings.iter(), |p, text| p.string(text.bytes(ctx)))
            }
            AttrKind::Dense(dense) if dense.is_splat(ctx) => self.number(dense.element_type(ctx), dense.bytes),
            AttrKind::Dense(dense) if allows_hex && dense.count(ctx) > MOST_LISTED => {
                self.hex_string(&[&dense.raw(ctx)])
            }
            AttrKind::Dense(dense) => {
                self.nested_lists(shape, dense.bytes.chunks(dense.element_size(ctx)), |p, bytes| {
                    p.number(dense.element_type(ctx), bytes)
                })
            }
            _ => self,
        }
    }

    pub(super) fn hex_string(&mut self, parts: &[&[u8]]) -> &mut Self {
        parts.iter().fold(self.text("\"0x"), |p, bytes| p.text(&const_hex::encode_upper(bytes))).text("\"")
    }

    fn nested_lists<T>(
        &mut self,
        shape: &[i64],
        items: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        let lists_around = |index: usize| {
            let lengths = shape.iter().rev().scan(1, |length: &mut usize, &size| {
                *length = length.saturating_mul(size as usize);
                Some(*length)
            });
            lengths.take_while(|&length| index.is_multiple_of(length)).count()
        };
        self.separated(items.enumerate(), |p, (index, item)| {
            print(p.text(&"[".repeat(lists_around(index))), item).text(&"]".repeat(lists_around(index + 1)));
        })
    }

    /// What stands within `loc(…)`.
    pub(super) fn location(&mut self, location: Location) -> &mut Self {
        let (ctx, is_pretty) = (self.ctx, self.options.pretty_locations);
        fn inner<'p, 'a>(p: &'p mut Printer<'a>, attr: Attr) -> &'p mut Printer<'a> {
            p.alias_or(attr, |p| p.location(attr.as_location(p.ctx).unwrap_or(Location::Unknown)))
        }
        match location {
            Location::Unknown => self.text(if is_pretty { "[unknown]" } else { "unknown" }),
            Location::File { file, line, column, end_line, end_column } => {
                if is_pretty {
                    self.bytes(file.bytes(ctx))
                } else {
                    self.string(file.bytes(ctx))
                };
                self.text(":").int(line).text(":").int(column);
                match (end_line == line, end_column == column) {
                    (true, true) => self,
                    (true, false) => self.text(" to :").int(end_column),
                    (false, _) => self.text(" to ").int(end_line).text(":").int(end_column),
                }
            }
            Location::Named { name, child: Some(child) } => {
                inner(self.string(name.bytes(ctx)).text("("), child).text(")")
            }
            Location::Named { name, child: None } => self.string(name.bytes(ctx)),
            Location::CallSite { callee, caller } if is_pretty => {
                let is_name_in_file = matches!(callee.as_location(ctx), Some(Location::Named { .. }))
                    && matches!(caller.as_location(ctx), Some(Location::File { .. }));
                inner(inner(self, callee).text(if is_name_in_file { "" } else { "\n" }).text(" at "), caller)
            }
            Location::CallSite { callee, caller } => {
                inner(inner(self.text("callsite("), callee).text(" at "), caller).text(")")
            }
            Location::Fused { locations, metadata } => {
                let start = self.text(if is_pretty { "" } else { "fused" }).out.visits.len();
                let middle =
                    metadata.into_iter().fold(&mut *self, |p, attr| p.text("<").attr(attr).text(">")).out.visits.len();
                self.text("[").separated(locations, |p, &attr| _ = inner(p, attr)).text("]");
                self.out.visits[start..].rotate_left(middle - start);
                self
            }
        }
    }

    /// `#dialect.name<…>`, or `#dialect<name …>` if the body is not all in angle brackets.
    pub(super) fn record(&mut self, sigil: &str, def: &RecordDef, attr: Attr) -> &mut Self {
        let dot = self.text(sigil).out.text.len() + def.name.find('.').unwrap_or(0);
        let start = self.text(def.name).out.text.len();
        if !matches!(self.record_body(def, attr).out.text[start..], [] | [b'<', .., b'>']) {
            self.out.text[dot] = b'<';
            self.text(">");
        }
        self
    }

    fn record_body(&mut self, def: &RecordDef, attr: Attr) -> &mut Self {
        let ctx = self.ctx;
        match def.syntax {
            RecordSyntax::Format(_) => {
                def.format().into_iter().for_each(|format| format.print_record(self, def, ctx.record_params(attr)))
            }
            RecordSyntax::Custom { print, .. } => print(self, attr),
            RecordSyntax::Enum { def, is_bracketed } => {
                let (open, close) = if is_bracketed { ("<", ">") } else { (" ", "") };
                self.text(open).enum_bits(def, def.bits_of(ctx, attr).unwrap_or(0)).text(close);
            }
        }
        self
    }

    pub(super) fn opaque(&mut self, sigil: &str, dialect: Name, text: Name) -> &mut Self {
        let (dialect, text) = (dialect.bytes(self.ctx), text.bytes(self.ctx));
        let name =
            text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_').count();
        self.text(sigil).bytes(dialect);
        match text.first().is_some_and(u8::is_ascii_alphabetic) && matches!(text[name..], [] | [b'<', .., b'>']) {
            true => self.text(".").bytes(text),
            false => self.text("<").bytes(text).text(">"),
        }
    }

    /// An enum as a format spells it.
    pub fn enum_attr(&mut self, def: &EnumDef, attr: Attr) -> &mut Self {
        match def.record.map(|record| &record.syntax) {
            Some(RecordSyntax::Enum { is_bracketed: true, .. }) => self.stripped_attr(attr),
            _ => self.enum_bits(def, def.bits_of(self.ctx, attr).unwrap_or(0)),
        }
    }

    /// An enum's keyword, or the keywords of flags.
    pub fn enumeration<E: Enumeration>(&mut self, value: E) -> &mut Self {
        self.enum_bits(E::def(), value.bits())
    }

    fn enum_bits(&mut self, def: &EnumDef, mut bits: u64) -> &mut Self {
        if let Some(case) = def.cases.iter().find(|case| case.1 == bits) {
            return self.word_or_string(case.0.as_bytes());
        }
        let groups = def.cases.iter().rev().filter(|case| case.1.count_ones() > 1);
        let mut keywords = Vec::new();
        for &(keyword, case) in groups.chain(def.cases.iter().filter(|case| case.1.count_ones() == 1)) {
            if bits & case == case {
                bits &= !case;
                keywords.push(keyword);
            }
        }
        self.text(&keywords.join(def.separator.unwrap_or_default()))
    }
}
