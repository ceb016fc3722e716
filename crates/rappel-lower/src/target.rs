//! Settles which machine a module is for.

use rappel_core::prelude::*;
use rappel_dialects::dlti::{Spec, index_width};
use rappel_dialects::llvm;
use rappel_llvm::{DataLayout, Purpose, Target, Triple};

use crate::{Options, dlti};

/// What the caller says of the target. The rest comes from the module, or else from this machine.
#[derive(Clone, Copy, Default)]
pub struct TargetChoice<'a> {
    /// In place of `llvm.target_triple`, and of the layout that goes with it.
    pub triple: Option<&'a str>,
    /// In place of `llvm.data_layout` and `dlti.dl_spec`.
    pub data_layout: Option<&'a str>,
    /// In place of the `dlti` entry for `index`, and of the width of a pointer.
    pub index_width: Option<u32>,
    /// What becomes of the module.
    pub purpose: Purpose,
}

impl TargetChoice<'_> {
    /// The default options for lowering `module`, which is the outermost op, for its target.
    pub fn settle(&self, module: OpRef) -> Result<Options> {
        let (named, given) = (self.named_triple(module)?, self.data_layout.map(parse).transpose()?);
        // As in MLIR, the module's own layout string has no say in this.
        let pointer = given.clone().or_else(|| named.as_ref()?.data_layout()).map(|layout| layout.pointer(0).bits);
        let index_width = self.index_width.or(index_width(module)).or(pointer).unwrap_or(64);
        Ok(Options { index_width, ..Options::of(self.target(module, named, given)?) })
    }

    fn named_triple(&self, module: OpRef) -> Result<Option<Triple>> {
        let Some(given) = self.triple else { return Ok(self.own_triple(module)) };
        let triple = Triple::new(given).completed();
        ensure!(triple.data_layout().is_some() || self.data_layout.is_some(), "LLVM knows no target `{given}`");
        if self.purpose != Purpose::Execution {
            return Ok(Some(triple));
        }
        ensure!(triple.arch == Triple::host().arch, "code for `{given}` cannot run on this machine");
        Ok(None)
    }

    fn own_triple(&self, module: OpRef) -> Option<Triple> {
        let spelled = text_of(module, "llvm.target_triple").map(|own| Triple::new(&own));
        let described = || {
            let target = module.attr("llvm.target")?.get::<llvm::Target>(module.ctx)?;
            Some(Triple::new(&target.triple.text(module.ctx)).completed())
        };
        match self.purpose {
            Purpose::Execution => None,
            Purpose::Translation => spelled,
            _ => spelled.or_else(described),
        }
    }

    fn target(&self, module: OpRef, named: Option<Triple>, given: Option<DataLayout>) -> Result<Target> {
        let (is_named, is_translation) = (named.is_some(), self.purpose == Purpose::Translation);
        let mut target = Target::of(named.unwrap_or_else(Triple::host));
        target.purpose = self.purpose;
        if self.purpose.is_for_code() {
            return Ok(target);
        }
        let layouts = match given {
            Some(layout) => Some([layout.clone(), layout]),
            None if self.triple.is_some() => None,
            None => match own_layouts(module, &target.layout) {
                // MLIR may hold entries that LLVM has no place for.
                Err(_) if self.purpose == Purpose::Description => None,
                own => own.map_err(|error| module.blame(error))?,
            },
        };
        // A layout that is given alone may be any machine's.
        target.states_triple = is_named || (layouts.is_none() && !is_translation);
        match layouts {
            Some([own, whole]) => {
                target.stated_layout = if is_translation || own.agrees_with(&whole) { own } else { whole.clone() };
                target.layout = whole;
            }
            None if is_translation => target.stated_layout = DataLayout::default(),
            None => {}
        }
        Ok(target)
    }
}

/// The layout that the module gives, and the same with what it leaves open taken from `base`. A string leaves nothing open.
fn own_layouts(module: OpRef, base: &DataLayout) -> Result<Option<[DataLayout; 2]>> {
    if module.attr("llvm.data_layout").is_some() {
        let own = text_of(module, "llvm.data_layout").map(|text| parse(&text)).transpose()?;
        return Ok(own.map(|own| [own.clone(), own]));
    }
    let parts = Spec::of(module).map(|spec| dlti::layout_string(module.ctx, spec)).transpose()?;
    let Some(parts) = parts.filter(|parts| !parts.is_empty()) else { return Ok(None) };
    Ok(Some([parse(&parts)?, parse(format!("{}-{parts}", base.as_str()).trim_start_matches('-'))?]))
}

fn parse(text: &str) -> Result<DataLayout> {
    DataLayout::parse(text).map_err(Error::new)
}

fn text_of(module: OpRef, name: &str) -> Option<String> {
    Some(module.attr(name)?.as_string()?.text(module.ctx).into_owned()).filter(|text| !text.is_empty())
}
