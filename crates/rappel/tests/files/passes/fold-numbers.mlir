// RUN: rappel opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @integers_wrap_and_round
// CHECK-NOT: arith.{{[^c]}}
// CHECK: return %c-128_i8, %c-4_i8, %c-3_i8, %c124_i8, %true
func.func @integers_wrap_and_round() -> (i8, i8, i8, i8, i1) {
  %most = arith.constant 127 : i8
  %one = arith.constant 1 : i8
  %two = arith.constant 2 : i8
  %odd = arith.constant -7 : i8
  %0 = arith.addi %most, %one : i8
  %1 = arith.floordivsi %odd, %two : i8
  %2 = arith.ceildivsi %odd, %two : i8
  %3 = arith.divui %odd, %two : i8
  %4 = arith.cmpi ugt, %odd, %most : i8
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, i1
}

// CHECK-LABEL: @undefined_results_stay
// CHECK: arith.divsi
// CHECK: arith.remui
// CHECK: arith.shli
// CHECK: arith.fptosi
func.func @undefined_results_stay() -> (i8, i8, i8, i8) {
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %large = arith.constant 128.0 : f32
  %0 = arith.divsi %least, %minus : i8
  %1 = arith.remui %least, %zero : i8
  %2 = arith.shli %minus, %least : i8
  %3 = arith.fptosi %large : f32 to i8
  return %0, %1, %2, %3 : i8, i8, i8, i8
}

// CHECK-LABEL: @index_folds_only_where_widths_agree
// CHECK: %[[HALF:.*]] = index.shru
// CHECK: return %[[HALF]], %idx-2
func.func @index_folds_only_where_widths_agree() -> (index, index) {
  %minus = index.constant -1
  %one = index.constant 1
  %0 = index.shru %minus, %one
  %1 = index.shl %minus, %one
  return %0, %1 : index, index
}

// CHECK-LABEL: @identities
// CHECK-NEXT: arith.constant 0
// CHECK-NEXT: return %arg0, %c0_i32, %arg1, %arg0
func.func @identities(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %one = arith.constant 1 : i32
  %0 = arith.muli %one, %x : i32
  %1 = arith.xori %x, %0 : i32
  %sum = arith.addi %x, %y : i32
  %2 = arith.subi %sum, %x : i32
  %wide = arith.extsi %x : i32 to i64
  %3 = arith.trunci %wide : i64 to i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @joined_constants_lose_overflow_flags
// CHECK: arith.addi %arg0, %c-56_i8 : i8
func.func @joined_constants_lose_overflow_flags(%x: i8) -> i8 {
  %c = arith.constant 100 : i8
  %0 = arith.addi %x, %c overflow<nsw> : i8
  %1 = arith.addi %0, %c overflow<nsw> : i8
  return %1 : i8
}

// CHECK-LABEL: @only_negative_zero_is_neutral
// CHECK: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: return %[[SUM]], %arg0
func.func @only_negative_zero_is_neutral(%x: f32) -> (f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = arith.addf %x, %plus : f32
  %1 = arith.addf %minus, %x : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: @floats_round_to_their_type
// CHECK-DAG: %[[SUM:.*]] = arith.constant dense<[2.048000e+03, 2.000000e+00]>
// CHECK-DAG: %[[POWER:.*]] = arith.constant 8.000000e+00 : f64
// CHECK: return %[[SUM]], %[[POWER]]
func.func @floats_round_to_their_type() -> (vector<2xf16>, f64) {
  %a = arith.constant dense<[2048.0, 1.0]> : vector<2xf16>
  %b = arith.constant dense<1.0> : vector<2xf16>
  %0 = arith.addf %a, %b : vector<2xf16>
  %three = arith.constant 3 : i32
  %real = arith.sitofp %three : i32 to f64
  %1 = math.exp2 %real : f64
  return %0, %1 : vector<2xf16>, f64
}

// CHECK-LABEL: @complex_parts
// CHECK-NEXT: return %arg1
func.func @complex_parts(%re: f32, %im: f32) -> f32 {
  %0 = complex.create %re, %im : complex<f32>
  %1 = complex.neg %0 : complex<f32>
  %2 = complex.neg %1 : complex<f32>
  %3 = complex.im %2 : complex<f32>
  return %3 : f32
}

// CHECK-LABEL: @no_constant_is_unsigned
// CHECK: index.casts
func.func @no_constant_is_unsigned() -> ui8 {
  %n = index.constant 7
  %byte = index.casts %n : index to ui8
  return %byte : ui8
}
