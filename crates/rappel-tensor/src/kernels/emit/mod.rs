//! The functions of kernels. Each takes a pointer for each buffer and then its symbols, and all indices are `i64`.

mod microkernel;
mod rows;
mod stream;
mod sweep;
mod threads;
mod tile;
mod transpose;
mod values;

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::{llvm, memref};
use rappel_passes::{Position, Rewriter};

use self::threads::Share;
use self::tile::Blocking;
use super::form::{Form, Symbol, each};
use super::library::Kernel;
use super::nest::{Loop, Nest, element_size};
use super::schedule::Schedule;
use super::{Settings, arena, call};
use crate::bufferize::when;

/// Adds functions to the body of the one that calls them.
pub struct Emitter<'a> {
    symbols: &'a Symbols<'a>,
    settings: Settings,
    made: HashSet<Name>,
}

/// What the code of one kernel has at hand.
#[derive(Clone)]
pub struct Frame {
    settings: Settings,
    /// Each buffer's.
    pointers: Vec<Value>,
    /// Each symbol's value.
    symbols: Vec<Value>,
}

impl<'a> Emitter<'a> {
    pub fn new(symbols: &'a Symbols<'a>, settings: Settings) -> Self {
        Self { symbols, settings, made: default() }
    }

    /// Builds a call of the kernel.
    pub fn call(&mut self, rw: &mut Rewriter, kernel: &Kernel, arguments: &[Value]) -> Result<()> {
        let Kernel { nest, schedule, .. } = kernel;
        let word = if matches!(schedule, Schedule::Tile(_)) {
            "contraction"
        } else if nest.reductions() == 0 {
            "map"
        } else {
            "reduction"
        };
        let name = format!("{word}.{:032x}", nest.digest(rw.ctx, (schedule, self.settings)));
        let blocking = if let Schedule::Tile(contraction) = schedule {
            Some(Blocking::of(nest, contraction, self.settings))
        } else {
            None
        };
        let share = Share::of(kernel, blocking.as_ref(), self.settings);
        let scratch = blocking.as_ref().map(Blocking::scratch_bytes);
        let pointer = llvm::pointer(rw.ctx, 0);
        let given: Types =
            std::iter::repeat_n(pointer, kernel.buffer_count).chain(kernel.symbol_types.iter().copied()).collect();
        let range = share.iter().flat_map(|_| [Type::I64; 2]);
        let all: Types = given.iter().copied().chain(range).chain(scratch.map(|_| pointer)).collect();
        let work = self.function(rw, &name, &all, |emitter, rw, parameters| {
            let (mut frame, rest) = emitter.frame(kernel, parameters);
            let range = share.as_ref().map(|_| [rest[0], rest[1]]);
            let has_points = frame.are_positive(rw, each(nest.parallels()).map(|of| &nest.loops[of].size))?;
            when(rw, has_points, &mut |rw| {
                let part = match share.as_ref().zip(range).filter(|_| blocking.is_none()) {
                    Some((share, range)) => share.part(rw, &mut frame, nest, range)?,
                    None => nest.clone(),
                };
                match (schedule, &blocking) {
                    (_, Some(blocking)) => blocking.emit(emitter, rw, &mut frame, rest[rest.len() - 1], range),
                    (&Schedule::Stream(vector), _) => stream::emit(rw, &mut frame, &part, vector),
                    (&Schedule::Rows(vector), _) => rows::emit(rw, &mut frame, &part, vector),
                    (&Schedule::Sweep(vector), _) => sweep::emit(rw, &frame, &part, vector),
                    (&Schedule::Turn(turn), _) => transpose::emit(emitter, rw, &mut frame, &part, turn),
                    (Schedule::Tile(_), None) => Ok(()),
                }
            })
        })?;
        let Some(share) = share else { return call_with_scratch(rw, work, arguments, scratch) };
        let team = self.function(rw, &format!("{name}.threads"), &given, |emitter, rw, parameters| {
            let frame = emitter.frame(kernel, parameters).0;
            share.dispatch(emitter, rw, &frame, &mut |rw, range| {
                call_with_scratch(rw, work, &[parameters, &range].concat(), scratch)
            })
        })?;
        call_function(rw, team, arguments)
    }

    /// Gives the parameters that follow the kernel's own too.
    fn frame<'p>(&self, kernel: &Kernel, parameters: &'p [Value]) -> (Frame, &'p [Value]) {
        let (pointers, rest) = parameters.split_at(kernel.buffer_count);
        let (symbols, rest) = rest.split_at(kernel.symbol_types.len());
        (Frame { settings: self.settings, pointers: pointers.into(), symbols: symbols.into() }, rest)
    }

    /// Defines a function that gives nothing, unless that has been done. Its name must tell all that `fill` depends on.
    /// What is written through one of its pointers may not be reached through another.
    fn function(
        &mut self,
        rw: &mut Rewriter,
        name: &str,
        parameters: &[Type],
        fill: impl FnOnce(&mut Self, &mut Rewriter, &[Value]) -> Result<()>,
    ) -> Result<Name> {
        let (ctx, mut name) = (rw.ctx, format!("rappel.{name}"));
        while self.symbols.get(ctx.name(&name)).is_some() {
            name.push('_');
        }
        let sym_name = ctx.name(name);
        if self.made.insert(sym_name) {
            let body = rw.region(parameters, |rw, values| {
                fill(self, rw, values).and_then(|()| rw.effect(llvm::Return { value: None }))
            })?;
            let promise = |&ty: &Type| {
                ctx.dictionary(&mut Vec::from_iter(
                    ty.is::<llvm::Pointer>(ctx).then(|| ctx.named("llvm.noalias", Attr::UNIT)),
                ))
            };
            let arg_attrs = Some(ctx.array(&parameters.iter().map(promise).collect::<Vec<_>>()));
            let function_type = llvm::function(ctx, llvm::void(ctx), parameters, false);
            let linkage = llvm::Linkage::Internal;
            let function =
                llvm::Func { sym_name, function_type, linkage, arg_attrs, no_inline: true, body, ..default() };
            rw.elsewhere(Position::End(Body::ROOT), |rw| rw.effect(function))?;
        }
        Ok(sym_name)
    }
}

fn call_function(rw: &mut Rewriter, callee: Name, arguments: &[Value]) -> Result<()> {
    rw.effect(llvm::Call { callee: Some(callee), arguments, ..default() })
}

fn call_with_scratch(rw: &mut Rewriter, callee: Name, arguments: &[Value], bytes: Option<i64>) -> Result<()> {
    let Some(bytes) = bytes else { return call_function(rw, callee, arguments) };
    let memref = arena::allocate(rw, bytes)?;
    let scratch = call::first_element(rw, memref)?;
    call_function(rw, callee, &[arguments, &[scratch]].concat())?;
    rw.effect(memref::Dealloc { memref })
}

impl Frame {
    /// A form that stands for a value.
    fn bind(&mut self, rw: &Rewriter, value: Value) -> Form {
        self.symbols.push(value);
        rw.known_int(value).map_or(Form::symbol(self.symbols.len() as Symbol - 1), Form::from)
    }

    /// Makes a pointer one of the buffers.
    fn adopt(&mut self, pointer: Value) -> usize {
        self.pointers.push(pointer);
        self.pointers.len() - 1
    }

    /// Builds a form that has no counter.
    fn number(&self, rw: &mut Rewriter, form: &Form) -> Result<Value> {
        self.index(rw, form, &[])
    }

    fn index(&self, rw: &mut Rewriter, form: &Form, counters: &[Value]) -> Result<Value> {
        form.build(rw, Type::I64, counters, &mut |_, symbol| Ok(self.symbols[symbol as usize]))
    }

    fn are_positive<'f>(&self, rw: &mut Rewriter, sizes: impl IntoIterator<Item = &'f Form>) -> Result<Value> {
        let (zero, yes) = (rw.int(Type::I64, 0), rw.int(Type::I1, 1));
        sizes.into_iter().try_fold(yes, |all, size| {
            let is_positive = self.number(rw, size).and_then(|size| compare(rw, CmpIPredicate::Slt, zero, size))?;
            rw.integer(IntOp::And, all, is_positive)
        })
    }
}

/// Some turns of a loop: how many, and how far apart.
struct Span {
    of: usize,
    count: Form,
    step: i64,
}

impl Span {
    fn new(of: usize, count: Form) -> Self {
        Self { of, count, step: 1 }
    }
}

/// A part of a nest, which has a loop for each span. `corner` has the counters of its first point.
fn part(nest: &Nest, corner: &[Form], spans: &[Span]) -> Nest {
    let mut counters = corner.to_vec();
    for (new, span) in spans.iter().enumerate() {
        counters[span.of] = &counters[span.of] + &(&Form::counter(new) * &span.step.into());
    }
    let loops =
        spans.iter().map(|span| Loop { size: span.count.clone(), is_reduction: nest.loops[span.of].is_reduction });
    nest.over(loops.collect(), &counters)
}

/// The address `count` elements on.
pub fn offset(rw: &mut Rewriter, base: Value, count: Value, ty: Type) -> Result<Value> {
    if rw.known_int(count) == Some(0) {
        return Ok(base);
    }
    let element = rw.ctx.integer_type(8 * element_size(ty).unwrap_or(8) as u32);
    let address =
        llvm::GetElementPtr { base, dynamic_indices: &[count], indices: &[llvm::DYNAMIC_INDEX], element, ..default() };
    rw.emit_as(address, rw.ty(base))
}

fn offset_by(rw: &mut Rewriter, base: Value, count: i64, ty: Type) -> Result<Value> {
    let count = rw.int(Type::I64, count);
    offset(rw, base, count, ty)
}

/// Folds the comparisons that kernels make of constants.
pub fn compare(rw: &mut Rewriter, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Result<Value> {
    let holds = match (predicate, rw.known_int(lhs).zip(rw.known_int(rhs))) {
        (CmpIPredicate::Eq, Some((a, b))) => a == b,
        (CmpIPredicate::Slt, Some((a, b))) => a < b,
        (CmpIPredicate::Ult, Some((a, b))) => (a as u64) < b as u64,
        _ => return rw.emit(arith::CmpI { predicate, lhs, rhs }),
    };
    Ok(rw.int(Type::I1, holds.into()))
}

fn select(rw: &mut Rewriter, condition: Value, true_value: Value, false_value: Value) -> Result<Value> {
    match rw.known_int(condition) {
        Some(holds) => Ok(if holds != 0 { true_value } else { false_value }),
        None => rw.emit_as(arith::Select { condition, true_value, false_value }, rw.ty(true_value)),
    }
}

/// An operation with a constant on the right.
fn with(rw: &mut Rewriter, op: IntOp, lhs: Value, number: i64) -> Result<Value> {
    let rhs = rw.int(Type::I64, number);
    rw.integer(op, lhs, rhs)
}

/// How many runs of `length` it takes to cover a count that is not negative.
fn runs(rw: &mut Rewriter, count: Value, length: i64) -> Result<Value> {
    with(rw, IntOp::Add, count, length - 1).and_then(|count| with(rw, IntOp::DivU, count, length))
}

/// As [`Build::loop_by`], but with no loop for no turn or one.
fn repeat<'a>(
    rw: &mut Rewriter<'a>,
    [start, end]: [Value; 2],
    step: i64,
    inits: &[Value],
    turn: &mut rappel_core::build::Turn<Rewriter<'a>>,
) -> Result<Values> {
    match rw.known_int(start).zip(rw.known_int(end)).map(|(start, end)| end.saturating_sub(start)) {
        Some(..=0) => Ok(inits.into()),
        Some(length) if length <= step => turn(rw, start, inits),
        _ => {
            let step = rw.int(Type::I64, step);
            rw.loop_by([start, end, step], inits, turn)
        }
    }
}

/// Gives `work` the start and the end of each run of up to `length` within a range.
fn in_runs<'a>(
    rw: &mut Rewriter<'a>,
    range: [Value; 2],
    length: i64,
    work: &mut dyn FnMut(&mut Rewriter<'a>, [Value; 2]) -> Result<()>,
) -> Result<()> {
    repeat(rw, range, length, &[], &mut |rw, start, _| {
        let end = with(rw, IntOp::Add, start, length).and_then(|end| rw.integer(IntOp::MinS, end, range[1]))?;
        work(rw, [start, end]).map(|()| Values::new())
    })
    .map(drop)
}

/// Gives `work` each number of a range.
fn for_each<'a>(
    rw: &mut Rewriter<'a>,
    range: [Value; 2],
    work: &mut dyn FnMut(&mut Rewriter<'a>, Value) -> Result<()>,
) -> Result<()> {
    repeat(rw, range, 1, &[], &mut |rw, counter, _| work(rw, counter).map(|()| Values::new())).map(drop)
}

fn up_to(rw: &mut Rewriter, end: Value) -> [Value; 2] {
    [rw.int(Type::I64, 0), end]
}

/// Room on the stack.
fn stack(rw: &mut Rewriter, count: i64, element: Type) -> Result<Value> {
    let count = rw.int(Type::I64, count);
    rw.emit_as(llvm::Alloca { count, alignment: Some(64), element, inalloca: false }, llvm::pointer(rw.ctx, 0))
}

/// Sets the counters of these loops in `corner`, given their point's place in row-major order.
fn locate(
    rw: &mut Rewriter,
    frame: &mut Frame,
    loops: &[(usize, Value)],
    mut place: Value,
    corner: &mut [Form],
) -> Result<()> {
    for (position, &(of, size)) in loops.iter().enumerate().rev() {
        let mut counter = place;
        if position > 0 {
            place = rw.integer(IntOp::DivU, counter, size)?;
            counter = rw.mul(place, size).and_then(|passed| rw.sub(counter, passed))?;
        }
        corner[of] = frame.bind(rw, counter);
    }
    Ok(())
}

/// These loops with their sizes, as [`locate`] takes them.
fn sized(
    rw: &mut Rewriter,
    frame: &Frame,
    nest: &Nest,
    loops: impl IntoIterator<Item = usize>,
) -> Result<Vec<(usize, Value)>> {
    loops.into_iter().map(|of| Ok((of, frame.number(rw, &nest.loops[of].size)?))).collect()
}
