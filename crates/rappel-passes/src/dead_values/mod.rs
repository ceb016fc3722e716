//! `--remove-dead-values`: removing what no effect depends on, even through loops, branches and calls.
//!
//! Everything is dead until something live needs it. An operand that is only handed on, to a block, a region, a callee
//! or a caller, is needed only if the value that it becomes there is.

mod mark;
mod sweep;

use rappel_core::declare::Arity;
use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rayon::prelude::*;

use self::mark::Marker;
use self::sweep::sweep;
use crate::Folds;
use crate::manager::{Pass, PassContext, PassOption};
use crate::program::{Function, Program, exits, for_each_table, linkage};

const CANONICALIZE: PassOption<bool> =
    PassOption::new("canonicalize", "true", "Also folds the ops with regions that have lost values");

pub(crate) const PASS: Pass =
    Pass::on_module("remove-dead-values", "Removes the values, arguments and results that nothing needs", run)
        .keeping_functions_apart()
        .with_options(&[&CANONICALIZE]);

fn run(cx: &PassContext, module: &mut Module) -> Result<()> {
    let folds = cx.option(&CANONICALIZE)?.then_some(cx.state::<Folds>()?);
    for_each_table(cx.ctx, module, &|program| {
        program.link();
        let can_change = |function| can_change_signature(program, function);
        let can_change: Vec<_> = program.functions.par_iter().map(can_change).collect();
        let markers = program.exchange(|index| Marker::new(program, index, &can_change), Marker::step);
        let shapes: Vec<_> = markers.iter().map(Marker::shape).collect();
        let plans: Vec<_> = markers.into_par_iter().map(Marker::plan).collect();
        program.functions.par_iter_mut().zip(plans).zip(&shapes).for_each(|((function, plan), shape)| {
            sweep(cx.ctx, function, plan, (shape.as_ref(), &shapes), folds);
        });
    })
}

/// Whether the groups are none, or just one that may have any number of values.
fn is_list(groups: impl IntoIterator<Item = Arity>) -> bool {
    let mut groups = groups.into_iter();
    groups.next().is_none_or(|arity| arity != Arity::One) && groups.next().is_none()
}

/// Whether all that depends on the function's signature is known, and can be changed with it.
fn can_change_signature(program: &Program, function: &Function) -> bool {
    let (ctx, op) = (program.ctx, function.at(program.ctx));
    let is_plain_call = |&(caller, call): &(usize, Op)| {
        let call = program.functions[caller].body.op(ctx, call);
        let takes_list =
            call.def().meaning.callee.is_some_and(|(_, group)| call.def().operands[group].arity == Arity::Many);
        takes_list
            && is_list(call.def().results.iter().map(|group| group.arity))
            && !call.has(Trait::Terminator)
            && !linkage::is_forced_tail_call(call)
    };
    let is_plain_exit = |exit: OpRef| {
        let follows_call =
            || exit.body.previous_op(exit.id).is_some_and(|op| linkage::is_forced_tail_call(exit.at(op)));
        is_list(exit.def().operands.iter().map(|group| group.arity)) && !follows_call()
    };
    let is_fixed =
        |ty: Type| ty.as_function(ctx).is_some() || ty.get::<llvm::Function>(ctx).is_some_and(|ty| !ty.is_variadic);
    function.is_closed()
        && !function.callers.is_empty()
        && op.attr("function_type").and_then(Attr::as_type).is_some_and(is_fixed)
        && op.attr("func.varargs").is_none()
        && linkage::is_exact(op)
        && !linkage::passes_through(op, &["allocsize", "interrupt"])
        && !linkage::has_parameter(op, &["llvm.returned", "llvm.inalloca", "llvm.preallocated"])
        && exits(op).all(is_plain_exit)
        && function.callers.iter().all(is_plain_call)
}
