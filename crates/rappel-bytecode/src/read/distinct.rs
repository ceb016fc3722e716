//! The `distinct[N]` attributes within MLIR's texts.
//!
//! MLIR numbers them anew in each text, so nothing says which are the same in two texts. Most are best taken for
//! different ones. Two sorts are taken for the same wherever the attributes that hold them have the same fields:
//!
//! - The domains of alias scopes. Two accesses do not alias if, in some domain, all scopes of one are excluded by the
//!   other. So to split a domain could make accesses independent that are not, and to join two only forgets a promise.
//! - The ids in debug information, where each variable has its own copy of its subprogram and its compile unit.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use rappel_core::prelude::*;

const OPENING: &[u8] = b"distinct[";

/// Is set in the number of what texts share, and in no other.
const SHARED: u64 = 1 << 63;

/// One `distinct[N]`.
struct Mention {
    digits: Range<usize>,
    /// The index of the innermost `<…>` around it.
    holder: usize,
}

/// One `<…>`, or the whole text.
#[derive(Default)]
struct Holder {
    /// Of its own fields, without what is nested in them and without the numbers of its ids.
    fields: DefaultHasher,
    has_several_fields: bool,
}

/// The text of an entry, with numbers that hold throughout the file. With `is_twin`, the outermost ids are its own.
pub fn renumbered(text: &[u8], entry: usize, is_twin: impl Fn() -> bool) -> Cow<'_, [u8]> {
    let (mentions, holders) = outline(text);
    if mentions.is_empty() {
        return text.into();
    }
    let is_debug_info = text.starts_with(b"#llvm.di_") || text.starts_with(b"#llvm.loop_annotation<");
    let is_shared = |holder: usize| match holder {
        1 => is_debug_info && !is_twin(),
        // An access group has nothing but its id.
        _ => (is_debug_info && holders[holder].has_several_fields) || text.starts_with(b"#llvm.alias_scope<"),
    };
    let (mut numbers, mut taken, mut ranks) = (HashMap::new(), HashSet::new(), vec![0; holders.len()]);
    let (mut renumbered, mut copied) = (Vec::new(), 0);
    for Mention { digits, holder } in mentions {
        let own = (entry as u64 + 1) << 31 | numbers.len() as u64;
        ranks[holder] += 1;
        let number = *numbers.entry(&text[digits.clone()]).or_insert_with(|| {
            let mut hasher = holders[holder].fields.clone();
            ranks[holder].hash(&mut hasher);
            // What one text tells apart stays apart.
            Some(hasher.finish() | SHARED).filter(|&shared| is_shared(holder) && taken.insert(shared)).unwrap_or(own)
        });
        renumbered.extend_from_slice(&text[copied..digits.start]);
        renumbered.extend_from_slice(number.to_string().as_bytes());
        copied = digits.end;
    }
    renumbered.extend_from_slice(&text[copied..]);
    renumbered.into()
}

/// The holders are in the order in which they open.
fn outline(text: &[u8]) -> (Vec<Mention>, Vec<Holder>) {
    if !text.windows(OPENING.len()).any(|window| window == OPENING) {
        return default();
    }
    let (mut mentions, mut holders, mut outer) = (Vec::new(), vec![Holder::default()], Vec::new());
    let (mut holder, mut at, mut is_quoted, mut is_escaped) = (0, 0, false, false);
    while let Some(&byte) = text.get(at) {
        at += 1;
        holders[holder].fields.write_u8(byte);
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        match byte {
            _ if is_quoted => {}
            b',' => holders[holder].has_several_fields = true,
            b'<' => {
                outer.push(std::mem::replace(&mut holder, holders.len()));
                holders.push(default());
            }
            b'>' => holder = outer.pop().unwrap_or(0),
            b'[' if text[..at].ends_with(OPENING) => {
                let digits = at..at + text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                at = digits.end;
                mentions.extend((!digits.is_empty()).then_some(Mention { digits, holder }));
            }
            _ => {}
        }
    }
    (mentions, holders)
}
