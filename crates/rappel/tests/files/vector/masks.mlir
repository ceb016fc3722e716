// RUN: rappel run %s | FileCheck %s --match-full-lines
// A bound may be any `index`, however far outside its dimension.

func.func @unknown(%x: index) -> index {
  return %x : index
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %large = arith.constant 4294967297 : index
  %small = arith.constant -4294967294 : index
  %one = call @unknown(%c1) : (index) -> index
  %above = call @unknown(%large) : (index) -> index
  %below = call @unknown(%small) : (index) -> index
  %1 = vector.create_mask %one, %above : vector<2x3xi1>
  // CHECK: ( ( 1, 1, 1 ), ( 0, 0, 0 ) )
  vector.print %1 : vector<2x3xi1>
  %2 = vector.create_mask %below : vector<3xi1>
  // CHECK-NEXT: ( 0, 0, 0 )
  vector.print %2 : vector<3xi1>
  %3 = vector.create_mask %one : vector<i1>
  // CHECK-NEXT: ( 1 )
  vector.print %3 : vector<i1>
  %mask = vector.constant_mask [1, 2] : vector<2x3xi1>
  // CHECK-NEXT: ( ( 1, 1, 0 ), ( 0, 0, 0 ) )
  vector.print %mask : vector<2x3xi1>
  %ones = arith.constant dense<1> : vector<2x3xi32>
  %twos = arith.constant dense<2> : vector<2x3xi32>
  %4 = vector.mask %mask, %twos { vector.yield %ones : vector<2x3xi32> } : vector<2x3xi1> -> vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 1, 2 ), ( 2, 2, 2 ) )
  vector.print %4 : vector<2x3xi32>
  return
}
