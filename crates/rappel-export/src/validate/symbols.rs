//! Functions, globals, aliases, and what must be unique in a module.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, CConv, FlagBehavior, Linkage, Visibility};

use super::Checker;
use super::attributes::check_function_attributes;
use super::calls::{is_entry_point, is_intrinsic};
use super::control::check_invoke_results;
use super::parameters::{Parameters, has_attribute};
use super::types::{check_is_plain, check_is_value};

fn check_visibility(linkage: Linkage, visibility: Visibility) -> Result<()> {
    let is_valid = !linkage.is_local() || visibility == Visibility::Default;
    ensure!(is_valid, "a symbol that is `{}` cannot be `{}` too", linkage.keyword(), visibility.keyword());
    Ok(())
}

fn check_comdat(comdat: Option<Attr>, is_defined: bool, linkage: Linkage) -> Result<()> {
    let is_emitted = is_defined && !matches!(linkage, Linkage::AvailableExternally | Linkage::Common);
    ensure!(comdat.is_none() || is_emitted, "only a symbol that this module's object file defines can be in a comdat");
    Ok(())
}

pub(super) fn check_func(cx: &mut Checker, op: llvm::Func) -> Result<()> {
    let (ctx, is_defined) = (cx.ctx, cx.op.body.entry(op.body).is_some());
    let (signature @ llvm::Function { inputs, .. }, is_intrinsic) = (op.signature(ctx), is_intrinsic(ctx, op.sym_name));
    let result = signature.value_result(ctx);
    check_visibility(op.linkage, op.visibility)?;
    check_comdat(op.comdat, is_defined, op.linkage)?;
    let is_linkable = !is_defined || !matches!(op.linkage, Linkage::ExternWeak | Linkage::Appending);
    ensure!(is_linkable, "a function with a body cannot be `{}`", op.linkage.keyword());
    ensure!(!(is_intrinsic && is_defined), "names that start with `llvm.` are LLVM's own, and cannot be defined");
    if is_intrinsic {
        let values = inputs.iter().filter(|ty| !ty.is::<llvm::MetadataType>(ctx));
        values.chain(&result).try_for_each(|&ty| check_is_value(ctx, ty))?;
    } else {
        // A declaration may return an opaque struct, though nothing can call it.
        let result = result.filter(|ty| !ty.is::<llvm::Struct>(ctx));
        inputs.iter().chain(&result).try_for_each(|&ty| check_is_plain(ctx, ty))?;
        let has_tile = inputs.iter().chain(&result).any(|ty| ty.is::<llvm::X86Amx>(ctx));
        ensure!(!has_tile, "only an intrinsic can take or give `!llvm.x86_amx`");
    }
    check_convention(ctx, op)?;
    check_function_attributes(cx, op)?;
    let llvm::Func { arg_attrs, res_attrs, .. } = op;
    Parameters { inputs, results: result.as_slice(), arg_attrs, res_attrs, is_intrinsic, arguments: &[] }.check(cx)?;
    let Some(personality) = op.personality else { return Ok(()) };
    ensure!(is_defined, "only a function with a body has a `personality`");
    let exists = cx.symbols.get(personality).is_some_and(|symbol| symbol.has(Trait::Function));
    ensure!(exists, "the personality `@{}` is not a function", personality.text(ctx));
    ensure!(!super::calls::is_intrinsic(ctx, personality), "an intrinsic cannot be a `personality`");
    check_invoke_results(cx, op.body)
}

fn check_convention(ctx: &Context, op: llvm::Func) -> Result<()> {
    use CConv::*;
    let (signature, cconv) = (op.signature(ctx), op.cconv.keyword());
    let any_has = |name| (0..signature.inputs.len()).any(|index| has_attribute(ctx, op.arg_attrs, index, name));
    let is_gpu = is_entry_point(op.cconv) && !matches!(op.cconv, AmdgpuLs | AmdgpuEs);
    let is_fixed = is_gpu || matches!(op.cconv, Fast | Cold | IntelOclBi | PtxKernel | PtxDevice);
    ensure!(!(is_fixed && signature.is_variadic), "a function that is `{cconv}` cannot be variadic");
    let is_kernel = matches!(op.cconv, AmdgpuKernel | SpirKernel);
    ensure!(!is_kernel || signature.value_result(ctx).is_none(), "a function that is `{cconv}` cannot return a value");
    ensure!(!(is_gpu && any_has("llvm.sret")), "a function that is `{cconv}` cannot take `llvm.sret`");
    let takes_copies = || ["llvm.byval", "llvm.preallocated", "llvm.inalloca"].into_iter().any(any_has);
    ensure!(
        !(is_gpu && op.cconv != SpirKernel && takes_copies()),
        "a function that is `{cconv}` has no arguments on a stack"
    );
    let lacks_frame =
        op.cconv == X86Intr && !signature.inputs.is_empty() && !has_attribute(ctx, op.arg_attrs, 0, "llvm.byval");
    ensure!(!lacks_frame, "the first argument of a function that is `{cconv}` must be `llvm.byval`");
    Ok(())
}

/// A global without a value starts undefined, unless its linkage makes it a declaration.
fn is_defined(op: OpRef, global: llvm::Global) -> bool {
    let has_value = global.value.is_some() || op.body.entry(global.initializer).is_some();
    global.linkage != Linkage::ExternWeak && (has_value || global.linkage != Linkage::External)
}

pub(super) fn check_global(cx: &mut Checker, op: llvm::Global) -> Result<()> {
    let (ctx, facts, is_defined) = (cx.ctx, cx.facts(op.ty), is_defined(cx.op, op));
    check_visibility(op.linkage, op.visibility)?;
    check_comdat(op.comdat, is_defined, op.linkage)?;
    ensure!(op.addr_space < 1 << 24, "an address space of LLVM IR is below 2^24, unlike {}", op.addr_space);
    let is_code = op.ty.is::<llvm::Function>(ctx) || op.ty.is::<llvm::X86Amx>(ctx);
    let is_data = !(is_code || facts.is_scalable || facts.shuns_globals || (is_defined && facts.is_unsized));
    ensure!(is_data, "a global cannot have the type `{}`", ctx.show(op.ty));
    let returned = cx.op.terminator_of(op.initializer).and_then(|last| cx.op.definition_of(*last.operands().first()?));
    ensure!(returned.is_none() || is_defined, "an `extern_weak` global cannot have an initializer");
    op.value.map_or(Ok(()), |value| check_rank(ctx, value, op.ty))?;
    if op.linkage == Linkage::Common {
        ensure!(!op.is_constant, "a `common` global cannot be `constant`");
        let value = op.value.or(returned.and_then(OpRef::constant_value));
        let is_zero =
            returned.is_some_and(OpRef::is::<llvm::Zero>) || value.is_some_and(|value| has_no_bits(ctx, value));
        ensure!(is_zero, "a `common` global must start with all bits zero");
    }
    match op.sym_name.bytes(ctx) {
        b"llvm.used" | b"llvm.compiler.used" => check_used_list(cx, op, is_defined),
        b"llvm.global_ctors" | b"llvm.global_dtors" => {
            let entry = op.ty.get::<llvm::Array>(ctx).and_then(|array| llvm::struct_fields(ctx, array.element));
            let is_valid = matches!(entry, Some(&[Type::I32, function, data])
                if function == llvm::pointer(ctx, 0) && llvm::is_pointer(ctx, data));
            ensure!(
                is_valid && (op.linkage == Linkage::Appending || !is_defined),
                "this must be an `appending` array of `(i32, ptr, ptr)`"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Each dimension of dense elements that differ needs an array or a vector of its own.
fn check_rank(ctx: &Context, value: Attr, ty: Type) -> Result<()> {
    let Some(dense) = value.as_dense(ctx).filter(|dense| !dense.is_splat(ctx)) else { return Ok(()) };
    let depth = std::iter::successors(Some(ty), |&outer| llvm::types_within(ctx, outer).next()).skip(1);
    let rank = dense.ty.shape(ctx).map_or(0, <[i64]>::len);
    ensure!(depth.take(rank).count() == rank, "the value has {rank} dimensions, more than `{}`", ctx.show(ty));
    Ok(())
}

fn has_no_bits(ctx: &Context, value: Attr) -> bool {
    match value.kind(ctx) {
        AttrKind::Dense(dense) => dense.bytes.iter().all(|&byte| byte == 0),
        AttrKind::Sparse { values, .. } => has_no_bits(ctx, values),
        AttrKind::Array(items) => items.iter().all(|&item| has_no_bits(ctx, item)),
        _ => value.as_int(ctx) == Some(0) || value.as_float_bits(ctx) == Some(0),
    }
}

/// Checks one of the lists of symbols that LLVM must keep.
fn check_used_list(cx: &Checker, op: llvm::Global, is_defined: bool) -> Result<()> {
    let list = op.ty.get::<llvm::Array>(cx.ctx).filter(|array| llvm::is_pointer(cx.ctx, array.element));
    let Some(list) = list.filter(|_| op.linkage == Linkage::Appending || !is_defined) else {
        bail!("this must be an `appending` array of pointers")
    };
    ensure!(list.len > 0 || !is_defined, "this list cannot be empty");
    let is_symbol = |insert: &llvm::InsertValue| base_symbol(cx.op, insert.value).is_some();
    let inserts = || cx.op.children().filter_map(OpRef::get::<llvm::InsertValue>);
    let filled: HashSet<_> = inserts().map(|insert| insert.position).collect();
    ensure!(
        !is_defined || filled.len() as u64 == list.len && inserts().all(|insert| is_symbol(&insert)),
        "each element must be a symbol's address"
    );
    Ok(())
}

/// The symbol whose address `value` is, through casts.
fn base_symbol(scope: OpRef, value: Value) -> Option<Name> {
    let is_cast = |op: &OpRef| op.is::<llvm::AddrSpaceCast>() || op.is::<llvm::Bitcast>();
    let sources = std::iter::successors(scope.definition_of(value), |op| {
        scope.definition_of(*op.operands().first().filter(|_| is_cast(op))?)
    });
    Some(sources.last()?.get::<llvm::AddressOf>()?.symbol)
}

/// The symbols whose addresses a region takes.
fn targets<'a>(symbols: &Symbols<'a>, op: OpRef<'a>) -> impl Iterator<Item = OpRef<'a>> {
    op.children().filter_map(|op| symbols.get(op.get::<llvm::AddressOf>()?.symbol))
}

pub(super) fn check_alias(cx: &mut Checker, op: llvm::Alias) -> Result<()> {
    check_visibility(op.linkage, op.visibility)?;
    let is_available = op.linkage == Linkage::AvailableExternally;
    let mut targets = targets(cx.symbols, cx.op).peekable();
    let is_bare =
        op.aliasee(cx.op).and_then(|value| cx.op.definition_of(value)).is_some_and(|op| op.operands().is_empty());
    ensure!(targets.peek().is_some() || !(is_bare || is_available), "an alias must lead to a symbol");
    ensure!(is_bare || !is_available, "an alias that is `available_externally` must be just a symbol's address");
    for target in targets {
        let linkage = target.attr("linkage").map_or(Linkage::External, |linkage| Linkage::decode_attr(cx.ctx, linkage));
        let is_defined = match (target.get::<llvm::Func>(), target.get::<llvm::Global>()) {
            (Some(func), _) => target.body.entry(func.body).is_some(),
            (_, global) => global.is_none_or(|global| is_defined(target, global)),
        };
        let name = target.symbol_name().unwrap_or_default().text(cx.ctx);
        ensure!(is_defined, "an alias needs a definition, but `@{name}` is only declared");
        ensure!(
            is_available == (linkage == Linkage::AvailableExternally),
            "an alias is `available_externally` just if `@{name}` is"
        );
        let is_replaceable = target.is::<llvm::Alias>() && matches!(linkage, Linkage::Weak | Linkage::Linkonce);
        ensure!(!is_replaceable, "an alias cannot lead to `@{name}`, an alias that the linker may replace");
    }
    Ok(())
}

pub(super) fn check_ifunc(cx: &mut Checker, op: llvm::IFunc) -> Result<()> {
    cx.check_code_pointer(op.resolver_type)?;
    check_visibility(op.linkage, op.visibility)
}

pub(super) fn check_address_of(cx: &mut Checker, op: llvm::AddressOf) -> Result<()> {
    let (ctx, space) = (cx.ctx, llvm::address_space(cx.ctx, cx.result_type()));
    let is_list = matches!(
        op.symbol.bytes(ctx),
        b"llvm.used" | b"llvm.compiler.used" | b"llvm.global_ctors" | b"llvm.global_dtors"
    );
    ensure!(!is_list, "this is one of LLVM's own lists, which have no address");
    let is_plain = space == Some(cx.llvm.target.stated_layout.program_space) && !is_intrinsic(ctx, op.symbol);
    if !is_plain && cx.symbols.get(op.symbol).and_then(llvm::callee_type).is_some() {
        ensure!(!is_intrinsic(ctx, op.symbol), "an intrinsic has no address");
        cx.check_code_pointer(cx.result_type())?;
    }
    Ok(())
}

/// Checks what concerns several of a module's items.
pub fn check_module(symbols: &Symbols) -> Result<()> {
    let (ctx, mut keys, mut selectors, mut aliases) =
        (symbols.root().ctx, HashSet::new(), HashSet::new(), HashMap::new());
    for item in symbols.root().children() {
        if let Some(op) = item.get::<llvm::ModuleFlags>() {
            let mut flags = op.flags.iter().filter_map(|flag| flag.get::<llvm::ModuleFlag>(ctx));
            flags
                .try_for_each(|flag| check_flag(ctx, flag, keys.insert(flag.key)))
                .map_err(|error| item.blame(error))?;
        } else if item.is::<llvm::Comdat>() {
            for selector in item.children() {
                let name = selector.symbol_name().unwrap_or_default();
                if name == Name::EMPTY || !selectors.insert(name) {
                    return Err(selector.error("each comdat selector of a module needs a name of its own"));
                }
            }
        } else if item.is::<llvm::Alias>() {
            check_alias_ends(symbols, item, &mut aliases)?;
        }
    }
    Ok(())
}

/// `is_done` has the aliases that were reached before, and is false for those on the current path.
fn check_alias_ends<'a>(symbols: &Symbols<'a>, alias: OpRef<'a>, is_done: &mut HashMap<Op, bool>) -> Result<()> {
    let mut pending = vec![(alias, false)];
    while let Some((alias, is_leaving)) = pending.pop() {
        match is_done.get(&alias.id) {
            _ if is_leaving => _ = is_done.insert(alias.id, true),
            Some(true) => {}
            Some(false) => return Err(alias.error("this alias leads back to itself")),
            None => {
                is_done.insert(alias.id, false);
                pending.push((alias, true));
                pending.extend(targets(symbols, alias).filter(|op| op.is::<llvm::Alias>()).map(|op| (op, false)));
            }
        }
    }
    Ok(())
}

fn check_flag(
    ctx: &Context,
    llvm::ModuleFlag { behavior, key, value }: llvm::ModuleFlag,
    is_first: bool,
) -> Result<()> {
    let (name, is_number) = (key.text(ctx), value.is_integer(ctx));
    ensure!(is_first, "the flag \"{name}\" is set twice");
    let fits = match behavior {
        FlagBehavior::Require => false,
        FlagBehavior::Append | FlagBehavior::AppendUnique => !is_number && value.as_string().is_none(),
        FlagBehavior::Max => is_number,
        FlagBehavior::Min => value.as_int(ctx).is_some_and(|number| number as i32 >= 0),
        FlagBehavior::Error | FlagBehavior::Warning | FlagBehavior::Override => true,
    };
    ensure!(fits, "`{}` does not apply to the value of the flag \"{name}\"", behavior.keyword());
    ensure!(
        is_number || !matches!(&*name, "wchar_size" | "SemanticInterposition"),
        "the flag \"{name}\" must be an integer"
    );
    ensure!(name != "Linker Options", "options for the linker go in `llvm.linker_options`");
    Ok(())
}
