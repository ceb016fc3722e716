// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @what_is_fixed_is_a_symbol(%n: index, %m: memref<?xf32>) {
  affine.for %i = 0 to 4 {
    %zero = arith.constant 0 : index
    %twice = arith.addi %n, %n : index
    %buffer = memref.alloc(%twice) : memref<?xf32>
    %own = memref.dim %buffer, %zero : memref<?xf32>
    %given = memref.dim %m, %zero : memref<?xf32>
    affine.for %j = %own to %given {}
  }
  return
}

// -----

func.func @a_counter_is_no_symbol() {
  affine.for %i = 0 to 4 {
    // expected-error @+1 {{cannot be a symbol}}
    affine.for %j = 0 to %i {}
  }
  return
}

// -----

func.func @only_affine_ops_make_dimensions(%m: memref<?xf32>) {
  affine.for %i = 0 to 4 {
    %square = arith.muli %i, %i : index
    // expected-error @+1 {{cannot be a dimension}}
    %0 = affine.load %m[%square] : memref<?xf32>
  }
  return
}

// -----

func.func @what_may_trap_is_no_symbol(%n: index) {
  affine.for %i = 0 to 4 {
    %quotient = arith.divsi %n, %n : index
    // expected-error @+1 {{cannot be a symbol}}
    affine.for %j = 0 to %quotient {}
  }
  return
}

// -----

func.func @a_cycle_has_no_role() {
  return
^dead:
  affine.for %i = 0 to 4 {
    %a = arith.addi %a, %a : index
    // expected-error @+1 {{cannot be a symbol}}
    affine.for %j = 0 to %a {}
  }
  return
}

// -----

func.func @count_of_a_transfer(%tag: memref<i32>, %count: i32) {
  // expected-error @+1 {{a count or a stride must be an `index`}}
  "affine.dma_wait"(%tag, %count) {tag_map = affine_map<() -> ()>} : (memref<i32>, i32) -> ()
  return
}
