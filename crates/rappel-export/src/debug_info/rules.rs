//! What LLVM's verifier asks of each node of debug information.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info as di;
use rappel_dialects::llvm::debug_info::dwarf::{SubprogramFlags, TAGS};

const RESERVED: u32 = 1 << 4;
const VECTOR: u32 = 1 << 11;
const BOTH_REFERENCES: u32 = 3 << 13;

const BASIC_TAGS: &[&str] = &["base_type", "unspecified_type", "string_type"];
const POINTER_TAGS: &[&str] = &["pointer_type", "reference_type", "rvalue_reference_type"];
#[rustfmt::skip]
const DERIVED_TAGS: &[&str] = &[
    "member", "typedef", "pointer_type", "const_type", "reference_type", "rvalue_reference_type", "inheritance",
    "variable", "volatile_type", "restrict_type", "atomic_type", "immutable_type", "ptr_to_member_type", "friend",
    "set_type", "template_alias", "LLVM_ptrauth_type",
];
#[rustfmt::skip]
const COMPOSITE_TAGS: &[&str] = &[
    "structure_type", "class_type", "array_type", "union_type", "enumeration_type", "variant_part", "variant", "namelist",
];

/// Without `DW_TAG_`.
pub(super) fn tag_name(tag: u32) -> &'static str {
    TAGS.name(tag).and_then(|name| name.strip_prefix("DW_TAG_")).unwrap_or_default()
}

pub(super) fn is_definition(function: di::Subprogram) -> bool {
    function.subprogram_flags & SubprogramFlags::DEFINITION != 0
}

pub(super) fn check(ctx: &Context, attr: Attr) -> Result<()> {
    if let Some(ty) = attr.get::<di::DerivedType>(ctx) {
        let tag = check_tag(ty.tag, DERIVED_TAGS)?;
        ensure!(
            ty.dwarf_address_space.is_none() || POINTER_TAGS.contains(&tag),
            "only a pointer or a reference has an address space"
        );
        let takes_any_node =
            !matches!(tag, "ptr_to_member_type" | "template_alias" | "member" | "variable" | "inheritance");
        ensure!(
            takes_any_node || ty.extra_data.is_none_or(|data| di::is_type(ctx, data)),
            "`extraData` must be a type"
        );
    } else if let Some(function) = attr.get::<di::Subprogram>(ctx) {
        ensure!(function.file.is_some() || function.line == 0, "a line needs a file");
        ensure!(
            is_definition(function) == function.compile_unit.is_some(),
            "a `Definition`, and only that, must have a `compileUnit`"
        );
        let is_retainable = |node: &Attr| {
            node.is::<di::LocalVariable>(ctx) || node.is::<di::Label>(ctx) || node.is::<di::ImportedEntity>(ctx)
        };
        ensure!(
            function.retained_nodes.iter().all(is_retainable),
            "only local variables, labels and imports can be retained"
        );
    } else if let Some(variable) = attr.get::<di::LocalVariable>(ctx) {
        check_local(ctx, variable.scope)?;
        ensure!(variable.arg <= u16::MAX.into(), "`arg` can be at most {}", u16::MAX);
        ensure!(
            !variable.ty.is_some_and(|ty| ty.is::<di::SubroutineType>(ctx)),
            "a variable cannot have a function's type"
        );
    } else if let Some(ty) = attr.get::<di::CompositeType>(ctx) {
        check_composite(ctx, ty)?;
    } else if let Some(di::LexicalBlock { scope, .. }) = attr.get(ctx) {
        check_block(ctx, scope)?;
    } else if let Some(di::LexicalBlockFile { scope, .. }) = attr.get(ctx) {
        check_block(ctx, scope)?;
    } else if let Some(di::Label { scope, .. }) = attr.get(ctx) {
        check_local(ctx, scope)?;
    } else if let Some(di::BasicType { tag, .. }) = attr.get(ctx) {
        check_tag(tag, BASIC_TAGS)?;
    } else if let Some(di::StringType { tag, .. }) = attr.get(ctx) {
        check_tag(tag, &["string_type"])?;
    } else if let Some(di::ImportedEntity { tag, .. }) = attr.get(ctx) {
        check_tag(tag, &["imported_module", "imported_declaration"])?;
    } else if let Some(di::Subrange { count, upper_bound, .. }) = attr.get(ctx) {
        ensure!(count.is_none() || upper_bound.is_none(), "there cannot be both a `count` and an `upperBound`");
        ensure!(
            count.and_then(|count| count.as_int(ctx)).is_none_or(|count| count >= -1),
            "`count` must be at least -1"
        );
    } else if let Some(range) = attr.get::<di::GenericSubrange>(ctx) {
        ensure!(
            range.count.is_none() || range.upper_bound.is_none(),
            "there cannot be both a `count` and an `upperBound`"
        );
        let is_computed = |bound: &Attr| di::is_variable(ctx, *bound) || bound.is::<di::Expression>(ctx);
        ensure!(
            [range.lower_bound, range.stride].iter().all(is_computed),
            "`lowerBound` and `stride` must be variables or expressions"
        );
    } else if let Some(variable) = attr.get::<di::GlobalVariable>(ctx) {
        ensure!(
            !variable.is_defined || !variable.ty.is::<di::NullType>(ctx),
            "a variable that is defined must have a type"
        );
    } else if let Some(module) = attr.get::<di::SourceModule>(ctx) {
        ensure!(module.name.unwrap_or_default() != Name::EMPTY, "a module must have a name");
    } else if let Some(unit) = attr.get::<di::CompileUnit>(ctx) {
        ensure!(
            unit.file.get::<di::File>(ctx).is_some_and(|file| file.name != Name::EMPTY),
            "the file must have a name"
        );
    }
    Ok(())
}

fn check_tag(tag: u32, allowed: &[&str]) -> Result<&'static str> {
    let name = tag_name(tag);
    ensure!(allowed.contains(&name), "the tag must be one of `DW_TAG_{}`", allowed.join("`, `DW_TAG_"));
    Ok(name)
}

fn check_local(ctx: &Context, scope: Attr) -> Result<()> {
    ensure!(di::is_local_scope(ctx, scope), "the scope must be a subprogram or a lexical block");
    Ok(())
}

fn check_block(ctx: &Context, scope: Attr) -> Result<()> {
    let is_declaration = |function: di::Subprogram| !function.is_rec_self && !is_definition(function);
    ensure!(!scope.get(ctx).is_some_and(is_declaration), "a lexical block's subprogram must be a `Definition`");
    check_local(ctx, scope)
}

fn check_composite(ctx: &Context, ty: di::CompositeType) -> Result<()> {
    if check_tag(ty.tag, COMPOSITE_TAGS)? == "array_type" {
        ensure!(ty.base_type.is_some_and(|base| !base.is::<di::NullType>(ctx)), "an array must have a `baseType`");
    } else {
        let is_plain = [ty.data_location, ty.rank, ty.allocated, ty.associated].iter().all(Option::is_none);
        ensure!(is_plain, "only an array has `dataLocation`, `rank`, `allocated` or `associated`");
    }
    ensure!(!ty.elements.iter().any(|element| element.is::<di::NullType>(ctx)), "an element cannot be the null type");
    ensure!(ty.flags & RESERVED == 0, "the flag `ReservedBit4` has no meaning");
    ensure!(ty.flags & BOTH_REFERENCES != BOTH_REFERENCES, "a type cannot be both kinds of reference");
    let has_one_range = matches!(ty.elements, [only] if only.is::<di::Subrange>(ctx));
    ensure!(ty.flags & VECTOR == 0 || has_one_range, "a `Vector` must have one element, a subrange");
    Ok(())
}
