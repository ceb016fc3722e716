// RUN: rappel run %s 2> %t.note | FileCheck %s
// RUN: FileCheck %s --check-prefix=NOTE < %t.note
// RUN: rappel upgrade %s -o %t.mlir && rappel opt %t.mlir > %t.checked && rappel run %t.mlir | FileCheck %s
// RUN: rappel upgrade %t.mlir | cmp - %t.mlir
// RUN: not rappel opt %s 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: not rappel compile %s --mlir-version 22 2>&1 | FileCheck %s --check-prefix=CURRENT

// NOTE: note: this file is in the syntax of an older MLIR, and `rappel upgrade` rewrites it; it gets MLIR 22's ABI
// NOTE-NOT: note
// STRICT: error: the vector dialect has no op `vector.splat`
// STRICT: note: {{.*}}`rappel upgrade`
// CURRENT: error: the vector dialect has no op `vector.splat`
func.func @main() {
  %seven = arith.constant 7 : i32
  %at = arith.constant 2 : i8
  %sevens = vector.splat %seven : vector<4xi32>
  %a = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi32>
  %three = vector.extractelement %a[%at : i8] : vector<6xi32>
  %b = vector.insertelement %three, %sevens[%at : i8] : vector<4xi32>
  // CHECK: ( 7, 7, 3, 7 )
  vector.print %b : vector<4xi32>
  %box = arith.constant dense<0> : vector<i32>
  %c = vector.insert %box, %b[0] : vector<i32> into vector<4xi32>
  // CHECK: ( 0, 7, 3, 7 )
  vector.print %c : vector<4xi32>
  %t = vector.flat_transpose %a {rows = 2 : i32, columns = 3 : i32} : vector<6xi32> -> vector<6xi32>
  // CHECK: ( 1, 3, 5, 2, 4, 6 )
  vector.print %t : vector<6xi32>
  %p = vector.matrix_multiply %a, %c {lhs_rows = 3 : i32, lhs_columns = 2 : i32, rhs_columns = 2 : i32}
      : (vector<6xi32>, vector<4xi32>) -> vector<6xi32>
  // CHECK: ( 28, 35, 42, 31, 41, 51 )
  vector.print %p : vector<6xi32>
  %s = "vector.shuffle"(%c, %c) <{mask = [2, 1]}> : (vector<4xi32>, vector<4xi32>) -> vector<2xi32>
  // CHECK: ( 3, 7 )
  vector.print %s : vector<2xi32>
  return
}
