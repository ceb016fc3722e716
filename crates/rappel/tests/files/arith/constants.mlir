// RUN: rappel run %s | FileCheck %s

func.func @main() {
  // CHECK: ( ( 0, 5 ), ( 7, 0 ) )
  %sparse = arith.constant sparse<[[0, 1], [1, 0]], [5, 7]> : vector<2x2xi32>
  vector.print %sparse : vector<2x2xi32>
  // CHECK-NEXT: ( 1, 258 )
  %resource = arith.constant dense_resource<pair> : vector<2xi16>
  vector.print %resource : vector<2xi16>
  return
}

{-# dialect_resources: { builtin: { pair: "0x0200000001000201" } } #-}
