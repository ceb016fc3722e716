//! The JIT session. Most tests run on both back ends.

mod buffers;
mod failures;
mod hosts;
mod modules;
mod scalars;

use rappel::session::{Arguments, Results, TypedFunction};
use rappel::{Diagnostic, Level, Options, Program, Session};

use super::assert_fails;

/// For Rappel's back end, and for LLVM's if there is one.
fn both() -> [Options; 2] {
    [Level::O0, Level::O2].map(|level| {
        let mut options = Options::default();
        options.level = Some(level);
        options
    })
}

#[track_caller]
fn add(session: &Session, text: &str, options: &Options) -> Program {
    session.add_source("in.mlir", text, options).unwrap()
}

fn look_up<A: Arguments, R: Results>(program: &Program, name: &str) -> Result<TypedFunction<A, R>, Diagnostic> {
    // SAFETY: these tests' functions are sound for the arguments that they get.
    unsafe { program.typed(name) }
}

#[track_caller]
fn typed<A: Arguments, R: Results>(program: &Program, name: &str) -> TypedFunction<A, R> {
    look_up(program, name).unwrap()
}

/// Runs `work` a hundred times. It must free what it allocates, which is 64 MiB at a time and so has a mapping of its own.
#[track_caller]
fn assert_frees(mut work: impl FnMut()) {
    let mapped = || {
        cfg_select! {
            // SAFETY: it only reads the allocator's counts.
            all(target_os = "linux", target_env = "gnu") => unsafe { libc::mallinfo2() }.hblkhd,
            _ => 0usize,
        }
    };
    let before = mapped();
    (0..100).for_each(|_| work());
    assert!(mapped() < before + (2 << 30), "the buffers have leaked");
}
