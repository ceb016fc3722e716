//! The definitions of aliases, which all threads read where there are many.
//!
//! Threads claim lines in order, on the guess that each one that starts with `#` starts a definition. One that names an
//! alias of the lines before may be too early. The rest of its share is then left to the thread that finishes those, so
//! none waits for another.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::diagnostic::Result;
use crate::ensure;
use crate::ir::{Body, Context, Loc};
use crate::text::{Definitions, Parser};

/// How many lines a thread claims at a time.
const SHARE: usize = 48;

/// How far the threads have come.
#[derive(Default)]
struct Progress {
    unclaimed: usize,
    /// In order.
    unfinished: Vec<Share>,
    /// Where the last finished definition ends.
    end: usize,
    /// How many threads have stopped because too many shares were put off.
    idle_threads: usize,
    has_stopped: bool,
    /// Whether a line that was claimed lay within a definition.
    was_misled: bool,
}

struct Share {
    unread: Range<usize>,
    is_put_off: bool,
}

struct Shares<'a> {
    ctx: &'a Context,
    text: &'a [u8],
    definitions: &'a Definitions,
    threads: usize,
    progress: Mutex<Progress>,
}

/// The end of up to `count` lines that start with `#`, and whether they were as many.
fn end_of_lines(text: &[u8], mut position: usize, count: usize) -> (usize, bool) {
    for _ in 0..count {
        if text.get(position) != Some(&b'#') {
            return (position, false);
        }
        position = memchr::memchr(b'\n', &text[position..]).map_or(text.len(), |length| position + length + 1);
    }
    (position, true)
}

impl Shares<'_> {
    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Some lines to read, and whether all before them have been read.
    fn claim(&self) -> Option<(Range<usize>, bool)> {
        let mut progress = self.lock();
        if progress.has_stopped {
            return None;
        }
        if let Some(first) = progress.unfinished.first_mut().filter(|first| first.is_put_off) {
            first.is_put_off = false;
            return Some((first.unread.clone(), true));
        }
        if progress.unfinished.len() >= 2 * self.threads {
            progress.idle_threads += 1;
            return None;
        }
        let unread = progress.unclaimed..end_of_lines(self.text, progress.unclaimed, SHARE).0;
        (!unread.is_empty()).then(|| {
            progress.unclaimed = unread.end;
            progress.unfinished.push(Share { unread: unread.clone(), is_put_off: false });
            (unread, progress.unfinished.len() == 1)
        })
    }

    fn read_all<'s>(&'s self, scope: &rayon::Scope<'s>) {
        let mut p = Parser::new(self.ctx, self.text, self.text.len(), self.definitions, Body::default());
        while let Some((lines, is_in_turn)) = self.claim() {
            p.advance_to(lines.start);
            let is_read = p.definitions_before(lines.end);
            self.definitions.note_read(p.position - lines.start);
            let mut progress = self.lock();
            let overshoots = p.previous_end > lines.end;
            progress.was_misled |= overshoots && progress.unclaimed > lines.end;
            progress.has_stopped |= overshoots || (is_in_turn && !is_read);
            let index = progress.unfinished.partition_point(|share| share.unread.end < lines.end);
            if !is_read {
                progress.unfinished[index] = Share { unread: p.position..lines.end, is_put_off: true };
                continue;
            }
            progress.unfinished.remove(index);
            progress.end = progress.end.max(p.previous_end);
            if progress.unfinished.len() <= self.threads {
                (0..std::mem::take(&mut progress.idle_threads)).for_each(|_| scope.spawn(|scope| self.read_all(scope)));
            }
        }
    }
}

impl Parser<'_> {
    /// Reads one or more definitions. Those before `alone_until` are read by this thread alone.
    pub(in crate::text::parse) fn alias_definitions(&mut self, alone_until: &mut usize) -> Result<()> {
        if self.position >= *alone_until && self.may_guess && rayon::current_num_threads() > 1 {
            let are_many;
            (*alone_until, are_many) = end_of_lines(self.text, self.position, 4 * SHARE);
            if are_many {
                return self.definitions_in_parallel(alone_until);
            }
        }
        let start = self.position;
        self.definition().map(|()| self.definitions.note_read(self.position - start))
    }

    /// Stops at the first share that fails, which tells whether the error is real when it is read alone.
    fn definitions_in_parallel(&mut self, alone_until: &mut usize) -> Result<()> {
        let (ctx, text, definitions, start) = (self.ctx, self.text, self.definitions, self.position);
        let progress = Mutex::new(Progress { unclaimed: start, end: start, ..Progress::default() });
        let shares = Shares { ctx, text, definitions, threads: rayon::current_num_threads(), progress };
        rayon::in_place_scope(|scope| {
            (1..shares.threads).for_each(|_| scope.spawn(|scope| shares.read_all(scope)));
            shares.read_all(scope);
        });
        let progress = shares.lock();
        ensure!(!progress.was_misled, at Loc::at(start), "a definition does not end where its line does");
        self.advance_to(progress.unfinished.first().map_or(progress.end, |share| share.unread.start));
        *alone_until = progress.unclaimed;
        Ok(())
    }

    /// Whether it went well. If not, the position is at the definition that failed.
    fn definitions_before(&mut self, end: usize) -> bool {
        while self.position < end {
            let start = self.position;
            self.open_types.clear();
            if !self.at("#") || self.definition().is_err() {
                self.advance_to(start);
                return false;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::ir::{Context, Type};
    use crate::source::Source;
    use crate::text::{Order, parse_module};

    /// The numbers that `names` stand for, when `text` is read on two threads.
    fn values(text: &str, names: &[&str]) -> Option<Vec<i64>> {
        let (ctx, source) = (Context::default(), Arc::new(Source::new("", text.to_owned())));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let module = pool.install(|| parse_module(&ctx, source, Order::Skipping)).ok()?;
        let value = |name: &&str| module.definitions.aliases.get(name.as_bytes()).unwrap().value;
        assert!(names.iter().all(|name| value(name).ty(&ctx) == Some(Type::I64)));
        names.iter().map(|name| value(name).as_int(&ctx)).collect()
    }

    fn numbered(count: usize) -> String {
        (1..=count).map(|number| format!("#a{number} = {number}\n")).collect()
    }

    #[test]
    fn names_that_spell_one_number_differ() {
        // Only a long text gets lists by number.
        let text = numbered(50)
            + &" ".repeat(1 << 20)
            + "#a01 = -1\n#a = -2\n#a0 = -3\n#a999999999 = -4\n#a10000000001 = -5\n#1 = -6\n";
        let names = ["#a1", "#a01", "#a", "#a0", "#a999999999", "#a10000000001", "#1"];
        assert_eq!(values(&text, &names), Some(vec![1, -1, -2, -3, -4, -5, -6]));
    }

    #[test]
    fn each_may_name_the_one_before() {
        let chain =
            (1..1500).map(|number| format!("#s{}x{number} = #s{}x{}\n", number % 99, (number - 1) % 99, number - 1));
        assert_eq!(values(&format!("#s0x0 = 7\n{}", chain.collect::<String>()), &["#s14x1499"]), Some(vec![7]));
    }

    #[test]
    fn reading_ahead_changes_nothing() {
        let text = numbered(600) + "#b = #a600 #c = 7\n#d =\n#b\n#e = 8\n";
        assert_eq!(values(&text, &["#a512", "#a513", "#b", "#c", "#d", "#e"]), Some(vec![512, 513, 600, 7, 600, 8]));
        assert_eq!(values(&(numbered(600) + "#b = [\n" + &numbered(600)), &[]), None);
        assert_eq!(values(&(numbered(600) + "#a599 = 0\n"), &[]), None);
        assert_eq!(values(&format!("#b = #a1\n{}", numbered(600)), &[]), None);
    }
}
