//! What a hook works with.

use std::any::Any;
use std::cell::Cell;

use rappel_core::prelude::*;

use super::{Buffers, Caches, Exporter};
use crate::types::TypeCache;
use crate::{Amendment, debug_info, ll, metadata};

/// A short list of LLVM values, on the stack.
pub type Operands = SmallVec<[ll::Value; 8]>;

/// The export of one body, at the op in hand.
pub struct Export<'a> {
    /// MLIR's types and attributes.
    pub ctx: &'a Context,
    /// The body that holds the op.
    pub body: &'a Body,
    /// The op in hand.
    pub op: OpRef<'a>,
    /// LLVM's types, constants and metadata, and the data layout.
    pub llvm: &'a ll::Context,
    /// Where instructions go.
    pub function: &'a mut ll::Function,
    /// Where globals, named metadata, module flags and requests for declarations go.
    pub fragment: &'a mut ll::Fragment,
    /// The variable that the op in hand defines, which the sink gets after the op's attributes have amended it.
    pub variable: Option<ll::Variable>,
    pub(crate) exporter: &'a Exporter<'a>,
    pub(crate) caches: &'a mut Caches,
    pub(crate) lent: &'a mut Vec<Attr>,
    /// How many of the fragment's module flags are of other bodies, which only happen to share it.
    foreign_flags: usize,
    /// All the module's fragments, while its own op is in hand.
    earlier: &'a [ll::Fragment],
    /// Whether `function` is one that the module gets, and not just a place for the instructions of a constant.
    pub(crate) keeps_function: bool,
    /// How many regions are being exported.
    pub(super) depth: u32,
    /// Dominance does not hold in a block that nothing reaches, so a value there may have no definition yet.
    pub(crate) is_in_dead_code: bool,
    /// Within an outlined function: the bindings that it replaced.
    pub(super) replaced: Option<Vec<(Value, Option<ll::Value>)>>,
    /// An instruction that the sink has refused, with the id of its function, while the op that makes it is sought.
    sought: Option<(u32, ll::Inst)>,
    has_missed_value: Cell<bool>,
    states: Vec<Box<dyn Any>>,
}

/// What the values and blocks of one body have become.
#[derive(Default)]
pub(super) struct Maps {
    pub values: Vec<Option<ll::Value>>,
    pub blocks: Vec<Option<ll::Block>>,
    pub is_ordered: Vec<bool>,
}

impl Maps {
    pub fn cover(&mut self, body: &Body) {
        self.values.resize(body.value_count().max(self.values.len()), None);
        self.blocks.resize(body.block_count().max(self.blocks.len()), None);
        self.is_ordered.resize(self.blocks.len(), false);
    }
}

impl<'a> Export<'a> {
    pub(super) fn new(
        exporter: &'a Exporter,
        buffers: &'a mut Buffers,
        op: OpRef<'a>,
        earlier: &'a [ll::Fragment],
    ) -> Self {
        let Buffers { function, fragment, lent, caches } = buffers;
        let (foreign_flags, maps) = (fragment.module_flag_keys().len(), &mut caches.maps[0]);
        maps.values.clear();
        maps.blocks.clear();
        maps.cover(op.body);
        Self {
            ctx: op.ctx,
            body: op.body,
            op,
            llvm: &exporter.llvm,
            function,
            foreign_flags,
            fragment,
            variable: None,
            exporter,
            caches,
            lent,
            earlier,
            keeps_function: false,
            depth: 0,
            is_in_dead_code: false,
            replaced: None,
            sought: None,
            has_missed_value: Cell::new(false),
            states: Vec::new(),
        }
    }

    /// Exports an op that is directly in the module, or the module itself.
    pub(super) fn item(&mut self, id: Op, sink: &mut impl ll::Sink) -> Result<()> {
        let function_count = self.caches.function_count;
        self.convert_item(id)?;
        // The sink can have the memory of a huge function's map.
        if self.caches.maps[0].values.len() > 1 << 16 && self.body.next_op(id).is_none() {
            self.caches.maps[0] = Maps::default();
        }
        if !self.keeps_function && self.function.last_inst().is_some() {
            return Err(self.op.error("this computes outside any function"));
        }
        if let Some(variable) = self.variable.take() {
            self.fragment.add_variable(variable);
        }
        let own = self.keeps_function.then_some(&*self.function);
        let Err((refusal, function)) = self.fragment.hand_over(self.llvm, own, sink) else { return Ok(()) };
        // Instructions do not know their ops. So the item is exported again, as far as the op that makes this one.
        (self.sought, self.caches.function_count) = (function.zip(refusal.instruction), function_count);
        self.caches.maps[0].cover(self.body);
        let culprit = self.sought.and_then(|_| self.convert_item(id).err()).map(|found| found.loc());
        Err(Error::new(refusal.reason).at(culprit.unwrap_or(self.op.at(id).loc())))
    }

    fn convert_item(&mut self, id: Op) -> Result<()> {
        self.discard_function();
        self.caches.debug.start_item();
        self.caches.intrinsics.used = None;
        self.convert(id)
    }

    /// Takes an op of the body in hand through its hooks.
    pub fn convert(&mut self, id: Op) -> Result<()> {
        let op = self.op.at(id);
        self.op = op;
        self.convert_and_amend(op).map_err(|error| op.blame(error))
    }

    fn convert_and_amend(&mut self, op: OpRef<'a>) -> Result<()> {
        let hooks = self.exporter.hooks;
        let Some(hook) = hooks.converter(op.def()) else { return Err(no_hook(op)) };
        let first = self.function.next_inst().0;
        self.caches.validator.check(self.exporter.symbols, self.llvm, op)?;
        if self.keeps_function {
            debug_info::locate(self)?;
        }
        hook(self)?;
        if let Some((function, inst)) = self.sought {
            ensure!(function != self.function.id() || !(first..self.function.next_inst().0).contains(&inst.0), "found");
        }
        metadata::annotate(self)?;
        ensure!(!self.has_missed_value.get(), "an operand has no value in the LLVM function that this op went into");
        for &attribute in op.discardable_attrs() {
            if let Some(amend) = hooks.amender(attribute.name.bytes(self.ctx)) {
                amend(self, Amendment { attribute, instructions: first..self.function.next_inst().0 })?;
            }
        }
        Ok(())
    }

    /// Whether the op in hand is the module that is being exported.
    pub fn is_root(&self) -> bool {
        std::ptr::eq(self.body, &self.exporter.module.top) && self.op.id == self.exporter.module.op
    }

    /// The module's op of this name, if it has one. In a pipeline that lowers on the way, that is the op before
    /// lowering, unless it has a substitute, and a function has no body there.
    pub fn lookup(&self, name: Name) -> Option<OpRef<'a>> {
        self.exporter.substitutes.get(&name).copied().or_else(|| self.exporter.symbols.get(name))
    }

    /// The module that is being exported.
    pub fn root(&self) -> OpRef<'a> {
        self.exporter.symbols.root()
    }

    /// The LLVM type for a type of the llvm dialect, or for a built-in one that LLVM has.
    #[inline]
    pub fn ty(&mut self, ty: Type) -> Result<ll::Type> {
        self.caches.types.convert(self.ctx, self.llvm, ty)
    }

    /// The type of the result of the op in hand, or void.
    #[inline]
    pub fn result_type(&mut self) -> Result<ll::Type> {
        self.op.result_types().first().map_or(Ok(ll::Type::VOID), |&ty| self.ty(ty))
    }

    /// What a value has become. If it has no value in this function, the op in hand fails.
    #[inline]
    pub fn value(&self, value: Value) -> ll::Value {
        match self.caches.maps[0].values.get(value.index()) {
            Some(&Some(ll::Value::Local { function, .. })) if function != self.function.id() => self.missed(value),
            Some(&Some(known)) => known,
            _ => self.missed(value),
        }
    }

    #[cold]
    fn missed(&self, value: Value) -> ll::Value {
        let ty = TypeCache::default().convert(self.ctx, self.llvm, self.body.ty(value));
        self.has_missed_value.set(self.has_missed_value.get() || !self.is_in_dead_code || ty.is_err());
        ll::Value::Poison(ty.unwrap_or(ll::Type::I8))
    }

    /// What each of these values has become.
    #[inline]
    pub fn values(&self, values: &[Value]) -> Operands {
        let mut exported = Operands::new();
        values.iter().for_each(|&value| exported.push(self.value(value)));
        exported
    }

    /// Says what a value has become.
    #[inline]
    pub fn bind(&mut self, value: Value, exported: ll::Value) {
        let old = self.caches.maps[0].values[value.index()].replace(exported);
        if let Some(replaced) = &mut self.replaced {
            replaced.push((value, old));
        }
    }

    /// Binds the result of the op in hand, if it has one.
    #[inline]
    pub fn set_result(&mut self, exported: ll::Value) {
        if let Some(result) = self.body.results(self.op.id).next() {
            self.bind(result, exported);
        }
    }

    /// Makes one instruction that takes all the operands of the op in hand, and gives its result.
    #[inline]
    pub fn emit(&mut self, operation: ll::Operation, flags: ll::Flags) -> Result<()> {
        match *self.op.operands() {
            [only] => self.emit_with(operation, flags, &[self.value(only)]),
            [lhs, rhs] => self.emit_with(operation, flags, &[self.value(lhs), self.value(rhs)]),
            ref operands => self.emit_with(operation, flags, &self.values(operands)),
        }
    }

    /// As [`Export::emit`], with other operands.
    pub fn emit_with(&mut self, operation: ll::Operation, flags: ll::Flags, operands: &[ll::Value]) -> Result<()> {
        let ty = self.result_type()?;
        let result = self.function.push(operation, flags, ty, operands);
        self.set_result(result);
        Ok(())
    }

    /// The LLVM name of a symbol. The address of a function is [`ll::Context::function_address`] of it.
    pub fn symbol(&mut self, name: Name) -> Result<ll::Symbol> {
        if let Some(&symbol) = self.caches.symbols.get(&name) {
            return Ok(symbol);
        }
        let symbol = self.llvm.symbol(spellable(self.ctx, name)?);
        // A mistake in the global is told where that is exported.
        if let Some(global) = self.lookup(name)
            && let Ok(declaration) = crate::ops::declaration(self, global)
        {
            symbol.declare(self.llvm, declaration);
        }
        self.caches.symbols.insert(name, symbol);
        Ok(symbol)
    }

    /// The same string as LLVM's model holds it.
    pub fn string(&self, text: Name) -> ll::Str {
        if text == Name::EMPTY { ll::Str::default() } else { self.llvm.string(text.bytes(self.ctx)) }
    }

    /// The address of a function that the module will declare, unless it has one of that name.
    pub fn declare(&mut self, name: ll::Symbol, signature: ll::Type) -> ll::Value {
        self.fragment.request_function(name, signature, ll::Attributes::NONE);
        self.llvm.function_address(name)
    }

    /// Declares the intrinsic that takes these arguments, under the name that its overloaded types give it.
    pub fn intrinsic(
        &mut self,
        name: &str,
        overloads: &[ll::Type],
        result: ll::Type,
        arguments: &[ll::Value],
    ) -> ll::Value {
        let parameters: SmallVec<[_; 8]> = arguments.iter().map(|argument| argument.ty()).collect();
        self.declare(self.llvm.intrinsic(name, overloads), self.llvm.function_type(result, &parameters, false))
    }

    /// Declares an intrinsic and calls it.
    pub fn call_intrinsic(
        &mut self,
        name: &str,
        overloads: &[ll::Type],
        result: ll::Type,
        arguments: &[ll::Value],
    ) -> ll::Value {
        let callee = self.intrinsic(name, overloads, result, arguments);
        self.function.call(ll::Call::new(callee, arguments, result))
    }

    /// Fails if code is being made for a machine that is none of these. `what` is the subject of the message.
    ///
    /// LLVM IR that is only written may get its target later.
    pub fn require_architecture(&self, architectures: &[ll::Arch], what: impl std::fmt::Display) -> Result<()> {
        let ll::Target { triple, purpose, .. } = &self.llvm.target;
        ensure!(
            !purpose.is_for_code() || architectures.contains(&triple.arch),
            "{what} is not for the target {triple}"
        );
        Ok(())
    }

    /// Whether the module has a flag with this key. Only the module op's hooks see those of other items.
    pub fn has_module_flag(&self, key: &str) -> bool {
        let key = self.llvm.string(key);
        let earlier = self.earlier.iter().flat_map(ll::Fragment::module_flag_keys);
        self.fragment.module_flag_keys().skip(self.foreign_flags).chain(earlier).any(|known| known == key)
    }

    /// Runs `work` with `state` on the stack, for the hooks of nested ops to find. Gives the state back.
    pub fn with_state<S: 'static>(&mut self, state: S, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<S> {
        self.states.push(Box::new(state));
        let outcome = work(self);
        let state = self.states.pop().and_then(|state| state.downcast().ok());
        outcome.map(|()| *state.expect("only this function changes the stack"))
    }

    /// The innermost state of this type on the stack.
    pub fn state<S: 'static>(&mut self) -> Option<&mut S> {
        self.states.iter_mut().rev().find_map(|state| state.downcast_mut())
    }
}

/// The bytes of a name, if LLVM IR can spell it.
pub(crate) fn spellable(ctx: &Context, name: Name) -> Result<&[u8]> {
    let bytes = name.bytes(ctx);
    ensure!(!bytes.contains(&0), "LLVM IR cannot spell the name `{}`, which holds a zero byte", ctx.show(name));
    Ok(bytes)
}

#[cold]
fn no_hook(op: OpRef) -> Error {
    let name = op.name();
    let dialect = name.split('.').next().unwrap_or_default();
    Error::new(format_args!(
        "this op cannot be exported to LLVM IR: lower it to the llvm dialect first, or register a hook for it \
         among the `{dialect}` dialect's export hooks"
    ))
}
