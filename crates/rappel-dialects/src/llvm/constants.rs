//! Constants, and the addresses of symbols and blocks.

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::attributes::BlockAddressAttr;
use super::attributes::{UndefAttr, ZeroAttr};
use super::constraints::*;
use super::control::BlockTag;
use super::enums::Linkage;
use super::functions::Func;
use super::globals::{Alias, Global, IFunc};
use super::types::{Array, Struct, TargetExt, address_space, struct_fields};

ops! {
    /// Gives a number, a string, or a vector, array or struct of those.
    Constant = "llvm.mlir.constant" {
        attrs { value: Attr }
        results { result: Compatible }
        traits [Pure, ConstantLike]
        format "`(` $value `)` attr-dict `:` type($result)"
        verify value_suits_type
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
        verify type_has_zero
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
        verify_symbols symbol_has_address
    }

    /// Gives the address of a function, or of a stand-in for it, within the same shared object.
    DsoLocalEquivalent = "llvm.dso_local_equivalent" {
        attrs { symbol as "function_name": SymbolName }
        results { result: AnyPointer }
        traits [Pure]
        format "$symbol attr-dict `:` type($result)"
        verify_symbols symbol_is_function
    }

    /// Gives the address of a tagged block.
    BlockAddress = "llvm.blockaddress" {
        attrs { block as "block_addr": Is<BlockAddressAttr> }
        results { result: AnyPointer }
        traits [Pure]
        format "$block attr-dict `:` type($result)"
        verify_symbols block_is_tagged
    }
}

#[inline]
fn value_suits_type(cx: &Verifier, op: Constant) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    match op.value.kind(ctx) {
        AttrKind::Int { .. } | AttrKind::BigInt { .. } if ty.is_integer(ctx) => Ok(()),
        AttrKind::String(text) | AttrKind::TypedString { text, .. } => check_string(ctx, text, ty),
        _ if ty.is::<Struct>(ctx) => check_fields(ctx, op.value, ty),
        _ if ty.is::<TargetExt>(ctx) => bail!("`{}` has no constants", cx.show(ty)),
        AttrKind::Int { .. } | AttrKind::BigInt { .. } => bail!("an integer cannot have the type `{}`", cx.show(ty)),
        AttrKind::Float { ty: spelled, .. } => check_float(ctx, spelled, ty),
        AttrKind::Array(items) => check_structs(ctx, items, ty),
        _ if op.value.is_elements(ctx) => check_elements(ctx, op.value, ty),
        _ => bail!("the value must be a number, a string, an array or elements, not `{}`", cx.show(op.value)),
    }
}

pub(super) fn check_string(ctx: &Context, text: Name, ty: Type) -> Result<()> {
    let len = text.bytes(ctx).len() as u64;
    let fits =
        ty.get::<Array>(ctx).is_some_and(|array| array.len == len && array.element.integer_width(ctx) == Some(8));
    ensure!(fits, "this string has the type `!llvm.array<{len} x i8>`, not `{}`", ctx.show(ty));
    Ok(())
}

/// A float may be given as the integer that has its bits.
fn check_float(ctx: &Context, spelled: Type, ty: Type) -> Result<()> {
    let fits = match ty.integer_width(ctx) {
        Some(width) => spelled.bit_width(ctx) == Some(width),
        None => ty == spelled || !(ty.is_float() || super::is_float(ctx, ty)),
    };
    ensure!(fits, "an `{}` cannot have the type `{}`", ctx.show(spelled), ctx.show(ty));
    Ok(())
}

fn check_fields(ctx: &Context, value: Attr, ty: Type) -> Result<()> {
    let fields = struct_fields(ctx, ty).unwrap_or_default();
    let Some(items) = value.as_array(ctx).filter(|items| items.len() == fields.len()) else {
        bail!("the value of `{}` must be an array of {} numbers", ctx.show(ty), fields.len())
    };
    for (index, (&item, &field)) in items.iter().zip(fields).enumerate() {
        let is_number = item.is_integer(ctx) || item.as_float_bits(ctx).is_some();
        ensure!(
            is_number && item.ty(ctx) == Some(field),
            "field #{index} must be a number of type `{}`",
            ctx.show(field)
        );
    }
    Ok(())
}

/// An array attribute stands for an array of structs, with any number of dimensions.
fn check_structs(ctx: &Context, items: &[Attr], ty: Type) -> Result<()> {
    let Some(Array { len, element }) = ty.get(ctx) else { bail!("an array cannot have the type `{}`", ctx.show(ty)) };
    ensure!(items.len() as u64 == len, "`{}` needs {len} elements, but there are {}", ctx.show(ty), items.len());
    ensure!(super::is_aggregate(ctx, element), "elements of `{}` are written with `dense<…>`", ctx.show(element));
    let mut seen = HashSet::new();
    for (index, &item) in items.iter().enumerate() {
        if item.is::<ZeroAttr>(ctx) || item.is::<UndefAttr>(ctx) || !seen.insert(item) {
            continue;
        }
        let Some(parts) = item.as_array(ctx) else {
            bail!("element #{index} must be an array, `#llvm.zero` or `#llvm.undef`")
        };
        if element.is::<Array>(ctx) {
            check_structs(ctx, parts, element)?;
        } else {
            let wanted = struct_fields(ctx, element).map_or(0, <[Type]>::len);
            ensure!(parts.len() == wanted, "element #{index} needs {wanted} fields, but it has {}", parts.len());
        }
    }
    Ok(())
}

fn check_elements(ctx: &Context, value: Attr, ty: Type) -> Result<()> {
    let (spelled, mut inner, mut count) = (value.ty(ctx).unwrap_or_default(), ty, 1u64);
    while let Some(array) = inner.get::<Array>(ctx) {
        (inner, count) = (array.element, count.saturating_mul(array.len));
    }
    if inner.as_vector(ctx).is_some_and(|vector| vector.is_scalable()) {
        let is_splat = value.as_dense(ctx).is_some_and(|dense| dense.is_splat(ctx));
        ensure!(is_splat, "the lanes of a scalable vector must all have one value");
        return Ok(());
    }
    ensure!(
        inner != ty || ty.as_vector(ctx).is_some(),
        "elements need a vector or an array type, not `{}`",
        ctx.show(ty)
    );
    let (wanted, found) =
        (count.saturating_mul(inner.element_count(ctx).unwrap_or(1)), spelled.element_count(ctx).unwrap_or(0));
    ensure!(wanted == found, "`{}` has {wanted} elements, but the value has {found}", ctx.show(ty));
    let (spelled, element) = (spelled.element_or_self(ctx), inner.lane(ctx));
    if spelled.is_float() {
        return check_float(ctx, spelled, element);
    }
    ensure!(
        !spelled.is_integer(ctx) || element.is_integer(ctx),
        "integers cannot have the type `{}`",
        ctx.show(element)
    );
    Ok(())
}

fn type_has_zero(cx: &Verifier, _: ()) -> Result<()> {
    let has_zero = cx.result_type().get::<TargetExt>(cx.ctx).is_none_or(|target| target.is_global_data(cx.ctx));
    ensure!(has_zero, "`{}` has no zero", cx.show(cx.result_type()));
    Ok(())
}

fn symbol_has_address(cx: &Verifier, op: AddressOf) -> Result<()> {
    let (ctx, name) = (cx.ctx, || op.symbol.text(cx.ctx));
    let Some(symbol) = cx.symbol(op.symbol) else { bail!("there is no global or function `@{}`", name()) };
    let space = match (symbol.get::<Global>(), symbol.get::<Alias>()) {
        (Some(global), _) => Some(global.addr_space),
        (_, Some(alias)) => alias.aliasee(symbol).and_then(|value| address_space(ctx, symbol.body.ty(value))),
        _ if symbol.is::<Func>() || symbol.is::<IFunc>() => None,
        _ => bail!("`@{}` is a `{}`, which has no address", name(), symbol.name()),
    };
    match space.filter(|&space| address_space(ctx, cx.result_type()) != Some(space)) {
        Some(space) => {
            bail!("`@{}` is in address space {space}, but the result is `{}`", name(), cx.show(cx.result_type()))
        }
        None => Ok(()),
    }
}

fn symbol_is_function(cx: &Verifier, op: DsoLocalEquivalent) -> Result<()> {
    let is_callable = |symbol: &OpRef| symbol.is::<Func>() || symbol.is::<Alias>();
    let name = op.symbol.text(cx.ctx);
    let Some(symbol) = cx.symbol(op.symbol).filter(is_callable) else {
        bail!("there is no function or alias `@{name}`")
    };
    if symbol.is::<Alias>() {
        let mut targets = symbol.children().filter_map(OpRef::get::<AddressOf>);
        ensure!(
            targets.all(|target| cx.symbol(target.symbol).filter(is_callable).is_some()),
            "`@{name}` is not an alias of a function"
        );
    }
    let is_weak = symbol.get::<Func>().is_some_and(|func| func.linkage == Linkage::ExternWeak);
    ensure!(!is_weak, "`@{name}` is `extern_weak`, so it may not exist");
    Ok(())
}

fn block_is_tagged(cx: &Verifier, op: BlockAddress) -> Result<()> {
    let BlockAddressAttr { function, tag } = op.block.get(cx.ctx).unwrap_or_default();
    let own = cx.ancestors().find(|outer| outer.has(Trait::Function) && outer.symbol_name() == Some(function));
    let (name, symbol) = (function.text(cx.ctx), if own.is_some() { own } else { cx.whole_symbol(function)? });
    let Some(func) = symbol.filter(|symbol| symbol.is::<Func>()) else { bail!("there is no `llvm.func` `@{name}`") };
    let is_tagged =
        cx.has_label(function, tag, || func.children().filter_map(OpRef::get::<BlockTag>).map(|op| op.tag).collect());
    ensure!(is_tagged, "no block of `@{name}` has the tag `{}`", cx.show(tag));
    Ok(())
}
