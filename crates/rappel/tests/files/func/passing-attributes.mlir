// RUN: rappel compile %s --target x86_64-linux-gnu | FileCheck %s --check-prefixes=CHECK,X86
// RUN: rappel compile %s --target riscv64-linux-gnu | FileCheck %s --check-prefixes=CHECK,RISCV
// A call passes each value as its callee takes it, and as C does if it may be written in C.

// CHECK-LABEL: @_mlir_ciface_copied(
// CHECK: call void @copied(ptr align 32 byval([4 x i64]) %0, i8 inreg zeroext %1)
func.func @copied(%p: !llvm.ptr {llvm.byval = !llvm.array<4 x i64>, llvm.align = 32, llvm.noundef}, %n: i8 {llvm.zeroext, llvm.inreg})
    attributes {llvm.emit_c_interface} {
  return
}

// CHECK-LABEL: @callers(
// CHECK: call void @copied(ptr align 32 byval([4 x i64]) %0, i8 inreg zeroext %1)
// CHECK: call void %2(ptr align 32 byval([4 x i64]) %0, i8 inreg zeroext %1)
// CHECK: call void %2(ptr %0, i8 signext %1)
func.func @callers(%p: !llvm.ptr, %n: i8, %f: (!llvm.ptr, i8) -> ()) {
  call @copied(%p, %n) : (!llvm.ptr, i8) -> ()
  call_indirect %f(%p, %n) : (!llvm.ptr, i8) -> ()
  return
}

// X86: call void @_mlir_ciface_in_c(i1 zeroext %0, i16 signext %1, i8 zeroext %2, i32 %3)
// RISCV: call void @_mlir_ciface_in_c(i1 zeroext %0, i16 signext %1, i8 zeroext %2, i32 signext %3)
func.func private @in_c(i1, i16, ui8, ui32) attributes {llvm.emit_c_interface}

// X86: define i8 @narrow(
// RISCV: define signext i8 @narrow(
func.func @narrow(%n: i8) -> i8 {
  return %n : i8
}

// The function reads a descriptor, so it is not true that it touches no memory.
// CHECK: @size({{.*}}) {
func.func @size(%u: memref<*xf32>, %i: index) -> index attributes {llvm.readnone} {
  %size = memref.dim %u, %i : memref<*xf32>
  return %size : index
}
