//! The llvm dialect's attributes on the module.

use rappel_core::prelude::*;

use crate::{Export, metadata};

pub(super) fn amend(cx: &mut Export, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    if name.is(cx.ctx, "llvm.module_asm") {
        let lines = value.as_array(cx.ctx).and_then(|lines| lines.iter().map(|line| line.as_string()).collect());
        let lines: Vec<_> = lines.ok_or_else(|| Error::new("`llvm.module_asm` must be an array of strings"))?;
        lines.into_iter().for_each(|line| cx.fragment.add_assembly(cx.llvm, line.bytes(cx.ctx)));
    }
    metadata::module::amend(cx, NamedAttr { name, value })
}
