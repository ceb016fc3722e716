//! The constructs for devices, in a program that has none. A region runs on the host, and a variable is its own mapping.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, CaptureKind, MapFlags};

use super::build::{
    Thread, address, binary, call, cast, inline, load, resize, size_constant, size_of, size_type, slot, store,
};
use super::tasks::{Launch, Tasks, dependences};
use crate::debug_info::within_own_subprogram;
use crate::ll::{BinaryOp, CastOp};
use crate::{Export, ll};

fn check_no_devices(cx: &Export) -> Result<()> {
    let devices = cx.root().attr("omp.target_triples").and_then(|triples| triples.as_array(cx.ctx));
    ensure!(
        devices.unwrap_or_default().is_empty(),
        "offloading is not supported, and the module has `omp.target_triples`"
    );
    Ok(())
}

/// The region is a task that runs at once, which `nowait` allows too.
pub(super) fn target(cx: &mut Export) -> Result<()> {
    let op: omp::Target = cx.op.view();
    check_no_devices(cx)?;
    ensure!(!op.bare, "the `ompx_bare` clause is not supported");
    let handed = [op.has_device_addr, op.host_eval].concat();
    let captured = handed.iter().chain(op.map_entries).copied().chain(op.thread_limit);
    let tasks = Tasks::new(cx, captured, &[], |cx, _, privates| {
        if let Some(limit) = op.thread_limit {
            let limit = resize(cx, cx.value(limit), ll::Type::I32);
            Thread::current(cx).call(cx, "__kmpc_set_thread_limit", &[limit]);
        }
        let mut arguments = cx.values(&handed);
        for &entry in op.map_entries {
            arguments.push(mapped(cx, entry)?);
        }
        within_own_subprogram(cx, |cx| inline(cx, op.body, &[&arguments, privates].concat()).map(drop))
    })?;
    let (thread, depends) = (Thread::current(cx), dependences(cx, op.depend, op.depend_kinds)?);
    tasks.launch(cx, thread, Launch { condition: Some(ll::Value::bool(false)), depends, ..default() }, &[])
}

/// What the region gets for one of its `map_entries`.
fn mapped(cx: &mut Export, entry: Value) -> Result<ll::Value> {
    let is_copied = |info: &omp::MapInfo| {
        let is_by_copy = info.capture.get::<omp::Capture>(cx.ctx).is_some_and(|own| own.kind == CaptureKind::ByCopy);
        is_by_copy && !info.flags.contains(MapFlags::FROM)
    };
    let Some(info) = cx.op.definition_of(entry).and_then(OpRef::get).filter(is_copied) else {
        return Ok(cx.value(entry));
    };
    let (ty, original) = (cx.ty(info.ty)?, address(cx, entry)?);
    ensure!(original.ty() == ll::Type::PTR, "a variable that is copied must be in the default address space");
    let (copy, value) = (slot(cx, ty)?, load(cx, ty, original));
    store(cx, value, copy);
    Ok(copy)
}

pub(super) fn data(cx: &mut Export) -> Result<()> {
    let op: omp::TargetData = cx.op.view();
    check_no_devices(cx)?;
    inline(cx, op.body, &cx.values(&[op.use_device_addr, op.use_device_ptr].concat())).map(drop)
}

/// There is nothing to copy, but the op still comes after the tasks that it depends on.
pub(super) fn transfer(cx: &mut Export) -> Result<()> {
    let op: omp::TargetUpdate = cx.op.view();
    check_no_devices(cx)?;
    if let Some(depends) = dependences(cx, op.depend, op.depend_kinds)? {
        Thread::current(cx).call(cx, "__kmpc_omp_wait_deps", &depends);
    }
    Ok(())
}

/// The host's memory is the heap, as it is to `omp_target_alloc`, which libomp lacks.
pub(super) fn allocate(cx: &mut Export) -> Result<()> {
    let op: omp::TargetAllocMem = cx.op.view();
    check_no_devices(cx)?;
    let element = cx.ty(op.element)?;
    let mut size = size_constant(cx, size_of(cx, element)?);
    for &count in op.lengths.iter().chain(op.shape) {
        let count = resize(cx, cx.value(count), size_type(cx));
        size = binary(cx, BinaryOp::Mul, size, count);
    }
    let memory = call(cx, "malloc", &[size], ll::Type::PTR);
    cx.emit_with(ll::Operation::Cast(CastOp::PtrToInt), ll::Flags::NONE, &[memory])
}

pub(super) fn free(cx: &mut Export) -> Result<()> {
    check_no_devices(cx)?;
    let memory = cast(cx, CastOp::IntToPtr, cx.value(cx.op.view::<omp::TargetFreeMem>().memory), ll::Type::PTR);
    call(cx, "free", &[memory], ll::Type::VOID);
    Ok(())
}

pub(super) fn map_info(cx: &mut Export) -> Result<()> {
    let variable = cx.value(cx.op.view::<omp::MapInfo>().variable);
    ensure!(variable.ty() == cx.result_type()?, "the result must have the type of the variable");
    cx.set_result(variable);
    Ok(())
}
