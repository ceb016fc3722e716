// Valid MLIR 22 has MLIR 22's meaning, unless an older release is stated.
// RUN: rappel upgrade %s | rappel opt | FileCheck %s --check-prefixes=ALL,NOT2019,NOT15,NOW
// RUN: rappel upgrade %s --mlir-version 19 | rappel opt | FileCheck %s --check-prefixes=ALL,NOT2019,NOT15,THEN
// RUN: rappel upgrade %s --mlir-version 15 | rappel opt | FileCheck %s --check-prefixes=ALL,NOT2019,IN15,THEN
// RUN: rappel upgrade %s --mlir-version 2019 | rappel opt | FileCheck %s --check-prefixes=ALL,IN2019,IN15,THEN

// NOW: #llvm.di_composite_type<recId = distinct[0]<>>
// THEN: #llvm.di_composite_type<recId = distinct[0]<>, isRecSelf = true>
#self = #llvm.di_composite_type<tag = DW_TAG_null, recId = distinct[0]<>>

// NOT2019: llvm.mlir.global external @g
// IN2019: llvm.mlir.global internal @g
llvm.mlir.global @g(1 : i32) : i32

// ALL: func.func @f
func.func @f(%m: memref<i32>, %x: i32, %p: !llvm.ptr, %s: f32, %v: vector<2xf32>) attributes {type = #self} {
  // ALL: %[[ALIGNED:.*]] = memref.assume_alignment
  memref.assume_alignment %m, 16 : memref<i32>
  // NOW: memref.atomic_rmw andi %arg1, %arg0[]
  // THEN: memref.atomic_rmw assign %arg1, %[[ALIGNED]][]
  %0 = "memref.atomic_rmw"(%x, %m) <{kind = 2 : i64}> : (i32, memref<i32>) -> i32
  // NOW: llvm.getelementptr %arg2
  // THEN: llvm.getelementptr inbounds %arg2
  %1 = "llvm.getelementptr"(%p) <{elem_type = i8, inbounds, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  // NOT15: #llvm.fastmath<none>
  // IN15: #llvm.fastmath<reassoc>
  %2 = "llvm.intr.vector.reduce.fadd"(%s, %v) {reassoc = true} : (f32, vector<2xf32>) -> f32
  return
}
