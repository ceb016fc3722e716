//! Making room for an `i1` beside each memref that is passed to a block or through a region.

use rappel_core::declare::Port;
use rappel_core::prelude::*;
use rappel_dialects::bufferization;
use rappel_passes::Rewriter;

use super::memrefs_among;

/// Ends each list of values that the op in hand passes or receives with an `i1` for each memref in it, as yet false.
pub fn add_flags(rw: &mut Rewriter) -> Result<()> {
    let (op, def) = (rw.op().id, rw.op().def());
    if !rw.is_alive(op) {
        return Ok(());
    }
    ensure!(def != bufferization::Dealloc::DEF, "the function's buffers have owners already");
    add_to_edges(rw)?;
    add_to_channels(rw)
}

fn count(rw: &Rewriter, values: &[Value]) -> usize {
    memrefs_among(rw, values.iter().copied()).len()
}

/// For the edges that the op in hand starts, and the blocks within it that edges lead to.
fn add_to_edges(rw: &mut Rewriter) -> Result<()> {
    let op = rw.op().id;
    let edges = rw.op().parts().successor_operand_ranges();
    let counts: Vec<_> = edges.iter().flatten().map(|range| count(rw, &rw.op().operands()[range.clone()])).collect();
    ensure!(
        edges.is_some() || rw.op().successors().is_empty() || count(rw, rw.op().operands()) == 0,
        "it is not known which memrefs this passes to which block"
    );
    if counts.iter().any(|&count| count > 0) {
        let (no, mut counts) = (rw.int(Type::I1, 0), counts.into_iter());
        rw.change_edges(op, |_, values| values.extend(counts.next().into_iter().flat_map(|count| vec![no; count])));
    }
    let blocks: Vec<_> = rw.op().regions().iter().flat_map(|&region| rw.body().blocks(region).skip(1)).collect();
    for block in blocks {
        (0..count(rw, rw.body().arguments(block))).for_each(|_| _ = rw.add_argument(block, Type::I1));
    }
    Ok(())
}

fn add_to_channels(rw: &mut Rewriter) -> Result<()> {
    let (op, def) = (rw.op().id, rw.op().def());
    let (channels, mut new_results) = (rw.op().channels().collect::<Vec<_>>(), 0);
    ensure!(
        !channels.is_empty() || rw.op().regions().is_empty() || memrefs_among(rw, rw.body().results(op)).is_empty(),
        "it is not known who owns the memrefs that this gives"
    );
    for (index, (channel, passage)) in channels.iter().zip(def.meaning.passages).enumerate() {
        let flags = channel.targets.first().map_or(0, |targets| count(rw, targets));
        if flags == 0 {
            continue;
        }
        ensure!(rw.has_removable_lanes(op, index), "this cannot pass on who owns its memrefs");
        let noes = vec![rw.int(Type::I1, 0); flags];
        for &(source, _) in &channel.sources {
            let last = rw.body().def(source).operands.len() - 1;
            let is_list =
                |group| if source == op { passage.from.contains(&Port::Operands(group)) } else { group == last };
            rw.change_groups(source, |group, values| values.extend(noes.iter().copied().filter(|_| is_list(group))));
        }
        for &port in passage.to {
            let Port::Regions(group) = port else {
                new_results += flags;
                continue;
            };
            let regions = rw.op().parts().region_group(group).iter();
            for entry in regions.filter_map(|&region| rw.body().entry(region)).collect::<Vec<_>>() {
                (0..flags).for_each(|_| _ = rw.add_argument(entry, Type::I1));
            }
        }
    }
    if new_results > 0 {
        let mut state = rw.body().state(op);
        state.results.extend(vec![Type::I1; new_results]);
        rw.replace_with_state(&state);
    }
    Ok(())
}
