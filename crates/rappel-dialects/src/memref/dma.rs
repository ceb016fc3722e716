//! Transfers by a DMA engine.

use rappel_core::prelude::*;

use super::access::parse_element;
use super::check_indices;

ops! {
    /// Starts copying elements between two memrefs, and signals a tag when that is done.
    DmaStart<'a> = "memref.dma_start" {
        operands { operands[*]: Any }
        syntax (parse_start, print_start)
        verify check_start
    }

    /// Waits until the transfer with this tag is done.
    DmaWait<'a> = "memref.dma_wait" {
        operands { tag: RankedMemRef, indices[*]: Index, count: Index }
        format "$tag `[` $indices `]` `,` $count attr-dict `:` type($tag)"
        verify check_wait
    }
}

/// The operands of a `memref.dma_start`. Each of the three memrefs comes with its indices.
struct Transfer<'a> {
    source: (Value, &'a [Value]),
    target: (Value, &'a [Value]),
    count: Value,
    tag: (Value, &'a [Value]),
    striding: &'a [Value],
}

impl<'a> Transfer<'a> {
    fn of(op: OpRef<'a>) -> Option<Self> {
        let element = |rest: &mut &'a [Value]| {
            let memref = *rest.split_off_first()?;
            Some((memref, rest.split_off(..op.body.ty(memref).as_memref(op.ctx)?.rank())?))
        };
        let rest = &mut op.operands();
        let (source, target, count, tag) = (element(rest)?, element(rest)?, *rest.split_off_first()?, element(rest)?);
        Some(Self { source, target, count, tag, striding: rest })
    }
}

fn parse_start(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let source = parse_element(p)?;
    let target = p.enclosed(",", ",", parse_element)?;
    let count = p.value(Type::INDEX)?;
    p.expect(",")?;
    let tag = parse_element(p)?;
    let mut striding = Values::new();
    while p.eat(",") {
        striding.push(p.value(Type::INDEX)?);
    }
    p.attr_dict(state)?;
    p.expect(":")?;
    let types = p.types()?;
    ensure!(types.len() == 3, "expected the types of the source, the target and the tag");
    for (((memref, indices), ty), after) in
        [source, target, tag].into_iter().zip(types).zip([&[], &[count][..], &striding])
    {
        state.operands.push(p.resolve(memref, ty)?);
        state.operands.extend(indices.iter().chain(after).copied());
    }
    Ok(())
}

fn print_start(p: &mut Printer, _: ()) {
    let Some(Transfer { source, target, count, tag, striding }) = Transfer::of(p.op()) else { return };
    p.text(" ").value(source.0).text("[").values(source.1).text("], ");
    p.value(target.0).text("[").values(target.1).text("], ").value(count);
    p.text(", ").value(tag.0).text("[").values(tag.1).text("]");
    if !striding.is_empty() {
        p.text(", ").values(striding);
    }
    p.attr_dict(&[]).text(" : ").types_of(&[source.0, target.0, tag.0]);
}

fn check_start(cx: &Verifier, _: ()) -> Result<()> {
    let Some(Transfer { source, target, count, tag, striding }) = Transfer::of(cx.op) else {
        bail!("expected a source, a target, a count and a tag, with an index for each dimension of each ranked memref");
    };
    ensure!(matches!(striding.len(), 0 | 2), "a stride and a count per stride must be given together");
    let numbers = [source.1, target.1, &[count], tag.1, striding].concat();
    ensure!(
        numbers.iter().all(|&value| cx.ty(value) == Type::INDEX),
        "indices, counts and strides must be of type `index`"
    );
    Ok(())
}

fn check_wait(cx: &Verifier, op: DmaWait) -> Result<()> {
    check_indices(cx, op.tag, op.indices)
}
