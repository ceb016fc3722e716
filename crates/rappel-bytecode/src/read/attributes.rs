//! The builtin attributes.

use rappel_core::prelude::*;

use super::cursor::{damage, sound};
use super::entries::{Decoding, Step};
use crate::format::attr;

impl Decoding<'_> {
    pub(super) fn builtin_attr(&mut self) -> Step<Attr> {
        let (ctx, at, kind) = (self.ctx, self.cursor.at, self.cursor.number()?);
        Ok(match kind {
            attr::FILE_POSITION => {
                ctx.file_location(self.name()?, self.cursor.number_of_32_bits()?, self.cursor.number_of_32_bits()?)
            }
            attr::FILE_RANGE => self.file_range()?,
            attr::UNKNOWN_LOCATION => Attr::UNKNOWN_LOCATION,
            attr::NAMED_LOCATION => {
                let (name, child) = (self.name()?, self.location()?);
                let child = Some(child).filter(|&child| child != Attr::UNKNOWN_LOCATION);
                ctx.location(Location::Named { name, child })
            }
            attr::CALL_SITE => ctx.location(Location::CallSite { callee: self.location()?, caller: self.location()? }),
            attr::FUSED => ctx.fused_location(&self.list(Self::location)?, None),
            attr::FUSED_WITH_METADATA => ctx.fused_location(&self.list(Self::location)?, Some(self.attr()?)),
            attr::UNIT => Attr::UNIT,
            attr::TYPE => self.ty()?.into(),
            attr::STRING => self.string()?.into(),
            attr::TYPED_STRING => ctx.attr(AttrKind::TypedString { text: self.string()?, ty: self.ty()? }),
            attr::FLAT_SYMBOL => ctx.symbol_ref(self.name()?),
            attr::SYMBOL => {
                let flat = |d: &mut Self| d.attr_as("a symbol", |attr| attr.as_flat_symbol(ctx));
                ctx.attr(AttrKind::SymbolRef { root: self.name()?, nested: &self.list(flat)? })
            }
            attr::ARRAY => ctx.array(&self.list(Self::attr)?),
            attr::DICTIONARY => self.dictionary()?,
            attr::INTEGER | attr::FLOAT => self.number(kind == attr::FLOAT)?,
            attr::DENSE_ARRAY => self.dense_array()?,
            attr::DENSE => self.dense()?,
            attr::DENSE_STRINGS => self.dense_strings()?,
            attr::SPARSE => self.sparse()?,
            attr::DENSE_RESOURCE => {
                let (ty, resources) = (self.ty()?, &self.file.resources);
                sound!(ty.element(ctx).is_some(), at, "a resource cannot have the type `{}`", ctx.show(ty));
                ctx.attr(AttrKind::DenseResource {
                    ty,
                    resource: resources[self.cursor.index(resources.len(), "resource")?],
                })
            }
            attr::AFFINE_MAP => self.affine_map()?,
            attr::INTEGER_SET => self.integer_set()?,
            attr::STRIDED => {
                let (offset, strides) = (self.cursor.signed()?, self.list(|d| Ok(d.cursor.signed()?))?);
                ctx.attr(AttrKind::Strided { offset, strides: &strides })
            }
            attr::DISTINCT => self.file.snippets.distinct(ctx, self.index as u64, self.attr()?),
            _ => return Err(damage(at, format_args!("there is no kind of builtin attribute #{kind}")).into()),
        })
    }

    #[inline]
    fn name(&mut self) -> Step<Name> {
        self.attr_as("a string", Attr::as_string)
    }

    fn location(&mut self) -> Step<Attr> {
        let ctx = self.ctx;
        self.attr_as("a location", |attr| attr.as_location(ctx).map(|_| attr))
    }

    fn file_range(&mut self) -> Step<Attr> {
        let (file, at) = (self.name()?, self.cursor.at);
        let [line, column, end_line, end_column] = match self.list(|d| Ok(d.cursor.number_of_32_bits()?))?[..] {
            [] => [0; 4],
            [line] => [line, 0, line, 0],
            [line, column] => [line, column, line, column],
            [line, column, end_column] => [line, column, line, end_column],
            [line, column, end_line, end_column] => [line, column, end_line, end_column],
            _ => return Err(damage(at, "a range in a file has more than four numbers").into()),
        };
        Ok(self.ctx.location(Location::File { file, line, column, end_line, end_column }))
    }

    fn dictionary(&mut self) -> Step<Attr> {
        let at = self.cursor.at;
        let mut entries = self.list(|d| {
            // The value is passed over even if the name is not there yet.
            let (name, value) = (d.name(), d.attr());
            Ok(NamedAttr { name: name?, value: value? })
        })?;
        let dictionary = self.ctx.dictionary(&mut entries);
        let are_unique = entries.windows(2).all(|pair| pair[0].name != pair[1].name);
        let are_named = entries.iter().all(|entry| entry.name != Name::EMPTY);
        sound!(are_unique && are_named, at, "a name in a dictionary is empty or repeated");
        Ok(dictionary)
    }

    /// Its bits are one byte, one number, or a list of numbers of 64 bits, as its width needs.
    fn number(&mut self, is_float: bool) -> Step<Attr> {
        let (ctx, at, ty) = (self.ctx, self.cursor.at, self.ty()?);
        let fits = if is_float { ty.is_float() } else { ty.is_integer_or_index(ctx) };
        sound!(fits, at, "this number cannot have the type `{}`", ctx.show(ty));
        let width = ty.bit_width(ctx).unwrap_or(64);
        let words: SmallVec<[u64; 8]> = match width {
            ..=8 => smallvec![self.cursor.byte()?.into()],
            9..=64 => smallvec![self.cursor.signed()? as u64],
            _ => self.list(|d| Ok(d.cursor.signed()? as u64))?,
        };
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        Ok(match width {
            _ if is_float => {
                ctx.float_from_bits(ty, (u128::from(word(1)) << 64 | u128::from(word(0))) & u128::MAX >> (128 - width))
            }
            ..=64 => ctx.int(ty, word(0) as i64),
            // With a word of zeros above them, they count as unsigned.
            _ => ctx.number_from_bytes(
                ty,
                &words.iter().chain(&[0]).flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>(),
            ),
        })
    }

    fn dense_array(&mut self) -> Step<Attr> {
        let (ctx, element, count) = (self.ctx, self.element(Holder::DenseArray)?, self.cursor.count()?);
        let data = self.cursor.sized()?;
        let (bytes, size) = (data.rest(), element.dense_size(ctx).unwrap_or(1));
        let are_valid = element.integer_width(ctx) != Some(1) || bytes.iter().all(|&byte| byte <= 1);
        sound!(count * size == bytes.len() && are_valid, data.at, "these are not {count} of `{}`", ctx.show(element));
        Ok(ctx.attr(AttrKind::DenseArray { element, bytes }))
    }

    fn type_of_elements(&mut self) -> Step<Type> {
        let ty = self.ty()?;
        self.ctx.check_type_of_elements(ty)?;
        Ok(ty)
    }

    fn dense(&mut self) -> Step<Attr> {
        let (ctx, source, ty) = (self.ctx, &self.file.source, self.type_of_elements()?);
        let (element, data) = (ty.element_or_self(ctx), self.cursor.sized()?);
        sound!(element.dense_size(ctx).is_some(), data.at, "`{}` does not hold numbers", ctx.show(ty));
        if element.integer_width(ctx) == Some(0) {
            return Ok(ctx.dense(ty, vec![0; usize::from(ty.element_count(ctx) != Some(0))]));
        }
        let dense = ctx.dense_in(ty, source, data.place())?;
        source.note_read(data.left());
        Ok(dense)
    }

    fn dense_strings(&mut self) -> Step<Attr> {
        let (ctx, at, ty) = (self.ctx, self.cursor.at, self.type_of_elements()?);
        sound!(ty.element_or_self(ctx).dense_size(ctx).is_none(), at, "`{}` does not hold strings", ctx.show(ty));
        let count = if self.cursor.number()? != 0 { 1 } else { ty.element_count(ctx).unwrap_or(u64::MAX) };
        let mut strings = (0..self.cursor.room_for(count)?).map(|_| self.string()).collect::<Result<Vec<_>>>()?;
        if strings.windows(2).all(|pair| pair[0] == pair[1]) {
            strings.truncate(1);
        }
        Ok(ctx.attr(AttrKind::DenseStrings { ty, strings: &strings }))
    }

    fn sparse(&mut self) -> Step<Attr> {
        let (ctx, ty, most) = (self.ctx, self.type_of_elements()?, self.file.source.text().len() as u64);
        // A splat could claim any number of indices.
        let are_indices = |dense: Dense| dense.element_type(ctx) == Type::I64 && dense.count(ctx) <= most;
        let indices =
            self.attr_as("a list of indices", |attr| attr.as_dense(ctx).is_some_and(are_indices).then_some(attr))?;
        let values = self.attr_as("a list of such elements", |attr| match attr.kind(ctx) {
            AttrKind::Dense(Dense { ty: own, .. }) | AttrKind::DenseStrings { ty: own, .. } => {
                (own.element(ctx) == ty.element(ctx)).then_some(attr)
            }
            _ => None,
        })?;
        Ok(ctx.sparse(ty, indices, values)?)
    }
}
