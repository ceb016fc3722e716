// RUN: rappel compile %s -O2 -o %t.o && rappel compile %s -o %t.h
// RUN: cc -O2 -Wall -Wextra -Werror -include %t.h %S/header-abi.c %t.o -o %t && %t | FileCheck %s
// RUN: rappel compile %s --emit c-header --target x86_64-linux-gnu | FileCheck %s --check-prefix=X86
// RUN: rappel compile %s --emit c-header --target armv7-linux-gnueabihf | FileCheck %s --check-prefix=ARM
// RUN: rappel compile %s --emit c-header --target aarch64-linux-gnu | FileCheck %s --check-prefix=ARM64

// CHECK: by the header 0 1, as a bool 0
// ARM: bool is_odd(int32_t arg0);
func.func @is_odd(%n: i32) -> i1 {
  %bit = arith.trunci %n : i32 to i1
  return %bit : i1
}

// X86: float real_part(float arg0, double arg1, float arg2_re, float arg2_im);
// ARM: float real_part(float arg0, double arg1, complex_float_ arg2);
func.func @real_part(%a: f32, %b: f64, %z: complex<f32>) -> f32 {
  %re = complex.re %z : complex<f32>
  return %re : f32
}

// ARM: void complex_float(void);
func.func @complex_float() { return }

// X86: void takes_byte(uint8_t arg0);
// ARM64: // @takes_byte is left out: C does not extend
func.func @takes_byte(%n: i8 {llvm.zeroext}) { return }

// X86: bool _mlir_ciface_ask(void);
func.func private @ask() -> i1 attributes {llvm.emit_c_interface}

// X86: // @hidden is left out
func.func @hidden() attributes {llvm.linkage = #llvm.linkage<internal>} { return }

// X86: // @int8_t is left out
func.func @int8_t() { return }
