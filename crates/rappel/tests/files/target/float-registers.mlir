// REQUIRES: libLLVM
// RUN: rappel compile %s --emit asm --target riscv64-linux-gnu | FileCheck %s --check-prefix=RISCV
// RUN: rappel compile %s --emit asm --target riscv32-linux-musl | FileCheck %s --check-prefix=RISCV
// RUN: rappel compile %s --emit asm --target riscv64-unknown-elf | FileCheck %s --check-prefix=SOFT
// RUN: rappel compile %s --emit asm --target arm-linux-gnueabihf | FileCheck %s --check-prefix=ARM
// RUN: rappel compile %s --emit asm --target armv7-linux-gnueabihf | FileCheck %s --check-prefix=ARM
// RUN: rappel compile %s --emit asm --target thumbv7em-none-eabihf | FileCheck %s --check-prefix=ARM
// RUN: rappel compile %s --emit asm --target loongarch64-linux-gnu | FileCheck %s --check-prefix=LOONG
// RUN: not rappel compile %s --emit asm --target s390x-linux-gnu --cpu native 2>&1 | FileCheck %s --check-prefix=NATIVE

// RISCV: fadd.s{{.*}}fa0, fa0, fa1
// SOFT: __addsf3
// ARM: vadd.f32{{.*}}s0, s0, s1
// LOONG: fadd.s{{.*}}$fa0, $fa0, $fa1
// NATIVE: this machine's processor is not one for s390x
func.func @add(%x: f32, %y: f32) -> f32 {
  %sum = arith.addf %x, %y : f32
  return %sum : f32
}
