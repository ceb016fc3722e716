// No access reaches past its own lanes: the page after them cannot be read or written.
// RUN: rappel run %s --backend rappel --cpu x86-64 | FileCheck %s
// RUN: rappel run %s --backend rappel --cpu native | FileCheck %s

llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @mprotect(!llvm.ptr, i64, i32) -> i32

func.func @at_the_edge(%last: !llvm.ptr, %three: vector<3xi32>, %all: vector<3xi1>, %some: vector<7xi1>, %far: i64) {
  llvm.store %three, %last {alignment = 4 : i64} : vector<3xi32>, !llvm.ptr
  // CHECK: ( 1, 2, 3 )
  %0 = llvm.load %last {alignment = 4 : i64} : !llvm.ptr -> vector<3xi32>
  vector.print %0 : vector<3xi32>
  // CHECK-NEXT: ( 1, 0, 3, 0, 0, 0, 0 )
  %zeros = arith.constant dense<0> : vector<7xi32>
  %1 = llvm.intr.masked.load %last, %some, %zeros {alignment = 4 : i32} : (!llvm.ptr, vector<7xi1>, vector<7xi32>) -> vector<7xi32>
  vector.print %1 : vector<7xi32>
  llvm.intr.masked.store %zeros, %last, %some {alignment = 4 : i32} : vector<7xi32>, vector<7xi1> into !llvm.ptr
  // The lane that fills up this mask's register is set too.
  // CHECK-NEXT: ( 0, 2, 0 )
  %same = arith.cmpi eq, %all, %all : vector<3xi1>
  %2 = llvm.intr.masked.load %last, %same, %three {alignment = 4 : i32} : (!llvm.ptr, vector<3xi1>, vector<3xi32>) -> vector<3xi32>
  vector.print %2 : vector<3xi32>
  // An index that is too large gives poison, and no fault.
  %seven = arith.constant 7 : i32
  %3 = llvm.insertelement %seven, %three[%far : i64] : vector<3xi32>
  llvm.store %3, %last {alignment = 4 : i64} : vector<3xi32>, !llvm.ptr
  return
}

func.func @main() {
  %page = arith.constant 4096 : i64
  %size = arith.constant 8192 : i64
  %none = arith.constant 0 : i32
  %start = llvm.call @aligned_alloc(%page, %size) : (i64, i64) -> !llvm.ptr
  %end = llvm.getelementptr %start[4096] : (!llvm.ptr) -> !llvm.ptr, i8
  %last = llvm.getelementptr %end[-3] : (!llvm.ptr) -> !llvm.ptr, i32
  %0 = llvm.call @mprotect(%end, %page, %none) : (!llvm.ptr, i64, i32) -> i32
  %three = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  %all = arith.constant dense<true> : vector<3xi1>
  %some = arith.constant dense<[true, false, true, false, false, false, false]> : vector<7xi1>
  %far = arith.constant 0x100000000000 : i64
  call @at_the_edge(%last, %three, %all, %some, %far) : (!llvm.ptr, vector<3xi32>, vector<3xi1>, vector<7xi1>, i64) -> ()
  return
}
