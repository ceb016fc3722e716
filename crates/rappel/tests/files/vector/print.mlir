// RUN: rappel run %s | FileCheck %s --match-full-lines
// Each kind of number, each rank, and punctuation.

func.func @main() {
  %1 = arith.constant dense<[[[1, -2]], [[3, 4]]]> : vector<2x1x2xi4>
  // CHECK: ( ( ( 1, -2 ) ), ( ( 3, 4 ) ) )
  vector.print %1 : vector<2x1x2xi4>
  %2 = arith.constant dense<2.5> : vector<f16>
  // CHECK-NEXT: ( 2.5 )
  vector.print %2 : vector<f16>
  %3 = arith.constant dense<[true, false]> : vector<2xi1>
  // CHECK-NEXT: ( 1, 0 )
  vector.print %3 : vector<2xi1>
  %4 = arith.constant -1 : index
  // CHECK-NEXT: 18446744073709551615
  vector.print %4 : index
  %5 = arith.constant dense<[1.5, -448.0]> : vector<2xf8E4M3FN>
  // CHECK-NEXT: ( 1.5, -448 )
  vector.print %5 : vector<2xf8E4M3FN>
  %6 = arith.constant 0.25 : bf16
  // CHECK-NEXT: 0.25
  vector.print %6 : bf16
  %7 = arith.constant 0.25 : f80
  // CHECK-NEXT: 0.25
  vector.print %7 : f80
  %8 = arith.constant dense<[0, 10, -170141183460469231731687303715884105728]> : vector<3xi128>
  // CHECK-NEXT: ( 0, 10, -170141183460469231731687303715884105728 )
  vector.print %8 : vector<3xi128>
  %byte = arith.constant -1 : i8
  %9 = builtin.unrealized_conversion_cast %byte : i8 to ui8
  // CHECK-NEXT: 255
  vector.print %9 : ui8
  // CHECK-NEXT: ( -1, end )
  vector.print punctuation <open>
  vector.print %byte : i8 punctuation <comma>
  vector.print str "end"
  vector.print punctuation <close>
  return
}
