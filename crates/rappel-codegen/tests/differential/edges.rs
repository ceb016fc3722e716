//! Each operation on numbers alone, on the values at which carries, rounding and special cases show.
//!
//! `WIDTHS=1..257` picks the integer types.

use std::ops::Range;

use fastrand::Rng;
use rappel_llvm::{
    Attributes, BinaryOp, Call, CastOp, Context, Flags, FloatKind, FloatPredicate, Function, IntPredicate, Operation,
    Target, Triple, Type, TypeKind, Value,
};

use crate::program::access;
use crate::types;

const QUICK_WIDTHS: [u64; 14] = [1, 2, 7, 16, 32, 33, 64, 65, 96, 128, 129, 192, 256, 330];
const FLOATS: [FloatKind; 6] = {
    use FloatKind::*;
    [Half, BFloat, Float, Double, X86Fp80, Fp128]
};
const TRIALS: usize = 400;
const WORDS: usize = 8;

/// An operand or a result. Integers have any bits above their own.
type Slot = [u64; WORDS];

#[test]
fn integers() {
    for (turn, bits) in (0..).zip(crate::range_from("WIDTHS").map_or(QUICK_WIDTHS.to_vec(), Iterator::collect)) {
        check(crate::processor(turn), |cases| cases.on_integers(bits as u32));
    }
}

#[test]
fn floats() {
    for turn in 0..3 {
        check(crate::processor(turn), |cases| FLOATS.into_iter().for_each(|kind| cases.on_floats(kind)));
    }
}

fn check(cpu: &str, add: impl FnOnce(&mut Cases)) {
    if !rappel_codegen::supports(&Triple::host()) {
        return;
    }
    let llvm = &Context::new(Target::of(Triple::host()));
    let (function, functions, inputs) = Default::default();
    let mut cases = Cases { llvm, rng: Rng::with_seed(0), function, functions, inputs };
    add(&mut cases);
    let text = crate::output(llvm, &cases.functions, rappel_llvm::TextSink::default()).unwrap();
    let (ours, theirs) = crate::load(llvm, &cases.functions, &text, cpu).unwrap();
    let (mut rng, mut faults) = (cases.rng, Vec::new());
    for (index, (name, types)) in cases.inputs.iter().enumerate() {
        let both = [&ours, theirs.as_ref().unwrap_or(&ours)].map(|jit| jit.address(&format!("f{index}")).unwrap());
        faults.extend((0..TRIALS).find_map(|_| {
            let operands: Vec<_> = types.iter().map(|&ty| sample(llvm, &mut rng, ty)).collect();
            let [ours, theirs] = both.map(|address| {
                // SAFETY: this is the function's type, and it has at most two results.
                let function: extern "C" fn(*const Slot, *mut Slot) = unsafe { std::mem::transmute(address) };
                let mut results = [[0; WORDS]; 2];
                function(operands.as_ptr(), results.as_mut_ptr());
                results
            });
            let types: Vec<_> = types.iter().map(|ty| ty.show(llvm).to_string()).collect();
            (ours != theirs).then(|| format!("{name} of {types:?} {operands:x?} is {ours:x?}, not {theirs:x?}"))
        }));
    }
    assert!(faults.is_empty(), "for {cpu}:\n{}", faults.join("\n"));
}

fn flip(slot: &mut Slot, bits: Range<u32>) {
    bits.for_each(|bit| slot[bit as usize / 64] ^= 1 << (bit % 64));
}

/// Runs of ones, random bits, and the ties of each float format.
fn pattern(rng: &mut Rng, bits: u32) -> Slot {
    let edge = |rng: &mut Rng| rng.choice([0, 0, 1, bits - 1, bits, bits / 2, 64, 128]).unwrap().min(bits);
    let (mut slot, any) = ([0; WORDS], rng.u32(..bits));
    match rng.u8(..6) {
        0 => (0..bits).filter(|_| rng.bool()).for_each(|bit| flip(&mut slot, bit..bit + 1)),
        1 => (0..any).filter(|_| rng.bool()).for_each(|bit| flip(&mut slot, bit..bit + 1)),
        2 => {
            let top = if rng.bool() { any } else { bits };
            let tie = top.saturating_sub(rng.choice([8, 11, 24, 53, 64, 113]).unwrap());
            flip(&mut slot, top..bits.min(top + 1));
            flip(&mut slot, tie..bits.min(tie + rng.u32(1..3)));
        }
        3 => flip(&mut slot, any..edge(rng)),
        _ => flip(&mut slot, edge(rng)..edge(rng)),
    }
    for bits in [0..1, 0..bits].into_iter().filter(|_| rng.u8(..4) == 0) {
        flip(&mut slot, bits);
    }
    slot
}

fn sample(llvm: &Context, rng: &mut Rng, ty: Type) -> Slot {
    let bits = ty.number_width(llvm).unwrap();
    let Some(kind) = ty.float_kind(llvm) else {
        let mut slot = pattern(rng, bits);
        flip(&mut slot, bits..bits + rng.u32(..64));
        return slot;
    };
    let (fraction, bias) = [(10, 15), (7, 127), (23, 127), (52, 1023), (63, 16383), (112, 16383)][kind as usize];
    let exponents = [-bias, bias + 1, -1, 0, rng.i32(-3..12), rng.i32(-150..340), rng.i32(..) % bias, 31, 63, 64, 127];
    let biased = (bias + exponents[rng.usize(..exponents.len())]).clamp(0, 2 * bias + 1) as u128;
    let [low, high, ..] = pattern(rng, fraction);
    let upper = if kind == FloatKind::X86Fp80 { biased << 1 | u128::from(biased != 0) } else { biased };
    let all = u128::from(rng.bool()) << (bits - 1) | upper << fraction | u128::from(high) << 64 | u128::from(low);
    std::array::from_fn(|word| all.checked_shr(64 * word as u32).unwrap_or(0) as u64)
}

/// Shortens an integer of over 128 bits, which LLVM converts wrongly if it overflows, or has its top bit and no sign.
/// It also rounds twice on the way to `x86_fp80`.
pub fn without_llvm_faults(function: &mut Function, llvm: &Context, a: Value, float: Type, is_signed: bool) -> Value {
    let bits = a.ty().integer_width(llvm).unwrap_or(0);
    if bits <= 128 {
        return a;
    }
    let most = [15, 127, 127, 1023, 113, 16383][float.float_kind(llvm).unwrap() as usize];
    let count = llvm.int(a.ty(), bits.saturating_sub(most).max(1).into());
    let op = if is_signed { BinaryOp::AShr } else { BinaryOp::LShr };
    function.push(Operation::Binary(op), Flags::NONE, a.ty(), &[a, count])
}

struct Cases<'a> {
    llvm: &'a Context,
    rng: Rng,
    function: Function,
    functions: Vec<Function>,
    /// Of each function: what it does, and to which types.
    inputs: Vec<(String, Vec<Type>)>,
}

impl Cases<'_> {
    fn push(&mut self, operation: Operation, ty: Type, operands: &[Value]) -> Value {
        self.function.push(operation, Flags::NONE, ty, operands)
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.push(Operation::Binary(op), a.ty(), &[a, b])
    }

    /// `if_set` if the comparison holds, else `otherwise`.
    fn select(&mut self, test: Operation, compared: [Value; 2], if_set: Value, otherwise: Value) -> Value {
        let flag = self.push(test, Type::I1, &compared);
        self.push(Operation::Select, if_set.ty(), &[flag, if_set, otherwise])
    }

    fn call(&mut self, name: &str, overloads: &[Type], result: Type, arguments: &[Value]) -> Value {
        let callee = self.llvm.function_address(self.llvm.intrinsic(&format!("llvm.{name}"), overloads));
        self.function.call(Call::new(callee, arguments, result))
    }

    fn case(&mut self, name: &str, inputs: &[Type], body: impl FnOnce(&mut Self, &[Value]) -> Value) {
        let (llvm, index) = (self.llvm, self.functions.len());
        let whole = llvm.integer_type(64 * WORDS as u32);
        self.function.reset(index as u32, llvm.symbol(format!("f{index}")), Type::VOID);
        let [from, to] = [(); 2].map(|()| self.function.add_parameter(Type::PTR, Attributes::NONE));
        let entry = self.function.new_block([]);
        self.function.enter(entry);
        let slot = |s: &mut Self, base, at| s.push(Operation::GetElementPtr(whole), Type::PTR, &[base, Value::i32(at)]);
        let load = |(at, &ty): (i32, &Type)| {
            let (pointer, is_float) = (slot(self, from, at), ty.float_kind(llvm).is_some());
            let loaded = self.push(Operation::Load(access(8)), if is_float { ty } else { whole }, &[pointer]);
            if is_float { loaded } else { self.push(Operation::Cast(CastOp::Trunc), ty, &[loaded]) }
        };
        let operands: Vec<_> = (0..).zip(inputs).map(load).collect();
        let result = body(self, &operands);
        for at in 0..result.ty().part_count(llvm).unwrap_or(1) as i32 {
            let member = result.ty().part(llvm, at as u64);
            let value = member.map_or(result, |ty| self.push(Operation::ExtractValue, ty, &[result, Value::i32(at)]));
            let value = match value.ty().float_kind(llvm) {
                Some(_) => {
                    let for_nan = types::float(llvm, value.ty(), true, 9, 0x1234 << 48);
                    self.select(Operation::FCmp(FloatPredicate::Uno), [value; 2], for_nan, value)
                }
                None => self.push(Operation::Cast(CastOp::ZExt), whole, &[value]),
            };
            let pointer = slot(self, to, at);
            self.push(Operation::Store(access(8)), Type::VOID, &[value, pointer]);
        }
        self.push(Operation::Ret, Type::VOID, &[]);
        self.functions.push(std::mem::take(&mut self.function));
        self.inputs.push((format!("{name} to {}", result.ty().show(llvm)), inputs.to_vec()));
    }

    fn operation(&mut self, operation: Operation, inputs: &[Type], result: Type) {
        self.case(&format!("{operation:?}"), inputs, |s, all| s.push(operation, result, all));
    }

    fn intrinsics(&mut self, names: &str, overloads: &[Type], inputs: &[Type], result: Type) {
        for name in names.split_whitespace() {
            self.case(name, inputs, |s, all| s.call(name, overloads, result, all));
        }
    }

    fn on_integers(&mut self, bits: u32) {
        use BinaryOp::*;
        let (llvm, ty) = (self.llvm, self.llvm.integer_type(bits));
        let [zero, one, width] = [0, 1, bits].map(|number| llvm.int(ty, number.into()));
        for (&op, is_constant) in BinaryOp::ALL[..13].iter().flat_map(|op| [(op, false), (op, true)]) {
            let constant = types::constant(llvm, &mut self.rng, ty);
            self.case(op.keyword(), &[ty; 2], |s, all| {
                let b = if is_constant { constant } else { all[1] };
                let b = match op {
                    Shl | LShr | AShr => s.binary(URem, b, width),
                    UDiv | URem => s.select(Operation::ICmp(IntPredicate::Eq), [b, zero], one, b),
                    SDiv | SRem if bits == 1 => return all[0],
                    SDiv | SRem => {
                        let next = s.binary(Add, b, one);
                        s.select(Operation::ICmp(IntPredicate::Ule), [next, one], one, b)
                    }
                    _ => b,
                };
                s.binary(op, all[0], b)
            });
        }
        IntPredicate::ALL.iter().for_each(|&predicate| self.operation(Operation::ICmp(predicate), &[ty; 2], Type::I1));
        self.operation(Operation::Cast(CastOp::SExt), &[ty], llvm.integer_type(bits + 70));
        self.intrinsics(
            if bits.is_multiple_of(16) { "ctpop bitreverse bswap" } else { "ctpop bitreverse" },
            &[ty],
            &[ty],
            ty,
        );
        self.intrinsics("smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat", &[ty], &[ty; 2], ty);
        self.intrinsics("scmp ucmp", &[Type::I8, ty], &[ty; 2], Type::I8);
        for (name, low) in [("fshl", 0), ("fshl", 1), ("fshr", 0), ("fshr", 1)] {
            // Past 128 bits, LLVM can take a variable count only modulo a power of two.
            let constant = types::constant(llvm, &mut self.rng, ty);
            let count = |variable| if bits <= 128 || bits.is_power_of_two() { variable } else { constant };
            self.case(name, &[ty; 3], |s, all| s.call(name, &[ty], ty, &[all[0], all[low], count(all[2])]));
        }
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            self.intrinsics(&format!("{name}.with.overflow"), &[ty], &[ty; 2], llvm.struct_type(&[ty, Type::I1]));
        }
        for name in ["abs", "ctlz", "cttz"] {
            self.case(name, &[ty], |s, all| s.call(name, &[ty], ty, &[all[0], Value::bool(false)]));
        }
        for name in ["sshl.sat", "ushl.sat"] {
            self.case(name, &[ty; 2], |s, all| {
                let count = s.binary(URem, all[1], width);
                s.call(name, &[ty], ty, &[all[0], count])
            });
        }
        FLOATS.into_iter().for_each(|kind| self.conversions(ty, llvm.ty(TypeKind::Float(kind))));
    }

    fn conversions(&mut self, integer: Type, float: Type) {
        let llvm = self.llvm;
        for (to_float, to_integer, is_signed) in
            [(CastOp::SIToFP, CastOp::FPToSI, true), (CastOp::UIToFP, CastOp::FPToUI, false)]
        {
            self.case(to_float.keyword(), &[integer], |s, all| {
                let a = without_llvm_faults(&mut s.function, llvm, all[0], float, is_signed);
                s.push(Operation::Cast(to_float), float, &[a])
            });
            self.case(to_integer.keyword(), &[float], |s, all| {
                let digits = integer.integer_width(llvm).unwrap() - u32::from(is_signed);
                let (limit, zero) = (types::float(llvm, float, false, digits as i32, 0), llvm.zero(float));
                let magnitude = s.call("fabs", &[float], float, all);
                let a = if is_signed { all[0] } else { magnitude };
                let a = s.select(Operation::FCmp(FloatPredicate::Olt), [magnitude, limit], a, zero);
                s.push(Operation::Cast(to_integer), integer, &[a])
            });
        }
        if integer.integer_width(llvm) <= Some(128) {
            self.intrinsics("fptosi.sat fptoui.sat", &[integer, float], &[float], integer);
        }
    }

    fn on_floats(&mut self, kind: FloatKind) {
        let (llvm, ty) = (self.llvm, self.llvm.ty(TypeKind::Float(kind)));
        BinaryOp::ALL[13..].iter().for_each(|&op| self.operation(Operation::Binary(op), &[ty; 2], ty));
        FloatPredicate::ALL.iter().for_each(|&test| self.operation(Operation::FCmp(test), &[ty; 2], Type::I1));
        self.operation(Operation::FNeg, &[ty], ty);
        // For those to `bfloat` from past 64 bits, LLVM calls what not every system has.
        for to in
            FLOATS.into_iter().filter(|&to| to.bits() != kind.bits() && (to != FloatKind::BFloat || kind.bits() <= 64))
        {
            let op = if to.bits() < kind.bits() { CastOp::FPTrunc } else { CastOp::FPExt };
            self.operation(Operation::Cast(op), &[ty], llvm.ty(TypeKind::Float(to)));
        }
        let unary = "fabs sqrt exp exp2 exp10 log log2 log10 sin cos tan asin acos atan sinh cosh tanh ceil floor trunc \
            round roundeven rint nearbyint";
        self.intrinsics(unary, &[ty], &[ty], ty);
        self.intrinsics("copysign pow atan2 minimumnum maximumnum", &[ty], &[ty; 2], ty);
        for name in ["minnum", "maxnum"] {
            self.case(name, &[ty; 2], |s, all| {
                // What they make of a signalling NaN is left open.
                let (is_nan, quiet) =
                    (Operation::FCmp(FloatPredicate::Uno), types::float(llvm, ty, false, 1 << 20, 1 << 63));
                let operands = [all[0], all[1]].map(|a| s.select(is_nan, [a; 2], quiet, a));
                s.call(name, &[ty], ty, &operands)
            });
        }
        self.intrinsics("fma fmuladd", &[ty], &[ty; 3], ty);
        self.intrinsics("powi ldexp", &[ty, Type::I32], &[ty, Type::I32], ty);
        self.intrinsics("frexp", &[ty, Type::I32], &[ty], llvm.struct_type(&[ty, Type::I32]));
        // LLVM cannot compile those that are left out.
        self.intrinsics(
            if kind.bits() > 16 { "sincos modf" } else { "sincos" },
            &[ty],
            &[ty],
            llvm.struct_type(&[ty; 2]),
        );
        if kind.bits() <= 64 {
            self.intrinsics("minimum maximum", &[ty], &[ty; 2], ty);
        }
        if kind != FloatKind::BFloat {
            self.intrinsics("lround llround lrint llrint", &[Type::I64, ty], &[ty], Type::I64);
        }
        for exponent in [0, 1, 6, -7] {
            self.case("powi", &[ty], |s, all| s.call("powi", &[ty, Type::I32], ty, &[all[0], Value::i32(exponent)]));
        }
        for classes in (0..10).map(|bit| 1 << bit).chain([0x1F8, 0x207]) {
            let name = format!("is.fpclass {classes:#x}");
            self.case(&name, &[ty], |s, all| s.call("is.fpclass", &[ty], Type::I1, &[all[0], Value::i32(classes)]));
        }
    }
}
