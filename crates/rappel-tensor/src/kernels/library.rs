//! The kernels of one function, and what the user is told about them.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::Settings;
use super::buffers::Buffers;
use super::call::Run;
use super::form::Symbol;
use super::nest::{Kind, Nest, position_or_push};
use super::schedule::{Schedule, lanes};
use crate::bufferize::Bufferization;

/// A nest whose buffers and symbols are numbered as a function's parameters.
#[derive(Clone)]
pub struct Kernel {
    pub nest: Nest,
    pub schedule: Schedule,
    /// How many buffers it has. Those that it writes come last, in the order of its stores.
    pub buffer_count: usize,
    pub symbol_types: Vec<Type>,
}

/// A kernel, and what each parameter stands for at one call.
pub struct Use {
    pub kernel: Kernel,
    pub buffers: Vec<usize>,
    pub symbols: Vec<Symbol>,
}

pub struct Library<'a> {
    pub ctx: &'a Context,
    pub settings: Settings,
    listener: &'a Bufferization,
    /// The kernel of each [`Run`].
    pub kernels: Vec<Kernel>,
    /// Where a refusal has been told, which need not be told again once the op is on memrefs.
    refusals: HashSet<Option<usize>>,
}

impl<'a> Library<'a> {
    pub fn new(ctx: &'a Context, settings: Settings, listener: &'a Bufferization) -> Self {
        Self { ctx, settings, listener, kernels: Vec::new(), refusals: default() }
    }

    /// Schedules a nest that stands for `ops` ops.
    pub fn kernel(&self, chief: OpRef, ops: usize, mut nest: Nest, buffers: &mut Buffers) -> Use {
        let schedule = Schedule::choose(self.ctx, &mut nest, buffers, self.settings.machine);
        self.remark(chief, || self.description(&nest, &schedule, ops));
        let buffers = number_buffers(&mut nest);
        let (symbols, symbol_types) = number_symbols(&mut nest);
        Use { kernel: Kernel { nest, schedule, buffer_count: buffers.len(), symbol_types }, buffers, symbols }
    }

    /// Builds the op that stands for a kernel's call until its tensors have buffers.
    pub fn call_on_tensors(
        &mut self,
        rw: &mut Rewriter,
        kernel: Kernel,
        inputs: &[Value],
        outputs: &[Value],
    ) -> Result<Values> {
        let types: Types = outputs.iter().map(|&output| rw.ty(output)).collect();
        self.kernels.push(kernel);
        rw.build(Run { inputs, outputs, kernel: self.kernels.len() as u64 - 1 }, &types)
    }

    fn description(&self, nest: &Nest, schedule: &Schedule, ops: usize) -> String {
        let subject =
            if ops == 1 { "this is a kernel".into() } else { format!("{ops} ops are fused here into a kernel") };
        let how = match *schedule {
            Schedule::Tile(ref tile) => {
                let when = if tile.is_packed { "while compiling" } else { "at run time" };
                format!("with tiles of {} by {}, for which one operand is packed {when}", tile.height, tile.width)
            }
            Schedule::Sweep(Some(vector)) | Schedule::Stream(vector) | Schedule::Rows(vector) => {
                let along = if nest.loops[vector].is_reduction { "reduction" } else { "result" };
                format!("with vectors of {} along its {along}", lanes(nest, vector, self.settings.machine))
            }
            Schedule::Turn(_) => "that transposes blocks in registers".into(),
            Schedule::Sweep(None) if !nest.may_reorder() => {
                "with no vectors, since its reduction must keep its order".into()
            }
            Schedule::Sweep(None) => "with no vectors, since too few of its elements lie side by side".into(),
        };
        format!("{subject} {how}")
    }

    /// It does not name the op, which may stand for one that the user wrote.
    pub fn remark(&self, op: OpRef, message: impl FnOnce() -> String) {
        self.listener.remark(|| Error::new(message()).at(op.loc()));
    }

    pub fn refused(&mut self, op: OpRef, why: &str) {
        if self.refusals.insert(op.loc().offset()) {
            self.remark(op, || format!("this stays plain loops, since {why}"));
        }
    }

    pub fn kept_apart(&self, op: OpRef, producer: OpRef, why: &str) {
        let message = || format!("an earlier op is not fused with this one, since {why}");
        self.listener.remark(|| Error::new(message()).at(op.loc()).note(producer.loc(), "that op is here"));
    }
}

/// Numbers a nest's buffers as a [kernel's](Kernel::buffer_count), and gives the old number of each.
fn number_buffers(nest: &mut Nest) -> Vec<usize> {
    let mut buffers = Vec::new();
    for place in nest.loads().filter(|place| nest.store_to(place.buffer).is_none()) {
        position_or_push(&mut buffers, place.buffer);
    }
    buffers.extend(nest.stores.iter().map(|store| store.place.buffer));
    nest.change_places(|place| place.buffer = position_or_push(&mut buffers, place.buffer));
    buffers
}

/// Numbers a nest's symbols from zero, those of its sizes and indices first. Gives each one's old number, and its type.
fn number_symbols(nest: &mut Nest) -> (Vec<Symbol>, Vec<Type>) {
    let mut symbols = Vec::new();
    let rename = &mut |symbol| position_or_push(&mut symbols, symbol) as Symbol;
    nest.loops.iter_mut().for_each(|own| own.size.rename_symbols(rename));
    nest.change_forms(&mut |form| form.rename_symbols(rename));
    let mut types = vec![Type::I64; symbols.len()];
    for node in &mut nest.nodes {
        if let Kind::Scalar(symbol) = &mut node.kind {
            *symbol = position_or_push(&mut symbols, *symbol) as Symbol;
            types.resize(symbols.len(), node.ty);
        }
    }
    (symbols, types)
}
