//! A small typed model of LLVM IR, and its text. It knows nothing of MLIR.
//!
//! Types, constants, symbols, attribute sets and metadata nodes live in a [`Context`] that all threads share. A thread
//! fills a [`Function`] or a [`Variable`] and hands it to its [`Sink`], and notes in a [`Fragment`] what concerns the
//! whole module. The fragments are merged into a [`Module`] in their order, so no output depends on which thread came
//! first. [`TextSink`] is the sink that writes LLVM IR.

#![warn(missing_docs)]

mod attributes;
mod context;
mod fold;
mod fragment;
mod function;
mod globals;
mod image;
mod instruction;
mod intrinsics;
mod layout;
mod metadata;
mod module;
mod reading;
mod sink;
mod target;
mod types;
mod values;
mod write;

pub use attributes::{Attribute, AttributeKind, Attributes, MemoryAccess};
pub use context::{Context, Declaration, Str, Symbol};
pub use fold::{Unfoldable, constant_of, evaluate};
pub use fragment::Fragment;
pub use function::{Block, Call, Function, Inst, Parameter};
pub use globals::*;
pub use instruction::*;
pub use intrinsics::Intrinsic;
pub use layout::{Alignment, DataLayout, PointerLayout};
pub use metadata::{Contents, Location, Metadata, Node, NodeSpec, Operand};
pub use module::Module;
pub use reading::{CallRef, InstRef};
pub use sink::{Refusal, Sink};
pub use target::{Arch, ObjectFormat, Os, Purpose, Target, Triple};
pub use types::{FloatKind, Type, TypeKind};
pub use values::{Constant, ConstantKind, InlineAsm, Value};
pub use write::{Attached, LeftOut, TextPart, TextSink, split_attached};

/// Declares enums whose cases are keywords of LLVM IR. The first case is the default.
macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $first:ident $first_word:literal $(, $case:ident $word:literal)* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum $name { #[default] $first, $($case),* }

        impl $name {
            /// Every case, in the order of LLVM's own numbers.
            pub const ALL: &[Self] = &[Self::$first, $(Self::$case),*];

            /// As LLVM IR spells it.
            #[inline]
            pub fn keyword(self) -> &'static str {
                match self { Self::$first => $first_word, $(Self::$case => $word),* }
            }

            /// The case that is spelled so.
            pub fn from_keyword(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|case| case.keyword() == word)
            }
        }
    )*};
}
pub(crate) use keywords;
