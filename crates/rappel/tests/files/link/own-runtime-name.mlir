// A program may define one of the runtime's names, and still call the others.
// RUN: rappel compile %s -o %t && %t | FileCheck %s
// CHECK: 7

func.func @rtclock() -> i32 {
  %seven = arith.constant 7 : i32
  return %seven : i32
}

func.func @main() {
  %time = call @rtclock() : () -> i32
  vector.print %time : i32
  return
}
