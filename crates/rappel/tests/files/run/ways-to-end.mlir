// However the program ends, its handlers and destructors run as they do when it is linked.
// RUN: rappel run %s -e returns | FileCheck %s --match-full-lines
// RUN: not rappel run %s -e exits | FileCheck %s --match-full-lines
// RUN: not rappel run %s -e exits -O2 | FileCheck %s --match-full-lines
// RUN: rappel run %s -e quickly | FileCheck %s --check-prefixes=QUICK,NONE
// RUN: rappel run %s -e at_once | FileCheck %s --check-prefix=NONE
// RUN: not rappel run %s -e aborts | FileCheck %s --check-prefix=NONE

// CHECK: start
// CHECK-NEXT: third
// CHECK-NEXT: second
// CHECK-NEXT: first
// CHECK-NEXT: from the constructor
// CHECK-NEXT: early destructor
// CHECK-NEXT: late destructor
// NONE: start
// QUICK-NEXT: quick
// NONE-NOT: {{first|second|destructor}}

llvm.func @exit(i32)
llvm.func @_exit(i32)
llvm.func @quick_exit(i32)
llvm.func @abort()
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @atexit(!llvm.ptr) -> i32
llvm.func @at_quick_exit(!llvm.ptr) -> i32
llvm.func @__cxa_atexit(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.mlir.global external hidden @__dso_handle() : i8
llvm.mlir.global_ctors ctors = [@construct], priorities = [1 : i32], data = [#llvm.zero]
llvm.mlir.global_dtors dtors = [@late, @early], priorities = [200 : i32, 300 : i32], data = [#llvm.zero, #llvm.zero]

llvm.func internal @first() {
  vector.print str "first\n"
  llvm.return
}
llvm.func internal @second(%unused: !llvm.ptr) {
  vector.print str "second\n"
  llvm.return
}
llvm.func internal @third() {
  vector.print str "third\n"
  llvm.return
}
llvm.func internal @constructed() {
  vector.print str "from the constructor\n"
  llvm.return
}
llvm.func internal @early() {
  vector.print str "early destructor\n"
  llvm.return
}
llvm.func internal @late() {
  vector.print str "late destructor\n"
  llvm.return
}
llvm.func internal @quick() {
  vector.print str "quick\n"
  llvm.call @flush() : () -> ()
  llvm.return
}
llvm.func internal @flush() {
  %all = llvm.mlir.zero : !llvm.ptr
  %0 = llvm.call @fflush(%all) : (!llvm.ptr) -> i32
  llvm.return
}
llvm.func internal @construct() {
  %handler = llvm.mlir.addressof @constructed : !llvm.ptr
  %0 = llvm.call @atexit(%handler) : (!llvm.ptr) -> i32
  llvm.return
}

llvm.func @returns() {
  vector.print str "start\n"
  llvm.call @flush() : () -> ()
  %first = llvm.mlir.addressof @first : !llvm.ptr
  %second = llvm.mlir.addressof @second : !llvm.ptr
  %third = llvm.mlir.addressof @third : !llvm.ptr
  %quick = llvm.mlir.addressof @quick : !llvm.ptr
  %owner = llvm.mlir.addressof @__dso_handle : !llvm.ptr
  %0 = llvm.call @atexit(%first) : (!llvm.ptr) -> i32
  %1 = llvm.call @__cxa_atexit(%second, %owner, %owner) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %2 = llvm.call @atexit(%third) : (!llvm.ptr) -> i32
  %3 = llvm.call @at_quick_exit(%quick) : (!llvm.ptr) -> i32
  llvm.return
}
llvm.func @exits() {
  llvm.call @returns() : () -> ()
  %status = llvm.mlir.constant(3 : i32) : i32
  llvm.call @exit(%status) : (i32) -> ()
  llvm.unreachable
}
llvm.func @quickly() {
  llvm.call @returns() : () -> ()
  %status = llvm.mlir.constant(0 : i32) : i32
  llvm.call @quick_exit(%status) : (i32) -> ()
  llvm.unreachable
}
llvm.func @at_once() {
  llvm.call @returns() : () -> ()
  %status = llvm.mlir.constant(0 : i32) : i32
  llvm.call @_exit(%status) : (i32) -> ()
  llvm.unreachable
}
llvm.func @aborts() {
  llvm.call @returns() : () -> ()
  llvm.call @abort() : () -> ()
  llvm.unreachable
}
