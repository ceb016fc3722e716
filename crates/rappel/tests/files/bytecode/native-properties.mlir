// What is no attribute is stored after the attributes. MLIR 22 wrote native-properties.mlirbc from this file.
// RUN: rappel opt %S/native-properties.mlirbc --allow-unregistered-dialect | FileCheck %s
// RUN: rappel opt %s --allow-unregistered-dialect --emit-bytecode | rappel opt --allow-unregistered-dialect | FileCheck %s
// RUN: not rappel opt %s --allow-unregistered-dialect --emit-bytecode --emit-bytecode-version=4 2>&1 | FileCheck %s --check-prefix=OLD
// OLD: error: my.op: its properties need bytecode of version 5
// RUN: not rappel opt %S/native-properties.mlirbc 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: native-properties.mlir:{{[0-9]+}}:3: error: `my.op` is of a dialect that is not registered

func.func @f(%i: index, %x: i32, %p: !llvm.ptr) {
  // CHECK: affine.linearize_index disjoint [
  %0 = affine.linearize_index disjoint [%i, %i] by (2, %i) : index
  // CHECK: affine.linearize_index [
  %1 = affine.linearize_index [%i, %i] by (2, 3) : index
  // CHECK: llvm.add {{.*}} overflow<nuw>
  %2 = llvm.add %x, %x overflow<nuw> : i32
  // CHECK: llvm.getelementptr inbounds
  %3 = llvm.getelementptr inbounds %p[%x] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  // CHECK: "my.op"() <{size = 1 : i64}>
  "my.op"() <{size = 1}> : () -> ()
  return
}

// CHECK: gpu.module @device
gpu.module @device {}
