//! From a format's text to its elements. A malformed format is a bug in a declaration, so it panics.

use super::{Directive, Element, Format, Inference, SYMBOL, Slot};
use crate::declare::constraints::{Derivation, Source, TypeRule};
use crate::declare::{Arity, AttrField, OpDef, RecordDef, Trait};

struct Compiler<'d> {
    name: &'static str,
    op: Option<&'d OpDef>,
    attrs: &'static [AttrField],
    rest: &'static str,
    used: Vec<Slot>,
    /// Spacing is settled here, by what precedes an element in the format.
    wants_space: bool,
    after_punctuation: bool,
}

impl Format {
    pub(crate) fn of_op(def: &OpDef, text: &'static str) -> Self {
        let mut compiler = Compiler::new(def.name, Some(def), def.attrs, text);
        let elements = compiler.whole();
        let spelled_attrs = (0..def.attrs.len())
            .filter(|&index| compiler.used.contains(&Slot::Attr(index)))
            .map(|index| 1 << index)
            .sum();
        Self {
            for_parsing: for_parsing(&elements, Some(def)),
            elements,
            inferences: plan_inferences(def, compiler.used),
            spelled_attrs,
        }
    }

    pub(crate) fn of_record(def: &RecordDef, text: &'static str) -> Self {
        let spelled = &def.params[..def.params.len() - usize::from(def.traits.has(Trait::Typed))];
        let elements = Compiler::new(def.name, None, spelled, text).whole();
        Self { for_parsing: for_parsing(&elements, None), elements, inferences: Vec::new(), spelled_attrs: 0 }
    }
}

fn for_parsing(elements: &[Element], op: Option<&OpDef>) -> Vec<Element> {
    let single = |slot: Slot| op.filter(|def| slot.arity(def) == Arity::One).map(|def| slot.span_index(def));
    let simplify = |element: &Element| match *element {
        Element::Space | Element::Newline => None,
        Element::Slot(slot @ Slot::Operands(_)) => Some(single(slot).map_or(Element::Slot(slot), Element::OneOperand)),
        Element::Slot(slot @ (Slot::OperandTypes(_) | Slot::ResultTypes(_))) => {
            Some(single(slot).map_or(Element::Slot(slot), Element::OneType))
        }
        Element::Optional { ref then, ref otherwise, .. } => Some(Element::Optional {
            anchors: Vec::new(),
            then: for_parsing(then, op),
            otherwise: for_parsing(otherwise, op),
        }),
        Element::Clauses(ref clauses) => {
            Some(Element::Clauses(clauses.iter().map(|clause| (Vec::new(), for_parsing(&clause.1, op))).collect()))
        }
        _ => Some(element.clone()),
    };
    elements.iter().filter_map(simplify).collect()
}

impl Inference {
    fn new(def: &OpDef, target: Slot, rule: TypeRule) -> Self {
        let is_single = |slot: &Slot| !matches!(slot, Slot::Attr(_)) && slot.arity(def) == Arity::One;
        let source = rule.same_as().map(Slot::types_of).filter(|source| is_single(source) && is_single(&target));
        Self { target, rule, shortcut: source.map(|source| (source.span_index(def), target.span_index(def))) }
    }
}

fn plan_inferences(def: &OpDef, mut known: Vec<Slot>) -> Vec<Inference> {
    let operands = def.operands.iter().enumerate().map(|(index, group)| (Source::Operand(index), group));
    let groups: Vec<_> =
        operands.chain(def.results.iter().enumerate().map(|(index, group)| (Source::Result(index), group))).collect();
    let mut inferences = Vec::new();
    loop {
        let is_known = |source| matches!(source, Source::Attr(_)) || known.contains(&Slot::types_of(source));
        let unknown: Vec<_> = groups.iter().filter(|(source, _)| !is_known(*source)).collect();
        let Some((_, first)) = unknown.first() else { return inferences };
        let rule_for = |own: Source, rule: TypeRule| match rule {
            TypeRule::Exactly(_) => Some(rule),
            TypeRule::Derived(_, source) if is_known(source) => Some(rule),
            _ => groups
                .iter()
                .find(|(other, group)| is_known(*other) && group.rule.same_as() == Some(own))
                .map(|&(other, _)| TypeRule::Derived(Derivation::Same, other)),
        };
        let next = unknown
            .iter()
            .find_map(|&&(own, group)| Some(Inference::new(def, Slot::types_of(own), rule_for(own, group.rule)?)));
        let next =
            next.unwrap_or_else(|| panic!("the format of {} leaves the type of `{}` open", def.name, first.name));
        known.push(next.target);
        inferences.push(next);
    }
}

impl Slot {
    pub(super) fn types_of(source: Source) -> Self {
        match source {
            Source::Operand(index) => Self::OperandTypes(index),
            Source::Result(index) => Self::ResultTypes(index),
            Source::Attr(index) => Self::Attr(index),
        }
    }
}

impl<'d> Compiler<'d> {
    fn new(name: &'static str, op: Option<&'d OpDef>, attrs: &'static [AttrField], text: &'static str) -> Self {
        Self { name, op, attrs, rest: text.trim(), used: Vec::new(), wants_space: true, after_punctuation: false }
    }

    fn fail(&self, problem: &str) -> ! {
        panic!("in the format of {}: {problem}, before {:?}", self.name, self.rest)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, token: &str) {
        if !self.eat(token) {
            self.fail(&format!("expected {token}"));
        }
    }

    fn word(&mut self) -> &'static str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest.trim_start();
        word
    }

    fn whole(&mut self) -> Vec<Element> {
        let (elements, _) = self.sequence();
        if !self.rest.is_empty() {
            self.fail("unexpected text");
        }
        elements
    }

    /// The elements up to a closing token, and the slots of the anchor among them.
    fn sequence(&mut self) -> (Vec<Element>, Vec<Slot>) {
        let (mut elements, mut anchors) = (Vec::new(), Vec::new());
        while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
            let first_slot = self.used.len();
            self.element(&mut elements);
            if self.eat("^") {
                anchors = self.used[first_slot..].to_vec();
            }
        }
        (elements, anchors)
    }

    fn element(&mut self, elements: &mut Vec<Element>) {
        if let Some((literal, rest)) = self.rest.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
            self.rest = rest.trim_start();
            return self.literal(literal, elements);
        }
        if self.eat("attr-dict") {
            self.after_punctuation = false;
            return elements.push(Element::AttrDict { has_keyword: self.eat("-with-keyword") });
        }
        if self.eat("(") {
            return elements.push(self.optional_group());
        }
        if self.eat("oilist(") {
            return elements.push(self.clauses());
        }
        let element = self.spaced_element();
        if let Element::Slot(Slot::Attr(index)) = element
            && self.attrs[index].codec.is_unit
        {
            return elements.push(Element::Flag(index));
        }
        if self.wants_space || !self.after_punctuation {
            elements.push(Element::Space);
        }
        (self.wants_space, self.after_punctuation) = (true, false);
        match element {
            Element::Struct(indices) if indices.is_empty() => {
                for index in 0..self.attrs.len() {
                    elements.extend([Element::Punctuation(","), Element::Space].into_iter().filter(|_| index > 0));
                    elements.push(Element::Slot(Slot::Attr(index)));
                }
            }
            element => elements.push(element),
        }
    }

    fn literal(&mut self, text: &'static str, elements: &mut Vec<Element>) {
        match text {
            "\\n" | "\n" => elements.push(Element::Newline),
            " " | "" => {
                elements.extend((text == " ").then_some(Element::Space));
                (self.wants_space, self.after_punctuation) = (false, text.is_empty());
            }
            _ => {
                let hugs_previous = if self.after_punctuation { ">)}]," } else { "<>(){}[]," };
                let is_in = |set: &str| text.len() == 1 && set.contains(text);
                if self.wants_space && !is_in(hugs_previous) {
                    elements.push(Element::Space);
                }
                let is_keyword = text.starts_with(|c: char| c.is_alphabetic() || c == '_');
                (self.wants_space, self.after_punctuation) = (!is_in("<({["), !is_keyword);
                elements.push(if is_keyword { Element::Keyword(text) } else { Element::Punctuation(text) });
            }
        }
    }

    /// `params` comes back as a struct of nothing.
    fn spaced_element(&mut self) -> Element {
        if self.eat("functional-type(") {
            let inputs = self.types();
            self.expect(",");
            let element = Element::FunctionalType(inputs, self.types());
            self.expect(")");
            element
        } else if self.eat("custom<") {
            let name = self.word();
            let listed = self.op.map_or(&[][..], |def| def.directives).iter().copied();
            let directive: &Directive =
                listed.chain([&SYMBOL]).find(|d| d.name == name).unwrap_or_else(|| self.fail("no such directive"));
            self.expect(">(");
            Element::Custom(directive, self.slots())
        } else if self.eat("struct(params)") {
            self.used.extend((0..self.attrs.len()).map(Slot::Attr));
            Element::Struct((0..self.attrs.len()).collect())
        } else if self.eat("struct(") {
            Element::Struct(
                self.slots()
                    .into_iter()
                    .filter_map(|slot| if let Slot::Attr(i) = slot { Some(i) } else { None })
                    .collect(),
            )
        } else if self.eat("params") {
            Element::Struct(Vec::new())
        } else if self.eat("qualified(") {
            let slot = self.slot();
            self.expect(")");
            if let Slot::Attr(index) = slot { Element::QualifiedAttr(index) } else { Element::Slot(slot) }
        } else {
            Element::Slot(self.slot())
        }
    }

    fn optional_group(&mut self) -> Element {
        let (then, mut anchors) = self.sequence();
        self.expect(")");
        let mut otherwise = Vec::new();
        if self.eat(":") {
            self.expect("(");
            (otherwise, _) = self.sequence();
            self.expect(")");
        }
        self.expect("?");
        anchors.dedup();
        if anchors.is_empty() {
            self.fail("the group has no anchor");
        }
        Element::Optional { anchors, then, otherwise }
    }

    fn clauses(&mut self) -> Element {
        let mut clauses = Vec::new();
        while clauses.is_empty() || self.eat("|") {
            let first_slot = self.used.len();
            let (elements, _) = self.sequence();
            clauses.push((self.used[first_slot..].to_vec(), elements));
        }
        self.expect(")");
        Element::Clauses(clauses)
    }

    /// The arguments of a directive, and its closing parenthesis.
    fn slots(&mut self) -> Vec<Slot> {
        let mut slots = Vec::new();
        while !self.eat(")") {
            let is_reference = self.eat("ref(");
            slots.push(self.slot());
            if is_reference {
                self.used.pop();
                self.expect(")");
            }
            self.eat(",");
        }
        slots
    }

    fn slot(&mut self) -> Slot {
        if self.eat("type(") {
            let slot = self.types();
            self.expect(")");
            return slot;
        }
        let slot = self.variable();
        self.used.push(slot);
        slot
    }

    fn types(&mut self) -> Slot {
        let slot = match self.variable() {
            Slot::Operands(index) => Slot::OperandTypes(index),
            slot => slot,
        };
        match (slot, self.op) {
            (Slot::OperandTypes(ALL), Some(def)) => self.used.extend((0..def.operands.len()).map(Slot::OperandTypes)),
            (Slot::ResultTypes(ALL), Some(def)) => self.used.extend((0..def.results.len()).map(Slot::ResultTypes)),
            _ => self.used.push(slot),
        }
        slot
    }

    fn variable(&mut self) -> Slot {
        let is_named = self.eat("$");
        let name = self.word();
        let in_op = |def: &OpDef| match name {
            "operands" if !is_named => Some(Slot::Operands(if def.operands.len() == 1 { 0 } else { ALL })),
            "results" if !is_named => Some(Slot::ResultTypes(if def.results.len() == 1 { 0 } else { ALL })),
            _ => (def.operands.iter().position(|group| group.name == name).map(Slot::Operands))
                .or_else(|| def.results.iter().position(|group| group.name == name).map(Slot::ResultTypes))
                .or_else(|| def.regions.iter().position(|group| group.name == name).map(Slot::Regions))
                .or_else(|| def.successors.iter().position(|group| group.name == name).map(Slot::Successors)),
        };
        let attr = self.attrs.iter().position(|field| is_named && (field.field == name || field.name == name));
        attr.map(Slot::Attr)
            .or_else(|| in_op(self.op?))
            .unwrap_or_else(|| self.fail(&format!("there is no field `{name}`")))
    }
}

/// The index in a slot that stands for every group of operands or results.
pub(super) const ALL: usize = usize::MAX;
