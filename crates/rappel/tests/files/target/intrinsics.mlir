// REQUIRES: libLLVM
// RUN: rappel compile %s --split-input-file --verify-diagnostics

llvm.func @fits(%v: vector<4xf32>) {
  %mode = llvm.mlir.constant(1 : i32) : i32
  %r = llvm.call_intrinsic "llvm.x86.sse41.round.ps"(%v, %mode) : (vector<4xf32>, i32) -> vector<4xf32>
  %s = llvm.call_intrinsic "llvm.aarch64.neon.fmax"(%v, %v) : (vector<4xf32>, vector<4xf32>) -> vector<4xf32>
  llvm.return
}

// -----

llvm.func @types(%x: f32) {
  // expected-error @+1 {{cannot be called as `(f32) -> f32`: these are not its types}}
  %r = llvm.call_intrinsic "llvm.x86.sse.rcp.ps"(%x) : (f32) -> f32
  llvm.return
}

// -----

llvm.func @name() {
  // expected-error @+1 {{LLVM has no intrinsic of this name}}
  llvm.call_intrinsic "llvm.nvvm.no.such.thing"() : () -> ()
  llvm.return
}

// -----

llvm.func @immediate(%v: vector<4xf32>, %mode: i32) {
  // expected-error @+1 {{must be a constant}}
  %r = llvm.call_intrinsic "llvm.x86.sse41.round.ps"(%v, %mode) : (vector<4xf32>, i32) -> vector<4xf32>
  llvm.return
}

// -----

llvm.func @llvm.x86.sse.rcp.ps(i64) -> i64
llvm.func @declared(%x: i64) {
  // expected-error @+1 {{these are not its types}}
  %r = llvm.call @llvm.x86.sse.rcp.ps(%x) : (i64) -> i64
  llvm.return
}
