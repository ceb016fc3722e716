//! DWARF expressions, in the subset that LLVM takes.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::dwarf::{ENCODINGS, OPERATIONS};
use rappel_dialects::llvm::debug_info::expression::CONVERT;
use rappel_dialects::llvm::debug_info::{self as di, Expression, Operation};

use crate::ll::{self, Metadata, Node, NodeSpec};

/// `DW_OP_LLVM_fragment(offset, size)`: the expression describes just these bits of the variable.
const FRAGMENT: u32 = 0x1000;

/// `None` is the empty expression. `variable` is what it describes, if anything.
pub(super) fn convert(ctx: &Context, llvm: &ll::Context, attr: Option<Attr>, variable: Option<Attr>) -> Result<Node> {
    let operations = attr.and_then(|attr| attr.get::<Expression>(ctx)).unwrap_or_default().operations;
    let mut operations: SmallVec<[Operation; 8]> = operations.iter().filter_map(|step| step.get(ctx)).collect();
    // A fragment of a fragment is one fragment.
    let mut fragment: Option<[u64; 2]> = None;
    while let Some(&Operation { opcode: FRAGMENT, arguments: &[offset, size] }) = operations.last() {
        fragment = Some([fragment.map_or(0, |outer| outer[0]).wrapping_add(offset as u64), size as u64]);
        operations.pop();
    }
    let mut fields = SmallVec::<[(&str, Metadata); 16]>::new();
    for (index, &Operation { opcode, arguments }) in operations.iter().enumerate() {
        let name = OPERATIONS.name(opcode).unwrap_or_default();
        let is_in_place = match name.trim_start_matches("DW_OP_") {
            "LLVM_fragment" => false,
            "stack_value" => index + 1 == operations.len(),
            "swap" => operations.len() > 1 || fragment.is_some(),
            "LLVM_entry_value" => arguments == [1] && (index == 0 || (index == 1 && operations[0].arguments == [0])),
            _ => true,
        };
        let Some(arity) = arity(name) else { bail!("LLVM does not take `{name}` in an expression") };
        ensure!(arguments.len() == arity, "`{name}` takes {arity} arguments, but is given {}", arguments.len());
        ensure!(is_in_place, "`{name}` cannot stand at this place of an expression");
        fields.push(("", Metadata::Keyword(name)));
        fields.extend(arguments.iter().map(|&argument| ("", Metadata::Unsigned(argument as u64))));
        if let (CONVERT, &[_, encoding]) = (opcode, arguments) {
            let is_known = u32::try_from(encoding).is_ok_and(|code| ENCODINGS.name(code).is_some());
            ensure!(is_known, "{encoding} is not one of DWARF's encodings");
        }
    }
    if let Some([offset, size]) = fragment {
        if let Some(whole) = variable.and_then(|variable| size_of(ctx, variable)) {
            let is_part = size < whole && offset <= whole - size;
            ensure!(is_part, "a fragment must be a proper part of its variable, which has {whole} bits");
        }
        let name = Metadata::Keyword(OPERATIONS.name(FRAGMENT).unwrap_or_default());
        fields.extend([name, Metadata::Unsigned(offset), Metadata::Unsigned(size)].map(|item| ("", item)));
    }
    Ok(llvm.node(NodeSpec::Special("DIExpression", &fields)))
}

fn arity(name: &str) -> Option<usize> {
    let name = name.trim_start_matches("DW_OP_");
    Some(match name {
        "deref"
        | "xderef"
        | "plus"
        | "minus"
        | "mul"
        | "div"
        | "mod"
        | "and"
        | "or"
        | "xor"
        | "not"
        | "neg"
        | "abs"
        | "shl"
        | "shr"
        | "shra"
        | "eq"
        | "ne"
        | "gt"
        | "ge"
        | "lt"
        | "le"
        | "dup"
        | "over"
        | "swap"
        | "rot"
        | "lit0"
        | "stack_value"
        | "push_object_address"
        | "LLVM_implicit_pointer" => 0,
        "constu" | "consts" | "plus_uconst" | "deref_size" | "regx" | "LLVM_tag_offset" | "LLVM_entry_value"
        | "LLVM_arg" => 1,
        "bregx" | "LLVM_convert" | "LLVM_fragment" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" => 2,
        _ => match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "reg" => 0,
            "breg" => 1,
            _ => return None,
        },
    })
}

/// The bits in a variable, if its type says.
fn size_of(ctx: &Context, variable: Attr) -> Option<u64> {
    let global = variable.get::<di::GlobalVariable>(ctx).map(|global| global.ty);
    let mut ty = global.or_else(|| variable.get::<di::LocalVariable>(ctx)?.ty)?;
    while let Some(derived) = ty.get::<di::DerivedType>(ctx).filter(|derived| derived.size_in_bits == 0) {
        ty = derived.base_type?;
    }
    let index = ty.record_def(ctx)?.params.iter().position(|param| param.name == "sizeInBits")?;
    Some(ctx.record_params(ty)[index]?.as_int(ctx)? as u64)
}
