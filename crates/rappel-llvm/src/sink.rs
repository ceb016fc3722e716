//! What takes a module as it is made: the text writer, or a code generator.

use std::fmt;
use std::io::{self, Write};

use crate::{Alias, Context, Function, Inst, Module, Node, NodeSpec, Variable};

/// Takes a module's definitions and declarations on many threads, and then puts them together on one.
///
/// Each thread has a [fork](Sink::fork). It is handed some items that follow one another, each while it is in the cache
/// and just once, and is then asked for the [part](Sink::take) that it has made of them. Which thread gets which items,
/// and where one part ends, differs from run to run. So do the numbers of all handles. Neither may show in the output.
pub trait Sink: Send + Sync + Sized + 'static {
    /// What has become of some items.
    type Part: Send + 'static;

    /// An empty sink with the same settings, for another thread.
    #[must_use]
    fn fork(&self) -> Self;

    /// Takes a definition or a declaration.
    fn function(&mut self, llvm: &Context, function: &Function) -> Result<(), Refusal>;

    /// Takes a definition or a declaration. The module's constructors and destructors come as LLVM has them, in the
    /// variables of [`StructorList`](crate::StructorList).
    fn variable(&mut self, llvm: &Context, variable: &Variable) -> Result<(), Refusal>;

    /// Takes an alias or an ifunc.
    fn alias(&mut self, llvm: &Context, alias: &Alias) -> Result<(), Refusal>;

    /// Takes a [numbered](Node::numbered) node of debug information. These come after all functions. Any other node is
    /// read with [`Node::contents`].
    fn node(&mut self, llvm: &Context, node: Node, is_distinct: bool, spec: NodeSpec);

    /// Tells that a function of about so many instructions is to come, while a thread is free to get the memory.
    fn make_room(&mut self, _instructions: usize) {}

    /// What has become of the items since the last call.
    fn take(&mut self) -> Self::Part;

    /// Writes the output. The parts are in the module's order. An error may hold a [`Refusal`].
    fn finish(&self, llvm: &Context, module: &Module, parts: Vec<Self::Part>, out: &mut dyn Write) -> io::Result<()>;
}

/// Why a sink cannot take an item.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The instruction at fault, if it is not the item as a whole.
    pub instruction: Option<Inst>,
    /// For the user, who sees it at the line that the instruction or the item came from.
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl std::error::Error for Refusal {}
