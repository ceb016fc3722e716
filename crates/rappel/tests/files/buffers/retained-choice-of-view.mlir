// RUN: rappel run %s | FileCheck %s

// A choice that gives the very view retains it.
// CHECK: 1
func.func @f(%c: i1) {
  %true = arith.constant true
  %c8 = arith.constant 8 : index
  %x = arith.constant 7 : i32
  %a = memref.alloc() : memref<16xi8>
  %o = memref.alloca() : memref<i32>
  %v = memref.view %a[%c8][] : memref<16xi8> to memref<i32>
  %s = arith.select %c, %v, %o : memref<i32>
  %k = bufferization.dealloc (%v : memref<i32>) if (%true) retain (%s : memref<i32>)
  vector.print %k : i1
  memref.store %x, %s[] : memref<i32>
  bufferization.dealloc (%s : memref<i32>) if (%k)
  return
}
func.func @main() {
  %t = arith.constant true
  call @f(%t) : (i1) -> ()
  return
}
