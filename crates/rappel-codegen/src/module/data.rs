//! A variable's first value as bytes, and the addresses among them. What is zero or repeated takes no memory.

use std::ops::Range;

use rappel_llvm::{
    BinaryOp, Bytes, CastOp, ConstantKind, Context, Initializer, Operation, Refusal, Symbol, Type, TypeKind, Value,
    Variable,
};
use smallvec::SmallVec;

use crate::lacks;

/// Keeps all sums of sizes far from overflowing.
const LARGEST_VARIABLE: u64 = 1 << 40;
/// The most bytes that are worked out one by one for a variable.
const MOST_SPELLED: usize = 1 << 30;
/// The most zeros that are spelled out so that a run can go on.
const LONGEST_GAP: u64 = 256;

pub(super) struct Data {
    pub size: u64,
    pub alignment: u64,
    pub is_constant: bool,
    /// The whole value, if it is large. There are then no runs.
    pub whole: Option<Bytes>,
    /// By rising offset. What lies between them is zero.
    pub runs: SmallVec<[Run; 1]>,
    pub references: Vec<Reference>,
}

/// Copies of some of the part's bytes.
pub(super) struct Run {
    pub offset: u64,
    pub pattern: Range<usize>,
    pub copies: u64,
}

/// A field that only the merge or the linker can fill.
pub(super) struct Reference {
    pub offset: u64,
    /// Where the field is among the part's bytes.
    pub field: Range<usize>,
    pub sum: Sum,
}

/// `plus - minus + addend`
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    pub plus: Option<Place>,
    pub minus: Option<Place>,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Global(Symbol),
    /// Any address near by that can be called in place of the function.
    Callable(Symbol),
    Block(Symbol, u32),
}

impl Data {
    /// Appends what it needs to `bytes`.
    pub fn of(llvm: &Context, variable: &Variable, bytes: &mut Vec<u8>) -> Result<Self, Refusal> {
        let (Some(size @ ..=LARGEST_VARIABLE), Some(own)) = (variable.ty.size(llvm), variable.ty.alignment(llvm))
        else {
            return Err(lacks("a variable of more than a terabyte"));
        };
        let alignment = variable.header.alignment_of_variable(size, own);
        let is_constant = variable.is_constant;
        let mut data =
            Self { size, alignment, is_constant, whole: None, runs: SmallVec::new(), references: Vec::new() };
        match variable.initializer {
            Initializer::Bytes(whole) => data.whole = Some(whole),
            Initializer::Value(value) => Writer { llvm, start: bytes.len(), bytes, data: &mut data }.value(0, value)?,
            _ => return Err(lacks("this kind of initial value")),
        }
        Ok(data)
    }

    pub fn is_zero(&self) -> bool {
        self.whole.is_none() && self.runs.is_empty()
    }
}

struct Writer<'a> {
    llvm: &'a Context,
    bytes: &'a mut Vec<u8>,
    start: usize,
    data: &'a mut Data,
}

impl Writer<'_> {
    fn value(&mut self, offset: u64, value: Value) -> Result<(), Refusal> {
        let (llvm, ty) = (self.llvm, value.ty());
        if is_blank(value) || ty.size(llvm) == Some(0) {
            return Ok(());
        }
        if self.bytes.len() - self.start > MOST_SPELLED {
            return Err(lacks("a constant that expands to more than a gigabyte"));
        }
        let kind = value.constant_kind(llvm);
        if matches!(value, Value::Symbol(..))
            || matches!(
                kind,
                Some(
                    ConstantKind::Expression { .. }
                        | ConstantKind::BlockAddress { .. }
                        | ConstantKind::DsoLocalEquivalent(_)
                )
            )
        {
            return self.reference(offset, value);
        }
        // An aggregate is taken apart at once, so that its blank parts are never expanded.
        if !matches!(kind, Some(ConstantKind::Aggregate(_)))
            && let Some((pattern, copies)) = value.image(llvm)
        {
            self.put(offset, &pattern, copies);
            return Ok(());
        }
        let count = ty.part_count(llvm).ok_or_else(unplaceable)?;
        let part = |index| value.part(llvm, index).ok_or_else(unplaceable);
        let step = match *ty.kind(llvm) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => element.size(llvm),
            _ => None,
        };
        if let Some(width) =
            ty.lane(llvm).number_width(llvm).filter(|&width| step != Some(width.div_ceil(8).into()) || width % 8 != 0)
        {
            return self.packed(offset, count, width as usize, part);
        }
        (0..count).try_for_each(|index| {
            let start = step.map(|step| step * index).or_else(|| ty.field_offset(llvm, index as usize));
            self.value(offset + start.ok_or_else(unplaceable)?, part(index)?)
        })
    }

    /// A vector whose lanes follow one another bit by bit.
    fn packed(
        &mut self,
        offset: u64,
        count: u64,
        width: usize,
        lane: impl Fn(u64) -> Result<Value, Refusal>,
    ) -> Result<(), Refusal> {
        let size = (count as usize * width).div_ceil(8);
        let mut packed = vec![0; Some(size).filter(|&size| size <= MOST_SPELLED).ok_or_else(unplaceable)?];
        for index in 0..count {
            let (bytes, _) = lane(index)?.image(self.llvm).ok_or_else(unplaceable)?;
            for (from, to) in (0..width).zip(index as usize * width..) {
                packed[to / 8] |= (bytes[from / 8] >> (from % 8) & 1) << (to % 8);
            }
        }
        self.put(offset, &packed, 1);
        Ok(())
    }

    fn reference(&mut self, offset: u64, value: Value) -> Result<(), Refusal> {
        let (sum, bits) = (Sum::of(self.llvm, value)?, bits_of(self.llvm, value.ty())?);
        let size = bits.div_ceil(8) as usize;
        if sum.is_number() {
            self.put(offset, &sum.addend.to_le_bytes()[..size], 1);
        } else if bits % 8 == 0 {
            self.put(offset, &[0; 8][..size], 1);
            self.data.references.push(Reference { offset, field: self.bytes.len() - size..self.bytes.len(), sum });
        } else {
            return Err(unplaceable());
        }
        Ok(())
    }

    fn put(&mut self, offset: u64, pattern: &[u8], copies: u64) {
        let gap = |run: &Run| offset - run.offset - run.pattern.len() as u64;
        match self.data.runs.last_mut().filter(|run| run.copies == 1 && copies == 1 && gap(run) <= LONGEST_GAP) {
            Some(run) => {
                self.bytes.resize(self.bytes.len() + gap(run) as usize, 0);
                run.pattern.end = self.bytes.len() + pattern.len();
            }
            None => {
                self.data.runs.push(Run { offset, pattern: self.bytes.len()..self.bytes.len() + pattern.len(), copies })
            }
        }
        self.bytes.extend_from_slice(pattern);
    }
}

impl Sum {
    /// Of an integer of at most 64 bits, or an address. It is right in the bits that the value's type has.
    pub fn of(llvm: &Context, value: Value) -> Result<Self, Refusal> {
        let at = |place| Self { plus: Some(place), ..Self::default() };
        let bits = bits_of(llvm, value.ty())?;
        let mut sum = match (value, value.constant_kind(llvm)) {
            _ if is_blank(value) => Self::default(),
            (Value::Int(_, addend), _) => Self { addend, ..Self::default() },
            (Value::Symbol(_, symbol), _) => at(Place::Global(symbol)),
            (_, Some(&ConstantKind::DsoLocalEquivalent(function))) => at(Place::Callable(function)),
            (_, Some(&ConstantKind::BlockAddress { function, tag })) => at(Place::Block(function, tag)),
            (_, Some(ConstantKind::Expression { operation, operands, .. })) => {
                Self::computed(llvm, *operation, operands, bits)?
            }
            _ => return Err(unplaceable()),
        };
        if sum.is_number() {
            sum.addend &= (u64::MAX >> (64 - bits)) as i64;
        }
        Ok(sum)
    }

    fn computed(llvm: &Context, operation: Operation, operands: &[Value], bits: u32) -> Result<Self, Refusal> {
        use CastOp::*;
        let of = |value| Self::of(llvm, value);
        match (operation, operands) {
            (Operation::Cast(Trunc | PtrToInt | IntToPtr | Bitcast | AddrSpaceCast), &[value]) => {
                let (sum, is_widened) = (of(value)?, bits_of(llvm, value.ty())? < bits);
                if is_widened && !sum.is_number() { Err(unplaceable()) } else { Ok(sum) }
            }
            (Operation::Binary(BinaryOp::Add), &[left, right]) => of(left)?.plus(of(right)?),
            (Operation::Binary(BinaryOp::Sub), &[left, right]) => {
                let Self { plus, minus, addend } = of(right)?;
                of(left)?.plus(Self { plus: minus, minus: plus, addend: addend.wrapping_neg() })
            }
            (Operation::GetElementPtr(element), &[base, ref indices @ ..]) => {
                let addend = element.indexed_offset(llvm, indices).ok_or_else(unplaceable)?;
                of(base)?.plus(Self { addend, ..Self::default() })
            }
            _ => Err(unplaceable()),
        }
    }

    fn plus(mut self, mut other: Self) -> Result<Self, Refusal> {
        for (plus, minus) in [(&mut self.plus, &mut other.minus), (&mut other.plus, &mut self.minus)] {
            if plus == minus {
                (*plus, *minus) = (None, None);
            }
        }
        if self.plus.and(other.plus).or(self.minus.and(other.minus)).is_some() {
            return Err(unplaceable());
        }
        let addend = self.addend.wrapping_add(other.addend);
        Ok(Self { plus: self.plus.or(other.plus), minus: self.minus.or(other.minus), addend })
    }

    fn is_number(self) -> bool {
        self.plus.is_none() && self.minus.is_none()
    }

    /// The global that it points into.
    pub fn symbol(self) -> Option<Symbol> {
        match (self.plus, self.minus) {
            (Some(Place::Global(symbol) | Place::Callable(symbol)), None) => Some(symbol),
            _ => None,
        }
    }
}

fn bits_of(llvm: &Context, ty: Type) -> Result<u32, Refusal> {
    let of_pointer = || Some(llvm.layout.pointer(ty.address_space(llvm)?).bits);
    ty.integer_width(llvm).or_else(of_pointer).filter(|bits| (1..=64).contains(bits)).ok_or_else(unplaceable)
}

fn is_blank(value: Value) -> bool {
    value.is_zero() || matches!(value, Value::Undef(_) | Value::Poison(_))
}

pub(super) fn unplaceable() -> Refusal {
    lacks("a constant that is more than an address, or the distance between two, plus a number")
}
