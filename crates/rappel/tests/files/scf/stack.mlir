// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s --openmp | FileCheck %s
// RUN: rappel opt %s --lower-affine --convert-scf-to-cf | rappel run - | FileCheck %s
// RUN: rappel opt %s --finalize-memref-to-llvm | rappel run - | FileCheck %s
// RUN: rappel compile %s | FileCheck %s --check-prefix=IR
// Each loop would take 4 GiB of stack if a turn did not release its own.

func.func @touch(%n: index, %m: memref<?xi8>) {
  %one = arith.constant 1 : i8
  affine.store %one, %m[0] : memref<?xi8>
  return
}

func.func @counted(%turns: index, %size: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %yes = arith.constant true
  scf.for %i = %c0 to %turns step %c1 {
    scf.if %yes {
      %m = memref.alloca(%size) : memref<?xi8>
      func.call @touch(%i, %m) : (index, memref<?xi8>) -> ()
    }
  }
  affine.for %i = 0 to %turns {
    %m = memref.alloca(%size) : memref<?xi8>
    func.call @touch(%i, %m) : (index, memref<?xi8>) -> ()
  }
  return
}

func.func @parallel(%turns: index, %size: index) {
  scf.forall (%i) in (%turns) {
    %m = memref.alloca(%size) : memref<?xi8>
    func.call @touch(%i, %m) : (index, memref<?xi8>) -> ()
  }
  affine.parallel (%i, %j) = (0, 0) to (2, symbol(%turns)) {
    %m = memref.alloca(%size) : memref<?xi8>
    func.call @touch(%i, %m) : (index, memref<?xi8>) -> ()
  }
  return
}

func.func @task_groups(%turns: index, %size: index) {
  %c1 = arith.constant 1 : index
  cf.br ^turn(%c1 : index)
^turn(%i: index):
  omp.taskgroup {
    %m = memref.alloca(%size) : memref<?xi8>
    func.call @touch(%i, %m) : (index, memref<?xi8>) -> ()
    omp.terminator
  }
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %next, %turns : index
  cf.cond_br %more, ^turn(%next : index), ^end
^end:
  return
}

// A `while` is no scope, so the buffers of its turns are all in use until the `for` around it goes on.
func.func @buffers_of_a_while() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  affine.for %outer = 0 to 1 {
    %none = ub.poison : memref<index>
    %end:3 = scf.while (%i = %c0, %new = %none, %old = %none) : (index, memref<index>, memref<index>) -> (index, memref<index>, memref<index>) {
      %more = arith.cmpi ult, %i, %c2 : index
      scf.condition(%more) %i, %new, %old : index, memref<index>, memref<index>
    } do {
    ^turn(%i: index, %new: memref<index>, %old: memref<index>):
      %cell = memref.alloca() : memref<index>
      %next = arith.addi %i, %c1 : index
      memref.store %next, %cell[] : memref<index>
      scf.yield %next, %cell, %new : index, memref<index>, memref<index>
    }
    %first = memref.load %end#2[] : memref<index>
    vector.print %first : index
  }
  return
}

// IR-LABEL: @small_buffer_is_allocated_once(
// IR-NEXT: alloca [4 x i32]
// IR-NOT: stacksave
func.func @small_buffer_is_allocated_once(%x: i32) {
  affine.for %i = 0 to 4 {
    %m = memref.alloca() : memref<4xi32>
    affine.store %x, %m[%i] : memref<4xi32>
  }
  return
}

// IR-LABEL: @main(
func.func @main() {
  %n = arith.constant 65536 : index
  call @counted(%n, %n) : (index, index) -> ()
  call @parallel(%n, %n) : (index, index) -> ()
  call @task_groups(%n, %n) : (index, index) -> ()
  // CHECK: 1
  call @buffers_of_a_while() : () -> ()
  return
}
