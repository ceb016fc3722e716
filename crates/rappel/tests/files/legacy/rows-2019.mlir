// RUN: rappel compile %s --split-input-file -o %t.ll
// RUN: rappel upgrade %s | rappel opt --mlir-print-local-scope | FileCheck %s

// CHECK: llvm.func @callee(!llvm.ptr, !llvm.ptr<2>, !llvm.struct<packed (i8, i32)>)
func @callee(!llvm<"i32 (i32, ...)*">, !llvm<"i8 addrspace(2)*">, !llvm<"<{ i8, i32 }>">)

// CHECK: llvm.func @caller
func @caller(%v: !llvm<"<4 x float>">, %i: !llvm.i32) {
  // CHECK: llvm.mlir.addressof @callee
  %0 = llvm.mlir.constant(@callee) : !llvm<"void (i32 (i32, ...)*, i8 addrspace(2)*, <{ i8, i32 }>)*">
  // CHECK: %[[X:.*]] = llvm.extractelement %arg0[%arg1 : i32]
  %x = llvm.extractelement %v, %i : !llvm<"<4 x float>">
  // CHECK: llvm.insertelement %[[X]], %arg0[%arg1 : i32]
  %1 = llvm.insertelement %v, %x, %i : !llvm<"<4 x float>">
  // CHECK: llvm.alloca %arg1 x f32 : (i32) -> !llvm.ptr
  %2 = llvm.alloca %i x !llvm.float {alignment = 0} : (!llvm.i32) -> !llvm<"float*">
  llvm.return
}

// -----

// CHECK-LABEL: @integers
func @integers(%i: i32) {
  // CHECK-NEXT: arith.divui
  %0 = diviu %i, %i : i32
  // CHECK-NEXT: arith.remsi
  %1 = remis %i, %i : i32
  // CHECK-NEXT: arith.remui
  %2 = remiu %i, %i : i32
  // CHECK-NEXT: arith.shli
  %3 = shlis %i, %i : i32
  return
}

// -----

func @vectors(%c: vector<3xi1>, %v: vector<3xf32>, %table: vector<2x3xf32>) {
  // CHECK: arith.select %arg0, %arg1, %arg1 : vector<3xi1>, vector<3xf32>
  %0 = select %c, %v, %v : vector<3xf32>
  // CHECK: vector.extract %arg2[0, 2] : f32 from vector<2x3xf32>
  %1 = vector.extractelement %table[0 : i32, 2 : i32] : vector<2x3xf32>
  return
}

// -----

// CHECK: @structure(%arg0: memref<?x4xf32, affine_map<(d0, d1)[s0] -> (d0 * 4 + d1 + s0)>>,
func @structure(%m: memref<?x4xf32, (d0, d1)[s0] -> (d0 * 4 + d1 + s0)>, %c: i1) {
  // CHECK: %[[N:.*]] = memref.dim %arg0, %c1
  %n = "std.dim"(%m) {index = 1} : (memref<?x4xf32, (d0, d1)[s0] -> (d0 * 4 + d1 + s0)>) -> index
  // CHECK: scf.if %arg1
  loop.if %c {
    "loop.terminator"() : () -> ()
  }
  // CHECK: affine.for %{{.*}} = 0 to affine_map<()[s0] -> (s0 + 1)>()[%[[N]]]
  affine.for %i = 0 to ()[s0] -> (s0 + 1)()[%n] {
    // CHECK: affine.if affine_set<(d0) : (d0 - 2 >= 0)>
    affine.if (d0) : (d0 - 2 >= 0)(%i) {
    }
    "affine.terminator"() : () -> ()
  }
  return
}
