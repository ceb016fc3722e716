//! `--sccp`: sparse conditional constant propagation, through branches, regions and calls.
//!
//! A value is taken to be constant, and a block never to run, until something shows otherwise. What is known of a value
//! changes at most twice, so the work is linear. What an op makes of constants is found by trying its folds.

mod trial;

use std::collections::VecDeque;

use rappel_core::prelude::*;
use rayon::prelude::*;

use self::trial::Trials;
use crate::Rewriter;
use crate::facts::is_masked;
use crate::manager::{Pass, PassContext};
use crate::program::{Function, Program, for_each_table, has_unknown_exit, linkage};

pub(crate) const PASS: Pass =
    Pass::on_module("sccp", "Propagates constants through branches, regions and calls", run).keeping_functions_apart();

fn run(cx: &PassContext, module: &mut Module) -> Result<()> {
    let trials = Trials::new(cx.ctx, cx.state()?);
    for_each_table(cx.ctx, module, &|program| {
        program.link();
        let is_exact = |function: &Function| linkage::is_exact(function.at(cx.ctx));
        let is_exact: Vec<_> = program.functions.par_iter().map(is_exact).collect();
        let solvers = program.exchange(|index| Solver::new(program, index, &is_exact, &trials), Solver::step);
        let found: Vec<_> = solvers.into_par_iter().map(|solver| (solver.values, solver.is_live)).collect();
        program.functions.par_iter_mut().zip(found).for_each(|(function, (values, is_live))| {
            substitute(cx.ctx, &mut function.body, &values, &is_live);
        });
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Known {
    /// Nothing that defines the value has been found to run.
    Unset,
    /// It is what an op of this kind gives for this attribute.
    Constant(&'static OpDef, Attr),
    Varying,
}

impl Known {
    fn given_by(op: OpRef) -> Self {
        let is_plain = op.props().len() == 1 && op.operands().is_empty() && op.result_types().len() == 1;
        op.constant_value().filter(|_| is_plain).map_or(Self::Varying, |value| Self::Constant(op.def(), value))
    }

    fn join(self, ctx: &Context, other: Self) -> Self {
        match (self, other) {
            (Self::Unset, known) | (known, Self::Unset) => known,
            (Self::Constant(def, a), Self::Constant(other, b)) if a == b && (def == other || a.ty(ctx).is_some()) => {
                self
            }
            _ => Self::Varying,
        }
    }
}

fn constant_state(def: &'static OpDef, value: Attr, ty: Type, loc: Loc) -> OpState {
    let mut state = OpState::new(def, loc);
    state.props[0] = Some(value);
    state.results.push(ty);
    state
}

type Knowns = SmallVec<[Known; 4]>;

enum Message {
    Called(Knowns),
    /// One of the function's calls gives these results.
    Returned(Op, Knowns),
}

struct Solver<'a> {
    program: &'a Program<'a>,
    function: &'a Function,
    trials: &'a Trials<'a>,
    /// For each function, whether its body tells what a call of it gives.
    is_exact: &'a [bool],
    uses: UseIndex,
    callees: HashMap<Op, usize>,
    values: Vec<Known>,
    is_live: Vec<bool>,
    queue: VecDeque<Op>,
    is_queued: Vec<bool>,
    is_entered: Vec<bool>,
    channels: Vec<Channel>,
    /// For an op, the channels that its operands enter, each with the position of the first.
    feeds: HashMap<Op, SmallVec<[(usize, usize); 2]>>,
    results: Option<Knowns>,
    has_new_results: bool,
    sent: Vec<(usize, Message)>,
}

impl<'a> Solver<'a> {
    fn new(program: &'a Program, index: usize, is_exact: &'a [bool], trials: &'a Trials) -> Self {
        let function = &program.functions[index];
        let body = &function.body;
        let mut solver = Self {
            program,
            function,
            trials,
            is_exact,
            uses: UseIndex::of(body),
            callees: function.links.calls.iter().copied().collect(),
            values: vec![Known::Unset; body.value_count()],
            is_live: vec![false; body.block_count()],
            queue: default(),
            is_queued: vec![false; body.op_count()],
            is_entered: vec![false; body.op_count()],
            channels: default(),
            feeds: default(),
            results: None,
            has_new_results: false,
            sent: default(),
        };
        if function.at(program.ctx).has(Trait::Graph) {
            solver.values.fill(Known::Varying);
        }
        if !function.is_closed() || !is_exact[index] {
            solver.vary(body.arguments(function.entry()).iter().copied());
            solver.reach(function.entry());
        }
        solver
    }

    fn step(&mut self, inbox: Vec<Message>) -> Vec<(usize, Message)> {
        let (body, entry) = (&self.function.body, self.function.entry());
        for message in inbox {
            match message {
                Message::Called(arguments) => {
                    body.arguments(entry).iter().zip(arguments).for_each(|(&value, known)| self.learn(value, known));
                    self.reach(entry);
                }
                Message::Returned(call, results) => {
                    body.results(call).zip(results).for_each(|(value, known)| self.learn(value, known));
                }
            }
        }
        while let Some(op) = self.queue.pop_front() {
            self.is_queued[op.index()] = false;
            self.visit(body.op(self.program.ctx, op));
        }
        if let (true, Some(results)) = (std::mem::take(&mut self.has_new_results), &self.results) {
            let callers = self.function.callers.iter();
            self.sent.extend(callers.map(|&(caller, call)| (caller, Message::Returned(call, results.clone()))));
        }
        std::mem::take(&mut self.sent)
    }

    fn enqueue(&mut self, op: Op) {
        if !std::mem::replace(&mut self.is_queued[op.index()], true) {
            self.queue.push_back(op);
        }
    }

    fn reach(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_live[block.index()], true) {
            self.function.body.ops(block).for_each(|op| self.enqueue(op));
        }
    }

    fn learn(&mut self, value: Value, known: Known) {
        let (body, old) = (&self.function.body, self.values[value.index()]);
        self.values[value.index()] = old.join(self.program.ctx, known);
        if self.values[value.index()] != old {
            for (user, _) in self.uses.users(body, value) {
                let is_live = body.block_of(user).is_some_and(|block| self.is_live[block.index()]);
                if is_live && !std::mem::replace(&mut self.is_queued[user.index()], true) {
                    self.queue.push_back(user);
                }
            }
        }
    }

    fn vary(&mut self, values: impl Iterator<Item = Value>) {
        values.for_each(|value| self.learn(value, Known::Varying));
    }

    fn known(&self, values: &[Value]) -> Knowns {
        values.iter().map(|value| self.values[value.index()]).collect()
    }

    fn visit(&mut self, op: OpRef) {
        let results = op.body.results(op.id);
        if op.has(Trait::ConstantLike) {
            return results.for_each(|result| self.learn(result, Known::given_by(op)));
        }
        let callee = op.callee().and_then(|(_, arguments)| Some((*self.callees.get(&op.id)?, arguments)));
        if let Some((callee, arguments)) = callee {
            if self.program.functions[callee].is_closed() {
                self.sent.push((callee, Message::Called(self.known(arguments))));
            }
            if !self.is_exact[callee] || linkage::is_forced_tail_call(op) || op.has(Trait::Terminator) {
                self.vary(results);
            }
        } else if op.regions().is_empty() {
            self.compute(op);
        }
        if !op.regions().is_empty() {
            self.enter(op);
        }
        if !op.successors().is_empty() {
            self.branch(op);
        } else if op.is_exit() && op.body.parent_op(op.id) == Some(self.function.op) {
            self.leave(op);
        } else if op.is_exit() {
            self.feed(op);
        }
    }

    fn compute(&mut self, op: OpRef) {
        let results = op.body.results(op.id);
        if results.clone().all(|result| self.values[result.index()] == Known::Varying) {
            return;
        }
        if !self.trials.can_compute(op) {
            return self.vary(results);
        }
        let operands = self.known(op.operands());
        if !operands.contains(&Known::Unset) {
            results.zip(self.trials.results(op, &operands)).for_each(|(result, known)| self.learn(result, known));
        }
    }

    /// For each of the op's successors and then each of its regions, whether control may go there.
    fn ways(&self, op: OpRef) -> SmallVec<[bool; 4]> {
        let (operands, count) = (self.known(op.operands()), op.successors().len() + op.regions().len());
        match self.trials.can_decide(op) {
            true if operands.contains(&Known::Unset) => smallvec![false; count],
            true if operands.iter().any(|&known| known != Known::Varying) => self.trials.ways(op, &operands),
            _ => smallvec![true; count],
        }
    }

    fn branch(&mut self, op: OpRef) {
        let ranges = op.parts().successor_operand_ranges();
        for (edge, (&block, is_taken)) in op.successors().iter().zip(self.ways(op)).enumerate() {
            if !is_taken {
                continue;
            }
            let arguments = op.body.arguments(block).iter().copied();
            let passed = ranges.as_ref().map(|ranges| &op.operands()[ranges[edge].clone()]);
            match passed.filter(|passed| passed.len() == arguments.len()) {
                Some(passed) => arguments.zip(self.known(passed)).for_each(|(value, known)| self.learn(value, known)),
                None => self.vary(arguments),
            }
            self.reach(block);
        }
    }

    fn enter(&mut self, op: OpRef) {
        let body = op.body;
        if !std::mem::replace(&mut self.is_entered[op.id.index()], true) {
            let mut carried = HashSet::new();
            for channel in op.channels().filter(|channel| channel.width > 0 && !has_unknown_exit(op)) {
                carried.extend(channel.targets.iter().flatten().copied());
                for &(source, first) in &channel.sources {
                    self.feeds.entry(source).or_default().push((self.channels.len(), first));
                }
                self.channels.push(channel);
            }
            let arguments = op.regions().iter().flat_map(|&region| body.region_arguments(region)).copied();
            self.vary(arguments.chain(body.results(op.id)).filter(|value| !carried.contains(value)));
            // Where order does not count, a value may wait for itself. Under a mask, an op does not do what it says.
            if !op.is_registered() || op.has(Trait::Graph) || op.children().next().is_some_and(is_masked) {
                op.children().for_each(|inner| self.vary(body.results(inner.id)));
            }
        }
        for (&region, runs) in op.regions().iter().zip(&self.ways(op)[op.successors().len()..]) {
            body.entry(region).filter(|_| *runs).into_iter().for_each(|entry| self.reach(entry));
        }
        self.feed(op);
    }

    fn feed(&mut self, op: OpRef) {
        let feeds = if op.operands().is_empty() { None } else { self.feeds.get(&op.id).cloned() };
        for (channel, first) in feeds.unwrap_or_default() {
            for lane in 0..self.channels[channel].width {
                let known = self.values[op.operands()[first + lane].index()];
                let targets: Values = self.channels[channel].targets_of(lane).collect();
                targets.into_iter().for_each(|target| self.learn(target, known));
            }
        }
    }

    fn leave(&mut self, exit: OpRef) {
        let (ctx, mut results) = (exit.ctx, self.known(exit.operands()));
        results.iter_mut().zip(self.results.iter().flatten()).for_each(|(new, old)| *new = old.join(ctx, *new));
        if !results.is_empty() && self.results.as_ref() != Some(&results) {
            (self.results, self.has_new_results) = (Some(results), true);
        }
    }
}

/// Puts constants in the place of the values that are known, and removes the ops that this leaves unused.
fn substitute(ctx: &Context, body: &mut Body, values: &[Known], is_live: &[bool]) {
    let mut constants = values.iter().enumerate().filter(|(_, known)| matches!(known, Known::Constant(..))).peekable();
    if constants.peek().is_none() {
        return;
    }
    let mut rw = Rewriter::new(ctx, body);
    let runs = |body: &Body, op| body.block_of(op).is_some_and(|block| is_live[block.index()]);
    for (index, &known) in constants {
        let value = Value::from_index(index);
        let (Known::Constant(def, attr), Some(block)) = (known, rw.body().defining_block(value)) else { continue };
        let definition = rw.body().defining_op(value);
        definition.into_iter().for_each(|op| rw.enqueue(op));
        if let Some(op) = definition.filter(|&op| rw.at(op).has(Trait::ConstantLike)) {
            rw.share_constant(op);
        } else if rw.is_used(value) && is_live[block.index()] {
            let loc = definition.or(rw.body().first_op(block)).map_or(Loc::UNKNOWN, |op| rw.body().loc(op));
            let state = constant_state(def, attr, rw.ty(value), loc);
            let made = rw.at_start(block).insert(&state);
            let shared = rw.share_constant(made);
            // A loop that never runs may have a step that would be refused as a constant.
            let may_see = |rw: &Rewriter, (user, _): User| runs(rw.body(), user) || !rw.at(user).is_loop();
            rw.replace_uses_if(value, rw.body().result(shared, 0), may_see);
        }
    }
    rw.remove_dead_ops();
    rw.hide_counters_from_symbols();
}
