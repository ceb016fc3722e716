//! One thread's share of compiling: it takes batches of items from text to LLVM IR.

use std::mem::{replace, take};
use std::sync::Mutex;
use std::time::Instant;

use rappel_core::prelude::*;
use rappel_core::verify::Walker;
use rappel_export::{Exporter, Scratch, Unit};
use rappel_llvm::Sink;
use rappel_lower::{Lowerer, Prepare, Request};

use super::{Stage, Watch};

/// A count of ops.
const HUGE: usize = 20_000;

/// The buffers of the workers that have ended.
pub type Leftovers<S> = Mutex<Vec<(Vec<Body>, Scratch<S>)>>;

/// Holds what the thread reuses from batch to batch.
pub struct Worker<'a, S: Sink> {
    module: &'a Module,
    /// As the source has them. The lowerer's are as the `prepare` stage leaves them.
    symbols: &'a Symbols<'a>,
    exporter: &'a Exporter<'a>,
    bodies: Vec<Body>,
    walker: Walker,
    prepare: &'a dyn Prepare,
    lowerer: Lowerer<'a>,
    sink: &'a S,
    scratch: Scratch<S>,
    leftovers: &'a Leftovers<S>,
    watch: Option<&'a Watch>,
}

impl<'a, S: Sink> Worker<'a, S> {
    pub fn new(
        module: &'a Module,
        symbols: &'a Symbols<'a>,
        exporter: &'a Exporter<'a>,
        prepare: &'a dyn Prepare,
        lowerer: Lowerer<'a>,
        (sink, leftovers): (&'a S, &'a Leftovers<S>),
        watch: Option<&'a Watch>,
    ) -> Self {
        Self {
            module,
            symbols,
            exporter,
            bodies: Vec::new(),
            walker: default(),
            prepare,
            lowerer,
            sink,
            scratch: Scratch::new(sink.fork()),
            leftovers,
            watch,
        }
    }

    /// Gives the items' output and the symbols that they need, or the error of the first item that has one.
    pub fn run(&mut self, items: &[Op]) -> Result<(Unit<S>, Vec<Request>)> {
        let Self { module, symbols, exporter, bodies, walker, prepare, lowerer, scratch, watch, .. } = self;
        let (ctx, symbols) = (symbols.root().ctx, *symbols);
        bodies.resize_with(bodies.len().max(items.len()), Body::default);
        let mut batch = Batch { module, items, bodies, error: None, watch: *watch };
        batch.stage(Stage::Parse, |item, body| module.load(ctx, item, body));
        let mut verify_and_lower = |batch: &mut Batch| {
            batch.stage(Stage::Verify, |item, body| match body.first_op(Body::ROOT).filter(|_| module.is_stub(item)) {
                Some(function) => walker.verify_item(symbols, body.op(ctx, function)),
                None => Ok(()),
            });
            batch.stage(Stage::Prepare, |_, body| prepare.prepare(module, symbols, body));
            batch.stage(Stage::Lower, |_, body| lowerer.run(body))
        };
        let requests = match &batch.bodies[..batch.items.len()] {
            // It leaves other threads idle, and fresh pages are a third of the time that its export takes.
            [body] if body.op_count() > HUGE => rayon::in_place_scope(|scope| {
                let (body, scratch) = (&batch.bodies[0], &mut *scratch);
                let instructions =
                    (0..body.op_count()).filter(|&op| !body.operands(Op::from_index(op)).is_empty()).count();
                scope.spawn(move |_| scratch.make_room(instructions));
                verify_and_lower(&mut batch)
            }),
            _ => verify_and_lower(&mut batch),
        };
        batch.stage(Stage::Export, |_, body| exporter.add(scratch, body));
        batch.error.map_or(Ok((scratch.take_unit(), requests.into_iter().flatten().collect())), Err)
    }
}

impl<S: Sink> Drop for Worker<'_, S> {
    fn drop(&mut self) {
        if let Ok(mut leftovers) = self.leftovers.lock() {
            leftovers.push((take(&mut self.bodies), replace(&mut self.scratch, Scratch::new(self.sink.fork()))));
        }
    }
}

struct Batch<'a> {
    module: &'a Module,
    /// Those before the first that has failed.
    items: &'a [Op],
    bodies: &'a mut [Body],
    error: Option<Error>,
    watch: Option<&'a Watch>,
}

impl Batch<'_> {
    fn stage<T>(&mut self, stage: Stage, mut work: impl FnMut(Op, &mut Body) -> Result<T>) -> Vec<T> {
        let watched = self.watch.map(|watch| (watch, Instant::now()));
        let mut results = Vec::with_capacity(self.items.len());
        for (&item, body) in self.items.iter().zip(&mut *self.bodies) {
            self.module.take_in_hand(item);
            match work(item, body) {
                Ok(result) => results.push(result),
                Err(error) => {
                    (self.items, self.error) = (&self.items[..results.len()], Some(error));
                    break;
                }
            }
        }
        watched.inspect(|(watch, start)| watch.passed(stage, start.elapsed(), self.items, self.bodies));
        results
    }
}
