// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK: target datalayout = "e-p:32:32-i64:64"
// CHECK: target triple = "riscv32"
// CHECK: %"a b" = type <{ i8, %hidden }>
// CHECK: %hidden = type opaque
// CHECK: module asm "nop"
module attributes {llvm.data_layout = "e-p:32:32-i64:64", llvm.target_triple = "riscv32", llvm.module_asm = ["nop"]} {
  // CHECK: $group = comdat largest
  llvm.comdat @comdats { llvm.comdat_selector @group largest }
  // CHECK: @"1st \22name\22" = weak_odr hidden thread_local addrspace(1) constant i8 1, section "s", comdat($group), align 4
  llvm.mlir.global weak_odr hidden thread_local constant @"1st \22name\22"(1 : i8) comdat(@comdats::@group)
    {addr_space = 1 : i32, section = "s", alignment = 4} : i8
  // CHECK: @declared = external global %"a b"
  llvm.mlir.global external @declared() : !llvm.struct<"a b", packed (i8, struct<"hidden", opaque>)>
  // CHECK: @unset = internal global i64 undef
  llvm.mlir.global internal @unset() : i64
  // CHECK: @upper = alias i32, getelementptr (i32, ptr @unset, i32 1)
  llvm.mlir.alias external @upper : i32 {
    %whole = llvm.mlir.addressof @unset : !llvm.ptr
    %part = llvm.getelementptr %whole[1] : (!llvm.ptr) -> !llvm.ptr, i32
    llvm.return %part : !llvm.ptr
  }
  // CHECK: @best = ifunc void (), ptr @pick
  llvm.mlir.ifunc external @best : !llvm.func<void ()>, !llvm.ptr @pick
  // CHECK: load ptr, ptr @unset, align 4
  // CHECK: load i64, ptr @unset, align 8
  llvm.func @pick() -> !llvm.ptr {
    %p = llvm.mlir.addressof @unset : !llvm.ptr
    %0 = llvm.load %p : !llvm.ptr -> !llvm.ptr
    %1 = llvm.load %p : !llvm.ptr -> i64
    llvm.return %0 : !llvm.ptr
  }
  // CHECK-NOT: @left_out
  module { llvm.func @left_out() }
  // CHECK: @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
  // CHECK-SAME: { i32 9, ptr @pick, ptr null }, { i32, ptr, ptr } { i32 1, ptr @pick, ptr @declared }
  llvm.mlir.global_ctors ctors = [@pick], priorities = [9 : i32], data = [@unset]
  llvm.mlir.global_ctors ctors = [@pick], priorities = [1 : i32], data = [@declared]
  // CHECK: @llvm.global_dtors = appending global [0 x { i32, ptr, ptr }] zeroinitializer
  llvm.mlir.global_dtors dtors = [], priorities = [], data = []
}
