// RUN: rappel run %s | FileCheck %s --match-full-lines

memref.global "private" constant @source : memref<2x2x2xi24> = dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]>

!cube = memref<2x2x2xi24>
!turned = memref<2x2x2xi24, strided<[1, 2, 4]>>

// Prints the elements as the digits of one number, and clears them.
func.func @take(%m: !cube) {
  %flat = memref.collapse_shape %m [[0, 1, 2]] : !cube into memref<8xi24>
  %zero = arith.constant 0 : i24
  %start = arith.constant 0 : i32
  %ten = arith.constant 10 : i32
  %all = affine.for %i = 0 to 8 iter_args(%digits = %start) -> i32 {
    %element = memref.load %flat[%i] : memref<8xi24>
    memref.store %zero, %flat[%i] : memref<8xi24>
    %wide = arith.extui %element : i24 to i32
    %shifted = arith.muli %digits, %ten : i32
    %next = arith.addi %shifted, %wide : i32
    affine.yield %next : i32
  }
  vector.print %all : i32
  return
}

func.func @copy_unranked(%from: memref<*xi24>, %to: memref<*xi24>) {
  memref.copy %from, %to : memref<*xi24> to memref<*xi24>
  return
}

func.func @main() {
  %source = memref.get_global @source : !cube
  %target = memref.alloca() : !cube
  %turned = memref.transpose %source (i, j, k) -> (k, j, i) : !cube to !turned
  %any_turned = memref.cast %turned : !turned to memref<*xi24>
  %any_target = memref.cast %target : !cube to memref<*xi24>

  // CHECK: 12345678
  memref.copy %source, %target : !cube to !cube
  func.call @take(%target) : (!cube) -> ()

  // CHECK-COUNT-3: 15372648
  memref.copy %turned, %target : !turned to !cube
  func.call @take(%target) : (!cube) -> ()
  memref.copy %any_turned, %target : memref<*xi24> to !cube
  func.call @take(%target) : (!cube) -> ()
  func.call @copy_unranked(%any_turned, %any_target) : (memref<*xi24>, memref<*xi24>) -> ()
  func.call @take(%target) : (!cube) -> ()

  // Rows that are contiguous, though the whole is not.
  // CHECK-NEXT: 34007800
  %from = memref.subview %source[0, 1, 0] [2, 1, 2] [1, 1, 1] : !cube to memref<2x2xi24, strided<[4, 1], offset: 2>>
  %to = memref.subview %target[0, 0, 0] [2, 1, 2] [1, 1, 1] : !cube to memref<2x2xi24, strided<[4, 1]>>
  memref.copy %from, %to : memref<2x2xi24, strided<[4, 1], offset: 2>> to memref<2x2xi24, strided<[4, 1]>>
  func.call @take(%target) : (!cube) -> ()

  // Unranked, and of rank 0.
  // CHECK-NEXT: 80
  %eight = memref.subview %source[1, 1, 1] [1, 1, 1] [1, 1, 1] : !cube to memref<i24, strided<[], offset: 7>>
  %cell = memref.subview %target[1, 1, 0] [1, 1, 1] [1, 1, 1] : !cube to memref<i24, strided<[], offset: 6>>
  %any_eight = memref.cast %eight : memref<i24, strided<[], offset: 7>> to memref<*xi24>
  %any_cell = memref.cast %cell : memref<i24, strided<[], offset: 6>> to memref<*xi24>
  func.call @copy_unranked(%any_eight, %any_cell) : (memref<*xi24>, memref<*xi24>) -> ()
  func.call @take(%target) : (!cube) -> ()
  return
}
