//! Calls of functions, intrinsics and inline assembly.

use rappel_core::prelude::fields::{Dictionaries, SymbolName};
use rappel_core::prelude::*;

use super::attributes::MemoryEffects;
use super::constraints::*;
use super::enums::{AsmDialect, CConv, FastMath, TailCallKind};
use super::metadata::{AccessGroups, AliasScopes, TbaaTags};

ops! {
    /// Calls `callee` or, without one, the pointer that is the first of `arguments`.
    Call<'a> = "llvm.call" {
        operands { arguments[*]: Compatible, bundle_operands[*]: Compatible }
        attrs {
            callee: Option<SymbolName>,
            var_callee_type: Option<FunctionType>,
            cconv as "CConv": CConv = CConv::C,
            tail_call as "TailCallKind": TailCallKind = TailCallKind::None,
            fastmath as "fastmathFlags": FastMath = FastMath::NONE,
            bundle_sizes as "op_bundle_sizes": &'a [i32],
            bundle_tags as "op_bundle_tags": Option<&'a [Attr]>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            memory_effects: Option<Is<MemoryEffects>>,
            convergent: Unit,
            no_unwind: Unit,
            will_return: Unit,
            no_inline: Unit,
            always_inline: Unit,
            inline_hint: Unit,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result[?]: Compatible }
    }

    /// Calls as `llvm.call` does, then goes to one block if the callee returns and to another if it throws.
    Invoke<'a> = "llvm.invoke" {
        operands {
            arguments[*]: Compatible,
            normal_values[*]: Compatible,
            unwind_values[*]: Compatible,
            bundle_operands[*]: Compatible,
        }
        attrs {
            callee: Option<SymbolName>,
            var_callee_type: Option<FunctionType>,
            cconv as "CConv": CConv = CConv::C,
            bundle_sizes as "op_bundle_sizes": &'a [i32],
            bundle_tags as "op_bundle_tags": Option<&'a [Attr]>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
            branch_weights: Option<&'a [i32]>,
        }
        results { result[?]: Compatible }
        successors { normal_dest(normal_values), unwind_dest(unwind_values) }
        traits [Terminator]
    }

    /// Calls an intrinsic of LLVM by its name.
    CallIntrinsic<'a> = "llvm.call_intrinsic" {
        operands { arguments[*]: Compatible, bundle_operands[*]: Compatible }
        attrs {
            name as "intrin": Name,
            fastmath as "fastmathFlags": FastMath = FastMath::NONE,
            bundle_sizes as "op_bundle_sizes": &'a [i32],
            bundle_tags as "op_bundle_tags": Option<&'a [Attr]>,
            arg_attrs: Option<Dictionaries>,
            res_attrs: Option<Dictionaries>,
        }
        results { result[?]: Compatible }
    }

    /// Runs assembly code on its operands.
    InlineAsm<'a> = "llvm.inline_asm" {
        operands { arguments[*]: Compatible }
        attrs {
            asm_string: Name,
            constraints: Name,
            has_side_effects: Unit,
            is_align_stack: Unit,
            tail_call as "tail_call_kind": TailCallKind = TailCallKind::None,
            asm_dialect: Option<AsmDialect>,
            operand_attrs: Option<&'a [Attr]>,
        }
        results { result[?]: Compatible }
        format "(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?
                (`tail_call_kind` `=` $tail_call^)? (`asm_dialect` `=` $asm_dialect^)?
                (`operand_attrs` `=` $operand_attrs^)? attr-dict $asm_string `,` $constraints
                $arguments `:` functional-type($arguments, $result)"
    }
}

/// Splits `values` into runs of the given sizes.
pub fn split_by_sizes<'a>(mut values: &'a [Value], sizes: &'a [i32]) -> impl Iterator<Item = &'a [Value]> {
    sizes.iter().map(move |&size| values.split_off(..size as usize).unwrap_or_default())
}

/// The tag and the operands of each operand bundle of a call.
pub fn bundles<'a>(
    operands: &'a [Value],
    sizes: &'a [i32],
    tags: Option<&'a [Attr]>,
) -> impl Iterator<Item = (Name, &'a [Value])> {
    tags.unwrap_or_default().iter().map(|tag| tag.as_string().unwrap_or_default()).zip(split_by_sizes(operands, sizes))
}
