// RUN: rappel opt %s --view-op-graph=print-control-flow-edges -o %t 2>&1 | FileCheck %s

// CHECK: digraph G {
// CHECK: [label="func.func\nsym_name: \"a\\22b\"
// CHECK: [[X:argument[0-9_]+]] [shape=ellipse, label="arg0: i32"];
// CHECK: [[ADD:op[0-9_]+]] [label="arith.addi : i32"];
// CHECK: [[RETURN:op[0-9_]+]] [label="func.return"];
// CHECK: [[X]] -> [[ADD]];
// CHECK: [[ADD]] -> [[RETURN]] [style=dashed];
// CHECK: [[ADD]] -> [[RETURN]];
func.func @"a\"b"(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
