//! A module within the file, compiled on its own and for its own target.

use rappel_core::prelude::*;
use rappel_dialects::{gpu, nvvm};
use rappel_exec::Level;
use rappel_llvm::Triple;

use super::Options;

const TARGET_ATTRIBUTES: [&str; 3] = ["llvm.target_triple", "llvm.target", "llvm.data_layout"];

pub struct Nested {
    pub module: Module,
    /// Those that were given, completed from the module's target.
    pub options: Options,
}

/// What a module's target asks of LLVM's code generator.
#[derive(Clone)]
pub struct Device {
    pub chip: String,
    pub features: Option<String>,
    pub level: Level,
}

impl Nested {
    /// Takes out the module of this name, which is directly in `outer`.
    pub fn find(ctx: &Context, outer: &Module, name: &str, options: &Options) -> Result<Self> {
        let name = name.strip_prefix('@').unwrap_or(name);
        let modules = || outer.root(ctx).children().filter(|op| op.has(Trait::SymbolTable));
        let Some(op) = modules().find(|op| op.symbol_name().is_some_and(|own| own.is(ctx, name))) else {
            let names: Vec<_> = modules().filter_map(|op| Some(format!("`{}`", op.symbol_name()?.text(ctx)))).collect();
            let others = if names.is_empty() { "none".into() } else { names.join(", ") };
            bail!("there is no nested module `{name}`; the file has {others}")
        };
        let options = Options { module: None, ..options.clone() };
        let mut nested = Self { module: outer.extract(op), options };
        if op.is::<gpu::ModuleOp>() {
            nested.prepare_for_device(op).map_err(|error| op.blame(error))?;
        } else if TARGET_ATTRIBUTES.iter().all(|name| op.attr(name).is_none()) {
            nested.inherit_target(outer.root(ctx));
        }
        Ok(nested)
    }

    fn inherit_target(&mut self, outer: OpRef) {
        for name in TARGET_ATTRIBUTES {
            if let Some(value) = outer.attr(name) {
                self.module.top.set_discardable_attr(outer.ctx, self.module.op, outer.ctx.named(name, value));
            }
        }
    }

    fn prepare_for_device(&mut self, op: OpRef) -> Result<()> {
        let ctx = op.ctx;
        ensure!(!self.options.c_interface, "a GPU module cannot have C wrappers");
        ensure!(!self.options.openmp, "a GPU module cannot use OpenMP");
        mark_convergent(ctx, &mut self.module)?;
        if self.options.target_triple.is_some() {
            return Ok(());
        }
        let Some(target) = nvvm::Target::of(op) else { bail!("it has no `#nvvm.target`, and no target was given") };
        ensure!(target.link.is_none_or(<[Attr]>::is_empty), "the target's `link` is not supported");
        let flags = target.flags.and_then(|flags| flags.as_dictionary(ctx)).unwrap_or_default();
        ensure!(flags.is_empty(), "the target's `flags` are not supported");

        let triple = target.triple_name(ctx);
        ensure!(Triple::new(&triple).is_ptx(), "`{triple}` is not a triple for PTX");
        self.options.target_triple = Some(triple);

        // LLVM takes the oldest PTX that the chip allows, and shuffles and votes need 6.0.
        let is_old = target.capability(ctx).is_some_and(|capability| capability < 70);
        let features = target.features.filter(|&text| text != Name::EMPTY).map(|text| text.text(ctx).into_owned());
        let features = features.or_else(|| is_old.then(|| "+ptx60".into()));
        let level = Level::try_from(target.level as u8).map_err(Error::new)?;
        self.options.device = Some(Device { chip: target.chip_name(ctx), features, level });
        Ok(())
    }
}

/// Any function may reach a barrier, so LLVM must not copy a call of it into two branches. It drops the mark where it can.
fn mark_convergent(ctx: &Context, module: &mut Module) -> Result<()> {
    let block = module.block();
    for item in module.items() {
        if module.top.op(ctx, item).has(Trait::Function) {
            let mut state = module.top.state(item);
            state.set_attr(ctx, "convergent", Attr::UNIT)?;
            let marked = module.top.create(&state);
            module.top.insert_after(block, Some(item), marked);
            module.top.unlink(item);
        }
    }
    Ok(())
}
