//! What a function of any dialect says about how it is called, for headers, programs and sessions.

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_lower::FunctionLike;

/// The parameter attributes under which a value is not simply in a register or on the stack.
const UNUSUAL_PASSING: [&str; 8] = [
    "llvm.alignstack",
    "llvm.byref",
    "llvm.byval",
    "llvm.inalloca",
    "llvm.inreg",
    "llvm.nest",
    "llvm.preallocated",
    "llvm.sret",
];

pub struct FunctionType {
    pub inputs: Types,
    pub results: Types,
    pub is_variadic: bool,
}

impl FunctionType {
    pub fn of(op: OpRef) -> Self {
        match op.get::<llvm::Func>().and_then(|function| function.function_type.get::<llvm::Function>(op.ctx)) {
            Some(ty) => Self {
                inputs: ty.inputs.into(),
                results: ty.value_result(op.ctx).into_iter().collect(),
                is_variadic: ty.is_variadic,
            },
            None => {
                let FunctionLike { inputs, results, .. } = FunctionLike::of(op.ctx, op);
                let is_variadic = op.attr("func.varargs") == Some(true.into());
                Self { inputs: inputs.into(), results: results.into(), is_variadic }
            }
        }
    }
}

/// Whether a function, or a global with an initializer, has its blocks.
pub fn has_body(op: OpRef) -> bool {
    op.regions().iter().any(|&region| op.body.entry(region).is_some())
}

/// Whether a symbol's visibility is public. Its [linkage](llvm::Linkage::of) may still hide it.
pub fn is_public(op: OpRef) -> bool {
    op.attr("sym_visibility").and_then(Attr::as_string).is_none_or(|word| word.is(op.ctx, "public"))
}

pub fn has_bare_pointers(op: OpRef, options: &rappel_lower::Options) -> bool {
    options.bare_pointers || op.attr("llvm.bareptr").is_some()
}

/// The attribute of an argument or a result that makes LLVM pass it in another way than C does.
pub fn unusual_passing(ctx: &Context, attrs: Option<Attr>) -> Option<&'static str> {
    let attrs = attrs?;
    UNUSUAL_PASSING.into_iter().find(|name| attrs.entry(ctx, name).is_some())
}
