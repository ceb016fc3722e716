//! What describes a module as a whole: constructors, comdats, flags and options for the linker.

use rappel_core::prelude::*;

use super::enums::ComdatKind;

ops! {
    /// Lists the functions that run before `main`.
    GlobalCtors<'a> = "llvm.mlir.global_ctors" {
        attrs { functions as "ctors": &'a [Attr], priorities: &'a [Attr], data: &'a [Attr] }
        format "`ctors` `=` $functions `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"
    }

    /// Lists the functions that run after `main`.
    GlobalDtors<'a> = "llvm.mlir.global_dtors" {
        attrs { functions as "dtors": &'a [Attr], priorities: &'a [Attr], data: &'a [Attr] }
        format "`dtors` `=` $functions `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict"
    }

    /// Holds the module's comdat selectors.
    Comdat = "llvm.comdat" {
        attrs { sym_name: Name }
        regions { body }
        traits [Symbol, SymbolTable, SingleBlock, NoTerminator, NoRegionArguments]
        format "custom<Symbol>($sym_name) $body attr-dict"
    }

    /// Names a group of sections, of which the linker keeps one copy.
    ComdatSelector = "llvm.comdat_selector" {
        attrs { sym_name: Name, kind as "comdat": ComdatKind }
        traits [Symbol]
        format "custom<Symbol>($sym_name) $kind attr-dict"
    }

    /// Leaves options for the linker in the object file.
    LinkerOptions<'a> = "llvm.linker_options" {
        attrs { options: &'a [Attr] }
        format "$options attr-dict"
    }

    /// Sets flags on the module.
    ModuleFlags<'a> = "llvm.module_flags" {
        attrs { flags: &'a [Attr] }
        format "$flags attr-dict"
    }
}
