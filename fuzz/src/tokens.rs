//! A rough lexer that takes any bytes, and the words to put in the place of its tokens.

use std::ops::Range;
use std::sync::LazyLock;

/// A token is likeliest to leave the text valid if it is replaced by one of its own class.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Value,
    Block,
    Symbol,
    Number,
    String,
    Scalar,
    /// A type that has parameters, with these.
    Type,
    /// An attribute that has a name, with its parameters.
    Attribute,
    Op,
    Word,
    /// Brackets and what they hold.
    Group,
    Punctuation,
}

pub struct Token {
    pub class: Class,
    pub range: Range<usize>,
}

/// In order of their starts. The tokens within a type, an attribute or a group follow it.
pub fn tokens(text: &[u8]) -> Vec<Token> {
    let (mut found, mut open, mut start) = (Vec::<Token>::new(), Vec::new(), 0);
    while let Some(&first) = text.get(start) {
        let run = |from: usize, within: &dyn Fn(u8) -> bool| {
            from + text[from..].iter().take_while(|&&byte| within(byte)).count()
        };
        let name_end = || run(start + 1, &|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
        let before = text[..start].last().copied().unwrap_or(b' ');
        let (class, end) = match first {
            b' ' | b'\n' => {
                start += 1;
                continue;
            }
            b'%' => (Class::Value, name_end()),
            b'^' => (Class::Block, name_end()),
            b'@' => (Class::Symbol, name_end()),
            b'!' => (Class::Type, name_end()),
            b'#' => (Class::Attribute, name_end()),
            b'?' => (Class::Number, start + 1),
            b'x' if before.is_ascii_digit() || b"?]*".contains(&before) => (Class::Punctuation, start + 1),
            b'0' if text[start..].starts_with(b"0x") && !b"<x".contains(&before) => (Class::Number, name_end()),
            b'0'..=b'9' => (Class::Number, run(start, &|byte| byte.is_ascii_digit() || b".e+".contains(&byte))),
            b'"' if is_op(&text[start + 1..name_end()])
                || found.last().is_some_and(|last| last.class == Class::Op && last.range.end == start) =>
            {
                (Class::Punctuation, start + 1)
            }
            b'"' => (Class::String, text.len().min(run(start + 1, &|byte| !b"\"\n".contains(&byte)) + 1)),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => (class_of_word(&text[start..name_end()]), name_end()),
            b'-' if text[start..].starts_with(b"->") => (Class::Punctuation, start + 2),
            b'(' | b'[' | b'{' | b'<' => {
                let has_head = first == b'<'
                    && found.last().is_some_and(|last| matches!(last.class, Class::Type | Class::Attribute));
                open.push(found.len() - usize::from(has_head)..found.len() + 1);
                (Class::Group, start + 1)
            }
            b')' | b']' | b'}' | b'>' => {
                found[open.pop().unwrap_or_default()].iter_mut().for_each(|token| token.range.end = start + 1);
                (Class::Punctuation, start + 1)
            }
            _ => (Class::Punctuation, start + 1),
        };
        found.push(Token { class, range: start..end });
        start = end;
    }
    found
}

fn class_of_word(word: &[u8]) -> Class {
    match word {
        b"index" | [b'i' | b'f', b'0'..=b'9', ..] | [b's' | b'u', b'i', b'0'..=b'9', ..] | b"bf16" | b"tf32" => {
            Class::Scalar
        }
        b"vector" | b"memref" | b"tensor" | b"complex" | b"tuple" => Class::Type,
        b"dense" | b"sparse" | b"array" | b"strided" | b"affine_map" | b"affine_set" | b"dense_resource" => {
            Class::Attribute
        }
        _ if is_op(word) => Class::Op,
        _ => Class::Word,
    }
}

fn is_op(word: &[u8]) -> bool {
    OPS.binary_search(&word).is_ok()
}

/// Sorted, so that an op's neighbours are of its dialect.
pub static OPS: LazyLock<Vec<&[u8]>> = LazyLock::new(|| {
    let compiler = rappel::Compiler::new();
    let mut names: Vec<_> = compiler
        .context()
        .dialects()
        .iter()
        .flat_map(|dialect| dialect.ops.iter().copied().flatten())
        .map(|def| def.name.as_bytes())
        .collect();
    names.sort();
    names
});

/// The entries of the dictionary, each with the class of its first token.
pub static DICTIONARY: LazyLock<Vec<(Class, String)>> = LazyLock::new(|| {
    let entries = include_str!("../mlir.dict").lines().filter_map(|line| line.strip_prefix('"')?.strip_suffix('"'));
    let classify = |entry: String| {
        (
            tokens(entry.trim_start_matches('-').as_bytes()).first().map_or(Class::Punctuation, |first| first.class),
            entry,
        )
    };
    entries.map(|entry| classify(entry.replace("\\\"", "\"").replace("\\\\", "\\"))).collect()
});
