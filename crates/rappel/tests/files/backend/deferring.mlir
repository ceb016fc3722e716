// REQUIRES: libLLVM
// Under `auto`, a module whose variables have debug information goes to LLVM. Rappel's back end keeps its lines.
// RUN: rappel compile %s --backend auto -o %t.o && readelf -W --debug-dump=info %t.o | FileCheck %s --check-prefixes CHECK,FULL
// RUN: rappel compile %s --backend rappel -o %t.o && readelf -W --debug-dump=info %t.o | FileCheck %s --check-prefixes CHECK,LINES
// RUN: RAPPEL_LIBLLVM=/dev/null rappel compile %s --backend auto -o %t.o && readelf -W --debug-dump=decodedline %t.o | FileCheck %s --check-prefix ROWS

// CHECK: DW_TAG_subprogram
// FULL: DW_TAG_formal_parameter
// LINES-NOT: DW_TAG_formal_parameter
// ROWS: main.c {{ *}}3
// ROWS: inlined.h {{ *}}70

#file = #llvm.di_file<"main.c" in "/sources">
#header = #llvm.di_file<"inlined.h" in "/headers">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C11, file = #file, isOptimized = false, emissionKind = Full>
#type = #llvm.di_subroutine_type<types = #llvm.di_null_type>
#f = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "f", file = #file, line = 3, subprogramFlags = Definition, type = #type>
#inner = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #header, name = "inner", file = #header, line = 69, subprogramFlags = Definition, type = #type>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#x = #llvm.di_local_variable<scope = #f, name = "x", file = #file, line = 3, arg = 1, type = #int>

llvm.func @effect(i32)
llvm.func @f(%x: i32) {
  llvm.intr.dbg.value #x = %x : i32 loc(fused<#f>["main.c":3:1])
  llvm.call @effect(%x) : (i32) -> () loc(callsite(fused<#inner>["inlined.h":70:1] at fused<#f>["main.c":4:1]))
  llvm.return loc(fused<#f>["main.c":5:1])
} loc(fused<#f>["main.c":3:1])
