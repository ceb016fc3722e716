// RUN: rappel opt %s | FileCheck %s

// CHECK: dense<0> : tensor<2xi0>
module attributes {test.zeros = dense<"0x0102"> : tensor<2xi0>} {}
