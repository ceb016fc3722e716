// REQUIRES: libLLVM
// No declaration lists a variadic argument, so under `auto` the call itself sends the module to LLVM.
// RUN: rappel compile %s --backend auto --cpu sandybridge -o %t.o && objdump -d %t.o | FileCheck %s
// CHECK: ymm0,(%rsp)

llvm.func @show(i32, ...)

llvm.func @calls(%count: i32, %from: !llvm.ptr) {
  %vector = llvm.load %from : !llvm.ptr -> vector<8xf32>
  llvm.call @show(%count, %vector) vararg(!llvm.func<void (i32, ...)>) : (i32, vector<8xf32>) -> ()
  llvm.return
}
