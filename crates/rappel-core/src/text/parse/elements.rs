//! Dense, sparse, resource and array constants.
//!
//! A literal's type follows it. So the literal is skipped, the type is read, and then the literal goes straight
//! into bytes.

use rayon::prelude::*;

use super::Parser;
use crate::diagnostic::{Error, Result};
use crate::ir::{Attr, AttrKind, Holder, Loc, Name, Type, populate};
use crate::{bail, ensure};

/// How many bytes of a hex string a thread takes at a time.
const HEX_CHUNK: usize = 1 << 16;

/// A literal's contents. Numbers go to `bytes`, and the elements of any other type are strings.
#[derive(Default)]
struct Literal {
    bytes: Vec<u8>,
    strings: Vec<Name>,
    /// The length of the lists at each depth, once one has ended.
    shape: Vec<Option<i64>>,
    leaf_depth: Option<usize>,
}

impl Literal {
    fn shape(&self) -> Vec<i64> {
        self.shape.iter().flatten().copied().collect()
    }
}

impl Parser<'_> {
    /// Skips `<…>` and reads the type after it. Then calls `read` within the brackets.
    fn with_elements_type(
        &mut self,
        known: Option<Type>,
        read: impl FnOnce(&mut Self, Type) -> Result<Attr>,
    ) -> Result<Attr> {
        self.expect("<")?;
        let start = self.position;
        let mut position = start;
        loop {
            let Some(length) = memchr::memchr3(b'>', b'"', b'/', &self.text[position..]) else {
                bail!("this `<` is not closed")
            };
            position += length;
            position = match self.text[position] {
                b'"' if position == start && self.at("\"0x") => {
                    self.end_of_hex().map_or_else(|| self.scan_string(position).map(|end| end.0), Ok)?
                }
                b'"' => self.scan_string(position)?.0,
                b'/' => self.end_of_line(position),
                _ => break,
            };
        }
        self.advance_to(position + 1);
        let ty = self.elements_type(known)?;
        let end = self.previous_end;
        self.advance_to(start);
        let attr = read(self, ty)?;
        self.expect(">")?;
        self.advance_to(end);
        Ok(attr)
    }

    fn elements_type(&mut self, known: Option<Type>) -> Result<Type> {
        let ty = match known {
            Some(ty) => ty,
            None => self.colon_type()?,
        };
        self.ctx.check_type_of_elements(ty).map(|()| ty)
    }

    pub(super) fn dense(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.with_elements_type(ty, |p, ty| p.dense_literal(ty.element_or_self(p.ctx), |_| ty))
    }

    /// `type_for` is given the literal's shape, unless it is a single element, a hex string or nothing.
    fn dense_literal(&mut self, element: Type, type_for: impl FnOnce(Option<&[i64]>) -> Type) -> Result<Attr> {
        let (ctx, loc) = (self.ctx, self.loc());
        let size = element.dense_size(ctx);
        if size.is_some() && self.at("\"") {
            return ctx.dense_from_raw(type_for(None), self.hex_string()?).map_err(|error| error.at(loc));
        }
        let (mut literal, is_list, is_empty) = (Literal::default(), self.at("["), self.at(">"));
        if !is_empty {
            self.literal_item(element, 0, &mut literal)?;
        }
        let shape = literal.shape();
        let ty = type_for(is_list.then_some(&shape));
        let fits = if is_empty { ty.element_count(ctx) == Some(0) } else { !is_list || ty.shape(ctx) == Some(&shape) };
        ensure!(fits, at loc, "these elements have the shape {shape:?}, which does not suit `{}`", ctx.show(ty));
        if size.is_some() {
            return Ok(ctx.dense(ty, literal.bytes));
        }
        let is_splat = literal.strings.windows(2).all(|pair| pair[0] == pair[1]);
        literal.strings.truncate(if is_splat { 1 } else { usize::MAX });
        Ok(ctx.attr(AttrKind::DenseStrings { ty, strings: &literal.strings }))
    }

    fn literal_item(&mut self, element: Type, depth: usize, literal: &mut Literal) -> Result<()> {
        let uneven = |loc: Loc| Error::new("the lists of this literal differ in length or depth").at(loc);
        let loc = self.loc();
        if !self.at("[") {
            if *literal.leaf_depth.get_or_insert(depth) != depth || literal.shape.len() != depth {
                return Err(uneven(loc));
            }
            return self.literal_leaf(element, literal);
        }
        if literal.leaf_depth.is_some_and(|leaves| depth >= leaves) {
            return Err(uneven(loc));
        }
        literal.shape.resize(literal.shape.len().max(depth + 1), None);
        let mut length = 0;
        self.nested(|p| p.delimited("[", "]", |p| p.literal_item(element, depth + 1, literal).map(|()| length += 1)))?;
        if *literal.shape[depth].get_or_insert(length) == length { Ok(()) } else { Err(uneven(loc)) }
    }

    fn literal_leaf(&mut self, element: Type, literal: &mut Literal) -> Result<()> {
        match element.complex_part(self.ctx) {
            Some(part) => self.enclosed("(", ")", |p| {
                p.raw_number(part, &mut literal.bytes)?;
                p.expect(",")?;
                p.raw_number(part, &mut literal.bytes)
            }),
            None if element.is_scalar(self.ctx) => self.raw_number(element, &mut literal.bytes),
            None => self.string().map(|string| literal.strings.push(string)),
        }
    }

    /// Appends a number as a dense constant holds it.
    fn raw_number(&mut self, ty: Type, bytes: &mut Vec<u8>) -> Result<()> {
        let ctx = self.ctx;
        if let word @ (b"true" | b"false") = self.peek_word() {
            ensure!(ty.integer_width(ctx) == Some(1), at self.loc(), "`true` and `false` are not of type `{}`", ctx.show(ty));
            self.consume(word);
            bytes.push((word == b"true").into());
            return Ok(());
        }
        let number = self.number()?;
        let (size, limit) = (ty.dense_size(ctx).unwrap_or(0), ty.integer_width(ctx).unwrap_or(64));
        match (ty.as_float(), number.magnitude()) {
            (Some(kind), _) => bytes.extend_from_slice(&number.to_float(kind)?.to_le_bytes()[..size]),
            // The usual case needs no attribute on the way.
            (None, Some(small @ 1..))
                if matches!(limit, 8 | 16 | 32 | 64) && small >> (limit - 1) == 0 && !ty.is_unsigned(ctx) =>
            {
                bytes.extend_from_slice(
                    &if number.is_negative { small.wrapping_neg() } else { small }.to_le_bytes()[..size],
                );
            }
            _ => number.to_attr(ctx, ty)?.append_bytes(ctx, bytes),
        }
        Ok(())
    }

    /// Just past the next quote, which ends a hex string since that has no escapes.
    fn end_of_hex(&mut self) -> Option<usize> {
        if self.hex_string.start != self.position || self.hex_string.is_empty() {
            self.hex_string = self.position..self.past_next_quote(self.position + 1)?;
        }
        Some(self.hex_string.end).filter(|&end| self.text[end - 2] != b'\\')
    }

    /// Threads share the search if it is long.
    pub(super) fn past_next_quote(&self, start: usize) -> Option<usize> {
        let (rest, find) = (&self.text[start..], |text: &[u8]| memchr::memchr(b'"', text));
        let length = find(&rest[..rest.len().min(2 * HEX_CHUNK)]).or_else(|| {
            let chunks = rest.par_chunks(2 * HEX_CHUNK).enumerate().skip(1).by_exponential_blocks();
            chunks.find_map_first(|(index, chunk)| Some(index * 2 * HEX_CHUNK + find(chunk)?))
        })?;
        Some(start + length + 1)
    }

    /// `"0x…"`, as bytes.
    pub(super) fn hex_string(&mut self) -> Result<Vec<u8>> {
        let malformed = |p: &Self| p.error("expected a string of `0x` and then pairs of hex digits");
        let end = self.at("\"0x").then(|| self.end_of_hex()).flatten().ok_or_else(|| malformed(self))?;
        let digits = &self.text[self.position + 3..end - 1];
        let mut bytes = vec![0; digits.len() / 2];
        let definitions = self.definitions;
        let decode = |(digits, bytes): (&[u8], &mut [u8])| {
            populate(bytes);
            const_hex::decode_to_slice(digits, bytes).inspect(|()| definitions.note_read(digits.len())).is_ok()
        };
        let is_valid = match bytes.len() > HEX_CHUNK && digits.len().is_multiple_of(2) {
            true => digits.par_chunks(2 * HEX_CHUNK).zip(bytes.par_chunks_mut(HEX_CHUNK)).all(decode),
            false => decode((digits, &mut bytes)),
        };
        if !is_valid {
            return Err(malformed(self));
        }
        self.advance_to(end);
        Ok(bytes)
    }

    pub(super) fn sparse(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.with_elements_type(ty, |p, ty| {
            let (ctx, element) = (p.ctx, ty.element_or_self(p.ctx));
            let rank = ty.shape(ctx).map_or(0, <[i64]>::len) as i64;
            let is_empty = p.at(">");
            let mut shape = vec![i64::from(!is_empty), rank];
            let indices = p.dense_literal(Type::I64, |spelled| {
                spelled.inspect(|spelled| shape = spelled.to_vec());
                ctx.tensor_type(&shape, Type::I64)
            })?;
            if !is_empty {
                p.expect(",")?;
            }
            let values =
                p.dense_literal(element, |spelled| ctx.tensor_type(spelled.unwrap_or(&shape[..1]), element))?;
            ctx.sparse(ty, indices, values)
        })
    }

    pub(super) fn dense_resource(&mut self, known: Option<Type>) -> Result<Attr> {
        let key = self.ctx.name(self.enclosed("<", ">", Self::word_or_string)?);
        let ty = known.map_or_else(|| self.colon_type(), Ok)?;
        ensure!(ty.element(self.ctx).is_some(), "the type of a resource must be a tensor, vector or memref");
        Ok(self.ctx.attr(AttrKind::DenseResource { ty, resource: self.ctx.resource(self.definitions.file, key) }))
    }

    /// `i32: 1, 2`
    pub(super) fn dense_array(&mut self) -> Result<Attr> {
        let (element, mut bytes) = (self.ty()?, Vec::new());
        Holder::DenseArray.check(self.ctx, element)?;
        if self.eat(":") {
            self.separated(|p| p.raw_number(element, &mut bytes))?;
        }
        Ok(self.ctx.attr(AttrKind::DenseArray { element, bytes: &bytes }))
    }

    /// A dense array that is spelled `[1, 2]`.
    pub fn bracketed_array(&mut self, element: Type) -> Result<Attr> {
        if self.at("#") {
            return self.attr();
        }
        let mut bytes = Vec::new();
        self.delimited("[", "]", |p| p.raw_number(element, &mut bytes))?;
        Ok(self.ctx.attr(AttrKind::DenseArray { element, bytes: &bytes }))
    }
}
