// A pass sees only what the passes before it have left, and its options reach no other pass.

// RUN: rappel opt %s --scf-forall-to-for --convert-scf-to-openmp | FileCheck %s --check-prefix=SERIAL --implicit-check-not=omp.
// SERIAL: scf.for %[[I:.*]] = %{{.*}} to %arg1
// SERIAL-NEXT: scf.for %[[J:.*]] = %c1 to %c5 step %c2
// SERIAL-NEXT: memref.store %{{.*}}[%[[I]], %[[J]]]
// RUN: rappel opt %s --convert-scf-to-cf --convert-scf-to-openmp | FileCheck %s --check-prefix=LATE --implicit-check-not=omp.
// RUN: rappel opt %s --convert-scf-to-openmp --lower-affine | FileCheck %s --check-prefix=LATE
// RUN: rappel opt %s --convert-scf-to-cf --lower-affine | FileCheck %s --check-prefix=LATE
// LATE: {{scf|affine}}.parallel
// RUN: rappel opt %s --convert-to-llvm=filter-dialects=memref --finalize-memref-to-llvm=use-aligned-alloc \
// RUN:   | FileCheck %s --check-prefix=OPTION --implicit-check-not=aligned_alloc
// OPTION: llvm.call @malloc

func.func @f(%m: memref<?x?xf32>, %n: index, %x: f32) {
  scf.forall (%i, %j) = (0, 1) to (%n, 5) step (1, 2) {
    memref.store %x, %m[%i, %j] : memref<?x?xf32>
  }
  %new = memref.alloc() : memref<4xf32>
  affine.parallel (%i) = (0) to (4) {
    affine.store %x, %new[%i] : memref<4xf32>
  }
  return
}
