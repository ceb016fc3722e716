//! From a file to a module: the fast reading, the second one that a wrong guess calls for, older MLIR, and bytecode.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};
use rappel_core::verify::verify_module;
use rappel_legacy::Version;

use crate::Compiler;

/// If this variable is set, it is a crash to read a sound file twice. So tests show a shortcut that has gone wrong.
const FATAL_RETRY: &str = "RAPPEL_FATAL_RETRY";

/// Parses and verifies a whole file of MLIR 22, or bytecode of any age.
pub fn read(ctx: &Context, source: &Arc<Source>) -> Result<Module> {
    if source.is_bytecode() {
        return rappel_bytecode::read_verified(ctx, source, None);
    }
    let module = parse_module(ctx, source.clone(), Order::Skipping)
        .and_then(|mut module| module.parse_functions(ctx).map(|()| module))
        .or_else(|doubt| read_without_guessing(ctx, source, &doubt))?;
    verify_module(ctx, &module).map(|()| module)
}

/// As [`read`], for a file of any age.
pub fn read_any(compiler: &Compiler, source: &Arc<Source>) -> Result<Module> {
    compiler.era.or_old(&compiler.ctx, source, || read(&compiler.ctx, source))
}

/// Calls `work` on a file whose functions are still text, and which is not verified. It must load every function.
pub fn stream<T>(ctx: &Context, source: &Arc<Source>, mut work: impl FnMut(&Module) -> Result<T>) -> Result<T> {
    // `work` may have stopped at the top level, with the functions' errors still to find.
    let with_the_rest = |error: Error, module: &Module| error.and(verify_module(ctx, module).err());
    if source.is_bytecode() {
        let module = rappel_bytecode::read(ctx, source)?;
        let made = work(&module).map_err(|error| with_the_rest(error, &module));
        rayon::spawn(move || drop(module));
        return made;
    }
    let doubt = match parse_module(ctx, source.clone(), Order::Skipping) {
        Ok(mut module) => match work(&module) {
            Ok(made) => {
                // Freeing it takes a while, which the caller need not wait for.
                rayon::spawn(move || drop(module));
                return Ok(made);
            }
            Err(error) if error.loc().offset().is_none() => return Err(error),
            Err(error) => match module.parse_functions(ctx) {
                Ok(()) => return Err(with_the_rest(error, &module)),
                Err(doubt) => doubt,
            },
        },
        Err(doubt) => doubt,
    };
    let module = read_without_guessing(ctx, source, &doubt)?;
    work(&module).map_err(|error| with_the_rest(error, &module))
}

/// `doubt` is a syntax error that may come of a guess. Functions stay text only if one of them cannot be parsed.
fn read_without_guessing(ctx: &Context, source: &Arc<Source>, doubt: &Error) -> Result<Module> {
    let mut module = parse_module(ctx, source.clone(), Order::Checking)?;
    let is_sound = module.parse_functions(ctx).is_ok();
    assert!(!is_sound || std::env::var_os(FATAL_RETRY).is_none(), "{FATAL_RETRY} is set, and a guess gave: {doubt}");
    Ok(module)
}

/// How a file of an older MLIR is met.
#[derive(Clone, Copy, Default)]
pub struct Era {
    pub stated: Option<Version>,
    /// Is told where a file that is read as an old one has its first old spelling.
    pub on_old: Option<fn(&Source, Loc)>,
}

impl Era {
    /// Reads the file as an old one if that is stated, or else if `as_current` fails and some spelling is old.
    pub(super) fn or_old<T: From<Module>>(
        &self,
        ctx: &Context,
        source: &Arc<Source>,
        as_current: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let old = match self.stated {
            None if source.is_bytecode() => return as_current(),
            stated if source.is_bytecode() => return rappel_bytecode::read_verified(ctx, source, stated).map(T::from),
            None => match as_current() {
                Err(error) if error.loc().offset().is_some() => rappel_legacy::read(ctx, source, None).ok_or(error)?,
                done => return done,
            },
            stated => match rappel_legacy::read(ctx, source, stated) {
                Some(old) => old,
                None => return as_current(),
            },
        };
        let module = old.module?;
        self.on_old.inspect(|tell| tell(source, old.first_spelling));
        Ok(module.into())
    }
}
