// RUN: rappel opt %s --convert-cf-to-llvm | rappel compile - | FileCheck %s

// CHECK: i128 18446744073709551615, label
func.func @f(%x: i128) {
  cf.switch %x : i128, [default: ^end, 18446744073709551615: ^end]
^end:
  return
}
