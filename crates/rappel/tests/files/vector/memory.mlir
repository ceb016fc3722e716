// RUN: rappel run %s | FileCheck %s --match-full-lines
// Loads and stores follow the strides, and the size that an element has in an array.

memref.global "private" @grid : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
memref.global "private" @flags : memref<4xi1> = dense<false>
memref.global "private" @long : memref<2xf80> = dense<[1.5, 2.5]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %grid = memref.get_global @grid : memref<2x4xi32>
  %odd = memref.reinterpret_cast %grid to offset: [0], sizes: [4], strides: [2] : memref<2x4xi32> to memref<4xi32, strided<[2]>>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %other = arith.constant dense<[-1, -2, -3]> : vector<3xi32>
  %offsets = arith.constant dense<[2, 100, -1]> : vector<3xi8>
  %1 = vector.load %grid[%c0, %c1] : memref<2x4xi32>, vector<2x2xi32>
  // CHECK: ( ( 2, 3 ), ( 6, 7 ) )
  vector.print %1 : vector<2x2xi32>
  %2 = vector.maskedload %grid[%c1, %c1], %mask, %other : memref<2x4xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  // CHECK-NEXT: ( 6, -2, 8 )
  vector.print %2 : vector<3xi32>
  %3 = vector.maskedload %odd[%c1], %mask, %other : memref<4xi32, strided<[2]>>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  // CHECK-NEXT: ( 3, -2, 7 )
  vector.print %3 : vector<3xi32>
  %4 = vector.expandload %grid[%c1, %c1], %mask, %other : memref<2x4xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  // CHECK-NEXT: ( 6, -2, 7 )
  vector.print %4 : vector<3xi32>
  %5 = vector.expandload %odd[%c1], %mask, %other : memref<4xi32, strided<[2]>>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  // CHECK-NEXT: ( 3, -2, 5 )
  vector.print %5 : vector<3xi32>
  %6 = vector.gather %odd[%c1][%offsets], %mask, %other : memref<4xi32, strided<[2]>>, vector<3xi8>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  // CHECK-NEXT: ( 7, -2, 1 )
  vector.print %6 : vector<3xi32>
  %first = vector.constant_mask [1] : vector<3xi1>
  %7 = vector.mask %first { vector.gather %odd[%c1][%offsets], %mask, %other : memref<4xi32, strided<[2]>>, vector<3xi8>, vector<3xi1>, vector<3xi32> into vector<3xi32> } : vector<3xi1> -> vector<3xi32>
  // CHECK-NEXT: ( 7, -2, -3 )
  vector.print %7 : vector<3xi32>

  vector.maskedstore %grid[%c0, %c1], %mask, %other : memref<2x4xi32>, vector<3xi1>, vector<3xi32>
  vector.compressstore %grid[%c1, %c0], %mask, %other : memref<2x4xi32>, vector<3xi1>, vector<3xi32>
  %8 = vector.load %grid[%c0, %c0] : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 1, -1, 3, -3 ), ( -1, -3, 7, 8 ) )
  vector.print %8 : vector<2x4xi32>
  vector.scatter %odd[%c1][%offsets], %mask, %other : memref<4xi32, strided<[2]>>, vector<3xi8>, vector<3xi1>, vector<3xi32>
  vector.compressstore %odd[%c1], %mask, %other : memref<4xi32, strided<[2]>>, vector<3xi1>, vector<3xi32>
  %9 = vector.load %grid[%c0, %c0] : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( -3, -1, -1, -3 ), ( -3, -3, -1, 8 ) )
  vector.print %9 : vector<2x4xi32>

  %rows = vector.type_cast %grid : memref<2x4xi32> to memref<2xvector<4xi32>>
  %row = vector.load %rows[%c1] : memref<2xvector<4xi32>>, vector<4xi32>
  vector.store %row, %rows[%c0] : memref<2xvector<4xi32>>, vector<4xi32>
  %10 = vector.load %grid[%c0, %c0] : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( -3, -3, -1, 8 ), ( -3, -3, -1, 8 ) )
  vector.print %10 : vector<2x4xi32>

  %flags = memref.get_global @flags : memref<4xi1>
  vector.store %mask, %flags[%c1] : memref<4xi1>, vector<3xi1>
  %11 = memref.load %flags[%c1] : memref<4xi1>
  // CHECK-NEXT: 1
  vector.print %11 : i1
  %12 = vector.load %flags[%c0] : memref<4xi1>, vector<4xi1>
  // CHECK-NEXT: ( 0, 1, 0, 1 )
  vector.print %12 : vector<4xi1>
  %long = memref.get_global @long : memref<2xf80>
  %13 = vector.load %long[%c0] : memref<2xf80>, vector<2xf80>
  // CHECK-NEXT: ( 1.5, 2.5 )
  vector.print %13 : vector<2xf80>
  return
}
