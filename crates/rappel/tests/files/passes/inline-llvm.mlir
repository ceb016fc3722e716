// RUN: rappel opt %s --inline --split-input-file --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: rappel opt %s --inline --split-input-file --mlir-print-debuginfo | rappel translate --mlir-to-llvmir --split-input-file | FileCheck %s --check-prefix=IR

llvm.func @setjmp(!llvm.ptr) attributes {passthrough = ["returns_twice"]}
llvm.func @jumps(%p: !llvm.ptr) { llvm.call @setjmp(%p) : (!llvm.ptr) -> () llvm.return }
llvm.func @copies(%p: !llvm.ptr {llvm.byval = i64}) { llvm.return }
llvm.func @variadic(%p: !llvm.ptr, ...) { llvm.intr.vastart %p : !llvm.ptr llvm.return }
llvm.func @tagged() { llvm.br ^b ^b: llvm.blocktag <id = 1> llvm.return }
llvm.func @wider() attributes {target_features = #llvm.target_features<["+avx2"]>} { llvm.return }
llvm.func linkonce @replaceable() { llvm.return }
llvm.func @looks_up() { %z = llvm.mlir.constant(0 : i32) : i32
  %a = llvm.call_intrinsic "llvm.returnaddress"(%z) : (i32) -> !llvm.ptr
  llvm.return
}
// CHECK-LABEL: @stay_calls
// CHECK-NEXT: llvm.call @jumps
// CHECK-NEXT: llvm.call @copies
// CHECK-NEXT: llvm.call @variadic
// CHECK-NEXT: llvm.call @tagged
// CHECK-NEXT: llvm.call @wider
// CHECK-NEXT: llvm.call @replaceable
// CHECK-NEXT: llvm.call @looks_up
llvm.func @stay_calls(%p: !llvm.ptr) {
  llvm.call @jumps(%p) : (!llvm.ptr) -> ()
  llvm.call @copies(%p) : (!llvm.ptr) -> ()
  llvm.call @variadic(%p) vararg(!llvm.func<void (ptr, ...)>) : (!llvm.ptr) -> ()
  llvm.call @tagged() : () -> ()
  llvm.call @wider() : () -> ()
  llvm.call @replaceable() : () -> ()
  llvm.call @looks_up() : () -> ()
  llvm.return
}

// -----

#scope = #llvm.alias_scope<id = distinct[0]<>, domain = <id = distinct[1]<>>>
llvm.func @use(!llvm.ptr)
llvm.func @promises(%c: i1, %p: !llvm.ptr) {
  llvm.intr.experimental.noalias.scope.decl #scope
  llvm.store %p, %p {alias_scopes = [#scope]} : !llvm.ptr, !llvm.ptr
  llvm.cond_br %c, ^call, ^end
^call:
  llvm.call tail @use(%p) : (!llvm.ptr) -> ()
  llvm.return
^end:
  llvm.unreachable
}
// CHECK-LABEL: @drops_promises
// CHECK-NOT: scope
// CHECK: llvm.call @use
// CHECK-NEXT: llvm.br
llvm.func @drops_promises(%c: i1, %p: !llvm.ptr) {
  llvm.call @promises(%c, %p) : (i1, !llvm.ptr) -> ()
  llvm.return
}

// -----

#file = #llvm.di_file<"a.c" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#inner = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "inner", file = #file, subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>
#outer = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #file, name = "outer", file = #file, subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>
#start = loc(fused<#inner>["a.c":3:1])
llvm.func @inner(%c: i1) {
  llvm.br ^loop(%c : i1)
^loop(%again: i1 loc(#start)):
  llvm.fence acquire loc("a.c":2:1)
  llvm.cond_br %again, ^loop(%c : i1), ^end {loop_annotation = #llvm.loop_annotation<mustProgress = true, startLoc = #start>}
^end:
  llvm.return
} loc(fused<#inner>["a.c":1:1])
// CHECK-LABEL: llvm.func @outer
// CHECK: llvm.fence acquire loc(callsite({{.*}}"a.c":2:1] at "a.c":9:1))
// IR: define void @outer
// IR: fence acquire, !dbg !DILocation(line: 2, column: 1, scope: !{{[0-9]+}}, inlinedAt:
llvm.func @outer(%c: i1) {
  llvm.call @inner(%c) : (i1) -> () loc("a.c":9:1)
  llvm.return
} loc(fused<#outer>["a.c":8:1])
