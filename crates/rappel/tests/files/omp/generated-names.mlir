// RUN: rappel compile %s --openmp | FileCheck %s

// CHECK-DAG: call i32 @__kmpc_global_thread_num(ptr @rappel.omp.ident_)
memref.global @rappel.omp.ident : memref<i8> = dense<0>
// CHECK-DAG: @.gomp_critical_user_rappel.reduction_.var = common
memref.global @rappel.reduction : memref<i8> = dense<0>

func.func @sum(%n: index, %x: i64) -> i64 {
  %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addi") -> i64 {
    affine.yield %x : i64
  }
  return %sum : i64
}
