//! Vectors of any length and element type.
//!
//! Two or more lanes of 8, 16, 32 or 64 bits are [`Packed`] in registers. Any other vector has the parts of its lanes,
//! in order. What the target has no instructions for is done lane by lane.

mod bits;
mod intrinsics;
mod masks;
mod memory;
mod predicated;
mod shuffles;

use std::ops::Range;

use hashbrown::HashMap;
use rappel_llvm::{CastOp, Intrinsic, Operation, Type, TypeKind};

use super::{Kind, Parts, Splitter, Val, Vals};
use crate::function::Result;
use crate::function::steps::{Class, Op, Part, forget};

/// A vector in registers of one class. The lanes that fill up the last one have any bits.
///
/// A lane of `i1` takes 32 bits, which are all set or all clear.
#[derive(Clone, Copy)]
pub struct Packed {
    pub count: u32,
    pub lane: Kind,
    /// Of one lane.
    pub bytes: u32,
    pub class: Class,
}

/// Where a byte of a register comes from: a part, and a byte of that. `None` if it may be anything.
pub type Pick = Option<(Part, u8)>;

/// What packed vectors need of a target. `None` leaves it to be done lane by lane.
pub trait Simd {
    /// The size of the widest registers.
    fn vector_bytes(&self) -> u32;

    fn extract_lanes(&self, s: &mut Splitter, shape: Packed, part: Part, lanes: Range<u32>) -> Parts;

    /// A register that starts with these lanes.
    fn build(&self, s: &mut Splitter, shape: Packed, lanes: &[Part]) -> Part;

    fn replace_lane(&self, s: &mut Splitter, shape: Packed, part: Part, index: u32, lane: Part) -> Part;

    fn permute(&self, s: &mut Splitter, class: Class, picks: &[Pick]) -> Option<Part>;

    /// A bit for each lane of a register of a mask, and zeros above.
    fn mask_bits(&self, s: &mut Splitter, class: Class, part: Part) -> Part;

    /// It does all casts between packed integers, and `select`.
    fn operate_packed(&self, s: &mut Splitter, operation: Operation, ty: Type, all: &[Val]) -> Result<Option<Val>>;

    fn packed_intrinsic(&self, s: &mut Splitter, which: Intrinsic, ty: Type, all: &[Val]) -> Result<Option<Val>>;
}

/// What vectors were made of. Whoever wants that back takes it from here, which often leaves the vector unused.
#[derive(Default)]
pub(super) struct Origins {
    /// By part, index of the lane and its type.
    lanes: HashMap<(Part, u32, Type), Part>,
    /// By mask: the same with the lanes of the comparison that made it.
    masks: HashMap<(Type, u32, u32), Val>,
}

impl Origins {
    pub(super) fn reset(&mut self) {
        forget(&mut self.lanes);
        forget(&mut self.masks);
    }
}

impl Packed {
    /// `widest` is the size of the target's registers.
    fn new(lane: Kind, count: u32, widest: u32) -> Option<Self> {
        let bytes = match lane {
            Kind::Int(1) => 4,
            Kind::Int(bits @ (8 | 16 | 32 | 64)) => bits / 8,
            Kind::Float(class) => class.bytes().into(),
            Kind::Short(_) => 2,
            _ => return None,
        };
        let class = if widest.min(count.saturating_mul(bytes)) > 16 { Class::V256 } else { Class::V128 };
        Some(Self { count, lane, bytes, class })
    }

    pub fn is_mask(self) -> bool {
        self.lane == Kind::Int(1)
    }

    /// Whether the lanes are `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self.lane, Kind::Float(_))
    }

    /// The bytes of all lanes.
    pub fn size(self) -> u32 {
        self.count * self.bytes
    }

    pub fn lanes_per_part(self) -> u32 {
        u32::from(self.class.bytes()) / self.bytes
    }

    pub fn part_count(self) -> u32 {
        self.count.div_ceil(self.lanes_per_part())
    }
}

impl Splitter<'_> {
    /// `None` for any other type than a packed vector.
    pub fn packed(&self, ty: Type) -> Option<Packed> {
        let &TypeKind::Vector { count: count @ 2.., element, .. } = ty.kind(self.llvm) else { return None };
        Packed::new(self.kind(element).ok()?, count, self.machine.vector_bytes())
    }

    pub fn lane_count(&self, ty: Type) -> u32 {
        ty.part_count(self.llvm).unwrap_or(1) as u32
    }

    pub fn vector_type(&self, count: u32, element: Type) -> Type {
        self.llvm.ty(TypeKind::Vector { count, is_scalable: false, element })
    }

    /// A vector of integers of so many bytes.
    pub fn integers_type(&self, count: u32, bytes: u32) -> Type {
        self.vector_type(count, self.llvm.integer_type(8 * bytes))
    }

    pub(super) fn vector_part_count(&mut self, ty: Type) -> Result<u32> {
        match self.packed(ty) {
            Some(shape) => Ok(shape.part_count()),
            None => Ok(self.lane_count(ty) * self.part_count(ty.lane(self.llvm))?),
        }
    }

    pub(super) fn vector_classes(&mut self, ty: Type) -> Result<Vec<Class>> {
        match self.packed(ty) {
            Some(shape) => Ok(vec![shape.class; shape.part_count() as usize]),
            None => Ok(self.classes(ty.lane(self.llvm))?.repeat(self.lane_count(ty) as usize)),
        }
    }

    pub fn nth_part(&self, value: Val, index: u32) -> Part {
        self.slice(value.ty, value, index, 1).part()
    }

    /// The bytes of a constant of any class, and zeros after them.
    pub fn known_bytes(&self, part: Part) -> Option<[u8; 32]> {
        let mut bytes = [0; 32];
        match (self.known(part), self.maker(part)) {
            (Some(value), _) => bytes[..8].copy_from_slice(&value.to_le_bytes()),
            (_, Some(step)) if step.op == Op::Zero => {}
            (_, Some(step)) if step.op == Op::Pooled => {
                let size = step.class.bytes().into();
                bytes[..size].copy_from_slice(&self.pool[step.number as usize..][..size]);
            }
            _ => return None,
        }
        Some(bytes)
    }

    fn is_known(&self, value: Val) -> bool {
        self.parts(value).iter().all(|&part| self.known_bytes(part).is_some())
    }

    /// The bits that each lane of a constant has, if they are the same.
    pub fn uniform(&self, value: Val) -> Option<u64> {
        let shape = self.packed(value.ty)?;
        let lane = |index: u32| {
            let bytes = self.known_bytes(self.nth_part(value, index / shape.lanes_per_part()))?;
            Some(lane_bits(shape, &bytes, index % shape.lanes_per_part()))
        };
        lane(0).filter(|&first| (1..shape.count).all(|index| lane(index) == Some(first)))
    }

    pub fn lanes(&mut self, vector: Val) -> Result<Vals> {
        self.lanes_in(vector, 0..self.lane_count(vector.ty))
    }

    fn lane(&mut self, vector: Val, index: u32) -> Result<Val> {
        self.lanes_in(vector, index..index + 1).map(|lanes| lanes[0])
    }

    fn lanes_in(&mut self, vector: Val, range: Range<u32>) -> Result<Vals> {
        let element = vector.ty.lane(self.llvm);
        let Some(shape) = self.packed(vector.ty) else {
            let each = self.part_count(element)?;
            return Ok(range.map(|index| self.slice(element, vector, index * each, each)).collect());
        };
        let (mut lanes, each) = (Vals::new(), shape.lanes_per_part());
        for index in range.start / each..range.end.div_ceil(each) {
            let (part, start) = (self.nth_part(vector, index), index * each);
            let within = range.start.saturating_sub(start)..each.min(range.end - start);
            let known: Option<Parts> = within.clone().map(|at| self.known_lane(shape, element, part, at)).collect();
            let parts = known.unwrap_or_else(|| self.machine.extract_lanes(self, shape, part, within));
            lanes.extend(parts.into_iter().map(|part| Val::one(element, part)));
        }
        Ok(lanes)
    }

    /// A lane that need not be extracted.
    fn known_lane(&mut self, shape: Packed, element: Type, part: Part, index: u32) -> Option<Part> {
        let Some(bytes) = self.known_bytes(part) else {
            return self.tables.origins.lanes.get(&(part, index, element)).copied();
        };
        let bits = lane_bits(shape, &bytes, index);
        Some(match shape.lane {
            Kind::Float(class) => self.bits(class, bits),
            Kind::Int(1) => Part::small(bits as i32 & 1),
            _ => self.integer(bits as i64),
        })
    }

    /// The vector that has these lanes.
    pub fn of_lanes(&mut self, ty: Type, lanes: &[Val]) -> Result<Val> {
        let Some(shape) = self.packed(ty) else {
            let parts: Parts = lanes.iter().flat_map(|&lane| self.parts(lane)).collect();
            return self.whole(ty, &parts);
        };
        let scalars: Parts = lanes.iter().map(|lane| lane.part()).collect();
        let (mut parts, mut previous) = (Parts::new(), &scalars[..0]);
        for chunk in scalars.chunks(shape.lanes_per_part() as usize) {
            let repeated = parts.last().copied().filter(|_| previous.starts_with(chunk));
            parts.push(repeated.unwrap_or_else(|| self.part_of_lanes(shape, ty.lane(self.llvm), chunk)));
            previous = chunk;
        }
        self.whole(ty, &parts)
    }

    fn part_of_lanes(&mut self, shape: Packed, element: Type, lanes: &[Part]) -> Part {
        let mut filled = Parts::new();
        for (index, &lane) in lanes.iter().enumerate() {
            let repeated = filled.last().copied().filter(|_| lanes[index - 1] == lane);
            filled.push(repeated.unwrap_or_else(|| self.filling(shape, lane)));
        }
        if let Some(known) = filled.iter().map(|&lane| self.known_bytes(lane)).collect::<Option<Vec<_>>>() {
            let bytes: Vec<u8> = known.iter().flat_map(|lane| &lane[..shape.bytes as usize]).copied().collect();
            return self.vector(shape.class, &bytes);
        }
        let part = self.machine.build(self, shape, &filled);
        self.tables.origins.lanes.extend((0..).zip(lanes).map(|(index, &lane)| ((part, index, element), lane)));
        part
    }

    /// All the bits that a scalar has as a lane.
    fn filling(&mut self, shape: Packed, lane: Part) -> Part {
        if shape.is_mask() { self.sign_extend(lane, 1, Class::I32) } else { lane }
    }

    /// `count` lanes that are all the same.
    pub fn splat(&mut self, count: u32, lane: Val) -> Result<Val> {
        self.of_lanes(self.vector_type(count, lane.ty), &vec![lane; count as usize])
    }

    /// An operation whose result or first operand is a vector.
    pub(super) fn operate_on_vectors(&mut self, operation: Operation, ty: Type, operands: &[Val]) -> Result<Val> {
        let folds = match operation {
            _ if let Some(mask) = self.cheaper_mask(operation, ty, operands)? => return Ok(mask),
            Operation::ExtractElement => return self.extract_element(operands[0], operands[1]),
            Operation::InsertElement => return self.insert_element(operands[0], operands[1], operands[2]),
            Operation::ShuffleVector => return self.shuffle_by(ty, &operands[..2], operands[2]),
            Operation::Cast(CastOp::Bitcast) => return self.reinterpret(ty, operands[0]),
            Operation::Cast(CastOp::SExt | CastOp::ZExt | CastOp::Trunc) => self.is_known(operands[0]),
            _ => false,
        };
        if !folds && let Some(result) = self.machine.operate_packed(self, operation, ty, operands)? {
            return Ok(result);
        }
        let element = ty.lane(self.llvm);
        let lanes = self.each_lane(operands, |s, operands| s.operate(operation, element, operands))?;
        self.of_lanes(ty, &lanes)
    }

    /// An operand that is no vector goes to every lane.
    fn each_lane(&mut self, operands: &[Val], mut each: impl FnMut(&mut Self, &[Val]) -> Result<Val>) -> Result<Vals> {
        let mut all = Vec::with_capacity(operands.len());
        for &operand in operands {
            all.push(if operand.ty.is_vector(self.llvm) { self.lanes(operand)? } else { Vals::from_slice(&[operand]) });
        }
        let count = all.iter().map(Vals::len).max().unwrap_or(0);
        (0..count).map(|at| each(self, &all.iter().map(|lanes| lanes[at % lanes.len()]).collect::<Vals>())).collect()
    }
}

fn lane_bits(shape: Packed, bytes: &[u8; 32], index: u32) -> u64 {
    let lane = &bytes[(index * shape.bytes) as usize..][..shape.bytes as usize];
    lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
