// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// The brace that opens the resources does not start an initializer region.
// CHECK: @last = global [2 x i8] c"hi"
llvm.mlir.global @last(dense_resource<text> : tensor<2xi8>) : !llvm.array<2 x i8>
{-# dialect_resources: { builtin: { text: "0x010000006869" } } #-}
