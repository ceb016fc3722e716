// An insertion into a large value leaves it as it was for whatever still needs it.
// RUN: rappel run %s --backend rappel | FileCheck %s

!rows = !llvm.array<20 x array<2 x i32>>

func.func @show(%row: !llvm.array<2 x i32>) {
  %first = llvm.extractvalue %row[0] : !llvm.array<2 x i32>
  vector.print %first : i32
  return
}

func.func @main() {
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %zeros = llvm.mlir.zero : !rows
  %0 = llvm.insertvalue %c3, %zeros[0, 0] : !rows
  %1 = llvm.insertvalue %c1, %0[5, 0] : !rows
  %row = llvm.extractvalue %1[5] : !rows
  %2 = llvm.insertvalue %c2, %1[5, 0] : !rows
  // CHECK: 1
  call @show(%row) : (!llvm.array<2 x i32>) -> ()
  %3 = llvm.insertvalue %c3, %2[5, 0] : !rows
  // CHECK-NEXT: 2
  %old = llvm.extractvalue %2[5, 0] : !rows
  vector.print %old : i32
  %before = llvm.extractvalue %3[5, 0] : !rows
  %4 = llvm.insertvalue %c1, %3[5, 0] : !rows
  %5 = llvm.insertvalue %before, %4[19, 0] : !rows
  // CHECK-NEXT: 3
  %last = llvm.extractvalue %5[19] : !rows
  call @show(%last) : (!llvm.array<2 x i32>) -> ()
  // CHECK-NEXT: 1
  %new = llvm.extractvalue %5[5] : !rows
  call @show(%new) : (!llvm.array<2 x i32>) -> ()
  // CHECK-NEXT: 0
  %untouched = llvm.extractvalue %zeros[5] : !rows
  call @show(%untouched) : (!llvm.array<2 x i32>) -> ()
  return
}
