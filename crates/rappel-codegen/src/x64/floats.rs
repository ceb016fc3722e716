//! Steps on single floats.

use rappel_llvm::FloatPredicate;

use super::moves::{MOVD_IN, MOVD_OUT};
use super::native::{Form, Native};
use super::select::Selector;
use crate::function::steps::{Class, Condition, FloatOp, Op, Part, Step, Test};

/// Opcodes that give their second operand unless the first is less, or greater.
pub const MIN: u32 = 0x5D;
pub const MAX: u32 = 0x5F;

/// The instruction with this opcode that works on one `float` or one `double`.
pub fn scalar(form: Form, opcode: u32, class: Class) -> Native {
    Native::new(form, if class == Class::F32 { 0xF3_0F_00 } else { 0xF2_0F_00 } | opcode).reading(class.bytes())
}

/// The opcode that gives the first of the `chosen` if the first of the `compared` is less, and else the second.
pub fn as_extreme(compared: [Part; 2], chosen @ [first, second]: [Part; 2]) -> Option<u32> {
    if compared == chosen { Some(MIN) } else { (compared == [second, first]).then_some(MAX) }
}

/// The instruction and its operands, for a selection that gives the less or the greater of two floats.
pub fn extreme(condition: Condition, step: &Step) -> Option<(Native, [Part; 4])> {
    let [a, b, if_set, if_clear] = step.operands;
    let compared = match condition.test {
        Test::Float(FloatPredicate::Olt) if condition.class == step.class => [a, b],
        Test::Float(FloatPredicate::Ogt) if condition.class == step.class => [b, a],
        _ => return None,
    };
    let opcode = as_extreme(compared, [if_set, if_clear])?;
    Some((scalar(Form::Binary, opcode, step.class), [if_set, if_clear, Part::ZERO, Part::ZERO]))
}

impl Selector<'_> {
    #[inline]
    pub(super) fn float(&mut self, op: FloatOp, step: &Step) {
        let arithmetic = |opcode| scalar(Form::Binary, opcode, step.class);
        let native = match op {
            FloatOp::Add => arithmetic(0x58).commuting(),
            FloatOp::Mul => arithmetic(0x59).commuting(),
            FloatOp::Sub => arithmetic(0x5C),
            FloatOp::Div => arithmetic(0x5E),
            FloatOp::And => Native::new(Form::Binary, 0x0F_54),
            FloatOp::Or => Native::new(Form::Binary, 0x0F_56),
            FloatOp::Xor => Native::new(Form::Binary, 0x0F_57),
        };
        self.native(native.wide(step.class == Class::V256), step.operands, 0);
    }

    pub(super) fn convert(&mut self, step: &Step) {
        let (a, class) = (step.operands[0], step.class);
        let native = match step.op {
            Op::ToFloat(from) => {
                let (rm, to) = (self.operand(a, from.bytes()), self.result());
                // Otherwise it would wait for whatever last wrote the register.
                self.asm.clear_vector(to);
                return self.asm.vector(scalar(Form::Binary, 0x2A, class).w(from == Class::I64), to, Some(to), rm, 0);
            }
            Op::ToInt(from) => scalar(Form::Unary, 0x2C, from).w(class == Class::I64),
            Op::Resize => scalar(Form::Binary, 0x5A, if class == Class::F32 { Class::F64 } else { Class::F32 }),
            _ if class.is_integer() => MOVD_OUT.w(class == Class::I64),
            _ => MOVD_IN.w(class == Class::F64).reading(class.bytes()),
        };
        self.native(native, [a, a, Part::ZERO, Part::ZERO], 0);
    }
}
