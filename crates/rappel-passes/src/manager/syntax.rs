//! The text of `--pass-pipeline`: `builtin.module(func.func(a, b{x=1 y}), c)`.

use rappel_core::prelude::*;

use super::nesting::may_be_module;
use super::pipeline::Step;
use super::{Passes, Pipeline, Verification};

const MOST_ANCHORS: usize = 64;

impl Pipeline {
    /// Reads a text such as `builtin.module(func.func(cse),symbol-dce)`. An empty one has no passes.
    pub fn parse(ctx: &Context, known: &Passes, text: &str) -> Result<Self> {
        let mut pipeline = Self { verification: Verification::Sparing, root: None, steps: Vec::new() };
        match nested(text.trim()) {
            Some(("builtin.module" | "any", list)) => pipeline.add_list(ctx, known, list, &mut Vec::new())?,
            Some((root, list)) if root.contains('.') && may_be_module(ctx, root) => {
                pipeline.root = Some(root.into());
                pipeline.add_list(ctx, known, list, &mut Vec::new())?;
            }
            _ => ensure!(text.trim().is_empty(), "a pass pipeline must have the form `builtin.module(PASS, …)`"),
        }
        Ok(pipeline)
    }

    fn add_list(&mut self, ctx: &Context, known: &Passes, list: &str, anchors: &mut Vec<String>) -> Result<()> {
        ensure!(anchors.len() <= MOST_ANCHORS, "a pass pipeline may be nested at most {MOST_ANCHORS} deep");
        for element in split(list, |c| c == ',')? {
            if let Some((anchor, inner)) = nested(element) {
                let is_op_name = anchor == "any" || anchor.contains('.');
                ensure!(is_op_name, "`{anchor}` is not the name of an op, so no passes can be nested in it");
                anchors.push(anchor.into());
                self.add_list(ctx, known, inner, anchors)?;
                anchors.pop();
            } else {
                let (name, options) =
                    element.strip_suffix('}').and_then(|e| e.split_once('{')).unwrap_or((element, ""));
                self.steps.push(Step::new(ctx, known, name.trim(), options, anchors)?);
            }
        }
        Ok(())
    }
}

fn nested(element: &str) -> Option<(&str, &str)> {
    element.strip_suffix(')')?.split_once('(').map(|(anchor, list)| (anchor.trim(), list))
}

/// The pieces between the separators that lie outside all brackets and quotes. Empty ones are dropped.
pub fn split(text: &str, is_separator: fn(char) -> bool) -> Result<Vec<&str>> {
    let (mut pieces, mut closers, mut start) = (Vec::new(), Vec::new(), 0);
    for (index, c) in text.char_indices() {
        match (c, closers.last()) {
            (_, Some(&closer)) if c == closer => _ = closers.pop(),
            (_, Some('"' | '\'')) => {}
            ('"' | '\'', _) => closers.push(c),
            ('(', _) => closers.push(')'),
            ('{', _) => closers.push('}'),
            (')' | '}', _) => bail!("a `{c}` closes nothing in `{text}`"),
            (_, None) if is_separator(c) => {
                pieces.push(text[start..index].trim());
                start = index + c.len_utf8();
            }
            _ => {}
        }
    }
    if let Some(closer) = closers.pop() {
        bail!("a `{closer}` is missing in `{text}`");
    }
    Ok(pieces.into_iter().chain([text[start..].trim()]).filter(|piece| !piece.is_empty()).collect())
}
