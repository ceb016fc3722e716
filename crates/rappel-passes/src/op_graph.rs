//! A module as a Graphviz graph: a node for each op and block argument, and a frame around each block.

use std::fmt::Write;

use rappel_core::prelude::*;

use crate::manager::{Pass, PassContext, PassOption};

const LABEL_LENGTH: PassOption<usize> =
    PassOption::new("max-label-len", "20", "How many characters of a type or an attribute are shown");
const ATTRS: PassOption<bool> = PassOption::new("print-attrs", "true", "Show the ops' attributes");
const CONTROL_FLOW: PassOption<bool> =
    PassOption::new("print-control-flow-edges", "false", "Draw an edge to each op that may run next");
const DATA_FLOW: PassOption<bool> = PassOption::new("print-data-flow-edges", "true", "Draw an edge for each operand");
const TYPES: PassOption<bool> = PassOption::new("print-result-types", "true", "Show the types of results");

pub const PASS: Pass = Pass::reporting("view-op-graph", "Writes the ops as a Graphviz graph to standard error", draw)
    .with_options(&[&LABEL_LENGTH, &ATTRS, &CONTROL_FLOW, &DATA_FLOW, &TYPES]);

struct Graph<'a> {
    module: &'a Module,
    label_length: usize,
    shows_attrs: bool,
    shows_control_flow: bool,
    shows_data_flow: bool,
    shows_types: bool,
    nodes: String,
    /// Kept apart, because an edge within a frame would pull its nodes into that frame.
    edges: String,
}

fn draw(cx: &PassContext, module: &Module, op: OpRef) -> Result<String> {
    let mut graph = Graph {
        module,
        label_length: cx.option(&LABEL_LENGTH)?,
        shows_attrs: cx.option(&ATTRS)?,
        shows_control_flow: cx.option(&CONTROL_FLOW)?,
        shows_data_flow: cx.option(&DATA_FLOW)?,
        shows_types: cx.option(&TYPES)?,
        nodes: String::new(),
        edges: String::new(),
    };
    graph.op(op, usize::from(!std::ptr::eq(op.body, &module.top)));
    Ok(format!("digraph G {{\nnode [shape=box];\n{}{}}}\n", graph.nodes, graph.edges))
}

impl Graph<'_> {
    /// `body` tells apart the ids of different bodies, and is 0 for the module's top level.
    fn op(&mut self, op: OpRef, body: usize) {
        let node = format!("op{body}_{}", op.id.index());
        let _ = writeln!(self.nodes, "{node} [label=\"{}\"];", self.label(op));
        if self.shows_data_flow {
            for &operand in op.operands() {
                let _ = match op.definition_of(operand) {
                    Some(source) => writeln!(self.edges, "op{body}_{} -> {node};", source.id.index()),
                    None => writeln!(self.edges, "argument{body}_{} -> {node};", operand.index()),
                };
            }
        }
        if self.shows_control_flow {
            let is_item = op.body.parent_op(op.id).is_none_or(|parent| body == 0 && parent == self.module.op);
            let targets = op.successors().iter().filter_map(|&block| op.body.first_op(block));
            for next in op.body.next_op(op.id).into_iter().chain(targets).filter(|_| !is_item) {
                let _ = writeln!(self.edges, "{node} -> op{body}_{} [style=dashed];", next.index());
            }
        }
        for block in op.regions().iter().flat_map(|&region| op.body.blocks(region)) {
            self.block(op, block, body);
        }
    }

    fn block(&mut self, owner: OpRef, block: Block, body: usize) {
        let _ =
            writeln!(self.nodes, "subgraph cluster{body}_{} {{\nlabel=\"{}\";", block.index(), escaped(&owner.name()));
        for (index, &argument) in owner.body.arguments(block).iter().enumerate() {
            let ty = escaped(&self.clipped(owner.ctx, owner.body.ty(argument).into()));
            let _ = writeln!(
                self.nodes,
                "argument{body}_{} [shape=ellipse, label=\"arg{index}: {ty}\"];",
                argument.index()
            );
        }
        for op in owner.body.ops(block) {
            if body == 0 && self.module.is_stub(op) {
                self.op(self.module.whole(owner.ctx, op), op.index() + 1);
            } else {
                self.op(owner.at(op), body);
            }
        }
        self.nodes.push_str("}\n");
    }

    fn label(&self, op: OpRef) -> String {
        let (ctx, mut lines) = (op.ctx, vec![op.name().into_owned()]);
        if self.shows_types && !op.result_types().is_empty() {
            let types: Vec<_> = op.result_types().iter().map(|&ty| self.clipped(ctx, ty.into())).collect();
            lines[0] += &format!(" : {}", types.join(", "));
        }
        if self.shows_attrs {
            let fields = op.def().attrs.iter().zip(op.props()).filter(|_| op.is_registered());
            let declared =
                fields.filter_map(|(field, &slot)| Some((field.name.into(), field.unless_default(ctx, slot)?)));
            let others = op.discardable_attrs().iter().map(|attr| (attr.name.text(ctx), attr.value));
            lines.extend(declared.chain(others).map(|(name, value)| format!("{name}: {}", self.clipped(ctx, value))));
        }
        escaped(&lines.join("\n"))
    }

    fn clipped(&self, ctx: &Context, attr: Attr) -> String {
        let text = ctx.show(attr).to_string();
        text.char_indices().nth(self.label_length).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
    }
}

fn escaped(label: &str) -> String {
    label.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
