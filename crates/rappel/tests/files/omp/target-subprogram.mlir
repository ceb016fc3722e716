// RUN: rappel compile %s | FileCheck %s
// RUN: rappel compile %s -O1 -o %t.o

// Flang gives a target region a subprogram of its own, which the function that is made of it gets.
// CHECK-DAG: define internal i32 @{{.*}} !dbg ![[REGION:[0-9]+]]
// CHECK-DAG: ![[REGION]] = distinct !DISubprogram(name: "region"
#file = #llvm.di_file<"a.f90" in "">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_Fortran95, file = #file, isOptimized = false, emissionKind = Full>
#type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal>
#outer = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, scope = #file, name = "f", file = #file, subprogramFlags = Definition, type = #type>
#region = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #file, name = "region", file = #file, subprogramFlags = Definition, type = #type>
llvm.func @f() {
  omp.target {
    omp.flush loc(fused<#region>["a.f90":3:1])
    omp.terminator
  } loc(fused<#region>["a.f90":2:1])
  llvm.return loc(fused<#outer>["a.f90":5:1])
} loc(fused<#outer>["a.f90":1:1])
