// As in MLIR, the module op is all that is printed.
// RUN: rappel opt %s --mlir-print-local-scope | FileCheck %s --implicit-check-not=dialect_resources
// RUN: rappel opt %s --mlir-print-local-scope | tail -n 1 | FileCheck %s --check-prefix=LAST
// CHECK: dense_resource<weights>
// LAST: }
memref.global @g : memref<2xi8> = dense_resource<weights>

{-# dialect_resources: { builtin: { weights: "0x010000000102" } } #-}
