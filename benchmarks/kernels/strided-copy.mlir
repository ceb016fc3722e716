// Copies the odd columns of a to the left half of out, through a view.
func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %side = memref.dim %a, %c0 : memref<?x?xf32>
  %c1 = arith.constant 1 : index
  %half = arith.shrui %side, %c1 : index
  %odd = memref.subview %a[0, 1] [%side, %half] [1, 2] : memref<?x?xf32> to memref<?x?xf32, strided<[?, 2], offset: 1>>
  scf.for %i = %c0 to %side step %c1 {
    scf.for %j = %c0 to %half step %c1 {
      %x = memref.load %odd[%i, %j] : memref<?x?xf32, strided<[?, 2], offset: 1>>
      memref.store %x, %out[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
