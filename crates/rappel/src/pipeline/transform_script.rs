//! Dropping the `transform` dialect's ops from a text. Their syntax is not known, so brackets tell where one ends.

use rappel_core::source::Source;

const PREFIX: &[u8] = b"transform.";

/// The same file with spaces in place of those ops, so that all else keeps its line and column.
pub fn without_script(source: &Source) -> Source {
    let (mut text, mut at) = (source.text().to_vec(), 0);
    while at < text.len() {
        let mut end = token_end(&text, at);
        let is_attribute = || matches!(text[end..].trim_ascii_start().first(), Some(b'=' | b',' | b'}'));
        if text[at..].strip_prefix(b"\"").unwrap_or(&text[at..]).starts_with(PREFIX)
            && starts_op(&text[..at])
            && !is_attribute()
        {
            end = op_end(&text, end);
            text[at..end].iter_mut().filter(|byte| !matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
        }
        at = end;
    }
    Source::new(source.name(), text)
}

fn starts_op(before: &[u8]) -> bool {
    before.iter().rfind(|byte| !matches!(byte, b' ' | b'\t')).is_none_or(|byte| b"\n{}".contains(byte))
}

/// A token is a comment, a string, a word with its sigil, or one byte.
fn token_end(text: &[u8], start: usize) -> usize {
    let (rest, mut is_escaped) = (&text[start + 1..], false);
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$@%!#^".contains(byte);
    let length = match text[start] {
        b'/' if rest.starts_with(b"/") => memchr::memchr(b'\n', rest),
        b'"' => {
            let closes = |&byte: &u8| {
                let was_escaped = is_escaped;
                is_escaped = byte == b'\\' && !was_escaped;
                byte == b'"' && !was_escaped
            };
            rest.iter().position(closes).map(|quote| quote + 1)
        }
        first if is_word(&first) => rest.iter().position(|byte| !is_word(byte)),
        _ => Some(0),
    };
    start + 1 + length.unwrap_or(rest.len())
}

/// An op ends with the first line on which its brackets are closed, unless the next one goes on with it.
fn op_end(text: &[u8], mut at: usize) -> usize {
    let mut depth = 0usize;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 0 => break,
            b')' | b']' | b'}' => depth -= 1,
            b'\n' if depth == 0 => {
                let next = text[at..].trim_ascii_start();
                if !["{", "(", ":", "->", "attributes", "failures"].iter().any(|word| next.starts_with(word.as_bytes()))
                {
                    break;
                }
                at = text.len() - next.len();
                continue;
            }
            _ => {}
        }
        at = token_end(text, at);
    }
    at
}
