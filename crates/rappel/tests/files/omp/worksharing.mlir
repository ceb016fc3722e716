// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | rappel run - -O2 | FileCheck %s
// RUN: rappel opt %s --convert-arith-to-llvm | rappel opt --convert-to-llvm | rappel run - | FileCheck %s

omp.declare_reduction @add : i32 init {
^bb0(%original: i32):
  %zero = arith.constant 0 : i32
  omp.yield(%zero : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %sum = arith.addi %a, %b : i32
  omp.yield(%sum : i32)
}

omp.declare_reduction @add_in_place : !llvm.ptr alloc {
  %one = llvm.mlir.constant(1 : i32) : i32
  %memory = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  omp.yield(%memory : !llvm.ptr)
} init {
^bb0(%original: !llvm.ptr, %memory: !llvm.ptr):
  %zero = arith.constant 0 : i32
  llvm.store %zero, %memory : i32, !llvm.ptr
  omp.yield(%memory : !llvm.ptr)
} combiner {
^bb0(%a: !llvm.ptr, %b: !llvm.ptr):
  %value = llvm.load %b : !llvm.ptr -> i32
  func.call @increase(%a, %value) : (!llvm.ptr, i32) -> ()
  omp.yield(%a : !llvm.ptr)
}

func.func @increase(%address: !llvm.ptr, %by: i32) {
  %old = llvm.load %address : !llvm.ptr -> i32
  %new = arith.addi %old, %by : i32
  llvm.store %new, %address : i32, !llvm.ptr
  return
}

func.func @print_and_clear(%address: !llvm.ptr) {
  omp.single {
    %value = llvm.load %address : !llvm.ptr -> i32
    vector.print %value : i32
    %zero = arith.constant 0 : i32
    llvm.store %zero, %address : i32, !llvm.ptr
    omp.terminator
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %ten = arith.constant 10 : i32
  %down = arith.constant -3 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %total = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %zero, %total : i32, !llvm.ptr
  omp.parallel num_threads(%three : i32) proc_bind(close) {
    // CHECK: 22
    omp.wsloop reduction(@add %total -> %own : !llvm.ptr) {
      omp.loop_nest (%i) : i32 = (%ten) to (%one) inclusive step (%down) {
        func.call @increase(%own, %i) : (!llvm.ptr, i32) -> ()
        omp.yield
      }
    }
    func.call @print_and_clear(%total) : (!llvm.ptr) -> ()

    // CHECK-NEXT: 162
    omp.wsloop schedule(guided = %three : i32, monotonic) reduction(byref @add_in_place %total -> %own : !llvm.ptr) {
      omp.loop_nest (%i, %j, %k) : i32 = (%zero, %one, %zero) to (%ten, %three, %three) step (%three, %one, %one) collapse(2) {
        %product = arith.muli %i, %j : i32
        func.call @increase(%own, %product) : (!llvm.ptr, i32) -> ()
        omp.yield
      }
    }
    func.call @print_and_clear(%total) : (!llvm.ptr) -> ()

    // CHECK-NEXT: 45
    omp.wsloop schedule(static = %three : i32) reduction(@add %total -> %own : !llvm.ptr) {
      omp.simd simdlen(4) reduction(@add %own -> %lane : !llvm.ptr) {
        omp.loop_nest (%i) : i32 = (%zero) to (%ten) step (%one) {
          func.call @increase(%lane, %i) : (!llvm.ptr, i32) -> ()
          omp.yield
        }
      } {omp.composite}
    } {omp.composite}
    func.call @print_and_clear(%total) : (!llvm.ptr) -> ()

    // CHECK-NEXT: 0
    // CHECK-NEXT: 1
    // CHECK-NEXT: 2
    omp.wsloop ordered(0) schedule(dynamic) {
      omp.loop_nest (%i) : index = (%c0) to (%c3) step (%c1) {
        omp.ordered.region {
          vector.print %i : index
          omp.terminator
        }
        omp.yield
      }
    }

    // CHECK-NEXT: 13
    omp.sections reduction(@add %total -> %own : !llvm.ptr) {
      omp.section {
      ^bb0(%same: !llvm.ptr):
        func.call @increase(%same, %ten) : (!llvm.ptr, i32) -> ()
        omp.terminator
      }
      omp.section {
      ^bb0(%same: !llvm.ptr):
        func.call @increase(%same, %three) : (!llvm.ptr, i32) -> ()
        omp.terminator
      }
      omp.terminator
    }
    func.call @print_and_clear(%total) : (!llvm.ptr) -> ()

    // CHECK-NEXT: 30
    omp.critical {
      func.call @increase(%total, %ten) : (!llvm.ptr, i32) -> ()
      omp.terminator
    }
    omp.flush
    omp.barrier
    omp.masked filter(%one : i32) {
      %value = llvm.load %total : !llvm.ptr -> i32
      vector.print %value : i32
      omp.terminator
    }
    omp.terminator
  }
  return
}
