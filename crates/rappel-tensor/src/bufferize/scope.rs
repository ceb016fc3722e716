//! What the bufferization of one function asks about its module, and what it tells the user.

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::{bufferization, func};

use super::plan::{Kind, Origin, Plan, Touch, Verdict};
use super::signatures::{Signature, argument_attr, is_declaration, is_of_ml_program};
use super::{Bufferization, Options, Rewrites};

pub struct Scope<'a> {
    pub options: &'a Options,
    pub rewrites: &'a Rewrites,
    /// As the source has them, with their tensors.
    pub symbols: &'a Symbols<'a>,
    pub shared: &'a Bufferization,
}

/// What a call calls.
pub struct Target<'a> {
    /// `None` if the call is indirect.
    function: Option<OpRef<'a>>,
    pub signature: Signature,
}

impl<'a> Scope<'a> {
    pub fn covers(&self, def: &OpDef) -> bool {
        self.options.covers(def)
    }

    /// Whether this is a function that will take and give memrefs.
    pub fn converts(&self, op: OpRef) -> bool {
        self.options.boundaries
            && (op.is::<func::Func>() && self.covers(op.def()) || is_of_ml_program(op) && self.options.owns_buffers)
    }

    pub fn signature(&self, op: OpRef) -> Option<Signature> {
        self.converts(op).then(|| self.options.signature(op))
    }

    /// Whether the function may write the buffer of this argument.
    pub fn writes_argument(&self, function: OpRef, index: usize) -> bool {
        let stated = argument_attr(function, index, bufferization::WRITABLE).and_then(Attr::as_bool);
        let access = argument_attr(function, index, bufferization::ACCESS).and_then(Attr::as_string);
        match (is_declaration(function), &self.shared.usage) {
            (true, usage) => access.map_or(usage.is_some(), |word| word.bytes(function.ctx).ends_with(b"write")),
            (false, Some(usage)) => stated != Some(false) && usage.may_write(function, index),
            (false, None) => stated == Some(true),
        }
    }

    /// Whether the function may write the buffer of any argument.
    pub fn writes_an_argument(&self, function: OpRef) -> bool {
        let count = function.regions().first().map_or(0, |&region| function.body.region_arguments(region).len());
        (0..count).any(|index| self.writes_argument(function, index))
    }

    /// Whether each result must be a buffer of its own. Under `opt`, one that nothing calls may give any.
    pub fn gives_own_results(&self, function: OpRef) -> bool {
        self.shared.usage.as_ref().is_none_or(|usage| usage.is_referenced(function))
    }

    /// Whether a memref result of the function `name` may be one that it is given. A function that is only declared gives
    /// buffers of its own, as MLIR's convention has it.
    pub fn may_return_argument(&self, name: Attr, result: usize) -> bool {
        let Some(function) = self.symbols.resolve(name).and_then(|stub| self.symbols.whole(stub).ok()) else {
            return true;
        };
        // The callee is not verified yet, so its views may form a cycle.
        let is_new = |&given: &Value| {
            let views = std::iter::successors(Some(given), |&view| function.definition_of(view)?.viewed_by(view));
            let maker = views.take(limits::NESTING as usize).last().and_then(|root| function.definition_of(root));
            maker.is_some_and(|maker| {
                maker.own_effects().only(Effect::Allocate | Effect::Read) && maker.may(Effect::Allocate)
            })
        };
        let blocks = function.regions().iter().flat_map(|&region| function.body.blocks(region));
        let exits = blocks.filter_map(|block| function.body.last_op(block)).map(|last| function.at(last));
        exits.filter(|last| last.is_exit()).any(|exit| !exit.operands().get(result).is_some_and(is_new))
    }

    pub fn callee(&self, call: OpRef) -> Option<Target<'a>> {
        match call.callee()?.0 {
            Callee::Symbol(name) => {
                let function = self.symbols.resolve(name)?;
                let signature = self.signature(function)?;
                let fits = signature.inputs.len() == call.operands().len()
                    && signature.results.len() == call.result_types().len();
                fits.then_some(Target { function: Some(function), signature })
            }
            Callee::Indirect if self.options.boundaries && call.is::<func::CallIndirect>() => {
                let signature = self.options.signature_of_type(call.ctx, call.body.ty(call.operands()[0]), false);
                Some(Target { function: None, signature })
            }
            Callee::Indirect => None,
        }
    }

    pub fn call_writes(&self, callee: &Target, index: usize) -> bool {
        callee.function.map_or(self.shared.has_writers, |function| self.writes_argument(function, index))
    }

    pub fn may_keep_tensors(&self, op: OpRef) -> bool {
        let is_at_border = op.has(Trait::Terminator) || op.def().dialect() == "func";
        let is_held = op.parent().is_some_and(|parent| parent.has(Trait::Terminator));
        !self.options.owns_buffers
            && (self.options.allows_unknown_ops || !self.covers(op.def()) || is_at_border || is_held)
    }

    pub fn why_unknown(&self, op: OpRef) -> String {
        let advice = match (self.options.owns_buffers, op.is_registered()) {
            (false, _) => "; `allow-unknown-ops` leaves it as it is",
            (true, true) => "",
            (true, false) => "; its dialect is not known",
        };
        format!("nothing says what this op does to the buffers of its tensors{advice}")
    }

    pub fn remark(&self, op: OpRef, message: &str, note: Option<(Op, &str)>) {
        self.shared.remark(|| {
            note.into_iter().fold(op.error(message), |remark, (other, text)| remark.note(op.body.loc(other), text))
        });
    }

    /// `is_writable` is whether the tensor's buffer could be written, were it not needed.
    pub fn tell_of_copy(&self, plan: &Plan, op: OpRef, touch: &Touch, is_writable: bool) {
        if self.shared.remarks.is_none() {
            return;
        }
        let first = plan.class_of(touch.value).map(|class| plan.classes[class].first);
        let (maker, mut note) = (first.and_then(|first| op.definition_of(first)), None);
        let is_write = matches!(touch.kind, Kind::Write { .. });
        let why = match (touch.kind, touch.verdict, plan.origin_of(touch.value)) {
            (Kind::Read, ..) => "its elements must be dense here, and they may not be",
            (Kind::Glance, ..) => "it may overlap the destination",
            (.., Origin::Fixed) if maker.is_some() => "it is a constant, or in a buffer that may not be written",
            (.., Origin::Fixed) if is_write => "it is an argument that is not marked `bufferization.writable`",
            (.., Origin::Fixed) => "it is an argument, and this needs a buffer of its own",
            (_, Verdict::Free | Verdict::OnLoan, _) if is_write && is_writable => {
                "its layout may give several elements one place"
            }
            (_, Verdict::Blocked(reader), _) if reader != op.id => {
                note = Some((reader, "this reads it"));
                "it is read later"
            }
            (_, Verdict::Blocked(_), _) if is_writable => {
                "this op needs it again, as another operand or on a later turn of a loop"
            }
            _ => "this needs a whole buffer of its own, and it has only a part or a loan of one",
        };
        let subject = if is_write { "the destination" } else { "a tensor" };
        self.remark(op, &format!("{subject} is copied, since {why}"), note);
    }
}
