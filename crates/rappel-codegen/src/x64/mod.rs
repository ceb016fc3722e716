//! x86-64 with the System V convention.

use rappel_llvm::{Context, Function, Refusal};

use crate::Code;

/// What the processor has beyond SSE2.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Features {
    /// All of `x86-64-v2`: up to SSE4.2, `popcnt` and `cmpxchg16b`.
    pub v2: bool,
    /// All of `x86-64-v3` too: AVX2, FMA, F16C, BMI1, BMI2 and `lzcnt`.
    pub v3: bool,
}

/// Compiles one function after another on one thread, and keeps its buffers between them.
pub struct FunctionCompiler {
    features: Features,
}

impl FunctionCompiler {
    /// A compiler for a processor with these features.
    pub fn new(features: Features) -> Self {
        Self { features }
    }

    /// The features that it was made with.
    pub fn features(&self) -> Features {
        self.features
    }

    /// Compiles a definition. The same function always gives the same bytes.
    pub fn compile(&mut self, _llvm: &Context, _function: &Function) -> Result<&Code, Refusal> {
        Err(Refusal { instruction: None, reason: "Rappel's back end cannot compile functions".into() })
    }
}
