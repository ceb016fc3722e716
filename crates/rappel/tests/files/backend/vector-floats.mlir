// Rounding, minima and maxima of whole vectors are right at ties, zeros, NaNs and large numbers.
// RUN: rappel run %s --backend rappel --cpu x86-64 | FileCheck %s
// RUN: rappel run %s --backend rappel --cpu native | FileCheck %s

!v = vector<8xf32>

func.func @each(%a: !v, %large: vector<2xf64>) {
  // CHECK: ( -0, 0, -1, 0, 2, -2, 3e+09, nan )
  %0 = math.floor %a : !v
  vector.print %0 : !v
  // CHECK-NEXT: ( -0, 0, -0, 1, 3, -1, 3e+09, nan )
  %1 = math.ceil %a : !v
  vector.print %1 : !v
  // CHECK-NEXT: ( -0, 0, -0, 0, 2, -1, 3e+09, nan )
  %2 = math.trunc %a : !v
  vector.print %2 : !v
  // CHECK-NEXT: ( -0, 0, -1, 0, 2, -2, 3e+09, nan )
  %3 = math.roundeven %a : !v
  vector.print %3 : !v
  // CHECK-NEXT: ( -0, 0, -1, 1, 3, -2, 3e+09, nan )
  %4 = math.round %a : !v
  vector.print %4 : !v
  // CHECK-NEXT: ( 4503599627370497, 4503599627370495 )
  %5 = math.floor %large : vector<2xf64>
  %6 = arith.fptosi %5 : vector<2xf64> to vector<2xi64>
  vector.print %6 : vector<2xi64>

  %zero = arith.constant dense<0.0> : !v
  %negative_zero = arith.constant dense<-0.0> : !v
  // CHECK-NEXT: ( 0, 0, 0, 0.5, 2.5, 0, 3e+09, nan )
  %7 = arith.maximumf %a, %zero : !v
  vector.print %7 : !v
  // CHECK-NEXT: ( -0, 0, -0, 0.5, 2.5, -0, 3e+09, nan )
  %8 = arith.maximumf %negative_zero, %a : !v
  vector.print %8 : !v
  // CHECK-NEXT: ( -0, 0, -0.75, 0, 0, -1.5, 0, nan )
  %9 = arith.minimumf %a, %zero : !v
  vector.print %9 : !v
  // CHECK-NEXT: ( -0, -0, -0.75, -0, -0, -1.5, -0, {{-?}}nan )
  %10 = arith.minimumf %a, %negative_zero : !v
  vector.print %10 : !v
  // CHECK-NEXT: ( 1, 1, 1, 1, 2.5, 1, 3e+09, 1 )
  %one = arith.constant dense<1.0> : !v
  %11 = arith.maxnumf %a, %one : !v
  vector.print %11 : !v
  // CHECK-NEXT: 5.75
  %finite = vector.shuffle %a, %one [2, 3, 4, 5, 8, 8, 8, 8] : !v, !v
  %start = arith.constant 1.0 : f32
  %12 = vector.reduction <add>, %finite, %start fastmath<reassoc> : !v into f32
  vector.print %12 : f32
  return
}

func.func @main() {
  %a = arith.constant dense<[-0.0, 0.0, -0.75, 0.5, 2.5, -1.5, 3.0e9, 0x7FC00000]> : !v
  %large = arith.constant dense<[4503599627370497.0, 4503599627370495.5]> : vector<2xf64>
  call @each(%a, %large) : (!v, vector<2xf64>) -> ()
  return
}
