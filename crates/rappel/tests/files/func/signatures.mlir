// RUN: rappel compile %s | FileCheck %s
// RUN: rappel compile %s --index-bitwidth 32 | FileCheck %s --check-prefix NARROW
// RUN: rappel compile %s --data-layout p:32:32 | FileCheck %s --check-prefix NARROW

// CHECK-DAG: declare void @ranked(ptr addrspace(3), ptr addrspace(3), i64, i64, i64, i8 signext)
// NARROW: declare void @ranked(ptr addrspace(3), ptr addrspace(3), i32, i32, i32, i8 signext)
func.func private @ranked(memref<4xf32, 3> {llvm.noalias}, i8 {llvm.signext})

// CHECK-DAG: declare { i64, ptr } @unranked(i64, ptr)
func.func private @unranked(memref<*xf32>) -> memref<*xf32>

// CHECK-DAG: declare { i8, { float, float } } @several([2 x <4 x i64>], <1 x half>, ptr)
func.func private @several(vector<2x4xindex>, vector<f16>, () -> ()) -> (f8E5M2, complex<f32>)

// CHECK-DAG: declare ptr @bare(ptr noalias)
func.func private @bare(memref<4xf32> {llvm.noalias}) -> memref<2xi8> attributes {llvm.bareptr}

// CHECK-DAG: declare void @by_value(ptr byval(i64))
func.func private @by_value(index {llvm.byval = index})

// CHECK-DAG: declare extern_weak void @variadic(i32, ...)
func.func private @variadic(i32) attributes {func.varargs = true, llvm.linkage = #llvm.linkage<extern_weak>}
