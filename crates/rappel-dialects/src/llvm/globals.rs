//! Global variables, aliases and ifuncs.

use rappel_core::prelude::fields::{SymbolName, SymbolRef};
use rappel_core::prelude::*;

use super::control::Return;
use super::debug_info::GlobalVariableExpressions;
use super::enums::{Linkage, UnnamedAddr, Visibility};

ops! {
    /// Defines a variable by a value or a region or, with neither, declares one.
    Global<'a> = "llvm.mlir.global" {
        attrs {
            sym_name: Name,
            ty as "global_type": Type,
            value: Option<Attr>,
            is_constant as "constant": Unit,
            linkage: Linkage,
            visibility as "visibility_": Visibility = Visibility::Default,
            unnamed_addr: UnnamedAddr where absent(UnnamedAddr::None),
            dso_local: Unit,
            thread_local as "thread_local_": Unit,
            externally_initialized: Unit,
            alignment: Option<u64>,
            addr_space: u32 = 0,
            section: Option<Name>,
            comdat: Option<SymbolRef>,
            dbg_exprs: Option<GlobalVariableExpressions>,
            target_specific_attrs: Option<&'a [Attr]>,
        }
        regions { initializer }
        traits [Symbol, Isolated]
        terminator Return
    }

    /// Gives another name to the address that its region works out.
    Alias = "llvm.mlir.alias" {
        attrs {
            sym_name: Name,
            ty as "alias_type": Type,
            linkage: Linkage,
            visibility as "visibility_": Visibility = Visibility::Default,
            unnamed_addr: UnnamedAddr where absent(UnnamedAddr::None),
            dso_local: Unit,
            thread_local as "thread_local_": Unit,
        }
        regions { initializer }
        traits [Symbol, Isolated]
        terminator Return
    }

    /// Declares a function whose address `resolver` gives when the program is loaded.
    IFunc = "llvm.mlir.ifunc" {
        attrs {
            sym_name: Name,
            ty as "i_func_type": Type,
            resolver: SymbolName,
            resolver_type: Type,
            linkage: Linkage,
            visibility as "visibility_": Visibility = Visibility::Default,
            unnamed_addr: UnnamedAddr = UnnamedAddr::None,
            dso_local: Unit,
            addr_space as "address_space": u32 = 0,
        }
        traits [Symbol, Isolated]
    }
}
