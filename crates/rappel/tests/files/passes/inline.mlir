// RUN: rappel opt %s --inline --split-input-file | FileCheck %s

// CHECK-NOT: @twice
// CHECK-LABEL: @from_the_leaves_up
// CHECK-NEXT: arith.constant 20
// CHECK-NEXT: return
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func private @twice_through(%f: (i32) -> i32, %x: i32) -> i32 {
  %y = call_indirect %f(%x) : (i32) -> i32
  %z = call @twice(%y) : (i32) -> i32
  return %z : i32
}
func.func @from_the_leaves_up() -> i32 {
  %five = arith.constant 5 : i32
  %f = constant @twice : (i32) -> i32
  %r = call @twice_through(%f, %five) : ((i32) -> i32, i32) -> i32
  return %r : i32
}

// -----

// CHECK-LABEL: @stays_a_call
// CHECK-NEXT: call @refuses
// CHECK-NEXT: call @public() {no_inline}
// CHECK-NEXT: call @weak
// CHECK-NEXT: call @even
// CHECK-NEXT: return
// CHECK: func.func @public
// CHECK: func.func private @called_from_c
func.func @stays_a_call() {
  call @refuses() : () -> ()
  call @public() {no_inline} : () -> ()
  call @weak() : () -> ()
  call @even() : () -> ()
  call @public() : () -> ()
  return
}
func.func private @refuses() attributes {no_inline} { return }
func.func @public() { return }
func.func @weak() attributes {llvm.linkage = #llvm.linkage<weak>} { return }
func.func private @even() { call @odd() : () -> () return }
func.func private @odd() { call @even() : () -> () return }
func.func private @called_from_c() attributes {llvm.emit_c_interface} { return }

// -----

func.func private @choose(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^yes, ^no
^yes:
  return %x : i32
^no:
  %y = arith.muli %x, %x : i32
  return %y : i32
}
// CHECK-LABEL: @several_blocks
// CHECK: cf.cond_br
// CHECK: ^{{.*}}(%[[R:.*]]: i32):
// CHECK-NEXT: scf.if
// CHECK-NEXT: call @choose(%{{.*}}, %[[R]])
func.func @several_blocks(%c: i1, %x: i32) {
  %r = call @choose(%c, %x) : (i1, i32) -> i32
  scf.if %c {
    %s = func.call @choose(%c, %r) : (i1, i32) -> i32
  }
  return
}

// -----

func.func private @fill(memref<?xi32>)
func.func private @small() {
  %m = memref.alloca() : memref<4xi32>
  %c = memref.cast %m : memref<4xi32> to memref<?xi32>
  call @fill(%c) : (memref<?xi32>) -> ()
  return
}
func.func private @huge() {
  %m = memref.alloca() : memref<100000xi32>
  %c = memref.cast %m : memref<100000xi32> to memref<?xi32>
  call @fill(%c) : (memref<?xi32>) -> ()
  return
}
func.func private @dynamic(%n: index) {
  %m = memref.alloca(%n) : memref<?xi32>
  call @fill(%m) : (memref<?xi32>) -> ()
  return
}
// CHECK-LABEL: @slots_leave_loops_but_not_threads
// CHECK-NEXT: memref.alloca
// CHECK: ^bb1:
// CHECK-NOT: memref.alloca
// CHECK: call @huge
// CHECK-NEXT: call @dynamic
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.alloca
func.func @slots_leave_loops_but_not_threads(%c: i1, %n: index) {
  cf.br ^loop
^loop:
  call @small() : () -> ()
  call @huge() : () -> ()
  call @dynamic(%n) : (index) -> ()
  scf.forall (%i) in (%n) {
    func.call @small() : () -> ()
  }
  cf.cond_br %c, ^loop, ^end
^end:
  return
}

// -----

func.func private @by_symbol(%m: memref<?xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xi32>
  }
  return
}
func.func private @by_dim(%m: memref<?xi32>, %i: index, %x: i32) {
  affine.store %x, %m[%i] : memref<?xi32>
  return
}
func.func private @by_loaded(%m: memref<?xi32>, %p: memref<index>, %x: i32) {
  %i = memref.load %p[] : memref<index>
  affine.store %x, %m[%i] : memref<?xi32>
  return
}
// CHECK-LABEL: @affine_inputs_stay_valid
// CHECK-NEXT: memref.load
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 8
// CHECK-NEXT: affine.for
// CHECK: }
// CHECK-NEXT: call @by_symbol
// CHECK-NEXT: affine.store %{{.*}}[%[[I]]]
// CHECK-NEXT: call @by_loaded
func.func @affine_inputs_stay_valid(%m: memref<?xi32>, %p: memref<index>, %n: index, %x: i32) {
  call @by_loaded(%m, %p, %x) : (memref<?xi32>, memref<index>, i32) -> ()
  affine.for %i = 0 to 8 {
    func.call @by_symbol(%m, %n, %x) : (memref<?xi32>, index, i32) -> ()
    func.call @by_symbol(%m, %i, %x) : (memref<?xi32>, index, i32) -> ()
    func.call @by_dim(%m, %i, %x) : (memref<?xi32>, index, i32) -> ()
    func.call @by_loaded(%m, %p, %x) : (memref<?xi32>, memref<index>, i32) -> ()
  }
  return
}

// -----

// CHECK-LABEL: module @inner
// CHECK-NEXT: @named_outside
// CHECK: @own_table
// CHECK-NEXT: arith.constant 2
func.func @number() -> i32 attributes {uses = @inner::@named_outside} {
  %c = arith.constant 1 : i32
  return %c : i32
}
module @inner {
  func.func private @number() -> i32 {
    %c = arith.constant 2 : i32
    return %c : i32
  }
  func.func private @named_outside() { return }
  func.func @own_table() -> i32 {
    %c = call @number() : () -> i32
    return %c : i32
  }
}
