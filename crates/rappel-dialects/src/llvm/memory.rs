//! The stack, addresses, loads and stores.

use rappel_core::prelude::*;

use super::attributes::Dereferenceable;
use super::constraints::*;
use super::enums::{AtomicOrdering, NoWrap};
use super::metadata::{AccessGroups, AliasScopes, TbaaTags};

ops! {
    /// Reserves `count` elements on the stack, until the function returns.
    Alloca = "llvm.alloca" {
        operands { count: SignlessInteger }
        attrs { alignment: Option<u64>, element as "elem_type": Type, inalloca: Unit }
        results { result: AnyPointer }
        traits [Droppable]
    }

    /// Works out the address of an element, or of a part of one.
    GetElementPtr<'a> = "llvm.getelementptr" {
        operands { base: Pointers, dynamic_indices[*]: Integers }
        attrs {
            indices as "rawConstantIndices": &'a [i32],
            element as "elem_type": Type,
            no_wrap as "noWrapFlags": NoWrap = NoWrap::NONE,
        }
        results { result: Pointers }
        traits [Pure]
    }

    /// Reads a value from memory.
    Load = "llvm.load" {
        operands { address: AnyPointer }
        attrs {
            alignment: Option<u64>,
            is_volatile as "volatile_": Unit,
            nontemporal: Unit,
            invariant: Unit,
            invariant_group as "invariantGroup": Unit,
            ordering: AtomicOrdering = AtomicOrdering::NotAtomic,
            syncscope: Option<Name>,
            dereferenceable: Option<Is<Dereferenceable>>,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result: Loadable }
        format "(`volatile` $is_volatile^)? $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?
                (`invariant` $invariant^)? (`invariant_group` $invariant_group^)?
                (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($address) `->` type($result)"
    }

    /// Writes a value to memory.
    Store = "llvm.store" {
        operands { value: Loadable, address: AnyPointer }
        attrs {
            alignment: Option<u64>,
            is_volatile as "volatile_": Unit,
            nontemporal: Unit,
            invariant_group as "invariantGroup": Unit,
            ordering: AtomicOrdering = AtomicOrdering::NotAtomic,
            syncscope: Option<Name>,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        format "(`volatile` $is_volatile^)? $value `,` $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?
                (`invariant_group` $invariant_group^)? attr-dict `:` type($value) `,` type($address)"
    }

    /// Takes the next of a function's variable arguments from a `va_list`.
    VaArg = "llvm.va_arg" {
        operands { list: AnyPointer }
        results { result: Compatible }
        format "$list attr-dict `:` functional-type($list, $result)"
    }
}

/// In the `indices` of a [`GetElementPtr`], stands for the next of its `dynamic_indices`.
pub const DYNAMIC_INDEX: i32 = i32::MIN;

/// One index of a [`GetElementPtr`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum GepIndex {
    Constant(i32),
    Dynamic(Value),
}

impl<'a> GetElementPtr<'a> {
    pub fn all_indices(self) -> impl Iterator<Item = GepIndex> + 'a {
        let mut values = self.dynamic_indices.iter();
        self.indices.iter().filter_map(move |&index| match index {
            DYNAMIC_INDEX => values.next().copied().map(GepIndex::Dynamic),
            _ => Some(GepIndex::Constant(index)),
        })
    }
}
