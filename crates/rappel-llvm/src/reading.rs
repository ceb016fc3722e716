//! Reading a function, as a [`Sink`](crate::Sink) does.
//!
//! Blocks and locals are numbered densely, so that a reader can keep what it knows of them in vectors.

use crate::function::{CallShape, Instruction, chain, within};
use crate::{Attributes, Block, CallSite, Flags, Function, Inst, Location, Node, Operation, Str, Type, Value};

/// An instruction of a function.
#[derive(Clone, Copy)]
pub struct InstRef<'a> {
    function: &'a Function,
    /// Its number in the function.
    pub id: Inst,
}

/// A `call` or an `invoke` of a function.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct CallRef<'a> {
    /// A symbol, inline assembly, or any other address.
    pub callee: Value,
    /// Without the operands of bundles.
    pub arguments: &'a [Value],
    /// The convention and the attributes of the call and of its result.
    pub site: CallSite,
    /// The callee's type, if that is variadic.
    pub variadic: Option<Type>,
    /// Of an `invoke`: the normal block and the landing pad.
    pub destinations: Option<[Block; 2]>,
    argument_attributes: &'a [Attributes],
    bundles: &'a [(Str, u32)],
    bundled: &'a [Value],
}

impl Block {
    /// Below [`Function::block_count`]. The entry is 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Value {
    /// Of a parameter, a phi or a result: its number, which is below [`Function::local_count`].
    pub fn local_index(self) -> Option<usize> {
        if let Self::Local { index, .. } = self { Some(index as usize) } else { None }
    }
}

impl Function {
    /// How many blocks it has.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// A bound on [`Value::local_index`]. The parameters come first.
    pub fn local_count(&self) -> usize {
        self.local_count as usize
    }

    /// The entry first, and the others in no particular order. Nothing need reach them.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// The tag by which a [block address](crate::ConstantKind::BlockAddress) names the block.
    pub fn tag(&self, block: Block) -> Option<u32> {
        self.blocks[block.index()].tag
    }

    /// For each edge into a block that has [phis](Function::phis): where it comes from, and a value for each phi.
    pub fn incoming(&self, block: Block) -> impl Iterator<Item = (Block, &[Value])> {
        let count = self.phis(block).len();
        chain(&self.edges, self.blocks[block.index()].first_edge, |edge| edge.next)
            .map(move |edge| (edge.from, &self.operands[edge.values as usize..][..count]))
    }

    /// The instructions of a block in order, without its phis.
    pub fn instructions(&self, block: Block) -> impl Iterator<Item = InstRef<'_>> {
        let at = |link: std::num::NonZeroU32| self.instruction(Inst(link.get() - 1));
        std::iter::successors(self.blocks[block.index()].first.map(at), move |inst| inst.data().next.map(at))
    }

    /// The instruction that has this number.
    pub fn instruction(&self, id: Inst) -> InstRef<'_> {
        InstRef { function: self, id }
    }

    /// The blocks that the last instruction of `block` may go to, each as often as it names them.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let last = self.blocks[block.index()].last.map(|link| self.instruction(Inst(link.get() - 1)));
        let named = last.map_or(&[][..], InstRef::operands).iter();
        let named = named.filter_map(|operand| if let Value::Block(block) = *operand { Some(block) } else { None });
        named.chain(last.and_then(|last| last.call()?.destinations).into_iter().flatten())
    }
}

impl<'a> InstRef<'a> {
    #[inline]
    fn data(self) -> &'a Instruction {
        &self.function.instructions[self.id.0 as usize]
    }

    /// What it does.
    #[inline]
    pub fn operation(self) -> Operation {
        self.data().operation
    }

    /// The keywords that follow its name.
    #[inline]
    pub fn flags(self) -> Flags {
        self.data().flags
    }

    /// In the order that [`Operation`] gives. Those of a call are the callee, the arguments, then those of the bundles.
    #[inline]
    pub fn operands(self) -> &'a [Value] {
        within(&self.function.operands, &self.data().operands)
    }

    /// `None` if it gives no value.
    #[inline]
    pub fn result(self) -> Option<Value> {
        let &Instruction { ty, local: index, .. } = self.data();
        (ty != Type::VOID).then_some(Value::Local { ty, function: self.function.id(), index })
    }

    /// Its line and column in the source.
    #[inline]
    pub fn location(self) -> Option<Location> {
        self.function.location_of(self.data())
    }

    /// The node that is [attached](Function::attach) under this kind.
    pub fn attachment(self, kind: &str) -> Option<Node> {
        let mut attachments = chain(&self.function.attachments, self.data().attachments, |attachment| attachment.next);
        attachments.find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// `None` unless it is a `call` or an `invoke`.
    pub fn call(self) -> Option<CallRef<'a>> {
        let (Operation::Call(site), [callee, rest @ ..]) = (self.operation(), self.operands()) else { return None };
        let shape @ &CallShape { variadic, destinations, .. } = &self.function.calls[site.shape as usize];
        let (arguments, bundled) = rest.split_at(shape.argument_count as usize);
        Some(CallRef {
            callee: *callee,
            arguments,
            site,
            variadic,
            destinations,
            argument_attributes: within(&self.function.argument_attributes, &shape.argument_attributes),
            bundles: within(&self.function.bundles, &shape.bundles),
            bundled,
        })
    }
}

impl<'a> CallRef<'a> {
    /// The attributes of the argument with this index.
    pub fn argument_attributes(&self, index: usize) -> Attributes {
        self.argument_attributes.get(index).copied().unwrap_or_default()
    }

    /// Each operand bundle's tag and operands.
    pub fn bundles(&self) -> impl Iterator<Item = (Str, &'a [Value])> + use<'a> {
        let mut rest = self.bundled;
        self.bundles.iter().map(move |&(tag, count)| (tag, rest.split_off(..count as usize).unwrap_or_default()))
    }
}
