//! An op's attributes: those that it declares, which are stored by position, and its dictionary.

use std::ops::Range;
use std::sync::OnceLock;

use rappel_core::builtin::UNREGISTERED;
use rappel_core::prelude::*;

use super::OpKind;
use super::cursor::{Cursor, damage, sound, within};
use super::entries::Entries;
use crate::format::has;
use crate::layout::{Form, Layout, Property, SEGMENT_SIZES};

/// The most groups of operands that an op has, and the most operands in one.
const MOST_GROUPS: usize = 32;
const MOST_OPERANDS: u64 = (1 << 26) - 1;

type Sizes = SmallVec<[i32; 16]>;

/// Properties as they are stored, which many ops share. Ops of different kinds may too.
pub struct PropertySet {
    place: Range<u32>,
    decoded: OnceLock<Box<Decoded>>,
}

/// What a set is to one kind of op.
struct Decoded {
    def: &'static OpDef,
    props: SmallVec<[Option<Attr>; 8]>,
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
        let mut link = &set.decoded;
        loop {
            let decoded = match link.get() {
                Some(decoded) => decoded,
                None => self.decode_set(set, kind, def).map(|decoded| link.get_or_init(|| decoded))?,
            };
            if decoded.def == def {
                return Ok(&decoded.props);
            }
            link = &decoded.next;
        }
    }

    #[inline(never)]
    fn decode_set(&mut self, set: &PropertySet, kind: &OpKind, def: &'static OpDef) -> Result<Box<Decoded>> {
        let mut state = OpState::new(def, Loc::UNKNOWN);
        self.properties(set, kind, &mut state)?;
        Ok(Box::new(Decoded { def, props: SmallVec::from_slice(&state.props), next: OnceLock::new() }))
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
        let stored = self.file.cursor(set.place.clone());
        match &kind.layouts[..] {
            [only] if state.def != &UNREGISTERED => self.fill_slots(stored, only, state),
            _ => self.unusual_properties(stored, kind, state),
        }
    }

    fn unusual_properties(&mut self, mut stored: Cursor, kind: &OpKind, state: &mut OpState) -> Result<()> {
        if !kind.was_registered {
            let properties = self.attr(&mut stored)?;
            return self.set_by_name(properties, state);
        }
        let (before, mut first_error) = (state.props.clone(), None);
        for layout in &kind.layouts {
            let outcome = match state.def == &UNREGISTERED {
                true => self.named(stored, layout).map(|named| state.props[1] = Some(named)),
                false => self.fill_slots(stored, layout, state),
            };
            let Err(error) = outcome else { return Ok(()) };
            state.props.copy_from_slice(&before);
            first_error.get_or_insert(error);
        }
        Err(first_error.unwrap_or_else(|| {
            let name = kind.name.bytes(self.ctx).escape_ascii();
            Error::new(format_args!(
                "only its dialect can read the properties of `{name}`; have its producer write text"
            ))
        }))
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
