//! The System V convention, for LLVM's types and as LLVM has it: aggregates are taken apart, and each piece goes in the
//! next register of its kind or on the stack. The front end has already applied C's rules for structs.

use rappel_llvm::{CastOp, Operation, Type};
use smallvec::SmallVec;

use super::formats::Moves;
use super::vectors::passing::{Passed, passed};
use super::{R10, RAX, RCX, RDI, RDX, RSI, XMM0, frame, variadic};
use crate::function::split::{Extension, Incoming, Invocation, Kind, Parts, Passing, Splitter, Tail, Target, Val};
use crate::function::steps::{Address, Callee, Class, Op, Part, Place, Reg};
use crate::function::{Result, unsupported};

pub const INTEGER_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, Reg(8), Reg(9)];
pub const VECTOR_ARGUMENTS: u32 = 8;
const INTEGER_RESULTS: [Reg; 3] = [RAX, RDX, RCX];
/// From the frame pointer, past the caller's and the return address.
pub const FIRST_STACK_PARAMETER: i32 = 16;

/// One part of a value as it is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Integer,
    Float(Class),
    /// `fp128`
    Quad,
    /// A `half` or a `bfloat`, in the lowest bits of a vector register.
    Short,
    /// A vector of one of those, which has the room of a whole one.
    OneShort,
    Vector(Class),
    /// The significand of an `x86_fp80`. Its other part follows.
    Extended,
    Exponent,
}

#[derive(Clone, Copy)]
enum Home {
    Reg(Reg),
    /// At this offset among the arguments.
    Stack(u64),
    /// Of a result.
    X87,
}

type Pieces = SmallVec<[Piece; 8]>;
type Homes = SmallVec<[(Piece, Home); 16]>;

#[derive(Default)]
struct Assigner {
    integers: u32,
    vectors: u32,
    stack: u64,
    alignment: u64,
    /// A variadic function takes the widest vectors on the stack.
    is_variadic: bool,
    homes: Homes,
}

impl Piece {
    /// How many of the vector registers it may be returned in.
    fn result_registers(self) -> u8 {
        match self {
            Self::Quad => 2,
            Self::Short => 3,
            _ => 4,
        }
    }

    /// Of one that is returned on the x87's stack.
    fn moves(self) -> Moves {
        Moves::of(if let Self::Float(class) = self { Kind::Float(class) } else { Kind::Extended })
    }

    fn class(self) -> Class {
        match self {
            Self::Integer | Self::Extended | Self::Exponent => Class::I64,
            Self::Float(class) | Self::Vector(class) => class,
            Self::Short | Self::OneShort => Class::F32,
            Self::Quad => Class::V128,
        }
    }
}

fn add_pieces(s: &mut Splitter, ty: Type, pieces: &mut Pieces) -> Result<()> {
    match s.kind(ty)? {
        Kind::Nothing => {}
        Kind::Int(_) => pieces.push(Piece::Integer),
        Kind::Wide(bits) => pieces.extend((0..bits.div_ceil(64)).map(|_| Piece::Integer)),
        Kind::Float(class) => pieces.push(Piece::Float(class)),
        Kind::Short(_) => pieces.push(Piece::Short),
        Kind::Extended => pieces.extend([Piece::Extended, Piece::Exponent]),
        Kind::Quad => pieces.push(Piece::Quad),
        Kind::Vector => match passed(s, ty)? {
            Passed::Whole(shape) => pieces.extend((0..shape.part_count()).map(|_| Piece::Vector(shape.class))),
            Passed::Widened(wider) => add_pieces(s, wider, pieces)?,
            Passed::Lanes if s.lane_count(ty) == 1 && matches!(s.kind(ty.lane(s.llvm))?, Kind::Short(_)) => {
                pieces.push(Piece::OneShort)
            }
            Passed::Lanes => (0..s.lane_count(ty)).try_for_each(|_| add_pieces(s, ty.lane(s.llvm), pieces))?,
        },
        Kind::Aggregate => s.for_each_member(ty, |s, member, _| add_pieces(s, member, pieces))?,
    }
    Ok(())
}

/// Appends a part for each piece of the value.
fn pack(s: &mut Splitter, value: Val, extension: Extension, parts: &mut Parts) -> Result<()> {
    match s.kind(value.ty)? {
        Kind::Int(bits) => parts.push(match extension {
            Extension::Sign => s.sign_extend(value.part(), bits, Class::of_integer(bits)),
            // C expects a `bool` to be 0 or 1, whether or not the declaration says so.
            _ if bits == 1 || extension == Extension::Zero && bits != 32 => s.zero_extend(value.part(), bits),
            _ => value.part(),
        }),
        Kind::Wide(bits) if extension != Extension::Any && !bits.is_multiple_of(64) => {
            parts.extend(s.parts(value));
            let last = parts.len() - 1;
            parts[last] = s.extend(parts[last], bits % 64, Class::I64, extension == Extension::Sign);
        }
        Kind::Short(_) => parts.push(s.transfer(Class::F32, value.part())),
        Kind::Vector => match passed(s, value.ty)? {
            Passed::Whole(_) => parts.extend(s.parts(value)),
            Passed::Widened(wider) => parts.push(s.operate(Operation::Cast(CastOp::SExt), wider, &[value])?.part()),
            Passed::Lanes => s.lanes(value)?.into_iter().try_for_each(|lane| pack(s, lane, extension, parts))?,
        },
        Kind::Aggregate => s.for_each_member(value.ty, |s, _, index| {
            let member = s.member(value, index)?;
            pack(s, member, extension, parts)
        })?,
        _ => parts.extend(s.parts(value)),
    }
    Ok(())
}

/// The value whose pieces come first among `pieces`, which are then passed over.
fn unpack(s: &mut Splitter, ty: Type, pieces: &mut &[Part]) -> Result<Val> {
    const HAS_PIECES: &str = "the pieces are those that `add_pieces` gives";
    match s.kind(ty)? {
        Kind::Short(_) => {
            let piece = *pieces.split_off_first().expect(HAS_PIECES);
            Ok(Val::one(ty, s.transfer(Class::I32, piece)))
        }
        Kind::Vector if let Passed::Widened(wider) = passed(s, ty)? => {
            let wider = unpack(s, wider, pieces)?;
            s.operate(Operation::Cast(CastOp::Trunc), ty, &[wider])
        }
        Kind::Vector if let Passed::Lanes = passed(s, ty)? => {
            let lanes =
                (0..s.lane_count(ty)).map(|_| unpack(s, ty.lane(s.llvm), pieces)).collect::<Result<Vec<_>>>()?;
            s.of_lanes(ty, &lanes)
        }
        Kind::Aggregate => {
            let mut parts = Parts::new();
            s.for_each_member(ty, |s, member, _| {
                unpack(s, member, pieces).map(|member| parts.extend(s.parts(member)))
            })?;
            s.whole(ty, &parts)
        }
        _ => {
            let count = s.part_count(ty)? as usize;
            s.whole(ty, pieces.split_off(..count).expect(HAS_PIECES))
        }
    }
}

impl Assigner {
    fn on_stack(&mut self, size: u64, alignment: u64) -> Home {
        let offset = self.stack.next_multiple_of(alignment.max(8));
        self.stack = (offset + size.min(frame::LARGEST)).next_multiple_of(8);
        self.alignment = self.alignment.max(alignment);
        Home::Stack(offset)
    }

    fn add(&mut self, piece: Piece) {
        let size = u64::from(piece.class().bytes());
        let home = match piece {
            Piece::Integer if (self.integers as usize) < INTEGER_ARGUMENTS.len() => {
                self.integers += 1;
                Home::Reg(INTEGER_ARGUMENTS[self.integers as usize - 1])
            }
            Piece::Vector(Class::V256) if self.is_variadic => self.on_stack(size, size),
            Piece::Float(_) | Piece::Quad | Piece::Short | Piece::OneShort | Piece::Vector(_)
                if self.vectors < VECTOR_ARGUMENTS =>
            {
                self.vectors += 1;
                Home::Reg(Reg(XMM0.0 + self.vectors as u8 - 1))
            }
            Piece::Extended => self.on_stack(8, 16),
            Piece::OneShort => self.on_stack(16, 16),
            _ => self.on_stack(size, size),
        };
        self.homes.push((piece, home));
    }

    /// A pointer with `byval` has one home, which is that of the copy.
    fn add_value(&mut self, s: &mut Splitter, ty: Type, passing: Passing) -> Result<()> {
        if let Some((size, alignment)) = passing.copied {
            let home = self.on_stack(size.max(1), alignment);
            self.homes.push((Piece::Integer, home));
        } else if passing.is_static_chain {
            self.homes.push((Piece::Integer, Home::Reg(R10)));
        } else if s.kind(ty)? == Kind::Wide(128) && self.integers as usize + 2 > INTEGER_ARGUMENTS.len() {
            let homes = [16, 8].map(|alignment| (Piece::Integer, self.on_stack(8, alignment)));
            self.homes.extend(homes);
        } else {
            let mut pieces = Pieces::new();
            add_pieces(s, ty, &mut pieces)?;
            pieces.into_iter().for_each(|piece| self.add(piece));
        }
        // Each piece takes some steps to put in its place.
        s.check_size(4 * self.homes.len())
    }
}

/// `None` if the result goes to memory that the caller names in a first, hidden argument.
fn result_homes(s: &mut Splitter, ty: Type) -> Result<Option<Homes>> {
    let (mut pieces, mut integers, mut vectors, mut x87) = (Pieces::new(), INTEGER_RESULTS.into_iter(), 0, 0..2);
    add_pieces(s, ty, &mut pieces)?;
    let mut home = |piece| match piece {
        Piece::Integer => integers.next().map(Home::Reg),
        Piece::Float(_) if vectors >= 2 => x87.next().map(|_| Home::X87),
        Piece::Extended => x87.next().map(|_| Home::X87),
        Piece::Exponent => Some(Home::X87),
        _ => (vectors < piece.result_registers()).then(|| {
            vectors += 1;
            Home::Reg(Reg(XMM0.0 + vectors - 1))
        }),
    };
    Ok(pieces.into_iter().map(|piece| Some((piece, home(piece)?))).collect())
}

pub fn enter(s: &mut Splitter) -> Result<()> {
    let (function, mut assigner) = (s.function, Assigner::default());
    assigner.is_variadic = function.is_variadic;
    s.frame_size = frame::PRESERVED_BYTES;
    let has_hidden = result_homes(s, function.result)?.is_none();
    if has_hidden {
        assigner.add(Piece::Integer);
    }
    let mut passings = SmallVec::<[Passing; 8]>::new();
    for parameter in &function.parameters {
        passings.push(s.passing(parameter.attributes)?);
        assigner.add_value(s, parameter.ty, passings[passings.len() - 1])?;
    }
    if assigner.stack > frame::LARGEST / 2 {
        return unsupported("a function with more than 512 MiB of parameters");
    }
    let arrive = |&(piece, home): &(Piece, Home)| match home {
        Home::Reg(register) => s.arrives(piece.class(), register),
        Home::Stack(offset) => s.push(Op::StackParameter, piece.class(), FIRST_STACK_PARAMETER + offset as i32, []),
        Home::X87 => Part::ZERO,
    };
    let pieces: SmallVec<[Part; 16]> = assigner.homes.iter().map(arrive).collect();
    let (registers, stack) = ([assigner.integers, assigner.vectors], assigner.stack as u32);
    let save_area = function.is_variadic.then(|| variadic::save_registers(s, registers));
    let mut rest = &pieces[..];
    let result_address = if has_hidden { rest.split_off_first().copied() } else { None };
    s.incoming = Incoming { result_address, registers, stack, save_area };
    for (index, (parameter, passing)) in function.parameters.iter().zip(passings).enumerate() {
        let mut value = unpack(s, parameter.ty, &mut rest)?;
        if passing.copied.is_some() {
            let offset = s.maker(value.part()).expect("a copy is a stack parameter").number;
            value = Val::one(parameter.ty, s.frame(offset));
        }
        if passing.is_result_address {
            s.incoming.result_address = Some(value.part());
        }
        s.set(function.parameter(index), value);
    }
    Ok(())
}

pub fn leave(s: &mut Splitter, result: Val) -> Result<()> {
    let mut placed = SmallVec::<[(Part, Place); 4]>::new();
    match (result_homes(s, result.ty)?, s.incoming.result_address) {
        (Some(homes), None) => {
            let (mut parts, extension) = (Parts::new(), s.passing(s.function.result_attributes)?.extension);
            pack(s, result, extension, &mut parts)?;
            // The first one on the x87's stack is its top, so it is pushed last.
            for (&(piece, home), part) in homes.iter().zip(parts).rev() {
                let Home::Reg(register) = home else {
                    let scratch = s.scratch(16);
                    let to = s.offset(scratch, if piece == Piece::Exponent { 8 } else { 0 });
                    s.store(piece.class().bytes(), to, part);
                    if piece != Piece::Exponent {
                        piece.moves().push.at(s, scratch);
                    }
                    continue;
                };
                placed.push((part, Place::Reg(register)));
            }
        }
        (_, address) => {
            let address = address.expect("a result that has no homes has a hidden parameter");
            if result.ty != Type::VOID {
                s.store_value(Address::at(address), result)?;
            }
            placed.push((address, Place::Reg(RAX)));
        }
    }
    s.call(Op::Leave, Callee::Caller, &placed, None);
    Ok(())
}

pub fn call(s: &mut Splitter, call: &Invocation) -> Result<Val> {
    let (results, mut assigner, mut parts) = (result_homes(s, call.result)?, Assigner::default(), Parts::new());
    assigner.is_variadic = call.is_variadic;
    s.has_undeclared_arguments |= call.is_variadic || matches!(call.target, Target::Pointer(_));
    if results.is_none() {
        assigner.add(Piece::Integer);
        let alignment = call.result.alignment(s.llvm).map_or(16, |alignment| alignment.preferred);
        let size = s.size_of("call", call.result)?;
        parts.push(
            s.incoming.result_address.filter(|_| call.tail == Tail::Must).unwrap_or_else(|| s.reserve(size, alignment)),
        );
    }
    let mut copies = SmallVec::<[(usize, u64); 2]>::new();
    for &(value, passing) in call.arguments {
        copies.extend(passing.copied.map(|(size, _)| (parts.len(), size)));
        assigner.add_value(s, value.ty, passing)?;
        pack(s, value, passing.extension, &mut parts)?;
    }
    let is_tail = match call.tail {
        Tail::Must if !copies.is_empty() => return unsupported("a `musttail` call with a `byval` argument"),
        Tail::May => assigner.stack == 0 && results.is_some() && s.incoming.result_address.is_none(),
        tail => tail == Tail::Must,
    };
    if assigner.stack > frame::LARGEST / 2 || assigner.alignment > 1 << 16 {
        return unsupported("a call whose arguments need so much of the stack");
    }
    let mut placed = SmallVec::<[(Part, Place); 16]>::new();
    let mut copies = copies.into_iter().peekable();
    for (index, (&(piece, home), &part)) in assigner.homes.iter().zip(&parts).enumerate() {
        match home {
            Home::Reg(register) => placed.push((part, Place::Reg(register))),
            Home::Stack(offset) if is_tail => placed.push((part, Place::Slot(FIRST_STACK_PARAMETER + offset as i32))),
            Home::Stack(offset) => {
                let to = Address::after(s.push(Op::Outgoing, Class::I64, 0, []), offset as i32);
                match (copies.next_if(|copy| copy.0 == index), s.address(part)) {
                    (Some((_, size)), from) => s.copy(to, from, size),
                    _ => s.store(piece.class().bytes(), to, part),
                }
            }
            Home::X87 => {}
        }
    }
    if !is_tail {
        s.outgoing_size = s.outgoing_size.max(assigner.stack);
        s.stack_alignment = s.stack_alignment.max(assigner.alignment);
    }
    if call.is_variadic {
        placed.push((Part::small(assigner.vectors as i32), Place::Reg(RAX)));
    }
    let callee = match call.target {
        Target::Symbol(symbol) => Callee::Symbol(symbol),
        Target::Pointer(pointer) => {
            let is_free = |&register: &Reg| placed.iter().all(|other| other.1 != Place::Reg(register));
            let Some(register) = [RAX, R10].into_iter().find(is_free) else {
                return unsupported("an indirect call of a variadic function with a static chain");
            };
            placed.push((pointer, Place::Reg(register)));
            Callee::Register(register)
        }
    };
    s.call(if is_tail { Op::Leave } else { Op::Call }, callee, &placed, call.landing_pad);
    match results {
        _ if is_tail => Ok(Val::VOID),
        Some(homes) => receive(s, call.result, &homes),
        None => s.load_value(call.result, Address::at(parts[0]), false),
    }
}

fn receive(s: &mut Splitter, ty: Type, homes: &Homes) -> Result<Val> {
    let arrive = |&(piece, home): &(Piece, Home)| match home {
        Home::Reg(register) => s.arrives(piece.class(), register),
        _ => Part::ZERO,
    };
    let mut parts: Parts = homes.iter().map(arrive).collect();
    for (part, &(piece, _)) in parts.iter_mut().zip(homes).filter(|(_, (_, home))| matches!(home, Home::X87)) {
        let scratch = s.scratch(16);
        if piece == Piece::Exponent {
            let from = s.offset(scratch, 8);
            *part = s.load(Class::I32, 2, from, false);
        } else {
            piece.moves().pop.at(s, scratch);
            *part = s.load(piece.class(), piece.class().bytes(), scratch, false);
        }
    }
    unpack(s, ty, &mut &parts[..])
}
