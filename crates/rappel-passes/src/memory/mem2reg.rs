//! Turning variables on the stack into values.
//!
//! Each slot is worked out by itself. What that changes is noted and done at the end, so that a branch is rebuilt once
//! however many slots it carries.

use rappel_core::prelude::*;

use super::ssa::Flow;
use super::{MemoryOps, Role, SlotKind, Transfer, have_same_bits};
use crate::Rewriter;

/// A slot whose address was in a promoted one can be promoted in the next round.
const ROUNDS: usize = 8;

/// Replaces by values each slot that is only loaded and stored, at one place and with one width. Loads may lie in
/// nested regions, but stores must be in the slot's own.
pub fn mem2reg(ctx: &Context, body: &mut Body, table: &MemoryOps) -> Result<()> {
    let mut slots = table.find(body, |role| matches!(role, Role::Slot(_)));
    if slots.is_empty() {
        return Ok(());
    }
    let (mut ranks, rw) = (vec![0; body.op_count()], Rewriter::new(ctx, body));
    rw.all_ops().into_iter().zip(0..).for_each(|(op, rank)| ranks[op.index()] = rank);
    let mut pass = Pass { rw, table, ranks, flow: default(), plan: default() };
    for _ in 0..ROUNDS {
        for &op in &slots {
            if let Some(slot) = pass.examine(op) {
                pass.promote(slot)?;
            }
        }
        let frees_addresses = pass.plan.frees_addresses;
        std::mem::take(&mut pass.plan).carry_out(&mut pass.rw)?;
        slots.retain(|&op| pass.rw.is_alive(op));
        if !frees_addresses {
            break;
        }
    }
    pass.rw.hide_counters_from_symbols();
    Ok(())
}

struct Pass<'a> {
    rw: Rewriter<'a>,
    table: &'a MemoryOps,
    /// The order of the ops that the body began with.
    ranks: Vec<u32>,
    flow: Flow,
    plan: Plan,
}

/// A slot that can be promoted, with all its users.
struct Slot {
    op: Op,
    kind: SlotKind,
    home: Block,
    /// The type of its first load or store.
    ty: Type,
    /// In order, each with the block around it in the slot's region.
    transfers: Vec<(Op, Block, Transfer)>,
    others: Vec<Op>,
    undefined: Option<Value>,
}

type Describe = fn(&mut Rewriter, Op, Value) -> Result<()>;

#[derive(Default)]
struct Plan {
    loads: Vec<Value>,
    replacements: HashMap<Value, Value>,
    branches: Vec<Op>,
    /// What a branch passes to a block's new arguments, and the last of those.
    passed: HashMap<(Op, Block), (Values, Option<Value>)>,
    /// A variable's declaration, a store to it, and the value.
    descriptions: Vec<(Describe, Op, Op, Value)>,
    dead: Vec<Op>,
    frees_addresses: bool,
}

impl Pass<'_> {
    fn examine(&self, op: Op) -> Option<Slot> {
        let (rw, maker) = (&self.rw, self.rw.at(op));
        let Role::Slot(kind) = *self.table.role(maker)? else { return None };
        maker.parent().filter(|parent| parent.is_registered() && !parent.has(Trait::Graph))?;
        let home = rw.body().block_of(op)?;
        let mut slot = Slot { op, kind, home, ty: default(), transfers: vec![], others: vec![], undefined: None };
        let is_one_element = maker.result_types()[0].element_count(rw.ctx) == Some(1);
        let is_zero = |path: &[i64]| path.iter().all(|&index| index == 0);
        let mut addresses: Values = smallvec![maker.result(0)];
        while let Some(address) = addresses.pop() {
            for (id, position) in rw.users(address) {
                let user = rw.at(id);
                match *self.table.role(user)? {
                    Role::Marker | Role::Variable(_) | Role::Watch => slot.others.push(id),
                    Role::Part(path) if position == 0 && is_zero(&path(user)?.1) => {
                        slot.others.push(id);
                        addresses.push(user.result(0));
                    }
                    _ => {
                        let transfer = self.table.element_transfer(user, position)?;
                        (is_one_element || is_zero(&transfer.address.constant_indices(rw, id)?)).then_some(())?;
                        slot.transfers.push((id, block_beside(user, home, !transfer.is_store)?, transfer));
                    }
                }
            }
        }
        slot.transfers.sort_unstable_by_key(|(op, ..)| self.ranks[op.index()]);
        let mut types = slot.transfers.iter().map(|(.., transfer)| rw.ty(transfer.value));
        slot.ty = types.next().unwrap_or_default();
        types.all(|ty| have_same_bits(rw.ctx, ty, slot.ty)).then_some(slot)
    }

    fn promote(&mut self, mut slot: Slot) -> Result<()> {
        // What each block that writes leaves in the slot. A slot is fresh each time that its op runs.
        let mut last: HashMap<Block, Option<Value>> = [(slot.home, None)].into_iter().collect();
        let (mut local, mut exposed) = (Vec::new(), Vec::new());
        for &(_, block, Transfer { value, is_store, .. }) in &slot.transfers {
            if is_store {
                last.insert(block, Some(value));
            } else if let Some(&stored) = last.get(&block) {
                local.push((value, stored));
            } else {
                exposed.push((value, block));
            }
        }
        if !exposed.is_empty() && !self.connect(&mut slot, &last, &exposed)? {
            return Ok(());
        }
        local.into_iter().try_for_each(|(loaded, stored)| self.replace(&mut slot, loaded, stored))?;
        self.retire(&slot)
    }

    /// Finds the values of the loads that no store precedes in their block. Tells whether that can be done.
    fn connect(
        &mut self,
        slot: &mut Slot,
        last: &HashMap<Block, Option<Value>>,
        loads: &[(Value, Block)],
    ) -> Result<bool> {
        let Some(region) = self.rw.body().region_of(slot.home) else { return Ok(false) };
        let can_pass = self.flow.add(&self.rw, region).can_pass(self.rw.ctx, slot.ty);
        if !self.flow.is_reachable(slot.home) {
            return Ok(false);
        }
        let is_reachable = |block: &Block| self.flow.is_reachable(*block);
        let writers: Vec<_> = last.keys().copied().filter(is_reachable).collect();
        let readers: Vec<_> = loads.iter().map(|&(_, block)| block).filter(is_reachable).collect();
        let joins = self.flow.joins(&self.rw, slot.home, &writers, &readers);
        if !can_pass && !joins.is_empty() {
            return Ok(false);
        }
        let nearest = self.flow.nearest_of(writers.into_iter().chain(joins.iter().copied()));
        // A join gets its argument only when something reads it.
        let mut arguments: HashMap<Block, Option<Value>> = joins.into_iter().map(|join| (join, None)).collect();
        let mut unfilled = Vec::new();
        let mut value_in = |pass: &mut Self, unfilled: &mut Vec<_>, block: Block, is_at_end: bool| {
            let is_own = is_at_end || arguments.contains_key(&block);
            let from = nearest.above(&pass.flow, if is_own { block } else { pass.flow.dominator(block)? })?;
            if let Some(&stored) = last.get(&from).filter(|_| is_at_end || from != block) {
                return stored;
            }
            Some(*arguments.get_mut(&from)?.get_or_insert_with(|| {
                let argument = pass.rw.add_argument(from, slot.ty);
                unfilled.push((from, argument));
                argument
            }))
        };
        self.rw.take(slot.op);
        let found: Vec<_> = loads.iter().map(|&(_, block)| value_in(self, &mut unfilled, block, false)).collect();
        let mut edges = Vec::new();
        while let Some((join, argument)) = unfilled.pop() {
            for (branch, _) in self.rw.edges_to(join).collect::<Vec<_>>() {
                let from = self.rw.body().block_of(branch);
                edges.push((branch, join, argument, from.and_then(|from| value_in(self, &mut unfilled, from, true))));
            }
        }
        for (branch, join, argument, value) in edges {
            let value = value.map_or_else(|| self.undefined(slot), Ok)?;
            let value = self.convert(slot, value, slot.ty, branch)?;
            self.plan.pass_on(branch, join, argument, value);
        }
        loads.iter().zip(found).try_for_each(|(&(loaded, _), value)| self.replace(slot, loaded, value))?;
        Ok(true)
    }

    fn undefined(&mut self, slot: &mut Slot) -> Result<Value> {
        let value = slot.undefined.map_or_else(|| (slot.kind.undefined)(self.rw.take(slot.op), slot.ty), Ok)?;
        Ok(*slot.undefined.insert(value))
    }

    fn convert(&mut self, slot: &Slot, value: Value, ty: Type, user: Op) -> Result<Value> {
        if self.rw.ty(value) == ty { Ok(value) } else { (slot.kind.reinterpret)(self.rw.take(user), value, ty) }
    }

    fn replace(&mut self, slot: &mut Slot, loaded: Value, stored: Option<Value>) -> Result<()> {
        // Where nothing runs, a load may be of its own result.
        let stored = stored.map(|value| self.plan.resolve(value)).filter(|&value| value != loaded);
        let value = stored.map_or_else(|| self.undefined(slot), Ok)?;
        let load = self.rw.body().defining_op(loaded).expect("a load gives it");
        let value = self.convert(slot, value, self.rw.ty(loaded), load)?;
        self.plan.loads.push(loaded);
        self.plan.replacements.insert(loaded, value);
        Ok(())
    }

    /// Plans to remove the slot and its users, and to tell the debugger what was stored.
    fn retire(&mut self, slot: &Slot) -> Result<()> {
        let stores = slot.transfers.iter().filter(|(.., transfer)| transfer.is_store);
        let contents = (slot.kind.contents)(self.rw.at(slot.op));
        let is_whole = contents.is_some_and(|ty| have_same_bits(self.rw.ctx, ty, slot.ty));
        for &user in &slot.others {
            match self.table.role(self.rw.at(user)) {
                Some(Role::Watch) => {
                    let ty = self.rw.ty(self.rw.at(user).operands()[0]);
                    let nothing = (slot.kind.undefined)(self.rw.take(user), ty)?;
                    self.rw.set_operand(user, 0, nothing);
                    continue;
                }
                Some(&Role::Variable(describe)) if is_whole => {
                    let described = stores.clone().map(|&(store, _, it)| (describe, user, store, it.value));
                    self.plan.descriptions.extend(described);
                }
                _ => {}
            }
            self.plan.dead.push(user);
        }
        let mut makers = stores.filter_map(|(.., transfer)| self.rw.maker(transfer.value));
        self.plan.frees_addresses |=
            makers.any(|op| matches!(self.table.role(op), Some(Role::Slot(_) | Role::Part(_))));
        self.plan.dead.extend(slot.transfers.iter().map(|&(op, ..)| op).chain([slot.op]));
        Ok(())
    }
}

/// The block of the region of `home` that holds `op`. It may lie deeper only in ops that are known to finish their regions.
fn block_beside(mut op: OpRef, home: Block, may_be_nested: bool) -> Option<Block> {
    loop {
        let block = op.body.block_of(op.id)?;
        if op.body.region_of(block) == op.body.region_of(home) {
            return Some(block);
        }
        op = op.parent().filter(|parent| may_be_nested && parent.runs().is_some() && parent.own_effects().is_none())?;
    }
}

impl Plan {
    fn pass_on(&mut self, branch: Op, join: Block, argument: Value, value: Value) {
        let (values, last) = self.passed.entry((branch, join)).or_default();
        if values.is_empty() {
            self.branches.push(branch);
        }
        // A branch may have several edges to one block.
        if last.replace(argument) != Some(argument) {
            values.push(value);
        }
    }

    /// What stands for `value` once the loads are gone. Shortens the way there.
    fn resolve(&mut self, mut value: Value) -> Value {
        let end = std::iter::successors(Some(value), |value| self.replacements.get(value).copied()).last();
        let end = end.unwrap_or(value);
        while let Some(next) = self.replacements.get_mut(&value) {
            value = std::mem::replace(next, end);
        }
        end
    }

    fn carry_out(mut self, rw: &mut Rewriter) -> Result<()> {
        self.branches.sort_unstable_by_key(|branch| branch.index());
        self.branches.dedup();
        for &branch in &self.branches {
            let added = |block| self.passed.get(&(branch, block)).into_iter().flat_map(|(values, _)| values);
            rw.change_edges(branch, |block, values| values.extend(added(block).copied()));
        }
        for &(describe, declaration, store, value) in &self.descriptions {
            describe(rw.take(declaration).before(store), declaration, value)?;
        }
        for loaded in std::mem::take(&mut self.loads) {
            rw.replace_uses(loaded, self.resolve(loaded));
        }
        self.dead.into_iter().for_each(|op| rw.erase(op));
        Ok(())
    }
}
