// RUN: rappel run %s | FileCheck %s --match-full-lines
// Lanes that are masked off take no part in any kind of reduction.

func.func @main() {
  %first_two = vector.constant_mask [2] : vector<3xi1>
  %none = vector.constant_mask [0] : vector<3xi1>
  %i = arith.constant dense<[-6, 3, 100]> : vector<3xi8>
  %1 = vector.mask %first_two { vector.reduction <add>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK: -3
  vector.print %1 : i8
  %2 = vector.mask %first_two { vector.reduction <mul>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: -18
  vector.print %2 : i8
  %3 = vector.mask %first_two { vector.reduction <minui>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: 3
  vector.print %3 : i8
  %4 = vector.mask %first_two { vector.reduction <minsi>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: -6
  vector.print %4 : i8
  %5 = vector.mask %first_two { vector.reduction <maxui>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: -6
  vector.print %5 : i8
  %6 = vector.mask %first_two { vector.reduction <maxsi>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: 3
  vector.print %6 : i8
  %7 = vector.mask %first_two { vector.reduction <xor>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: -7
  vector.print %7 : i8
  %8 = vector.mask %first_two { vector.reduction <and>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: 2
  vector.print %8 : i8
  %9 = vector.mask %first_two { vector.reduction <or>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: -5
  vector.print %9 : i8
  %10 = vector.mask %none { vector.reduction <minsi>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: 127
  vector.print %10 : i8
  %11 = vector.mask %none { vector.reduction <maxsi>, %i : vector<3xi8> into i8 } : vector<3xi1> -> i8
  // CHECK-NEXT: -128
  vector.print %11 : i8

  %f = arith.constant dense<[0xFF800000, 0xFF800000, 0x7FC00000]> : vector<3xf32>
  %two = arith.constant 2.0 : f32
  %12 = vector.mask %first_two { vector.reduction <add>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: -inf
  vector.print %12 : f32
  %13 = vector.mask %first_two { vector.reduction <mul>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: inf
  vector.print %13 : f32
  %14 = vector.mask %first_two { vector.reduction <minnumf>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: -inf
  vector.print %14 : f32
  %15 = vector.mask %first_two { vector.reduction <maxnumf>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: -inf
  vector.print %15 : f32
  %16 = vector.mask %first_two { vector.reduction <minimumf>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: -inf
  vector.print %16 : f32
  %17 = vector.mask %first_two { vector.reduction <maximumf>, %f : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: -inf
  vector.print %17 : f32
  %18 = vector.mask %none { vector.reduction <maxnumf>, %f, %two : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: 2
  vector.print %18 : f32
  %19 = vector.reduction <minnumf>, %f : vector<3xf32> into f32
  // CHECK-NEXT: -inf
  vector.print %19 : f32
  %20 = vector.reduction <maximumf>, %f, %two : vector<3xf32> into f32
  // CHECK-NEXT: {{-?}}nan
  vector.print %20 : f32

  %zeros = arith.constant dense<-0.0> : vector<3xf32>
  %21 = vector.reduction <add>, %zeros : vector<3xf32> into f32
  // CHECK-NEXT: -0
  vector.print %21 : f32
  %22 = vector.mask %first_two { vector.reduction <add>, %zeros : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: -0
  vector.print %22 : f32
  %23 = vector.mask %none { vector.reduction <add>, %zeros : vector<3xf32> into f32 } : vector<3xi1> -> f32
  // CHECK-NEXT: 0
  vector.print %23 : f32

  %small = arith.constant dense<[-1.5, -4.0, 8.0]> : vector<3xf8E4M3FN>
  %24 = vector.mask %first_two { vector.reduction <add>, %small : vector<3xf8E4M3FN> into f8E4M3FN } : vector<3xi1> -> f8E4M3FN
  // CHECK-NEXT: -5.5
  vector.print %24 : f8E4M3FN
  %25 = vector.mask %first_two { vector.reduction <maximumf>, %small : vector<3xf8E4M3FN> into f8E4M3FN } : vector<3xi1> -> f8E4M3FN
  // CHECK-NEXT: -1.5
  vector.print %25 : f8E4M3FN
  return
}
