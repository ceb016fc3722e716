// RUN: rappel opt %s --split-input-file --mlir-print-op-generic | rappel opt --split-input-file | FileCheck %s
// RUN: rappel compile %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // CHECK: omp.loop bind(teams) order(concurrent) {
  // expected-error @+1 {{not supported: use `omp.wsloop`}}
  omp.loop order(concurrent) bind(teams) {
    omp.loop_nest (%i) : index = (%n) to (%n) step (%n) { omp.yield }
  }
  return
}

// -----

func.func @f(%n: index) {
  // CHECK: omp.workshare nowait {
  // CHECK-NEXT: omp.workshare.loop_wrapper {
  // expected-error @+1 {{not supported}}
  omp.workshare nowait {
    omp.workshare.loop_wrapper {
      omp.loop_nest (%i) : index = (%n) to (%n) step (%n) { omp.yield }
    }
    omp.terminator
  }
  return
}

// -----

func.func @f() {
  omp.teams {
    // CHECK: omp.workdistribute {
    // expected-error @+1 {{not supported}}
    omp.workdistribute { omp.terminator }
    omp.terminator
  }
  return
}

// -----

func.func @f(%p: !llvm.ptr, %allocator: i64) {
  // CHECK: omp.allocate_dir(%arg0 : !llvm.ptr) align(8) allocator(%arg1)
  // expected-error @+1 {{not supported}}
  omp.allocate_dir(%p : !llvm.ptr) allocator(%allocator) align(8)
  return
}

// -----

func.func @f(%p: !llvm.ptr, %n: i32) {
  // expected-error @+1 {{the reduction modifier `inscan` is not supported}}
  omp.simd reduction(mod: inscan, @first %p -> %own : !llvm.ptr) {
    omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
      // CHECK: omp.scan exclusive(%{{.*}} : !llvm.ptr)
      omp.scan exclusive(%own : !llvm.ptr)
      omp.yield
    }
  }
  return
}

omp.declare_reduction @first : i32 init {
^bb0(%original: i32):
  omp.yield(%original : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  omp.yield(%a : i32)
}
