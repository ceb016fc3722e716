//! Carrying out a plan: what nothing needs goes, constants are worked out, and the other nests become calls.

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, split};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::super::call::Run;
use super::super::constants::tabulate;
use super::super::form::Form;
use super::super::nest::{Kind, Nest, Place};
use super::{Group, Plan, Step};

/// What the steps that remain do with each buffer.
struct Needs {
    /// The last step that reads it.
    last_reader: Vec<Option<usize>>,
    is_handed: Vec<bool>,
    taken: HashSet<Op>,
}

impl<'a> Plan<'_, '_, 'a> {
    pub(super) fn commit(mut self, rw: &mut Rewriter<'a>) -> Result<()> {
        let mut steps = std::mem::take(&mut self.steps);
        let needs = self.prune(rw, &mut steps);
        let mut replacements = Vec::new();
        for (at, (before, step)) in steps.into_iter().enumerate() {
            rw.take(before);
            match step {
                Step::Run(group) if group.nest.stores.is_empty() => {}
                Step::Run(group) if self.buffers[group.nest.stores[0].place.buffer].is_constant => {
                    self.fold(rw, &group)
                }
                Step::Run(group) => self.run(rw, group, at, &needs)?,
                Step::Hand(value, _, _) if !needs.is_wanted(rw, value) => {}
                Step::Hand(value, place, shape) => {
                    replacements.push((value, self.hand(rw, rw.ty(value), &place, &shape)?))
                }
                Step::Measure(value, size) => replacements.push((value, self.symbols.index(rw, &size)?)),
            }
        }
        replacements.into_iter().rev().for_each(|(old, new)| rw.replace_uses(old, new));
        self.taken
            .iter()
            .rev()
            .for_each(|&op| _ = rw.body().results(op).all(|result| !rw.is_used(result)).then(|| rw.erase(op)));
        Ok(())
    }

    /// Drops the stores that nothing reads.
    fn prune(&self, rw: &Rewriter, steps: &mut [(Op, Step)]) -> Needs {
        let (count, taken) = (self.buffers.len(), self.taken.iter().copied().collect());
        let mut needs = Needs { last_reader: vec![None; count], is_handed: vec![false; count], taken };
        for (at, (_, step)) in steps.iter_mut().enumerate().rev() {
            match step {
                Step::Hand(value, place, _) => needs.is_handed[place.buffer] |= needs.is_wanted(rw, *value),
                Step::Run(Group { nest, .. }) => {
                    let is_read = |buffer: usize| needs.is_handed[buffer] || needs.last_reader[buffer].is_some();
                    nest.stores.retain(|store| is_read(store.place.buffer));
                    nest.prune();
                    nest.drop_idle_reductions();
                    nest.loads().for_each(|place| _ = needs.last_reader[place.buffer].get_or_insert(at));
                }
                Step::Measure(..) => {}
            }
        }
        needs
    }

    fn fold(&mut self, rw: &Rewriter, group: &Group) {
        for store in &group.nest.stores {
            let order = group.nest.dense_order(&store.place.index).expect("a plan's stores fill their buffers");
            self.buffers[store.place.buffer].bytes =
                tabulate(rw.ctx, &self.buffers, &group.nest, store.value, &order, None).into();
        }
        self.library.remark(rw.at(group.chief), || "this is worked out while compiling".into());
    }

    fn run(&mut self, rw: &mut Rewriter<'a>, group: Group, at: usize, needs: &Needs) -> Result<()> {
        let Group { mut nest, chief, ops } = group;
        rw.locate(rw.body().loc(chief));
        let made: Vec<usize> = nest.stores.iter().map(|store| store.place.buffer).collect();
        for (position, &buffer) in made.iter().enumerate() {
            let is_spare = |old: usize| {
                let (old_buffer, new) = (&self.buffers[old], &self.buffers[buffer]);
                needs.last_reader[old] == Some(at)
                    && !needs.is_handed[old]
                    && (old_buffer.element, old_buffer.count()) == (new.element, new.count())
                    && !old_buffer.is_constant
                    && (self.writers.contains_key(&old)
                        || old_buffer.value.is_some_and(|value| self.is_carried(rw, value, needs)))
            };
            let spare = in_step_with(&nest, position).find(|&old| is_spare(old));
            match spare {
                Some(old) => nest.stores[position].place.buffer = old,
                None => self.buffers[buffer].value = Some(self.empty(rw, buffer)?),
            }
        }
        let (targets, kernel) = (
            nest.stores.iter().map(|store| store.place.buffer).collect::<Vec<_>>(),
            self.library.kernel(rw.at(chief), ops, nest, &mut self.buffers),
        );
        let mut operands = kernel.buffers.iter().map(|&buffer| self.value(rw, buffer)).collect::<Values>();
        let outputs = operands.drain(operands.len() - made.len()..).collect::<Values>();
        kernel
            .symbols
            .iter()
            .try_for_each(|&symbol| self.symbols.value(rw, symbol).map(|value| operands.push(value)))?;
        let results = self.library.call_on_tensors(rw, kernel, &operands, &outputs)?;
        for ((buffer, target), result) in made.into_iter().zip(targets).zip(results) {
            (self.buffers[buffer].shape, self.buffers[buffer].value) =
                (self.buffers[target].shape.clone(), Some(result));
        }
        Ok(())
    }

    /// Whether a loop hands this tensor to the block, where only nests read it.
    fn is_carried(&self, rw: &Rewriter, value: Value, needs: &Needs) -> bool {
        let holder = rw.body().region_of(self.block).and_then(|region| rw.body().owner_of(region));
        rw.body().defining_op(value).is_none()
            && rw.body().defining_block(value) == Some(self.block)
            && holder.is_some_and(|holder| rw.at(holder).is_loop())
            && rw.users(value).all(|(user, _)| needs.stands_for(rw, user) || rw.at(user).is::<Run>())
    }

    /// The tensor that holds a buffer.
    fn value(&mut self, rw: &mut Rewriter<'a>, buffer: usize) -> Value {
        let (ctx, buffer) = (rw.ctx, &mut self.buffers[buffer]);
        *buffer.value.get_or_insert_with(|| {
            let (shape, length) = (buffer.shape.iter().map(Form::constant).collect::<Vec<_>>(), buffer.bytes.len());
            let constant =
                ctx.dense(ctx.tensor_type(&shape, buffer.element), std::mem::take(&mut buffer.bytes).into_owned());
            let kept = constant.as_dense(ctx).map_or(&[0][..], |dense| dense.bytes);
            buffer.bytes = if kept.len() == length { kept.into() } else { kept.repeat(length / kept.len()).into() };
            rw.constant(constant)
        })
    }

    fn sizes(&mut self, rw: &mut Rewriter, shape: &[Form]) -> Result<Vec<Mixed>> {
        shape
            .iter()
            .map(|size| {
                size.known()
                    .map_or_else(|| self.symbols.index(rw, size).map(Mixed::Dynamic), |size| Ok(Mixed::Static(size)))
            })
            .collect()
    }

    fn empty(&mut self, rw: &mut Rewriter, buffer: usize) -> Result<Value> {
        let (shape, sizes) = split(self.sizes(rw, &self.buffers[buffer].shape.clone())?);
        rw.emit_as(tensor::Empty { sizes: &sizes }, rw.ctx.tensor_type(&shape, self.buffers[buffer].element))
    }

    /// A tensor of the type `ty`, whose elements lie in order from `place` on.
    fn hand(&mut self, rw: &mut Rewriter<'a>, ty: Type, place: &Place, shape: &[Form]) -> Result<Value> {
        let (ctx, mut source, count) = (rw.ctx, self.value(rw, place.buffer), Form::product(shape));
        let (buffer, element) = (&self.buffers[place.buffer], self.buffers[place.buffer].element);
        let is_whole = place.index.is(0) && count == buffer.count();
        let cast = |rw: &mut Rewriter, source, ty| {
            if rw.ty(source) == ty { Ok(source) } else { rw.emit_as(tensor::Cast { source }, ty) }
        };
        if is_whole && buffer.shape == shape {
            return cast(rw, source, ty);
        }
        let one_group = |rank: usize| {
            let group: Vec<Attr> = (0..rank as i64).map(|dimension| ctx.int(Type::I64, dimension)).collect();
            ctx.array(&[ctx.array(&group)][..rank.min(1)])
        };
        let row = |size: i64| ctx.tensor_type(&[size], element);
        source = match shape_of(ctx, rw.ty(source)) {
            [_] => source,
            [] => rw.emit_as(
                tensor::ExpandShape {
                    source,
                    output_shape: &[],
                    reassociation: one_group(0),
                    static_output_shape: &[1],
                },
                row(1),
            )?,
            own => {
                let size = own.iter().copied().fold(1, rappel_dialects::shapes::times);
                rw.emit_as(tensor::CollapseShape { source, reassociation: one_group(own.len()) }, row(size))?
            }
        };
        let length = count.known().unwrap_or(DYNAMIC);
        if !is_whole {
            let ((static_offsets, offsets), (static_sizes, sizes)) =
                (&split(self.sizes(rw, std::slice::from_ref(&place.index))?), &split(self.sizes(rw, &[count])?));
            let slice = tensor::ExtractSlice {
                source,
                offsets,
                sizes,
                strides: &[],
                static_offsets,
                static_sizes,
                static_strides: &[1],
            };
            source = rw.emit_as(slice, row(length))?;
        }
        source = cast(rw, source, row(length))?;
        let ((static_output_shape, output_shape), reassociation) =
            (&split(self.sizes(rw, shape)?), one_group(shape.len()));
        let shaped = ctx.tensor_type(static_output_shape, element);
        source = match shape.len() {
            0 => rw.emit_as(tensor::CollapseShape { source, reassociation }, shaped)?,
            1 => source,
            _ => {
                rw.emit_as(tensor::ExpandShape { source, output_shape, reassociation, static_output_shape }, shaped)?
            }
        };
        cast(rw, source, ty)
    }
}

impl Needs {
    /// Whether a view or a nest stands for this op, or for the one that it is in.
    fn stands_for(&self, rw: &Rewriter, op: Op) -> bool {
        self.taken.contains(&op) || rw.at(op).parent().is_some_and(|parent| self.taken.contains(&parent.id))
    }

    fn is_wanted(&self, rw: &Rewriter, tensor: Value) -> bool {
        rw.users(tensor).any(|(user, _)| !self.stands_for(rw, user))
    }
}

/// The buffers that a store could overwrite: the nest reads each of their elements just where it stores one.
fn in_step_with(nest: &Nest, store: usize) -> impl Iterator<Item = usize> + '_ {
    let index = &nest.stores[store].place.index;
    nest.loads().map(|place| place.buffer).filter(move |&buffer| {
        let mut reads = nest.nodes.iter().filter(|node| node.place().is_some_and(|place| place.buffer == buffer));
        reads.all(|node| matches!(&node.kind, Kind::Load(place) if place.index == *index))
            && nest.stores.iter().all(|store| store.place.buffer != buffer)
    })
}
