// A call need not repeat the attributes of its callee's parameters, even if it goes by way of the callee's address.
// RUN: rappel run %s --backend rappel | FileCheck %s

// CHECK: 7
// CHECK-NEXT: 7
// CHECK-NEXT: -1

llvm.func @printI64(i64)
llvm.func @printNewline()

llvm.func @show_and_clear(%copy: !llvm.ptr {llvm.byval = i64}) {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %number = llvm.load %copy : !llvm.ptr -> i64
  llvm.store %zero, %copy : i64, !llvm.ptr
  llvm.call @printI64(%number) : (i64) -> ()
  llvm.call @printNewline() : () -> ()
  llvm.return
}

// As C would, this takes its caller to have extended the argument.
llvm.func @show_word(%word: i32) {
  %number = llvm.sext %word : i32 to i64
  llvm.call @printI64(%number) : (i64) -> ()
  llvm.return
}
llvm.func @"\01show_word"(i8 {llvm.signext})

llvm.func @main() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %seven = llvm.mlir.constant(7 : i64) : i64
  %place = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  llvm.store %seven, %place : i64, !llvm.ptr
  llvm.call @show_and_clear(%place) : (!llvm.ptr) -> ()
  %address = llvm.mlir.addressof @show_and_clear : !llvm.ptr
  llvm.call %address(%place) : !llvm.ptr, (!llvm.ptr) -> ()

  %ones = llvm.mlir.constant(-1 : i8) : i8
  llvm.store %ones, %place : i8, !llvm.ptr
  %byte = llvm.load %place : !llvm.ptr -> i8
  llvm.call @"\01show_word"(%byte) : (i8) -> ()
  llvm.return
}
