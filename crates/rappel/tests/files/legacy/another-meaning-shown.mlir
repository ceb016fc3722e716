// Without --mlir-version, a file's old spellings decide what the same text means.
// RUN: rappel compile %s --split-input-file --verify-diagnostics --emit mlir --mlir-print-local-scope | FileCheck %s

// CHECK: llvm.mlir.global internal @of_2019
llvm.mlir.global @of_2019(1 : i32) : !llvm<"i32">

// -----

// CHECK: llvm.mlir.global external @later
llvm.mlir.global @later() : !llvm.ptr<i8>

// -----

// CHECK-LABEL: @of_15
func.func @of_15(%m: memref<i32>, %x: i32, %s: f32, %v: vector<2xf32>) {
  %null = llvm.mlir.null : !llvm.ptr
  // CHECK: llvm.atomicrmw xchg
  %0 = "memref.atomic_rmw"(%x, %m) {kind = 2 : i64} : (i32, memref<i32>) -> i32
  // CHECK: #llvm.fastmath<reassoc>
  %1 = "llvm.intr.vector.reduce.fmul"(%s, %v) {reassoc = true} : (f32, vector<2xf32>) -> f32
  return
}

// -----

// CHECK: @of_19{{.*}}isRecSelf = true
llvm.func @of_19(%p: !llvm.ptr) attributes {type = #llvm.di_composite_type<tag = DW_TAG_null, recId = distinct[0]<>>} {
  %steps = llvm.intr.experimental.stepvector : vector<4xi32>
  // CHECK: llvm.getelementptr inbounds
  %0 = "llvm.getelementptr"(%p) <{elem_type = i8, inbounds, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  llvm.return
}

// -----

func.func @in_doubt(%s: f32) {
  %v = vector.splat %s : vector<2xf32>
  // expected-error @+1 {{let MLIR 15 reorder this reduction, and later releases ignore it; say which release}}
  %0 = "llvm.intr.vector.reduce.fadd"(%s, %v) {reassoc = true} : (f32, vector<2xf32>) -> f32
  return
}
