//! The definitions of aliases, which all threads read where there are many.
//!
//! Threads claim lines in order, on the guess that each one that starts with `#` starts a definition. One that names an
//! alias of the lines before may be too early, and then waits for those.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Parser;
use super::alias_table::Alias;
use crate::diagnostic::Result;
use crate::ir::{AttrKind, Body, Loc};
use crate::{ensure, limits};

/// How many lines a thread claims at a time.
const SHARE: usize = 48;
/// The thread that is waited for may in turn be waiting for a job that the waiting one has begun.
const PATIENCE: Duration = Duration::from_millis(5);

/// How large something is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: u32,
    pub size: u64,
}

/// How far the threads have come.
struct Progress {
    unclaimed: usize,
    /// The start of each share that is claimed and not finished, in order.
    unfinished: Vec<usize>,
    /// Where the last finished definition ends.
    end: usize,
    has_stopped: bool,
    /// Whether a line that was claimed lay within a definition.
    was_misled: bool,
}

struct Shares<'a> {
    text: &'a [u8],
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

    fn claim(&self) -> Option<Range<usize>> {
        let mut progress = self.lock();
        let share = progress.unclaimed..end_of_lines(self.text, progress.unclaimed, SHARE).0;
        (!share.is_empty() && !progress.has_stopped).then(|| {
            progress.unclaimed = share.end;
            progress.unfinished.push(share.start);
            share
        })
    }

    /// Whether all before the share was finished in time.
    fn wait_for_turn(&self, share: &Range<usize>) -> bool {
        let start = Instant::now();
        while self.lock().unfinished[0] != share.start {
            if start.elapsed() > PATIENCE || self.lock().has_stopped {
                return false;
            }
            std::thread::yield_now();
        }
        true
    }

    fn read_all(&self, p: &mut Parser) {
        while let Some(share) = self.claim() {
            p.advance_to(share.start);
            let is_read =
                p.definitions_before(share.end) || (self.wait_for_turn(&share) && p.definitions_before(share.end));
            p.definitions.note_read(share.len());
            let mut progress = self.lock();
            let overshoots = p.previous_end > share.end;
            progress.was_misled |= overshoots && progress.unclaimed > share.end;
            progress.has_stopped |= overshoots || !is_read;
            if is_read {
                progress.unfinished.retain(|&start| start != share.start);
                progress.end = progress.end.max(p.previous_end);
            }
        }
    }
}

impl Parser<'_> {
    /// Reads one or more definitions. Those before `alone_until` are read by this thread alone.
    pub(super) fn alias_definitions(&mut self, alone_until: &mut usize) -> Result<()> {
        if self.position >= *alone_until && self.skipped.is_some() && rayon::current_num_threads() > 1 {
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
        let progress =
            Progress { unclaimed: start, unfinished: Vec::new(), end: start, has_stopped: false, was_misled: false };
        let shares = Shares { text, progress: Mutex::new(progress) };
        let read = || shares.read_all(&mut Parser::new(ctx, text, start, definitions, Body::default()));
        rayon::in_place_scope(|scope| {
            (1..rayon::current_num_threads()).for_each(|_| scope.spawn(|_| read()));
            read();
        });
        let progress = shares.lock();
        ensure!(!progress.was_misled, at Loc::at(start), "a definition does not end where its line does");
        self.advance_to(progress.unfinished.first().copied().unwrap_or(progress.end));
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

    /// Reading one again does no harm.
    fn definition(&mut self) -> Result<()> {
        let (ctx, loc, start) = (self.ctx, self.loc(), self.position);
        let name = &self.text[start..start + 1 + self.suffix()?.len()];
        ensure!(!name.contains(&b'.'), at loc, "an alias cannot have a `.` in its name: that is for dialects");
        self.expect("=")?;
        // What is recalled is not measured.
        (self.extent, self.may_recall) = (Extent::default(), false);
        let value = match (name[0], self.hooks) {
            (b'!', Some(hooks)) => hooks.aliased_type(self, name)?.into(),
            (b'!', None) => self.ty()?.into(),
            _ => self.attr()?,
        };
        self.may_recall = self.hooks.is_none();
        let kind = value.kind(ctx);
        let is_location = matches!(kind, AttrKind::Location(_));
        // These are printed and exported once, however often they are used.
        let is_shared = is_location || matches!(kind, AttrKind::Record { def, .. } if def.alias.is_some());
        let Extent { depth, size } = if is_shared { Extent::default() } else { self.extent };
        let (shown, limit) = (name.escape_ascii(), limits::ALIAS_EXPANSION);
        ensure!(size <= limit, at loc, "`{shown}` expands to more than {limit} types and attributes, which is the limit");
        let alias = Alias { value, offset: start as u32, size: size as u32, depth: depth as u16, is_location };
        ensure!(self.definitions.aliases.insert(name, alias).offset == alias.offset, at loc, "`{shown}` is defined twice");
        Ok(())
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
