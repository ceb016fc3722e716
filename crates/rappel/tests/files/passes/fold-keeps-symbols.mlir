// RUN: rappel opt %s --canonicalize | FileCheck %s
// RUN: rappel opt %s --sccp | rappel opt

// `affine.apply` takes any value as a symbol but a loop's counter, so one that lands there has zero added.
#twice = affine_map<()[s] -> (s * 2)>

// CHECK-LABEL: @results
// CHECK: affine.for
// CHECK-NOT: scf.
// CHECK: arith.addi
// CHECK: affine.apply
func.func @results(%out: memref<index>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %yes = arith.constant true
  %no = arith.constant false
  affine.for %i = 0 to 8 {
    %buffer = memref.alloc(%i) : memref<?xf32>
    %a = memref.dim %buffer, %c0 : memref<?xf32>
    %b = scf.if %yes -> index { scf.yield %i : index } else { scf.yield %c0 : index }
    %c = builtin.unrealized_conversion_cast %i : index to index
    %d = scf.for %j = %c0 to %c0 step %c1 iter_args(%carried = %i) -> index { scf.yield %j : index }
    %e = scf.while : () -> index { scf.condition(%no) %i : index } do { ^bb0(%unused: index): scf.yield }
    %sum = affine.apply affine_map<()[a, b, c, d, e] -> (a + b + c + d + e)>()[%a, %b, %c, %d, %e]
    memref.store %sum, %out[] : memref<index>
  }
  return
}

// CHECK-LABEL: @arguments
// CHECK-NOT: cf.br
// CHECK: arith.addi
// CHECK-NOT: iter_args
// CHECK: arith.addi
func.func @arguments(%out: memref<index>) {
  affine.for %i = 0 to 8 {
    scf.execute_region {
      cf.br ^next(%i : index)
    ^next(%passed: index):
      %x = affine.apply #twice()[%passed]
      memref.store %x, %out[] : memref<index>
      scf.yield
    }
    %unused = affine.for %j = 0 to 1 iter_args(%carried = %i) -> index {
      %x = affine.apply #twice()[%carried]
      memref.store %x, %out[] : memref<index>
      affine.yield %x : index
    }
  }
  return
}

// Once the other input is a constant, the first map is a function of the counter alone.
// CHECK-LABEL: @through_a_map
// CHECK: affine.apply
// CHECK: %[[SUM:.*]] = arith.addi
// CHECK: affine.apply #{{.*}}()[%[[SUM]]]
func.func @through_a_map(%out: memref<index>, %c: i1) {
  %c3 = arith.constant 3 : index
  affine.for %i = 0 to 8 {
    %three = scf.if %c -> index {
      memref.store %i, %out[] : memref<index>
      scf.yield %c3 : index
    } else {
      scf.yield %c3 : index
    }
    %sum = affine.apply affine_map<(a, b) -> (a + b)>(%i, %three)
    %x = affine.apply #twice()[%sum]
    memref.store %x, %out[] : memref<index>
  }
  return
}
