//! Tests that need something which a machine may lack, and are reported as ignored there.
//!
//! Only a run can tell what is there, while `#[ignore]` is settled when a test is compiled. So a target with such tests
//! has `harness = false`, where `#[test]` means nothing, and lists its tests in [`main!`].

use std::process::Command;

pub use libtest_mimic::{Failed, Trial};

/// What a test may need beyond Rust and its linker.
#[derive(Clone, Copy)]
pub enum Need {
    LibLlvm,
    LibOmp,
    CxxCompiler,
}

impl Need {
    /// By the word for it in a `REQUIRES:` line.
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "libLLVM" => Some(Self::LibLlvm),
            "libomp" => Some(Self::LibOmp),
            "c++" => Some(Self::CxxCompiler),
            _ => None,
        }
    }

    /// A library is sought by the product's own code.
    pub fn is_met(self) -> bool {
        match self {
            Self::LibLlvm => rappel_exec::has_llvm(),
            Self::LibOmp => rappel_exec::system_symbol("__kmpc_fork_call").is_some(),
            Self::CxxCompiler => Command::new("c++").arg("--version").output().is_ok(),
        }
    }
}

/// A test that is ignored unless all its needs are met.
pub fn trial(name: String, needs: &[Need], test: impl FnOnce() -> Result<(), Failed> + Send + 'static) -> Trial {
    Trial::test(name, test).with_ignored_flag(!needs.iter().all(|need| need.is_met()))
}

/// Runs the tests that the command line picks, and exits.
pub fn run(trials: Vec<Trial>) -> ! {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit()
}

/// Defines `main` to run these functions, as in `main! { plain, on_threads: [LibLlvm, LibOmp] }`.
#[macro_export]
macro_rules! main {
    ($($test:path $(: [$($need:ident),*])?),* $(,)?) => {
        fn main() {
            $crate::run(vec![$(
                $crate::trial(stringify!($test).into(), &[$($($crate::Need::$need),*)?], || {
                    $test();
                    Ok(())
                })
            ),*])
        }
    };
}
