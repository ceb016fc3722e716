// RUN: rappel compile %s --split-input-file --verify-diagnostics

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{`gpu.barrier` is not supported}}
  gpu.barrier
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{`nvvm.cluster.wait` is not supported}}
  nvvm.cluster.wait
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{`number_of_threads` needs an `id`}}
  nvvm.barrier number_of_threads = %n
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{come together or not at all}}
  %0 = nvvm.barrier -> i32
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{the result must be `i32`, not `i1`}}
  %0 = nvvm.vote.sync ballot %n, %b -> i1
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{the result must be `i32`, not `f32`}}
  %0 = nvvm.shfl.sync up %n, %n, %n, %n : i32 -> f32
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{can be equal only at 0 or -1}}
  %0 = nvvm.read.ptx.sreg.tid.x range <i32, 5, 5> : i32
  llvm.return
}

// -----

llvm.func @f(%n: i32, %b: i1) {
  // expected-error @+1 {{`nvvm.kernel` belongs on a function}}
  nvvm.barrier0 {nvvm.kernel}
  llvm.return
}

// -----

// expected-error @+1 {{one to three sizes}}
llvm.func @f() attributes {nvvm.maxntid = array<i32: 1, 1, 1, 1>}

// -----

// expected-error @+1 {{needs `llvm.byval`}}
llvm.func @f(!llvm.ptr {nvvm.grid_constant}) attributes {nvvm.kernel}

// -----

// expected-error @+1 {{a kernel cannot return a value}}
llvm.func @f() -> i32 attributes {nvvm.kernel}

// -----

// expected-error @+1 {{a kernel cannot have a C wrapper}}
func.func @f() attributes {nvvm.kernel, llvm.emit_c_interface} { return }

// -----

// expected-error @+1 {{belongs on the host's module}}
llvm.func @f() attributes {gpu.container_module}

// -----

// expected-error @+1 {{is not a target}}
gpu.module @m [1] {}

// -----

// expected-error @+1 {{`O` must be from 0 to 3}}
module attributes {my.target = #nvvm.target<O = 4>} {}
