// A subprogram that has no file, and is its own scope, lies in the file of its unit.
// RUN: rappel compile %s --backend rappel -o %t.o && readelf -W --debug-dump=decodedline %t.o | FileCheck %s
// CHECK: main.c {{ *}}4

#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #llvm.di_file<"main.c" in "/">, isOptimized = false, emissionKind = Full>
#itself = #llvm.di_subprogram<recId = distinct[1]<>, isRecSelf = true>
#f = #llvm.di_subprogram<recId = distinct[1]<>, id = distinct[2]<>, compileUnit = #unit, scope = #itself, name = "f", subprogramFlags = Definition, type = #llvm.di_subroutine_type<>>

llvm.func @f() {
  llvm.return loc("main.c":4:1)
} loc(fused<#f>["main.c":3:1])
