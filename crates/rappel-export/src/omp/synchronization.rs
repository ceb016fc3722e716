//! Constructs that make threads wait or take turns.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, Hint};

use super::build::{Thread, call, global, ident, inline, resize, when};
use crate::Export;
use crate::ll::{self, Type, Value};

pub(super) fn barrier(cx: &mut Export) -> Result<()> {
    Thread::current(cx).barrier(cx);
    Ok(())
}

/// All of memory is flushed, whichever variables are named.
pub(super) fn flush(cx: &mut Export) -> Result<()> {
    let ident = ident(cx);
    call(cx, "__kmpc_flush", &[ident], Type::VOID);
    Ok(())
}

pub(super) fn masked(cx: &mut Export) -> Result<()> {
    let number = cx.op.operands().first().map_or(Value::i32(0), |&number| resize(cx, cx.value(number), Type::I32));
    let thread = Thread::current(cx);
    let is_chosen = thread.ask(cx, "__kmpc_masked", &[number], Type::I32);
    when(cx, is_chosen, |cx| inline(cx, cx.op.regions()[0], &[]).map(|_| thread.call(cx, "__kmpc_end_masked", &[])))
}

pub(super) fn critical(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Critical>(), Thread::current(cx));
    let declared = op.name.and_then(|name| cx.lookup(name)).and_then(OpRef::get::<omp::CriticalDeclare>);
    let name = op.name.unwrap_or_default();
    cx.symbol(name)?;
    exclusively(cx, thread, name.bytes(cx.ctx), declared.unwrap_or_default().hint, |cx| {
        inline(cx, op.body, &[]).map(drop)
    })
}

/// Runs `work` under a lock. Other compilers spell its name alike, so their code takes the same one.
pub(super) fn exclusively<'a>(
    cx: &mut Export<'a>,
    thread: Thread,
    name: &[u8],
    hint: Hint,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
) -> Result<()> {
    let unlocked = cx.llvm.zero(cx.llvm.array_type(8, Type::I32));
    let lock = global(cx, &[b".gomp_critical_user_", name, b".var"].concat(), ll::Linkage::Common, unlocked);
    match hint {
        Hint::NONE => thread.call(cx, "__kmpc_critical", &[lock]),
        _ => thread.call(cx, "__kmpc_critical_with_hint", &[lock, Value::i32(hint.bits() as i32)]),
    }
    work(cx).map(|()| thread.call(cx, "__kmpc_end_critical", &[lock]))
}

pub(super) fn ordered(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::OrderedRegion>(), Thread::current(cx));
    ensure!(!op.par_level_simd, "the `par_level_simd` clause is not supported");
    thread.call(cx, "__kmpc_ordered", &[]);
    inline(cx, op.body, &[]).map(|_| thread.call(cx, "__kmpc_end_ordered", &[]))
}
