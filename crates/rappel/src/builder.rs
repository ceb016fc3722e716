//! Building IR with no text in between.

use rappel_core::build::Turn;
use rappel_core::prelude::*;
use rappel_dialects::{arith, build, func, llvm};

/// Puts ops into a module, at a position that it keeps. [`Build`] gives it constants, arithmetic and loops.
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
        let mut state = OpState::of(self.ctx, op, self.loc);
        state.results = results.into();
        self.insert(&state, self.block, self.before)
    }

    /// Builds an op whose one result has the type that its declaration implies.
    pub fn value<'o>(&mut self, op: impl Declared<'o>) -> Result<Value> {
        self.emit(op)
    }

    /// Builds an op with one result of this type.
    pub fn value_of<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Result<Value> {
        self.emit_as(op, ty)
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

    /// Builds a `func.func`, whose body `fill` makes as in [`Builder::region`]. It takes the place of a
    /// [declaration](Builder::declare_function) of the same name and type.
    pub fn function(
        &mut self,
        name: &str,
        inputs: &[Type],
        results: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<Op> {
        let (sym_name, function_type) = (self.ctx.name(name), self.ctx.function_type(inputs, results));
        let body = self.region(inputs, fill)?;
        if self.block == self.module.block()
            && let Some(&declaration) = self.symbols.get(&sym_name)
        {
            let declared = self.function_of_type(declaration, function_type)?;
            ensure!(self.module.top.entry(declared.body).is_none(), "`@{name}` is already defined");
            self.before =
                self.before.and_then(|op| if op == declaration { self.module.top.next_op(op) } else { Some(op) });
            self.module.top.unlink(declaration);
        }
        self.op(func::Func { sym_name, function_type, body, ..default() }, &[])
    }

    /// Declares an external `func.func` in the module, unless it has one of this name and type. Gives the name to call.
    pub fn declare_function(&mut self, name: &str, inputs: &[Type], results: &[Type]) -> Result<Name> {
        let (ctx, sym_name, function_type) = (self.ctx, self.ctx.name(name), self.ctx.function_type(inputs, results));
        if let Some(&existing) = self.symbols.get(&sym_name) {
            return self.function_of_type(existing, function_type).map(|_| sym_name);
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
            let sym_name = names.find(|name| !self.symbols.contains_key(name)).expect("the names never end");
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
        self.insert(&OpState::of(self.ctx, op, self.loc), block, self.module.top.first_op(block)).map(drop)
    }

    fn function_of_type(&self, symbol: Op, ty: Type) -> Result<func::Func> {
        let (ctx, op) = (self.ctx, self.module.top.op(self.ctx, symbol));
        op.get::<func::Func>().filter(|function| function.function_type == ty).ok_or_else(|| {
            let name = op.symbol_name().expect("it is among the symbols").text(ctx);
            Error::new(format_args!("`@{name}` is already something other than a function of type `{}`", ctx.show(ty)))
        })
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
        state.check(self.ctx, &self.module.top)?;
        for (index, group) in state.def.regions.iter().enumerate() {
            let regions = state.parts(self.ctx).region_group(index);
            let is_free = regions.iter().all(|&region| self.module.top.owner_of(region).is_none());
            ensure!(is_free, "{}: the region `{}` belongs to another op", state.def.name, group.name);
        }
        let (is_item, body) = (block == self.module.block(), &mut self.module.top);
        let op = body.create(state);
        body.insert_after(block, before.map_or(body.last_op(block), |next| body.previous_op(next)), op);
        self.symbols.extend(body.op(self.ctx, op).symbol_name().filter(|_| is_item).map(|name| (name, op)));
        Ok(op)
    }
}

impl<'a> Build<'a> for Builder<'a> {
    fn context(&self) -> &'a Context {
        self.ctx
    }

    fn ir(&self) -> &Body {
        &self.module.top
    }

    fn location(&self) -> Loc {
        self.loc
    }

    fn build_state(&mut self, state: &mut OpState) -> Result<Values> {
        self.insert(state, self.block, self.before).map(|op| self.results(op))
    }

    /// An `arith.constant`. If that cannot be built, the op that uses the value is refused.
    fn constant(&mut self, value: Attr) -> Value {
        self.emit(arith::Constant { value }).unwrap_or_default()
    }

    fn known_int(&self, value: Value) -> Option<i64> {
        build::known_int(self.ctx, &self.module.top, value)
    }

    fn unfolded(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
        build::unfolded(self, op, lhs, rhs)
    }

    fn loop_by(&mut self, range: [Value; 3], inits: &[Value], body: &mut Turn<Self>) -> Result<Values> {
        build::loop_by(self, |b, types, fill| b.region(types, fill), range, inits, body)
    }

    fn if_else(
        &mut self,
        condition: Value,
        types: &[Type],
        branch: &mut dyn FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        build::if_else(self, |b, types, fill| b.region(types, fill), condition, types, branch)
    }
}
