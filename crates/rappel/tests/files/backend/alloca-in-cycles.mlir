// An `alloca` that runs twice gives two places, even in a cycle that has two ways in.
// RUN: rappel run %s --backend rappel | FileCheck %s

// CHECK: 0

llvm.func @printI64(i64)

llvm.func @repeats_its_place(%enters_late: i1) -> i1 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.cond_br %enters_late, ^allocate(%null : !llvm.ptr), ^pass(%null : !llvm.ptr)
^pass(%passed: !llvm.ptr):
  llvm.br ^allocate(%passed : !llvm.ptr)
^allocate(%before: !llvm.ptr):
  %place = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  %is_first = llvm.icmp "eq" %before, %null : !llvm.ptr
  llvm.cond_br %is_first, ^pass(%place : !llvm.ptr), ^done
^done:
  %is_same = llvm.icmp "eq" %before, %place : !llvm.ptr
  llvm.return %is_same : i1
}

llvm.func @main() {
  %true = llvm.mlir.constant(true) : i1
  %is_same = llvm.call @repeats_its_place(%true) : (i1) -> i1
  %number = llvm.zext %is_same : i1 to i64
  llvm.call @printI64(%number) : (i64) -> ()
  llvm.return
}
