//! One op, in its custom or its generic form.

use smallvec::SmallVec;

use super::shortcuts::Lookup;
use super::{Parser, Seen, Use};
use crate::builtin::UNREGISTERED;
use crate::declare::{OpDef, Syntax};
use crate::diagnostic::{Error, Result, advice};
use crate::ir::{Block, Context, Loc, Op, OpState};
use crate::{bail, ensure};

/// What to do about a dialect that files often hold and Rappel lacks.
fn way_around(dialect: &[u8]) -> Option<&'static str> {
    Some(match dialect {
        b"tosa" => {
            "lower the file to the linalg dialect first, with `mlir-opt --tosa-to-linalg-pipeline --tosa-to-arith --tosa-to-tensor --tosa-to-scf`"
        }
        b"stablehlo" => {
            "lower the file to the linalg dialect first, with `stablehlo-opt --stablehlo-legalize-to-linalg`"
        }
        b"chlo" => {
            "lower the file to the linalg dialect first, with `stablehlo-opt --chlo-legalize-to-stablehlo --stablehlo-legalize-to-linalg`"
        }
        b"torch" => "export the model with torch-mlir's output type `linalg-on-tensors`",
        b"onnx" => "lower the file to loops first, with onnx-mlir",
        b"sparse_tensor" => "lower sparse tensors first, with `mlir-opt --sparsification-and-bufferization`",
        b"transform" => advice(
            "a transform script is not run; apply it with `mlir-opt --transform-interpreter`, and leave it out with --drop-transform-script",
            "a transform script is not run; apply it with `mlir-opt --transform-interpreter`, and leave it out with `drop_transform_script`",
        ),
        _ => return None,
    })
}

fn is_op_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.contains(&0)
}

impl Context {
    /// Whether an op that no dialect declares may have this name.
    pub fn allows_unknown_op(&self, name: &[u8]) -> bool {
        is_op_name(name) && self.dialect_of(name).map_or(self.allow_unregistered, |dialect| dialect.allows_unknown_ops)
    }

    /// Says why there is no op of this name, and what to do about it.
    #[cold]
    pub fn unknown_op(&self, name: &[u8]) -> Error {
        if !is_op_name(name) {
            return Error::new("an op's name cannot be empty or hold a null byte");
        }
        let (text, prefix) =
            (String::from_utf8_lossy(name), name.split(|&byte| byte == b'.').next().unwrap_or_default());
        if let Some(way) = way_around(prefix).filter(|_| prefix != name && self.dialect_of(name).is_none()) {
            return Error::new(format_args!("`{text}` is not supported: {way}"));
        }
        let message = match (self.dialect_of(name), prefix) {
            (Some(dialect), _) if dialect.is_partial => {
                format!("`{text}` is not supported: Rappel has only a part of the {} dialect", dialect.name)
            }
            (Some(dialect), _) => format!("the {} dialect has no op `{text}`", dialect.name),
            (None, _) if prefix == name => format!("there is no op `{text}`"),
            (None, _) => format!("`{text}` is of a dialect that is not registered"),
        };
        let known = self.dialects().iter().flat_map(|dialect| dialect.op_defs()).map(|def| def.name);
        let suggestion = crate::diagnostic::did_you_mean(&text, known);
        Error::new(message + &suggestion)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self, block: Block) -> Result<()> {
        let start = self.loc();
        if !self.at("%") {
            return self.unnamed_op(block).map(drop);
        }
        let first = self.result_name()?;
        if self.at(",") {
            return self.op_with_several_names(first, block);
        }
        self.expect("=")?;
        let op = self.unnamed_op(block)?;
        self.check_result_count(op, first.1 as usize, start)?;
        self.define(first.0, self.body.result(op, 0), first.1)
    }

    #[inline(never)]
    fn op_with_several_names(&mut self, first: (Use<'a>, u32), block: Block) -> Result<()> {
        let mut names = vec![first];
        while self.eat(",") {
            names.push(self.result_name()?);
        }
        self.expect("=")?;
        let (op, mut index) = (self.unnamed_op(block)?, 0);
        self.check_result_count(op, names.iter().map(|name| name.1 as usize).sum(), first.0.loc)?;
        for (name, count) in names {
            self.define(name, self.body.result(op, index), count)?;
            index += count as usize;
        }
        Ok(())
    }

    #[inline]
    fn check_result_count(&self, op: Op, named: usize, loc: Loc) -> Result<()> {
        let results = self.body.results(op).len();
        ensure!(named == results, at loc, "this op has {results} results, but {named} are named");
        Ok(())
    }

    /// What follows the names of the results.
    fn unnamed_op(&mut self, block: Block) -> Result<Op> {
        let op = match self.copy_template()? {
            Lookup::Copied(op) => op,
            lookup => self.read_by_syntax(block, matches!(lookup, Lookup::Repeated))?,
        };
        self.body.append(block, op);
        Ok(op)
    }

    #[inline(never)]
    fn read_by_syntax(&mut self, block: Block, is_repeated: bool) -> Result<Op> {
        let (loc, is_generic) = (self.loc(), self.at("\""));
        let mut state;
        let outcome = if let Some(hooks) = self.hooks
            && let Some(hooked) = hooks.op(self, block)?
        {
            state = hooked;
            Ok(())
        } else if is_generic {
            state = self.generic_name()?;
            self.generic_form(&mut state)
        } else {
            state = OpState::new(self.custom_name()?, loc);
            self.custom_form(&mut state)
        };
        outcome.map_err(
            |error| if error.loc().offset().is_some() { error } else { error.about(state.def.name).at(loc) },
        )?;
        let end = self.previous_end;
        let after = self.position;
        state.loc.spelled = self.trailing_location()?;
        if let (Some(hooks), Some(start)) = (self.hooks, loc.offset()) {
            hooks.witness(Seen::Op(start..self.position, after));
        }
        let op = self.body.create(&state);
        if is_repeated {
            self.make_template(op, end);
        }
        if let (Some(body), Some(skipped)) = (self.just_skipped.take(), &mut self.skipped) {
            skipped.push((op, body));
        }
        Ok(op)
    }

    /// `%name` or `%name:count`.
    #[inline(always)]
    fn result_name(&mut self) -> Result<(Use<'a>, u32)> {
        let (name, count) = (self.new_name()?, if self.eat(":") { self.integer()? } else { 1 });
        ensure!(count > 0, at name.loc, "a name must stand for at least one result");
        Ok((name, count))
    }

    fn custom_name(&mut self) -> Result<&'static OpDef> {
        let (loc, name) = (self.loc(), self.peek_word());
        if name.is_empty() {
            return Err(self.expected("an op"));
        }
        self.consume(name);
        self.find_op(name).ok_or_else(|| self.ctx.unknown_op(name).at(loc))
    }

    /// The op that a name in custom syntax stands for here.
    #[inline]
    pub fn find_op(&self, name: &[u8]) -> Option<&'static OpDef> {
        let ctx = self.ctx;
        let in_default_dialect = || {
            let mut full = SmallVec::<[u8; 48]>::new();
            [self.default_dialect.as_bytes(), b".", name].iter().for_each(|part| full.extend_from_slice(part));
            ctx.op_def(&full).filter(|_| !name.contains(&b'.'))
        };
        ctx.op_def(name).or_else(in_default_dialect)
    }

    /// What follows an op's name in its custom syntax.
    #[inline]
    pub fn custom_form(&mut self, state: &mut OpState) -> Result<()> {
        match (state.def.format(), &state.def.syntax) {
            (Some(format), _) => format.parse_op(self, state),
            (_, Syntax::Custom { parse, .. }) => parse(self, state).and_then(|()| state.check_shape()),
            _ => bail!("this op has only the generic form, with its name in quotes"),
        }
    }

    fn generic_name(&mut self) -> Result<OpState> {
        let (ctx, loc, name) = (self.ctx, self.loc(), self.string_bytes()?);
        if let Some(def) = ctx.op_def(&name) {
            return Ok(OpState::new(def, loc));
        }
        if !ctx.allows_unknown_op(&name) {
            return Err(ctx.unknown_op(&name).at(loc));
        }
        let mut state = OpState::new(&UNREGISTERED, loc);
        state.props[0] = Some(ctx.string(name));
        Ok(state)
    }

    /// `(operands)[successors] <properties> (regions) {attributes} : type`
    fn generic_form(&mut self, state: &mut OpState) -> Result<()> {
        let (ctx, uses) = (self.ctx, self.enclosed("(", ")", Self::operands)?);
        if self.at("[") {
            self.enclosed("[", "]", |p| p.separated(|p| p.successor().map(|block| state.successors.push(block))))?;
        }
        let properties = if self.at("<") { Some(self.enclosed("<", ">", Self::attr)?) } else { None };
        if self.at("(") {
            self.enclosed("(", ")", |p| {
                p.separated(|p| p.bare_region(state.def, &[]).map(|region| state.regions.push(region)))
            })?;
        }
        self.attr_dict(state)?;
        self.expect(":")?;
        let (loc, ty) = (self.loc(), self.ty()?);
        let Some((inputs, results)) = ty.as_function(ctx) else {
            bail!(at loc, "expected a function type, such as `(i32) -> ()`")
        };
        ensure!(inputs.len() == uses.len(), at loc, "there are {} operands, but {} types", uses.len(), inputs.len());
        state.operands = self.resolve_each(&uses, inputs)?;
        state.results = results.into();
        if state.def == &UNREGISTERED {
            state.props[1] = properties;
        } else if let Some(properties) = properties {
            let Some(entries) = properties.as_dictionary(ctx) else { bail!("the properties must be a dictionary") };
            // As in MLIR, a property that the op does not declare is dropped.
            entries
                .iter()
                .try_for_each(|&entry| state.set_prop(ctx, entry).map(drop))
                .map_err(|error| error.at(state.loc))?;
        }
        state.check_shape()
    }
}
