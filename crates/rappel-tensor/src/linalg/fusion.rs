//! Computing a tensor's elements in the body of the op that reads them, so that the tensor is never stored.
//!
//! Ops are taken from last to first. Each gathers all the producers that it can, and is then rebuilt once, so a chain
//! of any length takes linear time.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, Maps, Structured};
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::{filling_of, index_at};
use crate::build::ops_where;

/// Fuses into each `linalg.generic` on tensors those that have no reduction and whose result only it uses. An input that
/// is a fill or a splat becomes its one value.
pub fn fuse_elementwise(rw: &mut Rewriter) -> Result<()> {
    let ops = ops_where(rw.ctx, rw.body(), |op| op.is::<linalg::Generic>() && !op.result_types().is_empty());
    look_through_results_for_sizes(rw, &ops);
    for op in ops.into_iter().rev() {
        let Some(root) = rw.is_alive(op).then(|| Structured::of(rw.at(op))).flatten() else { continue };
        if !root.is_empty(rw.ctx, rw.body()) {
            Group::gather(rw.take(op), &root).rebuild(rw, &root)?;
        }
    }
    rw.remove_dead_ops();
    Ok(())
}

/// Asks an output for the sizes that were asked of its result, so that they do not keep the op alive. `ops` are in order.
fn look_through_results_for_sizes(rw: &mut Rewriter, ops: &[Op]) {
    let mut origins = ValueMap::new();
    for &op in ops {
        let pairs: SmallVec<[_; 2]> =
            rw.at(op).aliases().map(|(result, _, at)| (result, rw.body().operands(op)[at])).collect();
        for (result, output) in pairs {
            let origin = *origins.get(&output).unwrap_or(&output);
            origins.insert(result, origin);
            rw.replace_uses_if(result, origin, |rw, (user, _)| rw.at(user).is::<tensor::Dim>());
        }
    }
}

/// An operand of an op of the group, with its map from the root's loops.
#[derive(Clone, Copy)]
struct Read {
    value: Value,
    map: Attr,
    /// The body's argument. Without one, the operand can only tell the sizes of loops.
    element: Option<Value>,
}

/// A producer that is fused.
struct Member {
    op: Op,
    block: Block,
    /// Its counters, in terms of the root's.
    counters: SmallVec<[Expr; 8]>,
    /// The result that is used.
    result: usize,
    /// The arguments that stand for that result's element.
    elements: Values,
}

#[derive(Default)]
struct Group {
    /// The root's outputs come first.
    reads: Vec<Read>,
    /// The places in `reads` of each value, and how many of its uses are the group's.
    places: HashMap<Value, (SmallVec<[usize; 2]>, usize)>,
    /// Each comes after those that use it.
    members: Vec<Member>,
    /// The values whose uses are all the group's.
    ready: Vec<Value>,
    /// Arguments, each with the fill or the splat that it is an element of.
    uniform: Vec<(Value, Value)>,
    /// Inputs whose producers are members.
    fused: HashSet<usize>,
}

impl Group {
    fn gather(rw: &Rewriter, root: &Structured) -> Self {
        let (mut group, op) = (Self::default(), rw.op());
        let arguments = rw.body().region_arguments(root.body);
        for position in (root.input_count..root.operands.len()).chain(0..root.input_count) {
            let read = Read { value: root.operands[position], map: root.maps[position], element: None };
            let is_needed_output =
                position >= root.input_count && (rw.is_used(arguments[position]) || !root.covers(op, position));
            if is_needed_output {
                group.reads.push(read);
            } else {
                group.add(rw, read, arguments[position]);
            }
        }
        while let Some(value) = group.ready.pop() {
            let producer =
                op.definition_of(value).filter(|producer| rw.body().block_of(producer.id) == Some(rw.block()));
            if let Some(producer) = producer.filter(|producer| producer.is::<linalg::Generic>()) {
                group.absorb(rw, producer, value, root.outputs().len());
            }
        }
        group
    }

    fn add(&mut self, rw: &Rewriter, read: Read, argument: Value) {
        let mut element = Some(argument).filter(|&argument| rw.is_used(argument));
        if element.is_some() && rw.ty(read.value).is_tensor(rw.ctx) && filling_of(rw, read.value).is_some() {
            self.uniform.extend(element.take().map(|element| (element, read.value)));
        }
        let (places, uses) = self.places.entry(read.value).or_default();
        places.push(self.reads.len());
        self.reads.push(Read { element, ..read });
        *uses += 1;
        if *uses == rw.use_count(read.value) {
            self.ready.push(read.value);
        }
    }

    /// Makes `op` a member, if its body can give each element of `value` where the group reads it.
    fn absorb(&mut self, rw: &Rewriter, op: OpRef, value: Value, root_outputs: usize) -> Option<()> {
        let (ctx, producer) = (rw.ctx, Structured::of(op)?);
        let result = op.body.results(op.id).position(|result| result == value)?;
        let (output, places) = (producer.input_count + result, self.places.get(&value)?.0.clone());
        let mut reads = places.iter().map(|&place| self.reads[place]).filter(|read| read.element.is_some());
        let (elements, map) = (reads.clone().filter_map(|read| read.element).collect(), reads.next()?.map);
        let indices = map.as_affine_map(ctx)?;
        // Two maps that both compute could together give a plain counter, which would claim the loop's size.
        let only_picks =
            |map: AffineMap| map.results.iter().all(|index| !matches!(index.kind(ctx), ExprKind::Binary(..)));
        let all_maps = || (0..producer.maps.len()).map(|position| producer.map(ctx, position));
        let is_possible = reads.all(|read| read.map == map)
            && producer.is_parallel()
            && all_maps().skip(producer.input_count).all(|map| map.is_permutation(ctx))
            && (indices.is_projected_permutation(ctx, false) || all_maps().all(only_picks))
            && op.body.results(op.id).all(|other| other == value || !rw.is_used(other))
            && op.effects().is_none();
        let block = op.body.entry(producer.body).filter(|_| is_possible)?;
        let mut counters: SmallVec<[Expr; 8]> = indices.results.into();
        for (own, &index) in producer.map(ctx, output).results.iter().zip(indices.results) {
            counters[own.as_dim(ctx)? as usize] = index;
        }
        for (position, own) in all_maps().enumerate() {
            let mut counter = |kind| if let ExprKind::Dim(at) = kind { counters[at as usize] } else { ctx.expr(kind) };
            let results: SmallVec<[Expr; 8]> =
                own.results.iter().map(|index| index.substitute(ctx, &mut counter)).collect();
            let map = AffineMap { results: &results, ..indices }.intern(ctx);
            self.add(
                rw,
                Read { value: producer.operands[position], map, element: None },
                op.body.arguments(block)[position],
            );
        }
        // What needs only the result's shape takes the producer's output. One place for each map is enough.
        let (destination, mut seen) = (producer.operands[output], HashSet::from_iter([map]));
        for place in places {
            if place < root_outputs || seen.insert(self.reads[place].map) {
                self.reads[place].value = destination;
                self.places.entry(destination).or_default().0.push(place);
            } else {
                self.fused.insert(place);
            }
        }
        self.members.push(Member { op: op.id, block, counters, result, elements });
        Some(())
    }

    fn rebuild(self, rw: &mut Rewriter, root: &Structured) -> Result<()> {
        if self.members.is_empty() && self.uniform.is_empty() {
            return Ok(());
        }
        let (ctx, loops, output_count) = (rw.ctx, root.iterators.len(), root.outputs().len());
        for &(element, tensor) in &self.uniform {
            if let Some(value) = filling_of(rw, tensor).map(|filling| filling.value(rw)) {
                rw.replace_uses(element, value);
            }
        }
        let (outputs, rest) = self.reads.split_at(output_count);
        let rest = rest.iter().enumerate().filter(|(place, _)| !self.fused.contains(&(output_count + place)));
        let (used, spare): (Vec<Read>, Vec<Read>) =
            rest.map(|(_, &read)| read).partition(|read| read.element.is_some());
        let (mut inputs, mut positions, mut arguments) = (Vec::new(), HashMap::new(), Vec::new());
        for read in used {
            let position = *positions.entry((read.value, read.map)).or_insert(inputs.len());
            inputs.extend((position == inputs.len()).then_some(read));
            arguments.extend(read.element.map(|element| (element, position)));
        }
        let mut has_size: SmallVec<[bool; 8]> = smallvec![false; loops];
        let mut gives_a_size = |read: &Read| {
            let counters =
                read.map.as_affine_map(ctx).unwrap_or_default().results.iter().filter_map(|index| index.as_dim(ctx));
            counters.filter(|&counter| !std::mem::replace(&mut has_size[counter as usize], true)).count() > 0
        };
        inputs.iter().chain(outputs).for_each(|read| _ = gives_a_size(read));
        inputs.extend(spare.into_iter().filter(gives_a_size));
        let own_outputs = &rw.body().region_arguments(root.body)[root.input_count..];
        arguments.extend(own_outputs.iter().copied().zip(inputs.len()..));

        let (operands, maps): (Values, Maps) = inputs.iter().chain(outputs).map(|read| (read.value, read.map)).unzip();
        let types: Types = operands.iter().map(|&operand| linalg::element_of(ctx, rw.ty(operand))).collect();
        let body = rw.region(&types, |rw, new| {
            arguments.iter().for_each(|&(old, position)| rw.replace_uses(old, new[position]));
            self.members.iter().rev().try_for_each(|member| member.inline(rw, loops))?;
            if let Some(block) = rw.body().entry(root.body) {
                rw.inline(block, &[]);
            }
            Ok(())
        })?;
        super::replace_with_generic(
            rw,
            &Structured { operands, input_count: inputs.len(), maps, body, ..root.clone() },
        );
        self.members.iter().for_each(|member| rw.erase(member.op));
        Ok(())
    }
}

impl Member {
    /// Moves its body into one that has `loops` loops.
    fn inline(&self, rw: &mut Rewriter, loops: usize) -> Result<()> {
        let mut counters = Values::new();
        while let Some(op) = rw.body().first_op(self.block) {
            if rw.at(op).is::<linalg::Yield>() {
                let value = rw.body().operands(op)[self.result];
                self.elements.iter().for_each(|&element| rw.replace_uses(element, value));
                rw.erase(op);
            } else if let Some(index) = rw.at(op).get::<linalg::Index>() {
                for dim in counters.len() as u64..loops as u64 {
                    counters.push(rw.emit(linalg::Index { dim })?);
                }
                let value = index_at(rw, self.counters[index.dim as usize], &counters)?;
                rw.replace_uses(rw.body().result(op, 0), value);
                rw.erase(op);
            } else {
                rw.move_here(op);
            }
        }
        Ok(())
    }
}
