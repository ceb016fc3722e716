//! Taking memrefs out of functions' results.

use rappel_core::prelude::*;
use rappel_dialects::{func, memref};
use rappel_passes::Rewriter;
use rappel_passes::manager::{Pass, PassContext, PassOption};

use crate::build::ops_where;

const MARKS: PassOption<bool> =
    PassOption::new("add-result-attr", "false", "Marks each new argument `bufferize.result`");
const HOISTS_STATIC: PassOption<bool> =
    PassOption::new("hoist-static-allocs", "false", "Uses the new argument in place of a returned allocation");
const HOISTS_DYNAMIC: PassOption<bool> =
    PassOption::new("hoist-dynamic-allocs", "false", "The same, where its sizes are the function's arguments");
const CHANGES_PUBLIC: PassOption<bool> =
    PassOption::new("modify-public-functions", "false", "Changes public functions too");

pub const DROP_EQUIVALENT: Pass = Pass::on_module(
    "drop-equivalent-buffer-results",
    "Drops a private function's results that are its memref arguments",
    |cx, module| for_each_function(cx, module, false, drop_equivalent),
);

pub const TO_OUT_PARAMS: Pass =
    Pass::on_module("buffer-results-to-out-params", "Turns memref results into arguments", |cx, module| {
        for_each_function(cx, module, cx.option(&CHANGES_PUBLIC)?, to_out_params)
    })
    .with_options(&[&MARKS, &HOISTS_STATIC, &HOISTS_DYNAMIC, &CHANGES_PUBLIC]);

/// A function that has a body, and that is named by nothing but calls.
struct Function {
    op: Op,
    entry: Block,
    returns: Vec<Op>,
    calls: Vec<Op>,
}

type Change = fn(&PassContext, &mut Rewriter, &Function) -> Result<()>;

/// Callees come first, so that a result that is handed up through several functions leaves them all.
fn for_each_function(cx: &PassContext, module: &mut Module, takes_public: bool, change: Change) -> Result<()> {
    let mut rw = Rewriter::new(cx.ctx, &mut module.top);
    for table in ops_where(cx.ctx, rw.body(), |op| op.has(Trait::SymbolTable)) {
        let References { mut calls, mentioned, mut callees } = References::within(rw.at(table));
        let mut pending: Vec<_> =
            rw.at(table).children().filter_map(OpRef::symbol_name).map(|name| (name, None)).collect();
        while let Some((name, ready)) = pending.pop() {
            let Some(op) = ready else {
                if let Some((op, own)) = callees.remove(&name) {
                    pending.push((name, Some(op)));
                    pending.extend(own.into_iter().map(|callee| (callee, None)));
                }
                continue;
            };
            let func::Func { body, sym_visibility, .. } = rw.at(op).view();
            let is_open = sym_visibility.is_none_or(|word| word.is(cx.ctx, "public")) && !takes_public;
            let Some(entry) = rw.body().entry(body).filter(|_| !is_open && !mentioned.contains(&name)) else {
                continue;
            };
            let returns = rw.at(op).children().filter(|last| last.is::<func::Return>()).map(|last| last.id).collect();
            let function = Function { op, entry, returns, calls: calls.remove(&name).unwrap_or_default() };
            change(cx, rw.take(op), &function)?;
        }
    }
    Ok(())
}

/// How the ops of one symbol table name its symbols.
#[derive(Default)]
struct References {
    calls: HashMap<Name, Vec<Op>>,
    /// The symbols that anything but a call names.
    mentioned: HashSet<Name>,
    /// Each function, with those that it calls.
    callees: HashMap<Name, (Op, Vec<Name>)>,
}

impl References {
    fn within(table: OpRef) -> Self {
        let mut references = Self::default();
        for item in table.children().filter(|item| !item.has(Trait::SymbolTable)) {
            let (mut pending, mut called) = (vec![item], Vec::new());
            while let Some(op) = pending.pop() {
                pending.extend(op.children().filter(|inner| !inner.has(Trait::SymbolTable)));
                let attrs =
                    op.props().iter().flatten().copied().chain(op.discardable_attrs().iter().map(|attr| attr.value));
                let callee = op.get::<func::Call>().and_then(|_| op.attr("callee")?.as_flat_symbol(op.ctx));
                let names = attrs.filter_map(|attr| attr.as_flat_symbol(op.ctx));
                references.mentioned.extend(names.filter(|&name| Some(name) != callee));
                if let Some(callee) = callee {
                    references.calls.entry(callee).or_default().push(op.id);
                    called.push(callee);
                }
            }
            references.callees.extend(item.get::<func::Func>().map(|function| (function.sym_name, (item.id, called))));
        }
        references
    }
}

impl Function {
    fn result_types(&self, rw: &Rewriter) -> Types {
        rw.at(self.op).view::<func::Func>().signature(rw.ctx).1.into()
    }

    /// What every return gives at a position, as `see` takes it.
    fn returned(&self, rw: &Rewriter, position: usize, see: impl Fn(Value) -> Value) -> Option<Value> {
        let mut values = self.returns.iter().map(|&last| see(rw.body().operands(last)[position]));
        values.next().filter(|&first| values.all(|other| other == first))
    }

    fn argument_position(&self, rw: &Rewriter, value: Value) -> Option<usize> {
        rw.body().arguments(self.entry).iter().position(|&argument| argument == value)
    }

    /// Leaves the function with the results that `keep` is true of, and the arguments that its first block now has.
    /// The new ones take the attributes of the results that go, and `mark`.
    fn retain_results(&self, rw: &mut Rewriter, keep: &[bool], mark: Option<NamedAttr>) {
        let (ctx, old) = (rw.ctx, rw.at(self.op).view::<func::Func>());
        let inputs: Types = rw.body().arguments(self.entry).iter().map(|&argument| rw.ty(argument)).collect();
        let (old_inputs, results) = old.function_type.as_function(ctx).unwrap_or_default();
        let none = ctx.dictionary(&mut []);
        let list = |attrs: Option<Attr>, count| {
            attrs.and_then(|attrs| attrs.as_array(ctx)).map_or(vec![none; count], Vec::from)
        };
        let (mut arg_attrs, res_attrs) = (list(old.arg_attrs, old_inputs.len()), list(old.res_attrs, results.len()));
        for (attrs, _) in res_attrs.iter().zip(keep).filter(|(_, keep)| !**keep).take(inputs.len() - old_inputs.len()) {
            let entries = attrs.as_dictionary(ctx).unwrap_or_default().iter().copied();
            let others = entries.filter(|entry| mark.is_none_or(|mark| mark.name != entry.name));
            arg_attrs.push(ctx.dictionary(&mut others.chain(mark).collect::<Vec<_>>()));
        }
        let stored = |attrs: &[Attr]| attrs.iter().any(|&attrs| attrs != none).then(|| ctx.array(attrs));
        let function_type = ctx.function_type(&inputs, &kept(results, keep));
        let (arg_attrs, res_attrs) = (stored(&arg_attrs), stored(&kept(&res_attrs, keep)));
        rw.take(self.op).refill(func::Func { function_type, arg_attrs, res_attrs, ..old });
        for &last in &self.returns {
            rw.change_groups(last, |_, values| *values = kept(values, keep).into());
        }
    }
}

fn kept<T: Copy>(items: &[T], keep: &[bool]) -> Vec<T> {
    items.iter().zip(keep).filter(|(_, keep)| **keep).map(|(&item, _)| item).collect()
}

/// Replaces some results of a call, and gives it more arguments.
fn change_call(rw: &mut Rewriter, call: Op, results: &[Option<Value>], more: &[Value]) -> Result<()> {
    for (old, &new) in rw.body().results(call).zip(results) {
        if let Some(value) = new {
            let (ty, rw) = (rw.ty(old), rw.take(call));
            let new = if rw.ty(value) == ty { value } else { rw.emit_as(memref::Cast { value }, ty)? };
            rw.replace_uses(old, new);
        }
    }
    let old: func::Call = rw.at(call).view();
    let (arguments, func::Call { callee, no_inline, .. }) = (&[old.arguments, more].concat(), old);
    rw.take(call).refill(func::Call { arguments, callee, no_inline, ..default() });
    rw.retain_results(call, &results.iter().map(Option::is_none).collect::<Vec<_>>());
    Ok(())
}

fn drop_equivalent(_: &PassContext, rw: &mut Rewriter, function: &Function) -> Result<()> {
    let (ctx, types) = (rw.ctx, function.result_types(rw));
    let source_of = |value| rw.definition::<memref::Cast>(value).map(|cast| cast.value);
    let uncast = |value| std::iter::successors(Some(value), |&value| source_of(value)).last().unwrap_or(value);
    let argument = |(position, ty): (usize, &Type)| {
        let value = function.returned(rw, position, uncast).filter(|_| ty.is_memref(ctx))?;
        // Several casts may lead where one cannot.
        let cast = function.returned(rw, position, |value| source_of(value).unwrap_or(value));
        function.argument_position(rw, value).filter(|_| rw.ty(value) == *ty || cast == Some(value))
    };
    let arguments: Vec<_> = types.iter().enumerate().map(argument).collect();
    if arguments.iter().all(Option::is_none) {
        return Ok(());
    }
    function.retain_results(rw, &arguments.iter().map(Option::is_none).collect::<Vec<_>>(), None);
    function.calls.iter().try_for_each(|&call| {
        let results: Vec<_> = arguments.iter().map(|at| at.map(|at| rw.body().operands(call)[at])).collect();
        change_call(rw, call, &results, &[])
    })
}

fn to_out_params(cx: &PassContext, rw: &mut Rewriter, function: &Function) -> Result<()> {
    let (ctx, types) = (rw.ctx, function.result_types(rw));
    let keep: Vec<_> = types.iter().map(|ty| ty.as_memref(ctx).is_none()).collect();
    if !keep.contains(&false) {
        return Ok(());
    }
    // For each new argument: its result's position, and which arguments are its dynamic sizes.
    let mut outputs = Vec::new();
    for (position, &ty) in types.iter().enumerate().filter(|(position, _)| !keep[*position]) {
        let hoists = cx.option(if ty.element_count(ctx).is_some() { &HOISTS_STATIC } else { &HOISTS_DYNAMIC })?;
        let maker = function.returned(rw, position, |value| value).and_then(|value| rw.body().defining_op(value));
        let maker = maker.filter(|&op| hoists && rw.body().block_of(op) == Some(function.entry));
        let sizes: Option<Vec<_>> = maker.and_then(|op| {
            let alloc = rw.at(op).get::<memref::Alloc>().filter(|alloc| alloc.symbols.is_empty())?;
            alloc.sizes.iter().map(|&size| function.argument_position(rw, size)).collect()
        });
        let target = rw.take(function.op).add_argument(function.entry, ty);
        match maker.filter(|_| sizes.is_some()) {
            Some(alloc) => _ = rw.take(alloc).replace(&[target]),
            None => function.returns.iter().try_for_each(|&last| {
                let source = rw.body().operands(last)[position];
                rw.take(last).effect(memref::Copy { source, target })
            })?,
        }
        outputs.push((position, sizes.unwrap_or_default()));
    }
    let mark = cx.option(&MARKS)?.then(|| ctx.named("bufferize.result", Attr::UNIT));
    function.retain_results(rw, &keep, mark);
    for &call in &function.calls {
        let (mut results, mut more) = (vec![None; types.len()], Values::new());
        for (position, sizes) in &outputs {
            let sizes: Values = sizes.iter().map(|&at| rw.body().operands(call)[at]).collect();
            let buffer = allocate(rw.take(call), types[*position], &sizes).map_err(|error| rw.at(call).blame(error))?;
            results[*position] = Some(buffer);
            more.push(buffer);
        }
        change_call(rw, call, &results, &more)?;
    }
    Ok(())
}

fn allocate(rw: &mut Rewriter, ty: Type, sizes: &[Value]) -> Result<Value> {
    let (ctx, Some(wanted)) = (rw.ctx, ty.as_memref(rw.ctx)) else { bail!("a result has no rank") };
    let dynamic = wanted.shape.iter().filter(|&&size| size == DYNAMIC).count();
    ensure!(
        dynamic == sizes.len(),
        "the caller cannot allocate a `{}`, since it does not know the sizes",
        ctx.show(ty)
    );
    let dense = Strides::row_major(wanted.shape);
    let allows = |own: Strides| {
        let pairs = own.strides.iter().zip(&dense.strides).chain([(&own.offset, &0)]);
        pairs.into_iter().all(|(&own, &dense)| own == DYNAMIC || own == dense)
    };
    ensure!(wanted.strides(ctx).is_some_and(allows), "the caller cannot allocate the layout of `{}`", ctx.show(ty));
    let value = rw.emit_as(memref::Alloc { sizes, ..default() }, MemRefType { layout: None, ..wanted }.intern(ctx))?;
    if rw.ty(value) == ty { Ok(value) } else { rw.emit_as(memref::Cast { value }, ty) }
}
