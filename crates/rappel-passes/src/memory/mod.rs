//! The passes on memory, and the table from which they learn what an op's `effects` leave unsaid.

mod classes;
mod families;
mod fold_aliases;
mod mem2reg;
mod scalrep;
mod sroa;
mod ssa;
mod standard;
mod views;

use rappel_core::prelude::*;

pub(crate) use self::fold_aliases::fold_memref_aliases;
pub(crate) use self::mem2reg::mem2reg;
pub(crate) use self::scalrep::replace_with_scalars;
pub(crate) use self::sroa::sroa;
use crate::facts::is_masked;
use crate::{Folded, Rewriter, Subscripts};

/// Which ops load, store, allocate and view memory, and where. [`Folds::memory`](crate::Folds::memory) is the table
/// that the passes go by.
#[derive(Default)]
pub struct MemoryOps {
    roles: OpTable<Role>,
    merges: OpTable<fn(&mut Rewriter) -> Folded>,
}

/// The position of a part within the parts of something, outermost first.
pub type Path = SmallVec<[i64; 4]>;

/// Turns indices into a view into indices into its source, or gives `None`. The access also runs along as many of the
/// last dimensions as the number says, and those must be the source's last ones.
pub type Reindex = fn(&mut Rewriter, Op, &mut Subscripts, usize) -> Option<()>;

#[derive(Clone, Copy)]
enum Role {
    Load(Address),
    /// With the group of the value.
    Store(Address, usize),
    Access(Address),
    Slot(SlotKind),
    Part(fn(OpRef) -> Option<(Type, Path)>),
    View(Reindex),
    Marker,
    Variable(fn(&mut Rewriter, Op, Value) -> Result<()>),
    Watch,
}

impl MemoryOps {
    /// The op's one result is what lies at the address, and it does nothing else.
    pub fn load(&mut self, address: Address) {
        self.roles.insert(address.def, Role::Load(address));
    }

    /// The op puts the operand called `value` at the address, and does nothing else.
    pub fn store(&mut self, value: &str, address: Address) {
        self.roles.insert(address.def, Role::Store(address, group_named(address.def, value)));
    }

    /// The op does something else at the address, and uses its buffer for nothing more.
    pub fn access(&mut self, address: Address) {
        self.roles.insert(address.def, Role::Access(address));
    }

    /// The op's one result is a new variable on the stack.
    pub fn slot(&mut self, def: &OpDef, kind: SlotKind) {
        self.roles.insert(def, Role::Slot(kind));
    }

    /// The op gives the address of a part of what its first operand points to. `path` gives the type that it takes
    /// that for, and the part's position, if that is constant.
    pub fn part(&mut self, def: &OpDef, path: fn(OpRef) -> Option<(Type, Path)>) {
        self.roles.insert(def, Role::Part(path));
    }

    /// The op gives a view of its first operand, with the same elements at other indices.
    pub fn view(&mut self, def: &OpDef, reindex: Reindex) {
        self.roles.insert(def, Role::View(reindex));
    }

    /// `merge` makes the op in hand, a view of a view, a view of that one's source.
    pub fn merge(&mut self, def: &OpDef, merge: fn(&mut Rewriter) -> Folded) {
        self.merges.insert(def, merge);
    }

    /// The op has no result and only makes a promise about a slot, so that it goes when the slot does.
    pub fn marker(&mut self, def: &OpDef) {
        self.roles.insert(def, Role::Marker);
    }

    /// The op tells a debugger that a variable lies in a slot. `describe` builds what tells it a value instead.
    pub fn variable(&mut self, def: &OpDef, describe: fn(&mut Rewriter, Op, Value) -> Result<()>) {
        self.roles.insert(def, Role::Variable(describe));
    }

    /// The op only shows its operand to a debugger, which does not keep a slot in memory.
    pub fn watch(&mut self, def: &OpDef) {
        self.roles.insert(def, Role::Watch);
    }

    /// The type of all that a slot holds.
    pub(crate) fn contents(&self, slot: OpRef) -> Option<Type> {
        if let Role::Slot(kind) = self.role(slot)? { (kind.contents)(slot) } else { None }
    }

    fn role(&self, op: OpRef) -> Option<&Role> {
        self.roles.get(op.def())
    }

    /// The ops whose role passes a test, in order.
    fn find(&self, body: &Body, test: impl Fn(&Role) -> bool) -> Vec<Op> {
        let mut found = Vec::new();
        body.walk(Body::ROOT, &mut |op| {
            if self.roles.get(body.def(op)).is_some_and(&test) {
                found.push(op);
            }
        });
        found
    }

    /// What a load or a store moves, unless it is volatile, atomic or masked.
    fn transfer(&self, op: OpRef) -> Option<Transfer> {
        let (address, effect, value) = match *self.role(op)? {
            Role::Load(address) => (address, Effect::Read, op.body.results(op.id).next()?),
            Role::Store(address, group) => (address, Effect::Write, *op.parts().operand_group(group).first()?),
            _ => return None,
        };
        let is_plain = op.own_effects() == effect.into() && !is_masked(op);
        is_plain.then_some(Transfer { address, value, is_store: effect == Effect::Write })
    }

    /// As [`MemoryOps::transfer`], if it moves one element and the operand at `position` is where.
    fn element_transfer(&self, op: OpRef, position: usize) -> Option<Transfer> {
        self.transfer(op).filter(|it| it.address.position(op) == position && (it.address.reach)(op) == Some(0))
    }
}

#[derive(Clone, Copy)]
struct Transfer {
    address: Address,
    /// The load's result, or what is stored.
    value: Value,
    is_store: bool,
}

/// How to work with the variables that one kind of op makes.
#[derive(Clone, Copy)]
pub struct SlotKind {
    /// The type of all that the op allocates, if that is known.
    pub contents: fn(OpRef) -> Option<Type>,
    /// The type of one part of such a type, if it has that part. Parts do not overlap, and part 0 lies at the start.
    pub part: fn(&Context, Type, i64) -> Option<Type>,
    /// Builds a slot for one value of a type, in place of part of the given op's.
    pub allocate: fn(&mut Rewriter, Op, Type) -> Result<Value>,
    /// Builds what a load gives before anything is stored.
    pub undefined: fn(&mut Rewriter, Type) -> Result<Value>,
    /// Builds a number's bits as another type of the same width, for a slot that is accessed as both.
    pub reinterpret: fn(&mut Rewriter, Value, Type) -> Result<Value>,
}

/// Whether two types are the same, or are numbers that fill the same bytes.
fn have_same_bits(ctx: &Context, a: Type, b: Type) -> bool {
    let width = |ty: Type| ty.is_scalar(ctx).then(|| ty.bit_width(ctx)).flatten().filter(|&bits| bits <= 64);
    a == b || width(a).is_some_and(|bits| width(b) == Some(bits))
}

/// Which of an op's fields say where it reads or writes: `Address::new(Load::DEF, "memref").indexed_by("indices")`.
/// Naming a field that the op does not have is a panic.
#[derive(Clone, Copy)]
pub struct Address {
    def: &'static OpDef,
    buffer: usize,
    indices: Option<usize>,
    map: Option<usize>,
    permutation: Option<usize>,
    reach: fn(OpRef) -> Option<usize>,
}

impl Address {
    /// One element, at the memref or pointer called `buffer`.
    pub fn new(def: &'static OpDef, buffer: &str) -> Self {
        let buffer = group_named(def, buffer);
        Self { def, buffer, indices: None, map: None, permutation: None, reach: |_| Some(0) }
    }

    /// A list of operands gives the indices.
    pub fn indexed_by(self, indices: &str) -> Self {
        Self { indices: Some(group_named(self.def, indices)), ..self }
    }

    /// The indices are the results of this attribute, an affine map of those operands.
    pub fn mapped_by(self, map: &str) -> Self {
        Self { map: Some(attr_named(self.def, map)), ..self }
    }

    /// This attribute is an affine map with a dimension for each of the memref's.
    pub fn permuted_by(self, map: &str) -> Self {
        Self { permutation: Some(attr_named(self.def, map)), ..self }
    }

    /// From its first element, the access runs along as many of the memref's last dimensions as `reach` gives. It
    /// gives `None` if the op depends on the memref's sizes.
    pub fn reaching(self, reach: fn(OpRef) -> Option<usize>) -> Self {
        Self { reach, ..self }
    }

    fn position(&self, op: OpRef) -> usize {
        op.parts().operand_range(self.buffer).start
    }

    fn buffer(&self, op: OpRef) -> Value {
        op.operands()[self.position(op)]
    }

    fn inputs<'a>(&self, op: OpRef<'a>) -> &'a [Value] {
        self.indices.map_or(&[], |group| op.parts().operand_group(group))
    }

    fn map<'a>(&self, op: OpRef<'a>) -> Option<AffineMap<'a>> {
        op.props()[self.map?]?.as_affine_map(op.ctx)
    }

    fn constant_indices(&self, rw: &Rewriter, op: Op) -> Option<Path> {
        let inputs = self.inputs(rw.at(op));
        let Some(map) = self.map(rw.at(op)) else { return inputs.iter().map(|&index| rw.known_int(index)).collect() };
        map.results.iter().map(|&index| crate::folds::evaluate(rw, index, map.dims, inputs)).collect()
    }

    /// Makes the op access another buffer. `map` counts only for an op that has one.
    fn redirect(&self, rw: &mut Rewriter, op: Op, buffer: Value, map: AffineMap, inputs: &[Value]) {
        rw.change_groups(op, |group, values| match group {
            _ if group == self.buffer => *values = smallvec![buffer],
            _ if Some(group) == self.indices => *values = inputs.into(),
            _ => {}
        });
        if let Some((index, map)) = self.map.map(|index| (index, map.intern(rw.ctx))) {
            rw.change(op, |state| state.props[index] = Some(map));
        }
    }
}

fn group_named(def: &OpDef, name: &str) -> usize {
    let group = def.operands.iter().position(|group| group.name == name);
    group.unwrap_or_else(|| panic!("`{}` has no operand called `{name}`", def.name))
}

fn attr_named(def: &OpDef, name: &str) -> usize {
    def.attr_index(name.as_bytes()).unwrap_or_else(|| panic!("`{}` has no attribute called `{name}`", def.name))
}
