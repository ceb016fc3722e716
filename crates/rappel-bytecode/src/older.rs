//! Files that an older MLIR may have written.
//!
//! Most of their ops differ from today's only in lacking a property, and are read as they are. Otherwise the file is
//! spelled in the generic form, with no dialect known, and goes to the reader of older text.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};
use rappel_core::verify::verify_module;
use rappel_dialects::arith::AtomicRmwKind;
use rappel_dialects::{affine, memref};

use crate::changes::LAST_WITH_OLD_OPENMP;
use crate::dating::{Dating, doubt};
use crate::producer::CURRENT_RELEASE;
use crate::read::{File, byte};

/// The ops whose kinds had other numbers before the current release.
const RENUMBERED: [&[u8]; 2] = [b"memref.atomic_rmw", b"affine.parallel"];

/// The module is verified.
pub fn read(ctx: &Context, source: &Arc<Source>, dating: &Arc<Dating>) -> Result<Module> {
    let read = || read_once(ctx, &File::open(ctx, None, source, dating)?);
    let first = read();
    if dating.complete() { read() } else { first }
}

fn read_once(ctx: &Context, file: &Arc<File>) -> Result<Module> {
    let producer = file.dating.producer;
    let module = match producer.release() {
        Some(release) => read_as(ctx, file, release),
        None => read_undated(ctx, file),
    };
    if file.has_openmp(ctx) {
        let last = LAST_WITH_OLD_OPENMP;
        let is_later = producer.release().is_none_or(|release| release > last);
        ensure!(is_later, at byte(0), "the OpenMP ops in bytecode of MLIR {last} and before are not supported");
        if producer.stated.is_none() && *file.dating.span().start() <= last {
            let what = format_args!("up to MLIR {last}, the OpenMP ops had their operands in another order");
            return Err(doubt(what).at(byte(0)));
        }
    }
    module
}

/// A file that may have either numbering of the kinds.
fn read_undated(ctx: &Context, file: &Arc<File>) -> Result<Module> {
    let as_current = read_as(ctx, file, CURRENT_RELEASE);
    if *file.dating.span().start() >= CURRENT_RELEASE || !file.op_names(ctx).any(|name| RENUMBERED.contains(&name)) {
        return as_current;
    }
    let as_old = || read_as(ctx, file, CURRENT_RELEASE - 1);
    let module = match as_current {
        _ if *file.dating.span().end() < CURRENT_RELEASE => return as_old(),
        Ok(module) => module,
        Err(error) => return as_old().map_err(|_| error),
    };
    let mut kinds = Vec::new();
    module.items().into_iter().for_each(|item| gather_kinds(module.whole(ctx, item), &mut kinds));
    // The first two kept their numbers, and the last is new.
    let moved = kinds.iter().find(|(_, kind)| !matches!(kind, AtomicRmwKind::AddF | AtomicRmwKind::AddI));
    match moved {
        Some((op, kind)) if kinds.iter().all(|&(_, kind)| kind != AtomicRmwKind::XOrI) && as_old().is_ok() => {
            let kind = kind.keyword();
            Err(op.blame(doubt(format_args!("this kind is `{kind}` in MLIR {CURRENT_RELEASE}, and another before"))))
        }
        _ => Ok(module),
    }
}

fn gather_kinds<'a>(op: OpRef<'a>, kinds: &mut Vec<(OpRef<'a>, AtomicRmwKind)>) {
    kinds.extend(op.get::<memref::AtomicRmw>().map(|update| (op, update.kind)));
    let reductions = op.get::<affine::Parallel>().and_then(|parallel| parallel.reductions.as_array(op.ctx));
    kinds.extend(reductions.into_iter().flatten().map(|&kind| (op, AtomicRmwKind::decode_attr(op.ctx, kind))));
    op.children().for_each(|child| gather_kinds(child, kinds));
}

/// With the meaning that the ops had in this release.
fn read_as(ctx: &Context, file: &Arc<File>, release: u32) -> Result<Module> {
    let as_it_is = || crate::verified(ctx, file.module(ctx)?);
    // These might pass for current ones, with another meaning or none.
    let is_doubtful =
        |name: &[u8]| ctx.op_def(name).is_none() || name.starts_with(b"llvm.") || RENUMBERED.contains(&name);
    let refusal = match release < CURRENT_RELEASE && file.op_names(ctx).any(is_doubtful) {
        true => None,
        false => match as_it_is() {
            Ok(module) => return Ok(module),
            Err(refusal) => Some(refusal),
        },
    };
    let text = match as_text(ctx, file) {
        Ok(text) => Arc::new(Source::new(file.source.name(), text)),
        Err(error) => return Err(refusal.or_else(|| as_it_is().err()).unwrap_or(error)),
    };
    let old = rappel_legacy::read_release(ctx, &text, release);
    if let Some(refusal) = refusal.filter(|_| old.module.is_err() && old.first_spelling == Loc::UNKNOWN) {
        return Err(refusal);
    }
    let mut module = old.module.map_err(|errors| errors.map_each(out_of_the_text))?;
    module.top.locs_mut().for_each(|loc| *loc = only_spelled(*loc));
    module.source = file.source.clone();
    Ok(module)
}

fn as_text(ctx: &Context, file: &File) -> Result<Vec<u8>> {
    let mut bare = Context::default();
    (bare.allow_unregistered, bare.allow_foreign_attributes) = (true, ctx.allow_foreign_attributes);
    let module = File::open(&bare, Some(ctx), &file.source, &file.dating)?.module(&bare)?;
    verify_module(&bare, &module)?;
    Ok(print_module(&bare, &module, PrintOptions { generic: true, locations: true, ..default() }))
}

/// An offset into a text that the user never sees is of no use.
fn only_spelled(loc: Loc) -> Loc {
    Loc::UNKNOWN.spelled_as(loc.spelled)
}

fn out_of_the_text(error: Error) -> Error {
    let moved = Error::new(error.message()).at(only_spelled(error.loc()));
    error.notes().iter().fold(moved, |moved, (loc, note)| moved.note(only_spelled(*loc), note))
}
