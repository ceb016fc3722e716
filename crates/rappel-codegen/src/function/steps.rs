//! A function as one list of steps, each of which makes at most one register's worth.
//!
//! The list is in the order of the code, and in SSA form. An integer that is narrower than its register has any bits
//! above it, so truncating is free, and whoever needs those bits extends it.

use std::ops::Range;

use hashbrown::HashMap;
use rappel_llvm::{FloatPredicate, IntPredicate, Location, Symbol};

/// What a step has made, or a small integer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Part(pub(super) u32);

/// The kind of register that holds a part, and how much of it a step works on.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Class {
    I32,
    #[default]
    I64,
    F32,
    F64,
    V128,
    V256,
}

/// A register, by the target's number for it, which is below 32.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Reg(pub u8);

/// Where a part can be.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Reg(Reg),
    /// An offset from the frame pointer.
    Slot(i32),
}

/// A block of steps. The first ones are the function's own blocks, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub op: Op,
    pub class: Class,
    /// All of the result's bits above so many are zero.
    pub width: u8,
    pub number: i32,
    /// Those that it has no use for are [`Part::ZERO`].
    pub operands: [Part; 4],
}

/// What a step does with its operands `a`, `b`, `c` and `d`, and its `number`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    // Constants, which are made wherever they are needed.
    /// `integers[number]`
    Integer,
    /// All bits zero, in a class for floats or vectors.
    Zero,
    /// The bytes at this offset in the pool.
    Pooled,
    /// The address of `symbols[number]`.
    Symbol,
    /// The frame pointer plus the number.
    Frame,
    /// The address of a call's first argument on the stack.
    Outgoing,
    LabelAddress,

    // These are left out if nothing uses them.
    Phi,
    /// What is in register `number`. These steps come straight after the entry's label, or a call.
    Arrives,
    /// What the caller has left at this offset from the frame pointer.
    StackParameter,
    /// Of class `I32`, it clears the upper half.
    Int(IntOp),
    Bits(BitsOp),
    /// From `number` bits to 64.
    ZeroExtend,
    /// From `number` bits to the class.
    SignExtend,
    /// `a + b * scale + number`
    Address {
        scale: u8,
    },
    /// 1 if the condition holds of `a` and `b`, else 0.
    Compare(Condition),
    /// `c` if the condition holds of `a` and `b`, else `d`.
    Select(Condition),
    Float(FloatOp),
    /// From a signed integer of this class.
    ToFloat(Class),
    /// To a signed integer, from a float of this class.
    ToInt(Class),
    /// From `F32` to `F64`, or back.
    Resize,
    /// The same 32 or 64 bits in the other kind of register.
    Transfer,
    /// From the address that [`Op::Address`] would give. An integer is extended with zeros.
    Load {
        scale: u8,
        bytes: u8,
    },
    /// One of the target's own instructions, which the number describes.
    Native(u8),

    // These have effects, and stay in their order.
    VolatileLoad {
        scale: u8,
        bytes: u8,
    },
    /// Stores `c`.
    Store {
        scale: u8,
        bytes: u8,
    },
    /// Gives what was at address `a`. Orders all accesses.
    Atomic {
        op: AtomicOp,
        bytes: u8,
    },
    Fence,
    /// As [`Op::Native`], with an effect or reading memory.
    NativeEffect(u8),
    /// Takes `a` bytes from the stack.
    Allocate,
    StackPointer,
    SetStackPointer,
    Breakpoint,
    CycleCounter,
    ThreadPointer,
    /// `calls[number]`
    Call,
    /// Starts the block `Label(number)`. Its phis follow.
    Label,

    // These end a block.
    /// Along `edges[number]`.
    Jump,
    /// Along `edges[number]` if the condition holds of `a` and `b`, else along the next one.
    Branch(Condition),
    /// By entry `a` of `tables[number]`.
    Table,
    /// To address `a`, which is that of an abnormal block.
    IndirectJump,
    /// As [`Op::Call`], but the callee takes over the frame, or there is none and the function returns.
    Leave,
    Trap,
}

/// Shifts and rotations take their count modulo the class's width.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    RotateLeft,
    UDiv,
    SDiv,
    URem,
    SRem,
    /// The upper half of the whole product.
    UMulHigh,
    SMulHigh,
}

/// The counts of zeros give anything for 0.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BitsOp {
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AtomicOp {
    /// Stores `b`.
    Exchange,
    /// Adds `b`.
    Add,
    /// Stores `c` if it finds `b`.
    CompareExchange,
    /// Of 16 bytes. At address `b` are those to expect, which become those found, and then the new ones. Gives 1 if
    /// it has stored them, else 0.
    CompareExchangePair,
}

/// A test of two operands of one class.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Condition {
    pub test: Test,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test {
    Int(IntPredicate),
    /// Neither `False` nor `True`.
    Float(FloatPredicate),
    /// They have a set bit in common.
    Overlap,
    /// Their sum, difference or product overflows as a signed number.
    Overflow(IntOp),
}

/// `base + index * scale + offset`, where the scale is 1, 2, 4 or 8.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Part,
    pub index: Part,
    pub scale: u8,
    pub offset: i32,
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    /// The index of its label among the steps, once it has started.
    pub start: Option<u32>,
    pub predecessors: u32,
    /// It is entered with no chance to move anything, so it has no phis, and finds nothing in registers.
    pub is_abnormal: bool,
    /// Of a loop's header: the last edge back to it, and the place in [`Steps::starts`] of the block with that edge.
    pub latch: Option<(u32, u32)>,
}

#[derive(Clone)]
pub struct Edge {
    pub target: Label,
    /// For the target's phis, among [`Steps::passed`].
    pub arguments: Range<u32>,
}

pub struct Table {
    pub edges: Range<u32>,
    /// Each counts from the first of the edges.
    pub entries: Vec<u32>,
}

pub struct Call {
    pub callee: Callee,
    /// Among [`Steps::placed`].
    pub arguments: Range<u32>,
    pub landing_pad: Option<Label>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// The step returns.
    Caller,
    Symbol(Symbol),
    /// One of the arguments puts the address there.
    Register(Reg),
    /// Whatever finds the address of this thread-local variable.
    ThreadLocal(Symbol),
}

#[derive(Default)]
pub struct Steps {
    pub list: Vec<Step>,
    /// By label.
    pub blocks: Vec<Block>,
    /// The index of each label among the steps, in order.
    pub starts: Vec<u32>,
    pub edges: Vec<Edge>,
    pub passed: Vec<Part>,
    pub tables: Vec<Table>,
    pub calls: Vec<Call>,
    pub placed: Vec<(Part, Place)>,
    pub integers: Vec<i64>,
    pub symbols: Vec<Symbol>,
    /// Each constant is aligned to its size.
    pub pool: Vec<u8>,
    /// The first step of each source location.
    pub locations: Vec<(u32, Location)>,
    /// The bytes below the frame pointer that are taken.
    pub frame_size: u64,
    /// The most bytes of arguments that a call has on the stack.
    pub outgoing_size: u64,
    /// What the stack pointer is a multiple of.
    pub stack_alignment: u64,
    /// A call may return a second time, and then expects the frame to be as it was.
    pub may_return_twice: bool,
    /// A call goes to an address, or to a variadic function.
    pub has_undeclared_arguments: bool,
    known: HashMap<Known, Part>,
    known_vectors: HashMap<(Class, [u8; 32]), Part>,
}

#[derive(PartialEq, Eq, Hash)]
enum Known {
    Bits(Class, u64),
    Symbol(Symbol),
}

impl Part {
    const IMMEDIATE: u32 = 1 << 31;
    pub const ZERO: Self = Self::small(0);
    pub const ONE: Self = Self::small(1);

    /// An integer of at most 31 bits with its sign.
    pub const fn small(value: i32) -> Self {
        Self(value as u32 | Self::IMMEDIATE)
    }

    /// The index of the step that makes it.
    #[inline]
    pub fn step(self) -> Option<usize> {
        (self.0 & Self::IMMEDIATE == 0).then_some(self.0 as usize)
    }
}

impl Class {
    /// The narrowest that holds an integer of at most 64 bits.
    pub fn of_integer(bits: u32) -> Self {
        if bits <= 32 { Self::I32 } else { Self::I64 }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    pub fn bytes(self) -> u8 {
        [4, 8, 4, 8, 16, 32][self as usize]
    }

    pub fn bits(self) -> u32 {
        8 * u32::from(self.bytes())
    }

    /// What moves and spills keep, which is all of an integer's register.
    pub fn kept(self) -> Self {
        if self == Self::I32 { Self::I64 } else { self }
    }
}

impl Op {
    #[inline]
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Integer | Zero | Pooled | Symbol | Frame | Outgoing | LabelAddress)
    }

    #[inline]
    pub fn ends_block(self) -> bool {
        use Op::*;
        matches!(self, Jump | Branch(_) | Table | IndirectJump | Leave | Trap)
    }

    #[inline]
    pub fn has_effect(self) -> bool {
        use Op::*;
        self.ends_block()
            || matches!(self, VolatileLoad { .. } | Store { .. } | Atomic { .. } | Fence | NativeEffect(_) | Allocate)
            || matches!(self, StackPointer | SetStackPointer | Breakpoint | Call | Label)
            || matches!(self, CycleCounter | ThreadPointer)
    }
}

impl Step {
    /// Of a step that takes or makes an address.
    #[inline]
    pub fn address(&self, scale: u8) -> Address {
        Address { base: self.operands[0], index: self.operands[1], scale, offset: self.number }
    }
}

impl Address {
    pub fn at(base: Part) -> Self {
        Self::after(base, 0)
    }

    pub fn after(base: Part, offset: i32) -> Self {
        Self { base, index: Part::ZERO, scale: 1, offset }
    }
}

pub fn within<'a, T>(pool: &'a [T], range: &Range<u32>) -> &'a [T] {
    &pool[range.start as usize..range.end as usize]
}

impl Steps {
    pub fn make_room(&mut self, steps: usize) {
        let filler = Step { op: Op::Trap, class: Class::I64, width: 0, number: 0, operands: [Part::ZERO; 4] };
        super::touch(&mut self.list, steps, filler);
    }

    /// Starts over, with labels for so many blocks.
    pub fn reset(&mut self, blocks: usize) {
        self.list.clear();
        self.blocks.clear();
        self.blocks.resize(blocks, Block::default());
        self.starts.clear();
        self.edges.clear();
        self.passed.clear();
        self.tables.clear();
        self.calls.clear();
        self.placed.clear();
        self.integers.clear();
        self.symbols.clear();
        self.pool.clear();
        self.locations.clear();
        (self.frame_size, self.outgoing_size, self.stack_alignment, self.may_return_twice) = (0, 0, 16, false);
        self.has_undeclared_arguments = false;
        forget(&mut self.known);
        forget(&mut self.known_vectors);
    }

    #[inline]
    pub fn push<const N: usize>(&mut self, op: Op, class: Class, number: i32, given: [Part; N]) -> Part {
        let mut operands = [Part::ZERO; 4];
        operands[..N].copy_from_slice(&given);
        self.list.push(Step { op, class, width: 64, number, operands });
        Part(self.list.len() as u32 - 1)
    }

    /// A step that makes nothing.
    #[inline]
    pub fn effect<const N: usize>(&mut self, op: Op, number: i32, operands: [Part; N]) {
        self.push(op, Class::I64, number, operands);
    }

    /// Notes that a part that was just made has only zeros above so many bits.
    #[inline]
    pub fn narrowed(&mut self, part: Part, width: u32) -> Part {
        self.list[part.0 as usize].width = width as u8;
        part
    }

    /// All bits of an integer above so many are zero.
    #[inline]
    pub fn width(&self, part: Part) -> u32 {
        match self.maker(part) {
            Some(step) => step.width.into(),
            None => 64 - immediate(part).leading_zeros(),
        }
    }

    #[inline]
    pub fn maker(&self, part: Part) -> Option<&Step> {
        self.list.get(part.0 as usize)
    }

    /// The step that makes it, if that is in the current block. Looking through others would keep more values alive.
    #[inline]
    pub fn nearby_maker(&self, part: Part) -> Option<Step> {
        self.maker(part).filter(|_| self.starts.last().is_some_and(|&start| start < part.0)).copied()
    }

    #[inline]
    pub fn class(&self, part: Part) -> Class {
        self.maker(part).map_or(Class::I64, |step| step.class)
    }

    /// All 64 bits of an integer constant.
    #[inline]
    pub fn known(&self, part: Part) -> Option<i64> {
        match self.maker(part) {
            Some(step) => (step.op == Op::Integer).then(|| self.integers[step.number as usize]),
            None => Some(immediate(part)),
        }
    }

    #[inline]
    pub fn integer(&mut self, value: i64) -> Part {
        let small = Part::small(value as i32);
        if immediate(small) == value { small } else { self.bits(Class::I64, value as u64) }
    }

    /// A constant of a class of at most 64 bits, or zero in any.
    pub fn bits(&mut self, class: Class, bits: u64) -> Part {
        if class.is_integer() && bits < 1 << 30 {
            return Part::small(bits as i32);
        }
        if let Some(&part) = self.known.get(&Known::Bits(class, bits)) {
            return part;
        }
        let part = if class.is_integer() {
            self.integers.push(bits as i64);
            let part = self.push(Op::Integer, Class::I64, self.integers.len() as i32 - 1, []);
            self.narrowed(part, 64 - bits.leading_zeros())
        } else if bits == 0 {
            self.push(Op::Zero, class, 0, [])
        } else {
            self.pooled(class, &bits.to_le_bytes()[..class.bytes().into()])
        };
        self.known.insert(Known::Bits(class, bits), part);
        part
    }

    /// A constant of class `V128` or `V256`. Zeros follow the bytes.
    pub fn vector(&mut self, class: Class, bytes: &[u8]) -> Part {
        let mut whole = [0; 32];
        whole[..bytes.len()].copy_from_slice(bytes);
        if whole == [0; 32] {
            return self.bits(class, 0);
        }
        if let Some(&part) = self.known_vectors.get(&(class, whole)) {
            return part;
        }
        let part = self.pooled(class, &whole[..class.bytes().into()]);
        self.known_vectors.insert((class, whole), part);
        part
    }

    fn pooled(&mut self, class: Class, bytes: &[u8]) -> Part {
        let offset = self.pool.len().next_multiple_of(bytes.len());
        self.pool.resize(offset, 0);
        self.pool.extend_from_slice(bytes);
        self.push(Op::Pooled, class, offset as i32, [])
    }

    /// The address of a symbol that is not thread-local.
    pub fn symbol(&mut self, symbol: Symbol) -> Part {
        if let Some(&part) = self.known.get(&Known::Symbol(symbol)) {
            return part;
        }
        self.symbols.push(symbol);
        let part = self.push(Op::Symbol, Class::I64, self.symbols.len() as i32 - 1, []);
        self.known.insert(Known::Symbol(symbol), part);
        part
    }

    /// The frame pointer plus an offset.
    pub fn frame(&mut self, offset: i32) -> Part {
        self.push(Op::Frame, Class::I64, offset, [])
    }

    /// The address of new room in the frame. A frame that grows too large is refused at the end.
    pub fn reserve(&mut self, size: u64, alignment: u64) -> Part {
        let size = size.max(1).saturating_add(alignment.saturating_sub(16)).min(1 << 32);
        self.frame_size = (self.frame_size + size).next_multiple_of(alignment.clamp(1, 16));
        let start = self.frame((self.frame_size as i32).wrapping_neg());
        self.align_up(start, alignment)
    }
}

#[inline]
fn immediate(part: Part) -> i64 {
    i64::from((part.0 << 1) as i32 >> 1)
}

/// Clearing takes as long as the table is large, which small functions after a huge one should not pay for.
pub fn forget<K, V>(table: &mut HashMap<K, V>) {
    if table.capacity() > 1024 { *table = HashMap::default() } else { table.clear() }
}
