//! Reading by a format.

use std::ops::Range;

use smallvec::SmallVec;

use super::compile::ALL;
use super::{Element, Format, Inference, Slot};
use crate::declare::constraints::TypeRule;
use crate::declare::{Arity, AttrField, OpDef, RecordDef};
use crate::diagnostic::{Error, Result};
use crate::ir::{Attr, Block, Loc, OpState, Region, Type, filled};
use crate::text::{Parser, Use};
use crate::{bail, builtin, ensure};

/// What has been read of an op so far. A [`Directive`](super::Directive) adds to it.
pub struct Parsed<'a, 's> {
    /// The op so far.
    pub state: &'s mut OpState,
    fields: &'static [AttrField],
    uses: SmallVec<[Use<'a>; 6]>,
    types: SmallVec<[Type; 12]>,
    /// For each operand group its stretch of `uses`; then for each operand and result group its stretch of `types`.
    spans: SmallVec<[(u32, u32); 12]>,
    /// With the index of their group.
    regions: SmallVec<[(usize, Region); 2]>,
    successors: SmallVec<[(usize, Block); 2]>,
    /// Where an optional attribute was last tried in vain, and why.
    passed_over: Option<(Loc, Error)>,
}

impl<'a, 's> Parsed<'a, 's> {
    #[inline]
    fn new(state: &'s mut OpState, fields: &'static [AttrField]) -> Self {
        let spans = filled((0, 0), 2 * state.def.operands.len() + state.def.results.len());
        Self {
            state,
            fields,
            uses: SmallVec::new(),
            types: SmallVec::new(),
            spans,
            regions: SmallVec::new(),
            successors: SmallVec::new(),
            passed_over: None,
        }
    }

    #[inline]
    fn span_index(&self, slot: Slot) -> usize {
        slot.span_index(self.state.def)
    }

    #[inline]
    fn span(&self, slot: Slot) -> Range<usize> {
        let (start, end) = self.spans[self.span_index(slot)];
        start as usize..end as usize
    }

    /// Gives the slot what was appended from `start` to `end`.
    #[inline]
    fn assign(&mut self, slot: Slot, start: usize, end: usize) -> Result<()> {
        let def = self.state.def;
        let (groups, shape, of): (_, _, fn(usize) -> Slot) = match slot {
            Slot::Operands(ALL) => (def.operands, def.operand_shape, Slot::Operands),
            Slot::OperandTypes(ALL) => (def.operands, def.operand_shape, Slot::OperandTypes),
            Slot::ResultTypes(ALL) => (def.results, def.result_shape, Slot::ResultTypes),
            _ => {
                self.set_span(slot, start..end);
                return Ok(());
            }
        };
        shape.check(end - start, if let Slot::Operands(_) = slot { "operand" } else { "type" })?;
        for index in 0..groups.len() {
            let range = shape.range(index, end - start);
            self.set_span(of(index), start + range.start..start + range.end);
        }
        Ok(())
    }

    #[inline]
    fn set_span(&mut self, slot: Slot, range: Range<usize>) {
        let index = self.span_index(slot);
        self.spans[index] = (range.start as u32, range.end as u32);
    }

    /// The operands that were read for a slot.
    pub fn uses(&self, slot: Slot) -> &[Use<'a>] {
        &self.uses[self.span(slot)]
    }

    /// The types that were read for a slot.
    pub fn types(&self, slot: Slot) -> &[Type] {
        &self.types[self.span(slot)]
    }

    /// The attribute that was read for a slot.
    pub fn attr(&self, slot: Slot) -> Option<Attr> {
        if let Slot::Attr(index) = slot { self.state.props[index] } else { None }
    }

    /// Gives a slot its operands.
    pub fn set_uses(&mut self, slot: Slot, uses: &[Use<'a>]) {
        self.uses.extend_from_slice(uses);
        self.set_span(slot, self.uses.len() - uses.len()..self.uses.len());
    }

    /// Gives a slot its types.
    pub fn set_types(&mut self, slot: Slot, types: &[Type]) {
        self.types.extend_from_slice(types);
        self.set_span(slot, self.types.len() - types.len()..self.types.len());
    }

    /// Gives a slot its attribute.
    pub fn set_attr(&mut self, slot: Slot, value: Option<Attr>) {
        if let Slot::Attr(index) = slot {
            self.state.props[index] = value;
        }
    }

    /// Gives a slot one more region.
    pub fn add_region(&mut self, slot: Slot, region: Region) {
        if let Slot::Regions(index) = slot {
            self.regions.push((index, region));
        }
    }

    /// Gives a slot one more successor.
    pub fn add_successor(&mut self, slot: Slot, block: Block) {
        if let Slot::Successors(index) = slot {
            self.successors.push((index, block));
        }
    }

    pub(super) fn may_be_absent(&self, slot: Slot) -> bool {
        matches!(slot, Slot::Attr(index) if self.fields[index].may_be_absent())
    }
}

impl Slot {
    /// Its place in [`Parsed::spans`].
    #[inline]
    pub(super) fn span_index(self, def: &OpDef) -> usize {
        match self {
            Self::Operands(index) => index,
            Self::OperandTypes(index) => def.operands.len() + index,
            Self::ResultTypes(index) => 2 * def.operands.len() + index,
            _ => panic!("{self:?} of {} holds neither values nor types", def.name),
        }
    }

    #[inline]
    pub(super) fn arity(self, def: &OpDef) -> Arity {
        match self {
            Self::Operands(ALL) | Self::OperandTypes(ALL) | Self::ResultTypes(ALL) => Arity::Many,
            Self::Operands(index) | Self::OperandTypes(index) => def.operands[index].arity,
            Self::ResultTypes(index) => def.results[index].arity,
            Self::Regions(index) => def.regions[index].arity,
            Self::Successors(index) => def.successors[index].arity,
            Self::Attr(_) => Arity::One,
        }
    }
}

impl Format {
    pub(crate) fn parse_op(&self, p: &mut Parser, state: &mut OpState) -> Result<()> {
        let def = state.def;
        let mut parsed = Parsed::new(state, def.attrs);
        parsed.whole(p, &self.for_parsing)?;
        def.check_required_attrs(&parsed.state.props)?;
        for inference in &self.inferences {
            match inference.shortcut {
                Some((from, to)) => parsed.spans[to] = parsed.spans[from],
                None => parsed.infer(p, inference)?,
            }
        }
        parsed.finish(p)
    }

    pub(crate) fn parse_record(&self, p: &mut Parser, def: &RecordDef, params: &mut [Option<Attr>]) -> Result<()> {
        if self.elements.is_empty() {
            return Ok(());
        }
        let mut state = OpState::new(&builtin::UNREGISTERED, Loc::UNKNOWN);
        state.props = filled(None, params.len());
        Parsed::new(&mut state, def.params).whole(p, &self.for_parsing)?;
        for ((param, field), &slot) in params.iter_mut().zip(def.params).zip(&state.props) {
            *param = field.unless_default(p.ctx, slot);
        }
        Ok(())
    }
}

/// Reads as many items as `arity` asks for. A comma belongs to a list only if another item follows it.
#[inline]
fn repeat<'a>(
    p: &mut Parser<'a>,
    arity: Arity,
    starts: impl Fn(&Parser<'a>) -> bool,
    mut item: impl FnMut(&mut Parser<'a>) -> Result<()>,
) -> Result<()> {
    if arity != Arity::One && !starts(p) {
        return Ok(());
    }
    loop {
        item(p)?;
        let comma = p.loc();
        if arity != Arity::Many || !p.eat(",") {
            return Ok(());
        }
        if !starts(p) {
            p.rewind(comma);
            return Ok(());
        }
    }
}

impl<'a> Parsed<'a, '_> {
    /// If nothing else takes the text at which an optional attribute was tried, the fault is that attribute's.
    #[inline]
    fn whole(&mut self, p: &mut Parser<'a>, elements: &[Element]) -> Result<()> {
        let outcome = self.sequence(p, elements);
        match self.passed_over.take() {
            Some((start, error)) if p.loc() == start && (outcome.is_err() || p.at_dialect_attr()) => Err(error),
            _ => outcome,
        }
    }

    fn sequence(&mut self, p: &mut Parser<'a>, elements: &[Element]) -> Result<()> {
        for element in elements {
            match *element {
                Element::Space | Element::Newline => {}
                Element::Punctuation(text) => p.expect(text)?,
                Element::Keyword(text) => p.expect_keyword(text)?,
                Element::OneOperand(span) => {
                    self.spans[span] = (self.uses.len() as u32, self.uses.len() as u32 + 1);
                    self.uses.push(p.operand()?);
                }
                Element::OneType(span) => {
                    self.spans[span] = (self.types.len() as u32, self.types.len() as u32 + 1);
                    self.types.push(p.ty()?);
                }
                Element::Slot(slot) => self.slot(p, slot)?,
                Element::QualifiedAttr(index) => self.field(p, index, |p| p.attr())?,
                Element::Flag(index) => self.state.props[index] = Some(Attr::UNIT),
                Element::FunctionalType(inputs, results) => {
                    let (input_types, result_types) = p.function_type()?;
                    for (slot, types) in [(inputs, input_types), (results, result_types)] {
                        self.types.extend_from_slice(&types);
                        self.assign(slot, self.types.len() - types.len(), self.types.len())?;
                    }
                }
                Element::AttrDict { has_keyword: false } => p.attr_dict(self.state)?,
                Element::AttrDict { has_keyword: true } => p.attr_dict_with_keyword(self.state)?,
                Element::Custom(directive, ref slots) => (directive.parse)(p, self, slots)?,
                Element::Optional { ref then, ref otherwise, .. } => {
                    let is_absent = matches!(then[0], Element::Keyword(text) | Element::Punctuation(text) if p.peek() != text.as_bytes()[0]);
                    if (is_absent || !self.optional(p, then)?) && !otherwise.is_empty() {
                        self.sequence(p, otherwise)?;
                    }
                }
                Element::Clauses(ref clauses) => self.clauses(p, clauses)?,
                Element::Struct(ref indices) => self.named_fields(p, indices)?,
            }
        }
        Ok(())
    }

    /// Reads a group if its first element is there.
    #[inline]
    fn optional(&mut self, p: &mut Parser<'a>, elements: &[Element]) -> Result<bool> {
        let start = p.loc();
        let is_there = match elements[0] {
            Element::Punctuation(text) => p.eat(text),
            Element::Keyword(text) => p.eat_keyword(text),
            Element::Slot(Slot::Regions(_)) if !p.at("{") => false,
            Element::Slot(Slot::Operands(_)) if p.at_result_names() => false,
            Element::Slot(Slot::Attr(_)) | Element::QualifiedAttr(_) if b":%),=".contains(&p.peek()) => false,
            Element::Slot(Slot::Attr(_)) | Element::QualifiedAttr(_) => match self.sequence(p, &elements[..1]) {
                Ok(()) => true,
                Err(error) => {
                    self.passed_over = Some((start, error));
                    p.rewind(start);
                    false
                }
            },
            _ => self.sequence(p, &elements[..1]).map(|()| p.loc() != start)?,
        };
        if is_there {
            self.sequence(p, &elements[1..])?;
        }
        Ok(is_there)
    }

    fn clauses(&mut self, p: &mut Parser<'a>, clauses: &[(Vec<Slot>, Vec<Element>)]) -> Result<()> {
        let mut seen = 0u64;
        'next: loop {
            for (index, (_, elements)) in clauses.iter().enumerate() {
                let loc = p.loc();
                if self.optional(p, elements)? {
                    ensure!(seen >> index & 1 == 0, at loc, "this clause is given twice");
                    seen |= 1 << index;
                    continue 'next;
                }
            }
            return Ok(());
        }
    }

    fn named_fields(&mut self, p: &mut Parser<'a>, indices: &[usize]) -> Result<()> {
        let (fields, mut next) = (self.fields, 0);
        if !p.peek_word().is_empty() {
            p.separated(|p| {
                let (loc, name) = (p.loc(), p.word()?);
                // They nearly always come in order.
                let found = (next..indices.len())
                    .chain(0..next)
                    .find(|&at| crate::word::same(fields[indices[at]].name.as_bytes(), name));
                let Some(at) = found else { bail!(at loc, "there is no parameter `{}` here", name.escape_ascii()) };
                ensure!(self.state.props[indices[at]].is_none(), at loc, "`{}` is given twice", name.escape_ascii());
                next = at + 1;
                p.expect("=")?;
                self.field(p, indices[at], fields[indices[at]].codec.parse)
            })?;
        }
        for &index in indices {
            let field = &fields[index];
            ensure!(self.state.props[index].is_some() || field.may_be_absent(), at p.loc(), "the parameter `{}` is missing", field.name);
        }
        Ok(())
    }

    #[inline]
    fn field(&mut self, p: &mut Parser<'a>, index: usize, parse: fn(&mut Parser) -> Result<Attr>) -> Result<()> {
        let (loc, value) = (p.loc(), parse(p)?);
        self.fields[index].check(p.ctx, value).map_err(|error| error.at(loc))?;
        self.state.props[index] = Some(value);
        Ok(())
    }

    #[inline]
    fn slot(&mut self, p: &mut Parser<'a>, slot: Slot) -> Result<()> {
        let arity = slot.arity(self.state.def);
        match slot {
            Slot::Attr(index) => self.field(p, index, self.fields[index].codec.parse),
            Slot::Operands(_) => {
                let start = self.uses.len();
                repeat(p, arity, Parser::at_operand, |p| p.operand().map(|operand| self.uses.push(operand)))?;
                self.assign(slot, start, self.uses.len())
            }
            Slot::OperandTypes(_) | Slot::ResultTypes(_) => {
                let start = self.types.len();
                repeat(p, arity, Parser::at_type, |p| p.ty().map(|ty| self.types.push(ty)))?;
                self.assign(slot, start, self.types.len())
            }
            Slot::Regions(_) => repeat(
                p,
                arity,
                |p| p.at("{"),
                |p| p.region(self.state, &[]).map(|region| self.add_region(slot, region)),
            ),
            Slot::Successors(_) => {
                repeat(p, arity, |p| p.at("^"), |p| p.successor().map(|block| self.add_successor(slot, block)))
            }
        }
    }

    #[inline]
    fn infer(&mut self, p: &Parser, &Inference { target, rule, .. }: &Inference) -> Result<()> {
        let (ctx, def, start) = (p.ctx, self.state.def, self.types.len());

        let count = if let Slot::OperandTypes(index) = target { self.span(Slot::Operands(index)).len() } else { 1 };
        match rule {
            TypeRule::Exactly(make) => (0..count).for_each(|_| self.types.push(make(ctx))),
            TypeRule::Derived(derivation, source) => {
                let source = Slot::types_of(source);
                let derive = |ty: Option<Type>| match ty.and_then(|ty| derivation.apply(ctx, ty)) {
                    Some(derived) => Ok(derived),
                    None => bail!("the type `{}` is not allowed here", ctx.show(ty.unwrap_or_default())),
                };
                if source.arity(def) == Arity::Many && target.arity(def) == Arity::Many {
                    self.span(source)
                        .try_for_each(|index| derive(Some(self.types[index])).map(|ty| self.types.push(ty)))?;
                } else if count > 0 {
                    let ty = match source {
                        Slot::Attr(_) => self.attr(source).and_then(|attr| attr.ty(ctx)),
                        _ => self.types(source).first().copied(),
                    };
                    let derived = derive(ty)?;
                    (0..count).for_each(|_| self.types.push(derived));
                }
            }
            TypeRule::Is(..) => {}
        }
        self.set_span(target, start..self.types.len());
        Ok(())
    }

    fn finish(&mut self, p: &mut Parser<'a>) -> Result<()> {
        let (def, state) = (self.state.def, &mut *self.state);
        let (uses, types, range) =
            (&self.uses[..], &self.types[..], |span: &(u32, u32)| span.0 as usize..span.1 as usize);
        let (use_spans, type_spans) = self.spans.split_at(def.operands.len());
        let (operand_spans, result_spans) = type_spans.split_at(def.operands.len());
        for ((group, named), typed) in def.operands.iter().zip(use_spans).zip(operand_spans) {
            if named.1 - named.0 == 1 && typed.1 - typed.0 == 1 {
                state.operands.push(p.resolve(uses[named.0 as usize], types[typed.0 as usize])?);
                continue;
            }
            let (uses, types) = (&uses[range(named)], &types[range(typed)]);
            ensure!(uses.len() == types.len(), "`{}` has {} values, but {} types", group.name, uses.len(), types.len());
            ensure!(group.arity.allows(uses.len()), "`{}` cannot be {} values", group.name, uses.len());
            for (&operand, &ty) in uses.iter().zip(types) {
                state.operands.push(p.resolve(operand, ty)?);
            }
        }
        if def.has_segments() {
            use_spans.iter().enumerate().for_each(|(index, span)| state.set_group_size(index, range(span).len()));
        }
        for (group, span) in def.results.iter().zip(result_spans) {
            let types = &types[range(span)];
            ensure!(group.arity.allows(types.len()), "`{}` cannot be {} results", group.name, types.len());
            types.iter().for_each(|&ty| state.results.push(ty));
        }
        for (index, group) in def.regions.iter().enumerate() {
            if group.arity == Arity::One && self.regions.iter().all(|region| region.0 != index) {
                self.regions.push((index, p.body_mut().new_region()));
            }
            self.state.regions.extend(self.regions.iter().filter(|region| region.0 == index).map(|region| region.1));
        }
        for index in 0..def.successors.len() {
            self.state.successors.extend(self.successors.iter().filter(|block| block.0 == index).map(|block| block.1));
        }
        if def.operand_shape.is_ambiguous() || def.result_shape.is_ambiguous() {
            self.state.check_shape()
        } else {
            Ok(())
        }
    }
}
