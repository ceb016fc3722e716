// RUN: rappel opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @while_loop_loses_idle_values
// CHECK: scf.while (%[[I:.*]] = %arg0) : (i32) -> i32
// CHECK: arith.cmpi slt, %[[I]], %arg1
func.func @while_loop_loses_idle_values(%start: i32, %end: i32) -> i32 {
  %r:2 = scf.while (%i = %start, %limit = %end) : (i32, i32) -> (i32, i32) {
    %goes_on = arith.cmpi slt, %i, %limit : i32
    scf.condition(%goes_on) %i, %limit : i32, i32
  } do {
  ^bb0(%i: i32, %unused: i32):
    %next = arith.addi %i, %i : i32
    scf.yield %next, %end : i32, i32
  }
  return %r#0 : i32
}

// CHECK-LABEL: @only_plain_reads_go
// CHECK-NEXT: llvm.load volatile
// CHECK-NEXT: llvm.load %arg0 atomic
// CHECK-NEXT: return
func.func @only_plain_reads_go(%p: !llvm.ptr, %source: memref<2xf32>) {
  %a = llvm.load %p : !llvm.ptr -> i32
  %b = llvm.load volatile %p : !llvm.ptr -> i32
  %c = llvm.load %p atomic acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  %stack = llvm.intr.stacksave : !llvm.ptr
  %unread = memref.alloc() : memref<2xf32>
  memref.copy %source, %unread : memref<2xf32> to memref<2xf32>
  memref.dealloc %unread : memref<2xf32>
  return
}

func.func private @use(memref<2xf32>, !llvm.ptr)

// CHECK-LABEL: @one_turn_keeps_its_stack_scope
// CHECK: scf.for
func.func @one_turn_keeps_its_stack_scope(%p: !llvm.ptr) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c1 step %c1 {
    %slot = memref.alloca() : memref<2xf32>
    func.call @use(%slot, %p) : (memref<2xf32>, !llvm.ptr) -> ()
  }
  return
}

// CHECK-LABEL: @each_thread_has_its_own_address
// CHECK: threadlocal.address
// CHECK: omp.parallel
// CHECK-NEXT: threadlocal.address
func.func @each_thread_has_its_own_address(%m: memref<2xf32>, %global: !llvm.ptr) {
  %outer = "llvm.intr.threadlocal.address"(%global) : (!llvm.ptr) -> !llvm.ptr
  func.call @use(%m, %outer) : (memref<2xf32>, !llvm.ptr) -> ()
  omp.parallel {
    %inner = "llvm.intr.threadlocal.address"(%global) : (!llvm.ptr) -> !llvm.ptr
    func.call @use(%m, %inner) : (memref<2xf32>, !llvm.ptr) -> ()
    omp.terminator
  }
  return
}

// CHECK-LABEL: @counter_does_not_become_a_symbol
// CHECK: %[[SUM:.*]] = arith.addi
// CHECK: affine.apply #{{.*}}()[%[[SUM]]]
func.func @counter_does_not_become_a_symbol() {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %same = arith.addi %i, %c0 : index
    %twice = affine.apply affine_map<()[n] -> (n * 2)>()[%same]
    vector.print %twice : index
  }
  return
}
