// RUN: rappel run %s | FileCheck %s --match-full-lines
// Ops that rearrange elements.

func.func @main() {
  %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
  %two = arith.constant dense<[7, 8]> : vector<2xi8>
  %three = arith.constant dense<[-1, -2, -3]> : vector<3xi8>
  %1 = vector.shuffle %two, %three [4, 0, 2] : vector<2xi8>, vector<3xi8>
  // CHECK: ( -3, 7, -1 )
  vector.print %1 : vector<3xi8>
  %2 = vector.shuffle %v, %v [3, 0] : vector<2x3xi8>, vector<2x3xi8>
  // CHECK-NEXT: ( ( 4, 5, 6 ), ( 1, 2, 3 ) )
  vector.print %2 : vector<2x3xi8>
  %tall = vector.transpose %v, [1, 0] : vector<2x3xi8> to vector<3x2xi8>
  // CHECK-NEXT: ( ( 1, 4 ), ( 2, 5 ), ( 3, 6 ) )
  vector.print %tall : vector<3x2xi8>
  %flat = vector.shape_cast %tall : vector<3x2xi8> to vector<6xi8>
  // CHECK-NEXT: ( 1, 4, 2, 5, 3, 6 )
  vector.print %flat : vector<6xi8>
  %even, %odd = vector.deinterleave %flat : vector<6xi8> -> vector<3xi8>
  %3 = vector.interleave %odd, %even : vector<3xi8> -> vector<6xi8>
  // CHECK-NEXT: ( 4, 1, 5, 2, 6, 3 )
  vector.print %3 : vector<6xi8>
  %4 = vector.extract_strided_slice %v {offsets = [1, 1], sizes = [1, 2], strides = [1, 1]} : vector<2x3xi8> to vector<1x2xi8>
  // CHECK-NEXT: ( ( 5, 6 ) )
  vector.print %4 : vector<1x2xi8>
  %5 = vector.insert_strided_slice %two, %v {offsets = [1, 1], strides = [1]} : vector<2xi8> into vector<2x3xi8>
  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 4, 7, 8 ) )
  vector.print %5 : vector<2x3xi8>
  %6 = vector.bitcast %tall : vector<3x2xi8> to vector<3x1xi16>
  // CHECK-NEXT: ( ( 1025 ), ( 1282 ), ( 1539 ) )
  vector.print %6 : vector<3x1xi16>
  return
}
