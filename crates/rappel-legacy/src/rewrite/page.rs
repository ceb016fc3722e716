//! The new text, and the blanks and comments that wait for its next token.

pub struct Page {
    pub text: Vec<u8>,
    gap: Vec<u8>,
    line_end: &'static [u8],
}

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn without_indent(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()..]
}

impl Page {
    /// Its new lines end as the first of `old` does.
    pub fn like(old: &[u8]) -> Self {
        let is_crlf = old.iter().position(is_break).is_some_and(|end| old[end..].starts_with(b"\r\n"));
        Self { text: Vec::with_capacity(old.len()), gap: Vec::new(), line_end: if is_crlf { b"\r\n" } else { b"\n" } }
    }

    /// A gap with a comment has a line's end too, unless it ends the file.
    pub fn has_break_waiting(&self) -> bool {
        self.gap.iter().any(is_break)
    }

    /// Adds the old text's next gap. If one is waiting, what stood between them is gone, and so is a line left empty.
    pub fn add_gap(&mut self, next: &[u8]) {
        let Some(last_break) = self.gap.iter().rposition(is_break) else { return self.gap = next.into() };
        let next = without_indent(next);
        if next.first().is_some_and(is_break) {
            self.gap.truncate(last_break - usize::from(self.gap[..=last_break].ends_with(b"\r\n")));
        }
        self.gap.extend(next);
    }

    /// Makes the next token start a line, unless it does so already.
    pub fn break_line(&mut self, indent: &[u8]) {
        if !self.has_break_waiting() {
            self.gap = [self.line_end, indent].concat();
        }
    }

    /// Writes what is waiting, and then a token.
    pub fn put(&mut self, token: &[u8]) {
        self.text.append(&mut self.gap);
        self.text.extend(token);
    }

    /// Writes a token right after the last. A line's end waits for a better place.
    pub fn attach(&mut self, token: &[u8]) {
        if !self.has_break_waiting() {
            self.gap.clear();
        }
        self.text.extend(token);
    }

    /// The blanks that start the line of the next token, as far as a line of any use is indented.
    pub fn indent(&self) -> Vec<u8> {
        const REACH: usize = 1 << 10;
        let text = if self.has_break_waiting() { &self.gap } else { &self.text };
        let near = &text[text.len().saturating_sub(REACH)..];
        let line = &near[near.iter().rposition(is_break).map_or(0, |end| end + 1)..];
        line[..line.len() - without_indent(line).len()].into()
    }
}
