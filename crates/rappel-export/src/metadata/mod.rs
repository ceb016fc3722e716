//! The attributes of the llvm dialect's ops that become metadata on an instruction, a function or a variable.

mod aliasing;
mod loops;
pub(crate) mod module;

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, metadata::MmraTag};

use self::aliasing::Aliasing;
pub(crate) use self::aliasing::alias_scopes;
use crate::ll::{Metadata, Node};
use crate::{Amendment, Export, debug_info, ll};

/// Attaches what an attribute of the op in hand says.
type Attach = fn(&mut Export, Attr) -> Result<()>;

/// By the name of the attribute, on any op that declares it.
const ATTRIBUTES: &[(&str, Attach)] = &[
    ("access_groups", |cx, list| {
        attach_list(cx, "llvm.access.group", list, |_, llvm, groups| aliasing::access_groups(llvm, groups))
    }),
    ("alias_scopes", |cx, list| attach_list(cx, "alias.scope", list, alias_scopes)),
    ("noalias_scopes", |cx, list| attach_list(cx, "noalias", list, alias_scopes)),
    ("tbaa", attach_type),
    ("nontemporal", |cx, _| attach_tuple(cx, "nontemporal", &[ll::Value::i32(1).into()])),
    ("invariant", |cx, _| attach_tuple(cx, "invariant.load", &[])),
    ("invariantGroup", |cx, _| attach_tuple(cx, "invariant.group", &[])),
    ("dereferenceable", attach_dereferenceable),
    ("branch_weights", attach_weights),
    ("loop_annotation", attach_loop),
    ("function_entry_count", attach_entry_count),
    ("vec_type_hint", attach_vector_hint),
    ("work_group_size_hint", |cx, sizes| attach_sizes(cx, "work_group_size_hint", sizes)),
    ("reqd_work_group_size", |cx, sizes| attach_sizes(cx, "reqd_work_group_size", sizes)),
    ("intel_reqd_sub_group_size", |cx, size| attach_sizes(cx, "intel_reqd_sub_group_size", size)),
    ("dbg_exprs", attach_variables),
];

#[derive(Default)]
pub(crate) struct Cache {
    /// By op kind: a bit for each of its attributes that is metadata.
    slots: OpTable<u64>,
    aliasing: Aliasing,
}

/// Attaches the metadata of the op in hand, which has just been converted.
#[inline]
pub(crate) fn annotate(cx: &mut Export) -> Result<()> {
    let (def, props) = (cx.op.def(), cx.op.props());
    if props.is_empty() {
        return Ok(());
    }
    let mut slots = match cx.caches.metadata.slots.get(def) {
        Some(&slots) => slots,
        None => cx.caches.metadata.learn(def),
    };
    while slots != 0 {
        let index = slots.trailing_zeros() as usize;
        slots &= slots - 1;
        if let Some(value) = props[index]
            && let Some(attach) = attachment_for(def.attrs[index].name)
        {
            attach(cx, value)?;
        }
    }
    Ok(())
}

fn attachment_for(name: &str) -> Option<Attach> {
    ATTRIBUTES.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

impl Cache {
    #[cold]
    fn learn(&mut self, def: &OpDef) -> u64 {
        let fields = def.attrs.iter().enumerate().filter(|_| def.dialect() == "llvm");
        let slots = fields.filter(|(_, field)| attachment_for(field.name).is_some()).map(|(index, _)| 1 << index).sum();
        *self.slots.insert(def, slots)
    }
}

/// The op's own instruction is the last that it makes.
fn attach(cx: &mut Export, kind: &'static str, node: Node) -> Result<()> {
    cx.function.last_inst().inspect(|&inst| cx.function.attach(inst, kind, node));
    Ok(())
}

fn attach_tuple(cx: &mut Export, kind: &'static str, operands: &[Metadata]) -> Result<()> {
    attach(cx, kind, cx.llvm.tuple(operands))
}

fn attach_list(
    cx: &mut Export,
    kind: &'static str,
    list: Attr,
    convert: fn(&Context, &ll::Context, &[Attr]) -> Node,
) -> Result<()> {
    let Some(items @ [_, ..]) = list.as_array(cx.ctx) else { return Ok(()) };
    let node = cx.caches.metadata.aliasing.cached(list, |_| Ok(convert(cx.ctx, cx.llvm, items)))?;
    attach(cx, kind, node)
}

/// LLVM takes one tag. With none, an access may alias anything, which is right for one that has several.
fn attach_type(cx: &mut Export, tags: Attr) -> Result<()> {
    let Some(&[tag]) = tags.as_array(cx.ctx) else { return Ok(()) };
    let node = cx.caches.metadata.aliasing.cached(tag, |aliasing| aliasing.tbaa_tag(cx.ctx, cx.llvm, tag))?;
    attach(cx, "tbaa", node)
}

fn attach_dereferenceable(cx: &mut Export, value: Attr) -> Result<()> {
    let llvm::Dereferenceable { bytes, may_be_null } = value.get(cx.ctx).unwrap_or_default();
    let kind = if may_be_null { "dereferenceable_or_null" } else { "dereferenceable" };
    attach_tuple(cx, kind, &[ll::Value::i64(bytes as i64).into()])
}

fn attach_weights(cx: &mut Export, weights: Attr) -> Result<()> {
    let Some(weights @ [_, ..]) = weights.as_i32_array(cx.ctx) else { return Ok(()) };
    let (given, wanted) = (weights.len(), cx.op.successors().len());
    let fits = given == wanted || (given == 1 && cx.op.is::<llvm::Invoke>());
    ensure!(fits, "there must be a weight for each of the {wanted} successors, but there are {given}");
    let weights = weights.iter().map(|&weight| ll::Value::i32(weight).into());
    attach_tuple(cx, "prof", &["branch_weights".into()].into_iter().chain(weights).collect::<SmallVec<[_; 4]>>())
}

fn attach_loop(cx: &mut Export, annotation: Attr) -> Result<()> {
    let node = loops::convert(&mut cx.debug_info(cx.op.loc()), annotation)?;
    attach(cx, "llvm.loop", node)
}

fn attach_to_function(cx: &mut Export, kind: &'static str, operands: &[Metadata]) -> Result<()> {
    cx.function.header.attachments.push((kind, cx.llvm.tuple(operands)));
    Ok(())
}

fn attach_entry_count(cx: &mut Export, count: Attr) -> Result<()> {
    ensure!(cx.function.is_definition(), "only a function with a body can have a `function_entry_count`");
    attach_to_function(cx, "prof", &["function_entry_count".into(), ll::Value::i64(i64::decode(cx.ctx, count)).into()])
}

fn attach_vector_hint(cx: &mut Export, value: Attr) -> Result<()> {
    let llvm::VecTypeHint { hint, is_signed } = value.get(cx.ctx).unwrap_or_default();
    let is_value = hint.lane(cx.ctx).is_scalar(cx.ctx) || llvm::is_pointer(cx.ctx, hint.lane(cx.ctx));
    ensure!(is_value, "`vec_type_hint` must name a number, a pointer or a vector, not `{}`", cx.ctx.show(hint));
    let operands = [ll::Value::Undef(cx.ty(hint)?), ll::Value::i32(is_signed.into())];
    attach_to_function(cx, "vec_type_hint", &operands.map(Metadata::Value))
}

/// `sizes` is an `i32`, or an array of them.
fn attach_sizes(cx: &mut Export, kind: &'static str, sizes: Attr) -> Result<()> {
    let only = [i32::decode(cx.ctx, sizes)];
    let sizes = sizes.as_i32_array(cx.ctx).unwrap_or(&only).iter().map(|&size| ll::Value::i32(size).into());
    attach_to_function(cx, kind, &sizes.collect::<Vec<_>>())
}

fn attach_variables(cx: &mut Export, expressions: Attr) -> Result<()> {
    for &expression in expressions.as_array(cx.ctx).unwrap_or_default() {
        let node = debug_info::global_variable(cx, expression);
        cx.variable.iter_mut().for_each(|variable| variable.header.attachments.push(("dbg", node)));
    }
    Ok(())
}

/// `llvm.mmra`, which any op that touches memory may have: a tag, or an array of tags.
pub(crate) fn amend(cx: &mut Export, Amendment { attribute, instructions }: Amendment) -> Result<()> {
    let (ctx, llvm) = (cx.ctx, cx.llvm);
    if !attribute.name.is(ctx, "llvm.mmra") {
        return Ok(());
    }
    let convert = |tag: &Attr| match tag.get(ctx) {
        Some(MmraTag { prefix, suffix }) => {
            Ok(llvm.tuple(&[prefix, suffix].map(|text| Metadata::String(text.bytes(ctx)))))
        }
        None => bail!("`llvm.mmra` must be {} or an array of those", MmraTag::WHAT),
    };
    let tags = attribute.value.as_array(ctx).unwrap_or(std::slice::from_ref(&attribute.value));
    let node = match tags.iter().map(convert).collect::<Result<Vec<_>>>()?[..] {
        [] => return Ok(()),
        [only] => only,
        ref tags => llvm.tuple(&tags.iter().map(|&tag| tag.into()).collect::<Vec<_>>()),
    };
    let Some(inst) = instructions.last().map(ll::Inst) else { return Ok(()) };
    use ll::Operation::*;
    let is_access = matches!(
        cx.function.operation_mut(inst),
        Load(_) | Store(_) | AtomicRmw(..) | CmpXchg(..) | Fence(..) | Call(_)
    );
    ensure!(is_access && !cx.op.def().has_no_effects(), "only an op that touches memory can have `llvm.mmra`");
    attach(cx, "mmra", node)
}
