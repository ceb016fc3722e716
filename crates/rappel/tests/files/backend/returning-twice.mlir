// What is needed after `setjmp` survives the code that runs before the jump back. Only the declaration tells.
// RUN: rappel run %s --backend rappel | FileCheck %s

// CHECK: 2.5
// CHECK-NEXT: 5
// CHECK-NEXT: 25
// CHECK-NEXT: 2.5

llvm.func @"\01_setjmp"(!llvm.ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @longjmp(!llvm.ptr, i32)
llvm.func @printF64(f64)
llvm.func @printNewline()

llvm.func @show(%x: f64) -> f64 {
  llvm.call @printF64(%x) : (f64) -> ()
  llvm.call @printNewline() : () -> ()
  llvm.return %x : f64
}

llvm.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %start = llvm.mlir.constant(2.5 : f64) : f64
  %place = llvm.alloca %one x !llvm.array<64 x i64> : (i32) -> !llvm.ptr
  %kept = llvm.call @show(%start) : (f64) -> f64
  %code = llvm.call @"\01_setjmp"(%place) : (!llvm.ptr) -> i32
  %is_back = llvm.icmp "eq" %code, %one : i32
  llvm.cond_br %is_back, ^back, ^first
^back:
  %0 = llvm.call @show(%kept) : (f64) -> f64
  llvm.return
^first:
  %five = llvm.mlir.constant(5.0 : f64) : f64
  %other = llvm.fmul %five, %five : f64
  %1 = llvm.call @show(%five) : (f64) -> f64
  %2 = llvm.call @show(%other) : (f64) -> f64
  llvm.call @longjmp(%place, %one) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
}
