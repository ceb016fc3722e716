// RUN: rappel compile %s --mlir-print-ir-after=prepare -o %t.ll 2>&1 | FileCheck %s

!t = tensor<4xf32>
func.func private @make() -> !t
func.func private @use(!t)
func.func private @other()

// CHECK-LABEL: @after_the_last_use
// CHECK: %[[T:.*]] = call @make
// CHECK-NEXT: call @use
// CHECK-NEXT: memref.dealloc %[[T]]
// CHECK-NEXT: call @other
func.func @after_the_last_use() {
  %t = call @make() : () -> !t
  call @use(%t) : (!t) -> ()
  call @other() : () -> ()
  return
}

// CHECK-LABEL: @in_the_branch_that_drops_it
// CHECK: %[[T:.*]] = call @make
// CHECK: scf.yield %[[T]]
// CHECK-NEXT: else
// CHECK-NEXT: memref.dealloc %[[T]]
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @in_the_branch_that_drops_it(%flag: i1) -> !t {
  %t = call @make() : () -> !t
  %r = scf.if %flag -> !t {
    scf.yield %t : !t
  } else {
    %new = func.call @make() : () -> !t
    scf.yield %new : !t
  }
  return %r : !t
}

// CHECK-LABEL: @where_paths_disagree
// CHECK: %[[R:.*]]:2 = scf.if %{{.*}} -> (memref<4xf32>, i1)
// CHECK: call @use(%[[R]]#0)
// CHECK-NEXT: scf.if %[[R]]#1
// CHECK-NEXT: memref.dealloc %[[R]]#0
func.func private @where_paths_disagree(%flag: i1, %t: !t) {
  %r = scf.if %flag -> !t {
    scf.yield %t : !t
  } else {
    %new = func.call @make() : () -> !t
    scf.yield %new : !t
  }
  call @use(%r) : (!t) -> ()
  return
}

// CHECK-LABEL: @on_the_edge_that_leaves_its_loop
// CHECK: %[[T:.*]] = call @make
// CHECK-NOT: memref.dealloc
// CHECK: cf.cond_br
// CHECK: memref.dealloc %[[T]]
// CHECK-NEXT: return
func.func @on_the_edge_that_leaves_its_loop(%flag: i1) {
  %t = call @make() : () -> !t
  cf.br ^head
^head:
  call @use(%t) : (!t) -> ()
  cf.cond_br %flag, ^head, ^exit
^exit:
  return
}

// CHECK-LABEL: @past_blocks_and_an_early_return
// CHECK: %[[T:.*]] = call @make
// CHECK-NOT: memref.dealloc
// CHECK: call @other
// CHECK-NOT: memref.dealloc
// CHECK: cf.cond_br
// CHECK: memref.dealloc %[[T]]
// CHECK-NEXT: return
// CHECK: call @use
// CHECK-NEXT: memref.dealloc %[[T]]
func.func @past_blocks_and_an_early_return(%flag: i1) {
  %t = call @make() : () -> !t
  cf.br ^one
^one:
  cf.cond_br %flag, ^one, ^two
^two:
  call @other() : () -> ()
  cf.cond_br %flag, ^early, ^last
^early:
  return
^last:
  call @use(%t) : (!t) -> ()
  return
}

// CHECK-LABEL: @the_dense_copy_of_an_argument
// CHECK: call @use(%[[DENSE:.*]]) :
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.dealloc %[[DENSE]]
func.func @the_dense_copy_of_an_argument(%t: !t) {
  call @use(%t) : (!t) -> ()
  return
}

// CHECK-LABEL: @once_for_all_returns
// CHECK: memref.dealloc
// CHECK-NOT: memref.dealloc
// CHECK: return
// CHECK-NOT: memref.dealloc
func.func @once_for_all_returns(%flag: i1, %t: !t, %at: index, %other: f32) -> f32 {
  cf.cond_br %flag, ^read, ^skip
^read:
  %x = tensor.extract %t[%at] : !t
  return %x : f32
^skip:
  return %other : f32
}
