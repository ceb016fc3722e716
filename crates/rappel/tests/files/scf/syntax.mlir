// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

func.func @round_trip(%n: index, %k: i32, %flag: i1, %t: tensor<4xf32>) {
  // CHECK: scf.for unsigned %arg4 = %arg1 to %arg1 step %arg1 iter_args(%arg5 = %arg0) -> (index) : i32 {
  %0 = scf.for unsigned %i = %k to %k step %k iter_args(%a = %n) -> index : i32 {
    scf.yield %a : index
  }
  // CHECK: scf.forall (%arg4) in (%arg0) shared_outs(%arg5 = %arg3) -> (tensor<4xf32>) {
  // CHECK-NEXT: scf.forall.in_parallel {
  %1 = scf.forall (%i) = (0) to (%n) step (1) shared_outs(%s = %t) -> tensor<4xf32> {}
  // CHECK: scf.execute_region no_inline {
  scf.execute_region no_inline { scf.yield }
  // CHECK: scf.while : () -> () {
  // CHECK: } attributes {note}
  scf.while : () -> () { scf.condition(%flag) } do { scf.yield } attributes {note}
  // CHECK: case -1 {
  // CHECK: default {
  scf.index_switch %n case -1 { scf.yield } default {}
  return
}
