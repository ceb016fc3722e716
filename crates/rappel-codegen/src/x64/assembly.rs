//! Inline assembly that is a single simple instruction in AT&T's syntax. If its operands are all left to the compiler,
//! it means the same as some steps, so no assembler is needed.

use rappel_llvm::{InlineAsm, Type, Value};

use super::native::Native;
use super::{PAUSE, UD2};
use crate::function::split::{Splitter, Val};
use crate::function::steps::{Address, BitsOp, Class, IntOp, Op, Part};

/// The constraints that name no register and leave a constant as it is.
const FREE_CHOICES: &str = "rqRminIJKe";

#[derive(Clone, Copy)]
enum Meaning {
    Move,
    /// `destination op source`
    Binary(IntOp),
    /// By a constant.
    Shift(IntOp),
    RotateRight,
    /// `constant op destination`
    Unary(i32, IntOp),
    SwapBytes,
}

const INSTRUCTIONS: [(&str, Meaning); 17] = [
    ("mov", Meaning::Move),
    ("add", Meaning::Binary(IntOp::Add)),
    ("sub", Meaning::Binary(IntOp::Sub)),
    ("and", Meaning::Binary(IntOp::And)),
    ("or", Meaning::Binary(IntOp::Or)),
    ("xor", Meaning::Binary(IntOp::Xor)),
    ("imul", Meaning::Binary(IntOp::Mul)),
    ("shl", Meaning::Shift(IntOp::Shl)),
    ("shr", Meaning::Shift(IntOp::LShr)),
    ("sar", Meaning::Shift(IntOp::AShr)),
    ("rol", Meaning::Shift(IntOp::RotateLeft)),
    ("ror", Meaning::RotateRight),
    ("inc", Meaning::Unary(1, IntOp::Add)),
    ("dec", Meaning::Unary(-1, IntOp::Add)),
    ("neg", Meaning::Unary(0, IntOp::Sub)),
    ("not", Meaning::Unary(-1, IntOp::Xor)),
    ("bswap", Meaning::SwapBytes),
];

#[derive(Clone, Copy)]
enum Operand {
    /// With the input that is tied to it, or zero.
    Output(Part),
    Input(Part, u32),
    Constant(i64),
    Memory(Address),
}

/// `None` if the assembly is anything else. `ty` is the result's.
pub fn single_instruction(s: &mut Splitter, assembly: &InlineAsm, ty: Type, arguments: &[Value]) -> Option<Val> {
    let [text, constraints] = [assembly.text, assembly.constraints].map(|text| str::from_utf8(s.llvm.bytes(text)).ok());
    let (text, operands) = (text?.trim(), operands(s, constraints?, ty, arguments)?);
    match text {
        _ if assembly.is_intel => return None,
        _ if !operands.is_empty() => return on_integers(s, text, &operands, ty),
        "nop" => {}
        "pause" | "rep; nop" | "rep nop" => Native::bare(s, PAUSE),
        "mfence" => s.effect(Op::Fence, 0, []),
        "int3" => s.effect(Op::Breakpoint, 0, []),
        "ud2" => Native::bare(s, UD2),
        _ => return None,
    }
    Some(Val::VOID)
}

/// By the numbers that the text has for them. Only the first may be a result.
fn operands(s: &mut Splitter, constraints: &str, ty: Type, arguments: &[Value]) -> Option<Vec<Operand>> {
    let is_free = |choices: &str| !choices.is_empty() && choices.chars().all(|choice| FREE_CHOICES.contains(choice));
    let (mut operands, mut arguments) = (Vec::new(), arguments.iter().copied());
    for constraint in constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with('~')) {
        if let Some(choices) = constraint.strip_prefix('=').filter(|&choices| choices != "*m") {
            let is_simple = operands.is_empty() && is_free(choices.trim_start_matches('&'));
            operands.push(is_simple.then_some(Operand::Output(Part::ZERO))?);
            continue;
        }
        let argument = arguments.next()?;
        let (bits, part) = (width_of(s, argument.ty())?, s.value(argument).ok()?.part());
        let operand = match (constraint, argument, operands.first_mut()) {
            ("*m" | "=*m", ..) => Operand::Memory(s.address(part)),
            ("0", _, Some(output @ Operand::Output(_))) if argument.ty() == ty => {
                *output = Operand::Output(part);
                *output
            }
            (choices, Value::Int(_, number), _) if is_free(choices) => Operand::Constant(number),
            (choices, ..) if is_free(choices) => Operand::Input(part, bits),
            _ => return None,
        };
        operands.push(operand);
    }
    Some(operands)
}

fn on_integers(s: &mut Splitter, text: &str, operands: &[Operand], ty: Type) -> Option<Val> {
    let (mnemonic, rest) = text.split_once([' ', '\t'])?;
    let (meaning, suffix) =
        INSTRUCTIONS.iter().find_map(|&(name, meaning)| Some((meaning, mnemonic.strip_prefix(name)?)))?;
    let named: Vec<_> = rest.split(',').map(|word| operand(word.trim(), operands)).collect::<Option<_>>()?;
    let (&destination, source) = named.split_last()?;

    let stated = ["b", "w", "l", "q"].iter().position(|&letter| letter == suffix).map(|power| 8 << power);
    let mut widths = named.iter().filter_map(|&operand| match operand {
        Operand::Output(_) => Some(width_of(s, ty)),
        Operand::Input(_, bits) => Some(Some(bits)),
        _ => None,
    });
    let bits = if suffix.is_empty() { widths.next()?? } else { stated? };
    if widths.any(|own| own != Some(bits)) {
        return None;
    }

    let (class, bytes) = (Class::of_integer(bits), (bits / 8) as u8);
    let mut read = |operand| match operand {
        Operand::Output(part) | Operand::Input(part, _) => part,
        Operand::Constant(number) => s.integer(number),
        Operand::Memory(address) => s.load(class, bytes, address, true),
    };
    let other = source.first().map_or(Part::ZERO, |&source| read(source));
    let old = if matches!(meaning, Meaning::Move) { Part::ZERO } else { read(destination) };
    let new = match (meaning, source) {
        (Meaning::Move, [_]) => other,
        (Meaning::Binary(op), [_]) => s.int(op, class, old, other),
        (Meaning::Unary(constant, op), []) => s.int(op, class, Part::small(constant), old),
        _ if bits < 32 => return None,
        (Meaning::Shift(op), &[Operand::Constant(count)]) => s.shift(op, class, old, count as u32 % bits),
        (Meaning::RotateRight, &[Operand::Constant(count)]) => {
            s.shift(IntOp::RotateLeft, class, old, (count as u32).wrapping_neg() % bits)
        }
        (Meaning::SwapBytes, []) => s.count_or_swap(BitsOp::SwapBytes, class, old),
        _ => return None,
    };
    match destination {
        Operand::Output(_) => Some(Val::one(ty, new)),
        Operand::Memory(address) if ty == Type::VOID => {
            s.store(bytes, address, new);
            Some(Val::VOID)
        }
        _ => None,
    }
}

/// `$1`, `${1}`, or a constant such as `$$1`.
fn operand(word: &str, operands: &[Operand]) -> Option<Operand> {
    // A leading zero makes a number octal.
    if let Some(number) =
        word.strip_prefix("$$").filter(|number| !number.trim_start_matches(['-', '+']).starts_with('0'))
    {
        return number.parse().ok().map(Operand::Constant);
    }
    let number = word.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).or(word.strip_prefix('$'))?;
    operands.get(number.parse::<usize>().ok()?).copied()
}

fn width_of(s: &Splitter, ty: Type) -> Option<u32> {
    if ty == Type::PTR { Some(64) } else { ty.integer_width(s.llvm).filter(|bits| [8, 16, 32, 64].contains(bits)) }
}
