// Each thread starts with the variables' first values.
// RUN: rappel run %s --backend rappel | FileCheck %s
// RUN: rappel compile %s --backend rappel -o %t.o && cc %t.o -pthread -o %t && %t | FileCheck %s
// RUN: cc -shared %t.o -pthread -o %t.so && cc %t.so -o %t && %t | FileCheck %s

// CHECK: 5 0 0
// CHECK-NEXT: 5 0 0
// CHECK-NEXT: 6 1 0

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_join(i64, !llvm.ptr) -> i32
llvm.mlir.global private constant @format("%d %d %d\0A\00")
llvm.mlir.global private thread_local @five(5 : i32) : i32
llvm.mlir.global thread_local @zero(0 : i32) {alignment = 256} : i32
llvm.mlir.global internal @thread(0 : i64) : i64

llvm.func internal @count(%unused: !llvm.ptr) -> !llvm.ptr {
  %five = llvm.mlir.addressof @five : !llvm.ptr
  %symbol = llvm.mlir.addressof @zero : !llvm.ptr
  %zero = "llvm.intr.threadlocal.address"(%symbol) : (!llvm.ptr) -> !llvm.ptr
  %a = llvm.load %five : !llvm.ptr -> i32
  %b = llvm.load %zero : !llvm.ptr -> i32
  %low = llvm.ptrtoint %zero : !llvm.ptr to i8
  %misalignment = llvm.zext %low : i8 to i32
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %0 = llvm.call @printf(%format, %a, %b, %misalignment) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, i32, i32) -> i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %c = llvm.add %a, %one : i32
  llvm.store %c, %five : i32, !llvm.ptr
  llvm.store %one, %zero : i32, !llvm.ptr
  llvm.return %unused : !llvm.ptr
}

llvm.func @main() -> i32 {
  %null = llvm.mlir.zero : !llvm.ptr
  %count = llvm.mlir.addressof @count : !llvm.ptr
  %place = llvm.mlir.addressof @thread : !llvm.ptr
  %0 = llvm.call @count(%null) : (!llvm.ptr) -> !llvm.ptr
  %1 = llvm.call @pthread_create(%place, %null, %count, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %thread = llvm.load %place : !llvm.ptr -> i64
  %status = llvm.call @pthread_join(%thread, %null) : (i64, !llvm.ptr) -> i32
  %2 = llvm.call @count(%null) : (!llvm.ptr) -> !llvm.ptr
  llvm.return %status : i32
}
