// REQUIRES: libLLVM
// RUN: rappel compile %s | FileCheck %s
// RUN: rappel compile %s --emit bc -o %t.bc

!a = !llvm.struct<(i64, i64, i64, i64, i64, i64, i64, i64)>
!b = !llvm.struct<(!a, !a, !a, !a, !a, !a, !a, !a)>
!c = !llvm.struct<(!b, !b, !b, !b, !b, !b, !b, !b)>
!long = !llvm.struct<(!c, !c, !c, !c, !c, !c, !c, !c)>

// CHECK: %literal.[[NAME:[0-9A-F]+]] = type { {
// CHECK: getelementptr %literal.[[NAME]], ptr %0
llvm.func @long_type(%p: !llvm.ptr) -> !llvm.ptr {
  %field = llvm.getelementptr %p[0, 7] : (!llvm.ptr) -> !llvm.ptr, !long
  llvm.return %field : !llvm.ptr
}

// CHECK: %[[VECTOR:.*]] = bitcast <3 x i1024> <i1024 1,
// CHECK: %[[ARRAY:.*]] = select i1 true, [99 x i32] [i32 7,
// CHECK: store <3 x i1024> %[[VECTOR]],
// CHECK: store [99 x i32] %[[ARRAY]],
llvm.func @long_constants(%p: !llvm.ptr) {
  %vector = llvm.mlir.constant(dense<[1, 2, 3]> : vector<3xi1024>) : vector<3xi1024>
  %array = llvm.mlir.constant(dense<7> : tensor<99xi32>) : !llvm.array<99 x i32>
  llvm.store %vector, %p : vector<3xi1024>, !llvm.ptr
  llvm.store %array, %p : !llvm.array<99 x i32>, !llvm.ptr
  llvm.return
}

#very_long = dense<[1, 2, 3, 4, 5]> : vector<5xi8192>

// CHECK: load <5 x i8192>, ptr @rappel.constant.[[POOLED:[0-9A-F]+]], align 16
llvm.func @very_long() -> vector<5xi8192> {
  %vector = llvm.mlir.constant(#very_long) : vector<5xi8192>
  llvm.return %vector : vector<5xi8192>
}

// CHECK: load <5 x i8192>, ptr @rappel.constant.[[POOLED]], align 16
// CHECK: @rappel.constant.[[POOLED]] = private unnamed_addr constant [8192 x i8] c"\01\00
llvm.func @again() -> vector<5xi8192> {
  %vector = llvm.mlir.constant(#very_long) : vector<5xi8192>
  llvm.return %vector : vector<5xi8192>
}
