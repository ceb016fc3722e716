//! The locations of inlined ops. Input that spells none keeps its places in the file, which costs nothing.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::Subprogram;

/// The most calls that an op is inlined through. Debug information allows 64 frames.
const MOST_FRAMES: usize = 30;

pub(super) struct Locations<'a> {
    module: &'a Module,
    subprogram: Option<Attr>,
    is_spelled: bool,
}

fn subprogram(function: OpRef) -> Option<Attr> {
    let Location::Fused { metadata, .. } = function.loc().spelled?.as_location(function.ctx)? else { return None };
    metadata.filter(|scope| scope.is::<Subprogram>(function.ctx))
}

fn is_unknown(ctx: &Context, location: Attr) -> bool {
    location.as_location(ctx) == Some(Location::Unknown)
}

fn has_room(op: OpRef) -> bool {
    let mut pending: SmallVec<[Attr; 4]> = op.loc().spelled.into_iter().collect();
    let mut frames = 0;
    while let Some(location) = pending.pop().filter(|_| frames < MOST_FRAMES) {
        match location.as_location(op.ctx) {
            Some(Location::CallSite { callee, caller }) => {
                frames += 1;
                pending.extend([callee, caller]);
            }
            Some(Location::Fused { locations: &[only], .. }) => pending.push(only),
            _ => {}
        }
    }
    frames < MOST_FRAMES
}

impl<'a> Locations<'a> {
    pub fn new(module: &'a Module, callee: OpRef) -> Self {
        Self {
            module,
            subprogram: subprogram(callee),
            is_spelled: callee.loc().spelled.is_some() || module.source.is_bytecode(),
        }
    }

    /// For each op of the callee. `None` if it can be inlined no further.
    pub fn note(&mut self, op: OpRef) -> Option<()> {
        self.is_spelled |= op.loc().spelled.is_some();
        has_room(op).then_some(())
    }

    /// The callee's variables and calls need a place in the caller's subprogram.
    pub fn suit(&self, call: OpRef, caller: OpRef) -> bool {
        let is_placed = || !call.loc().spelled.is_some_and(|location| is_unknown(call.ctx, location));
        has_room(call) && if subprogram(caller).is_some() { is_placed() } else { self.subprogram.is_none() }
    }

    /// The location of a call, unless the copies are to keep their own.
    pub fn call_site(&self, call: OpRef, caller: OpRef) -> Option<Attr> {
        let is_spelled = self.is_spelled || call.loc().spelled.or(caller.loc().spelled).is_some();
        let location = is_spelled.then(|| call.loc().to_attr(call.ctx, &self.module.source));
        location.filter(|&location| !is_unknown(call.ctx, location))
    }

    pub fn inlined(&self, ctx: &Context, mut loc: Loc, caller: Attr) -> Loc {
        let mut callee = loc.to_attr(ctx, &self.module.source);
        // A location that names no scope lies in that of its function.
        let has_scope = matches!(callee.as_location(ctx), Some(Location::Fused { metadata: Some(_), .. }));
        if self.subprogram.is_some() && !has_scope {
            let place = if is_unknown(ctx, callee) { ctx.file_location(ctx.name(""), 0, 0) } else { callee };
            callee = ctx.fused_location(&[place], self.subprogram);
        }
        loc.spelled = Some(ctx.location(Location::CallSite { callee, caller }));
        loc
    }
}
