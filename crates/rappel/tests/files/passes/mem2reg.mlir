// RUN: rappel opt %s --mem2reg | FileCheck %s

// CHECK-LABEL: @a_counter_becomes_a_block_argument
// CHECK-SAME: (%[[START:.*]]: i32, %{{.*}}: i1)
// CHECK-NEXT: llvm.mlir.constant
// CHECK-NEXT: llvm.br ^bb1(%[[START]] : i32)
// CHECK-NEXT: ^bb1(%[[OLD:.*]]: i32):
// CHECK-NEXT: %[[NEW:.*]] = llvm.add %[[OLD]], %[[OLD]]
// CHECK-NEXT: llvm.cond_br %{{.*}}, ^bb1(%[[NEW]] : i32), ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: llvm.return %[[NEW]]
llvm.func @a_counter_becomes_a_block_argument(%start: i32, %again: i1) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %counter = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %unread = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.intr.lifetime.start %counter : !llvm.ptr
  llvm.store %start, %counter : i32, !llvm.ptr
  llvm.br ^loop
^loop:
  %old = llvm.load %counter : !llvm.ptr -> i32
  %new = llvm.add %old, %old : i32
  llvm.store %new, %counter : i32, !llvm.ptr
  llvm.store %new, %unread : i32, !llvm.ptr
  llvm.cond_br %again, ^loop, ^end
^end:
  %last = llvm.load %counter : !llvm.ptr -> i32
  llvm.return %last : i32
}

// CHECK-LABEL: @each_edge_passes_one_value
// CHECK-SAME: (%[[X:.*]]: i32)
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: cf.switch
// CHECK-NEXT: default: ^bb3(%[[ZERO]] : i32),
// CHECK-NEXT: 1: ^bb3(%[[ZERO]] : i32),
// CHECK: cf.br ^bb3(%[[X]] : i32)
// CHECK: cf.br ^bb3(%[[ZERO]] : i32)
func.func @each_edge_passes_one_value(%x: i32) -> i32 {
  %slot = memref.alloca() : memref<i32>
  cf.switch %x : i32, [default: ^join, 1: ^join, 2: ^write]
^write:
  memref.store %x, %slot[] : memref<i32>
  cf.br ^join
^unreached:
  memref.store %x, %slot[] : memref<i32>
  cf.br ^join
^join:
  %0 = memref.load %slot[] : memref<i32>
  return %0 : i32
}

// CHECK-LABEL: @an_address_in_a_slot_is_followed
// CHECK-NEXT: %[[ONE:.*]] = llvm.mlir.constant
// CHECK-NEXT: llvm.return %[[ONE]]
llvm.func @an_address_in_a_slot_is_followed() -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %x = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %p = llvm.alloca %one x !llvm.ptr : (i32) -> !llvm.ptr
  llvm.store %x, %p : !llvm.ptr, !llvm.ptr
  %q = llvm.load %p : !llvm.ptr -> !llvm.ptr
  llvm.store %one, %q : i32, !llvm.ptr
  %0 = llvm.load %x : !llvm.ptr -> i32
  llvm.return %0 : i32
}

// CHECK-LABEL: @volatile_escaping_and_partial_accesses_keep_a_slot
// CHECK: llvm.alloca %{{.*}} x i8
// CHECK-NEXT: llvm.alloca %{{.*}} x i16
// CHECK-NEXT: llvm.alloca %{{.*}} x i32
llvm.func @volatile_escaping_and_partial_accesses_keep_a_slot(%out: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %a = llvm.alloca %one x i8 : (i32) -> !llvm.ptr
  %b = llvm.alloca %one x i16 : (i32) -> !llvm.ptr
  %c = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  %0 = llvm.load volatile %a : !llvm.ptr -> i8
  llvm.store %b, %out : !llvm.ptr, !llvm.ptr
  llvm.store %one, %c : i32, !llvm.ptr
  %1 = llvm.load %c : !llvm.ptr -> i8
  llvm.return
}

// CHECK-LABEL: @a_loop_may_read_a_slot_but_not_write_it
// CHECK-SAME: (%[[X:.*]]: f32)
// CHECK-NEXT: %[[SUM:.*]] = memref.alloca() : memref<1xf32>
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.store %[[X]], %[[SUM]][0]
func.func @a_loop_may_read_a_slot_but_not_write_it(%x: f32) -> f32 {
  %read = memref.alloca() : memref<f32>
  %written = memref.alloca() : memref<1xf32>
  memref.store %x, %read[] : memref<f32>
  affine.for %i = 0 to 8 {
    %0 = affine.load %read[] : memref<f32>
    affine.store %0, %written[0] : memref<1xf32>
  }
  %1 = affine.load %written[0] : memref<1xf32>
  return %1 : f32
}

// CHECK-LABEL: @a_counter_does_not_become_a_symbol
// CHECK: %[[SUM:.*]] = arith.addi
// CHECK: affine.apply #{{.*}}()[%[[SUM]]]
func.func @a_counter_does_not_become_a_symbol() {
  affine.for %i = 0 to 8 {
    %slot = memref.alloca() : memref<index>
    memref.store %i, %slot[] : memref<index>
    %0 = memref.load %slot[] : memref<index>
    %1 = affine.apply affine_map<()[s] -> (s + 1)>()[%0]
  }
  return
}

#file = #llvm.di_file<"a.c" in "">
#scope = #llvm.di_subprogram<name = "f", file = #file>
#variable = #llvm.di_local_variable<scope = #scope, name = "x">

// CHECK-LABEL: @the_debugger_is_told_each_value
// CHECK-NEXT: %[[ONE:.*]] = llvm.mlir.constant
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %[[ONE]] : i32
// CHECK-NEXT: %[[GONE:.*]] = llvm.mlir.undef : !llvm.ptr
// CHECK-NEXT: llvm.intr.dbg.value #{{.*}} = %[[GONE]]
// CHECK-NEXT: llvm.return
llvm.func @the_debugger_is_told_each_value() {
  %one = llvm.mlir.constant(1 : i32) : i32
  %x = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.intr.dbg.declare #variable = %x : !llvm.ptr
  llvm.store %one, %x : i32, !llvm.ptr
  llvm.intr.dbg.value #variable = %x : !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @bits_may_be_read_as_another_type
// CHECK-NEXT: %[[ONE:.*]] = llvm.mlir.constant
// CHECK-NEXT: %[[REAL:.*]] = llvm.bitcast %[[ONE]] : i32 to f32
// CHECK-NEXT: llvm.return %[[REAL]]
llvm.func @bits_may_be_read_as_another_type() -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %x = llvm.alloca %one x !llvm.struct<(i32)> : (i32) -> !llvm.ptr
  llvm.store %one, %x : i32, !llvm.ptr
  %0 = llvm.load %x : !llvm.ptr -> f32
  llvm.return %0 : f32
}
