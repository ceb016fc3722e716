//! Blocks, phis, branches and exceptions.
//!
//! Nothing can be moved on the way to a landing pad, or to a block whose address is taken. The values for such an
//! abnormal block's phis are stored in the frame before, and loaded when it starts.

use hashbrown::HashMap;
use rappel_llvm::{Block, IntPredicate, Operation, Type, TypeKind, Value};

use super::{Kind, Pad, Parts, Splitter, Val};
use crate::Clause;
use crate::function::arithmetic::zero_extended;
use crate::function::steps::{Address, Class, Edge, Label, Op, Part};
use crate::function::{Result, unsupported};

pub(super) fn label(block: Block) -> Label {
    Label(block.index() as u32)
}

fn block_of(operand: Value) -> Block {
    let Value::Block(block) = operand else { unreachable!("a terminator names blocks here") };
    block
}

impl Splitter<'_> {
    /// Notes what must be known of a block before any edge to it.
    pub(super) fn survey(&mut self, block: Block) {
        let function = self.function;
        self.blocks[block.index()].is_abnormal = function.tag(block).is_some() || self.is_landing_pad(block);
        for (from, values) in function.incoming(block) {
            let next = std::mem::replace(&mut self.tables.first_rows[from.index()], self.rows.len() as u32);
            self.rows.push((block, values, next));
        }
    }

    fn is_landing_pad(&self, block: Block) -> bool {
        let mut operations = self.function.instructions(block).map(|instruction| instruction.operation());
        self.function.personality.is_some()
            && matches!(operations.find(|op| !matches!(op, Operation::Record(_))), Some(Operation::LandingPad { .. }))
    }

    pub(super) fn start_block(&mut self, block: Block) -> Result<()> {
        self.block = block;
        self.start(label(block));
        if block == Block::default() {
            self.check_function()?;
            return self.machine.enter(self);
        }
        if self.blocks[block.index()].is_abnormal {
            return self.start_abnormal_block(block);
        }
        for &phi in self.function.phis(block) {
            let value = match self.kind(phi.ty())? {
                Kind::Int(bits) => Val::one(phi.ty(), self.phi(Class::of_integer(bits))),
                Kind::Float(class) => Val::one(phi.ty(), self.phi(class)),
                _ => {
                    let parts: Parts = self.classes(phi.ty())?.into_iter().map(|class| self.phi(class)).collect();
                    self.whole(phi.ty(), &parts)?
                }
            };
            self.set(phi, value);
        }
        Ok(())
    }

    fn start_abnormal_block(&mut self, block: Block) -> Result<()> {
        if self.is_landing_pad(block) {
            self.exception = self.machine.exception(self);
        }
        let mut from = self.phi_area(block)?;
        for &phi in self.function.phis(block) {
            let mut parts = Parts::new();
            for class in self.classes(phi.ty())? {
                parts.push(self.load(class, class.bytes(), from, false));
                from = self.offset(from, class.bytes().into());
            }
            let value = self.whole(phi.ty(), &parts)?;
            self.set(phi, value);
        }
        Ok(())
    }

    fn phi_area(&mut self, block: Block) -> Result<Address> {
        if let Some(&area) = self.tables.phi_areas.get(&block) {
            return Ok(Address::at(area));
        }
        let mut size = 0;
        for &phi in self.function.phis(block) {
            size += self.classes(phi.ty())?.iter().map(|class| u64::from(class.bytes())).sum::<u64>();
        }
        let area = if size == 0 { self.frame(0) } else { self.reserve(size, 8) };
        self.tables.phi_areas.insert(block, area);
        Ok(Address::at(area))
    }

    /// Gets ready what the current block passes to the phis of those of its successors that are wanted.
    pub(super) fn prepare_edges(&mut self, is_wanted: impl Fn(Block) -> bool) -> Result<()> {
        let mut row = self.tables.first_rows[self.block.index()];
        while let Some(&(target, values, next)) = self.rows.get(row as usize) {
            row = next;
            if !is_wanted(target) {
                continue;
            }
            let values = self.values(values)?;
            if self.blocks[target.index()].is_abnormal {
                self.store_for_phis(target, &values)?;
                continue;
            }
            let start = self.passed.len() as u32;
            for value in values {
                self.check_size(0)?;
                match value.count {
                    1 => self.passed.push(value.part()),
                    _ => self.steps.passed.extend(self.parts(value)),
                }
            }
            self.tables.passed[target.index()] = start..self.passed.len() as u32;
        }
        Ok(())
    }

    fn store_for_phis(&mut self, target: Block, values: &[Val]) -> Result<()> {
        let mut to = self.phi_area(target)?;
        for &value in values {
            self.check_size(0)?;
            for (part, class) in self.parts(value).into_iter().zip(self.classes(value.ty)?) {
                self.store(class.bytes(), to, part);
                to = self.offset(to, class.bytes().into());
            }
        }
        Ok(())
    }

    pub(super) fn edge_to(&self, target: Block) -> Edge {
        Edge { target: label(target), arguments: self.tables.passed[target.index()].clone() }
    }

    pub(super) fn terminator(&mut self, operation: Operation, operands: &[Value]) -> Result<()> {
        self.prepare_edges(|_| true)?;
        match (operation, operands) {
            (Operation::Br, &[target]) => {
                let edge = self.edge_to(block_of(target));
                self.jump(edge);
            }
            (Operation::Br, &[flag, if_set, if_clear]) => {
                let [if_set, if_clear] = [if_set, if_clear].map(|target| self.edge_to(block_of(target)));
                let flag = self.value(flag)?.part();
                self.branch(flag, if_set, if_clear);
            }
            (Operation::Switch, &[value, default, ref cases @ ..]) => {
                self.switch_on(value, block_of(default), cases)?
            }
            (Operation::IndirectBr, &[address, ref targets @ ..]) => {
                let address = self.value(address)?.part();
                let (tagged, others): (Vec<_>, Vec<_>) = targets
                    .iter()
                    .map(|&target| self.edge_to(block_of(target)))
                    .partition(|edge| self.blocks[edge.target.0 as usize].is_abnormal);
                // No address leads to the others, but each block needs an edge.
                others.into_iter().for_each(|edge| self.leave_if(Part::ZERO, edge));
                tagged.into_iter().for_each(|edge| _ = self.leave_by(edge));
                self.effect(Op::IndirectJump, 0, [address]);
            }
            (Operation::Ret, _) => {
                let result = operands.first().map_or(Ok(Val::VOID), |&result| self.value(result))?;
                self.machine.leave(self, result)?;
            }
            (Operation::Resume, &[exception]) => {
                let whole = self.value(exception)?;
                let Some(&pointer) = self.parts(whole).first() else { return self.refuse("resume", whole.ty) };
                self.library("_Unwind_Resume", Type::VOID, &[Val::one(Type::PTR, pointer)])?;
                self.effect(Op::Trap, 0, []);
            }
            _ => self.effect(Op::Trap, 0, []),
        }
        Ok(())
    }

    fn switch_on(&mut self, value: Value, default: Block, cases: &[Value]) -> Result<()> {
        let (value, cases) = (self.value(value)?, cases.chunks_exact(2).map(|case| (case[0], block_of(case[1]))));
        let Kind::Int(bits) = self.kind(value.ty)? else {
            for (case, target) in cases {
                let operands = [value, self.value(case)?];
                let is_equal = self.operate(Operation::ICmp(IntPredicate::Eq), Type::I1, &operands)?.part();
                let edge = self.edge_to(target);
                self.leave_if(is_equal, edge);
            }
            let edge = self.edge_to(default);
            self.jump(edge);
            return Ok(());
        };
        let (mut edges, mut indices) = (vec![self.edge_to(default)], HashMap::<Block, u32>::new());
        let mut sorted = Vec::with_capacity(cases.len());
        for (case, target) in cases.filter(|case| case.1 != default) {
            let Value::Int(_, case) = case else { return self.refuse("switch", value.ty) };
            let index = *indices.entry(target).or_insert_with(|| {
                edges.push(self.edge_to(target));
                edges.len() as u32 - 1
            });
            sorted.push((zero_extended(case, bits), index));
        }
        sorted.sort_unstable();
        let value = self.zero_extend(value.part(), bits);
        self.switch(value, &sorted, &edges);
        Ok(())
    }

    pub(super) fn landing_pad(&mut self, ty: Type, is_cleanup: bool, operands: &[Value]) -> Result<Val> {
        let (llvm, classes) = (self.llvm, self.classes(ty)?);
        if !matches!(*classes, [first, second] if first.is_integer() && second.is_integer()) {
            return self.refuse("landingpad", ty);
        }
        let mut clauses = Vec::with_capacity(operands.len());
        for &clause in operands {
            clauses.push(match *clause.ty().kind(llvm) {
                TypeKind::Array { count, .. } => {
                    let types = (0..count).map(|index| self.type_number(clause.part(llvm, index).unwrap_or(clause)));
                    Clause::Filter(types.collect::<Result<_>>()?)
                }
                _ => Clause::Catch(self.type_number(clause)?),
            });
        }
        self.tables.pads.push(Pad { label: label(self.block), is_cleanup, clauses });
        self.whole(ty, &{ self.exception })
    }

    /// What the personality routine calls this type of exception.
    pub(super) fn type_number(&mut self, info: Value) -> Result<u32> {
        if !matches!(info, Value::Symbol(..) | Value::Zero(_)) {
            return unsupported("a type of exception that is neither a global nor null");
        }
        let all = &mut self.tables.type_infos;
        Ok(*self.tables.type_numbers.entry(info).or_insert_with(|| {
            all.push(info);
            all.len() as u32
        }))
    }
}
