//! Bufferization as passes, under MLIR's names, options and defaults.

use rappel_core::prelude::*;
use rappel_dialects::{func, tensor};
use rappel_passes::Rewriter;
use rappel_passes::manager::{Pass, PassContext, PassOption, map_bodies};

use super::{Bufferization, Layout, Options, Rewrites, empties, has_tensors, releasing};
use crate::build::rewrite_each;

const LAYOUTS: &[&str] = &["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"];

const BOUNDARIES: PassOption<bool> =
    PassOption::new("bufferize-function-boundaries", "false", "Give functions, calls and returns memrefs too");
const BOUNDARY_LAYOUT: PassOption<String> =
    PassOption::new("function-boundary-type-conversion", "infer-layout-map", "The layout of their memrefs")
        .one_of(LAYOUTS);
const FOREIGN_LAYOUT: PassOption<String> = PassOption::new(
    "unknown-type-conversion",
    "fully-dynamic-layout-map",
    "The layout through which a tensor that remains is read",
)
.one_of(&["identity-layout-map", "fully-dynamic-layout-map"]);
const UNKNOWN_OPS: PassOption<bool> =
    PassOption::new("allow-unknown-ops", "false", "Leave their tensors to ops that cannot be bufferized");
const DIALECTS: PassOption<Vec<String>> =
    PassOption::new("dialect-filter", "", "Bufferize only the ops of these dialects");
const ALIGNMENT: PassOption<u32> =
    PassOption::<u32>::new("buffer-alignment", "64", "The alignment of new buffers, or 0 for none").checked(
        |_, &bytes| if bytes.count_ones() <= 1 { Ok(()) } else { Err(Error::new("it must be a power of two")) },
    );
const ALWAYS_COPIES: PassOption<bool> = PassOption::new("copy-before-write", "false", "Make every update in a copy");
const COPYING_FUNCTIONS: PassOption<Vec<String>> =
    PassOption::new("no-analysis-func-filter", "", "Make every update in a copy, in these functions");
const ENCODING_IS_SPACE: PassOption<bool> =
    PassOption::new("use-encoding-for-memory-space", "false", "Take a tensor's encoding as its memory space");
const MUST_INFER_SPACE: PassOption<bool> =
    PassOption::new("must-infer-memory-space", "false", "Refuse a new buffer whose memory space nothing tells");

/// The passes.
pub static PASSES: &[Pass] = &[
    Pass::on_module(
        "convert-bufferization-to-memref",
        "Turns bufferization.clone and dealloc into memref ops",
        |cx, module| {
            cx.for_each_function(module, |body| {
                rewrite_each(cx.ctx, body, |op| releasing::KINDS.contains(&op.def()), releasing::lower)
            })
        },
    )
    .choosing_items(),
    Pass::on_functions(
        "eliminate-empty-tensors",
        "Works out a tensor where it is later put, not in an empty one",
        |cx, body| empties::eliminate(&mut Rewriter::new(cx.ctx, body)),
    ),
    Pass::on_functions(
        "empty-tensor-to-alloc-tensor",
        "Turns tensor.empty into bufferization.alloc_tensor",
        |cx, body| {
            empties::to_alloc_tensor(&mut Rewriter::new(cx.ctx, body));
            Ok(())
        },
    ),
    Pass::on_module("one-shot-bufferize", "Gives tensors buffers, and updates them in place where it can", bufferize)
        .keeping_functions_apart()
        .with_options(&[
            &BOUNDARIES,
            &BOUNDARY_LAYOUT,
            &FOREIGN_LAYOUT,
            &UNKNOWN_OPS,
            &DIALECTS,
            &ALIGNMENT,
            &ALWAYS_COPIES,
            &COPYING_FUNCTIONS,
            &ENCODING_IS_SPACE,
            &MUST_INFER_SPACE,
            &PassOption::<bool>::accepted("allow-return-allocs-from-loops"),
            &PassOption::<String>::accepted("analysis-heuristic"),
            &PassOption::<u32>::accepted("analysis-fuzzer-seed"),
            &PassOption::<bool>::accepted("check-parallel-regions"),
        ]),
];

fn options(cx: &PassContext) -> Result<Options> {
    let layout = |option| {
        cx.option::<String>(option).map(|word| match &*word {
            "identity-layout-map" => Layout::Identity,
            "infer-layout-map" => Layout::Inferred,
            _ => Layout::Dynamic,
        })
    };
    let options = Options {
        owns_buffers: false,
        boundaries: cx.option(&BOUNDARIES)?,
        boundary_layout: layout(&BOUNDARY_LAYOUT)?,
        foreign_layout: layout(&FOREIGN_LAYOUT)?,
        honours_strides: false,
        allows_unknown_ops: cx.option(&UNKNOWN_OPS)?,
        dialects: cx.option(&DIALECTS)?,
        alignment: Some(cx.option(&ALIGNMENT)?.into()).filter(|&bytes| bytes > 0),
        always_copies: cx.option(&ALWAYS_COPIES)?,
        copying_functions: cx.option(&COPYING_FUNCTIONS)?,
        encoding_is_space: cx.option(&ENCODING_IS_SPACE)?,
        must_infer_space: cx.option(&MUST_INFER_SPACE)?,
    };
    let is_clear = !options.encoding_is_space || !options.must_infer_space;
    ensure!(is_clear, "`use-encoding-for-memory-space` and `must-infer-memory-space` exclude each other");
    Ok(Options { boundaries: options.boundaries && options.covers(func::Func::DEF), ..options })
}

fn bufferize(cx: &PassContext, module: &mut Module) -> Result<()> {
    let (ctx, symbols) = (cx.ctx, module.symbols(cx.ctx));
    let (rewrites, usage) = (cx.state::<Rewrites>()?.clone(), Some(Usage::of(ctx, module)));
    let shared = Bufferization { options: options(cx)?, rewrites, usage, has_writers: true, remarks: None };
    let work = |_: &mut (), body: &mut Body| {
        let is_module = |&op: &Op| body.def(op).traits.has(Trait::SymbolTable) && body.next_op(op).is_none();
        if let Some(nested) = body.first_op(Body::ROOT).filter(is_module) {
            let mut nested = module.extract(body.op(ctx, nested));
            bufferize(cx, &mut nested).and_then(|()| nested.attach_all(ctx))?;
            *body = nested.top;
            return Ok(Vec::new());
        }
        if has_tensors(ctx, body) { shared.run(&symbols, body) } else { Ok(Vec::new()) }
    };
    let (mut changed, globals) = map_bodies(ctx, module, || (), work)?;
    let (mut seen, mut previous) = (HashSet::new(), None);
    for global in globals.iter().flatten().filter(|global| seen.insert(global.prop("sym_name"))) {
        let (block, op) = (changed.block(), changed.top.create(global));
        changed.top.insert_after(block, previous.replace(op), op);
    }
    *module = changed;
    Ok(())
}

/// How a module's functions use their arguments and one another.
#[derive(Default)]
pub(super) struct Usage {
    /// The arguments that are only ever read, so that a caller need not copy them.
    only_read: HashSet<(Name, usize)>,
    referenced: HashSet<Name>,
}

impl Usage {
    fn of(ctx: &Context, module: &Module) -> Self {
        let mut usage = Self::default();
        for item in module.items().into_iter().map(|item| module.whole(ctx, item)) {
            let (Some(name), &[region]) = (item.symbol_name(), item.regions()) else { continue };
            let arguments = item.body.region_arguments(region).iter().copied().zip(0..);
            let mut views: HashMap<Value, usize> =
                arguments.filter(|&(argument, _)| item.body.ty(argument).is_tensor(ctx)).collect();
            usage.only_read.extend(views.values().map(|&index| (name, index)));
            let mut visit = |op| {
                let op = item.at(op);
                usage.referenced.extend(op.props().iter().filter_map(|&attr| attr?.as_flat_symbol(ctx)));
                for (position, operand) in op.operands().iter().enumerate().filter(|_| !op.is::<tensor::Dim>()) {
                    let Some(&index) = views.get(operand) else { continue };
                    match op.aliases().find(|alias| alias.2 == position) {
                        Some((view, Aliasing::ViewOf, _)) if op.body.ty(view).is_tensor(ctx) => {
                            _ = views.insert(view, index)
                        }
                        None if only_reads(op) => {}
                        _ => _ = usage.only_read.remove(&(name, index)),
                    }
                }
            };
            item.body.blocks(region).for_each(|block| item.body.walk(block, &mut visit));
        }
        usage
    }

    pub fn may_write(&self, function: OpRef, index: usize) -> bool {
        !self.only_read.contains(&(function.symbol_name().unwrap_or_default(), index))
    }

    pub fn is_referenced(&self, function: OpRef) -> bool {
        function.symbol_name().is_some_and(|name| self.referenced.contains(&name))
    }
}

/// Whether an operand that no result shares a buffer with is surely just read.
fn only_reads(op: OpRef) -> bool {
    let hands_on = op.has(Trait::Terminator) && !op.is::<func::Return>() || !op.def().meaning.passages.is_empty();
    op.def().meaning.effects.is_some() && !hands_on && !op.has(Trait::Elementwise)
}
