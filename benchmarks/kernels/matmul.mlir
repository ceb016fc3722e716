// out += a * b, with the rows of b innermost.
func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %side = memref.dim %a, %c0 : memref<?x?xf32>
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %side step %c1 {
    scf.for %k = %c0 to %side step %c1 {
      %x = memref.load %a[%i, %k] : memref<?x?xf32>
      scf.for %j = %c0 to %side step %c1 {
        %y = memref.load %b[%k, %j] : memref<?x?xf32>
        %old = memref.load %out[%i, %j] : memref<?x?xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        memref.store %new, %out[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}
