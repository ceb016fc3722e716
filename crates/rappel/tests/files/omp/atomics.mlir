// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-to-llvm | rappel run - | FileCheck %s

func.func @main() {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i32
  %one = arith.constant 1.0 : f64
  %i = complex.constant [0.0, 1.0] : complex<f64>
  %count = memref.alloca() : memref<i32>
  %seen = memref.alloca() : memref<i32>
  %power = memref.alloca() : memref<f64>
  %sum = memref.alloca() : memref<complex<f64>>
  omp.atomic.write %count = %zero : memref<i32>, i32
  omp.atomic.write %power = %one memory_order(release) : memref<f64>, f64
  omp.atomic.write %sum = %i : memref<complex<f64>>, complex<f64>
  omp.parallel num_threads(%four : i32) {
    omp.atomic.update %count : memref<i32> {
    ^bb0(%old: i32):
      %new = arith.subi %old, %four : i32
      omp.yield(%new : i32)
    }
    omp.atomic.update hint(contended) memory_order(seq_cst) %power : memref<f64> {
    ^bb0(%old: f64):
      %new = arith.addf %old, %old : f64
      omp.yield(%new : f64)
    }
    omp.atomic.update %sum : memref<complex<f64>> {
    ^bb0(%old: complex<f64>):
      %new = complex.add %old, %i : complex<f64>
      omp.yield(%new : complex<f64>)
    }
    omp.terminator
  }
  // CHECK: 16
  // CHECK-NEXT: 5
  %0 = memref.load %power[] : memref<f64>
  vector.print %0 : f64
  %1 = memref.load %sum[] : memref<complex<f64>>
  %2 = complex.im %1 : complex<f64>
  vector.print %2 : f64

  // CHECK-NEXT: -12
  omp.atomic.capture {
    omp.atomic.update %count : memref<i32> {
    ^bb0(%old: i32):
      %new = arith.addi %four, %old : i32
      omp.yield(%new : i32)
    }
    omp.atomic.read %seen = %count : memref<i32>, memref<i32>, i32
  }
  %3 = memref.load %seen[] : memref<i32>
  vector.print %3 : i32

  // CHECK-NEXT: -12
  // CHECK-NEXT: 4
  omp.atomic.capture {
    omp.atomic.read %seen = %count : memref<i32>, memref<i32>, i32
    omp.atomic.write %count = %four : memref<i32>, i32
  }
  %4 = memref.load %seen[] : memref<i32>
  vector.print %4 : i32
  omp.atomic.read %seen = %count memory_order(acquire) : memref<i32>, memref<i32>, i32
  %5 = memref.load %seen[] : memref<i32>
  vector.print %5 : i32
  return
}
