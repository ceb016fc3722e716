//! The sink that writes text, with holes for whatever needs a module-wide number.

use std::io::{self, Write};

use super::function::Numbering;
use super::{Text, Writer, module};
use crate::function::touch;
use crate::{Alias, Bytes, Context, Function, Initializer, Module, Node, NodeSpec, Refusal, Sink, Symbol, Variable};

/// Writes LLVM IR. If that is [for a code generator](crate::Purpose::is_for_code), the bytes of large constants are
/// [attached](crate::split_attached) to the text.
#[derive(Default)]
pub struct TextSink {
    part: TextPart,
    numbering: Numbering,
}

/// The text of some items.
#[derive(Default)]
pub struct TextPart {
    pub(super) text: Text,
    /// The variables whose bytes the text leaves out.
    pub(super) data: Vec<(Symbol, Bytes)>,
}

impl Sink for TextSink {
    type Part = TextPart;

    fn fork(&self) -> Self {
        Self::default()
    }

    fn function(&mut self, llvm: &Context, function: &Function) -> Result<(), Refusal> {
        self.numbering.write(llvm, function, &mut self.part.text);
        Ok(())
    }

    fn variable(&mut self, llvm: &Context, variable: &Variable) -> Result<(), Refusal> {
        if let Initializer::Bytes(bytes) = variable.initializer {
            self.part.data.push((variable.header.name, bytes));
        }
        Writer::new(llvm, &mut self.part.text).variable(variable);
        Ok(())
    }

    fn alias(&mut self, llvm: &Context, alias: &Alias) -> Result<(), Refusal> {
        Writer::new(llvm, &mut self.part.text).alias(alias);
        Ok(())
    }

    fn node(&mut self, llvm: &Context, node: Node, is_distinct: bool, spec: NodeSpec) {
        let mut w = Writer::new(llvm, &mut self.part.text);
        w.node(node).put(" = ").node_contents(is_distinct, spec);
        w.put("\n");
    }

    fn make_room(&mut self, instructions: usize) {
        touch(&mut self.part.text.bytes, 40 * instructions);
    }

    /// The part gets a buffer of just the right size, and the sink keeps its own for what comes next.
    fn take(&mut self) -> TextPart {
        let own = &mut self.part.text;
        // Copying a huge text would cost more memory than it saves.
        let text = if own.bytes.len() > 1 << 20 { std::mem::take(own) } else { own.clone() };
        own.bytes.clear();
        TextPart { text, data: std::mem::take(&mut self.part.data) }
    }

    fn finish(&self, llvm: &Context, module: &Module, parts: Vec<TextPart>, out: &mut dyn Write) -> io::Result<()> {
        let outcome = module::write(llvm, module, &parts, out);
        // Freeing them takes a while, which the caller need not wait for.
        rayon::spawn(move || drop(parts));
        outcome
    }
}
