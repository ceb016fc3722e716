// RUN: rappel run %s | FileCheck %s --match-full-lines
// Nothing overflows, underflows or cancels on the way to a result that the type can hold.

func.func @show_f64(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  %parts = vector.from_elements %re, %im : vector<2xf64>
  vector.print %parts : vector<2xf64>
  return
}

func.func @huge_and_tiny_parts() {
  %1 = complex.constant [1.0e+308 : f64, 1.0e+308 : f64] : complex<f64>
  %2 = complex.constant [1.0e+308 : f64, -1.0e+308 : f64] : complex<f64>
  %3 = complex.div %1, %2 : complex<f64>
  call @show_f64(%3) : (complex<f64>) -> () // CHECK: ( 0, 1 )
  %4 = complex.constant [1.0e+300 : f64, 0.0 : f64] : complex<f64>
  %5 = complex.constant [1.0e+200 : f64, 1.0e-200 : f64] : complex<f64>
  %6 = complex.div %4, %5 : complex<f64>
  call @show_f64(%6) : (complex<f64>) -> () // CHECK-NEXT: ( 1e+100, -1e-300 )
  %7 = complex.constant [1.7e+308 : f64, 1.7e+308 : f64] : complex<f64>
  %8 = complex.sqrt %7 : complex<f64>
  call @show_f64(%8) : (complex<f64>) -> () // CHECK-NEXT: ( 1.43251e+154, 5.93365e+153 )
  %9 = complex.log %7 : complex<f64>
  call @show_f64(%9) : (complex<f64>) -> () // CHECK-NEXT: ( 710.073, 0.785398 )
  %10 = complex.sign %7 : complex<f64>
  call @show_f64(%10) : (complex<f64>) -> () // CHECK-NEXT: ( 0.707107, 0.707107 )
  %11 = complex.constant [710.0 : f64, 0.8 : f64] : complex<f64>
  %12 = complex.exp %11 : complex<f64>
  call @show_f64(%12) : (complex<f64>) -> () // CHECK-NEXT: ( 1.55644e+308, 1.60257e+308 )
  %13 = complex.constant [0.8 : f64, 710.6 : f64] : complex<f64>
  %14 = complex.sin %13 : complex<f64>
  call @show_f64(%14) : (complex<f64>) -> () // CHECK-NEXT: ( 1.46004e+308, 1.41801e+308 )
  %15 = complex.constant [300.0 : f64, 1.0 : f64] : complex<f64>
  %16 = complex.tanh %15 : complex<f64>
  call @show_f64(%16) : (complex<f64>) -> () // CHECK-NEXT: ( 1, 4.82e-261 )
  %17 = complex.constant [1.0e+200 : f64, 0.0 : f64] : complex<f64>
  %18 = complex.atan2 %17, %17 : complex<f64>
  call @show_f64(%18) : (complex<f64>) -> () // CHECK-NEXT: ( 0.785398, 0 )
  return
}

func.func @no_cancellation() {
  %1 = complex.constant [1.0 : f64, 1.0e-10 : f64] : complex<f64>
  %2 = complex.log %1 : complex<f64>
  call @show_f64(%2) : (complex<f64>) -> () // CHECK-NEXT: ( 5e-21, 1e-10 )
  %3 = complex.constant [1.0e-20 : f64, 1.0e-10 : f64] : complex<f64>
  %4 = complex.log1p %3 : complex<f64>
  call @show_f64(%4) : (complex<f64>) -> () // CHECK-NEXT: ( 1.5e-20, 1e-10 )
  %5 = complex.expm1 %3 : complex<f64>
  call @show_f64(%5) : (complex<f64>) -> () // CHECK-NEXT: ( 5e-21, 1e-10 )
  %6 = complex.constant [0.0 : f64, 1.0e-20 : f64] : complex<f64>
  %7 = complex.sin %6 : complex<f64>
  call @show_f64(%7) : (complex<f64>) -> () // CHECK-NEXT: ( 0, 1e-20 )
  %8 = complex.constant [-4.0 : f64, 1.0e-20 : f64] : complex<f64>
  %9 = complex.sqrt %8 : complex<f64>
  call @show_f64(%9) : (complex<f64>) -> () // CHECK-NEXT: ( 2.5e-21, 2 )
  %10 = complex.constant [1.0e-50 : f64, 0.0 : f64] : complex<f64>
  %11 = complex.constant [1.0 : f64, 2.0 : f64] : complex<f64>
  %12 = complex.atan2 %10, %11 : complex<f64>
  call @show_f64(%12) : (complex<f64>) -> () // CHECK-NEXT: ( 2e-51, -4e-51 )
  return
}

func.func @cuts_zeros_and_infinities() {
  %1 = complex.constant [-4.0 : f64, -0.0 : f64] : complex<f64>
  %2 = complex.sqrt %1 : complex<f64>
  call @show_f64(%2) : (complex<f64>) -> () // CHECK-NEXT: ( 0, -2 )
  %3 = complex.constant [1.0 : f64, -1.0 : f64] : complex<f64>
  %4 = complex.constant [0.0 : f64, 0.0 : f64] : complex<f64>
  %5 = complex.div %3, %4 : complex<f64>
  call @show_f64(%5) : (complex<f64>) -> () // CHECK-NEXT: ( inf, -inf )
  %6 = complex.constant [1.0 : f64, 2.0 : f64] : complex<f64>
  %7 = complex.constant [0x7FF0000000000000 : f64, 0x7FF0000000000000 : f64] : complex<f64>
  %8 = complex.div %6, %7 : complex<f64>
  call @show_f64(%8) : (complex<f64>) -> () // CHECK-NEXT: ( 0, 0 )
  %9 = complex.constant [0x7FF0000000000000 : f64, 0.0 : f64] : complex<f64>
  %10 = complex.exp %9 : complex<f64>
  call @show_f64(%10) : (complex<f64>) -> () // CHECK-NEXT: ( inf, 0 )
  %11 = complex.pow %4, %4 : complex<f64>
  call @show_f64(%11) : (complex<f64>) -> () // CHECK-NEXT: ( 1, 0 )
  %12 = complex.constant [2.0 : f64, 1.0 : f64] : complex<f64>
  %13 = complex.pow %4, %12 : complex<f64>
  call @show_f64(%13) : (complex<f64>) -> () // CHECK-NEXT: ( 0, 0 )
  return
}

func.func @main() {
  call @huge_and_tiny_parts() : () -> ()
  call @no_cancellation() : () -> ()
  call @cuts_zeros_and_infinities() : () -> ()
  return
}
