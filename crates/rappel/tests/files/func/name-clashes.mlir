// RUN: rappel compile %s --split-input-file --verify-diagnostics

// expected-error @+1 {{calls the library's `powf`}}
func.func private @powf(%x: f32, %y: f32) -> f32 {
  // expected-note @+1 {{this op needs it}}
  %z = math.powf %x, %y : f32
  return %z : f32
}

// -----

func.func @pow(%x: f32, %y: f32) -> f32 {
  %another_name = math.powf %x, %y : f32
  return %another_name : f32
}

// -----

// expected-error @+1 {{calls the library's `memmove`}}
memref.global "private" @memmove : memref<i8> = dense<0>
func.func @f(%from: memref<?xf32>, %to: memref<?xf32>) {
  // expected-note @+1 {{this op needs it}}
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  return
}

// -----

// expected-error @+1 {{calls the library's `free`}}
llvm.func @free(%p: !llvm.ptr) {
  llvm.return
}
func.func @f(%m: memref<f32>) {
  // expected-note @+1 {{this op needs it}}
  memref.dealloc %m : memref<f32>
  return
}

// -----

func.func @free(%p: !llvm.ptr) attributes {llvm.linkage = #llvm.linkage<weak_odr>} {
  return
}
func.func @means_the_same(%m: memref<f32>) {
  memref.dealloc %m : memref<f32>
  return
}

// -----

// expected-error @+1 {{calls the library's `printNewline`}}
func.func @printNewline() {
  // expected-note @+1 {{this op needs it}}
  vector.print punctuation <newline>
  return
}

// -----

// expected-error @+1 {{calls the library's `__kmpc_barrier`}}
func.func @__kmpc_barrier() {
  // expected-note @+1 {{this op needs it}}
  omp.barrier
  return
}

// -----

// expected-error @+1 {{calls the library's `free`}}
func.func @free(%device: i32, %memory: i64) {
  // expected-note @+1 {{this op needs it}}
  omp.target_freemem %device, %memory : i32, i64
  return
}

// -----

// expected-error @+1 {{calls the library's `omp_get_num_teams`}}
func.func @omp_get_num_teams(%n: i32) {
  // expected-note @+1 {{this op needs it}}
  omp.distribute {
    omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
      omp.yield
    }
  }
  return
}
