//! Comparing a memref with the one that a test expects.

use crate::descriptor::{MemRef, Ranked, Unranked};
use crate::half::{Bf16, F16};
use crate::print::{Complex, Show, to_stderr};
use crate::print_memref::describe;

const MOST_SHOWN: i64 = 10;

type R<T> = *const Ranked<T>;
type U<T> = *const Unranked<T>;

exported! {
    fn verifyMemRefI32(rank: i64, a: R<i32>, b: R<i32>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefF32(rank: i64, a: R<f32>, b: R<f32>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefF64(rank: i64, a: R<f64>, b: R<f64>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefInd(rank: i64, a: R<u64>, b: R<u64>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefC32(rank: i64, a: R<Complex<f32>>, b: R<Complex<f32>>) -> i64 { verify_ranked(rank, a, b) }
    fn verifyMemRefC64(rank: i64, a: R<Complex<f64>>, b: R<Complex<f64>>) -> i64 { verify_ranked(rank, a, b) }

    fn _mlir_ciface_verifyMemRefI8(a: U<i8>, b: U<i8>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefI16(a: U<i16>, b: U<i16>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefI32(a: U<i32>, b: U<i32>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefI64(a: U<i64>, b: U<i64>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefF16(a: U<F16>, b: U<F16>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefBF16(a: U<Bf16>, b: U<Bf16>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefF32(a: U<f32>, b: U<f32>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefF64(a: U<f64>, b: U<f64>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefInd(a: U<u64>, b: U<u64>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefC32(a: U<Complex<f32>>, b: U<Complex<f32>>) -> i64 { verify_unranked(a, b) }
    fn _mlir_ciface_verifyMemRefC64(a: U<Complex<f64>>, b: U<Complex<f64>>) -> i64 { verify_unranked(a, b) }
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

compared!(i8, i16, i32, i64, u64, Complex<f32>, Complex<f64> => |actual, expected| actual == expected);
compared!(F16, Bf16 => |actual, expected| actual.0 == expected.0);
compared!(f32 => |actual, expected| expected.is_finite() && (actual - expected).abs() <= 1e-6 * expected.abs());
compared!(f64 => |actual, expected| expected.is_finite() && (actual - expected).abs() <= 1e-12 * expected.abs());

/// # Safety
/// As for [`MemRef::ranked`].
unsafe fn verify_ranked<T: Comparable>(rank: i64, actual: R<T>, expected: R<T>) -> i64 {
    unsafe { verify(MemRef::ranked(rank, actual), MemRef::ranked(rank, expected)) }
}

/// # Safety
/// As for [`MemRef::unranked`].
unsafe fn verify_unranked<T: Comparable>(actual: U<T>, expected: U<T>) -> i64 {
    unsafe { verify(MemRef::unranked(actual), MemRef::unranked(expected)) }
}

/// How many elements differ, or -1 if the layouts do. The first differences go to standard error.
fn verify<'a, T: Comparable>(actual: MemRef<'a, T>, expected: MemRef<'a, T>) -> i64 {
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
