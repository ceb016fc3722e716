// RUN: rappel run %s | FileCheck %s --match-full-lines
// Making vectors from parts and taking them apart, at positions known early or late.

func.func @unknown(%x: index) -> index {
  return %x : index
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %one = call @unknown(%c1) : (index) -> index
  %x = arith.constant 9 : i32
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %column = arith.constant dense<[[7], [8]]> : vector<2x1xi32>
  %1 = vector.broadcast %one : index to vector<2x2xindex>
  // CHECK: ( ( 1, 1 ), ( 1, 1 ) )
  vector.print %1 : vector<2x2xindex>
  %2 = vector.broadcast %column : vector<2x1xi32> to vector<1x2x2xi32>
  // CHECK-NEXT: ( ( ( 7, 7 ), ( 8, 8 ) ) )
  vector.print %2 : vector<1x2x2xi32>
  %zero_d = vector.broadcast %x : i32 to vector<i32>
  %3 = vector.extract %zero_d[] : i32 from vector<i32>
  // CHECK-NEXT: 9
  vector.print %3 : i32
  %4 = vector.extract %v[%one, %one] : i32 from vector<2x3xi32>
  // CHECK-NEXT: 5
  vector.print %4 : i32
  %row = vector.extract %v[0] : vector<3xi32> from vector<2x3xi32>
  %5 = vector.insert %row, %v[%one] : vector<3xi32> into vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 1, 2, 3 ) )
  vector.print %5 : vector<2x3xi32>
  %6 = vector.insert %x, %v[%one, 2] : i32 into vector<2x3xi32>
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 4, 5, 9 ) )
  vector.print %6 : vector<2x3xi32>
  %e:6 = vector.to_elements %v : vector<2x3xi32>
  %7 = vector.from_elements %e#5, %e#0, %e#3, %x : vector<2x2xi32>
  // CHECK-NEXT: ( ( 6, 1 ), ( 4, 9 ) )
  vector.print %7 : vector<2x2xi32>
  %8 = vector.step : vector<3xindex>
  // CHECK-NEXT: ( 0, 1, 2 )
  vector.print %8 : vector<3xindex>
  return
}
