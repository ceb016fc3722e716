// RUN: rappel opt %s --buffer-loop-hoisting | FileCheck %s --check-prefix=LOOP
// RUN: rappel opt %s --buffer-hoisting | FileCheck %s --check-prefix=BRANCH
// RUN: rappel opt %s --promote-buffers-to-stack=max-alloc-size-in-bytes=8 | FileCheck %s --check-prefix=STACK
// RUN: rappel opt %s --optimize-allocation-liveness | FileCheck %s --check-prefix=EARLY

// EARLY-LABEL: @early
// EARLY: scf.if
// EARLY-NEXT: memref.load
// EARLY-NEXT: }
// EARLY-NEXT: memref.dealloc
// EARLY-NEXT: vector.print
func.func @early(%c: i1, %other: memref<i8>) {
  %a = memref.alloc() : memref<i8>
  %either = arith.select %c, %a, %other : memref<i8>
  scf.if %c {
    %x = memref.load %either[] : memref<i8>
  }
  vector.print %c : i1
  memref.dealloc %a : memref<i8>
  return
}

// LOOP-LABEL: @loops
// LOOP-NEXT: memref.alloc() : memref<1xi32>
// LOOP-NEXT: scf.for
// LOOP-NEXT: memref.alloc() : memref<2xi32>
// LOOP-NEXT: scf.yield
// LOOP: memref.dealloc
// LOOP-NEXT: scf.parallel
// LOOP-NEXT: memref.alloc()
// STACK-LABEL: @loops
// STACK-NOT: alloca
// STACK-LABEL: @branches
func.func @loops(%n: index, %first: memref<2xi32>) {
  %last = scf.for %i = %n to %n step %n iter_args(%old = %first) -> memref<2xi32> {
    %temporary = memref.alloc() : memref<1xi32>
    %handed_on = memref.alloc() : memref<2xi32>
    memref.dealloc %temporary : memref<1xi32>
    scf.yield %handed_on : memref<2xi32>
  }
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %private = memref.alloc() : memref<3xi32>
  }
  return
}

// BRANCH-LABEL: @branches
// BRANCH-NEXT: memref.alloc
// BRANCH-NEXT: cf.cond_br
// BRANCH: memref.alloc
// BRANCH-NEXT: scf.if
func.func @branches(%c: i1, %other: memref<2xi32>) {
  cf.cond_br %c, ^side, ^join(%other : memref<2xi32>)
^side:
  %a = memref.alloc() : memref<2xi32>
  cf.br ^join(%a : memref<2xi32>)
^join(%first: memref<2xi32>):
  %second = scf.if %c -> memref<2xi32> {
    %b = memref.alloc() : memref<2xi32>
    scf.yield %b : memref<2xi32>
  } else {
    scf.yield %first : memref<2xi32>
  }
  return
}

// BRANCH-LABEL: @returned
// BRANCH-NEXT: scf.if
// STACK-LABEL: @returned
// STACK-NOT: alloca
func.func @returned(%c: i1, %other: memref<2xi32>) -> memref<2xi32> {
  %either = scf.if %c -> memref<2xi32> {
    %a = memref.alloc() : memref<2xi32>
    scf.yield %a : memref<2xi32>
  } else {
    scf.yield %other : memref<2xi32>
  }
  return %either : memref<2xi32>
}

// STACK-LABEL: @sizes
// STACK-NEXT: memref.alloca() : memref<2xi32>
// STACK-NEXT: memref.alloc() : memref<3xi32>
// STACK-NEXT: memref.rank
// STACK-NEXT: memref.alloca(%{{.*}}) : memref<?xindex>
// STACK-NEXT: return
func.func @sizes(%any: memref<*xi32>) {
  %small = memref.alloc() : memref<2xi32>
  %great = memref.alloc() : memref<3xi32>
  %rank = memref.rank %any : memref<*xi32>
  %shape = memref.alloc(%rank) : memref<?xindex>
  memref.dealloc %small : memref<2xi32>
  return
}

// LOOP-LABEL: @turns_of_linalg_may_run_at_once
// LOOP-NEXT: linalg.map
// LOOP: memref.alloca
func.func @turns_of_linalg_may_run_at_once(%m: memref<8xi32>) {
  linalg.map outs(%m : memref<8xi32>) (%x: i32) {
    %own = memref.alloca() : memref<i32>
    memref.store %x, %own[] : memref<i32>
    %y = memref.load %own[] : memref<i32>
    linalg.yield %y : i32
  }
  return
}

// EARLY-LABEL: @task_may_run_until_it_is_awaited
// EARLY: omp.taskwait
// EARLY-NEXT: memref.dealloc
func.func @task_may_run_until_it_is_awaited(%x: i32) {
  %m = memref.alloc() : memref<4xi32>
  omp.task {
    linalg.fill ins(%x : i32) outs(%m : memref<4xi32>)
    omp.terminator
  }
  omp.taskwait
  memref.dealloc %m : memref<4xi32>
  return
}
