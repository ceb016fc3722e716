//! `--remove-dead-values`: removing what no effect depends on, even through loops, branches and calls.
//!
//! Everything is dead until something live needs it. An operand that is only handed on, to a block, a region, a callee
//! or a caller, is needed only if the value that it becomes there is.

use std::ops::Range;

use rappel_core::declare::Arity;
use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rayon::prelude::*;

use crate::facts::is_masked;
use crate::manager::{Pass, PassContext, PassOption};
use crate::program::{Function, Program, exits, for_each_table, has_unknown_exit, linkage};
use crate::rewriter::{are_lanes_removable, kept};
use crate::{Folds, Rewriter};

const CANONICALIZE: PassOption<bool> =
    PassOption::new("canonicalize", "true", "Also folds the ops with regions that have lost values");

pub(crate) const PASS: Pass =
    Pass::on_module("remove-dead-values", "Removes the values, arguments and results that nothing needs", run)
        .keeping_functions_apart()
        .with_options(&[&CANONICALIZE]);

fn run(cx: &PassContext, module: &mut Module) -> Result<()> {
    let folds = cx.option(&CANONICALIZE)?.then_some(cx.state::<Folds>()?);
    for_each_table(cx.ctx, module, &|program| {
        program.link();
        let can_change = |function| can_change_signature(program, function);
        let can_change: Vec<_> = program.functions.par_iter().map(can_change).collect();
        let markers = program.exchange(|index| Marker::new(program, index, &can_change), Marker::step);
        let shapes: Vec<_> = markers.iter().map(Marker::shape).collect();
        let plans: Vec<_> = markers.into_par_iter().map(Marker::plan).collect();
        program.functions.par_iter_mut().zip(plans).zip(&shapes).for_each(|((function, plan), shape)| {
            sweep(cx.ctx, function, plan, (shape.as_ref(), &shapes), folds);
        });
    })
}

fn is_list(groups: impl IntoIterator<Item = Arity>) -> bool {
    let mut groups = groups.into_iter();
    groups.next().is_none_or(|arity| arity != Arity::One) && groups.next().is_none()
}

/// Whether all that depends on the function's signature is known, and can be changed with it.
fn can_change_signature(program: &Program, function: &Function) -> bool {
    let (ctx, op) = (program.ctx, function.at(program.ctx));
    let is_plain_call = |&(caller, call): &(usize, Op)| {
        let call = program.functions[caller].body.op(ctx, call);
        let takes_list =
            call.def().meaning.callee.is_some_and(|(_, group)| call.def().operands[group].arity == Arity::Many);
        takes_list
            && is_list(call.def().results.iter().map(|group| group.arity))
            && !call.has(Trait::Terminator)
            && !linkage::is_forced_tail_call(call)
    };
    let is_plain_exit = |exit: OpRef| {
        let follows_call =
            || exit.body.previous_op(exit.id).is_some_and(|op| linkage::is_forced_tail_call(exit.at(op)));
        is_list(exit.def().operands.iter().map(|group| group.arity)) && !follows_call()
    };
    let is_fixed =
        |ty: Type| ty.as_function(ctx).is_some() || ty.get::<llvm::Function>(ctx).is_some_and(|ty| !ty.is_variadic);
    function.is_closed()
        && !function.callers.is_empty()
        && op.attr("function_type").and_then(Attr::as_type).is_some_and(is_fixed)
        && op.attr("func.varargs").is_none()
        && linkage::is_exact(op)
        && !linkage::passes_through(op, &["allocsize", "interrupt"])
        && !linkage::has_parameter(op, &["llvm.returned", "llvm.inalloca", "llvm.preallocated"])
        && exits(op).all(is_plain_exit)
        && function.callers.iter().all(is_plain_call)
}

enum Message {
    /// A caller needs the result at this position.
    Result(usize),
    /// The callee of this call needs the argument at this position.
    Argument(Op, usize),
}

/// What else is needed once a value is.
#[derive(Clone, Copy)]
enum Origin {
    /// Only the op that gives it, if any.
    Plain,
    /// The values that are handed to it, as an index into [`Marker::lanes`].
    Lane(u32),
    Parameter(u32),
    /// A result of a call of this function.
    Returned(u32, u32),
}

/// Values that are handed on together or not at all.
#[derive(Default)]
struct Lane {
    sources: Values,
    is_live: bool,
}

struct Marker<'a> {
    function: &'a Function,
    op: OpRef<'a>,
    can_change: bool,
    origins: Vec<Origin>,
    lanes: Vec<Lane>,
    /// The operands that are only handed on.
    handed_on: HashSet<User>,
    hands_on: Vec<bool>,
    /// An op and one of its channels, or a block, with the lanes that it has.
    channels: Vec<(Op, usize, Range<usize>)>,
    blocks: Vec<(Block, Range<usize>)>,
    /// The first lanes are the function's results.
    result_count: usize,
    is_needed: Vec<bool>,
    is_kept: Vec<bool>,
    pending: Vec<Op>,
    pending_values: Vec<Value>,
    sent: Vec<(usize, Message)>,
}

impl<'a> Marker<'a> {
    fn new(program: &'a Program, index: usize, can_change: &[bool]) -> Self {
        let function = &program.functions[index];
        let (body, op) = (&function.body, function.at(program.ctx));
        let mut marker = Self {
            function,
            op,
            can_change: can_change[index],
            origins: vec![Origin::Plain; body.value_count()],
            lanes: default(),
            handed_on: default(),
            hands_on: vec![false; body.op_count()],
            channels: default(),
            blocks: default(),
            result_count: 0,
            is_needed: vec![false; body.value_count()],
            is_kept: vec![false; body.op_count()],
            pending: vec![op.id],
            pending_values: default(),
            sent: default(),
        };
        if let Some(&(caller, call)) = function.callers.first().filter(|_| marker.can_change) {
            marker.result_count = program.functions[caller].body.result_types(call).len();
            marker.add_lanes(marker.result_count, exits(op).map(|exit| (exit.id, 0)));
            let parameters = body.arguments(function.entry()).iter().zip(0..);
            parameters.for_each(|(value, at)| marker.origins[value.index()] = Origin::Parameter(at));
        }
        for &(call, callee) in function.links.calls.iter().filter(|call| can_change[call.1]) {
            argument_positions(op.at(call)).for_each(|position| marker.hand_on((call, position)));
            let results = body.results(call).zip(0..);
            results.for_each(|(value, at)| marker.origins[value.index()] = Origin::Returned(callee as u32, at));
        }
        marker.survey(op);
        marker
    }

    fn hand_on(&mut self, user: User) {
        self.hands_on[user.0.index()] = true;
        self.handed_on.insert(user);
    }

    /// `sources` are ops, each with the position of the operand that enters the first lane.
    fn add_lanes(&mut self, width: usize, sources: impl Iterator<Item = User>) -> Range<usize> {
        let start = self.lanes.len();
        self.lanes.resize_with(start + width, default);
        for (op, first) in sources {
            for lane in 0..width {
                self.lanes[start + lane].sources.push(self.op.body.operands(op)[first + lane]);
                self.hand_on((op, first + lane));
            }
        }
        start..start + width
    }

    fn lead_to(&mut self, lanes: Range<usize>, targets: &[Value]) {
        lanes.zip(targets).for_each(|(lane, target)| self.origins[target.index()] = Origin::Lane(lane as u32));
    }

    /// Finds the lanes within an op, and the ops there that are kept for their own sake.
    fn survey(&mut self, holder: OpRef) {
        for (index, channel) in holder.channels().enumerate() {
            let is_first = |target: &Value| matches!(self.origins[target.index()], Origin::Plain);
            let is_apart = channel.targets.iter().flatten().all(is_first)
                && channel.sources.iter().all(|&(source, _)| source == holder.id || !self.hands_on[source.index()]);
            if channel.width > 0
                && is_apart
                && !has_unknown_exit(holder)
                && are_lanes_removable(holder, index, &channel)
            {
                let lanes = self.add_lanes(channel.width, channel.sources.iter().copied());
                channel.targets.iter().for_each(|targets| self.lead_to(lanes.clone(), targets));
                self.channels.push((holder.id, index, lanes));
            }
        }
        let is_branching = |&&region: &&Region| holder.body.entry(region) != holder.body.last_block(region);
        holder.regions().iter().filter(is_branching).for_each(|&region| self.survey_edges(region));
        for op in holder.children() {
            if op.has(Trait::Symbol) || op.own_effects().has(Effects::LASTING) {
                self.pending.push(op.id);
            }
            if !op.regions().is_empty() {
                self.survey(op);
            }
        }
    }

    fn survey_edges(&mut self, region: Region) {
        let body = self.op.body;
        // `None` for a block whose arguments must stay.
        let mut edges = HashMap::<Block, Option<Vec<User>>>::new();
        for branch in body.blocks(region).filter_map(|block| body.last_op(block)) {
            let def = body.def(branch);
            let has_lists = def
                .successors
                .iter()
                .all(|group| group.operands.is_some_and(|(at, _)| def.operands[at].arity == Arity::Many));
            let ranges = self.op.at(branch).parts().successor_operand_ranges().filter(|_| has_lists);
            for (edge, &block) in body.successors(branch).iter().enumerate() {
                let sources = edges.entry(block).or_insert(Some(Vec::new()));
                match ranges.as_ref().map(|all| &all[edge]).filter(|range| range.len() == body.arguments(block).len()) {
                    Some(range) => sources.iter_mut().for_each(|sources| sources.push((branch, range.start))),
                    None => *sources = None,
                }
            }
        }
        for block in body.blocks(region).skip(1).filter(|&block| !body.arguments(block).is_empty()) {
            if let Some(sources) = edges.remove(&block).unwrap_or(Some(Vec::new())) {
                let lanes = self.add_lanes(body.arguments(block).len(), sources.into_iter());
                self.lead_to(lanes.clone(), body.arguments(block));
                self.blocks.push((block, lanes));
            }
        }
    }

    fn step(&mut self, inbox: Vec<Message>) -> Vec<(usize, Message)> {
        for message in inbox {
            match message {
                Message::Result(position) => self.need_lane(position),
                Message::Argument(call, position) => self
                    .pending_values
                    .push(self.op.body.operands(call)[argument_positions(self.op.at(call)).start + position]),
            }
        }
        loop {
            if let Some(value) = self.pending_values.pop() {
                self.need(value);
            } else if let Some(op) = self.pending.pop() {
                self.keep(self.op.at(op));
            } else {
                return std::mem::take(&mut self.sent);
            }
        }
    }

    fn need_lane(&mut self, lane: usize) {
        if !std::mem::replace(&mut self.lanes[lane].is_live, true) {
            self.pending_values.extend(&self.lanes[lane].sources);
        }
    }

    fn need(&mut self, value: Value) {
        if std::mem::replace(&mut self.is_needed[value.index()], true) {
            return;
        }
        self.pending.extend(self.op.body.defining_op(value));
        match self.origins[value.index()] {
            Origin::Plain => {}
            Origin::Lane(lane) => self.need_lane(lane as usize),
            Origin::Parameter(at) => {
                let callers = self.function.callers.iter();
                self.sent.extend(callers.map(|&(caller, call)| (caller, Message::Argument(call, at as usize))));
            }
            Origin::Returned(callee, at) => self.sent.push((callee as usize, Message::Result(at as usize))),
        }
    }

    fn keep(&mut self, op: OpRef) {
        let (body, id) = (op.body, op.id);
        if std::mem::replace(&mut self.is_kept[id.index()], true) {
            return;
        }
        self.pending.extend(body.parent_op(id).filter(|parent| !self.is_kept[parent.index()]));
        let is_used_here =
            |&(position, _): &(usize, _)| !self.hands_on[id.index()] || !self.handed_on.contains(&(id, position));
        self.pending_values.extend(op.operands().iter().enumerate().filter(is_used_here).map(|(_, &value)| value));
        for block in op.regions().iter().flat_map(|&region| body.blocks(region)) {
            self.pending.extend(body.last_op(block));
            self.pending.extend(body.first_op(block).filter(|&first| is_masked(op.at(first))));
        }
    }

    fn live(&self, lanes: Range<usize>) -> Vec<bool> {
        self.lanes[lanes].iter().map(|lane| lane.is_live).collect()
    }

    /// `None` if the function keeps its signature.
    fn shape(&self) -> Option<Shape> {
        let parameters = self.can_change.then(|| self.op.body.arguments(self.function.entry()))?;
        let arguments: Vec<_> = parameters.iter().map(|value| self.is_needed[value.index()]).collect();
        let results = self.live(0..self.result_count);
        (arguments.contains(&false) || results.contains(&false)).then_some(Shape { arguments, results })
    }

    fn plan(self) -> Plan {
        let (body, mut dead) = (self.op.body, Vec::new());
        body.walk(Body::ROOT, &mut |op| dead.extend((!self.is_kept[op.index()]).then_some(op)));
        let channels = self.channels.iter().map(|(op, index, lanes)| (*op, *index, self.live(lanes.clone())));
        let blocks = self.blocks.iter().map(|(block, lanes)| (*block, self.live(lanes.clone())));
        Plan {
            dead,
            channels: channels.filter(|(op, _, keep)| self.is_kept[op.index()] && keep.contains(&false)).collect(),
            blocks: blocks.filter(|(_, keep)| keep.contains(&false)).collect(),
        }
    }
}

fn argument_positions(call: OpRef) -> Range<usize> {
    call.def().meaning.callee.map_or(0..0, |(_, group)| call.parts().operand_range(group))
}

/// Which of a function's arguments and results stay.
struct Shape {
    arguments: Vec<bool>,
    results: Vec<bool>,
}

/// What goes from a body. A list of flags says which lanes stay.
struct Plan {
    dead: Vec<Op>,
    channels: Vec<(Op, usize, Vec<bool>)>,
    blocks: Vec<(Block, Vec<bool>)>,
}

fn sweep(
    ctx: &Context,
    function: &mut Function,
    plan: Plan,
    (own, shapes): (Option<&Shape>, &[Option<Shape>]),
    folds: Option<&Folds>,
) {
    let calls = function.links.calls.iter().filter_map(|&(call, callee)| Some((call, shapes[callee].as_ref()?)));
    let (calls, entry): (Vec<_>, _) = (calls.collect(), function.entry());
    if plan.dead.is_empty() && plan.channels.is_empty() && plan.blocks.is_empty() && calls.is_empty() && own.is_none() {
        return;
    }
    let mut rw = Rewriter::new(ctx, &mut function.body);
    plan.dead.into_iter().for_each(|op| rw.erase(op));

    let branches = plan.blocks.iter().flat_map(|&(block, _)| rw.edges_to(block)).map(|(branch, _)| branch);
    let mut branches: Vec<_> = branches.collect();
    branches.sort_unstable();
    branches.dedup();
    let blocks: HashMap<_, _> = plan.blocks.iter().map(|(block, keep)| (*block, keep)).collect();
    for branch in branches {
        rw.change_edges(branch, |block, values| blocks.get(&block).into_iter().for_each(|keep| retain(values, keep)));
    }
    plan.blocks.iter().for_each(|(block, keep)| rw.retain_arguments(*block, keep));

    let mut changed = Vec::new();
    for channels in plan.channels.chunk_by(|a, b| a.0 == b.0) {
        changed.push(channels.iter().fold(channels[0].0, |op, (_, index, keep)| rw.retain_lanes(op, *index, keep)));
    }
    for (call, shape) in calls {
        if rw.is_alive(call) {
            let arguments = rw.body().def(call).meaning.callee.map(|(_, group)| group);
            rw.change_groups(call, |group, values| {
                _ = (Some(group) == arguments).then(|| retain(values, &shape.arguments))
            });
            rw.change(call, |state| retain_attrs(ctx, state, shape));
            rw.retain_results(call, &shape.results);
        }
    }
    if let Some(shape) = own {
        for exit in exits(rw.at(function.op)).map(|exit| exit.id).collect::<Vec<_>>() {
            rw.change_groups(exit, |_, values| retain(values, &shape.results));
        }
        rw.retain_arguments(entry, &shape.arguments);
        rw.change(function.op, |state| retain_attrs(ctx, state, shape));
    }
    if let Some(folds) = folds {
        for op in changed {
            _ = rw.is_alive(op).then(|| folds.apply(rw.take(op)));
        }
        rw.remove_dead_ops();
    }
}

fn retain(values: &mut Values, keep: &[bool]) {
    *values = kept(values, keep).collect();
}

/// Mends the attributes of a function or a call that have an entry for each argument or result.
fn retain_attrs(ctx: &Context, state: &mut OpState, shape: &Shape) {
    let entries = |all: Attr, keep: &[bool]| {
        let left: Vec<_> = kept(all.as_array(ctx)?, keep).collect();
        left.iter()
            .any(|entry| entry.as_dictionary(ctx).is_none_or(|entries| !entries.is_empty()))
            .then(|| ctx.array(&left))
    };
    for (field, slot) in state.def.attrs.iter().zip(&mut state.props) {
        match (field.name, *slot) {
            ("arg_attrs", Some(all)) => *slot = entries(all, &shape.arguments),
            ("res_attrs", Some(all)) => *slot = entries(all, &shape.results),
            ("function_type", Some(ty)) => *slot = ty.as_type().map(|ty| function_type(ctx, ty, shape).into()),
            _ => {}
        }
    }
}

fn function_type(ctx: &Context, ty: Type, shape: &Shape) -> Type {
    let left = |types, keep| kept(types, keep).collect::<Types>();
    if let Some(function) = ty.get::<llvm::Function>(ctx) {
        let result = if shape.results == [false] { llvm::Void {}.intern(ctx) } else { function.result };
        return llvm::Function { inputs: &left(function.inputs, &shape.arguments), result, ..function }.intern(ctx);
    }
    let (inputs, results) = ty.as_function(ctx).unwrap_or_default();
    ctx.function_type(&left(inputs, &shape.arguments), &left(results, &shape.results))
}
