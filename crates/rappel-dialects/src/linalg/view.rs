//! The one form in which every structured op is read.

use std::sync::LazyLock;

use rappel_core::prelude::*;

use super::bodies::Computation;
use super::formula::Formula;
use super::{Broadcast, Contract, Elementwise, Generic, IteratorType, Map, Reduce, Transpose};
use super::{MEMOIZED_MAPS, contractions, named};

/// An affine map for each operand.
pub type Maps = SmallVec<[Attr; 4]>;

/// The kind of each loop, outermost first.
pub type Iterators = SmallVec<[IteratorType; 8]>;

/// A structured op: a nest of loops, whose body gets an element of each operand and yields one for each output.
///
/// It borrows nothing, so the body may be changed while it is held.
#[derive(Clone)]
pub struct Structured {
    /// The inputs and then the outputs. An input may be a scalar.
    pub operands: Values,
    /// How many of the operands are inputs.
    pub input_count: usize,
    /// For each operand, its indices as a function of the loops' counters.
    pub maps: Maps,
    /// The kind of each loop.
    pub iterators: Iterators,
    /// One block, with an argument for each operand.
    pub body: Region,
}

/// Where an op's maps and loops come from.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Generic,
    Map,
    Reduce,
    Transpose,
    Broadcast,
    Elementwise,
    Contract,
    Named(Computation, Option<Formula>),
}

pub(super) fn form_of(def: &OpDef) -> Option<Form> {
    static FORMS: LazyLock<OpTable<Form>> = LazyLock::new(|| {
        let own = [
            (Generic::DEF, Form::Generic),
            (Map::DEF, Form::Map),
            (Reduce::DEF, Form::Reduce),
            (Transpose::DEF, Form::Transpose),
            (Broadcast::DEF, Form::Broadcast),
            (Elementwise::DEF, Form::Elementwise),
            (Contract::DEF, Form::Contract),
        ];
        let matmuls = contractions::MATMULS.map(|(def, formula)| (def, Computation::Products, Some(formula)));
        let named = named::rows().into_iter().chain(matmuls);
        named.map(|(def, body, formula)| (def, Form::Named(body, formula))).chain(own).collect()
    });
    if def.regions.is_empty() { None } else { FORMS.get(def).copied() }
}

/// Whether ops of this kind can be read as a [`Structured`].
pub fn is_structured(def: &OpDef) -> bool {
    form_of(def).is_some()
}

/// The sizes of a ranked tensor or memref. Anything else, a vector too, is one element and has none.
pub fn shape_of(ctx: &Context, ty: Type) -> &[i64] {
    match ty.kind(ctx) {
        TypeKind::Tensor { shape, .. } | TypeKind::MemRef(MemRefType { shape, .. }) => shape,
        _ => &[],
    }
}

/// The type that a body gets for an operand of type `ty`.
pub fn element_of(ctx: &Context, ty: Type) -> Type {
    match ty.kind(ctx) {
        TypeKind::Tensor { element, .. } | TypeKind::MemRef(MemRefType { element, .. }) => element,
        _ => ty,
    }
}

/// For each operand of an op of this dialect, whether the op needs what it holds, and not just its shape. An output
/// is needed if it is read, or if some of its elements may be left as they are. `None` for an op with no outputs.
pub fn needed_operands(op: OpRef) -> Option<SmallVec<[bool; 8]>> {
    if let Some(structured) = Structured::of(op) {
        let mut needed = structured.used_operands(op.body);
        for (position, needed) in needed.iter_mut().enumerate().skip(structured.input_count) {
            *needed |= !structured.covers(op, position);
        }
        return Some(needed);
    }
    let has_output = op.def().name.starts_with("linalg.") && !op.def().meaning.aliases.is_empty();
    let accumulates = op.is::<super::WinogradOutputTransform>();
    has_output.then(|| (0..op.operands().len()).map(|position| position != 1 || accumulates).collect())
}

impl Structured {
    /// `None` if the op is not structured. The other methods need it to have been verified.
    pub fn of(op: OpRef) -> Option<Self> {
        let (ctx, form, operands) = (op.ctx, form_of(op.def())?, op.operands());
        let input_count = op.parts().operand_range(0).len();
        let rank = |position: usize| operands.get(position).map_or(0, |&value| shape_of(ctx, op.body.ty(value)).len());
        let parallel = || smallvec![IteratorType::Parallel; rank(input_count)];
        let loops = rank(input_count) as u32;
        let (maps, iterators): (Maps, Iterators) = match form {
            Form::Generic => {
                let generic = op.view::<Generic>();
                let kinds = generic.iterator_types.as_array(ctx).unwrap_or_default();
                (spelled_maps(op)?, kinds.iter().map(|&kind| IteratorType::decode_attr(ctx, kind)).collect())
            }
            Form::Elementwise => (spelled_maps(op).unwrap_or_default(), parallel()),
            Form::Contract => {
                let maps = spelled_maps(op)?;
                let iterators = iterators_for(ctx, &maps);
                (maps, iterators)
            }
            Form::Map => (smallvec![ctx.identity_map(loops); operands.len()], parallel()),
            Form::Transpose => {
                let permutation = op.view::<Transpose>().permutation;
                let mut order: SmallVec<[u32; 8]> = (0..permutation.len() as u32).collect();
                order.sort_by_key(|&counter| permutation[counter as usize]);
                (smallvec![projection(ctx, order.len() as u32, order), ctx.identity_map(loops)], parallel())
            }
            Form::Broadcast => {
                let mut added = SmallVec::<[i64; 8]>::from(op.view::<Broadcast>().dimensions);
                added.sort_unstable();
                let kept = (0..loops).filter(|&counter| added.binary_search(&counter.into()).is_err());
                (smallvec![projection(ctx, loops, kept), ctx.identity_map(loops)], parallel())
            }
            Form::Reduce => {
                let (reduced, loops) = (op.view::<Reduce>().dimensions, rank(0) as u32);
                let is_kept = |counter: u32| reduced.binary_search(&counter.into()).is_err();
                let kind = |counter| if is_kept(counter) { IteratorType::Parallel } else { IteratorType::Reduction };
                let mut maps: Maps = smallvec![ctx.identity_map(loops); input_count];
                maps.resize(operands.len(), projection(ctx, loops, (0..loops).filter(|&counter| is_kept(counter))));
                (maps, (0..loops).map(kind).collect())
            }
            Form::Named(_, None) => {
                let identity = ctx.identity_map(loops);
                let map = |position| if rank(position) == 0 { projection(ctx, loops, []) } else { identity };
                ((0..operands.len()).map(map).collect(), parallel())
            }
            Form::Named(_, Some(formula)) => {
                let steps = |axis| ["strides", "dilations"].map(|name| step(op, name, axis));
                (spelled_maps(op).unwrap_or_else(|| formula.maps(ctx, steps)), formula.iterators())
            }
        };
        Some(Self { operands: operands.into(), input_count, maps, iterators, body: op.regions()[0] })
    }

    /// The operands that it only reads.
    pub fn inputs(&self) -> &[Value] {
        &self.operands[..self.input_count]
    }

    /// The operands that it writes, if they are memrefs, or that its results start from.
    pub fn outputs(&self) -> &[Value] {
        &self.operands[self.input_count..]
    }

    /// The map of the operand at `position`.
    pub fn map<'a>(&self, ctx: &'a Context, position: usize) -> AffineMap<'a> {
        self.maps[position].as_affine_map(ctx).unwrap_or_default()
    }

    /// Whether no loop is a reduction.
    pub fn is_parallel(&self) -> bool {
        !self.iterators.contains(&IteratorType::Reduction)
    }

    /// For each operand, whether the body uses its element.
    pub fn used_operands(&self, body: &Body) -> SmallVec<[bool; 8]> {
        let mut arguments: SmallVec<[(usize, usize); 8]> =
            body.region_arguments(self.body).iter().enumerate().map(|(at, value)| (value.index(), at)).collect();
        arguments.sort_unstable();
        let mut used = smallvec![false; arguments.len()];
        let mut note_uses = |op| {
            let place = |value: &Value| arguments.binary_search_by_key(&value.index(), |argument| argument.0).ok();
            body.operands(op).iter().filter_map(place).for_each(|place| used[arguments[place].1] = true);
        };
        body.blocks(self.body).for_each(|block| body.walk(block, &mut note_uses));
        used
    }

    /// Whether the loops of `op`, which this was read from, surely reach every element of the operand at `position`.
    pub fn covers(&self, op: OpRef, position: usize) -> bool {
        let map = self.map(op.ctx, position);
        if map.results.len() == self.iterators.len() || !map.is_projected_permutation(op.ctx, false) {
            return map.is_permutation(op.ctx);
        }
        // Nothing is reached if one of the other loops has no turn.
        let mut sizes = self.static_sizes(op.ctx, op.body);
        map.results.iter().filter_map(|index| index.as_dim(op.ctx)).for_each(|counter| sizes[counter as usize] = 1);
        sizes.iter().all(|&size| size > 0)
    }

    /// Each dimension of an operand that a loop's counter runs along: the loop, the operand's position and the
    /// dimension. Its size is the loop's.
    pub fn plain_dimensions<'a>(&'a self, ctx: &'a Context) -> impl Iterator<Item = (usize, usize, usize)> + 'a {
        (0..self.maps.len()).flat_map(move |position| {
            let indices = self.map(ctx, position).results.iter().enumerate();
            indices.filter_map(move |(dimension, index)| Some((index.as_dim(ctx)? as usize, position, dimension)))
        })
    }

    /// How many turns each loop has, or [`DYNAMIC`] if no operand's type says.
    pub fn static_sizes(&self, ctx: &Context, body: &Body) -> SmallVec<[i64; 8]> {
        let mut sizes: SmallVec<[i64; 8]> = smallvec![DYNAMIC; self.iterators.len()];
        for (counter, position, dimension) in self.plain_dimensions(ctx) {
            if sizes[counter] == DYNAMIC {
                sizes[counter] = shape_of(ctx, body.ty(self.operands[position]))[dimension];
            }
        }
        sizes
    }

    /// Whether an operand's type says that some loop has no turn.
    pub fn is_empty(&self, ctx: &Context, body: &Body) -> bool {
        let size = |position: usize, dimension: usize| shape_of(ctx, body.ty(self.operands[position]))[dimension];
        self.plain_dimensions(ctx).any(|(_, position, dimension)| size(position, dimension) == 0)
    }

    /// The same op as a `linalg.generic`, to build.
    pub fn generic(&self, ctx: &Context) -> Generic<'_> {
        let kinds: SmallVec<[Attr; 8]> = self.iterators.iter().map(|kind| kind.intern(ctx)).collect();
        let (indexing_maps, iterator_types) = (ctx.array(&self.maps), ctx.array(&kinds));
        let (inputs, outputs, body) = (self.inputs(), self.outputs(), self.body);
        Generic { inputs, outputs, indexing_maps, iterator_types, body, ..default() }
    }
}

/// How many loops a structured op has. It does not work out the maps of one that may have many.
pub(super) fn loop_count(op: OpRef) -> usize {
    let rank = |value: Option<&Value>| value.map_or(0, |&value| shape_of(op.ctx, op.body.ty(value)).len());
    match form_of(op.def()) {
        Some(Form::Generic) => op.view::<Generic>().iterator_types.as_array(op.ctx).map_or(0, <[Attr]>::len),
        Some(Form::Named(_, Some(formula))) => formula.iterators().len(),
        Some(Form::Contract) => spelled_maps(op).map_or(0, |maps| last_map(op.ctx, &maps).dims as usize),
        Some(Form::Reduce) => rank(op.operands().first()),
        _ => rank(op.parts().operand_group(1).first()),
    }
}

/// The kinds of the loops, if just those that the last map lacks are reductions.
pub fn iterators_for(ctx: &Context, maps: &[Attr]) -> Iterators {
    let output = last_map(ctx, maps);
    let mut iterators: Iterators = smallvec![IteratorType::Reduction; output.dims as usize];
    for counter in output.results.iter().filter_map(|index| index.as_dim(ctx)) {
        iterators[counter as usize] = IteratorType::Parallel;
    }
    iterators
}

fn last_map<'a>(ctx: &'a Context, maps: &[Attr]) -> AffineMap<'a> {
    maps.last().and_then(|map| map.as_affine_map(ctx)).unwrap_or_default()
}

fn declared_attr(op: OpRef, name: &str) -> Option<Attr> {
    op.props()[op.def().attr_index(name.as_bytes())?]
}

fn spelled_maps(op: OpRef) -> Option<Maps> {
    declared_attr(op, "indexing_maps")?.as_array(op.ctx).map(Maps::from)
}

fn step(op: OpRef, name: &str, axis: usize) -> i64 {
    let steps = declared_attr(op, name).and_then(|attr| attr.as_dense(op.ctx));
    let given = steps.filter(|steps| (axis as u64) < steps.count(op.ctx));
    given.and_then(|steps| steps.element(op.ctx, axis).as_int(op.ctx)).unwrap_or(1)
}

/// The map that gives these of its `dims` dimensions.
pub fn projection(ctx: &Context, dims: u32, counters: impl IntoIterator<Item = u32>) -> Attr {
    let results: SmallVec<[Expr; 8]> = counters.into_iter().map(|counter| ctx.expr(ExprKind::Dim(counter))).collect();
    AffineMap { dims, symbols: 0, results: &results }.intern(ctx)
}

pub(super) fn memoized_maps(op: OpRef) -> Option<NamedAttr> {
    let Form::Named(_, Some(_)) = form_of(op.def())? else { return None };
    Some(op.ctx.named(MEMOIZED_MAPS, op.ctx.array(&Structured::of(op)?.maps)))
}
