// RUN: rappel opt %s '--pass-pipeline=builtin.module(func.func(convert-arith-to-llvm))' | FileCheck %s --check-prefix=FUNC
// RUN: rappel opt %s -p 'builtin.module( builtin.module( func.func(convert-arith-to-llvm) ) )' | FileCheck %s --check-prefix=INNER
// RUN: rappel opt %s -p 'builtin.module(llvm.func(cse), builtin.module(symbol-dce))' | FileCheck %s --check-prefix=OTHERS
// RUN: rappel opt %s -p 'builtin.module(any(convert-arith-to-llvm))' | FileCheck %s --check-prefix=ANY

// FUNC: @outer
// FUNC-NEXT: llvm.add
// FUNC: @lowered
// FUNC-NEXT: arith.addi
// FUNC: @inner
// FUNC-NEXT: arith.addi

// INNER-COUNT-2: arith.addi
// INNER: @inner
// INNER-NEXT: llvm.add

// OTHERS: @outer
// OTHERS-NEXT: arith.addi
// OTHERS: @lowered
// OTHERS-NEXT: llvm.return
// OTHERS-NOT: @inner

// ANY-NOT: arith.addi
// ANY: @inner
// ANY-NEXT: llvm.add

func.func private @outer(%a: i32) -> i32 {
  %b = arith.addi %a, %a : i32
  return %b : i32
}

llvm.func @lowered(%a: i32) {
  %b = arith.addi %a, %a : i32
  llvm.return
}

module {
  func.func private @inner(%a: i32) -> i32 {
    %b = arith.addi %a, %a : i32
    return %b : i32
  }
}
