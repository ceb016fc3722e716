// RUN: rappel run %s | FileCheck %s --match-full-lines
// Float ops give what their definitions say, NaN and signed zero included.

func.func @each_op() {
  %1 = arith.constant dense<[7.5, -0.0, 0x7FC00000]> : vector<3xf32>
  %2 = arith.constant dense<[-2.0, 0.0, 1.0]> : vector<3xf32>
  %3 = arith.addf %1, %2 : vector<3xf32>
  vector.print %3 : vector<3xf32> // CHECK: ( 5.5, 0, {{-?nan}} )
  %4 = arith.subf %1, %2 : vector<3xf32>
  vector.print %4 : vector<3xf32> // CHECK-NEXT: ( 9.5, -0, {{-?nan}} )
  %5 = arith.mulf %1, %2 : vector<3xf32>
  vector.print %5 : vector<3xf32> // CHECK-NEXT: ( -15, -0, {{-?nan}} )
  %6 = arith.divf %1, %2 : vector<3xf32>
  vector.print %6 : vector<3xf32> // CHECK-NEXT: ( -3.75, {{-?nan}}, {{-?nan}} )
  %7 = arith.remf %1, %2 : vector<3xf32>
  vector.print %7 : vector<3xf32> // CHECK-NEXT: ( 1.5, {{-?nan}}, {{-?nan}} )
  %8 = arith.maximumf %1, %2 : vector<3xf32>
  vector.print %8 : vector<3xf32> // CHECK-NEXT: ( 7.5, 0, {{-?nan}} )
  %9 = arith.minimumf %1, %2 : vector<3xf32>
  vector.print %9 : vector<3xf32> // CHECK-NEXT: ( -2, -0, {{-?nan}} )
  %10 = arith.constant dense<1.0> : vector<3xf32>
  %11 = arith.maxnumf %1, %10 : vector<3xf32>
  vector.print %11 : vector<3xf32> // CHECK-NEXT: ( 7.5, 1, 1 )
  %12 = arith.minnumf %1, %10 : vector<3xf32>
  vector.print %12 : vector<3xf32> // CHECK-NEXT: ( 1, -0, 1 )
  %13 = arith.negf %2 : vector<3xf32>
  vector.print %13 : vector<3xf32> // CHECK-NEXT: ( 2, -0, -1 )
  %14 = arith.cmpf oge, %1, %2 : vector<3xf32>
  vector.print %14 : vector<3xi1> // CHECK-NEXT: ( 1, 1, 0 )
  %15 = arith.cmpf ult, %1, %2 : vector<3xf32>
  vector.print %15 : vector<3xi1> // CHECK-NEXT: ( 0, 0, 1 )
  return
}

func.func @each_format() {
  %1 = arith.constant 1.5 : f16
  %2 = arith.constant -2.0 : f16
  %3 = arith.mulf %1, %2 : f16
  %4 = arith.extf %3 : f16 to f64
  vector.print %4 : f64 // CHECK-NEXT: -3
  %5 = arith.constant 1.5 : bf16
  %6 = arith.constant -2.0 : bf16
  %7 = arith.mulf %5, %6 : bf16
  %8 = arith.extf %7 : bf16 to f64
  vector.print %8 : f64 // CHECK-NEXT: -3
  %9 = arith.constant 1.5 : f80
  %10 = arith.constant -2.0 : f80
  %11 = arith.mulf %9, %10 : f80
  %12 = arith.truncf %11 : f80 to f64
  vector.print %12 : f64 // CHECK-NEXT: -3
  %13 = arith.constant 1.5 : f128
  %14 = arith.constant -2.0 : f128
  %15 = arith.mulf %13, %14 : f128
  %16 = arith.truncf %15 : f128 to f64
  vector.print %16 : f64 // CHECK-NEXT: -3
  %17 = arith.constant 1.5 : tf32
  %18 = arith.constant -2.0 : tf32
  %19 = arith.mulf %17, %18 : tf32
  %20 = arith.extf %19 : tf32 to f64
  vector.print %20 : f64 // CHECK-NEXT: -3
  %21 = arith.constant 1.5 : f8E5M2
  %22 = arith.constant -2.0 : f8E5M2
  %23 = arith.mulf %21, %22 : f8E5M2
  %24 = arith.extf %23 : f8E5M2 to f64
  vector.print %24 : f64 // CHECK-NEXT: -3
  %25 = arith.constant 1.5 : f8E4M3FNUZ
  %26 = arith.constant -2.0 : f8E4M3FNUZ
  %27 = arith.mulf %25, %26 : f8E4M3FNUZ
  %28 = arith.extf %27 : f8E4M3FNUZ to f64
  vector.print %28 : f64 // CHECK-NEXT: -3
  %29 = arith.constant 1.5 : f6E2M3FN
  %30 = arith.constant -2.0 : f6E2M3FN
  %31 = arith.mulf %29, %30 : f6E2M3FN
  %32 = arith.extf %31 : f6E2M3FN to f64
  vector.print %32 : f64 // CHECK-NEXT: -3
  %33 = arith.constant 1.5 : f4E2M1FN
  %34 = arith.constant -2.0 : f4E2M1FN
  %35 = arith.mulf %33, %34 : f4E2M1FN
  %36 = arith.extf %35 : f4E2M1FN to f64
  vector.print %36 : f64 // CHECK-NEXT: -3
  %37 = arith.constant dense<[16.0, 18.0]> : vector<2xf8E4M3FN>
  %38 = arith.constant dense<1.0> : vector<2xf8E4M3FN>
  %39 = arith.addf %37, %38 : vector<2xf8E4M3FN>
  %40 = arith.extf %39 : vector<2xf8E4M3FN> to vector<2xf64>
  vector.print %40 : vector<2xf64> // CHECK-NEXT: ( 16, 20 )
  %41 = arith.constant -1.0 : f8E5M2
  %42 = arith.cmpf olt, %22, %41 : f8E5M2
  vector.print %42 : i1 // CHECK-NEXT: 1
  return
}

func.func @extremes_of_wide_floats() {
  %1 = arith.constant dense<[-0.0, 0.0, 1.0]> : vector<3xf80>
  %2 = arith.constant dense<[0.0, -0.0, 2.0]> : vector<3xf80>
  %3 = arith.maximumf %1, %2 : vector<3xf80>
  %4 = arith.truncf %3 : vector<3xf80> to vector<3xf64>
  vector.print %4 : vector<3xf64> // CHECK-NEXT: ( 0, 0, 2 )
  %5 = arith.minimumf %1, %2 : vector<3xf80>
  %6 = arith.truncf %5 : vector<3xf80> to vector<3xf64>
  vector.print %6 : vector<3xf64> // CHECK-NEXT: ( -0, -0, 1 )
  %7 = arith.constant dense<[-0.0, 0.0, 1.0]> : vector<3xf128>
  %8 = arith.constant dense<[0.0, -0.0, 2.0]> : vector<3xf128>
  %9 = arith.maximumf %7, %8 : vector<3xf128>
  %10 = arith.truncf %9 : vector<3xf128> to vector<3xf64>
  vector.print %10 : vector<3xf64> // CHECK-NEXT: ( 0, 0, 2 )
  %11 = arith.minimumf %7, %8 : vector<3xf128>
  %12 = arith.truncf %11 : vector<3xf128> to vector<3xf64>
  vector.print %12 : vector<3xf64> // CHECK-NEXT: ( -0, -0, 1 )
  %13 = arith.constant 1.0 : f80
  %14 = arith.constant 0x7FFFC000000000000000 : f80
  %15 = arith.maximumf %13, %14 : f80
  %16 = arith.truncf %15 : f80 to f64
  vector.print %16 : f64 // CHECK-NEXT: {{-?nan}}
  return
}

func.func @to_and_from_integers() {
  %1 = arith.constant -2.75 : f32
  %2 = arith.fptosi %1 : f32 to i8
  vector.print %2 : i8 // CHECK-NEXT: -2
  %3 = arith.constant 192.0 : f8E5M2
  %4 = arith.fptoui %3 : f8E5M2 to i32
  vector.print %4 : i32 // CHECK-NEXT: 192
  %5 = arith.constant -1 : i8
  %6 = arith.sitofp %5 : i8 to f32
  vector.print %6 : f32 // CHECK-NEXT: -1
  %7 = arith.uitofp %5 : i8 to f32
  vector.print %7 : f32 // CHECK-NEXT: 255
  %8 = arith.constant -21 : i64
  %9 = arith.sitofp %8 : i64 to f8E4M3
  %10 = arith.extf %9 : f8E4M3 to f64
  vector.print %10 : f64 // CHECK-NEXT: -20
  return
}

func.func @an_integer_is_rounded_once() {
  %1 = arith.constant 1157425104234217473 : i64
  %2 = arith.sitofp %1 : i64 to bf16
  %3 = arith.extf %2 : bf16 to f64
  vector.print %3 : f64 // CHECK-NEXT: 1.16193e+18
  return
}

func.func @rounding_modes() {
  %1 = arith.constant dense<[2049.0, -2049.0, 2050.5, 1.0e+9]> : vector<4xf32>
  %2 = arith.truncf %1 to_nearest_even : vector<4xf32> to vector<4xf16>
  %3 = arith.extf %2 : vector<4xf16> to vector<4xf64>
  vector.print %3 : vector<4xf64> // CHECK-NEXT: ( 2048, -2048, 2050, inf )
  %4 = arith.truncf %1 to_nearest_away : vector<4xf32> to vector<4xf16>
  %5 = arith.extf %4 : vector<4xf16> to vector<4xf64>
  vector.print %5 : vector<4xf64> // CHECK-NEXT: ( 2050, -2050, 2050, inf )
  %6 = arith.truncf %1 upward : vector<4xf32> to vector<4xf16>
  %7 = arith.extf %6 : vector<4xf16> to vector<4xf64>
  vector.print %7 : vector<4xf64> // CHECK-NEXT: ( 2050, -2048, 2052, inf )
  %8 = arith.truncf %1 downward : vector<4xf32> to vector<4xf16>
  %9 = arith.extf %8 : vector<4xf16> to vector<4xf64>
  vector.print %9 : vector<4xf64> // CHECK-NEXT: ( 2048, -2050, 2050, 65504 )
  %10 = arith.truncf %1 toward_zero : vector<4xf32> to vector<4xf16>
  %11 = arith.extf %10 : vector<4xf16> to vector<4xf64>
  vector.print %11 : vector<4xf64> // CHECK-NEXT: ( 2048, -2048, 2050, 65504 )
  return
}

func.func @small_formats_at_their_limits() {
  %1 = arith.constant dense<[1.0e+9, -1.0e-9, 0.003, 0.75]> : vector<4xf32>
  %2 = arith.truncf %1 : vector<4xf32> to vector<4xf8E5M2>
  %3 = arith.extf %2 : vector<4xf8E5M2> to vector<4xf64>
  vector.print %3 : vector<4xf64> // CHECK-NEXT: ( inf, -0, 0.00292969, 0.75 )
  %4 = arith.truncf %1 : vector<4xf32> to vector<4xf8E4M3FN>
  %5 = arith.extf %4 : vector<4xf8E4M3FN> to vector<4xf64>
  vector.print %5 : vector<4xf64> // CHECK-NEXT: ( {{-?nan}}, -0, 0.00390625, 0.75 )
  %6 = arith.truncf %1 : vector<4xf32> to vector<4xf8E4M3FNUZ>
  %7 = arith.extf %6 : vector<4xf8E4M3FNUZ> to vector<4xf64>
  vector.print %7 : vector<4xf64> // CHECK-NEXT: ( {{-?nan}}, 0, 0.00292969, 0.75 )
  %8 = arith.truncf %1 : vector<4xf32> to vector<4xf4E2M1FN>
  %9 = arith.extf %8 : vector<4xf4E2M1FN> to vector<4xf64>
  vector.print %9 : vector<4xf64> // CHECK-NEXT: ( 6, -0, 0, 1 )
  %10 = arith.truncf %1 : vector<4xf32> to vector<4xf8E8M0FNU>
  %11 = arith.extf %10 : vector<4xf8E8M0FNU> to vector<4xf64>
  vector.print %11 : vector<4xf64> // CHECK-NEXT: ( 1.07374e+09, 9.31323e-10, 0.00390625, 1 )
  return
}

func.func @scaling() {
  %1 = arith.constant dense<[1.5, -6.0]> : vector<2xf4E2M1FN>
  %2 = arith.constant dense<[4.0, 0.25]> : vector<2xf8E8M0FNU>
  %3 = arith.scaling_extf %1, %2 : vector<2xf4E2M1FN>, vector<2xf8E8M0FNU> to vector<2xf32>
  vector.print %3 : vector<2xf32> // CHECK-NEXT: ( 6, -1.5 )
  %4 = arith.constant dense<[12.0, -20.0]> : vector<2xf32>
  %5 = arith.constant 8.5 : f32
  %6 = arith.scaling_truncf %4, %5 : vector<2xf32>, f32 to vector<2xf4E2M1FN>
  %7 = arith.extf %6 : vector<2xf4E2M1FN> to vector<2xf64>
  vector.print %7 : vector<2xf64> // CHECK-NEXT: ( 1.5, -2 )
  return
}

func.func @a_scale_may_be_beyond_the_results_range() {
  %1 = arith.constant 0.0009765625 : f8E5M2
  %2 = arith.constant 1048576.0 : f8E8M0FNU
  %3 = arith.scaling_extf %1, %2 : f8E5M2, f8E8M0FNU to f16
  %4 = arith.extf %3 : f16 to f64
  vector.print %4 : f64 // CHECK-NEXT: 1024
  return
}

func.func @main() {
  call @each_op() : () -> ()
  call @each_format() : () -> ()
  call @extremes_of_wide_floats() : () -> ()
  call @to_and_from_integers() : () -> ()
  call @an_integer_is_rounded_once() : () -> ()
  call @rounding_modes() : () -> ()
  call @small_formats_at_their_limits() : () -> ()
  call @scaling() : () -> ()
  call @a_scale_may_be_beyond_the_results_range() : () -> ()
  return
}
