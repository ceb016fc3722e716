//! From a function-like op to an `llvm.func`.

use rappel_dialects::llvm::{self, Linkage, ModRef};

use super::c_abi;
use super::calls::IsBare;
use super::convention::{Convention, Passing, gather};
use super::wrappers::{body_that_calls_c, c_wrapper};
use crate::memref::descriptors::is_unranked;
use crate::names::disown_builtins;
use crate::prelude::*;

/// What lowering needs to know of a function, whichever op it is.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct FunctionLike<'a> {
    pub name: Name,
    pub inputs: &'a [Type],
    pub results: &'a [Type],
    pub visibility: Option<Name>,
    pub arg_attrs: Option<Attr>,
    pub res_attrs: Option<Attr>,
    pub no_inline: bool,
    /// The dictionary of undeclared attributes. The `llvm.func` gets them, but for those that steer the lowering.
    pub attrs: Option<Attr>,
    /// Empty for a declaration.
    pub body: Region,
}

impl<'a> FunctionLike<'a> {
    /// Reads an op that names its attributes as `func.func` does, and has one region.
    pub fn of(ctx: &'a Context, op: OpRef) -> Self {
        let (inputs, results) =
            op.attr("function_type").and_then(|ty| ty.as_type()?.as_function(ctx)).unwrap_or_default();
        Self {
            name: op.symbol_name().unwrap_or_default(),
            inputs,
            results,
            visibility: op.attr("sym_visibility").and_then(Attr::as_string),
            arg_attrs: op.attr("arg_attrs"),
            res_attrs: op.attr("res_attrs"),
            no_inline: op.attr("no_inline").is_some(),
            attrs: op.body.attrs(op.id),
            body: op.regions().first().copied().unwrap_or_default(),
        }
    }

    pub(super) fn attr(&self, ctx: &Context, name: &str) -> Option<Attr> {
        self.attrs?.entry(ctx, name)
    }
}

impl Lowering<'_> {
    /// Replaces the op in hand by an `llvm.func`, and by its C wrapper if it is to have one.
    pub fn lower_function(&mut self, function: FunctionLike) -> Result<Outcome> {
        let (ctx, convention) = (self.ctx, Convention::new(self, function));
        let function_type = convention.function_type(self)?;
        let is_defined = self.body.entry(function.body).is_some();
        let linkage = match function.attr(ctx, "llvm.linkage").map(|attr| Linkage::from_attr(ctx, attr)) {
            Some(None) => bail!("`llvm.linkage` must be an attribute such as `#llvm.linkage<internal>`"),
            linkage => linkage.flatten().unwrap_or(Linkage::External),
        };
        ensure!(
            is_defined || linkage.suits_declaration(),
            "a function without a body cannot have `{}` linkage",
            linkage.keyword()
        );
        let reads_nothing = function.attr(ctx, "llvm.readnone");
        ensure!(reads_nothing.is_none_or(|attr| attr == Attr::UNIT), "`llvm.readnone` takes no value");
        let asks_for_wrapper = function.attr(ctx, "llvm.emit_c_interface").is_some();
        ensure!(!(asks_for_wrapper && convention.is_variadic), "a variadic function cannot have a C wrapper");
        let is_supplied = || self.options.host.as_ref().is_some_and(|host| host.supplies(function.name.bytes(ctx)));
        let has_wrapper = (asks_for_wrapper || self.options.c_interface)
            && !convention.is_bare
            && !convention.is_variadic
            && (is_defined || !is_supplied());

        let res_attrs = if is_defined {
            c_abi::for_results(self, function.results, function.res_attrs)
        } else {
            function.res_attrs
        };
        let mut lowered = llvm::Func {
            sym_name: function.name,
            function_type,
            sym_visibility: function.visibility,
            arg_attrs: convention.lowered_arg_attrs(self, function.arg_attrs)?,
            res_attrs: convention.lowered_res_attrs(self, res_attrs)?,
            linkage,
            no_inline: function.no_inline,
            memory_effects: reads_nothing
                .filter(|_| !passes_through_memory(self, &convention))
                .map(|_| no_memory_effects(ctx)),
            body: function.body,
            ..default()
        };
        if is_defined {
            lower_body(self, &convention, function_type)?;
        } else if has_wrapper {
            // The debug information of a declaration does not fit a function that has a body.
            self.loc.spelled = None;
            (lowered.body, lowered.linkage) = (body_that_calls_c(self, &convention, function_type)?, Linkage::Private);
        }
        define_function(self, lowered, function.attrs)?;
        if has_wrapper {
            // A function's debug scope is its own.
            self.loc.spelled = None;
            c_wrapper(self, &convention, is_defined)?;
        }
        Ok(Outcome::Replaced)
    }
}

pub(super) fn define_function(cx: &mut Lowering, function: llvm::Func, attrs: Option<Attr>) -> Result<()> {
    let (ctx, mut state) = (cx.ctx, OpState::of(cx.ctx, function, cx.loc));
    let steers = |entry: &NamedAttr| {
        ["llvm.linkage", "llvm.readnone", "func.varargs"].iter().any(|name| entry.name.is(ctx, name))
    };
    let entries = attrs.and_then(|attrs| attrs.as_dictionary(ctx)).unwrap_or_default();
    state.add_attrs(ctx, &entries.iter().copied().filter(|entry| !steers(entry)).collect::<SmallVec<[_; 4]>>())?;
    if cx.body.entry(function.body).is_some() {
        disown_builtins(cx, function.sym_name, &mut state)?;
    }
    cx.build_state(&mut state).map(drop)
}

fn lower_body(cx: &mut Lowering, convention: &Convention, function_type: Type) -> Result<()> {
    let is_bare = cx.module_fact(|_| IsBare::default());
    let was_bare = is_bare.0.replace(convention.is_bare);
    let mut types = function_type.get::<llvm::Function>(cx.ctx).unwrap_or_default().inputs.iter();
    let outcome = cx.lower_region(convention.function.body, llvm::Func::DEF, |cx| {
        let entry = cx.block();
        for (index, (argument, loc)) in cx.take_arguments(entry).into_iter().enumerate() {
            let count = convention.parameter_types(cx, index)?.len();
            let passed: Values = types.by_ref().take(count).map(|&ty| cx.body.add_argument(entry, ty, loc)).collect();
            let value = match convention.passing(cx, index)? {
                Passing::Direct => gather(cx, cx.ty(argument), &mut passed.into_iter())?,
                Passing::BarePointer => cx.memref_at(cx.ty(argument), passed[0])?,
                Passing::InMemory => cx.load(passed[0], cx.ty(argument))?,
            };
            cx.bind(argument, value)?;
        }
        Ok(())
    });
    is_bare.0.set(was_bare);
    outcome
}

/// Whether the convention itself takes memory, whatever the function's ops do.
fn passes_through_memory(cx: &mut Lowering, convention: &Convention) -> bool {
    let FunctionLike { inputs, results, .. } = convention.function;
    inputs.iter().chain(results).any(|&ty| is_unranked(cx.ctx, ty))
        || (0..inputs.len()).any(|index| convention.passing(cx, index).is_ok_and(|way| way == Passing::InMemory))
}

fn no_memory_effects(ctx: &Context) -> Attr {
    let none = ModRef::None;
    llvm::MemoryEffects {
        other: none,
        arg_mem: none,
        inaccessible_mem: none,
        errno_mem: none,
        target_mem0: none,
        target_mem1: none,
    }
    .intern(ctx)
}
