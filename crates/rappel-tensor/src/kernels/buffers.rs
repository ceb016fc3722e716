//! The buffers that the nests of one block read and write.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use rappel_core::prelude::*;

use super::constants::tabulate;
use super::form::{Form, each};
use super::nest::{Guard, Nest, Place};

pub struct Buffer<'a> {
    /// As the source has it, so it may be `index`.
    pub element: Type,
    /// Its sizes, in the order in which it is laid out.
    pub shape: Vec<Form>,
    /// The tensor or the memref that holds it, once there is one.
    pub value: Option<Value>,
    /// Whether its elements are known, or will be before a kernel is made that reads them.
    pub is_constant: bool,
    pub bytes: Cow<'a, [u8]>,
}

impl Buffer<'_> {
    pub fn new(element: Type, shape: Vec<Form>) -> Self {
        Self { element, shape, value: None, is_constant: false, bytes: default() }
    }

    pub fn count(&self) -> Form {
        Form::product(&self.shape)
    }
}

#[derive(Default)]
pub struct Buffers<'a> {
    list: Vec<Buffer<'a>>,
    /// The constants that have been laid out anew, by the [digest](Nest::digest) of how.
    tables: HashMap<u128, usize>,
}

impl Buffers<'_> {
    /// A constant buffer that holds the one store of a nest, as [`tabulate`] lays it out.
    pub fn table(&mut self, ctx: &Context, nest: &Nest, order: &[usize], limit: Option<&Guard>) -> usize {
        let (value, list) = (nest.stores[0].value, &mut self.list);
        *self.tables.entry(nest.reordered(order).digest(ctx, limit.map(|limit| &limit.size))).or_insert_with(|| {
            let buffer =
                Buffer::new(nest.nodes[value].ty, vec![Form::product(order.iter().map(|&of| &nest.loops[of].size))]);
            list.push(Buffer {
                is_constant: true,
                bytes: tabulate(ctx, list, nest, value, order, limit).into(),
                ..buffer
            });
            list.len() - 1
        })
    }
}

impl<'a> Deref for Buffers<'a> {
    type Target = Vec<Buffer<'a>>;

    fn deref(&self) -> &Self::Target {
        &self.list
    }
}

impl DerefMut for Buffers<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.list
    }
}

/// Whether all that a nest reads at this place is known now, and takes no more room than its buffer.
pub fn is_foreseen(buffers: &[Buffer], nest: &Nest, place: &Place) -> bool {
    let (buffer, loops) = (&buffers[place.buffer], place.index.loops());
    buffer.is_constant
        && place.index.is_static()
        && each(loops).all(|of| nest.loops[of].size.is_static())
        && nest.estimate(loops) <= buffer.count().estimate()
}
