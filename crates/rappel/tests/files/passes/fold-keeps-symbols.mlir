// RUN: rappel opt %s --canonicalize | FileCheck %s

// `affine.apply` takes any value as a symbol but a loop's counter, so no fold may put one there.
#twice = affine_map<()[s] -> (s * 2)>

// CHECK-LABEL: @results
// CHECK: memref.dim
// CHECK: arith.select
// CHECK: builtin.unrealized_conversion_cast
// CHECK: scf.for
// CHECK: scf.while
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
// CHECK: cf.br
// CHECK: iter_args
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
