//! Carrying out a plan: what nothing needs goes, constants are worked out, and the other nests become calls.

use rappel_core::prelude::*;
use rappel_dialects::index_list::split;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::{Group, Plan, Step};
use crate::kernels::call::Run;
use crate::kernels::constants::Table;
use crate::kernels::nest::{Kind, Nest};

/// What the steps that remain do with the buffers.
#[derive(Default)]
struct Needs {
    /// The last step that reads each.
    last_reader: HashMap<usize, usize>,
    handed: HashSet<usize>,
}

impl Plan<'_, '_> {
    pub(super) fn commit(mut self, rw: &mut Rewriter) -> Result<()> {
        let mut steps = std::mem::take(&mut self.steps);
        let needs = self.prune(rw, &mut steps);
        let mut replacements = Vec::new();
        for (at, (before, step)) in steps.into_iter().enumerate() {
            rw.take(before);
            match step {
                Step::Run(group) => match group.nest.stores.first() {
                    None => {}
                    Some(store) if self.buffers[store.place.buffer].is_constant => self.fold(rw, &group),
                    Some(_) => self.run(rw, group, at, &needs)?,
                },
                Step::Hand(value, ..) if !self.is_wanted(rw, value) => {}
                Step::Hand(value, place, shape) => {
                    replacements.push((value, self.hand(rw, rw.ty(value), &place, &shape)?));
                }
                Step::Measure(value, size) => replacements.push((value, self.symbols.index(rw, &size)?)),
            }
        }
        replacements.into_iter().rev().for_each(|(old, new)| rw.replace_uses(old, new));
        let taken: Vec<Op> = rw.body().ops(self.block).filter(|op| self.taken.contains(op)).collect();
        for op in taken.into_iter().rev() {
            if !rw.body().results(op).any(|result| rw.is_used(result)) {
                rw.erase(op);
            }
        }
        Ok(())
    }

    /// Whether a view or a nest stands for this op, or for the one that it is in.
    fn stands_for(&self, rw: &Rewriter, op: Op) -> bool {
        self.taken.contains(&op) || rw.body().parent_op(op).is_some_and(|parent| self.taken.contains(&parent))
    }

    fn is_wanted(&self, rw: &Rewriter, tensor: Value) -> bool {
        rw.users(tensor).any(|(user, _)| !self.stands_for(rw, user))
    }

    /// Drops the stores that nothing reads.
    fn prune(&self, rw: &Rewriter, steps: &mut [(Op, Step)]) -> Needs {
        let mut needs = Needs::default();
        for (at, (_, step)) in steps.iter_mut().enumerate().rev() {
            match step {
                Step::Hand(value, place, _) => needs.handed.extend(self.is_wanted(rw, *value).then_some(place.buffer)),
                Step::Run(Group { nest, .. }) => {
                    let is_read = |buffer| needs.handed.contains(&buffer) || needs.last_reader.contains_key(&buffer);
                    nest.stores.retain(|store| is_read(store.place.buffer));
                    nest.prune();
                    nest.drop_idle_reductions();
                    for place in nest.loads() {
                        needs.last_reader.entry(place.buffer).or_insert(at);
                    }
                }
                Step::Measure(..) => {}
            }
        }
        needs
    }

    fn fold(&mut self, rw: &Rewriter, Group { nest, chief, .. }: &Group) {
        for store in &nest.stores {
            let order = nest.dense_order(&store.place.index).expect("a plan's stores fill their buffers");
            let bytes = Table::new(nest, store.value, &order, None).bytes(rw.ctx, self.buffers);
            self.buffers.fill(store.place.buffer, bytes.into());
        }
        self.library.remark(rw.at(*chief), || "this is worked out while compiling".into());
    }

    /// Builds the call of a kernel, for the step `at`.
    fn run(
        &mut self,
        rw: &mut Rewriter,
        Group { mut nest, chief, ops }: Group,
        at: usize,
        needs: &Needs,
    ) -> Result<()> {
        rw.locate(rw.body().loc(chief));
        let made: Vec<usize> = nest.stores.iter().map(|store| store.place.buffer).collect();
        for (position, &new) in made.iter().enumerate() {
            let dies_here = |old: &usize| needs.last_reader.get(old) == Some(&at) && !needs.handed.contains(old);
            let spare = in_step_with(&nest, position).filter(dies_here).find(|&old| self.may_take_over(rw, new, old));
            if let Some(old) = spare {
                nest.stores[position].place.buffer = old;
                self.buffers[new].shape = self.buffers[old].shape.clone();
            } else {
                let empty = self.empty(rw, new)?;
                self.tensors.insert(new, empty);
            }
        }
        let used = self.library.kernel(rw.at(chief), ops, nest, self.buffers);
        let tensors: Values = used.buffers.iter().map(|&buffer| self.tensor(rw, buffer)).collect();
        let (read, outputs) = tensors.split_at(tensors.len() - made.len());
        let inputs = [read, &self.symbols.values(rw, &used.symbols)?].concat();
        let results = self.library.call_on_tensors(rw, used.kernel, &inputs, outputs)?;
        self.tensors.extend(made.into_iter().zip(results));
        Ok(())
    }

    /// Whether a new buffer may have the memory of an old one that is no longer needed.
    fn may_take_over(&self, rw: &Rewriter, new: usize, old: usize) -> bool {
        let is_ours =
            self.writers.contains_key(&old) || self.tensors.get(&old).is_some_and(|&value| self.is_carried(rw, value));
        let (new, old) = (&self.buffers[new], &self.buffers[old]);
        is_ours && !old.is_constant && old.element == new.element && old.count() == new.count()
    }

    /// Whether a loop hands this tensor to the block, where only nests read it.
    fn is_carried(&self, rw: &Rewriter, value: Value) -> bool {
        rw.maker(value).is_none()
            && rw.body().defining_block(value) == Some(self.block)
            && rw.op().parent().is_some_and(OpRef::is_loop)
            && rw.users(value).all(|(user, _)| self.stands_for(rw, user) || rw.at(user).is::<Run>())
    }

    /// The tensor that holds a buffer. Only a constant's may be yet to build.
    pub(super) fn tensor(&mut self, rw: &mut Rewriter, buffer: usize) -> Value {
        *self.tensors.entry(buffer).or_insert_with(|| rw.constant(self.buffers.attr(self.library.ctx, buffer)))
    }

    fn empty(&mut self, rw: &mut Rewriter, buffer: usize) -> Result<Value> {
        let (shape, sizes) = split(self.symbols.entries(rw, &self.buffers[buffer].shape)?);
        rw.emit_as(tensor::Empty { sizes: &sizes }, rw.ctx.tensor_type(&shape, self.buffers[buffer].element))
    }
}

/// The buffers that a store could overwrite: the nest reads each of their elements just where it stores one.
fn in_step_with(nest: &Nest, store: usize) -> impl Iterator<Item = usize> + '_ {
    let index = &nest.stores[store].place.index;
    nest.loads().map(|place| place.buffer).filter(move |&buffer| {
        let mut reads = nest.nodes.iter().filter(|node| node.reads(buffer));
        reads.all(|node| matches!(&node.kind, Kind::Load(place) if place.index == *index))
            && nest.store_to(buffer).is_none()
    })
}
