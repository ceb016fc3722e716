//! Variadic functions. A `va_list` has two offsets into the saved registers, the address of the next argument on the
//! stack, and that of the saved registers.

use rappel_llvm::{IntPredicate, Type};

use super::XMM0;
use super::convention::{FIRST_STACK_PARAMETER, INTEGER_ARGUMENTS, VECTOR_ARGUMENTS};
use crate::function::split::{Kind, Parts, Splitter, Val};
use crate::function::steps::{Address, Class, IntOp, Part, Reg};
use crate::function::{Result, unsupported};

pub const LIST_SIZE: u64 = 24;
const STACK_FIELD: i32 = 8;
const AREA_FIELD: i32 = 16;
/// Where the saved registers of each kind end.
const INTEGERS_END: i32 = 8 * INTEGER_ARGUMENTS.len() as i32;
const VECTORS_END: i32 = INTEGERS_END + 16 * VECTOR_ARGUMENTS as i32;

/// Stores the registers that the named parameters leave, and gives the address of them all.
pub fn save_registers(s: &mut Splitter, [integers, vectors]: [u32; 2]) -> Part {
    let integers = (integers as i32..).zip(&INTEGER_ARGUMENTS[integers as usize..]);
    let integers = integers.map(|(index, &register)| (Class::I64, register, 8 * index));
    let vectors = (vectors..VECTOR_ARGUMENTS).map(|index| index as u8);
    let all = integers.chain(vectors.map(|n| (Class::V128, Reg(XMM0.0 + n), INTEGERS_END + 16 * i32::from(n))));
    let parts: Parts = all.clone().map(|(class, register, _)| s.arrives(class, register)).collect();
    let area = s.reserve(VECTORS_END as u64, 16);
    all.zip(parts).for_each(|((class, _, offset), part)| s.store(class.bytes(), Address::after(area, offset), part));
    area
}

pub fn start(s: &mut Splitter, list: Part) -> Result<()> {
    let Some(area) = s.incoming.save_area else {
        return unsupported("`llvm.va_start` in a function that is not variadic");
    };
    let ([integers, vectors], named) = (s.incoming.registers.map(|count| count as i32), s.incoming.stack as i32);
    let stack = s.frame(FIRST_STACK_PARAMETER + named);
    s.store(4, Address::after(list, 0), Part::small(8 * integers));
    s.store(4, Address::after(list, 4), Part::small(INTEGERS_END + 16 * vectors));
    s.store(8, Address::after(list, STACK_FIELD), stack);
    s.store(8, Address::after(list, AREA_FIELD), area);
    Ok(())
}

/// The instruction `va_arg`.
pub fn next(s: &mut Splitter, list: Part, ty: Type) -> Result<Val> {
    // The field with the offset, how far it steps and may go, and the size on the stack.
    let (counter, stride, end, size) = match s.kind(ty)? {
        Kind::Int(_) => (0, 8, INTEGERS_END, 8),
        Kind::Wide(128) => (0, 16, INTEGERS_END, 16),
        Kind::Float(_) | Kind::Short(_) => (4, 16, VECTORS_END, 8),
        Kind::Quad => (4, 16, VECTORS_END, 16),
        Kind::Extended => (4, 16, 0, 16),
        _ => return s.refuse("va_arg", ty),
    };
    let offset = s.load(Class::I32, 4, Address::after(list, counter), false);
    let next_offset = s.int_with(IntOp::Add, Class::I32, offset, stride);
    let area = s.load(Class::I64, 8, Address::after(list, AREA_FIELD), false);
    let saved = s.int(IntOp::Add, Class::I64, area, offset);
    let stack = s.load(Class::I64, 8, Address::after(list, STACK_FIELD), false);
    let past = s.int_with(IntOp::Add, Class::I64, stack, size - 1);
    let aligned = s.int_with(IntOp::And, Class::I64, past, -size);
    let next_stack = s.int_with(IntOp::Add, Class::I64, aligned, size);
    let is_saved = s.compare(IntPredicate::Ule, 32, next_offset, Part::small(end));
    let [address, offset, stack] = [(saved, aligned), (next_offset, offset), (stack, next_stack)]
        .map(|(if_saved, otherwise)| s.select(Class::I64, is_saved, if_saved, otherwise));
    s.store(4, Address::after(list, counter), offset);
    s.store(8, Address::after(list, STACK_FIELD), stack);
    s.load_value(ty, Address::at(address), false)
}
