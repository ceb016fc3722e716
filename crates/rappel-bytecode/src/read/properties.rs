//! An op's attributes: those that it declares, which are stored by position, and its dictionary.

use std::ops::Range;
use std::sync::OnceLock;

use rappel_core::builtin::UNREGISTERED;
use rappel_core::prelude::*;

use super::OpKind;
use super::cursor::{Cursor, damage, sound, within};
use super::entries::Entries;
use crate::dating::Reading;
use crate::format::has;
use crate::layout::{Form, Layout, Property, SEGMENT_SIZES};
use crate::producer::CURRENT_RELEASE;

/// The most groups of operands that an op has, and the most operands in one.
const MOST_GROUPS: usize = 32;
const MOST_OPERANDS: u64 = (1 << 26) - 1;

type Sizes = SmallVec<[i32; 16]>;

/// Properties as they are stored, which many ops share. Ops of different kinds may too.
pub struct PropertySet {
    place: Range<u32>,
    decoded: OnceLock<Decoded>,
}

/// What a set is to one kind of op.
struct Decoded {
    def: &'static OpDef,
    props: SmallVec<[Option<Attr>; 6]>,
    next: OnceLock<Box<Decoded>>,
}

impl PropertySet {
    pub fn at(cursor: Cursor) -> Self {
        Self { place: cursor.narrow_place(), decoded: OnceLock::new() }
    }
}

impl<'a> Entries<'a> {
    /// The slots of a registered op that has no dictionary. They are decoded only once.
    #[inline(always)]
    pub(super) fn shared_props(
        &mut self,
        cursor: &mut Cursor,
        kind: &OpKind,
        def: &'static OpDef,
    ) -> Result<&'a [Option<Attr>]> {
        let set = self.property_set(cursor)?;
        let mut decoded = match set.decoded.get() {
            Some(first) => first,
            None => self.decode_set(set, kind, def).map(|new| set.decoded.get_or_init(|| new))?,
        };
        while decoded.def != def {
            decoded = match decoded.next.get() {
                Some(next) => next,
                None => self.decode_set(set, kind, def).map(|new| decoded.next.get_or_init(|| Box::new(new)))?,
            };
        }
        Ok(&decoded.props)
    }

    #[inline(never)]
    fn decode_set(&mut self, set: &PropertySet, kind: &OpKind, def: &'static OpDef) -> Result<Decoded> {
        let mut state = OpState::new(def, Loc::UNKNOWN);
        self.properties(set, kind, &mut state)?;
        Ok(Decoded { def, props: SmallVec::from_slice(&state.props), next: OnceLock::new() })
    }

    /// An op that has nothing but its attributes. `parts` says which are there.
    #[inline(never)]
    pub(super) fn own_attrs(
        &mut self,
        cursor: &mut Cursor,
        kind: &OpKind,
        def: &'static OpDef,
        parts: u8,
    ) -> Result<OpState> {
        let mut state = OpState::new(def, Loc::UNKNOWN);
        if def == &UNREGISTERED {
            state.props[0] = Some(kind.name.into());
        }
        if parts & has::ATTRIBUTES != 0 {
            self.dictionary(cursor, &mut state)?;
        }
        if parts & has::PROPERTIES != 0 {
            self.properties(self.property_set(cursor)?, kind, &mut state)?;
        }
        Ok(state)
    }

    #[inline(always)]
    fn property_set(&self, cursor: &mut Cursor) -> Result<&'a PropertySet> {
        Ok(&self.file.properties[cursor.index(self.file.properties.len(), "set of properties")?])
    }

    /// Before there were properties, the dictionary held the declared attributes too.
    #[inline]
    fn dictionary(&mut self, cursor: &mut Cursor, state: &mut OpState) -> Result<()> {
        let (ctx, at, dictionary) = (self.ctx, cursor.at, self.attr(cursor)?);
        let Some(entries) = dictionary.as_dictionary(ctx) else {
            return Err(damage(at, format_args!("`{}` is not a dictionary", ctx.show(dictionary))));
        };
        let may_be_declared = |entry: &NamedAttr| {
            let name = entry.name.bytes(ctx);
            state.def.attr_index(name).is_some() || name.starts_with(b"operand")
        };
        if state.def != &UNREGISTERED && entries.iter().any(may_be_declared) {
            return state.add_attrs(ctx, entries);
        }
        state.attrs = (!entries.is_empty()).then_some(dictionary);
        Ok(())
    }

    fn properties(&mut self, set: &PropertySet, kind: &OpKind, state: &mut OpState) -> Result<()> {
        let mut stored = self.file.cursor(set.place.clone());
        let layout = match &kind.layouts[..] {
            _ if !kind.was_registered => return self.attr(&mut stored).and_then(|all| self.set_by_name(all, state)),
            [] => {
                let name = kind.name.bytes(self.ctx).escape_ascii();
                bail!("only its dialect can read the properties of `{name}`; have its producer write text")
            }
            [(_, only)] => only,
            _ => self.choose_layout(stored, kind)?,
        };
        if state.def == &UNREGISTERED {
            self.named(stored, layout).map(|named| state.props[1] = Some(named))
        } else {
            self.fill_slots(stored, layout, state)
        }
    }

    /// Among those in which the bytes make most sense. If they make none, one is left to say why.
    fn choose_layout<'k>(&mut self, stored: Cursor, kind: &'k OpKind) -> Result<&'k Layout> {
        let trial = |(releases, layout): &'k (_, _)| {
            let (misfits, values) = self.try_layout(stored, layout)?;
            Some((misfits, layout, Reading { releases: *releases, values }))
        };
        let trials: Vec<_> = kind.layouts.iter().filter_map(trial).collect();
        let Some(fewest) = trials.iter().map(|trial| trial.0).min() else {
            let mut rest = stored;
            let count = std::iter::from_fn(|| rest.number().ok()).count();
            let layouts = kind.layouts.iter().map(|(_, layout)| layout);
            return Ok(layouts
                .min_by_key(|layout| layout.properties.len().abs_diff(count))
                .expect("there are several"));
        };
        let best = trials.into_iter().filter(|trial| trial.0 == fewest);
        let (layouts, readings): (Vec<_>, Vec<_>) = best.map(|(_, layout, reading)| (layout, reading)).unzip();
        self.file.dating.choose(kind.name.bytes(self.ctx), &readings).map(|choice| layouts[choice])
    }

    /// How many values do not suit their fields, and all the values. One that has an old form need not suit.
    fn try_layout(&mut self, mut stored: Cursor, layout: &Layout) -> Option<(usize, SmallVec<[Attr; 8]>)> {
        let (ctx, mut misfits, mut values) = (self.ctx, 0, SmallVec::new());
        for property in &layout.properties {
            let is_zero = { stored }.number().is_ok_and(|number| number == 0);
            let Some(value) = self.property(&mut stored, property).ok()? else {
                // No writer has another way to say that it is absent.
                misfits += usize::from(!is_zero && property.form == Form::Optional);
                continue;
            };
            let field = layout.def.zip(property.slot).map(|(def, slot)| &def.attrs[slot]);
            let is_opaque = matches!(value.kind(ctx), AttrKind::Opaque { .. });
            misfits += usize::from(!is_opaque && field.is_some_and(|field| !(field.codec.accepts)(ctx, value)));
            values.extend((property.form != Form::Number || !is_zero).then_some(value));
        }
        (stored.left() == 0).then_some((misfits, values))
    }

    fn set_by_name(&mut self, properties: Attr, state: &mut OpState) -> Result<()> {
        if state.def == &UNREGISTERED {
            state.props[1] = Some(properties);
            return Ok(());
        }
        let Some(entries) = properties.as_dictionary(self.ctx) else { bail!("the properties must be a dictionary") };
        entries.iter().try_for_each(|&entry| state.set_prop(self.ctx, entry).map(drop))
    }

    #[inline]
    fn fill_slots(&mut self, mut stored: Cursor, layout: &Layout, state: &mut OpState) -> Result<()> {
        let (ctx, def) = (self.ctx, state.def);
        for property in &layout.properties {
            if property.form == Form::Sizes && def.has_segments() {
                let (at, sizes) = (stored.at, sizes(&mut stored)?);
                sound!(sizes.len() <= def.operands.len(), at, "{} has no {} groups of operands", def.name, sizes.len());
                (0..def.operands.len())
                    .for_each(|group| state.set_group_size(group, *sizes.get(group).unwrap_or(&0) as usize));
                continue;
            }
            let Some(value) = self.property(&mut stored, property)? else { continue };
            if let Some(slot) = property.slot {
                def.attrs[slot].check(ctx, value).map_err(|error| error.about(def.name))?;
                state.props[slot] = Some(value);
            } else {
                let is_known =
                    property.name == SEGMENT_SIZES && state.set_prop(ctx, ctx.named(SEGMENT_SIZES, value))?;
                ensure!(is_known, "{}: the property `{}` is not supported", def.name, property.name);
            }
        }
        stored.finish("an op's properties")
    }

    /// The properties as the generic form spells them.
    fn named(&mut self, mut stored: Cursor, layout: &Layout) -> Result<Attr> {
        let (ctx, mut entries) = (self.ctx, Vec::new());
        for property in &layout.properties {
            let value = match property.form {
                Form::Sizes => {
                    let mut sizes = sizes(&mut stored)?;
                    sizes.resize(sizes.len().max(layout.groups), 0);
                    Some(ctx.i32_array(&sizes))
                }
                _ => self.property(&mut stored, property)?,
            };
            entries.extend(value.map(|value| ctx.named(property.name, value)));
        }
        stored.finish("an op's properties").map(|()| ctx.dictionary(&mut entries))
    }

    #[inline]
    fn property(&mut self, stored: &mut Cursor, property: &Property) -> Result<Option<Attr>> {
        Ok(Some(match property.form {
            Form::Optional => return self.optional_attr(stored),
            Form::Hint => return stored.number().map(|_| None),
            Form::Unknown => {
                let is_default = self.optional_attr(stored)?.is_none_or(|value| value.as_int(self.ctx) == Some(0));
                ensure!(
                    is_default,
                    "the property `{}` came after MLIR {CURRENT_RELEASE}, and is not supported",
                    property.name
                );
                return Ok(None);
            }
            Form::Required => self.attr(stored)?,
            Form::Number => self.ctx.int(Type::I32, stored.number_of_32_bits()?.into()),
            Form::Flag if stored.byte()? != 0 => Attr::UNIT,
            Form::Flag => false.into(),
            Form::Sizes => self.ctx.i32_array(&sizes(stored)?),
        }))
    }
}

/// The sizes of the groups of operands: all in order, or those that are not zero, each with its index in its low bits.
fn sizes(stored: &mut Cursor) -> Result<Sizes> {
    let (mut sizes, (count, is_sparse)) = (Sizes::new(), stored.flagged()?);
    let index_bits = if is_sparse && count > 0 { stored.index(9, "width of an index")? } else { 0 };
    for position in 0..stored.room_for(count)? as u64 {
        let (at, number) = (stored.at, stored.number()?);
        let index = if is_sparse { number & ((1 << index_bits) - 1) } else { position };
        let (index, size) = (within(at, index, MOST_GROUPS, "group of operands")?, number >> index_bits);
        sound!(size <= MOST_OPERANDS, at, "a group cannot have {size} operands");
        sizes.resize(sizes.len().max(index + 1), 0);
        sizes[index] = size as i32;
    }
    Ok(sizes)
}
