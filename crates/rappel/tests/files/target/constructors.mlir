// REQUIRES: libLLVM
// RUN: rappel compile %s --target x86_64-linux-gnu --emit asm | FileCheck %s

// CHECK-NOT: .ctors
// CHECK: .section{{.*}}.init_array.00200,"aw",@init_array
// CHECK: .quad{{.*}}early
// CHECK: .section{{.*}}.init_array,"awG",@init_array,once,comdat
// CHECK: .quad{{.*}}late
// CHECK: .section{{.*}}.fini_array,"aw",@fini_array
// CHECK: .quad{{.*}}late
llvm.comdat @comdats { llvm.comdat_selector @once any }
llvm.mlir.global linkonce_odr @once(1 : i32) comdat(@comdats::@once) : i32
llvm.func @early() { llvm.return }
llvm.func @late() { llvm.return }
llvm.mlir.global_ctors ctors = [@late, @early], priorities = [65535 : i32, 200 : i32], data = [@once, #llvm.zero]
llvm.mlir.global_dtors dtors = [@late], priorities = [65535 : i32], data = [#llvm.zero]
