// The results of the next line are not an op's operands, though an operand may stand on a line of its own.
// RUN: rappel opt %s | rappel opt | FileCheck %s

// CHECK-LABEL: @f
// CHECK-NEXT: vector.print{{$}}
// CHECK-NEXT: arith.addui_extended
// CHECK-NEXT: vector.print %arg0 : i32
func.func @f(%x: i32) {
  vector.print
  %sum, %carry = arith.addui_extended %x, %x : i32, i1
  vector.print
    %x : i32
  return
}
