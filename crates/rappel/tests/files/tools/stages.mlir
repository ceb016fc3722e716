// REQUIRES: libLLVM
// RUN: rappel compile %s --mlir-print-ir-after-all -o %t.watched.ll 2>&1 | FileCheck %s
// RUN: rappel compile %s --mlir-print-ir-after-all -o %t.mlir 2>&1 | FileCheck %s
// CHECK: // -----// IR Dump After (parse) //----- //
// CHECK: func.func @f
// CHECK: memref.alloc
// CHECK: IR Dump After (prepare)
// CHECK: memref.alloc
// CHECK: IR Dump After (lower)
// CHECK: llvm.func @f
// CHECK: llvm.func @malloc
// RUN: rappel compile %s -o %t.ll && cmp %t.ll %t.watched.ll
// RUN: rappel compile %s --mlir-print-ir-after=lower -o %t.ll 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not=Dump
// ONE: IR Dump After (lower)
// RUN: not rappel compile %s --bare-pointers --mlir-print-ir-after=parse,lower 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAILED --implicit-check-not=Dump
// FAILED: IR Dump After (parse)
// FAILED: error:
// RUN: not rappel compile %s --mlir-print-ir-after=cse 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: parse, prepare, lower
// RUN: rappel compile %s --mlir-timing --backend llvm -o %t.o 2>&1 | FileCheck %s --check-prefix=TIMING
// TIMING: % parse
// TIMING: % verify
// TIMING: % lower
// TIMING: % export
// TIMING: % write
// TIMING: % llvm
// TIMING: 100.0% total

func.func @f(%n: index) -> memref<?xf32> {
  %m = memref.alloc(%n) : memref<?xf32>
  return %m : memref<?xf32>
}
