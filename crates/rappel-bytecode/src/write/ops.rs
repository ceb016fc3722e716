//! Ops, with their properties, regions and blocks.

use std::mem::take;
use std::rc::Rc;

use rappel_core::builtin::UNREGISTERED;
use rappel_core::prelude::*;

use super::{Bytes, Tables};
use crate::format::{has, section, since};
use crate::layout::{Form, Layout, SEGMENT_SIZES};
use crate::producer::CURRENT_RELEASE;

struct Writer<'a> {
    ctx: &'a Context,
    module: &'a Module,
    version: u8,
    tables: &'a mut Tables,
    out: Bytes,
    /// The number of each op's name, and its layout if its properties are stored by position.
    kinds: HashMap<&'static OpDef, (usize, Option<Rc<Layout>>)>,
    numbers: Numbers,
    /// The properties in hand.
    scratch: Bytes,
}

/// By the ids of one body.
#[derive(Default)]
struct Numbers {
    values: Vec<u32>,
    blocks: Vec<u32>,
}

impl Numbers {
    fn for_body(body: &Body) -> Self {
        Self { values: vec![0; body.value_count()], blocks: vec![0; body.block_count()] }
    }
}

pub fn encode(ctx: &Context, module: &Module, version: u8, tables: &mut Tables) -> Result<Bytes> {
    let ((out, kinds, scratch), numbers) = (default(), Numbers::for_body(&module.top));
    let mut writer = Writer { ctx, module, version, tables, out, kinds, numbers, scratch };
    writer.out.flagged(1, false);
    writer.op(module.root(ctx), 0).map(|()| writer.out)
}

impl Writer<'_> {
    /// `next_value` is the first number that the regions around the op leave free.
    fn op(&mut self, op: OpRef, next_value: u32) -> Result<()> {
        let (name, layout) = self.kind(op);
        let location = self.tables.attrs.of(op.loc().to_attr(self.ctx, &self.module.source));
        let (dictionary, properties) = match layout {
            Some(layout) => (op.body.attrs(op.id), self.properties(op, &layout)),
            None if op.is_registered() => (all_attrs(op), None),
            None => (op.body.attrs(op.id), self.foreign_properties(op)?),
        };
        let (results, operands, successors) = (op.result_types(), op.operands(), op.successors());
        let parts = [
            (has::ATTRIBUTES, dictionary.is_some()),
            (has::PROPERTIES, properties.is_some()),
            (has::RESULTS, !results.is_empty()),
            (has::OPERANDS, !operands.is_empty()),
            (has::SUCCESSORS, !successors.is_empty()),
            (has::REGIONS, !op.regions().is_empty()),
        ];
        let Self { out, tables, numbers, .. } = self;
        out.count(name).byte(parts.iter().filter(|part| part.1).map(|part| part.0).sum()).count(location);
        let dictionary = dictionary.map(|dictionary| tables.attrs.of(dictionary));
        dictionary.into_iter().chain(properties).for_each(|number| _ = out.count(number));
        list_unless_empty(out, results.iter().map(|&ty| tables.types.of(ty)));
        list_unless_empty(out, operands.iter().map(|value| numbers.values[value.index()] as usize));
        list_unless_empty(out, successors.iter().map(|block| numbers.blocks[block.index()] as usize));
        if op.regions().is_empty() { Ok(()) } else { self.regions(op, next_value) }
    }

    fn kind(&mut self, op: OpRef) -> (usize, Option<Rc<Layout>>) {
        let (ctx, def, version, names) = (self.ctx, op.def(), self.version, &mut self.tables.op_names);
        if def == &UNREGISTERED {
            return (names.of((ctx.name(op.name_bytes()), false)), None);
        }
        let new = || {
            // A tool that lacks a user's dialect cannot read properties by position, but any can read a dictionary.
            let is_upstream =
                def.dialect() == "builtin" || rappel_dialects::ALL.iter().any(|known| known.name == def.dialect());
            let has_native = def.attrs.iter().any(|field| field.codec.native.is_some());
            let layout = (version >= since::PROPERTIES && (is_upstream || has_native))
                .then(|| Rc::new(Layout::of(def.name.as_bytes(), Some(def), version, CURRENT_RELEASE)));
            (names.of((ctx.name(def.name), layout.is_some())), layout)
        };
        self.kinds.entry(def).or_insert_with(new).clone()
    }

    fn properties(&mut self, op: OpRef, layout: &Layout) -> Option<usize> {
        let (ctx, out, attrs) = (self.ctx, &mut self.scratch, &mut self.tables.attrs);
        for property in &layout.properties {
            let value = property.slot.and_then(|slot| op.shown_prop(slot));
            match property.form {
                Form::Optional | Form::Unknown | Form::Hint => {
                    out.flagged(value.map_or(0, |value| attrs.of(value)), value.is_some())
                }
                Form::Required => out.count(attrs.of(value.unwrap_or_else(|| ctx.i32_array(&op.segment_sizes())))),
                Form::Number => out.number((value.and_then(|value| value.as_int(ctx)).unwrap_or(0) as u32).into()),
                Form::Flag => out.byte(value.is_some_and(|value| value != false.into()).into()),
                Form::Sizes => {
                    let sizes = op.segment_sizes();
                    sizes.iter().fold(out.flagged(sizes.len(), false), |out, &size| out.count(size as usize))
                }
            };
        }
        (!layout.properties.is_empty()).then(|| self.number_of_properties())
    }

    fn foreign_properties(&mut self, op: OpRef) -> Result<Option<usize>> {
        let Some(properties) = op.props()[1] else { return Ok(None) };
        if self.version < since::PROPERTIES {
            return Err(
                op.error(format_args!("its properties need bytecode of version {} or later", since::PROPERTIES))
            );
        }
        self.scratch.count(self.tables.attrs.of(properties));
        Ok(Some(self.number_of_properties()))
    }

    /// Of those in hand, which it takes.
    fn number_of_properties(&mut self) -> usize {
        let (Tables { properties, property_numbers, .. }, bytes) = (&mut *self.tables, &mut self.scratch.0);
        let next = property_numbers.len();
        let number = *property_numbers.entry_ref(&bytes[..]).or_insert_with(|| {
            properties.count(bytes.len()).raw(bytes);
            next
        });
        bytes.clear();
        number
    }

    fn regions(&mut self, op: OpRef, next_value: u32) -> Result<()> {
        let is_isolated = op.has(Trait::Isolated);
        self.out.flagged(op.regions().len(), is_isolated);
        let start =
            (is_isolated && self.version >= since::NESTED_SECTIONS).then(|| self.out.start_section(section::OPS));
        op.regions()
            .iter()
            .try_for_each(|&region| self.region(op, region, if is_isolated { 0 } else { next_value }))?;
        start.inspect(|&start| self.out.end_section(start));
        Ok(())
    }

    fn region(&mut self, owner: OpRef, region: Region, first_value: u32) -> Result<()> {
        let (body, mut next_value, mut block_count) = (owner.body, first_value, 0);
        for block in body.blocks(region) {
            self.numbers.blocks[block.index()] = block_count;
            block_count += 1;
            for value in body.arguments(block).iter().copied().chain(body.ops(block).flat_map(|op| body.results(op))) {
                self.numbers.values[value.index()] = next_value;
                next_value += 1;
            }
        }
        self.out.number(block_count.into());
        if block_count > 0 {
            self.out.number((next_value - first_value).into());
        }
        for block in body.blocks(region) {
            self.block_heading(body, block);
            for id in body.ops(block) {
                if std::ptr::eq(body, &self.module.top) && self.module.is_stub(id) {
                    let (function, outer) = (self.module.whole(self.ctx, id), take(&mut self.numbers));
                    self.numbers = Numbers::for_body(function.body);
                    self.op(function, next_value)?;
                    self.numbers = outer;
                } else {
                    self.op(owner.at(id), next_value)?;
                }
            }
        }
        Ok(())
    }

    fn block_heading(&mut self, body: &Body, block: Block) {
        let arguments = body.arguments(block);
        self.out.flagged(body.ops(block).count(), !arguments.is_empty());
        if arguments.is_empty() {
            return;
        }
        self.out.count(arguments.len());
        for (&argument, loc) in arguments.iter().zip(body.argument_locs(block)) {
            let ty = self.tables.types.of(body.ty(argument));
            let location = self.tables.attrs.of(loc.to_attr(self.ctx, &self.module.source));
            let is_flagged = self.version >= since::OPTIONAL_ARGUMENT_LOCATIONS;
            if is_flagged { self.out.flagged(ty, true) } else { self.out.count(ty) }.count(location);
        }
        if self.version >= since::USE_ORDERS {
            self.out.byte(0);
        }
    }
}

#[inline]
fn list_unless_empty(out: &mut Bytes, numbers: impl ExactSizeIterator<Item = usize>) {
    if numbers.len() > 0 {
        out.count(numbers.len());
        numbers.for_each(|number| _ = out.count(number));
    }
}

/// One dictionary, with the declared attributes too. As in MLIR, a native property has no place in it.
fn all_attrs(op: OpRef) -> Option<Attr> {
    let (ctx, def) = (op.ctx, op.def());
    let declared = (0..def.attrs.len()).filter(|&slot| !Form::of(def, slot).is_native());
    let mut entries: SmallVec<[_; 8]> =
        declared.filter_map(|slot| Some(ctx.named(def.attrs[slot].name, op.shown_prop(slot)?))).collect();
    entries.extend(def.has_segments().then(|| ctx.named(SEGMENT_SIZES, ctx.i32_array(&op.segment_sizes()))));
    entries.extend_from_slice(op.discardable_attrs());
    entries.sort_by_key(|entry| entry.name.bytes(ctx));
    entries.dedup_by_key(|entry| entry.name);
    (!entries.is_empty()).then(|| ctx.dictionary(&mut entries))
}
