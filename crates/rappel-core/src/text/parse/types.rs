//! The builtin types.

use smallvec::{SmallVec, smallvec};

use super::Parser;
use crate::diagnostic::Result;
use crate::ir::{Attr, DYNAMIC, FloatKind, Holder, MemRefType, Signedness, Type, TypeKind, Types, VectorType};
use crate::{bail, ensure, limits};

type Shape = SmallVec<[i64; 8]>;
type Compound<'a> = fn(&mut Parser<'a>) -> Result<Type>;

/// The width in `i32`, `si8` or `ui64`, as it is written.
fn integer_spelling(word: &[u8]) -> Option<(Signedness, &[u8])> {
    let (sign, digits) = match word {
        [b'i', digits @ ..] => (Signedness::Signless, digits),
        [b's', b'i', digits @ ..] => (Signedness::Signed, digits),
        [b'u', b'i', digits @ ..] => (Signedness::Unsigned, digits),
        _ => return None,
    };
    (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then_some((sign, digits))
}

#[inline]
fn fixed_type(word: &[u8]) -> Option<Type> {
    Some(match word {
        b"i32" => Type::I32,
        b"i64" => Type::I64,
        b"i1" => Type::I1,
        b"i8" => Type::I8,
        b"i16" => Type::I16,
        b"f32" => Type::F32,
        b"f64" => Type::F64,
        b"index" => Type::INDEX,
        b"none" => Type::NONE,
        [b'f' | b'b' | b't', ..] => Type::float(FloatKind::from_name(word)?),
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    fn compound_type(word: &[u8]) -> Option<Compound<'a>> {
        Some(match word {
            b"memref" => Self::memref_type,
            b"vector" => Self::vector_type,
            b"tensor" => Self::tensor_type,
            b"complex" => Self::complex_type,
            b"tuple" => Self::tuple_type,
            _ => return None,
        })
    }

    /// Whether a type comes next.
    pub fn at_type(&self) -> bool {
        if matches!(self.peek(), b'(' | b'!') {
            return true;
        }
        let word = self.peek_word();
        fixed_type(word).is_some() || Self::compound_type(word).is_some() || integer_spelling(word).is_some()
    }

    /// Any type.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let word = self.peek_word();
        let Some(ty) = fixed_type(word) else { return self.other_type(word) };
        self.consume(word);
        Ok(ty)
    }

    fn other_type(&mut self, word: &[u8]) -> Result<Type> {
        if let Some(hooks) = self.hooks
            && let Some(ty) = hooks.ty(self)?
        {
            return Ok(ty);
        }
        if let Some(read) = Self::compound_type(word) {
            let loc = self.loc();
            let attr = self.recall(self.position + word.len(), |p| {
                p.consume(word);
                p.enclosed("<", ">", read).map(Attr::from)
            });
            return attr.map(|attr| attr.as_type().unwrap_or_default()).map_err(|error| error.at(loc));
        }
        if let Some((sign, digits)) = integer_spelling(word) {
            let width = String::from_utf8_lossy(digits).parse().ok().filter(|&width| width <= limits::INTEGER_WIDTH);
            let Some(width) = width else {
                bail!(at self.loc(), "an integer type has at most {} bits", limits::INTEGER_WIDTH)
            };
            self.consume(word);
            return Ok(self.ctx.ty(TypeKind::Integer { width, sign }));
        }
        match self.peek() {
            b'!' => {
                let open = self.position + 1 + self.peek_suffix()?.len();
                Ok(self.recall(open, |p| p.dialect_type().map(Attr::from))?.as_type().unwrap_or_default())
            }
            b'(' => self.nested(Self::function_type).map(|(inputs, results)| self.ctx.function_type(&inputs, &results)),
            _ => Err(self.expected("a type")),
        }
    }

    /// `: type`
    pub fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// One or more types with commas between.
    pub fn types(&mut self) -> Result<Types> {
        let mut types = Types::new();
        self.separated(|p| p.ty().map(|ty| types.push(ty)))?;
        Ok(types)
    }

    /// `(inputs) -> results`
    pub fn function_type(&mut self) -> Result<(Types, Types)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// What follows an arrow: one type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Types> {
        if self.at("(") { self.list("(", ")", Self::ty) } else { Ok(smallvec![self.ty()?]) }
    }

    /// `-> results`, or nothing.
    pub fn optional_arrow_types(&mut self) -> Result<Types> {
        if self.eat("->") { self.result_types() } else { Ok(Types::new()) }
    }

    /// A size in a shape. It is always decimal: `0xf32` is `0`, `x`, `f32`.
    pub fn dimension(&mut self) -> Result<i64> {
        let end = self.end_of(self.position, |byte| byte.is_ascii_digit());
        if end == self.position {
            return Err(self.expected("a size"));
        }
        let push = |size: i64, digit: &u8| size.checked_mul(10)?.checked_add((digit - b'0').into());
        let size = self.text[self.position..end].iter().try_fold(0, push);
        let size = size.ok_or_else(|| self.error("this size does not fit in 64 bits"))?;
        self.advance_to(end);
        Ok(size)
    }

    /// `2x?x4x`, or `*x`, which gives `None`.
    fn shape(&mut self) -> Result<Option<Shape>> {
        if self.eat("*") {
            return self.expect("x").map(|()| None);
        }
        let mut shape = Shape::new();
        while self.peek().is_ascii_digit() || self.at("?") {
            shape.push(if self.eat("?") { DYNAMIC } else { self.dimension()? });
            self.expect("x")?;
        }
        Ok(Some(shape))
    }

    fn element_type(&mut self, holder: Holder) -> Result<Type> {
        let (loc, ty) = (self.loc(), self.ty()?);
        holder.check(self.ctx, ty).map(|()| ty).map_err(|error| error.at(loc))
    }

    fn complex_type(&mut self) -> Result<Type> {
        self.element_type(Holder::Complex).map(|part| self.ctx.ty(TypeKind::Complex(part)))
    }

    fn tuple_type(&mut self) -> Result<Type> {
        let types = if self.at(">") { Types::new() } else { self.types()? };
        Ok(self.ctx.ty(TypeKind::Tuple(&types)))
    }

    fn vector_type(&mut self) -> Result<Type> {
        let (ctx, mut shape, mut scalable) = (self.ctx, Shape::new(), SmallVec::<[bool; 8]>::new());
        while self.peek().is_ascii_digit() || self.at("[") {
            scalable.push(self.at("["));
            shape.push(if self.at("[") { self.enclosed("[", "]", Self::dimension)? } else { self.dimension()? });
            self.expect("x")?;
        }
        let element = self.element_type(Holder::Vector)?;
        ensure!(!shape.contains(&0), "a vector's sizes must be positive");
        Ok(VectorType { shape: &shape, scalable: &scalable, element }.intern(ctx))
    }

    fn tensor_type(&mut self) -> Result<Type> {
        let shape = self.shape()?;
        let element = self.element_type(Holder::Tensor)?;
        let encoding = if self.eat(",") { Some(self.attr()?) } else { None };
        ensure!(shape.is_some() || encoding.is_none(), "an unranked tensor cannot have an encoding");
        Ok(self.ctx.ty(match &shape {
            Some(shape) => TypeKind::Tensor { shape, element, encoding },
            None => TypeKind::UnrankedTensor(element),
        }))
    }

    fn memref_type(&mut self) -> Result<Type> {
        let (ctx, shape) = (self.ctx, self.shape()?);
        let element = self.element_type(Holder::MemRef)?;
        let (mut layout, mut space) = (None, None);
        while self.eat(",") {
            let attr = self.attr()?;
            ensure!(space.is_none(), "the memory space must come last, and only once");
            if attr.layout_rank(ctx).is_none() {
                ctx.check_memory_space(attr)?;
                space = Some(attr);
                continue;
            }
            let Some(shape) = &shape else { bail!("an unranked memref cannot have a layout") };
            ctx.check_layout(attr, shape.len())?;
            layout = Some(attr);
        }
        Ok(ctx.ty(match &shape {
            Some(shape) => TypeKind::MemRef(MemRefType { shape, element, layout, space }),
            None => TypeKind::UnrankedMemRef { element, space },
        }))
    }
}
