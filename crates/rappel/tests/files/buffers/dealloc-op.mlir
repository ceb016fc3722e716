// RUN: rappel opt %s --bufferization-lower-deallocations | rappel run - | FileCheck %s
// RUN: rappel opt %s --buffer-deallocation-simplification | FileCheck %s --check-prefix=SIMPLE
// RUN: rappel opt %s --expand-realloc=emit-deallocs=false | FileCheck %s --check-prefix=REALLOC

// REALLOC-LABEL: @grows
// REALLOC: memref.copy
// REALLOC-NOT: memref.dealloc
// REALLOC: return
func.func @grows(%a: memref<2xi8>) -> memref<4xi8> {
  %b = memref.realloc %a : memref<2xi8> to memref<4xi8>
  return %b : memref<4xi8>
}

// SIMPLE-LABEL: @apart
// SIMPLE: %[[A:.*]] = memref.alloc
// SIMPLE: bufferization.dealloc (%[[A]] : memref<i8>) if (%arg0)
// SIMPLE-NEXT: return %arg1
func.func @apart(%x: i1, %y: i1) -> (i1, memref<i8>) {
  %a = memref.alloc() : memref<i8>
  %b = memref.alloc() : memref<i8>
  %owns = bufferization.dealloc (%a, %b : memref<i8>, memref<i8>) if (%x, %y) retain (%b : memref<i8>)
  return %owns, %b : i1, memref<i8>
}

// A second free of one of these would stop the program.
!m = memref<i8>
func.func @main() {
  %t = arith.constant true
  %f = arith.constant false
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %c = memref.alloc() : !m
  %d = memref.alloc() : !m
  %few:2 = bufferization.dealloc (%a, %a, %a, %b, %c : !m, !m, !m, !m, !m) if (%f, %t, %t, %t, %f) retain (%b, %c : !m, !m)
  // CHECK: 1
  // CHECK-NEXT: 0
  vector.print %few#0 : i1
  vector.print %few#1 : i1
  %many:2 = bufferization.dealloc (%b, %b, %b, %b, %b, %b, %b, %c, %d : !m, !m, !m, !m, !m, !m, !m, !m, !m)
    if (%f, %t, %t, %t, %t, %t, %t, %f, %t) retain (%c, %d : !m, !m)
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  vector.print %many#0 : i1
  vector.print %many#1 : i1
  memref.dealloc %c : !m
  memref.dealloc %d : !m
  return
}
