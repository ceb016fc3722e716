//! From instructions on values to steps on parts.
//!
//! [`Splitter::operate`] and [`Splitter::intrinsic`] take values of any type, so a rare operation is written in terms
//! of simpler ones. Nothing here knows of registers, and a step that turns out not to be needed costs no code.

mod atomics;
mod bits;
mod calls;
mod constants;
mod control;
mod formats;
mod hoisting;
mod insertions;
mod intrinsics;
mod math;
mod memory;
mod numbers;
mod scalars;
mod shapes;
mod vectors;
mod wide;

use std::ops::{Deref, DerefMut, Range};

use hashbrown::HashMap;
use rappel_llvm::{
    Attribute, Block, CastOp, Context, Function, InlineAsm, InstRef, Intrinsic, Operation, Refusal, Symbol, Type, Value,
};
use smallvec::SmallVec;

pub use calls::{Extension, Invocation, Passing, Tail, Target};
pub use shapes::Kind;
pub use vectors::{Packed, Pick, Simd};

use super::order::Order;
use super::steps::{Label, Part, Steps, forget};
use super::{Result, touch, unsupported};
use crate::{Clause, lacks};

/// The most parts that all of a function's values may list.
const MOST_LISTED_PARTS: usize = 1 << 26;
/// The most steps that a function may have, together with the parts that its edges pass.
const MOST_STEPS: usize = 1 << 25;

/// A value as its parts. See [`Kind`] for which those are.
#[derive(Clone, Copy, Debug)]
pub struct Val {
    pub ty: Type,
    /// The only part, or where the list starts.
    first: u32,
    count: u32,
}

pub type Parts = SmallVec<[Part; 8]>;
pub type Vals = SmallVec<[Val; 4]>;

/// What splitting needs of a target: its calling convention, and whatever it does better than the general way.
pub trait Machine: Simd {
    /// Gives the parameters their values, with [`Splitter::set`].
    fn enter(&self, s: &mut Splitter) -> Result<()>;

    /// A tail call ends the block.
    fn call(&self, s: &mut Splitter, call: &Invocation) -> Result<Val>;

    fn leave(&self, s: &mut Splitter, result: Val) -> Result<()>;

    /// At the start of a landing pad: the exception and the number of its type.
    fn exception(&self, s: &mut Splitter) -> [Part; 2];

    /// `None` unless the target knows what the assembly does. `ty` is the result's.
    fn assembly(&self, s: &mut Splitter, assembly: &InlineAsm, ty: Type, arguments: &[Value]) -> Option<Val>;

    /// One that only this target has, by its whole name. `None` if it is unknown.
    fn own_intrinsic(&self, s: &mut Splitter, name: &str, ty: Type, arguments: &[Value]) -> Result<Option<Val>>;

    fn thread_local(&self, s: &mut Splitter, variable: Symbol) -> Part;

    /// Whether it has [`AtomicOp::CompareExchangePair`](super::steps::AtomicOp).
    fn exchanges_pairs(&self, s: &Splitter) -> bool;

    fn next_variadic(&self, s: &mut Splitter, list: Part, ty: Type) -> Result<Val>;

    /// What it has instructions for, among the operations on floats other than `float` and `double`.
    fn operate(&self, s: &mut Splitter, operation: Operation, ty: Type, operands: &[Val]) -> Result<Option<Val>>;

    /// `None` leaves it to the general way.
    fn intrinsic(&self, s: &mut Splitter, which: Intrinsic, ty: Type, arguments: &[Val]) -> Result<Option<Val>>;
}

/// What the target notes of a function's parameters.
#[derive(Default, Clone, Copy)]
pub struct Incoming {
    /// Where the result goes, if not in registers.
    pub result_address: Option<Part>,
    /// How many registers of each bank the named parameters take.
    pub registers: [u32; 2],
    /// How many bytes of the stack they take.
    pub stack: u32,
    /// Where a variadic function has put the other registers.
    pub save_area: Option<Part>,
}

pub struct Pad {
    pub label: Label,
    pub is_cleanup: bool,
    pub clauses: Vec<Clause>,
}

/// What one function leaves to the next, and what it has found besides the steps.
#[derive(Default)]
pub struct Tables {
    pub pads: Vec<Pad>,
    pub type_infos: Vec<Value>,
    type_numbers: HashMap<Value, u32>,
    order: Order,
    locals: Vec<Val>,
    listed: Vec<Part>,
    aggregates: HashMap<Type, shapes::Aggregate>,
    /// For each field of those that are structs: the index of its first part.
    field_starts: Vec<u32>,
    /// By block: its first row.
    first_rows: Vec<u32>,
    /// By block: what the current one passes to its phis.
    passed: Vec<Range<u32>>,
    /// Where abnormal blocks find the values of their phis.
    phi_areas: HashMap<Block, Part>,
    tagged: HashMap<u32, Block>,
    /// The vectors and aggregates whose parts are all constants.
    constants: HashMap<Value, Val>,
    hoisted: hoisting::Hoisted,
    insertions: insertions::Insertions,
    origins: vectors::Origins,
}

pub struct Splitter<'a> {
    pub llvm: &'a Context,
    pub function: &'a Function,
    pub machine: &'a dyn Machine,
    pub incoming: Incoming,
    steps: &'a mut Steps,
    tables: &'a mut Tables,
    /// What a block passes to the phis of one target, and its next row.
    rows: Vec<(Block, &'a [Value], u32)>,
    block: Block,
    block_runs_once: bool,
    exception: [Part; 2],
    scratch: (Part, u64),
}

impl Deref for Splitter<'_> {
    type Target = Steps;

    #[inline]
    fn deref(&self) -> &Steps {
        self.steps
    }
}

impl DerefMut for Splitter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Steps {
        self.steps
    }
}

impl Val {
    pub const VOID: Self = Self { ty: Type::VOID, first: 0, count: 0 };

    #[inline]
    pub fn one(ty: Type, part: Part) -> Self {
        Self { ty, first: part.0, count: 1 }
    }

    /// Of a value that has just one.
    #[inline]
    pub fn part(self) -> Part {
        debug_assert_eq!(self.count, 1);
        Part(self.first)
    }

    /// The same parts as a value of another type.
    pub fn as_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

/// Fills `steps`, which then end with a label.
pub fn split(
    llvm: &Context,
    function: &Function,
    machine: &dyn Machine,
    steps: &mut Steps,
    tables: &mut Tables,
) -> std::result::Result<(), Refusal> {
    steps.reset(function.block_count());
    tables.reset(function);
    let mut order = std::mem::take(&mut tables.order);
    order.find(function);
    let mut s = Splitter {
        llvm,
        function,
        machine,
        incoming: Incoming::default(),
        steps,
        tables,
        rows: Vec::new(),
        block: Block::default(),
        block_runs_once: true,
        exception: [Part::ZERO; 2],
        scratch: (Part::ZERO, 0),
    };
    order.blocks.iter().for_each(|&block| s.survey(block));
    order.blocks.iter().try_for_each(|&block| s.split_block(block, &order))?;
    let end = s.new_label();
    s.start(end);
    s.tables.order = order;
    Ok(())
}

impl Tables {
    pub fn make_room(&mut self, instructions: usize) {
        touch(&mut self.locals, instructions, Val::VOID);
    }

    fn reset(&mut self, function: &Function) {
        self.pads.clear();
        self.type_infos.clear();
        self.locals.clear();
        self.locals.resize(function.local_count(), Val::VOID);
        self.listed.clear();
        self.field_starts.clear();
        self.first_rows.clear();
        self.first_rows.resize(function.block_count(), u32::MAX);
        self.passed.clear();
        self.passed.resize(function.block_count(), 0..0);
        forget(&mut self.type_numbers);
        forget(&mut self.aggregates);
        forget(&mut self.phi_areas);
        forget(&mut self.tagged);
        forget(&mut self.constants);
        self.hoisted.reset();
        self.insertions.reset();
        self.origins.reset();
        self.tagged.extend(function.blocks().filter_map(|block| Some((function.tag(block)?, block))));
    }
}

impl Splitter<'_> {
    fn split_block(&mut self, block: Block, order: &Order) -> std::result::Result<(), Refusal> {
        let function = self.function;
        self.block_runs_once = order.runs_once(block);
        self.start_block(block).map_err(|what| what.at(None))?;
        let mut instructions = function.instructions(block).peekable();
        while let Some(instruction) = instructions.next() {
            match instruction.operation() {
                Operation::Record(_) => continue,
                Operation::Br => self.hoist(order.loop_after(block))?,
                _ if instruction.result().is_some_and(|result| self.is_at_hand(result)) => continue,
                _ => {}
            }
            if let Some(location) = instruction.location()
                && self.locations.last().is_none_or(|last| last.1 != location)
            {
                let position = self.list.len() as u32;
                self.locations.push((position, location));
            }
            let result = self.check_size(0).and_then(|()| self.instruction(instruction, instructions.peek().copied()));
            let result = result.map_err(|what| what.at(Some(instruction)))?;
            if let Some(local) = instruction.result() {
                self.set(local, result);
            }
            if self.has_block_ended() {
                return Ok(());
            }
        }
        Err(lacks("a block that has no terminator"))
    }

    #[inline]
    fn instruction(&mut self, instruction: InstRef, next: Option<InstRef>) -> Result<Val> {
        let (operation, operands) = (instruction.operation(), instruction.operands());
        let ty = instruction.result().map_or(Type::VOID, Value::ty);
        match operation {
            Operation::Call(_) => self.call_instruction(instruction, ty, next),
            Operation::Load(access) => self.load_instruction(ty, operands[0], access, instruction.flags()),
            Operation::Store(access) => self.store_instruction(operands, access, instruction.flags()),
            Operation::Alloca { element, alignment } => self.alloca(ty, element, alignment, operands[0]),
            Operation::AtomicRmw(op, access) => self.read_modify_write(op, operands, access),
            Operation::CmpXchg(access, _) => self.compare_exchange(ty, operands, access),
            Operation::Fence(ordering, scope) => Ok(self.fence(ordering, scope)),
            Operation::LandingPad { is_cleanup } => self.landing_pad(ty, is_cleanup, operands),
            Operation::GetElementPtr(_) if let Some(rest) = self.rest_of_address(instruction.result())? => {
                self.operate(operation, ty, &rest)
            }
            Operation::ShuffleVector => self.shuffle_instruction(ty, operands),
            Operation::InsertValue | Operation::InsertElement | Operation::ExtractValue | Operation::ExtractElement
                if self.is_large(operands[0]) =>
            {
                self.on_large_value(instruction, ty)
            }
            Operation::VaArg => {
                let list = self.value(operands[0])?.part();
                self.machine.next_variadic(self, list, ty)
            }
            Operation::Br
            | Operation::Switch
            | Operation::IndirectBr
            | Operation::Ret
            | Operation::Resume
            | Operation::Unreachable => self.terminator(operation, operands).map(|()| Val::VOID),
            _ => match *operands {
                [a] => {
                    let operands = [self.value(a)?];
                    self.operate(operation, ty, &operands)
                }
                [a, b] => {
                    let operands = [self.value(a)?, self.value(b)?];
                    self.operate(operation, ty, &operands)
                }
                _ => {
                    let operands = self.values(operands)?;
                    self.operate(operation, ty, &operands)
                }
            },
        }
    }

    /// An operation that has no effect, on values of any type. `ty` is the result's.
    pub fn operate(&mut self, operation: Operation, ty: Type, operands: &[Val]) -> Result<Val> {
        let (from, to) = (self.kind(operands[0].ty)?, self.kind(ty)?);
        match (operation, from, to) {
            (Operation::Freeze, ..) => Ok(operands[0]),
            (Operation::Select, Kind::Int(_), _) => self.choose(operands[0].part(), operands[1], operands[2]),
            (Operation::ExtractValue, ..) => self.extract(ty, operands[0], &operands[1..]),
            (Operation::InsertValue, ..) => self.insert(operands[0], operands[1], &operands[2..]),
            (_, Kind::Vector, _) | (_, _, Kind::Vector) => self.operate_on_vectors(operation, ty, operands),
            (Operation::GetElementPtr(element), _, Kind::Int(_)) => self.element_pointer(element, operands),
            (_, Kind::Int(_) | Kind::Float(_), Kind::Int(_) | Kind::Float(_)) => {
                self.scalar(operation, from, to, ty, operands)
            }
            (Operation::Cast(CastOp::Bitcast), ..) => self.reinterpret(ty, operands[0]),
            (_, Kind::Int(_) | Kind::Wide(_), Kind::Int(_) | Kind::Wide(_)) => {
                self.wide_integer(operation, ty, operands)
            }
            _ if from.is_number() && to.is_number() => self.rare_float(operation, ty, operands),
            _ => self.refuse(operation.name(), if from.is_scalar() { ty } else { operands[0].ty }),
        }
    }

    /// One instruction on large values takes many steps, so a short function could take any amount of memory.
    #[inline]
    pub fn check_size(&self, more_steps: usize) -> Result<()> {
        if self.list.len() + self.passed.len() + more_steps > MOST_STEPS {
            return unsupported(format!("a function that would take more than {MOST_STEPS} machine instructions"));
        }
        Ok(())
    }

    /// Whether the function's `target-features` turn on one whose name starts so.
    pub fn asks_for_feature(&self, start: &str) -> bool {
        let Some(Attribute::String(_, list)) = self.function.attributes.get(self.llvm, "target-features") else {
            return false;
        };
        let mut wanted = self.llvm.bytes(list).split(|&byte| byte == b',').filter_map(|item| item.strip_prefix(b"+"));
        wanted.any(|feature| feature.starts_with(start.as_bytes()))
    }

    #[cold]
    pub fn refuse<T>(&self, operation: &str, ty: Type) -> Result<T> {
        unsupported(format!("`{operation}` with the type `{}`", ty.show(self.llvm)))
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> Result<Val> {
        match value {
            Value::Local { index, .. } => Ok(self.tables.locals[index as usize]),
            _ => self.constant(value),
        }
    }

    pub fn values(&mut self, values: &[Value]) -> Result<Vals> {
        let mut all = Vals::new();
        for &value in values {
            all.push(self.value(value)?);
        }
        Ok(all)
    }

    #[inline]
    pub fn set(&mut self, local: Value, value: Val) {
        if let Some(index) = local.local_index() {
            self.tables.locals[index] = value.as_type(local.ty());
        }
    }

    #[inline]
    pub fn parts(&self, value: Val) -> Parts {
        match value.count {
            1 => Parts::from_slice(&[Part(value.first)]),
            count => Parts::from_slice(&self.tables.listed[value.first as usize..][..count as usize]),
        }
    }

    /// The value that has these parts.
    #[inline]
    pub fn whole(&mut self, ty: Type, parts: &[Part]) -> Result<Val> {
        if let [only] = *parts {
            return Ok(Val::one(ty, only));
        }
        let first = self.tables.listed.len();
        if first > MOST_LISTED_PARTS {
            return unsupported("so many large values in one function");
        }
        self.check_size(0)?;
        self.tables.listed.extend_from_slice(parts);
        Ok(Val { ty, first: first as u32, count: parts.len() as u32 })
    }

    /// Some of a value's parts, as a value of type `ty`.
    pub fn slice(&self, ty: Type, value: Val, start: u32, count: u32) -> Val {
        match (value.count, count) {
            (_, 0) => Val::VOID.as_type(ty),
            (1, _) => value.as_type(ty),
            (_, 1) => Val::one(ty, self.tables.listed[(value.first + start) as usize]),
            _ => Val { ty, first: value.first + start, count },
        }
    }

    /// One of two values, by the lowest bit of `flag`.
    pub fn choose(&mut self, flag: Part, if_set: Val, if_clear: Val) -> Result<Val> {
        let mut parts = self.parts(if_set);
        for ((part, other), class) in parts.iter_mut().zip(self.parts(if_clear)).zip(self.classes(if_set.ty)?) {
            *part = self.select(class, flag, *part, other);
        }
        self.whole(if_set.ty, &parts)
    }
}
