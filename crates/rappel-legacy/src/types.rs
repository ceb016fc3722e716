//! Old types. A typed pointer becomes `!llvm.ptr` at once; an op that needs the pointee asks for it as it reads.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::era::Version;
use crate::llvm_strings;
use crate::reader::Reader;
use crate::rewrite::Edit;

/// A type and, if it is a typed pointer or a vector of them, what it points to.
#[derive(Clone, Copy)]
pub struct Pointing {
    pub ty: Type,
    pub pointee: Option<Type>,
}

impl From<Type> for Pointing {
    fn from(ty: Type) -> Self {
        Self { ty, pointee: None }
    }
}

/// A number's type, by its name in LLVM IR.
pub fn llvm_scalar(ctx: &Context, word: &[u8]) -> Option<Type> {
    Some(match word {
        b"half" => Type::F16,
        b"bfloat" => Type::BF16,
        b"float" => Type::F32,
        b"double" => Type::F64,
        b"x86_fp80" => Type::F80,
        b"fp128" => Type::F128,
        b"x86_mmx" => ctx.vector_type(&[1], Type::I64),
        [b'i', digits @ ..] => {
            let width = str::from_utf8(digits).ok()?.parse().ok();
            ctx.integer_type(width.filter(|width| (1..=rappel_core::limits::INTEGER_WIDTH).contains(width))?)
        }
        _ => return None,
    })
}

pub fn llvm_vector(ctx: &Context, lanes: i64, is_scalable: bool, element: Type) -> Result<Type> {
    ensure!(lanes > 0, "a vector's size must be positive");
    Holder::Vector.check(ctx, element)?;
    Ok(VectorType { shape: &[lanes], scalable: &[is_scalable], element }.intern(ctx))
}

impl Reader {
    pub fn pointing(&self, p: &mut Parser) -> Result<Pointing> {
        let ty = p.ty()?;
        Ok(Pointing { ty, pointee: self.pointee_before(p.loc()) })
    }

    /// What the type just before `loc` points to.
    pub fn pointee_before(&self, loc: Loc) -> Option<Type> {
        self.last_pointee.get().filter(|(after, _)| *after == loc).map(|(_, pointee)| pointee)
    }

    fn ends_here(&self, p: &Parser, read: Pointing) -> Type {
        self.last_pointee.set(read.pointee.map(|pointee| (p.loc(), pointee)));
        read.ty
    }

    pub fn define_alias(&self, p: &mut Parser, alias: &[u8]) -> Result<Type> {
        let loc = p.loc();
        if p.eat_keyword("type") {
            self.replace(p, loc, Version::V15, String::new);
        }
        let Pointing { ty, pointee } = self.pointing(p)?;
        self.alias_pointees.borrow_mut().extend(pointee.map(|pointee| (alias[1..].to_vec(), pointee)));
        Ok(ty)
    }

    pub fn old_type(&self, p: &mut Parser) -> Result<Option<Type>> {
        let (ctx, loc, has_sigil) = (p.ctx, p.loc(), p.eat("!"));
        let word = p.peek_word();
        let name = match has_sigil {
            true => word.strip_prefix(b"llvm."),
            false => Some(word).filter(|word| self.is_in_llvm_type.get() && !word.starts_with(b"i")),
        };
        p.consume(word);
        let (read, last) = if let Some(scalar) = name.and_then(|name| llvm_scalar(ctx, name)) {
            (scalar.into(), if scalar.as_vector(ctx).is_some() { Version::V19 } else { Version::LATE_2020 })
        } else if name == Some(b"vec") {
            (p.nested(|p| self.vec(p)).map_err(|error| error.at(loc))?, Version::BEFORE_22)
        } else if has_sigil && word == b"llvm" && p.at("<\"") {
            self.era.saw_replaceable(loc, Version::LATE_2019);
            let text = p.enclosed("<", ">", Parser::string_bytes)?;
            (llvm_strings::parse(ctx, &text).map_err(|error| error.at(loc))?, Version::LATE_2019)
        } else {
            p.rewind(loc);
            let pointee = self.alias_pointees.borrow().get(word).copied().filter(|_| has_sigil);
            let aliased = pointee.map(|_| self.as_usual(p, Parser::ty)).transpose()?;
            return Ok(aliased.map(|ty| self.ends_here(p, Pointing { ty, pointee })));
        };
        self.replace(p, loc, last, || ctx.spell(read.ty));
        Ok(Some(self.ends_here(p, read)))
    }

    /// `<4 x T>` or `<? x 4 x T>`
    fn vec(&self, p: &mut Parser) -> Result<Pointing> {
        p.enclosed("<", ">", |p| {
            let is_scalable = p.eat("?");
            if is_scalable {
                p.expect("x")?;
            }
            let lanes = p.dimension()?;
            p.expect("x")?;
            let lane = self.inner(p)?;
            Ok(Pointing { ty: llvm_vector(p.ctx, lanes, is_scalable, lane.ty)?, ..lane })
        })
    }

    fn within_llvm_type<T>(&self, read: impl FnOnce() -> T) -> T {
        let outer = self.is_in_llvm_type.replace(true);
        let result = read();
        self.is_in_llvm_type.set(outer);
        result
    }

    /// A type within one of the llvm dialect's, where `!llvm.` may be left out.
    fn inner(&self, p: &mut Parser) -> Result<Pointing> {
        let word = p.peek_word();
        let ty = self.within_llvm_type(|| match p.ctx.type_def(&[b"llvm.", word].concat()) {
            Some(def) => {
                p.consume(word);
                p.type_body(def)
            }
            None => p.ty(),
        })?;
        Ok(Pointing { ty, pointee: self.pointee_before(p.loc()) })
    }

    /// What follows the name of a type that MLIR 22 has too.
    pub fn old_type_body(&self, p: &mut Parser, def: &'static RecordDef) -> Result<Option<Type>> {
        if !def.name.starts_with("llvm.") || !p.at("<") {
            return Ok(None);
        }
        self.era.has_structured_types.set(true);
        match def.name {
            "llvm.ptr" => self.typed_pointer(p),
            "llvm.func" => self.function(p, def).map(Some),
            _ => self.within_llvm_type(|| self.as_usual(p, |p| p.type_body(def))).map(Some),
        }
    }

    fn typed_pointer(&self, p: &mut Parser) -> Result<Option<Type>> {
        let loc = p.loc();
        if p.eat("<") && p.at_number() {
            p.rewind(loc);
            return Ok(None);
        }
        let pointee = self.inner(p)?.ty;
        self.era.saw_replaceable(loc, Version::V15);
        let space = if p.eat(",") { p.integer()? } else { 0 };
        p.expect(">")?;
        self.edit(p, loc, || Edit::Replace(if space == 0 { String::new() } else { format!("<{space}>") }));
        Ok(Some(self.ends_here(p, Pointing { ty: llvm::pointer(p.ctx, space), pointee: Some(pointee) })))
    }

    fn function(&self, p: &mut Parser, def: &'static RecordDef) -> Result<Type> {
        let (result, parameters) = p.enclosed("<", ">", |p| {
            let result = self.inner(p)?.ty;
            let parameter = |p: &mut Parser| if p.eat("...") { Ok(None) } else { self.inner(p).map(Some) };
            Ok((result, p.list::<_, Vec<_>>("(", ")", parameter)?))
        })?;
        let is_variadic = parameters.last().is_some_and(Option::is_none);
        let inputs: Vec<_> = parameters.iter().flatten().map(|parameter| parameter.ty).collect();
        ensure!(inputs.len() + usize::from(is_variadic) == parameters.len(), "`...` must come last");
        self.parameter_pointees.replace(parameters.iter().flatten().map(|parameter| parameter.pointee).collect());
        let ty = llvm::function(p.ctx, result, &inputs, is_variadic);
        check_record(p.ctx, def, ty).map(|()| ty)
    }
}

/// Makes the checks that the parser makes of a declared type.
pub fn check_record(ctx: &Context, def: &RecordDef, ty: Type) -> Result<()> {
    def.verify.map_or(Ok(()), |verify| verify(ctx, ctx.record_params(ty.into())))
}
