//! The intrinsics for hints, memory and the stack.

use rappel_llvm::{IntPredicate, Intrinsic, Type, Value};

use super::memory::LONGEST_UNROLLED;
use super::{Splitter, Val};
use crate::function::steps::{Address, Class, IntOp, Op, Part};
use crate::function::{Result, unsupported};

impl Splitter<'_> {
    /// A call in the function. Some take what is no value, or what need not be computed.
    pub(super) fn intrinsic_call(&mut self, which: Intrinsic, ty: Type, arguments: &[Value]) -> Result<Val> {
        use Intrinsic::*;
        match which {
            LifetimeStart
            | LifetimeEnd
            | InvariantStart
            | InvariantEnd
            | Donothing
            | Sideeffect
            | Assume
            | FakeUse
            | VarAnnotation
            | ExperimentalNoaliasScopeDecl
            | VaEnd => self.zero(ty),
            IsConstant => {
                let is_number = matches!(arguments[0], Value::Int(..) | Value::Float(..) | Value::Zero(_));
                Ok(Val::one(ty, Part::small(is_number.into())))
            }
            Objectsize => self.value(self.llvm.int(ty, if arguments[1].is_zero() { -1 } else { 0 })),
            EhTypeidFor => self.type_number(arguments[0]).map(|number| Val::one(ty, Part::small(number as i32))),
            Annotation | PtrAnnotation => self.value(arguments[0]),
            _ => {
                let arguments = self.values(arguments)?;
                self.intrinsic(which, ty, &arguments)
            }
        }
    }

    /// An intrinsic on values of any type. `ty` is the result's.
    pub fn intrinsic(&mut self, which: Intrinsic, ty: Type, arguments: &[Val]) -> Result<Val> {
        use Intrinsic::*;
        if ty.is_vector(self.llvm) || arguments.iter().any(|argument| argument.ty.is_vector(self.llvm)) {
            return self.vector_intrinsic(which, ty, arguments);
        }
        if let Some(result) = self.machine.intrinsic(self, which, ty, arguments)? {
            return Ok(result);
        }
        let part = match which {
            Expect
            | ExpectWithProbability
            | SsaCopy
            | LaunderInvariantGroup
            | StripInvariantGroup
            | ThreadlocalAddress
            | ArithmeticFence => return Ok(arguments[0]),
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => return self.bytes_intrinsic(which, arguments),
            Ptrmask if ty == Type::PTR => self.int(IntOp::And, Class::I64, arguments[0].part(), arguments[1].part()),
            LoadRelative => {
                let (base, offset) = (arguments[0].part(), self.as_index(arguments[1])?);
                let from = self.address(base);
                let from = self.indexed(from, offset, 1);
                let distance = self.load(Class::I32, 4, from, false);
                let distance = self.sign_extend(distance, 32, Class::I64);
                self.int(IntOp::Add, Class::I64, base, distance)
            }
            Stacksave => self.push(Op::StackPointer, Class::I64, 0, []),
            Stackrestore => self.push(Op::SetStackPointer, Class::I64, 0, [arguments[0].part()]),
            Debugtrap => self.push(Op::Breakpoint, Class::I64, 0, []),
            Readcyclecounter => self.push(Op::CycleCounter, Class::I64, 0, []),
            ThreadPointer => self.push(Op::ThreadPointer, Class::I64, 0, []),
            _ => {
                if let Some(result) = self.number_intrinsic(which, ty, arguments)? {
                    return Ok(result);
                }
                let name = format!("llvm.{}", which.keyword());
                return arguments
                    .first()
                    .map_or_else(|| unsupported(format!("`{name}`")), |a| self.refuse(&name, a.ty));
            }
        };
        Ok(Val::one(ty, part))
    }

    fn bytes_intrinsic(&mut self, which: Intrinsic, arguments: &[Val]) -> Result<Val> {
        let (to, source, size) = (arguments[0], arguments[1].part(), self.as_count(arguments[2])?);
        let must_inline = matches!(which, Intrinsic::MemcpyInline | Intrinsic::MemsetInline);
        let is_fill = matches!(which, Intrinsic::Memset | Intrinsic::MemsetInline);
        let (address, length) = (self.address(to.part()), Val::one(Type::I64, size));
        match self.known(size).map(|size| size as u64).filter(|&size| must_inline || size <= LONGEST_UNROLLED) {
            Some(size) if is_fill => self.fill(address, source, size),
            Some(size) => {
                let from = self.address(source);
                self.copy(address, from, size);
            }
            None if must_inline => self.bytes_one_by_one(is_fill, to.part(), source, size),
            None if is_fill => {
                let byte = Val::one(Type::I32, self.zero_extend(source, 8));
                self.library("memset", Type::VOID, &[to, byte, length])?;
            }
            None => _ = self.library(which.keyword(), Type::VOID, &[to, arguments[1], length])?,
        }
        Ok(Val::VOID)
    }

    fn bytes_one_by_one(&mut self, is_fill: bool, to: Part, source: Part, size: Part) {
        let (header, end) = (self.new_label(), self.new_label());
        let [index] = self.join(header, [(Class::I64, Part::ZERO)]);
        let (is_done, exit) = (self.compare(IntPredicate::Eq, 64, index, size), self.edge(end, &[]));
        self.leave_if(is_done, exit);
        let at = |base| Address { index, ..Address::at(base) };
        let byte = if is_fill { source } else { self.load(Class::I32, 1, at(source), false) };
        self.store(1, at(to), byte);
        let next = self.int(IntOp::Add, Class::I64, index, Part::ONE);
        let again = self.edge(header, &[next]);
        self.jump(again);
        self.start(end);
    }
}
