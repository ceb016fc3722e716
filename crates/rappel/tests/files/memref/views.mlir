// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --canonicalize --cse | rappel run - | FileCheck %s --match-full-lines

memref.global "private" constant @counting : memref<12xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]>

!any = memref<?x?xi32, strided<[?, ?], offset: ?>>

// Prints the sizes, and then the elements as the digits of one number in base 100.
func.func @show(%unranked: memref<*xi32>) {
  %m = memref.cast %unranked : memref<*xi32> to !any
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %hundred = arith.constant 100 : i64
  %one = arith.constant 1 : i64
  %rows = memref.dim %m, %c0 : !any
  %columns = memref.dim %unranked, %c1 : memref<*xi32>
  %all = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %one) -> i64 {
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%digits = %outer) -> i64 {
      %element = memref.load %m[%i, %j] : !any
      %wide = arith.extsi %element : i32 to i64
      %shifted = arith.muli %digits, %hundred : i64
      %next = arith.addi %shifted, %wide : i64
      scf.yield %next : i64
    }
    scf.yield %row : i64
  }
  vector.print %rows : index punctuation <comma>
  vector.print %columns : index punctuation <comma>
  vector.print %all : i64
  return
}

func.func @size(%m: memref<3x4xi32>, %dim: index) -> index {
  %size = memref.dim %m, %dim : memref<3x4xi32>
  return %size : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %flat = memref.get_global @counting : memref<12xi32>
  %grid = memref.expand_shape %flat [[0, 1]] output_shape [3, 4] : memref<12xi32> into memref<3x4xi32>

  // CHECK: 4
  %size = func.call @size(%grid, %c1) : (memref<3x4xi32>, index) -> index
  vector.print %size : index

  // A subview that runs backwards.
  // CHECK-NEXT: 2, 2, 109110507
  %back = memref.subview %grid[2, 1] [2, 2] [-1, 2] : memref<3x4xi32> to memref<2x2xi32, strided<[-4, 2], offset: 9>>
  %u0 = memref.cast %back : memref<2x2xi32, strided<[-4, 2], offset: 9>> to memref<*xi32>
  func.call @show(%u0) : (memref<*xi32>) -> ()

  // CHECK-NEXT: 2, 2, 109051107
  %turned = memref.transpose %back (i, j) -> (j, i)
    : memref<2x2xi32, strided<[-4, 2], offset: 9>> to memref<2x2xi32, strided<[2, -4], offset: 9>>
  %u1 = memref.cast %turned : memref<2x2xi32, strided<[2, -4], offset: 9>> to memref<*xi32>
  func.call @show(%u1) : (memref<*xi32>) -> ()

  // One dimension becomes two dynamic ones.
  // CHECK-NEXT: 2, 3, 1000204060810
  %even = memref.subview %flat[0] [6] [2] : memref<12xi32> to memref<6xi32, strided<[2]>>
  %some = memref.cast %even : memref<6xi32, strided<[2]>> to memref<?xi32, strided<[2]>>
  %split = memref.expand_shape %some [[0, 1]] output_shape [%c2, %c3]
    : memref<?xi32, strided<[2]>> into memref<?x?xi32, strided<[?, 2]>>
  %u2 = memref.cast %split : memref<?x?xi32, strided<[?, 2]>> to memref<*xi32>
  func.call @show(%u2) : (memref<*xi32>) -> ()

  // The stride of a dynamic dimension of size 1 does not count in a collapse.
  // CHECK-NEXT: 9
  %column = memref.reinterpret_cast %flat to offset: [%c1], sizes: [%c3, %c1], strides: [%c4, %c1] : memref<12xi32> to !any
  %merged = memref.collapse_shape %column [[0, 1]] : !any into memref<?xi32, strided<[?], offset: ?>>
  %last = memref.load %merged[%c2] : memref<?xi32, strided<[?], offset: ?>>
  vector.print %last : i32

  // Of two dimensions of size 1, the result's shape says which is dropped.
  // CHECK-NEXT: 1, 3, 1000408
  %cube = memref.reinterpret_cast %flat to offset: [0], sizes: [1, 3, 1], strides: [%c1, %c4, %c2]
    : memref<12xi32> to memref<1x3x1xi32, strided<[?, ?, ?]>>
  %slice = memref.subview %cube[0, 0, 0] [1, 3, 1] [1, 1, 1]
    : memref<1x3x1xi32, strided<[?, ?, ?]>> to memref<1x3xi32, strided<[?, ?]>>
  %u3 = memref.cast %slice : memref<1x3xi32, strided<[?, ?]>> to memref<*xi32>
  func.call @show(%u3) : (memref<*xi32>) -> ()

  // CHECK-NEXT: 9
  // CHECK-NEXT: -4
  %parts:6 = memref.extract_strided_metadata %back
    : memref<2x2xi32, strided<[-4, 2], offset: 9>> -> memref<i32>, index, index, index, index, index
  vector.print %parts#1 : index
  %stride = arith.index_cast %parts#4 : index to i32
  vector.print %stride : i32

  // CHECK-NEXT: 2, 2, 100010203
  // CHECK-NEXT: 2
  // CHECK-NEXT: 3
  %shape = memref.alloca() : memref<2xi8>
  %two = arith.constant 2 : i8
  memref.store %two, %shape[%c0] : memref<2xi8>
  memref.store %two, %shape[%c1] : memref<2xi8>
  %four = memref.subview %flat[0] [4] [1] : memref<12xi32> to memref<4xi32>
  %any_shape = memref.cast %shape : memref<2xi8> to memref<?xi8>
  %u4 = memref.reshape %four(%any_shape) : (memref<4xi32>, memref<?xi8>) -> memref<*xi32>
  %far = memref.memory_space_cast %u4 : memref<*xi32> to memref<*xi32, 1>
  %near = memref.memory_space_cast %far : memref<*xi32, 1> to memref<*xi32>
  func.call @show(%near) : (memref<*xi32>) -> ()
  %rank = memref.rank %u4 : memref<*xi32>
  vector.print %rank : index
  %square = memref.reshape %u4(%shape) : (memref<*xi32>, memref<2xi8>) -> memref<?x?xi32>
  %corner = memref.load %square[%c1, %c1] : memref<?x?xi32>
  vector.print %corner : i32

  // CHECK-NEXT: 2
  %bytes = memref.alloca() {alignment = 4} : memref<8xi8>
  %word = memref.view %bytes[%c4][] : memref<8xi8> to memref<i32>
  %pattern = arith.constant 0x02020202 : i32
  memref.store %pattern, %word[] : memref<i32>
  %byte = memref.load %bytes[%c4] : memref<8xi8>
  vector.print %byte : i8
  return
}
