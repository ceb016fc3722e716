//! One pattern of `FileCheck`: text, with `{{regex}}`, `[[NAME:regex]]`, `[[NAME]]` and `[[@LINE+1]]`.

use std::collections::HashMap;
use std::ops::Range;

use regex_lite::{Regex, escape};

use crate::shell::Outcome;

pub type Variables = HashMap<String, String>;

pub struct Pattern<'a> {
    pub text: &'a str,
    pub line: usize,
    pub is_literal: bool,
}

pub struct Match {
    pub range: Range<usize>,
    pub defined: Variables,
}

/// A regex with a group `vN` for the Nth of `groups`. A name that comes again must match the same text.
#[derive(Default)]
struct Compiled<'a> {
    regex: String,
    groups: Vec<(&'a str, &'a str)>,
}

impl<'a> Pattern<'a> {
    /// The first match within `range`.
    pub fn find(&self, input: &str, mut range: Range<usize>, variables: &Variables) -> Outcome<Option<Match>> {
        let Compiled { regex, groups } = self.compile(variables)?;
        let regex = Regex::new(&format!("(?m){regex}"))?;
        while let Some(captures) = regex.captures_at(&input[..range.end], range.start) {
            let (whole, mut defined) = (captures.get(0).unwrap(), Variables::new());
            let is_consistent = groups.iter().enumerate().all(|(index, (name, _))| {
                let value = &captures[&*format!("v{index}")];
                defined.entry(name.to_string()).or_insert_with(|| value.into()) == value
            });
            if is_consistent {
                return Ok(Some(Match { range: whole.range(), defined }));
            }
            range.start = input.ceil_char_boundary(whole.start() + 1);
        }
        Ok(None)
    }

    fn compile(&self, variables: &Variables) -> Outcome<Compiled<'a>> {
        let (mut compiled, mut rest) = (Compiled::default(), self.text);
        while let Some(first) = rest.chars().next() {
            if !self.is_literal && rest.starts_with("{{") {
                let end = rest.find("}}").ok_or("`{{` is not closed")?;
                let extra = rest[end + 2..].bytes().take_while(|&byte| byte == b'}').count();
                let end = end + extra.min(open_count(&rest[2..end], b'{', b'}'));
                compiled.regex += &format!("(?:{})", from_posix(&rest[2..end]));
                rest = &rest[end + 2..];
            } else if let Some(inner) = variable_at(rest).filter(|_| !self.is_literal) {
                self.add_variable(&mut compiled, inner, variables)?;
                rest = &rest[inner.len() + 4..];
            } else {
                compiled.regex += &escape(&rest[..first.len_utf8()]);
                rest = &rest[first.len_utf8()..];
            }
        }
        Ok(compiled)
    }

    fn add_variable(&self, compiled: &mut Compiled<'a>, inner: &'a str, variables: &Variables) -> Outcome {
        let earlier = compiled.groups.iter().copied().find(|&(name, _)| name == inner);
        if let Some(offset) = inner.trim_start_matches('#').strip_prefix("@LINE") {
            let offset = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse()? };
            compiled.regex += &self.line.saturating_add_signed(offset).to_string();
        } else if let Some((name, regex)) = inner.split_once(':').or(earlier) {
            compiled.regex += &format!("(?P<v{}>{})", compiled.groups.len(), from_posix(regex));
            compiled.groups.push((name, regex));
        } else {
            compiled.regex += &escape(variables.get(inner).ok_or_else(|| format!("`{inner}` is not defined"))?);
        }
        Ok(())
    }
}

/// What stands between `[[` and `]]` at the start of `text`. Unlike LLVM's tool, this takes `[[1, 2]]` as text.
fn variable_at(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("[[")?;
    rest.starts_with(|c: char| c.is_ascii_alphabetic() || "_$@#".contains(c)).then_some(())?;
    let is_end = |&end: &usize| rest.as_bytes()[end..].starts_with(b"]]") && open_count(&rest[..end], b'[', b']') == 0;
    (0..rest.len()).find(is_end).map(|end| &rest[..end])
}

/// How many brackets of a regex are still open at its end.
fn open_count(regex: &str, open: u8, close: u8) -> usize {
    let (mut bytes, mut count) = (regex.bytes(), 0usize);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            _ if byte == open => count += 1,
            _ if byte == close => count = count.saturating_sub(1),
            _ => {}
        }
    }
    count
}

/// As in LLVM's tool, a negated class matches no line break, and a brace that starts no count is itself.
fn from_posix(regex: &str) -> String {
    let regex = regex.replace("[^]", "[^\\]").replace("[^", "[^\\n").replace("[[]", "\\[");
    if regex.contains(|c: char| c.is_ascii_digit()) { regex } else { regex.replace("\\{", "{").replace('{', "\\{") }
}
