//! Evaluates a function of constants, as an initializer needs.
//!
//! An aggregate that is being filled is a tree, which its last user changes in place. So a chain of
//! `insertvalue`s takes linear time.

mod floats;
mod scalars;
mod sharing;

use hashbrown::HashMap;
use rappel_core::limits;

use crate::function::{Instruction, within};
use crate::{BinaryOp, CastOp, ConstantKind, Context, Flags, Function, Inst, Operation, Type, TypeKind, Value};

/// Why a function has no constant value.
#[derive(Clone, Copy, Debug)]
pub enum Unfoldable {
    /// LLVM has no constant for what this instruction gives.
    Instruction(Inst),
    /// More elements than the budget would have to be spelled out.
    TooLarge,
    /// Expressions would nest deeper than [`limits::NESTING`].
    TooDeep,
}

/// What a function of one block and no parameters returns. At most `budget` elements are copied or spelled out.
pub fn evaluate(llvm: &Context, function: &Function, budget: u64) -> Result<Value, Unfoldable> {
    let mut uses = vec![0; function.local_count as usize];
    for operand in &function.operands {
        if let Value::Local { index, .. } = *operand {
            uses[index as usize] += 1;
        }
    }
    let locals = uses.iter().map(|_| Tree::from(Value::Poison(Type::VOID))).collect();
    let mut folder = Folder { locals, uses, ..Folder::new(llvm, budget) };
    for (index, instruction) in function.instructions.iter().enumerate() {
        let tree = folder.instruction(instruction, within(&function.operands, &instruction.operands));
        let tree = tree.ok_or(folder.passed_limit.unwrap_or(Unfoldable::Instruction(Inst(index as u32))))?;
        if instruction.operation == Operation::Ret {
            return if sharing::repeated_elements(llvm, tree.base) <= budget {
                Ok(tree.base)
            } else {
                Err(Unfoldable::TooLarge)
            };
        }
        folder.locals[instruction.local as usize] = tree;
    }
    Err(Unfoldable::Instruction(function.next_inst()))
}

/// An operand that LLVM needs to be a constant, if it is one or is computed from constants in a few steps.
pub fn constant_of(llvm: &Context, function: &Function, value: Value) -> Option<Value> {
    const STEPS: u64 = 1 << 12;
    Folder::new(llvm, STEPS * STEPS).trace(function, value, &mut (0..STEPS))
}

/// A constant with some of its parts replaced.
#[derive(Clone)]
struct Tree {
    base: Value,
    replaced: HashMap<u64, Tree>,
}

impl From<Value> for Tree {
    fn from(base: Value) -> Self {
        Self { base, replaced: HashMap::new() }
    }
}

impl Tree {
    fn size(&self) -> u64 {
        1 + self.replaced.values().map(Self::size).sum::<u64>()
    }
}

struct Folder<'a> {
    llvm: &'a Context,
    locals: Vec<Tree>,
    /// For each local, the uses that are still to come.
    uses: Vec<u32>,
    budget: u64,
    /// How deep each expression is that has been made.
    depths: HashMap<Value, u32>,
    passed_limit: Option<Unfoldable>,
}

impl<'a> Folder<'a> {
    fn new(llvm: &'a Context, budget: u64) -> Self {
        Self { llvm, locals: Vec::new(), uses: Vec::new(), budget, depths: HashMap::new(), passed_limit: None }
    }

    fn instruction(&mut self, instruction: &Instruction, operands: &[Value]) -> Option<Tree> {
        let (operation, ty) = (instruction.operation, instruction.ty);
        match (operation, operands) {
            (Operation::InsertValue, &[container, part, ref indices @ ..]) => self.insert(container, part, indices),
            (Operation::ExtractValue, &[container, ref indices @ ..]) => self.extract(container, indices),
            (Operation::InsertElement, &[vector, part, index]) if ty.part_count(self.llvm).is_some() => {
                match self.lane_index(index, ty)? {
                    Some(index) => self.insert(vector, part, &[Value::i64(index as i64)]),
                    None => Some(Value::Poison(ty).into()),
                }
            }
            _ => {
                let operands = operands.iter().map(|&operand| self.constant(operand)).collect::<Option<Vec<_>>>()?;
                self.fold(operation, instruction.flags, ty, &operands).map(Tree::from)
            }
        }
    }

    /// Evaluates just what `value` depends on.
    fn trace(&mut self, function: &Function, value: Value, steps: &mut std::ops::Range<u64>) -> Option<Value> {
        let Value::Local { index, .. } = value else { return Some(value) };
        steps.next()?;
        let place = function.instructions.binary_search_by_key(&index, |instruction| instruction.local).ok()?;
        let instruction = &function.instructions[place];
        let operands = within(&function.operands, &instruction.operands).iter();
        let operands = operands.map(|&operand| self.trace(function, operand, steps)).collect::<Option<Vec<_>>>()?;
        let tree = self.instruction(instruction, &operands)?;
        self.freeze(tree)
    }

    fn spend(&mut self, count: u64) -> Option<()> {
        if count > self.budget {
            self.passed_limit = Some(Unfoldable::TooLarge);
        }
        self.budget = self.budget.checked_sub(count)?;
        Some(())
    }

    fn take(&mut self, operand: Value) -> Option<Tree> {
        let Value::Local { index, .. } = operand else { return Some(operand.into()) };
        let index = index as usize;
        self.uses[index] -= 1;
        if self.uses[index] == 0 {
            return Some(std::mem::replace(&mut self.locals[index], operand.into()));
        }
        self.spend(self.locals[index].size())?;
        Some(self.locals[index].clone())
    }

    /// A tree is frozen once, and its other users share the constant.
    fn constant(&mut self, operand: Value) -> Option<Value> {
        let Some(index) = operand.local_index() else { return Some(operand) };
        self.uses[index] -= 1;
        let tree = std::mem::replace(&mut self.locals[index], operand.into());
        self.freeze(tree).inspect(|&frozen| self.locals[index] = frozen.into())
    }

    fn freeze(&mut self, Tree { base, mut replaced }: Tree) -> Option<Value> {
        if replaced.is_empty() {
            return Some(base);
        }
        let llvm = self.llvm;
        self.build(base.ty(), |folder, index| match replaced.remove(&index) {
            Some(part) => folder.freeze(part),
            None => base.part(llvm, index),
        })
    }

    /// The aggregate or fixed vector whose parts are these.
    fn build(&mut self, ty: Type, mut part: impl FnMut(&mut Self, u64) -> Option<Value>) -> Option<Value> {
        let count = ty.part_count(self.llvm)?;
        self.spend(count)?;
        Some(self.llvm.aggregate(ty, (0..count).map(|index| part(self, index)).collect::<Option<_>>()?))
    }

    fn insert(&mut self, container: Value, part: Value, indices: &[Value]) -> Option<Tree> {
        let (part, mut tree) = (self.constant(part)?, self.take(container)?);
        let mut place = &mut tree;
        for index in indices {
            let index = position(index)?;
            if !place.replaced.contains_key(&index) {
                place.replaced.insert(index, place.base.part(self.llvm, index)?.into());
            }
            place = place.replaced.get_mut(&index)?;
        }
        *place = part.into();
        Some(tree)
    }

    fn extract(&mut self, container: Value, mut indices: &[Value]) -> Option<Tree> {
        let constant = Tree::from(container);
        let mut tree = match container {
            Value::Local { index, .. } => {
                self.uses[index as usize] -= 1;
                &self.locals[index as usize]
            }
            _ => &constant,
        };
        while let Some(part) = indices.first().and_then(|index| tree.replaced.get(&position(index)?)) {
            (tree, indices) = (part, &indices[1..]);
        }
        if indices.is_empty() {
            let part = tree.clone();
            return self.spend(part.size()).map(|()| part);
        }
        indices.iter().try_fold(tree.base, |value, index| value.part(self.llvm, position(index)?)).map(Tree::from)
    }

    /// `Some(None)` if the index makes the result poison.
    fn lane_index(&mut self, index: Value, vector: Type) -> Option<Option<u64>> {
        let index = self.constant(index)?;
        if matches!(index, Value::Undef(_) | Value::Poison(_)) {
            return Some(None);
        }
        let index = u64::try_from(scalars::unsigned(self.llvm, index)?).ok();
        Some(index.filter(|&index| vector.part_count(self.llvm).is_none_or(|count| index < count)))
    }

    fn fold(&mut self, operation: Operation, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        let llvm = self.llvm;
        let value = match (operation, operands) {
            (Operation::Ret, &[value]) => Some(value),
            (Operation::Select, &[Value::Int(_, condition), yes, no]) => Some(if condition == 0 { no } else { yes }),
            (Operation::ExtractElement, &[vector, index]) => match self.lane_index(index, vector.ty()) {
                Some(None) => Some(Value::Poison(ty)),
                index => index.flatten().and_then(|index| vector.part(llvm, index)),
            },
            (Operation::ShuffleVector, &[first, second, mask]) => self.shuffle(ty, [first, second], mask),
            (Operation::GetElementPtr(_), [base, indices @ ..]) => {
                Some(*base).filter(|base| base.ty() == ty && indices.iter().all(|index| index.is_zero()))
            }
            (Operation::Cast(CastOp::Bitcast), &[value]) => scalars::bitcast(llvm, value, ty),
            _ if ty.is_vector(llvm) => self.lanewise(operation, flags, ty, operands),
            // Whoever completes the layout works out the offset, unless other arithmetic needs it now.
            (Operation::Cast(CastOp::PtrToInt), &[pointer]) if llvm.is_layout_open && is_offset(llvm, pointer) => None,
            _ if llvm.is_layout_open => {
                let operands: Vec<_> = operands.iter().map(|&operand| with_offset_known(llvm, operand)).collect();
                scalars::fold(llvm, operation, ty, &operands)
            }
            _ => scalars::fold(llvm, operation, ty, operands),
        };
        value.or_else(|| self.expression(operation, expression_flags(operation, flags)?, ty, operands))
    }

    fn expression(&mut self, operation: Operation, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        let depth = operands.iter().filter_map(|operand| self.depths.get(operand)).max().map_or(1, |inner| inner + 1);
        if depth > limits::NESTING {
            self.passed_limit = Some(Unfoldable::TooDeep);
        }
        if self.passed_limit.is_some() {
            return None;
        }
        let value = self.llvm.constant(ty, ConstantKind::Expression { operation, flags, operands: operands.into() });
        self.depths.insert(value, depth);
        Some(value)
    }

    fn lanewise(&mut self, operation: Operation, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        let llvm = self.llvm;
        let lane = |folder: &mut Self, index| {
            let lanes = operands.iter().map(|operand| operand.part(llvm, index)).collect::<Option<Vec<_>>>()?;
            folder.fold(operation, flags, ty.lane(llvm), &lanes)
        };
        match ty.kind(llvm) {
            // A scalable constant that has parts at all is the same in every lane.
            TypeKind::Vector { is_scalable: true, .. } => Some(llvm.splat(ty, lane(self, 0)?)),
            _ => self.build(ty, lane),
        }
    }

    fn shuffle(&mut self, ty: Type, sources: [Value; 2], mask: Value) -> Option<Value> {
        let llvm = self.llvm;
        let count = sources[0].ty().part_count(llvm)?;
        self.build(ty, |_, lane| match position(&mask.part(llvm, lane)?) {
            Some(index) => sources.get((index / count) as usize)?.part(llvm, index % count),
            None => Some(Value::Poison(ty.lane(llvm))),
        })
    }
}

fn is_offset(llvm: &Context, pointer: Value) -> bool {
    matches!(pointer.constant_kind(llvm), Some(ConstantKind::Expression { operation: Operation::GetElementPtr(_), .. }))
}

fn with_offset_known(llvm: &Context, value: Value) -> Value {
    match value.constant_kind(llvm) {
        Some(ConstantKind::Expression { operation: cast @ Operation::Cast(CastOp::PtrToInt), operands, .. }) => {
            scalars::fold(llvm, *cast, value.ty(), operands).unwrap_or(value)
        }
        _ => value,
    }
}

fn position(index: &Value) -> Option<u64> {
    match *index {
        Value::Int(_, index) => u64::try_from(index).ok(),
        _ => None,
    }
}

/// The flags that a constant expression keeps, if LLVM has one for the operation.
fn expression_flags(operation: Operation, flags: Flags) -> Option<Flags> {
    use {BinaryOp::*, CastOp::*, Operation::*};
    match operation {
        GetElementPtr(_) | Binary(Add | Sub | Xor) => Some(flags),
        Cast(Trunc | PtrToInt | IntToPtr | Bitcast | AddrSpaceCast) => Some(Flags::NONE),
        ExtractElement | InsertElement | ShuffleVector => Some(Flags::NONE),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds to an address so many times: the sum so far if it `doubles`, and else one.
    fn sum(count: u32, doubles: bool) -> Result<Value, Unfoldable> {
        let (llvm, mut function) = (&Context::new(Default::default()), Function::default());
        function.new_block([]);
        let address = llvm.function_address(llvm.symbol("f"));
        let mut sum = function.push(Operation::Cast(CastOp::PtrToInt), Flags::NONE, Type::I64, &[address]);
        for _ in 0..count {
            let more = if doubles { sum } else { Value::i64(1) };
            sum = function.push(Operation::Binary(BinaryOp::Add), Flags::NONE, Type::I64, &[sum, more]);
        }
        function.push(Operation::Ret, Flags::NONE, Type::VOID, &[sum]);
        evaluate(llvm, &function, limits::EXPANDED_ELEMENTS)
    }

    #[test]
    fn shared_parts_count_each_time_that_they_are_spelled() {
        assert!(sum(20, true).is_ok());
        assert!(matches!(sum(100, true), Err(Unfoldable::TooLarge)));
    }

    #[test]
    fn an_aggregate_that_doubles_is_refused_without_being_copied() {
        let (llvm, mut function) = (&Context::new(Default::default()), Function::default());
        function.new_block([]);
        let mut half = Value::i32(1);
        for _ in 0..40 {
            let ty = llvm.array_type(2, half.ty());
            let insert = |pair, index| function.push(Operation::InsertValue, Flags::NONE, ty, &[pair, half, index]);
            half = [0, 1].map(Value::i32).into_iter().fold(Value::Poison(ty), insert);
        }
        function.push(Operation::Ret, Flags::NONE, Type::VOID, &[half]);
        assert!(matches!(evaluate(llvm, &function, limits::EXPANDED_ELEMENTS), Err(Unfoldable::TooLarge)));
    }

    #[test]
    fn expressions_nest_only_so_deep() {
        assert!(sum(100, false).is_ok());
        assert!(matches!(sum(limits::NESTING, false), Err(Unfoldable::TooDeep)));
    }
}
