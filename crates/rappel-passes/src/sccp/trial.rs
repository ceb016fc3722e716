//! What an op does with constant operands, as its folds tell. They are tried on a copy of it in a body of its own.
//!
//! In the copy, an unknown op gives the other operands, another takes the results, and a numbered one stands for each
//! successor and region. Those that are left after folding are where control may go.

use std::sync::Mutex;

use rappel_core::builtin::UNREGISTERED;
use rappel_core::prelude::*;

use super::{Known, Knowns, constant_state};
use crate::{Folds, Rewriter};

pub(super) struct Trials<'a> {
    ctx: &'a Context,
    folds: &'a Folds,
    /// One for each thread, so that none waits.
    benches: Vec<Mutex<Bench>>,
}

#[derive(Default)]
struct Bench {
    body: Body,
    outcomes: HashMap<Question, Outcome>,
}

/// All that the copy is made from.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    def: &'static OpDef,
    attrs: SmallVec<[Option<Attr>; 4]>,
    /// Each with the position of the first operand that is the same value.
    operands: SmallVec<[(Known, Type, u32); 3]>,
    results: SmallVec<[Type; 2]>,
    /// For each region, the kind of its terminator.
    exits: SmallVec<[Option<&'static OpDef>; 2]>,
}

#[derive(Clone)]
struct Outcome {
    results: Knowns,
    ways: SmallVec<[bool; 4]>,
}

impl<'a> Trials<'a> {
    pub fn new(ctx: &'a Context, folds: &'a Folds) -> Self {
        Self { ctx, folds, benches: (0..rayon::current_num_threads()).map(|_| default()).collect() }
    }

    /// Whether an op without regions might give constants.
    pub fn can_compute(&self, op: OpRef) -> bool {
        let gives_buffers = || op.result_types().iter().all(|ty| ty.is_memref(self.ctx));
        self.folds.covers(op.def()) && op.successors().is_empty() && !gives_buffers() && op.own_effects().is_none()
    }

    /// Whether constants might rule out some of an op's successors or regions.
    pub fn can_decide(&self, op: OpRef) -> bool {
        let is_plain = |&region: &Region| {
            let ends_plainly = |last: OpRef| last.is_exit() && last.regions().is_empty();
            op.body.entry(region) == op.body.last_block(region)
                && (op.body.entry(region).is_none() || op.terminator_of(region).is_some_and(ends_plainly))
        };
        let has_choice = op.successors().len() > 1 || op.runs().is_some_and(|runs| runs != Runs::Once);
        has_choice && self.folds.covers(op.def()) && op.regions().iter().all(is_plain)
    }

    pub fn results(&self, op: OpRef, operands: &[Known]) -> Knowns {
        let is_opaque = |(&known, ty): (&Known, Type)| known == Known::Varying && !ty.is_memref(self.ctx);
        let has_twins = matches!(op.operands(), [a, b] | [_, a, b] if a == b);
        if !operands.is_empty() && !has_twins && operands.iter().zip(op.operand_types()).all(is_opaque) {
            return smallvec![Known::Varying; op.result_types().len()];
        }
        self.outcome(op, operands).results
    }

    /// For each of the op's successors and then each of its regions, whether control may go there.
    pub fn ways(&self, op: OpRef, operands: &[Known]) -> SmallVec<[bool; 4]> {
        self.outcome(op, operands).ways
    }

    fn outcome(&self, op: OpRef, operands: &[Known]) -> Outcome {
        // Only the first few are compared, to keep this linear.
        let twin = |at: usize| op.operands().iter().take(at.min(4)).position(|&other| other == op.operands()[at]);
        let operands = operands.iter().zip(op.operand_types()).enumerate();
        let question = Question {
            def: op.def(),
            attrs: op.props().iter().copied().chain([op.body.attrs(op.id)]).collect(),
            operands: operands.map(|(at, (&known, ty))| (known, ty, twin(at).unwrap_or(at) as u32)).collect(),
            results: op.result_types().into(),
            exits: op.regions().iter().map(|&region| op.terminator_of(region).map(OpRef::def)).collect(),
        };
        let bench = &self.benches[rayon::current_thread_index().unwrap_or(0) % self.benches.len()];
        let Bench { body, outcomes } = &mut *bench.lock().unwrap();
        outcomes.entry(question).or_insert_with_key(|question| self.try_folds(body, op, question)).clone()
    }

    fn try_folds(&self, body: &mut Body, op: OpRef, question: &Question) -> Outcome {
        let (ctx, (copy, taker)) = (self.ctx, self.set_up(body, op, question));
        let mut rw = Rewriter::new(ctx, body);
        rw.enqueue(copy);
        rw.simplify(self.folds);

        let mut ways = smallvec![false; op.successors().len() + op.regions().len()];
        for left in rw.all_ops().into_iter().map(|left| rw.at(left)).filter(|left| left.def() == &UNREGISTERED) {
            if let Some(way) = left.props()[0].and_then(|number| number.as_int(ctx)) {
                ways[way as usize] = true;
            }
        }
        let known = |&value: &Value| rw.maker(value).map_or(Known::Varying, Known::given_by);
        Outcome { results: taker.iter().flat_map(|&taker| rw.body().operands(taker)).map(known).collect(), ways }
    }

    /// Fills the body with a copy of `op` and what stands around it. Gives the copy, and the op that takes its results.
    fn set_up(&self, body: &mut Body, op: OpRef, question: &Question) -> (Op, Option<Op>) {
        let (ctx, loc) = (self.ctx, Loc::UNKNOWN);
        let add = |body: &mut Body, block, state: &OpState| {
            let new = body.create(state);
            body.append(block, new);
            new
        };
        let unknown = |operands: &[Value], results: &[Type]| OpState {
            operands: operands.into(),
            results: results.into(),
            ..OpState::new(&UNREGISTERED, loc)
        };
        let mark = |way: usize, operands: &[Value], results: &[Type]| {
            let mut state = unknown(operands, results);
            state.props[0] = Some(ctx.int(Type::I64, way as i64));
            state
        };
        let types_of = |values: &[Value]| values.iter().map(|&value| op.body.ty(value)).collect::<Types>();

        body.clear();
        let (region, entry) = body.new_region_with_block(&[], loc);
        add(body, Body::ROOT, &OpState { regions: smallvec![region], ..unknown(&[], &[]) });
        let mut state = op.body.state(op.id);
        for (at, &(known, ty, twin)) in question.operands.iter().enumerate() {
            let source = match known {
                _ if twin as usize != at => None,
                Known::Constant(def, value) => Some(add(body, entry, &constant_state(def, value, ty, loc))),
                _ => Some(add(body, entry, &unknown(&[], &[ty]))),
            };
            state.operands[at] = source.map_or(state.operands[twin as usize], |source| body.result(source, 0));
        }
        for (way, successor) in state.successors.iter_mut().enumerate() {
            let block = body.new_block();
            body.append_block(region, block);
            for ty in types_of(op.body.arguments(*successor)) {
                body.add_argument(block, ty, loc);
            }
            add(body, block, &mark(way, &[], &[]));
            *successor = block;
        }
        for (way, inner) in (op.successors().len()..).zip(&mut state.regions) {
            let Some(last) = op.terminator_of(*inner) else {
                *inner = body.new_region();
                continue;
            };
            let (copy, block) = body.new_region_with_block(&types_of(op.body.region_arguments(*inner)), loc);
            let work = mark(way, body.arguments(block), &types_of(last.operands()));
            let work = add(body, block, &work);
            add(body, block, &OpState { operands: body.results(work).collect(), ..op.body.state(last.id) });
            *inner = copy;
        }
        let copy = add(body, entry, &state);
        let results: Values = body.results(copy).collect();
        (copy, op.successors().is_empty().then(|| add(body, entry, &unknown(&results, &[]))))
    }
}
