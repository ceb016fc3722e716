// RUN: rappel translate --mlir-to-llvmir %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: define void @locations(i32 %0) !dbg
// CHECK: fence acquire, !dbg !DILocation(line: 20, column: 2, scope: !{{[0-9]+}}, inlinedAt: ![[CALL:[0-9]+]])
// CHECK: fence release, !dbg !DILocation(line: 3, column: 0,
// CHECK: phi i32 {{.*}}, !dbg !DILocation(line: 4, column: 9,
// CHECK: #dbg_value(i32 %{{[0-9]+}}, !
// CHECK-DAG: ![[CALL]] = !DILocation(line: 2, column: 1,
// CHECK-DAG: !DIExpression(DW_OP_deref, DW_OP_LLVM_fragment, 40, 8)
#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#f = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "f", subprogramFlags = Definition>
#g = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, name = "g", subprogramFlags = Definition>
#halves = #llvm.di_expression<[DW_OP_deref, DW_OP_LLVM_fragment(8, 8), DW_OP_LLVM_fragment(32, 32)]>
llvm.func @locations(%n: i32) {
  llvm.fence acquire loc(callsite(fused<#g>["a.c":20:2] at "a.c":2:1))
  llvm.fence release loc(fused["a.c":3:1, "a.c":3:7])
  llvm.br ^next(%n : i32)
^next(%m: i32 loc("a.c":4:9)):
  llvm.intr.dbg.value #llvm.di_local_variable<scope = #f, name = "m"> #halves = %m : i32
  llvm.return
} loc(fused<#f>["a.c":1:1])

// -----

// A stub stands for the type around it, and a static member of DWARF 5 gets the flag that LLVM asks for.
// CHECK-LABEL: @v = external global i32, !dbg
// CHECK-DAG: distinct !DICompileUnit({{.*}}, globals: !
// CHECK: !DIDerivedType(tag: DW_TAG_variable, name: "empty", baseType: ![[LIST:[0-9]+]], flags: 4096)
// CHECK: ![[LIST]] = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "list"
#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#stub = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#static = #llvm.di_derived_type<tag = DW_TAG_variable, name = "empty", baseType = #stub>
#list = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "list", elements = #static>
llvm.mlir.global @v() {dbg_exprs = [#llvm.di_global_variable_expression<var = <scope = #unit, file = #file, line = 1, type = #list>>]} : i32

// -----

#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#stub = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
// expected-error @+1 {{is not within an attribute that has its `recId`}}
llvm.mlir.global @v() {dbg_exprs = [#llvm.di_global_variable_expression<var = <scope = #unit, file = #file, line = 1, type = #stub>>]} : i32

// -----

#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#type = #llvm.di_basic_type<tag = DW_TAG_member, name = "int">
// expected-error @+1 {{the tag must be one of `DW_TAG_base_type`}}
llvm.mlir.global @v() {dbg_exprs = [#llvm.di_global_variable_expression<var = <scope = #unit, file = #file, line = 1, type = #type>>]} : i32

// -----

#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#f = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "f", subprogramFlags = Definition>
#g = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, name = "g", subprogramFlags = Definition>
llvm.func @foreign_scope() {
  // expected-error @+1 {{lies in another subprogram}}
  llvm.return loc(fused<#g>["a.c":2:1])
} loc(fused<#f>["a.c":1:1])

// -----

#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#f = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "f", subprogramFlags = Definition>
llvm.func @unsupported_operation(%n: i32) {
  // expected-error @+1 {{LLVM does not take `DW_OP_skip`}}
  llvm.intr.dbg.value #llvm.di_local_variable<scope = #f> #llvm.di_expression<[DW_OP_skip(1)]> = %n : i32
  llvm.return
} loc(fused<#f>["a.c":1:1])

// -----

#file = #llvm.di_file<"a.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#f = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "f", subprogramFlags = Definition>
#l0 = loc(fused<#f>["a.c":2:1])
#l1 = loc(callsite(#l0 at #l0))
#l2 = loc(callsite(#l1 at #l1))
#l3 = loc(callsite(#l2 at #l2))
#l4 = loc(callsite(#l3 at #l3))
#l5 = loc(callsite(#l4 at #l4))
#l6 = loc(callsite(#l5 at #l5))
#l7 = loc(callsite(#l6 at #l6))
#l8 = loc(callsite(#l7 at #l7))
#l9 = loc(callsite(#l8 at #l8))
#l10 = loc(callsite(#l9 at #l9))
#l11 = loc(callsite(#l10 at #l10))
#l12 = loc(callsite(#l11 at #l11))
llvm.func @doubling_calls() {
  // expected-error @+1 {{inlined more than 2000 deep}}
  llvm.return loc(#l12)
} loc(fused<#f>["a.c":1:1])
