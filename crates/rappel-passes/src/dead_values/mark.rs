//! Finding what one function needs, and telling its callers and its callees.

use std::ops::Range;

use rappel_core::declare::Arity;
use rappel_core::prelude::*;

use super::sweep::{Plan, Shape};
use crate::facts::is_masked;
use crate::program::{Function, Program, exits, has_unknown_exit};
use crate::rewriter::are_lanes_removable;

pub enum Message {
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

pub struct Marker<'a> {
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
    pub fn new(program: &'a Program, index: usize, can_change: &[bool]) -> Self {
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
        for &(call, callee) in function.links.calls.iter().filter(|&&(_, callee)| can_change[callee]) {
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
            let is_list = |(group, _): (usize, _)| def.operands[group].arity == Arity::Many;
            let has_lists = def.successors.iter().all(|successors| successors.operands.is_some_and(is_list));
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

    pub fn step(&mut self, inbox: Vec<Message>) -> Vec<(usize, Message)> {
        for message in inbox {
            match message {
                Message::Result(position) => self.need_lane(position),
                Message::Argument(call, position) => {
                    let first = argument_positions(self.op.at(call)).start;
                    self.pending_values.push(self.op.body.operands(call)[first + position]);
                }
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
    pub fn shape(&self) -> Option<Shape> {
        let parameters = self.can_change.then(|| self.op.body.arguments(self.function.entry()))?;
        let arguments: Vec<_> = parameters.iter().map(|value| self.is_needed[value.index()]).collect();
        let results = self.live(0..self.result_count);
        (arguments.contains(&false) || results.contains(&false)).then_some(Shape { arguments, results })
    }

    pub fn plan(self) -> Plan {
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
    let (_, group) = call.def().meaning.callee.expect("it is a call");
    call.parts().operand_range(group)
}
