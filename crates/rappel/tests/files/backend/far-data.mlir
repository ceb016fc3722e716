// A variable of gigabytes puts no other out of the code's reach.
// RUN: rappel compile %s --backend rappel -o %t.o && cc %t.o -o %t
// RUN: rappel run %s --backend rappel

!huge = !llvm.array<3000000000 x i8>
llvm.mlir.global internal @huge() : !huge {
  %zero = llvm.mlir.zero : !huge
  llvm.return %zero : !huge
}
llvm.mlir.global internal @later() : !llvm.array<100000 x i8>
llvm.mlir.global internal @small(0 : i32) : i32

llvm.func @main() -> i32 {
  %later = llvm.mlir.addressof @later : !llvm.ptr
  %small = llvm.mlir.addressof @small : !llvm.ptr
  %zero = llvm.load %small : !llvm.ptr -> i32
  llvm.store %zero, %later : i32, !llvm.ptr
  %status = llvm.load %later : !llvm.ptr -> i32
  llvm.return %status : i32
}
