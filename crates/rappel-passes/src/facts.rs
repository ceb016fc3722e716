//! What the passes ask about an op, whatever its dialect.

use rappel_core::prelude::*;
use rappel_dialects::vector;

/// What tells apart two ops without regions.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    def: &'static OpDef,
    operands: SmallVec<[Value; 4]>,
    attrs: SmallVec<[Option<Attr>; 4]>,
    results: SmallVec<[Type; 2]>,
}

impl Signature {
    pub fn of(op: OpRef) -> Self {
        let (def, mut operands) = (op.def(), SmallVec::from_slice(op.operands()));
        if op.has(Trait::Commutative) {
            operands.sort_unstable();
        }
        let mut attrs: SmallVec<_> = op.props().iter().copied().chain([op.body.attrs(op.id)]).collect();
        def.attrs.iter().zip(&mut attrs).for_each(|(field, slot)| *slot = field.unless_default(op.ctx, *slot));
        Self { def, operands, attrs, results: op.result_types().into() }
    }
}

/// Whether the regions of `op` may use no value from outside. An unknown op might be so.
pub(crate) fn is_isolated(op: OpRef) -> bool {
    op.has(Trait::Isolated) || !op.is_registered()
}

/// Whether an op can be taken out of its block, with all that it holds.
pub(crate) fn stands_alone(op: OpRef) -> bool {
    op.has(Trait::Isolated) && op.operands().is_empty() && op.result_types().is_empty()
}

/// Whether a symbol can be named only within its own table.
pub(crate) fn is_private(symbol: OpRef) -> bool {
    symbol.attr("sym_visibility").and_then(Attr::as_string).is_some_and(|word| word.is(symbol.ctx, "private"))
}

/// Whether a scope's regions put anything on the stack, which would last longer without the scope.
pub(crate) fn takes_stack(scope: OpRef) -> bool {
    scope.children().any(|inner| inner.may(Effect::AllocateOnStack))
}

/// Whether an op's one result is new memory that this access allocates.
pub(crate) fn allocates_result(op: OpRef, access: Access) -> bool {
    matches!(access.effect, Effect::Allocate | Effect::AllocateOnStack) && access.on == Some(op.result(0))
}

/// Whether an op means something else where it stands than it would alone.
pub(crate) fn is_masked(op: OpRef) -> bool {
    op.parent().is_some_and(OpRef::is::<vector::Mask>)
}

/// Gives `found` the parts of each `@root::@nested` in the op's attributes. An attribute that holds others is searched
/// only if `is_new` says so.
pub(crate) fn for_each_reference(
    op: OpRef,
    is_new: &mut impl FnMut(Attr) -> bool,
    found: &mut impl FnMut(Name, &[Name]),
) {
    let mut within = SmallVec::<[Attr; 8]>::new();
    let mut own = op.props().iter().copied().chain([op.body.attrs(op.id)]).flatten();
    while let Some(attr) = within.pop().or_else(|| own.next()) {
        match attr.kind(op.ctx) {
            AttrKind::SymbolRef { root, nested } => found(root, nested),
            AttrKind::Array(items) if is_new(attr) => within.extend_from_slice(items),
            AttrKind::Dictionary(entries) if is_new(attr) => within.extend(entries.iter().map(|entry| entry.value)),
            AttrKind::Record { params, .. } if is_new(attr) => within.extend(params.iter().flatten().copied()),
            AttrKind::Distinct { referenced, .. } => within.push(referenced),
            _ => {}
        }
    }
}
