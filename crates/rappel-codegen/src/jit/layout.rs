//! Where a module's sections lie within its mapping.

use std::ffi::c_int;
use std::ops::Range;

use libc::{PROT_EXEC, PROT_READ};

use super::memory::PAGE;
use crate::module::object::{Kind, Object};

/// A link is the way to a symbol that is not simply in the module: a stub of code, and a slot of two words. Code
/// loads the symbol's address from the first, and the stub jumps to the second. Each takes this many bytes.
pub(super) const LINK_SIZE: usize = 16;

#[derive(Default)]
pub(super) struct Layout {
    /// 0 for a section that is not loaded.
    pub sections: Vec<usize>,
    pub stubs: usize,
    pub slots: usize,
    /// What each thread's variables start as: the first up to `thread_zeros`, and the rest as zeros.
    pub thread_locals: Range<usize>,
    pub thread_zeros: usize,
    pub thread_alignment: usize,
    /// The pages that will not be writable, and what they will be.
    pub protected: Vec<(Range<usize>, c_int)>,
    pub size: usize,
    pub alignment: usize,
}

impl Layout {
    pub fn of(object: &Object, link_count: usize) -> Self {
        use Kind::*;
        let mut layout = Self { sections: vec![0; object.sections.len()], alignment: PAGE, ..Self::default() };
        layout.place(object, &[Code]);
        layout.stubs = layout.reserve(link_count * LINK_SIZE, LINK_SIZE);
        // So a module with no data takes one page, and one change of its protection.
        layout.place(object, &[Unwind]);
        layout.protect(0, PROT_READ | PROT_EXEC);

        let start = layout.size;
        layout.place(object, &[Constant, Relocated, EarlyConstructors, Constructors, Destructors, Note]);
        let own = object.sections.iter().filter(|section| matches!(section.identity.kind, ThreadData | ThreadZero));
        layout.thread_alignment = own.map(|section| section.alignment as usize).max().unwrap_or(1);
        layout.thread_locals.start = layout.reserve(0, layout.thread_alignment);
        layout.thread_zeros = layout.place(object, &[ThreadData]);
        layout.thread_locals.end = layout.place(object, &[ThreadZero]);
        layout.protect(start, PROT_READ);

        layout.slots = layout.reserve(link_count * LINK_SIZE, LINK_SIZE);
        layout.place(object, &[Data, Zero, LargeData, LargeZero]);
        let start = layout.reserve(0, PAGE);
        layout.place(object, &[LargeConstant]);
        layout.protect(start, PROT_READ);
        layout
    }

    /// Gives the end.
    fn place(&mut self, object: &Object, kinds: &[Kind]) -> usize {
        for &kind in kinds {
            for (index, section) in object.sections.iter().enumerate().filter(|entry| entry.1.identity.kind == kind) {
                // The unwinder reads up to an entry whose length is zero.
                let size = section.size as usize + if kind == Kind::Unwind { 4 } else { 0 };
                self.sections[index] = self.reserve(size, section.alignment as usize);
            }
        }
        self.size
    }

    fn reserve(&mut self, size: usize, alignment: usize) -> usize {
        let start = self.size.next_multiple_of(alignment);
        (self.size, self.alignment) = (start + size, self.alignment.max(alignment));
        start
    }

    fn protect(&mut self, start: usize, access: c_int) {
        let end = self.reserve(0, PAGE);
        self.protected.push((start..end, access));
    }
}
