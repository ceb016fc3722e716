// RUN: rappel opt %s --split-input-file --verify-diagnostics | FileCheck %s

// Nodes get aliases, parameters are put in order, and defaults are left out.
// CHECK: #di_basic_type = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "char", encoding = DW_ATE_UTF>
// CHECK: #di_composite_type = #llvm.di_composite_type<flags = "Public|Virtual", elements = #di_basic_type, #llvm.di_subrange<count = 4 : i64>>
#char = #llvm.di_basic_type<name = "char", sizeInBits = 0, encoding = DW_ATE_UTF, tag = DW_TAG_base_type>
module attributes {my.type = #llvm.di_composite_type<flags = "Virtual | Private | Protected", elements = #char, #llvm.di_subrange<count = 4>>} {}

// -----

// CHECK: #llvm.di_expression<[DW_OP_breg31(18446744073709551615), DW_OP_LLVM_convert(8, DW_ATE_signed), DW_OP_stack_value]>
module attributes {my.value = #llvm.di_expression<[DW_OP_breg31(-1), DW_OP_LLVM_convert(8, 5), DW_OP_stack_value]>} {}

// -----

// CHECK: #tbaa_root = #llvm.tbaa_root{{$}}
// CHECK: #tbaa_type_desc = #llvm.tbaa_type_desc<id = "byte", members = {<#tbaa_root, 0>}>
// CHECK: #tbaa_tag = #llvm.tbaa_tag<base_type = #tbaa_type_desc, access_type = #tbaa_type_desc, offset = 0, constant = true>
#byte = #llvm.tbaa_type_desc<id = "byte", members = {<#llvm.tbaa_root<>, 0>}>
module attributes {my.tag = #llvm.tbaa_tag<base_type = #byte, access_type = #byte, offset = 0, constant = 1>} {}

// -----

// expected-error @+1 {{`DW_TAG_chair` is not one of DWARF's}}
#t = #llvm.di_derived_type<tag = DW_TAG_chair>

// -----

// expected-error @+1 {{`scope` must be a debug scope}}
#t = #llvm.di_lexical_block<scope = #llvm.di_null_type>

// -----

// expected-error @+1 {{expected a debug type}}
#t = #llvm.di_subroutine_type<types = #llvm.di_file<"a" in "b">>

// -----

// expected-error @+1 {{4294967296 does not fit in 32 bits}}
#t = #llvm.di_composite_type<line = 4294967296>

// -----

// expected-error @+1 {{must be a string or a `distinct` attribute}}
#scope = #llvm.alias_scope<id = 1, domain = <id = "all">>
