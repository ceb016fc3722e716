//! Symbols that lowered code needs, such as `malloc`. Each body asks for its own, and the merge keeps one of each.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_dialects::{func, llvm};

use super::Lowering;
use crate::func::{c_abi, callee_type};
use crate::names::{check_callee, disown_builtins};

/// A symbol to add to the module: a body that holds its op.
#[derive(Clone)]
pub struct Request {
    name: Name,
    body: Arc<Body>,
}

/// The requests of a module's bodies, without repeats, in the order in which they were first made.
#[derive(Default)]
pub struct Requests {
    seen: HashSet<Name>,
    bodies: Vec<Arc<Body>>,
}

impl Requests {
    /// Adds those of the next body.
    pub fn add(&mut self, requests: Vec<Request>) {
        self.bodies
            .extend(requests.into_iter().filter(|request| self.seen.insert(request.name)).map(|request| request.body));
    }

    /// Each holds one symbol.
    pub fn bodies(&self) -> impl Iterator<Item = &Body> {
        self.bodies.iter().map(|body| &**body)
    }
}

#[derive(Default)]
pub(super) struct Pending {
    current: Vec<Request>,
    /// Each symbol that this thread has built, last in a list of those that it needs in turn.
    built: HashMap<Name, Vec<Request>>,
}

impl Pending {
    pub fn take(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.current)
    }
}

impl Lowering<'_> {
    /// Adds a symbol to the module, once however many ask. `define` builds its op, which depends on nothing but `name`.
    pub fn request(&mut self, name: Name, define: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.requests.built.contains_key(&name) {
            let (outer, loc) = (self.requests.take(), std::mem::take(&mut self.loc));
            let holder = self.new_region(rappel_core::builtin::ModuleOp::DEF, &[], |cx, _| define(cx));
            let mut needed = std::mem::replace(&mut self.requests.current, outer);
            self.loc = loc;
            let (mut body, block) = (Body::default(), self.body.entry(holder?).unwrap_or_default());
            for op in self.body.ops(block) {
                let copy = body.copy_from(&self.body, op);
                body.append(Body::ROOT, copy);
            }
            needed.push(Request { name, body: Arc::new(body) });
            self.requests.built.insert(name, needed);
        }
        // A repeat does no harm, so only the latest requests are searched.
        if self.requests.current.iter().rev().take(8).all(|request| request.name != name) {
            self.requests.current.extend_from_slice(&self.requests.built[&name]);
        }
        Ok(())
    }

    /// Declares an external function, unless the module has it. It is an error if that has another type.
    pub fn declare_function(&mut self, name: &str, inputs: &[Type], result: Option<Type>) -> Result<Name> {
        let (ctx, symbol) = (self.ctx, self.ctx.name(name));
        let result = result.map_or(Ok(llvm::void(ctx)), |ty| self.convert(ty))?;
        let wanted = llvm::function(ctx, result, &self.convert_all(inputs)?, false);
        let Some(existing) = self.symbols.get(symbol) else {
            let define = |cx: &mut Self| {
                let body = cx.body.new_region();
                cx.effect(llvm::Func { sym_name: symbol, function_type: wanted, body, ..default() })
            };
            return self.request(symbol, define).map(|()| symbol);
        };
        check_callee(self, name, existing)?;
        if self.lowered_type_of(existing)? != Some(wanted) {
            let error = existing.error(format_args!(
                "lowered code calls `@{name}`, so it must be a function of type `{}`",
                ctx.show(wanted)
            ));
            return Err(error.note(self.loc, "this op needs it"));
        }
        Ok(symbol)
    }

    /// Calls a function of the C library or the runtime, and declares it. Narrow integers are extended as C's are,
    /// and a signless one counts as signed.
    pub fn call_external(&mut self, name: &str, arguments: &[Value], result: Option<Type>) -> Result<Option<Value>> {
        let inputs: Types = arguments.iter().map(|&argument| self.ty(argument)).collect();
        let callee = self.declare_function(name, &inputs, result)?;
        let arg_attrs = if name.starts_with("llvm.") { None } else { c_abi::with_extensions(self, &inputs, None) };
        let call = llvm::Call { callee: Some(callee), arguments, arg_attrs, ..default() };
        Ok(self.build(call, result.as_slice())?.first().copied())
    }

    pub(crate) fn lowered_type_of(&mut self, symbol: OpRef) -> Result<Option<Type>> {
        match symbol.is::<func::Func>() {
            true => callee_type(self, symbol).map(Some).map_err(|error| symbol.blame(error)),
            false => Ok(symbol.get::<llvm::Func>().map(|func| func.function_type)),
        }
    }

    /// Calls a private function that `fill` builds, given its arguments, when it is first needed. It gives the result.
    /// `name` must tell apart all that `fill` depends on.
    pub fn call_helper(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: Type,
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let callee = Some(self.helper(name, arguments, result, fill)?);
        self.emit_as(llvm::Call { callee, arguments, ..default() }, result)
    }

    /// The function that [`Lowering::call_helper`] calls.
    pub(crate) fn helper(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: Type,
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Name> {
        let (ctx, sym_name) = (self.ctx, self.unused_name(format!("rappel.{name}")));
        let types: Types = arguments.iter().map(|&argument| self.ty(argument)).collect();
        self.request(sym_name, |cx| {
            let inputs = cx.convert_all(&types)?;
            let body = cx.new_region(llvm::Func::DEF, &inputs, |cx, arguments| {
                let arguments = arguments
                    .iter()
                    .zip(&types)
                    .map(|(&value, &ty)| cx.as_type(value, ty))
                    .collect::<Result<Values>>()?;
                let value = Some(fill(cx, &arguments)?);
                cx.effect(llvm::Return { value })
            })?;
            let function_type = llvm::function(ctx, cx.convert(result)?, &inputs, false);
            let function = llvm::Func { sym_name, function_type, linkage: llvm::Linkage::Private, body, ..default() };
            let mut state = OpState::of(ctx, function, cx.loc);
            disown_builtins(cx, sym_name, &mut state)?;
            cx.build_state(&mut state).map(drop)
        })?;
        Ok(sym_name)
    }

    /// The address of a constant copy of `text`, with a null byte after it.
    pub fn global_string(&mut self, text: &[u8]) -> Result<Value> {
        // The name comes from the text, so that threads agree on it.
        let hash = |salt: u8| {
            let mut hasher = DefaultHasher::new();
            (salt, text).hash(&mut hasher);
            hasher.finish()
        };
        let (ctx, sym_name) = (self.ctx, self.unused_name(format!("rappel.string.{:016x}{:016x}", hash(0), hash(1))));
        self.request(sym_name, |cx| {
            let (ty, value) =
                (llvm::array(ctx, text.len() as u64 + 1, Type::I8), Some(ctx.string([text, &[0]].concat())));
            let initializer = cx.body.new_region();
            cx.effect(llvm::Global {
                sym_name,
                ty,
                value,
                is_constant: true,
                linkage: llvm::Linkage::Private,
                initializer,
                ..default()
            })
        })?;
        self.emit_as(llvm::AddressOf { symbol: sym_name }, self.pointer)
    }

    /// `name`, or else one like it that none of the module's symbols has.
    pub fn unused_name(&self, name: impl Into<String>) -> Name {
        let mut name = name.into();
        while self.symbols.get(self.ctx.name(&name)).is_some() {
            name.push('_');
        }
        self.ctx.name(name)
    }
}
