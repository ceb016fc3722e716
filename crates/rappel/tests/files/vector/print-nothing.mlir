// The names on the next line are results, and no operand of the op before.
// RUN: rappel opt %s | rappel opt - | FileCheck %s

// CHECK: vector.print{{$}}
// CHECK-NEXT: arith.addi
// CHECK-NEXT: vector.print{{$}}
// CHECK-NEXT: arith.addui_extended
// CHECK-NEXT: vector.print %arg0
func.func @f(%x: i32) {
  vector.print punctuation <newline>
  %y = arith.addi %x, %x : i32
  vector.print
  %sum, %carry = arith.addui_extended %x, %x : i32, i1
  vector.print
    %x : i32
  return
}
