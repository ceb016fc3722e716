//! Transfers that run beside the program. Their maps are undeclared attributes, which also split up the operands.

use rappel_core::prelude::*;

use super::inputs::check_roles;
use crate::structured::Uses;

ops! {
    /// Starts to copy elements from one memref to another, optionally with a stride, and names a tag to wait on.
    DmaStart<'a> = "affine.dma_start" {
        operands { operands[*]: Any }
        syntax (parse_dma, print_dma)
        verify check_start
    }

    /// Waits until the transfer with this tag has ended.
    DmaWait<'a> = "affine.dma_wait" {
        operands { operands[*]: Any }
        syntax (parse_dma, print_dma)
        verify check_wait
    }
}

/// A memref with its subscripts.
struct Place<'a> {
    memref: Value,
    map: AffineMap<'a>,
    inputs: &'a [Value],
}

fn map_names(def: &OpDef) -> &'static [&'static str] {
    if def == DmaStart::DEF { &["src_map", "dst_map", "tag_map"] } else { &["tag_map"] }
}

/// The places that the op names, and the counts that follow them.
fn split_operands(op: OpRef<'_>) -> Result<(Vec<Place<'_>>, &[Value])> {
    let (mut places, mut rest) = (Vec::new(), op.operands());
    for name in map_names(op.def()) {
        let Some(map) = op.attr(name).and_then(|map| map.as_affine_map(op.ctx)) else {
            bail!("`{name}` must be an affine map");
        };
        let Some([memref, inputs @ ..]) = rest.split_off(..=map.input_count()) else {
            bail!("there are too few operands for `{name}`");
        };
        places.push(Place { memref: *memref, map, inputs });
    }
    Ok((places, rest))
}

fn parse_dma(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (mut uses, mut memrefs) = (Uses::new(), Vec::new());
    for name in map_names(state.def) {
        memrefs.push(uses.len());
        uses.push(p.operand()?);
        let (map, inputs) = p.affine_map_of_values("[", "]")?;
        state.set_attr(p.ctx, name, map)?;
        uses.extend(inputs);
        p.expect(",")?;
    }
    uses.extend(p.operands()?);
    let (given, mut types) = (p.expect(":").and_then(|()| p.types())?, vec![Type::INDEX; uses.len()]);
    ensure!(given.len() == memrefs.len(), "expected {} types, but found {}", memrefs.len(), given.len());
    memrefs.into_iter().zip(given).for_each(|(position, ty)| types[position] = ty);
    state.operands = p.resolve_each(&uses, &types)?;
    Ok(())
}

fn print_dma(p: &mut Printer, _: ()) {
    let (places, counts) = split_operands(p.op()).unwrap_or_default();
    for place in &places {
        p.text(" ").value(place.memref).text("[").affine_map_of_values(place.map, place.inputs).text("],");
    }
    p.text(" ").values(counts).text(" : ").types_of(&places.iter().map(|place| place.memref).collect::<Values>());
}

/// Gives the number of counts.
fn check_places(cx: &Verifier) -> Result<usize> {
    let (places, counts) = split_operands(cx.op)?;
    for Place { memref, inputs, .. } in places {
        let ty = cx.ty(memref);
        ensure!(ty.as_memref(cx.ctx).is_some(), "expected a ranked memref, but found `{}`", cx.show(ty));
        check_roles(cx, inputs.len(), inputs)?;
    }
    ensure!(counts.iter().all(|&count| cx.ty(count) == Type::INDEX), "a count or a stride must be an `index`");
    Ok(counts.len())
}

fn check_start(cx: &Verifier, _: ()) -> Result<()> {
    ensure!(
        matches!(check_places(cx)?, 1 | 3),
        "the tag must be followed by a count, and by two stride operands or none"
    );
    Ok(())
}

fn check_wait(cx: &Verifier, _: ()) -> Result<()> {
    ensure!(check_places(cx)? == 1, "the tag must be followed by one count");
    Ok(())
}
