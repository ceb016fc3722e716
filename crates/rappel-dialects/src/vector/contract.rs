//! `vector.contract`.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::CombiningKind;
use super::types::*;

enums! {
    /// Whether a contraction keeps a dimension or sums over it.
    IteratorType: "vector.iterator_type" { Parallel = 0 "parallel", Reduction = 1 "reduction" }
}

checked_attrs! {
    Iterators = Codec::new("an array of `#vector.iterator_type`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| IteratorType::from_attr(ctx, item).is_some())
    });
}

ops! {
    /// Combines the accumulator with the products of `lhs` and `rhs`, over a nest of loops that the maps describe.
    Contract<'a> = "vector.contract" {
        operands { lhs: RankedVector, rhs: RankedVector, acc: SameAs(result) }
        attrs { indexing_maps: &'a [Attr], iterator_types: Iterators, kind: CombiningKind = CombiningKind::Add }
        results { result: Any }
        traits [Pure]
        syntax (parse_contract, print_contract)
        verify check_contract
    }
}

impl Contract<'_> {
    /// The kind of each loop.
    pub fn iterators(self, ctx: &Context) -> impl ExactSizeIterator<Item = IteratorType> {
        self.iterator_types.as_array(ctx).unwrap_or_default().iter().map(|&item| IteratorType::decode_attr(ctx, item))
    }

    /// For `lhs`, `rhs` and the accumulator: the loop that runs along each of its dimensions.
    pub fn loops(self, ctx: &Context) -> [SmallVec<[usize; 4]>; 3] {
        [0, 1, 2].map(|index| {
            let map = self.indexing_maps[index].as_affine_map(ctx).unwrap_or_default();
            map.results.iter().filter_map(|result| result.as_dim(ctx)).map(|dimension| dimension as usize).collect()
        })
    }

    /// The extent of each loop, which is also the shape of a mask.
    pub fn extents(self, ctx: &Context, lhs: Type, rhs: Type) -> SmallVec<[Dimension; 4]> {
        let mut extents = smallvec![(0, false); self.iterators(ctx).len()];
        for (loops, ty) in self.loops(ctx).into_iter().zip([lhs, rhs]) {
            loops.into_iter().zip(dimensions(vector_of(ctx, ty))).for_each(|(index, extent)| extents[index] = extent);
        }
        extents
    }
}

fn parse_contract(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let ctx = p.ctx;
    let Some(entries) = p.attr()?.as_dictionary(ctx) else { bail!("a contraction starts with a dictionary") };
    let mut entries = SmallVec::<[NamedAttr; 4]>::from(entries);
    if let Some(entry) = entries.iter_mut().find(|entry| entry.name.is(ctx, "iterator_types")) {
        let iterator = |item: &Attr| Some(IteratorType::from_keyword(item.as_string()?.bytes(ctx))?.intern(ctx));
        let items = entry.value.as_array(ctx).and_then(|items| items.iter().map(iterator).collect::<Option<Vec<_>>>());
        let Some(items) = items else { bail!(r#"`iterator_types` must be an array of "parallel" and "reduction""#) };
        entry.value = ctx.array(&items);
    }
    state.add_attrs(ctx, &entries)?;
    let operands = p.operands()?;
    p.attr_dict(state)?;
    p.expect(":")?;
    let mut types = p.types()?;
    p.expect_keyword("into")?;
    state.results.push(p.ty()?);
    // MLIR ignores any type after the second.
    types.truncate(2);
    types.push(state.results[0]);
    state.operands.extend(p.resolve_each(&operands, &types)?);
    state.check_shape()
}

fn print_contract<'a>(p: &mut Printer<'a>, op: Contract<'a>) {
    let (ctx, result) = (p.ctx, p.op().result_types());
    p.text(" {indexing_maps = ").attr(ctx.array(op.indexing_maps)).text(", iterator_types = [");
    p.separated(op.iterators(ctx), |p, iterator| _ = p.string(iterator.keyword().as_bytes()));
    p.text("], kind = ").attr(op.kind.intern(ctx)).text("} ").values(&[op.lhs, op.rhs, op.acc]);
    p.attr_dict(&["indexing_maps", "iterator_types", "kind"]);
    p.text(" : ").types_of(&[op.lhs, op.rhs]).text(" into ").types(result);
}

fn check_contract(cx: &Verifier, op: Contract) -> Result<()> {
    let (ctx, types) = (cx.ctx, [op.lhs, op.rhs, op.acc].map(|value| operand(cx, value)));
    let (element, count) = (types[0].element, op.iterators(ctx).len());
    check_same_element(cx, cx.ty(op.lhs), cx.ty(op.rhs))?;
    ensure!(element.is_signless_integer(ctx) || !element.is_integer(ctx), "integers must be signless");
    ensure!(op.indexing_maps.len() == 3, "there must be 3 indexing maps, but there are {}", op.indexing_maps.len());
    for (index, (map, ty)) in op.indexing_maps.iter().zip(types).enumerate() {
        let Some(map) = map.as_affine_map(ctx) else { bail!("indexing map #{index} is not an affine map") };
        ensure!(
            map.dims as usize == count,
            "indexing map #{index} must have {count} dimensions, one for each iterator"
        );
        ensure!(
            map.results.len() == ty.rank(),
            "indexing map #{index} must have {} results, its operand's rank",
            ty.rank()
        );
        let is_valid = map.is_projected_permutation(ctx, false);
        ensure!(is_valid, "indexing map #{index} must have no symbols, and each result must be a different dimension");
    }
    let (loops, extents) = (op.loops(ctx), op.extents(ctx, cx.ty(op.lhs), cx.ty(op.rhs)));
    ensure!(extents.iter().all(|extent| extent.0 > 0), "each iterator must run along a dimension of `lhs` or `rhs`");
    for (loops, ty) in loops.iter().zip(types) {
        for (&index, &size) in loops.iter().zip(ty.shape) {
            ensure!(size == extents[index].0, "iterator #{index} runs along sizes {size} and {}", extents[index].0);
        }
    }
    let mut uses: SmallVec<[u8; 8]> = smallvec![0; count];
    loops[0].iter().chain(&loops[1]).for_each(|&index| uses[index] += 1);
    let contracted = op.iterators(ctx).zip(uses).filter(|&pair| pair == (IteratorType::Reduction, 2)).count();
    ensure!(contracted > 0, "some reduction must run along both `lhs` and `rhs`");
    let gives_vector = cx.result_type().as_vector(ctx).is_some();
    ensure!(gives_vector == (contracted < count), "the result must be a scalar just if each dimension is contracted");
    op.kind.check(ctx, types[2].element)
}
