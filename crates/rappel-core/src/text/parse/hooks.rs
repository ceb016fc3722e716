//! Where a reader of other spellings steps into the parser.

use std::ops::Range;

use super::{Entries, Parser};
use crate::declare::{EnumDef, RecordDef};
use crate::diagnostic::Result;
use crate::ir::{Attr, Block, Context, Loc, OpState, Type};

/// A hook that gives `None` leaves the position where it was, and the parser goes on as usual.
pub trait Hooks {
    /// An op, from its name up to its location. Other ops that it needs may be appended to `block`.
    fn op(&self, p: &mut Parser, block: Block) -> Result<Option<OpState>>;
    /// Any type but the common numbers.
    fn ty(&self, p: &mut Parser) -> Result<Option<Type>>;
    /// What follows the `=` in the definition of a type's alias.
    fn aliased_type(&self, p: &mut Parser, alias: &[u8]) -> Result<Type>;
    /// Any attribute.
    fn attr(&self, p: &mut Parser) -> Result<Option<Attr>>;
    /// What follows the name of a declared type or attribute.
    fn record(&self, p: &mut Parser, def: &'static RecordDef, is_type: bool) -> Result<Option<Attr>>;
    /// A word that is no keyword of the enum.
    fn keyword(&self, def: &EnumDef, word: &[u8], loc: Loc) -> Option<u64>;
    /// A dictionary that started at `loc` and has just been read.
    fn entries(&self, ctx: &Context, loc: Loc, entries: &mut Entries) -> Result<()>;
    /// Is told how something that has just been read was spelled.
    fn witness(&self, seen: Seen);
}

/// What the text says and the IR does not keep. A range is of offsets, and may end in blanks and comments.
pub enum Seen<'a> {
    /// An op from its name on, and where its location starts or would start.
    Op(Range<usize>, usize),
    /// The definition of an alias, and its value.
    Alias(Range<usize>, Attr),
    /// The name of a block, without its `^`.
    Label(&'a [u8], Block),
    /// The number of a distinct attribute.
    Distinct(u64, Attr),
}
