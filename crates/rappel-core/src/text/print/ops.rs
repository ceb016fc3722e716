//! Ops, regions, blocks and values.

use smallvec::SmallVec;

use super::names::ValueName;
use super::{Hole, Printer, Visit};
use crate::declare::{Syntax, Trait};
use crate::ir::{Attr, Block, HashMap, Loc, OpRef, Region, Type, Types, Value};

/// What to print of a region.
#[derive(Clone, Copy)]
pub struct RegionStyle {
    /// The first block's label and arguments, if it has arguments.
    pub entry_arguments: bool,
    /// The first block's terminator.
    pub terminators: bool,
    /// The first block's label, if the block is empty.
    pub empty_block: bool,
}

impl RegionStyle {
    /// With the entry's arguments and every terminator.
    pub const FULL: Self = Self { entry_arguments: true, terminators: true, empty_block: false };
}

impl<'a> Printer<'a> {
    /// The op being printed.
    #[inline]
    pub fn op(&self) -> OpRef<'a> {
        self.op.expect("only an op's syntax asks for the op")
    }

    /// The value's type. This prints nothing.
    pub fn type_of(&self, value: Value) -> Type {
        self.op().body.ty(value)
    }

    /// `%name`
    pub fn value(&mut self, value: Value) -> &mut Self {
        let member = |value: usize| match self.names.values.get(value) {
            Some(&ValueName::Member(place)) => Some(place),
            _ => None,
        };
        match member(value.index()).or(member(value.index() + 1).map(|_| 0)) {
            Some(place) => self.group_name(value.index() - place as usize).text("#").int(place),
            None => self.group_name(value.index()),
        }
    }

    fn group_name(&mut self, value: usize) -> &mut Self {
        match self.names.values[value] {
            ValueName::Number(number) | ValueName::Member(number) => self.text("%").int(number),
            ValueName::Argument(number) => self.text("%arg").int(number),
            ValueName::Text(index) => {
                self.out.text.push(b'%');
                self.out.text.extend_from_slice(self.names.texts[index as usize].as_bytes());
                self
            }
        }
    }

    /// Values with commas between.
    pub fn values(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| _ = p.value(value))
    }

    /// The types of values, with commas between.
    pub fn types_of(&mut self, values: &[Value]) -> &mut Self {
        self.separated(values, |p, &value| _ = p.ty(p.type_of(value)))
    }

    /// `^name`
    pub fn successor(&mut self, block: Block) -> &mut Self {
        if self.given.is_some() {
            return self.given_label(block);
        }
        let number = self.names.blocks[block.index()];
        self.text("^bb").int(number)
    }

    /// `^name` or `^name(%a, %b : type, type)`.
    pub fn successor_with_operands(&mut self, block: Block, operands: &[Value]) -> &mut Self {
        self.successor(block);
        if operands.is_empty() {
            self
        } else {
            self.text("(").values(operands).text(" : ").types_of(operands).text(")")
        }
    }

    /// `%name: type {attrs} loc(…)`, for an argument of `block`.
    pub fn argument(&mut self, block: Block, index: usize, attrs: Option<Attr>) -> &mut Self {
        let body = self.op().body;
        let value = body.arguments(block)[index];
        let visits = self.value(value).text(": ").ty(body.ty(value)).out.visits.len();
        // As in MLIR, these attributes use the aliases that something else has asked for, and ask for none.
        attrs.inspect(|&attrs| self.text(" ").attr(attrs).out.visits.truncate(visits));
        self.argument_location(body.argument_locs(block)[index])
    }

    /// ` loc(…)` for an argument, if locations are printed. It is spelled out, but still takes an alias.
    pub fn argument_location(&mut self, loc: Loc) -> &mut Self {
        if self.given.is_some() {
            return self.given_location(loc);
        }
        let Some(attr) = self.location_attr(loc) else { return self };
        self.out.visits.push(Visit::Alias { attr, depth: 0, deferrable: false });
        self.text(" ").spell(attr, super::attributes::Typing::Always)
    }

    fn location_attr(&self, loc: Loc) -> Option<Attr> {
        Some(loc.to_attr(self.ctx, self.source.filter(|_| self.options.locations)?))
    }

    /// ` {…}`, if the op has attributes other than `elided`. Defaults that the generic form shows count.
    pub fn attr_dict(&mut self, elided: &[&str]) -> &mut Self {
        let op = self.op();
        self.op_attrs(" ", |index| op.shown_prop(index), elided)
    }

    /// As [`Printer::attr_dict`], after the word `attributes`.
    pub fn attr_dict_with_keyword(&mut self, elided: &[&str]) -> &mut Self {
        let op = self.op();
        self.op_attrs(" attributes ", |index| op.shown_prop(index), elided)
    }

    /// `lead` and a dictionary of the op's undeclared attributes and the declared ones that `prop` gives.
    pub fn op_attrs(&mut self, lead: &str, prop: impl Fn(usize) -> Option<Attr>, elided: &[&str]) -> &mut Self {
        let op = self.op();
        let declared =
            op.def().attrs.iter().enumerate().filter_map(|(index, field)| Some((field.name.as_bytes(), prop(index)?)));
        let implied = op.def().implied_attr.filter(|_| self.options.generic).and_then(|work_out| work_out(op));
        let stored = op.discardable_attrs().iter().filter(|entry| implied.is_none_or(|own| own.name != entry.name));
        let all = declared.chain(stored.chain(&implied).map(|entry| (entry.name.bytes(op.ctx), entry.value)));
        let mut entries: SmallVec<[_; 8]> =
            all.filter(|entry| elided.iter().all(|name| name.as_bytes() != entry.0)).collect();
        entries.sort_by_key(|entry| entry.0);
        if entries.is_empty() { self } else { self.text(lead).entries(entries) }
    }

    /// `{ … }`
    pub fn region(&mut self, region: Region, style: RegionStyle) -> &mut Self {
        let (owner, body) = (self.op(), self.op().body);
        let outer_dialect = std::mem::replace(&mut self.default_dialect, owner.def().default_dialect);
        let mut predecessors = HashMap::<Block, SmallVec<[Block; 2]>>::new();
        for block in body.blocks(region) {
            body.block_successors(block).iter().for_each(|&next| predecessors.entry(next).or_default().push(block));
        }
        self.text("{");
        for (index, block) in body.blocks(region).enumerate() {
            let has_label = (style.entry_arguments && !body.arguments(block).is_empty())
                || (style.empty_block && body.first_op(block).is_none());
            if index > 0 || has_label {
                self.newline().label(block, predecessors.get(&block).map_or(&[], |blocks| blocks), index == 0);
            }
            let elided = body
                .last_op(block)
                .filter(|&last| index == 0 && !style.terminators && owner.at(last).has(Trait::Terminator));
            self.indented(|p| {
                body.ops(block).filter(|&op| Some(op) != elided).for_each(|op| _ = p.newline().operation(owner.at(op)))
            });
        }
        self.default_dialect = outer_dialect;
        self.newline().text("}")
    }

    fn label(&mut self, block: Block, predecessors: &[Block], is_entry: bool) -> &mut Self {
        let count = self.op().body.arguments(block).len();
        self.successor(block);
        if count > 0 {
            self.text("(").separated(0..count, |p, index| _ = p.argument(block, index, None)).text(")");
        }
        match predecessors.len() {
            0 if is_entry => self.text(":"),
            0 => self.text(":  // no predecessors"),
            1 => self.text(":  // pred: "),
            count => self.text(":  // ").int(count).text(" preds: "),
        };
        self.separated(predecessors, |p, &block| _ = p.successor(block))
    }

    pub(super) fn operation(&mut self, op: OpRef<'a>) -> &mut Self {
        if self.module.is_some_and(|module| module.is_stub(op.id)) || self.given.is_some() {
            self.out.visits.push(Visit::Function(op.id));
            return self.hole(Hole::Function(op.id));
        }
        let location = self.visit_location(op);
        self.result_names(op);
        self.name_and_syntax(op);
        match location {
            Some(attr) if self.options.local_scope => self.text(" ").attr(attr),
            Some(attr) if self.options.pretty_locations => {
                // It is spelled out, and has asked for its aliases already.
                let visits = self.text(" ").out.visits.len();
                self.spell(attr, super::attributes::Typing::Always).out.visits.truncate(visits);
                self
            }
            Some(attr) => self.text(" loc(").hole(Hole::Alias(attr)).text(")"),
            None => self,
        }
    }

    /// An op within another's syntax, without its results and its location. That still takes an alias.
    pub fn bare_operation(&mut self, op: OpRef<'a>) -> &mut Self {
        self.visit_location(op);
        let outer_dialect = std::mem::take(&mut self.default_dialect);
        self.name_and_syntax(op);
        self.default_dialect = outer_dialect;
        self
    }

    #[inline]
    fn visit_location(&mut self, op: OpRef) -> Option<Attr> {
        let location = self.location_attr(op.loc());
        self.out.visits.extend(location.map(|attr| Visit::Alias { attr, depth: 0, deferrable: true }));
        location
    }

    #[inline]
    pub(super) fn name_and_syntax(&mut self, op: OpRef<'a>) {
        let (outer, def) = (self.op.replace(op), op.def());
        if self.options.generic || matches!(def.syntax, Syntax::Generic) {
            self.generic_form(op);
        } else {
            let short = def
                .name
                .split_once('.')
                .filter(|&(dialect, name)| dialect == self.default_dialect && !name.contains('.'));
            self.text(short.map_or(def.name, |(_, name)| name));
            match def.syntax {
                Syntax::Custom { print, .. } => print(self),
                _ => def.format().into_iter().for_each(|format| format.print_op(self)),
            }
        }
        self.op = outer;
    }

    pub(super) fn result_names(&mut self, op: OpRef) {
        let mut results = op.body.results(op.id).peekable();
        while let Some(first) = results.next() {
            let is_member = |value: &Value| matches!(self.names.values[value.index()], ValueName::Member(_));
            let size = 1 + std::iter::from_fn(|| results.next_if(is_member)).count();
            self.group_name(first.index());
            if size > 1 {
                self.text(":").int(size);
            }
            self.text(if results.peek().is_some() { ", " } else { " = " });
        }
    }

    fn generic_form(&mut self, op: OpRef<'a>) {
        let (def, first_visit) = (op.def(), self.out.visits.len());
        self.string(op.name_bytes()).text("(").values(op.operands()).text(")");
        if !op.successors().is_empty() {
            self.text("[").separated(op.successors(), |p, &block| _ = p.successor(block)).text("]");
        }
        let mut properties = SmallVec::<[(&[u8], Attr); 8]>::new();
        if op.is_registered() {
            properties.extend(
                def.attrs
                    .iter()
                    .enumerate()
                    .filter_map(|(index, field)| Some((field.name.as_bytes(), op.shown_prop(index)?))),
            );
            if def.has_segments() {
                properties.push((b"operandSegmentSizes", self.ctx.i32_array(&op.segment_sizes())));
            }
            properties.sort_by_key(|entry| entry.0);
        }
        match op.props().get(1).copied().flatten().filter(|_| !op.is_registered()) {
            Some(foreign) => self.text(" <").without_aliases(|p| _ = p.attr(foreign)).text(">"),
            None if properties.is_empty() => self,
            None => self.text(" <").entries(properties.iter().copied()).text(">"),
        };
        let mut attr_visits = self.out.visits.split_off(first_visit);
        if !op.regions().is_empty() {
            let style = RegionStyle { empty_block: true, ..RegionStyle::FULL };
            self.text(" (").separated(op.regions(), |p, &region| _ = p.region(region, style)).text(")");
        }
        let after_regions = self.out.visits.len();
        self.op_attrs(" ", |_| None, &[]);
        let are_mixed = !attr_visits.is_empty() && self.out.visits.len() > after_regions;
        attr_visits.extend(self.out.visits.drain(after_regions..));
        self.text(" : ").function_type(&op.operand_types().collect::<Types>(), op.result_types());

        // MLIR numbers the aliases in regions first, then in types, then in all attributes sorted by name.
        if are_mixed {
            let (length, holes) = (self.out.text.len(), self.out.holes.len());
            self.attr_dict(&[]).out.text.truncate(length);
            self.out.holes.truncate(holes);
        } else {
            self.out.visits.extend(attr_visits);
        }
    }

    fn without_aliases(&mut self, print: impl FnOnce(&mut Self)) -> &mut Self {
        let was_local = std::mem::replace(&mut self.options.local_scope, true);
        print(self);
        self.options.local_scope = was_local;
        self
    }
}
