// The passes that scripts use in place of the usual ones.
// RUN: rappel opt %s --scf-forall-to-parallel --convert-complex-to-libm | FileCheck %s
// RUN: rappel opt %s --test-lower-to-llvm | rappel translate --mlir-to-llvmir | FileCheck %s --check-prefix=WHOLE
// RUN: rappel opt %s -p 'builtin.module(func.func(view-op-graph))' -o %t 2>&1 | FileCheck %s --check-prefix=GRAPH

// WHOLE: define void @f(
// GRAPH: digraph
// GRAPH-NOT: builtin.module
// GRAPH: scf.forall
func.func @f(%z: complex<f32>, %m: memref<4xcomplex<f32>>) {
  // CHECK: scf.parallel
  scf.forall (%i) in (4) {
    // CHECK-NOT: complex.sin
    // CHECK: complex.add
    %sine = complex.sin %z : complex<f32>
    %sum = complex.add %sine, %z : complex<f32>
    memref.store %sum, %m[%i] : memref<4xcomplex<f32>>
  }
  return
}
