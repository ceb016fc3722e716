//! Small functions, made when first needed, between any signature and *slots*: a word for each number or pointer.
//!
//! A function's arguments fill the slots in order, and then its results do. Integers are extended with their sign.

use std::ffi::c_void;
use std::sync::{Arc, LazyLock, Mutex, mpsc};

use rappel_codegen::{CodeSink, Processor, Settings};
use rappel_core::prelude::{HashMap, default};
use rappel_exec::{Code, Jit};
use rappel_llvm::{
    Access, Attribute, Attributes, Call, CastOp, Context, Convention, Flags, FloatKind, Function, IntPredicate, Module,
    Operation, Purpose, Sink, Target, TextSink, Triple, Type, TypeKind, Value,
};

use super::lock;
use crate::Diagnostic;

const NAME: &str = "rappel.glue";

/// How many [`Caller`]s are kept for later functions of the same signatures.
const KEPT_CALLERS: usize = 256;

unsafe extern "C" {
    /// Only glue calls it, since Rust knows no function that returns twice.
    fn _setjmp(place: *mut c_void) -> std::ffi::c_int;
}

/// A type of LLVM's.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Form {
    Integer(u32),
    Half,
    BFloat,
    Float,
    Double,
    Pointer,
    Struct(Vec<Form>),
    Array(usize, Box<Form>),
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) struct Passed {
    pub form: Form,
    /// LLVM's attribute for it.
    pub extension: Option<&'static str>,
}

/// A signature as it is once lowered.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub(super) struct Abi {
    pub parameters: Vec<Passed>,
    pub result: Option<Passed>,
    /// LLVM's number for it.
    pub convention: u16,
}

impl Form {
    /// The numbers and pointers that it consists of.
    pub fn words(&self) -> Vec<Self> {
        match self {
            Self::Struct(fields) => fields.iter().flat_map(Self::words).collect(),
            Self::Array(count, element) => vec![(**element).clone(); *count],
            word => vec![word.clone()],
        }
    }

    fn ty(&self, llvm: &Context) -> Type {
        match self {
            Self::Integer(width) => llvm.integer_type(*width),
            Self::Half => llvm.ty(TypeKind::Float(FloatKind::Half)),
            Self::BFloat => llvm.ty(TypeKind::Float(FloatKind::BFloat)),
            Self::Float => Type::FLOAT,
            Self::Double => Type::DOUBLE,
            Self::Pointer => Type::PTR,
            Self::Struct(fields) => llvm.struct_type(&fields.iter().map(|field| field.ty(llvm)).collect::<Vec<_>>()),
            Self::Array(count, element) => llvm.array_type(*count as u64, element.ty(llvm)),
        }
    }
}

impl From<Form> for Passed {
    fn from(form: Form) -> Self {
        Self { form, extension: None }
    }
}

impl Passed {
    fn attributes(&self, llvm: &Context) -> Attributes {
        llvm.attributes(self.extension.map(Attribute::Flag).as_slice())
    }
}

impl Abi {
    /// That of a C function which returns nothing.
    pub fn taking(parameters: impl IntoIterator<Item = Form>) -> Self {
        Self { parameters: parameters.into_iter().map(Passed::from).collect(), ..default() }
    }

    /// Whether a call that is made in one way reaches a function of the other.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let are_alike = |own: &[Passed], other: &[Passed]| {
            own.len() == other.len() && own.iter().zip(other).all(|(own, other)| own.form == other.form)
        };
        self.convention == other.convention
            && are_alike(&self.parameters, &other.parameters)
            && are_alike(self.result.as_slice(), other.result.as_slice())
    }

    /// How many slots the arguments take, and how many the results.
    pub fn slot_counts(&self) -> [usize; 2] {
        [&self.parameters[..], self.result.as_slice()].map(|all| all.iter().map(|one| one.form.words().len()).sum())
    }

    fn result(&self, llvm: &Context) -> (Type, Attributes) {
        self.result.as_ref().map_or((Type::VOID, default()), |result| (result.form.ty(llvm), result.attributes(llvm)))
    }
}

/// Calls any function of one signature.
pub(super) struct Caller {
    /// Takes the function, the slots and a `jmp_buf`. Gives 1 if the function was left by a jump to that, and else 0.
    pub enter: unsafe extern "C" fn(usize, *mut u64, *mut c_void) -> i32,
    pub slot_count: usize,
    _code: Jit,
}

impl Caller {
    pub fn of(abi: &Abi) -> Result<Arc<Self>, Diagnostic> {
        static KEPT: LazyLock<Mutex<HashMap<Abi, Arc<Caller>>>> = LazyLock::new(default);
        if let Some(caller) = lock(&KEPT).get(abi) {
            return Ok(caller.clone());
        }
        let (code, address) = load(Type::I32, |glue| glue.caller(abi))?;
        let [arguments, results] = abi.slot_counts();
        // SAFETY: this is the type that it was built with.
        let enter = unsafe { std::mem::transmute::<usize, unsafe extern "C" fn(_, _, _) -> _>(address) };
        let caller = Arc::new(Self { enter, slot_count: arguments.max(results), _code: code });
        let mut kept = lock(&KEPT);
        if kept.len() == KEPT_CALLERS {
            kept.clear();
        }
        kept.insert(abi.clone(), caller.clone());
        Ok(caller)
    }
}

/// A function of this signature that hands `context` and its slots to `handler`, and its address.
pub(super) fn callee(
    abi: &Abi,
    handler: unsafe extern "C" fn(usize, *mut u64),
    context: usize,
) -> Result<(Jit, usize), Diagnostic> {
    load(Type::VOID, |glue| glue.callee(abi, handler as usize, context))
}

fn load(result: Type, build: impl FnOnce(&mut Glue)) -> Result<(Jit, usize), Diagnostic> {
    let mut target = Target::of(Triple::host());
    target.purpose = Purpose::Execution;
    let llvm = &Context::new(target);
    let mut glue = Glue { llvm, function: default(), slots: Value::i32(0), next_slot: 0 };
    glue.function.reset(0, llvm.symbol(NAME), result);
    build(&mut glue);
    let own = || {
        let processor = Processor::named("generic").filter(|_| rappel_codegen::supports(&llvm.target.triple))?;
        let (loader, images) = mpsc::channel();
        write(&glue, CodeSink::new(Settings { processor, defers: false, loader: Some(loader) })).ok()?;
        images.try_recv().ok()
    };
    let code = match own() {
        Some(image) => Code::Own(Box::new(image)),
        None => rappel_exec::Module::parse(&write(&glue, TextSink::default())?).map_err(Diagnostic::new)?.into(),
    };
    let code = Jit::new(code, &default()).map_err(Diagnostic::new)?;
    let address = code.address(NAME).map_err(Diagnostic::new)?;
    Ok((code, address as usize))
}

fn write(glue: &Glue, mut sink: impl Sink) -> Result<Vec<u8>, Diagnostic> {
    sink.function(glue.llvm, &glue.function).map_err(Diagnostic::new)?;
    let module = Module::merge(glue.llvm, &[], &mut sink).map_err(Diagnostic::new)?;
    let (parts, mut out) = (vec![sink.take()], Vec::new());
    sink.finish(glue.llvm, &module, parts, &mut out).map(|()| out).map_err(Diagnostic::new)
}

struct Glue<'a> {
    llvm: &'a Context,
    function: Function,
    slots: Value,
    next_slot: i64,
}

impl Glue<'_> {
    fn caller(&mut self, abi: &Abi) {
        let llvm = self.llvm;
        let [callee, slots, place] = [(); 3].map(|()| self.function.add_parameter(Type::PTR, default()));
        let [entry, first_time, second_time] = [(); 3].map(|()| self.function.new_block([]));
        self.slots = slots;
        self.function.enter(entry);
        let (setjmp, attributes) =
            (self.address(_setjmp as *const () as usize), llvm.attributes(&[Attribute::Flag("returns_twice")]));
        let status = self.function.call(Call { attributes, ..Call::new(setjmp, &[place], Type::I32) });
        let is_first = self.push(Operation::ICmp(IntPredicate::Eq), Type::I1, &[status, Value::i32(0)]);
        self.push(Operation::Br, Type::VOID, &[is_first, Value::Block(first_time), Value::Block(second_time)]);

        self.function.enter(first_time);
        let arguments: Vec<_> = abi.parameters.iter().map(|passed| self.load(passed.form.ty(llvm))).collect();
        let argument_attributes = &abi.parameters.iter().map(|passed| passed.attributes(llvm)).collect::<Vec<_>>();
        let (convention, ty) = (Convention(abi.convention), abi.result(llvm).0);
        let result = self.function.call(Call { convention, argument_attributes, ..Call::new(callee, &arguments, ty) });
        if abi.result.is_some() {
            self.next_slot = 0;
            self.store(result);
        }
        self.push(Operation::Ret, Type::VOID, &[Value::i32(0)]);

        self.function.enter(second_time);
        self.push(Operation::Ret, Type::VOID, &[Value::i32(1)]);
    }

    fn callee(&mut self, abi: &Abi, handler: usize, context: usize) {
        let llvm = self.llvm;
        (self.function.result, self.function.result_attributes) = abi.result(llvm);
        self.function.convention = Convention(abi.convention);
        let add = |passed: &Passed| self.function.add_parameter(passed.form.ty(llvm), default());
        let parameters: Vec<_> = abi.parameters.iter().map(add).collect();
        let (entry, [arguments, results]) = (self.function.new_block([]), abi.slot_counts());
        self.function.enter(entry);
        let count = Value::i32(arguments.max(results).max(1) as i32);
        self.slots = self.push(Operation::Alloca { element: Type::I64, alignment: 8 }, Type::PTR, &[count]);
        parameters.into_iter().for_each(|parameter| self.store(parameter));
        let (handler, context) = (self.address(handler), self.address(context));
        self.function.call(Call::new(handler, &[context, self.slots], Type::VOID));
        self.next_slot = 0;
        let result = abi.result.as_ref().map(|passed| self.load(passed.form.ty(llvm)));
        self.push(Operation::Ret, Type::VOID, result.as_slice());
    }

    fn push(&mut self, operation: Operation, ty: Type, operands: &[Value]) -> Value {
        self.function.push(operation, Flags::NONE, ty, operands)
    }

    fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if value.ty() == ty { value } else { self.push(Operation::Cast(op), ty, &[value]) }
    }

    fn address(&mut self, address: usize) -> Value {
        self.cast(CastOp::IntToPtr, Value::i64(address as i64), Type::PTR)
    }

    fn take_slot(&mut self) -> Value {
        self.next_slot += 1;
        self.push(Operation::GetElementPtr(Type::I64), Type::PTR, &[self.slots, Value::i64(self.next_slot - 1)])
    }

    fn parts(&self, ty: Type) -> Option<Vec<(Value, Type)>> {
        let part = |index| Some((Value::i32(index as i32), ty.part(self.llvm, index)?));
        (0..ty.part_count(self.llvm)?).map(part).collect()
    }

    fn load(&mut self, ty: Type) -> Value {
        if let Some(parts) = self.parts(ty) {
            return parts.into_iter().fold(Value::Undef(ty), |whole, (index, part)| {
                let part = self.load(part);
                self.push(Operation::InsertValue, ty, &[whole, part, index])
            });
        }
        let slot = self.take_slot();
        let word = self.push(Operation::Load(Access { alignment: 8, ..default() }), Type::I64, &[slot]);
        let Some(width) = ty.number_width(self.llvm) else { return self.cast(CastOp::IntToPtr, word, ty) };
        let bits = self.cast(CastOp::Trunc, word, self.llvm.integer_type(width));
        self.cast(CastOp::Bitcast, bits, ty)
    }

    fn store(&mut self, value: Value) {
        if let Some(parts) = self.parts(value.ty()) {
            for (index, ty) in parts {
                let part = self.push(Operation::ExtractValue, ty, &[value, index]);
                self.store(part);
            }
            return;
        }
        let word = match value.ty().number_width(self.llvm) {
            Some(width) => {
                let bits = self.cast(CastOp::Bitcast, value, self.llvm.integer_type(width));
                self.cast(CastOp::SExt, bits, Type::I64)
            }
            None => self.cast(CastOp::PtrToInt, value, Type::I64),
        };
        let slot = self.take_slot();
        self.push(Operation::Store(Access { alignment: 8, ..default() }), Type::VOID, &[word, slot]);
    }
}
