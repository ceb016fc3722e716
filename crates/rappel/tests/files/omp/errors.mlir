// RUN: rappel compile %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{omp.workshare}}
  omp.workshare { omp.terminator }
  return
}

// -----

func.func @f(%p: !llvm.ptr, %allocator: i64) {
  // expected-error @+1 {{the `allocate` clause is not supported}}
  omp.parallel allocate(%allocator : i64 -> %p : !llvm.ptr) { omp.terminator }
  return
}

// -----

module attributes {omp.is_target_device = true} {
  func.func @f() {
    // expected-error @+1 {{offloading is not supported}}
    omp.barrier
    return
  }
}

// -----

func.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{there is no `omp.private` named `@missing`}}
  omp.parallel private(@missing %p -> %own : !llvm.ptr) { omp.terminator }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the region must hold just the loop}}
  omp.wsloop { omp.barrier }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must end the region of an OpenMP construct}}
  omp.terminator
}

// -----

module attributes {omp.target_triples = ["amdgcn-amd-amdhsa"]} {
  func.func @f() {
    // expected-error @+1 {{offloading is not supported}}
    omp.target { omp.terminator }
    return
  }
}

// -----

func.func @f() {
  omp.parallel {
    // expected-error @+1 {{must be the loop of an `omp.wsloop`}}
    omp.cancel cancellation_construct_type(loop)
    omp.terminator
  }
  return
}

// -----

func.func @f() {
  omp.parallel {
    // expected-error @+1 {{within no other construct}}
    omp.teams { omp.terminator }
    omp.terminator
  }
  return
}

// -----

func.func @f(%n: i32, %p: !llvm.ptr) {
  // expected-error @+1 {{needs the type of each variable}}
  omp.simd linear(%p = %n : !llvm.ptr) {
    omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) { omp.yield }
  }
  return
}

// -----

func.func @f(%n: i32) {
  %outer = omp.new_cli
  %inner = omp.new_cli
  omp.canonical_loop(%outer) %i : i32 in range(%n) {
    omp.canonical_loop(%inner) %j : i32 in range(%i) { omp.terminator }
    omp.terminator
  }
  // expected-error @+1 {{a perfect, rectangular nest}}
  omp.tile <- (%outer, %inner) sizes(%n, %n : i32, i32)
  return
}

// -----

func.func @f(%n: index, %m: memref<?xf32>) {
  %t = tensor.from_elements %n : tensor<1xindex>
  // expected-error @+1 {{a task cannot use a tensor from outside it}}
  omp.taskloop nogroup {
    omp.loop_nest (%i) : index = (%n) to (%n) step (%n) {
      %x = tensor.extract %t[%i] : tensor<1xindex>
      vector.print %x : index
      omp.yield
    }
  }
  return
}

// -----

func.func @f(%p: !llvm.ptr) {
  %map = omp.map.info var_ptr(%p : !llvm.ptr, i64) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
  // expected-error @+1 {{cannot map a variable with `from`}}
  omp.target_enter_data map_entries(%map : !llvm.ptr)
  return
}

// -----

func.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{whose reduction has `mod: inscan`}}
  omp.scan inclusive(%p : !llvm.ptr)
  return
}

// -----

func.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{`align` must be a power of two}}
  omp.allocate_dir(%p : !llvm.ptr) align(3)
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{must be within an `omp.workshare`}}
  omp.workshare.loop_wrapper {
    omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) { omp.yield }
  }
  return
}

// -----

func.func @f() {
  omp.teams {
    omp.workdistribute {
      // expected-error @+1 {{cannot be in an `omp.workdistribute`}}
      omp.barrier
      omp.terminator
    }
    omp.terminator
  }
  return
}

// -----

// expected-error @+1 {{must end with an `omp.declare_mapper.info`}}
"omp.declare_mapper"() <{sym_name = "m", type = i64}> ({}) : () -> ()
