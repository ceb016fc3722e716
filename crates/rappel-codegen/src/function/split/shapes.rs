//! Which parts a value of each type has.

use rappel_llvm::{FloatKind, Type, TypeKind};
use smallvec::SmallVec;

use super::{Splitter, Val};
use crate::function::steps::Class;
use crate::function::{Result, unsupported};

/// The most parts that one value may have.
const MOST_PARTS: u64 = 1 << 16;
/// The most members that it may have at all depths. Empty ones have no parts, but take time too.
const MOST_MEMBERS: u64 = 1 << 20;

pub type Classes = SmallVec<[Class; 8]>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// No parts: `void`, a token or metadata.
    Nothing,
    /// An integer of at most 64 bits, or a pointer.
    Int(u32),
    /// `float` or `double`.
    Float(Class),
    /// A wider integer, as parts of 64 bits, the lowest first.
    Wide(u32),
    /// `half` or `bfloat`, whose bits are kept as an integer.
    Short(FloatKind),
    /// `x86_fp80`, as two integers: its significand, and its sign and exponent.
    Extended,
    /// `fp128`, in one `V128`.
    Quad,
    /// See [`super::vectors`].
    Vector,
    /// An array or a struct: the parts of its elements or fields, in order.
    Aggregate,
}

/// What is kept of an array or a struct.
#[derive(Clone, Copy)]
pub(super) struct Aggregate {
    parts: u32,
    members: u32,
    /// Of a struct: where its entries start among the tables' `field_starts`.
    first_field: u32,
}

impl Kind {
    /// Whether the target computes with it in one register.
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }
}

impl Splitter<'_> {
    #[inline]
    pub fn kind(&self, ty: Type) -> Result<Kind> {
        Ok(match ty {
            Type::I64 | Type::PTR => Kind::Int(64),
            Type::I32 => Kind::Int(32),
            Type::I16 => Kind::Int(16),
            Type::I8 => Kind::Int(8),
            Type::I1 => Kind::Int(1),
            Type::FLOAT => Kind::Float(Class::F32),
            Type::DOUBLE => Kind::Float(Class::F64),
            Type::VOID => Kind::Nothing,
            _ => return self.rarer_kind(ty),
        })
    }

    fn rarer_kind(&self, ty: Type) -> Result<Kind> {
        Ok(match *ty.kind(self.llvm) {
            TypeKind::Token | TypeKind::Metadata => Kind::Nothing,
            TypeKind::Integer(bits @ ..=64) => Kind::Int(bits),
            TypeKind::Integer(bits) if u64::from(bits) <= 64 * MOST_PARTS => Kind::Wide(bits),
            // The spaces from 256 on mean segments, and pointers of other sizes.
            TypeKind::Pointer(space @ ..256) if self.llvm.layout.pointer(space).bits == 64 => Kind::Int(64),
            TypeKind::Float(kind @ (FloatKind::Half | FloatKind::BFloat)) => Kind::Short(kind),
            TypeKind::Float(FloatKind::X86Fp80) => Kind::Extended,
            TypeKind::Float(FloatKind::Fp128) => Kind::Quad,
            TypeKind::Vector { count, is_scalable: false, element }
                if u64::from(count) * u64::from(element.number_width(self.llvm).unwrap_or(64).div_ceil(64))
                    <= MOST_PARTS =>
            {
                self.kind(element).map(|_| Kind::Vector)?
            }
            TypeKind::Array { .. } | TypeKind::Struct { .. } => Kind::Aggregate,
            _ => return unsupported(format!("a value of type `{}`", ty.show(self.llvm))),
        })
    }

    pub fn part_count(&mut self, ty: Type) -> Result<u32> {
        Ok(match self.kind(ty)? {
            Kind::Nothing => 0,
            Kind::Int(_) | Kind::Float(_) | Kind::Short(_) | Kind::Quad => 1,
            Kind::Wide(bits) => bits.div_ceil(64),
            Kind::Extended => 2,
            Kind::Vector => self.vector_part_count(ty)?,
            Kind::Aggregate => self.aggregate(ty)?.parts,
        })
    }

    /// The class of each part.
    #[inline]
    pub fn classes(&mut self, ty: Type) -> Result<Classes> {
        let mut classes = Classes::new();
        self.add_classes(ty, &mut classes).map(|()| classes)
    }

    fn add_classes(&mut self, ty: Type, classes: &mut Classes) -> Result<()> {
        match self.kind(ty)? {
            Kind::Nothing => {}
            Kind::Int(bits) => classes.push(Class::of_integer(bits)),
            Kind::Float(class) => classes.push(class),
            Kind::Wide(bits) => classes.extend((0..bits.div_ceil(64)).map(|_| Class::I64)),
            Kind::Short(_) => classes.push(Class::I32),
            Kind::Extended => classes.extend([Class::I64, Class::I32]),
            Kind::Quad => classes.push(Class::V128),
            Kind::Vector => classes.extend(self.vector_classes(ty)?),
            Kind::Aggregate => self.for_each_member(ty, |s, member, _| s.add_classes(member, classes))?,
        }
        Ok(())
    }

    /// Visits the type and the index of each element or field, unless the aggregate has no parts at all.
    pub fn for_each_member(
        &mut self,
        ty: Type,
        mut visit: impl FnMut(&mut Self, Type, u64) -> Result<()>,
    ) -> Result<()> {
        let count = if self.aggregate(ty)?.parts == 0 { 0 } else { ty.part_count(self.llvm).unwrap_or(0) };
        (0..count).try_for_each(|index| visit(self, ty.part(self.llvm, index).unwrap_or_default(), index))
    }

    /// Where an element or a field starts, in bytes.
    pub fn member_offset(&self, ty: Type, index: u64) -> i64 {
        let offset = match ty.kind(self.llvm) {
            TypeKind::Array { element, .. } => element.size(self.llvm).map(|size| size.wrapping_mul(index)),
            _ => ty.field_offset(self.llvm, index as usize),
        };
        offset.unwrap_or(0) as i64
    }

    /// An element or a field.
    pub fn member(&mut self, aggregate: Val, index: u64) -> Result<Val> {
        let (ty, start) = self.locate(aggregate.ty, index)?;
        let count = self.part_count(ty)?;
        Ok(self.slice(ty, aggregate, start, count))
    }

    pub(super) fn extract(&mut self, ty: Type, aggregate: Val, indices: &[Val]) -> Result<Val> {
        let (start, count) = (self.first_part(aggregate.ty, indices)?, self.part_count(ty)?);
        Ok(self.slice(ty, aggregate, start, count))
    }

    pub(super) fn insert(&mut self, aggregate: Val, member: Val, indices: &[Val]) -> Result<Val> {
        let start = self.first_part(aggregate.ty, indices)?;
        self.with_parts(aggregate, start, &self.parts(member))
    }

    fn first_part(&mut self, ty: Type, indices: &[Val]) -> Result<u32> {
        let step = |(ty, start), index: &Val| {
            let (member, offset) = self.locate(ty, self.known(index.part()).unwrap_or(0) as u64)?;
            Ok((member, start + offset))
        };
        indices.iter().try_fold((ty, 0), step).map(|found| found.1)
    }

    /// The type of a member, and the index of its first part.
    fn locate(&mut self, ty: Type, index: u64) -> Result<(Type, u32)> {
        let member = ty.part(self.llvm, index).unwrap_or_default();
        if matches!(ty.kind(self.llvm), TypeKind::Array { .. }) {
            return Ok((member, self.part_count(member)? * index as u32));
        }
        let first = self.aggregate(ty)?.first_field;
        Ok((member, self.tables.field_starts[first as usize + index as usize]))
    }

    fn aggregate(&mut self, ty: Type) -> Result<Aggregate> {
        if let Some(&known) = self.tables.aggregates.get(&ty) {
            return Ok(known);
        }
        let (copies, fields) = match ty.kind(self.llvm) {
            TypeKind::Array { count, element } => (*count, std::slice::from_ref(element)),
            TypeKind::Struct { fields, .. } => (1, &fields[..]),
            _ => unreachable!("an aggregate is an array or a struct"),
        };
        let (mut parts, mut members, mut starts) = (0u64, 0u64, SmallVec::<[u32; 8]>::new());
        for &field in fields {
            starts.push(parts as u32);
            parts += u64::from(self.part_count(field)?);
            members += 1 + self.tables.aggregates.get(&field).map_or(0, |inner| u64::from(inner.members));
        }
        let parts = parts.saturating_mul(copies);
        if parts > MOST_PARTS {
            return unsupported(format!("a value that would take more than {MOST_PARTS} registers"));
        }
        // The members of one that has no parts are never visited.
        let members = if parts == 0 { 0 } else { members.saturating_mul(copies) };
        if members > MOST_MEMBERS {
            return unsupported(format!("a value that has more than {MOST_MEMBERS} elements and fields"));
        }
        let first_field = self.tables.field_starts.len() as u32;
        let found = Aggregate { parts: parts as u32, members: members as u32, first_field };
        self.tables.field_starts.extend(starts);
        self.tables.aggregates.insert(ty, found);
        Ok(found)
    }
}
