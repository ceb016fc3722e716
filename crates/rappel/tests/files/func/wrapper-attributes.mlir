// RUN: rappel compile %s | FileCheck %s

// CHECK: define void @_mlir_ciface_fill(ptr noalias %0)
func.func @fill(%m: memref<4xf32> {llvm.noalias, llvm.writeonly, llvm.align = 64}) attributes {llvm.emit_c_interface} {
  return
}

#file = #llvm.di_file<"a.c" in "/">
#declared = #llvm.di_subprogram<scope = #file, name = "g", file = #file, line = 1, type = #llvm.di_subroutine_type<>>

// CHECK: define private void @described(i32 %0) {
func.func private @described(i32) attributes {llvm.emit_c_interface} loc(fused<#declared>["a.c":1:1])
