//! What starts with `!` or `#`: aliases, and the types and attributes of dialects.

use smallvec::SmallVec;

use super::Parser;
use crate::declare::{EnumDef, Enumeration, RecordDef, RecordSyntax, Trait};
use crate::diagnostic::{Result, advice};
use crate::ir::{Attr, AttrKind, Loc, Name, Type, TypeKind};
use crate::{bail, ensure, scan};

enum Named {
    Known(Attr),
    Opaque { dialect: Name, text: Name },
}

impl Parser<'_> {
    pub(super) fn dialect_type(&mut self) -> Result<Type> {
        Ok(match self.alias_or_dialect_symbol(None)? {
            Named::Known(attr) => attr.as_type().unwrap_or_default(),
            Named::Opaque { dialect, text } => self.ctx.ty(TypeKind::Opaque { dialect, text }),
        })
    }

    pub(super) fn dialect_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        Ok(match self.alias_or_dialect_symbol(ty)? {
            Named::Known(attr) => attr,
            Named::Opaque { dialect, text } => {
                self.ctx.attr(AttrKind::Opaque { dialect, text, ty: self.type_after(ty, Type::NONE)? })
            }
        })
    }

    /// Whether `#dialect.name` is next, which unlike `#alias` cannot be the start of a definition.
    pub(crate) fn at_dialect_attr(&self) -> bool {
        self.at("#") && self.peek_suffix().is_ok_and(|name| name.contains(&b'.'))
    }

    /// `alias`, `dialect.name`, `dialect.name<…>` or `dialect<name …>`, after the sigil.
    fn alias_or_dialect_symbol(&mut self, ty: Option<Type>) -> Result<Named> {
        let (ctx, loc, start, sigil) = (self.ctx, self.loc(), self.position, self.peek());
        let name = self.peek_suffix()?;
        let end = start + 1 + name.len();
        let is_type = sigil == b'!';
        let find = |name: &[u8]| if is_type { ctx.type_def(name) } else { ctx.attr_def(name) };
        let spelled = || self.text[start..end].escape_ascii();
        let stop = scan::find(self.text, start + 1, |bytes| !(bytes.alphanumeric() | bytes.any_of(b"_$-")));
        let dot = (stop < end).then(|| stop - start - 1);
        if dot.is_none() && self.byte_at(end) != b'<' {
            let Some(alias) = self.definitions.alias(&self.text[start..end], start) else {
                bail!(at loc, "`{}` is not defined", spelled())
            };
            self.reach(alias.depth.into(), alias.size.into())?;
            self.advance_to(end);
            return Ok(Named::Known(alias.value));
        }
        if let Some(def) = find(name) {
            self.advance_to(end);
            let outcome = self.record(def, is_type, ty, false);
            // What follows a bracket that is never closed makes for a misleading error.
            if outcome.is_err() && self.is_in_order && self.depth == 1 && self.byte_at(end) == b'<' {
                self.end_of_brackets(end)?;
            }
            return outcome.map(Named::Known).map_err(|error| error.at(loc));
        }
        let prefix = &name[..dot.unwrap_or(name.len())];
        if let Some(dialect) = ctx.dialect_of(prefix) {
            let kind = if is_type { "type" } else { "attribute" };
            ensure!(dot.is_none(), at loc, "the {} dialect has no {kind} `{}`", dialect.name, spelled());
            self.advance_to(end + 1);
            let word = self.word()?;
            let Some(def) = find(&[prefix, b".", word].concat()) else {
                bail!(at loc, "the {} dialect has no {kind} `{}`", dialect.name, word.escape_ascii());
            };
            return self.record(def, is_type, ty, true).map(Named::Known).map_err(|error| error.at(loc));
        }
        ensure!(
            ctx.allow_unregistered || ctx.allow_foreign_attributes,
            at loc,
            "`{}` is of a dialect that is not registered; {} lets it through",
            spelled(),
            advice("--allow-unregistered-dialect", "allowing unregistered dialects")
        );
        ensure!(crate::text::is_bare_identifier(prefix), at loc, "`{}` cannot be the name of a dialect", prefix.escape_ascii());
        let close = if self.byte_at(end) == b'<' { self.end_of_brackets(end)? } else { end };
        let text = dot.map_or_else(|| &self.text[end + 1..close - 1], |dot| &self.text[start + 2 + dot..close]);
        self.advance_to(close);
        Ok(Named::Opaque { dialect: ctx.name(prefix), text: ctx.name(text) })
    }

    /// Just past the bracket that matches the one at `start`, in text of unknown syntax.
    fn end_of_brackets(&self, start: usize) -> Result<usize> {
        let (mut closers, mut position) = (Vec::new(), start);
        loop {
            let Some(&byte) = self.text.get(position) else { bail!(at Loc::at(start), "this `<` is not closed") };
            position += 1;
            match byte {
                b'<' | b'[' | b'{' => closers.push(byte + 2),
                b'(' => closers.push(b')'),
                b'-' if self.byte_at(position) == b'>' => position += 1,
                b'"' => position = self.scan_string(position - 1)?.0,
                b'>' | b']' | b'}' | b')' => {
                    ensure!(closers.pop() == Some(byte), at Loc::at(start), "the brackets that start here do not match");
                    if closers.is_empty() {
                        return Ok(position);
                    }
                }
                _ => {}
            }
        }
    }

    /// What follows the name of a declared type.
    pub fn type_body(&mut self, def: &'static RecordDef) -> Result<Type> {
        let loc = self.loc();
        let attr = self.nested(|p| p.record(def, true, None, false)).map_err(|error| error.at(loc))?;
        Ok(attr.as_type().unwrap_or_default())
    }

    /// A declared attribute, with or without its `#dialect.name`.
    pub fn stripped_attr(&mut self, def: &'static RecordDef) -> Result<Attr> {
        let loc = self.loc();
        if self.at("#") {
            self.attr()
        } else {
            self.nested(|p| p.record(def, false, None, false)).map_err(|error| error.at(loc))
        }
    }

    fn record(&mut self, def: &'static RecordDef, is_type: bool, ty: Option<Type>, is_enclosed: bool) -> Result<Attr> {
        if let Some(hooks) = self.hooks.filter(|_| !is_enclosed)
            && let Some(attr) = hooks.record(self, def, is_type)?
        {
            return Ok(attr);
        }
        let ctx = self.ctx;
        let mut params: SmallVec<[Option<Attr>; 20]> = crate::ir::filled(None, def.params.len());
        let mut made = None;
        match def.syntax {
            RecordSyntax::Custom { parse, .. } => made = Some(parse(self)?),
            RecordSyntax::Enum { def, is_bracketed } => {
                let bits =
                    if is_bracketed { self.enclosed("<", ">", |p| p.enum_bits(def))? } else { self.enum_bits(def)? };
                made = Some(def.intern(ctx, bits));
            }
            RecordSyntax::Format(_) => {
                def.format().map_or(Ok(()), |format| format.parse_record(self, def, &mut params))?
            }
        }
        if is_enclosed {
            self.expect(">")?;
        }
        if def.traits.has(Trait::Typed) {
            made.inspect(|&attr| params.copy_from_slice(ctx.record_params(attr)));
            let implied = made.take().and_then(|attr| attr.ty(ctx));
            let ty = self.type_after(ty, implied.unwrap_or(Type::NONE))?;
            params[def.params.len() - 1] = Some(ty.into());
        }
        let attr = made.unwrap_or_else(|| match is_type {
            true => ctx.ty(TypeKind::Record { def, params: &params }).into(),
            false => ctx.attr(AttrKind::Record { def, params: &params }),
        });
        def.verify.map_or(Ok(()), |verify| verify(ctx, ctx.record_params(attr)))?;
        Ok(attr)
    }

    /// An enum as a format spells it.
    pub fn enum_attr(&mut self, def: &EnumDef) -> Result<Attr> {
        match def.record {
            Some(record) => self.stripped_attr(record),
            None => self.enum_bits(def).map(|bits| def.intern(self.ctx, bits)),
        }
    }

    /// An enum's keyword, or the keywords of flags.
    pub fn enumeration<E: Enumeration>(&mut self) -> Result<E> {
        self.enum_bits(E::def()).map(|bits| E::from_bits(bits).unwrap_or_else(E::blank))
    }

    /// Consumes the next word if it is a keyword of `E`.
    pub fn optional_enumeration<E: Enumeration>(&mut self) -> Option<E> {
        let word = self.peek_word();
        E::from_keyword(word).filter(|_| !word.is_empty()).inspect(|_| self.consume(word))
    }

    fn enum_bits(&mut self, def: &EnumDef) -> Result<u64> {
        let mut bits = 0;
        loop {
            let (loc, word) = (self.loc(), self.word_or_string()?);
            let Some(case) = def.case(&word).or_else(|| self.hooks?.keyword(def, &word, loc)) else {
                let keywords: Vec<_> = def.cases.iter().map(|case| case.0).collect();
                bail!(at loc, "`{}` is not one of: {}", word.escape_ascii(), keywords.join(", "));
            };
            bits |= case;
            if !def.separator.is_some_and(|separator| self.eat(separator.trim())) {
                return Ok(bits);
            }
        }
    }
}
