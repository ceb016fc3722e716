//! Tasks. The runtime allocates each with room for its captures and its private variables.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, Clause, Dependence};

use super::build::{
    Thread, address, alignment_of, binary, branch, cast, field, inline, load, resize, select, size_constant, size_of,
    size_type, slot, store,
};
use super::outline::{Captures, outline};
use super::variables::{Recipe, with_own_stack};
use crate::Export;
use crate::ll::{self, BinaryOp, CastOp, Flags, Operation, Type, Value};

// Bits of libomp's flags. Every task stays with the thread that starts it, which `untied` allows too.
const TIED: i32 = 1;
const FINAL: i32 = 2;
const HAS_PRIORITY: i32 = 32;

/// The fields of `kmp_task_t`: the task's data, its routine, a part number, a destructor, and the priority.
const HEADER: [Type; 5] = [Type::PTR, Type::PTR, Type::I32, Type::PTR, Type::PTR];

/// The type of a task's data. Its first field holds the captures. Then each private variable has one for its
/// memory, and one for what stands for it.
#[derive(Clone, Copy)]
struct Data(Type);

impl Data {
    /// The runtime aligns the data only as it does a pointer, so a stricter alignment takes spare bytes.
    fn padding(self, cx: &Export) -> u64 {
        Some(alignment_of(cx, self.0)).filter(|&own| own > alignment_of(cx, Type::PTR)).map_or(0, |own| own - 1)
    }

    fn address(self, cx: &mut Export, task: Value) -> Value {
        let (start, padding) = (load(cx, Type::PTR, task), self.padding(cx));
        if padding == 0 {
            return start;
        }
        let number = cast(cx, CastOp::PtrToInt, start, size_type(cx));
        let negated = binary(cx, BinaryOp::Sub, size_constant(cx, 0), number);
        let skipped = binary(cx, BinaryOp::And, negated, size_constant(cx, padding));
        cx.function.push(Operation::GetElementPtr(Type::I8), Flags::INBOUNDS, Type::PTR, &[start, skipped])
    }
}

pub(super) fn task(cx: &mut Export) -> Result<()> {
    let (op, privates) = (cx.op.view::<omp::Task>(), Recipe::all(cx, Clause::Private)?);
    let captures = Captures::of(cx, op.body, [])?;
    let mut fields = vec![captures.ty];
    for recipe in &privates {
        fields.extend([recipe.private_type(cx)?, cx.ty(cx.body.ty(recipe.argument()))?]);
    }
    let data = Data(cx.llvm.struct_type(&fields));
    let routine = outline(cx, &[Type::I32, Type::PTR], Type::I32, |cx, parameters| {
        let (base, mut arguments) = (data.address(cx, parameters[1]), Vec::new());
        captures.bind(cx, base);
        for index in (2..fields.len()).step_by(2) {
            let address = field(cx, data.0, base, 0, index);
            arguments.push(load(cx, fields[index], address));
        }
        inline(cx, op.body, &arguments)?;
        privates.iter().zip(arguments).try_for_each(|(recipe, private)| recipe.end_private(cx, private))
    })?;
    let thread = Thread::current(cx);
    let task = allocate(cx, thread, op, data, routine)?;
    let base = data.address(cx, task);
    captures.store(cx, base);
    with_own_stack(cx, &privates, |cx| {
        privates.iter().enumerate().try_for_each(|(index, recipe)| {
            let [memory, place] = [1, 2].map(|offset| field(cx, data.0, base, 0, 2 * index + offset));
            recipe.start_private(cx, memory).map(|private| store(cx, private, place))
        })
    })?;
    start(cx, thread, op, task, routine)
}

fn allocate(cx: &mut Export, thread: Thread, op: omp::Task, data: Data, routine: Value) -> Result<Value> {
    let (header, bits) = (cx.llvm.struct_type(&HEADER), if op.priority.is_some() { TIED | HAS_PRIORITY } else { TIED });
    let flags = match op.is_final {
        Some(is_final) => select(cx, cx.value(is_final), Value::i32(bits | FINAL), Value::i32(bits)),
        None => Value::i32(bits),
    };
    let sizes = [size_of(cx, header)?, size_of(cx, data.0)?.saturating_add(data.padding(cx))];
    let [header_size, data_size] = sizes.map(|size| size_constant(cx, size));
    let task = thread.ask(cx, "__kmpc_omp_task_alloc", &[flags, header_size, data_size, routine], Type::PTR);
    if let Some(priority) = op.priority {
        let (priority, place) =
            (resize(cx, cx.value(priority), Type::I32), field(cx, header, task, 0, HEADER.len() - 1));
        store(cx, priority, place);
    }
    Ok(task)
}

/// Hands the task to the runtime or, if its condition is false, runs it here.
fn start(cx: &mut Export, thread: Thread, op: omp::Task, task: Value, routine: Value) -> Result<()> {
    let depends = dependences(cx, op.depend, op.depend_kinds)?;
    let defer = |cx: &mut Export| match depends {
        Some(depends) => _ = thread.ask(cx, "__kmpc_omp_task_with_deps", &[&[task][..], &depends].concat(), Type::I32),
        None => _ = thread.ask(cx, "__kmpc_omp_task", &[task], Type::I32),
    };
    let Some(condition) = op.condition else {
        defer(cx);
        return Ok(());
    };
    let [later, now, after] = [(); 3].map(|()| cx.function.new_block([]));
    branch(cx, cx.value(condition), (later, &[]), (now, &[]));
    cx.function.enter(later);
    defer(cx);
    cx.function.jump(after, &[]);
    cx.function.enter(now);
    if let Some(depends) = depends {
        thread.call(cx, "__kmpc_omp_wait_deps", &depends);
    }
    thread.call(cx, "__kmpc_omp_task_begin_if0", &[task]);
    cx.function.call(ll::Call::new(routine, &[thread.id, task], Type::I32));
    thread.call(cx, "__kmpc_omp_task_complete_if0", &[task]);
    cx.function.jump(after, &[]);
    cx.function.enter(after);
    Ok(())
}

/// A `depend` clause as the runtime takes it: a count and a list of `kmp_depend_info`, and then an empty list.
fn dependences(
    cx: &mut Export,
    variables: &[rappel_core::ir::Value],
    kinds: Option<Attr>,
) -> Result<Option<[Value; 4]>> {
    let Some(kinds) = kinds.and_then(|kinds| kinds.as_array(cx.ctx)).filter(|kinds| !kinds.is_empty()) else {
        return Ok(None);
    };
    let info = cx.llvm.struct_type(&[size_type(cx), size_type(cx), Type::I8]);
    let list = slot(cx, cx.llvm.array_type(variables.len() as u64, info))?;
    for (element, (&variable, kind)) in variables.iter().zip(kinds).enumerate() {
        let flags = match kind.get::<omp::Depend>(cx.ctx).unwrap_or_default().kind {
            Dependence::In => 1,
            Dependence::Out | Dependence::InOut => 3,
            Dependence::MutexInOutSet => 4,
            Dependence::InOutSet => 8,
        };
        let number = cast(cx, CastOp::PtrToInt, address(cx, variable)?, size_type(cx));
        for (index, value) in [number, size_constant(cx, 1), cx.llvm.int(Type::I8, flags)].into_iter().enumerate() {
            let place = field(cx, info, list, element, index);
            store(cx, value, place);
        }
    }
    Ok(Some([Value::i32(variables.len() as i32), list, Value::i32(0), cx.llvm.zero(Type::PTR)]))
}

pub(super) fn taskgroup(cx: &mut Export) -> Result<()> {
    let thread = Thread::current(cx);
    thread.call(cx, "__kmpc_taskgroup", &[]);
    inline(cx, cx.op.regions()[0], &[]).map(|_| thread.call(cx, "__kmpc_end_taskgroup", &[]))
}

pub(super) fn taskwait(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Taskwait>(), Thread::current(cx));
    ensure!(!op.nowait, "the `nowait` clause is not supported here");
    match dependences(cx, op.depend, op.depend_kinds)? {
        Some(depends) => thread.call(cx, "__kmpc_omp_wait_deps", &depends),
        None => _ = thread.ask(cx, "__kmpc_omp_taskwait", &[], Type::I32),
    }
    Ok(())
}

pub(super) fn taskyield(cx: &mut Export) -> Result<()> {
    Thread::current(cx).ask(cx, "__kmpc_omp_taskyield", &[Value::i32(0)], Type::I32);
    Ok(())
}
