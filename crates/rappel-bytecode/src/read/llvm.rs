//! The llvm dialect's attributes.

use rappel_core::declare::AttrField;
use rappel_core::prelude::*;

use super::cursor::{damage, sound};
use super::entries::{Decoding, Step};
use crate::llvm::{ENCODED, Param};

impl Decoding<'_> {
    pub(super) fn llvm_attr(&mut self) -> Step<Attr> {
        let (ctx, (def, stored)) = (self.ctx, ENCODED[self.cursor.index(ENCODED.len(), "kind of llvm attribute")?]);
        let mut params: SmallVec<[_; 16]> = smallvec![None; def.params.len()];
        for ((field, &param), slot) in def.params.iter().zip(stored).zip(&mut params) {
            let (at, value) = (self.cursor.at, self.param(field, param)?);
            value.map_or(Ok(()), |value| field.check(ctx, value)).map_err(|error| error.about(def.name))?;
            sound!(value.is_some() || field.may_be_absent(), at, "`#{}` lacks its `{}`", def.name, field.name);
            *slot = field.unless_default(ctx, value);
        }
        def.verify.map_or(Ok(()), |verify| verify(ctx, &params))?;
        Ok(ctx.attr(AttrKind::Record { def, params: &params }))
    }

    fn param(&mut self, field: &AttrField, param: Param) -> Step<Option<Attr>> {
        let (ctx, at) = (self.ctx, self.cursor.at);
        // One that is too large for a field of 32 bits is left for the field to refuse.
        let integer = |number: u64| {
            let narrow = u32::try_from(number).ok().map(|number| ctx.int(Type::I32, number.into()));
            narrow
                .filter(|&narrow| (field.codec.accepts)(ctx, narrow))
                .unwrap_or_else(|| ctx.int(Type::I64, number as i64))
        };
        Ok(Some(match param {
            Param::Number => integer(self.cursor.number()?),
            Param::MaybeNumber => match self.cursor.flagged()? {
                (number, true) => integer(number),
                _ => return Ok(None),
            },
            Param::Code(vocabulary) => {
                let code = self.cursor.number_of_32_bits()?;
                let is_known = vocabulary.name(code).is_some() || (code == 0 && field.may_be_absent());
                sound!(is_known, at, "{code} is not one of DWARF's constants for `{}`", field.name);
                integer(code.into())
            }
            Param::Flag => (self.cursor.byte()? != 0).into(),
            Param::Text => self.string()?.into(),
            Param::One => self.attr()?,
            Param::Maybe => return self.optional_attr(),
            Param::List(accepts) => {
                let item = |d: &mut Self| {
                    let (at, item) = (d.cursor.at, d.optional_attr()?.filter(|&item| accepts(ctx, item)));
                    item.ok_or_else(|| damage(at, format_args!("this cannot be among the `{}`", field.name)).into())
                };
                match self.optional_list(item)? {
                    items if items.is_empty() && field.may_be_absent() => return Ok(None),
                    items => ctx.array(&items),
                }
            }
            Param::Numbers => ctx.i64_array(&self.optional_list(|d| Ok(d.cursor.number()? as i64))?),
        }))
    }

    fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Step<T>) -> Step<SmallVec<[T; 8]>> {
        if self.cursor.byte()? != 0 { self.list(item) } else { Ok(SmallVec::new()) }
    }
}
