// RUN: rappel opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @syntax
llvm.func @syntax(%x: f32, %n: i32, %v: vector<4xi32>, %p: !llvm.ptr, %true: i1) {
  // CHECK-NEXT: llvm.intr.sqrt(%arg0) {fastmathFlags = #llvm.fastmath<nnan>} : (f32) -> f32
  %0 = "llvm.intr.sqrt"(%x) <{fastmathFlags = #llvm.fastmath<nnan>}> : (f32) -> f32
  // CHECK-NEXT: llvm.intr.expect.with.probability %arg1, %arg1, 2.500000e-01 : i32
  %1 = llvm.intr.expect.with.probability %n, %n, 0.25 : i32
  // CHECK-NEXT: llvm.intr.vector.extract %arg2[2] : vector<2xi32> from vector<4xi32>
  %2 = llvm.intr.vector.extract %v[2] : vector<2xi32> from vector<4xi32>
  // CHECK-NEXT: llvm.intr.experimental.constrained.fptrunc %arg0 upward strict : f32 to f16
  %3 = llvm.intr.experimental.constrained.fptrunc %x upward strict : f32 to f16
  // CHECK-NEXT: llvm.intr.ubsantrap <{failureKind = 3 : i8}>
  llvm.intr.ubsantrap <{failureKind = 3 : i8}>
  // CHECK-NEXT: llvm.intr.assume %{{.*}} ["align"(%arg3, %arg1 : !llvm.ptr, i32)] : i1
  llvm.intr.assume %true ["align"(%p, %n : !llvm.ptr, i32)] : i1
  llvm.return
}

// -----

llvm.func @sincos_gives_a_pair(%x: f32) {
  // expected-error @+1 {{must be a struct of two `f32`}}
  %0 = llvm.intr.sincos(%x) : (f32) -> !llvm.struct<(f32, f64)>
  llvm.return
}

// -----

llvm.func @gather_has_an_address_each(%p: vector<2x!llvm.ptr>, %m: vector<4xi1>) {
  // expected-error @+1 {{there must be an address for each element}}
  %0 = llvm.intr.masked.gather %p, %m {alignment = 4 : i32} : (vector<2x!llvm.ptr>, vector<4xi1>) -> vector<4xf32>
  llvm.return
}

// -----

llvm.func @scalable_part_of_fixed(%v: vector<8xi8>) {
  // expected-error @+1 {{a scalable vector cannot be a part of a fixed one}}
  %0 = llvm.intr.vector.extract %v[0] : vector<[2]xi8> from vector<8xi8>
  llvm.return
}

// -----

llvm.func @reduction_keeps_element_type(%v: vector<8xi8>) {
  // expected-error @+1 {{must have the result's element type}}
  %0 = "llvm.intr.vector.reduce.add"(%v) : (vector<8xi8>) -> i32
  llvm.return
}
