// REQUIRES: libLLVM
// An ifunc's resolver runs once, and its choice gets all the arguments, by a call or through a pointer.
// RUN: rappel run %s --backend llvm | FileCheck %s
// RUN: rappel run %s --backend llvm -O2 | FileCheck %s

// CHECK: resolving
// CHECK-NEXT: 7.5
// CHECK-NEXT: 10.5

llvm.mlir.ifunc external @scaled : !llvm.func<f64 (i32, f64)>, !llvm.ptr @choose
llvm.func internal @choose() -> !llvm.ptr {
  vector.print str "resolving\n"
  %best = llvm.mlir.addressof @best : !llvm.ptr
  llvm.return %best : !llvm.ptr
}
llvm.func internal @best(%n: i32, %x: f64) -> f64 {
  %factor = llvm.sitofp %n : i32 to f64
  %product = llvm.fmul %factor, %x : f64
  llvm.return %product : f64
}
llvm.mlir.global @pointer() : !llvm.ptr {
  %address = llvm.mlir.addressof @scaled : !llvm.ptr
  llvm.return %address : !llvm.ptr
}

func.func @main() {
  %five = arith.constant 5 : i32
  %seven = arith.constant 7 : i32
  %x = arith.constant 1.5 : f64
  %0 = llvm.call @scaled(%five, %x) : (i32, f64) -> f64
  vector.print %0 : f64
  %place = llvm.mlir.addressof @pointer : !llvm.ptr
  %function = llvm.load %place : !llvm.ptr -> !llvm.ptr
  %1 = llvm.call %function(%seven, %x) : !llvm.ptr, (i32, f64) -> f64
  vector.print %1 : f64
  return
}
