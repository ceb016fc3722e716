//! The llvm dialect's attributes on the module.

use rappel_core::prelude::*;
use rappel_dialects::dlti::Spec;

use crate::{Export, Options, dlti, ll, metadata};

pub(crate) fn data_layout(root: OpRef, options: &Options) -> Result<ll::DataLayout> {
    let own = root.attr("llvm.data_layout").and_then(Attr::as_string).map(|text| text.text(root.ctx));
    let text = match (options.data_layout.as_deref().or(own.as_deref()), Spec::of(root)) {
        (None, Some(spec)) => &dlti::layout_string(root.ctx, spec)?,
        (text, _) => text.unwrap_or_default(),
    };
    ll::DataLayout::parse(text).map_err(Error::new)
}

pub(crate) fn triple<'a>(root: OpRef<'a>, options: &'a Options) -> &'a [u8] {
    let own = || Some(root.attr("llvm.target_triple")?.as_string()?.bytes(root.ctx));
    options.target_triple.as_deref().map(str::as_bytes).or_else(own).unwrap_or_default()
}

pub(super) fn amend(cx: &mut Export, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    if name.is(cx.ctx, "llvm.module_asm") {
        let lines = value.as_array(cx.ctx).and_then(|lines| lines.iter().map(|line| line.as_string()).collect());
        let lines: Vec<_> = lines.ok_or_else(|| Error::new("`llvm.module_asm` must be an array of strings"))?;
        lines.into_iter().for_each(|line| cx.fragment.add_assembly(cx.llvm, line.bytes(cx.ctx)));
    }
    metadata::module::amend(cx, NamedAttr { name, value })
}
