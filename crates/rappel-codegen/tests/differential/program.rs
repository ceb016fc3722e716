//! Functions with tangled branches, many phis and more live values than registers.
//!
//! Each block may go to any but the entry while the function has fuel, and goes to the next one after that.

use fastrand::Rng;
use rappel_llvm::{
    Access, Attribute, Attributes, BinaryOp, Block, Call, CastOp, Context, Flags, Function, IntPredicate, Operation,
    TailCall, Type, Value,
};

use crate::types::{self, Family};

pub const BUFFER_BYTES: i64 = 320;

#[derive(Clone)]
struct Signature {
    result: Type,
    /// After the table and an `i64`.
    parameters: Vec<(Type, Attributes)>,
}

pub struct Maker<'a> {
    pub llvm: &'a Context,
    pub rng: Rng,
    pub family: Family,
    pub palette: Vec<Type>,
    pub function: Function,
    /// All that the current block may use.
    pub values: Vec<Value>,
    /// Bytes that are all set.
    pub buffer: Value,
    /// For two values of any type.
    pub room: Value,
    sum: Value,
    earlier: Vec<Signature>,
}

pub fn generate(llvm: &Context, family: Family, seed: u64) -> Vec<Function> {
    let mut rng = Rng::with_seed(seed);
    let (palette, count, nothing) = (types::palette(llvm, &mut rng, family), rng.usize(1..5), Value::i64(0));
    let (function, values, earlier) = Default::default();
    let mut maker =
        Maker { llvm, rng, family, palette, function, values, buffer: nothing, room: nothing, sum: nothing, earlier };
    (0..count).map(|index| maker.make_function(index + 1 == count)).collect()
}

/// For each block, the set of those that all ways to it pass.
fn dominators(successors: &[Vec<usize>]) -> Vec<u64> {
    let mut sets: Vec<_> = (0..successors.len()).map(|block| if block == 0 { 1 } else { u64::MAX }).collect();
    for _ in successors {
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| sets[to] &= sets[from] | 1 << to);
        }
    }
    sets
}

pub fn access(alignment: u64) -> Access {
    Access { alignment, ..Access::default() }
}

impl Maker<'_> {
    pub fn push(&mut self, operation: Operation, ty: Type, operands: &[Value]) -> Value {
        self.function.push(operation, Flags::NONE, ty, operands)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.push(Operation::Binary(op), a.ty(), &[a, b])
    }

    pub fn cast(&mut self, op: CastOp, ty: Type, a: Value) -> Value {
        self.push(Operation::Cast(op), ty, &[a])
    }

    pub fn choice<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.rng.usize(..all.len())]
    }

    pub fn any_type(&mut self) -> Type {
        self.palette[self.rng.usize(..self.palette.len())]
    }

    /// A recent value, an old one or a constant.
    pub fn pick(&mut self, ty: Type) -> Value {
        let all: Vec<_> = self.values.iter().copied().filter(|value| value.ty() == ty).collect();
        match self.rng.u8(..8) {
            1..4 if !all.is_empty() => self.choice(&all[all.len().saturating_sub(3)..]),
            4.. if !all.is_empty() => self.choice(&all),
            _ => types::constant(self.llvm, &mut self.rng, ty),
        }
    }

    /// Lets the checksum depend on the value.
    pub fn mix(&mut self, value: Value) {
        for word in self.words(value) {
            let scaled = self.binary(BinaryOp::Mul, self.sum, Value::i64(0x0001_0000_01B3));
            self.sum = self.binary(BinaryOp::Add, scaled, word);
        }
    }

    /// Below `count`, and hard to foresee.
    pub fn index(&mut self, count: i64) -> Value {
        let high = self.binary(BinaryOp::LShr, self.sum, Value::i64(9));
        self.binary(BinaryOp::URem, high, Value::i64(count))
    }

    fn signature(&mut self) -> Signature {
        let parameter = |maker: &mut Self| {
            let (llvm, ty) = (maker.llvm, maker.any_type());
            match (ty.integer_width(llvm), maker.rng.u8(..12)) {
                (_, 0) => {
                    let copied = Attribute::Type("byval", llvm.array_type(maker.rng.u64(8..200), Type::I8));
                    (Type::PTR, llvm.attributes(&[copied, Attribute::Int("align", 8 << maker.rng.u32(..2))]))
                }
                (Some(1 | 8 | 16), 1..7) => (ty, llvm.attributes(&[Attribute::Flag("zeroext")])),
                (Some(8 | 16), 7..) => (ty, llvm.attributes(&[Attribute::Flag("signext")])),
                _ => (ty, Attributes::NONE),
            }
        };
        let count = self.choice(&[0, 2, 5, 9, 20]);
        Signature { result: self.any_type(), parameters: (0..count).map(|_| parameter(self)).collect() }
    }

    fn make_function(&mut self, is_entry: bool) -> Function {
        let signature =
            if is_entry { Signature { result: Type::VOID, parameters: Vec::new() } } else { self.signature() };
        let index = self.earlier.len();
        self.function.reset(index as u32, self.llvm.symbol(format!("f{index}")), signature.result);
        self.function.add_parameter(Type::PTR, Attributes::NONE);
        self.sum = self.function.add_parameter(Type::I64, Attributes::NONE);
        let parameters =
            signature.parameters.iter().map(|&(ty, attributes)| self.function.add_parameter(ty, attributes));
        self.values = parameters.chain([self.sum]).collect();

        let (count, tangle) = (self.choice(&[1, 2, 4, 8, 16]), self.rng.u8(1..6));
        let mut successors = vec![Vec::new(); count];
        for (block, targets) in successors[..count - 1].iter_mut().enumerate() {
            let others = if self.rng.u8(..6) < tangle { self.choice(&[1, 1, 1, 1, 2, 6]) } else { 0 };
            targets.push(block + 1);
            targets.extend(
                (0..others).map(|_| if self.rng.u8(..4) == 0 { block.max(1) } else { self.rng.usize(1..count) }),
            );
        }
        let most_phis = self.choice(&[1, 4, 40]);
        let mut blocks = vec![self.function.new_block([])];
        for _ in 1..count {
            let phis: Vec<_> = (0..self.rng.usize(..most_phis)).map(|_| self.any_type()).collect();
            blocks.push(self.function.new_block([Type::I64, Type::I32].into_iter().chain(phis)));
        }
        self.start_entry();
        let mut made: Vec<Vec<Value>> = Vec::new();
        for (index, dominators) in dominators(&successors).into_iter().enumerate() {
            let mut fuel = Value::i32(self.rng.i32(2..20));
            self.function.enter(blocks[index]);
            if let [sum, left, ref phis @ ..] = *self.function.phis(blocks[index]) {
                let nearest = (dominators & !(1 << index)).ilog2() as usize;
                (self.sum, fuel, self.values) = (sum, left, [&made[nearest], phis].concat());
            }
            self.make_block();
            made.push(self.values.clone());
            let targets: Vec<_> = successors[index].iter().map(|&target| blocks[target]).collect();
            if targets.is_empty() { self.make_return(signature.result) } else { self.make_branch(fuel, &targets) }
        }
        self.earlier.push(signature);
        std::mem::take(&mut self.function)
    }

    fn start_entry(&mut self) {
        let (size, alignment) = (Value::i64(BUFFER_BYTES + self.choice(&[0, 0, 9000])), self.choice(&[16, 16, 64]));
        self.buffer = self.push(Operation::Alloca { element: Type::I8, alignment }, Type::PTR, &[size]);
        if self.family == Family::Vectors {
            let largest = self.palette.iter().filter_map(|ty| ty.size(self.llvm)).max().unwrap() as i64;
            self.room =
                self.push(Operation::Alloca { element: Type::I16, alignment }, Type::PTR, &[Value::i64(largest)]);
        }
        let byte = self.cast(CastOp::Trunc, Type::I8, self.sum);
        let arguments = [self.buffer, byte, Value::i64(BUFFER_BYTES), Value::bool(false)];
        self.intrinsic("memset", &[Type::PTR, Type::I64], Type::VOID, &arguments);
        for index in 0..self.values.len() {
            if self.values[index].ty() == Type::PTR {
                let copy = self.values[index];
                self.values[index] = self.push(Operation::Load(access(8)), Type::I64, &[copy]);
                self.push(Operation::Store(access(8)), Type::VOID, &[self.sum, copy]);
            }
        }
    }

    fn make_block(&mut self) {
        let (count, has_calls) = (self.choice(&[0, 3, 10, 30]), !self.earlier.is_empty() && self.rng.u8(..3) == 0);
        let call_at = self.rng.usize(..=count);
        for step in 0..=count {
            let value = if has_calls && step == call_at { self.make_call(None) } else { self.make_value() };
            self.values.push(value);
            let witness = if self.rng.bool() { value } else { self.values[self.rng.usize(..self.values.len())] };
            if self.rng.bool() {
                self.mix(witness);
            }
        }
    }

    fn make_call(&mut self, tail_to: Option<usize>) -> Value {
        let index = tail_to.unwrap_or_else(|| self.rng.usize(..self.earlier.len()));
        let (signature, table) = (self.earlier[index].clone(), self.function.parameter(0));
        let (mut arguments, mut attributes) = (vec![table, self.sum], vec![Attributes::NONE; 2]);
        for (ty, set) in signature.parameters {
            arguments.push(if ty == Type::PTR { self.buffer } else { self.pick(ty) });
            attributes.push(set);
        }
        let entry = self.push(Operation::GetElementPtr(Type::PTR), Type::PTR, &[table, Value::i64(index as i64 + 1)]);
        let callee = self.push(Operation::Load(access(8)), Type::PTR, &[entry]);
        let tail = if tail_to.is_some() { TailCall::Tail } else { TailCall::None };
        self.function.call(Call {
            argument_attributes: &attributes,
            tail,
            ..Call::new(callee, &arguments, signature.result)
        })
    }

    fn make_return(&mut self, result: Type) {
        for _ in 0..self.rng.usize(..30) {
            let value = self.values[self.rng.usize(..self.values.len())];
            self.mix(value);
        }
        let table = self.function.parameter(0);
        let so_far = self.push(Operation::Load(access(8)), Type::I64, &[table]);
        self.mix(so_far);
        self.push(Operation::Store(access(8)), Type::VOID, &[self.sum, table]);
        let value = match self.earlier.iter().position(|other| other.result == result) {
            _ if result == Type::VOID => None,
            Some(index) => Some(self.make_call(Some(index))),
            None => Some(self.pick(result)),
        };
        self.push(Operation::Ret, Type::VOID, value.as_slice());
    }

    fn make_branch(&mut self, fuel: Value, targets: &[Block]) {
        let has_fuel = self.push(Operation::ICmp(IntPredicate::Sgt), Type::I1, &[fuel, Value::i32(0)]);
        let left = self.binary(BinaryOp::Sub, fuel, Value::i32(1));
        let stride = self.choice(&[1, 1, 2, 100, 1 << 40]);
        let selector = self.index(targets.len() as i64 + 1);
        let ways: Vec<_> = targets.iter().map(|&target| self.way_to(target, left)).collect();
        match ways[..] {
            [only] => self.push(Operation::Br, Type::VOID, &[only]),
            [next, other] => {
                let is_wanted = if self.rng.bool() { self.pick(Type::I1) } else { Value::bool(true) };
                let goes = self.binary(BinaryOp::And, has_fuel, is_wanted);
                let stays = self.binary(BinaryOp::Xor, goes, Value::bool(true));
                let operands = self.choice(&[[goes, other, next], [stays, next, other]]);
                self.push(Operation::Br, Type::VOID, &operands)
            }
            _ => {
                let selector = self.push(Operation::Select, Type::I64, &[has_fuel, selector, Value::i64(0)]);
                let mut operands = vec![self.binary(BinaryOp::Mul, selector, Value::i64(stride)), ways[0]];
                operands.extend((1..).zip(&ways[1..]).flat_map(|(case, &way)| [Value::i64(case * stride), way]));
                self.push(Operation::Switch, Type::VOID, &operands)
            }
        };
    }

    fn way_to(&mut self, target: Block, fuel: Value) -> Value {
        let phis = self.function.phis(target)[2..].to_vec();
        let mut arguments = vec![self.sum, fuel];
        arguments.extend(phis.iter().map(|phi| self.pick(phi.ty())));
        Value::Block(self.function.edge_to(target, &arguments))
    }
}
