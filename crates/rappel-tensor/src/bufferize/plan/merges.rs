//! Which merges own their buffers, and whose buffers the others borrow.

use rappel_core::prelude::*;

use super::{ClassId, Kind, MergeId, Origin, Plan};
use crate::bufferize::layout::fits;

/// A merge that would borrow from more classes owns its buffer instead, which keeps the cost of a use bounded.
const MOST_LENDERS: usize = 8;

struct Solver<'a> {
    plan: &'a mut Plan,
    /// What each edge gives, and to which merge.
    edges: Vec<(Value, MergeId)>,
    /// By merge: the edges that lead to it, and those that give it on.
    incoming: Vec<SmallVec<[usize; 2]>>,
    outgoing: Vec<SmallVec<[usize; 2]>>,
    /// By merge: whether some edge may bring a buffer to free, and whether some may bring one to leave alone.
    may_own: Vec<bool>,
    may_borrow: Vec<bool>,
    pending: Vec<usize>,
}

pub fn settle(plan: &mut Plan, ctx: &Context) {
    let count = plan.merges.len();
    let (mut edges, mut demanded) = (Vec::new(), Vec::new());
    let (mut incoming, mut outgoing) = (vec![SmallVec::new(); count], vec![SmallVec::new(); count]);
    for touch in &plan.touches {
        match touch.kind {
            Kind::Give(merge) => {
                incoming[merge].push(edges.len());
                if let Some(source) = plan.merge_of(touch.value) {
                    outgoing[source].push(edges.len());
                }
                edges.push((touch.value, merge));
                demanded.extend((!fits(ctx, plan.layout_of(touch.value), plan.merges[merge].ty)).then_some(merge));
            }
            Kind::Write { keeps: true, .. } | Kind::Take => demanded.extend(plan.merge_of(touch.value)),
            _ => {}
        }
    }
    demanded.extend((0..count).filter(|&merge| std::mem::take(&mut plan.merges[merge].is_owned)));
    let (may_own, may_borrow, pending) = (vec![false; count], vec![false; count], (0..edges.len()).rev().collect());
    let mut solver = Solver { plan, edges, incoming, outgoing, may_own, may_borrow, pending };
    solver.demand(demanded);
    while let Some(edge) = solver.pending.pop() {
        solver.follow(edge);
    }
    for (index, merge) in solver.plan.merges.iter_mut().enumerate() {
        merge.is_owned |= !solver.may_borrow[index];
        merge.has_flag = !merge.is_owned && solver.may_own[index];
    }
}

impl Solver<'_> {
    /// Makes these merges own their buffers, and so those that they come from.
    fn demand(&mut self, mut merges: Vec<MergeId>) {
        while let Some(index) = merges.pop() {
            let merge = &mut self.plan.merges[index];
            if std::mem::replace(&mut merge.is_owned, true) {
                continue;
            }
            merge.lenders.clear();
            self.pending.extend(&self.outgoing[index]);
            if !merge.is_selection {
                merges.extend(self.incoming[index].iter().filter_map(|&edge| self.plan.merge_of(self.edges[edge].0)));
            }
        }
    }

    fn follow(&mut self, edge: usize) {
        let ((value, index), plan) = (self.edges[edge], &*self.plan);
        let merge = &plan.merges[index];
        let Some(class) = plan.class_of(value).filter(|_| !merge.is_owned) else { return };
        let mut lenders: SmallVec<[ClassId; 8]> = plan.lenders_of(value).into();
        let (may_own, may_borrow) = match plan.classes[class].origin {
            Origin::Fixed => (false, true),
            _ if plan.is_outside(merge, class) => {
                lenders.push(class);
                (false, true)
            }
            Origin::Merged(source) if !plan.merges[source].is_owned => (self.may_own[source], self.may_borrow[source]),
            _ => (true, false),
        };
        lenders.retain(|lender| !merge.lenders.contains(lender));
        let outlive = lenders.iter().all(|&lender| plan.is_outside(merge, lender));
        if !outlive || merge.lenders.len() + lenders.len() > MOST_LENDERS {
            return self.demand(vec![index]);
        }
        if !lenders.is_empty() || may_own && !self.may_own[index] || may_borrow && !self.may_borrow[index] {
            self.plan.merges[index].lenders.extend(lenders);
            self.may_own[index] |= may_own;
            self.may_borrow[index] |= may_borrow;
            self.pending.extend(&self.outgoing[index]);
        }
    }
}
