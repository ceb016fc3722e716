// RUN: rappel run %s | FileCheck %s --match-full-lines

func.func @pick(%selector: index) {
  %picked = scf.index_switch %selector -> i32
  case 1 {
    %one = arith.constant 1 : i32
    scf.yield %one : i32
  }
  case 4294967297 {
    %two = arith.constant 2 : i32
    scf.yield %two : i32
  }
  default {
    %three = arith.constant 3 : i32
    scf.yield %three : i32
  }
  vector.print %picked : i32
  return
}

func.func @branch(%flag: i1) {
  %four = arith.constant 4 : i32
  %five = arith.constant 5 : i32
  %chosen = scf.if %flag -> i32 {
    scf.yield %four : i32
  } else {
    scf.yield %five : i32
  }
  %result = scf.execute_region -> i32 {
    cf.cond_br %flag, ^same, ^doubled
  ^same:
    scf.yield %chosen : i32
  ^doubled:
    %twice = arith.addi %chosen, %chosen : i32
    scf.yield %twice : i32
  }
  vector.print %result : i32
  return
}

func.func @main() {
  // The selectors agree in their low 32 bits.
  // CHECK: 1
  // CHECK-NEXT: 2
  // CHECK-NEXT: 3
  affine.for %selector = 1 to 8589934594 step 4294967296 {
    func.call @pick(%selector) : (index) -> ()
  }
  // CHECK-NEXT: 4
  // CHECK-NEXT: 10
  %true = arith.constant true
  %false = arith.constant false
  func.call @branch(%true) : (i1) -> ()
  func.call @branch(%false) : (i1) -> ()
  return
}
