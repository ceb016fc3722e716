// An `int` passes a frame with no landing pad, a cleanup, and clauses for another type.
// RUN: rappel run %s --backend rappel --shared-libs libstdc++.so.6 | FileCheck %s
// RUN: rappel compile %s --backend rappel -o %t.o && cc %t.o -l:libstdc++.so.6 -o %t && %t | FileCheck %s

// CHECK: cleaned
// CHECK-NOT: cleaned

llvm.func @puts(!llvm.ptr) -> i32
llvm.func @abort()
llvm.func @__gxx_personality_v0(...) -> i32
llvm.func @__cxa_allocate_exception(i64) -> !llvm.ptr
llvm.func @__cxa_throw(!llvm.ptr, !llvm.ptr, !llvm.ptr)
llvm.mlir.global external constant @_ZTIi() : !llvm.ptr
llvm.mlir.global external constant @_ZTId() : !llvm.ptr
llvm.mlir.global private constant @cleaned("cleaned\00")
!caught = !llvm.struct<(ptr, i32)>

llvm.func internal @throws() {
  %size = llvm.mlir.constant(4 : i64) : i64
  %int = llvm.mlir.addressof @_ZTIi : !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  %exception = llvm.call @__cxa_allocate_exception(%size) : (i64) -> !llvm.ptr
  llvm.call @__cxa_throw(%exception, %int, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.unreachable
}

llvm.func internal @cleans() attributes {personality = @__gxx_personality_v0} {
  %double = llvm.mlir.addressof @_ZTId : !llvm.ptr
  llvm.invoke @throws() to ^done unwind ^pad : () -> ()
^done:
  llvm.return
^pad:
  %caught = llvm.landingpad cleanup (catch %double : !llvm.ptr) : !caught
  %text = llvm.mlir.addressof @cleaned : !llvm.ptr
  %0 = llvm.call @puts(%text) : (!llvm.ptr) -> i32
  llvm.resume %caught : !caught
}

llvm.func @main() -> i32 attributes {personality = @__gxx_personality_v0} {
  %int = llvm.mlir.addressof @_ZTIi : !llvm.ptr
  %double = llvm.mlir.addressof @_ZTId : !llvm.ptr
  %all = llvm.mlir.zero : !llvm.ptr
  llvm.invoke @cleans() to ^missed unwind ^pad : () -> ()
^missed:
  llvm.call @abort() : () -> ()
  llvm.unreachable
^pad:
  %caught = llvm.landingpad (catch %double : !llvm.ptr) (catch %int : !llvm.ptr) (catch %all : !llvm.ptr) : !caught
  %selector = llvm.extractvalue %caught[1] : !caught
  %wanted = llvm.intr.eh.typeid.for %int : (!llvm.ptr) -> i32
  %status = llvm.sub %selector, %wanted : i32
  llvm.return %status : i32
}
