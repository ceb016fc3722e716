// RUN: rappel run %s | FileCheck %s --match-full-lines
// What lies before a memref's start is out of bounds too.

!view = memref<2x2xi32, strided<[4, 1], offset: 5>>
memref.global @grid : memref<4x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16]]>

func.func @around(%view: !view, %i: index) {
  %pad = arith.constant 0 : i32
  %0 = vector.transfer_read %view[%i, %i], %pad : !view, vector<4x4xi32>
  // CHECK: ( ( 0, 0, 0, 0 ), ( 0, 6, 7, 0 ), ( 0, 10, 11, 0 ), ( 0, 0, 0, 0 ) )
  vector.print %0 : vector<4x4xi32>
  %ones = arith.constant dense<-1> : vector<2x2xi32>
  vector.transfer_write %ones, %view[%i, %i] : vector<2x2xi32>, !view
  return
}

func.func @main() {
  %grid = memref.get_global @grid : memref<4x4xi32>
  %view = memref.subview %grid[1, 1] [2, 2] [1, 1] : memref<4x4xi32> to !view
  %before = arith.constant -1 : index
  call @around(%view, %before) : (!view, index) -> ()
  %pad = arith.constant 0 : i32
  %0 = vector.transfer_read %grid[%before, %before], %pad : memref<4x4xi32>, vector<3x4xi32>
  // CHECK-NEXT: ( ( 0, 0, 0, 0 ), ( 0, 1, 2, 3 ), ( 0, 5, -1, 7 ) )
  vector.print %0 : vector<3x4xi32>
  return
}
