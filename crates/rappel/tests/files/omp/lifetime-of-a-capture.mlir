// RUN: rappel compile %s | FileCheck %s

// LLVM takes the hint only for a slot of the function itself.
// CHECK-NOT: call void @llvm.lifetime
llvm.func @f(%count: i32) {
  %slot = llvm.alloca %count x i32 : (i32) -> !llvm.ptr
  omp.task {
    llvm.intr.lifetime.start %slot : !llvm.ptr
    llvm.intr.lifetime.end %slot : !llvm.ptr
    omp.terminator
  }
  llvm.return
}
