//! Variables, aliases and comdats.

use super::{Hole, Writer};
use crate::{Alias, GlobalHeader, Initializer, Linkage, Str, Variable};

impl Writer<'_> {
    pub(super) fn variable(&mut self, variable: &Variable) {
        let header = &variable.header;
        self.start_global(header, matches!(variable.initializer, Initializer::None));
        if variable.address_space != 0 {
            self.address_space(variable.address_space);
        }
        self.word_if(variable.is_externally_initialized, "externally_initialized");
        self.put(if variable.is_constant { " constant " } else { " global " }).ty(variable.ty);
        match variable.initializer {
            Initializer::None => {}
            Initializer::Value(value) => _ = self.put(" ").value(value),
            Initializer::Bytes(_) if self.llvm.target.purpose.is_for_code() => _ = self.put(" zeroinitializer"),
            Initializer::Bytes(_) => _ = self.put(" c\"").hole(Hole::StreamedBytes).put("\""),
        }
        self.placement(header, ", ");
        header.attachments.iter().for_each(|&(kind, node)| _ = self.attachment(", ", kind, node));
        self.group(variable.attributes).put("\n");
    }

    pub(super) fn alias(&mut self, alias: &Alias) {
        use crate::{CastOp::*, ConstantKind::Expression, Operation::*};
        self.start_global(&alias.header, false);
        self.put(if alias.is_ifunc { " ifunc " } else { " alias " }).ty(alias.ty).put(", ");
        // LLVM reads a type before any target but these.
        match alias.target.constant_kind(self.llvm) {
            Some(Expression { operation: GetElementPtr(_) | Cast(Bitcast | AddrSpaceCast | IntToPtr), .. }) => {
                self.value(alias.target)
            }
            _ => self.typed(alias.target),
        }
        .put("\n");
    }

    fn start_global(&mut self, header: &GlobalHeader, is_declaration: bool) {
        self.symbol(header.name).put(" =").linkage(header, is_declaration);
        self.word_if(header.is_thread_local, "thread_local").word(header.unnamed_addr.keyword());
    }

    pub(super) fn linkage(&mut self, header: &GlobalHeader, spells_external: bool) -> &mut Self {
        self.word_if(spells_external || header.linkage != Linkage::External, header.linkage.keyword());
        self.word_if(header.is_dso_local, "dso_local").word(header.visibility.keyword())
    }

    /// The section, the comdat and the alignment.
    pub(super) fn placement(&mut self, header: &GlobalHeader, separator: &str) -> &mut Self {
        if let Some(section) = header.section {
            self.put(separator).put("section ").string(section);
        }
        if let Some(comdat) = header.comdat {
            self.put(separator).put("comdat(").comdat(comdat).put(")");
        }
        match header.alignment {
            Some(bytes) => self.put(separator).put("align ").number(bytes),
            None => self,
        }
    }

    pub(super) fn comdat(&mut self, name: Str) -> &mut Self {
        match self.llvm.bytes(name) {
            [] => self.put("$\"\""),
            name => self.put("$").name(name),
        }
    }
}
