//! Writes a program and, beside each op, a closure that does what the op's description says.

use std::fmt::{self, Display};
use std::mem::{replace, take};

use fastrand::Rng;

use crate::types::{Element, I1, I32, I64, Type, list};
use crate::{affine, control, memrefs, scalars, slots, transfers, vectors};

const STATEMENTS: usize = 24;
const ELEMENTS: [Element; 12] = {
    use Element::*;
    [I1, Int(8), Int(16), I32, I32, I64, Int(7), Int(33), Index, Index, F32, F64]
};
const FLOATS: [f64; 12] = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.5, 16777217.0, 1e-42, 3e38, f64::NEG_INFINITY, f64::NAN];
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Adds some ops, and gives a result if there is one. It may also give up, if the values at hand do not suit it.
pub type Recipe = fn(&mut Generator) -> Option<Value>;

/// A scalar has one lane, and a memref has one that holds the address of its first element.
pub type Lanes = Vec<u64>;

#[derive(Clone, Copy)]
pub struct Value {
    id: usize,
    pub ty: Type,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%v{}", self.id)
    }
}

#[derive(Default)]
pub struct Machine {
    values: Vec<Lanes>,
    pub memory: Vec<u64>,
    checksum: u64,
}

impl Machine {
    pub fn lanes(&self, value: Value) -> Lanes {
        self.values[value.id].clone()
    }

    pub fn all(&self, values: &[Value]) -> Vec<Lanes> {
        values.iter().map(|&value| self.lanes(value)).collect()
    }

    pub fn scalar(&self, value: Value) -> u64 {
        self.values[value.id][0]
    }

    pub fn indices(&self, values: &[Value]) -> Vec<usize> {
        values.iter().map(|&value| self.scalar(value) as usize).collect()
    }

    pub fn at(&self, vector: Value, position: &[usize]) -> u64 {
        self.values[vector.id][vector.ty.locate(position)]
    }

    fn set(&mut self, values: &[Value], lanes: Vec<Lanes>) {
        values.iter().zip(lanes).for_each(|(value, lanes)| self.values[value.id] = lanes);
    }
}

type Step = Box<dyn Fn(&mut Machine)>;

/// The ops of a block, without its terminator.
pub struct Region {
    pub text: String,
    pub arguments: Vec<Value>,
    pub results: Vec<Value>,
    steps: Vec<Step>,
}

impl Region {
    pub fn run(&self, machine: &mut Machine, arguments: Vec<Lanes>) -> Vec<Lanes> {
        machine.set(&self.arguments, arguments);
        self.steps.iter().for_each(|step| step(machine));
        machine.all(&self.results)
    }

    pub fn ending_in(&self, terminator: &str) -> String {
        format!("{}{terminator} {}\n", self.text, typed(&self.results))
    }

    pub fn signature(&self) -> String {
        list(self.arguments.iter().map(|argument| format!("{argument}: {}", argument.ty)))
    }
}

/// `%a, %b : A, B`
pub fn typed(values: &[Value]) -> String {
    if values.is_empty() { String::new() } else { format!("{} : {}", list(values), list(types_of(values))) }
}

pub fn types_of(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty).collect()
}

pub struct Program {
    seed: u64,
    text: String,
    pub checksum: u64,
}

impl Program {
    /// Whether it keeps clear of what MLIR 22 gets wrong or cannot lower, which docs/differences.md lists.
    pub fn is_portable(seed: u64) -> bool {
        seed.is_multiple_of(2)
    }

    pub fn generate(seed: u64) -> Self {
        let mut g =
            Generator { rng: Rng::with_seed(seed), seed, is_portable: Self::is_portable(seed), ..Default::default() };
        let body = g.region(&[], |g, _| {
            control::call_with(g, STATEMENTS);
            Vec::new()
        });
        let mut machine = Machine { values: vec![Lanes::new(); g.count], ..Machine::default() };
        body.run(&mut machine, Vec::new());
        let text = format!("{}func.func @program{seed}() {{\n{}}}\n", g.symbols, body.ending_in("return"));
        Self { seed, text, checksum: machine.checksum }
    }

    /// A file whose `main` prints each program's checksum.
    pub fn link(programs: &[Self]) -> String {
        let texts: String = programs.iter().map(|program| &*program.text).collect();
        let run = |program: &Self| format!("call @program{}() : () -> ()\ncall @show() : () -> ()\n", program.seed);
        let runs: String = programs.iter().map(run).collect();
        format!(
            "{}{texts}func.func @main() -> i32 {{\n{runs}%ok = arith.constant 0 : i32\nreturn %ok : i32\n}}\n",
            include_str!("checksum.mlir")
        )
    }
}

#[derive(Default)]
pub struct Generator {
    pub rng: Rng,
    pub is_portable: bool,
    pub depth: usize,
    pub scope: Vec<Value>,
    /// The small numbers that affine ops may take as dimensions.
    pub dimensions: Vec<Value>,
    pub symbols: String,
    seed: u64,
    count: usize,
    text: String,
    steps: Vec<Step>,
}

impl Generator {
    pub fn statements(&mut self, count: usize) {
        let families = [
            scalars::RECIPES,
            scalars::RECIPES,
            vectors::RECIPES,
            memrefs::RECIPES,
            transfers::RECIPES,
            affine::RECIPES,
            control::RECIPES,
            slots::RECIPES,
        ];
        for _ in 0..count {
            let family = self.pick(&families);
            // What is not observed is dead, unless another op takes it.
            if let Some(result) = self.pick(family)(self)
                && self.rng.u8(..8) != 0
            {
                self.observe(result);
            }
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn element(&mut self) -> Element {
        self.pick(&ELEMENTS)
    }

    pub fn element_where(&mut self, suits: fn(Element) -> bool) -> Element {
        std::iter::repeat_with(|| self.element()).find(|&element| suits(element)).unwrap()
    }

    pub fn shape(&mut self, rank: usize) -> Vec<usize> {
        (0..rank).map(|_| self.pick(&[1, 2, 3, 3, 4, if rank < 3 { 5 } else { 2 }])).collect()
    }

    /// A scalar or a vector type, most often that of a recent value, so that results feed each other.
    pub fn type_where(&mut self, suits: fn(Element) -> bool) -> Type {
        let recent = self.recent(|ty| ty.layout.is_none() && suits(ty.element)).filter(|_| self.rng.bool());
        recent.map(|value| value.ty).unwrap_or_else(|| {
            let rank = self.pick(&[0, 0, 0, 1, 2]);
            self.element_where(suits).shaped(&self.shape(rank))
        })
    }

    pub fn recent(&mut self, suits: impl Fn(Type) -> bool) -> Option<Value> {
        let found: Vec<_> = self.scope.iter().rev().filter(|value| suits(value.ty)).take(6).copied().collect();
        self.rng.choice(found)
    }

    /// There must be one in scope if it is to be a memref.
    pub fn any(&mut self, ty: Type) -> Value {
        let found = self.recent(|other| other == ty).filter(|_| ty.layout.is_some() || self.rng.u8(..4) != 0);
        found.unwrap_or_else(|| {
            let lanes = self.lanes(ty);
            let constant = self.constant(ty, lanes);
            if self.rng.bool() { constant } else { self.hide(constant) }
        })
    }

    /// Random lanes, many of them at the edges of their type.
    pub fn lanes(&mut self, ty: Type) -> Lanes {
        let (element, least) = (ty.element, i128::from(ty.element.least()));
        let lane = |g: &mut Self| match (element.is_float(), g.rng.u8(..3)) {
            (true, 0) => element.round(g.pick(&FLOATS)),
            (true, _) => element.round(f64::from(g.rng.i16(..)) / g.pick(&[4.0, 77.0])),
            (false, 0) => element.wrap(g.pick(&[0, 0, 1, 1, -1, 2, least, least - 1, least + 1, 1 << 31, 1 << 32])),
            (false, 1) => element.wrap(g.rng.i128(-20..20)),
            (false, _) => element.wrap(g.rng.i128(..)),
        };
        if self.rng.u8(..4) == 0 { vec![lane(self); ty.count()] } else { (0..ty.count()).map(|_| lane(self)).collect() }
    }

    pub fn constant(&mut self, ty: Type, lanes: Lanes) -> Value {
        let text = match (ty.literal(&lanes), ty.shape) {
            (literal, []) if ty.element == I1 => literal,
            (literal, []) => format!("{literal} : {ty}"),
            (literal, _) => format!("dense<{literal}> : {ty}"),
        };
        self.op(format!("arith.constant {text}"), ty, move |_| lanes.clone())
    }

    pub fn splat(&mut self, ty: Type, number: i128) -> Value {
        let lane = if ty.element.is_float() { ty.element.round(number as f64) } else { ty.element.wrap(number) };
        self.constant(ty, vec![lane; ty.count()])
    }

    /// A function's visibility and attributes, which say what the passes that look across calls may do with it.
    pub fn function_traits(&mut self) -> (&'static str, &'static str) {
        (self.pick(&["", "private"]), self.pick(&["", "attributes {no_inline}"]))
    }

    /// The same value, which no fold can see.
    pub fn hide(&mut self, value: Value) -> Value {
        let (name, ty) = (self.symbol("same"), value.ty);
        let (visibility, attrs) = self.function_traits();
        self.symbols += &format!("func.func {visibility} @{name}(%x: {ty}) -> {ty} {attrs} {{ return %x : {ty} }}\n");
        self.op(format!("func.call @{name}({value}) : ({ty}) -> {ty}"), ty, move |m| m.lanes(value))
    }

    pub fn index(&mut self, number: usize) -> Value {
        let constant = self.splat(Element::Index.scalar(), number as i128);
        if self.rng.bool() { constant } else { self.hide(constant) }
    }

    pub fn index_below(&mut self, end: usize) -> Value {
        let (any, end) = (self.any(Element::Index.scalar()), self.splat(Element::Index.scalar(), end as i128));
        scalars::binary(self, "remui", any, end)
    }

    pub fn symbol(&mut self, stem: &str) -> String {
        let id = self.fresh(I1.scalar()).id;
        format!("{stem}{}_{id}", self.seed)
    }

    pub fn fresh(&mut self, ty: Type) -> Value {
        self.count += 1;
        Value { id: self.count - 1, ty }
    }

    pub fn ops(
        &mut self,
        text: String,
        types: &[Type],
        run: impl Fn(&mut Machine) -> Vec<Lanes> + 'static,
    ) -> Vec<Value> {
        let results: Vec<_> = types.iter().map(|&ty| self.fresh(ty)).collect();
        self.text += &if results.is_empty() { format!("{text}\n") } else { format!("{} = {text}\n", list(&results)) };
        self.scope.extend(&results);
        let kept = results.clone();
        self.steps.push(Box::new(move |machine| {
            let lanes = run(machine);
            machine.set(&kept, lanes);
        }));
        results
    }

    pub fn op(&mut self, text: String, ty: Type, run: impl Fn(&mut Machine) -> Lanes + 'static) -> Value {
        self.ops(text, &[ty], move |machine| vec![run(machine)])[0]
    }

    pub fn effect(&mut self, text: String, run: impl Fn(&mut Machine) + 'static) {
        self.ops(text, &[], move |machine| (run(machine), Vec::new()).1);
    }

    /// An op whose result is told position by position.
    pub fn tabulate(&mut self, text: String, ty: Type, lane: impl Fn(&Machine, &[usize]) -> u64 + 'static) -> Value {
        self.op(text, ty, move |machine| ty.positions().map(|position| lane(machine, &position)).collect())
    }

    pub fn lanewise<const N: usize>(
        &mut self,
        text: String,
        element: Element,
        operands: [Value; N],
        lane: impl Fn([u64; N]) -> u64 + 'static,
    ) -> Value {
        self.tabulate(text, operands[0].ty.with(element), move |m, at| lane(operands.map(|operand| m.at(operand, at))))
    }

    /// Writes an op whose result the generator has no type for, and gives its name.
    pub fn passing(&mut self, text: String) -> String {
        let name = self.fresh(I1.scalar()).to_string();
        self.text += &format!("{name} = {text}\n");
        name
    }

    pub fn region(&mut self, arguments: &[Type], fill: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>) -> Region {
        let arguments: Vec<_> = arguments.iter().map(|&ty| self.fresh(ty)).collect();
        let outer = (take(&mut self.text), take(&mut self.steps), self.scope.clone(), self.dimensions.clone());
        self.scope.extend(&arguments);
        self.depth += 1;
        let results = fill(self, &arguments);
        self.depth -= 1;
        (self.scope, self.dimensions) = (outer.2, outer.3);
        Region { text: replace(&mut self.text, outer.0), steps: replace(&mut self.steps, outer.1), arguments, results }
    }

    /// Mixes every bit of a value, or of a memref's elements, into the checksum.
    pub fn observe(&mut self, value: Value) {
        if value.ty.layout.is_some() {
            return memrefs::observe(self, value);
        }
        let scope = self.scope.len();
        let mut word = scalars::to_word(self, value);
        if !word.ty.shape.is_empty() {
            let weights = (0..word.ty.count()).map(|_| self.rng.u64(..) | 1).collect();
            let weights = self.constant(word.ty, weights);
            let terms = scalars::binary(self, "muli", word, weights);
            let row = vectors::reshape(self, terms, &[word.ty.count()]);
            word = vectors::reduce(self, "add", row, None);
        }
        self.effect(format!("func.call @mix({word}) : (i64) -> ()"), move |m| {
            m.checksum =
                (m.checksum ^ m.checksum >> 32).wrapping_add(m.scalar(word)).wrapping_add(1).wrapping_mul(MULTIPLIER);
        });
        self.scope.truncate(scope);
    }
}
