//! Atomic updates and fences.

use rappel_core::prelude::*;

use super::constraints::*;
use super::enums::{AtomicBinOp, AtomicOrdering};
use super::metadata::{AccessGroups, AliasScopes, TbaaTags};
use super::types::literal_struct;

#[allow(non_upper_case_globals)]
const WithFlag: Derivation =
    Derivation::By("a struct of `i1` after the type", |ctx, ty| Some(literal_struct(ctx, &[ty, Type::I1])));

ops! {
    /// Combines memory with `value` in one step, and gives what was there before.
    AtomicRmw = "llvm.atomicrmw" {
        operands { address: AnyPointer, value: Any }
        attrs {
            kind as "bin_op": AtomicBinOp,
            ordering: AtomicOrdering,
            syncscope: Option<Name>,
            alignment: Option<u64>,
            is_volatile as "volatile_": Unit,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result: SameAs(value) }
        format "(`volatile` $is_volatile^)? $kind $address `,` $value (`syncscope` `(` $syncscope^ `)`)? $ordering
                attr-dict `:` type($address) `,` type($value)"
    }

    /// Stores `value` if memory holds `expected`, in one step. Gives what was there, and whether it stored.
    CmpXchg = "llvm.cmpxchg" {
        operands { address: AnyPointer, expected: SameAs(value), value: Any }
        attrs {
            success_ordering: AtomicOrdering,
            failure_ordering: AtomicOrdering,
            syncscope: Option<Name>,
            alignment: Option<u64>,
            is_weak as "weak": Unit,
            is_volatile as "volatile_": Unit,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result: WithFlag(value) }
        format "(`weak` $is_weak^)? (`volatile` $is_volatile^)? $address `,` $expected `,` $value
                (`syncscope` `(` $syncscope^ `)`)? $success_ordering $failure_ordering
                attr-dict `:` type($address) `,` type($value)"
    }

    /// Orders the accesses before it against those after it.
    Fence = "llvm.fence" {
        attrs { ordering: AtomicOrdering, syncscope: Option<Name> }
        format "(`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict"
    }
}
