// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s --openmp | FileCheck %s
// RUN: rappel opt %s --convert-linalg-to-affine-loops | rappel run - | FileCheck %s

#same = affine_map<(i, j) -> (i, j)>

func.func @show(%a: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %v = vector.load %a[%c0, %c0] : memref<?x?xf32>, vector<4xf32>
  vector.print %v : vector<4xf32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f32
  %a = memref.alloca(%c2, %c2) : memref<?x?xf32>
  %b = memref.alloca(%c2, %c2) : memref<?x?xf32>
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%a : memref<?x?xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = affine.apply affine_map<(i, j) -> (i * 2 + j + 1)>(%i, %j)
    %wide = arith.index_cast %n : index to i32
    %x = arith.sitofp %wide : i32 to f32
    linalg.yield %x : f32
  }
  // CHECK: ( 1, 2, 3, 4 )
  call @show(%a) : (memref<?x?xf32>) -> ()

  linalg.fill ins(%one : f32) outs(%b : memref<?x?xf32>)
  linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  // CHECK: ( 8, 11, 16, 23 )
  call @show(%b) : (memref<?x?xf32>) -> ()

  // A sum of nothing leaves its output as it is.
  %wide = memref.alloca(%c2, %c0) : memref<?x?xf32>
  %tall = memref.alloca(%c2) : memref<0x?xf32>
  linalg.matmul ins(%wide, %tall : memref<?x?xf32>, memref<0x?xf32>) outs(%b : memref<?x?xf32>)
  // CHECK: ( 8, 11, 16, 23 )
  call @show(%b) : (memref<?x?xf32>) -> ()

  %sum = memref.alloca() : memref<f32>
  linalg.fill ins(%one : f32) outs(%sum : memref<f32>)
  linalg.reduce { arith.addf } ins(%a : memref<?x?xf32>) outs(%sum : memref<f32>) dimensions = [0, 1]
  linalg.mul ins(%a, %sum : memref<?x?xf32>, memref<f32>) outs(%b : memref<?x?xf32>)
  // CHECK: ( 11, 22, 33, 44 )
  call @show(%b) : (memref<?x?xf32>) -> ()

  // These are too large for `exp`.
  linalg.square ins(%b : memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  linalg.softmax dimension(0) ins(%b : memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  // CHECK: ( 0, 0, 1, 1 )
  call @show(%b) : (memref<?x?xf32>) -> ()
  return
}
