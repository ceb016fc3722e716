// RUN: rappel compile %s --target aarch64-linux-gnu --emit obj --split-input-file --verify-diagnostics

llvm.func @wait() {
  // expected-error @+1 {{`llvm.x86.sse2.pause` is not for the target aarch64}}
  llvm.call_intrinsic "llvm.x86.sse2.pause"() : () -> ()
  llvm.return
}

// -----

llvm.func @thread() -> i32 {
  // expected-error @+1 {{this op is not for the target aarch64}}
  %id = nvvm.read.ptx.sreg.tid.x : i32
  llvm.return %id : i32
}
