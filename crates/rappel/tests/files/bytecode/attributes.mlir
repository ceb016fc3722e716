// Every kind of type and attribute, in every version. MLIR 22 wrote attributes.mlirbc from this file.
// RUN: rappel opt %s --allow-unregistered-dialect -o %t.mlir
// RUN: rappel opt %S/attributes.mlirbc --allow-unregistered-dialect | cmp - %t.mlir
// RUN: rappel opt %s --allow-unregistered-dialect --mlir-print-debuginfo -o %t.mlir
// RUN: rappel opt %s --allow-unregistered-dialect --emit-bytecode -o %t.6
// RUN: rappel opt %t.6 --allow-unregistered-dialect --mlir-print-debuginfo | cmp - %t.mlir
// RUN: rappel opt %t.6 --allow-unregistered-dialect --emit-bytecode --emit-bytecode-version=0 \
// RUN:   | rappel opt --allow-unregistered-dialect --mlir-print-debuginfo | cmp - %t.mlir

#file = #llvm.di_file<"a.c" in "/src">
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#self = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#next = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #self, sizeInBits = 64, dwarfAddressSpace = 0>
#list = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "list", flags = Public, elements = #next, #llvm.di_subrange<count = 4>>
#function = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, scope = #llvm.di_namespace<name = "n", exportSymbols = false>, name = "f", file = #file, line = 3, subprogramFlags = Definition, type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #llvm.di_null_type, #int, #list>>
#block = #llvm.di_lexical_block_file<scope = #llvm.di_lexical_block<scope = #function, line = 4, column = 2>, discriminator = 1>

"my.numbers"() {
  a = [true, -1 : si3, 200 : ui8, -5 : i17, -9223372036854775808, 18446744073709551615 : ui64, 7 : index, 0 : i0],
  b = [-1 : i65, 0 : i128, 340282366920938463463374607431768211455 : ui128],
  c = [1.5 : f16, -2.0 : bf16, 0x7FC00001 : f32, -0.0, 3.0 : f80, 1.0 : f128, 1.0 : f8E4M3FN, 2.0 : tf32]
} : () -> ()
"my.names"() {a = "x\00y", b = "typed" : i32, c = @a, d = @a::@b::@c, e, f = {g = {}}, h = #my.thing<"z"> : i8} : () -> ()
"my.elements"() {
  a = [array<i1: true, false>, array<i32>, array<f64: 1.0>, dense<> : tensor<0xf32>, dense<3> : vector<4xi7>],
  b = [dense<true> : tensor<9xi1>, dense<[true, false, false, true, true, false, true, true, true]> : tensor<9xi1>],
  c = [dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>, dense<["a", "b"]> : tensor<2x!my.text>, dense<"a"> : tensor<2x!my.text>],
  d = [sparse<[[0, 1], [1, 2]], [5, 6]> : tensor<2x3xi32>, dense_resource<weights> : tensor<2xi16>, dense_resource<elided> : tensor<2xi8>]
} : () -> ()
"my.types"() {
  a = [(i1, index) -> none, tuple<si8, complex<f64>>, vector<2x[4]xf32>, vector<f16>, !llvm.struct<"s", (ptr)>],
  b = [tensor<?x2xf32, "sparse">, tensor<*xi8>, memref<2xi8, strided<[2], offset: ?>>, memref<?xf32, 3>, memref<*xf32, 1>, memref<*xf32>],
  c = [affine_map<(d0)[s0] -> (d0 + s0)>, affine_set<(d0) : (d0 >= 0)>]
} : () -> ()
"my.debug"() {
  a = [#llvm.di_local_variable<scope = #block, name = "x", arg = 1, type = #int>, #llvm.di_label<scope = #function, name = "l">],
  b = #llvm.di_global_variable_expression<var = <name = "g", file = #file, line = 1, type = #int, isDefined = true>, expr = <[DW_OP_deref, DW_OP_plus_uconst(7)]>>,
  c = #llvm.di_imported_entity<tag = DW_TAG_imported_module, scope = #file, entity = #int>,
  d = #llvm.loop_annotation<mustProgress = true, unroll = <count = 4>, parallelAccesses = #llvm.access_group<id = distinct[3]<>>>
} : () -> () loc(fused<#function>["a.c":1:2 to 3:4, callsite("name"("b.c":5:6 to :9) at "c"), unknown])

{-#
  dialect_resources: { builtin: { weights: "0x1000000001000200" } },
  external_resources: { tool: { flag: true, note: "text", blob: "0x08000000AB" } }
#-}
