// These attributes are stored as text, each on its own, and still share their domain. A unit with a split file is text too.
// RUN: rappel opt %s -o %t && rappel opt %s --emit-bytecode | rappel opt | cmp - %t

#domain = #llvm.alias_scope_domain<id = distinct[0]<>>
#unit = #llvm.di_compile_unit<id = distinct[3]<>, sourceLanguage = DW_LANG_C, file = <"a.c" in "/">, isOptimized = false, emissionKind = Full, splitDebugFilename = "a.dwo">
module attributes {
  my.scopes = [#llvm.alias_scope<id = distinct[1]<>, domain = #domain>, #llvm.alias_scope<id = distinct[2]<>, domain = #domain>],
  my.units = [#unit, #llvm.di_module<scope = #unit, name = "m">, distinct[3]<>]
} {}
