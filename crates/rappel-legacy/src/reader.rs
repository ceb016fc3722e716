//! The parser's hooks, and what they remember between calls.

use std::cell::{Cell, RefCell};

use rappel_core::declare::EnumDef;
use rappel_core::diagnostic::advice;
use rappel_core::prelude::*;
use rappel_core::text::{Entries, Hooks, Seen};

use crate::era::{Era, Version};
use crate::rewrite::{Edit, Transcript};

#[derive(Default)]
pub struct Reader {
    pub era: Era,
    /// Whether `era` and `metadata` come from an earlier reading of the whole file.
    pub knows_the_file: bool,
    pub must_read_again: Cell<bool>,
    /// What the symbols within `llvm.metadata` stand for.
    pub metadata: RefCell<HashMap<Attr, Attr>>,
    /// The op being read, by its name in MLIR 22 if it has one.
    pub op: Cell<&'static str>,
    pub is_in_current_function: Cell<bool>,
    /// Whether that op is a function under its old name.
    pub is_old_function: Cell<bool>,
    /// Its `sym_visibility`, which was written among its attributes.
    pub visibility: Cell<Option<Attr>>,
    /// By offset, the ops that were renamed: the old name and the new one.
    pub renamed: RefCell<HashMap<usize, (String, &'static str)>>,
    /// The offsets of the `memref.assume_alignment` ops that are in custom form.
    pub promises: RefCell<HashSet<usize>>,
    /// What the last typed pointer pointed to, and the place of the token after it.
    pub last_pointee: Cell<Option<(Loc, Type)>>,
    pub alias_pointees: RefCell<HashMap<Vec<u8>, Type>>,
    /// What the parameters of the last `!llvm.func` point to.
    pub parameter_pointees: RefCell<Vec<Option<Type>>>,
    pub is_in_llvm_type: Cell<bool>,
    /// Only if the text is to be rewritten.
    pub transcript: Option<RefCell<Transcript>>,
    /// Where the hooks stand aside, so that the parser reads as it usually does.
    aside: Cell<Option<Loc>>,
}

impl Reader {
    pub fn new(stated: Option<Version>, transcribes: bool) -> Self {
        Self { era: Era::new(stated), transcript: transcribes.then(default), ..default() }
    }

    pub fn knowing_the_file(self) -> Self {
        let transcript = self.transcript.map(|_| default());
        Self { era: self.era, metadata: self.metadata, knows_the_file: true, transcript, ..default() }
    }

    /// Notes an old spelling that runs from `loc` to the parser's position, and what MLIR 22 has in its place.
    pub fn replace(&self, p: &Parser, loc: Loc, last: Version, current: impl FnOnce() -> String) {
        self.era.saw_replaceable(loc, last);
        self.edit(p, loc, || Edit::Replace(current()));
    }

    pub fn edit(&self, p: &Parser, loc: Loc, edit: impl FnOnce() -> Edit) {
        if let (Some(transcript), Some(start), Some(end)) = (&self.transcript, loc.offset(), p.loc().offset()) {
            transcript.borrow_mut().edits.insert(start, (end, edit()));
        }
    }

    /// Whether text that MLIR 22 accepts too has the meaning that it had up to `last`. `doubt` names both meanings.
    pub fn has_old_meaning(&self, last: Version, loc: Loc, doubt: &str) -> Result<bool> {
        match self.era.stated {
            Some(stated) => Ok(stated <= last),
            None if !self.knows_the_file => {
                self.must_read_again.set(true);
                Ok(false)
            }
            None if self.era.latest() <= last => Ok(true),
            None => {
                let setting = advice("--mlir-version", "`mlir_version`");
                Err(Error::new(format_args!("{doubt}; say which release wrote this file with {setting}"))
                    .at(loc)
                    .note(self.era.first_spelling().unwrap_or(loc), "this spelling is older than MLIR 22"))
            }
        }
    }

    /// Lets the parser read the next type or attribute by itself. What is within goes through the hooks again.
    pub fn as_usual<'a, T>(&self, p: &mut Parser<'a>, read: impl FnOnce(&mut Parser<'a>) -> Result<T>) -> Result<T> {
        self.aside.set(Some(p.loc()));
        read(p)
    }

    fn stands_aside(&self, p: &Parser) -> bool {
        self.aside.take() == Some(p.loc())
    }

    /// Whether the op at `loc` is written under a name that MLIR 22 lacks.
    pub fn was_renamed(&self, loc: Loc) -> bool {
        loc.offset().is_some_and(|offset| self.renamed.borrow().contains_key(&offset))
    }

    /// Makes an error about an op name it as the file does.
    pub fn respell(&self, error: Error) -> Error {
        let renamed = self.renamed.borrow();
        let Some((old, new)) = error.loc().offset().and_then(|offset| renamed.get(&offset)) else { return error };
        let Some(rest) = error.message().strip_prefix(new) else { return error };
        let respelled = Error::new(format_args!("{old}{rest}")).at(error.loc());
        error.notes().iter().fold(respelled, |error, (loc, note)| error.note(*loc, note))
    }
}

/// Of two ways to read the same text, the one that got further has the better error.
pub fn further(first: Error, second: Error) -> Error {
    if second.loc().offset() > first.loc().offset() { second } else { first }
}

impl Hooks for Reader {
    fn op(&self, p: &mut Parser, block: Block) -> Result<Option<OpState>> {
        self.read_op(p, block)
    }

    fn ty(&self, p: &mut Parser) -> Result<Option<Type>> {
        if self.stands_aside(p) { Ok(None) } else { self.old_type(p) }
    }

    fn aliased_type(&self, p: &mut Parser, alias: &[u8]) -> Result<Type> {
        self.define_alias(p, alias)
    }

    fn attr(&self, p: &mut Parser) -> Result<Option<Attr>> {
        self.old_attr(p)
    }

    fn record(&self, p: &mut Parser, def: &'static RecordDef, is_type: bool) -> Result<Option<Attr>> {
        match is_type {
            _ if self.stands_aside(p) => Ok(None),
            true => Ok(self.old_type_body(p, def)?.map(Attr::from)),
            false => self.old_attr_body(p, def),
        }
    }

    fn keyword(&self, def: &EnumDef, word: &[u8], loc: Loc) -> Option<u64> {
        self.old_keyword(def, word, loc)
    }

    fn entries(&self, ctx: &Context, loc: Loc, entries: &mut Entries) -> Result<()> {
        let written = entries.clone();
        self.upgrade_entries(ctx, loc, entries).map_err(|error| error.at(loc))?;
        self.era.reshaped.borrow_mut().extend((*entries != written).then_some(loc));
        Ok(())
    }

    fn witness(&self, seen: Seen) {
        if let Some(transcript) = &self.transcript {
            transcript.borrow_mut().add(seen);
        }
    }
}
