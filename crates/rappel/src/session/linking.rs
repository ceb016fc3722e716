//! Giving a compiled module the symbols that it lacks.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use rappel_core::prelude::default;
use rappel_dialects::llvm::Linkage;
use rappel_exec::{Code, Jit};

use super::loaded::{Loaded, Needs};
use super::names::{Definition, Names};
use super::symbols::Symbol;
use super::{Program, Signature, frame, ledger, lock, teams};
use crate::pipeline::Made;
use crate::{Diagnostic, Options};

/// A module that calls one of these by itself may do anything with a buffer. Rust frees results with C's, so a session
/// cannot replace them.
const ALLOCATOR: [&str; 6] = ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free"];

pub(super) struct Unlinked {
    pub made: Made,
    pub options: Options,
    pub index_width: u32,
    /// Those that it defines.
    pub symbols: Vec<Symbol>,
    pub imports: Imports,
    pub failures: Vec<Arc<Diagnostic>>,
}

/// What a module's declarations stand for.
#[derive(Default)]
pub(super) struct Imports {
    addresses: Vec<(String, usize)>,
    /// Those that are left to the libraries, with their places.
    others: Vec<(String, Diagnostic)>,
    needs: Needs,
    pub hides_buffers: bool,
    /// Whether it starts teams by calls of its own.
    forks_by_hand: bool,
}

impl Imports {
    /// Gives the positions of the memrefs that a function is known only to read. An error says what is wrong with it.
    pub fn add(
        &mut self,
        names: &Names,
        declared: &Symbol,
        place: impl FnOnce() -> Diagnostic,
    ) -> Result<Vec<usize>, String> {
        let name = declared.name();
        self.hides_buffers |= ALLOCATOR.contains(&name);
        self.forks_by_hand |= name == teams::FORK.0;
        let (address, reads) = match names.get(name).filter(|_| !ALLOCATOR.contains(&name)) {
            Some(Definition::Host(host)) => {
                let function = declared.function().ok_or("the host defines it as a function")?;
                let signature =
                    function.signature.as_ref().map_err(|why| format!("it is a host function, but {why}"))?;
                let binding = host.bind(name, signature)?;
                let found = (binding.address, only_read(binding.signature()));
                self.needs.hosts.push((binding, place()));
                found
            }
            Some(Definition::Module(module, position)) => {
                let definition = &module.symbols[position];
                declared.check_against(definition)?;
                let reads = definition.signature().filter(|_| !definition.is_llvm()).map(only_read);
                self.hides_buffers |= definition.is_llvm() && takes_memref(declared);
                let found =
                    (module.address(name).map_err(|error| error.message().to_owned())?, reads.unwrap_or_default());
                self.needs.modules.push(module);
                found
            }
            Some(Definition::Data(data)) => {
                declared.check_data(&data.as_view())?;
                self.addresses.push((name.into(), data.data().expose_provenance()));
                self.needs.data.push(data);
                return Ok(Vec::new());
            }
            // An address is given under the name that the code asks for, which may be that of a C wrapper.
            Some(Definition::Address(_)) | None => {
                self.hides_buffers |= takes_memref(declared);
                self.others.push((name.into(), place()));
                return Ok(Vec::new());
            }
        };
        self.addresses.push((name.into(), address));
        Ok(reads)
    }
}

fn takes_memref(function: &Symbol) -> bool {
    let has_memref =
        |signature: &Signature| signature.inputs.iter().any(|one| one.buffer().is_some_and(|ty| !ty.is_tensor));
    function.function().is_some() && !function.is_llvm() && function.signature().is_none_or(has_memref)
}

fn only_read(signature: &Signature) -> Vec<usize> {
    (0..signature.inputs.len()).filter(|&at| signature.inputs[at].buffer().is_some_and(|ty| !ty.may_write)).collect()
}

impl Unlinked {
    pub fn link(self, names: &Arc<Names>) -> Result<Program, Diagnostic> {
        let loaded = match (&self.made, names.clone()) {
            (Made::Ir(_), names) => rappel_exec::contained(move || Ok(self.load(&names))).map_err(Diagnostic::new)?,
            _ => self.load(names),
        };
        Ok(Program::new(loaded?, names))
    }

    fn load(self, names: &Names) -> Result<Loaded, Diagnostic> {
        let Self { made, options, index_width, symbols, imports, failures } = self;
        let Imports { mut addresses, others, needs, hides_buffers, forks_by_hand } = imports;
        let refuse = |error: rappel_exec::Error| {
            let is_missing =
                |name: &String| matches!(&error, rappel_exec::Error::Unresolved(all) if all.contains(name));
            others
                .iter()
                .find(|other| is_missing(&other.0))
                .map_or(Diagnostic::new(&error), |other| other.1.reworded(&error))
        };
        let mut code = made.into_code().map_err(refuse)?;
        let used = code.imports();
        // LLVM has yet to turn its intrinsics into calls.
        let may_be_used = if let Code::Llvm(_) = code { names.addresses() } else { Vec::new() };
        for name in used.iter().chain(&may_be_used) {
            match names.get(name) {
                Some(Definition::Module(..)) | None => {}
                Some(_) if ALLOCATOR.contains(&name.as_str()) => {
                    return Err(Diagnostic::new(format_args!(
                        "the session defines `{name}`, but its modules need C's"
                    )));
                }
                Some(Definition::Address(address)) => addresses.push((name.clone(), address)),
                Some(_) => {}
            }
        }
        let keeps_ledger = !hides_buffers && needs.modules.iter().all(|module| module.keeps_ledger);
        let has_plain_teams = !forks_by_hand
            && used.iter().all(|name| !teams::is_openmp(name) || teams::is_plain(name))
            && needs.modules.iter().all(|module| module.has_plain_teams);

        let mut stand_ins = vec![(rappel_lower::FAILURE, frame::fail as *const c_void)];
        if keeps_ledger {
            stand_ins.extend(ledger::ALLOCATORS);
        }
        if used.iter().any(|name| teams::is_openmp(name)) && teams::has_openmp() {
            stand_ins.extend(teams::STAND_INS);
            stand_ins.extend(has_plain_teams.then_some(teams::FORK));
        }
        let mut jit_options = options.jit(index_width);
        jit_options.shared_libraries = lock(&names.libraries).clone();
        let given = addresses.into_iter().map(|(name, address)| (name, ptr::with_exposed_provenance(address)));
        jit_options.symbols =
            given.chain(stand_ins.into_iter().map(|(name, address)| (name.into(), address))).collect();
        expose_functions(&mut code, &symbols);
        let jit = Arc::new(Jit::new(code, &jit_options).map_err(refuse)?);
        // LLVM makes its code, and finds what is missing, at the first look-up.
        if let Some(symbol) = symbols.iter().find(|symbol| symbol.function().is_some() && is_exposed(symbol)) {
            jit.address(symbol.name()).map_err(refuse)?;
        }
        if used.iter().any(|name| teams::keeps_addresses(name)) {
            std::mem::forget(Arc::clone(&jit));
        }
        Ok(Loaded {
            jit,
            by_name: default(),
            symbols,
            needs,
            keeps_ledger,
            has_plain_teams,
            constructed: default(),
            constructing_thread: default(),
            _failures: failures,
        })
    }
}

/// Rust can look up each function that has a place in an object file, and each other one that is not yet lowered.
fn is_exposed(function: &Symbol) -> bool {
    if function.linkage.is_local() { !function.is_llvm() } else { function.linkage != Linkage::AvailableExternally }
}

fn expose_functions(code: &mut Code, symbols: &[Symbol]) {
    let hidden = symbols.iter().filter(|symbol| symbol.function().is_some() && symbol.linkage != Linkage::External);
    hidden.filter(|function| is_exposed(function)).for_each(|function| code.expose(function.name()));
}
