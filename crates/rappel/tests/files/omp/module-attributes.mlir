// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK-DAG: @__omp_rtl_debug_kind = weak_odr hidden constant i32 2
// CHECK-DAG: !{i32 7, !"openmp-device", i32 50}
// CHECK-DAG: !{i32 7, !"openmp", i32 52}
module attributes {omp.flags = #omp.flags<debug_kind = 2>, omp.version = #omp.version<version = 52>} {
}
