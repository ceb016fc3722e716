// RUN: rappel run %s | FileCheck %s --match-full-lines
// Transfers with masks, permutations, broadcasts and dimensions that run out of bounds.

memref.global "private" @grid : memref<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>

func.func @unknown(%x: index) -> index {
  return %x : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = call @unknown(%c1) : (index) -> index
  %pad = arith.constant 0 : i32
  %grid = memref.get_global @grid : memref<2x4xi32>
  %mask = arith.constant dense<[[true, false, true], [false, true, true]]> : vector<2x3xi1>
  %lanes = arith.constant dense<[true, false, true]> : vector<3xi1>
  %nines = arith.constant dense<9> : vector<3x2xi32>
  %1 = vector.transfer_read %grid[%one, %one], %pad : memref<2x4xi32>, vector<i32>
  // CHECK: ( 6 )
  vector.print %1 : vector<i32>
  %2 = vector.transfer_read %grid[%one, %one], %pad : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 6, 7, 8, 0 ), ( 0, 0, 0, 0 ) )
  vector.print %2 : vector<2x4xi32>
  %3 = vector.transfer_read %grid[%one, %c0], %pad : memref<2x4xi32>, vector<2x2xi32>
  // CHECK-NEXT: ( ( 5, 6 ), ( 0, 0 ) )
  vector.print %3 : vector<2x2xi32>
  %4 = vector.transfer_read %grid[%c0, %one], %pad {permutation_map = affine_map<(i, j) -> (i)>} : memref<2x4xi32>, vector<3xi32>
  // CHECK-NEXT: ( 2, 6, 0 )
  vector.print %4 : vector<3xi32>
  %5 = vector.transfer_read %grid[%c0, %one], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x4xi32>, vector<3x2xi32>
  // CHECK-NEXT: ( ( 2, 0 ), ( 0, 7 ), ( 4, 8 ) )
  vector.print %5 : vector<3x2xi32>
  %6 = vector.mask %lanes, %nines { vector.transfer_read %grid[%one, %one], %pad {permutation_map = affine_map<(i, j) -> (j, 0)>} : memref<2x4xi32>, vector<3x2xi32> } : vector<3xi1> -> vector<3x2xi32>
  // CHECK-NEXT: ( ( 6, 6 ), ( 9, 9 ), ( 8, 8 ) )
  vector.print %6 : vector<3x2xi32>

  %new = arith.constant dense<[[-1, -2], [-3, -4], [-5, -6]]> : vector<3x2xi32>
  vector.mask %mask { vector.transfer_write %new, %grid[%c0, %one] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<3x2xi32>, memref<2x4xi32> } : vector<2x3xi1>
  %7 = vector.load %grid[%c0, %c0] : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 1, -1, 3, -5 ), ( 5, 6, -4, -6 ) )
  vector.print %7 : vector<2x4xi32>
  vector.transfer_write %nines, %grid[%one, %c0] : vector<3x2xi32>, memref<2x4xi32>
  %8 = vector.load %grid[%c0, %c0] : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 1, -1, 3, -5 ), ( 9, 9, -4, -6 ) )
  vector.print %8 : vector<2x4xi32>

  %rows = vector.type_cast %grid : memref<2x4xi32> to memref<2xvector<4xi32>>
  %zeros = arith.constant dense<0> : vector<4xi32>
  %tail = vector.transfer_read %rows[%one], %zeros : memref<2xvector<4xi32>>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 9, 9, -4, -6 ), ( 0, 0, 0, 0 ) )
  vector.print %tail : vector<2x4xi32>
  vector.transfer_write %tail, %rows[%c0] : vector<2x4xi32>, memref<2xvector<4xi32>>
  %9 = vector.load %grid[%c0, %c0] : memref<2x4xi32>, vector<2x4xi32>
  // CHECK-NEXT: ( ( 9, 9, -4, -6 ), ( 0, 0, 0, 0 ) )
  vector.print %9 : vector<2x4xi32>
  return
}
