//! What the back end would do less fully than another, and so refuses if it [defers](Settings::defers) to one.

use rappel_llvm::{Context, Function, InstRef, Operation, Type, TypeKind, Value};

use super::{Settings, described_by};

pub(super) fn describes_variables(function: &Function) -> bool {
    described_by(&function.header).is_some()
        && instructions(function).any(|instruction| matches!(instruction.operation(), Operation::Record(_)))
}

/// Whether other code would pass one of the function's parameters, or its result, in wider registers.
pub(super) fn has_wider_vectors(llvm: &Context, settings: &Settings, function: &Function) -> bool {
    let types = function.parameters.iter().map(|parameter| parameter.ty).chain([function.result]);
    any_is_wider(llvm, settings, function, types)
}

/// Whether it calls what may be other code with such a vector, where no declaration shows that.
pub(super) fn passes_undeclared_wider_vectors(llvm: &Context, settings: &Settings, function: &Function) -> bool {
    let is_undeclared = |instruction: &InstRef| {
        instruction.call().is_some_and(|call| call.variadic.is_some() || !matches!(call.callee, Value::Symbol(..)))
    };
    let calls = instructions(function).filter(is_undeclared);
    let passed = calls.flat_map(|call| call.operands().iter().copied().chain(call.result()));
    any_is_wider(llvm, settings, function, passed.map(Value::ty))
}

fn any_is_wider(
    llvm: &Context,
    settings: &Settings,
    function: &Function,
    mut types: impl Iterator<Item = Type>,
) -> bool {
    if !settings.defers {
        return false;
    }
    let mut processor = settings.processor;
    if ["target-features", "target-cpu"].iter().any(|name| function.attributes.get(llvm, name).is_some()) {
        processor.vector_bits = u32::MAX;
    }
    processor.passes_differently(u64::MAX) && types.any(|ty| processor.passes_differently(widest_vector(llvm, ty)))
}

fn instructions(function: &Function) -> impl Iterator<Item = InstRef<'_>> {
    function.blocks().flat_map(|block| function.instructions(block))
}

/// In bits.
fn widest_vector(llvm: &Context, ty: Type) -> u64 {
    match ty.kind(llvm) {
        TypeKind::Vector { .. } => ty.store_size(llvm).unwrap_or(0).saturating_mul(8),
        TypeKind::Array { element, .. } => widest_vector(llvm, *element),
        TypeKind::Struct { fields, .. } => fields.iter().map(|&field| widest_vector(llvm, field)).max().unwrap_or(0),
        _ => 0,
    }
}
