//! The static description of an op.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::constraints::{Source, TypeRule};
use super::{AttrField, Effect, Meaning, Speculation, Trait, Traits};
use crate::diagnostic::Result;
use crate::ensure;
use crate::ir::{Attr, Body, Context, NamedAttr, OpRef, OpState, Parts, Type};
use crate::text::format::{Directive, Format};
use crate::text::{Parser, Printer};
use crate::verify::Verifier;

type Check = fn(&Verifier) -> Result<()>;

/// What [`ops!`](crate::ops) makes of a declaration. An op's struct has it as `DEF`.
#[non_exhaustive]
pub struct OpDef {
    /// Such as `arith.addi`.
    pub name: &'static str,
    /// The declaration's doc comment.
    pub doc: &'static str,
    /// Its groups of operands.
    pub operands: &'static [TypeGroup],
    /// Its declared attributes.
    pub attrs: &'static [AttrField],
    /// Its groups of results.
    pub results: &'static [TypeGroup],
    /// Its groups of regions.
    pub regions: &'static [Group],
    /// Its groups of successors.
    pub successors: &'static [Group],
    /// What its `traits` clause says.
    pub traits: Traits,
    /// What it does.
    pub meaning: Meaning,
    /// The ops that may hold this one directly. Empty if any may.
    pub parents: &'static [&'static str],
    /// The op that ends each region, which the custom syntax may leave out.
    pub terminator: Option<fn() -> &'static OpDef>,
    /// The dialect whose prefix may be left out directly within this op.
    pub default_dialect: &'static str,
    /// How its custom form is read and written.
    pub syntax: Syntax,
    /// The hand-written parts of its format.
    pub directives: &'static [&'static Directive],
    /// Suggests a name for the result at an index, in place of a number.
    pub result_name: Option<fn(OpRef, usize) -> Option<String>>,
    /// Suggests a name for the argument at an index of a region's first block.
    pub argument_name: Option<fn(OpRef, usize) -> &'static str>,
    /// An attribute that follows from the others. It is not stored, and only the generic form shows it.
    pub implied_attr: Option<fn(OpRef) -> Option<NamedAttr>>,
    /// Runs after the declared constraints hold, and before the ops within are checked.
    pub verify: Option<Check>,
    /// Runs after the ops within are checked.
    pub verify_regions: Option<Check>,
    /// Checks the symbols that the op refers to. Any other error in the file is reported first.
    pub verify_symbols: Option<Check>,
    /// Where each group of operands lies, unless the op [keeps their sizes](OpDef::has_segments).
    pub operand_shape: Shape,
    /// Where each group of results lies.
    pub result_shape: Shape,
    /// Where each group of regions lies.
    pub region_shape: Shape,
    /// Where each group of successors lies.
    pub successor_shape: Shape,
    prop_count: usize,
    has_no_effects: bool,
    /// A bit for each attribute that must be there.
    required_attrs: u64,
    cache: &'static OpCache,
}

/// What is worked out about an op when it is first used.
#[derive(Default)]
pub struct OpCache {
    /// 0 until it is given out.
    index: AtomicUsize,
    format: OnceLock<Box<Format>>,
}

/// How an op's custom form is read and written.
pub enum Syntax {
    /// Only the generic form.
    Generic,
    /// By a [format](crate::text::format).
    Format(&'static str),
    /// By hand.
    Custom {
        /// Reads what follows the op's name.
        parse: fn(&mut Parser, &mut OpState) -> Result<()>,
        /// Writes what `parse` reads.
        print: fn(&mut Printer),
    },
}

/// How many items a group has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arity {
    /// Exactly one.
    One,
    /// One or none.
    Optional,
    /// Any number.
    Many,
}

/// Named operands or results.
pub struct TypeGroup {
    /// As in the op's struct.
    pub name: &'static str,
    /// How many there are.
    pub arity: Arity,
    /// What their types must be.
    pub rule: TypeRule,
}

/// Named regions or successors.
pub struct Group {
    /// As in the op's struct.
    pub name: &'static str,
    /// How many there are.
    pub arity: Arity,
    /// For successors: the operand group passed to them and, if they are many, the attribute that splits it.
    pub operands: Option<(usize, Option<usize>)>,
}

/// Which groups of a list vary in size. Those that do have equal sizes.
#[derive(Clone, Copy)]
pub struct Shape {
    groups: u32,
    varying: u32,
    /// How many groups have one item.
    least: u32,
    /// How many more items the others have room for.
    spare: u32,
}

/// A struct that an op's parts can be read as. `()` suits any op.
pub trait View<'a>: Copy {
    /// The same struct with another lifetime.
    type At<'b>: View<'b>;

    /// Reads the parts of an op of this struct's declaration.
    fn read(parts: Parts<'a>) -> Self;
}

/// The struct of a declared op. It serves both to read the op and to build it.
pub trait Declared<'a>: View<'a> {
    /// The op's declaration.
    fn def() -> &'static OpDef;
    /// Adds the fields to `state`.
    fn write(self, ctx: &Context, state: &mut OpState);
}

impl<'a> View<'a> for () {
    type At<'b> = ();

    fn read(_: Parts<'a>) {}
}

impl OpCache {
    /// One that has nothing yet.
    pub const fn new() -> Self {
        Self { index: AtomicUsize::new(0), format: OnceLock::new() }
    }
}

macro_rules! shape_of {
    ($groups:expr) => {{
        let mut shape = Shape::NONE;
        while (shape.groups as usize) < $groups.len() {
            shape.push($groups[shape.groups as usize].arity);
        }
        shape
    }};
}

impl OpDef {
    /// An op with no parts. Set its fields, then call [`OpDef::finish`].
    pub const fn named(name: &'static str, cache: &'static OpCache) -> Self {
        Self {
            name,
            doc: "",
            operands: &[],
            attrs: &[],
            results: &[],
            regions: &[],
            successors: &[],
            traits: Traits::of(&[]),
            meaning: Meaning::UNKNOWN,
            parents: &[],
            terminator: None,
            default_dialect: "",
            syntax: Syntax::Generic,
            directives: &[],
            result_name: None,
            argument_name: None,
            implied_attr: None,
            verify: None,
            verify_regions: None,
            verify_symbols: None,
            operand_shape: Shape::NONE,
            result_shape: Shape::NONE,
            region_shape: Shape::NONE,
            successor_shape: Shape::NONE,
            prop_count: 0,
            has_no_effects: false,
            required_attrs: 0,
            cache,
        }
    }

    /// Works out what follows from the fields.
    pub const fn finish(mut self) -> Self {
        self.operand_shape = shape_of!(self.operands);
        self.result_shape = shape_of!(self.results);
        self.region_shape = shape_of!(self.regions);
        self.successor_shape = shape_of!(self.successors);
        let is_ambiguous = self.operand_shape.is_ambiguous() && !self.traits.has(Trait::SameVariadicSize);
        let segments = if is_ambiguous || self.traits.has(Trait::Segmented) { self.operands.len() } else { 0 };
        self.prop_count = self.attrs.len() + segments;
        let mut index = 0;
        while index < self.attrs.len() {
            self.required_attrs |= (!self.attrs[index].may_be_absent() as u64) << index;
            index += 1;
        }
        self.spell_out_traits();
        self
    }

    /// Some traits are short for clauses.
    const fn spell_out_traits(&mut self) {
        let (traits, meaning) = (self.traits, &mut self.meaning);
        if meaning.effects.is_none() && (traits.has(Trait::Pure) || traits.has(Trait::RecursiveEffects)) {
            meaning.effects = Some(&[]);
        } else if meaning.effects.is_none() && traits.has(Trait::Droppable) {
            meaning.effects = Some(&[(Effect::Read, None), (Effect::Allocate, None)]);
        }
        if traits.has(Trait::Pure) && matches!(meaning.speculation, Speculation::Never) {
            meaning.speculation = Speculation::Always;
        }
        self.has_no_effects =
            matches!(meaning.effects, Some([])) && meaning.unknown_if.is_none() && !traits.has(Trait::RecursiveEffects);
    }

    /// Whether no op of this kind has any effect. For one op, ask [`OpRef::effects`].
    #[inline]
    pub fn has_no_effects(&self) -> bool {
        self.has_no_effects
    }

    /// A small number for this kind, given out on first use. No output may depend on it.
    #[inline]
    pub fn index(&self) -> usize {
        match self.cache.index.load(Ordering::Relaxed) {
            0 => self.first_index(),
            index => index,
        }
    }

    #[cold]
    fn first_index(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let fresh = NEXT.fetch_add(1, Ordering::Relaxed);
        self.cache.index.compare_exchange(0, fresh, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(fresh)
    }

    /// The part of its name before the first dot.
    pub fn dialect(&self) -> &'static str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The length of an op's [`Body::props`].
    #[inline]
    pub fn prop_count(&self) -> usize {
        self.prop_count
    }

    /// Whether its ops keep the sizes of their operand groups, as `operandSegmentSizes`.
    #[inline]
    pub fn has_segments(&self) -> bool {
        self.prop_count > self.attrs.len()
    }

    /// As [`OpState::check_shape`], given how many operands, results, regions and successors there are.
    #[inline]
    pub fn check_shape(&self, props: &[Option<Attr>], counts: [usize; 4]) -> Result<()> {
        let [operands, results, regions, successors] = counts;
        self.check_required_attrs(props)?;
        if self.has_segments() {
            self.check_segments(&props[self.attrs.len()..], operands)?;
        } else {
            self.operand_shape.check(operands, "operand")?;
        }
        self.result_shape.check(results, "result")?;
        self.region_shape.check(regions, "region")?;
        self.successor_shape.check(successors, "successor")
    }

    fn check_segments(&self, sizes: &[Option<Attr>], count: usize) -> Result<()> {
        let mut total = 0;
        for (group, size) in self.operands.iter().zip(sizes) {
            let size = size.map_or(0, |size| size.small_value() as usize);
            ensure!(group.arity.allows(size), "`operandSegmentSizes` cannot give `{}` {size} operands", group.name);
            total += size;
        }
        ensure!(total == count, "`operandSegmentSizes` adds up to {total}, but there are {count} operands");
        Ok(())
    }

    #[inline]
    pub(crate) fn check_required_attrs(&self, props: &[Option<Attr>]) -> Result<()> {
        let mut rest = self.required_attrs;
        while rest != 0 {
            let index = rest.trailing_zeros() as usize;
            ensure!(props[index].is_some(), "the attribute `{}` is missing", self.attrs[index].name);
            rest &= rest - 1;
        }
        Ok(())
    }

    /// The slot of a declared attribute, by its name in MLIR.
    #[inline]
    pub fn attr_index(&self, name: &[u8]) -> Option<usize> {
        self.attrs.iter().position(|field| crate::word::same(field.name.as_bytes(), name))
    }

    /// Panics if the declaration's format is malformed.
    #[inline]
    pub fn format(&self) -> Option<&Format> {
        let Syntax::Format(text) = self.syntax else { return None };
        Some(self.cache.format.get_or_init(|| Box::new(Format::of_op(self, text))))
    }

    pub(crate) fn infer_results(&self, parts: Parts, body: &Body) -> Option<SmallVec<[Type; 4]>> {
        let ctx = parts.ctx;
        let operand_types = |index| parts.operand_group(index).iter().map(|&value| body.ty(value));
        let mut types = SmallVec::<[Type; 4]>::new();
        for (index, group) in self.results.iter().enumerate() {
            match group.rule {
                TypeRule::Derived(derivation, Source::Operand(source)) if group.arity == Arity::Many => {
                    operand_types(source).try_for_each(|ty| derivation.apply(ctx, ty).map(|ty| types.push(ty)))?;
                }
                _ if group.arity != Arity::One => return None,
                TypeRule::Exactly(make) => types.push(make(ctx)),
                TypeRule::Derived(derivation, source) => {
                    let source = match source {
                        Source::Operand(source) => operand_types(source).next(),
                        Source::Attr(source) => parts.props[source].and_then(|attr| attr.ty(ctx)),
                        Source::Result(source) => types.get(source).copied(),
                    };
                    types.push(derivation.apply(ctx, source?)?);
                }
                TypeRule::Is(..) => {
                    let twin =
                        self.operands.iter().position(|other| other.rule.same_as() == Some(Source::Result(index)));
                    types.push(operand_types(twin?).next()?);
                }
            }
        }
        Some(types)
    }
}

impl Shape {
    const NONE: Self = Self { groups: 0, varying: 0, least: 0, spare: 0 };

    const fn push(&mut self, arity: Arity) {
        if matches!(arity, Arity::One) {
            self.least += 1;
        } else {
            let is_unbounded = matches!(arity, Arity::Many) && (self.is_fixed() || self.spare == u32::MAX);
            self.varying |= 1 << self.groups;
            self.spare = if is_unbounded { u32::MAX } else { self.varying.count_ones() };
        }
        self.groups += 1;
    }

    #[inline]
    pub(crate) const fn is_fixed(self) -> bool {
        self.varying == 0
    }

    /// Checks that `count` items can be shared out among the groups.
    #[inline]
    pub(crate) fn check(self, count: usize, noun: &str) -> Result<()> {
        let is_within = count.wrapping_sub(self.least as usize) <= self.spare as usize;
        if is_within && self.groups <= self.least + 1 { Ok(()) } else { self.check_closely(count, noun) }
    }

    #[cold]
    fn check_closely(self, count: usize, noun: &str) -> Result<()> {
        let (least, plural) = (self.least as usize, if self.least == 1 { "" } else { "s" });
        ensure!(!self.is_fixed(), "expected {least} {noun}{plural}, but found {count}");
        ensure!(count >= least, "expected at least {least} {noun}{plural}, but found {count}");
        let (rest, varying) = (count - least, self.varying.count_ones() as usize);
        ensure!(rest <= self.spare as usize && rest.is_multiple_of(varying), "cannot have {count} {noun}s");
        Ok(())
    }

    pub(crate) const fn is_ambiguous(self) -> bool {
        self.varying.count_ones() > 1
    }

    /// Where the group at `index` lies among `total` items.
    #[inline(always)]
    pub fn range(self, index: usize, total: usize) -> Range<usize> {
        if self.varying & ((2 << index) - 1) == 0 { index..index + 1 } else { self.range_past_varying(index, total) }
    }

    #[inline]
    fn range_past_varying(self, index: usize, total: usize) -> Range<usize> {
        if self.varying == 1 << index {
            return index..total + index + 1 - self.groups as usize;
        }
        let varying = self.varying.count_ones() as usize;
        let spare = total + varying - self.groups as usize;
        let size = spare / varying;
        let before = (self.varying & ((1 << index) - 1)).count_ones() as usize;
        let start = index - before + before * size;
        start..start + if self.varying >> index & 1 == 1 { size } else { 1 }
    }
}

impl Arity {
    /// Whether a group may have this many items.
    #[inline]
    pub fn allows(self, count: usize) -> bool {
        match self {
            Self::One => count == 1,
            Self::Optional => count <= 1,
            Self::Many => true,
        }
    }
}

/// Finds a field's name while a declaration is compiled.
pub const fn position_of(names: &[&str], name: &str) -> Option<usize> {
    let mut index = 0;
    while index < names.len() {
        if names[index].as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
            return Some(index);
        }
        index += 1;
    }
    None
}
