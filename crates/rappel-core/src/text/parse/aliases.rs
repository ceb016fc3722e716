//! The definition of an alias.

use super::alias_table::Alias;
use super::{Parser, Seen};
use crate::diagnostic::Result;
use crate::ir::AttrKind;
use crate::{ensure, limits};

/// How large something is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: u32,
    pub size: u64,
}

impl Parser<'_> {
    /// Reading one again does no harm.
    pub(super) fn definition(&mut self) -> Result<()> {
        let (ctx, loc, start) = (self.ctx, self.loc(), self.position);
        let name = &self.text[start..start + 1 + self.suffix()?.len()];
        ensure!(!name.contains(&b'.'), at loc, "an alias cannot have a `.` in its name: that is for dialects");
        self.expect("=")?;
        // What is recalled is not measured.
        (self.extent, self.may_recall) = (Extent::default(), false);
        let value = match (name[0], self.hooks) {
            (b'!', Some(hooks)) => hooks.aliased_type(self, name)?.into(),
            (b'!', None) => self.ty()?.into(),
            _ => self.attr()?,
        };
        self.may_recall = self.hooks.is_none();
        self.hooks.inspect(|hooks| hooks.witness(Seen::Alias(start..self.position, value)));
        let kind = value.kind(ctx);
        let is_location = matches!(kind, AttrKind::Location(_));
        // These are printed and exported once, however often they are used.
        let is_shared = is_location || matches!(kind, AttrKind::Record { def, .. } if def.alias.is_some());
        let Extent { depth, size } = if is_shared { Extent::default() } else { self.extent };
        let (shown, limit) = (name.escape_ascii(), limits::ALIAS_EXPANSION);
        ensure!(size <= limit, at loc, "`{shown}` expands to more than {limit} types and attributes, which is the limit");
        let alias = Alias { value, offset: start as u32, size: size as u32, depth: depth as u16, is_location };
        ensure!(self.definitions.aliases.insert(name, alias).offset == alias.offset, at loc, "`{shown}` is defined twice");
        Ok(())
    }
}
