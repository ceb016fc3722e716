//! What an access says about the memory that it touches: access groups, alias scopes and types.

use rappel_core::prelude::*;
use rappel_dialects::llvm::metadata::{
    AliasScope, AliasScopeDomain, TbaaMember, TbaaRoot, TbaaTag, TbaaTypeDescriptor,
};

use crate::ll::{self, Metadata, Node, NodeSpec, Value};

/// The nodes that a thread has converted. All threads give an attribute the same node.
#[derive(Default)]
pub(crate) struct Aliasing {
    nodes: HashMap<Attr, Node>,
    /// The types for alias analysis that are known to be scalars.
    scalars: HashSet<Attr>,
    /// The members of the types that a tag has led through, which are in the order of their offsets.
    structs: HashMap<Attr, Vec<TbaaMember>>,
}

pub(super) fn access_group(llvm: &ll::Context, group: Attr) -> Node {
    let (node, _) = llvm.claim(group.number());
    llvm.define(node, true, NodeSpec::Tuple(&[]));
    node
}

/// One group stands for itself, and several make a list.
pub(super) fn access_groups(llvm: &ll::Context, groups: &[Attr]) -> Node {
    match groups {
        &[only] => access_group(llvm, only),
        _ => llvm.tuple(&groups.iter().map(|&group| access_group(llvm, group).into()).collect::<SmallVec<[_; 4]>>()),
    }
}

pub(crate) fn alias_scopes(ctx: &Context, llvm: &ll::Context, scopes: &[Attr]) -> Node {
    let convert = |&attr: &Attr| {
        let (node, is_first) = llvm.claim(attr.number());
        if !is_first {
            return node.into();
        }
        let scope: AliasScope = attr.get(ctx).unwrap_or_default();
        let AliasScopeDomain { id, description } = scope.domain.get(ctx).unwrap_or_default();
        let domain = identified(ctx, llvm, scope.domain, id.as_string(), None, description);
        identified(ctx, llvm, attr, scope.id.as_string(), Some(domain), scope.description).into()
    };
    llvm.tuple(&scopes.iter().map(convert).collect::<SmallVec<[_; 4]>>())
}

/// A node that starts with its name or, if it has none, with itself.
fn identified(
    ctx: &Context,
    llvm: &ll::Context,
    attr: Attr,
    name: Option<Name>,
    parent: Option<Node>,
    description: Option<Name>,
) -> Node {
    let (node, _) = llvm.claim(attr.number());
    let text = |text: Name| Metadata::String(text.bytes(ctx));
    let operands = [Some(name.map_or(node.into(), text)), parent.map(Metadata::Node), description.map(text)];
    llvm.define(node, name.is_none(), NodeSpec::Tuple(&operands.into_iter().flatten().collect::<SmallVec<[_; 3]>>()));
    node
}

impl Aliasing {
    /// The node for an attribute, which `convert` gives if this thread has not met it.
    pub(super) fn cached(&mut self, attr: Attr, convert: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Node> {
        if let Some(&node) = self.nodes.get(&attr) {
            return Ok(node);
        }
        convert(self).inspect(|&node| _ = self.nodes.insert(attr, node))
    }

    pub(super) fn tbaa_tag(&mut self, ctx: &Context, llvm: &ll::Context, attr: Attr) -> Result<Node> {
        let tag: TbaaTag = attr.get(ctx).unwrap_or_default();
        self.check_tag(ctx, tag)?;
        let [base, access] = [tag.base_type, tag.access_type].map(|ty| tbaa_type(ctx, llvm, ty).into());
        let operands = [base, access, Value::i64(tag.offset).into(), Value::i64(1).into()];
        Ok(llvm.tuple(&operands[..if tag.constant { 4 } else { 3 }]))
    }

    /// LLVM follows the offset from the base type down to the type that is accessed, which must be a scalar.
    fn check_tag(&mut self, ctx: &Context, tag: TbaaTag) -> Result<()> {
        let (mut ty, mut chain) = (tag.access_type, SmallVec::<[Attr; 8]>::new());
        while !ty.is::<TbaaRoot>(ctx) && !self.scalars.contains(&ty) {
            chain.push(ty);
            let [TbaaMember { ty: parent, offset: 0 }] = members(ctx, ty)[..] else {
                bail!(
                    "the `access_type` of a `tbaa` tag must be a scalar: it and its parents have one member, at offset 0"
                )
            };
            ty = parent;
        }
        self.scalars.extend(chain);

        let (mut ty, mut offset) = (tag.base_type, tag.offset as u64);
        while ty != tag.access_type || offset != 0 {
            let members = self.sorted_members(ctx, ty)?;
            let Some(member) = members[..members.partition_point(|member| member.offset as u64 <= offset)].last()
            else {
                bail!("the `base_type` of the `tbaa` tag does not have its `access_type` at offset {}", tag.offset)
            };
            (ty, offset) = (member.ty, offset - member.offset as u64);
        }
        Ok(())
    }

    fn sorted_members(&mut self, ctx: &Context, ty: Attr) -> Result<&[TbaaMember]> {
        if !self.structs.contains_key(&ty) {
            let members = members(ctx, ty).into_vec();
            let is_sorted = members.is_sorted_by_key(|member| member.offset as u64);
            ensure!(is_sorted, "the members of `{}` must be in the order of their offsets", ctx.show(ty));
            self.structs.insert(ty, members);
        }
        Ok(&self.structs[&ty])
    }
}

fn members(ctx: &Context, ty: Attr) -> SmallVec<[TbaaMember; 8]> {
    let members = ty.get::<TbaaTypeDescriptor>(ctx).map_or(&[][..], |ty| ty.members);
    members.iter().filter_map(|member| member.get(ctx)).collect()
}

/// Chains of types are long, so this does not recurse. A type is defined by the thread that meets it first.
fn tbaa_type(ctx: &Context, llvm: &ll::Context, ty: Attr) -> Node {
    let claim = |ty: Attr, pending: &mut Vec<_>| {
        let (node, is_first) = llvm.claim(ty.number());
        pending.extend(is_first.then_some((ty, node)));
        node
    };
    let mut pending = Vec::new();
    let start = claim(ty, &mut pending);
    while let Some((ty, node)) = pending.pop() {
        if let Some(TbaaRoot { id }) = ty.get(ctx) {
            identified(ctx, llvm, ty, id, None, None);
        } else if let Some(TbaaTypeDescriptor { id, .. }) = ty.get(ctx) {
            let mut operands = vec![Metadata::String(id.bytes(ctx))];
            for member in members(ctx, ty) {
                operands.extend([Metadata::Node(claim(member.ty, &mut pending)), Value::i64(member.offset).into()]);
            }
            llvm.define(node, false, NodeSpec::Tuple(&operands));
        }
    }
    start
}
