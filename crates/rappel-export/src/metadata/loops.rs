//! Loop annotations, as the lists of hints that `!llvm.loop` holds.

use rappel_core::prelude::*;
use rappel_dialects::llvm::metadata::loops::*;

use super::aliasing::access_group;
use crate::debug_info::Converter;

/// How a parameter is written, and the end of its hint's name.
#[derive(Clone, Copy)]
enum Hint {
    /// Just the name, if the parameter is true.
    Mark(&'static str),
    /// The name and a bool.
    Bool(&'static str),
    /// `enable` and the opposite of the parameter.
    Enable,
    /// Just `disable` or `enable`.
    Switch,
    /// The name and an `i32`.
    Number(&'static str),
    /// `followup_` and the name, and another annotation.
    Followup(&'static str),
}

use self::Hint::*;

use crate::ll::{Metadata, Node, NodeSpec, Value};

/// For each attribute within an annotation: the start of its hints' names, and a hint for each parameter.
#[rustfmt::skip]
const GROUPS: [(&RecordDef, &str, &[Hint]); 9] = [
    (LoopVectorize::DEF, "llvm.loop.vectorize.", &[
        Enable, Bool("predicate.enable"), Bool("scalable.enable"), Number("width"),
        Followup("vectorized"), Followup("epilogue"), Followup("all"),
    ]),
    (LoopInterleave::DEF, "llvm.loop.interleave.", &[Number("count")]),
    (LoopUnroll::DEF, "llvm.loop.unroll.", &[
        Switch, Number("count"), Bool("runtime.disable"), Mark("full"),
        Followup("unrolled"), Followup("remainder"), Followup("all"),
    ]),
    (LoopUnrollAndJam::DEF, "llvm.loop.unroll_and_jam.", &[
        Switch, Number("count"),
        Followup("outer"), Followup("inner"), Followup("remainder_outer"), Followup("remainder_inner"), Followup("all"),
    ]),
    (LoopLicm::DEF, "llvm.", &[Mark("licm.disable"), Mark("loop.licm_versioning.disable")]),
    (LoopDistribute::DEF, "llvm.loop.distribute.", &[
        Enable, Followup("coincident"), Followup("sequential"), Followup("fallback"), Followup("all"),
    ]),
    (LoopPipeline::DEF, "llvm.loop.pipeline.", &[Bool("disable"), Number("initiationinterval")]),
    (LoopPeeled::DEF, "llvm.loop.peeled.", &[Number("count")]),
    (LoopUnswitch::DEF, "llvm.loop.unswitch.", &[Mark("partial.disable")]),
];

struct Hints<'a, 'c> {
    debug: &'a mut Converter<'c>,
    list: Vec<Metadata<'static>>,
    /// Follow-ups that this thread met first, and so has to define.
    pending: Vec<Attr>,
}

pub(super) fn convert(debug: &mut Converter, annotation: Attr) -> Result<Node> {
    let mut hints = Hints { debug, list: Vec::new(), pending: Vec::new() };
    // Even if it is defined already, its locations must suit this function.
    let node = hints.define(annotation)?;
    while let Some(followup) = hints.pending.pop() {
        hints.define(followup)?;
    }
    Ok(node)
}

impl Hints<'_, '_> {
    fn define(&mut self, attr: Attr) -> Result<Node> {
        let (ctx, llvm) = (self.debug.ctx, self.debug.llvm);
        let (node, _) = llvm.claim(attr.number());
        let annotation: LoopAnnotation = attr.get(ctx).unwrap_or_default();
        self.list = vec![node.into()];
        for location in [annotation.start_loc, annotation.end_loc].into_iter().flatten() {
            self.list.extend(self.debug.scoped_location(location)?.map(Metadata::Node));
        }
        if node.contents(llvm).is_some() {
            return Ok(node);
        }
        self.add("llvm.loop.", Mark("disable_nonforced"), annotation.disable_nonforced.map(Attr::from));
        self.add("llvm.loop.", Mark("mustprogress"), annotation.must_progress.map(Attr::from));
        self.add("llvm.loop.", Number("isvectorized"), annotation.is_vectorized.map(Attr::from));
        for &group in ctx.record_params(attr).iter().flatten() {
            if let Some(&(_, prefix, hints)) = GROUPS.iter().find(|entry| Some(entry.0) == group.record_def(ctx)) {
                hints.iter().zip(ctx.record_params(group)).for_each(|(&hint, &value)| self.add(prefix, hint, value));
            }
        }
        if !annotation.parallel_accesses.is_empty() {
            let groups = annotation.parallel_accesses.iter().map(|&group| access_group(llvm, group).into());
            let operands: Vec<_> = ["llvm.loop.parallel_accesses".into()].into_iter().chain(groups).collect();
            self.list.push(llvm.tuple(&operands).into());
        }
        llvm.define(node, true, NodeSpec::Tuple(&self.list));
        Ok(node)
    }

    fn add(&mut self, prefix: &str, hint: Hint, value: Option<Attr>) {
        let Some(value) = value else { return };
        let (ctx, llvm, is_true) = (self.debug.ctx, self.debug.llvm, value.as_bool() == Some(true));
        let (name, operand): (_, Option<Metadata>) = match hint {
            Mark(_) if !is_true => return,
            Mark(name) => (name, None),
            Bool(name) => (name, Some(Value::bool(is_true).into())),
            Enable => ("enable", Some(Value::bool(!is_true).into())),
            Switch => (if is_true { "disable" } else { "enable" }, None),
            Number(name) => (name, Some(Value::i32(value.as_int(ctx).unwrap_or(-1) as i32).into())),
            Followup(name) => {
                let (node, is_first) = llvm.claim(value.number());
                self.pending.extend(is_first.then_some(value));
                (name, Some(node.into()))
            }
        };
        let name = [prefix, if let Followup(_) = hint { "followup_" } else { "" }, name].concat();
        let operands: SmallVec<[_; 2]> = [name.as_str().into()].into_iter().chain(operand).collect();
        self.list.push(llvm.tuple(&operands).into());
    }
}
