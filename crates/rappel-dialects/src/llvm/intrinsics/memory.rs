//! Intrinsics on memory, pointers, the stack and variadic arguments.

use rappel_core::declare::fields::Dictionaries;
use rappel_core::prelude::*;

use super::rules::*;
use crate::llvm::metadata::params::Integer;
use crate::llvm::metadata::{AccessGroups, AliasScope, AliasScopes, TbaaTags};

ops! {
    /// Copies bytes between places that do not overlap.
    Memcpy = "llvm.intr.memcpy",
    /// Copies bytes between places that may overlap.
    Memmove = "llvm.intr.memmove" {
        operands { dest: AnyPointer, source: AnyPointer, length: SignlessInteger }
        attrs {
            is_volatile as "isVolatile": bool,
            access_groups: Option<AccessGroups>, alias_scopes: Option<AliasScopes>, noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>, arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        effects [Read(source), Write(dest)] unless is_volatile
    }

    /// Copies a fixed number of bytes without calling a function.
    MemcpyInline = "llvm.intr.memcpy.inline" {
        operands { dest: AnyPointer, source: AnyPointer }
        attrs {
            length as "len": Integer, is_volatile as "isVolatile": bool,
            access_groups: Option<AccessGroups>, alias_scopes: Option<AliasScopes>, noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>, arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        effects [Read(source), Write(dest)] unless is_volatile
    }

    /// Fills memory with a byte.
    Memset = "llvm.intr.memset" {
        operands { dest: AnyPointer, value: I8, length: SignlessInteger }
        attrs {
            is_volatile as "isVolatile": bool,
            access_groups: Option<AccessGroups>, alias_scopes: Option<AliasScopes>, noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>, arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        effects [Write(dest)] unless is_volatile
    }

    /// Fills a fixed number of bytes without calling a function.
    MemsetInline = "llvm.intr.memset.inline" {
        operands { dest: AnyPointer, value: I8 }
        attrs {
            length as "len": Integer, is_volatile as "isVolatile": bool,
            access_groups: Option<AccessGroups>, alias_scopes: Option<AliasScopes>, noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>, arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        effects [Write(dest)] unless is_volatile
    }

    /// Asks for an address to be brought into a cache.
    Prefetch = "llvm.intr.prefetch" {
        operands { address: AnyPointer }
        attrs { rw: u32, hint: u32, cache: u32 }
    }

    /// Marks where an alias scope begins.
    NoAliasScopeDecl = "llvm.intr.experimental.noalias.scope.decl" {
        attrs { scope: Is<AliasScope> }
        format "$scope attr-dict"
    }

    /// Clears the bits of an address that are clear in the mask.
    PtrMask = "llvm.intr.ptrmask" {
        operands { pointer: Pointers, mask: AnyIntegers }
        results { result: SameAs(pointer) }
        traits [Pure]
        aliases { result: ViewOf(pointer) }
        format "$pointer `,` $mask attr-dict `:` functional-type(operands, results)"
    }

    /// The address of this thread's copy of a global.
    ThreadLocalAddress = "llvm.intr.threadlocal.address" {
        operands { global: AnyPointer }
        results { result: Compatible }
        effects []
    }

    /// Marks where a stack slot comes into use.
    LifetimeStart = "llvm.intr.lifetime.start",
    /// Marks where a stack slot goes out of use.
    LifetimeEnd = "llvm.intr.lifetime.end",
    /// Frees what was allocated on the stack since the pointer was saved.
    StackRestore = "llvm.intr.stackrestore",
    /// Ends the use of a `va_list`.
    VaEnd = "llvm.intr.vaend" {
        operands { pointer: AnyPointer }
        format "$pointer attr-dict `:` type($pointer)"
    }

    /// Points a `va_list` at the first variadic argument.
    VaStart = "llvm.intr.vastart" {
        operands { pointer: AnyPointer }
        traits [BoundToFunction]
        format "$pointer attr-dict `:` type($pointer)"
    }

    /// Copies a `va_list`.
    VaCopy = "llvm.intr.vacopy" {
        operands { dest: AnyPointer, source: AnyPointer }
        format "$source `to` $dest attr-dict `:` type(operands)"
    }

    /// The state of the stack, for `llvm.intr.stackrestore`.
    StackSave = "llvm.intr.stacksave" {
        results { result: Compatible }
        traits [Droppable]
        format "attr-dict `:` type($result)"
    }

    /// Promises that some bytes stay as they are.
    InvariantStart = "llvm.intr.invariant.start" {
        operands { pointer: AnyPointer }
        attrs { size: i64 }
        results { result: DefaultPointer }
        format "$size `,` $pointer attr-dict `:` type($pointer)"
    }

    /// Ends the promise of an `llvm.intr.invariant.start`.
    InvariantEnd = "llvm.intr.invariant.end" {
        operands { start: DefaultPointer, pointer: AnyPointer }
        attrs { size: i64 }
        format "$start `,` $size `,` $pointer attr-dict `:` type($pointer)"
    }

    /// The same address, in a new invariant group.
    LaunderInvariantGroup = "llvm.intr.launder.invariant.group",
    /// The same address, in no invariant group.
    StripInvariantGroup = "llvm.intr.strip.invariant.group" {
        operands { pointer: AnyPointer }
        results { result: SameAs(pointer) }
        format "$pointer attr-dict `:` type($pointer)"
    }
}

pub(super) fn is_volatile(op: OpRef, _: ()) -> bool {
    op.attr("isVolatile").and_then(Attr::as_bool) != Some(false)
}
