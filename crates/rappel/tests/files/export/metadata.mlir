// RUN: rappel translate --mlir-to-llvmir %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @access
// CHECK: load i32, ptr %0, align 4
// CHECK-DAG: !tbaa ![[TAG:[0-9]+]]
// CHECK-DAG: !alias.scope !
// CHECK-DAG: !llvm.access.group !
// CHECK-DAG: !mmra ![[MMRA:[0-9]+]]
// CHECK-DAG: ![[TAG]] = !{!{{[0-9]+}}, !{{[0-9]+}}, i64 4}
// CHECK-DAG: !{!"pair", !{{[0-9]+}}, i64 0, !{{[0-9]+}}, i64 4}
// CHECK-DAG: ![[MMRA]] = !{!"as", !"local"}
// CHECK-DAG: !{!"kernel"}
#int = #llvm.tbaa_type_desc<id = "int", members = {<#llvm.tbaa_root<id = "C">, 0>}>
#pair = #llvm.tbaa_type_desc<id = "pair", members = {<#int, 0>, <#int, 4>}>
llvm.func @access(%p: !llvm.ptr) {
  %0 = llvm.load %p {
    tbaa = [#llvm.tbaa_tag<base_type = #pair, access_type = #int, offset = 4>],
    alias_scopes = [#llvm.alias_scope<id = distinct[0]<>, domain = <id = "kernel">>],
    access_groups = [#llvm.access_group<id = distinct[1]<>>],
    llvm.mmra = #llvm.mmra_tag<"as":"local">
  } : !llvm.ptr -> i32
  llvm.return
}

// -----

// CHECK-LABEL: @loop
// CHECK: br i1 %0
// CHECK-DAG: !llvm.loop ![[LOOP:[0-9]+]]
// CHECK-DAG: ![[LOOP]] = distinct !{![[LOOP]], !
// CHECK-DAG: !{!"llvm.loop.vectorize.enable", i1 false}
// CHECK-DAG: !{!"llvm.loop.unroll.runtime.disable", i1 true}
// CHECK-DAG: !{!"llvm.loop.unroll.followup_all", !
// CHECK-DAG: !{!"llvm.loop.mustprogress"}
// CHECK-DAG: !{!"branch_weights", i32 9, i32 1}
#hints = #llvm.loop_annotation<vectorize = <disable = true>, unroll = <runtimeDisable = true, followupAll = <mustProgress = true>>>
llvm.func @loop(%c: i1) {
  llvm.br ^head
^head:
  llvm.cond_br %c weights([9, 1]), ^head, ^exit {loop_annotation = #hints}
^exit:
  llvm.return
}

// -----

// Named entries come before those of types.
// CHECK: target datalayout = "E-S64-p0:32:32:32:32-i64:32:64"
// CHECK-DAG: !llvm.ident = !{
// CHECK-DAG: !{i32 7, !"PIC Level", i32 2}
// CHECK-DAG: !{i32 2, !"CodeView", i32 1}
module attributes {
  dlti.dl_spec = #dlti.dl_spec<!llvm.ptr = dense<32> : vector<3xi64>, "dlti.endianness" = "big", index = 32,
                               i64 = dense<[32, 64]> : vector<2xi64>, "dlti.stack_alignment" = 64>,
  llvm.ident = "toyc", llvm.target_triple = "i686-pc-windows-msvc"
} {
  llvm.module_flags [#llvm.mlir.module_flag<max, "PIC Level", 2 : i32>]
}

// -----

#int = #llvm.tbaa_type_desc<id = "int", members = {<#llvm.tbaa_root<id = "C">, 0>}>
#pair = #llvm.tbaa_type_desc<id = "pair", members = {<#int, 0>, <#int, 4>}>
llvm.func @tag_between_members(%p: !llvm.ptr) {
  // expected-error @+1 {{does not have its `access_type` at offset 2}}
  %0 = llvm.load %p {tbaa = [#llvm.tbaa_tag<base_type = #pair, access_type = #int, offset = 2>]} : !llvm.ptr -> i32
  llvm.return
}

// -----

// expected-error @+1 {{LLVM's data layout has no place for `app.cache`}}
module attributes {dlti.dl_spec = #dlti.dl_spec<"app.cache" = 64>} {}
