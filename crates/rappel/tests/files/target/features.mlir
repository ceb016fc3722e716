// REQUIRES: libLLVM
// RUN: rappel compile %s --target aarch64-linux-gnu --march=x86-64 --mattr=avx2 --mattr +fma --emit asm | FileCheck %s --check-prefix=FUSED
// RUN: rappel compile %s --target x86_64-linux-gnu --cpu skylake --mattr -fma --emit asm | FileCheck %s --check-prefix=APART
// FUSED: vfmadd{{.*}}ymm
// APART: vmulps{{.*}}ymm

// RUN: rappel compile %s --target x86_64-linux-gnu --backend rappel --cpu x86-64-v3 --mattr=-avx -o %t.less.o
// RUN: rappel compile %s --target x86_64-linux-gnu --backend rappel --cpu x86-64-v2 -o %t.v2.o
// RUN: cmp %t.less.o %t.v2.o
// RUN: rappel compile %s --target x86_64-linux-gnu --backend rappel --mattr=+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,+movbe,+popcnt,+cx16 -o %t.more.o
// RUN: rappel compile %s --target x86_64-linux-gnu --backend rappel --cpu x86-64-v3 -o %t.v3.o
// RUN: cmp %t.more.o %t.v3.o
// RUN: not cmp %t.v2.o %t.v3.o

// RUN: not rappel compile %s --target x86_64-linux-gnu --backend rappel --mattr=-sse2 -o %t.o 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: does not take the feature `-sse2`
llvm.func @square_and_add(%p: !llvm.ptr) {
  %x = llvm.load %p : !llvm.ptr -> vector<8xf32>
  %y = llvm.intr.fmuladd(%x, %x, %x) : (vector<8xf32>, vector<8xf32>, vector<8xf32>) -> vector<8xf32>
  llvm.store %y, %p : vector<8xf32>, !llvm.ptr
  llvm.return
}
