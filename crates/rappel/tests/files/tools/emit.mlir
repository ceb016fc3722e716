// REQUIRES: libLLVM
// RUN: rappel compile %s --emit mlir --data-layout p:32:32 | FileCheck %s --check-prefix=MLIR
// RUN: rappel compile %s -o %t.mlir && rappel translate --mlir-to-llvmir %t.mlir | FileCheck %s --check-prefix=PLAIN
// RUN: rappel compile %s -O1 | FileCheck %s --check-prefix=OPTIMIZED
// RUN: rappel compile %s -o %t.bc && FileCheck %s --check-prefix=BITCODE < %t.bc
// RUN: rappel compile %s --target i686-linux-gnu | FileCheck %s --check-prefix=I686
// RUN: rappel compile %s --target i686-linux-gnu -o %t.o && FileCheck %s --check-prefix=OBJECT < %t.o
// RUN: rappel compile %s --target aarch64-linux-gnu --emit obj | FileCheck %s --check-prefix=OBJECT
// RUN: rappel compile %s --target aarch64-linux-gnu -O2 -o %t.s && FileCheck %s --check-prefix=ARM < %t.s
// RUN: rappel compile %s --target x86_64-linux-gnu --cpu skylake | FileCheck %s --check-prefix=CPU
// RUN: rappel compile %s --cpu native | FileCheck %s --check-prefix=NATIVE

// MLIR: llvm.data_layout = "p:32:32"
// MLIR: llvm.func @same(%{{.*}}: i32, %{{.*}}: i32) -> i32
// PLAIN: define i64 @same(
// PLAIN: sub i64
// OPTIMIZED: @same(
// OPTIMIZED-NEXT: ret i64
// BITCODE: {{^BC}}
// I686: target triple = "i686-unknown-linux-gnu"
// I686: define i32 @same(i32
// OBJECT: ELF
// ARM: same:
// ARM: ret
// CPU: "target-cpu"="skylake"
// NATIVE: "target-features"=
func.func @same(%a: index, %b: index) -> index {
  %sum = arith.addi %a, %b : index
  %difference = arith.subi %sum, %b : index
  return %difference : index
}
