//! Making masks, and running an op under one.

use rappel_core::prelude::*;

use super::types::*;
use super::{Contract, Gather, MultiReduction, OuterProduct, Reduction, TransferRead, TransferWrite, transfer};

ops! {
    /// Gives a mask that is set in a block of constant sizes at the origin.
    ConstantMask<'a> = "vector.constant_mask" {
        attrs { sizes as "mask_dim_sizes": &'a [i64] }
        results { result: AnyMask }
        traits [Pure]
        format "$sizes attr-dict `:` type($result)"
        verify check_constant_mask
    }

    /// Gives a mask that is set where each index is below its bound.
    CreateMask<'a> = "vector.create_mask" {
        operands { bounds[*]: Index }
        results { result: AnyMask }
        traits [Pure]
        format "$bounds attr-dict `:` type($result)"
        verify check_create_mask
    }

    /// Runs one op on just the lanes that the mask sets.
    Mask = "vector.mask" {
        operands { mask: RankedMask, passthru[?]: Any }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, NoRegionArguments]
        terminator Yield
        syntax (parse_mask, print_mask)
        verify_regions check_mask
    }

    /// Ends the region of `vector.mask` with its results.
    Yield<'a> = "vector.yield" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        format "attr-dict ($values^ `:` type($values))?"
    }
}

fn check_bound_count(cx: &Verifier, count: usize) -> Result<()> {
    let wanted = result(cx).rank().max(1);
    ensure!(count == wanted, "`{}` takes {wanted} bounds, but there are {count}", cx.show(cx.result_type()));
    Ok(())
}

fn check_create_mask(cx: &Verifier, op: CreateMask) -> Result<()> {
    check_bound_count(cx, op.bounds.len())
}

fn check_constant_mask(cx: &Verifier, op: ConstantMask) -> Result<()> {
    check_bound_count(cx, op.sizes.len())?;
    for (&bound, (size, is_scalable)) in op.sizes.iter().zip(dimensions(result(cx)).into_iter().chain([(1, false)])) {
        ensure!((0..=size).contains(&bound), "the bound {bound} must lie between 0 and its dimension's size, {size}");
        ensure!(!is_scalable || bound == 0 || bound == size, "a scalable dimension must be all set or all clear");
    }
    ensure!(!op.sizes.contains(&0) || op.sizes.iter().all(|&bound| bound == 0), "if one bound is 0, all must be");
    Ok(())
}

fn parse_mask(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let mask = p.operand()?;
    let passthru = if p.eat(",") { Some(p.operand()?) } else { None };
    let body = p.bare_region(state.def, &[])?;
    let block = p.body().last_block(body).unwrap_or_else(|| p.body_mut().new_block());
    if p.body().region_of(block).is_none() {
        p.body_mut().append_block(body, block);
    }
    let last = p.body().last_op(block);
    if last.is_none_or(|last| p.body().def(last) != Yield::DEF) {
        let values: Values = last.into_iter().flat_map(|masked| p.body().results(masked)).collect();
        let terminator = OpState::of(p.ctx, Yield { values: &values }, state.loc);
        let terminator = p.body_mut().create(&terminator);
        p.body_mut().append(block, terminator);
    }
    p.attr_dict(state)?;
    let mask_type = p.colon_type()?;
    state.results.extend(p.optional_arrow_types()?);
    let mask = p.resolve(mask, mask_type)?;
    let passthru = match (passthru, state.results.first()) {
        (Some(passthru), Some(&ty)) => Some(p.resolve(passthru, ty)?),
        (Some(_), None) => bail!("there can be a pass-through value only if there is a result"),
        (None, _) => None,
    };
    state.fill(p.ctx, Mask { mask, passthru, body });
    Ok(())
}

fn print_mask(p: &mut Printer, op: Mask) {
    let own = p.op();
    p.text(" ").values(own.operands()).text(" { ");
    if let Some(masked) = own.children().next() {
        p.bare_operation(masked);
    }
    p.text(" }").attr_dict(&[]).text(" : ").types_of(&[op.mask]);
    if !own.result_types().is_empty() {
        p.text(" -> ").types(own.result_types());
    }
}

/// The type of the mask that an op runs under, if it can run under one.
fn mask_type(op: OpRef) -> Option<Type> {
    let (ctx, ty) = (op.ctx, |value| op.body.ty(value));
    let shaped = if let Some(contract) = op.get::<Contract>() {
        vector_with(ctx, contract.extents(ctx, ty(contract.lhs), ty(contract.rhs)), Type::I1)
    } else if let Some(read) = op.get::<TransferRead>() {
        transfer::mask_type(ctx, op.result_types()[0], read.permutation_map)
    } else if let Some(write) = op.get::<TransferWrite>() {
        transfer::mask_type(ctx, ty(write.value), write.permutation_map)
    } else if let Some(gather) = op.get::<Gather>() {
        ty(gather.offsets)
    } else if op.is::<OuterProduct>() {
        op.result_types()[0]
    } else if op.is::<Reduction>() || op.is::<MultiReduction>() {
        ty(op.operands()[0])
    } else {
        return None;
    };
    Some(shaped.with_element(ctx, Type::I1))
}

fn check_mask(cx: &Verifier, op: Mask) -> Result<()> {
    let results = cx.op.result_types();
    let (masked, terminator) = match cx.op.children().take(3).collect::<SmallVec<[_; 3]>>()[..] {
        [terminator] => (None, terminator),
        [masked, terminator] => (Some(masked), terminator),
        _ => bail!("the region must hold at most one op, and then `vector.yield`"),
    };
    let yielded = terminator.operands();
    ensure!(yielded.len() == results.len(), "there are {} results, but {} are yielded", results.len(), yielded.len());
    let Some(masked) = masked else { return Ok(()) };
    let Some(wanted) = mask_type(masked) else { bail!("`{}` cannot be masked", masked.name()) };
    ensure!(cx.body.results(masked.id).eq(yielded.iter().copied()), "just the masked op's results must be yielded");
    cx.check_types("the masked op's results", yielded, results)?;
    check_type(cx, "the mask", cx.ty(op.mask), wanted)?;
    let Some(passthru) = op.passthru else { return Ok(()) };
    ensure!(masked.is::<TransferRead>(), "`{}` takes no pass-through value", masked.name());
    check_type(cx, "the pass-through value", cx.ty(passthru), results[0])
}
