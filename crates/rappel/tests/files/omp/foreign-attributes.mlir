// RUN: rappel compile %s | FileCheck %s
// RUN: not rappel opt %s

// Flang leaves these behind.
// CHECK: call void @omp_set_lock
llvm.func @omp_set_lock(!llvm.ptr)
llvm.func @f(%lock: !llvm.ptr) {
  llvm.call @omp_set_lock(%lock) {in_type = !fir.array<2xi32>, procedure_attrs = #fir.proc_attrs<bind_c>} : (!llvm.ptr) -> ()
  llvm.return
}
