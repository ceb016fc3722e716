// RUN: rappel run %s | FileCheck %s

func.func @remainder(%a: i32, %b: i32) -> i32 attributes {no_inline} {
  %r = arith.remsi %a, %b : i32
  return %r : i32
}

func.func @main() {
  %least = arith.constant -2147483648 : i32
  %minus_one = arith.constant -1 : i32
  %r = call @remainder(%least, %minus_one) : (i32, i32) -> i32
  // CHECK: {{^}}0
  vector.print %r : i32
  return
}
