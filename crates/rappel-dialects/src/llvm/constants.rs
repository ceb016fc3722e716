//! Constants, and the addresses of symbols and blocks.

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::attributes::BlockAddressAttr;
use super::constraints::*;

ops! {
    /// Gives a number, a string, or a vector, array or struct of those.
    Constant = "llvm.mlir.constant" {
        attrs { value: Attr }
        results { result: Compatible }
        traits [Pure, ConstantLike]
        format "`(` $value `)` attr-dict `:` type($result)"
    }

    /// Gives a value whose bits may differ at each use.
    Undef = "llvm.mlir.undef",
    /// Gives a value that spoils whatever depends on it.
    Poison = "llvm.mlir.poison" {
        results { result: Compatible }
        traits [Pure]
        format "attr-dict `:` type($result)"
    }

    /// Gives the value whose bits are all zero, such as the null pointer.
    Zero = "llvm.mlir.zero" {
        results { result: Compatible }
        traits [Pure]
        format "attr-dict `:` type($result)"
    }

    /// Gives the empty token.
    NoneToken = "llvm.mlir.none" {
        results { result: AnyToken }
        traits [Pure]
        format "attr-dict `:` type($result)"
    }

    /// Gives the address of a global, a function, an alias or an ifunc.
    AddressOf = "llvm.mlir.addressof" {
        attrs { symbol as "global_name": SymbolName }
        results { result: AnyPointer }
        traits [Pure]
        format "$symbol attr-dict `:` type($result)"
    }

    /// Gives the address of a function, or of a stand-in for it, within the same shared object.
    DsoLocalEquivalent = "llvm.dso_local_equivalent" {
        attrs { symbol as "function_name": SymbolName }
        results { result: AnyPointer }
        traits [Pure]
        format "$symbol attr-dict `:` type($result)"
    }

    /// Gives the address of a tagged block.
    BlockAddress = "llvm.blockaddress" {
        attrs { block as "block_addr": Is<BlockAddressAttr> }
        results { result: AnyPointer }
        traits [Pure]
        format "$block attr-dict `:` type($result)"
    }
}
