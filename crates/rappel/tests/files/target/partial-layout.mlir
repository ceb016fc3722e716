// RUN: rappel compile %s --split-input-file | FileCheck %s

// What the module's entries leave open is the target's, and the IR says so.
// CHECK: target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128-i16:32"
// CHECK: load i64, ptr %0, align 8
module attributes {llvm.target_triple = "riscv64", dlti.dl_spec = #dlti.dl_spec<i16 = dense<32> : vector<2xi64>>} {
  llvm.func @read(%p: !llvm.ptr) -> i64 {
    %x = llvm.load %p : !llvm.ptr -> i64
    llvm.return %x : i64
  }
}

// -----

// CHECK: target triple = "wasm32-unknown-unknown"
module attributes {llvm.target = #llvm.target<triple = "wasm32-unknown-unknown", chip = "generic">} {}
