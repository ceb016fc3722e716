//! The sizes past which input is refused. Each is far above what real files reach.

use crate::diagnostic::Error;

/// How deep regions, types, attributes and affine expressions may nest.
pub const NESTING: u32 = 2_000;

/// The error for what is nested past [`NESTING`].
#[cold]
pub fn too_deep() -> Error {
    Error::new(format_args!("this is nested more than {NESTING} deep, which is the limit"))
}

/// How many types and attributes one alias may stand for, once the aliases within it are expanded.
pub const ALIAS_EXPANSION: u64 = 1 << 22;

/// The widest integer type, as in MLIR.
pub const INTEGER_WIDTH: u32 = (1 << 24) - 1;

/// The most digits in a decimal integer literal, whose conversion takes quadratic time.
pub const DECIMAL_DIGITS: usize = 20_000;

/// The largest input in bytes, so that an offset has 32 bits.
pub const SOURCE_SIZE: usize = u32::MAX as usize - 1;

/// The most bytes of a type, an attribute or a source line that a message quotes.
pub const QUOTED_LENGTH: usize = 300;

/// The most bytes in one message.
pub const MESSAGE_LENGTH: usize = 4_000;

/// The most errors that are reported of one file.
pub const ERRORS: usize = 100;

/// The stack that a thread needs to work on input nested [`NESTING`] deep.
pub const STACK_SIZE: usize = 256 << 20;

/// The most elements of a vector that is taken apart or rearranged element by element.
pub const VECTOR_ELEMENTS: u64 = 1 << 20;

/// The most dimensions of a tensor that gets a buffer, and the most loops that one linalg op becomes.
pub const TENSOR_RANK: usize = 1_000;

/// How many blocks the tensors of one function may live through, within its loops and branches, summed over them all.
pub const LIVE_BLOCKS: usize = 1 << 26;

/// How many frees on edges, and comparisons of addresses for them, a function may be given, besides
/// [`FREES_FOR_EACH_OP`] for each of its ops.
pub const FREES: usize = 1 << 16;

/// See [`FREES`].
pub const FREES_FOR_EACH_OP: usize = 8;

/// The most products in one `vector.contract`, which is unrolled.
pub const VECTOR_TERMS: u64 = 1 << 22;

/// The most rows of an n-D vector, each of which takes its own instructions.
pub const UNROLLED: usize = 1 << 16;

/// The most elements that one constant may be expanded to where LLVM IR has no short form for it, as for an array
/// that repeats a value other than zero.
pub const EXPANDED_ELEMENTS: u64 = 1 << 26;
