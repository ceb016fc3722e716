// RUN: rappel compile %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{omp.target}}
  omp.target { omp.terminator }
  return
}

// -----

func.func @f(%p: !llvm.ptr, %allocator: i64) {
  // expected-error @+1 {{the `allocate` clause is not supported}}
  omp.parallel allocate(%allocator : i64 -> %p : !llvm.ptr) { omp.terminator }
  return
}

// -----

module attributes {omp.is_target_device = true} {
  func.func @f() {
    // expected-error @+1 {{offloading is not supported}}
    omp.barrier
    return
  }
}

// -----

func.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{there is no `omp.private` named `@missing`}}
  omp.parallel private(@missing %p -> %own : !llvm.ptr) { omp.terminator }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the region must hold just the loop}}
  omp.wsloop { omp.barrier }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must end the region of an OpenMP construct}}
  omp.terminator
}
