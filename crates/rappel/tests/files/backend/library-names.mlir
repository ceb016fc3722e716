// Machine code calls these functions of the C library, so the module's own cannot have their names.
// RUN: rappel compile %s --split-input-file --verify-diagnostics -o %t.ll

// expected-error @+1 {{the library's `fma`}}
func.func @fma() {
  return
}
func.func @halves(%x: f16) -> f16 {
  // expected-note @+1 {{this op needs it}}
  %y = math.fma %x, %x, %x : f16
  return %y : f16
}

// -----

// expected-error @+1 {{the library's `lroundf`}}
func.func @lroundf() {
  return
}
func.func @rounds(%x: f32) -> i64 {
  // expected-note @+1 {{this op needs it}}
  %y = llvm.intr.lround(%x) : (f32) -> i64
  return %y : i64
}
