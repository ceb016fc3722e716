//! Variables, aliases, ifuncs, comdats, constructors and destructors.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::given_alignment;
use crate::driver::spellable;
use crate::{Export, Hooks, attributes, ll};

/// Smaller data keeps its type even where it need not, for people to read.
const LEAST_RAW_BYTES: u64 = (64 << 10) + 1;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.add(variable);
    hooks.add(alias);
    hooks.add(ifunc);
    hooks.add(comdat);
    hooks.add_for(llvm::GlobalCtors::DEF, |cx| {
        let llvm::GlobalCtors { functions, priorities, data } = cx.op.view();
        structors(cx, ll::StructorList::Constructors, [functions, priorities, data])
    });
    hooks.add_for(llvm::GlobalDtors::DEF, |cx| {
        let llvm::GlobalDtors { functions, priorities, data } = cx.op.view();
        structors(cx, ll::StructorList::Destructors, [functions, priorities, data])
    });
}

/// The header of a global, from the fields that the ops for all globals have.
macro_rules! linked {
    ($cx:ident, $op:ident) => {{
        $cx.require_module_level()?;
        ll::GlobalHeader {
            linkage: ll::Linkage::ALL[$op.linkage as usize],
            is_dso_local: $op.dso_local,
            visibility: ll::Visibility::ALL[$op.visibility as usize],
            unnamed_addr: ll::UnnamedAddr::ALL[$op.unnamed_addr as usize],
            ..ll::GlobalHeader::named($cx.symbol($op.sym_name)?)
        }
    }};
}
pub(super) use linked;

/// Adds what only functions and variables have.
pub(super) fn placed(
    cx: &Export,
    header: ll::GlobalHeader,
    section: Option<Name>,
    comdat: Option<Attr>,
    alignment: Option<u64>,
) -> Result<ll::GlobalHeader> {
    let comdat = comdat.and_then(|reference| match reference.kind(cx.ctx) {
        AttrKind::SymbolRef { root, nested } => Some(cx.string(nested.last().copied().unwrap_or(root))),
        _ => None,
    });
    let section = section.filter(|&name| name != Name::EMPTY).map(|name| cx.string(name));
    Ok(ll::GlobalHeader { section, comdat, alignment: given_alignment(alignment)?, ..header })
}

fn variable(cx: &mut Export, op: llvm::Global) -> Result<()> {
    let header = ll::GlobalHeader { is_thread_local: op.thread_local, ..linked!(cx, op) };
    let list = op.target_specific_attrs.unwrap_or_default().iter().map(|&entry| attributes::passthrough(cx, entry));
    let mut variable = ll::Variable {
        attributes: attributes::checked(cx.llvm, &list.collect::<Result<Vec<_>>>()?)?,
        header: placed(cx, header, op.section, op.comdat, op.alignment)?,
        ty: cx.ty(op.ty)?,
        address_space: op.addr_space,
        is_constant: op.is_constant,
        is_externally_initialized: op.externally_initialized,
        initializer: ll::Initializer::None,
    };
    let has_region = cx.body.entry(op.initializer).is_some();
    // Readers want the type, and LLVM's own lists need it. A code generator takes bytes much faster.
    let is_asked = cx.llvm.target.purpose.is_for_code() || cx.op.attr(llvm::RAW_DATA).is_some();
    let may_be_bytes = is_asked && op.linkage != llvm::Linkage::Appending && op.sym_name != Name::EMPTY;
    let size = variable.ty.size(cx.llvm).filter(|&size| may_be_bytes && size >= LEAST_RAW_BYTES);
    variable.initializer = match op.value {
        _ if op.linkage == llvm::Linkage::ExternWeak => ll::Initializer::None,
        _ if has_region => ll::Initializer::Value(cx.evaluate(op.initializer)?),
        Some(value) if size.is_some() && cx.is_memory_image(variable.ty, value) => {
            cx.lent.push(value);
            ll::Initializer::Bytes(ll::Bytes::Lent(value.number()))
        }
        Some(value) => ll::Initializer::Value(cx.constant(variable.ty, value)?),
        None if op.linkage == llvm::Linkage::External => ll::Initializer::None,
        None => ll::Initializer::Value(ll::Value::Undef(variable.ty)),
    };
    if let Some(size) = size {
        retype_as_bytes(cx.llvm, &mut variable, size);
    }
    cx.variable = Some(variable);
    Ok(())
}

/// Makes the variable an array of bytes, with this [image](ll::Value::image).
pub(super) fn hold_as_bytes(llvm: &ll::Context, variable: &mut ll::Variable, (pattern, copies): (Vec<u8>, u64)) {
    variable.ty = llvm.array_type(pattern.len() as u64 * copies, ll::Type::I8);
    variable.initializer = ll::Initializer::Bytes(ll::Bytes::Repeated { pattern: llvm.string(pattern), copies });
}

/// Makes the variable an array of `size` bytes, if its value is just numbers.
fn retype_as_bytes(llvm: &ll::Context, variable: &mut ll::Variable, size: u64) {
    let alignment = variable.ty.alignment(llvm);
    if let ll::Initializer::Value(value) = variable.initializer
        && let Some(image) = value.image(llvm)
    {
        hold_as_bytes(llvm, variable, image);
    }
    let (ll::Initializer::Bytes(_), Some(own)) = (variable.initializer, alignment) else { return };
    variable.header.alignment = Some(variable.header.alignment_of_variable(size, own));
    variable.ty = llvm.array_type(size, ll::Type::I8);
}

fn alias(cx: &mut Export, op: llvm::Alias) -> Result<()> {
    // `dso_local` only allows optimisations, and MLIR 22 leaves it off an alias.
    let header = ll::GlobalHeader { is_thread_local: op.thread_local, is_dso_local: false, ..linked!(cx, op) };
    let alias = ll::Alias { header, is_ifunc: false, ty: cx.ty(op.ty)?, target: cx.evaluate(op.initializer)? };
    cx.fragment.add_alias(alias);
    Ok(())
}

fn ifunc(cx: &mut Export, op: llvm::IFunc) -> Result<()> {
    let target = cx.llvm.function_address(cx.symbol(op.resolver)?);
    let ifunc = ll::Alias { header: linked!(cx, op), is_ifunc: true, ty: cx.ty(op.ty)?, target };
    cx.fragment.add_alias(ifunc);
    Ok(())
}

fn comdat(cx: &mut Export, _: llvm::Comdat) -> Result<()> {
    cx.require_module_level()?;
    for selector in cx.op.children().filter_map(OpRef::get::<llvm::ComdatSelector>) {
        let name = cx.llvm.string(spellable(cx.ctx, selector.sym_name)?);
        cx.fragment.add_comdat(name, ll::Selection::ALL[selector.kind as usize]);
    }
    Ok(())
}

fn structors(cx: &mut Export, list: ll::StructorList, [functions, priorities, data]: [&[Attr]; 3]) -> Result<()> {
    cx.require_module_level()?;
    let name = list.keyword();
    ensure!(cx.lookup(cx.ctx.name(name)).is_none(), "this makes `@{name}`, which the module also defines itself");
    let mut entries = Vec::new();
    for ((function, priority), &data) in functions.iter().zip(priorities).zip(data) {
        entries.push(ll::Structor {
            function: cx.symbol(function.as_flat_symbol(cx.ctx).unwrap_or_default())?,
            priority: priority.as_int(cx.ctx).unwrap_or(0) as i32,
            data: if is_always_linked(cx, data) {
                ll::Value::Zero(ll::Type::PTR)
            } else {
                cx.constant(ll::Type::PTR, data)?
            },
        });
    }
    cx.fragment.add_structors(list, entries);
    Ok(())
}

/// A constructor runs only if the linker keeps its data. Data that the linker cannot drop is as good as none.
fn is_always_linked(cx: &Export, data: Attr) -> bool {
    let global = data.as_flat_symbol(cx.ctx).and_then(|name| cx.lookup(name));
    global.and_then(|global| Some((global.body, global.get::<llvm::Global>()?))).is_some_and(|(body, op)| {
        let is_defined = op.value.is_some() || body.entry(op.initializer).is_some();
        op.comdat.is_none() && (op.linkage.is_local() || (op.linkage == llvm::Linkage::External && is_defined))
    })
}
