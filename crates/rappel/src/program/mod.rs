//! Calling compiled functions from Rust.

mod arguments;
mod trampolines;

use std::cell::OnceCell;

use rappel_core::prelude::*;
use rappel_exec::{Jit, Level};
use rappel_llvm::Purpose;

use self::arguments::Returned;
pub use self::arguments::{Argument, Element, Number, Output, Tensor};
use self::trampolines::Callable;
use crate::pipeline::{Compiled, Nested};
use crate::{Compiler, Diagnostic, Options, pipeline};

/// A module's code in this process, which lives as long as this does.
///
/// The module's global constructors run before the first call. Its destructors then run when this is dropped.
pub struct Program {
    jit: Jit,
    functions: HashMap<String, Callable>,
    constructed: OnceCell<Result<(), Diagnostic>>,
}

impl Program {
    pub(crate) fn new(compiler: &Compiler, module: &Module, options: &Options) -> Result<Self, Diagnostic> {
        let (ctx, level) = (compiler.context(), options.level.or(Some(Level::O2)));
        let options = &Options { purpose: Purpose::Execution, level, ..options.clone() };
        let (functions, Compiled { made, index_width }) = compiler.work_on(&module.source, || {
            let nested = options.module.as_ref().map(|name| Nested::find(ctx, module, name, options)).transpose()?;
            let (module, options) =
                nested.as_ref().map_or((module, options), |nested| (&nested.module, &nested.options));
            let mut lowered = pipeline::lower(compiler, module, options)?;
            let outline = pipeline::outline(compiler, module, options)?;
            let functions = trampolines::add(ctx, module, outline.as_ref().unwrap_or(module), &mut lowered)?;
            Ok((functions, pipeline::export_code(compiler, &lowered, options, &mut std::io::sink())?))
        })?;
        let jit_options = options.jit(index_width);
        let jit = made.into_code().and_then(|code| Jit::new(code, &jit_options)).map_err(Diagnostic::new)?;
        Ok(Self { jit, functions, constructed: OnceCell::new() })
    }

    /// Calls a function that takes numbers and memrefs, and returns numbers. The arguments are checked against its type.
    ///
    /// # Safety
    ///
    /// MLIR does not check its accesses. The function must stay within its memrefs, neither free nor keep them, and
    /// otherwise do nothing that its ops leave undefined. Nor must the module's constructors and destructors.
    pub unsafe fn call(&self, name: &str, arguments: &mut [Argument]) -> Result<Vec<Number>, Diagnostic> {
        let is_tensor = |result: &Returned| matches!(result, Returned::Tensor { .. });
        if self.functions.get(name).is_some_and(|function| function.results.iter().any(is_tensor)) {
            return Err(Diagnostic::new(format_args!("`@{name}` returns a tensor, which takes `Program::evaluate`")));
        }
        // SAFETY: the two have the same terms.
        let outputs = unsafe { self.evaluate(name, arguments) }?;
        Ok(outputs
            .into_iter()
            .filter_map(|output| if let Output::Number(number) = output { Some(number) } else { None })
            .collect())
    }

    /// As [`Program::call`], for a function that may return ranked tensors too. Their buffers are copied and freed.
    ///
    /// # Safety
    ///
    /// As for [`Program::call`].
    pub unsafe fn evaluate(&self, name: &str, arguments: &mut [Argument]) -> Result<Vec<Output>, Diagnostic> {
        let Some(function) = self.functions.get(name) else {
            return Err(Diagnostic::new(format_args!(
                "there is no function `@{name}` that takes numbers and memrefs and returns numbers"
            )));
        };
        let mut slots =
            arguments::pack(arguments, &function.inputs).map_err(|error| error.about(format_args!("`@{name}`")))?;
        slots.resize(slots.len().max(function.results.iter().map(|result| result.slot_count()).sum()), 0);
        let address = self.jit.address(&function.trampoline).map_err(Diagnostic::new)?;
        // SAFETY: the caller vouches for the module's code.
        self.constructed.get_or_init(|| unsafe { self.jit.construct() }.map_err(Diagnostic::new)).clone()?;
        // SAFETY: this is a trampoline's type, and there is a slot for each parameter and each result.
        unsafe { std::mem::transmute::<*const std::ffi::c_void, extern "C" fn(*mut u64)>(address)(slots.as_mut_ptr()) };
        let (mut rest, mut buffers) = (&slots[..], Vec::new());
        let take = |result: &Returned| {
            let own = rest.split_off(..result.slot_count())?;
            // SAFETY: a tensor is returned in a dense buffer.
            unsafe { result.take(own, &mut |buffer| buffers.push(buffer)) }
        };
        let outputs = function.results.iter().filter_map(take).collect();
        for buffer in buffers {
            let free = self.jit.address("free").map_err(Diagnostic::new)?;
            // SAFETY: this is C's `free` as the module sees it, and each result is a buffer of its own.
            unsafe { std::mem::transmute::<*const std::ffi::c_void, extern "C" fn(usize)>(free)(buffer) };
        }
        Ok(outputs)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if let Some(Ok(())) = self.constructed.get() {
            // SAFETY: whoever made the first call vouched for the module's code.
            _ = unsafe { self.jit.destruct() };
        }
    }
}
