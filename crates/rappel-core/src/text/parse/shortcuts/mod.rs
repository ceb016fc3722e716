//! The parser's shortcuts for speed. None changes what a file means.
//!
//! Some rest on guesses, and a wrong guess ends in a syntax error. Such an error counts only once a reading
//! [without guesses](super::Order::Checking) has met it too.

mod ahead;
mod alias_shares;
mod repeats;
mod skip;
mod templates;

pub(super) use ahead::ReadAhead;
pub(super) use repeats::Spellings;
pub(crate) use skip::Skipped;
pub(super) use templates::{Lookup, TemplateTables, Templates};
