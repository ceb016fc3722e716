//! The `prepare` stage of one compilation.

use rappel_core::prelude::*;
use rappel_lower::Prepare;
use rappel_passes::Preparation;
use rappel_passes::manager::State;
use rappel_tensor::bufferize::Bufferization;

use super::Options;
use crate::{Compiler, Diagnostic};

/// Takes a module's items through the compiler's steps.
pub struct Preparer<'a> {
    compiler: &'a Compiler,
    options: &'a Options,
    bufferization: Bufferization,
}

impl<'a> Preparer<'a> {
    pub fn new(compiler: &'a Compiler, module: &Module, options: &'a Options) -> Self {
        let (rewrites, keeps_remarks) = (compiler.rewrites.clone(), options.on_remark.is_some());
        let bufferization = Bufferization::new(&compiler.ctx, module, rewrites, options.bare_pointers, keeps_remarks);
        Self { compiler, options, bufferization }
    }

    /// Tells the user what the steps have remarked on.
    pub fn tell(&self, module: &Module) {
        let (ctx, remarks) = (&self.compiler.ctx, self.bufferization.take_remarks());
        let remarks = remarks.into_iter().map(Diagnostic::within(ctx, &module.source));
        remarks.for_each(|remark| self.options.on_remark.iter().for_each(|tell| tell(&remark)));
    }
}

impl Prepare for Preparer<'_> {
    fn outline(&self, module: &Module) -> Result<Option<Body>> {
        self.bufferization.outline(&self.compiler.ctx, module)
    }

    fn prepare(&self, module: &Module, symbols: &Symbols, body: &mut Body) -> Result<()> {
        self.options.host.iter().for_each(|host| host.look_at(&self.compiler.ctx, body));
        if self.options.runtime_checks {
            rappel_tensor::add_runtime_checks(&self.compiler.ctx, &module.source, body, true)?;
        }
        let (compiler, own): (_, &State) = (self.compiler, &self.bufferization);
        let state: SmallVec<[&State; 4]> = [own].into_iter().chain(compiler.state.iter().map(Box::as_ref)).collect();
        compiler.steps.run(&Preparation::new(module, symbols, &|| compiler.folds(), &state), body)
    }
}

/// The module with the signatures that its functions are called by, if those differ from its own.
pub fn outline(compiler: &Compiler, module: &Module, options: &Options) -> Result<Option<Module>> {
    let top = Preparer::new(compiler, module, options).outline(module)?;
    Ok(top.map(|top| module.extract(top.op(&compiler.ctx, module.op))))
}
