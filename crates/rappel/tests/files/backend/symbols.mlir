// An alias has the size of all that is left of its target, whatever its type. Ifuncs come after the other symbols.
// RUN: rappel compile %s --backend rappel -o %t.o && readelf -sW %t.o | FileCheck %s

// CHECK: 1 FUNC {{.*}} empty
// CHECK: 1 FUNC {{.*}} same
// CHECK: 100 OBJECT {{.*}} table
// CHECK: 60 OBJECT {{.*}} rest
// CHECK: FUNC {{.*}} choose
// CHECK: IFUNC {{.*}} chosen

llvm.mlir.ifunc external @chosen : !llvm.func<void ()>, !llvm.ptr @choose
llvm.func @empty() {
  llvm.return
}
llvm.mlir.alias external @same : !llvm.ptr {
  %address = llvm.mlir.addressof @empty : !llvm.ptr
  llvm.return %address : !llvm.ptr
}
llvm.mlir.global @table(dense<1> : tensor<100xi8>) : !llvm.array<100 x i8>
llvm.mlir.alias external @rest : i8 {
  %start = llvm.mlir.addressof @table : !llvm.ptr
  %address = llvm.getelementptr %start[40] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %address : !llvm.ptr
}
llvm.func @choose() -> !llvm.ptr {
  %address = llvm.mlir.addressof @empty : !llvm.ptr
  llvm.return %address : !llvm.ptr
}
