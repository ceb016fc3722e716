// Turns that touch each other's elements keep their order, whatever the number of threads.
// REQUIRES: libomp
// RUN: OMP_NUM_THREADS=3 rappel run %s --openmp | FileCheck %s

!row = memref<?xi32, strided<[?], offset: ?>>
#each = affine_map<(i) -> (i)>

func.func private @add_one(%from: !row, %to: !row) {
  %one = arith.constant 1 : i32
  linalg.map ins(%from : !row) outs(%to : !row) (%x: i32, %old: i32) {
    %y = arith.addi %x, %one : i32
    linalg.yield %y : i32
  }
  return
}

func.func private @add_one_to_previous(%row: !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%row : !row) {
  ^bb0(%old: i32):
    %i = linalg.index 0 : index
    %before = arith.subi %i, %c1 : index
    %at = arith.maxsi %before, %c0 : index
    %x = memref.load %row[%at] : !row
    %y = arith.addi %x, %one : i32
    linalg.yield %y : i32
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %back = arith.constant -1 : index
  %n = arith.constant 300000 : index
  %below_n = arith.constant 299999 : index
  %zero = arith.constant 0 : i32
  %all = memref.alloc() : memref<300001xi32>
  %first = memref.subview %all[%c0] [%n] [%c1] : memref<300001xi32> to !row
  %last = memref.subview %all[%c1] [%n] [%c1] : memref<300001xi32> to !row
  %first_reversed = memref.subview %all[%below_n] [%n] [%back] : memref<300001xi32> to !row
  %last_reversed = memref.subview %all[%n] [%n] [%back] : memref<300001xi32> to !row
  %one_place = memref.subview %all[%c0] [%n] [%c0] : memref<300001xi32> to !row

  // CHECK: 300000
  linalg.fill ins(%zero : i32) outs(%all : memref<300001xi32>)
  call @add_one(%first, %last) : (!row, !row) -> ()
  %a = memref.load %all[%n] : memref<300001xi32>
  vector.print %a : i32

  // CHECK-NEXT: 300000
  linalg.fill ins(%zero : i32) outs(%all : memref<300001xi32>)
  call @add_one(%last_reversed, %first_reversed) : (!row, !row) -> ()
  %b = memref.load %all[%c0] : memref<300001xi32>
  vector.print %b : i32

  // CHECK-NEXT: 300000
  linalg.fill ins(%zero : i32) outs(%all : memref<300001xi32>)
  call @add_one_to_previous(%first) : (!row) -> ()
  %c = memref.load %all[%below_n] : memref<300001xi32>
  vector.print %c : i32

  // CHECK-NEXT: 300000
  linalg.fill ins(%zero : i32) outs(%all : memref<300001xi32>)
  %one = arith.constant 1 : i32
  linalg.add ins(%one_place, %one : !row, i32) outs(%one_place : !row)
  %d = memref.load %all[%c0] : memref<300001xi32>
  vector.print %d : i32
  memref.dealloc %all : memref<300001xi32>
  return
}
