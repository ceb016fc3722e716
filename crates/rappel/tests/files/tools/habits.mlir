// RUN: rappel opt %s -mlir-print-op-generic=true -mlir-disable-threading --o=%t && FileCheck %s --check-prefix=GENERIC < %t
// GENERIC: "func.func"
// RUN: rappel opt --mlir-print-op-generic=0 --mlir-print-local-scope -mlir-elide-elementsattrs-if-larger=2 < %s | FileCheck %s
// CHECK: memref<2xf32, affine_map<(d0) -> (d0 + 1)>>
// CHECK: dense_resource<__elided__>
// RUN: rappel opt %s --cse --convert-arith-to-llvm --convert-func-to-llvm --mlir-print-ir-before-all \
// RUN:   --mlir-print-ir-after-all --mlir-timing -o %t 2>&1 | FileCheck %s --check-prefix=WATCH
// WATCH: IR Dump Before (cse)
// WATCH: IR Dump After (cse)
// WATCH: IR Dump Before (convert-func-to-llvm)
// WATCH: func.func @f
// WATCH: IR Dump After (convert-func-to-llvm)
// WATCH: llvm.func @f
// WATCH: % parse and verify
// WATCH: % cse
// RUN: rappel opt %s --cse --verify-each=false --mlir-timing -o %t 2>&1 | FileCheck %s --check-prefix=UNVERIFIED
// UNVERIFIED: % cse
// UNVERIFIED-NEXT: % print
// UNVERIFIED-NEXT: 100.0% total
// RUN: rappel opt %s --cse --symbol-dce --verify-each --mlir-timing -o %t 2>&1 | FileCheck %s --check-prefix=EACH
// EACH: % cse
// EACH-NEXT: % verify
// EACH-NEXT: % symbol-dce
// EACH-NEXT: % verify
// RUN: rappel opt --show-dialects | FileCheck %s --check-prefix=DIALECTS
// DIALECTS: Available Dialects: affine,arith,{{.*}}builtin,cf,
// RUN: rappel ops arith.addi | FileCheck %s --check-prefix=OP
// OP: ### arith.addi
// OP: - operands: `lhs` (
// RUN: not rappel ops memref.lod 2>&1 | FileCheck %s --check-prefix=NO-OP
// NO-OP: did you mean `memref.load`?
// RUN: not rappel ops addi 2>&1 | FileCheck %s --check-prefix=BARE-OP
// BARE-OP: did you mean `arith.addi`?
// RUN: rappel completions bash | FileCheck %s --check-prefix=COMPLETIONS
// COMPLETIONS: --convert-to-llvm

func.func @f(%m: memref<2xf32, affine_map<(d0) -> (d0 + 1)>>) -> vector<3xi8> {
  %v = arith.constant dense<[1, 2, 3]> : vector<3xi8>
  return %v : vector<3xi8>
}
