// RUN: rappel opt %s --buffer-deallocation-pipeline -o %t
// RUN: FileCheck %s < %t
// RUN: rappel opt %t --buffer-deallocation-pipeline | rappel run - | FileCheck %s --check-prefix=RESULT

// CHECK-LABEL: @temporary_is_freed
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: call @keeps_nothing
// CHECK-NEXT: memref.dealloc %[[A]]
func.func @temporary_is_freed() {
  %a = memref.alloc() : memref<2xi32>
  call @keeps_nothing(%a) : (memref<2xi32>) -> ()
  return
}

func.func @keeps_nothing(%a: memref<2xi32>) { return }

// CHECK-LABEL: @results_are_the_callers
// CHECK: %[[A:.*]] = memref.alloc
// CHECK: %[[B:.*]] = bufferization.clone %[[A]]
// CHECK: %[[C:.*]] = bufferization.clone %arg0
// CHECK-NEXT: return %[[A]], %[[B]], %[[C]]
func.func @results_are_the_callers(%borrowed: memref<2xi32>) -> (memref<2xi32>, memref<2xi32>, memref<2xi32>) {
  %a = memref.alloc() : memref<2xi32>
  return %a, %a, %borrowed : memref<2xi32>, memref<2xi32>, memref<2xi32>
}

// CHECK-LABEL: @loop_of_branches
// CHECK: ^bb1(%{{.*}}: index, %[[OLD:.*]]: memref<i32>, %[[OWNS:.*]]: i1)
// CHECK: memref.alloc
// CHECK: scf.if %[[OWNS]]
// CHECK-NEXT: memref.dealloc %[[OLD]]
// CHECK: cf.br ^bb1({{.*}}, %true :
func.func @loop_of_branches(%first: memref<i32>, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^test(%c0, %first : index, memref<i32>)
^test(%i: index, %old: memref<i32>):
  %x = memref.load %old[] : memref<i32>
  %goes_on = arith.cmpi ult, %i, %n : index
  cf.cond_br %goes_on, ^turn, ^done
^turn:
  %new = memref.alloc() : memref<i32>
  %twice = arith.addi %x, %x : i32
  memref.store %twice, %new[] : memref<i32>
  %next = arith.addi %i, %c1 : index
  cf.br ^test(%next, %new : index, memref<i32>)
^done:
  return %x : i32
}

// CHECK-LABEL: @free_on_one_path_is_completed
// CHECK-NOT: scf.if
// CHECK: memref.dealloc
// CHECK-NEXT: return
func.func @free_on_one_path_is_completed(%c: i1) {
  %a = memref.alloc() : memref<2xi32>
  call @keeps_nothing(%a) : (memref<2xi32>) -> ()
  scf.if %c {
    memref.dealloc %a : memref<2xi32>
  }
  return
}

// CHECK-LABEL: @manual_and_stored_buffers_are_left
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @manual_and_stored_buffers_are_left(%box: memref<memref<2xi32>>) {
  %a = memref.alloc() {bufferization.manual_deallocation} : memref<2xi32>
  call @keeps_nothing(%a) : (memref<2xi32>) -> ()
  %b = memref.alloc() : memref<2xi32>
  memref.store %b, %box[] : memref<memref<2xi32>>
  return
}

// CHECK-LABEL: @main
// CHECK-NOT: memref.realloc
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %five = arith.constant 5 : i32
  %first = memref.alloc() : memref<i32>
  memref.store %five, %first[] : memref<i32>
  %x = call @loop_of_branches(%first, %c3) : (memref<i32>, index) -> i32
  %short = memref.alloc() : memref<2xi32>
  memref.store %x, %short[%c1] : memref<2xi32>
  %long = memref.realloc %short : memref<2xi32> to memref<9xi32>
  %y = memref.load %long[%c1] : memref<9xi32>
  // RESULT: 40
  vector.print %y : i32
  return
}
