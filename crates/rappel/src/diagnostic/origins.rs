//! The places in a user's own source that an op's `loc(…)` names.

use rappel_core::ir::{Attr, Context, Location, Name};

use super::{Note, Place};

/// The most places that are told of one op, and the most parts of its location that are looked at.
const MOST_PLACES: usize = 10;
const MOST_PARTS: usize = 100_000;

/// A note for each place within `location`. A callee comes before its caller.
pub fn notes(ctx: &Context, location: Attr) -> Vec<Note> {
    let (mut notes, mut pending) = (Vec::new(), vec![(location, "it comes from", None::<Name>)]);
    for _ in 0..MOST_PARTS {
        let Some((part, relation, name)) = pending.pop().filter(|_| notes.len() < MOST_PLACES) else { break };
        let mut tell = |message: String, place| notes.push(Note { message, place, excerpt: String::new() });
        match part.as_location(ctx) {
            Some(Location::File { file, line, column, .. }) => {
                let name = name.map(|name| format!(", in `{}`", printable(ctx, name))).unwrap_or_default();
                tell(format!("{relation} here{name}"), Some(Place { file: printable(ctx, file), line, column }));
            }
            Some(Location::Named { name, child: Some(child) }) => pending.push((child, relation, Some(name))),
            Some(Location::Named { name, child: None }) => tell(format!("{relation} `{}`", printable(ctx, name)), None),
            Some(Location::CallSite { callee, caller }) => {
                pending.extend([(caller, "it is called from", None), (callee, relation, name)]);
            }
            Some(Location::Fused { locations, .. }) => {
                pending.extend(locations.iter().take(MOST_PLACES).rev().map(|&part| (part, relation, name)));
            }
            _ => {}
        }
    }
    notes
}

/// A name that cannot break its line, or steer a terminal.
fn printable(ctx: &Context, name: Name) -> String {
    let show = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    name.text(ctx).chars().take(rappel_core::limits::MESSAGE_LENGTH).map(show).collect()
}
