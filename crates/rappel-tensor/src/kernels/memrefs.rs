//! Structured ops on memrefs. One is a kernel only where what it writes overlaps nothing else that it touches, which
//! may take a check at run time, with plain loops for when that fails.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::linalg::{Structured, is_structured};
use rappel_passes::Rewriter;

use super::buffers::Buffers;
use super::call::{call, may_be_within};
use super::combiners::find_combiners;
use super::emit::{Emitter, either};
use super::form::Form;
use super::library::Library;
use super::nest::{Kind, Nest, Node, Place, Store, inner_type};
use super::reading::{self, Obstacle, Reader, Reading};
use super::symbols::SymbolTable;
use super::view::View;
use crate::build::{compare, metadata};
use crate::linalg::{Loops, Origin, are_apart, to_loops};

/// With fewer points than this, a call costs more than it saves.
const FEWEST_POINTS: f64 = 32.0;

pub fn replace_all(library: &mut Library, emitter: &mut Emitter, rw: &mut Rewriter, function: Op) -> Result<()> {
    let (mut ops, mut holders) = (Vec::new(), vec![function]);
    while let Some(holder) = holders.pop() {
        ops.extend(rw.at(holder).children().filter(|op| is_structured(op.def())).map(|op| op.id));
        holders.extend(rw.at(holder).children().filter(|&op| may_be_within(op)).map(|op| op.id));
    }
    for op in ops {
        let Some(structured) = Structured::of(rw.at(op)) else { continue };
        let sizes = structured.static_sizes(rw.ctx, rw.body());
        if sizes.contains(&DYNAMIC) || sizes.iter().map(|&size| size as f64).product::<f64>() >= FEWEST_POINTS {
            replace(library, emitter, rw.take(op), &structured)?;
        }
    }
    Ok(())
}

/// Makes a kernel of the op in hand, or else tells why not.
fn replace(library: &mut Library, emitter: &mut Emitter, rw: &mut Rewriter, structured: &Structured) -> Result<()> {
    let (op, mut site) = (rw.op().id, Site::default());
    let sources = match strided_sources(rw, structured) {
        Ok(sources) => sources,
        Err(why) => {
            library.refused(rw.op(), why);
            return Ok(());
        }
    };
    sources.into_iter().try_for_each(|source| site.add(rw, source))?;
    let mut nest = match site.read(rw, structured, library.settings.is_strict) {
        Ok(Some(nest)) => nest,
        Ok(None) => {
            library.refused(rw.op(), "it reads or writes an output in another place too");
            return to_overlapping_loops(rw, op);
        }
        Err(obstacle) => {
            library.refused(rw.op(), obstacle.reason());
            return Ok(());
        }
    };
    nest.prune();
    find_combiners(&mut nest, library.settings.is_strict);
    let used = library.kernel(rw.op(), 1, nest, &mut site.buffers);
    let memrefs: Values = used.buffers.iter().map(|&buffer| site.operands[buffer].memref).collect();
    let mut is_safe = are_outputs_apart(rw, &memrefs, used.kernel.nest.stores.len())?;
    for operand in used.buffers.iter().map(|&buffer| &site.operands[buffer]).filter(|it| it.assumes_unit_stride) {
        is_safe = has_unit_stride(rw, operand.memref).and_then(|holds| rw.integer(IntOp::And, is_safe, holds))?;
    }
    let (symbols, mut fallback) = (site.symbols.values(rw, &used.symbols)?, None);
    either(rw, is_safe, &mut |rw, is_safe| {
        if is_safe {
            return call(emitter, rw, &used.kernel, &memrefs, &symbols);
        }
        fallback = Some(rw.clone_op(None, op, &mut default()));
        Ok(())
    })?;
    rw.erase(op);
    fallback.map_or(Ok(()), |op| to_overlapping_loops(rw, op))
}

/// Builds whether each of the last `written` memrefs overlaps neither itself nor any other.
fn are_outputs_apart(rw: &mut Rewriter, memrefs: &[Value], written: usize) -> Result<Value> {
    let origins: Vec<_> = memrefs.iter().map(|&memref| Origin::of(rw, memref)).collect();
    let (first_written, mut pairs) = (memrefs.len() - written, Vec::new());
    for output in first_written..memrefs.len() {
        let doubtful = (0..output).filter(|&other| !origins[output].is_apart_from(origins[other]));
        pairs.extend(doubtful.map(|other| [memrefs[output], memrefs[other]]));
    }
    Ok(are_apart(rw, &memrefs[first_written..], &pairs, true)?.expect("a kernel's memrefs are strided, and plain"))
}

fn has_unit_stride(rw: &mut Rewriter, memref: Value) -> Result<Value> {
    let (parts, one) = (metadata(rw, memref)?, rw.int(Type::INDEX, 1));
    compare(rw, CmpIPredicate::Eq, parts[parts.len() - 1], one)
}

/// Turns that touch the same elements would race on threads.
fn to_overlapping_loops(rw: &mut Rewriter, op: Op) -> Result<()> {
    to_loops(rw, op, Loops::Serial)
}

fn strided_sources(rw: &Rewriter, op: &Structured) -> std::result::Result<Values, &'static str> {
    let (ctx, sources) = (rw.ctx, reading::sources(rw.op(), op)?);
    let is_strided = |ty: MemRefType| ty.space.is_none() && ty.strides(ctx).is_some();
    match sources.iter().all(|&source| rw.ty(source).as_memref(ctx).is_some_and(is_strided)) {
        true => Ok(sources),
        false => Err("an operand has no strides, or is in another memory space"),
    }
}

/// What is known of the operands of one op.
#[derive(Default)]
struct Site<'a> {
    buffers: Buffers<'a>,
    /// One for each buffer.
    operands: Vec<Operand>,
    symbols: SymbolTable,
    views: HashMap<Value, View>,
}

struct Operand {
    memref: Value,
    strides: Vec<Form>,
    /// Whether its last stride is dynamic, and is taken to be 1.
    assumes_unit_stride: bool,
}

impl Site<'_> {
    /// Gives a strided memref a buffer and a view, unless it has them.
    fn add(&mut self, rw: &mut Rewriter, memref: Value) -> Result<()> {
        if self.views.contains_key(&memref) {
            return Ok(());
        }
        let ty = rw.ty(memref).as_memref(rw.ctx).expect("a source is a memref");
        let stated = ty.strides(rw.ctx).expect("a source has strides").strides;
        let (shape, rank, mut strides) = (self.symbols.shape(rw, memref), stated.len(), Vec::new());
        for (dimension, &stride) in stated.iter().enumerate() {
            strides.push(match stride {
                DYNAMIC if ty.layout.is_none() || dimension + 1 == rank => Form::product(&shape[dimension + 1..]),
                DYNAMIC => metadata(rw, memref).map(|parts| self.symbols.form(rw, parts[2 + rank + dimension]))?,
                stride => stride.into(),
            });
        }
        let buffer = self.buffers.add(ty.element, shape.clone());
        self.views.insert(memref, View::strided(&shape, &strides, buffer, inner_type(ty.element)));
        let assumes_unit_stride = stated.last() == Some(&DYNAMIC) && ty.shape.last() != Some(&1);
        self.operands.push(Operand { memref, strides, assumes_unit_stride });
        Ok(())
    }

    /// The op in hand as a nest with its stores. `None` if it is plain to see that its operands overlap.
    fn read(&mut self, rw: &Rewriter, op: &Structured, is_strict: bool) -> std::result::Result<Option<Nest>, Obstacle> {
        let mut reader = Reader { rw, symbols: &mut self.symbols, views: &self.views, is_strict };
        let Reading { mut nest, outputs } = reader.read(rw.op(), op, &|_| false)?;
        for (memref, output) in op.outputs().iter().zip(outputs) {
            let buffer = self.views[memref].element().place().expect("a memref's element is a load").buffer;
            let dimensions = output.dimensions.iter().zip(&self.operands[buffer].strides);
            let index = Form::sum(dimensions.map(|(loops, stride)| &nest.dense_index(loops) * stride));
            let place = Place { buffer, index };
            let is_elsewhere = |node: &Node| node.reads(buffer) && node.kind != Kind::Load(place.clone());
            let is_reduced = op.inputs().contains(memref) && nest.reductions() != 0;
            if is_reduced || nest.nodes.iter().any(is_elsewhere) || nest.store_to(buffer).is_some() {
                return Ok(None);
            }
            nest.stores.push(Store::outer(place, output.element));
        }
        Ok(Some(nest))
    }
}
