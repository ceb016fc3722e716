// An update of a slice may be made in a copy, which has other strides than the slice.
// RUN: rappel run %s | FileCheck %s
// RUN: rappel opt %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline | rappel run - | FileCheck %s

!whole = tensor<2x4xi32>
!part = tensor<2x3xi32>
!gaps = memref<2x3xi32, strided<[4, 1]>>

// Two of its three columns would be evenly spaced in the whole, but are not in a copy.
func.func private @show_outer_columns(%x: i32, %turns: index, %is_set: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %whole = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 7]]> : !whole
  %part = tensor.extract_slice %whole[0, 0] [2, 3] [1, 1] : !whole to !part
  %updated = tensor.insert %x into %part[%c0, %c0] : !part
  %looped = scf.for %i = %c0 to %turns step %c1 iter_args(%t = %part) -> !part {
    %next = tensor.insert %x into %t[%c1, %c0] : !part
    scf.yield %next : !part
  }
  %chosen = scf.if %is_set -> !part {
    %next = tensor.insert %x into %part[%c0, %c1] : !part
    scf.yield %next : !part
  } else {
    scf.yield %part : !part
  }
  %updated_columns = tensor.extract_slice %updated[0, 0] [2, 2] [1, 2] : !part to tensor<2x2xi32>
  %updated_row = tensor.collapse_shape %updated_columns [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %updated_lanes = vector.transfer_read %updated_row[%c0], %x : tensor<4xi32>, vector<4xi32>
  vector.print %updated_lanes : vector<4xi32>
  %looped_columns = tensor.extract_slice %looped[0, 0] [2, 2] [1, 2] : !part to tensor<2x2xi32>
  %looped_row = tensor.collapse_shape %looped_columns [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %looped_lanes = vector.transfer_read %looped_row[%c0], %x : tensor<4xi32>, vector<4xi32>
  vector.print %looped_lanes : vector<4xi32>
  %chosen_columns = tensor.extract_slice %chosen[0, 0] [2, 2] [1, 2] : !part to tensor<2x2xi32>
  %chosen_row = tensor.collapse_shape %chosen_columns [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  %chosen_lanes = vector.transfer_read %chosen_row[%c0], %x : tensor<4xi32>, vector<4xi32>
  vector.print %chosen_lanes : vector<4xi32>
  return
}

func.func private @expose(%x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %constant = arith.constant dense<[[0, 1, 2, 3], [4, 5, 6, 7]]> : !whole
  %whole = tensor.insert %x into %constant[%c0, %c1] : !whole
  %part = tensor.extract_slice %whole[0, 0] [2, 3] [1, 1] : !whole to !part
  %updated = tensor.insert %x into %part[%c0, %c0] : !part
  %read = bufferization.to_buffer %updated read_only : !part to !gaps
  %a = memref.load %read[%c1, %c0] : !gaps
  vector.print %a : i32
  %written = bufferization.to_buffer %part : !part to !gaps
  %b = memref.load %written[%c1, %c1] : !gaps
  vector.print %b : i32
  %open = bufferization.to_buffer %whole : !whole to memref<2x4xi32, strided<[?, -2], offset: ?>>
  %c = memref.load %open[%c1, %c1] : memref<2x4xi32, strided<[?, -2], offset: ?>>
  vector.print %c : i32
  return
}

func.func @main() {
  %x = arith.constant 9 : i32
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  // CHECK: ( 9, 2, 4, 6 )
  // CHECK-NEXT: ( 0, 2, 9, 6 )
  // CHECK-NEXT: ( 0, 2, 4, 6 )
  call @show_outer_columns(%x, %c1, %true) : (i32, index, i1) -> ()
  // CHECK-NEXT: 4
  // CHECK-NEXT: 5
  // CHECK-NEXT: 5
  call @expose(%x) : (i32) -> ()
  return
}
