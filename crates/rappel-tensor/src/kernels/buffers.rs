//! The buffers that the nests of one function read and write.
//!
//! Each constant of the source allows some work while compiling, however many ops and blocks read it. So that work, and
//! the output, stay linear in the input.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use rappel_core::prelude::*;

use super::constants::{Table, is_known};
use super::form::{Form, each};
use super::nest::{Nest, Place, element_size};

/// A constant may have this many elements, however few it is made from.
const SMALL_CONSTANT: f64 = 4096.0;
/// For each element of a constant in the source, this many values may be worked out, and as many laid out anew.
const ALLOWANCE: f64 = 32.0;

pub struct Buffer<'a> {
    /// As the source has it, so it may be `index`.
    pub element: Type,
    /// Its sizes, in the order in which it is laid out.
    pub shape: Vec<Form>,
    /// Whether its elements are known, or will be before a kernel is made that reads them.
    pub is_constant: bool,
    pub bytes: Cow<'a, [u8]>,
    /// The attribute that holds those bytes, once there is one.
    attr: Option<Attr>,
}

impl Buffer<'_> {
    pub fn count(&self) -> Form {
        Form::product(&self.shape)
    }
}

#[derive(Default)]
pub struct Buffers<'a> {
    list: Vec<Buffer<'a>>,
    by_attr: HashMap<Attr, usize>,
    /// The constants that have been laid out anew, by the [digest](Table::digest) of how.
    tables: HashMap<u128, usize>,
    folding_room: f64,
    packing_room: f64,
}

impl<'a> Buffers<'a> {
    pub fn add(&mut self, element: Type, shape: Vec<Form>) -> usize {
        self.list.push(Buffer { element, shape, is_constant: false, bytes: default(), attr: None });
        self.list.len() - 1
    }

    /// The buffer of a constant tensor, if it has the bytes of all its elements.
    pub fn constant(&mut self, ctx: &'a Context, attr: Attr, element: Type, shape: &[Form]) -> Option<usize> {
        if let Some(&known) = self.by_attr.get(&attr) {
            return Some(known);
        }
        let bytes = match attr.kind(ctx) {
            AttrKind::Dense(dense) => dense.bytes,
            AttrKind::DenseResource { resource, .. } => resource.data(ctx)?,
            _ => return None,
        };
        let count = Form::product(shape).known().filter(|count| count * element_size(element) == bytes.len() as i64)?;
        self.folding_room += ALLOWANCE * count as f64;
        self.packing_room += ALLOWANCE * count as f64;
        let buffer = self.add(element, shape.into());
        self.fill(buffer, bytes.into());
        self[buffer].attr = Some(attr);
        self.by_attr.insert(attr, buffer);
        Some(buffer)
    }

    pub fn fill(&mut self, buffer: usize, bytes: Cow<'a, [u8]>) {
        (self[buffer].is_constant, self[buffer].bytes) = (true, bytes);
    }

    /// The elements of a buffer that has been [filled](Buffers::fill).
    pub fn attr(&mut self, ctx: &'a Context, number: usize) -> Attr {
        let buffer = &mut self.list[number];
        *buffer.attr.get_or_insert_with(|| {
            let (shape, length) = (buffer.shape.iter().map(Form::constant).collect::<Vec<_>>(), buffer.bytes.len());
            let attr =
                ctx.dense(ctx.tensor_type(&shape, buffer.element), std::mem::take(&mut buffer.bytes).into_owned());
            // Of equal elements, an attribute keeps just one.
            let kept = attr.as_dense(ctx).expect("it has just been made").bytes;
            buffer.bytes = if kept.len() == length { kept.into() } else { kept.repeat(length / kept.len()).into() };
            self.by_attr.entry(attr).or_insert(number);
            attr
        })
    }

    /// Whether a nest that makes this many turns has no more of them than the buffer has elements.
    pub fn is_no_larger(&self, turns: f64, buffer: usize) -> bool {
        turns <= self[buffer].count().estimate()
    }

    /// Whether all that a nest reads at this place is known now, and takes no more room than its buffer.
    pub fn is_foreseen(&self, nest: &Nest, place: &Place) -> bool {
        let loops = place.index.loops();
        self[place.buffer].is_constant
            && place.index.is_static()
            && each(loops).all(|of| nest.loops[of].size.is_static())
            && self.is_no_larger(nest.estimate(loops), place.buffer)
    }

    /// Whether the nest can be worked out while compiling, and is worth it.
    pub fn may_fold(&self, ctx: &Context, nest: &Nest) -> bool {
        let largest = nest.loads().map(|place| self[place.buffer].count().estimate()).reduce(f64::max);
        largest.is_some_and(|largest| nest.estimate(nest.all_loops()) <= SMALL_CONSTANT.max(2.0 * largest))
            && folding_work(nest) <= self.folding_room
            && is_known(ctx, self, nest)
    }

    /// Notes that the nest will be worked out while compiling.
    pub fn will_fold(&mut self, nest: &Nest) {
        self.folding_room -= folding_work(nest);
        nest.stores.iter().for_each(|store| self.list[store.place.buffer].is_constant = true);
    }

    /// A constant buffer that holds the table, unless the function's constants have been laid out too often.
    pub fn holding(&mut self, ctx: &Context, table: &Table) -> Option<usize> {
        let (digest, count) = (table.digest(ctx), table.count());
        if let Some(&known) = self.tables.get(&digest) {
            return Some(known);
        }
        if count as f64 > SMALL_CONSTANT {
            self.packing_room = Some(self.packing_room - count as f64).filter(|&left| left >= 0.0)?;
        }
        let buffer = self.add(table.element(), vec![count.into()]);
        self.fill(buffer, table.bytes(ctx, self).into());
        self.tables.insert(digest, buffer);
        Some(buffer)
    }
}

fn folding_work(nest: &Nest) -> f64 {
    nest.estimate(nest.all_loops()) * nest.nodes.len() as f64
}

impl<'a> Index<usize> for Buffers<'a> {
    type Output = Buffer<'a>;

    fn index(&self, buffer: usize) -> &Self::Output {
        &self.list[buffer]
    }
}

impl IndexMut<usize> for Buffers<'_> {
    fn index_mut(&mut self, buffer: usize) -> &mut Self::Output {
        &mut self.list[buffer]
    }
}
