// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s
// LLVM neither takes these for the C library's functions, nor adds calls of them.

func.func @sqrt(%x: f64) -> f64 attributes {no_inline} {
  %root = math.sqrt %x : f64
  %sum = arith.addf %root, %x : f64
  return %sum : f64
}

func.func private @memset(%p: !llvm.ptr, %byte: i32, %n: i64) -> !llvm.ptr attributes {no_inline} {
  return %p : !llvm.ptr
}

func.func @clear(%m: memref<?xi8>, %n: index) attributes {no_inline} {
  %zero = arith.constant 0 : i8
  affine.for %i = 0 to %n {
    affine.store %zero, %m[%i] : memref<?xi8>
  }
  return
}

memref.global @bytes : memref<4xi8> = dense<7>

func.func @main() {
  %x = arith.constant 9.0 : f64
  %own = call @sqrt(%x) : (f64) -> f64
  // CHECK: 12
  vector.print %own : f64
  %four = memref.get_global @bytes : memref<4xi8>
  %bytes = memref.cast %four : memref<4xi8> to memref<?xi8>
  %n = arith.constant 4 : index
  call @clear(%bytes, %n) : (memref<?xi8>, index) -> ()
  %last = affine.load %four[3] : memref<4xi8>
  // CHECK-NEXT: 0
  vector.print %last : i8
  return
}
