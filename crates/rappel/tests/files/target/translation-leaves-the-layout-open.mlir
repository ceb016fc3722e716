// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK-NOT: target datalayout
// CHECK: @size = constant i64 ptrtoint (ptr getelementptr ({ i8, i64 }, ptr null, i32 1) to i64)
llvm.mlir.global constant @size() : i64 {
  %null = llvm.mlir.zero : !llvm.ptr
  %next = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i64)>
  %size = llvm.ptrtoint %next : !llvm.ptr to i64
  llvm.return %size : i64
}

// CHECK: @twice = constant i64 32
llvm.mlir.global constant @twice() : i64 {
  %null = llvm.mlir.zero : !llvm.ptr
  %next = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i64)>
  %size = llvm.ptrtoint %next : !llvm.ptr to i64
  %twice = llvm.add %size, %size : i64
  llvm.return %twice : i64
}

// CHECK: define void @spawn
// CHECK: load i64, ptr %0, align 4
// CHECK: @__kmpc_omp_task_alloc({{.*}}, i64 40, i64 16,
llvm.func @use(i8, i64)
llvm.func @spawn(%p: !llvm.ptr, %small: i8) {
  %wide = llvm.load %p : !llvm.ptr -> i64
  omp.task {
    llvm.call @use(%small, %wide) : (i8, i64) -> ()
    omp.terminator
  }
  llvm.return
}
