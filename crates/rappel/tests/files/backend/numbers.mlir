// What LLVM's code cannot be asked about, since it calls what libgcc lacks or changes the processor's state.
// RUN: rappel run %s --backend rappel | FileCheck %s
// RUN: rappel compile %s --backend rappel -o %t.o && cc %t.o -lm -o %t && %t | FileCheck %s

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%llx\0A\00")

llvm.func @show(%value: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %0 = llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  llvm.return
}

llvm.func @show_bfloat(%value: bf16) {
  %bits = llvm.bitcast %value : bf16 to i16
  %word = llvm.zext %bits : i16 to i64
  llvm.call @show(%word) : (i64) -> ()
  llvm.return
}

// Both are ties as floats, so rounding twice would give 3f80 and 3f82.
llvm.func @round_once() {
  %above = llvm.mlir.constant(1.00390625001 : f80) : f80
  %below = llvm.mlir.constant(1.01171874999 : f128) : f128
  %0 = llvm.fptrunc %above : f80 to bf16
  %1 = llvm.fptrunc %below : f128 to bf16
  // CHECK: 3f81
  // CHECK-NEXT: 3f81
  llvm.call @show_bfloat(%0) : (bf16) -> ()
  llvm.call @show_bfloat(%1) : (bf16) -> ()
  llvm.return
}

llvm.func @show_top(%value: i200) {
  %count = llvm.mlir.constant(136 : i200) : i200
  %high = llvm.lshr %value, %count : i200
  %word = llvm.trunc %high : i200 to i64
  llvm.call @show(%word) : (i64) -> ()
  llvm.return
}

llvm.func @saturate(%value: f64) {
  %0 = llvm.call_intrinsic "llvm.fptosi.sat"(%value) : (f64) -> i200
  llvm.call @show_top(%0) : (i200) -> ()
  llvm.return
}

llvm.func @third(%mode: i32) {
  llvm.call_intrinsic "llvm.set.rounding"(%mode) : (i32) -> ()
  %now = llvm.call_intrinsic "llvm.get.rounding"() : () -> i32
  %word = llvm.zext %now : i32 to i64
  llvm.call @show(%word) : (i64) -> ()
  %one = llvm.mlir.constant(1.0 : f64) : f64
  %three = llvm.mlir.constant(3.0 : f64) : f64
  %third = llvm.fdiv %one, %three : f64
  %bits = llvm.bitcast %third : f64 to i64
  llvm.call @show(%bits) : (i64) -> ()
  %odd = llvm.mlir.constant(0x1000001 : i32) : i32
  %single = llvm.intr.experimental.constrained.sitofp %odd dynamic ignore : i32 to f32
  %whole = llvm.fptosi %single : f32 to i64
  llvm.call @show(%whole) : (i64) -> ()
  llvm.return
}

llvm.func @main() -> i32 {
  llvm.call @round_once() : () -> ()

  // CHECK-NEXT: 7fffffffffffffff
  // CHECK-NEXT: 8000000000000000
  // CHECK-NEXT: {{^}}6000000000000000
  %large = llvm.mlir.constant(1.0e70 : f64) : f64
  %small = llvm.mlir.constant(-1.0e70 : f64) : f64
  %within = llvm.mlir.constant(0x4C58000000000000 : f64) : f64
  llvm.call @saturate(%large) : (f64) -> ()
  llvm.call @saturate(%small) : (f64) -> ()
  llvm.call @saturate(%within) : (f64) -> ()

  // CHECK-NEXT: {{^}}2{{$}}
  // CHECK-NEXT: 3fd5555555555556
  // CHECK-NEXT: 1000002
  // CHECK-NEXT: {{^}}1{{$}}
  // CHECK-NEXT: 3fd5555555555555
  // CHECK-NEXT: 1000000
  %upward = llvm.mlir.constant(2 : i32) : i32
  %nearest = llvm.mlir.constant(1 : i32) : i32
  llvm.call @third(%upward) : (i32) -> ()
  llvm.call @third(%nearest) : (i32) -> ()

  // The thread pointer points to itself, and the counter has started.
  // CHECK-NEXT: {{^}}1{{$}}
  %thread = llvm.call_intrinsic "llvm.thread.pointer"() : () -> !llvm.ptr
  %first = llvm.load %thread : !llvm.ptr -> !llvm.ptr
  %is_same = llvm.icmp "eq" %thread, %first : !llvm.ptr
  %cycles = llvm.call_intrinsic "llvm.readcyclecounter"() : () -> i64
  %none = llvm.mlir.constant(0 : i64) : i64
  %has_started = llvm.icmp "ne" %cycles, %none : i64
  %both = llvm.and %is_same, %has_started : i1
  %word = llvm.zext %both : i1 to i64
  llvm.call @show(%word) : (i64) -> ()
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.return %zero : i32
}
