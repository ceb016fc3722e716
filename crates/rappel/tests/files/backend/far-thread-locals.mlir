// In memory, the way to a library's function goes past the thread-local variables.
// RUN: not rappel run %s --backend rappel 2>&1 | FileCheck %s
// CHECK: error: {{.*}} more than 2 GiB of code, thread-local variables

llvm.func @printNewline()
llvm.mlir.global internal thread_local @huge() : !llvm.array<3000000000 x i8>

llvm.func @main() {
  llvm.call @printNewline() : () -> ()
  llvm.return
}
