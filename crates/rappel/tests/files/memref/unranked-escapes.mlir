// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s
// RUN: rappel opt %s --finalize-memref-to-llvm | rappel run - | FileCheck %s
// RUN: rappel opt %s --convert-func-to-llvm | rappel run - | FileCheck %s
// An unranked memref is a value: it describes the same buffer however long it is kept.

memref.global "private" @list : memref<40xmemref<*xi32>> = uninitialized

func.func @keep(%u: memref<*xi32>, %i: index) {
  %list = memref.get_global @list : memref<40xmemref<*xi32>>
  memref.store %u, %list[%i] : memref<40xmemref<*xi32>>
  return
}

func.func @make(%size: index) -> memref<*xi32> {
  %m = memref.alloc(%size) : memref<?xi32>
  %u = memref.cast %m : memref<?xi32> to memref<*xi32>
  return %u : memref<*xi32>
}

func.func @fill() {
  affine.for %i = 0 to 40 {
    %u = func.call @make(%i) : (index) -> memref<*xi32>
    func.call @keep(%u, %i) : (memref<*xi32>, index) -> ()
    func.call @keep(%u, %i) : (memref<*xi32>, index) -> ()
  }
  return
}

func.func @sum_of_sizes() {
  %c0 = arith.constant 0 : index
  %list = memref.get_global @list : memref<40xmemref<*xi32>>
  %total = affine.for %i = 0 to 40 iter_args(%sum = %c0) -> index {
    %u = affine.load %list[%i] : memref<40xmemref<*xi32>>
    %size = memref.dim %u, %c0 : memref<*xi32>
    %next = arith.addi %sum, %size : index
    affine.yield %next : index
  }
  vector.print %total : index
  return
}

// A descriptor of rank 40 does not fit a slot. Each turn also releases stack of its own.
func.func @reshape_often(%rank: index) {
  %one = arith.constant 1 : index
  %m = memref.alloca() : memref<1xi32>
  %shape = memref.alloca(%rank) : memref<?xindex>
  affine.for %i = 0 to %rank {
    affine.store %one, %shape[%i] : memref<?xindex>
  }
  %none = ub.poison : memref<*xi32>
  %last = affine.for %i = 0 to 30000 iter_args(%old = %none) -> memref<*xi32> {
    %u = memref.reshape %m(%shape) : (memref<1xi32>, memref<?xindex>) -> memref<*xi32>
    affine.yield %u : memref<*xi32>
  }
  call @sum_of_sizes() : () -> ()
  %innermost = arith.subi %rank, %one : index
  %size = memref.dim %last, %innermost : memref<*xi32>
  vector.print %size : index
  return
}

func.func @tasks() {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2 : i32
  %total = memref.alloca() : memref<i64>
  %zero = arith.constant 0 : i64
  memref.store %zero, %total[] : memref<i64>
  omp.parallel num_threads(%two : i32) {
    omp.single {
      affine.for %i = 0 to 100 {
        %u = func.call @make(%i) : (index) -> memref<*xi32>
        omp.task {
          %size = memref.dim %u, %c0 : memref<*xi32>
          %n = arith.index_cast %size : index to i64
          %old = memref.atomic_rmw addi %n, %total[] : (i64, memref<i64>) -> i64
          omp.terminator
        }
      }
      omp.terminator
    }
    omp.terminator
  }
  %sum = memref.load %total[] : memref<i64>
  vector.print %sum : i64
  return
}

func.func @main() {
  call @fill() : () -> ()
  %rank = arith.constant 40 : index
  // CHECK: 780
  // CHECK-NEXT: 1
  call @reshape_often(%rank) : (index) -> ()
  // CHECK-NEXT: 4950
  call @tasks() : () -> ()
  return
}
