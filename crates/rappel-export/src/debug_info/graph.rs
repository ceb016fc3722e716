//! Converts every node of debug information that the module reaches, once, after its functions are exported.
//!
//! What a recursive type's stub stands for depends on the way by which it is first reached. So one thread walks the
//! attributes, in the module's order and without recursion. The nodes are then checked and written in parallel.

use std::num::NonZeroU32;

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::{self as di, CompileUnit, CompositeType, Subprogram};
use rayon::prelude::*;

use super::{identity, node_for, nodes, rules};
use crate::ll::{self, Fragment, Metadata, Node, Sink};

/// An attribute that an item of the module names directly.
#[derive(Clone, Copy)]
pub(crate) struct Root {
    pub(super) attr: Attr,
    pub(super) loc: Loc,
    pub(super) user: User,
}

/// Roots are walked in this order, which is MLIR's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum User {
    Function,
    Global,
    Instruction,
}

pub(super) struct Graph<'a> {
    pub ctx: &'a Context,
    pub llvm: &'a ll::Context,
    /// Places in `order`, from 1, by the index of an [`identity`], and by that of the attribute too, which spares reading it.
    places: Vec<Option<NonZeroU32>>,
    /// Children first, each with the place of the root that led to it.
    order: Vec<(Attr, Loc)>,
    /// For a parent and its child: the enclosing attribute that the child stands for.
    bindings: HashMap<(Attr, Attr), Attr>,
    /// The attributes being walked, by `recId`.
    open: HashMap<Attr, Attr>,
    /// The variables that each compile unit lists.
    globals: HashMap<Attr, Vec<Metadata<'static>>>,
}

pub(crate) struct Nodes<S: Sink> {
    /// By the key that [`node_for`] gives each.
    pub numbers: Vec<Option<NonZeroU32>>,
    pub parts: Vec<S::Part>,
}

/// How many nodes a thread writes at a time.
const SHARE: usize = 256;

enum Step {
    Enter { parent: Attr, attr: Attr },
    Leave(Attr),
}

/// Hands forks of `sink` the nodes that `roots` name, and lists the compile units in `fragment`.
pub(crate) fn define_nodes<S: Sink>(
    ctx: &Context,
    llvm: &ll::Context,
    roots: &[Root],
    fragment: &mut Fragment,
    sink: &S,
) -> Result<Nodes<S>> {
    let mut graph = Graph {
        ctx,
        llvm,
        places: default(),
        order: default(),
        bindings: default(),
        open: default(),
        globals: default(),
    };
    let (mut steps, mut described) = (Vec::new(), HashSet::new());
    for user in [User::Function, User::Global, User::Instruction] {
        for &Root { attr, loc, .. } in roots.iter().filter(|root| root.user == user) {
            graph.walk(attr, loc, &mut steps)?;
            if user == User::Global {
                graph.list_global(attr);
            } else if user == User::Function && attr.get(ctx).is_some_and(rules::is_definition) {
                ensure!(described.insert(identity(ctx, attr)), at loc, "another function has the same subprogram");
            }
        }
    }
    for &(unit, _) in graph.order.iter().filter(|(attr, _)| attr.is::<CompileUnit>(ctx)) {
        fragment.add_named_metadata(llvm.string("llvm.dbg.cu"), graph.node(unit));
    }
    let write = |sink: &mut S, share: &[(Attr, Loc)]| {
        for &(attr, loc) in share {
            let blame = |error: Error| Error::new(format_args!("{}, in `{}`", error.message(), ctx.show(attr))).at(loc);
            rules::check(ctx, attr).and_then(|()| nodes::define(&graph, attr, sink)).map_err(blame)?;
        }
        Ok(sink.take())
    };
    let written: Vec<Result<_>> = graph.order.par_chunks(SHARE).map_init(|| sink.fork(), write).collect();
    Ok(Nodes { parts: written.into_iter().collect::<Result<_>>()?, numbers: graph.places })
}

/// The `recId` of an attribute, and whether it is a stub.
fn recursion(ctx: &Context, attr: Attr) -> Option<(Attr, bool)> {
    match attr.kind(ctx) {
        AttrKind::Record { def, params: &[Some(id), is_stub, ..] }
            if def == CompositeType::DEF || def == Subprogram::DEF =>
        {
            Some((id, is_stub.is_some()))
        }
        _ => None,
    }
}

impl Graph<'_> {
    fn walk(&mut self, root: Attr, loc: Loc, steps: &mut Vec<Step>) -> Result<()> {
        let ctx = self.ctx;
        steps.push(Step::Enter { parent: root, attr: root });
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter { attr, .. } if self.place(attr).is_some() => {}
                Step::Enter { parent, attr } => {
                    if let Some((id, is_stub)) = recursion(ctx, attr) {
                        if let Some(&whole) = self.open.get(&id) {
                            self.bindings.insert((parent, attr), whole);
                            continue;
                        }
                        ensure!(!is_stub, at loc, "`{}` is not within an attribute that has its `recId`", ctx.show(attr));
                        self.open.insert(id, attr);
                    }
                    steps.push(Step::Leave(attr));
                    let is_new = |attr: &&Attr| attr.index().is_some() && self.noted_place(**attr).is_none();
                    for param in ctx.record_params(attr).iter().rev().flatten().filter(is_new) {
                        let children = param.as_array(ctx).unwrap_or(std::slice::from_ref(param)).iter().rev();
                        let children = children
                            .filter(is_new)
                            .filter(|&&child| di::is_node(ctx, child) && !child.is::<di::NullType>(ctx));
                        steps.extend(children.map(|&child| Step::Enter { parent: attr, attr: child }));
                    }
                }
                Step::Leave(attr) => {
                    recursion(ctx, attr).map(|(id, _)| self.open.remove(&id));
                    let identity = identity(ctx, attr);
                    let place = self.noted_place(identity).or_else(|| {
                        self.order.push((attr, loc));
                        NonZeroU32::new(self.order.len() as u32)
                    });
                    for index in [identity, attr].into_iter().filter_map(Attr::index) {
                        self.places.resize(self.places.len().max(index + 1), None);
                        self.places[index] = place;
                    }
                }
            }
        }
        Ok(())
    }

    /// MLIR's compile unit has no list of globals. It is made from the scopes of the variables.
    fn list_global(&mut self, expression: Attr) {
        let ctx = self.ctx;
        let unit_of = |scope: Attr| scope.get::<Subprogram>(ctx)?.compile_unit;
        let find_unit = || {
            let scope =
                expression.get::<di::GlobalVariableExpression>(ctx)?.var.get::<di::GlobalVariable>(ctx)?.scope?;
            match (scope.get::<di::SourceModule>(ctx), scope.get::<di::CommonBlock>(ctx)) {
                (Some(module), _) => module.scope,
                (_, Some(block)) => unit_of(block.scope),
                _ => unit_of(scope).or(Some(scope)),
            }
        };
        if let Some(unit) = find_unit().filter(|unit| unit.is::<CompileUnit>(ctx)) {
            let node = node_for(ctx, expression);
            self.globals.entry(identity(ctx, unit)).or_default().push(node.into());
        }
    }

    pub fn globals_of(&self, unit: Attr) -> &[Metadata<'static>] {
        self.globals.get(&identity(self.ctx, unit)).map_or(&[], Vec::as_slice)
    }

    /// `None` for what is not a node.
    pub fn node(&self, attr: Attr) -> Option<Node> {
        self.place(attr).map(Node::numbered)
    }

    fn place(&self, attr: Attr) -> Option<NonZeroU32> {
        self.noted_place(attr).or_else(|| self.noted_place(identity(self.ctx, attr)))
    }

    fn noted_place(&self, attr: Attr) -> Option<NonZeroU32> {
        *self.places.get(attr.index()?)?
    }

    pub fn child(&self, parent: Attr, child: Attr) -> Option<Node> {
        self.node(self.bindings.get(&(parent, child)).copied().unwrap_or(child))
    }
}
