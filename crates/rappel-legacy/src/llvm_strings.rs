//! The types of 2019, `!llvm<"…">`, whose string is in LLVM IR's own syntax.

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::types::{Pointing, check_record, llvm_scalar, llvm_vector};

pub fn parse(ctx: &Context, text: &[u8]) -> Result<Pointing> {
    let mut cursor = Cursor { ctx, rest: text.trim_ascii_start(), depth: 0 };
    let read = cursor.ty()?;
    if cursor.rest.is_empty() { Ok(read) } else { Err(cursor.expected("the end")) }
}

struct Cursor<'a> {
    ctx: &'a Context,
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Cursor<'a> {
    fn ty(&mut self) -> Result<Pointing> {
        let (ctx, outer) = (self.ctx, self.depth);
        self.deepen()?;
        let mut read = self.base()?;
        loop {
            let space = if self.eat("addrspace(") { Some(self.number_before(")")?) } else { None };
            read = if space.is_some() || self.rest.starts_with(b"*") {
                self.expect("*")?;
                Pointing { ty: llvm::pointer(ctx, space.unwrap_or(0)), pointee: Some(read.ty) }
            } else if self.eat("(") {
                self.deepen()?;
                let (inputs, is_variadic) = self.list(")")?;
                let function = llvm::function(ctx, read.ty, &inputs, is_variadic);
                check_record(ctx, llvm::Function::DEF, function).map(|()| function.into())?
            } else {
                self.depth = outer;
                return Ok(read);
            };
        }
    }

    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::NESTING { Err(limits::too_deep()) } else { Ok(()) }
    }

    fn base(&mut self) -> Result<Pointing> {
        let ctx = self.ctx;
        let ty = if self.eat("{") {
            self.structure("}", false)?
        } else if self.eat("<{") {
            self.structure("}>", true)?
        } else if self.eat("[") {
            let array = llvm::array(ctx, self.number_before("x")?, self.ty()?.ty);
            self.expect("]")?;
            check_record(ctx, llvm::Array::DEF, array).map(|()| array)?
        } else if self.eat("<") {
            let is_scalable = self.eat("vscale x");
            let (lanes, lane) = (self.number_before("x")?, self.ty()?);
            self.expect(">")?;
            return Ok(Pointing { ty: llvm_vector(ctx, lanes, is_scalable, lane.ty)?, ..lane });
        } else if self.eat("%") {
            llvm::identified_struct(ctx, ctx.name(self.word()))
        } else {
            let word = self.word();
            let declared = ctx.type_def(&[b"llvm.", word].concat()).filter(|def| def.params.is_empty());
            let ty = declared.map(|def| ctx.ty(TypeKind::Record { def, params: &[] })).or(llvm_scalar(ctx, word));
            ty.ok_or_else(|| Error::new(format_args!("`{}` is not a type of LLVM's", word.escape_ascii())))?
        };
        Ok(ty.into())
    }

    fn structure(&mut self, close: &str, is_packed: bool) -> Result<Type> {
        let (ref fields, is_variadic) = self.list(close)?;
        ensure!(!is_variadic, "only a function can have `...`");
        // A struct may hold what an array may.
        let check = |&field: &Type| check_record(self.ctx, llvm::Array::DEF, llvm::array(self.ctx, 0, field));
        fields.iter().try_for_each(check)?;
        Ok(llvm::Struct { name: None, fields, is_packed }.intern(self.ctx))
    }

    /// Types up to `close`, and whether `...` ends them.
    fn list(&mut self, close: &str) -> Result<(Vec<Type>, bool)> {
        let mut types = Vec::new();
        while !self.eat(close) {
            if !types.is_empty() {
                self.expect(",")?;
            }
            if self.eat("...") {
                return self.expect(close).map(|()| (types, true));
            }
            types.push(self.ty()?.ty);
        }
        Ok((types, false))
    }

    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        taken
    }

    fn word(&mut self) -> &'a [u8] {
        self.take(self.rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte)).count())
    }

    fn number_before<T: std::str::FromStr>(&mut self, next: &str) -> Result<T> {
        let digits = self.take(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let number = String::from_utf8_lossy(digits).parse().map_err(|_| self.expected("a number"))?;
        self.expect(next).map(|()| number)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token.as_bytes()) && !self.take(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        match &self.rest[..self.rest.len().min(20)] {
            [] => Error::new(format_args!("expected {what} at the end of this LLVM type")),
            next => Error::new(format_args!("expected {what} before `{}` in this LLVM type", next.escape_ascii())),
        }
    }
}
