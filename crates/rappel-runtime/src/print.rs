//! Printing scalars, and the punctuation of `vector.print`.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char};

use crate::c;
use crate::half::{Bf16, F16, Narrow};

exported! {
    fn printI64(value: i64) { print(value) }
    fn printU64(value: u64) { print(value) }
    fn printF16(value: F16) { print(value) }
    fn printBF16(value: Bf16) { print(value) }
    fn printF32(value: f32) { print(value) }
    fn printF64(value: f64) { print(value) }
    fn printString(text: *const c_char) { to_stdout(CStr::from_ptr(text).to_bytes()) }
    fn printOpen() { to_stdout(b"( ") }
    fn printClose() { to_stdout(b" )") }
    fn printComma() { to_stdout(b", ") }
    fn printNewline() { to_stdout(b"\n") }
    fn printFlops(flops: f64) { to_stderr(format!("{:.6} GFLOPS\n", flops / 1e9).as_bytes()) }
}

/// A value that prints as C++'s streams print it.
pub trait Show: Copy {
    fn show(self, out: &mut Vec<u8>);
}

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Complex<T>(T, T);

fn print(value: impl Show) {
    let mut text = Vec::new();
    value.show(&mut text);
    to_stdout(&text);
}

pub fn to_stdout(text: &[u8]) {
    // SAFETY: the pointer and the length are those of a slice. One call is one write if the stream has no buffer.
    unsafe { c::fwrite(text.as_ptr().cast(), 1, text.len(), c::stdout) };
}

pub fn to_stderr(text: &[u8]) {
    // SAFETY: the pointer and the length are those of a slice.
    unsafe { c::fwrite(text.as_ptr().cast(), 1, text.len(), c::stderr) };
}

macro_rules! shown_in_decimal {
    ($($integer:ty),*) => {$(
        impl Show for $integer {
            fn show(self, out: &mut Vec<u8>) {
                out.extend(self.to_string().bytes());
            }
        }
    )*};
}

shown_in_decimal!(i16, i32, i64, u32, u64);

/// As a character, which is what programs written for MLIR's runtime expect.
impl Show for i8 {
    fn show(self, out: &mut Vec<u8>) {
        out.push(self as u8);
    }
}

impl Show for f64 {
    fn show(self, out: &mut Vec<u8>) {
        let mut text = [0u8; 32];
        // SAFETY: the format takes one double, and the size is the buffer's.
        let length = unsafe { c::snprintf(text.as_mut_ptr().cast(), text.len(), c"%g".as_ptr(), self) };
        out.extend(&text[..length as usize]);
    }
}

impl Show for f32 {
    fn show(self, out: &mut Vec<u8>) {
        f64::from(self).show(out);
    }
}

impl<const FRACTION: u32> Show for Narrow<FRACTION> {
    fn show(self, out: &mut Vec<u8>) {
        self.widen().show(out);
    }
}

impl<T: Show> Show for Complex<T> {
    fn show(self, out: &mut Vec<u8>) {
        out.push(b'(');
        self.0.show(out);
        out.push(b',');
        self.1.show(out);
        out.push(b')');
    }
}

/// A row of a vector of `f32`, or the rows of one of two dimensions. Each level is indented in its own way.
impl<T: Show> Show for [T; 4] {
    fn show(self, out: &mut Vec<u8>) {
        let is_row = size_of::<T>() == size_of::<f32>();
        let before = if is_row { ["(", ", ", ", ", ", "] } else { ["(", ",   ", ",   ", ",  "] };
        for (text, element) in before.into_iter().zip(self) {
            out.extend(text.bytes());
            element.show(out);
        }
        out.push(b')');
    }
}
