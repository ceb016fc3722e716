//! Opening nests, merging them, and closing them.

use rappel_core::prelude::*;
use rappel_passes::Rewriter;

use super::merge::merge;
use super::{Plan, Step};
use crate::kernels::nest::Nest;

/// A nest, with the ops that it stands for.
pub struct Group {
    pub nest: Nest,
    /// The op that its remarks and its code are put down to.
    pub chief: Op,
    pub ops: usize,
}

impl Plan<'_, '_> {
    /// The open group that stores to a buffer.
    pub(super) fn open_writer(&self, buffer: usize) -> Option<usize> {
        self.writers.get(&buffer).copied().filter(|&group| self.groups[group].is_some())
    }

    /// The latest open group that a nest reads from, and the buffer that it reads.
    fn latest_producer(&self, nest: &Nest) -> Option<(usize, usize)> {
        nest.loads().filter_map(|place| Some((self.open_writer(place.buffer)?, place.buffer))).max()
    }

    /// Opens a group for one op's nest. It takes in the open ones that it reads, or else has them run first.
    pub(super) fn open(&mut self, rw: &Rewriter, nest: Nest, chief: Op) {
        let (is_constant, mut group) = (self.buffers.may_fold(rw.ctx, &nest), Group { nest, chief, ops: 1 });
        while let Some((writer, buffer)) = self.latest_producer(&group.nest) {
            let is_alike = self.buffers[buffer].is_constant == is_constant;
            match is_alike.then(|| self.merged(rw, writer, &group, buffer)).flatten() {
                Some(both) => (group, self.groups[writer]) = (both, None),
                None => self.close(writer),
            }
        }
        if is_constant {
            self.buffers.will_fold(&group.nest);
        }
        self.writers.extend(group.nest.stores.iter().map(|store| (store.place.buffer, self.groups.len())));
        self.groups.push(Some(group));
    }

    /// One group for an open one and for `consumer`, which reads its buffer. Otherwise the user is told why there is none.
    fn merged(&self, rw: &Rewriter, writer: usize, consumer: &Group, buffer: usize) -> Option<Group> {
        let producer = self.groups[writer].as_ref()?;
        let tell = |why: &&str| self.library.kept_apart(rw.at(self.op), rw.at(producer.chief), why);
        let nest = merge(&producer.nest, &consumer.nest, buffer).inspect_err(tell).ok()?;
        let chief = if producer.nest.reductions() == 0 { consumer.chief } else { producer.chief };
        Some(Group { nest, chief, ops: consumer.ops + producer.ops })
    }

    /// Has a group run now, if it is open.
    pub(super) fn close(&mut self, group: usize) {
        self.steps.extend(self.groups[group].take().map(|group| (self.op, Step::Run(group))));
    }

    pub(super) fn close_all(&mut self) {
        (self.first_open..self.groups.len()).for_each(|group| self.close(group));
        self.first_open = self.groups.len();
    }
}
