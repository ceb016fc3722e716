// MLIR 21 wrote older-variables.mlirbc from this file, with a copy of the subprogram, its unit and its type in the variable.
// RUN: rappel translate --mlir-to-llvmir < %s -o %t && rappel translate --mlir-to-llvmir < %S/older-variables.mlirbc | cmp - %t

#file = #llvm.di_file<"list.c" in "/">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = false, emissionKind = Full>
#itself = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#next = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #itself, sizeInBits = 64>
#member = #llvm.di_derived_type<tag = DW_TAG_member, name = "next", baseType = #next, sizeInBits = 64>
#node = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "node", sizeInBits = 64, elements = #member>
#type = #llvm.di_subroutine_type<types = #node>
#f = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #file, name = "f", file = #file, subprogramFlags = Definition, type = #type>
#clone = #llvm.di_subprogram<id = distinct[3]<>, compileUnit = #unit, scope = #file, name = "g", file = #file, subprogramFlags = Definition, type = #type>
#twin = #llvm.di_subprogram<id = distinct[4]<>, compileUnit = #unit, scope = #file, name = "g", file = #file, subprogramFlags = Definition, type = #type>
#variable = #llvm.di_local_variable<scope = #f, name = "list", file = #file, line = 2, type = #node>

llvm.func @f(%p: !llvm.ptr) {
  llvm.intr.dbg.declare #variable = %p : !llvm.ptr loc(fused<#f>["list.c":2:3])
  llvm.return loc(fused<#f>["list.c":3:3])
} loc(fused<#f>["list.c":1:1])

// These two are spelled alike, and stay two.
llvm.func @g() {
  llvm.return loc(fused<#clone>["list.c":5:3])
} loc(fused<#clone>["list.c":4:1])

llvm.func @h() {
  llvm.return loc(fused<#twin>["list.c":5:3])
} loc(fused<#twin>["list.c":4:1])
