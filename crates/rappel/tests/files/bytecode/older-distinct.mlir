// MLIR 21 wrote older-distinct.mlirbc from this file. It spells each of these groups as `distinct[0]`.
// RUN: rappel opt %S/older-distinct.mlirbc | FileCheck %s

// CHECK: #access_group = #llvm.access_group<id = distinct[0]<>>
// CHECK: #access_group1 = #llvm.access_group<id = distinct[1]<>>
// CHECK: #di_file = #llvm.di_file<"distinct[0]" in "">
// CHECK: access_groups = [#access_group, #access_group1]
llvm.func @f(%p: !llvm.ptr) {
  %x = llvm.load %p {
    access_groups = [#llvm.access_group<id = distinct[0]<>>, #llvm.access_group<id = distinct[1]<>>],
    my.note = #llvm.di_file<"distinct[0]" in "">
  } : !llvm.ptr -> i32
  llvm.return
}
