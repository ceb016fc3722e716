//! Printing a memref's descriptor and its elements.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::descriptor::{MemRef, Ranked, Width};
use crate::half::{Bf16, F16};
use crate::print::{Complex, Show, to_stdout};

const UNRANKED: &str = "Unranked Memref ";

exported_by_index! {
    fn printMemrefI32(rank: Index, memref: *const Ranked<i32>) { print(UNRANKED, MemRef::ranked(rank, memref)) }
    fn printMemrefI64(rank: Index, memref: *const Ranked<i64>) { print(UNRANKED, MemRef::ranked(rank, memref)) }
    fn printMemrefF32(rank: Index, memref: *const Ranked<f32>) { print(UNRANKED, MemRef::ranked(rank, memref)) }
    fn printMemrefF64(rank: Index, memref: *const Ranked<f64>) { print(UNRANKED, MemRef::ranked(rank, memref)) }
    fn printMemrefInd(rank: Index, memref: *const Ranked<Count>) { print(UNRANKED, MemRef::ranked(rank, memref)) }
    fn printMemrefC32(rank: Index, memref: *const Ranked<Complex<f32>>) { print(UNRANKED, MemRef::ranked(rank, memref)) }
    fn printMemrefC64(rank: Index, memref: *const Ranked<Complex<f64>>) { print(UNRANKED, MemRef::ranked(rank, memref)) }

    fn _mlir_ciface_printMemrefI8(memref: *const Unranked<i8>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefI16(memref: *const Unranked<i16>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefI32(memref: *const Unranked<i32>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefI64(memref: *const Unranked<i64>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefF16(memref: *const Unranked<F16>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefBF16(memref: *const Unranked<Bf16>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefF32(memref: *const Unranked<f32>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefF64(memref: *const Unranked<f64>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefInd(memref: *const Unranked<Count>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefC32(memref: *const Unranked<Complex<f32>>) { print(UNRANKED, MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefC64(memref: *const Unranked<Complex<f64>>) { print(UNRANKED, MemRef::unranked(memref)) }

    fn _mlir_ciface_printMemref0dF32(memref: *const Ranked<f32>) { print_ranked(0, memref) }
    fn _mlir_ciface_printMemref1dF32(memref: *const Ranked<f32>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref2dF32(memref: *const Ranked<f32>) { print_ranked(2, memref) }
    fn _mlir_ciface_printMemref3dF32(memref: *const Ranked<f32>) { print_ranked(3, memref) }
    fn _mlir_ciface_printMemref4dF32(memref: *const Ranked<f32>) { print_ranked(4, memref) }
    fn _mlir_ciface_printMemref1dI8(memref: *const Ranked<i8>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref1dI32(memref: *const Ranked<i32>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref1dI64(memref: *const Ranked<i64>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref1dF64(memref: *const Ranked<f64>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref1dInd(memref: *const Ranked<Count>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref1dC32(memref: *const Ranked<Complex<f32>>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemref1dC64(memref: *const Ranked<Complex<f64>>) { print_ranked(1, memref) }
    fn _mlir_ciface_printMemrefVector4x4xf32(memref: *const Ranked<[[f32; 4]; 4]>) { print_ranked(2, memref) }

    fn _mlir_ciface_printMemrefShapeI8(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeI32(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeI64(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeF32(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeF64(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeInd(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeC32(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
    fn _mlir_ciface_printMemrefShapeC64(memref: *const Unranked<()>) { print_shape(MemRef::unranked(memref)) }
}

pub fn describe<T, I: Width>(MemRef { aligned, offset, sizes, strides }: &MemRef<T, I>) -> String {
    let base = if aligned.is_null() { "0".into() } else { format!("{:#x}", aligned.addr()) };
    format!("base@ = {base} rank = {} offset = {offset} sizes = {sizes:?} strides = {strides:?}", sizes.len())
}

fn print_shape(memref: MemRef<(), impl Width>) {
    to_stdout(format!("{UNRANKED}{}\n", describe(&memref)).as_bytes());
}

/// # Safety
/// As for [`MemRef::ranked`].
unsafe fn print_ranked<T: Show, I: Width>(rank: I, memref: *const Ranked<T, I>) {
    print("Memref ", unsafe { MemRef::ranked(rank, memref) });
}

fn print<T: Show, I: Width>(heading: &str, memref: MemRef<T, I>) {
    let (open, close) = if memref.sizes.is_empty() { ("[", "]\n") } else { ("", "\n") };
    let mut text = format!("{heading}{} data = \n{open}", describe(&memref)).into_bytes();
    show_elements(&memref, 1, &mut text);
    text.extend(close.bytes());
    to_stdout(&text);
}

fn show_elements<T: Show, I: Width>(memref: &MemRef<T, I>, depth: usize, out: &mut Vec<u8>) {
    let Some(size) = memref.row_count() else { return memref.value().show(out) };
    let separator = format!(", {}{:depth$}", if memref.sizes.len() > 1 { "\n" } else { "" }, "");
    out.push(b'[');
    for index in 0..size {
        if index > 0 {
            out.extend(separator.bytes());
        }
        show_elements(&memref.row(index), depth + 1, out);
    }
    out.push(b']');
}
