//! Addresses, loads and stores of any type, the stack, and blocks of bytes.

use rappel_llvm::{Access, Block, CastOp, Flags, IntPredicate, Operation, Ordering, Type, TypeKind, Value};

use super::{Kind, Parts, Splitter, Val};
use crate::function::Result;
use crate::function::steps::{Address, Class, IntOp, Op, Part};

/// The most bytes that are copied or filled with no loop and no call.
pub const LONGEST_UNROLLED: u64 = 128;
/// The largest `alloca` that gets room in the frame though the function may not come to it.
const LARGEST_MOVED: u64 = 128;

impl Splitter<'_> {
    pub(super) fn element_pointer(&mut self, element: Type, operands: &[Val]) -> Result<Val> {
        let (llvm, mut ty) = (self.llvm, element);
        let mut address = self.address(operands[0].part());
        for (depth, &index) in operands[1..].iter().enumerate() {
            let index = self.as_index(index)?;
            if depth > 0 {
                let (outer, field) = (ty, self.known(index).unwrap_or(0) as u64);
                ty = outer.part(llvm, field).unwrap_or_default();
                if matches!(outer.kind(llvm), TypeKind::Struct { .. }) {
                    let offset = self.member_offset(outer, field);
                    address = self.offset(address, offset);
                    continue;
                }
            }
            let size = self.size_of("getelementptr", ty)?;
            address = self.indexed(address, index, size);
        }
        Ok(Val::one(operands[0].ty, self.pointer(address)))
    }

    /// An integer of any width, as 64 bits with its sign.
    pub fn as_index(&mut self, index: Val) -> Result<Part> {
        Ok(match self.kind(index.ty)? {
            Kind::Int(bits) => self.sign_extend(index.part(), bits, Class::I64),
            _ => self.parts(index)[0],
        })
    }

    /// An integer of any width, as 64 bits without a sign.
    pub fn as_count(&mut self, count: Val) -> Result<Part> {
        Ok(match self.kind(count.ty)? {
            Kind::Int(bits) => self.zero_extend(count.part(), bits),
            _ => self.parts(count)[0],
        })
    }

    /// The bytes from one element of an array to the next.
    #[inline]
    pub fn size_of(&self, operation: &str, ty: Type) -> Result<u64> {
        match ty {
            Type::I8 => Ok(1),
            Type::I32 | Type::FLOAT => Ok(4),
            Type::I64 | Type::DOUBLE | Type::PTR => Ok(8),
            _ => match ty.size(self.llvm) {
                Some(size) if !ty.is_scalable(self.llvm) => Ok(size),
                _ => self.refuse(operation, ty),
            },
        }
    }

    pub(super) fn alloca(&mut self, ty: Type, element: Type, alignment: u64, count: Value) -> Result<Val> {
        let (size, count) = (self.size_of("alloca", element)?, self.value(count)?);
        let count = self.as_count(count)?;
        let total = self.known(count).map(|count| size.saturating_mul(count as u64));
        let is_fixed = |&total: &u64| self.block == Block::default() || self.block_runs_once && total <= LARGEST_MOVED;
        let address = match total.filter(is_fixed) {
            Some(total) => self.reserve(total, alignment),
            None => {
                let size = self.int_with(IntOp::Mul, Class::I64, count, size as i64);
                let size = self.int_with(IntOp::Add, Class::I64, size, alignment.saturating_sub(16) as i64);
                let start = self.push(Op::Allocate, Class::I64, 0, [size]);
                self.align_up(start, alignment)
            }
        };
        Ok(Val::one(ty, address))
    }

    /// Room in the frame that the next instruction may use again. It is aligned to 16 bytes.
    pub fn scratch(&mut self, size: u64) -> Address {
        if size > self.scratch.1 || self.scratch.1 == 0 {
            let size = size.max(32).next_power_of_two();
            self.scratch = (self.reserve(size, 16), size);
        }
        Address::at(self.scratch.0)
    }

    /// A `bitcast`, by way of memory if need be.
    pub fn reinterpret(&mut self, ty: Type, value: Val) -> Result<Val> {
        match (self.kind(value.ty)?, self.kind(ty)?) {
            (Kind::Vector, _) | (_, Kind::Vector) if let Some(result) = self.reinterpret_vector(ty, value)? => {
                Ok(result)
            }
            (from, to) if from == to && to != Kind::Vector => Ok(value.as_type(ty)),
            (Kind::Int(_) | Kind::Short(_), Kind::Int(_) | Kind::Short(_))
            | (Kind::Wide(_) | Kind::Extended, Kind::Wide(_) | Kind::Extended) => Ok(value.as_type(ty)),
            (from, to) if from.is_scalar() && to.is_scalar() => {
                self.operate(Operation::Cast(CastOp::Bitcast), ty, &[value])
            }
            _ => {
                let size = self.size_of("bitcast", ty)?.max(self.size_of("bitcast", value.ty)?);
                let scratch = self.scratch(size);
                self.store_value(scratch, value)?;
                self.load_value(ty, scratch, false)
            }
        }
    }

    #[inline]
    pub(super) fn load_instruction(&mut self, ty: Type, pointer: Value, access: Access, flags: Flags) -> Result<Val> {
        let pointer = self.value(pointer)?.part();
        if access.ordering != Ordering::NotAtomic {
            return self.atomic_load(ty, pointer, access);
        }
        self.load_value(ty, self.address(pointer), flags.contains(Flags::VOLATILE))
    }

    #[inline]
    pub(super) fn store_instruction(&mut self, operands: &[Value], access: Access, flags: Flags) -> Result<Val> {
        let (value, pointer) = (operands[0], self.value(operands[1])?.part());
        if access.ordering != Ordering::NotAtomic {
            self.atomic_store(pointer, value, access)?;
        } else if value.is_local() || flags.contains(Flags::VOLATILE) {
            let value = self.value(value)?;
            self.store_value(self.address(pointer), value)?;
        } else {
            self.store_constant(self.address(pointer), value)?;
        }
        Ok(Val::VOID)
    }

    /// An aggregate is stored member by member, so it may have any size.
    fn store_constant(&mut self, to: Address, value: Value) -> Result<()> {
        let ty = value.ty();
        match (value, self.kind(ty)?) {
            (Value::Undef(_) | Value::Poison(_), _) => Ok(()),
            (Value::Float(_, bits), Kind::Float(class)) => {
                let bits = self.integer(bits as i64);
                self.store(class.bytes(), to, bits);
                Ok(())
            }
            (Value::Zero(_), Kind::Aggregate) => {
                let size = self.size_of("store", ty)?;
                self.fill(to, Part::ZERO, size);
                Ok(())
            }
            (_, Kind::Aggregate) => (0..ty.part_count(self.llvm).unwrap_or(0)).try_for_each(|index| {
                let (Some(member), offset) = (value.part(self.llvm, index), self.member_offset(ty, index)) else {
                    return self.refuse("store", ty);
                };
                self.check_size(0)?;
                let to = self.offset(to, offset);
                self.store_constant(to, member)
            }),
            _ => {
                let value = self.value(value)?;
                self.store_value(to, value)
            }
        }
    }

    #[inline]
    pub fn load_value(&mut self, ty: Type, from: Address, is_volatile: bool) -> Result<Val> {
        let part = match self.kind(ty)? {
            Kind::Int(bits) => self.load_integer(bits, from, is_volatile),
            Kind::Float(class) => self.load(class, class.bytes(), from, is_volatile),
            Kind::Short(_) => self.load_integer(16, from, is_volatile),
            Kind::Quad => self.load(Class::V128, 16, from, is_volatile),
            Kind::Vector => return self.load_vector(ty, from, is_volatile),
            kind => return self.load_parts(ty, kind, from, is_volatile),
        };
        Ok(Val::one(ty, part))
    }

    fn load_parts(&mut self, ty: Type, kind: Kind, from: Address, is_volatile: bool) -> Result<Val> {
        let mut parts = Parts::new();
        match kind {
            Kind::Aggregate => self.for_each_member(ty, |s, member, index| {
                let offset = s.member_offset(ty, index);
                let from = s.offset(from, offset);
                let member = s.load_value(member, from, is_volatile)?;
                parts.extend(s.parts(member));
                Ok(())
            })?,
            _ => {
                let Some(bits) = ty.number_width(self.llvm) else { return self.refuse("load", ty) };
                for start in (0..bits).step_by(64) {
                    let from = self.offset(from, (start / 8).into());
                    parts.push(self.load_integer((bits - start).min(64), from, is_volatile));
                }
            }
        }
        self.whole(ty, &parts)
    }

    /// Reads just the bytes that so many bits take.
    #[inline]
    pub fn load_integer(&mut self, bits: u32, from: Address, is_volatile: bool) -> Part {
        let (bytes, class) = (bits.div_ceil(8), Class::of_integer(bits));
        let first = 1 << bytes.ilog2();
        let low = self.load(class, first as u8, from, is_volatile);
        if first == bytes {
            return low;
        }
        let from = self.offset(from, first.into());
        let high = self.load_integer(bits - 8 * first, from, is_volatile);
        let high = self.shift(IntOp::Shl, class, high, 8 * first);
        self.int(IntOp::Or, class, low, high)
    }

    #[inline]
    pub fn store_value(&mut self, to: Address, value: Val) -> Result<()> {
        match self.kind(value.ty)? {
            Kind::Int(bits) => self.store_integer(bits, to, value.part()),
            Kind::Float(class) => self.store(class.bytes(), to, value.part()),
            Kind::Short(_) => self.store(2, to, value.part()),
            Kind::Quad => self.store(16, to, value.part()),
            Kind::Vector => return self.store_vector(to, value),
            kind => return self.store_parts(to, value, kind),
        }
        Ok(())
    }

    fn store_parts(&mut self, to: Address, value: Val, kind: Kind) -> Result<()> {
        if kind == Kind::Aggregate {
            return self.for_each_member(value.ty, |s, _, index| {
                let (member, offset) = (s.member(value, index)?, s.member_offset(value.ty, index));
                let to = s.offset(to, offset);
                s.store_value(to, member)
            });
        }
        let Some(bits) = value.ty.number_width(self.llvm) else { return self.refuse("store", value.ty) };
        for (start, part) in (0..bits).step_by(64).zip(self.parts(value)) {
            let to = self.offset(to, (start / 8).into());
            self.store_integer((bits - start).min(64), to, part);
        }
        Ok(())
    }

    /// The rest of the last byte is zero, as code from LLVM expects.
    #[inline]
    pub fn store_integer(&mut self, bits: u32, to: Address, part: Part) {
        let part = if bits.is_multiple_of(8) { part } else { self.zero_extend(part, bits) };
        let bytes = bits.div_ceil(8);
        let first = 1 << bytes.ilog2();
        self.store(first as u8, to, part);
        if first < bytes {
            let (to, high) = (self.offset(to, first.into()), self.shift(IntOp::LShr, Class::I64, part, 8 * first));
            self.store_integer(8 * (bytes - first), to, high);
        }
    }

    /// Copies with no call. Up to [`LONGEST_UNROLLED`] bytes, the two blocks may overlap.
    pub fn copy(&mut self, to: Address, from: Address, size: u64) {
        let (to, from, rest) = self.in_rounds(to, from, size, |s, to, from| {
            let chunk = s.load(Class::V128, 16, from, false);
            s.store(16, to, chunk);
        });
        let mut loaded = Parts::new();
        for (offset, bytes) in chunks(rest, 16) {
            let from = self.offset(from, offset);
            loaded.push(self.load(if bytes == 16 { Class::V128 } else { Class::I64 }, bytes, from, false));
        }
        for ((offset, bytes), chunk) in chunks(rest, 16).zip(loaded) {
            let to = self.offset(to, offset);
            self.store(bytes, to, chunk);
        }
    }

    /// Sets each byte to the lowest of `byte`, with no call.
    pub fn fill(&mut self, to: Address, byte: Part, size: u64) {
        let byte = self.zero_extend(byte, 8);
        let word = self.int_with(IntOp::Mul, Class::I64, byte, 0x0101_0101_0101_0101);
        let vector = self.known(byte).map(|byte| self.vector(Class::V128, &[byte as u8; 16]));
        let set = |s: &mut Self, to: Address, size: u64| {
            for (offset, bytes) in chunks(size, if vector.is_some() { 16 } else { 8 }) {
                let to = s.offset(to, offset);
                s.store(bytes, to, vector.filter(|_| bytes == 16).unwrap_or(word));
            }
        };
        let (to, _, rest) = self.in_rounds(to, to, size, |s, to, _| set(s, to, 16));
        set(self, to, rest);
    }

    /// Takes a long block 16 bytes at a time in a loop. Gives the addresses and the size of what is left.
    fn in_rounds(
        &mut self,
        to: Address,
        from: Address,
        size: u64,
        round: impl FnOnce(&mut Self, Address, Address),
    ) -> (Address, Address, u64) {
        if size <= LONGEST_UNROLLED {
            return (to, from, size);
        }
        let [to, from] = [to, from].map(|address| Address::at(self.pointer(address)));
        let (header, whole) = (self.new_label(), (size & !15) as i64);
        let [index] = self.join(header, [(Class::I64, Part::ZERO)]);
        round(self, Address { index, ..to }, Address { index, ..from });
        let (next, end) = (self.int_with(IntOp::Add, Class::I64, index, 16), self.integer(whole));
        let has_more = self.compare(IntPredicate::Ne, 64, next, end);
        self.repeat_if(has_more, header, &[next]);
        (self.offset(to, whole), self.offset(from, whole), size % 16)
    }
}

/// The offsets and sizes of accesses that cover a block. The last may overlap the one before.
fn chunks(size: u64, widest: u64) -> impl Iterator<Item = (i64, u8)> {
    let bytes = 1 << size.clamp(1, widest).ilog2();
    (0..size).step_by(bytes as usize).map(move |offset| (offset.min(size - bytes) as i64, bytes as u8))
}
