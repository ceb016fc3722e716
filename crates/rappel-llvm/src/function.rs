//! A function, in flat vectors that the next function reuses.
//!
//! Phis are kept as a table for each block, with a row for each edge into it.

use std::num::NonZeroU32;
use std::ops::Range;

use crate::{
    Attributes, CallSite, Convention, Flags, GlobalHeader, Location, Node, Operation, Str, Symbol, TailCall, Type,
    Value,
};

/// A definition, or a declaration if it has no blocks.
#[derive(Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Function {
    pub header: GlobalHeader,
    pub result: Type,
    pub result_attributes: Attributes,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub convention: Convention,
    pub attributes: Attributes,
    pub garbage_collector: Option<Str>,
    pub personality: Option<Value>,
    /// The block that new instructions are appended to.
    pub position: Block,
    /// The debug location that new instructions get.
    pub location: Option<Location>,
    id: u32,
    pub(crate) local_count: u32,
    pub(crate) blocks: Vec<BlockData>,
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) operands: Vec<Value>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) phi_locations: Vec<Option<Location>>,
    locations: Vec<Location>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) calls: Vec<CallShape>,
    pub(crate) argument_attributes: Vec<Attributes>,
    /// Each bundle's tag and number of operands.
    pub(crate) bundles: Vec<(Str, u32)>,
}

/// A function's parameter.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Parameter {
    pub ty: Type,
    pub attributes: Attributes,
}

/// Blocks are written in the order that they were made. The default is the entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Block(pub(crate) u32);

/// Instructions are numbered in the order that they were made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Inst(pub u32);

/// A `call`, or an `invoke` if it has `destinations`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Call<'a> {
    pub callee: Value,
    pub arguments: &'a [Value],
    pub result: Type,
    /// The callee's type, if that is variadic.
    pub variadic: Option<Type>,
    pub flags: Flags,
    pub convention: Convention,
    pub tail: TailCall,
    pub attributes: Attributes,
    pub result_attributes: Attributes,
    /// May be shorter than the arguments.
    pub argument_attributes: &'a [Attributes],
    pub bundles: &'a [(Str, Vec<Value>)],
    /// The normal block and the landing pad.
    pub destinations: Option<[Block; 2]>,
}

/// The next item of a list within a vector: its index plus one.
pub(crate) type Link = Option<NonZeroU32>;

#[derive(Default)]
pub(crate) struct BlockData {
    pub first: Link,
    pub last: Link,
    /// The phis' own values, among the operands.
    pub phis: Range<u32>,
    /// Empty, or one for each phi.
    pub phi_locations: Range<u32>,
    pub first_edge: Link,
    last_edge: Link,
    pub tag: Option<u32>,
}

pub(crate) struct Instruction {
    pub operation: Operation,
    pub flags: Flags,
    pub ty: Type,
    /// The index of the result among the locals.
    pub local: u32,
    pub operands: Range<u32>,
    location: Link,
    pub attachments: Link,
    pub next: Link,
}

pub(crate) struct Edge {
    pub from: Block,
    /// Where the value for the first phi is among the operands.
    pub values: u32,
    pub next: Link,
}

pub(crate) struct Attachment {
    pub kind: &'static str,
    pub node: Node,
    pub next: Link,
}

/// The operands of a call are the callee, the arguments, then those of the bundles.
pub(crate) struct CallShape {
    pub variadic: Option<Type>,
    pub argument_count: u32,
    pub argument_attributes: Range<u32>,
    pub bundles: Range<u32>,
    pub destinations: Option<[Block; 2]>,
}

impl<'a> Call<'a> {
    /// A plain call. Start from this, since fields may be added.
    pub fn new(callee: Value, arguments: &'a [Value], result: Type) -> Self {
        Self {
            callee,
            arguments,
            result,
            variadic: None,
            flags: Flags::NONE,
            convention: Convention::default(),
            tail: TailCall::None,
            attributes: Attributes::NONE,
            result_attributes: Attributes::NONE,
            argument_attributes: &[],
            bundles: &[],
            destinations: None,
        }
    }
}

impl Function {
    /// Starts over as a declaration with no parameters. `id` tells its locals from those of other functions.
    pub fn reset(&mut self, id: u32, name: Symbol, result: Type) {
        fn emptied<T>(items: &mut Vec<T>) -> Vec<T> {
            items.clear();
            std::mem::take(items)
        }
        *self = Self {
            header: GlobalHeader::named(name),
            id,
            result,
            parameters: emptied(&mut self.parameters),
            blocks: emptied(&mut self.blocks),
            instructions: emptied(&mut self.instructions),
            operands: emptied(&mut self.operands),
            edges: emptied(&mut self.edges),
            phi_locations: emptied(&mut self.phi_locations),
            locations: emptied(&mut self.locations),
            attachments: emptied(&mut self.attachments),
            calls: emptied(&mut self.calls),
            argument_attributes: emptied(&mut self.argument_attributes),
            bundles: emptied(&mut self.bundles),
            ..Self::default()
        };
    }

    /// What tells its locals from those of other functions.
    #[inline]
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Gets the memory for so many short instructions.
    pub fn make_room(&mut self, instructions: usize) {
        touch(&mut self.instructions, instructions);
        touch(&mut self.operands, 2 * instructions);
    }

    /// Whether it has blocks.
    pub fn is_definition(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Parameters are added before anything else.
    pub fn add_parameter(&mut self, ty: Type, attributes: Attributes) -> Value {
        self.parameters.push(Parameter { ty, attributes });
        self.new_local(ty)
    }

    /// The value of the parameter with this index.
    pub fn parameter(&self, index: usize) -> Value {
        Value::Local { ty: self.parameters[index].ty, function: self.id, index: index as u32 }
    }

    /// Makes a block with a phi of each type.
    pub fn new_block(&mut self, phis: impl IntoIterator<Item = Type>) -> Block {
        let start = self.operands.len() as u32;
        for ty in phis {
            let phi = self.new_local(ty);
            self.operands.push(phi);
        }
        self.blocks.push(BlockData { phis: start..self.operands.len() as u32, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    /// The values of the block's phis.
    pub fn phis(&self, block: Block) -> &[Value] {
        within(&self.operands, &self.blocks[block.0 as usize].phis)
    }

    /// Goes on in `block`.
    pub fn enter(&mut self, block: Block) {
        self.position = block;
    }

    /// Gives each phi of the current block its debug location.
    pub fn locate_phis(&mut self, locations: &[Option<Location>]) {
        self.blocks[self.position.0 as usize].phi_locations =
            append(&mut self.phi_locations, locations.iter().copied());
    }

    /// The block for the current block's terminator to name, so as to reach `target` with a value for each phi.
    ///
    /// A phi has one value for each predecessor, so a second edge to one target goes through a block of its own.
    pub fn edge_to(&mut self, target: Block, values: &[Value]) -> Block {
        if values.is_empty() {
            return target;
        }
        let last = self.blocks[target.0 as usize].last_edge;
        if last.is_none_or(|last| at(&self.edges, last).from != self.position) {
            self.add_incoming(target, self.position, values);
            return target;
        }
        let (position, detour) = (self.position, self.new_block([]));
        self.position = detour;
        self.push(Operation::Br, Flags::NONE, Type::VOID, &[Value::Block(target)]);
        self.position = position;
        // The current block's edge stays last, for a third edge to find.
        self.edges.push(Edge { from: detour, values: self.operands.len() as u32, next: None });
        self.operands.extend_from_slice(values);
        let link = last_link(&self.edges);
        at_mut(&mut self.edges, link).next = self.blocks[target.0 as usize].first_edge.replace(link);
        detour
    }

    /// Gives each phi of `target` its value for one edge from `from`.
    pub fn add_incoming(&mut self, target: Block, from: Block, values: &[Value]) {
        self.edges.push(Edge { from, values: self.operands.len() as u32, next: None });
        self.operands.extend_from_slice(values);
        let (link, block) = (last_link(&self.edges), &mut self.blocks[target.0 as usize]);
        match block.last_edge.replace(link) {
            Some(previous) => at_mut(&mut self.edges, previous).next = Some(link),
            None => block.first_edge = Some(link),
        }
    }

    /// Ends the current block with a branch.
    pub fn jump(&mut self, target: Block, values: &[Value]) {
        let target = self.edge_to(target, values);
        self.push(Operation::Br, Flags::NONE, Type::VOID, &[Value::Block(target)]);
    }

    /// Lets a block address find the current block. A block has one tag, so a second starts a new block.
    pub fn tag_block(&mut self, tag: u32) {
        if self.blocks[self.position.0 as usize].tag.is_some() {
            let rest = self.new_block([]);
            self.jump(rest, &[]);
            self.position = rest;
        }
        self.blocks[self.position.0 as usize].tag = Some(tag);
    }

    /// Appends an instruction to the current block. `ty` is the type of its result, or void.
    #[inline]
    pub fn push(&mut self, operation: Operation, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let (link, result) = self.create(operation, flags, ty, operands);
        let block = &mut self.blocks[self.position.0 as usize];
        match block.last.replace(link) {
            Some(previous) => at_mut(&mut self.instructions, previous).next = Some(link),
            None => block.first = Some(link),
        }
        result
    }

    /// Puts an instruction, such as an `alloca`, first in `block`.
    pub fn prepend(&mut self, block: Block, operation: Operation, ty: Type, operands: &[Value]) -> Value {
        let (link, result) = self.create(operation, Flags::NONE, ty, operands);
        let block = &mut self.blocks[block.0 as usize];
        at_mut(&mut self.instructions, link).next = block.first.replace(link);
        block.last.get_or_insert(link);
        result
    }

    /// Appends a call, and gives its result.
    pub fn call(&mut self, call: Call) -> Value {
        let Call { attributes, result_attributes, convention, tail, .. } = call;
        let site = CallSite { attributes, result_attributes, convention, tail, shape: self.calls.len() as u32 };
        let bundles = call.bundles.iter().map(|(tag, operands)| (*tag, operands.len() as u32));
        self.calls.push(CallShape {
            variadic: call.variadic,
            argument_count: call.arguments.len() as u32,
            argument_attributes: append(&mut self.argument_attributes, call.argument_attributes.iter().copied()),
            bundles: append(&mut self.bundles, bundles),
            destinations: call.destinations,
        });
        let result = self.push(Operation::Call(site), call.flags, call.result, &[call.callee]);
        self.operands.extend_from_slice(call.arguments);
        self.operands.extend(call.bundles.iter().flat_map(|bundle| &bundle.1));
        let last = self.instructions.len() - 1;
        self.instructions[last].operands.end = self.operands.len() as u32;
        result
    }

    /// The number that the next instruction will have.
    pub fn next_inst(&self) -> Inst {
        Inst(self.instructions.len() as u32)
    }

    /// The instruction that was made last.
    pub fn last_inst(&self) -> Option<Inst> {
        self.next_inst().0.checked_sub(1).map(Inst)
    }

    /// For changing a call's attributes, say, or an access's alignment.
    pub fn operation_mut(&mut self, inst: Inst) -> &mut Operation {
        &mut self.instructions[inst.0 as usize].operation
    }

    /// Attaches `!kind node` to an instruction. `kind` is an identifier, such as `llvm.loop`.
    pub fn attach(&mut self, inst: Inst, kind: &'static str, node: Node) {
        let first = &mut self.instructions[inst.0 as usize].attachments;
        self.attachments.push(Attachment { kind, node, next: *first });
        *first = Some(last_link(&self.attachments));
    }

    /// The instructions of a block, in order.
    pub(crate) fn instructions_of(&self, block: &BlockData) -> impl Iterator<Item = &Instruction> {
        chain(&self.instructions, block.first, |instruction| instruction.next)
    }

    #[inline]
    pub(crate) fn location_of(&self, instruction: &Instruction) -> Option<Location> {
        instruction.location.map(|link| self.locations[link.get() as usize - 1])
    }

    fn keep(&mut self, location: Location) -> NonZeroU32 {
        self.locations.push(location);
        last_link(&self.locations)
    }

    #[inline]
    fn create(&mut self, operation: Operation, flags: Flags, ty: Type, operands: &[Value]) -> (NonZeroU32, Value) {
        let (local, location) = (self.local_count, self.location.map(|location| self.keep(location)));
        // For so few, a call to `memcpy` costs more than pushing.
        let operands = match *operands {
            [only] => append(&mut self.operands, [only].into_iter()),
            [lhs, rhs] => append(&mut self.operands, [lhs, rhs].into_iter()),
            _ => append(&mut self.operands, operands.iter().copied()),
        };
        self.instructions.push(Instruction {
            operation,
            flags,
            ty,
            local,
            operands,
            location,
            attachments: None,
            next: None,
        });
        (last_link(&self.instructions), self.new_local(ty))
    }

    #[inline]
    fn new_local(&mut self, ty: Type) -> Value {
        self.local_count += 1;
        Value::Local { ty, function: self.id, index: self.local_count - 1 }
    }
}

/// Makes the system hand over the pages for `count` more items now.
pub(crate) fn touch<T>(items: &mut Vec<T>, count: usize) {
    items.reserve(count);
    let pages = items.spare_capacity_mut()[..count].iter_mut().step_by(4096 / size_of::<T>());
    pages.for_each(|item| *std::hint::black_box(item) = std::mem::MaybeUninit::zeroed());
}

#[inline]
fn append<T>(pool: &mut Vec<T>, items: impl Iterator<Item = T>) -> Range<u32> {
    let start = pool.len() as u32;
    pool.extend(items);
    start..pool.len() as u32
}

#[inline]
pub(crate) fn within<'a, T>(pool: &'a [T], range: &Range<u32>) -> &'a [T] {
    &pool[range.start as usize..range.end as usize]
}

#[inline]
pub(crate) fn chain<T>(pool: &[T], first: Link, next: impl Fn(&T) -> Link) -> impl Iterator<Item = &T> {
    std::iter::successors(first.map(|link| at(pool, link)), move |item| next(item).map(|link| at(pool, link)))
}

fn last_link<T>(pool: &[T]) -> NonZeroU32 {
    NonZeroU32::new(pool.len() as u32).expect("an item has just been added")
}

fn at<T>(pool: &[T], link: NonZeroU32) -> &T {
    &pool[link.get() as usize - 1]
}

fn at_mut<T>(pool: &mut [T], link: NonZeroU32) -> &mut T {
    &mut pool[link.get() as usize - 1]
}
