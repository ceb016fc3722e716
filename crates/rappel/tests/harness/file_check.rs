//! LLVM's `FileCheck`, so that the tests need none of LLVM's tools.
//!
//! It knows `CHECK` with `-LABEL`, `-NEXT`, `-SAME`, `-EMPTY`, `-NOT`, `-DAG`, `-COUNT-n` and `{LITERAL}`, and the flags
//! `--check-prefix`, `--check-prefixes`, `--implicit-check-not`, `--match-full-lines`, `--input-file`, `--allow-empty`.

use std::fs;
use std::ops::Range;

use clap::Parser;
use rappel_testing::Trial;
use regex_lite::Regex;

use crate::pattern::{Pattern, Variables};
use crate::shell::Outcome;

#[derive(Parser, Default)]
#[command(no_binary_name = true)]
struct Flags {
    checks: String,
    #[arg(long, alias = "check-prefixes", value_delimiter = ',', default_value = "CHECK")]
    check_prefix: Vec<String>,
    #[arg(long)]
    implicit_check_not: Vec<String>,
    #[arg(long)]
    match_full_lines: bool,
    #[arg(long)]
    input_file: Option<String>,
    #[arg(long)]
    allow_empty: bool,
}

#[derive(Clone, Copy, PartialEq, Debug)]
enum Kind {
    Plain,
    Label,
    Next,
    Same,
    Empty,
    Not,
    Dag,
}

struct Check<'a> {
    kind: Kind,
    pattern: Pattern<'a>,
}

struct Matcher<'a> {
    input: &'a str,
    flags: &'a Flags,
    variables: Variables,
}

pub fn run(arguments: &[&str], piped: &str) -> Outcome {
    let with_two_dashes =
        |word: &&str| word.strip_prefix('-').map(|word| format!("--{}", word.trim_start_matches('-')));
    let flags = Flags::try_parse_from(arguments.iter().map(|word| with_two_dashes(word).unwrap_or(word.to_string())))?;
    let input = flags.input_file.as_ref().map_or(Ok(piped.into()), fs::read_to_string)?;
    check(&flags, &String::from_utf8_lossy(&fs::read(&flags.checks)?), &input)
}

fn check(flags: &Flags, checks: &str, input: &str) -> Outcome {
    if input.is_empty() && !flags.allow_empty {
        return Err("FileCheck's input is empty".into());
    }
    let blanks = Regex::new("[ \t]+")?;
    let (checks, input) = (blanks.replace_all(checks, " "), blanks.replace_all(input, " "));
    let checks = read_checks(flags, &checks)?;
    let (mut matcher, mut start) = (Matcher { input: &input, flags, variables: Variables::new() }, 0);
    for section in checks.split_inclusive(|check| check.kind == Kind::Label) {
        let label = section.last().filter(|check| check.kind == Kind::Label);
        let end = label.map_or(Ok(input.len()), |label| matcher.require(label, start..input.len()).map(|at| at.end))?;
        matcher.section(section, start..end)?;
        start = end;
    }
    if checks.last().is_some_and(|check| check.kind == Kind::Label) {
        matcher.forbid(&mut Vec::new(), start..input.len())?;
    }
    Ok(())
}

fn read_checks<'a>(flags: &Flags, text: &'a str) -> Outcome<Vec<Check<'a>>> {
    let prefixes = flags.check_prefix.join("|");
    let kinds = "-LABEL|-NEXT|-SAME|-EMPTY|-NOT|-DAG";
    let directive = Regex::new(&format!(r"(?:^|[^\w-])({prefixes})(?:({kinds})|-COUNT-(\d+))?(\{{LITERAL\}})?:(.*)"))?;
    let (mut checks, mut unused) = (Vec::new(), flags.check_prefix.clone());
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.contains("// RUN:")) {
        let Some(parts) = directive.captures(line) else { continue };
        let kind = match parts.get(2).map(|kind| kind.as_str()) {
            Some("-LABEL") => Kind::Label,
            Some("-NEXT") => Kind::Next,
            Some("-SAME") => Kind::Same,
            Some("-EMPTY") => Kind::Empty,
            Some("-NOT") => Kind::Not,
            Some(_) => Kind::Dag,
            None => Kind::Plain,
        };
        let (text, line, is_literal) = (parts.get(5).unwrap().as_str().trim(), index + 1, parts.get(4).is_some());
        if text.is_empty() != (kind == Kind::Empty) {
            return Err(format!("line {line}: every check but an EMPTY one takes a pattern").into());
        }
        let text = if text.is_empty() { "{{^$}}" } else { text };
        let count = parts.get(3).map_or(Ok(1), |count| count.as_str().parse())?;
        checks.extend((0..count).map(|_| Check { kind, pattern: Pattern { text, line, is_literal } }));
        unused.retain(|prefix| *prefix != parts[1]);
    }
    unused.first().map_or(Ok(checks), |prefix| Err(format!("no check has the prefix {prefix}").into()))
}

impl Matcher<'_> {
    fn section(&mut self, checks: &[Check], Range { start: mut position, end }: Range<usize>) -> Outcome {
        let mut forbidden = Vec::new();
        for group in checks.chunk_by(|a, b| a.kind == Kind::Dag && b.kind == Kind::Dag) {
            let check = &group[0];
            let found = match check.kind {
                Kind::Not => {
                    forbidden.push(check);
                    continue;
                }
                Kind::Dag => self.in_any_order(group, position..end)?,
                Kind::Empty => self.require(check, (position + 1).min(end)..end)?,
                _ => self.require(check, position..end)?,
            };
            match (check.kind, self.input[position..found.start].matches('\n').count()) {
                (Kind::Next | Kind::Empty, 0 | 2..) => return self.fail(check, "is not on the next line", position),
                (Kind::Same, 1..) => return self.fail(check, "is not on the same line", position),
                _ => self.forbid(&mut forbidden, position..found.start)?,
            }
            position = found.end;
        }
        self.forbid(&mut forbidden, position..end)
    }

    /// The span of the matches, which may not overlap.
    fn in_any_order(&mut self, group: &[Check], range: Range<usize>) -> Outcome<Range<usize>> {
        let mut taken = Vec::<Range<usize>>::new();
        for check in group {
            let mut found = self.require(check, range.clone())?;
            while let Some(clash) = taken.iter().find(|other| other.start < found.end && found.start < other.end) {
                found = self.require(check, clash.end..range.end)?;
            }
            taken.push(found);
        }
        Ok(taken.into_iter().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap())
    }

    fn require(&mut self, check: &Check, range: Range<usize>) -> Outcome<Range<usize>> {
        let full_line = ["{{^ ?}}", check.pattern.text, "{{ ?$}}"].concat();
        let is_full = self.flags.match_full_lines && !check.pattern.is_literal;
        let pattern = Pattern { text: if is_full { &full_line } else { check.pattern.text }, ..check.pattern };
        match pattern.find(self.input, range.clone(), &self.variables) {
            Ok(Some(found)) => {
                self.variables.extend(found.defined);
                Ok(found.range)
            }
            Ok(None) => self.fail(check, "is not found", range.start),
            Err(problem) => self.fail(check, &format!("is malformed: {problem}"), range.start),
        }
    }

    fn forbid(&self, checks: &mut Vec<&Check>, range: Range<usize>) -> Outcome {
        let implicit = self.flags.implicit_check_not.iter();
        let implicit =
            implicit.map(|text| Check { kind: Kind::Not, pattern: Pattern { text, line: 0, is_literal: false } });
        let implicit: Vec<_> = implicit.collect();
        for check in std::mem::take(checks).into_iter().chain(&implicit) {
            if let Some(found) = check.pattern.find(self.input, range.clone(), &self.variables)? {
                return self.fail(check, "is found", found.range.start);
            }
        }
        Ok(())
    }

    fn fail<T>(&self, Check { kind, pattern }: &Check, problem: &str, position: usize) -> Outcome<T> {
        let line_start = self.input[..position].rfind('\n').map_or(0, |end| end + 1);
        let shown: Vec<_> = self.input[line_start..].lines().take(15).map(|line| format!("  | {line:.240}")).collect();
        let (line, text, shown) = (pattern.line, pattern.text, shown.join("\n"));
        Err(format!("line {line}: the {kind:?} check `{text}` {problem}. The input from there on:\n{shown}").into())
    }
}

/// A checker that cannot fail would make every test pass.
pub fn own_tests() -> impl Iterator<Item = Trial> {
    let cases = [
        ("order", "C: a\nC: b", "a b", "b a"),
        ("next", "C: a\nC-NEXT: b", "a\nb", "a\n\nb"),
        ("same", "C: a\nC-SAME: b", "a b", "a\nb"),
        ("empty", "C: a\nC-EMPTY:\nC-NEXT: b", "a\n\nb", "a\nb\n\nb"),
        ("not", "C: a\nC-NOT: x\nC: b", "x a b x", "a x b"),
        ("not_at_end", "C: a\nC-NOT: x", "x a", "a x"),
        ("dag", "C-DAG: b\nC-DAG: a\nC-DAG: a", "a b a", "a b"),
        ("count", "C-COUNT-2: a", "a a", "a"),
        ("label", "C-LABEL: f\nC: a\nC-LABEL: g", "f a g", "f g a g"),
        ("regex", "C: a{{[0-9]{2}}}}", "a12}", "a1}"),
        ("variable", "C: [[[X:[a-z]+]]]\nC: =[[X]];", "[ab] =ab;", "[ab] =a;"),
        ("variable_in_one_line", "C: <[[X:.]], [[X]]>", "<a, b> <c, c>", "<a, b>"),
    ];
    cases.into_iter().map(|(name, checks, good, bad)| {
        Trial::test(format!("file_check/{name}"), move || {
            let flags = Flags { check_prefix: vec!["C".into()], ..Flags::default() };
            check(&flags, checks, good).map_err(|problem| problem.to_string())?;
            check(&flags, checks, bad).err().map(drop).ok_or("wrong input passes".into())
        })
    })
}
