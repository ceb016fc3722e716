// REQUIRES: libLLVM
// Other code may be at the other end of an indirect call, so under `auto` a vector of 512 bits goes in one register.
// RUN: rappel compile %s --backend auto --cpu x86-64-v4 -o %t.o && objdump -d %t.o | FileCheck %s
// CHECK: zmm0

llvm.func @calls(%callee: !llvm.ptr, %from: !llvm.ptr) {
  %vector = llvm.load %from : !llvm.ptr -> vector<16xf32>
  llvm.call %callee(%vector) : !llvm.ptr, (vector<16xf32>) -> ()
  llvm.return
}
