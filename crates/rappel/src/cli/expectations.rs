//! `--verify-diagnostics`: comments in the input say which errors it must give.

use clap::ValueEnum;
use rappel_core::diagnostic::{Error, Result};
use rappel_core::ir::Loc;
use rappel_core::source::Source;
use regex_lite::{Captures, Regex, escape};

use super::failure::Failure;
use crate::{Compiler, Diagnostic, Note};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Strictness {
    /// An error that no comment expects is a failure
    #[value(alias = "true")]
    All,
    /// Only a comment that no error meets is a failure
    OnlyExpected,
    #[value(name = "false", hide = true)]
    Off,
}

struct Expectation {
    comment: Loc,
    severity: String,
    /// `None` suits any line.
    line: Option<u32>,
    text: String,
    regex: Option<Regex>,
}

/// Where `errors`, which is what reading `source` gave, differs from what its comments expect.
/// A note need not be expected.
pub fn mismatches(
    compiler: &Compiler,
    source: &Source,
    errors: Option<Diagnostic>,
    strictness: Strictness,
) -> Vec<Failure> {
    let mut expected = match read_expectations(source) {
        Ok(expected) => expected,
        Err(malformed) => return vec![Failure::within(compiler, source)(malformed)],
    };
    let mut mismatches = Vec::new();
    for error in errors.iter().flat_map(Diagnostic::all) {
        for (severity, note) in error.with_severities() {
            match expected.iter().position(|expectation| expectation.is_met_by(source, severity, note)) {
                Some(index) => _ = expected.remove(index),
                None if severity == "error" && strictness == Strictness::All => {
                    mismatches.push(Failure::Input(error.about("unexpected error")));
                }
                None => {}
            }
        }
    }
    let unmet = |Expectation { comment, severity, text, .. }| {
        Error::new(format_args!("the expected {severity} \"{text}\" did not occur")).at(comment)
    };
    mismatches.extend(expected.into_iter().map(unmet).map(Failure::within(compiler, source)));
    mismatches
}

fn read_expectations(source: &Source) -> Result<Vec<Expectation>> {
    let comment = r"expected-(error|note|remark|warning)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}\s*$";
    let comment = Regex::new(comment).expect("the regex is well formed");
    let (mut expected, mut offset) = (Vec::<Expectation>::new(), 0);
    // The last line that has no expectation, and the expectations that wait for the next such line.
    let (mut above, mut below) = (None, Vec::<usize>::new());
    for (bytes, number) in source.text().split(|&byte| byte == b'\n').zip(source.line_and_column(0).0..) {
        let (text, start) = (String::from_utf8_lossy(bytes), offset);
        offset += bytes.len() + 1;
        let Some(parts) = text.contains("expected-").then(|| comment.captures(&text)).flatten() else {
            below.drain(..).for_each(|index| expected[index].line = Some(number));
            above = Some(number);
            continue;
        };
        let line = match parts.get(3).map(|place| place.as_str()) {
            None => Some(number),
            Some("unknown") => None,
            Some("above") => above.or(Some(0)),
            Some("below") => {
                below.push(expected.len());
                Some(0)
            }
            Some(distance) => Some(number.saturating_add_signed(distance.parse().unwrap_or(i32::MAX))),
        };
        let column = memchr::memmem::find(bytes, b"expected-").unwrap_or(0);
        expected.push(Expectation::new(&parts, Loc::at(start + column), line)?);
    }
    Ok(expected)
}

impl Expectation {
    fn new(parts: &Captures, comment: Loc, line: Option<u32>) -> Result<Self> {
        let regex = parts.get(2).map(|_| embedded_regex(&parts[4])).transpose();
        let regex = regex.map_err(|problem| Error::new(problem).about("malformed regex").at(comment))?;
        Ok(Self { comment, severity: parts[1].into(), line, text: parts[4].into(), regex })
    }

    fn is_met_by(&self, source: &Source, severity: &str, Note { message, place, .. }: &Note) -> bool {
        let line = place.as_ref().filter(|place| place.file == source.name()).map(|place| place.line);
        self.severity == severity
            && (self.line.is_none() || self.line == line)
            && self.regex.as_ref().map_or(message.contains(&self.text), |regex| regex.is_match(message))
    }
}

/// Plain text with regexes in `{{…}}`.
fn embedded_regex(mut text: &str) -> Result<Regex, regex_lite::Error> {
    let mut regex = String::new();
    while let Some((plain, (inner, rest))) = text.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?))) {
        regex += &format!("{}(?:{inner})", escape(plain));
        text = rest;
    }
    Regex::new(&(regex + &escape(text)))
}
