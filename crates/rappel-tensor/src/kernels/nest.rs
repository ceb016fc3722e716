//! What a kernel computes: loops, a graph of scalar values, and stores, all on flat buffers.
//!
//! A reshape, a transpose, a slice or a broadcast is only a different index here. Loops may run in any order, but
//! the reductions keep theirs among themselves unless each accumulator has a [combiner](Accumulator::combiner).

use std::hash::{DefaultHasher, Hash, Hasher};

use rappel_core::prelude::*;

use super::form::{Form, LoopSet, Symbol, each};
use super::polynomials::approximates;

/// With two more for blocking, the loops leave room in a [`LoopSet`] for the two marks below.
pub const MOST_LOOPS: usize = 16;
/// Marks a node that needs what an accumulator holds during the reduction.
pub const DURING: LoopSet = 1 << 30;
/// Marks a node that needs what an accumulator holds after it.
pub const AFTER: LoopSet = 1 << 31;

/// Roughly the instructions of an `exp` or its like.
const POLYNOMIAL_WEIGHT: usize = 16;

/// A node's place in its nest. It comes after its operands.
pub type Id = usize;

#[derive(Clone, Default)]
pub struct Nest {
    pub loops: Vec<Loop>,
    pub nodes: Vec<Node>,
    pub accumulators: Vec<Accumulator>,
    pub stores: Vec<Store>,
}

#[derive(Clone, PartialEq, Hash)]
pub struct Loop {
    /// It has one term.
    pub size: Form,
    pub is_reduction: bool,
}

/// An `index` is an `i64` here.
#[derive(Clone, PartialEq)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    pub operands: SmallVec<[Id; 3]>,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Number(Attr),
    Scalar(Symbol),
    Index(Form),
    Load(Place),
    /// A load whose index has the operand added to it.
    Gather(Place),
    /// A load where all the guards hold, and the operand elsewhere.
    Padded(Place, Vec<Guard>),
    /// An op of `arith` or `math`, with its attributes.
    Op {
        def: &'static OpDef,
        props: Vec<Option<Attr>>,
        may_trap: bool,
    },
    /// What an accumulator holds so far.
    Carried(usize),
    /// What an accumulator holds in the end.
    Total(usize),
}

#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub struct Place {
    pub buffer: usize,
    pub index: Form,
}

/// Holds if `0 <= index < size`.
#[derive(Clone, PartialEq, Hash)]
pub struct Guard {
    pub index: Form,
    pub size: Form,
}

#[derive(Clone, Copy)]
pub struct Accumulator {
    pub start: Id,
    pub next: Id,
    /// The op that takes in each term, if the terms may come in any order.
    pub combiner: Option<&'static OpDef>,
}

#[derive(Clone, Hash)]
pub struct Store {
    pub place: Place,
    pub value: Id,
    /// Whether it is made on each turn of the reduction, and not after that.
    pub is_inner: bool,
}

impl Loop {
    pub fn parallel(size: Form) -> Self {
        Self { size, is_reduction: false }
    }

    pub fn reduction(size: Form) -> Self {
        Self { size, is_reduction: true }
    }
}

impl Store {
    /// One that is made after the reduction, if there is any.
    pub fn outer(place: Place, value: Id) -> Self {
        Self { place, value, is_inner: false }
    }
}

impl Node {
    pub fn leaf(kind: Kind, ty: Type) -> Self {
        Self { kind, ty, operands: default() }
    }

    pub fn load(place: Place, ty: Type) -> Self {
        Self::leaf(Kind::Load(place), ty)
    }

    pub fn op(def: &'static OpDef, ty: Type, operands: &[Id]) -> Self {
        let props = OpState::new(def, Loc::UNKNOWN).props.to_vec();
        Self { kind: Kind::Op { def, props, may_trap: false }, ty, operands: operands.into() }
    }

    pub fn def(&self) -> Option<&'static OpDef> {
        if let Kind::Op { def, .. } = self.kind { Some(def) } else { None }
    }

    pub fn place(&self) -> Option<&Place> {
        let (Kind::Load(place) | Kind::Gather(place) | Kind::Padded(place, _)) = &self.kind else { return None };
        Some(place)
    }

    pub fn reads(&self, buffer: usize) -> bool {
        self.place().is_some_and(|place| place.buffer == buffer)
    }

    fn place_mut(&mut self) -> Option<&mut Place> {
        let (Kind::Load(place) | Kind::Gather(place) | Kind::Padded(place, _)) = &mut self.kind else { return None };
        Some(place)
    }

    pub fn guards(&self) -> &[Guard] {
        if let Kind::Padded(_, guards) = &self.kind { guards } else { &[] }
    }

    /// Whether it may not be worked out for a turn that the loops do not make.
    pub fn may_trap(&self) -> bool {
        matches!(self.kind, Kind::Gather(_) | Kind::Op { may_trap: true, .. })
    }

    fn indices(&self) -> impl Iterator<Item = &Form> {
        let own = if let Kind::Index(index) = &self.kind { Some(index) } else { self.place().map(|at| &at.index) };
        own.into_iter().chain(self.guards().iter().map(|guard| &guard.index))
    }

    fn change_forms(&mut self, change: &mut impl FnMut(&mut Form)) {
        if let Kind::Index(index) = &mut self.kind {
            change(index);
        } else if let Kind::Padded(_, guards) = &mut self.kind {
            guards.iter_mut().flat_map(|guard| [&mut guard.index, &mut guard.size]).for_each(&mut *change);
        }
        self.place_mut().into_iter().for_each(|place| change(&mut place.index));
    }
}

impl Nest {
    /// Adds a node, unless there is an equal one.
    pub fn add(&mut self, node: Node) -> Id {
        position_or_push(&mut self.nodes, node)
    }

    pub fn all_loops(&self) -> LoopSet {
        (1 << self.loops.len()) - 1
    }

    pub fn loops_where(&self, test: impl Fn(usize) -> bool) -> LoopSet {
        (0..self.loops.len()).filter(|&of| test(of)).fold(0, |set, of| set | 1 << of)
    }

    pub fn reductions(&self) -> LoopSet {
        self.loops_where(|of| self.loops[of].is_reduction)
    }

    pub fn parallels(&self) -> LoopSet {
        self.all_loops() & !self.reductions()
    }

    pub fn sizes(&self, loops: LoopSet) -> impl Iterator<Item = &Form> {
        each(loops).map(|of| &self.loops[of].size)
    }

    /// How many points these loops have.
    pub fn count(&self, loops: LoopSet) -> Form {
        Form::product(self.sizes(loops))
    }

    /// As [`Nest::count`], roughly, but with no overflow.
    pub fn estimate(&self, loops: LoopSet) -> f64 {
        self.sizes(loops).map(Form::estimate).product()
    }

    /// The index into a dense buffer with a dimension for each of these loops.
    pub fn dense_index(&self, order: &[usize]) -> Form {
        Form::flat(order.iter().map(|&of| (Form::counter(of), &self.loops[of].size)))
    }

    /// As [`Nest::dense_index`], for these loops in their own order.
    pub fn row_major_index(&self, loops: LoopSet) -> Form {
        self.dense_index(&Vec::from_iter(each(loops)))
    }

    /// The reverse of [`Nest::dense_index`], whatever the offset.
    pub fn dense_order(&self, index: &Form) -> Option<Vec<usize>> {
        let (mut left, mut stride, mut order) = (index.loops(), Form::from(1), Vec::new());
        while left != 0 {
            let next = each(left).find(|&of| index.step(of) == stride)?;
            (left, stride) = (left & !(1 << next), &stride * &self.loops[next].size);
            order.insert(0, next);
        }
        Some(order)
    }

    /// Roughly the instructions of one turn.
    pub fn weight(&self) -> usize {
        let is_polynomial = |node: &&Node| node.def().is_some_and(|def| approximates(def, node.ty));
        self.nodes.len() + POLYNOMIAL_WEIGHT * self.nodes.iter().filter(is_polynomial).count()
    }

    pub fn may_reorder(&self) -> bool {
        self.accumulators.iter().all(|accumulator| accumulator.combiner.is_some())
    }

    pub fn loads(&self) -> impl Iterator<Item = &Place> {
        self.nodes.iter().filter_map(Node::place)
    }

    fn places(&self) -> impl Iterator<Item = &Place> {
        self.loads().chain(self.stores.iter().map(|store| &store.place))
    }

    pub fn change_places(&mut self, change: impl FnMut(&mut Place)) {
        let loads = self.nodes.iter_mut().filter_map(Node::place_mut);
        loads.chain(self.stores.iter_mut().map(|store| &mut store.place)).for_each(change);
    }

    pub fn store_to(&self, buffer: usize) -> Option<&Store> {
        self.stores.iter().find(|store| store.place.buffer == buffer)
    }

    /// The guards that vary with a loop.
    pub fn edges(&self, of: usize) -> impl Iterator<Item = &Guard> {
        self.nodes.iter().flat_map(Node::guards).filter(move |guard| guard.index.varies_with(of))
    }

    /// Each place with its elements' type, and whether all that is done there is a plain load or a store.
    pub fn accesses(&self) -> impl Iterator<Item = (&Place, Type, bool)> {
        let loads =
            self.nodes.iter().filter_map(|node| Some((node.place()?, node.ty, matches!(node.kind, Kind::Load(_)))));
        loads.chain(self.stores.iter().map(|store| (&store.place, self.nodes[store.value].ty, true)))
    }

    pub fn indices(&self) -> impl Iterator<Item = &Form> {
        self.nodes.iter().flat_map(Node::indices).chain(self.stores.iter().map(|store| &store.place.index))
    }

    pub fn change_forms(&mut self, change: &mut impl FnMut(&mut Form)) {
        self.nodes.iter_mut().for_each(|node| node.change_forms(change));
        self.stores.iter_mut().for_each(|store| change(&mut store.place.index));
    }

    /// The same values over other loops. `counters` gives each of the old ones in terms of those.
    pub fn over(&self, loops: Vec<Loop>, counters: &[Form]) -> Self {
        let mut nest = Self { loops, ..self.clone() };
        nest.change_forms(&mut |form| *form = form.substitute(counters));
        nest
    }

    /// With a loop cut into shares of `share` turns. It then makes the turns of one, and a new last loop counts them.
    pub fn in_shares(&self, of: usize, share: Form, counting: Loop) -> Self {
        let (mut loops, mut counters) = (self.loops.clone(), self.counters());
        counters[of] = counters[of].advancing(loops.len(), &share);
        loops[of].size = share;
        loops.push(counting);
        self.over(loops, &counters)
    }

    pub fn counters(&self) -> Vec<Form> {
        (0..self.loops.len()).map(Form::counter).collect()
    }

    /// Adds nodes of a nest that has the same loops, and gives their places here.
    pub fn import(&mut self, nodes: Vec<Node>) -> Vec<Id> {
        let mut ids = Vec::with_capacity(nodes.len());
        for mut node in nodes {
            node.operands.iter_mut().for_each(|operand| *operand = ids[*operand]);
            ids.push(self.add(node));
        }
        ids
    }

    /// Adds the accumulators and the stores of a nest whose nodes have these places here.
    pub fn adopt_ends(&mut self, mut other: Self, ids: &[Id]) {
        other.renumber_ends(ids);
        self.accumulators.extend(other.accumulators);
        self.stores.extend(other.stores);
    }

    /// Tells the accumulators and the stores the new place of each node.
    pub fn renumber_ends(&mut self, ids: &[Id]) {
        self.accumulators.iter_mut().for_each(|sum| (sum.start, sum.next) = (ids[sum.start], ids[sum.next]));
        self.stores.iter_mut().for_each(|store| store.value = ids[store.value]);
    }

    /// For each node, the loops that it varies with, and its marks.
    pub fn dependencies(&self) -> Vec<LoopSet> {
        let mut sets: Vec<LoopSet> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let own = match node.kind {
                Kind::Carried(_) => self.all_loops() | DURING,
                Kind::Total(_) => self.parallels() | AFTER,
                _ => node.indices().fold(0, |set, index| set | index.loops()),
            };
            sets.push(node.operands.iter().fold(own, |set, &operand| set | sets[operand]));
        }
        sets
    }

    /// For each node, how many nodes, stores and accumulators take it.
    pub fn use_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.nodes.len()];
        let operands = self.nodes.iter().flat_map(|node| node.operands.iter().copied());
        let carried = self.accumulators.iter().flat_map(|accumulator| [accumulator.start, accumulator.next]);
        operands.chain(carried).chain(self.stores.iter().map(|store| store.value)).for_each(|id| counts[id] += 1);
        counts
    }

    /// Drops what no store needs.
    pub fn prune(&mut self) {
        let (mut is_needed, mut is_kept) = (vec![false; self.nodes.len()], vec![false; self.accumulators.len()]);
        let mut pending: Vec<Id> = self.stores.iter().map(|store| store.value).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_needed[id], true) {
                pending.extend(&self.nodes[id].operands);
                if let Kind::Carried(of) | Kind::Total(of) = self.nodes[id].kind {
                    is_kept[of] = true;
                    pending.extend([self.accumulators[of].start, self.accumulators[of].next]);
                }
            }
        }
        let (ids, numbers) = (retain(&mut self.nodes, &is_needed), retain(&mut self.accumulators, &is_kept));
        for node in &mut self.nodes {
            node.operands.iter_mut().for_each(|operand| *operand = ids[*operand]);
            if let Kind::Carried(of) | Kind::Total(of) = &mut node.kind {
                *of = numbers[*of];
            }
        }
        self.renumber_ends(&ids);
    }

    /// Once no accumulator is left, a reduction's loops are either not needed, or as any others.
    pub fn drop_idle_reductions(&mut self) {
        let are_all =
            |is_inner| self.accumulators.is_empty() && self.stores.iter().all(|store| store.is_inner == is_inner);
        if are_all(false) {
            *self = self.restricted(self.parallels());
        } else if are_all(true) {
            self.make_parallel();
        }
    }

    fn make_parallel(&mut self) {
        self.loops.iter_mut().for_each(|old| old.is_reduction = false);
        self.stores.iter_mut().for_each(|store| store.is_inner = false);
    }

    /// A number that tells this nest with `more` from any other, and is the same on every run.
    pub fn digest(&self, ctx: &Context, more: impl Hash) -> u128 {
        let mut hasher = DefaultHasher::new();
        (&self.loops, &self.stores, more).hash(&mut hasher);
        for accumulator in &self.accumulators {
            (accumulator.start, accumulator.next, accumulator.combiner.is_some()).hash(&mut hasher);
        }
        for node in &self.nodes {
            (std::mem::discriminant(&node.kind), node.ty.index(), &node.operands, node.place(), node.guards())
                .hash(&mut hasher);
            match &node.kind {
                Kind::Number(number) => (number.as_int(ctx), number.as_float_bits(ctx)).hash(&mut hasher),
                Kind::Scalar(symbol) => symbol.hash(&mut hasher),
                Kind::Index(form) => form.hash(&mut hasher),
                Kind::Op { def, props, may_trap } => {
                    let props: Vec<_> = props.iter().map(|prop| prop.map(|prop| ctx.show(prop).to_string())).collect();
                    (def.name, props, may_trap).hash(&mut hasher);
                }
                Kind::Carried(of) | Kind::Total(of) => of.hash(&mut hasher),
                Kind::Load(_) | Kind::Gather(_) | Kind::Padded(..) => {}
            }
        }
        let low = hasher.finish();
        low.hash(&mut hasher);
        u128::from(hasher.finish()) << 64 | u128::from(low)
    }

    /// Only the node `value`, stored at `place` on each turn of the loops.
    pub fn tabulating(mut self, value: Id, place: Place) -> Self {
        self.stores = vec![Store::outer(place, value)];
        self.make_parallel();
        self.prune();
        self
    }

    /// Only the node `value`, which is then the last, and no store.
    pub fn only(&self, value: Id) -> Self {
        Self { stores: Vec::new(), ..self.clone().tabulating(value, default()) }
    }

    /// With just these loops. The others stay at zero.
    pub fn restricted(&self, loops: LoopSet) -> Self {
        self.reordered(&Vec::from_iter(each(loops)))
    }

    /// With the loops in this order. One that is left out stays at zero.
    pub fn reordered(&self, order: &[usize]) -> Self {
        let mut counters = vec![Form::default(); self.loops.len()];
        order.iter().enumerate().for_each(|(new, &old)| counters[old] = Form::counter(new));
        self.over(order.iter().map(|&of| self.loops[of].clone()).collect(), &counters)
    }

    /// Puts the loops that take long strides outside, and the reductions within all others, and joins what it can.
    pub fn tidy(&mut self) {
        let reach = |of: usize| match self.loops[of].is_reduction && !self.may_reorder() {
            true => 0.0,
            false => self.places().map(|place| place.index.step(of).estimate()).sum(),
        };
        let keys: Vec<_> = each(self.all_loops()).map(|of| (self.loops[of].is_reduction, reach(of))).collect();
        let mut order = Vec::from_iter(each(self.all_loops()));
        order.sort_by(|&a, &b| keys[a].0.cmp(&keys[b].0).then(keys[b].1.total_cmp(&keys[a].1)));
        *self = self.reordered(&order);
        self.join_loops(0);
    }

    /// From the loop `first` on, makes one loop of neighbours that every index takes as one.
    pub fn join_loops(&mut self, first: usize) {
        for inner in (first + 1..self.loops.len()).rev() {
            let (outer, Loop { size, is_reduction }) = (inner - 1, &self.loops[inner]);
            if self.loops[outer].is_reduction == *is_reduction
                && self.indices().all(|index| index.step(outer) == &index.step(inner) * size)
            {
                self.loops[inner].size = size * &self.loops[outer].size;
                *self = self.restricted(self.all_loops() & !(1 << outer));
            }
        }
    }
}

/// Keeps the items that are marked, and gives the new place of each.
fn retain<T>(items: &mut Vec<T>, is_kept: &[bool]) -> Vec<usize> {
    let mut marks = is_kept.iter();
    items.retain(|_| marks.next() == Some(&true));
    is_kept.iter().scan(0, |count, &is_kept| Some(std::mem::replace(count, *count + usize::from(is_kept)))).collect()
}

/// An item's place in a list, to which it is added if it is new.
pub fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn size_if_plain(ty: Type) -> Option<i64> {
    match ty {
        Type::I1 | Type::I8 => Some(1),
        Type::I16 | Type::F16 | Type::BF16 => Some(2),
        Type::I32 | Type::F32 => Some(4),
        Type::I64 | Type::INDEX | Type::F64 => Some(8),
        _ => None,
    }
}

/// Whether kernels work on this type.
pub fn is_plain_number(ty: Type) -> bool {
    size_if_plain(ty).is_some()
}

/// The bytes that a [plain number](is_plain_number) takes in memory.
pub fn element_size(ty: Type) -> i64 {
    size_if_plain(ty).expect("a nest has only plain numbers")
}

/// The type that a nest has for one of the source's.
pub fn inner_type(ty: Type) -> Type {
    if ty == Type::INDEX { Type::I64 } else { ty }
}
