//! Packed vectors in SSE2, with what SSE4.2, AVX2, FMA and F16C add.

mod arithmetic;
mod casts;
mod floats;
mod intrinsics;
mod lanes;
pub mod passing;

use std::ops::Range;

use rappel_llvm::{Intrinsic, Operation, Type};

use super::Features;
use super::native::{Form, Native};
use crate::function::Result;
use crate::function::split::{Packed, Parts, Pick, Simd, Splitter, Val};
use crate::function::steps::{Class, Part};

const AND: u32 = 0x0F_54;
/// Inverts its first operand.
const AND_NOT: u32 = 0x0F_55;
const OR: u32 = 0x0F_56;
const XOR: u32 = 0x0F_57;
const CMPPS: u32 = 0xC2;
const SHUFPS: u32 = 0x0F_C6;
const PSHUFD: u32 = 0x66_0F_70;
/// `punpckl`, for lanes of 1, 2, 4 and 8 bytes.
const INTERLEAVE: [u32; 4] = [0x66_0F_60, 0x66_0F_61, 0x66_0F_62, 0x66_0F_6C];

/// A shift by a constant, as the extension of its opcode.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shift {
    Right = 2,
    Signed = 4,
    Left = 6,
}

/// Makes steps on registers of one class.
struct Unit<'s, 'a> {
    s: &'s mut Splitter<'a>,
    features: Features,
    class: Class,
}

impl Features {
    fn unit<'s, 'a>(self, s: &'s mut Splitter<'a>, class: Class) -> Unit<'s, 'a> {
        Unit { s, features: self, class }
    }
}

impl<'a> Unit<'_, 'a> {
    fn of(&mut self, class: Class) -> Unit<'_, 'a> {
        self.features.unit(self.s, class)
    }

    fn is_wide(&self) -> bool {
        self.class == Class::V256
    }

    fn native(&self, form: Form, code: u32) -> Native {
        Native::new(form, code).wide(self.is_wide())
    }

    fn unary(&mut self, code: u32, a: Part) -> Part {
        self.native(Form::Unary, code).on(self.s, self.class, [a])
    }

    fn unary_by(&mut self, code: u32, a: Part, immediate: u8) -> Part {
        self.native(Form::Unary, code).by(self.s, self.class, [a], immediate)
    }

    fn binary(&mut self, code: u32, a: Part, b: Part) -> Part {
        self.native(Form::Binary, code).on(self.s, self.class, [a, b])
    }

    fn binary_by(&mut self, code: u32, a: Part, b: Part, immediate: u8) -> Part {
        self.native(Form::Binary, code).by(self.s, self.class, [a, b], immediate)
    }

    fn commuting(&mut self, code: u32, a: Part, b: Part) -> Part {
        self.native(Form::Binary, code).commuting().on(self.s, self.class, [a, b])
    }

    /// Of lanes of 2, 4 or 8 bytes, but not `Signed` of 8.
    fn shift(&mut self, shift: Shift, bytes: u32, a: Part, count: u8) -> Part {
        let native = self.native(Form::Shift, 0x66_0F_70 + bytes.ilog2()).extended(shift as u8);
        native.by(self.s, self.class, [a], count)
    }

    /// A constant that has these bits in each lane of so many bytes.
    fn repeated(&mut self, bytes: u32, bits: u64) -> Part {
        let all: [u8; 32] = std::array::from_fn(|index| bits.to_le_bytes()[index % bytes as usize]);
        self.s.vector(self.class, &all[..self.class.bytes().into()])
    }

    fn with(&mut self, code: u32, a: Part, bytes: u32, bits: u64) -> Part {
        if let Some(known) = self.s.known_bytes(a).filter(|_| code == XOR) {
            let all: [u8; 32] = std::array::from_fn(|index| known[index] ^ bits.to_le_bytes()[index % bytes as usize]);
            return self.s.vector(self.class, &all[..self.class.bytes().into()]);
        }
        let constant = self.repeated(bytes, bits);
        self.commuting(code, a, constant)
    }

    /// Each lane of the mask has all bits set or none.
    fn select(&mut self, bytes: u32, mask: Part, if_set: Part, if_clear: Part) -> Part {
        let is_zero = |part| self.s.known_bytes(part) == Some([0; 32]);
        match (is_zero(if_set), is_zero(if_clear)) {
            (_, true) => self.commuting(AND, mask, if_set),
            (true, _) => self.binary(AND_NOT, mask, if_clear),
            _ if self.features.v3 => {
                let code = if bytes < 4 { 0x66_0F_3A_4C } else { 0x66_0F_3A_4A };
                self.native(Form::Blend, code).on(self.s, self.class, [if_clear, if_set, mask])
            }
            _ => {
                let (set, clear) = (self.commuting(AND, mask, if_set), self.binary(AND_NOT, mask, if_clear));
                self.commuting(OR, set, clear)
            }
        }
    }

    /// Register by register, on vectors of one shape.
    fn each<const N: usize>(
        &mut self,
        ty: Type,
        operands: [Val; N],
        mut each: impl FnMut(&mut Self, [Part; N]) -> Option<Part>,
    ) -> Result<Option<Val>> {
        let parts = (0..self.s.part_count(ty)?).map(|index| {
            let parts = operands.map(|operand| self.s.nth_part(operand, index));
            each(self, parts)
        });
        parts.collect::<Option<Parts>>().map(|parts| self.s.whole(ty, &parts)).transpose()
    }
}

/// The instruction with this opcode that works on all lanes of `float` or `double`.
fn on_floats(opcode: u32, bytes: u32) -> u32 {
    opcode | if bytes == 8 { 0x66_0F_00 } else { 0x0F_00 }
}

fn sign_bit(bytes: u32) -> u64 {
    1 << (8 * bytes - 1)
}

impl Simd for Features {
    fn vector_bytes(&self) -> u32 {
        if self.v3 { 32 } else { 16 }
    }

    fn extract_lanes(&self, s: &mut Splitter, shape: Packed, part: Part, lanes: Range<u32>) -> Parts {
        self.unit(s, Class::V128).extract(shape, part, lanes)
    }

    fn build(&self, s: &mut Splitter, shape: Packed, lanes: &[Part]) -> Part {
        self.unit(s, shape.class).build(shape, lanes)
    }

    fn replace_lane(&self, s: &mut Splitter, shape: Packed, part: Part, index: u32, lane: Part) -> Part {
        self.unit(s, shape.class).replace(shape, part, index, lane)
    }

    fn permute(&self, s: &mut Splitter, class: Class, picks: &[Pick]) -> Option<Part> {
        self.unit(s, class).permute(picks)
    }

    fn mask_bits(&self, s: &mut Splitter, class: Class, part: Part) -> Part {
        let movmskps = Native::new(Form::Unary, 0x0F_50).wide(class == Class::V256).in_registers();
        let bits = movmskps.on(s, Class::I32, [part]);
        s.narrowed(bits, u32::from(class.bytes()) / 4)
    }

    fn operate_packed(&self, s: &mut Splitter, operation: Operation, ty: Type, all: &[Val]) -> Result<Option<Val>> {
        let (Some(from), Some(to)) = (s.packed(all[0].ty), s.packed(ty)) else { return Ok(None) };
        match (operation, all) {
            (Operation::Cast(op), &[a]) => self.unit(s, to.class).cast(op, [from, to], ty, a),
            (Operation::Select, &[mask, a, b]) => {
                let mask = s.mask_as(mask, to.bytes)?;
                self.unit(s, to.class).each(ty, [mask, a, b], |u, [mask, a, b]| {
                    u.selected_extreme(to.bytes, mask, a, b).or_else(|| Some(u.select(to.bytes, mask, a, b)))
                })
            }
            _ => self.unit(s, from.class).operate(operation, from, ty, all),
        }
    }

    fn packed_intrinsic(&self, s: &mut Splitter, which: Intrinsic, ty: Type, all: &[Val]) -> Result<Option<Val>> {
        let vector = if which == Intrinsic::MaskedStore { all[0].ty } else { ty };
        match s.packed(vector) {
            Some(shape) if !shape.is_mask() => self.unit(s, shape.class).intrinsic(which, shape, ty, all),
            _ => Ok(None),
        }
    }
}
