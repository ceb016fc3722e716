// RUN: rappel run %s -O2 --backend rappel | FileCheck %s
// RUN: rappel run %s | FileCheck %s
// RUN: rappel compile %s -O2 --target x86_64-linux-gnu --openmp --emit mlir | FileCheck %s --check-prefix=SERIAL

!row = memref<?xi32, strided<[?], offset: ?>>

// SERIAL-LABEL: llvm.func @add_one(
// SERIAL-NOT: omp.parallel
// SERIAL: llvm.return
func.func @add_one(%from: !row, %to: !row) {
  %one = arith.constant 1 : i32
  linalg.map ins(%from : !row) outs(%to : !row) (%element: i32, %old: i32) {
    %next = arith.addi %element, %one : i32
    linalg.yield %next : i32
  }
  return
}

// Adds one to 64 zeros from the start on, into those from `%offset` on, and prints the last.
func.func @case(%offset: index, %stride: index) {
  %zero = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %all = memref.alloca() : memref<256xi32>
  linalg.fill ins(%zero : i32) outs(%all : memref<256xi32>)
  %from = memref.subview %all[%c0] [%c64] [%c1] : memref<256xi32> to !row
  %to = memref.subview %all[%offset] [%c64] [%stride] : memref<256xi32> to !row
  call @add_one(%from, %to) : (!row, !row) -> ()
  %last = arith.constant 63 : index
  %value = memref.load %to[%last] : !row
  vector.print %value : i32
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  // Each turn reads what the one before has written.
  // CHECK: {{^}}64{{$}}
  call @case(%c1, %c1) : (index, index) -> ()
  // CHECK-NEXT: {{^}}2{{$}}
  call @case(%c63, %c1) : (index, index) -> ()
  // CHECK-NEXT: {{^}}1{{$}}
  call @case(%c64, %c1) : (index, index) -> ()
  // CHECK-NEXT: {{^}}1{{$}}
  call @case(%c64, %c2) : (index, index) -> ()
  return
}
