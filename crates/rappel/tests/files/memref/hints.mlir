// RUN: rappel run %s -O2 | FileCheck %s --match-full-lines
// RUN: rappel compile %s | FileCheck %s --check-prefix IR --implicit-check-not llvm.assume
// A hint promises LLVM no more than its op says.

!low = memref<4xi32, strided<[1]>>
!high = memref<4xi32, strided<[1], offset: 4>>
memref.global @data : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]> {alignment = 64}

// IR: @halves(
func.func @halves(%m: memref<8xi32>, %i: index, %j: index) -> i32 attributes {no_inline} {
  %low = memref.subview %m[0] [4] [1] : memref<8xi32> to !low
  %high = memref.subview %m[4] [4] [1] : memref<8xi32> to !high
  %a, %b = memref.distinct_objects %low, %high : !low, !high
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  memref.store %one, %b[%i] : !high
  memref.store %one, %a[%i] : !low
  memref.store %two, %a[%j] : !low
  %x = memref.load %a[%i] : !low
  return %x : i32
}

// The assumption is false, and its result is not used.
func.func @misalignment(%m: memref<4xi32>) -> index attributes {no_inline} {
  %unused = memref.assume_alignment %m, 64 : memref<4xi32>
  %address = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index
  %c64 = arith.constant 64 : index
  %rest = arith.remui %address, %c64 : index
  return %rest : index
}
memref.global @bytes : memref<64xi8> = dense<0> {alignment = 64}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %data = memref.get_global @data : memref<8xi32>
  %x = call @halves(%data, %c1, %c1) : (memref<8xi32>, index, index) -> i32
  // CHECK: 2
  vector.print %x : i32
  %bytes = memref.get_global @bytes : memref<64xi8>
  %view = memref.view %bytes[%c4][] : memref<64xi8> to memref<4xi32>
  %rest = call @misalignment(%view) : (memref<4xi32>) -> index
  // CHECK-NEXT: 4
  vector.print %rest : index
  return
}
