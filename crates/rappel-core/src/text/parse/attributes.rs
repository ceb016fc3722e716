//! The builtin attributes, but for elements, affine structures and locations.

use num_bigint::{BigInt, BigUint, Sign};
use smallvec::SmallVec;

use super::tokens::Number;
use super::{Parser, Seen};
use crate::diagnostic::Result;
use crate::ir::{
    Attr, AttrKind, Context, DYNAMIC, FloatKind, HashSet, Name, NamedAttr, OpState, Signedness, Type, TypeKind,
};
use crate::{bail, ensure, limits};

/// A dictionary's entries, in the order written.
pub type Entries = SmallVec<[NamedAttr; 8]>;

impl Parser<'_> {
    /// Any attribute.
    pub fn attr(&mut self) -> Result<Attr> {
        self.attr_with(None)
    }

    /// An attribute whose type is known, and so is not spelled after it.
    pub fn attr_of_type(&mut self, ty: Type) -> Result<Attr> {
        self.attr_with(Some(ty))
    }

    fn attr_with(&mut self, ty: Option<Type>) -> Result<Attr> {
        let (ctx, loc) = (self.ctx, self.loc());
        if let Some(hooks) = self.hooks
            && let Some(attr) = self.nested(|p| hooks.attr(p)).map_err(|error| error.at(loc))?
        {
            return Ok(attr);
        }
        let read = |p: &mut Self| match p.peek() {
            b'0'..=b'9' | b'-' => {
                let number = p.number()?;
                number.to_attr(ctx, p.type_after(ty, if number.is_float { Type::F64 } else { Type::I64 })?)
            }
            b'"' => Ok(ctx.attr(AttrKind::TypedString { text: p.string()?, ty: p.type_after(ty, Type::NONE)? })),
            b'[' => Ok(ctx.array(&p.list::<_, SmallVec<[Attr; 8]>>("[", "]", Self::attr)?)),
            b'{' => p.dictionary(),
            b'@' => p.symbol_ref(),
            b'#' => p.dialect_attr(ty),
            _ => p.keyword_attr(ty),
        };
        self.nested(read).map_err(|error| error.at(loc))
    }

    /// The known type, or else one after a colon, or else the usual one.
    #[inline]
    pub(super) fn type_after(&mut self, known: Option<Type>, usual: Type) -> Result<Type> {
        match known {
            Some(ty) => Ok(ty),
            None if self.eat(":") => self.ty(),
            None => Ok(usual),
        }
    }

    fn keyword_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let word = self.peek_word();
        let read: fn(&mut Self, Option<Type>) -> Result<Attr> = match word {
            b"true" => |_, _| Ok(true.into()),
            b"false" => |_, _| Ok(false.into()),
            b"unit" => |_, _| Ok(Attr::UNIT),
            b"dense" => Self::dense,
            b"dense_resource" => Self::dense_resource,
            b"sparse" => Self::sparse,
            b"array" => |p, _| p.enclosed("<", ">", Self::dense_array),
            b"affine_map" => |p, _| p.enclosed("<", ">", Self::affine_map),
            b"affine_set" => |p, _| p.enclosed("<", ">", Self::integer_set),
            b"strided" => |p, _| p.enclosed("<", ">", Self::strided),
            b"loc" => |p, _| p.enclosed("(", ")", Self::location),
            b"distinct" => Self::distinct,
            _ if self.at_type() => return self.ty().map(Attr::from),
            _ => return Err(self.expected("an attribute")),
        };
        self.consume(word);
        read(self, ty)
    }

    fn symbol_ref(&mut self) -> Result<Attr> {
        let (root, mut nested) = (self.symbol_name()?, SmallVec::<[Name; 2]>::new());
        while self.eat("::") {
            nested.push(self.symbol_name()?);
        }
        Ok(self.ctx.attr(AttrKind::SymbolRef { root, nested: &nested }))
    }

    fn strided(&mut self) -> Result<Attr> {
        let stride = |p: &mut Self| match p.eat("?") {
            true => Ok(DYNAMIC),
            false => p
                .integer()
                .and_then(|value| if value == DYNAMIC { bail!("this stride is out of range") } else { Ok(value) }),
        };
        let (strides, mut offset): (SmallVec<[i64; 8]>, _) = (self.list("[", "]", stride)?, 0);
        if self.eat(",") {
            self.expect_keyword("offset")?;
            self.expect(":")?;
            offset = stride(self)?;
        }
        Ok(self.ctx.attr(AttrKind::Strided { offset, strides: &strides }))
    }

    fn distinct(&mut self, ty: Option<Type>) -> Result<Attr> {
        let number = self.enclosed("[", "]", Self::integer)?;
        let referenced = self.enclosed("<", ">", |p| if p.at(">") { Ok(Attr::UNIT) } else { p.attr_with(ty) })?;
        let (attr, first) = self.definitions.distinct(self.ctx, number, referenced);
        ensure!(first == referenced, "`distinct[{number}]` stands for `{}` elsewhere", self.ctx.show(first));
        self.hooks.inspect(|hooks| hooks.witness(Seen::Distinct(number, attr)));
        Ok(attr)
    }

    fn dictionary(&mut self) -> Result<Attr> {
        self.recall(self.position, |p| Ok(p.ctx.dictionary(&mut p.entries()?)))
    }

    fn op_attrs(&mut self, state: &mut OpState) -> Result<()> {
        let entries = if self.at("{") { self.dictionary()? } else { return Err(self.expected("`{`")) };
        state
            .add_attrs(self.ctx, entries.as_dictionary(self.ctx).unwrap_or_default())
            .map_err(|error| error.at(state.loc))
    }

    /// `{name = value, …}`, in the order written.
    pub fn entries(&mut self) -> Result<Entries> {
        let (start, mut entries, mut many_names) = (self.loc(), Entries::new(), HashSet::new());
        self.delimited("{", "}", |p| {
            if p.peek_word().is_empty() && !p.at("\"") {
                return Err(p.expected("an attribute's name"));
            }
            let (loc, name) = (p.loc(), p.ctx.name(p.word_or_string()?));
            ensure!(name != Name::EMPTY, at loc, "an attribute's name cannot be empty");
            let is_new = entries.iter().take(16).all(|entry| entry.name != name)
                && (entries.len() < 16 || many_names.insert(name));
            ensure!(is_new, at loc, "the attribute `{}` is given twice", name.text(p.ctx));
            entries.push(NamedAttr { name, value: if p.eat("=") { p.attr()? } else { Attr::UNIT } });
            Ok(())
        })?;
        self.hooks.map_or(Ok(()), |hooks| hooks.entries(self.ctx, start, &mut entries))?;
        Ok(entries)
    }

    /// An op's attribute dictionary, if one is next.
    #[inline]
    pub fn attr_dict(&mut self, state: &mut OpState) -> Result<()> {
        if self.at("{") { self.op_attrs(state) } else { Ok(()) }
    }

    /// `attributes {…}`, if that is next.
    pub fn attr_dict_with_keyword(&mut self, state: &mut OpState) -> Result<()> {
        if self.eat_keyword("attributes") { self.op_attrs(state) } else { Ok(()) }
    }
}

impl Number<'_> {
    #[inline]
    pub(super) fn to_attr(self, ctx: &Context, ty: Type) -> Result<Attr> {
        if let Some(kind) = ty.as_float() {
            return Ok(ctx.float_from_bits(ty, self.to_float(kind)?));
        }
        let (width, sign) = match ty.kind(ctx) {
            TypeKind::Integer { width, sign } if !self.is_float => (u64::from(width), sign),
            TypeKind::Index if !self.is_float => (64, Signedness::Signed),
            _ => bail!(at self.loc, "this number cannot have the type `{}`", ctx.show(ty)),
        };
        let fits = |bits: u64, is_power_of_two: bool| match sign {
            Signedness::Unsigned if self.is_negative => false,
            _ if self.is_negative => bits > 0 && (bits < width || (bits == width && is_power_of_two)),
            Signedness::Signed => bits < width.max(1),
            _ => bits <= width,
        };
        let attr = match self.magnitude().and_then(|magnitude| i64::try_from(magnitude).ok()) {
            Some(small) => fits((64 - small.leading_zeros()).into(), small.count_ones() == 1)
                .then(|| ctx.int(ty, if self.is_negative { -small } else { small })),
            None => {
                let (big, sign) = (self.big_magnitude()?, if self.is_negative { Sign::Minus } else { Sign::Plus });
                fits(big.bits(), big.count_ones() == 1).then(|| ctx.big_int(ty, BigInt::from_biguint(sign, big)))
            }
        };
        let Some(attr) = attr else { bail!(at self.loc, "this integer does not fit in `{}`", ctx.show(ty)) };
        Ok(attr)
    }

    fn big_magnitude(&self) -> Result<BigUint> {
        let limit = limits::DECIMAL_DIGITS;
        ensure!(self.is_hex || self.digits.len() <= limit, at self.loc, "a decimal integer has at most {limit} digits; write it in hex");
        Ok(BigUint::parse_bytes(self.digits, if self.is_hex { 16 } else { 10 }).unwrap_or_default())
    }

    /// A decimal literal is a value, and a hex one is a bit pattern.
    #[inline]
    pub(super) fn to_float(self, kind: FloatKind) -> Result<u128> {
        if self.is_float {
            let bits = str::from_utf8(self.digits).ok().and_then(|text| kind.parse_decimal(text));
            let Some(bits) = bits else { bail!(at self.loc, "this float is malformed") };
            return Ok(if self.is_negative && (bits != 0 || kind.has_negative_zero()) {
                bits | kind.sign_bit()
            } else {
                bits
            });
        }
        ensure!(self.is_hex, at self.loc, "a float needs a decimal point, as in `1.0`");
        ensure!(!self.is_negative, at self.loc, "a float's bit pattern cannot have a minus sign");
        let pattern = self.big_magnitude()?;
        ensure!(pattern.bits() <= kind.width().into(), at self.loc, "this bit pattern does not fit in `{}`", kind.name());
        Ok(pattern.try_into().unwrap_or_default())
    }
}
