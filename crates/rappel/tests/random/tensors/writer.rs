//! Writes a program's text, and beside each op a step that does what the op means.

use std::cell::OnceCell;
use std::rc::Rc;

use fastrand::Rng;

use super::matrices::GLOBAL;

/// A value, by its number.
pub type Id = usize;

/// Every value holds elements of its own. A number is one element.
#[derive(Default)]
pub struct Machine {
    pub values: Vec<Vec<u64>>,
    pub prints: Vec<u64>,
}

pub type Step = Rc<dyn Fn(&mut Machine)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Tensor { length: usize, is_dynamic: bool },
}

impl Kind {
    pub fn of(length: usize) -> Self {
        Self::Tensor { length, is_dynamic: false }
    }

    pub fn length(self) -> usize {
        if let Self::Tensor { length, .. } = self { length } else { 1 }
    }

    pub fn is_dynamic(self) -> bool {
        matches!(self, Self::Tensor { is_dynamic: true, .. })
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Number => f.write_str("index"),
            Self::Tensor { is_dynamic: true, .. } => f.write_str("tensor<?xindex>"),
            Self::Tensor { length, .. } => write!(f, "tensor<{length}xindex>"),
        }
    }
}

/// Steps that take arguments and give values.
#[derive(Clone)]
pub struct Body {
    pub arguments: Vec<Id>,
    pub steps: Vec<Step>,
    pub given: Vec<Id>,
}

impl Machine {
    pub fn read(&self, ids: &[Id]) -> Vec<Vec<u64>> {
        ids.iter().map(|&id| self.values[id].clone()).collect()
    }

    pub fn write(&mut self, ids: &[Id], values: Vec<Vec<u64>>) {
        ids.iter().zip(values).for_each(|(&id, value)| self.values[id] = value);
    }

    pub fn run(&mut self, body: &Body, arguments: Vec<Vec<u64>>) -> Vec<Vec<u64>> {
        self.write(&body.arguments, arguments);
        body.steps.iter().for_each(|step| step(self));
        self.read(&body.given)
    }
}

pub struct Program {
    pub text: String,
    pub entry: String,
    pub prints: Vec<u64>,
}

pub struct Writer {
    pub rng: Rng,
    pub text: String,
    pub kinds: Vec<Kind>,
    pub in_scope: Vec<Id>,
    pub steps: Vec<Step>,
    pub functions: Vec<(String, Body)>,
    /// The name of the program's global.
    pub global: String,
    pub depth: usize,
    /// Whether the region in hand may have several blocks.
    pub may_branch: bool,
    /// Whether the ops in hand run in no fixed order, and so may not print.
    pub is_parallel: bool,
    /// The most ops in a block.
    pub width: usize,
}

impl Program {
    /// Most programs are small, so that a fault is likely to show in one that can be read.
    pub fn generate(seed: u64) -> Self {
        let mut writer = Writer {
            rng: Rng::with_seed(seed),
            text: String::new(),
            kinds: vec![Kind::of(4)],
            global: format!("global{seed}"),
            in_scope: Vec::new(),
            steps: Vec::new(),
            functions: Vec::new(),
            depth: 0,
            may_branch: true,
            is_parallel: false,
            width: 2 + seed as usize % 5,
        };
        let (name, kind) = (&writer.global, writer.kinds[GLOBAL]);
        writer.line(format!("ml_program.global private mutable @{name}(dense<[1, 2, 3, 4]> : {kind}) : {kind}"));
        let callees = writer.rng.usize(..=writer.width / 2);
        (0..=callees).for_each(|index| writer.function(format!("f{seed}_{index}"), index == callees));
        let (entry, body) = writer.functions.pop().unwrap();
        let mut machine = Machine { values: vec![Vec::new(); writer.kinds.len()], prints: Vec::new() };
        machine.values[GLOBAL] = vec![1, 2, 3, 4];
        machine.run(&body, Vec::new());
        Self { text: writer.text, entry, prints: machine.prints }
    }
}

pub fn names(ids: &[Id]) -> String {
    ids.iter().map(|id| format!("%{id}")).collect::<Vec<_>>().join(", ")
}

impl Writer {
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.text.extend(["  ".repeat(self.depth).as_str(), text.as_ref(), "\n"]);
    }

    pub fn step(&mut self, step: impl Fn(&mut Machine) + 'static) {
        self.steps.push(Rc::new(step));
    }

    /// Values that are not yet in scope.
    pub fn fresh(&mut self, kinds: &[Kind]) -> Vec<Id> {
        self.kinds.extend(kinds);
        (self.kinds.len() - kinds.len()..self.kinds.len()).collect()
    }

    /// A name for what only the text needs.
    pub fn label(&mut self) -> Id {
        self.fresh(&[Kind::Number])[0]
    }

    /// Writes an op that has one result.
    pub fn op(&mut self, kind: Kind, text: String, compute: impl Fn(&[Vec<u64>]) -> Vec<u64> + 'static) -> Id {
        let id = self.fresh(&[kind])[0];
        self.line(format!("%{id} = {text}"));
        self.step(move |machine| machine.values[id] = compute(&machine.values));
        self.in_scope.push(id);
        id
    }

    pub fn kinds_of(&self, ids: &[Id]) -> Vec<Kind> {
        ids.iter().map(|&id| self.kinds[id]).collect()
    }

    pub fn types(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.kinds[id].to_string()).collect::<Vec<_>>().join(", ")
    }

    /// `%1, %2 : A, B`, or nothing.
    pub fn typed(&self, ids: &[Id]) -> String {
        if ids.is_empty() { String::new() } else { format!("{} : {}", names(ids), self.types(ids)) }
    }

    /// `%1: A, %2: B`
    pub fn declared(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| format!("%{id}: {}", self.kinds[id])).collect::<Vec<_>>().join(", ")
    }

    pub fn any_kind(&mut self) -> Kind {
        Kind::Tensor { length: [8, 8, 8, 4, 4, 2][self.rng.usize(..6)], is_dynamic: self.rng.u8(..6) == 0 }
    }

    /// A value in scope, which is a recent one half of the time, or else a new one.
    pub fn pick(&mut self, kind: Kind) -> Id {
        let known: Vec<_> = self.in_scope.iter().copied().filter(|&id| self.kinds[id] == kind).collect();
        match known.last() {
            Some(&last) if self.rng.bool() => last,
            Some(_) if self.rng.u8(..8) > 0 => known[self.rng.usize(..known.len())],
            _ => self.make(kind),
        }
    }

    pub fn pick_each(&mut self, kinds: &[Kind]) -> Vec<Id> {
        kinds.iter().map(|&kind| self.pick(kind)).collect()
    }

    /// Some tensors, which are most often of one kind, so that they can trade places.
    pub fn pick_some(&mut self) -> Vec<Id> {
        let common = self.any_kind();
        let kinds: Vec<_> =
            (0..self.rng.usize(1..=3)).map(|_| if self.rng.u8(..4) > 0 { common } else { self.any_kind() }).collect();
        self.pick_each(&kinds)
    }

    /// Writes the ops of a scope, whose values end with it. `finish` writes the last ones and names what is given.
    pub fn body(&mut self, arguments: &[Id], may_branch: bool, finish: impl FnOnce(&mut Self) -> Vec<Id>) -> Body {
        let (outer_steps, outer_scope) = (std::mem::take(&mut self.steps), self.in_scope.len());
        let outer_may_branch = std::mem::replace(&mut self.may_branch, may_branch);
        self.in_scope.extend(arguments);
        self.depth += 1;
        self.statements();
        let given = finish(self);
        self.depth -= 1;
        self.in_scope.truncate(outer_scope);
        self.may_branch = outer_may_branch;
        Body { arguments: arguments.into(), steps: std::mem::replace(&mut self.steps, outer_steps), given }
    }

    /// A body that gives values of these kinds, with `end` and those values as its last line.
    pub fn body_giving(&mut self, arguments: &[Id], kinds: &[Kind], may_branch: bool, end: &str) -> Body {
        self.body(arguments, may_branch, |writer| {
            let given = writer.pick_each(kinds);
            writer.line(format!("{end} {}", writer.typed(&given)));
            given
        })
    }

    pub fn statements(&mut self) {
        for _ in 0..self.rng.usize(usize::from(self.depth == 1)..=self.width) {
            if self.rng.usize(..3 * self.depth * self.depth) < 1 + usize::from(self.depth < 3) {
                self.control()
            } else {
                self.compute()
            }
        }
    }

    fn function(&mut self, name: String, is_entry: bool) {
        let mut kinds =
            |count: usize| (0..if is_entry { 0 } else { count }).map(|_| self.any_kind()).collect::<Vec<_>>();
        let (mut inputs, mut results) = (kinds(2), kinds(1));
        inputs.extend(results.iter().chain(&[Kind::Number]).filter(|_| !is_entry));
        results.extend(inputs.first().filter(|_| self.rng.bool()));
        let (arguments, types) =
            (self.fresh(&inputs), results.iter().map(Kind::to_string).collect::<Vec<_>>().join(", "));
        let visibility = if self.rng.bool() { "private " } else { "" };
        self.line(format!("func.func {visibility}@{name}({}) -> ({types}) {{", self.declared(&arguments)));
        let itself = Rc::new(OnceCell::new());
        let body = self.body(&arguments, true, |writer| {
            if !is_entry && writer.rng.u8(..3) == 0 {
                writer.recursion(&name, &arguments, &results, itself.clone());
            }
            for id in writer.in_scope.clone() {
                if writer.kinds[id] != Kind::Number && writer.rng.u8(..4) < if is_entry { 2 } else { 1 } {
                    writer.show(id);
                }
            }
            let given = writer.pick_each(&results);
            writer.line(format!("return {}", writer.typed(&given)));
            given
        });
        self.line("}");
        self.functions.push((name, itself.get_or_init(|| body).clone()));
    }
}
