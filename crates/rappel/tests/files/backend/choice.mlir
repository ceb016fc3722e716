// Without libLLVM, `auto` takes Rappel's back end at any level, and says so once.
// RUN: RAPPEL_LIBLLVM=/dev/null rappel compile %s --backend auto -o %t.o 2>&1 | FileCheck %s --check-prefix QUIET --allow-empty
// RUN: RAPPEL_LIBLLVM=/dev/null rappel compile %s -O2 --split-input-file -o %t.o 2>&1 | FileCheck %s --check-prefixes NOTE,QUIET
// RUN: RAPPEL_LIBLLVM=/dev/null rappel compile %s --backend rappel -O2 --cpu znver3 -o %t.o 2>&1 | FileCheck %s --check-prefix QUIET --allow-empty
// RUN: RAPPEL_LIBLLVM=/dev/null not rappel compile %s --backend llvm -o %t.o 2>&1 | FileCheck %s --check-prefix NEEDED
// RUN: RAPPEL_LIBLLVM=/dev/null not rappel compile %s --target aarch64-linux-gnu -o %t.o 2>&1 | FileCheck %s --check-prefix NEEDED
// NOTE: note: there is no libLLVM 22
// QUIET-NOT: libLLVM
// NEEDED: error: this needs libLLVM 22

// RUN: not rappel compile %s --backend rappel --target aarch64-linux-gnu -o %t.o 2>&1 | FileCheck %s --check-prefix TARGET
// RUN: not rappel compile %s --backend rappel --target x86_64-linux-gnux32 -o %t.o 2>&1 | FileCheck %s --check-prefix TARGET
// RUN: not rappel compile %s --backend rappel --cpu z80 -o %t.o 2>&1 | FileCheck %s --check-prefix CPU
// RUN: not rappel compile %s --backend rappel -o %t.s 2>&1 | FileCheck %s --check-prefix KIND
// TARGET: error: Rappel's back end makes code for x86-64 Linux, not for
// CPU: error: Rappel's back end knows no processor `z80`
// KIND: error: Rappel's back end writes only object files

llvm.mlir.global @first(1 : i32) : i32

// -----

llvm.mlir.global @second(2 : i32) : i32
