//! The parts of an op, on their way into a body or out of one.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Attr, Block, Body, Context, Loc, NamedAttr, Region, Type, Value};
use crate::declare::{Declared, OpDef, View};
use crate::diagnostic::{Error, Result};
use crate::{bail, ensure};

/// Everything that makes an op. Fill it with [`OpState::of`], or field by field.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct OpState {
    pub def: &'static OpDef,
    pub loc: Loc,
    pub operands: super::Values,
    pub results: SmallVec<[Type; 4]>,
    /// See [`Body::props`]. An attribute that has its default value may be `None`.
    pub props: SmallVec<[Option<Attr>; 24]>,
    /// The dictionary of attributes that the op does not declare.
    pub attrs: Option<Attr>,
    pub regions: SmallVec<[Region; 4]>,
    pub successors: SmallVec<[Block; 4]>,
}

/// `smallvec![item; count]`, without a loop or a call where it fits on the stack.
#[inline(always)]
pub(crate) fn filled<T: Copy, const N: usize>(item: T, count: usize) -> SmallVec<[T; N]> {
    if count <= N { SmallVec::from_buf_and_len([item; N], count) } else { smallvec![item; count] }
}

/// `SmallVec::from_slice`, which calls `memcpy` even for the one or two items that are usual.
#[inline(always)]
pub(super) fn copied<T: Copy, const N: usize>(items: &[T]) -> SmallVec<[T; N]> {
    let mut copy = SmallVec::new();
    match *items {
        [] => {}
        [only] => copy.push(only),
        [first, second] => {
            copy.push(first);
            copy.push(second);
        }
        _ => return SmallVec::from_slice(items),
    }
    copy
}

impl OpState {
    /// An op of this kind that has nothing yet.
    #[inline(always)]
    pub fn new(def: &'static OpDef, loc: Loc) -> Self {
        Self {
            def,
            loc,
            operands: SmallVec::new(),
            results: SmallVec::new(),
            props: filled(None, def.prop_count()),
            attrs: None,
            regions: SmallVec::new(),
            successors: SmallVec::new(),
        }
    }

    /// A declared op, as yet without results.
    #[inline]
    pub fn of<'a, O: Declared<'a>>(ctx: &Context, op: O, loc: Loc) -> Self {
        let mut state = Self::new(O::def(), loc);
        op.write(ctx, &mut state);
        state
    }

    /// Takes the operands, attributes, regions and successors from `op`. Attributes that `op` leaves absent, or
    /// at their default, keep what an attribute dictionary gave them.
    #[inline]
    pub fn fill<'a>(&mut self, ctx: &Context, op: impl Declared<'a>) {
        op.write(ctx, self);
    }

    /// Appends the operands of the group at `index` of the declaration.
    #[inline(always)]
    pub fn push_group(&mut self, index: usize, values: &[Value]) {
        for &value in values {
            self.operands.push(value);
        }
        self.set_group_size(index, values.len());
    }

    /// Notes how many operands the group at `index` has, if the op keeps such sizes.
    #[inline]
    pub fn set_group_size(&mut self, index: usize, size: usize) {
        if let Some(slot) = self.props.get_mut(self.def.attrs.len() + index) {
            *slot = Some(Attr::small_int(Type::I32, size as i32));
        }
    }

    /// The operands, regions and successors, by group.
    pub fn parts<'a>(&'a self, ctx: &'a Context) -> Parts<'a> {
        Parts::new(ctx, self.def, &self.operands, &self.props, &self.regions, &self.successors)
    }

    /// A declared attribute, by its name in MLIR.
    pub fn prop(&self, name: &str) -> Option<Attr> {
        self.props[self.def.attr_index(name.as_bytes())?]
    }

    /// Sets an attribute by its name in MLIR, declared or not.
    pub fn set_attr(&mut self, ctx: &Context, name: &str, value: Attr) -> Result<()> {
        self.add_attrs(ctx, &[ctx.named(name, value)])
    }

    /// Puts the attributes that the op declares in their slots, and the others in its dictionary.
    #[inline]
    pub fn add_attrs(&mut self, ctx: &Context, entries: &[NamedAttr]) -> Result<()> {
        if entries.is_empty() { Ok(()) } else { self.sort_out_attrs(ctx, entries) }
    }

    fn sort_out_attrs(&mut self, ctx: &Context, entries: &[NamedAttr]) -> Result<()> {
        let mut others = SmallVec::<[NamedAttr; 8]>::new();
        for &entry in entries {
            let field = self.def.attr_index(entry.name.bytes(ctx)).map(|index| &self.def.attrs[index]);
            if field.is_some_and(|field| field.codec.native.is_some()) || !self.set_prop(ctx, entry)? {
                others.push(entry);
            }
        }
        if !others.is_empty() {
            others.extend_from_slice(self.attrs.and_then(|old| old.as_dictionary(ctx)).unwrap_or_default());
            others.sort_by_key(|entry| entry.name.bytes(ctx));
            others.dedup_by_key(|entry| entry.name);
            self.attrs = Some(ctx.dictionary(&mut others));
        }
        Ok(())
    }

    /// Returns false if the op declares no such attribute.
    pub fn set_prop(&mut self, ctx: &Context, NamedAttr { name, value }: NamedAttr) -> Result<bool> {
        let (def, name) = (self.def, name.bytes(ctx));
        if let Some(index) = def.attr_index(name) {
            let value = def.attrs[index].codec.native.map_or(value, |convert| convert(ctx, value));
            def.attrs[index].check(ctx, value).map_err(|error| error.about(def.name))?;
            self.props[index] = Some(value);
        } else if def.has_segments() && matches!(name, b"operandSegmentSizes" | b"operand_segment_sizes") {
            let is_valid =
                |sizes: &&[i32]| sizes.len() == def.operands.len() && sizes.iter().all(|s| (0..1 << 26).contains(s));
            let Some(sizes) = value.as_i32_array(ctx).filter(is_valid) else {
                bail!("{}: `operandSegmentSizes` must be an `array<i32>` of {} sizes", def.name, def.operands.len());
            };
            sizes.iter().enumerate().for_each(|(index, &size)| self.set_group_size(index, size as usize));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Gives the op the result types that its declaration implies. Returns false if it leaves one open.
    pub fn infer_results(&mut self, ctx: &Context, body: &Body) -> bool {
        let inferred = self.def.infer_results(self.parts(ctx), body);
        inferred.map(|results| self.results = results).is_some()
    }

    /// Gives the op the one result that its declaration implies.
    #[inline]
    pub fn infer_result(&mut self, ctx: &Context, body: &Body) -> Result<()> {
        self.check_operands(body).map_err(|error| error.at(self.loc))?;
        if self.infer_results(ctx, body) && self.results.len() == 1 { Ok(()) } else { Err(self.not_one_result()) }
    }

    #[cold]
    fn not_one_result(&self) -> Error {
        let advice = if self.def.results.is_empty() { "it has none, so use `effect`" } else { "give its types" };
        Error::new(format_args!("{} does not imply one result type: {advice}", self.def.name)).at(self.loc)
    }

    /// Checks an op that is about to go into `body`, and names the field that is at fault. What is left to verify
    /// cannot make a reader of the op panic.
    pub fn check(&self, ctx: &Context, body: &Body) -> Result<()> {
        let (def, parts) = (self.def, self.parts(ctx));
        self.check_shape().map_err(|error| error.about(def.name))?;
        self.check_operands(body)?;
        for (index, group) in def.regions.iter().enumerate() {
            for &region in parts.region_group(index) {
                ensure!(region.index() < body.region_count(), "{}: the region `{}` is missing", def.name, group.name);
            }
        }
        for (index, group) in def.successors.iter().enumerate() {
            let is_there = parts.successor_group(index).iter().all(|block| block.index() < body.block_count());
            ensure!(is_there, "{}: the successor `{}` is missing", def.name, group.name);
        }
        for (field, value) in def.attrs.iter().zip(&self.props) {
            value.map_or(Ok(()), |value| field.check(ctx, value)).map_err(|error| error.about(def.name))?;
        }
        Ok(())
    }

    #[inline]
    fn check_operands(&self, body: &Body) -> Result<()> {
        match self.operands.iter().position(|value| value.index() >= body.value_count()) {
            Some(position) => Err(self.missing_operand(position)),
            None => Ok(()),
        }
    }

    #[cold]
    fn missing_operand(&self, position: usize) -> Error {
        let holds =
            |&group: &usize| operand_range(self.def, &self.props, self.operands.len(), group).contains(&position);
        let name = (0..self.def.operands.len()).find(holds).map_or("", |group| self.def.operands[group].name);
        Error::new(format_args!("{}: the operand `{name}` is missing, or is a value of another module", self.def.name))
    }

    /// Checks that the op has the parts that it declares, which is what reading it as a struct relies on.
    pub fn check_shape(&self) -> Result<()> {
        let counts = [self.operands.len(), self.results.len(), self.regions.len(), self.successors.len()];
        self.def.check_shape(&self.props, counts)
    }
}

#[inline(always)]
fn operand_range(def: &OpDef, props: &[Option<Attr>], operands: usize, group: usize) -> Range<usize> {
    if def.has_segments() {
        segment(&props[def.attrs.len()..], group)
    } else {
        def.operand_shape.range(group, operands)
    }
}

#[inline]
fn segment(sizes: &[Option<Attr>], group: usize) -> Range<usize> {
    let size = |slot: &Option<Attr>| slot.map_or(0, |size| size.small_value() as usize);
    let start = sizes[..group].iter().map(size).sum();
    start..start + size(&sizes[group])
}

/// An op's parts, split into the groups that it declares.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Parts<'a> {
    pub ctx: &'a Context,
    pub def: &'static OpDef,
    pub operands: &'a [Value],
    /// See [`Body::props`].
    pub props: &'a [Option<Attr>],
    pub regions: &'a [Region],
    pub successors: &'a [Block],
}

impl<'a> Parts<'a> {
    #[inline]
    pub(super) fn new(
        ctx: &'a Context,
        def: &'static OpDef,
        operands: &'a [Value],
        props: &'a [Option<Attr>],
        regions: &'a [Region],
        successors: &'a [Block],
    ) -> Self {
        Self { ctx, def, operands, props, regions, successors }
    }

    /// Reads the parts as the struct of this op, or of another that was declared together with it.
    #[inline]
    pub fn view<V: View<'a>>(self) -> V {
        V::read(self)
    }

    /// Where the operand group at `index` lies among the operands.
    #[inline(always)]
    pub fn operand_range(&self, index: usize) -> Range<usize> {
        operand_range(self.def, self.props, self.operands.len(), index)
    }

    /// The operands of the declaration's group with this index.
    #[inline(always)]
    pub fn operand_group(&self, index: usize) -> &'a [Value] {
        &self.operands[self.operand_range(index)]
    }

    /// The regions of the declaration's group with this index.
    #[inline]
    pub fn region_group(&self, index: usize) -> &'a [Region] {
        &self.regions[self.def.region_shape.range(index, self.regions.len())]
    }

    /// The successors of the declaration's group with this index.
    #[inline]
    pub fn successor_group(&self, index: usize) -> &'a [Block] {
        &self.successors[self.def.successor_shape.range(index, self.successors.len())]
    }

    /// For each successor, where the operands passed to it lie. `None` if the op does not declare that, or if
    /// its sizes do not add up.
    pub fn successor_operand_ranges(&self) -> Option<SmallVec<[Range<usize>; 2]>> {
        let mut ranges = SmallVec::new();
        for (index, group) in self.def.successors.iter().enumerate() {
            let (operands, sizes) = group.operands?;
            let Range { mut start, end } = self.operand_range(operands);
            let Some(sizes) = sizes else {
                ranges.push(start..end);
                continue;
            };
            let sizes = self.props[sizes]?.as_i32_array(self.ctx)?;
            for &size in sizes {
                let next = start + usize::try_from(size).ok()?;
                ranges.push(std::mem::replace(&mut start, next)..next);
            }
            if start != end || sizes.len() != self.successor_group(index).len() {
                return None;
            }
        }
        Some(ranges).filter(|ranges| ranges.len() == self.successors.len())
    }
}
