//! The machine that code is made for.

mod layouts;
mod triple;

pub use triple::{Arch, ObjectFormat, Os, Triple};

use crate::DataLayout;

/// A machine, and what a module's LLVM IR says of it. The default is this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The architecture and the system.
    pub triple: Triple,
    /// Gives every size, alignment and byte order.
    pub layout: DataLayout,
    /// What becomes of the module.
    pub purpose: Purpose,
    /// Whether the IR names the triple.
    pub states_triple: bool,
    /// The layout that the IR states, by which LLVM's verifier judges it. It agrees with `layout`, unless the module is
    /// a [translation](Purpose::Translation).
    pub stated_layout: DataLayout,
}

/// What a module is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Purpose {
    /// LLVM IR is the output, and states the target.
    #[default]
    Text,
    /// LLVM IR is the output, and states just what the module does, like `mlir-translate`'s.
    Translation,
    /// Something short of LLVM IR is the output, such as MLIR or a C header.
    Description,
    /// A code generator gets it, which has its own layout whatever the module says.
    Code,
    /// As `Code`, for this process, whatever triple the module names.
    Execution,
}

impl Purpose {
    /// Whether a code generator gets the module, and no reader.
    pub fn is_for_code(self) -> bool {
        matches!(self, Self::Code | Self::Execution)
    }
}

impl Target {
    /// The machine with the layout that LLVM has for it, or LLVM's default layout if it knows none.
    pub fn of(triple: Triple) -> Self {
        let layout = triple.data_layout().unwrap_or_default();
        Self { triple, stated_layout: layout.clone(), layout, purpose: Purpose::Text, states_triple: true }
    }

    /// The width of a pointer, and so of C's `size_t`.
    pub fn pointer_bits(&self) -> u32 {
        self.layout.pointer(0).bits
    }

    /// The address space of the stack, on a machine where an `alloca` can be nowhere else.
    pub fn only_stack_space(&self) -> Option<u32> {
        (self.triple.arch == Arch::AmdGpu).then_some(5)
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::of(Triple::host())
    }
}
