//! What the user holds of a module in this process, and of its functions.

use std::ffi::c_void;
use std::sync::{Arc, Weak};
use std::{fmt, ptr};

use rappel_core::diagnostic::did_you_mean;

use super::glue::Caller;
use super::loaded::Loaded;
use super::names::Names;
use super::slots::{self, Packed};
use super::symbols::Symbol;
use super::{Argument, Arguments, FunctionInfo, Number, Output, Outputs, Results, Signature, TypedFunction};
use crate::Diagnostic;

/// A module's code in this process. Later modules of its [`Session`](super::Session) can use its public symbols for as
/// long as this, or a clone of it, is there.
///
/// Its memory is freed once no [`Function`] and no later module needs it either. Its global constructors run at the
/// first look-up of a function, and its destructors then run before it is freed.
#[derive(Clone)]
pub struct Program(Arc<Published>);

struct Published {
    module: Arc<Loaded>,
    names: Weak<Names>,
}

/// A compiled function, which keeps its module in memory.
#[derive(Clone)]
pub struct Function {
    module: Arc<Loaded>,
    position: usize,
    address: usize,
    caller: Arc<Caller>,
}

impl Program {
    pub(super) fn new(module: Loaded, names: &Arc<Names>) -> Self {
        let module = Arc::new(module);
        names.publish(&module);
        Self(Arc::new(Published { module, names: Arc::downgrade(names) }))
    }

    /// The functions that the module defines, in its order.
    pub fn functions(&self) -> impl Iterator<Item = &FunctionInfo> {
        self.0.module.symbols.iter().filter_map(Symbol::function)
    }

    /// Looks up a function, which is then safe to call. The first look-up runs the global constructors.
    ///
    /// # Safety
    ///
    /// MLIR does not check what its ops do, so the caller vouches for the function and all that it calls, with any
    /// arguments that it will be given and on any threads, and for the modules' constructors and destructors:
    ///
    /// - They do nothing that an op leaves undefined, such as to reach outside a memref or to divide by zero, and do not
    ///   overflow the stack.
    /// - They keep no memref that they are lent. One that they return is lent, or a global, or given up to be freed.
    /// - They do not give overlapping memrefs to a host function that writes them on several threads.
    /// - What they reach by a pointer, by [its address](super::Session::define_address) or in a library is there, has
    ///   the type that they take it to have, and may be jumped over if it calls back code that fails.
    pub unsafe fn function(&self, name: &str) -> Result<Function, Diagnostic> {
        let module = &self.0.module;
        let Some((position, function)) = module.find(name).and_then(|at| Some((at, module.symbols[at].function()?)))
        else {
            let advice = did_you_mean(name, self.functions().map(|function| &*function.name));
            return Err(Diagnostic::new(format_args!("there is no function `@{name}`{advice}")));
        };
        let refuse = |reason: &dyn fmt::Display| Diagnostic::new(format_args!("`@{name}` cannot be called: {reason}"));
        let caller = Caller::of(&function.signature.as_ref().map_err(|reason| refuse(reason))?.abi)?;
        let address = module.address(name).map_err(|_| refuse(&"its linkage keeps it within the module"))?;
        // SAFETY: the caller vouches for the constructors.
        unsafe { module.construct() }.map(|()| Function { module: module.clone(), position, address, caller })
    }

    /// As [`Program::function`], for one that takes `A` and gives `R`, each of which is one type or a tuple.
    ///
    /// # Safety
    ///
    /// As for [`Program::function`].
    pub unsafe fn typed<A: Arguments, R: Results>(&self, name: &str) -> Result<TypedFunction<A, R>, Diagnostic> {
        // SAFETY: the two have the same terms.
        unsafe { self.function(name) }?.typed()
    }

    /// Looks up a function that returns only numbers, and calls it once.
    ///
    /// # Safety
    ///
    /// As for [`Program::function`].
    pub unsafe fn call(&self, name: &str, arguments: &mut [Argument]) -> Result<Vec<Number>, Diagnostic> {
        // SAFETY: the two have the same terms.
        let function = unsafe { self.function(name) }?;
        if function.signature().results.iter().any(|result| result.buffer().is_some()) {
            return Err(Diagnostic::new(format_args!("`@{name}` returns a buffer, which takes `Program::function`")));
        }
        let number = |output| if let Output::Number(number) = output { Some(number) } else { None };
        Ok(function.call(arguments)?.into_iter().filter_map(number).collect())
    }

    /// The address of a function or a global that the module defines, which is good while the module is in memory.
    /// A failure within a call through it cannot be returned, and aborts the process.
    pub fn address(&self, name: &str) -> Result<*const c_void, Diagnostic> {
        self.0.module.address(name).map(ptr::with_exposed_provenance)
    }
}

impl Drop for Published {
    fn drop(&mut self) {
        if let Some(names) = self.names.upgrade() {
            names.withdraw(&self.module);
        }
    }
}

impl Function {
    fn info(&self) -> &FunctionInfo {
        self.module.symbols[self.position].function().expect("it was looked up as a function")
    }

    /// Without the `@`.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// What it takes and gives.
    pub fn signature(&self) -> &Signature {
        self.info().signature.as_ref().expect("only a function with a signature is looked up")
    }

    /// Checks the arguments against the function's type, and calls it.
    ///
    /// A view whose strides the type does not take is copied, and copied back if it may be written. A failed
    /// `cf.assert`, run-time check or host function ends the call with its error.
    pub fn call(&self, arguments: &mut [Argument]) -> Result<Outputs, Diagnostic> {
        let Signature { inputs, results, .. } = self.signature();
        if arguments.len() != inputs.len() {
            return Err(self.refusal(format_args!(
                "expected {} arguments, but found {}",
                inputs.len(),
                arguments.len()
            )));
        }
        let mut packed = Packed::default();
        for (index, (input, argument)) in inputs.iter().zip(&*arguments).enumerate() {
            packed
                .push(index, input, argument)
                .map_err(|problem| self.refusal(format_args!("argument #{index} {problem}")))?;
        }
        packed.slots.resize(self.caller.slot_count, 0);
        // SAFETY: whoever looked it up has vouched for the function, and the slots follow its signature.
        let outputs = unsafe {
            let outcome = self.module.run(&self.caller, self.address, &mut packed.slots);
            outcome.and_then(|()| slots::take_results(results, &packed.slots))
        };
        packed.write_back(inputs, arguments);
        outputs
    }

    #[cold]
    pub(super) fn refusal(&self, problem: fmt::Arguments) -> Diagnostic {
        Diagnostic::new(format_args!("`@{}`: {problem}", self.name()))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "@{}{}", self.name(), self.signature())
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.0.module.symbols.iter().map(Symbol::name)).finish()
    }
}
