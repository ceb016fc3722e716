// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | rappel run - -O2 | FileCheck %s

llvm.mlir.global internal @each(5 : i32) : i32

omp.private {type = firstprivate} @copied : i32 copy {
^bb0(%original: !llvm.ptr, %own: !llvm.ptr):
  llvm.call @copy(%own, %original) : (!llvm.ptr, !llvm.ptr) -> ()
  omp.yield(%own : !llvm.ptr)
}

llvm.func @copy(%to: !llvm.ptr, %from: !llvm.ptr) {
  %value = llvm.load %from : !llvm.ptr -> i32
  llvm.store %value, %to : i32, !llvm.ptr
  llvm.return
}

func.func @print(%address: !llvm.ptr) {
  %value = llvm.load %address : !llvm.ptr -> i32
  vector.print %value : i32
  return
}

func.func @tasks(%wide: vector<8xi32>) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %false = arith.constant false
  %x = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %y = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %x : i32, !llvm.ptr
  // A task copies its variable when it is made, not when it runs.
  omp.task depend(taskdependout -> %y : !llvm.ptr) priority(%one : i32) private(@copied %x -> %own : !llvm.ptr) {
    llvm.call @copy(%y, %own) : (!llvm.ptr, !llvm.ptr) -> ()
    omp.taskyield
    omp.terminator
  }
  llvm.store %two, %x : i32, !llvm.ptr
  // CHECK: 1
  omp.task depend(taskdependin -> %y : !llvm.ptr) if(%false) {
    func.call @print(%y) : (!llvm.ptr) -> ()
    omp.terminator
  }
  omp.taskwait
  // CHECK-NEXT: ( 7, 7, 7, 7, 7, 7, 7, 7 )
  omp.taskgroup {
    omp.task {
      vector.print %wide : vector<8xi32>
      omp.terminator
    }
    omp.terminator
  }
  return
}

func.func @main() {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %wide = arith.constant dense<7> : vector<8xi32>
  %x = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %one, %x : i32, !llvm.ptr
  omp.parallel num_threads(%two : i32) private(@copied %x -> %own : !llvm.ptr) {
    omp.single copyprivate(%own -> @copy : !llvm.ptr) {
      func.call @tasks(%wide) : (vector<8xi32>) -> ()
      llvm.store %two, %own : i32, !llvm.ptr
      omp.terminator
    }
    %global = llvm.mlir.addressof @each : !llvm.ptr
    %each = omp.threadprivate %global : !llvm.ptr -> !llvm.ptr
    omp.barrier
    omp.master {
      llvm.store %one, %each : i32, !llvm.ptr
      omp.terminator
    }
    omp.barrier
    // CHECK-NEXT: 2
    // CHECK-NEXT: 5
    omp.masked filter(%one : i32) {
      func.call @print(%own) : (!llvm.ptr) -> ()
      func.call @print(%each) : (!llvm.ptr) -> ()
      omp.terminator
    }
    omp.terminator
  }
  // CHECK-NEXT: 1
  func.call @print(%x) : (!llvm.ptr) -> ()
  return
}
