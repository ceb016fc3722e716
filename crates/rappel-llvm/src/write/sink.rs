//! The sink that writes text, with holes for whatever needs a module-wide number.

use std::io::{self, Write};
use std::sync::mpsc::Sender;

use super::function::Numbering;
use super::{Text, Writer, module};
use crate::function::touch;
use crate::{
    Alias, Bytes, Context, Function, Initializer, Linkage, Module, Node, NodeSpec, Refusal, Sink, Symbol, Variable,
};

/// Writes LLVM IR. If that is [for a code generator](crate::Purpose::is_for_code), the bytes of large constants are
/// [attached](crate::split_attached) to the text.
#[derive(Default)]
pub struct TextSink {
    part: TextPart,
    numbering: Numbering,
    left_out: Option<Sender<LeftOut>>,
}

/// A large constant whose bytes are neither in the text nor attached to it. The text gives it the value zero.
pub struct LeftOut {
    /// The variable's name.
    pub name: Vec<u8>,
    /// Under which its bytes were [lent](Bytes::Lent).
    pub key: u32,
}

impl LeftOut {
    /// No such constant is aligned to more than a page.
    pub const MOST_ALIGNMENT: u64 = 4096;

    /// Whether the variable's bytes may lie in any read-only memory.
    fn suits(variable: &Variable) -> bool {
        let header = &variable.header;
        variable.is_constant
            && variable.address_space == 0
            && !header.is_thread_local
            && matches!(header.linkage, Linkage::Private | Linkage::Internal | Linkage::External)
            && (header.section, header.comdat) == (None, None)
            && header.alignment.is_some_and(|alignment| alignment <= Self::MOST_ALIGNMENT)
    }
}

impl TextSink {
    /// A sink for a code generator. In place of attaching a plain constant's bytes, it tells `left_out` where they are.
    pub fn leaving_out(left_out: Sender<LeftOut>) -> Self {
        Self { left_out: Some(left_out), ..Self::default() }
    }
}

/// The text of some items.
#[derive(Default)]
pub struct TextPart {
    pub(super) text: Text,
    /// The variables whose bytes the text leaves out.
    pub(super) data: Vec<(Symbol, Bytes)>,
    /// Those that are not attached either, with their keys.
    left_out: Vec<(Symbol, u32)>,
}

impl Sink for TextSink {
    type Part = TextPart;

    fn fork(&self) -> Self {
        Self { left_out: self.left_out.clone(), ..Self::default() }
    }

    fn function(&mut self, llvm: &Context, function: &Function) -> Result<(), Refusal> {
        self.numbering.write(llvm, function, &mut self.part.text);
        Ok(())
    }

    fn variable(&mut self, llvm: &Context, variable: &Variable) -> Result<(), Refusal> {
        let may_leave_out = || self.left_out.is_some() && llvm.target.purpose.is_for_code() && LeftOut::suits(variable);
        match variable.initializer {
            Initializer::Bytes(Bytes::Lent(key)) if may_leave_out() => {
                self.part.left_out.push((variable.header.name, key))
            }
            Initializer::Bytes(bytes) => self.part.data.push((variable.header.name, bytes)),
            _ => {}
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
        TextPart { text, data: std::mem::take(&mut self.part.data), left_out: std::mem::take(&mut self.part.left_out) }
    }

    fn finish(&self, llvm: &Context, module: &Module, parts: Vec<TextPart>, out: &mut dyn Write) -> io::Result<()> {
        let outcome = module::write(llvm, module, &parts, out);
        for &(symbol, key) in parts.iter().flat_map(|part| &part.left_out) {
            let name = llvm.symbol_name(module.final_name(symbol)).into();
            self.left_out.as_ref().map(|told| told.send(LeftOut { name, key }));
        }
        // Freeing them takes a while, which the caller need not wait for.
        rayon::spawn(move || drop(parts));
        outcome
    }
}
