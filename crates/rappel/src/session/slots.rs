//! Checking values against a signature, and moving them into and out of [slots](super::glue).
//!
//! A descriptor whose `allocated` pointer is null owns nothing. That is so for each argument that Rust passes, and for
//! each global in a session's code, where a constant has [`CONSTANT_MARK`] in its place. So a descriptor tells by itself
//! whether it must be freed, and whether a host function may write it.

use std::ffi::c_void;
use std::ptr;

use rappel_core::prelude::{DYNAMIC, SmallVec};
use rappel_lower::CONSTANT_MARK;

use super::views::{PerDimension, dense_strides};
use super::{AnyView, Argument, Buffer, BufferType, Kind, Number, Output, Outputs, Parameter, Scalar, ledger};
use crate::Diagnostic;

pub(super) type Slots = SmallVec<[u64; 32]>;

/// Why a value does not suit a [`Parameter`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Mismatch {
    /// It, or each of its elements, is of another type.
    Type,
    /// It has another number of dimensions.
    Rank,
    /// A dimension has another size, or a size or a number is one that `index` cannot hold.
    Size,
    /// It cannot be written, and the function may write it.
    ReadOnly,
    /// Neither its strides nor those of a dense copy are the ones that the type states.
    Layout,
}

impl Parameter {
    /// Whether a call would take this argument.
    pub fn check(&self, argument: &Argument) -> Result<(), Mismatch> {
        match (&self.kind, argument) {
            (Kind::Scalar(scalar), Argument::Number(number)) if number.scalar() == scalar.signless() => {
                if self.has_room_for(*number) { Ok(()) } else { Err(Mismatch::Size) }
            }
            (Kind::Buffer(ty), Argument::View(view)) => ty.route(view).map(drop),
            (Kind::Buffer(_), Argument::Misshapen(_)) => Err(Mismatch::Size),
            _ => Err(Mismatch::Type),
        }
    }

    /// Whether a call would pass a dense copy in place of this view.
    pub fn is_copied(&self, view: &AnyView) -> bool {
        self.buffer().is_some_and(|ty| ty.route(view) == Ok(None))
    }

    /// A narrow `index` takes what fits with a sign or without.
    #[inline]
    fn has_room_for(&self, number: Number) -> bool {
        let Number::Index(value) = number else { return true };
        let half = 1i128 << (self.index_width - 1);
        (-half..2 * half).contains(&(value as i128))
    }

    /// False if it does not suit this parameter, which is a `scalar`.
    #[inline]
    fn write_number(&self, scalar: Scalar, number: Number, slots: &mut Slots) -> bool {
        let (own, [first, second]) = number.to_words();
        slots.push(first);
        if scalar.is_complex() {
            slots.push(second);
        }
        own == scalar.signless() && self.has_room_for(number)
    }

    /// What follows the name of the argument or the result.
    #[cold]
    fn complaint(&self, argument: &Argument) -> String {
        let found = match argument {
            Argument::Number(Number::Index(value)) if self.check(argument) == Err(Mismatch::Size) => {
                return format!("is {value}, which an `index` of {} bits cannot hold", self.index_width);
            }
            Argument::Number(number) => format!("a `{}`", number.scalar()),
            Argument::Misshapen(problem) => return format!("is misshapen: {problem}"),
            Argument::View(view) => match self.check(argument) {
                Err(Mismatch::ReadOnly) => {
                    return format!("is a `{}` that may be written, not a read-only view", self.spelling);
                }
                Err(Mismatch::Layout) => format!("a view whose strides in bytes are {:?}", view.strides),
                _ => format!("a view of `{}` in the shape {:?}", view.element, view.shape),
            },
        };
        format!("must be a `{}`, not {found}", self.spelling)
    }
}

impl BufferType {
    /// The strides to pass for the view as it is, or `None` if it takes a dense copy.
    #[inline]
    pub(super) fn route(&self, view: &AnyView) -> Result<Option<PerDimension<isize>>, Mismatch> {
        let require = |holds: bool, mismatch| if holds { Ok(()) } else { Err(mismatch) };
        require(self.element.is_stored_as(view.element), Mismatch::Type)?;
        if let Some(shape) = &self.shape {
            require(shape.len() == view.shape.len(), Mismatch::Rank)?;
            let agrees = |(wanted, &size): (&Option<usize>, &usize)| wanted.is_none_or(|wanted| wanted == size);
            require(shape.iter().zip(&view.shape).all(agrees), Mismatch::Size)?;
        }
        require(view.is_writable || !self.may_write, Mismatch::ReadOnly)?;
        let is_aligned = view.is_aligned() || view.is_empty();
        if let Some(strides) = self.strides_for(&view.shape, &view.strides).filter(|_| is_aligned)
            && self.can_index(&view.shape, &strides)
        {
            return Ok(Some(strides));
        }
        let dense = self.dense_strides(&view.shape).ok_or(Mismatch::Layout)?;
        require(self.can_index(&view.shape, &dense), Mismatch::Size).map(|()| None)
    }

    fn dense_strides(&self, shape: &[usize]) -> Option<PerDimension<isize>> {
        self.strides_for(shape, &dense_strides(shape, self.element.size()))
    }

    /// The strides in elements, if the type allows them. One that is never stepped by is the one that is expected.
    #[inline]
    fn strides_for(&self, shape: &[usize], in_bytes: &[isize]) -> Option<PerDimension<isize>> {
        let (mut strides, shift, is_empty) = (dense_strides(shape, 1), self.element.size().ilog2(), shape.contains(&0));
        for (axis, stride) in strides.iter_mut().enumerate() {
            let is_stepped_by = shape[axis] > 1 && !is_empty;
            match self.layout.as_ref().map(|layout| layout.strides.get(axis).copied().unwrap_or(DYNAMIC)) {
                Some(DYNAMIC) if is_stepped_by => *stride = in_bytes[axis] >> shift,
                Some(DYNAMIC) | None => {}
                Some(stated) => *stride = stated as isize,
            }
            if is_stepped_by && stride.checked_mul(1 << shift) != Some(in_bytes[axis]) {
                return None;
            }
        }
        Some(strides)
    }

    #[inline]
    fn can_index(&self, shape: &[usize], strides: &[isize]) -> bool {
        let reach = |(&size, stride): (&usize, &isize)| size.saturating_mul(stride.unsigned_abs().max(1));
        self.index_width == 64
            || shape.iter().zip(strides).all(|axis| reach(axis) as u64 >> (self.index_width - 1) == 0)
    }

    /// Appends a ranked descriptor.
    #[inline]
    fn describe(&self, allocated: *mut c_void, view: &AnyView, strides: &[isize], slots: &mut Slots) {
        let offset = self.layout.as_ref().map(|layout| layout.offset).filter(|&offset| offset != DYNAMIC).unwrap_or(0);
        let before = offset.wrapping_mul(self.element.size() as i64) as u64;
        let aligned = (view.data.expose_provenance() as u64).wrapping_sub(before);
        if self.is_bare {
            return slots.push(aligned);
        }
        slots.extend_from_slice(&[allocated.expose_provenance() as u64, aligned, offset as u64]);
        slots.extend(view.shape.iter().map(|&size| size as u64));
        slots.extend(strides.iter().map(|&stride| stride as u64));
    }

    /// Gives the `allocated` pointer and the elements, and for an unranked one the address of the ranked descriptor.
    ///
    /// # Safety
    /// The slots must start with a descriptor of this type.
    unsafe fn read<'a>(&self, slots: &mut &[u64]) -> (*mut c_void, AnyView<'a>, *mut c_void) {
        let pointer = |word: u64| ptr::with_exposed_provenance_mut::<c_void>(word as usize);
        let (words, rank, apart) = match &self.shape {
            Some(shape) => (take(slots, 3 + 2 * shape.len()), shape.len(), ptr::null_mut()),
            None => {
                let head = take(slots, 2);
                let (rank, apart) = (head[0] as usize, pointer(head[1]));
                // SAFETY: the caller vouches for it.
                (unsafe { std::slice::from_raw_parts(apart.cast::<u64>(), 3 + 2 * rank) }, rank, apart)
            }
        };
        let in_bytes = |count: u64| (count as isize).wrapping_mul(self.element.size() as isize);
        let shape: PerDimension<_> = words[3..][..rank].iter().map(|&size| size as usize).collect();
        let strides: PerDimension<_> = words[3 + rank..].iter().map(|&stride| in_bytes(stride)).collect();
        let data = pointer(words[1]).cast::<u8>().wrapping_offset(in_bytes(words[2]));
        let is_constant = words[0] == CONSTANT_MARK;
        // SAFETY: the caller vouches for it.
        let view = unsafe { AnyView::from_raw(self.element, data, &shape, &strides, self.may_write && !is_constant) };
        (if is_constant { ptr::null_mut() } else { pointer(words[0]) }, view, apart)
    }
}

fn take<'s>(slots: &mut &'s [u64], count: usize) -> &'s [u64] {
    slots.split_off(..count).expect("the signature gives the number of slots")
}

fn read_number(scalar: Scalar, slots: &mut &[u64]) -> Number {
    let words = take(slots, 1 + usize::from(scalar.is_complex()));
    Number::from_words(scalar, [words[0], words[words.len() - 1]])
}

/// The arguments of a call from Rust, with what must last as long as the call.
#[derive(Default)]
pub(super) struct Packed {
    pub slots: Slots,
    /// Each with the position of the argument that it stands for.
    copies: Vec<(usize, Buffer)>,
    descriptors: Vec<Vec<u64>>,
}

impl Packed {
    /// An error is what follows the argument's name.
    #[inline]
    pub fn push(&mut self, index: usize, parameter: &Parameter, argument: &Argument) -> Result<(), String> {
        let (ty, view) = match (&parameter.kind, argument) {
            (&Kind::Scalar(scalar), &Argument::Number(number))
                if parameter.write_number(scalar, number, &mut self.slots) =>
            {
                return Ok(());
            }
            (Kind::Buffer(ty), Argument::View(view)) => (ty, view),
            _ => return Err(parameter.complaint(argument)),
        };
        let start = self.slots.len();
        match ty.route(view).map_err(|_| parameter.complaint(argument))? {
            Some(strides) => ty.describe(ptr::null_mut(), view, &strides, &mut self.slots),
            None => {
                let copy = Buffer::copy_of(view).map_err(|error| format!("needs a copy, but {}", error.message()))?;
                let strides = ty.dense_strides(&view.shape).expect("`route` has found that a dense copy will do");
                ty.describe(ptr::null_mut(), &copy.as_view(), &strides, &mut self.slots);
                self.copies.push((index, copy));
            }
        }
        if ty.shape.is_none() {
            let descriptor: Vec<_> = self.slots.drain(start..).collect();
            self.slots.extend([view.shape.len() as u64, descriptor.as_ptr().expose_provenance() as u64]);
            self.descriptors.push(descriptor);
        }
        Ok(())
    }

    /// Gives the arguments what the function has written to their copies.
    #[inline]
    pub fn write_back(&self, parameters: &[Parameter], arguments: &mut [Argument]) {
        for (index, copy) in
            self.copies.iter().filter(|copy| parameters[copy.0].buffer().is_some_and(|ty| ty.may_write))
        {
            if let Argument::View(view) = &mut arguments[*index] {
                // SAFETY: the copy was made of this view, which `route` has found to be writable.
                unsafe { view.copy_from(&copy.as_view()) };
            }
        }
    }
}

/// Takes over what a function has returned. A buffer that it did not give up, or that is not dense, is copied.
///
/// # Safety
/// The slots must hold these results.
#[inline]
pub(super) unsafe fn take_results(results: &[Parameter], mut slots: &[u64]) -> Result<Outputs, Diagnostic> {
    let (mut outputs, mut failure) = (Outputs::new(), None);
    // Each allocation, and whether a `Buffer` has it now.
    let mut owned = SmallVec::<[(*mut c_void, bool); 4]>::new();
    for result in results {
        let ty = match &result.kind {
            Kind::Buffer(ty) => ty,
            Kind::Scalar(scalar) => {
                outputs.push(read_number(*scalar, &mut slots).into());
                continue;
            }
        };
        // SAFETY: the caller vouches for the descriptor. The ranked one of an unranked result is the caller's to free.
        unsafe {
            let (allocated, view, apart) = ty.read(&mut slots);
            libc::free(apart);
            let is_new = !allocated.is_null() && owned.iter().all(|earlier| earlier.0 != allocated);
            let is_adopted = is_new && view.is_dense() && view.is_aligned();
            owned.extend(is_new.then_some((allocated, is_adopted)));
            match if is_adopted { Ok(Buffer::adopt(allocated, view)) } else { Buffer::copy_of(&view) } {
                Ok(buffer) => outputs.push(buffer.into()),
                Err(error) => failure = Some(error),
            }
        }
    }
    // SAFETY: the function has given them up, and they have been copied.
    owned.iter().filter(|entry| !entry.1).for_each(|entry| unsafe { libc::free(entry.0) });
    failure.map_or(Ok(outputs), Err)
}

/// What compiled code has called a host function with.
///
/// # Safety
/// The slots must hold these arguments, which must last for `'a`.
pub(super) unsafe fn read_arguments<'a>(inputs: &[Parameter], mut slots: &[u64]) -> SmallVec<[Argument<'a>; 4]> {
    let read = |input: &Parameter| match &input.kind {
        Kind::Scalar(scalar) => read_number(*scalar, &mut slots).into(),
        // SAFETY: the caller vouches for it.
        Kind::Buffer(ty) => unsafe { ty.read(&mut slots) }.1.into(),
    };
    inputs.iter().map(read).collect()
}

/// Hands what a host function has returned to compiled code, which is to free the buffers.
pub(super) fn give_results(results: &[Parameter], outputs: Outputs) -> Result<Slots, String> {
    if outputs.len() != results.len() {
        return Err(format!("expected {} results, but found {}", results.len(), outputs.len()));
    }
    let (mut slots, mut given) = (Slots::new(), Vec::new());
    for (index, (result, output)) in results.iter().zip(outputs).enumerate() {
        let complaint = |argument: Argument| format!("result #{index} {}", result.complaint(&argument));
        let (ty, buffer) = match (&result.kind, output) {
            (&Kind::Scalar(scalar), Output::Number(number)) if result.write_number(scalar, number, &mut slots) => {
                continue;
            }
            (_, Output::Number(number)) => return Err(complaint(number.into())),
            (Kind::Scalar(_), Output::Buffer(buffer)) => return Err(complaint(buffer.as_view().into())),
            (Kind::Buffer(ty), Output::Buffer(buffer)) => (ty, buffer.realigned().map_err(|e| e.message().to_owned())?),
        };
        let Ok(Some(strides)) = ty.route(&buffer.as_view()) else { return Err(complaint(buffer.as_view().into())) };
        let start = slots.len();
        ty.describe(buffer.allocated(), &buffer.as_view(), &strides, &mut slots);
        if ty.shape.is_none() {
            let words: Slots = slots.drain(start..).collect();
            let descriptor = Buffer::from_slice(&words, &[words.len()]).map_err(|error| error.message().to_owned())?;
            slots.extend([buffer.shape().len() as u64, descriptor.data().expose_provenance() as u64]);
            given.push(descriptor);
        }
        given.push(buffer);
    }
    given.into_iter().for_each(|buffer| _ = ledger::note_allocation(buffer.release()));
    Ok(slots)
}
