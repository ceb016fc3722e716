//! Structured ops on memrefs. One is a kernel only where what it writes overlaps nothing else that it touches, which
//! may take a check at run time, with plain loops for when that fails.

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::linalg::{Structured, is_structured};
use rappel_dialects::{llvm, memref};
use rappel_passes::Rewriter;

use super::buffers::{Buffer, Buffers};
use super::call::{as_inner, call, first_element, is_argument, may_be_within};
use super::emit::{Emitter, compare};
use super::form::Form;
use super::library::Library;
use super::nest::{Kind, Nest, Node, Place, Store, element_size, inner_type};
use super::reading::{self, Obstacle, Reader, Reading};
use super::symbols::SymbolTable;
use super::view::View;
use crate::bufferize::metadata;
use crate::linalg::{Loops, to_loops};

/// With fewer points than this, a call costs more than it saves.
const FEWEST_POINTS: f64 = 32.0;

const OVERLAP: &str = "it reads or writes an output in another place too";

pub fn replace_all(library: &mut Library, emitter: &mut Emitter, rw: &mut Rewriter) -> Result<()> {
    let (mut ops, mut holders) = (Vec::new(), Vec::from_iter(rw.body().first_op(Body::ROOT)));
    while let Some(holder) = holders.pop() {
        ops.extend(rw.at(holder).children().filter(|op| is_structured(op.def())).map(|op| op.id));
        holders.extend(rw.at(holder).children().filter(|&op| may_be_within(op)).map(|op| op.id));
    }
    for op in ops {
        let Some(structured) = Structured::of(rw.at(op)) else { continue };
        let sizes = structured.static_sizes(rw.ctx, rw.body());
        if sizes.iter().map(|&size| (size as f64).abs()).product::<f64>() < FEWEST_POINTS {
            continue;
        }
        let mut site = Site { op, buffers: default(), strides: default(), symbols: default(), views: default() };
        if let Err(why) = site.replace(library, emitter, rw.take(op), &structured)? {
            library.refused(rw.at(op), why);
            if why == OVERLAP {
                to_loops(rw, op, Loops::Serial)?;
            }
        }
    }
    Ok(())
}

struct Site<'a> {
    op: Op,
    buffers: Buffers<'a>,
    /// Each buffer's. The last counts as 1 if it is dynamic, which is then checked.
    strides: Vec<Vec<Form>>,
    symbols: SymbolTable,
    views: HashMap<Value, View>,
}

impl Site<'_> {
    fn replace(
        &mut self,
        library: &Library,
        emitter: &mut Emitter,
        rw: &mut Rewriter,
        op: &Structured,
    ) -> Result<std::result::Result<(), &'static str>> {
        let sources = match reading::sources(rw.at(self.op), op) {
            Ok(sources) if sources.iter().all(|&source| is_strided(rw, source)) => sources,
            Ok(_) => return Ok(Err("an operand has no strides, or is in another memory space")),
            Err(why) => return Ok(Err(why)),
        };
        sources.iter().try_for_each(|&source| self.add(rw, source))?;
        let nest = match self.nest(library, rw, op) {
            Ok(nest) => nest,
            Err(why) => return Ok(Err(why)),
        };
        let written = nest.stores.len();
        let used = library.kernel(rw.at(self.op), 1, nest, &mut self.buffers);
        let is_safe = self.is_safe(rw, &used.buffers, used.buffers.len() - written)?;
        let buffers: Values = used.buffers.iter().filter_map(|&buffer| self.buffers[buffer].value).collect();
        let symbols = used.symbols.iter().map(|&symbol| self.symbols.value(rw, symbol)).collect::<Result<Values>>()?;
        let mut plain = None;
        rw.if_else(is_safe, &[], &mut |rw, is_safe| {
            match is_safe {
                true => call(emitter, rw, &used.kernel, &buffers, &symbols)?,
                false => plain = Some(rw.clone_op(None, self.op, &mut default())),
            }
            Ok(Values::new())
        })?;
        rw.erase(self.op);
        // Turns that touch the same elements would race on threads.
        plain.map_or(Ok(()), |op| to_loops(rw, op, Loops::Serial)).map(Ok)
    }

    fn add(&mut self, rw: &mut Rewriter, source: Value) -> Result<()> {
        let (ctx, Some(ty), false) = (rw.ctx, rw.ty(source).as_memref(rw.ctx), self.views.contains_key(&source)) else {
            return Ok(());
        };
        let (shape, mut strides) = (self.symbols.shape(rw, source), Vec::new());
        for (dimension, &stride) in ty.strides(ctx).iter().flat_map(|own| own.strides.iter().enumerate()) {
            strides.push(match stride {
                DYNAMIC if ty.layout.is_none() || dimension + 1 == shape.len() => {
                    Form::product(&shape[dimension + 1..])
                }
                DYNAMIC => {
                    metadata(rw, source).map(|parts| self.symbols.form(rw, parts[2 + shape.len() + dimension]))?
                }
                stride => stride.into(),
            });
        }
        self.views.insert(source, View::strided(&shape, &strides, self.buffers.len(), inner_type(ty.element)));
        self.buffers.push(Buffer { value: Some(source), ..Buffer::new(ty.element, shape) });
        self.strides.push(strides);
        Ok(())
    }

    fn nest(&mut self, library: &Library, rw: &Rewriter, op: &Structured) -> std::result::Result<Nest, &'static str> {
        let is_strict = library.settings.is_strict;
        let mut reader = Reader { rw, symbols: &mut self.symbols, views: &self.views, is_strict };
        let Reading { mut nest, outputs } =
            reader.read(rw.at(self.op), op, &|_| false).map_err(|obstacle| match obstacle {
                Obstacle::Refusal(why) => why,
                Obstacle::Layout(_) => "its indices are too tangled",
            })?;
        for (&output, (value, dimensions)) in op.outputs().iter().zip(outputs) {
            let buffer = self.views[&output].element().place().map_or(0, |place| place.buffer);
            let parts =
                dimensions.iter().zip(&self.strides[buffer]).map(|(loops, stride)| &nest.dense_index(loops) * stride);
            let place = Place { buffer, index: parts.fold(Form::default(), |index, part| &index + &part) };
            let is_elsewhere = |node: &Node| {
                node.place().is_some_and(|at| at.buffer == buffer) && node.kind != Kind::Load(place.clone())
            };
            let is_input = op.inputs().contains(&output) && nest.reductions() != 0;
            if is_input
                || nest.nodes.iter().any(is_elsewhere)
                || nest.stores.iter().any(|store| store.place.buffer == buffer)
            {
                return Err(OVERLAP);
            }
            nest.stores.push(Store { place, value, is_inner: false });
        }
        nest.prune();
        reading::find_combiners(&mut nest, is_strict);
        Ok(nest)
    }

    /// Builds the check of all that the kernel takes for granted. It writes the buffers from `first_written` on.
    fn is_safe(&mut self, rw: &mut Rewriter, buffers: &[usize], first_written: usize) -> Result<Value> {
        let (mut conditions, mut extents) = (Values::new(), HashMap::new());
        for (position, &buffer) in buffers.iter().enumerate() {
            let (ctx, source) = (rw.ctx, self.buffers[buffer].value.unwrap_or_default());
            let Some(ty) = rw.ty(source).as_memref(ctx) else { continue };
            if ty.strides(ctx).is_some_and(|own| own.strides.last() == Some(&DYNAMIC)) && ty.shape.last() != Some(&1) {
                let last = metadata(rw, source).and_then(|parts| as_inner(rw, parts[parts.len() - 1]))?;
                let one = rw.int(Type::I64, 1);
                conditions.push(compare(rw, CmpIPredicate::Eq, last, one)?);
            }
            if position < first_written {
                continue;
            } else if ty.layout.is_some() {
                self.has_distinct_elements(rw, buffer, &mut conditions)?;
            }
            for &other in &buffers[..position] {
                if !are_apart(rw, source, self.buffers[other].value.unwrap_or_default()) {
                    for either in [buffer, other] {
                        if !extents.contains_key(&either) {
                            extents.insert(either, self.extent(rw, either)?);
                        }
                    }
                    let ([start, end], [other_start, other_end]) = (extents[&buffer], extents[&other]);
                    let is_below = compare(rw, CmpIPredicate::Ule, end, other_start)?;
                    let is_above = compare(rw, CmpIPredicate::Ule, other_end, start)?;
                    conditions.push(rw.integer(IntOp::Or, is_below, is_above)?);
                }
            }
        }
        conditions.into_iter().try_fold(rw.int(Type::I1, 1), |all, condition| rw.integer(IntOp::And, all, condition))
    }

    fn number(&mut self, rw: &mut Rewriter, form: &Form) -> Result<Value> {
        self.symbols.index(rw, form).and_then(|index| as_inner(rw, index))
    }

    /// The stride and the size of each.
    fn dimensions(&self, buffer: usize) -> Vec<(Form, Form)> {
        self.strides[buffer].iter().cloned().zip(self.buffers[buffer].shape.clone()).collect()
    }

    /// Each stride must clear all that the shorter ones reach.
    fn has_distinct_elements(&mut self, rw: &mut Rewriter, buffer: usize, conditions: &mut Values) -> Result<()> {
        let mut dimensions: Vec<_> =
            self.dimensions(buffer).into_iter().filter(|(_, size)| !size.is(1)).rev().collect();
        if dimensions.iter().all(|(stride, _)| stride.is_static()) {
            dimensions.sort_by_key(|(stride, _)| stride.constant());
        }
        let mut reach = Form::default();
        for (stride, size) in dimensions {
            let (lhs, rhs) = (self.number(rw, &reach)?, self.number(rw, &stride)?);
            conditions.push(compare(rw, CmpIPredicate::Slt, lhs, rhs)?);
            reach = &reach + &(&stride * &(&size - &1.into()));
        }
        Ok(())
    }

    /// The address of a buffer's first byte, and that of the one after its last.
    fn extent(&mut self, rw: &mut Rewriter, buffer: usize) -> Result<[Value; 2]> {
        let Buffer { element, value, .. } = self.buffers[buffer];
        let (bytes, zero) = (Form::from(element_size(element).unwrap_or(1)), rw.int(Type::I64, 0));
        let value = first_element(rw, value.unwrap_or_default())?;
        let mut start = rw.emit_as(llvm::PtrToInt { value }, Type::I64)?;
        let mut end = self.number(rw, &bytes).and_then(|bytes| rw.add(start, bytes))?;
        for (stride, size) in self.dimensions(buffer) {
            let reach = self.number(rw, &(&(&stride * &bytes) * &(&size - &1.into())))?;
            start = rw.integer(IntOp::MinS, reach, zero).and_then(|below| rw.add(start, below))?;
            end = rw.integer(IntOp::MaxS, reach, zero).and_then(|above| rw.add(end, above))?;
        }
        Ok([start, end])
    }
}

fn is_strided(rw: &Rewriter, value: Value) -> bool {
    rw.ty(value).as_memref(rw.ctx).is_some_and(|ty| ty.space.is_none() && ty.strides(rw.ctx).is_some())
}

/// Whether two memrefs are surely views of different allocations.
fn are_apart(rw: &Rewriter, a: Value, b: Value) -> bool {
    let maker = |value| rw.body().defining_op(value).map(|op| rw.at(op));
    let root = |value| {
        let views = std::iter::successors(Some(value), |&view| maker(view)?.viewed_by(view));
        views.take(limits::NESTING as usize).last().unwrap_or(value)
    };
    let is_new = |value| maker(value).is_some_and(|op| op.is::<memref::Alloc>() || op.is::<memref::Alloca>());
    let global = |value| rw.definition::<memref::GetGlobal>(value).map(|global| global.name);
    let is_known = |value| is_new(value) || global(value).is_some() || is_argument(rw, value);
    let (a, b) = (root(a), root(b));
    a != b
        && is_known(a)
        && is_known(b)
        && (is_new(a) || is_new(b) || global(a).zip(global(b)).is_some_and(|(a, b)| a != b))
}
