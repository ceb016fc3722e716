// LLVM's code expects a `coldcc` function to keep nearly all registers. Rappel's does not, so only its own may call it.
// RUN: not rappel compile %s --backend rappel -o %t.o 2>&1 | FileCheck %s
// CHECK: error: {{.*}} the address of `escaping`, which has the convention `coldcc`

llvm.func internal coldcc @called() {
  llvm.return
}
llvm.func internal coldcc @escaping() {
  llvm.return
}
llvm.func @give() -> !llvm.ptr {
  llvm.call coldcc @called() : () -> ()
  %address = llvm.mlir.addressof @escaping : !llvm.ptr
  llvm.return %address : !llvm.ptr
}
