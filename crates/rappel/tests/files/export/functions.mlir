// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK: declare noundef i32 @printf(ptr align 8 captures(none), ...) #[[DECLARED:.*]]
llvm.func @printf(!llvm.ptr {llvm.nocapture, llvm.align = 8, other.note}, ...) -> (i32 {llvm.noundef})
  attributes {no_unwind, target_cpu = "ignored", target_features = #llvm.target_features<["+a", "-b"]>}

// CHECK: define internal fastcc void @caller(ptr byval(i64) %0, i8 range(i8 -1, 9) %1) unnamed_addr #[[DEFINED:.*]] section ".hot" align 32 {
// CHECK-NEXT: tail call i32 (ptr, ...) @printf(ptr %0, i8 signext %1) #[[CALL:.*]] [ "deopt"(i8 %1) ]
// CHECK-NEXT: call cc 14 void %0()
llvm.func internal unnamed_addr fastcc @caller(
  %p: !llvm.ptr {llvm.byval = i64}, %c: i8 {llvm.range = #llvm.constant_range<i8, -1, 9>}
) attributes {
  section = ".hot", alignment = 32, target_cpu = "znver3", passthrough = ["cold", ["alignstack", "0x10"], ["key", "a\22b"]],
  memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none,
                                        targetMem0 = none, targetMem1 = none>
} {
  %0 = llvm.call tail @printf(%p, %c) vararg(!llvm.func<i32 (ptr, ...)>) ["deopt"(%c : i8)] {no_inline}
    : (!llvm.ptr, i8 {llvm.signext}) -> i32
  llvm.call preserve_mostcc %p() : !llvm.ptr, () -> ()
  llvm.return
}

// CHECK: musttail call void (ptr, ...) @forwards(ptr %0, ...)
llvm.func @forwards(%p: !llvm.ptr, ...) {
  llvm.call musttail @forwards(%p) vararg(!llvm.func<void (ptr, ...)>) : (!llvm.ptr) -> ()
  llvm.return
}

// CHECK: attributes #[[DECLARED]] = { nounwind "target-features"="+a,-b" }
// CHECK: attributes #[[DEFINED]] = { memory(none, argmem: read) cold alignstack=16 "key"="a\22b" "target-cpu"="znver3" }
// CHECK: attributes #[[CALL]] = { noinline }
