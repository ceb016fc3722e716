// RUN: rappel opt %s --remove-dead-values | FileCheck %s

// CHECK: %[[SUM:.*]] = arith.addi
// CHECK: affine.apply #{{.*}}()[%[[SUM]]]
func.func @f(%out: memref<index>, %n: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    %r:2 = scf.for %j = %c1 to %n step %c1 iter_args(%a = %i, %dead = %n) -> (index, index) {
      %x = affine.apply affine_map<()[s] -> (2 * s)>()[%a]
      memref.store %x, %out[] : memref<index>
      %d = arith.addi %dead, %c1 : index
      scf.yield %a, %d : index, index
    }
  }
  return
}
