// Neither a large frame nor a large `alloca` steps over the stack's guard page.
// RUN: rappel compile %s --backend rappel -o %t.o && cc %S/stack-probes.c %t.o -o %t && %t && %t growing

llvm.func @use(!llvm.ptr)

llvm.func @fixed() {
  %size = llvm.mlir.constant(300000 : i64) : i64
  %memory = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  llvm.call @use(%memory) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @growing(%size: i64) {
  %memory = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
  llvm.call @use(%memory) : (!llvm.ptr) -> ()
  llvm.return
}
