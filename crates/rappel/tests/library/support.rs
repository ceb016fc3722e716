//! What the library's tests share with those in ../system_libraries.

use rappel::session::{Arguments, Results, TypedFunction, View};
use rappel::{Diagnostic, Level, Options, Program, Session};

pub const SQUARE: &str = "func.func @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}";

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T, Diagnostic>, message: &str) -> Diagnostic {
    let error = outcome.err().expect("an error");
    assert!(error.message().contains(message), "{error}");
    error
}

pub fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// For Rappel's back end, and for LLVM's if there is one.
pub fn both() -> [Options; 2] {
    [Level::O0, Level::O2].map(|level| {
        let mut options = Options::default();
        options.level = Some(level);
        options
    })
}

#[track_caller]
pub fn add(session: &Session, text: &str, options: &Options) -> Program {
    session.add_source("in.mlir", text, options).unwrap()
}

pub fn look_up<A: Arguments, R: Results>(program: &Program, name: &str) -> Result<TypedFunction<A, R>, Diagnostic> {
    // SAFETY: these tests' functions are sound for the arguments that they get.
    unsafe { program.typed(name) }
}

#[track_caller]
pub fn typed<A: Arguments, R: Results>(program: &Program, name: &str) -> TypedFunction<A, R> {
    look_up(program, name).unwrap()
}

/// Runs `work` a hundred times. It must free what it allocates, which is 64 MiB at a time and so has a mapping of its own.
#[track_caller]
pub fn assert_frees(mut work: impl FnMut()) {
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

pub const POSITIVE: &str = r#"func.func @positive(%x: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %holds = arith.cmpi sgt, %x, %zero : i64
  cf.assert %holds, "it must be positive"
  return %x : i64
}"#;

/// `@f` calls `@check` while it holds a large buffer.
pub const HOLDER: &str = "func.func private @check(i64) -> i64
func.func private @touch(memref<?xi8>)
func.func @f(%x: i64) -> i64 {
  %size = arith.constant 67108864 : index
  %buffer = memref.alloc(%size) : memref<?xi8>
  call @touch(%buffer) : (memref<?xi8>) -> ()
  %y = call @check(%x) : (i64) -> i64
  memref.dealloc %buffer : memref<?xi8>
  return %y : i64
}";

/// One that defines `@touch`.
pub fn session_for_holder() -> Session {
    let session = Session::new();
    session.define("touch", |_: View<i8>| ());
    session
}
