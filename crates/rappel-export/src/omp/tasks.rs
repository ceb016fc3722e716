//! Tasks. The runtime allocates each with room for its captures and its private variables.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, Clause, Dependence};

use super::build::{
    Thread, address, alignment_of, binary, branch, cast, field, inline, load, resize, select, size_constant, size_of,
    size_type, slot, store, with_own_stack,
};
use super::cancellation::{leavable, may_be_left, with_ending};
use super::outline::{Captures, outline};
use super::variables::{Recipe, holders};
use crate::Export;
use crate::ll::{self, BinaryOp, CastOp, Flags, Operation, Type, Value};

// Bits of libomp's flags. Every task stays with the thread that starts it, which `untied` allows too.
const TIED: i32 = 1;
const FINAL: i32 = 2;
const HAS_DESTRUCTOR: i32 = 8;
const HAS_PRIORITY: i32 = 32;
const DETACHABLE: i32 = 64;

/// The fields of `kmp_task_t`: the task's data, its routine, a part number, a destructor, and the priority.
const HEADER: [Type; 5] = [Type::PTR, Type::PTR, Type::I32, Type::PTR, Type::PTR];
const DESTRUCTOR: usize = 3;
const PRIORITY: usize = 4;

/// The type of a task's data. Its first field holds the captures. Then each private variable has one for its
/// memory, and one for what stands for it. Last come the task's own parameters.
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
    let op: omp::Task = cx.op.view();
    let tasks = Tasks::new(cx, [], &[], |cx, _, privates| {
        leavable(cx, may_be_left(cx.op), |cx| inline(cx, op.body, privates).map(drop), |_| {})
    })?;
    let (thread, depends) = (Thread::current(cx), dependences(cx, op.depend, op.depend_kinds)?);
    let condition = op.condition.map(|condition| cx.value(condition));
    let launch = Launch { is_final: op.is_final, priority: op.priority, event: op.event, condition, depends };
    tasks.launch(cx, thread, launch, &[])
}

/// The clauses that say how a task starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Launch {
    pub is_final: Option<rappel_core::ir::Value>,
    pub priority: Option<rappel_core::ir::Value>,
    pub event: Option<rappel_core::ir::Value>,
    pub condition: Option<Value>,
    pub depends: Option<[Value; 4]>,
}

/// What the tasks of the op in hand have in common.
pub(super) struct Tasks {
    captures: Captures,
    data: Data,
    routine: Value,
    /// It ends the private variables. The runtime calls it for a task that is cancelled before it starts too.
    destructor: Option<Value>,
}

impl Tasks {
    /// `work` builds the routine, given the task's parameters and its private variables.
    pub fn new<'a>(
        cx: &mut Export<'a>,
        also_captured: impl IntoIterator<Item = rappel_core::ir::Value>,
        parameters: &[Type],
        work: impl FnOnce(&mut Export<'a>, &[Value], &[Value]) -> Result<()>,
    ) -> Result<Self> {
        let (privates, captures) =
            (Recipe::all(cx, Clause::Private)?, Captures::of(cx, cx.op.regions()[0], also_captured)?);
        let mut fields = vec![captures.ty];
        for recipe in &privates {
            fields.extend([recipe.private_type(cx)?, cx.ty(cx.body.ty(recipe.argument()))?]);
        }
        let first_parameter = fields.len();
        fields.extend(parameters);
        let data = Data(cx.llvm.struct_type(&fields));
        let read = |cx: &mut Export, base: Value, index: usize| {
            let address = field(cx, data.0, base, 0, index);
            load(cx, fields[index], address)
        };
        let read_privates = |cx: &mut Export, base| {
            (2..first_parameter).step_by(2).map(|index| read(cx, base, index)).collect::<Vec<_>>()
        };
        let routine = outline(cx, &[Type::I32, Type::PTR], Type::I32, |cx, arguments| {
            let base = data.address(cx, arguments[1]);
            captures.bind(cx, base);
            let parameters: Vec<_> = (first_parameter..fields.len()).map(|index| read(cx, base, index)).collect();
            let own = read_privates(cx, base);
            work(cx, &parameters, &own)
        })?;
        let destructor = privates.iter().any(|recipe| recipe.needs_ending()).then(|| {
            outline(cx, &[Type::I32, Type::PTR], Type::I32, |cx, arguments| {
                let base = data.address(cx, arguments[1]);
                let own = read_privates(cx, base);
                privates.iter().zip(own).try_for_each(|(recipe, private)| recipe.end_private(cx, private))
            })
        });
        Ok(Self { captures, data, routine, destructor: destructor.transpose()? })
    }

    /// Makes one task, and starts it.
    pub fn launch(&self, cx: &mut Export, thread: Thread, launch: Launch, parameters: &[Value]) -> Result<()> {
        let (task, privates) = (self.allocate(cx, thread, launch)?, Recipe::all(cx, Clause::Private)?);
        let base = self.data.address(cx, task);
        self.captures.store(cx, base);
        with_own_stack(cx, holders(&privates), |cx| {
            privates.iter().enumerate().try_for_each(|(index, recipe)| {
                let [memory, place] = [1, 2].map(|offset| field(cx, self.data.0, base, 0, 2 * index + offset));
                recipe.start_private(cx, memory).map(|private| store(cx, private, place))
            })
        })?;
        for (index, &parameter) in (2 * privates.len() + 1..).zip(parameters) {
            let place = field(cx, self.data.0, base, 0, index);
            store(cx, parameter, place);
        }
        start(cx, thread, launch, task, self.routine);
        Ok(())
    }

    fn allocate(&self, cx: &mut Export, thread: Thread, launch: Launch) -> Result<Value> {
        let priority = launch.priority.map(|priority| resize(cx, cx.value(priority), Type::I32));
        let given =
            [self.destructor.map(|_| HAS_DESTRUCTOR), priority.map(|_| HAS_PRIORITY), launch.event.map(|_| DETACHABLE)];
        let (header, bits) =
            (cx.llvm.struct_type(&HEADER), given.into_iter().flatten().fold(TIED, |all, bit| all | bit));
        let flags = match launch.is_final {
            Some(is_final) => select(cx, cx.value(is_final), Value::i32(bits | FINAL), Value::i32(bits)),
            None => Value::i32(bits),
        };
        let sizes = [size_of(cx, header)?, size_of(cx, self.data.0)?.saturating_add(self.data.padding(cx))];
        let [header_size, data_size] = sizes.map(|size| size_constant(cx, size));
        let task = thread.ask(cx, "__kmpc_omp_task_alloc", &[flags, header_size, data_size, self.routine], Type::PTR);
        for (index, value) in [(DESTRUCTOR, self.destructor), (PRIORITY, priority)] {
            if let Some(value) = value {
                let place = field(cx, header, task, 0, index);
                store(cx, value, place);
            }
        }
        if let Some(handle) = launch.event {
            let (handle, event) =
                (address(cx, handle)?, thread.ask(cx, "__kmpc_task_allow_completion_event", &[task], Type::PTR));
            store(cx, event, handle);
        }
        Ok(task)
    }
}

/// Hands the task to the runtime or, if its condition is false, runs it here.
fn start(cx: &mut Export, thread: Thread, Launch { condition, depends, .. }: Launch, task: Value, routine: Value) {
    let defer = |cx: &mut Export| match depends {
        Some(depends) => _ = thread.ask(cx, "__kmpc_omp_task_with_deps", &[&[task][..], &depends].concat(), Type::I32),
        None => _ = thread.ask(cx, "__kmpc_omp_task", &[task], Type::I32),
    };
    let Some(condition) = condition else { return defer(cx) };
    let [later, now, after] = [(); 3].map(|()| cx.function.new_block([]));
    branch(cx, condition, (later, &[]), (now, &[]));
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
}

/// A `depend` clause as the runtime takes it: a count and a list of `kmp_depend_info`, and then an empty list.
pub(super) fn dependences(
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
    in_group(cx, thread, |cx| inline(cx, cx.op.regions()[0], &[]).map(drop))
}

pub(super) fn in_group<'a>(
    cx: &mut Export<'a>,
    thread: Thread,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
) -> Result<()> {
    thread.call(cx, "__kmpc_taskgroup", &[]);
    with_ending(cx, work, |cx| thread.call(cx, "__kmpc_end_taskgroup", &[]))
}

pub(super) fn taskwait(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Taskwait>(), Thread::current(cx));
    // With `nowait` the op is an empty task, which may as well run at once.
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
