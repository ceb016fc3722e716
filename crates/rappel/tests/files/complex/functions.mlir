// RUN: rappel run %s | FileCheck %s --match-full-lines
// Each op of `complex` gives its function's value.

func.func @show_f32(%z: complex<f32>) {
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %parts = vector.from_elements %re, %im : vector<2xf32>
  vector.print %parts : vector<2xf32>
  return
}

func.func @each_function() {
  %1 = complex.constant [-1.5 : f32, 0.75 : f32] : complex<f32>
  %2 = complex.conj %1 : complex<f32>
  call @show_f32(%2) : (complex<f32>) -> () // CHECK: ( -1.5, -0.75 )
  %3 = complex.neg %1 : complex<f32>
  call @show_f32(%3) : (complex<f32>) -> () // CHECK-NEXT: ( 1.5, -0.75 )
  %4 = complex.expm1 %1 : complex<f32>
  call @show_f32(%4) : (complex<f32>) -> () // CHECK-NEXT: ( -0.836738, 0.152094 )
  %5 = complex.log1p %1 : complex<f32>
  call @show_f32(%5) : (complex<f32>) -> () // CHECK-NEXT: ( -0.10382, 2.1588 )
  %6 = complex.rsqrt %1 : complex<f32>
  call @show_f32(%6) : (complex<f32>) -> () // CHECK-NEXT: ( 0.177414, -0.751538 )
  %7 = complex.sign %1 : complex<f32>
  call @show_f32(%7) : (complex<f32>) -> () // CHECK-NEXT: ( -0.894427, 0.447214 )
  %8 = complex.cos %1 : complex<f32>
  call @show_f32(%8) : (complex<f32>) -> () // CHECK-NEXT: ( 0.0915823, 0.820257 )
  %9 = complex.exp %1 : complex<f32>
  call @show_f32(%9) : (complex<f32>) -> () // CHECK-NEXT: ( 0.163262, 0.152094 )
  %10 = complex.log %1 : complex<f32>
  call @show_f32(%10) : (complex<f32>) -> () // CHECK-NEXT: ( 0.517037, 2.67795 )
  %11 = complex.sin %1 : complex<f32>
  call @show_f32(%11) : (complex<f32>) -> () // CHECK-NEXT: ( -1.29144, 0.0581684 )
  %12 = complex.sqrt %1 : complex<f32>
  call @show_f32(%12) : (complex<f32>) -> () // CHECK-NEXT: ( 0.297532, 1.26037 )
  %13 = complex.tan %1 : complex<f32>
  call @show_f32(%13) : (complex<f32>) -> () // CHECK-NEXT: ( -0.103581, 1.56287 )
  %14 = complex.tanh %1 : complex<f32>
  call @show_f32(%14) : (complex<f32>) -> () // CHECK-NEXT: ( -0.988112, 0.0983878 )
  %15 = complex.constant [0.5 : f32, 2.0 : f32] : complex<f32>
  %16 = complex.add %1, %15 : complex<f32>
  call @show_f32(%16) : (complex<f32>) -> () // CHECK-NEXT: ( -1, 2.75 )
  %17 = complex.sub %1, %15 : complex<f32>
  call @show_f32(%17) : (complex<f32>) -> () // CHECK-NEXT: ( -2, -1.25 )
  %18 = complex.mul %1, %15 : complex<f32>
  call @show_f32(%18) : (complex<f32>) -> () // CHECK-NEXT: ( -2.25, -2.625 )
  %19 = complex.div %1, %15 : complex<f32>
  call @show_f32(%19) : (complex<f32>) -> () // CHECK-NEXT: ( 0.176471, 0.794118 )
  %20 = complex.pow %1, %15 : complex<f32>
  call @show_f32(%20) : (complex<f32>) -> () // CHECK-NEXT: ( -0.00439462, 0.00424895 )
  %21 = complex.atan2 %1, %15 : complex<f32>
  call @show_f32(%21) : (complex<f32>) -> () // CHECK-NEXT: ( -2.73826, 0.947181 )
  %22 = arith.constant -3 : i32
  %23 = complex.powi %1, %22 : complex<f32>, i32
  call @show_f32(%23) : (complex<f32>) -> () // CHECK-NEXT: ( -0.0379259, -0.208593 )
  %24 = complex.abs %1 : complex<f32>
  vector.print %24 : f32 // CHECK-NEXT: 1.67705
  %25 = complex.angle %1 : complex<f32>
  vector.print %25 : f32 // CHECK-NEXT: 2.67795
  %26 = complex.eq %1, %1 : complex<f32>
  vector.print %26 : i1 // CHECK-NEXT: 1
  %27 = complex.neq %1, %1 : complex<f32>
  vector.print %27 : i1 // CHECK-NEXT: 0
  return
}

func.func @parts_and_bits() {
  %1 = arith.constant 1.0 : f32
  %2 = arith.constant 0.0 : f32
  %3 = complex.create %1, %2 : complex<f32>
  %4 = complex.bitcast %3 : complex<f32> to i64
  vector.print %4 : i64 // CHECK-NEXT: 1065353216
  %5 = complex.bitcast %4 : i64 to complex<f32>
  call @show_f32(%5) : (complex<f32>) -> () // CHECK-NEXT: ( 1, 0 )
  return
}

func.func @main() {
  call @each_function() : () -> ()
  call @parts_and_bits() : () -> ()
  return
}
