//! How a contraction is cut into blocks that fit the caches.
//!
//! A block of panels stays in the second cache while every tile of rows goes past it, each in the first. The sums
//! wait in scratch memory between blocks of terms, and after the last the rest of the nest takes them from there.

use super::microkernel::Microkernel;
use crate::kernels::Settings;
use crate::kernels::contraction::{Contraction, ceiling};
use crate::kernels::nest::{Kind, Nest, Place, element_size};

/// The most of each row that a block of terms takes.
const ROW_BYTES: i64 = 2048;
/// The size of a block of panels, for each byte of a vector. Processors with wider vectors have larger caches.
const PANELS_BYTES: i64 = 4096;
const MOST_PANELS: i64 = 32;
/// With no more tiles of rows than this, panels are read where they lie, this many terms at a time.
const FEW_TILES: i64 = 2;
const UNPACKED_TERMS: i64 = 8;
const SUMS_BYTES: i64 = 128 << 10;
/// Terms that lie this far apart would crowd a few sets of the cache, so their rows are packed for more than a few panels.
const FAR_BYTES: i64 = 512;
const FEW_PANELS: i64 = 2;

pub struct Blocking<'k> {
    pub nest: &'k Nest,
    pub contraction: &'k Contraction,
    pub microkernel: Microkernel,
    pub terms: Terms,
    /// The panels of a block.
    pub panels: i64,
    /// The tiles of rows whose sums wait at once. `None` if there is one block of terms, so that none wait.
    pub waiting: Option<i64>,
    /// Where the rows are read, unless they are packed.
    pub rows: Option<&'k Place>,
    pub columns: Columns<'k>,
}

/// Where the panels are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Columns<'k> {
    /// In a constant that was packed while compiling.
    Ready(&'k Place),
    /// Where they lie, with so many elements from one term to the next.
    InPlace(&'k Place, i64),
    /// In scratch memory, into which each block is packed.
    Packed,
}

/// The terms of one block.
#[derive(Clone, Copy)]
pub struct Terms {
    /// The reduction whose turns are dealt out to blocks, and the most that each has.
    pub chunked: usize,
    pub chunk: i64,
    /// The one within it, which a block has whole.
    pub whole: Option<usize>,
    /// The most terms in all.
    pub depth: i64,
}

/// How many elements each part of the scratch memory has. They lie in this order.
pub struct Scratch {
    pub sums: i64,
    pub panels: i64,
    pub rows: i64,
}

impl<'k> Blocking<'k> {
    pub fn of(nest: &'k Nest, contraction: &'k Contraction, settings: Settings) -> Self {
        let (ty, Contraction { height, width, .. }) = (nest.nodes[contraction.row_factor].ty, *contraction);
        let (size, vector_bytes) = (element_size(ty), settings.machine.vector_bytes);
        let runs_of = |loops, length| nest.count(loops).known().map(|count| ceiling(count, length));

        let columns = Columns::of(nest, contraction);
        let terms = Terms::of(nest, columns, size);
        let most_panels = (PANELS_BYTES * vector_bytes / (terms.depth * width * size)).clamp(1, MOST_PANELS);
        let panels = even_share(runs_of(1 << contraction.columns, width), most_panels);
        let most_tiles = (SUMS_BYTES / (height * panels * width * size)).max(1);
        let has_blocks = !nest.count(nest.reductions()).is(terms.depth);
        let waiting = has_blocks.then(|| even_share(runs_of(contraction.rows, height), most_tiles));

        let is_near = |place: &Place| place.index.step(nest.loops.len() - 1).estimate() < (FAR_BYTES / size) as f64;
        let rows = match &nest.nodes[contraction.row_factor].kind {
            Kind::Load(place) if is_near(place) || panels <= FEW_PANELS => Some(place),
            _ => None,
        };
        let column_step = if let Columns::InPlace(_, step) = columns { step } else { width };
        let (lanes, fuses) = (vector_bytes / size, ty.is_float() && settings.fuses_products());
        let microkernel = Microkernel { ty, height, width, lanes, fuses, column_step };
        Self { nest, contraction, microkernel, terms, panels, waiting, rows, columns }
    }

    pub fn scratch(&self) -> Scratch {
        let (Microkernel { height, width, .. }, depth) = (self.microkernel, self.terms.depth);
        Scratch {
            sums: self.waiting.unwrap_or(1) * height * self.panels * width,
            panels: if self.columns == Columns::Packed { depth * self.panels * width } else { 0 },
            rows: if self.rows.is_none() { height * depth } else { 0 },
        }
    }

    pub fn scratch_bytes(&self) -> i64 {
        let Scratch { sums, panels, rows } = self.scratch();
        (sums + panels + rows) * element_size(self.microkernel.ty)
    }

    /// The heights that tiles may have, in rising order. A tile takes the first that has room for its rows.
    pub fn heights(&self) -> Vec<i64> {
        let height = self.microkernel.height;
        let mut heights = match self.nest.count(self.contraction.rows).known() {
            Some(rows) => vec![rows / ceiling(rows, height), even_share(Some(rows), height)],
            None => vec![height / 2, height - 1, height],
        };
        heights.dedup();
        heights
    }
}

impl<'k> Columns<'k> {
    fn of(nest: &'k Nest, contraction: &Contraction) -> Self {
        let Kind::Load(place) = &nest.nodes[contraction.column_factor].kind else { return Self::Packed };
        // For few rows, packing would be most of the work.
        let is_direct = nest.count(contraction.rows).known().is_some_and(|rows| rows <= FEW_TILES * contraction.height)
            && nest.loops[contraction.columns].size.is_multiple_of(contraction.width)
            && place.index.step(contraction.columns).is(1);
        match place.index.step(nest.loops.len() - 1).known() {
            _ if contraction.is_packed => Self::Ready(place),
            Some(step @ 1..) if is_direct => Self::InPlace(place, step),
            _ => Self::Packed,
        }
    }
}

impl Terms {
    /// For elements of `size` bytes.
    fn of(nest: &Nest, columns: Columns, size: i64) -> Self {
        let (last, known) = (nest.loops.len() - 1, |of: usize| nest.loops[of].size.known());
        let most = match columns {
            Columns::InPlace(_, step) if step >= FAR_BYTES / size => UNPACKED_TERMS,
            _ => ROW_BYTES / size,
        };
        // Panels that are read in place have just one step between their terms.
        let may_have_runs = nest.reductions().count_ones() > 1 && !matches!(columns, Columns::InPlace(..));
        let (chunked, whole, run) = match known(last) {
            Some(run) if may_have_runs && run <= most / 2 => (last - 1, Some(last), run),
            _ => (last, None, 1),
        };
        let chunk = even_share(known(chunked), most / run);
        Self { chunked, chunk, whole, depth: chunk * run }
    }
}

/// The length of the fewest even shares of at most `most` that cover a count, which may be unknown.
fn even_share(count: Option<i64>, most: i64) -> i64 {
    count.map_or(most, |count| ceiling(count, ceiling(count, most)))
}
