// A pass between the conversions keeps them from sharing a walk. Each must still leave only what the later ones lower.
// RUN: rappel opt %s --convert-vector-to-scf --cse --lower-affine --cse --convert-scf-to-cf --cse --convert-arith-to-llvm --cse \
// RUN:   --finalize-memref-to-llvm --cse --convert-cf-to-llvm --cse --convert-func-to-llvm --cse --convert-math-to-llvm --cse \
// RUN:   --convert-complex-to-llvm --cse --convert-vector-to-llvm --cse --reconcile-unrealized-casts -o %t
// RUN: rappel translate --mlir-to-llvmir %t > %t.ll && rappel run %t | FileCheck %s

func.func @main() {
  %zero = arith.constant 0 : index
  %pad = arith.constant -1.0 : f32
  %m = memref.alloca() : memref<3xf32>
  affine.for %i = 0 to 3 {
    %n = arith.index_cast %i : index to i32
    %x = arith.sitofp %n : i32 to f32
    affine.store %x, %m[%i] : memref<3xf32>
  }
  %v = vector.transfer_read %m[%zero], %pad : memref<3xf32>, vector<4xf32>
  // CHECK: ( 0, 1, 2, -1 )
  vector.print %v : vector<4xf32>
  %product = vector.outerproduct %v, %v : vector<4xf32>, vector<4xf32>
  %row = vector.load %m[%zero] : memref<3xf32>, vector<2xf32>
  %sum = vector.multi_reduction <add>, %product, %pad [0, 1] : vector<4x4xf32> to f32
  %four = math.fma %sum, %sum, %pad : f32
  %root = math.rsqrt %four : f32
  %z = complex.create %sum, %root : complex<f32>
  %square = complex.mul %z, %z : complex<f32>
  %re = complex.re %square : complex<f32>
  // CHECK: 8.875
  vector.print %re : f32
  // CHECK: ( 0, 1 )
  vector.print %row : vector<2xf32>
  return
}
