//! What a compilation is asked for.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use rappel_codegen::Processor;
use rappel_core::prelude::*;
use rappel_core::text::PrintOptions;
use rappel_exec::{JitOptions, Level};
use rappel_llvm::Purpose;
use rappel_lower::{Patterns, TargetChoice};

use super::{Backend, Device, Watch};
use crate::{Compiler, Diagnostic, Note};

/// A closure that is told of what is no error. It runs on one of the compiler's threads, and must not use the
/// [`Session`](crate::Session) that is compiling.
pub type Listener<T> = Arc<dyn Fn(&T) + Send + Sync>;

/// How a module is compiled. Start from `Options::default()`, and set the fields.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// The width of `index`, in place of the one that the module or the target gives.
    pub index_width: Option<u32>,
    /// LLVM's data layout string, in place of the module's.
    pub data_layout: Option<String>,
    /// The target triple, in place of the module's or else this machine's. It gives the data layout too.
    pub target_triple: Option<String>,
    /// How hard to optimise. `None` is [`Level::O0`], but [`Level::O2`] for [`Compiler::jit`], and for a GPU module
    /// what its target says.
    pub level: Option<Level>,
    /// The processor, such as `skylake` or `native`. `None` is the target's baseline, but this machine's for code that
    /// runs in this process.
    pub cpu: Option<String>,
    /// Features to add to the processor's or to take from them, in order and by LLVM's names, such as `+avx2` or `-fma`.
    /// One with no sign is added.
    pub features: Vec<String>,
    /// What makes the machine code.
    pub backend: Backend,
    /// Pass every memref as a bare pointer.
    pub bare_pointers: bool,
    /// Give every function a C wrapper.
    pub c_interface: bool,
    /// Whether functions that have no debug information get line tables.
    pub line_tables: bool,
    /// Run parallel loops on threads.
    pub openmp: bool,
    /// Check indices, slices and shapes at run time.
    pub runtime_checks: bool,
    /// At `-O1` and up too, give each float of a linalg op the bits that plain loops would.
    pub strict_float: bool,
    /// Compile the nested module of this name, for its `#nvvm.target`, in place of the outer one.
    pub module: Option<String>,
    /// The libraries to link with, as for `cc -l`.
    pub libraries: Vec<String>,
    /// The folders in which the linker looks for them first, as for `cc -L`.
    pub library_paths: Vec<PathBuf>,
    /// How [`Emit::Mlir`](crate::Emit::Mlir) is printed.
    pub print: PrintOptions,
    /// Is told what is no error: that a nested module is left out, that the code is unoptimised for want of libLLVM, or
    /// a linker's warning.
    pub on_note: Option<Listener<Note>>,
    /// Is told what was fused and tiled or why not, and of each copy that a tensor needs, in the order of the source.
    pub on_remark: Option<Listener<Diagnostic>>,
    pub(crate) purpose: Purpose,
    /// What the nested module that is compiled asks of LLVM.
    pub(crate) device: Option<Device>,
    pub(crate) watch: Option<Arc<Watch>>,
    /// The session that the code is for.
    pub(crate) host: Option<Arc<crate::session::Hosting>>,
}

impl Options {
    /// Calls `tell` if somebody looks on.
    pub(crate) fn watching(&self, tell: impl FnOnce(&Watch)) {
        if let Some(watch) = &self.watch {
            tell(watch);
        }
    }

    pub(crate) fn note(&self, note: Note) {
        if let Some(tell) = &self.on_note {
            tell(&note);
        }
    }

    /// The same options, for a second run over a module, which must not say anything twice.
    pub(crate) fn silenced(&self) -> Self {
        Self { on_note: None, on_remark: None, watch: None, ..self.clone() }
    }

    /// How the module is lowered. An error has no place.
    pub(crate) fn lowering(&self, module: OpRef) -> Result<rappel_lower::Options> {
        let Self { index_width, purpose, bare_pointers, c_interface, .. } = *self;
        let (triple, data_layout) = (self.target_triple.as_deref(), self.data_layout.as_deref());
        let settled = TargetChoice { triple, data_layout, index_width, purpose }.settle(module)?;
        let host = self.host.clone().map(|host| host as _);
        Ok(rappel_lower::Options { bare_pointers, c_interface, host, is_complete: true, optimises: true, ..settled })
    }

    pub(crate) fn is_optimised(&self) -> bool {
        self.level > Some(Level::O0)
    }

    /// The processor that the code is for. `None` is the target's baseline.
    pub(crate) fn processor(&self) -> Option<&str> {
        self.cpu.as_deref().or((self.purpose == Purpose::Execution).then_some("native"))
    }

    /// The features as LLVM takes them.
    pub(crate) fn feature_list(&self) -> Option<String> {
        let signed =
            |name: &String| format!("{}{}", if name.starts_with(['+', '-']) { "" } else { "+" }, name.to_lowercase());
        let all: Vec<_> = self.features.iter().filter(|name| !name.is_empty()).map(signed).collect();
        (!all.is_empty()).then(|| all.join(","))
    }

    /// What the code may use if it is for x86-64: the processor's features, as far as it is known, and those given.
    pub(crate) fn x86_processor(&self) -> Option<Processor> {
        let named = Processor::named(self.processor().unwrap_or("generic"))?;
        Some(named.with_features(&self.feature_list().unwrap_or_default()))
    }

    /// How to run what was compiled with these options.
    pub(crate) fn jit(&self, index_width: u32) -> JitOptions {
        let (level, cpu) = (self.level.unwrap_or_default(), self.cpu.clone());
        JitOptions { level, cpu, features: self.feature_list(), index_width: Some(index_width), ..default() }
    }

    pub(super) fn patterns<'a>(&self, compiler: &'a Compiler) -> Cow<'a, Patterns> {
        let mut patterns = Cow::Borrowed(&compiler.patterns);
        if self.openmp {
            rappel_lower::register_threads(patterns.to_mut(), None);
        }
        patterns
    }

    pub(super) fn export(&self, lowering: &rappel_lower::Options) -> rappel_export::Options {
        rappel_export::Options {
            target: lowering.target.clone(),
            line_tables: self.line_tables,
            judge: Some(rappel_exec::complaint),
        }
    }
}
