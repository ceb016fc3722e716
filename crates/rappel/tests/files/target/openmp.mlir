// RUN: rappel compile %s --target riscv64-linux-gnu | FileCheck %s --check-prefix=RISCV
// RUN: rappel compile %s --target i686-linux-gnu | FileCheck %s --check-prefix=I686

// RISCV: call void @__kmpc_barrier(ptr @rappel.omp.ident, i32 signext %
// RISCV: store atomic double
// A `double` may lie across two cache lines here.
// I686: call void @__kmpc_atomic_start()
llvm.func @publish(%p: !llvm.ptr, %x: f64) {
  omp.barrier
  omp.atomic.write %p = %x : !llvm.ptr, f64
  llvm.return
}

// RISCV: define internal void @omp.parallel.0({{.*}} #0 {
// RISCV: attributes #0 = { null_pointer_is_valid "aarch64_pstate_sm_body" }
llvm.func @streams() attributes {arm_streaming, no_unwind, passthrough = ["null_pointer_is_valid"]} {
  omp.parallel { omp.terminator }
  llvm.return
}
