//! Punctuation, words, numbers, strings and lists.

use std::borrow::Cow;

use super::Parser;
use crate::diagnostic::{Error, Result};
use crate::ir::{Loc, Name};
use crate::scan;

const WORD_START: u8 = 1;
const WORD: u8 = 2;
const BLANK: u8 = 4;
const SLASH: u8 = 8;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => WORD_START | WORD,
            b'0'..=b'9' | b'$' | b'.' => WORD,
            b'/' => SLASH,
            b' ' | b'\t' | b'\n' | b'\r' | 0u8 => BLANK,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[byte as usize] & class != 0
}

#[inline]
pub(crate) fn starts_word(byte: u8) -> bool {
    is(WORD_START, byte)
}

#[inline]
pub(crate) fn continues_word(byte: u8) -> bool {
    is(WORD, byte)
}

/// A number as it is written, without its sign.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    pub digits: &'a [u8],
    pub is_negative: bool,
    pub is_hex: bool,
    pub is_float: bool,
    pub loc: Loc,
}

impl Number<'_> {
    /// An integer's magnitude, if it has 64 bits.
    #[inline]
    pub fn magnitude(&self) -> Option<u64> {
        let radix = if self.is_hex { 16 } else { 10 };
        let push = |value: u64, &digit: &u8| {
            value.checked_mul(radix.into())?.checked_add((digit as char).to_digit(radix)?.into())
        };
        self.digits.iter().try_fold(0, push)
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn byte_at(&self, position: usize) -> u8 {
        self.text.get(position).copied().unwrap_or(0)
    }

    /// The next token's first byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.position)
    }

    #[inline(always)]
    pub(super) fn end_of(&self, mut position: usize, belongs: impl Fn(u8) -> bool) -> usize {
        while self.text.get(position).is_some_and(|&byte| belongs(byte)) {
            position += 1;
        }
        position
    }

    /// Ends the current token at `end`, and skips blanks and comments.
    #[inline(always)]
    pub(super) fn advance_to(&mut self, end: usize) {
        self.previous_end = end;
        // Nearly every token is followed by one space or by none.
        self.position = end + usize::from(self.byte_at(end) == b' ');
        if is(BLANK | SLASH, self.peek()) {
            self.skip_blanks();
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            self.position = scan::find(self.text, self.position, |bytes| !bytes.any_of(b" \t\n\r\0"));
            if self.peek() != b'/' || !self.at("//") {
                return;
            }
            self.position = self.end_of_line(self.position);
        }
    }

    pub(super) fn end_of_line(&self, position: usize) -> usize {
        scan::find(self.text, position, |bytes| bytes.any_of(b"\n\r"))
    }

    /// Whether this punctuation comes next.
    #[inline(always)]
    pub fn at(&self, punctuation: &str) -> bool {
        match punctuation.as_bytes() {
            // `{-#` opens the file's resources, never a region or a dictionary.
            b"{" => self.peek() == b'{' && !self.text[self.position..].starts_with(b"{-#"),
            &[byte] => self.peek() == byte,
            bytes => self
                .text
                .get(self.position..self.position + bytes.len())
                .is_some_and(|next| crate::word::same(next, bytes)),
        }
    }

    /// Whether a new line starts here with the names of an op's results, which are then no operands of the op before.
    #[inline]
    pub(crate) fn at_result_names(&self) -> bool {
        if !self.at("%") || !self.text[self.previous_end..self.position].contains(&b'\n') {
            return false;
        }
        let end = self.end_of(self.position, |byte| continues_word(byte) || b"%-:, ".contains(&byte));
        let mut names = self.text[self.position..end].split(|&byte| byte == b',');
        self.byte_at(end) == b'=' && names.all(|name| !name.trim_ascii().contains(&b' '))
    }

    /// Consumes the punctuation if it is next.
    #[inline(always)]
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.at(punctuation);
        if found {
            self.advance_to(self.position + punctuation.len());
        }
        found
    }

    /// Reads this punctuation, or fails.
    #[inline(always)]
    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.missing(punctuation)) }
    }

    #[cold]
    fn missing(&self, punctuation: &str) -> Error {
        self.expected(format_args!("`{punctuation}`"))
    }

    /// The next bare word, which is empty if there is none.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        if starts_word(self.peek()) { self.rest_of_word() } else { &[] }
    }

    #[inline]
    fn rest_of_word(&self) -> &'a [u8] {
        let end = scan::find(self.text, self.position, |bytes| !(bytes.alphanumeric() | bytes.any_of(b"_$.")));
        &self.text[self.position..end]
    }

    /// Consumes a token that was just looked at.
    #[inline]
    pub fn consume(&mut self, token: &[u8]) {
        self.advance_to(self.position + token.len());
    }

    /// A bare identifier.
    pub fn word(&mut self) -> Result<&'a [u8]> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.error(format_args!("expected a keyword, but found {}", self.describe_next())));
        }
        self.consume(word);
        Ok(word)
    }

    /// Whether this keyword comes next.
    #[inline(always)]
    pub fn at_keyword(&self, keyword: &str) -> bool {
        Some(&self.peek()) == keyword.as_bytes().first()
            && self.at(keyword)
            && !continues_word(self.byte_at(self.position + keyword.len()))
    }

    /// Reads this keyword if it comes next.
    #[inline(always)]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        let found = self.at_keyword(keyword);
        if found {
            self.consume(keyword.as_bytes());
        }
        found
    }

    /// Reads this keyword, or fails.
    pub fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) {
            return Ok(());
        }
        Err(self.error(format_args!("expected `{keyword}`, but found {}", self.describe_next())))
    }

    /// What follows the sigil at the current position: digits alone, or a word that may hold `-`.
    #[inline]
    pub(super) fn peek_suffix(&self) -> Result<&'a [u8]> {
        let (start, end) = (self.position + 1, self.end_of_suffix(self.position + 1));
        if end == start {
            return Err(self.error(format_args!("expected a name after `{}`", self.peek() as char)));
        }
        Ok(&self.text[start..end])
    }

    #[inline(always)]
    pub(super) fn end_of_suffix(&self, start: usize) -> usize {
        match self.byte_at(start) {
            b'0'..=b'9' => scan::find(self.text, start, |bytes| !bytes.between(b'0', b'9')),
            _ => scan::find(self.text, start, |bytes| !(bytes.alphanumeric() | bytes.any_of(b"_$.-"))),
        }
    }

    #[inline]
    pub(super) fn suffix(&mut self) -> Result<&'a [u8]> {
        let suffix = self.peek_suffix()?;
        self.advance_to(self.position + 1 + suffix.len());
        Ok(suffix)
    }

    /// Whether a number comes next.
    #[inline]
    pub fn at_number(&self) -> bool {
        self.peek().is_ascii_digit() || (self.peek() == b'-' && !self.at("->"))
    }

    #[inline]
    pub(super) fn number(&mut self) -> Result<Number<'a>> {
        let (loc, is_negative) = (self.loc(), self.at_number() && self.eat("-"));
        let mut start = self.position;
        let digits_from = |position| self.end_of(position, |byte| byte.is_ascii_digit());
        let mut end = digits_from(start);
        if end == start {
            return Err(self.expected("a number"));
        }
        let is_hex = self.byte_at(end) == b'x' && self.at("0x") && self.byte_at(start + 2).is_ascii_hexdigit();
        let is_float = self.byte_at(end) == b'.';
        if is_hex {
            start += 2;
            end = self.end_of(start, |byte| byte.is_ascii_hexdigit());
        } else if is_float {
            end = digits_from(end + 1);
            let exponent = end + 1 + usize::from(matches!(self.byte_at(end + 1), b'+' | b'-'));
            if matches!(self.byte_at(end), b'e' | b'E') && self.byte_at(exponent).is_ascii_digit() {
                end = digits_from(exponent);
            }
        }
        self.advance_to(end);
        Ok(Number { digits: &self.text[start..end], is_negative, is_hex, is_float, loc })
    }

    /// An integer literal that fits in `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let number = self.number()?;
        crate::ensure!(!number.is_float, at number.loc, "expected an integer, but found a float");
        let value = number.magnitude().map(|magnitude| i128::from(magnitude) * if number.is_negative { -1 } else { 1 });
        value
            .and_then(|value| T::try_from(value).ok())
            .ok_or_else(|| Error::new("this integer is out of range").at(number.loc))
    }

    /// The end of the string literal that starts at `start`, and whether it holds an escape.
    pub(super) fn scan_string(&self, start: usize) -> Result<(usize, bool)> {
        let (mut position, mut has_escape) = (start + 1, false);
        loop {
            position = scan::find(self.text, position, |bytes| bytes.any_of(b"\"\\\n"));
            match self.byte_at(position) {
                b'"' => return Ok((position + 1, has_escape)),
                b'\\' => (position, has_escape) = (position + 2, true),
                _ => break,
            }
        }
        Err(Error::new("this string is not closed on its line").at(Loc::at(start)))
    }

    /// A string literal, with its escapes resolved.
    pub fn string_bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.position + 1;
        let (end, has_escape) = self.scan_string(self.position)?;
        self.advance_to(end);
        let mut rest = &self.text[start..end - 1];
        if !has_escape {
            return Ok(rest.into());
        }
        let mut bytes = Vec::with_capacity(rest.len());
        while let Some(length) = memchr::memchr(b'\\', rest) {
            bytes.extend_from_slice(&rest[..length]);
            let hex = |index: usize| (*rest.get(length + index)? as char).to_digit(16);
            let (byte, size) = match (rest[length + 1], hex(1), hex(2)) {
                (byte @ (b'"' | b'\\'), ..) => (byte, 2),
                (b'n', ..) => (b'\n', 2),
                (b't', ..) => (b'\t', 2),
                (_, Some(high), Some(low)) => ((high << 4 | low) as u8, 3),
                _ => {
                    crate::bail!(at Loc::at(end - 1 - rest.len() + length), r#"an escape is `\"`, `\\`, `\n`, `\t` or two hex digits"#)
                }
            };
            bytes.push(byte);
            rest = &rest[length + size..];
        }
        bytes.extend_from_slice(rest);
        Ok(bytes.into())
    }

    /// A quoted string.
    pub fn string(&mut self) -> Result<Name> {
        Ok(self.ctx.name(self.string_bytes()?))
    }

    /// A bare identifier or a quoted string.
    pub fn word_or_string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() == b'"' { self.string_bytes() } else { self.word().map(Cow::from) }
    }

    /// `@name` or `@"name"`.
    pub fn symbol_name(&mut self) -> Result<Name> {
        let first = self.byte_at(self.position + 1);
        if self.peek() != b'@' || !(starts_word(first) || first == b'"') {
            return Err(
                self.error(format_args!("expected a symbol such as `@name`, but found {}", self.describe_next()))
            );
        }
        self.position += 1;
        Ok(self.ctx.name(self.word_or_string()?))
    }

    /// One or more items with commas between.
    #[inline]
    pub fn separated(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            item(self)?;
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Any number of items with commas between, within `open` and `close`.
    #[inline]
    pub fn delimited(&mut self, open: &str, close: &str, item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect(open)?;
        if !self.at(close) {
            self.separated(item)?;
        }
        self.expect(close)
    }

    /// As [`Parser::delimited`], collecting what each item gives.
    pub fn list<T, C: Default + Extend<T>>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<C> {
        let mut items = C::default();
        self.delimited(open, close, |p| item(p).map(|item| items.extend([item])))?;
        Ok(items)
    }

    /// Reads something within `open` and `close`.
    #[inline]
    pub fn enclosed<T>(&mut self, open: &str, close: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(open)?;
        let inner = read(self)?;
        self.expect(close).map(|()| inner)
    }

    pub(super) fn describe_next(&self) -> String {
        let start = self.position;
        let has_tail = is(WORD, self.peek()) || b"%^#!@".contains(&self.peek());
        match self.text.get(start) {
            None => "the end of the file".into(),
            Some(b'"') => "a string".into(),
            Some(byte) if !byte.is_ascii_graphic() => format!("the byte 0x{byte:02X}"),
            _ => {
                let end = if has_tail { self.end_of(start + 1, continues_word).min(start + 60) } else { start + 1 };
                format!("`{}`", String::from_utf8_lossy(&self.text[start..end]))
            }
        }
    }
}
