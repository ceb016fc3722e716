//! Loads and stores of vectors, whole or under a mask. They touch no byte but those of their lanes.

use rappel_llvm::{Operation, Type};

use super::Packed;
use crate::function::Result;
use crate::function::split::{Kind, Parts, Splitter, Val, Vals};
use crate::function::steps::{Address, Class, IntOp, Part};

/// Where the lanes of a masked access are.
#[derive(Clone, Copy)]
pub(super) enum Lanes {
    /// One after the other from this address.
    Adjacent(Part),
    /// As `Adjacent`, but only those that are set take room.
    Compressed(Part),
    /// From this address, so many bytes apart.
    Strided(Part, Part),
    /// At the addresses in this vector.
    Scattered(Val),
}

impl Packed {
    /// Where each part starts, and how many of its bytes belong to lanes.
    fn spans(self) -> impl Iterator<Item = (i64, u32)> {
        let size = self.class.bytes();
        (0..self.size()).step_by(size.into()).map(move |start| (start.into(), (self.size() - start).min(size.into())))
    }

    /// So many bytes of a register as the largest lanes that they can be divided into.
    fn in_pieces(self, size: u32) -> Self {
        let bytes = 1 << size.trailing_zeros().min(3);
        let lane = match bytes {
            8 => Kind::Float(Class::F64),
            4 => Kind::Float(Class::F32),
            _ => Kind::Int(8 * bytes),
        };
        Self { count: size / bytes, lane, bytes, ..self }
    }
}

fn is_one_access(size: u32) -> bool {
    size >= 4 && size.is_power_of_two()
}

impl Splitter<'_> {
    pub(in crate::function::split) fn load_vector(
        &mut self,
        ty: Type,
        from: Address,
        is_volatile: bool,
    ) -> Result<Val> {
        if let Some(integer) = self.bits_type(ty) {
            let bits = self.load_value(integer, from, is_volatile)?;
            return self.split_bits(ty, bits);
        }
        let Some(shape) = self.packed(ty) else {
            let (mut lanes, stride) = (Vals::new(), i64::from(self.lane_width(ty) / 8));
            for index in 0..self.lane_count(ty).into() {
                let from = self.offset(from, index * stride);
                lanes.push(self.load_value(ty.lane(self.llvm), from, is_volatile)?);
            }
            return self.of_lanes(ty, &lanes);
        };
        let mut parts = Parts::new();
        for (start, size) in shape.spans() {
            let from = self.offset(from, start);
            parts.push(match is_one_access(size) {
                true => self.load(shape.class, size as u8, from, is_volatile),
                false => self.load_pieces(shape.in_pieces(size), from, is_volatile),
            });
        }
        self.whole(ty, &parts)
    }

    fn load_pieces(&mut self, pieces: Packed, from: Address, is_volatile: bool) -> Part {
        let class = if let Kind::Float(class) = pieces.lane { class } else { Class::I32 };
        let mut loaded = Parts::new();
        for index in 0..pieces.count {
            let from = self.offset(from, (index * pieces.bytes).into());
            loaded.push(self.load(class, pieces.bytes as u8, from, is_volatile));
        }
        self.machine.build(self, pieces, &loaded)
    }

    pub(in crate::function::split) fn store_vector(&mut self, to: Address, vector: Val) -> Result<()> {
        if let Some(integer) = self.bits_type(vector.ty) {
            let bits = self.joined_bits(integer, vector)?;
            return self.store_value(to, bits);
        }
        let Some(shape) = self.packed(vector.ty) else {
            let stride = i64::from(self.lane_width(vector.ty) / 8);
            return (0..).zip(self.lanes(vector)?).try_for_each(|(index, lane)| {
                let to = self.offset(to, index * stride);
                self.store_value(to, lane)
            });
        };
        for ((start, size), part) in shape.spans().zip(self.parts(vector)) {
            let pieces = shape.in_pieces(size);
            let (bytes, stored) = match is_one_access(size) {
                true => (size, Parts::from_slice(&[part])),
                false => (pieces.bytes, self.machine.extract_lanes(self, pieces, part, 0..pieces.count)),
            };
            for (index, piece) in (0..).zip(stored) {
                let to = self.offset(to, start + index * i64::from(bytes));
                self.store(bytes as u8, to, piece);
            }
        }
        Ok(())
    }

    pub(super) fn masked_load(&mut self, from: Lanes, mask: Val, otherwise: Val) -> Result<Val> {
        let (ty, element) = (otherwise.ty, otherwise.ty.lane(self.llvm));
        let whole = |s: &mut Self, from| s.load_value(ty, from, false);
        self.whole_if_full(ty, from, mask, whole, |s| {
            let addresses = s.lane_addresses(element, from, mask)?;
            let lanes = addresses.into_iter().map(|from| s.load_value(element, from, false));
            let lanes = lanes.collect::<Result<Vals>>()?;
            let loaded = s.of_lanes(ty, &lanes)?;
            s.operate(Operation::Select, ty, &[mask, loaded, otherwise])
        })
    }

    pub(super) fn masked_store(&mut self, to: Lanes, mask: Val, vector: Val) -> Result<Val> {
        let whole = |s: &mut Self, to| s.store_value(to, vector).map(|()| Val::VOID);
        self.whole_if_full(vector.ty, to, mask, whole, |s| {
            let addresses = s.lane_addresses(vector.ty.lane(s.llvm), to, mask)?;
            addresses.into_iter().zip(s.lanes(vector)?).try_for_each(|(to, lane)| s.store_value(to, lane))?;
            Ok(Val::VOID)
        })
    }

    /// A loop's mask is mostly full in all rounds but the last, so that case has a way of its own.
    fn whole_if_full(
        &mut self,
        ty: Type,
        lanes: Lanes,
        mask: Val,
        whole: impl FnOnce(&mut Self, Address) -> Result<Val>,
        by_lanes: impl FnOnce(&mut Self) -> Result<Val>,
    ) -> Result<Val> {
        let (Lanes::Adjacent(pointer), Some(is_full)) = (lanes, self.mask_test(mask, false)?) else {
            return by_lanes(self);
        };
        let address = self.address(pointer);
        match self.known(is_full) {
            Some(1) => return whole(self, address),
            None if self.packed(ty).is_some_and(|shape| !shape.is_mask()) => {}
            _ => return by_lanes(self),
        }
        let (partly, end) = (self.new_label(), self.new_label());
        let edge = self.edge(partly, &[]);
        self.leave_unless(is_full, edge);
        let go_on = |s: &mut Self, result: Val, next| {
            let parts = s.parts(result);
            let edge = s.edge(end, &parts);
            s.jump(edge);
            s.start(next);
        };
        let result = whole(self, address)?;
        go_on(self, result, partly);
        let result = by_lanes(self)?;
        go_on(self, result, end);
        let phis: Parts = self.classes(result.ty)?.into_iter().map(|class| self.phi(class)).collect();
        self.whole(result.ty, &phis)
    }

    /// A lane that is not set gets room in the frame, so that no access needs a branch.
    fn lane_addresses(&mut self, element: Type, lanes: Lanes, mask: Val) -> Result<Vec<Address>> {
        let size = self.size_of("masked access", element)?;
        let (spare, flags) = (self.scratch(size).base, self.lanes(mask)?);
        let pointers: Parts = match lanes {
            Lanes::Scattered(pointers) => self.lanes(pointers)?.iter().map(|pointer| pointer.part()).collect(),
            Lanes::Adjacent(first) | Lanes::Compressed(first) | Lanes::Strided(first, _) => {
                let mut next = first;
                let advance = |flag: &Val| {
                    let step = match lanes {
                        Lanes::Strided(_, stride) => stride,
                        Lanes::Compressed(_) => {
                            let flag = self.zero_extend(flag.part(), 1);
                            self.int_with(IntOp::Mul, Class::I64, flag, size as i64)
                        }
                        _ => self.integer(size as i64),
                    };
                    let after = self.int(IntOp::Add, Class::I64, next, step);
                    std::mem::replace(&mut next, after)
                };
                flags.iter().map(advance).collect()
            }
        };
        let chosen = |(flag, pointer): (&Val, Part)| Address::at(self.select(Class::I64, flag.part(), pointer, spare));
        Ok(flags.iter().zip(pointers).map(chosen).collect())
    }
}
