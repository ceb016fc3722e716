//! Checks of indices, slices and shapes, which a program makes as it runs.

mod linalg;

use rappel_core::prelude::*;
use rappel_core::source::{Position, Source};
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::index_list;
use rappel_dialects::linalg::shape_of;
use rappel_dialects::shapes::{Slice, groups, kept_by_sizes};
use rappel_dialects::{affine, bufferization, cf, memref, scf, tensor, vector};
use rappel_passes::Rewriter;
use rappel_passes::manager::{Pass, PassContext, PassOption};

use crate::build::{compare, index_in, metadata, ops_where, select, size_at, size_of, types_of};

const VERBOSITY: PassOption<u32> =
    PassOption::new("verbose-level", "1", "Whether a message quotes the op's line").one_of(&["0", "1"]);

/// The pass, under MLIR's name.
pub static PASSES: &[Pass] =
    &[Pass::on_module("generate-runtime-verification", "Checks indices, slices and shapes at run time", run)
        .choosing_items()
        .with_options(&[&VERBOSITY])];

fn run(cx: &PassContext, module: &mut Module) -> Result<()> {
    let (source, quotes) = (module.source.clone(), cx.option(&VERBOSITY)? > 0);
    cx.for_each_function(module, |body| add_runtime_checks(cx.ctx, &source, body, quotes))
}

/// Puts a `cf.assert` before each op for what it asks of its operands, unless the types settle that. A message has the
/// op's place in `source`, and its line too if it `quotes`.
pub fn add_runtime_checks(ctx: &Context, source: &Source, body: &mut Body, quotes: bool) -> Result<()> {
    let ops = ops_where(ctx, body, |op| types_of(op).any(|ty| ty.is_tensor(ctx) || ty.is_memref(ctx)));
    let mut rw = Rewriter::new(ctx, body);
    for op in ops {
        rw.take(op);
        match rw.op().parent() {
            Some(outer) if outer.is::<memref::GenericAtomicRmw>() || outer.is::<vector::Mask>() => continue,
            Some(outer) if outer.is::<scf::InParallel>() => _ = rw.go_to(rappel_passes::Position::Before(outer.id)),
            _ => {}
        }
        let messages = Messages { source, quotes, op };
        Checks { rw: &mut rw, messages }.all().map_err(|error| rw.at(op).blame(error))?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Messages<'s> {
    source: &'s Source,
    quotes: bool,
    op: Op,
}

impl Messages<'_> {
    fn require(self, rw: &mut Rewriter, condition: Value, complaint: &str) -> Result<()> {
        if rw.known_int(condition).is_some_and(|holds| holds != 0) {
            return Ok(());
        }
        let (op, source) = (rw.at(self.op), self.source);
        let mut text = format!("error: {}: {complaint}", op.name());
        if let Some(offset) = op.loc().offset() {
            let Position { file, line, column } = source.position(offset);
            let quote = if self.quotes { source.excerpt(offset) } else { default() };
            text = format!("{}:{line}:{column}: {text}\n{quote}", String::from_utf8_lossy(file));
        }
        rw.effect(cf::Assert { condition, message: rw.ctx.name(text.trim_end()) })
    }
}

struct Checks<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    messages: Messages<'r>,
}

/// What each op asks.
impl Checks<'_, '_> {
    fn all(&mut self) -> Result<()> {
        let (ctx, id) = (self.rw.ctx, self.messages.op);
        let state = self.rw.body().state(id);
        let (op, operands) = (state.parts(ctx), &state.operands[..]);
        let result = state.results.first().copied().unwrap_or_default();
        match op.def.name {
            "tensor.extract" | "memref.load" | "memref.generic_atomic_rmw" => self.indices(operands[0], &operands[1..]),
            "tensor.insert" | "memref.store" | "memref.atomic_rmw" => self.indices(operands[1], &operands[2..]),
            "affine.load" => self.subscripts(&state, 0),
            "affine.store" => self.subscripts(&state, 1),
            "tensor.dim" | "memref.dim" => {
                let rank = self.rank(operands[0])?;
                self.require(CmpIPredicate::Ult, operands[1], rank, "there is no such dimension")
            }
            "tensor.extract_slice" | "memref.subview" => self.slice(operands[0], Slice::of(op)),
            "tensor.insert_slice" | "tensor.parallel_insert_slice" => {
                self.insertion(operands[0], operands[1], Slice::of(op))
            }
            "tensor.cast" | "tensor.bitcast" | "memref.cast" => self.cast(operands[0], result),
            "tensor.expand_shape" | "memref.expand_shape" => self.expansion(op.view(), result),
            "tensor.reshape" | "memref.reshape" => self.reshape(operands[0], operands[1], result),
            "tensor.empty" | "tensor.generate" | "memref.alloc" | "memref.alloca" => {
                self.new_sizes(op.operand_group(0))
            }
            "tensor.splat" | "memref.realloc" => self.new_sizes(&operands[1..]),
            "bufferization.alloc_tensor" => self.new_sizes(op.view::<bufferization::AllocTensor>().sizes),
            "memref.copy" | "bufferization.materialize_in_destination" => self.same_shapes(operands, None),
            "tensor.concat" => self.concat(op.view(), result),
            "tensor.pad" => self.pad(op.view(), result),
            "tensor.gather" => self.coordinates(operands[0], operands[1], op.view::<tensor::Gather>().dims),
            "tensor.scatter" => self.coordinates(operands[1], operands[2], op.view::<tensor::Scatter>().dims),
            "memref.assume_alignment" => self.alignment(op.view()),
            _ if op.def.traits.has(Trait::Elementwise) && crate::linalg::is_decomposed(self.rw.at(id)) => {
                let tensors: Values =
                    operands.iter().copied().filter(|&value| self.rw.ty(value).is_tensor(ctx)).collect();
                self.same_shapes(&tensors, None)
            }
            _ => self.linalg(),
        }
    }

    fn indices(&mut self, shaped: Value, indices: &[Value]) -> Result<()> {
        indices.iter().enumerate().try_for_each(|(dim, &index)| self.index(shaped, dim, index))
    }

    fn index(&mut self, shaped: Value, dim: usize, index: Value) -> Result<()> {
        let size = size_of(self.rw, shaped, dim)?;
        self.require(CmpIPredicate::Ult, index, size, &format!("the index is outside dimension {dim}"))
    }

    fn subscripts(&mut self, op: &OpState, position: usize) -> Result<()> {
        let map = op.prop("map").and_then(|map| map.as_affine_map(self.rw.ctx)).unwrap_or_default();
        map.results.chunks(1).enumerate().try_for_each(|(dim, results)| {
            let index = self
                .rw
                .emit(affine::Apply { inputs: &op.operands[position + 1..], map: AffineMap { results, ..map } })?;
            self.index(op.operands[position], dim, index)
        })
    }

    fn slice(&mut self, whole: Value, slice: Slice) -> Result<()> {
        let [offsets, sizes, strides] = [slice.offsets, slice.sizes, slice.strides].map(|list| self.values(list));
        let [zero, one] = [0, 1].map(|number| self.number(number));
        for (dim, ((offset, size), stride)) in offsets.into_iter().zip(sizes).zip(strides).enumerate() {
            let (extent, complaint) =
                (size_of(self.rw, whole, dim)?, format!("the slice reaches outside dimension {dim}"));
            self.require(CmpIPredicate::Sge, size, zero, &format!("the size of dimension {dim} is negative"))?;
            let is_empty = compare(self.rw, CmpIPredicate::Eq, size, zero)?;
            let starts_within = compare(self.rw, CmpIPredicate::Ult, offset, extent)?;
            // The last index could wrap around, so the steps that fit are counted instead.
            let (ahead, backwards) = (self.rw.sub(extent, offset)?, self.rw.sub(zero, stride)?);
            let (ahead, steps) = (self.rw.sub(ahead, one)?, self.rw.sub(size, one)?);
            let falls = compare(self.rw, CmpIPredicate::Slt, stride, zero)?;
            let (room, length) = (select(self.rw, falls, offset, ahead)?, select(self.rw, falls, backwards, stride)?);
            let divisor = self.rw.integer(IntOp::MaxU, length, one)?;
            let most_steps = self.rw.integer(IntOp::DivU, room, divisor)?;
            let fits = compare(self.rw, CmpIPredicate::Ule, steps, most_steps)?;
            let stands_still = compare(self.rw, CmpIPredicate::Eq, stride, zero)?;
            let ends_within = self.rw.integer(IntOp::Or, fits, stands_still)?;
            let is_within = self.rw.integer(IntOp::And, starts_within, ends_within)?;
            let touches = compare(self.rw, CmpIPredicate::Ule, offset, extent)?;
            let holds = select(self.rw, is_empty, touches, is_within)?;
            self.messages.require(self.rw, holds, &complaint)?;
        }
        Ok(())
    }

    fn insertion(&mut self, part: Value, whole: Value, slice: Slice) -> Result<()> {
        self.slice(whole, slice)?;
        let kept = kept_by_sizes(slice.sizes.0, self.shape(part)).unwrap_or_default();
        let sizes = self.values(slice.sizes).into_iter().zip(kept).filter(|(_, is_kept)| *is_kept);
        sizes.enumerate().try_for_each(|(dim, (size, _))| self.source_has_size(part, dim, size, "the slice"))
    }

    fn cast(&mut self, mut source: Value, result: Type) -> Result<()> {
        let Some(shape) = result.shape(self.rw.ctx) else { return Ok(()) };
        let (rank, wanted) = (self.rank(source)?, self.number(shape.len() as i64));
        self.require(CmpIPredicate::Eq, rank, wanted, "the source has another rank than the result")?;
        source = self.ranked(source, shape.len())?;
        for (dim, &size) in shape.iter().enumerate().filter(|(_, size)| **size != DYNAMIC) {
            let size = self.number(size);
            self.source_has_size(source, dim, size, "the result")?;
        }
        self.layout(source, result)
    }

    /// That a ranked memref has the offset and the strides that the type `result` claims.
    fn layout(&mut self, source: Value, result: Type) -> Result<()> {
        let (ctx, shape) = (self.rw.ctx, self.shape(source));
        let layout = |ty: Type| ty.as_memref(ctx)?.strides(ctx).map(|own| [&[own.offset], &own.strides[..]].concat());
        let (Some(known), Some(claimed)) = (layout(self.rw.ty(source)), layout(result)) else { return Ok(()) };
        let is_dense = result.as_memref(ctx).is_some_and(|memref| memref.layout.is_none());
        let was_dense = self.rw.ty(source).as_memref(ctx).is_some_and(|memref| memref.layout.is_none());
        if known == claimed && !is_dense || is_dense && was_dense {
            return Ok(());
        }
        let parts = metadata(self.rw, source)?;
        let (offset, strides) = (parts[1], &parts[2 + shape.len()..]);
        let (zero, mut dense) = (self.number(0), self.number(1));
        let count = self.element_count(source)?;
        let is_empty = compare(self.rw, CmpIPredicate::Eq, count, zero)?;
        for (dim, &stride) in strides.iter().enumerate().rev() {
            let (size, one) = (size_of(self.rw, source, dim)?, self.number(1));
            if is_dense || claimed[dim + 1] != DYNAMIC {
                // A stride that is never taken may be anything.
                let wanted = if is_dense { dense } else { self.number(claimed[dim + 1]) };
                let (is_equal, is_single) = (
                    compare(self.rw, CmpIPredicate::Eq, stride, wanted)?,
                    compare(self.rw, CmpIPredicate::Eq, size, one)?,
                );
                let holds = [is_single, is_empty]
                    .into_iter()
                    .try_fold(is_equal, |any, or| self.rw.integer(IntOp::Or, any, or))?;
                self.messages.require(self.rw, holds, &format!("the source has another stride in dimension {dim}"))?;
            }
            dense = self.rw.mul(dense, size)?;
        }
        let wanted = if claimed[0] == DYNAMIC { offset } else { self.number(claimed[0]) };
        self.require(CmpIPredicate::Eq, offset, wanted, "the source has another offset")
    }

    /// The two dialects' ops have the same parts.
    fn expansion(&mut self, op: tensor::ExpandShape, result: Type) -> Result<()> {
        let (ctx, mut sizes) = (self.rw.ctx, self.values((op.static_output_shape, op.output_shape)));
        for (size, &typed) in sizes.iter_mut().zip(shape_of(ctx, result)).filter(|(_, typed)| **typed != DYNAMIC) {
            *size = self.number(typed);
        }
        self.new_sizes(&sizes)?;
        groups(ctx, op.reassociation).enumerate().try_for_each(|(dim, group)| {
            let product = self.product(&sizes[group])?;
            self.source_has_size(op.source, dim, product, "its group")
        })
    }

    fn reshape(&mut self, source: Value, shape: Value, result: Type) -> Result<()> {
        let (count, length, one) = (self.element_count(source)?, size_of(self.rw, shape, 0)?, self.number(1));
        let product = self.rw.loop_nest(&[length], &[one], &mut |rw, at, product| {
            let size = index_in(rw, shape, at)?;
            Ok(smallvec![rw.mul(product[0], size)?])
        })?;
        self.require(CmpIPredicate::Eq, count, product[0], "the new shape has another number of elements")?;
        for (dim, &typed) in result.shape(self.rw.ctx).unwrap_or_default().iter().enumerate() {
            let (at, least) = (self.number(dim as i64), self.number(typed.max(0)));
            let (size, predicate) = (
                index_in(self.rw, shape, &[at])?,
                if typed == DYNAMIC { CmpIPredicate::Sge } else { CmpIPredicate::Eq },
            );
            self.require(predicate, size, least, &format!("dimension {dim} of the result cannot have this size"))?;
        }
        Ok(())
    }

    fn new_sizes(&mut self, sizes: &[Value]) -> Result<()> {
        sizes.iter().try_for_each(|&size| {
            let zero = self.number(0);
            self.require(CmpIPredicate::Sge, size, zero, "a size is negative")
        })
    }

    fn same_shapes(&mut self, values: &[Value], except: Option<usize>) -> Result<()> {
        let Some((&first, others)) = values.split_first() else { return Ok(()) };
        let known_rank = values.iter().find_map(|&value| self.rw.ty(value).shape(self.rw.ctx)).map(<[i64]>::len);
        for &other in others.iter().filter(|&&other| other != first) {
            let (rank, own) = (self.rank(first)?, self.rank(other)?);
            self.require(CmpIPredicate::Eq, rank, own, "the operands differ in rank")?;
            let Some(rank) = known_rank else { continue };
            let (first, other) = (self.ranked(first, rank)?, self.ranked(other, rank)?);
            for dim in (0..rank).filter(|&dim| Some(dim) != except) {
                let (size, own) = (size_of(self.rw, first, dim)?, size_of(self.rw, other, dim)?);
                self.require(CmpIPredicate::Eq, size, own, &format!("the operands differ in dimension {dim}"))?;
            }
        }
        Ok(())
    }

    fn concat(&mut self, op: tensor::Concat, result: Type) -> Result<()> {
        self.same_shapes(op.inputs, Some(op.dim as usize))?;
        (0..shape_of(self.rw.ctx, result).len()).try_for_each(|dim| {
            let inputs = if dim == op.dim as usize { op.inputs } else { &op.inputs[..1] };
            let sizes = inputs.iter().map(|&input| size_of(self.rw, input, dim)).collect::<Result<Values>>()?;
            self.add_up_to(&sizes, result, dim)
        })
    }

    fn pad(&mut self, op: tensor::Pad, result: Type) -> Result<()> {
        let (lows, highs) = (self.values((op.static_low, op.low)), self.values((op.static_high, op.high)));
        lows.into_iter().zip(highs).enumerate().try_for_each(|(dim, (low, high))| {
            let size = size_of(self.rw, op.source, dim)?;
            let padded = self.rw.add(low, size).and_then(|sum| self.rw.add(sum, high))?;
            self.new_sizes(&[padded])?;
            self.add_up_to(&[padded], result, dim)
        })
    }

    fn add_up_to(&mut self, sizes: &[Value], result: Type, dim: usize) -> Result<()> {
        let typed = shape_of(self.rw.ctx, result)[dim];
        if typed == DYNAMIC {
            return Ok(());
        }
        let (zero, typed) = (self.number(0), self.number(typed));
        let sum = sizes.iter().try_fold(zero, |sum, &size| self.rw.add(sum, size))?;
        self.require(CmpIPredicate::Eq, sum, typed, &format!("the result's type has another size in dimension {dim}"))
    }

    fn coordinates(&mut self, whole: Value, indices: Value, dims: &[i64]) -> Result<()> {
        let (messages, batch) = (self.messages, self.shape(indices).len() - 1);
        let sizes = (0..batch).map(|dim| size_of(self.rw, indices, dim)).collect::<Result<Values>>()?;
        let check = &mut |rw: &mut Rewriter, counters: &[Value], _: &[Value]| {
            for (place, &dim) in (0..).zip(dims) {
                let at = [counters, &[rw.int(Type::INDEX, place)]].concat();
                let index = index_in(rw, indices, &at)?;
                Checks { rw, messages }.index(whole, dim as usize, index)?;
            }
            Ok(default())
        };
        self.rw.loop_nest(&sizes, &[], check).map(drop)
    }

    fn alignment(&mut self, op: memref::AssumeAlignment) -> Result<()> {
        let address = self.rw.emit(memref::ExtractAlignedPointerAsIndex { source: op.memref })?;
        let (mask, zero) = (self.number(i64::from(op.alignment) - 1), self.number(0));
        let low_bits = self.rw.integer(IntOp::And, address, mask)?;
        self.require(CmpIPredicate::Eq, low_bits, zero, "the buffer lacks this alignment")
    }
}

/// What the checks are built from.
impl<'a> Checks<'_, 'a> {
    fn number(&mut self, number: i64) -> Value {
        self.rw.int(Type::INDEX, number)
    }

    fn values(&mut self, (numbers, values): (&[i64], &[Value])) -> Values {
        index_list::values(self.rw, numbers, values)
    }

    fn require(&mut self, predicate: CmpIPredicate, lhs: Value, rhs: Value, complaint: &str) -> Result<()> {
        compare(self.rw, predicate, lhs, rhs).and_then(|holds| self.messages.require(self.rw, holds, complaint))
    }

    fn has_size(&mut self, shaped: Value, dim: usize, wanted: Value, complaint: &str) -> Result<()> {
        let size = size_of(self.rw, shaped, dim)?;
        self.require(CmpIPredicate::Eq, size, wanted, complaint)
    }

    /// `other` is what the `wanted` size is of.
    fn source_has_size(&mut self, source: Value, dim: usize, wanted: Value, other: &str) -> Result<()> {
        self.has_size(source, dim, wanted, &format!("dimension {dim} of the source is not the size of {other}"))
    }

    fn product(&mut self, factors: &[Value]) -> Result<Value> {
        let one = self.number(1);
        factors.iter().try_fold(one, |product, &factor| self.rw.mul(product, factor))
    }

    fn shape(&self, shaped: Value) -> &'a [i64] {
        shape_of(self.rw.ctx, self.rw.ty(shaped))
    }

    fn rank(&mut self, source: Value) -> Result<Value> {
        match self.rw.ty(source).shape(self.rw.ctx) {
            Some(shape) => Ok(self.number(shape.len() as i64)),
            None if self.rw.ty(source).is_tensor(self.rw.ctx) => self.rw.emit(tensor::Rank { source }),
            None => self.rw.emit(memref::Rank { memref: source }),
        }
    }

    /// `source` with a type that has its rank, and claims nothing else.
    fn ranked(&mut self, source: Value, rank: usize) -> Result<Value> {
        let (ctx, ty, shape) = (self.rw.ctx, self.rw.ty(source), &vec![DYNAMIC; rank]);
        let element = ty.element_or_self(ctx);
        match ty.shape(ctx) {
            Some(_) => Ok(source),
            None if ty.is_tensor(ctx) => self.rw.emit_as(tensor::Cast { source }, ctx.tensor_type(shape, element)),
            None => {
                let layout = Some(Strides { offset: DYNAMIC, strides: shape[..].into() }.intern(ctx));
                let ranked = MemRefType { shape, element, layout, space: ty.memory_space(ctx) };
                self.rw.emit_as(memref::Cast { value: source }, ranked.intern(ctx))
            }
        }
    }

    fn element_count(&mut self, source: Value) -> Result<Value> {
        if let Some(shape) = self.rw.ty(source).shape(self.rw.ctx) {
            let sizes = (0..shape.len()).map(|dim| size_of(self.rw, source, dim)).collect::<Result<Values>>()?;
            return self.product(&sizes);
        }
        let (rank, one) = (self.rank(source)?, self.number(1));
        let count = self.rw.loop_nest(&[rank], &[one], &mut |rw, dim, count| {
            let size = size_at(rw, source, dim[0])?;
            Ok(smallvec![rw.mul(count[0], size)?])
        })?;
        Ok(count[0])
    }
}
