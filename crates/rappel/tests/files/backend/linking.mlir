// Two copies of the object link, since all that it exports is weak or in a comdat, and its constructor runs once.
// RUN: rappel compile %s --backend rappel -g -o %t.o
// RUN: cc %t.o %t.o -Wl,--gc-sections,--fatal-warnings -o %t && %t | FileCheck %s
// RUN: readelf -lW -p kept %t | FileCheck %s --check-prefix FILE
// RUN: cc -shared %t.o -Wl,-z,text -o %t.so && cc %t.so -o %t && %t | FileCheck %s
// RUN: rappel run %s --backend rappel | FileCheck %s

// CHECK: constructed
// CHECK-NEXT: chosen
// CHECK-NEXT: chosen
// CHECK-NEXT: inlined
// CHECK-NOT: {{.}}
// FILE: GNU_STACK {{.*}} RW {{ *}}0x
// FILE: unnamed

llvm.func @puts(!llvm.ptr) -> i32
llvm.func extern_weak @absent()
llvm.comdat @groups {
  llvm.comdat_selector @main any
  llvm.comdat_selector @other any
}
llvm.mlir.global private constant @constructed("constructed\00")
llvm.mlir.global private constant @chosen("chosen\00")
llvm.mlir.global private constant @inlined("inlined\00")
llvm.mlir.global internal constant @unnamed("unnamed\00") {section = "kept"}
llvm.mlir.global appending @llvm.used() {section = "llvm.metadata"} : !llvm.array<1 x ptr> {
  %none = llvm.mlir.poison : !llvm.array<1 x ptr>
  %address = llvm.mlir.addressof @unnamed : !llvm.ptr
  %list = llvm.insertvalue %address, %none[0] : !llvm.array<1 x ptr>
  llvm.return %list : !llvm.array<1 x ptr>
}

llvm.mlir.global linkonce_odr @status(0 : i32) comdat(@groups::@other) : i32
llvm.mlir.global_ctors ctors = [@construct], priorities = [65535 : i32], data = [@status]
llvm.func internal @construct() comdat(@groups::@other) {
  %text = llvm.mlir.addressof @constructed : !llvm.ptr
  %0 = llvm.call @puts(%text) : (!llvm.ptr) -> i32
  llvm.return
}

llvm.mlir.ifunc weak_odr @dispatched : !llvm.func<void ()>, !llvm.ptr @choose
llvm.func internal @choose() -> !llvm.ptr {
  %best = llvm.mlir.addressof @best : !llvm.ptr
  llvm.return %best : !llvm.ptr
}
llvm.func internal @best() {
  %text = llvm.mlir.addressof @chosen : !llvm.ptr
  %0 = llvm.call @puts(%text) : (!llvm.ptr) -> i32
  llvm.return
}
llvm.mlir.global internal @pointer() : !llvm.ptr {
  %address = llvm.mlir.addressof @dispatched : !llvm.ptr
  llvm.return %address : !llvm.ptr
}

// No library has it.
llvm.func available_externally @only_inline() attributes {always_inline} {
  %text = llvm.mlir.addressof @inlined : !llvm.ptr
  %0 = llvm.call @puts(%text) : (!llvm.ptr) -> i32
  llvm.return
}

llvm.func @main() -> i32 comdat(@groups::@main) {
  llvm.call @dispatched() : () -> ()
  %pointer = llvm.mlir.addressof @pointer : !llvm.ptr
  %function = llvm.load %pointer : !llvm.ptr -> !llvm.ptr
  llvm.call %function() : !llvm.ptr, () -> ()
  llvm.call @only_inline() : () -> ()
  %absent = llvm.mlir.addressof @absent : !llvm.ptr
  %null = llvm.ptrtoint %absent : !llvm.ptr to i32
  %place = llvm.mlir.addressof @status : !llvm.ptr
  %zero = llvm.load %place : !llvm.ptr -> i32
  %status = llvm.or %zero, %null : i32
  llvm.return %status : i32
}
