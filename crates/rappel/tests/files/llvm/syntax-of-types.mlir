// This file is printed as it is written, and comes back from the generic form.
// RUN: grep -v ^// %s > %t
// RUN: rappel opt %s | diff -B %t -
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | diff -B %t -

module {
  llvm.func @pointers(!llvm.ptr, !llvm.ptr<3>, vector<2x!llvm.ptr>, vector<[4]xf32>)
  llvm.func @aggregates(!llvm.array<2 x array<3 x ptr<1>>>, !llvm.struct<()>, !llvm.struct<packed (i8, struct<(f80)>)>)
  llvm.func @identified(!llvm.struct<"a b", (i32, struct<"inner", packed (i1)>)>, !llvm.struct<"hidden", opaque>)
  llvm.func @recursive(!llvm.struct<"self", (array<2 x struct<"self">>)>)
  llvm.func @targets(!llvm.target<"spirv.Image", i32, !llvm.ptr, 0, 7>, !llvm.x86_amx, !llvm.array<2 x !llvm.ppc_fp128>)
  llvm.func @abstract(!llvm.token, !llvm.label, !llvm.metadata) attributes {a.types = [!llvm.func<void ()>, !llvm.func<ptr (...)>, !llvm.func<i8 (i8, ...)>]}
  func.func private @foreign_inside(!llvm.array<2 x !llvm.struct<(index)>>)
}
