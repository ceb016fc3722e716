//! Printing by a format.

use super::compile::ALL;
use super::{Element, Format, Slot};
use crate::declare::{AttrField, RecordDef};
use crate::ir::{Attr, Block, Region, Types, Value};
use crate::text::{Printer, RegionStyle};

/// What a directive prints from: the slots of the op in hand.
impl<'a> Printer<'a> {
    /// The operands in a slot.
    pub fn slot_values(&self, slot: Slot) -> &'a [Value] {
        match slot {
            Slot::Operands(ALL) | Slot::OperandTypes(ALL) => self.op().operands(),
            Slot::Operands(index) | Slot::OperandTypes(index) => self.op().parts().operand_group(index),
            _ => &[],
        }
    }

    /// The types in a slot.
    pub fn slot_types(&self, slot: Slot) -> Types {
        match slot {
            Slot::ResultTypes(ALL) => self.op().result_types().into(),
            Slot::ResultTypes(index) => self.op().result_group(index).into(),
            _ => self.slot_values(slot).iter().map(|&value| self.type_of(value)).collect(),
        }
    }

    /// `None` if the attribute is absent, even where it has a default.
    pub fn slot_attr(&self, slot: Slot) -> Option<Attr> {
        if let Slot::Attr(index) = slot { self.op().props()[index] } else { None }
    }

    /// The regions in a slot.
    pub fn slot_regions(&self, slot: Slot) -> &'a [Region] {
        if let Slot::Regions(index) = slot { self.op().parts().region_group(index) } else { &[] }
    }

    /// The successors in a slot.
    pub fn slot_successors(&self, slot: Slot) -> &'a [Block] {
        if let Slot::Successors(index) = slot { self.op().parts().successor_group(index) } else { &[] }
    }
}

struct Subject<'s> {
    fields: &'static [AttrField],
    props: &'s [Option<Attr>],
    spelled_attrs: u64,
}

impl Format {
    pub(crate) fn print_op(&self, p: &mut Printer) {
        Subject { fields: p.op().def().attrs, props: p.op().props(), spelled_attrs: self.spelled_attrs }
            .sequence(p, &self.elements);
    }

    pub(crate) fn print_record(&self, p: &mut Printer, def: &RecordDef, params: &[Option<Attr>]) {
        Subject { fields: def.params, props: params, spelled_attrs: 0 }.sequence(p, &self.elements);
    }
}

impl Subject<'_> {
    fn sequence(&self, p: &mut Printer, elements: &[Element]) {
        for element in elements {
            match *element {
                Element::Punctuation(text) | Element::Keyword(text) => _ = p.text(text),
                Element::Space => _ = p.text(" "),
                Element::Newline => _ = p.newline(),
                Element::Flag(_) | Element::OneOperand(_) | Element::OneType(_) => {}
                Element::Slot(slot) => self.slot(p, slot),
                Element::QualifiedAttr(index) => self.field(p, index, |p, attr| _ = p.attr(attr)),
                Element::FunctionalType(inputs, results) => {
                    _ = p.function_type(&p.slot_types(inputs), &p.slot_types(results))
                }
                Element::AttrDict { has_keyword } => {
                    let ctx = p.ctx;
                    let unspelled = |index: usize| match self.spelled_attrs >> index & 1 {
                        0 => self.fields[index].unless_default(ctx, self.props[index]),
                        _ => None,
                    };
                    p.op_attrs(if has_keyword { " attributes " } else { " " }, unspelled, &[]);
                }
                Element::Custom(directive, ref slots) => (directive.print)(p, slots),
                Element::Optional { ref anchors, ref then, ref otherwise } => {
                    self.sequence(p, if self.has_any(p, anchors) { then } else { otherwise });
                }
                Element::Clauses(ref clauses) => {
                    for (slots, elements) in clauses {
                        if self.has_any(p, slots) {
                            self.sequence(p, elements);
                        }
                    }
                }
                Element::Struct(ref indices) => {
                    p.separated(indices.iter().filter(|&&index| self.props[index].is_some()), |p, &index| {
                        self.field(p.text(self.fields[index].name).text(" = "), index, self.fields[index].codec.print);
                    });
                }
            }
        }
    }

    fn has_any(&self, p: &Printer, slots: &[Slot]) -> bool {
        slots.iter().any(|&slot| match slot {
            Slot::Attr(index) => self.fields[index].unless_default(p.ctx, self.props[index]).is_some(),
            Slot::Operands(_) | Slot::OperandTypes(_) => !p.slot_values(slot).is_empty(),
            Slot::ResultTypes(_) => !p.slot_types(slot).is_empty(),
            Slot::Regions(_) => p.slot_regions(slot).iter().any(|&region| p.op().body.entry(region).is_some()),
            Slot::Successors(_) => !p.slot_successors(slot).is_empty(),
        })
    }

    fn field(&self, p: &mut Printer, index: usize, print: fn(&mut Printer, Attr)) {
        if let Some(value) = self.props[index].or_else(|| self.fields[index].default_value(p.ctx)) {
            print(p, value);
        }
    }

    fn slot(&self, p: &mut Printer, slot: Slot) {
        match slot {
            Slot::Attr(index) => self.field(p, index, self.fields[index].codec.print),
            Slot::Operands(_) => _ = p.values(p.slot_values(slot)),
            Slot::OperandTypes(_) | Slot::ResultTypes(_) => _ = p.types(&p.slot_types(slot)),
            Slot::Successors(_) => _ = p.separated(p.slot_successors(slot), |p, &block| _ = p.successor(block)),
            Slot::Regions(_) => {
                p.separated(p.slot_regions(slot), |p, &region| {
                    let op = p.op();
                    let is_implied = op.def().terminator.is_some()
                        && op
                            .terminator_of(region)
                            .is_some_and(|last| last.operands().is_empty() && last.discardable_attrs().is_empty());
                    p.region(region, RegionStyle { terminators: !is_implied, ..RegionStyle::FULL });
                });
            }
        }
    }
}
