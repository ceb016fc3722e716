// REQUIRES: libLLVM
// Other code may call a function whose address is taken, so under `auto` a vector of 512 bits comes in one register.
// RUN: rappel compile %s --backend auto --cpu x86-64-v4 -o %t.o && objdump -d %t.o | FileCheck %s
// CHECK: zmm0

llvm.func internal @stores(%vector: vector<16xf32>, %to: !llvm.ptr) {
  llvm.store %vector, %to : vector<16xf32>, !llvm.ptr
  llvm.return
}
llvm.func @gives() -> !llvm.ptr {
  %address = llvm.mlir.addressof @stores : !llvm.ptr
  llvm.return %address : !llvm.ptr
}
