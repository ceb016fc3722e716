// RUN: rappel opt %s --allow-unregistered-dialect | FileCheck %s
// RUN: rappel opt %s --allow-unregistered-dialect --mlir-print-op-generic | FileCheck %s --check-prefix GENERIC

// CHECK-LABEL: @first(%arg0: i1)
// CHECK: %0:2 = "my.pair"
// CHECK: ^bb1:  // pred: ^bb2
// CHECK-NEXT: "my.use"(%1, %0#1)
// GENERIC: ^bb0(%arg1: i1):
func.func @first(%c: i1) {
  %pair:2 = "my.pair"() : () -> (i1, i1)
  cf.br ^define
^use:
  "my.use"(%999999, %pair#1) : (i8, i1) -> ()
  return
^define:
  %999999 = "my.value"() : () -> i8
  cf.br ^use
}

// CHECK-LABEL: @second(%arg0: i1)
// CHECK: %c1_i8 = arith.constant 1
// CHECK: %c1_i8_0 = arith.constant 1
// GENERIC: ^bb0(%arg0: i1):
func.func @second(%c: i1) {
  %a = arith.constant 1 : i8
  %b = arith.constant 1 : i8
  return
}
