// Atomic accesses that are too wide or too little aligned for one plain instruction.
// RUN: rappel run %s --backend rappel --cpu x86-64 | FileCheck %s
// RUN: rappel run %s --backend rappel --cpu native | FileCheck %s

// CHECK: 5 0 5 1 -7 9 12 14

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%ld %d %ld %d %ld %ld %d %d\0A\00")

llvm.func @main() {
  %two = llvm.mlir.constant(2 : i32) : i32
  %twelve = llvm.mlir.constant(12 : i32) : i32
  %five = llvm.mlir.constant(5 : i128) : i128
  %other = llvm.mlir.constant(18446744073709551621 : i128) : i128
  %new = llvm.mlir.constant(-7 : i128) : i128
  %nine = llvm.mlir.constant(9 : i128) : i128
  %cell = llvm.alloca %two x i128 {alignment = 16} : (i32) -> !llvm.ptr
  llvm.store %five, %cell atomic seq_cst {alignment = 16} : i128, !llvm.ptr
  %missed = llvm.cmpxchg %cell, %other, %new seq_cst seq_cst {alignment = 16} : !llvm.ptr, i128
  %hit = llvm.cmpxchg %cell, %five, %new seq_cst seq_cst {alignment = 16} : !llvm.ptr, i128
  %swapped = llvm.atomicrmw xchg %cell, %nine seq_cst {alignment = 16} : !llvm.ptr, i128
  %loaded = llvm.load %cell atomic acquire {alignment = 16} : !llvm.ptr -> i128
  %odd = llvm.getelementptr %cell[17] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.store %twelve, %odd atomic release {alignment = 1} : i32, !llvm.ptr
  %before = llvm.atomicrmw add %odd, %two monotonic {alignment = 1} : !llvm.ptr, i32
  %after = llvm.load %odd atomic monotonic {alignment = 1} : !llvm.ptr -> i32

  %0 = llvm.extractvalue %missed[0] : !llvm.struct<(i128, i1)>
  %1 = llvm.extractvalue %missed[1] : !llvm.struct<(i128, i1)>
  %2 = llvm.extractvalue %hit[0] : !llvm.struct<(i128, i1)>
  %3 = llvm.extractvalue %hit[1] : !llvm.struct<(i128, i1)>
  %a = llvm.trunc %0 : i128 to i64
  %b = llvm.zext %1 : i1 to i32
  %c = llvm.trunc %2 : i128 to i64
  %d = llvm.zext %3 : i1 to i32
  %e = llvm.trunc %swapped : i128 to i64
  %f = llvm.trunc %loaded : i128 to i64
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %count = llvm.call @printf(%format, %a, %b, %c, %d, %e, %f, %before, %after) vararg(!llvm.func<i32 (ptr, ...)>)
    : (!llvm.ptr, i64, i32, i64, i32, i64, i64, i32, i32) -> i32
  llvm.return
}
