// The first column of out holds the dot products of the rows of a and b. `reassoc` lets LLVM vectorise them.
func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %side = memref.dim %a, %c0 : memref<?x?xf32>
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %side step %c1 {
    %total = scf.for %j = %c0 to %side step %c1 iter_args(%sum = %zero) -> f32 {
      %x = memref.load %a[%i, %j] : memref<?x?xf32>
      %y = memref.load %b[%i, %j] : memref<?x?xf32>
      %product = arith.mulf %x, %y : f32
      %next = arith.addf %sum, %product fastmath<reassoc> : f32
      scf.yield %next : f32
    }
    memref.store %total, %out[%i, %c0] : memref<?x?xf32>
  }
  return
}
