//! Global variables, aliases and ifuncs.

use rappel_core::prelude::fields::{SymbolName, SymbolRef};
use rappel_core::prelude::*;

use super::constants::{AddressOf, check_string};
use super::control::Return;
use super::debug_info::GlobalVariableExpressions;
use super::enums::{Linkage, UnnamedAddr, Visibility};
use super::functions::Func;
use super::module::{check_comdat, check_module_level};
use super::symbol_syntax::{LINKAGE, parse_alias, parse_global, print_alias, print_global};
use super::types::*;

/// The unit attribute by which a [`Global`] allows large dense data to be exported as a string of bytes.
pub const RAW_DATA: &str = "rappel.raw_data";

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
        syntax (parse_global, print_global)
        verify check_global
        verify_regions initializer_is_constant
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
        syntax (parse_alias, print_alias)
        verify check_alias
        verify_regions aliasee_is_constant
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
        format "custom<Linkage>($linkage) ($visibility^)? ($unnamed_addr^)? custom<Symbol>($sym_name) `:` $ty `,`
                $resolver_type $resolver attr-dict"
        directives [LINKAGE]
        verify check_ifunc
        verify_symbols resolver_gives_pointer
    }
}

impl Alias {
    /// What the region of this alias, `op`, returns.
    pub fn aliasee(self, op: OpRef) -> Option<Value> {
        op.terminator_of(self.initializer)?.get::<Return>()?.value
    }
}

fn check_storage(cx: &Verifier, ty: Type) -> Result<()> {
    let ctx = cx.ctx;
    let is_abstract =
        ty.is::<Void>(ctx) || ty.is::<Token>(ctx) || ty.is::<MetadataType>(ctx) || ty.is::<LabelType>(ctx);
    ensure!(is_compatible_outside(ctx, ty) && !is_abstract, "a global cannot have the type `{}`", cx.show(ty));
    check_module_level(cx)
}

fn check_space(space: u32) -> Result<()> {
    ensure!(i32::try_from(space).is_ok(), "the address space cannot be negative");
    Ok(())
}

fn check_global(cx: &Verifier, op: Global) -> Result<()> {
    let ctx = cx.ctx;
    check_space(op.addr_space)?;
    check_storage(cx, op.ty)?;
    op.value.and_then(Attr::as_string).map_or(Ok(()), |text| check_string(ctx, text, op.ty))?;
    if let Some(target) = op.ty.get::<TargetExt>(ctx) {
        ensure!(target.is_global_data(ctx), "a global cannot have the type `{}`", cx.show(op.ty));
        ensure!(op.value.is_none(), "a global of a target's type can only start as `llvm.mlir.zero`");
    }
    let is_common = op.linkage == Linkage::Common;
    ensure!(!is_common || op.value.is_none_or(|value| is_zero(ctx, value)), "a `common` global must start as zero");
    ensure!(op.linkage != Linkage::Appending || op.ty.is::<Array>(ctx), "an `appending` global must be an array");
    ensure!(op.alignment.is_none_or(u64::is_power_of_two), "the alignment must be a power of two");
    check_comdat(cx, op.comdat)
}

/// Whether a value is made of zeros, of either sign.
fn is_zero(ctx: &Context, value: Attr) -> bool {
    match value.kind(ctx) {
        AttrKind::Int { value, .. } => value == 0,
        AttrKind::Float { .. } => value.as_f64(ctx) == Some(0.0),
        AttrKind::Array(items) => items.iter().all(|&item| is_zero(ctx, item)),
        AttrKind::Dense(dense) if dense.is_splat(ctx) => is_zero(ctx, dense.element(ctx, 0)),
        AttrKind::Dense(dense) => dense.elements(ctx).all(|item| is_zero(ctx, item)),
        AttrKind::Sparse { values, .. } => is_zero(ctx, values),
        _ => false,
    }
}

fn check_has_no_effects(cx: &Verifier) -> Result<()> {
    match cx.op.children().find(|op| !op.def().has_no_effects()) {
        Some(op) => Err(op.error("an initializer is worked out before the program runs, so it cannot hold this op")),
        None => Ok(()),
    }
}

fn initializer_is_constant(cx: &Verifier, op: Global) -> Result<()> {
    let Some(last) = cx.op.terminator_of(op.initializer) else { return Ok(()) };
    let returns_value = last.operand_types().eq([op.ty]);
    ensure!(returns_value, "the initializer must return a value of the global's type, `{}`", cx.show(op.ty));
    check_has_no_effects(cx)?;
    ensure!(op.value.is_none(), "a global has a value or an initializer region, but not both");
    Ok(())
}

fn check_alias(cx: &Verifier, op: Alias) -> Result<()> {
    ensure!(cx.body.entry(op.initializer).is_some(), "an alias needs a region that returns an address");
    check_storage(cx, op.ty)?;
    let is_valid = !matches!(op.linkage, Linkage::Appending | Linkage::ExternWeak | Linkage::Common);
    ensure!(is_valid, "an alias cannot be `{}`", op.linkage.keyword());
    Ok(())
}

fn aliasee_is_constant(cx: &Verifier, op: Alias) -> Result<()> {
    let is_address = op.aliasee(cx.op).is_some_and(|value| is_pointer(cx.ctx, cx.ty(value)));
    ensure!(is_address, "the region of an alias must return a pointer");
    check_has_no_effects(cx)
}

fn check_ifunc(_: &Verifier, op: IFunc) -> Result<()> {
    use Linkage::*;
    let is_valid = !matches!(op.linkage, Appending | ExternWeak | Common | AvailableExternally);
    ensure!(is_valid, "an ifunc cannot be `{}`", op.linkage.keyword());
    check_space(op.addr_space)
}

fn resolver_gives_pointer(cx: &Verifier, op: IFunc) -> Result<()> {
    let (ctx, mut symbol, mut seen) = (cx.ctx, cx.symbol(op.resolver), HashSet::new());
    while let Some((alias, whole)) =
        symbol.filter(|op| seen.insert(op.id)).and_then(|op| Some((op.get::<Alias>()?, op)))
    {
        let source = alias.aliasee(whole).and_then(|value| whole.definition_of(value)?.get::<AddressOf>());
        let Some(source) = source else { return Ok(()) };
        symbol = cx.symbol(source.symbol);
    }
    let name = op.resolver.text(ctx);
    let Some((func, whole)) = symbol.and_then(|op| Some((op.get::<Func>()?, op))) else {
        bail!("the resolver `@{name}` is not an `llvm.func`")
    };
    let is_defined = whole.body.entry(func.body).is_some() && func.linkage != Linkage::AvailableExternally;
    ensure!(is_defined, "the resolver `@{name}` must be defined in this module");
    ensure!(is_pointer(ctx, func.signature(ctx).result), "the resolver `@{name}` must return a pointer");
    let is_address = address_space(ctx, op.resolver_type) == Some(op.addr_space);
    ensure!(is_address, "the resolver's type must be a pointer in the ifunc's address space");
    Ok(())
}
