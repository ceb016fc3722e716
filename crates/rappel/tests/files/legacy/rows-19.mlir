// Each part has one spelling of MLIR 19, which is enough to show that it is old.
// RUN: rappel compile %s --split-input-file -o %t.ll
// RUN: rappel upgrade %s | rappel opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @splat
func.func @splat(%x: f32) {
  // CHECK: vector.broadcast %arg0 : f32 to vector<2x4xf32>
  %0 = vector.splat %x : vector<2x4xf32>
  // CHECK: vector.broadcast %arg0 : f32 to vector<f32>
  %1 = "vector.splat"(%x) : (f32) -> vector<f32>
  return
}

// -----

// CHECK-LABEL: @elements
func.func @elements(%v: vector<4xf32>, %z: vector<f32>, %i: i32, %n: index) {
  // CHECK: %[[AT:.*]] = arith.index_castui %arg2
  // CHECK: %[[X:.*]] = vector.extract %arg0[%[[AT]]] : f32 from vector<4xf32>
  %x = vector.extractelement %v[%i : i32] : vector<4xf32>
  // CHECK: vector.extract %arg1[] : f32 from vector<f32>
  %0 = vector.extractelement %z[] : vector<f32>
  // CHECK: vector.insert %[[X]], %arg0 [%arg3] : f32 into vector<4xf32>
  %1 = vector.insertelement %x, %v[%n : index] : vector<4xf32>
  // CHECK: vector.insert %[[X]], %arg1 [] : f32 into vector<f32>
  %2 = "vector.insertelement"(%x, %z) : (f32, vector<f32>) -> vector<f32>
  return
}

// -----

// CHECK: @vectors(vector<4x!llvm.ptr>, vector<[4]x!llvm.ptr>)
llvm.func @vectors(!llvm.vec<4 x ptr>, !llvm.vec<? x 4 x ptr>)

// -----

// CHECK-LABEL: @lifetime
llvm.func @lifetime(%n: i64, %other: !llvm.ptr) {
  // CHECK-NEXT: %[[SLOT:.*]] = llvm.alloca
  %slot = llvm.alloca %n x i8 : (i64) -> !llvm.ptr
  // CHECK-NEXT: llvm.intr.lifetime.start %[[SLOT]] : !llvm.ptr
  llvm.intr.lifetime.start 16, %slot : !llvm.ptr
  // CHECK-NEXT: llvm.intr.lifetime.end %[[SLOT]] : !llvm.ptr
  "llvm.intr.lifetime.end"(%slot) <{size = 16 : i64}> : (!llvm.ptr) -> ()
  llvm.intr.lifetime.start -1, %other : !llvm.ptr
  // CHECK-NEXT: llvm.return
  llvm.return
}

// -----

llvm.func @early() { llvm.return }
// CHECK: llvm.mlir.global_ctors ctors = [@early], priorities = [1 : i32], data = [#llvm.zero]
llvm.mlir.global_ctors {ctors = [@early], priorities = [1 : i32]}

// -----

llvm.func @late() { llvm.return }
// CHECK: llvm.mlir.global_dtors dtors = [@late], priorities = [2 : i32], data = [#llvm.zero]
"llvm.mlir.global_dtors"() <{dtors = [@late], priorities = [2 : i32]}> : () -> ()

// -----

llvm.func @steps() {
  // CHECK: llvm.intr.stepvector : vector<4xi32>
  %0 = llvm.intr.experimental.stepvector : vector<4xi32>
  llvm.return
}

// -----

llvm.func @intrinsic(%x: f32) {
  // CHECK: llvm.call_intrinsic "llvm.round"(%arg0) {fastmathFlags = #llvm.fastmath<nnan>} : (f32) -> f32
  %0 = llvm.call_intrinsic "llvm.round"(%x) : (f32) -> f32 {fastmathFlags = #llvm.fastmath<nnan>}
  llvm.return
}

// -----

llvm.func @assume(%c: i1) {
  // CHECK: llvm.intr.assume %arg0 : i1
  "llvm.intr.assume"(%c) : (i1) -> ()
  llvm.return
}

// -----

// CHECK: memory_effects = #llvm.memory_effects<other = read, argMem = write, inaccessibleMem = none, errnoMem = read, targetMem0 = read, targetMem1 = read>
llvm.func @effects() attributes {memory = #llvm.memory_effects<other = read, argMem = write, inaccessibleMem = none>}

// -----

// CHECK-LABEL: @calls
llvm.func @calls(%f: !llvm.ptr) {
  // CHECK: llvm.call @calls(%arg0) : (!llvm.ptr) -> ()
  "llvm.call"(%f) <{callee = @calls}> : (!llvm.ptr) -> ()
  // CHECK: llvm.call %arg0(%arg0) : !llvm.ptr, (!llvm.ptr) -> ()
  "llvm.call"(%f, %f) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

// -----

func.func @aligned(%m: memref<f32>) {
  // CHECK: = memref.assume_alignment %arg0, 16
  "memref.assume_alignment"(%m) <{alignment = 16 : i32}> : (memref<f32>) -> ()
  // CHECK: memref.load %arg0[]
  %0 = memref.load %m[] : memref<f32>
  return
}

// -----

func.func @lists(%v: vector<2x2xf32>, %acc: vector<2xf32>) {
  // CHECK: vector.constant_mask [2] : vector<4xi1>
  %0 = "vector.constant_mask"() <{mask_dim_sizes = [2]}> : () -> vector<4xi1>
  // CHECK: vector.multi_reduction <add>, %arg0, %arg1 [1]
  %1 = "vector.multi_reduction"(%v, %acc) <{kind = #vector.kind<add>, reduction_dims = [1]}>
      : (vector<2x2xf32>, vector<2xf32>) -> vector<2xf32>
  return
}

// -----

func.func @basis(%i: index, %n: index) {
  // CHECK: affine.delinearize_index %arg0 into (%arg1, %arg1) : index, index
  %0:2 = "affine.delinearize_index"(%i, %n, %n) : (index, index, index) -> (index, index)
  return
}

// -----

// CHECK: gpu.module @device {
// CHECK-NEXT: }
"gpu.module"() ({
  "gpu.module_end"() : () -> ()
}) {sym_name = "device"} : () -> ()
