// RUN: rappel opt %s --ownership-based-buffer-deallocation --verify-diagnostics

func.func @frees_an_argument(%a: memref<i32>) {
  // expected-error @+1 {{does not own}}
  memref.dealloc %a : memref<i32>
  return
}

func.func @has_owners(%a: memref<i32>, %c: i1) {
  // expected-error @+1 {{have owners already}}
  bufferization.dealloc (%a : memref<i32>) if (%c)
  return
}

func.func @shifted_address(%c: i1, %other: memref<4xi8>, %shift: index) -> memref<4xi8> {
  %a = memref.alloc() : memref<8xi8>
  %view = memref.view %a[%shift][] : memref<8xi8> to memref<4xi8>
  %either = arith.select %c, %view, %other : memref<4xi8>
  // expected-error @+1 {{`memref.view`}}
  return %either : memref<4xi8>
}
