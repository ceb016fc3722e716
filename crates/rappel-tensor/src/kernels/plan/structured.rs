//! Taking a structured op into a plan, with its operands and its results laid out to suit it.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, IteratorType, Structured, element_of};
use rappel_passes::Rewriter;

use super::Plan;
use crate::kernels::combiners::find_combiners;
use crate::kernels::contraction::Contraction;
use crate::kernels::form::each;
use crate::kernels::nest::{Kind, Nest, Place};
use crate::kernels::reading::{self, Obstacle, Output, Reader, Reading};
use crate::kernels::view::View;

/// Fewer terms side by side than this leave a tile more loop than work.
const SHORT_RUN: f64 = 16.0;

/// An error says why the op stays plain loops.
type Outcome<T> = std::result::Result<T, &'static str>;

impl Plan<'_, '_> {
    pub(super) fn take_structured(&mut self, rw: &Rewriter, op: OpRef, structured: &Structured) -> Outcome<()> {
        let sources = reading::sources(op, structured)?;
        if !sources.iter().all(|&source| rw.ty(source).is_tensor(op.ctx)) {
            return Err("it has both tensors and memrefs");
        }
        for source in sources {
            self.view_of(rw, source);
        }
        let mut reading = self.read(rw, op, structured)?;
        if self.store_for_tiles(rw, structured, &reading.nest) {
            reading = self.read(rw, op, structured)?;
        }
        let Reading { mut nest, outputs } = reading;
        for (result, output) in rw.body().results(op.id).zip(outputs).filter(|&(result, _)| rw.is_used(result)) {
            self.take_result(rw, op, result, &mut nest, &output);
        }
        if !nest.stores.is_empty() {
            nest.prune();
            find_combiners(&mut nest, self.library.settings.is_strict);
            for nest in self.in_parts(nest) {
                self.open(rw, nest, op.id);
            }
        }
        Ok(())
    }

    /// Makes a result a view if it costs next to nothing, and else has the nest store it.
    fn take_result(&mut self, rw: &Rewriter, op: OpRef, result: Value, nest: &mut Nest, output: &Output) {
        let view = View::of_node(nest, output.element, &output.dimensions);
        if is_cheap(&view) {
            let is_kept = op.is::<linalg::Fill>() && self.has_its_operands(op);
            self.define(rw, result, view, is_kept);
        } else {
            let order = self.layout(nest, &output.dimensions);
            let view = self.add_store(nest, output, element_of(op.ctx, rw.ty(result)), &order);
            self.define(rw, result, view, false);
        }
    }

    /// Reads an op, once the operands whose views are in the way have been made dense.
    fn read(&mut self, rw: &Rewriter, op: OpRef, structured: &Structured) -> Outcome<Reading> {
        let (is_strict, mut stored) = (self.library.settings.is_strict, Values::new());
        loop {
            let is_open = |place: &Place| self.writers.get(&place.buffer).is_some_and(|&it| self.groups[it].is_some());
            let mut reader = Reader { rw, symbols: &mut self.symbols, views: &self.views, is_strict };
            match reader.read(op, structured, &|view| view.nest.loads().any(is_open)) {
                Err(Obstacle::Layout(source)) if !stored.contains(&source) => {
                    stored.push(source);
                    self.store(rw, source);
                }
                outcome => return outcome.map_err(|obstacle| obstacle.reason()),
            }
        }
    }

    /// The order in which a nest would best lay out a result: that of its main input, or with a contraction's columns last.
    fn layout(&self, nest: &Nest, dimensions: &[Vec<usize>]) -> Vec<usize> {
        let (mut order, mut tidy) = (dimensions.concat(), nest.clone());
        tidy.tidy();
        let is_main = |place: &&Place| {
            !self.buffers[place.buffer].is_constant && place.index.loops() & nest.parallels() == nest.parallels()
        };
        if let Some(contraction) = Contraction::of(&tidy, self.buffers, self.library.settings.machine) {
            let sets = nest.dependencies();
            let columns = sets[contraction.column_factor] & !sets[contraction.row_factor];
            order.sort_by_key(|&of| columns & 1 << of != 0);
        } else if let Some(main) = nest.loads().find(is_main) {
            order.sort_by(|&a, &b| main.index.step(b).estimate().total_cmp(&main.index.step(a).estimate()));
        }
        order
    }

    /// A tile reads its operands with no checks, once for each place in a window, and best in long runs of terms. So
    /// one that is padded, or whose channels are not innermost, is stored anew. Tells whether any was.
    fn store_for_tiles(&mut self, rw: &Rewriter, op: &Structured, nest: &Nest) -> bool {
        let Some(contraction) = Contraction::of(nest, self.buffers, self.library.settings.machine) else {
            return false;
        };
        let (rows, mut has_changed) = (nest.only(contraction.row_factor), false);
        let is_slow = !rows.loads().next().is_some_and(|first| has_long_runs(nest, first));
        for (position, &source) in op.inputs().iter().enumerate() {
            let Some(view) = self.views.get(&source) else { continue };
            let gives_rows = rows.loads().any(|place| Some(place.buffer) == view.buffer());
            let channels = if is_slow && gives_rows { channels(rw.ctx, op, position, view) } else { Vec::new() };
            let mut order = self.layout(&view.nest, &view.dimensions);
            if !view.element().guards().is_empty() || !order.ends_with(&channels) {
                order.sort_by_key(|of| channels.contains(of));
                self.store_in_order(rw, source, &order);
                has_changed = true;
            }
        }
        has_changed
    }
}

/// Whether each element is only moved, or is one op on the counters.
fn is_cheap(view: &View) -> bool {
    match view.element().kind {
        Kind::Op { may_trap, .. } => {
            !may_trap && matches!(&view.nest.nodes[..], [only, _] if matches!(only.kind, Kind::Index(_)))
        }
        Kind::Gather(_) | Kind::Total(_) | Kind::Carried(_) => false,
        Kind::Number(_) | Kind::Scalar(_) | Kind::Index(_) | Kind::Load(_) | Kind::Padded(..) => true,
    }
}

/// Whether many terms of the nest's sum lie side by side at this place.
fn has_long_runs(nest: &Nest, place: &Place) -> bool {
    each(nest.reductions()).any(|of| place.index.step(of).is(1) && nest.loops[of].size.estimate() >= SHORT_RUN)
}

/// For an operand that is read in windows, the loops of its view that the op sums over whole.
fn channels(ctx: &Context, op: &Structured, position: usize, view: &View) -> Vec<usize> {
    let indices = op.map(ctx, position).results;
    if indices.iter().all(|index| index.as_binary(ctx, AffineOperator::Add).is_none()) {
        return Vec::new();
    }
    let is_summed =
        |index: &Expr| index.as_dim(ctx).is_some_and(|of| op.iterators[of as usize] == IteratorType::Reduction);
    let summed = indices.iter().zip(&view.dimensions).filter(|(index, _)| is_summed(index));
    summed.flat_map(|(_, loops)| loops).copied().collect()
}
