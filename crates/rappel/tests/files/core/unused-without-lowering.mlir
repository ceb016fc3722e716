// RUN: rappel compile %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: rappel compile %s --split-input-file --verify-diagnostics --emit mlir | FileCheck %s
// What cannot be made is left out if nothing that shows depends on it, whatever else the function holds.

// CHECK-LABEL: @idle
// CHECK-NOT: malloc
func.func @idle(%n: index, %x: f32) {
  %grid = vector.broadcast %x : f32 to vector<[2]x[2]xf32>
  %twice = arith.addf %grid, %grid : vector<[2]x[2]xf32>
  %buffer = memref.alloc()[%n] : memref<4xf32, strided<[1], offset: ?>>
  %view = memref.cast %buffer : memref<4xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  memref.store %x, %view[%n] : memref<?xf32, strided<[1], offset: ?>>
  %read = memref.load %buffer[%n] : memref<4xf32, strided<[1], offset: ?>>
  %unused = arith.addf %read, %read : f32
  memref.dealloc %buffer : memref<4xf32, strided<[1], offset: ?>>
  return
}

// -----

func.func @read_into_other_memory(%n: index, %x: f32, %out: memref<f32>) {
  %idle = vector.broadcast %x : f32 to vector<[2]x[2]xf32>
  // expected-error @+1 {{not all known}}
  %buffer = memref.alloc()[%n] : memref<4xf32, strided<[1], offset: ?>>
  %read = memref.load %buffer[%n] : memref<4xf32, strided<[1], offset: ?>>
  memref.store %read, %out[] : memref<f32>
  return
}
