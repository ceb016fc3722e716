// RUN: rappel upgrade %s | rappel opt | FileCheck %s
// RUN: rappel compile %s -o %t.ll

// CHECK-DAG: #llvm.access_group<id = distinct
// CHECK-DAG: #llvm.alias_scope<id = distinct
!pair = !llvm.ptr<struct<(i32, f32)>>
llvm.func @printf(!llvm.ptr<i8>, ...) -> i32

// CHECK-LABEL: @pointers(%arg0: !llvm.ptr {llvm.byval = !llvm.struct<(i32, f32)>})
llvm.func @pointers(%p: !pair {llvm.byval}) {
  // CHECK-NEXT: %[[AT:.*]] = llvm.getelementptr %arg0[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, f32)>
  %at = llvm.getelementptr %p[0, 1] : (!pair) -> !llvm.ptr<f32>
  %bits = llvm.bitcast %at : !llvm.ptr<f32> to !llvm.ptr<i32>
  // CHECK-NEXT: llvm.load %[[AT]] {access_groups = [#{{.*}}], alias_scopes = [#{{.*}}]} : !llvm.ptr -> i32
  %x = llvm.load %bits {access_groups = [@facts::@group], alias_scopes = [@facts::@scope]} : !llvm.ptr<i32>
  // CHECK-NEXT: llvm.mlir.zero : !llvm.ptr
  %null = llvm.mlir.null : !llvm.ptr<i8>
  // CHECK-NEXT: vararg(!llvm.func<i32 (ptr, ...)>)
  %n = llvm.call @printf(%null, %x) : (!llvm.ptr<i8>, i32) -> i32
  llvm.return
}

// CHECK-LABEL: @pure
// CHECK-SAME: #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none
llvm.func @pure() attributes {passthrough = ["readonly", "argmemonly"]}

// CHECK-LABEL: @reductions
func.func @reductions(%v: vector<2xf32>, %n: index) -> (f32, index) {
  // CHECK: vector.reduction <maxnumf>
  %most = vector.reduction <maxf>, %v : vector<2xf32> into f32
  // CHECK: scf.reduce(%{{.*}}, %{{.*}} : f32, index)
  %r:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%most, %n) -> (f32, index) {
    scf.reduce(%most) : f32 {
    ^bb0(%a: f32, %b: f32):
      // CHECK: arith.maximumf
      %c = arith.maxf %a, %b : f32
      scf.reduce.return %c : f32
    }
    scf.reduce(%i) : index {
    ^bb0(%a: index, %b: index):
      scf.reduce.return %a : index
    }
    scf.yield
  }
  return %r#0, %r#1 : f32, index
}

// CHECK-NOT: llvm.metadata
llvm.metadata @facts {
  llvm.access_group @group
  llvm.alias_scope @scope {domain = @domain}
  llvm.alias_scope_domain @domain
  llvm.return
}
