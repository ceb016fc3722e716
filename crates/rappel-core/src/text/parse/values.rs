//! The names of values. A use that comes before its definition gets a placeholder, which is replaced at the end.

use std::mem::take;

use hashbrown::HashTable;
use smallvec::SmallVec;

use super::{Parser, continues_word};
use crate::diagnostic::{Error, Result};
use crate::ir::intern::{hash_of, widen};
use crate::ir::{Body, HashMap, Loc, Type, Value, Values};
use crate::word::{Word, same};
use crate::{bail, ensure};

/// A value's name as it was written, before its type is known.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Use<'a> {
    pub name: &'a [u8],
    /// The `N` of `%name#N`.
    pub number: u32,
    pub loc: Loc,
}

/// What a name stands for now: `count` values from `first` on.
#[derive(Clone, Copy, Default)]
struct Binding {
    first: u32,
    count: u32,
    offset: u32,
    /// How many isolated regions enclose the definition. Within more, the name is free to be defined anew.
    isolation: u32,
}

/// Where a name's binding is kept. Most names are small numbers, which need no hashing.
#[derive(Clone, Copy)]
enum Key {
    Number(u32),
    Name(u32),
}

/// By result number: a name's placeholder, and where it is first used.
type EarlyUses = HashMap<u32, (Value, Loc)>;

#[derive(Default)]
pub(super) struct Scopes<'a> {
    numbered: Vec<Binding>,
    /// Whether a number has gone past `numbered`, which then stops growing.
    hashes_numbers: bool,
    /// The hash of each name, and its place in `named`. Small entries keep the table of a huge function in the cache.
    places: HashTable<(u32, u32)>,
    named: Vec<(&'a [u8], Binding)>,
    /// Each definition in the open regions.
    defined: Vec<Key>,
    /// The few bindings that one of those hides, with that one's place.
    hidden: Vec<(usize, Binding)>,
    isolation: u32,
    /// By name and isolation.
    early_uses: HashMap<(&'a [u8], u32), EarlyUses>,
    replacements: Vec<(Value, Value)>,
}

impl<'a> Scopes<'a> {
    #[inline(always)]
    fn number(name: &[u8]) -> Option<usize> {
        match name {
            [b'0'] => Some(0),
            [b'1'..=b'9', ..] if name.len() <= 7 => {
                Some(name.iter().fold(0, |n, digit| n * 10 + usize::from(digit - b'0')))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn get(&self, name: &[u8]) -> Option<Binding> {
        let binding = match Self::number(name).and_then(|number| self.numbered.get(number)) {
            Some(binding) if binding.count > 0 => binding,
            _ => &self.named[self.place(name, hash_of(Word(name)))? as usize].1,
        };
        Some(*binding).filter(|binding| binding.count > 0 && binding.isolation == self.isolation)
    }

    #[inline(always)]
    fn place(&self, name: &[u8], hash: u32) -> Option<u32> {
        let found = self.places.iter_hash(widen(hash)).find(|entry| same(self.named[entry.1 as usize].0, name));
        found.map(|entry| entry.1)
    }

    /// Binds a name and gives what it stood for.
    #[inline]
    fn bind(&mut self, name: &'a [u8], binding: Binding) -> Binding {
        let key = match Self::number(name) {
            Some(number) if number < self.numbered.len() => Key::Number(number as u32),
            // A table as long as any number that a small function mentions would cost quadratic time.
            Some(number) if number <= 2 * self.defined.len() + 256 && !self.hashes_numbers => {
                self.numbered.resize(number + 64, Binding::default());
                Key::Number(number as u32)
            }
            number => {
                self.hashes_numbers |= number.is_some();
                let hash = hash_of(Word(name));
                Key::Name(self.place(name, hash).unwrap_or_else(|| {
                    let place = self.named.len() as u32;
                    self.named.push((name, Binding::default()));
                    self.places.insert_unique(widen(hash), (hash, place), |&(hash, _)| widen(hash));
                    place
                }))
            }
        };
        let hidden = std::mem::replace(self.slot(key), binding);
        if hidden.count > 0 {
            self.hidden.push((self.defined.len(), hidden));
        }
        self.defined.push(key);
        hidden
    }

    #[inline]
    fn slot(&mut self, key: Key) -> &mut Binding {
        match key {
            Key::Number(number) => &mut self.numbered[number as usize],
            Key::Name(place) => &mut self.named[place as usize].1,
        }
    }

    /// With room for a small function.
    pub(super) fn new() -> Self {
        Self {
            places: HashTable::with_capacity(28),
            named: Vec::with_capacity(32),
            defined: Vec::with_capacity(64),
            ..Self::default()
        }
    }

    /// With no names, within this many isolated regions.
    pub(super) fn isolated(isolation: u32) -> Self {
        Self { isolation, ..Self::default() }
    }

    pub(super) fn isolation(&self) -> u32 {
        self.isolation
    }

    pub(super) fn enter(&mut self, is_isolated: bool) -> usize {
        self.isolation += u32::from(is_isolated);
        self.defined.len()
    }

    pub(super) fn leave(&mut self, mark: usize, is_isolated: bool) {
        self.isolation -= u32::from(is_isolated);
        if mark == 0 {
            // No name outlives the region, so none needs to be looked at.
            let (early_uses, replacements) = (take(&mut self.early_uses), take(&mut self.replacements));
            return *self = Self { isolation: self.isolation, early_uses, replacements, ..Self::default() };
        }
        for place in (mark..self.defined.len()).rev() {
            let hidden = self.hidden.pop_if(|hidden| hidden.0 == place).unwrap_or_default().1;
            *self.slot(self.defined[place]) = hidden;
        }
        self.defined.truncate(mark);
    }

    /// Reports the first name that was never defined, or else replaces the placeholders.
    pub(super) fn finish(&mut self, body: &mut Body) -> Result<()> {
        let unresolved = self.early_uses.iter().flat_map(|(key, uses)| uses.values().map(|early| (early.1, key.0)));
        if let Some((loc, name)) = unresolved.min_by_key(|(loc, _)| loc.offset()) {
            bail!(at loc, "`%{}` is not defined here", name.escape_ascii());
        }
        body.replace_uses(self.replacements.drain(..));
        Ok(())
    }
}

impl<'a> Parser<'a> {
    /// `%name` or `%name#1`.
    #[inline(always)]
    pub fn operand(&mut self) -> Result<Use<'a>> {
        if self.peek() != b'%' {
            return Err(self.expected("a value such as `%0`"));
        }
        let (loc, name) = (self.loc(), self.suffix()?);
        let has_number = self.peek() == b'#' && self.byte_at(self.position + 1).is_ascii_digit();
        let number = if has_number && self.eat("#") { self.integer()? } else { 0 };
        Ok(Use { name, number, loc })
    }

    /// Whether a value comes next, and not the results of the op on the next line.
    #[inline]
    pub(crate) fn at_operand(&self) -> bool {
        let is_close = self.position <= self.previous_end + usize::from(self.byte_at(self.previous_end) == b' ');
        self.at("%") && (is_close || !self.at_next_results())
    }

    #[cold]
    fn at_next_results(&self) -> bool {
        let end = self.end_of(self.position, |byte| continues_word(byte) || b"%-:, ".contains(&byte));
        self.byte_at(end) == b'=' && self.text[self.previous_end..self.position].contains(&b'\n')
    }

    /// Any number of values with commas between.
    pub fn operands(&mut self) -> Result<SmallVec<[Use<'a>; 8]>> {
        let mut uses = SmallVec::new();
        if self.at("%") {
            self.separated(|p| p.operand().map(|operand| uses.push(operand)))?;
        }
        Ok(uses)
    }

    /// The value that a name stands for, which must have this type.
    #[inline(always)]
    pub fn resolve(&mut self, operand: Use<'a>, ty: Type) -> Result<Value> {
        let value = match self.scopes.get(operand.name) {
            Some(binding) if operand.number < binding.count => {
                Value::from_index((binding.first + operand.number) as usize)
            }
            binding => self.resolve_early(operand, ty, binding)?,
        };
        if self.body.ty(value) != ty {
            return Err(self.type_conflict(operand, ty, self.body.ty(value)));
        }
        Ok(value)
    }

    /// The first value of a name that is defined.
    pub(super) fn value_named(&self, name: &[u8]) -> Option<Value> {
        self.scopes.get(name).map(|binding| Value::from_index(binding.first as usize))
    }

    #[cold]
    fn resolve_early(&mut self, operand: Use<'a>, ty: Type, binding: Option<Binding>) -> Result<Value> {
        if let Some(Binding { count, .. }) = binding {
            bail!(at operand.loc, "`%{}` has no value #{}: it names {count}", operand.name.escape_ascii(), operand.number);
        }
        let uses = self.scopes.early_uses.entry((operand.name, self.scopes.isolation)).or_default();
        Ok(uses.entry(operand.number).or_insert_with(|| (self.body.placeholder(ty), operand.loc)).0)
    }

    #[cold]
    fn type_conflict(&self, operand: Use, used: Type, actual: Type) -> Error {
        let (name, used, actual) = (operand.name.escape_ascii(), self.ctx.show(used), self.ctx.show(actual));
        Error::new(format_args!("`%{name}` is used as `{used}`, but its type is `{actual}`")).at(operand.loc)
    }

    /// Resolves each name with the type in the same position.
    pub fn resolve_each(&mut self, uses: &[Use<'a>], types: &[Type]) -> Result<Values> {
        ensure!(uses.len() == types.len(), "there are {} values, but {} types", uses.len(), types.len());
        uses.iter().zip(types).map(|(&operand, &ty)| self.resolve(operand, ty)).collect()
    }

    /// Resolves names that all have one type.
    pub fn resolve_all(&mut self, uses: &[Use<'a>], ty: Type) -> Result<Values> {
        uses.iter().map(|&operand| self.resolve(operand, ty)).collect()
    }

    /// `%name` whose type is known.
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        let operand = self.operand()?;
        self.resolve(operand, ty)
    }

    /// `%a, %b : type, type`, or nothing.
    pub fn typed_values(&mut self) -> Result<Values> {
        let uses = self.operands()?;
        if uses.is_empty() {
            return Ok(Values::new());
        }
        self.expect(":")?;
        let types = self.types()?;
        self.resolve_each(&uses, &types)
    }

    /// Gives a name to `count` values from `first` on.
    #[inline]
    pub(super) fn define(&mut self, name: Use<'a>, first: Value, count: u32) -> Result<()> {
        let (isolation, offset) = (self.scopes.isolation, name.loc.offset().unwrap_or(0) as u32);
        let hidden = self.scopes.bind(name.name, Binding { first: first.index() as u32, count, offset, isolation });
        if hidden.count > 0 && hidden.isolation == isolation {
            let error = Error::new(format_args!("`%{}` is defined twice", name.name.escape_ascii()));
            return Err(error.at(name.loc).note(Loc::at(hidden.offset as usize), "it is first defined here"));
        }
        if self.scopes.early_uses.is_empty() { Ok(()) } else { self.settle_early_uses(name, first, count) }
    }

    fn settle_early_uses(&mut self, name: Use<'a>, first: Value, count: u32) -> Result<()> {
        let mut uses: Vec<_> =
            self.scopes.early_uses.remove(&(name.name, self.scopes.isolation)).into_iter().flatten().collect();
        uses.sort_by_key(|early| early.0);
        for (number, (placeholder, loc)) in uses {
            ensure!(number < count, at loc, "`%{}` has no value #{number}: it names {count}", name.name.escape_ascii());
            let value = Value::from_index(first.index() + number as usize);
            if self.body.ty(value) != self.body.ty(placeholder) {
                let error = self.type_conflict(Use { loc, ..name }, self.body.ty(placeholder), self.body.ty(value));
                return Err(error.note(name.loc, "it is defined here"));
            }
            self.scopes.replacements.push((placeholder, value));
        }
        Ok(())
    }
}
