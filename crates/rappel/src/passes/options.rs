//! The options of a pass: `name=value flag list={a,b}`.

use rappel_core::diagnostic::did_you_mean;
use rappel_core::prelude::*;

use super::{Pass, syntax};

pub struct PassOption {
    pub name: &'static str,
    pub kind: OptionKind,
    /// False for one that only picks among ways to the same result, of which Rappel has one.
    pub has_effect: bool,
}

#[derive(Clone, Copy)]
pub enum OptionKind {
    Flag,
    Number,
    Choice(&'static [&'static str]),
    /// Any text that passes the check.
    Text(fn(&str) -> Result<()>),
}

/// The options that were given, each checked against its kind.
#[derive(Default)]
pub struct Options(Vec<(&'static str, String)>);

impl Options {
    pub(super) fn parse(pass: &Pass, text: &str) -> Result<Self> {
        let parse_one = |piece: &str| {
            let (name, value) = piece.split_once('=').unwrap_or((piece, ""));
            let Some(option) = pass.options.iter().find(|option| option.name == name) else {
                let suggestion = did_you_mean(name, pass.options.iter().map(|option| option.name));
                bail!("the pass `{}` has no option `{name}`{suggestion}", pass.name);
            };
            let value = unwrapped(value);
            option
                .kind
                .check(value)
                .map_err(|error| error.about(format_args!("the option `{name}` of `{}`", pass.name)))?;
            Ok((option.name, value.to_owned()))
        };
        syntax::split(unwrapped(text), char::is_whitespace)?.into_iter().map(parse_one).collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.as_str())
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.text(name).and_then(truth)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.text(name)?.parse().ok()
    }
}

impl OptionKind {
    fn check(self, value: &str) -> Result<()> {
        match self {
            Self::Flag => ensure!(truth(value).is_some(), "expected `true` or `false`, but found `{value}`"),
            Self::Number => ensure!(value.parse::<u32>().is_ok(), "expected a number, but found `{value}`"),
            Self::Choice(words) => {
                ensure!(words.contains(&value), "expected one of `{}`, but found `{value}`", words.join("`, `"));
            }
            Self::Text(check) => check(value)?,
        }
        Ok(())
    }
}

/// A flag's value, in the spellings that MLIR's tools take.
pub fn truth(value: &str) -> Option<bool> {
    match value {
        "" | "1" | "true" | "True" | "TRUE" => Some(true),
        "0" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

fn unwrapped(value: &str) -> &str {
    let within = |(open, close)| value.strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('\'', '\''), ('{', '}')].into_iter().find_map(within).unwrap_or(value)
}
