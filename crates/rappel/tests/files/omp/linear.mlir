// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | rappel run - -O2 | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-arith-to-llvm | rappel opt --convert-to-llvm | rappel run - | FileCheck %s --match-full-lines

func.func @add_to(%address: !llvm.ptr, %value: i64) {
  %old = llvm.atomicrmw add %address, %value monotonic : !llvm.ptr, i64
  return
}

func.func @print_and_clear(%address: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %value = llvm.atomicrmw xchg %address, %zero monotonic : !llvm.ptr, i64
  vector.print %value : i64
  return
}

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr
  %two = arith.constant 2 : i32
  %j = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  %x = llvm.alloca %c1 x f32 : (i64) -> !llvm.ptr
  %half = arith.constant 0.5 : f32
  llvm.store %c3, %j : i64, !llvm.ptr
  llvm.store %half, %x : f32, !llvm.ptr

  // The variable goes by the number of the round, and ends as the last round leaves it.
  omp.parallel num_threads(%c3 : i64) {
    omp.wsloop linear(%j = %two : !llvm.ptr) schedule(dynamic) {
      omp.simd linear(%x = %two : !llvm.ptr) {
        omp.loop_nest (%i) : i64 = (%c1) to (%c10) inclusive step (%c3) {
          %value = llvm.atomicrmw add %j, %c10 monotonic : !llvm.ptr, i64
          func.call @add_to(%sum, %value) : (!llvm.ptr, i64) -> ()
          omp.yield
        }
      } {linear_var_types = [f32], omp.composite}
    } {linear_var_types = [index], omp.composite}
    omp.terminator
  }
  // CHECK: 24
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
  // CHECK-NEXT: 19
  func.call @print_and_clear(%j) : (!llvm.ptr) -> ()

  // A loop of no rounds leaves it alone.
  omp.simd linear(%x = %two : !llvm.ptr) {
    omp.loop_nest (%i) : i64 = (%c1) to (%c1) step (%c1) {
      omp.yield
    }
  } {linear_var_types = [f32]}
  %last = llvm.load %x : !llvm.ptr -> f32
  // CHECK-NEXT: 6.5
  vector.print %last : f32

  // Every task starts from the value that the variable had before the loop.
  llvm.store %c3, %j : i64, !llvm.ptr
  omp.parallel num_threads(%c3 : i64) {
    omp.single {
      omp.taskloop grainsize(%c2 : i64) {
        omp.simd linear(%j = %two : !llvm.ptr) {
          omp.loop_nest (%i) : i64 = (%c0) to (%c10) step (%c1) {
            %value = llvm.load %j : !llvm.ptr -> i64
            func.call @add_to(%sum, %value) : (!llvm.ptr, i64) -> ()
            omp.yield
          }
        } {linear_var_types = [i64], omp.composite}
      } {omp.composite}
      omp.terminator
    }
    omp.terminator
  }
  // CHECK-NEXT: 120
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
  // CHECK-NEXT: 21
  func.call @print_and_clear(%j) : (!llvm.ptr) -> ()
  return
}
