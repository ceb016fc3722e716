//! MLIR's passes that Rappel lacks. Scripts name them for any file, so one succeeds where it has nothing to do.

use std::sync::OnceLock;

use rappel_core::prelude::*;
use rappel_core::text::{PrintOptions, print_module};

use super::{Pass, PassContext};

/// Each `dialect:` is followed by the passes that work on it. Those after `*:` may change any file.
const TABLE: &str = include_str!("upstream_passes.txt");

/// Each pass with its dialect, if it has one.
fn rows() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let mut dialect = None;
    TABLE.split_whitespace().filter_map(move |word| match word.strip_suffix(':') {
        Some(heading) => {
            dialect = Some(heading).filter(|&heading| heading != "*");
            None
        }
        None => Some((word, dialect)),
    })
}

/// What to do without MLIR's pass of this name, if there is one.
pub fn advice(name: &str) -> Option<String> {
    rows().any(|(pass, _)| pass == name).then(|| go_upstream(name))
}

fn go_upstream(name: &str) -> String {
    format!("MLIR's pass `{name}` is not supported; the file can go through MLIR's own `mlir-opt --{name}` first")
}

/// A pass of this name that changes nothing, and fails if the file has anything of its dialect.
pub fn stand_in(name: &str) -> Option<&'static Pass> {
    static ALL: OnceLock<Vec<Pass>> = OnceLock::new();
    let with_dialect = || rows().filter_map(|(pass, dialect)| dialect.and(Some(pass)));
    let index = with_dialect().position(|known| known == name)?;
    let declare = |name| Pass::reporting(name, "", check_has_no_work).standing_in();
    ALL.get_or_init(|| with_dialect().map(declare).collect()).get(index)
}

fn check_has_no_work(cx: &PassContext, module: &Module, root: OpRef) -> Result<String> {
    let (ctx, name) = (cx.ctx, cx.pass().name());
    let dialect =
        rows().find_map(|(pass, dialect)| dialect.filter(|_| pass == name)).expect("a stand-in has a dialect");
    let (prefix, advice) = (format!("{dialect}."), go_upstream(name));
    let mut items = root.children().map(|item| module.whole(ctx, item.id));
    if let Some(op) = items.find_map(|item| first_named(item, prefix.as_bytes())) {
        return Err(op.error(advice));
    }
    // The passes of a dialect that Rappel has work on its ops. Another's types and attributes may be within any others.
    let may_be_hidden = ctx.allow_unregistered && ctx.dialects().iter().all(|known| known.name != dialect);
    if may_be_hidden && is_spelled(ctx, module, dialect) {
        bail!(at root.loc(), "the file has a type or an attribute of the `{dialect}` dialect, and {advice}");
    }
    Ok(String::new())
}

fn first_named<'a>(op: OpRef<'a>, prefix: &[u8]) -> Option<OpRef<'a>> {
    if op.name_bytes().starts_with(prefix) {
        Some(op)
    } else {
        op.children().find_map(|child| first_named(child, prefix))
    }
}

/// Whether the module's text has such as `!dialect.x` or `#dialect<x>`.
fn is_spelled(ctx: &Context, module: &Module, dialect: &str) -> bool {
    let text = print_module(ctx, module, PrintOptions { generic: true, elide_elements_above: Some(0), ..default() });
    let mut after_sigils = text.split(|byte| matches!(byte, b'!' | b'#')).skip(1);
    after_sigils.any(|rest| matches!(rest.strip_prefix(dialect.as_bytes()), Some([b'.' | b'<', ..])))
}
