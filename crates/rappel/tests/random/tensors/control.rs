//! Loops, branches and calls that carry tensors.

use std::cell::OnceCell;
use std::rc::Rc;

use super::matrices::GLOBAL;
use super::writer::{Body, Id, Kind, Machine, Writer, names};

impl Writer {
    /// Writes one of them, and puts its results in scope.
    pub fn control(&mut self) {
        let results = match self.rng.u8(..10) {
            0 | 1 => self.conditional(),
            2 => self.while_loop(),
            3 | 4 if !self.functions.is_empty() && !self.is_parallel => self.call(),
            5 if self.may_branch => self.loop_of_branches(),
            6 if self.may_branch => self.diamond(),
            5 | 6 => self.region(),
            7 => self.forall(),
            _ => self.for_loop(),
        };
        self.in_scope.extend(results);
    }

    /// `%1 = %2, %3 = %4`
    fn bound(arguments: &[Id], inits: &[Id]) -> String {
        arguments
            .iter()
            .zip(inits)
            .map(|(argument, init)| format!("%{argument} = %{init}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The first values of a loop, its counter with its arguments, its results, and 0, 1 and the number of turns.
    fn loop_values(&mut self) -> ([Vec<Id>; 3], [Id; 3]) {
        let inits = self.pick_some();
        let kinds = self.kinds_of(&inits);
        let (arguments, results) = (self.fresh(&[&[Kind::Number], &kinds[..]].concat()), self.fresh(&kinds));
        let turns = if self.rng.bool() { self.below(4) } else { self.constant(2) };
        ([inits, arguments, results], [self.constant(0), self.constant(1), turns])
    }

    /// The body's arguments keep the values with which the loop has ended.
    fn repeat(&mut self, turns: Id, inits: Vec<Id>, body: Body, results: Vec<Id>) -> Vec<Id> {
        let given = results.clone();
        self.step(move |machine: &mut Machine| {
            let (count, mut carried) = (machine.values[turns][0], machine.read(&inits));
            (0..count).for_each(|turn| carried = machine.run(&body, [vec![vec![turn]], carried.clone()].concat()));
            machine.write(&body.arguments, [vec![vec![count]], carried.clone()].concat());
            machine.write(&results, carried);
        });
        given
    }

    fn for_loop(&mut self) -> Vec<Id> {
        let ([inits, arguments, results], [zero, one, turns]) = self.loop_values();
        let (counter, carried, types) = (arguments[0], Self::bound(&arguments[1..], &inits), self.types(&inits));
        self.line(format!(
            "{} = scf.for %{counter} = %{zero} to %{turns} step %{one} iter_args({carried}) -> ({types}) {{",
            names(&results)
        ));
        let body = self.body_giving(&arguments, &self.kinds_of(&inits), false, "scf.yield");
        self.line("}");
        self.repeat(turns, inits, body, results)
    }

    fn while_loop(&mut self) -> Vec<Id> {
        let ([inits, arguments, results], [zero, one, turns]) = self.loop_values();
        let (tested, [last, goes_on, next]) = (self.fresh(&self.kinds_of(&arguments)), [(); 3].map(|()| self.label()));
        let (carried, types) = (Self::bound(&tested, &[&[zero], &inits[..]].concat()), self.types(&arguments));
        self.line(format!("%{last}, {} = scf.while ({carried}) : ({types}) -> ({types}) {{", names(&results)));
        self.line(format!("  %{goes_on} = arith.cmpi ult, %{}, %{turns} : index", tested[0]));
        self.line(format!("  scf.condition(%{goes_on}) {}", self.typed(&tested)));
        self.line(format!("}} do {{ ^turn({}):", self.declared(&arguments)));
        let body = self.body(&arguments, false, |writer| {
            let given = writer.pick_each(&writer.kinds_of(&inits));
            writer.line(format!("%{next} = arith.addi %{}, %{one} : index", arguments[0]));
            writer.line(format!("scf.yield %{next}, {} : {types}", names(&given)));
            given
        });
        self.line("}");
        self.repeat(turns, inits, body, results)
    }

    fn loop_of_branches(&mut self) -> Vec<Id> {
        let ([inits, arguments, results], [zero, one, turns]) = self.loop_values();
        let ([goes_on, next], types) = ([(); 2].map(|()| self.label()), self.types(&arguments));
        self.line(format!("cf.br ^test{next}(%{zero}, {} : {types})", names(&inits)));
        self.line(format!("^test{next}({}):", self.declared(&arguments)));
        self.line(format!("%{goes_on} = arith.cmpi ult, %{}, %{turns} : index", arguments[0]));
        self.line(format!("cf.cond_br %{goes_on}, ^turn{next}, ^done{next}({})", self.typed(&arguments[1..])));
        self.line(format!("^turn{next}:"));
        let body = self.body(&arguments, true, |writer| {
            let given = writer.pick_each(&writer.kinds_of(&inits));
            writer.line(format!("%{next} = arith.addi %{}, %{one} : index", arguments[0]));
            writer.line(format!("cf.br ^test{next}(%{next}, {} : {types})", names(&given)));
            given
        });
        self.line(format!("^done{next}({}):", self.declared(&results)));
        self.in_scope.extend(&arguments);
        self.repeat(turns, inits, body, results)
    }

    fn choose(&mut self, bit: Id, sides: [Body; 2], results: Vec<Id>) -> Vec<Id> {
        let given = results.clone();
        self.step(move |machine| {
            let values = machine.run(&sides[1 - machine.values[bit][0] as usize], Vec::new());
            machine.write(&results, values);
        });
        given
    }

    fn conditional(&mut self) -> Vec<Id> {
        let (like, (name, bit)) = (self.pick_some(), self.condition());
        let kinds = self.kinds_of(&like);
        let results = self.fresh(&kinds);
        let (names, types) = (names(&results), self.types(&results));
        let (start, middle) = match self.rng.u8(..4) {
            0 => (format!("scf.index_switch %{bit} -> {types} case 1"), "} default {"),
            _ => (format!("scf.if %{name} -> ({types})"), "} else {"),
        };
        self.line(format!("{names} = {start} {{"));
        let sides = [middle, "}"].map(|end| {
            let side = self.body_giving(&[], &kinds, false, "scf.yield");
            self.line(end);
            side
        });
        self.choose(bit, sides, results)
    }

    /// One side goes straight to the join.
    fn diamond(&mut self) -> Vec<Id> {
        let (given, (name, bit)) = (self.pick_some(), self.condition());
        let kinds = self.kinds_of(&given);
        let results = self.fresh(&kinds);
        self.line(format!("cf.cond_br %{name}, ^side{name}, ^join{name}({})", self.typed(&given)));
        self.line(format!("^side{name}:"));
        let side = self.body(&[], true, |writer| {
            let given = writer.pick_each(&kinds);
            writer.line(format!("cf.br ^join{name}({})", writer.typed(&given)));
            given
        });
        self.line(format!("^join{name}({}):", self.declared(&results)));
        self.choose(bit, [side, Body { arguments: Vec::new(), steps: Vec::new(), given }], results)
    }

    fn run_once(&mut self, body: Body, arguments: Vec<Id>, results: Vec<Id>) -> Vec<Id> {
        let given = results.clone();
        self.step(move |machine| {
            let values = machine.run(&body, machine.read(&arguments));
            machine.write(&results, values);
        });
        given
    }

    fn region(&mut self) -> Vec<Id> {
        let like = self.pick_some();
        let results = self.fresh(&self.kinds_of(&like));
        self.line(format!("{} = scf.execute_region -> ({}) {{", names(&results), self.types(&results)));
        let body = self.body_giving(&[], &self.kinds_of(&like), true, "scf.yield");
        self.line("}");
        self.run_once(body, Vec::new(), results)
    }

    /// Calls the function in hand again, with its last argument less one, unless that is 0.
    pub fn recursion(&mut self, name: &str, parameters: &[Id], kinds: &[Kind], itself: Rc<OnceCell<Body>>) {
        let (&fuel, tensors) = parameters.split_last().unwrap();
        let (mut arguments, otherwise) = (self.pick_each(&self.kinds_of(tensors)), self.pick_each(kinds));
        let ([zero, one], goes_on) = ([0, 1].map(|number| self.constant(number)), self.label());
        arguments.push(self.op(Kind::Number, format!("arith.subi %{fuel}, %{one} : index"), move |v| {
            vec![v[fuel][0].wrapping_sub(1)]
        }));
        let (inner, results, types) = (self.fresh(kinds), self.fresh(kinds), self.types(&otherwise));
        self.line(format!("%{goes_on} = arith.cmpi ne, %{fuel}, %{zero} : index"));
        self.line(format!("{} = scf.if %{goes_on} -> ({types}) {{", names(&results)));
        self.line(format!(
            "  {} = func.call @{name}({}) : ({}) -> ({types})",
            names(&inner),
            names(&arguments),
            self.types(&arguments)
        ));
        self.line(format!("  scf.yield {} }} else {{ scf.yield {} }}", self.typed(&inner), self.typed(&otherwise)));
        self.in_scope.extend(&results);
        self.step(move |machine| {
            let (mut own, mut values) = (machine.values.clone(), machine.read(&otherwise));
            if own[fuel][0] > 0 {
                values = machine.run(itself.get().unwrap(), machine.read(&arguments));
                own.swap_with_slice(&mut machine.values);
                machine.values[GLOBAL] = own.swap_remove(GLOBAL);
            }
            machine.write(&results, values);
        });
    }

    fn call(&mut self) -> Vec<Id> {
        let (name, body) = self.functions[self.rng.usize(..self.functions.len())].clone();
        let (mut arguments, results) =
            (self.pick_each(&self.kinds_of(&body.arguments)), self.fresh(&self.kinds_of(&body.given)));
        arguments.pop();
        arguments.push(self.below(3));
        let (inputs, outputs) = (self.types(&arguments), self.types(&results));
        self.line(format!(
            "{} = func.call @{name}({}) : ({inputs}) -> ({outputs})",
            names(&results),
            names(&arguments)
        ));
        self.run_once(body, arguments, results)
    }

    /// Each of two rounds sees its own half of the shared tensor, and gives that half.
    fn forall(&mut self) -> Vec<Id> {
        let (whole, half) = (Kind::of(8), Kind::of(4));
        let (init, four, [shared, offset]) = (self.pick(whole), self.constant(4), [(); 2].map(|()| self.label()));
        let (arguments, result) = (self.fresh(&[Kind::Number, half]), self.fresh(&[whole])[0]);
        let (round, slice) = (arguments[0], format!("%{shared}[%{offset}] [4] [1]"));
        self.line(format!("%{result} = scf.forall (%{round}) in (2) shared_outs(%{shared} = %{init}) -> {whole} {{"));
        self.line(format!("  %{offset} = arith.muli %{round}, %{four} : index"));
        self.line(format!("  %{} = tensor.extract_slice {slice} : {whole} to {half}", arguments[1]));
        let was_parallel = std::mem::replace(&mut self.is_parallel, true);
        let body = self.body(&arguments, false, |writer| {
            let part = writer.pick(half);
            writer.line(format!(
                "scf.forall.in_parallel {{ tensor.parallel_insert_slice %{part} into {slice} : {half} into {whole} }}"
            ));
            vec![part]
        });
        self.is_parallel = was_parallel;
        self.line("}");
        self.step(move |machine| {
            let halves = machine.values[init].clone();
            let rounds = (0..)
                .zip(halves.chunks(4))
                .flat_map(|(round, half)| machine.run(&body, vec![vec![round], half.into()]));
            machine.values[result] = rounds.flatten().collect();
        });
        vec![result]
    }
}
