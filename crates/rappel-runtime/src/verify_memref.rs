//! Comparing a memref with the one that a test expects.

use alloc::format;
use alloc::vec::Vec;

use crate::descriptor::{MemRef, Ranked, Unranked, Width};
use crate::half::{Bf16, F16};
use crate::print::{Complex, Show, to_stderr};
use crate::print_memref::describe;

const MOST_SHOWN: i64 = 10;

exported_by_index! {
    fn verifyMemRefI32(rank: Index, a: *const Ranked<i32>, b: *const Ranked<i32>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefF32(rank: Index, a: *const Ranked<f32>, b: *const Ranked<f32>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefF64(rank: Index, a: *const Ranked<f64>, b: *const Ranked<f64>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefInd(rank: Index, a: *const Ranked<Count>, b: *const Ranked<Count>) -> i64 {
        verify_ranked(rank, a, b)
    }
    fn verifyMemRefC32(rank: Index, a: *const Ranked<Complex<f32>>, b: *const Ranked<Complex<f32>>) -> i64 {
        verify_ranked(rank, a, b)
    }
    fn verifyMemRefC64(rank: Index, a: *const Ranked<Complex<f64>>, b: *const Ranked<Complex<f64>>) -> i64 {
        verify_ranked(rank, a, b)
    }

    fn _mlir_ciface_verifyMemRefI8(a: *const Unranked<i8>, b: *const Unranked<i8>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefI16(a: *const Unranked<i16>, b: *const Unranked<i16>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefI32(a: *const Unranked<i32>, b: *const Unranked<i32>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefI64(a: *const Unranked<i64>, b: *const Unranked<i64>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefF16(a: *const Unranked<F16>, b: *const Unranked<F16>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefBF16(a: *const Unranked<Bf16>, b: *const Unranked<Bf16>) -> i64 {
        verify_unranked(a, b)
    }
    fn _mlir_ciface_verifyMemRefF32(a: *const Unranked<f32>, b: *const Unranked<f32>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefF64(a: *const Unranked<f64>, b: *const Unranked<f64>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefInd(a: *const Unranked<Count>, b: *const Unranked<Count>) -> i64 {
        verify_unranked(a, b)
    }
    fn _mlir_ciface_verifyMemRefC32(a: *const Unranked<Complex<f32>>, b: *const Unranked<Complex<f32>>) -> i64 {
        verify_unranked(a, b)
    }
    fn _mlir_ciface_verifyMemRefC64(a: *const Unranked<Complex<f64>>, b: *const Unranked<Complex<f64>>) -> i64 {
        verify_unranked(a, b)
    }
}

trait Comparable: Show {
    fn agrees_with(self, expected: Self) -> bool;
}

macro_rules! compared {
    ($($ty:ty),* => |$actual:ident, $expected:ident| $test:expr) => {$(
        impl Comparable for $ty {
            fn agrees_with(self, $expected: Self) -> bool {
                let $actual = self;
                $test
            }
        }
    )*};
}

compared!(i8, i16, i32, i64, u32, u64, Complex<f32>, Complex<f64> => |actual, expected| actual == expected);
compared!(F16, Bf16 => |actual, expected| actual.0 == expected.0);
compared!(f32 => |actual, expected| expected.is_finite() && (actual - expected).abs() <= 1e-6 * expected.abs());
compared!(f64 => |actual, expected| expected.is_finite() && (actual - expected).abs() <= 1e-12 * expected.abs());

/// # Safety
/// As for [`MemRef::ranked`].
unsafe fn verify_ranked<T: Comparable, I: Width>(
    rank: I,
    actual: *const Ranked<T, I>,
    expected: *const Ranked<T, I>,
) -> i64 {
    unsafe { verify(MemRef::ranked(rank, actual), MemRef::ranked(rank, expected)) }
}

/// # Safety
/// As for [`MemRef::unranked`].
unsafe fn verify_unranked<T: Comparable, I: Width>(
    actual: *const Unranked<T, I>,
    expected: *const Unranked<T, I>,
) -> i64 {
    unsafe { verify(MemRef::unranked(actual), MemRef::unranked(expected)) }
}

/// How many elements differ, or -1 if the layouts do. The first differences go to standard error.
fn verify<'a, T: Comparable, I: Width>(actual: MemRef<'a, T, I>, expected: MemRef<'a, T, I>) -> i64 {
    let is_shifted = !actual.sizes.is_empty() && actual.offset != expected.offset;
    if is_shifted || actual.sizes != expected.sizes || actual.strides != expected.strides {
        to_stderr((describe(&actual) + &describe(&expected)).as_bytes());
        return -1;
    }
    let (mut count, mut text) = (0, Vec::new());
    actual.zip(&expected, &mut |actual, expected| {
        if actual.value().agrees_with(expected.value()) {
            return;
        }
        count += 1;
        if count <= MOST_SHOWN {
            actual.value().show(&mut text);
            text.extend(b" != ");
            expected.value().show(&mut text);
            text.extend(format!(" offset = {}\n", actual.offset).bytes());
        }
    });
    to_stderr(&text);
    count
}
