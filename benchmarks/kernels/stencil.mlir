// Each inner cell of out is the mean of its four neighbours in a.
func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %side = memref.dim %a, %c0 : memref<?x?xf32>
  %quarter = arith.constant 0.25 : f32
  affine.for %i = 1 to affine_map<()[n] -> (n - 1)>()[%side] {
    affine.for %j = 1 to affine_map<()[n] -> (n - 1)>()[%side] {
      %north = affine.load %a[%i - 1, %j] : memref<?x?xf32>
      %south = affine.load %a[%i + 1, %j] : memref<?x?xf32>
      %west = affine.load %a[%i, %j - 1] : memref<?x?xf32>
      %east = affine.load %a[%i, %j + 1] : memref<?x?xf32>
      %vertical = arith.addf %north, %south : f32
      %horizontal = arith.addf %west, %east : f32
      %sum = arith.addf %vertical, %horizontal : f32
      %mean = arith.mulf %sum, %quarter : f32
      affine.store %mean, %out[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
