//! The passes on memory: on a user's ops, and on random programs that are full of aliases and branches.

use fastrand::Rng;
use rappel::prelude::*;
use rappel::rewrite::{Address, Folds};
use rappel::{Compiler, Extension, Number, Options};

use crate::call;

static DIALECT: Dialect = Dialect { name: "cell", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// Reads an element.
    Get<'a> = "cell.get" {
        operands { buffer: RankedMemRef, at[*]: Index }
        results { result: ElementOf(buffer) }
        effects [Read(buffer)]
        format "$buffer `[` $at `]` attr-dict `:` type($buffer)"
    }

    /// Writes an element.
    Set<'a> = "cell.set" {
        operands { buffer: RankedMemRef, value: ElementOf(buffer), at[*]: Index }
        effects [Write(buffer)]
        format "$buffer `[` $at `]` `=` $value attr-dict `:` type($buffer)"
    }
}

fn folds(folds: &mut Folds) {
    let element = |def| Address::new(def, "buffer").indexed_by("at");
    folds.memory.load(element(Get::DEF));
    folds.memory.store("value", element(Set::DEF));
}

#[test]
fn a_dialects_own_loads_and_stores_take_part() {
    let text = "func.func @f(%x: i32) -> i32 {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %m = memref.alloca() : memref<2xi32>
      %last = memref.subview %m[1] [1] [1] : memref<2xi32> to memref<1xi32, strided<[1], offset: 1>>
      cell.set %last[%zero] = %x : memref<1xi32, strided<[1], offset: 1>>
      %y = cell.get %m[%one] : memref<2xi32>
      return %y : i32
    }";
    let compiler = Compiler::new().register(Extension::new(&DIALECT).folds(folds));
    for passes in ["sroa,mem2reg", "func.func(affine-scalrep)"] {
        let pipeline = format!("builtin.module(fold-memref-alias-ops,{passes})");
        let module = compiler.run_passes(compiler.parse("in.mlir", text).unwrap(), &pipeline).unwrap();
        let printed = compiler.print(&module).unwrap();
        assert!(!printed.contains("memref") && printed.contains("return %arg0"), "{printed}");
    }
}

const ROW: &str = "memref<4xi32>";
const VIEW: &str = "memref<4xi32, strided<[1], offset: 2>>";

/// Each buffer that a program accesses, with its type.
const BUFFERS: [(&str, &str); 10] = [
    ("%s0", "memref<i32>"),
    ("%s1", "memref<i32>"),
    ("%s2", "memref<i32>"),
    ("%stack", ROW),
    ("%heap", ROW),
    ("%first", ROW),
    ("%second", ROW),
    ("%choice", ROW),
    ("%wide", "memref<6xi32>"),
    ("%view", VIEW),
];

struct Generator {
    rng: Rng,
    text: String,
    values: Vec<String>,
    counters: Vec<String>,
    /// Without regions, more of the slots can be promoted.
    deepest: usize,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    fn line(&mut self, line: String) {
        self.text += &(line + "\n");
    }

    fn define(&mut self, op: String) -> String {
        let name = format!("%v{}", self.text.len());
        self.line(format!("{name} = {op}"));
        name
    }

    /// Mixes a value into the latest one, so that a wrong one shows in the result.
    fn mix(&mut self, value: &str) {
        let scaled = self.define(format!("arith.muli {}, %prime : i32", self.values[self.values.len() - 1]));
        let sum = self.define(format!("arith.addi {scaled}, {value} : i32"));
        self.values.push(sum);
    }

    fn place(&mut self) -> String {
        let ((buffer, ty), shift) = (BUFFERS[self.below(BUFFERS.len())], self.below(2));
        let pick = self.below(self.counters.len() + 1);
        match self.counters.get(pick) {
            _ if ty == "memref<i32>" => format!("{buffer}[] : {ty}"),
            Some(counter) => format!("{buffer}[{counter} + {shift}] : {ty}"),
            None => format!("{buffer}[{}] : {ty}", 2 * shift),
        }
    }

    fn bit(&mut self) -> String {
        let pick = self.below(self.values.len());
        self.define(format!("arith.trunci {} : i32 to i1", self.values[pick]))
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.below(12) {
            let (place, scope) = (self.place(), (self.values.len(), self.counters.len()));
            match self.below(if depth < self.deepest { 15 } else { 13 }) {
                0..6 => {
                    let loaded = self.define(format!("affine.load {place}"));
                    self.mix(&loaded);
                }
                6..12 => self.line(format!("affine.store {}, {place}", self.values[scope.0 - 1])),
                12 => self.line(format!("func.call @bump(%heap) : ({ROW}) -> ()")),
                kind => {
                    let (counter, bit) = (format!("%i{depth}"), self.bit());
                    let range = format!("{} to {} step {}", self.below(2), self.below(4), 1 + self.below(2));
                    self.line(if kind == 13 {
                        format!("scf.if {bit} {{")
                    } else {
                        format!("affine.for {counter} = {range} {{")
                    });
                    self.counters.extend((kind != 13).then_some(counter));
                    self.statements(depth + 1);
                    self.line("}".into());
                    self.values.truncate(scope.0);
                    self.counters.truncate(scope.1);
                }
            }
        }
    }

    /// Blocks that branch anywhere until the fuel is spent. The two arguments are one buffer.
    fn function(&mut self, number: usize) {
        self.line(format!(
            "func.func @f{number}(%x: i32) -> i32 {{
              %m = memref.alloca() : {ROW}
              affine.for %i = 0 to 4 {{ affine.store %x, %m[%i] : {ROW} }}
              %y = func.call @g{number}(%x, %m, %m) : (i32, {ROW}, {ROW}) -> i32
              return %y : i32
            }}
            func.func @g{number}(%x: i32, %first: {ROW}, %second: {ROW}) -> i32 {{
              %prime = arith.constant 31 : i32
              %one = arith.constant 1 : i32
              %odd = arith.trunci %x : i32 to i1"
        ));
        for (buffer, ty) in BUFFERS[..5].iter().chain([&BUFFERS[8]]) {
            self.line(format!("{buffer} = memref.alloca() : {ty}"));
            for index in 0..ty[7..8].parse().unwrap_or(1) {
                let index = if *ty == "memref<i32>" { String::new() } else { index.to_string() };
                self.line(format!("affine.store %x, {buffer}[{index}] : {ty}"));
            }
        }
        self.line(format!(
            "%view = memref.subview %wide[2] [4] [1] : memref<6xi32> to {VIEW}
            %choice = arith.select %odd, %heap, %first : {ROW}
            cf.br ^b0(%x, %prime : i32, i32)"
        ));
        let count = 1 + self.below(7);
        self.deepest = self.below(3);
        for block in 0..count {
            self.line(format!("^b{block}(%sum{block}: i32, %fuel{block}: i32):"));
            self.values = vec![format!("%sum{block}")];
            self.statements(0);
            let (bit, fuel) = (self.bit(), self.define(format!("arith.subi %fuel{block}, %one : i32")));
            let has_fuel = self.define(format!("arith.cmpi sgt, {fuel}, %one : i32"));
            let jumps = self.define(format!("arith.andi {bit}, {has_fuel} : i1"));
            let passed = format!("({}, {fuel} : i32, i32)", self.values[self.values.len() - 1]);
            let (anywhere, onwards) = (self.below(count + 1), block + 1 + self.below(2).min(count - block - 1));
            self.line(format!("cf.cond_br {jumps}, ^b{anywhere}{passed}, ^b{onwards}{passed}"));
        }
        self.line(format!("^b{count}(%sum: i32, %fuel: i32):\nreturn %sum : i32\n}}"));
    }
}

#[test]
fn random_programs_give_the_same_results() {
    const FUNCTIONS: usize = 20;
    let text = format!(
        "func.func @bump(%m: {ROW}) {{
          %x = affine.load %m[2] : {ROW}
          %y = arith.addi %x, %x : i32
          affine.store %y, %m[0] : {ROW}
          return
        }}\n"
    );
    let mut generator =
        Generator { rng: Rng::with_seed(1), text, values: Vec::new(), counters: Vec::new(), deepest: 0 };
    (0..FUNCTIONS).for_each(|number| generator.function(number));
    let compiler = Compiler::new();
    let results = |passes: &str| {
        let module = compiler.parse("random.mlir", generator.text.clone()).unwrap();
        let module = compiler.run_passes(module, &format!("builtin.module(func.func({passes}))")).unwrap();
        let program = compiler.jit(&module, &Options::default()).unwrap();
        let run = |number, x| call(&program, &format!("f{number}"), &mut [Number::I32(x).into()]).unwrap();
        (0..FUNCTIONS).map(|number| [run(number, 5), run(number, 12)]).collect::<Vec<_>>()
    };
    let expected = results("strip-debuginfo");
    for passes in [
        "affine-scalrep",
        "fold-memref-alias-ops,sroa,mem2reg",
        "affine-loop-normalize{promote-single-iter},loop-invariant-code-motion,fold-memref-alias-ops,affine-scalrep",
    ] {
        let wrong = results(passes).iter().zip(&expected).position(|(found, expected)| found != expected);
        assert_eq!(wrong, None, "after {passes}");
    }
}
