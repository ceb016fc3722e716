//! The passes over one function. They know no target.
//!
//! 1. [`order`] lays out the blocks, with each loop's together.
//! 2. [`split`] turns each value into parts of one register each, and each instruction into [`steps`] on those.
//! 3. [`live`] goes over the steps backwards, and finds which are needed and where each part is last used.
//! 4. The target goes over them forwards, and selects, takes [`registers`] and encodes at once.

pub mod arithmetic;
pub mod flow;
pub mod live;
pub mod order;
pub mod registers;
pub mod split;
pub mod steps;

use rappel_llvm::{InstRef, Refusal};

/// What cannot be compiled, as the words that follow "cannot compile".
#[derive(Debug)]
pub struct Unsupported(pub Box<str>);

pub type Result<T> = std::result::Result<T, Unsupported>;

impl Unsupported {
    pub fn at(self, instruction: Option<InstRef>) -> Refusal {
        Refusal { instruction: instruction.map(|instruction| instruction.id), ..crate::lacks(self.0) }
    }
}

#[cold]
pub fn unsupported<T>(what: impl Into<Box<str>>) -> Result<T> {
    Err(Unsupported(what.into()))
}

/// Makes the system hand over the pages for so many items now.
pub fn touch<T: Clone>(items: &mut Vec<T>, count: usize, filler: T) {
    items.resize(count, filler);
    std::hint::black_box(items).clear();
}
