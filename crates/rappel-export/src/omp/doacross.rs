//! Loops with `ordered(N)`, whose rounds wait for one another by their counters.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, RoundRole};

use super::build::{Thread, at_least_one, binary, field, resize, slot, store};
use super::nest::Loop;
use crate::Export;
use crate::ll::{BinaryOp, Type, Value};

/// The address of an array of these numbers in 64 bits.
fn numbers(cx: &mut Export, values: &[Value]) -> Result<Value> {
    let (list, one) =
        (slot(cx, cx.llvm.array_type(values.len() as u64, Type::I64))?, cx.llvm.struct_type(&[Type::I64]));
    for (index, &value) in values.iter().enumerate() {
        ensure!(value.ty().integer_width(cx.llvm).is_some(), "the counters of a round must be integers");
        let (number, place) = (resize(cx, value, Type::I64), field(cx, one, list, index, 0));
        store(cx, number, place);
    }
    Ok(list)
}

/// Tells the runtime the rounds that there are: for each loop a `kmp_dim`, of its first counter, its last and its step.
pub(super) fn start(cx: &mut Export, thread: Thread, loops: &[Loop], depth: i64) -> Result<()> {
    let Some(loops) = loops.get(..depth as usize) else {
        bail!("`ordered({depth})` needs a nest of {depth} loops, but this one has {}", loops.len());
    };
    let mut dimensions = Vec::new();
    for each in loops {
        // The runtime cannot count an empty loop.
        let rounds = at_least_one(cx, each.rounds);
        let last = binary(cx, BinaryOp::Sub, rounds, Value::i64(1));
        dimensions.extend([each.lower, each.counter_in(cx, last), each.step]);
    }
    let list = numbers(cx, &dimensions)?;
    thread.call(cx, "__kmpc_doacross_init", &[Value::i32(depth as i32), list]);
    Ok(())
}

pub(super) fn ordered(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Ordered>(), Thread::current(cx));
    let function = match op.kind.and_then(|kind| kind.get::<omp::Doacross>(cx.ctx)).map(|kind| kind.role) {
        Some(RoundRole::Source) => "__kmpc_doacross_post",
        Some(RoundRole::Sink) => "__kmpc_doacross_wait",
        None => bail!("there must be a `depend_type`"),
    };
    let (depth, count) = (op.depth.unwrap_or(1) as usize, op.counters.len());
    ensure!(count > 0 && count % depth == 0, "each round takes {depth} counters, but there are {count} in all");
    for round in cx.values(op.counters).chunks(depth) {
        let list = numbers(cx, round)?;
        thread.call(cx, function, &[list]);
    }
    Ok(())
}
