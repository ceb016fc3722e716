// RUN: rappel opt %s --inline | FileCheck %s
// RUN: rappel opt %s --inline | rappel run | FileCheck %s --check-prefix=RUNS
// RUN: rappel opt %s --inline=inlining-threshold=0 | FileCheck %s --check-prefix=NONE
// RUN: rappel opt %s --inline=max-iterations=0 | FileCheck %s --check-prefix=NONE
// RUN: rappel opt %s '--inline=default-pipeline= op-pipelines=llvm.func(canonicalize)' | FileCheck %s --check-prefix=PLAIN
// RUN: not rappel opt %s --inline=default-pipeline=sccp 2>&1 | FileCheck %s --check-prefix=OTHER
// Each function calls the one before it twice, so inlining them all would double the code at each step.

// CHECK: call @f
// RUNS: 1024
// NONE: call @f0
// PLAIN: arith.muli
// OTHER: put `sccp` after `inline`
func.func private @f0(%m: memref<i32>) {
  %one = arith.constant 1 : i32
  %step = arith.muli %one, %one : i32
  %old = memref.atomic_rmw addi %step, %m[] : (i32, memref<i32>) -> i32
  return
}
func.func private @f1(%m: memref<i32>) { call @f0(%m) : (memref<i32>) -> () call @f0(%m) : (memref<i32>) -> () return }
func.func private @f2(%m: memref<i32>) { call @f1(%m) : (memref<i32>) -> () call @f1(%m) : (memref<i32>) -> () return }
func.func private @f3(%m: memref<i32>) { call @f2(%m) : (memref<i32>) -> () call @f2(%m) : (memref<i32>) -> () return }
func.func private @f4(%m: memref<i32>) { call @f3(%m) : (memref<i32>) -> () call @f3(%m) : (memref<i32>) -> () return }
func.func private @f5(%m: memref<i32>) { call @f4(%m) : (memref<i32>) -> () call @f4(%m) : (memref<i32>) -> () return }
func.func private @f6(%m: memref<i32>) { call @f5(%m) : (memref<i32>) -> () call @f5(%m) : (memref<i32>) -> () return }
func.func private @f7(%m: memref<i32>) { call @f6(%m) : (memref<i32>) -> () call @f6(%m) : (memref<i32>) -> () return }
func.func private @f8(%m: memref<i32>) { call @f7(%m) : (memref<i32>) -> () call @f7(%m) : (memref<i32>) -> () return }
func.func private @f9(%m: memref<i32>) { call @f8(%m) : (memref<i32>) -> () call @f8(%m) : (memref<i32>) -> () return }
func.func private @f10(%m: memref<i32>) { call @f9(%m) : (memref<i32>) -> () call @f9(%m) : (memref<i32>) -> () return }
func.func @main() {
  %m = memref.alloca() : memref<i32>
  %zero = arith.constant 0 : i32
  memref.store %zero, %m[] : memref<i32>
  call @f10(%m) : (memref<i32>) -> ()
  %count = memref.load %m[] : memref<i32>
  vector.print %count : i32
  return
}
