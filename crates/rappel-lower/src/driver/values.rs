//! What has become of each value, and the conversions between its forms.

use std::hash::{Hash, Hasher};

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Lowering;
use crate::Outcome;
use crate::types::Split;

#[derive(Clone, Copy)]
pub(super) enum Mapping {
    /// A source value whose definition the walk has not reached.
    Ahead,
    /// The same, but already used. That takes a graph region or a block that nothing reaches.
    Awaited,
    /// A value of the output, with either the same type or the converted one.
    Is(Value),
    /// `lowered` is set once it has been used.
    Constant { attr: Attr, lowered: Option<Value> },
    /// A stretch of [`ValueMap::parts`].
    Parts { start: u32, count: u32 },
}

/// What identifies a value however it is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Identity {
    Value(Value),
    Constant(Attr),
}

impl Hash for Identity {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Value(value) => value.hash(hasher),
            Self::Constant(attr) => attr.hash(hasher),
        }
    }
}

#[derive(Default)]
pub(super) struct ValueMap {
    /// A value past the end was built here, and stands for itself.
    mappings: Vec<Mapping>,
    parts: Vec<Value>,
    /// By the start of its parts: a [tall](TALL) vector as one value.
    packed: HashMap<u32, Value>,
}

/// A vector of more rows than this is also kept whole, so that using it or changing one row does not cost all rows.
pub(crate) const TALL: usize = 256;

impl ValueMap {
    pub fn reset(&mut self, source_values: usize) {
        self.mappings.clear();
        self.mappings.resize(source_values, Mapping::Ahead);
        self.parts.clear();
        if !self.packed.is_empty() {
            self.packed = default();
        }
    }

    #[inline]
    pub fn get(&self, value: Value) -> Mapping {
        self.mappings.get(value.index()).copied().unwrap_or(Mapping::Is(value))
    }

    #[inline]
    pub fn set(&mut self, value: Value, mapping: Mapping) {
        while self.mappings.len() <= value.index() {
            self.mappings.push(Mapping::Is(Value::from_index(self.mappings.len())));
        }
        self.mappings[value.index()] = mapping;
    }

    #[inline]
    pub fn keep(&mut self, value: Value) {
        if let Some(mapping) = self.mappings.get_mut(value.index()) {
            *mapping = Mapping::Is(value);
        }
    }
}

impl Lowering<'_> {
    /// Gives the op's results their values, each of the result's type or of the converted one.
    pub fn replace(&mut self, values: &[Value]) -> Result<Outcome> {
        assert_eq!(
            self.body.results(self.op).len(),
            values.len(),
            "a pattern for {:?} gives one value for each result",
            self.op().def()
        );
        self.body.results(self.op).zip(values).try_for_each(|(result, &value)| self.bind(result, value))?;
        if !self.options.optimises && self.op.index() < self.source_ops {
            // Someone reading a pass's output expects to find every op there, used or not.
            for result in self.body.results(self.op) {
                let kept = match self.values.get(result) {
                    Mapping::Parts { .. } => self.parts(result)?,
                    _ => smallvec![result],
                };
                for value in kept {
                    let value =
                        if let Mapping::Is(value) = self.values.get(value) { value } else { self.value(value)? };
                    self.sweeper.spare(value);
                }
            }
        }
        Ok(Outcome::Replaced)
    }

    /// Makes `source` stand for `value`, which has its type or the converted one.
    #[inline]
    pub fn bind(&mut self, source: Value, value: Value) -> Result<()> {
        let ty = self.ty(source);
        let mapping = match self.values.get(value) {
            Mapping::Ahead | Mapping::Awaited if self.flow.is_unreachable && self.options.is_complete => {
                self.mapping_as(value, ty)?
            }
            Mapping::Ahead | Mapping::Awaited => Mapping::Is(self.source_value(value)?),
            mapping if self.ty(value) == ty => mapping,
            _ => self.mapping_as(value, ty)?,
        };
        let was_awaited = matches!(self.values.get(source), Mapping::Awaited);
        self.values.set(source, mapping);
        if was_awaited {
            let actual = self.source_value(source)?;
            self.sweeper.redirect(source, actual);
        }
        Ok(())
    }

    /// The same bits as a value of `ty`. Both types must convert to the same one, as `index` and `i64` may.
    #[inline]
    pub fn as_type(&mut self, value: Value, ty: Type) -> Result<Value> {
        if self.ty(value) == ty {
            return Ok(value);
        }
        let mapping = match self.values.get(value) {
            Mapping::Is(actual) if ty == Type::INDEX && self.ty(actual) == self.index_type() => Mapping::Is(actual),
            _ => self.mapping_as(value, ty)?,
        };
        Ok(self.stand_in(ty, mapping))
    }

    fn mapping_as(&mut self, value: Value, ty: Type) -> Result<Mapping> {
        let (ctx, converted) = (self.ctx, self.conversion(ty)?);
        debug_assert_eq!(
            self.convert(self.ty(value))?,
            converted.whole,
            "`{}` as `{}`",
            ctx.show(self.ty(value)),
            ctx.show(ty)
        );
        let parts = match self.values.get(value) {
            Mapping::Constant { attr, .. } if attr.is_integer(ctx) && ty.is_integer_or_index(ctx) => {
                return Ok(Mapping::Constant {
                    attr: ctx.big_int(ty, attr.as_big_int(ctx).unwrap_or_default()),
                    lowered: None,
                });
            }
            Mapping::Parts { count, .. }
                if count as usize == converted.part_count() && converted.part(0).0 != converted.whole =>
            {
                self.parts(value)?
            }
            _ => {
                let whole = self.value(value)?;
                if converted.expanded().is_none() {
                    return Ok(Mapping::Is(whole));
                }
                // Taken apart here, once, rather than at each use.
                (0..converted.part_count()).map(|index| self.extract_part(whole, ty, index)).collect::<Result<_>>()?
            }
        };
        let joined = self.join(ty, &parts)?;
        Ok(self.values.get(joined))
    }

    #[inline]
    pub(super) fn stand_in(&mut self, ty: Type, mapping: Mapping) -> Value {
        let value = self.body.placeholder(ty);
        self.values.set(value, mapping);
        value
    }

    /// The value with the llvm dialect's type, as one value of the output. `llvm` ops get this by themselves.
    #[inline(always)]
    pub fn value(&mut self, value: Value) -> Result<Value> {
        match self.values.get(value) {
            Mapping::Is(actual) if self.types.is_known_to_be_legal(self.ty(actual)) => Ok(actual),
            Mapping::Constant { lowered: Some(lowered), .. } => Ok(lowered),
            _ => self.make_value(value),
        }
    }

    fn make_value(&mut self, value: Value) -> Result<Value> {
        match self.values.get(value) {
            Mapping::Is(actual) => {
                let wanted = self.convert(self.ty(actual))?;
                if wanted == self.ty(actual) { Ok(actual) } else { self.cast(actual, wanted) }
            }
            Mapping::Constant { attr, .. } => {
                let lowered = self.llvm_constant(attr)?;
                // In a pass, a use may be within a foreign op, whose constants the other uses cannot see.
                if self.options.is_complete || self.body.defining_op(value) == Some(self.op) {
                    self.values.set(value, Mapping::Constant { attr, lowered: Some(lowered) });
                }
                Ok(lowered)
            }
            Mapping::Parts { start, .. } => {
                self.values.packed.get(&start).copied().map_or_else(|| self.pack(value), Ok)
            }
            Mapping::Ahead | Mapping::Awaited => {
                let wanted = self.convert(self.ty(value))?;
                let early = if self.flow.is_unreachable {
                    self.emit_as(llvm::Poison {}, wanted)?
                } else {
                    self.source_value(value)?
                };
                self.cast(early, wanted)
            }
        }
    }

    /// The value with its source type, as one value of the output.
    #[inline]
    pub fn source_value(&mut self, value: Value) -> Result<Value> {
        let ty = self.ty(value);
        let actual = match self.values.get(value) {
            Mapping::Is(actual) => actual,
            Mapping::Ahead | Mapping::Awaited if !(self.flow.is_unreachable && self.options.is_complete) => {
                self.values.set(value, Mapping::Awaited);
                value
            }
            Mapping::Constant { attr, .. } if !self.lowers(rappel_dialects::arith::Constant::DEF) => {
                self.arith_constant(attr)
            }
            _ => self.value(value)?,
        };
        ensure!(
            self.ty(actual) == ty || !self.options.is_complete,
            "this op has no lowering, and so cannot be given a `{}`",
            self.ctx.show(ty)
        );
        self.cast(actual, ty)
    }

    /// A seam between converted code and the rest. A cast of a cast goes back to where that started, if it can.
    pub(crate) fn cast(&mut self, value: Value, ty: Type) -> Result<Value> {
        let mut origin = value;
        while self.ty(origin) != ty {
            let cast = self
                .body
                .defining_op(origin)
                .filter(|&op| self.body.def(op) == UnrealizedCast::DEF && self.body.results(op).len() == 1);
            match cast.map(|op| self.body.operands(op)) {
                Some(&[input]) if input < origin => origin = input,
                _ => {
                    let mut state = OpState::of(self.ctx, UnrealizedCast { inputs: &[value] }, self.loc);
                    state.results.push(ty);
                    let op = self.body.create(&state);
                    // An affine op may need its operand to be defined at the function's top level.
                    match self.top_level_place_after(value).filter(|_| ty == Type::INDEX) {
                        Some((block, previous)) => self.body.insert_after(block, previous, op),
                        None => self.link(op),
                    }
                    return Ok(self.body.result(op, 0));
                }
            }
        }
        Ok(origin)
    }

    /// Just after the value's definition, if that is directly in the function and the position is not.
    fn top_level_place_after(&self, value: Value) -> Option<(Block, Option<Op>)> {
        let (body, top) = (&self.body, self.body.region_of(self.scope.entry?));
        let (block, definition) = (body.defining_block(value)?, body.defining_op(value));
        let can_be_followed = definition.is_none_or(|op| !body.def(op).traits.has(Trait::Terminator));
        (body.region_of(block) == top && body.region_of(self.block()) != top && can_be_followed)
            .then_some((block, definition))
    }

    /// What a value is made of: the fields of a memref's descriptor, the rows of an n-D vector in order, the two
    /// parts of a complex number, or the values of a type that converts to several. Any other is its own one part.
    pub fn parts(&mut self, value: Value) -> Result<Values> {
        if let Mapping::Parts { start, count } = self.values.get(value) {
            return Ok(Values::from_slice(&self.values.parts[start as usize..][..count as usize]));
        }
        let (ty, converted) = (self.ty(value), self.conversion(self.ty(value))?);
        if matches!(converted.split, Split::Whole) || self.constant_of(value).is_some() {
            return (0..converted.part_count()).map(|index| self.part(value, index)).collect();
        }
        let whole = self.value(value)?;
        (0..converted.part_count()).map(|index| self.extract_part(whole, ty, index)).collect()
    }

    /// One of the [parts](Lowering::parts).
    pub fn part(&mut self, value: Value, index: usize) -> Result<Value> {
        if let Mapping::Parts { start, .. } = self.values.get(value) {
            return Ok(self.values.parts[start as usize + index]);
        }
        let (ctx, ty) = (self.ctx, self.ty(value));
        match (&self.conversion(ty)?.split, self.constant_of(value).and_then(|attr| attr.as_dense(ctx))) {
            (Split::Whole, _) => Ok(value),
            (&Split::Rows { row, .. }, Some(dense)) => {
                let size = row.element_count(ctx).unwrap_or(0) as usize * dense.element_size(ctx);
                let bytes = if dense.is_splat(ctx) { dense.bytes } else { &dense.bytes[index * size..][..size] };
                Ok(self.constant(ctx.dense(row, bytes.into())))
            }
            _ => self.value(value).and_then(|whole| self.extract_part(whole, ty, index)),
        }
    }

    fn extract_part(&mut self, whole: Value, ty: Type, index: usize) -> Result<Value> {
        let converted = self.conversion(ty)?;
        if let Some(known) = converted.expanded().and_then(|fields| fields[index].known) {
            return Ok(self.index(known));
        }
        let (part, position) = converted.part(index);
        self.extract_value(whole, &position, part)
    }

    /// A value of `ty` from its [parts](Lowering::parts). Those that the type tells are taken from the type.
    pub fn join(&mut self, ty: Type, parts: &[Value]) -> Result<Value> {
        let converted = self.conversion(ty)?;
        assert_eq!(parts.len(), converted.part_count(), "the parts of `{}`", self.ctx.show(ty));
        let mut typed = Values::with_capacity(parts.len());
        for (index, &part) in parts.iter().enumerate() {
            typed.push(match &converted.split {
                Split::Whole => return self.as_type(part, ty),
                Split::Rows { row, .. } => self.as_type(part, *row)?,
                Split::Fields { fields, .. } => match fields[index].known {
                    Some(known) => self.index(known),
                    None => self.as_type(part, fields[index].ty)?,
                },
            });
        }
        let start = self.values.parts.len() as u32;
        self.values.parts.extend_from_slice(&typed);
        let joined = self.stand_in(ty, Mapping::Parts { start, count: parts.len() as u32 });
        if parts.len() > TALL && matches!(converted.split, Split::Rows { .. }) {
            let whole = self.pack(joined)?;
            self.values.packed.insert(start, whole);
        }
        Ok(joined)
    }

    /// Changes the parts of a value that was [joined](Lowering::join), and of all that were bound to it.
    pub(crate) fn take_parts_from(&mut self, joined: Value, other: Value) -> Result<()> {
        let Mapping::Parts { start, .. } = self.values.get(joined) else { unreachable!("the value was joined") };
        let parts = self.parts(other)?;
        self.values.parts[start as usize..][..parts.len()].copy_from_slice(&parts);
        Ok(())
    }

    fn pack(&mut self, value: Value) -> Result<Value> {
        let converted = self.conversion(self.ty(value))?;
        let mut whole = self.emit_as(llvm::Poison {}, converted.whole)?;
        for (index, part) in self.parts(value)?.into_iter().enumerate() {
            whole = self.insert_value(whole, &converted.part(index).1, part)?;
        }
        Ok(whole)
    }

    #[inline]
    pub(crate) fn identity(&self, value: Value) -> Identity {
        match self.values.get(value) {
            Mapping::Is(actual) => Identity::Value(actual),
            Mapping::Constant { attr, .. } => Identity::Constant(attr),
            _ => Identity::Value(value),
        }
    }
}
