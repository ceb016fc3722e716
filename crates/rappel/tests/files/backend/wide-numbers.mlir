// What LLVM 22 cannot compile or gets wrong, so that it is no reference.
// RUN: rappel run %s --backend rappel | FileCheck %s --match-full-lines
// RUN: rappel compile %s --backend rappel -o %t.o && cc %t.o -lm -o %t && %t | FileCheck %s --match-full-lines

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%g %g\0A\00")

llvm.func @show(%a: f64, %b: f64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %0 = llvm.call @printf(%format, %a, %b) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64, f64) -> i32
  llvm.return
}

llvm.func @extremes(%a: f64, %b: f64) {
  %0 = llvm.fpext %a : f64 to f80
  %1 = llvm.fpext %b : f64 to f80
  %2 = llvm.intr.minimum(%0, %1) : (f80, f80) -> f80
  %least = llvm.fptrunc %2 : f80 to f64
  %3 = llvm.fpext %a : f64 to f128
  %4 = llvm.fpext %b : f64 to f128
  %5 = llvm.intr.maximum(%3, %4) : (f128, f128) -> f128
  %most = llvm.fptrunc %5 : f128 to f64
  llvm.call @show(%least, %most) : (f64, f64) -> ()
  llvm.return
}

llvm.func @unsigned(%value: i256) {
  %0 = llvm.uitofp %value : i256 to f32
  %single = llvm.fpext %0 : f32 to f64
  %1 = llvm.uitofp %value : i256 to f128
  %quad = llvm.fptrunc %1 : f128 to f64
  llvm.call @show(%single, %quad) : (f64, f64) -> ()
  llvm.return
}

llvm.func @rotate(%value: i192, %count: i192) {
  %0 = llvm.intr.fshl(%value, %value, %count) : (i192, i192, i192) -> i192
  %1 = llvm.intr.fshr(%value, %value, %count) : (i192, i192, i192) -> i192
  %left = llvm.uitofp %0 : i192 to f64
  %right = llvm.uitofp %1 : i192 to f64
  llvm.call @show(%left, %right) : (f64, f64) -> ()
  llvm.return
}

llvm.func @fraction(%value: f16) {
  %both = llvm.call_intrinsic "llvm.modf"(%value) : (f16) -> !llvm.struct<(f16, f16)>
  %0 = llvm.extractvalue %both[0] : !llvm.struct<(f16, f16)>
  %1 = llvm.extractvalue %both[1] : !llvm.struct<(f16, f16)>
  %fraction = llvm.fpext %0 : f16 to f64
  %whole = llvm.fpext %1 : f16 to f64
  llvm.call @show(%fraction, %whole) : (f64, f64) -> ()
  llvm.return
}

llvm.func @main() -> i32 {
  %plus = llvm.mlir.constant(0.0 : f64) : f64
  %minus = llvm.mlir.constant(-0.0 : f64) : f64
  %two = llvm.mlir.constant(2.0 : f64) : f64
  %nan = llvm.mlir.constant(0x7FF8000000000000 : f64) : f64
  // CHECK: -0 0
  // CHECK-NEXT: -0 0
  // CHECK-NEXT: 0 2
  // CHECK-NEXT: nan nan
  llvm.call @extremes(%plus, %minus) : (f64, f64) -> ()
  llvm.call @extremes(%minus, %plus) : (f64, f64) -> ()
  llvm.call @extremes(%two, %plus) : (f64, f64) -> ()
  llvm.call @extremes(%nan, %two) : (f64, f64) -> ()

  // CHECK-NEXT: inf 1.15792e+77
  %ones = llvm.mlir.constant(-1 : i256) : i256
  llvm.call @unsigned(%ones) : (i256) -> ()

  // CHECK-NEXT: 1024 4
  %value = llvm.mlir.constant(64 : i192) : i192
  %count = llvm.mlir.constant(388 : i192) : i192
  llvm.call @rotate(%value, %count) : (i192, i192) -> ()

  // CHECK-NEXT: -0.75 -2
  %half = llvm.mlir.constant(-2.75 : f16) : f16
  llvm.call @fraction(%half) : (f16) -> ()
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.return %zero : i32
}
