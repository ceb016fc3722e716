// RUN: rappel opt %s --split-input-file --drop-equivalent-buffer-results | FileCheck %s --check-prefix=DROP
// RUN: not rappel opt %s --split-input-file --buffer-results-to-out-params 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: rappel opt %s --split-input-file --pass-pipeline=builtin.module(buffer-results-to-out-params{hoist-dynamic-allocs}) | FileCheck %s --check-prefix=OUT
// RUN: rappel opt %s --split-input-file --buffer-results-to-out-params=hoist-dynamic-allocs --buffer-results-to-out-params=modify-public-functions | FileCheck %s --check-prefix=PUBLIC

// DROP: @public(%arg0: memref<2xi32>) -> memref<2xi32>
// DROP-NEXT: call @outer(%arg0) : (memref<2xi32>) -> ()
// DROP-NEXT: return %arg0
// OUT: @public(%arg0: memref<2xi32>) -> memref<2xi32>
// OUT-NEXT: %[[A:.*]] = memref.alloc()
// OUT-NEXT: call @outer(%arg0, %[[A]])
// PUBLIC: @public(%arg0: memref<2xi32>, %arg1: memref<2xi32>) {
func.func @public(%a: memref<2xi32>) -> memref<2xi32> {
  %b = call @outer(%a) : (memref<2xi32>) -> memref<2xi32>
  return %b : memref<2xi32>
}

func.func private @outer(%a: memref<2xi32>) -> memref<2xi32> {
  %b = call @inner(%a) : (memref<2xi32>) -> memref<2xi32>
  return %b : memref<2xi32>
}

// OUT: @inner(%arg0: memref<2xi32>, %arg1: memref<2xi32>) {
// OUT-NEXT: memref.copy %arg0, %arg1
func.func private @inner(%a: memref<2xi32>) -> memref<2xi32> {
  return %a : memref<2xi32>
}

// -----

// OUT: @sized(%arg0: index, %arg1: memref<?xi32>) -> index
// OUT-NEXT: return %arg0
func.func private @sized(%n: index) -> (memref<?xi32>, index) {
  %a = memref.alloc(%n) : memref<?xi32>
  return %a, %n : memref<?xi32>, index
}

// OUT: memref.alloc(%arg0)
// SIZES: error: func.call: the caller cannot allocate a `memref<?xi32>`
func.func @caller(%n: index) {
  %a:2 = call @sized(%n) : (index) -> (memref<?xi32>, index)
  return
}

// -----

// DROP: @named_by_an_attribute(%arg0: memref<2xi32>) -> memref<2xi32>
func.func private @named_by_an_attribute(%a: memref<2xi32>) -> memref<2xi32> {
  return %a : memref<2xi32>
}

func.func private @other() {
  call @other() {note = @named_by_an_attribute} : () -> ()
  return
}
