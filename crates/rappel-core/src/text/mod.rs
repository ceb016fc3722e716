//! MLIR's text, in both directions.

pub mod format;
pub mod function;
mod parse;
mod print;

pub use parse::{Argument, Entries, Hooks, Order, Parser, Seen, Snippets, Use, parse_module, parse_module_with};
pub(crate) use parse::{Definitions, Skipped};
pub use print::{Excerpt, Excerpts, PrintOptions, Printer, RegionStyle, Shared, Shown, print_module};

/// Whether `text` can be written without quotes.
pub(crate) fn is_bare_identifier(text: &[u8]) -> bool {
    text.first().is_some_and(|&first| parse::starts_word(first)) && text.iter().all(|&byte| parse::continues_word(byte))
}
