//! x86-64 with the System V convention.
//!
//! `rbp` is the frame pointer, and `r11` is free for any one step or move to use. All other registers are handed out.

// Opcodes are grouped as manuals have them: prefix, map and opcode.
#![allow(clippy::unusual_byte_groupings, clippy::mistyped_literal_suffixes)]

mod assembly;
mod control;
mod convention;
mod encode;
#[cfg(test)]
mod encode_tests;
mod floats;
mod formats;
mod frame;
mod instructions;
mod integers;
mod intrinsics;
mod math;
mod moves;
mod native;
mod select;
mod variadic;
mod vectors;

use rappel_llvm::{Context, Function, InlineAsm, Intrinsic, Operation, Refusal, Symbol, Type, Value};

use crate::function::live::{Life, Liveness};
use crate::function::registers::{Allocator, Buffers};
use crate::function::split::{self, Invocation, Machine, Splitter, Tables, Val};
use crate::function::steps::{Callee, Class, Op, Part, Reg, Steps};
use crate::function::{Result, touch};
use crate::{Code, lacks};
use encode::Assembler;

const RAX: Reg = Reg(0);
const RCX: Reg = Reg(1);
const RDX: Reg = Reg(2);
const RBX: Reg = Reg(3);
const RSP: Reg = Reg(4);
const RBP: Reg = Reg(5);
const RSI: Reg = Reg(6);
const RDI: Reg = Reg(7);
const R10: Reg = Reg(10);
const R11: Reg = Reg(11);
const XMM0: Reg = Reg(16);

const PAUSE: [u8; 2] = [0xF3, 0x90];
const UD2: [u8; 2] = [0x0F, 0x0B];

/// What the processor has beyond SSE2.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Features {
    /// All of `x86-64-v2`: up to SSE4.2, `popcnt` and `cmpxchg16b`.
    pub v2: bool,
    /// All of `x86-64-v3` too: AVX2, FMA, F16C, BMI1, BMI2 and `lzcnt`.
    pub v3: bool,
}

/// Compiles one function after another on one thread, and keeps its buffers between them.
pub struct FunctionCompiler {
    steps: Steps,
    tables: Tables,
    liveness: Liveness,
    buffers: Buffers,
    asm: Assembler,
}

impl FunctionCompiler {
    /// A compiler for a processor with these features.
    pub fn new(features: Features) -> Self {
        let (steps, tables, liveness, buffers) = Default::default();
        Self { steps, tables, liveness, buffers, asm: Assembler::new(features) }
    }

    /// The features that it was made with.
    pub fn features(&self) -> Features {
        self.asm.features
    }

    /// Gets the memory for a function of about so many instructions.
    pub fn make_room(&mut self, instructions: usize) {
        self.steps.make_room(instructions);
        self.tables.make_room(instructions);
        touch(&mut self.liveness.lives, instructions, Life::default());
        touch(&mut self.asm.bytes, 4 * instructions, 0);
    }

    /// Compiles a definition. The same function always gives the same bytes.
    pub fn compile(&mut self, llvm: &Context, function: &Function) -> std::result::Result<&Code, Refusal> {
        let Self { steps, tables, liveness, buffers, asm } = self;
        split::split(llvm, function, &asm.features, steps, tables)?;
        let too_large = || lacks("a function that needs more than 1 GiB of stack");
        if steps.frame_size.saturating_add(steps.outgoing_size) > frame::LARGEST {
            return Err(too_large());
        }
        liveness.find(steps);
        asm.reset(steps.blocks.len(), liveness.has_wide_vectors);
        let mut selector = Allocator::new(asm, steps, liveness, buffers);
        selector.select_all();
        if selector.frame_size + steps.outgoing_size > frame::LARGEST {
            return Err(too_large());
        }
        selector.finish(function, tables);
        asm.code.has_undeclared_arguments = steps.has_undeclared_arguments;
        if asm.code.bytes.len() > i32::MAX as usize {
            return Err(lacks("a function of more than 2 GiB"));
        }
        Ok(&asm.code)
    }
}

impl Machine for Features {
    fn enter(&self, s: &mut Splitter) -> Result<()> {
        convention::enter(s)
    }

    fn call(&self, s: &mut Splitter, call: &Invocation) -> Result<Val> {
        convention::call(s, call)
    }

    fn leave(&self, s: &mut Splitter, result: Val) -> Result<()> {
        convention::leave(s, result)
    }

    fn exception(&self, s: &mut Splitter) -> [Part; 2] {
        [RAX, RDX].map(|register| s.arrives(Class::I64, register))
    }

    fn assembly(&self, s: &mut Splitter, assembly: &InlineAsm, ty: Type, arguments: &[Value]) -> Option<Val> {
        assembly::single_instruction(s, assembly, ty, arguments)
    }

    fn own_intrinsic(&self, s: &mut Splitter, name: &str, ty: Type, arguments: &[Value]) -> Result<Option<Val>> {
        name.strip_prefix("llvm.x86.").map_or(Ok(None), |name| instructions::named(s, *self, name, ty, arguments))
    }

    fn thread_local(&self, s: &mut Splitter, variable: Symbol) -> Part {
        s.call(Op::Call, Callee::ThreadLocal(variable), &[], None);
        s.arrives(Class::I64, RAX)
    }

    /// A program whose functions ask for `cmpxchg16b` is not linked with `libatomic`.
    fn exchanges_pairs(&self, s: &Splitter) -> bool {
        self.v2 || s.asks_for_feature("cx16")
    }

    fn next_variadic(&self, s: &mut Splitter, list: Part, ty: Type) -> Result<Val> {
        variadic::next(s, list, ty)
    }

    fn operate(&self, s: &mut Splitter, operation: Operation, ty: Type, operands: &[Val]) -> Result<Option<Val>> {
        formats::operate(*self, s, operation, ty, operands)
    }

    fn intrinsic(&self, s: &mut Splitter, which: Intrinsic, ty: Type, arguments: &[Val]) -> Result<Option<Val>> {
        if let Some(result) = math::intrinsic(*self, s, which, ty, arguments)? {
            return Ok(Some(result));
        }
        intrinsics::of_the_machine(s, which, ty, arguments)
    }
}
