// RUN: rappel opt %s --convert-arith-to-llvm | rappel run | FileCheck %s
// RUN: rappel opt %s --finalize-memref-to-llvm | rappel run | FileCheck %s
// RUN: rappel opt %s --convert-vector-to-scf | rappel run | FileCheck %s
// A pass that leaves `vector.mask` leaves the op within it.

memref.global @data : memref<2xi32> = dense<[1, 2]>

func.func @main() {
  %m = memref.get_global @data : memref<2xi32>
  %c0 = arith.constant 0 : index
  %padding = arith.constant 9 : i32
  %mask = vector.constant_mask [1] : vector<2xi1>
  %v = vector.mask %mask { vector.transfer_read %m[%c0], %padding : memref<2xi32>, vector<2xi32> } : vector<2xi1> -> vector<2xi32>
  vector.print %v : vector<2xi32> // CHECK: ( 1, 9 )
  return
}
