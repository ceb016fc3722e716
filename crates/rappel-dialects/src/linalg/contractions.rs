//! The matrix products whose maps may be spelled, and `linalg.contract`.

use rappel_core::prelude::*;

use super::formula::Formula;
use super::rules::AffineMaps;
use super::syntax::{parse_maps, parse_named, print_maps, print_named_without};
use super::view::{Form, form_of};
use super::{MEMOIZED_MAPS, Maps, TypeFn, Yield, structured_ops};
use crate::shapes::TensorOrMemRef;

structured_ops! {
    /// Adds the product of two matrices to a third. Maps may transpose or broadcast the inputs.
    Matmul<'a> = "linalg.matmul",
    /// As `linalg.matmul`, for each matrix of a batch.
    BatchMatmul<'a> = "linalg.batch_matmul",
    /// Adds the products of a batch of matrices to one matrix.
    BatchReduceMatmul<'a> = "linalg.batch_reduce_matmul" {
        operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
        attrs { indexing_maps: Option<AffineMaps>, cast: Option<TypeFn> }
        results { results[*]: RankedTensor }
        syntax (parse_matmul, print_matmul)
        verify check_matmul
    }

    /// Adds products of two inputs to the output. It sums over the loops that the output's map lacks.
    Contract<'a> = "linalg.contract" {
        operands { inputs[*]: Any, outputs[*]: TensorOrMemRef }
        attrs { indexing_maps: AffineMaps, cast: Option<TypeFn> }
        results { results[*]: TensorOrMemRef }
        syntax (parse_contract, print_contract)
        verify check_contract
    }
}

pub(super) const MATMULS: [(&OpDef, Formula); 3] = [
    (Matmul::DEF, Formula("mnk: mk, kn -> mn")),
    (BatchMatmul::DEF, Formula("bmnk: bmk, bkn -> bmn")),
    (BatchReduceMatmul::DEF, Formula("bmnk: bmk, bkn -> mn")),
];

fn usual_maps(ctx: &Context, def: &OpDef) -> Maps {
    match form_of(def) {
        Some(Form::Named(_, Some(formula))) => formula.plain_maps(ctx),
        _ => Maps::new(),
    }
}

fn parse_matmul(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if !parse_maps(p, state)? {
        state.set_attr(p.ctx, "indexing_maps", p.ctx.array(&usual_maps(p.ctx, state.def)))?;
    }
    parse_named(p, state)
}

fn print_matmul<'a>(p: &mut Printer<'a>, op: Matmul<'a>) {
    print_maps(p, op.indexing_maps, Some(&usual_maps(p.ctx, p.op().def())));
    print_named_without(p, &["indexing_maps", MEMOIZED_MAPS]);
}

fn parse_contract(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if parse_maps(p, state)? { parse_named(p, state) } else { Err(p.expected("`indexing_maps`")) }
}

fn print_contract<'a>(p: &mut Printer<'a>, op: Contract<'a>) {
    print_maps(p, Some(op.indexing_maps), None);
    print_named_without(p, &["indexing_maps"]);
}

/// For each of the three operands, the loops that run along its dimensions.
fn loops_of(cx: &Verifier, maps: &[Attr]) -> Result<[SmallVec<[u32; 8]>; 3]> {
    ensure!(maps.len() == 3, "there must be 3 indexing maps, but there are {}", maps.len());
    let maps = [0, 1, 2].map(|position| maps[position].as_affine_map(cx.ctx).unwrap_or_default());
    for (position, map) in maps.iter().enumerate() {
        let is_plain = map.is_projected_permutation(cx.ctx, false);
        ensure!(
            is_plain,
            "indexing map #{position} must have no symbols, and each result must be a different dimension"
        );
        ensure!(map.dims == maps[0].dims, "indexing maps #0 and #{position} must have as many dimensions");
    }
    Ok(maps.map(|map| map.results.iter().filter_map(|index| index.as_dim(cx.ctx)).collect()))
}

fn check_matmul(cx: &Verifier, op: Matmul) -> Result<()> {
    const BATCH: u32 = 0;
    const M: u32 = 1;
    const N: u32 = 2;
    const K: u32 = 3;
    let Some(maps) = op.indexing_maps.and_then(|maps| maps.as_array(cx.ctx)) else { return Ok(()) };
    let [lhs, rhs, output] = loops_of(cx, maps)?;
    let fits = if cx.op.is::<Matmul>() {
        [matches!(lhs[..], [0, 2] | [2, 0] | [2]), matches!(rhs[..], [2, 1] | [1, 2] | [2]), true]
    } else {
        [
            matches!(lhs[..], [BATCH, M, K] | [BATCH, K, M] | [BATCH | M, K] | [K]),
            matches!(rhs[..], [BATCH, K, N] | [BATCH, N, K] | [BATCH, K] | [K, N] | [K]),
            output[..] == [BATCH, M, N][usize::from(cx.op.is::<BatchReduceMatmul>())..],
        ]
    };
    match fits.iter().position(|fits| !fits) {
        Some(2) => bail!("the output's indexing map must be the usual one"),
        Some(position) => bail!(
            "indexing map #{position} may only transpose or broadcast a matrix, but it is `{}`",
            cx.show(maps[position])
        ),
        None => Ok(()),
    }
}

fn check_contract(cx: &Verifier, op: Contract) -> Result<()> {
    let maps = op.indexing_maps.as_array(cx.ctx).unwrap_or_default();
    let [lhs, rhs, output] = loops_of(cx, maps)?;
    let mut uses = vec![[0; 2]; maps[0].as_affine_map(cx.ctx).map_or(0, |map| map.dims as usize)];
    lhs.iter().chain(&rhs).for_each(|&counter| uses[counter as usize][0] += 1);
    output.iter().for_each(|&counter| uses[counter as usize][1] += 1);
    if let Some(counter) = uses.iter().position(|uses| matches!(uses, [0 | 1, 0])) {
        bail!("`d{counter}` must index the output, or else both inputs");
    }
    ensure!(uses.contains(&[2, 0]), "some dimension must index both inputs and not the output");
    Ok(())
}
