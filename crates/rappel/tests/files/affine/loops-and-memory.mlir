// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --lower-affine | rappel run - | FileCheck %s

func.func @main() {
  %m = memref.alloca() : memref<8xi32>
  %n = arith.constant 8 : index
  affine.for %i = max affine_map<()[n] -> (n - 9, 0)>()[%n] to min affine_map<()[n] -> (n, 20)>()[%n] {
    %own = arith.index_cast %i : index to i32
    %value = affine.if affine_set<(i) : (i mod 2 == 0, i - 1 >= 0)>(%i) -> i32 {
      %hundred = arith.constant 100 : i32
      affine.yield %hundred : i32
    } else {
      affine.yield %own : i32
    }
    affine.store %value, %m[symbol(%n) - 1 - %i] : memref<8xi32>
  }
  affine.prefetch %m[0], read, locality<3>, data : memref<8xi32>
  %tail = affine.vector_load %m[6] : memref<8xi32>, vector<2xi32>
  affine.vector_store %tail, %m[0] : memref<8xi32>, vector<2xi32>
  %all = affine.vector_load %m[0] : memref<8xi32>, vector<8xi32>
  // CHECK: ( 1, 0, 5, 100, 3, 100, 1, 0 )
  vector.print %all : vector<8xi32>

  %ints:4 = affine.parallel (%i) = (2) to (min(5, symbol(%n))) step (2) reduce ("addi", "muli", "andi", "ori") -> (i32, i32, i32, i32) {
    %x = affine.load %m[%i] : memref<8xi32>
    affine.yield %x, %x, %x, %x : i32, i32, i32, i32
  }
  %0 = vector.from_elements %ints#0, %ints#1, %ints#2, %ints#3 : vector<4xi32>
  // CHECK-NEXT: ( 8, 15, 1, 7 )
  vector.print %0 : vector<4xi32>

  %two = arith.constant 2.0 : f32
  %none:4 = affine.parallel (%i) = (0) to (0) reduce ("addf", "mulf", "maximumf", "minimumf") -> (f32, f32, f32, f32) {
    affine.yield %two, %two, %two, %two : f32, f32, f32, f32
  }
  %1 = vector.from_elements %none#0, %none#1, %none#2, %none#3 : vector<4xf32>
  // CHECK-NEXT: ( 0, 1, -inf, inf )
  vector.print %1 : vector<4xf32>

  %last = affine.parallel () = () to () reduce ("assign") -> f32 {
    affine.yield %two : f32
  }
  // CHECK-NEXT: 2
  vector.print %last : f32
  return
}
