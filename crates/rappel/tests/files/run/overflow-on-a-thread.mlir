// What was printed is kept, even a part of a line, when a thread that the program started runs out of stack.
// RUN: not rappel run %s | FileCheck %s

llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pause() -> i32

llvm.func @endless(%x: !llvm.ptr) -> !llvm.ptr {
  %y = llvm.call @endless(%x) : (!llvm.ptr) -> !llvm.ptr
  vector.print str "never"
  llvm.return %y : !llvm.ptr
}

llvm.func @main() {
  // CHECK: so far
  vector.print str "so far"
  %one = llvm.mlir.constant(1 : i32) : i32
  %thread = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %start = llvm.mlir.addressof @endless : !llvm.ptr
  %0 = llvm.call @pthread_create(%thread, %null, %start, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %1 = llvm.call @pause() : () -> i32
  llvm.return
}
