//! Bufferization: each tensor gets a memref, which is written in place wherever its old elements are dead.
//!
//! A function is first [expanded](expand) to a few kinds of op. A [plan] then says who may have which buffer and when
//! each dies, and one last walk [rewrites](rewrite) the ops. Where the plan is in doubt, a tensor is copied.

mod buffers;
mod constants;
mod empties;
mod expand;
mod flow;
mod globals;
mod layout;
mod makers;
mod options;
mod passes;
mod plan;
mod releasing;
mod rewrite;
mod rewrites;
mod scope;
mod signatures;
mod slices;
mod thrift;
mod unshare;

use std::sync::{Mutex, PoisonError};

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, ml_program};
use rappel_passes::{Preparation, Rewriter, Steps};

pub use self::buffers::Buffers;
pub(crate) use self::makers::expand_op;
use self::options::{Layout, Options};
pub(crate) use self::passes::PASSES;
use self::plan::Plan;
pub use self::rewrites::{Rewrite, Rewrites};
use self::scope::Scope;
use self::signatures::has_tensor;
use crate::build::types_of;
use crate::kernels;

/// The bufferization of one module, which the `prepare` stage needs as [state](rappel_passes::Preparation::state).
pub struct Bufferization {
    options: Options,
    rewrites: Rewrites,
    /// Under `opt`, where arguments may be written unless they say otherwise.
    usage: Option<passes::Usage>,
    /// Whether any function may write an argument, as an indirect call's callee then may.
    has_writers: bool,
    remarks: Option<Mutex<Vec<Error>>>,
}

/// The alignment of a buffer: a cache line, which suits any vector.
const ALIGNMENT: i64 = 64;

impl Bufferization {
    /// For compiling. With `bare_pointers`, no function can be told of strides.
    pub fn new(ctx: &Context, module: &Module, rewrites: Rewrites, bare_pointers: bool, keeps_remarks: bool) -> Self {
        let is_writable = |attrs: &Attr| {
            attrs.entry(ctx, bufferization::WRITABLE).or(attrs.entry(ctx, bufferization::ACCESS)).is_some()
        };
        let ops = (0..module.top.op_count()).map(|index| module.top.op(ctx, Op::from_index(index)));
        let mut lists = ops.filter(|op| op.has(Trait::Function)).filter_map(|op| op.attr("arg_attrs")?.as_array(ctx));
        let has_writers = lists.any(|list| list.iter().any(is_writable));
        let (honours_strides, alignment) = (!bare_pointers, Some(ALIGNMENT));
        let options = Options { owns_buffers: true, boundaries: true, honours_strides, alignment, ..default() };
        Self { options, rewrites, usage: None, has_writers, remarks: keeps_remarks.then(default) }
    }

    /// A copy of the module's top level in which the symbols are as they will be, unless none changes. The functions keep
    /// their ids, and what they hold is left as it is.
    pub fn outline(&self, ctx: &Context, module: &Module) -> Result<Option<Body>> {
        let mut top = None;
        for item in module.items() {
            if let Some(state) = self.options.converted_symbol(module.top.op(ctx, item))? {
                become_symbol(top.get_or_insert_with(|| module.top.clone()), item, &state);
            }
        }
        Ok(top)
    }

    /// What has been said about copies since this was last called, in the order of the source.
    pub fn take_remarks(&self) -> Vec<Error> {
        let take =
            |remarks: &Mutex<Vec<Error>>| std::mem::take(&mut *remarks.lock().unwrap_or_else(PoisonError::into_inner));
        let mut remarks = self.remarks.as_ref().map(take).unwrap_or_default();
        remarks.sort_by_key(|remark| remark.loc().offset());
        remarks
    }

    /// Keeps a remark, if any are wanted.
    pub(crate) fn remark(&self, remark: impl FnOnce() -> Error) {
        if let Some(remarks) = &self.remarks {
            remarks.lock().unwrap_or_else(PoisonError::into_inner).push(remark());
        }
    }

    /// Whether the function has tensors, and none of them is in a buffer that the program sees in another way.
    pub(crate) fn may_move_reads(&self, symbols: &Symbols, function: OpRef) -> bool {
        let scope = Scope { options: &self.options, rewrites: &self.rewrites, symbols, shared: self };
        has_tensors(function.ctx, function.body) && !adopts_buffers(function) && !scope.writes_an_argument(function)
    }

    /// Bufferizes an item for the `prepare` stage, if it has tensors.
    pub(crate) fn step(&self, cx: &Preparation, body: &mut Body) -> Result<()> {
        let is_of_ml_program = |op| body.def(Op::from_index(op)).dialect() == ml_program::DIALECT.name;
        if body.ops(Body::ROOT).any(|item| body.def(item).traits.has(Trait::SymbolTable))
            || !has_tensors(cx.symbols.root().ctx, body) && !(0..body.op_count()).any(is_of_ml_program)
        {
            return Ok(());
        }
        for global in self.run(cx.symbols, body)? {
            let global = body.create(&global);
            body.append(Body::ROOT, global);
        }
        Ok(())
    }

    /// Bufferizes the items of a body, and gives the globals that they now need.
    fn run(&self, symbols: &Symbols, body: &mut Body) -> Result<Vec<OpState>> {
        let (ctx, options) = (symbols.root().ctx, &self.options);
        let scope = &Scope { options, rewrites: &self.rewrites, symbols, shared: self };
        let (items, mut globals) = (body.ops(Body::ROOT).collect::<Vec<_>>(), Vec::new());
        let mut rw = Rewriter::new(ctx, body);
        let mut symbols = Vec::new();
        for item in items {
            let op = rw.at(item);
            symbols.extend(options.converted_symbol(op)?.map(|state| (item, state)));
            if !op.has(Trait::Isolated) {
                let has_tensors = types_of(op).any(|ty| ty.is_tensor(ctx));
                ensure!(!has_tensors, at op.loc(), "{}: a tensor needs a function around it", op.name());
            } else if !op.has(Trait::SymbolTable) {
                expand::run(scope, &mut rw, item)?;
                let mut plan = Plan::of(scope, &rw, item)?;
                if unshare::run(scope, &plan, &mut rw)? {
                    plan = Plan::of(scope, &rw, item)?;
                }
                globals.extend(rewrite::run(scope, &plan, &mut rw, item)?);
            }
        }
        symbols.iter().for_each(|(item, state)| become_symbol(body, *item, state));
        for value in (0..body.value_count()).map(Value::from_index).filter(|_| options.boundaries) {
            if body.ty(value).as_function(ctx).is_some() {
                body.set_type(value, options.function_type(ctx, body.ty(value)));
            }
        }
        Ok(globals)
    }
}

/// Whether a tensor of the function, which is its body's one item, is some memref's own buffer.
pub(crate) fn adopts_buffers(function: OpRef) -> bool {
    let mut adopts = false;
    function.body.walk(Body::ROOT, &mut |op| {
        adopts |= function.at(op).get::<bufferization::ToTensor>().is_some_and(|adoption| adoption.restrict);
    });
    adopts
}

fn become_symbol(body: &mut Body, item: Op, state: &OpState) {
    body.set_def(item, state.def);
    body.props_mut(item).copy_from_slice(&state.props);
    body.set_attrs(item, state.attrs);
}

/// Whether there is anything to bufferize in a body.
fn has_tensors(ctx: &Context, body: &Body) -> bool {
    let is_of_ml_program = |op: Op| ml_program::DIALECT.name == body.def(op).dialect();
    let takes_tensors = |op: Op| {
        let ty = body.def(op).traits.has(Trait::Function).then(|| body.op(ctx, op).attr("function_type")?.as_type());
        ty.flatten().is_some_and(|ty| has_tensor(ctx, ty))
    };
    let is_tensor = |value| {
        let ty = body.ty(Value::from_index(value));
        // The scalars come first among types, and need no look-up.
        ty.index() > Type::F128.index() && has_tensor(ctx, ty)
    };
    body.ops(Body::ROOT).any(|item| is_of_ml_program(item) || takes_tensors(item))
        || ctx.has_tensors() && (0..body.value_count()).any(is_tensor)
}

/// Adds the steps that leave no tensor, and no op of `bufferization` or `ml_program`.
pub(crate) fn register_steps(steps: &mut Steps) {
    steps.add("bufferization-to-memref", releasing::KINDS, |_, rw, ops| {
        ops.iter().try_for_each(|&op| releasing::lower(rw, op))
    });
    let kinds = ml_program::DIALECT.op_defs().chain(crate::linalg::structured_kinds());
    steps.add_trusted("bufferize", kinds, has_tensors, |cx, body| match cx.state::<Option<kernels::Settings>>() {
        Ok(&Some(settings)) => kernels::run(cx, settings, body),
        _ => cx.state::<Bufferization>()?.step(cx, body),
    });
}
