//! An op together with what it takes to read it.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Attr, Block, Body, Context, Loc, Name, NamedAttr, Op, Parts, Region, Type, Value};
use crate::builtin;
use crate::declare::{Declared, OpDef, Trait, View};
use crate::diagnostic::Error;

/// An op, with all that it takes to read it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct OpRef<'a> {
    pub ctx: &'a Context,
    pub body: &'a Body,
    pub id: Op,
}

impl<'a> OpRef<'a> {
    /// Another op of the same body.
    #[inline]
    pub fn at(self, id: Op) -> Self {
        Self { id, ..self }
    }

    /// The op's declaration.
    #[inline]
    pub fn def(self) -> &'static OpDef {
        self.body.def(self.id)
    }

    /// Whether a dialect declares it.
    pub fn is_registered(self) -> bool {
        self.def() != &builtin::UNREGISTERED
    }

    /// The op's name, such as `arith.addi`.
    pub fn name_bytes(self) -> &'a [u8] {
        match self.props().first().filter(|_| !self.is_registered()) {
            Some(name) => name.and_then(Attr::as_string).unwrap_or_default().bytes(self.ctx),
            None => self.def().name.as_bytes(),
        }
    }

    /// The op's name as text.
    pub fn name(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.name_bytes())
    }

    /// Whether it has this trait.
    #[inline]
    pub fn has(self, wanted: Trait) -> bool {
        self.def().traits.has(wanted)
    }

    /// Whether it is an `O`.
    #[inline]
    pub fn is<O: Declared<'a>>(self) -> bool {
        self.def() == O::def()
    }

    /// The op as its struct, if it is an `O`.
    #[inline]
    pub fn get<O: Declared<'a>>(self) -> Option<O> {
        self.is::<O>().then(|| self.view())
    }

    /// See [`Parts::view`].
    #[inline(always)]
    pub fn view<V: View<'a>>(self) -> V {
        self.parts().view()
    }

    /// Its operands, regions and successors, by group.
    #[inline(always)]
    pub fn parts(self) -> Parts<'a> {
        self.body.parts(self.ctx, self.id)
    }

    /// Where it comes from.
    #[inline]
    pub fn loc(self) -> Loc {
        self.body.loc(self.id)
    }

    /// Its operands, of all groups.
    #[inline]
    pub fn operands(self) -> &'a [Value] {
        self.body.operands(self.id)
    }

    /// The types of its operands.
    pub fn operand_types(self) -> impl ExactSizeIterator<Item = Type> + Clone + 'a {
        self.operands().iter().map(move |&value| self.body.ty(value))
    }

    /// One of its results.
    #[inline]
    pub fn result(self, index: usize) -> Value {
        self.body.result(self.id, index)
    }

    /// The types of its results.
    #[inline]
    pub fn result_types(self) -> &'a [Type] {
        self.body.result_types(self.id)
    }

    /// The types of the result group at `index` of the declaration.
    #[inline]
    pub fn result_group(self, index: usize) -> &'a [Type] {
        let types = self.result_types();
        &types[self.def().result_shape.range(index, types.len())]
    }

    /// See [`Body::props`].
    #[inline]
    pub fn props(self) -> &'a [Option<Attr>] {
        self.body.props(self.id)
    }

    /// A declared attribute as the generic form and bytecode have it, which for some is their default.
    #[inline]
    pub fn shown_prop(self, slot: usize) -> Option<Attr> {
        let field = &self.def().attrs[slot];
        self.props()[slot].or_else(|| field.shows_default.then(|| field.default_value(self.ctx)).flatten())
    }

    /// The size of each group of operands, as in `operandSegmentSizes`.
    pub fn segment_sizes(self) -> SmallVec<[i32; 16]> {
        let parts = self.parts();
        (0..parts.def.operands.len()).map(|group| parts.operand_range(group).len() as i32).collect()
    }

    /// Its regions.
    #[inline]
    pub fn regions(self) -> &'a [Region] {
        self.body.regions(self.id)
    }

    /// The blocks that it may go to.
    #[inline]
    pub fn successors(self) -> &'a [Block] {
        self.body.successors(self.id)
    }

    /// The attributes that the op does not declare, sorted by name.
    #[inline]
    pub fn discardable_attrs(self) -> &'a [NamedAttr] {
        self.body.attrs(self.id).and_then(|attrs| attrs.as_dictionary(self.ctx)).unwrap_or_default()
    }

    /// An attribute by its name in MLIR, declared or not. A default value counts as absent.
    #[inline]
    pub fn attr(self, name: &str) -> Option<Attr> {
        match self.def().attr_index(name.as_bytes()) {
            Some(index) => self.props()[index],
            None => self.body.attrs(self.id)?.entry(self.ctx, name),
        }
    }

    /// Its `sym_name`.
    pub fn symbol_name(self) -> Option<Name> {
        self.attr("sym_name")?.as_string()
    }

    /// The op that holds this one, within this body.
    pub fn parent(self) -> Option<Self> {
        self.body.parent_op(self.id).map(|id| self.at(id))
    }

    /// The ops directly in this op's regions.
    pub fn children(self) -> impl Iterator<Item = Self> + 'a {
        let blocks = self.regions().iter().flat_map(move |&region| self.body.blocks(region));
        blocks.flat_map(move |block| self.body.ops(block)).map(move |id| self.at(id))
    }

    /// The op of this body that gives `value`.
    pub fn definition_of(self, value: Value) -> Option<Self> {
        self.body.defining_op(value).map(|id| self.at(id))
    }

    /// The op of this body in whose own region `value` is defined.
    pub fn holder_of(self, value: Value) -> Option<Self> {
        Some(self.at(self.body.owner_of(self.body.region_of(self.body.defining_block(value)?)?)?))
    }

    /// The last op of a region's last block.
    pub fn terminator_of(self, region: Region) -> Option<Self> {
        self.body.last_op(self.body.last_block(region)?).map(|id| self.at(id))
    }

    /// What a [`Trait::ConstantLike`] op gives: its first attribute.
    #[inline]
    pub fn constant_value(self) -> Option<Attr> {
        if self.has(Trait::ConstantLike) { *self.props().first()? } else { None }
    }

    /// Puts an error that has no place yet at this op, under its name.
    #[cold]
    pub fn blame(self, error: Error) -> Error {
        if error.loc().offset().is_some() { error } else { error.about(self.name()).at(self.loc()) }
    }

    /// An error at this op.
    #[cold]
    pub fn error(self, message: impl std::fmt::Display) -> Error {
        self.blame(Error::new(message))
    }
}
