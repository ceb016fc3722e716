//! Recognising an op whose line repeats an earlier one but for the names of its values and blocks, as most lines do.
//!
//! Such an op is copied from the earlier one's *template*, whatever its syntax. That is sound because a syntax sees
//! only the text: one that asks for the [body](Parser::body) gets no template.

use std::hash::{BuildHasher, Hasher};
use std::sync::{Mutex, MutexGuard};

use smallvec::SmallVec;

use crate::declare::OpDef;
use crate::diagnostic::Result;
use crate::ir::intern::hash_of;
use crate::ir::{Attr, Block, Loc, Op, Parts, Type, Value};
use crate::scan;
use crate::text::{Parser, Use};
use crate::word::Word;

/// The most bytes, and the most names, in a line that has a template.
const LONGEST: usize = 256;
const NAMES: usize = 8;
const PIECES: usize = LONGEST / scan::WIDTH + NAMES;

/// By count, the mask for that many bytes.
static FIRST_BYTES: [u128; 17] = {
    let (mut masks, mut count) = ([0; 17], 1);
    while count <= 16 {
        masks[count] = masks[count - 1] << 8 | 0xFF;
        count += 1;
    }
    masks
};

/// A table for each thread, which lasts for the file.
#[derive(Default)]
pub struct TemplateTables(Box<[Table]>);

#[derive(Default)]
#[repr(align(128))]
struct Table(Mutex<Option<Box<Templates>>>);

impl TemplateTables {
    pub fn for_each_thread() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Table::default()).collect())
    }

    /// This thread's, unless it is in use.
    pub fn own(&self) -> Option<MutexGuard<'_, Option<Box<Templates>>>> {
        self.0.get(rayon::current_thread_index().unwrap_or(0))?.0.try_lock().ok()
    }
}

pub struct Templates {
    /// By the hash of a shape.
    slots: Box<[Slot]>,
    /// By the hash of an op's first bytes: how many such lines have come since one had a template.
    droughts: [u8; 256],
    line: Line,
}

#[derive(Default)]
struct Slot {
    template: Option<Box<Template>>,
    hash: u32,
    /// The hash of the last shape that found no template here. Many never come again, so one must come twice to get one.
    missed: u32,
}

struct Template {
    shape: SmallVec<[u128; 4]>,
    follower: u8,
    /// An earlier op cannot use it, since it may name an alias that is not defined there yet.
    start: usize,
    def: &'static OpDef,
    attrs: Option<Attr>,
    /// Each is given by the index of its name in the line.
    operands: SmallVec<[(u8, Type); 4]>,
    successors: SmallVec<[u8; 8]>,
    results: SmallVec<[Type; 4]>,
    props: SmallVec<[Option<Attr>; 12]>,
}

/// The op in hand, from its name to its location or the end of its line.
#[derive(Default)]
struct Line {
    /// The text without the names, in pieces of up to 16 bytes that each end at the latest with a name's sigil.
    shape: [u128; PIECES],
    length: usize,
    /// The kind of token that follows, which a syntax may look at.
    follower: u8,
    hash: u32,
    /// Where each starts and ends.
    names: [(u32, u32); NAMES],
    name_count: usize,
    start: usize,
    end: usize,
    /// Where the token that follows starts.
    next: usize,
}

impl Templates {
    pub fn for_text(length: usize) -> Box<Self> {
        let slots = (0..(length / 1024).clamp(16, 4096).next_power_of_two()).map(|_| Slot::default()).collect();
        Box::new(Self { slots, droughts: [0; _], line: Line::default() })
    }

    #[inline]
    fn slot(&self) -> usize {
        self.line.hash as usize & (self.slots.len() - 1)
    }
}

impl Line {
    /// `None` if the op can have no template.
    #[inline(always)]
    fn read(&mut self, p: &Parser) -> Option<()> {
        let (text, mut position) = (p.text, p.position);
        let line_end = scan::find(&text[..text.len().min(position + LONGEST)], position, |bytes| bytes.any_of(b"\n\r"));
        let location = match text[position..line_end] {
            [] | [.., b'{'] => return None,
            ref line if line.len() == LONGEST => return None,
            ref line @ [.., b')'] => start_of_location(line),
            _ => None,
        };
        let end = location.map_or(line_end, |start| position + start);
        (self.start, self.end) = (position, end);
        self.next = scan::find(text, end, |bytes| !bytes.any_of(b" \t\n\r"));
        self.follower = match p.byte_at(self.next) {
            _ if location.is_some() => b'l',
            next @ (b'%' | b'^' | b'}' | b'"') => next,
            // An op's name. If it were in truth a keyword of this op, reading it as an op would fail.
            b'a'..=b'z' => b'a',
            _ => return None,
        };
        let (mut hasher, mut length, mut name_count) = (foldhash::fast::FixedState::default().build_hasher(), 0, 0);
        while position < end {
            let bytes = *text.get(position..)?.first_chunk()?;
            let sigil = scan::first_in(bytes, |bytes| bytes.any_of(b"%^"));
            let count = (sigil + 1).min(scan::WIDTH).min(end - position);
            let piece = u128::from_le_bytes(bytes) & FIRST_BYTES[count];
            *self.shape.get_mut(length)? = piece;
            hasher.write_u128(piece);
            (position, length) = (position + count, length + 1);
            if sigil < count {
                let name = position..p.end_of_suffix(position);
                *self.names.get_mut(name_count).filter(|_| !name.is_empty())? = (name.start as u32, name.end as u32);
                (position, name_count) = (name.end, name_count + 1);
            }
        }
        (self.length, self.name_count, self.hash) =
            (length, name_count, hasher.finish() as u32 ^ u32::from(self.follower));
        Some(())
    }

    #[inline]
    fn shape(&self) -> &[u128] {
        &self.shape[..self.length]
    }

    #[inline]
    fn name<'a>(&self, text: &'a [u8], index: u8) -> Use<'a> {
        let (start, end) = self.names[usize::from(index) % NAMES];
        Use { name: &text[start as usize..end as usize], number: 0, loc: Loc::at(start as usize - 1) }
    }
}

/// Where the ` loc(…)` that ends a line starts, if it holds no other parenthesis.
fn start_of_location(line: &[u8]) -> Option<usize> {
    let open = line.iter().rposition(|&byte| byte == b'(')?;
    line[..=open].strip_suffix(b" loc(").map(<[u8]>::len)
}

#[inline]
fn are_distinct<T: PartialEq>(items: &[T]) -> bool {
    (1..items.len()).all(|index| items[..index].iter().all(|earlier| *earlier != items[index]))
}

/// What looking for a template came to.
pub enum Lookup {
    Copied(Op),
    /// The op is worth a [template](Parser::make_template), once it is read.
    Repeated,
    Unknown,
}

impl Parser<'_> {
    /// Reads the op whose name is next, with its location, if there is a template for it.
    #[inline]
    pub(in crate::text::parse) fn copy_template(&mut self) -> Result<Lookup> {
        let Some(mut templates) = self.templates.take() else { return Ok(Lookup::Unknown) };
        let outcome = self.look_up(&mut templates);
        self.templates = Some(templates);
        outcome
    }

    #[inline(always)]
    fn look_up(&mut self, templates: &mut Templates) -> Result<Lookup> {
        let Some(&start) = self.text[self.position..].first_chunk() else { return Ok(Lookup::Unknown) };
        let kind = hash_of(u64::from_le_bytes(start)) as usize % 256;
        let drought = &mut templates.droughts[kind];
        // Some ops seldom repeat, as a model's constants don't. Of 256 such lines, only the first 32 are looked up.
        *drought = drought.wrapping_add(1);
        if *drought >= 32 || templates.line.read(self).is_none() {
            return Ok(Lookup::Unknown);
        }
        let (slot, line) = (&mut templates.slots[templates.slot()], &templates.line);
        match &slot.template {
            Some(template) if slot.hash == line.hash && template.start <= line.start => {
                templates.droughts[kind] = 0;
                self.copy(template, line)
            }
            _ if std::mem::replace(&mut slot.missed, line.hash) == line.hash => {
                self.has_lent_body.set(false);
                Ok(Lookup::Repeated)
            }
            _ => Ok(Lookup::Unknown),
        }
    }

    #[inline(always)]
    fn copy(&mut self, template: &Template, line: &Line) -> Result<Lookup> {
        let is_same =
            template.shape.len() == line.length && template.shape.iter().zip(&line.shape).all(|(a, b)| a == b);
        if !is_same || template.follower != line.follower {
            return Ok(Lookup::Unknown);
        }
        let (mut operands, mut successors) = ([Value::default(); NAMES], [Block::default(); NAMES]);
        let (operands, successors) =
            (&mut operands[..template.operands.len()], &mut successors[..template.successors.len()]);
        for (operand, &(index, ty)) in operands.iter_mut().zip(&template.operands) {
            *operand = self.resolve(line.name(self.text, index), ty)?;
        }
        // An affine map, for one, has a single dimension for a value that is named twice.
        if !are_distinct(operands) {
            return Ok(Lookup::Unknown);
        }
        for (successor, &index) in successors.iter_mut().zip(&template.successors) {
            let Use { name, loc, .. } = line.name(self.text, index);
            *successor = self.named_block(name, loc);
        }
        (self.previous_end, self.position) = (line.end, line.next);
        let loc = Loc::at(line.start).spelled_as(self.trailing_location()?);
        let parts =
            Parts { ctx: self.ctx, def: template.def, operands, props: &template.props, regions: &[], successors };
        Ok(Lookup::Copied(self.body.create_from(parts, &template.results, template.attrs, loc)))
    }

    /// For a [repeated](Lookup::Repeated) op that was just read, and that ends at `end` but for its location.
    #[inline(never)]
    pub(in crate::text::parse) fn make_template(&mut self, op: Op, end: usize) {
        let Some(template) = self.template_of(op, end) else { return };
        if let Some(templates) = &mut self.templates {
            let slot = &mut templates.slots[templates.slot()];
            *slot = Slot { template: Some(template), hash: slot.missed, missed: 0 };
        }
    }

    fn template_of(&self, op: Op, end: usize) -> Option<Box<Template>> {
        let (body, line) = (&self.body, &self.templates.as_ref()?.line);
        let (def, operands, successors) = (body.def(op), body.operands(op), body.successors(op));
        // A name without its dialect depends on the op around it.
        let is_named_in_full =
            self.text[line.start..].starts_with(def.name.as_bytes()) || self.text[line.start] == b'"';
        let is_plain = body.regions(op).is_empty() && !self.has_lent_body.get() && is_named_in_full && end == line.end;
        // Each name must be just one operand or successor: it might be within a string.
        let is_one_to_one = operands.len() + successors.len() == line.name_count;
        if !(is_plain && is_one_to_one && are_distinct(operands) && are_distinct(successors)) {
            return None;
        }
        let find = |sigil: u8, is_wanted: &dyn Fn(&[u8]) -> bool| {
            let names = (0..line.name_count as u8).map(|index| (index, line.name(self.text, index)));
            let mut of_kind = names.filter(|(_, name)| name.loc.offset().is_some_and(|at| self.text[at] == sigil));
            of_kind.find(|(_, name)| is_wanted(name.name)).map(|(index, _)| index)
        };
        let operand = |&value| Some((find(b'%', &|name| self.value_named(name) == Some(value))?, body.ty(value)));
        let successor = |&block| find(b'^', &|name| self.blocks.get(&Word(name)).is_some_and(|known| known.0 == block));
        Some(Box::new(Template {
            operands: operands.iter().map(operand).collect::<Option<_>>()?,
            successors: successors.iter().map(successor).collect::<Option<_>>()?,
            shape: line.shape().into(),
            follower: line.follower,
            start: line.start,
            def,
            attrs: body.attrs(op),
            results: body.result_types(op).into(),
            props: body.props(op).into(),
        }))
    }
}
