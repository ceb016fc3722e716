//! Text as tokens, each with the blanks and comments before it.

use std::ops::Range;

/// The tokens are coarse, since they are only copied and compared.
pub struct Tokens<'a> {
    pub text: &'a [u8],
    spans: Vec<Range<usize>>,
}

impl<'a> Tokens<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let end_of = |from: usize, belongs: &dyn Fn(u8) -> bool| {
            from + text[from..].iter().take_while(|&&byte| belongs(byte)).count()
        };
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte);
        let (mut spans, mut start) = (Vec::new(), 0);
        while let Some(&first) = text.get(start) {
            let end = match first {
                b' ' | b'\t' | b'\n' | b'\r' | 0 => {
                    start += 1;
                    continue;
                }
                b'/' if text[start..].starts_with(b"//") => {
                    start = end_of(start, &|byte| byte != b'\n' && byte != b'\r');
                    continue;
                }
                b'"' => end_of_string(text, start),
                b'%' | b'^' | b'#' | b'!' => end_of(start + 1, &|byte| is_word(byte) || byte == b'-'),
                b'-' if text[start..].starts_with(b"->") => start + 2,
                _ if first == b'@' || is_word(first) => end_of(start + 1, &is_word),
                _ => start + 1,
            };
            spans.push(start..end);
            start = end;
        }
        Self { text, spans }
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The token's text. Past the last one it is empty.
    pub fn get(&self, index: usize) -> &'a [u8] {
        &self.text[self.span(index)]
    }

    pub fn span(&self, index: usize) -> Range<usize> {
        self.spans.get(index).cloned().unwrap_or(self.text.len()..self.text.len())
    }

    /// The text from the first of these tokens to the last.
    pub fn whole(&self, tokens: Range<usize>) -> &'a [u8] {
        if tokens.is_empty() { &[] } else { &self.text[self.span(tokens.start).start..self.span(tokens.end - 1).end] }
    }

    /// The blanks and comments before a token, or after the last.
    pub fn gap_before(&self, index: usize) -> &'a [u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.span(previous).end);
        &self.text[start..self.span(index).start]
    }

    /// The token that holds `offset`, or else the next one.
    pub fn at(&self, offset: usize) -> usize {
        self.spans.partition_point(|span| span.end <= offset)
    }
}

fn end_of_string(text: &[u8], start: usize) -> usize {
    let mut position = start + 1;
    while let Some(&byte) = text.get(position).filter(|&&byte| byte != b'\n') {
        position += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    position.min(text.len())
}
