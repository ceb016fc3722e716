// RUN: rappel compile %s --emit exe --split-input-file --verify-diagnostics

// expected-error @+1 {{must take no arguments, or C's `argc` and `argv`}}
func.func @main(%x: f32) { return }

// -----

// expected-error @+1 {{must return nothing, or one i32, i64, f32 or f64}}
func.func @main() -> i8 {
  %x = arith.constant 1 : i8
  return %x : i8
}

// -----

// expected-error @+1 {{its linkage hides it}}
llvm.func internal @main() { llvm.return }
