// RUN: rappel compile %s --verify-diagnostics

llvm.func @f(%p: !llvm.ptr, %v: vector<[4]xf32>) {
  // expected-error @+1 {{has no fixed size}}
  omp.parallel {
    llvm.store %v, %p : vector<[4]xf32>, !llvm.ptr
    omp.terminator
  }
  llvm.return
}
