// RUN: rappel run %s | FileCheck %s --match-full-lines
// Each op of `math` gives its function's value.

func.func @each_real_function() {
  %1 = arith.constant 0.75 : f64
  %2 = math.acos %1 : f64
  vector.print %2 : f64 // CHECK: 0.722734
  %3 = arith.constant 1.5 : f64
  %4 = math.acosh %3 : f64
  vector.print %4 : f64 // CHECK-NEXT: 0.962424
  %5 = math.asin %1 : f64
  vector.print %5 : f64 // CHECK-NEXT: 0.848062
  %6 = math.asinh %1 : f64
  vector.print %6 : f64 // CHECK-NEXT: 0.693147
  %7 = math.atan %1 : f64
  vector.print %7 : f64 // CHECK-NEXT: 0.643501
  %8 = math.atanh %1 : f64
  vector.print %8 : f64 // CHECK-NEXT: 0.972955
  %9 = math.cbrt %1 : f64
  vector.print %9 : f64 // CHECK-NEXT: 0.90856
  %10 = math.cos %1 : f64
  vector.print %10 : f64 // CHECK-NEXT: 0.731689
  %11 = math.cosh %1 : f64
  vector.print %11 : f64 // CHECK-NEXT: 1.29468
  %12 = math.erf %1 : f64
  vector.print %12 : f64 // CHECK-NEXT: 0.711156
  %13 = math.erfc %1 : f64
  vector.print %13 : f64 // CHECK-NEXT: 0.288844
  %14 = math.exp %1 : f64
  vector.print %14 : f64 // CHECK-NEXT: 2.117
  %15 = math.exp2 %1 : f64
  vector.print %15 : f64 // CHECK-NEXT: 1.68179
  %16 = math.expm1 %1 : f64
  vector.print %16 : f64 // CHECK-NEXT: 1.117
  %17 = math.log %1 : f64
  vector.print %17 : f64 // CHECK-NEXT: -0.287682
  %18 = math.log10 %1 : f64
  vector.print %18 : f64 // CHECK-NEXT: -0.124939
  %19 = math.log1p %1 : f64
  vector.print %19 : f64 // CHECK-NEXT: 0.559616
  %20 = math.log2 %1 : f64
  vector.print %20 : f64 // CHECK-NEXT: -0.415037
  %21 = math.rsqrt %1 : f64
  vector.print %21 : f64 // CHECK-NEXT: 1.1547
  %22 = math.sin %1 : f64
  vector.print %22 : f64 // CHECK-NEXT: 0.681639
  %23 = math.sinh %1 : f64
  vector.print %23 : f64 // CHECK-NEXT: 0.822317
  %24 = math.sqrt %1 : f64
  vector.print %24 : f64 // CHECK-NEXT: 0.866025
  %25 = math.tan %1 : f64
  vector.print %25 : f64 // CHECK-NEXT: 0.931596
  %26 = math.tanh %1 : f64
  vector.print %26 : f64 // CHECK-NEXT: 0.635149
  %27 = arith.constant -1.5 : f64
  %28 = math.atan2 %1, %27 : f64
  vector.print %28 : f64 // CHECK-NEXT: 2.67795
  %29 = arith.constant 3.0 : f64
  %30 = math.powf %27, %29 : f64
  vector.print %30 : f64 // CHECK-NEXT: -3.375
  %31 = math.fma %1, %3, %29 : f64
  vector.print %31 : f64 // CHECK-NEXT: 4.125
  %32 = math.copysign %1, %27 : f64
  vector.print %32 : f64 // CHECK-NEXT: -0.75
  %33:2 = math.sincos %1 : f64
  vector.print %33#0 : f64 // CHECK-NEXT: 0.681639
  vector.print %33#1 : f64 // CHECK-NEXT: 0.731689
  return
}

func.func @rounding() {
  %1 = arith.constant dense<[-0.5, 2.5, -1.75]> : vector<3xf32>
  %2 = math.absf %1 : vector<3xf32>
  vector.print %2 : vector<3xf32> // CHECK-NEXT: ( 0.5, 2.5, 1.75 )
  %3 = math.ceil %1 : vector<3xf32>
  vector.print %3 : vector<3xf32> // CHECK-NEXT: ( -0, 3, -1 )
  %4 = math.floor %1 : vector<3xf32>
  vector.print %4 : vector<3xf32> // CHECK-NEXT: ( -1, 2, -2 )
  %5 = math.round %1 : vector<3xf32>
  vector.print %5 : vector<3xf32> // CHECK-NEXT: ( -1, 3, -2 )
  %6 = math.roundeven %1 : vector<3xf32>
  vector.print %6 : vector<3xf32> // CHECK-NEXT: ( -0, 2, -2 )
  %7 = math.trunc %1 : vector<3xf32>
  vector.print %7 : vector<3xf32> // CHECK-NEXT: ( -0, 2, -1 )
  %8 = arith.constant dense<-1.0> : vector<3xf32>
  %9 = arith.constant dense<1.0> : vector<3xf32>
  %10 = math.clampf %1 to [%8, %9] : vector<3xf32>
  vector.print %10 : vector<3xf32> // CHECK-NEXT: ( -0.5, 1, -1 )
  return
}

func.func @classes() {
  %1 = arith.constant dense<[0x03, 0x04, 0xFC, 0x7F]> : vector<4xf8E5M2>
  %2 = math.isfinite %1 : vector<4xf8E5M2>
  vector.print %2 : vector<4xi1> // CHECK-NEXT: ( 1, 1, 0, 0 )
  %3 = math.isinf %1 : vector<4xf8E5M2>
  vector.print %3 : vector<4xi1> // CHECK-NEXT: ( 0, 0, 1, 0 )
  %4 = math.isnan %1 : vector<4xf8E5M2>
  vector.print %4 : vector<4xi1> // CHECK-NEXT: ( 0, 0, 0, 1 )
  %5 = math.isnormal %1 : vector<4xf8E5M2>
  vector.print %5 : vector<4xi1> // CHECK-NEXT: ( 0, 1, 0, 0 )
  return
}

func.func @library_calls_on_each_type() {
  %1 = arith.constant -8.0 : f16
  %2 = math.cbrt %1 : f16
  %3 = arith.extf %2 : f16 to f64
  vector.print %3 : f64 // CHECK-NEXT: -2
  %4 = arith.constant -8.0 : bf16
  %5 = math.cbrt %4 : bf16
  %6 = arith.extf %5 : bf16 to f64
  vector.print %6 : f64 // CHECK-NEXT: -2
  %7 = arith.constant -8.0 : f32
  %8 = math.cbrt %7 : f32
  vector.print %8 : f32 // CHECK-NEXT: -2
  %9 = arith.constant -8.0 : f80
  %10 = math.cbrt %9 : f80
  %11 = arith.truncf %10 : f80 to f64
  vector.print %11 : f64 // CHECK-NEXT: -2
  %12 = arith.constant -8.0 : f128
  %13 = math.cbrt %12 : f128
  %14 = arith.truncf %13 : f128 to f64
  vector.print %14 : f64 // CHECK-NEXT: -2
  %15 = arith.constant -8.0 : f8E4M3
  %16 = math.cbrt %15 : f8E4M3
  %17 = arith.extf %16 : f8E4M3 to f64
  vector.print %17 : f64 // CHECK-NEXT: -2
  %18 = arith.constant 0.75 : f80
  %19 = math.sin %18 : f80
  %20 = arith.truncf %19 : f80 to f64
  vector.print %20 : f64 // CHECK-NEXT: 0.681639
  %21 = arith.constant 2.5 : f80
  %22 = math.powf %18, %21 : f80
  %23 = arith.truncf %22 : f80 to f64
  vector.print %23 : f64 // CHECK-NEXT: 0.487139
  %24 = math.sqrt %18 : f80
  %25 = arith.truncf %24 : f80 to f64
  vector.print %25 : f64 // CHECK-NEXT: 0.866025
  %26 = arith.remf %21, %18 : f80
  %27 = arith.truncf %26 : f80 to f64
  vector.print %27 : f64 // CHECK-NEXT: 0.25
  %28 = arith.constant 0.75 : f128
  %29 = math.sin %28 : f128
  %30 = arith.truncf %29 : f128 to f64
  vector.print %30 : f64 // CHECK-NEXT: 0.681639
  %31 = arith.constant 2.5 : f128
  %32 = math.powf %28, %31 : f128
  %33 = arith.truncf %32 : f128 to f64
  vector.print %33 : f64 // CHECK-NEXT: 0.487139
  %34 = math.sqrt %28 : f128
  %35 = arith.truncf %34 : f128 to f64
  vector.print %35 : f64 // CHECK-NEXT: 0.866025
  %36 = arith.remf %31, %28 : f128
  %37 = arith.truncf %36 : f128 to f64
  vector.print %37 : f64 // CHECK-NEXT: 0.25
  %38 = arith.constant dense<[[8.0], [27.0]]> : vector<2x1xf32>
  %39 = math.cbrt %38 : vector<2x1xf32>
  vector.print %39 : vector<2x1xf32> // CHECK-NEXT: ( ( 2 ), ( 3 ) )
  %40 = arith.constant dense<27.0> : vector<40xf32>
  %41 = math.cbrt %40 : vector<40xf32>
  %42 = vector.reduction <add>, %41 : vector<40xf32> into f32
  vector.print %42 : f32 // CHECK-NEXT: 120
  return
}

func.func @integers() {
  %1 = arith.constant dense<[0, -128, -6]> : vector<3xi8>
  %2 = math.absi %1 : vector<3xi8>
  vector.print %2 : vector<3xi8> // CHECK-NEXT: ( 0, -128, 6 )
  %3 = math.ctlz %1 : vector<3xi8>
  vector.print %3 : vector<3xi8> // CHECK-NEXT: ( 8, 0, 0 )
  %4 = math.cttz %1 : vector<3xi8>
  vector.print %4 : vector<3xi8> // CHECK-NEXT: ( 8, 7, 1 )
  %5 = math.ctpop %1 : vector<3xi8>
  vector.print %5 : vector<3xi8> // CHECK-NEXT: ( 0, 1, 6 )
  %6 = arith.constant dense<[3, -1, 2, 0]> : vector<4xi32>
  %7 = arith.constant dense<[5, -3, -1, 0]> : vector<4xi32>
  %8 = math.ipowi %6, %7 : vector<4xi32>
  vector.print %8 : vector<4xi32> // CHECK-NEXT: ( 243, -1, 0, 1 )
  %9 = arith.constant 2 : index
  %10 = arith.constant 40 : index
  %11 = math.ipowi %9, %10 : index
  vector.print %11 : index // CHECK-NEXT: 1099511627776
  %12 = arith.constant 1 : i1
  %13 = math.ipowi %12, %12 : i1
  vector.print %13 : i1 // CHECK-NEXT: 1
  return
}

func.func @integer_powers_of_floats() {
  %1 = arith.constant 2.0 : f32
  %2 = arith.constant -140 : i32
  %3 = math.fpowi %1, %2 : f32, i32
  vector.print %3 : f32 // CHECK-NEXT: 7.17465e-43
  %4 = arith.constant -1.0 : f64
  %5 = arith.constant 4611686018427387905 : index
  %6 = math.fpowi %4, %5 : f64, index
  vector.print %6 : f64 // CHECK-NEXT: -1
  return
}

func.func @main() {
  call @each_real_function() : () -> ()
  call @rounding() : () -> ()
  call @classes() : () -> ()
  call @library_calls_on_each_type() : () -> ()
  call @integers() : () -> ()
  call @integer_powers_of_floats() : () -> ()
  return
}
