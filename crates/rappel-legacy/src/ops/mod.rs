//! Old ops. Each is read as MLIR 22 has it where the syntax has stayed, and else through a [`Draft`].

mod draft;
mod linalg;
mod llvm_syntax;
mod names;
mod openmp;
mod standard_syntax;
mod tensors;
mod upgrade;
mod vectors;

use draft::Draft;
use rappel_core::prelude::*;
use rappel_dialects::{func, llvm, memref};

pub use self::names::is_gone;
pub use self::openmp::expand_reduction;
use crate::era::Version;
use crate::reader::{Reader, further};

/// Reads an op's old custom syntax.
type Syntax = fn(&mut Draft) -> Read;

/// `None` if the text is not in the old syntax, and else the last release that had it.
type Read = Result<Option<Version>>;

impl Reader {
    pub fn read_op(&self, p: &mut Parser, block: Block) -> Result<Option<OpState>> {
        let (loc, is_generic) = (p.loc(), p.at("\""));
        let Ok(spelled) = p.word_or_string() else {
            p.rewind(loc);
            return Ok(None);
        };
        let spelled = String::from_utf8_lossy(&spelled);
        let Some(name) = self.current_name(p, &spelled, loc, is_generic) else {
            p.rewind(loc);
            return Ok(None);
        };
        let outer_op = self.op.replace(name);
        let was_old = self.is_old_function.replace(name == "func.func" && self.was_renamed(loc));
        let was_current = self.is_in_current_function.get();
        self.is_in_current_function.set(was_current || spelled == "func.func");
        let state = self.op_body(p, block, name, loc, is_generic);
        self.op.set(outer_op);
        self.is_old_function.set(was_old);
        self.is_in_current_function.set(was_current);
        state
            .map(Some)
            .map_err(|error| if error.loc().offset().is_some() { error } else { error.about(&spelled).at(loc) })
    }

    fn current_name(&self, p: &Parser, spelled: &str, loc: Loc, is_generic: bool) -> Option<&'static str> {
        let ctx = p.ctx;
        let known = if is_generic { ctx.op_def(spelled.as_bytes()) } else { p.find_op(spelled.as_bytes()) };
        // No release had both `func.func` and the standard dialect, so a bare name within one is a slip.
        let may_be_bare = !is_generic && (!self.is_in_current_function.get() || self.era.stated.is_some());
        let standard = spelled.strip_prefix("std.").or(may_be_bare.then_some(spelled));
        let (name, last) = match (known, standard) {
            (_, Some("constant")) if p.at("@") => ("func.constant", Version::LATE_2020),
            (_, Some("constant")) => ("arith.constant", Version::LATE_2020),
            (Some(def), _) if def.name != "func.func" || spelled != "func" => return Some(def.name),
            _ => standard.and_then(|name| names::standard(ctx, name)).or_else(|| names::renamed(ctx, spelled))?,
        };
        self.replace(p, loc, last, || if is_generic { format!("\"{name}\"") } else { name.into() });
        self.renamed.borrow_mut().extend(loc.offset().map(|offset| (offset, (spelled.to_owned(), name))));
        Some(name)
    }

    fn op_body(&self, p: &mut Parser, block: Block, name: &'static str, loc: Loc, is_generic: bool) -> Result<OpState> {
        let (ctx, start) = (p.ctx, p.loc());
        let (uses, operands, results, attrs, regions, successors) = default();
        let mut draft =
            Draft { reader: self, p, ctx, name, loc, block, uses, operands, results, attrs, regions, successors };
        let is_old = match old_syntax_of(name) {
            _ if is_generic => Ok(draft.generic_form().map(|()| true)?),
            Some(syntax) => syntax(&mut draft).map(|last| last.inspect(|&last| self.era.saw(loc, last)).is_some()),
            None => Ok(false),
        };
        let mut state = if let Ok(true) = is_old {
            draft.resolve()?;
            upgrade::upgrade(&mut draft, is_generic)?;
            draft.into_state()?
        } else {
            p.rewind(start);
            match (ctx.op_def(name.as_bytes()).map(|def| self.current_form(p, def, loc)), is_old) {
                (Some(Err(current)), Err(old)) => return Err(further(old, current)),
                (Some(state), _) => state?,
                (None, is_old) => return is_old.and(Err(Error::new("this op has only the generic form"))),
            }
        };
        state.loc.spelled = location_ahead(p)?;
        self.amend(p, block, state)
    }

    /// Custom syntax that has not changed, though its meaning may have.
    fn current_form(&self, p: &mut Parser, def: &'static OpDef, loc: Loc) -> Result<OpState> {
        let (start, mut state) = (p.loc(), OpState::new(def, loc));
        let lacks_linkage = def == llvm::Global::DEF && p.optional_enumeration::<llvm::Linkage>().is_none();
        p.rewind(start);
        p.custom_form(&mut state)?;
        if lacks_linkage && self.globals_are_internal(loc)? {
            state.set_attr(p.ctx, "linkage", llvm::Linkage::Internal.intern(p.ctx))?;
        }
        if def == memref::AssumeAlignment::DEF {
            self.promises.borrow_mut().extend(loc.offset());
        }
        Ok(state)
    }

    fn globals_are_internal(&self, loc: Loc) -> Result<bool> {
        // A file of 2019 that has globals has types such as `!llvm.i32` too, and none such as `!llvm.ptr<i32>`.
        let is_later = self.era.latest() > Version::LATE_2020
            || (self.era.latest() > Version::LATE_2019 && self.era.has_structured_types.get());
        if self.knows_the_file && self.era.stated.is_none() && is_later {
            return Ok(false);
        }
        self.has_old_meaning(
            Version::LATE_2019,
            loc,
            "a global without a linkage was internal in 2019, and is external since",
        )
    }

    /// What has changed whichever way the op was written.
    fn amend(&self, p: &mut Parser, block: Block, mut state: OpState) -> Result<OpState> {
        let (ctx, loc) = (p.ctx, state.loc);
        match state.def.name {
            "func.func" if self.was_renamed(loc) => {
                let func::Func { body, sym_visibility, .. } = state.parts(ctx).view();
                let is_bare_declaration = p.body().entry(body).is_none() && sym_visibility.is_none();
                if let (Some(transcript), true) = (&self.transcript, is_bare_declaration) {
                    transcript.borrow_mut().make_private(loc);
                }
                if let Some(visibility) = self.visibility.take().or(is_bare_declaration.then(|| ctx.string("private")))
                {
                    state.set_attr(ctx, "sym_visibility", visibility)?;
                }
            }
            "builtin.module" | "gpu.module" => {
                let last = p.body().last_block(state.regions[0]).and_then(|block| p.body().last_op(block));
                let is_end =
                    |&op: &Op| matches!(p.body().op(ctx, op).name_bytes(), b"module_terminator" | b"gpu.module_end");
                if let Some(end) = last.filter(is_end) {
                    p.body_mut().unlink(end);
                }
            }
            "llvm.mlir.constant" => {
                if let Some(symbol) = state.prop("value").and_then(|value| value.as_flat_symbol(ctx)) {
                    self.era.saw(loc, Version::LATE_2020);
                    let OpState { results, attrs, .. } = state;
                    state = OpState { results, attrs, ..OpState::of(ctx, llvm::AddressOf { symbol }, loc) };
                }
            }
            "bufferization.alloc_tensor" => {
                let entries = state.attrs.and_then(|attrs| attrs.as_dictionary(ctx)).unwrap_or_default();
                let mut kept: Vec<_> =
                    entries.iter().copied().filter(|attr| !attr.name.is(ctx, "bufferization.escape")).collect();
                if kept.len() < entries.len() {
                    self.era.saw(loc, Version::V19);
                    state.attrs = (!kept.is_empty()).then(|| ctx.dictionary(&mut kept));
                }
            }
            "linalg.map" if linalg::give_map_its_output(p, &state) => self.era.saw(loc, Version::BEFORE_22),
            "vector.insert" | "vector.extract" => state = vectors::without_rank_zero(self, p, block, state),
            _ => {}
        }
        Ok(state)
    }
}

fn old_syntax_of(name: &str) -> Option<Syntax> {
    [llvm_syntax::syntax_of, standard_syntax::syntax_of, linalg::syntax_of, tensors::syntax_of, openmp::syntax_of]
        .into_iter()
        .find_map(|syntax_of| syntax_of(name))
}

/// The `loc(…)` that ends the op being read, which the ops made for it share.
fn location_ahead(p: &mut Parser) -> Result<Option<Attr>> {
    let start = p.loc();
    p.trailing_location().inspect(|location| location.iter().for_each(|_| p.rewind(start)))
}

fn emit(p: &mut Parser, block: Block, mut state: OpState, result: Type) -> Value {
    state.results = smallvec![result];
    let op = p.body_mut().create(&state);
    p.body_mut().append(block, op);
    p.body().result(op, 0)
}
