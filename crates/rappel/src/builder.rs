//! Building IR with no text in between.

use rappel_core::prelude::*;
use rappel_dialects::{func, llvm};

/// Puts ops into a module, at a position that it keeps.
///
/// ```
/// use rappel::dialects::{arith, func};
/// use rappel::prelude::*;
/// use rappel::{Builder, Compiler};
///
/// let compiler = Compiler::new();
/// let mut module = compiler.new_module("hello");
/// let mut builder = Builder::new(compiler.context(), &mut module);
/// builder.function("main", &[], &[Type::I32], |b, _| {
///     let text = b.global_string("Hello")?;
///     let puts = b.declare_function("puts", &[b.type_of(text)], &[Type::I32])?;
///     b.op(func::Call { callee: puts, arguments: &[text], ..default() }, &[Type::I32])?;
///     let zero = b.value(arith::Constant { value: b.context().int(Type::I32, 0) })?;
///     b.op(func::Return { values: &[zero] }, &[]).map(drop)
/// })?;
/// assert!(compiler.print(&module)?.contains("call @puts(%0) : (!llvm.ptr) -> i32"));
/// # Ok::<(), rappel::Diagnostic>(())
/// ```
pub struct Builder<'a> {
    ctx: &'a Context,
    module: &'a mut Module,
    block: Block,
    /// The op that new ones go before, if they do not go at the end.
    before: Option<Op>,
    loc: Loc,
    symbols: HashMap<Name, Op>,
    strings: HashMap<Attr, Name>,
}

impl<'a> Builder<'a> {
    /// A builder at the end of the module. `ctx` is the [compiler's](crate::Compiler::context), which a [pass](crate::Pass) is given.
    pub fn new(ctx: &'a Context, module: &'a mut Module) -> Self {
        let block = module.block();
        let symbols = module.root(ctx).children().filter_map(|op| Some((op.symbol_name()?, op.id))).collect();
        Self { ctx, module, block, before: None, loc: Loc::UNKNOWN, symbols, strings: HashMap::new() }
    }

    /// Where types and attributes are made.
    pub fn context(&self) -> &'a Context {
        self.ctx
    }

    /// The module's ops, to read or to edit.
    pub fn body(&mut self) -> &mut Body {
        &mut self.module.top
    }

    /// The type of a value of the module.
    pub fn type_of(&self, value: Value) -> Type {
        self.module.top.ty(value)
    }

    /// The results of an op of the module.
    pub fn results(&self, op: Op) -> Values {
        self.module.top.results(op).collect()
    }

    /// Moves to the end of a block.
    pub fn at_end(&mut self, block: Block) -> &mut Self {
        (self.block, self.before) = (block, None);
        self
    }

    /// Moves to just before an op.
    pub fn before(&mut self, op: Op) -> Result<&mut Self> {
        let block = (op.index() < self.module.top.op_count()).then(|| self.module.top.block_of(op));
        let Some(block) = block.flatten() else { bail!("the op is in no block") };
        (self.block, self.before) = (block, Some(op));
        Ok(self)
    }

    /// Gives the ops built from now on this place in your own source.
    pub fn locate(&mut self, file: &str, line: u32, column: u32) -> &mut Self {
        self.loc.spelled = Some(self.ctx.file_location(self.ctx.name(file), line, column));
        self
    }

    /// Builds an op with these result types.
    pub fn op<'o>(&mut self, op: impl Declared<'o>, results: &[Type]) -> Result<Op> {
        let mut state = self.state_of(op)?;
        state.results = results.into();
        self.insert(&state, self.block, self.before)
    }

    /// Builds an op whose one result has the type that its declaration implies.
    pub fn value<'o>(&mut self, op: impl Declared<'o>) -> Result<Value> {
        let mut state = self.state_of(op)?;
        let is_inferred = state.infer_results(self.ctx, &self.module.top) && state.results.len() == 1;
        ensure!(is_inferred, "{} does not imply one result type: give its types", state.def.name);
        self.insert(&state, self.block, self.before).map(|op| self.module.top.result(op, 0))
    }

    /// Builds an op with one result of this type.
    pub fn value_of<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Result<Value> {
        self.op(op, &[ty]).map(|op| self.module.top.result(op, 0))
    }

    /// Makes a region for an op that is built next. `fill` starts in its first block, and is given that block's arguments.
    pub fn region(
        &mut self,
        arguments: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<Region> {
        let (region, entry) = self.module.top.new_region_with_block(arguments, self.loc);
        let (position, values) = ((self.block, self.before), Values::from_slice(self.module.top.arguments(entry)));
        let filled = fill(self.at_end(entry), &values);
        (self.block, self.before) = position;
        filled.map(|()| region)
    }

    /// Adds a block to the region that the builder is in, and gives it with its arguments.
    pub fn block(&mut self, arguments: &[Type]) -> Result<(Block, Values)> {
        self.check_position()?;
        let body = &mut self.module.top;
        let Some(region) = body.region_of(self.block) else { bail!("the builder is in no region") };
        let block = body.new_block();
        body.append_block(region, block);
        Ok((block, arguments.iter().map(|&ty| body.add_argument(block, ty, self.loc)).collect()))
    }

    /// Builds a `func.func`, whose body `fill` makes as in [`Builder::region`].
    pub fn function(
        &mut self,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<Op> {
        let (sym_name, function_type) = (self.ctx.name(name), self.ctx.function_type(inputs, results));
        let body = self.region(inputs, fill)?;
        self.op(func::Func { sym_name, function_type, body, ..default() }, &[])
    }

    /// Declares an external `func.func` in the module, unless it has one of this name and type. Gives the name to call.
    pub fn declare_function(&mut self, name: &str, inputs: &[Type], results: &[Type]) -> Result<Name> {
        let (ctx, sym_name, function_type) = (self.ctx, self.ctx.name(name), self.ctx.function_type(inputs, results));
        if let Some(&existing) = self.symbols.get(&sym_name) {
            let is_same =
                self.module.top.op(ctx, existing).get::<func::Func>().is_some_and(|f| f.function_type == function_type);
            ensure!(
                is_same,
                "`@{name}` is already something other than a function of type `{}`",
                ctx.show(function_type)
            );
            return Ok(sym_name);
        }
        let (sym_visibility, body) = (Some(ctx.name("private")), self.module.top.new_region());
        self.add_symbol(func::Func { sym_name, function_type, sym_visibility, body, ..default() }).map(|()| sym_name)
    }

    /// The address of a constant copy of `text`, with a null byte after it. Equal texts share one global.
    pub fn global_string(&mut self, text: impl AsRef<[u8]>) -> Result<Value> {
        let (ctx, bytes) = (self.ctx, [text.as_ref(), &[0]].concat());
        let value = ctx.string(&bytes);
        if !self.strings.contains_key(&value) {
            let mut names = (self.strings.len()..).map(|number| ctx.name(format!("string.{number}")));
            let sym_name = names.find(|name| !self.symbols.contains_key(name)).unwrap_or_default();
            let (ty, initializer) = (llvm::array(ctx, bytes.len() as u64, Type::I8), self.module.top.new_region());
            let linkage = llvm::Linkage::Private;
            self.add_symbol(llvm::Global {
                sym_name,
                ty,
                value: Some(value),
                is_constant: true,
                linkage,
                initializer,
                ..default()
            })?;
            self.strings.insert(value, sym_name);
        }
        self.value_of(llvm::AddressOf { symbol: self.strings[&value] }, llvm::pointer(ctx, 0))
    }

    fn add_symbol<'o>(&mut self, op: impl Declared<'o>) -> Result<()> {
        let block = self.module.block();
        self.insert(&self.state_of(op)?, block, self.module.top.first_op(block)).map(drop)
    }

    fn state_of<'o>(&self, op: impl Declared<'o>) -> Result<OpState> {
        let (state, body) = (OpState::of(self.ctx, op, self.loc), &self.module.top);
        let is_complete = state.operands.iter().all(|value| value.index() < body.value_count())
            && state.successors.iter().all(|block| block.index() < body.block_count())
            && state
                .regions
                .iter()
                .all(|&region| region.index() < body.region_count() && body.owner_of(region).is_none());
        ensure!(
            is_complete,
            "{}: an operand, successor or region is missing, or is not this module's to give",
            state.def.name
        );
        for (field, value) in state.def.attrs.iter().zip(&state.props) {
            value.map_or(Ok(()), |value| field.check(self.ctx, value)).map_err(|error| error.about(state.def.name))?;
        }
        Ok(state)
    }

    fn check_position(&self) -> Result<()> {
        let body = &self.module.top;
        let is_still_there = self.before.is_none_or(|next| body.block_of(next) == Some(self.block));
        ensure!(self.block.index() < body.block_count(), "the builder is not in a block of this module");
        ensure!(is_still_there, "the op that the builder is before has left its block");
        Ok(())
    }

    fn insert(&mut self, state: &OpState, block: Block, before: Option<Op>) -> Result<Op> {
        self.check_position()?;
        state.check_shape().map_err(|error| error.about(state.def.name))?;
        let (is_item, body) = (block == self.module.block(), &mut self.module.top);
        let op = body.create(state);
        body.insert_after(block, before.map_or(body.last_op(block), |next| body.previous_op(next)), op);
        self.symbols.extend(body.op(self.ctx, op).symbol_name().filter(|_| is_item).map(|name| (name, op)));
        Ok(op)
    }
}
