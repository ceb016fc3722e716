//! Calls, up to where the target's convention takes over.

use rappel_llvm::{
    Attribute, Attributes, BinaryOp, CallRef, ConstantKind, Convention, Flags, InlineAsm, InstRef, Intrinsic,
    Operation, Parameter, Symbol, TailCall, Type, Value,
};
use smallvec::SmallVec;

use super::control::label;
use super::{Splitter, Val};
use crate::function::steps::{Label, Part};
use crate::function::{Result, unsupported};

/// The attributes of a function that ask for code which is not made here.
const REFUSED_ATTRIBUTES: [&str; 22] = [
    "naked",
    "ssp",
    "sspstrong",
    "sspreq",
    "safestack",
    "shadowcallstack",
    "speculative_load_hardening",
    "fn_ret_thunk_extern",
    "presplitcoroutine",
    "split-stack",
    "fentry-call",
    "patchable-function-entry",
    "instrument-function-entry",
    "instrument-function-exit",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "no_caller_saved_registers",
    "zero-call-used-regs",
    "use-soft-float",
    "noimplicitfloat",
    "alignstack",
    "stackrealign",
];

/// C's functions that return twice, whether or not their declarations say so.
const RETURNING_TWICE: [&[u8]; 7] =
    [b"setjmp", b"_setjmp", b"sigsetjmp", b"__sigsetjmp", b"vfork", b"getcontext", b"swapcontext"];

pub struct Invocation<'a> {
    pub target: Target,
    pub arguments: &'a [(Val, Passing)],
    pub result: Type,
    pub is_variadic: bool,
    pub tail: Tail,
    pub landing_pad: Option<Label>,
}

#[derive(Clone, Copy)]
pub enum Target {
    Symbol(Symbol),
    Pointer(Part),
}

/// Whether the callee takes over the frame. If it may, the function returns just what the call gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    Never,
    May,
    Must,
}

/// What the attributes of a parameter or a result mean for the convention.
#[derive(Clone, Copy, Default)]
pub struct Passing {
    pub extension: Extension,
    /// The size and the alignment of what a pointer with `byval` points to.
    pub copied: Option<(u64, u64)>,
    pub is_result_address: bool,
    pub is_static_chain: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Extension {
    #[default]
    Any,
    Zero,
    Sign,
}

impl Splitter<'_> {
    pub(super) fn check_function(&self) -> Result<()> {
        let (llvm, function) = (self.llvm, self.function);
        // Callers from LLVM expect a cold function to keep more registers.
        if function.convention == Convention::COLD && !function.header.linkage.is_local() {
            return unsupported("a function with the convention `coldcc` that other modules can call");
        }
        check_convention(function.convention)?;
        if function.garbage_collector.is_some() {
            return unsupported("a function that has a garbage collector");
        }
        for &attribute in function.attributes.items(llvm) {
            let name = attribute.name(llvm);
            let is_off = matches!(attribute, Attribute::String(_, value) if llvm.bytes(value) == b"false");
            if let Some(name) = REFUSED_ATTRIBUTES.iter().find(|refused| refused.as_bytes() == name && !is_off) {
                return unsupported(format!("a function with the attribute `{name}`"));
            }
        }
        Ok(())
    }

    #[inline]
    pub fn passing(&self, attributes: Attributes) -> Result<Passing> {
        if attributes == Attributes::NONE {
            Ok(Passing::default())
        } else {
            self.read_passing([attributes, Attributes::NONE])
        }
    }

    /// An argument has the attributes of the callee's parameter as well as its own.
    #[inline]
    fn passing_of_argument(&self, call: &CallRef, declared: &[Parameter], index: usize) -> Result<Passing> {
        let own = call.argument_attributes(index);
        match declared.get(index).filter(|parameter| parameter.ty == call.arguments[index].ty()) {
            Some(parameter) => self.read_passing([own, parameter.attributes]),
            None => self.passing(own),
        }
    }

    /// Where the sets disagree on a type or an alignment, the first counts.
    fn read_passing(&self, sets: [Attributes; 2]) -> Result<Passing> {
        let (mut passing, mut copied, mut alignment, mut on_stack) = (Passing::default(), None, None, None);
        for &attribute in sets.iter().flat_map(|set| set.items(self.llvm)) {
            match attribute {
                Attribute::Flag("zeroext") => passing.extension = Extension::Zero,
                Attribute::Flag("signext") => passing.extension = Extension::Sign,
                Attribute::Flag("nest") => passing.is_static_chain = true,
                Attribute::Type("sret", _) => passing.is_result_address = true,
                Attribute::Type("byval", ty) => copied = copied.or(Some(ty)),
                Attribute::Int("align", bytes) => alignment = alignment.or(Some(bytes)),
                Attribute::Int("alignstack", bytes) => on_stack = on_stack.or(Some(bytes)),
                Attribute::Flag(name @ ("swiftself" | "swifterror" | "swiftasync"))
                | Attribute::Type(name @ ("inalloca" | "preallocated"), _) => {
                    return unsupported(format!("a parameter with the attribute `{name}`"));
                }
                _ => {}
            }
        }
        if let Some(ty) = copied {
            let alignment = on_stack.or(alignment).or(ty.alignment(self.llvm).map(|alignment| alignment.abi));
            passing.copied = Some((self.size_of("byval", ty)?, alignment.unwrap_or(1)));
        }
        Ok(passing)
    }

    pub(super) fn call_instruction(&mut self, instruction: InstRef, ty: Type, next: Option<InstRef>) -> Result<Val> {
        let (llvm, Some(call)) = (self.llvm, instruction.call()) else { return unsupported("a call of nothing") };
        let mut declared = &[][..];
        let target = match (call.callee, call.callee.constant_kind(llvm)) {
            (Value::Symbol(_, symbol), _) => match symbol.intrinsic(llvm) {
                Some(_) if call.destinations.is_some() => {
                    return unsupported("an `invoke` of an intrinsic");
                }
                Some(Intrinsic::Other) if let Some(op) = self.constrained_cast(symbol, call.arguments) => {
                    let operand = self.value(call.arguments[0])?;
                    return self.cast_to(op, ty, operand);
                }
                Some(Intrinsic::Other) => {
                    return self.other_intrinsic(
                        &String::from_utf8_lossy(llvm.symbol_name(symbol)),
                        ty,
                        call.arguments,
                    );
                }
                Some(which @ (Intrinsic::VectorReduceFadd | Intrinsic::VectorReduceFmul))
                    if instruction.flags().contains(Flags::REASSOC)
                        && let [start, vector] = self.values(call.arguments)?[..] =>
                {
                    let op = if which == Intrinsic::VectorReduceFadd { BinaryOp::FAdd } else { BinaryOp::FMul };
                    return self.reduce_in_any_order(op, start, vector);
                }
                Some(which) => return self.intrinsic_call(which, ty, call.arguments),
                None => {
                    let declaration = symbol.declaration(llvm);
                    self.may_return_twice |=
                        declaration.returns_twice || RETURNING_TWICE.contains(&llvm.symbol_name(symbol));
                    declared = &declaration.parameters;
                    Target::Symbol(symbol)
                }
            },
            (_, Some(ConstantKind::InlineAsm(assembly))) => return self.assembly(assembly, ty, &call),
            (callee, _) => Target::Pointer(self.value(callee)?.part()),
        };
        check_convention(call.site.convention)?;
        if let Some((tag, _)) = call.bundles().next() {
            return unsupported(format!("the operand bundle `{}`", String::from_utf8_lossy(llvm.bytes(tag))));
        }
        self.may_return_twice |= call.site.attributes.items(llvm).contains(&Attribute::Flag("returns_twice"));
        let mut arguments = SmallVec::<[(Val, Passing); 8]>::new();
        for (index, &argument) in call.arguments.iter().enumerate() {
            arguments.push((self.value(argument)?, self.passing_of_argument(&call, declared, index)?));
        }
        let (tail, landing_pad) = (self.tail(instruction, &call, next)?, call.destinations.map(|both| both[1]));
        if let Some(pad) = landing_pad {
            self.prepare_edges(|target| target == pad)?;
        }
        let (is_variadic, landing_pad) = (call.variadic.is_some(), landing_pad.map(label));
        let invocation = Invocation { target, arguments: &arguments, result: ty, is_variadic, tail, landing_pad };
        let result = self.machine.call(self, &invocation)?;
        if let Some([normal, _]) = call.destinations {
            instruction.result().into_iter().for_each(|local| self.set(local, result));
            self.prepare_edges(|target| target == normal)?;
            let edge = self.edge_to(normal);
            self.jump(edge);
        }
        Ok(result)
    }

    fn tail(&self, instruction: InstRef, call: &CallRef, next: Option<InstRef>) -> Result<Tail> {
        match call.site.tail {
            TailCall::MustTail if self.function.is_variadic => unsupported("a `musttail` call in a variadic function"),
            TailCall::MustTail => Ok(Tail::Must),
            TailCall::Tail if !self.may_return_twice => {
                let returns_it = next.is_some_and(|next| {
                    next.operation() == Operation::Ret && next.operands().first().copied() == instruction.result()
                });
                let promised = self.passing(self.function.result_attributes)?.extension;
                let given = self.passing(call.site.result_attributes)?.extension;
                let is_kept = promised == Extension::Any || promised == given;
                Ok(if returns_it && is_kept { Tail::May } else { Tail::Never })
            }
            _ => Ok(Tail::Never),
        }
    }

    /// Calls a function of the C library or of the compiler's runtime. Narrow integers must have been extended.
    pub fn library(&mut self, name: &str, result: Type, arguments: &[Val]) -> Result<Val> {
        let arguments: SmallVec<[_; 4]> = arguments.iter().map(|&argument| (argument, Passing::default())).collect();
        let (target, tail) = (Target::Symbol(self.llvm.symbol(name)), Tail::Never);
        let call = Invocation { target, arguments: &arguments, result, is_variadic: false, tail, landing_pad: None };
        self.machine.call(self, &call)
    }

    /// Assembly with no instructions only hides values from an optimiser. An output is the input that is tied to it.
    fn assembly(&mut self, assembly: &InlineAsm, ty: Type, call: &CallRef) -> Result<Val> {
        let constraints = self.llvm.bytes(assembly.constraints).split(|&byte| byte == b',');
        let is_argument = |text: &&[u8]| !text.starts_with(b"~") && (!text.starts_with(b"=") || text.contains(&b'*'));
        let tied = constraints.filter(is_argument).zip(call.arguments).find(|(text, _)| *text == b"0");
        match tied {
            _ if call.destinations.is_some() => unsupported("an `invoke` of inline assembly"),
            _ if !self.llvm.bytes(assembly.text).trim_ascii().is_empty() => self
                .machine
                .assembly(self, assembly, ty, call.arguments)
                .map_or_else(|| unsupported("this inline assembly"), Ok),
            _ if ty == Type::VOID => Ok(Val::VOID),
            Some((_, &input)) if input.ty() == ty => self.value(input),
            _ => unsupported("inline assembly"),
        }
    }
}

fn check_convention(convention: Convention) -> Result<()> {
    match convention {
        Convention::C | Convention::FAST | Convention::COLD | Convention::SYSTEM_V => Ok(()),
        Convention(number) => unsupported(format!("the calling convention that LLVM numbers {number}")),
    }
}
