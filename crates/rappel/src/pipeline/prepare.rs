//! The `prepare` stage of one compilation.

use rappel_core::prelude::*;
use rappel_llvm::Arch;
use rappel_lower::Prepare;
use rappel_passes::Preparation;
use rappel_passes::manager::State;
use rappel_tensor::Threads;
use rappel_tensor::bufferize::Bufferization;
use rappel_tensor::kernels::{Inliner, Machine, Settings};

use super::{Backend, Options};
use crate::{Compiler, Diagnostic};

/// Takes a module's items through the compiler's steps.
pub struct Preparer<'a> {
    compiler: &'a Compiler,
    options: &'a Options,
    bufferization: Bufferization,
    kernels: Option<Settings>,
    inliner: Inliner,
}

impl<'a> Preparer<'a> {
    pub fn new(compiler: &'a Compiler, module: &Module, options: &'a Options) -> Self {
        let (rewrites, keeps_remarks) = (compiler.rewrites.clone(), options.on_remark.is_some());
        let bufferization = Bufferization::new(&compiler.ctx, module, rewrites, options.bare_pointers, keeps_remarks);
        let kernels = machine(options, module.root(&compiler.ctx)).map(|machine| Settings {
            machine,
            is_strict: options.strict_float,
            has_threads: options.openmp,
        });
        Self { compiler, options, bufferization, kernels, inliner: default() }
    }

    /// Tells the user what the steps have remarked on.
    pub fn tell(&self, module: &Module) {
        let Some(tell) = &self.options.on_remark else { return };
        for remark in self.bufferization.take_remarks() {
            tell(&Diagnostic::within(&self.compiler.ctx, &module.source)(remark).into_remark());
        }
    }
}

impl Prepare for Preparer<'_> {
    fn outline(&self, module: &Module) -> Result<Option<Body>> {
        self.bufferization.outline(&self.compiler.ctx, module)
    }

    fn prepare(&self, module: &Module, symbols: &Symbols, body: &mut Body) -> Result<()> {
        let threads = Threads(self.options.openmp);
        let (compiler, own): (_, [&State; 3]) = (self.compiler, [&self.bufferization, &self.kernels, &threads]);
        let state: SmallVec<[&State; 4]> = own.into_iter().chain(compiler.state.iter().map(Box::as_ref)).collect();
        let folds = || compiler.folds();
        let cx = &Preparation::new(module, symbols, &folds, &state);
        if self.kernels.is_some() && compiler.ctx.has_tensors() {
            self.inliner.run(cx, module, body);
        }
        if let Some(host) = &self.options.host {
            host.look_at(&self.compiler.ctx, body);
        }
        if self.options.runtime_checks {
            rappel_tensor::add_runtime_checks(&self.compiler.ctx, &module.source, body, true)?;
        }
        compiler.steps.run(cx, body)
    }
}

/// What kernels are made for, if any are.
fn machine(options: &Options, module: OpRef) -> Option<Machine> {
    let lowering = options.is_optimised().then(|| options.lowering(module).ok())??;
    let triple = &lowering.target.triple;
    let has_wide_pointers = triple.data_layout().is_some_and(|layout| layout.pointer(0).bits == 64);
    (lowering.index_width == 64 && has_wide_pointers && !triple.is_big_endian).then_some(())?;
    let (vector_bytes, registers, has_fma) =
        match (triple.arch, options.x86_processor().filter(|processor| processor.features.v3)) {
            (Arch::AArch64, _) => (16, 32, true),
            (Arch::X86_64, None) => (16, 16, false),
            // Rappel's own back end has no AVX-512.
            (Arch::X86_64, Some(processor))
                if processor.vector_bits == 512 && options.backend != Backend::Rappel && rappel_exec::has_llvm() =>
            {
                (64, 32, true)
            }
            (Arch::X86_64, Some(_)) => (32, 16, true),
            _ => return None,
        };
    Some(Machine { vector_bytes, registers, has_fma })
}

/// The module with the signatures that its functions are called by, if those differ from its own.
pub fn outline(compiler: &Compiler, module: &Module, options: &Options) -> Result<Option<Module>> {
    let top = Preparer::new(compiler, module, options).outline(module)?;
    Ok(top.map(|top| module.extract(top.op(&compiler.ctx, module.op))))
}
