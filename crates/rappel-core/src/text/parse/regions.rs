//! Regions, blocks and their arguments.

use super::shortcuts::ReadAhead;
use super::{Parser, Seen, Use};
use crate::declare::{OpDef, Trait};
use crate::diagnostic::{Error, Result};
use crate::ir::{Attr, Block, HashMap, Loc, OpState, Region, Type, Values};
use crate::{bail, ensure};

/// An argument of a region that the op's own syntax names, such as a loop's counter.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Argument<'a> {
    /// The name is empty in the signature of a function that has no body.
    pub name: Use<'a>,
    pub ty: Type,
    pub attrs: Option<Attr>,
    pub location: Option<Attr>,
}

impl<'a> Argument<'a> {
    /// An argument with no attributes and no location.
    pub fn new(name: Use<'a>, ty: Type) -> Self {
        Self { name, ty, attrs: None, location: None }
    }
}

/// The blocks of the innermost region, and where each was first named.
pub(super) type BlockNames<'a> = HashMap<crate::word::Word<'a>, (Block, Loc)>;

impl<'a> Parser<'a> {
    /// `%name`, with a location if one follows. Its type may be set later.
    pub fn untyped_argument(&mut self, ty: Type) -> Result<Argument<'a>> {
        Ok(Argument { name: self.new_name()?, ty, attrs: None, location: self.trailing_location()? })
    }

    /// `%name: type`, with attributes if they are allowed and a location if one follows.
    pub fn argument(&mut self, allows_attrs: bool) -> Result<Argument<'a>> {
        let (name, ty) = (self.new_name()?, self.colon_type()?);
        let attrs = if allows_attrs && self.at("{") { Some(self.attr()?) } else { None };
        Ok(Argument { name, ty, attrs, location: self.trailing_location()? })
    }

    #[inline]
    pub(super) fn new_name(&mut self) -> Result<Use<'a>> {
        if self.peek() != b'%' {
            return Err(self.expected("a name such as `%x`"));
        }
        Ok(Use { loc: self.loc(), name: self.suffix()?, number: 0 })
    }

    /// A region of the op being read, in its custom syntax. An implicit terminator is added if it was left out.
    pub fn region(&mut self, state: &OpState, arguments: &[Argument<'a>]) -> Result<Region> {
        let region = self.bare_region(state.def, arguments)?;
        if state.def.terminator.is_some() || state.def.traits.has(Trait::SingleBlock) {
            let block = self.body.last_block(region).unwrap_or_else(|| self.body.new_block());
            if self.body.region_of(block).is_none() {
                self.body.append_block(region, block);
            }
            let is_ended =
                self.body.last_op(block).is_some_and(|last| self.body.def(last).traits.has(Trait::Terminator));
            if let (Some(terminator), false) = (state.def.terminator, is_ended) {
                let terminator = self.body.create(&OpState::new(terminator(), state.loc));
                self.body.append(block, terminator);
            }
        }
        Ok(region)
    }

    /// A region of an op of kind `owner`, as it is written.
    pub fn bare_region(&mut self, owner: &'static OpDef, arguments: &[Argument<'a>]) -> Result<Region> {
        self.expect("{")?;
        let region = self.body.new_region();
        let is_isolated = owner.traits.has(Trait::Function);
        let (mark, outer_blocks) = (self.scopes.enter(is_isolated), std::mem::take(&mut self.blocks));
        let outer_dialect = std::mem::replace(&mut self.default_dialect, owner.default_dialect);
        self.enclosing.push(owner.name);
        self.nested(|p| p.region_contents(region, arguments, owner.traits.has(Trait::SymbolTable)))?;
        self.enclosing.pop();
        self.default_dialect = outer_dialect;
        self.scopes.leave(mark, is_isolated);
        self.check_blocks_are_defined()?;
        self.blocks = outer_blocks;
        Ok(region)
    }

    pub(super) fn check_blocks_are_defined(&self) -> Result<()> {
        let undefined = self.blocks.iter().filter(|(_, (block, _))| self.body.region_of(*block).is_none());
        match undefined.min_by_key(|(_, (_, loc))| loc.offset()) {
            Some((name, &(_, loc))) => bail!(at loc, "there is no block `^{}` in this region", name.0.escape_ascii()),
            None => Ok(()),
        }
    }

    fn region_contents(&mut self, region: Region, arguments: &[Argument<'a>], is_table: bool) -> Result<()> {
        let are_named = arguments.first().is_some_and(|first| !first.name.name.is_empty());
        ensure!(!(are_named && self.at("^")), at self.loc(), "the first block cannot have a label, since its arguments are named above");
        if are_named || !(self.at("^") || self.at("}")) {
            let entry = self.body.new_block();
            self.body.append_block(region, entry);
            arguments.iter().filter(|_| are_named).try_for_each(|&argument| self.add_argument(entry, argument))?;
            self.block_contents(entry, is_table)?;
        }
        while !self.eat("}") {
            let block = self.block_label(region)?;
            self.block_contents(block, is_table)?;
        }
        Ok(())
    }

    fn add_argument(&mut self, block: Block, argument: Argument<'a>) -> Result<()> {
        let value = self.body.add_argument(block, argument.ty, argument.name.loc.spelled_as(argument.location));
        self.define(argument.name, value, 1)
    }

    fn block_contents(&mut self, block: Block, is_table: bool) -> Result<()> {
        // Only the file's first op can be its module. Reading far ahead in each of many modules would be quadratic.
        let is_first_op = self.body.op_count() == 0;
        let mut ahead = (self.may_guess && is_first_op && self.is_among_items()).then(ReadAhead::default);
        while !matches!(self.peek(), b'^' | b'}') {
            match &mut ahead {
                Some(ahead) => self.items(block, ahead)?,
                None if is_table => self.item(block)?,
                None => self.operation(block)?,
            }
        }
        Ok(())
    }

    fn block_label(&mut self, region: Region) -> Result<Block> {
        let (loc, block) = (self.loc(), self.successor()?);
        if self.body.region_of(block).is_some() {
            return Err(Error::new("this region has a block of this name already").at(loc));
        }
        self.body.append_block(region, block);
        if let (Some(hooks), Some(start)) = (self.hooks, loc.offset()) {
            hooks.witness(Seen::Label(&self.text[start + 1..self.previous_end], block));
        }
        if self.at("(") {
            self.delimited("(", ")", |p| p.argument(false).and_then(|argument| p.add_argument(block, argument)))?;
        }
        self.expect(":").map(|()| block)
    }

    /// `^name`
    pub fn successor(&mut self) -> Result<Block> {
        if self.peek() != b'^' {
            return Err(self.expected("a block such as `^bb1`"));
        }
        let (loc, name) = (self.loc(), self.suffix()?);
        Ok(self.named_block(name, loc))
    }

    pub(super) fn named_block(&mut self, name: &'a [u8], loc: Loc) -> Block {
        self.blocks.entry(crate::word::Word(name)).or_insert_with(|| (self.body.new_block(), loc)).0
    }

    /// `^name` or `^name(%a, %b : type, type)`.
    pub fn successor_with_operands(&mut self) -> Result<(Block, Values)> {
        let block = self.successor()?;
        Ok((block, if self.at("(") { self.enclosed("(", ")", Self::typed_values)? } else { Values::new() }))
    }
}
