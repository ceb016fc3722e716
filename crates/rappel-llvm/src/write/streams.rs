//! Large constants, which other threads escape while one thread writes.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, OnceLock};

use super::escape;

const CHUNK: usize = 64 << 10;
/// How many chunks may wait to be written.
const AHEAD: usize = 12;

struct Chunk<'a> {
    bytes: &'a [u8],
    text: OnceLock<Vec<u8>>,
}

impl Chunk<'_> {
    /// The first thread to ask does the work.
    fn text(&self) -> &[u8] {
        self.text.get_or_init(|| {
            let mut text = Vec::with_capacity(3 * self.bytes.len());
            escape(self.bytes, &mut text);
            text
        })
    }
}

pub(super) struct Streams<'a, 'scope> {
    scope: &'a rayon::Scope<'scope>,
    constants: std::slice::Iter<'scope, &'scope [u8]>,
    /// The chunks of all constants: those that were offered to other threads, and then the rest.
    offered: VecDeque<Arc<Chunk<'scope>>>,
    rest: Box<dyn Iterator<Item = &'scope [u8]> + 'scope>,
}

impl<'a, 'scope> Streams<'a, 'scope> {
    pub fn new(scope: &'a rayon::Scope<'scope>, constants: &'scope [&'scope [u8]]) -> Self {
        let rest = Box::new(constants.iter().flat_map(|bytes| bytes.chunks(CHUNK)));
        Self { scope, constants: constants.iter(), offered: VecDeque::new(), rest }
    }

    /// Gives `write` the text of the next constant, in pieces.
    pub fn next_constant(&mut self, mut write: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        for _ in 0..self.constants.next().map_or(0, |bytes| bytes.len().div_ceil(CHUNK)) {
            for bytes in self.rest.by_ref().take(AHEAD - self.offered.len()) {
                let chunk = Arc::new(Chunk { bytes, text: OnceLock::new() });
                let unless_written = Arc::downgrade(&chunk);
                self.scope.spawn(move |_| _ = unless_written.upgrade().inspect(|chunk| _ = chunk.text()));
                self.offered.push_back(chunk);
            }
            self.offered.pop_front().map_or(Ok(()), |chunk| write(chunk.text()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_constant_gets_its_own_text_in_order() {
        let bytes: Vec<u8> = (0..(AHEAD + 2) * CHUNK + 1).map(|index| (index % 251) as u8).collect();
        let constants = [&bytes[..], &[], &bytes[5..9], &bytes[1..=CHUNK]];
        rayon::in_place_scope(|scope| {
            let mut streams = Streams::new(scope, &constants);
            for constant in constants {
                let (mut text, mut expected) = (Vec::new(), Vec::new());
                streams.next_constant(|piece| io::Write::write_all(&mut text, piece)).unwrap();
                escape(constant, &mut expected);
                assert!(text == expected);
            }
        });
    }
}
