// RUN: rappel compile %s --split-input-file --verify-diagnostics

// expected-error @+1 {{say which release wrote this file with --mlir-version}}
llvm.mlir.global @g(1 : i32) : !llvm.i32

// -----

func.func @doubt(%m: memref<i32>, %x: i32) {
  %v = vector.splat %x : vector<2xi32>
  // expected-error @+1 {{this kind is `assign` up to MLIR 21, and `andi` in MLIR 22}}
  %0 = "memref.atomic_rmw"(%x, %m) <{kind = 2 : i64}> : (i32, memref<i32>) -> i32
  return
}

// -----

func @own_spelling(%x: f32) {
  // expected-error @+1 {{divi_signed: }}
  %0 = divi_signed %x, %x : f32
  return
}

// -----

// expected-error @+1 {{expected `]` at the end of this LLVM type}}
func @open_bracket(!llvm<"[2 x i8">)

// -----

func.func @a_slip_in_a_current_file(%x: i32) {
  // expected-error @+1 {{there is no op `addi`}}
  %0 = addi %x, %x : i32
  return
}

// -----

// expected-error @+1 {{this op has no meaning here}}
"gpu.module_end"() : () -> ()
