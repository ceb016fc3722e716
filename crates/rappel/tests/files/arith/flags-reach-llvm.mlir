// RUN: rappel compile %s | FileCheck %s

func.func @flags(%i: i32, %j: i32, %x: f32) -> (i8, f32) {
  // CHECK: add nsw i32
  %sum = arith.addi %i, %j overflow<nsw> : i32
  // CHECK: sdiv exact i32
  %quotient = arith.divsi %sum, %j exact : i32
  // CHECK: trunc nuw i32
  %low = arith.trunci %quotient overflow<nuw> : i32 to i8
  // CHECK: fmul {{nsz reassoc|reassoc nsz}} float
  %square = arith.mulf %x, %x fastmath<reassoc,nsz> : f32
  // CHECK: call afn float @llvm.exp.f32
  %power = math.exp %square fastmath<afn> : f32
  return %low, %power : i8, f32
}
