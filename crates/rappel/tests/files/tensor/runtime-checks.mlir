// RUN: not rappel run %s --runtime-checks -e index | FileCheck %s --check-prefix=INDEX
// RUN: not rappel run %s --runtime-checks -e store | FileCheck %s --check-prefix=STORE
// RUN: not rappel run %s --runtime-checks -e affine | FileCheck %s --check-prefix=AFFINE
// RUN: not rappel run %s --runtime-checks -e slice | FileCheck %s --check-prefix=SLICE
// RUN: not rappel run %s --runtime-checks -e insertion | FileCheck %s --check-prefix=INSERTION
// RUN: not rappel run %s --runtime-checks -e cast | FileCheck %s --check-prefix=CAST
// RUN: not rappel run %s --runtime-checks -e layout | FileCheck %s --check-prefix=LAYOUT
// RUN: not rappel run %s --runtime-checks -e expansion | FileCheck %s --check-prefix=EXPANSION
// RUN: not rappel run %s --runtime-checks -e copy | FileCheck %s --check-prefix=COPY
// RUN: not rappel run %s --runtime-checks -e linalg | FileCheck %s --check-prefix=LINALG
// RUN: rappel run %s --runtime-checks -e edges | FileCheck %s --check-prefix=EDGES
// RUN: rappel opt %s --generate-runtime-verification=verbose-level=0 | FileCheck %s --check-prefix=PASS

// PASS-LABEL: @checked
// PASS: cf.assert %{{.*}}, "{{.*}}runtime-checks.mlir:{{.*}}: error: tensor.extract: the index is outside dimension 0"
// INDEX: runtime-checks.mlir:25:10: error:
func.func @checked(%which: index, %c1: index, %c4: index) {
  %t = tensor.splat %c1[%c4] : tensor<?xindex>
  %m = memref.alloc(%c4) : memref<?xindex>
  %odd = memref.reinterpret_cast %m to offset: [%c1], sizes: [2], strides: [%c4] : memref<?xindex> to memref<2xindex, strided<[?], offset: ?>>
  scf.index_switch %which
  case 0 {
    // INDEX-SAME: tensor.extract: the index is outside dimension 0
    // INDEX-NEXT: %x = tensor.extract %t[%c4]
    %x = tensor.extract %t[%c4] : tensor<?xindex>
    scf.yield
  }
  case 1 {
    // STORE: memref.store: the index is outside dimension 0
    memref.store %c1, %m[%c4] : memref<?xindex>
    scf.yield
  }
  case 2 {
    // AFFINE: affine.load: the index is outside dimension 0
    %x = affine.load %m[symbol(%c1) - 2] : memref<?xindex>
    scf.yield
  }
  case 3 {
    // SLICE: tensor.extract_slice: the slice reaches outside dimension 0
    %x = tensor.extract_slice %t[%c1] [2] [3] : tensor<?xindex> to tensor<2xindex>
    scf.yield
  }
  case 4 {
    // INSERTION: tensor.insert_slice: dimension 0 of the source is not the size of the slice
    %x = tensor.insert_slice %t into %t[0] [%c1] [1] : tensor<?xindex> into tensor<?xindex>
    scf.yield
  }
  case 5 {
    // CAST: tensor.cast: dimension 0 of the source is not the size of the result
    %x = tensor.cast %t : tensor<?xindex> to tensor<5xindex>
    scf.yield
  }
  case 6 {
    // LAYOUT: memref.cast: the source has another stride
    %x = memref.cast %odd : memref<2xindex, strided<[?], offset: ?>> to memref<2xindex>
    scf.yield
  }
  case 7 {
    // EXPANSION: tensor.expand_shape: dimension 0 of the source is not the size of its group
    %x = tensor.expand_shape %t [[0, 1]] output_shape [%c1, 2] : tensor<?xindex> into tensor<?x2xindex>
    scf.yield
  }
  case 8 {
    // COPY: memref.copy: the operands differ in dimension 0
    memref.copy %odd, %m : memref<2xindex, strided<[?], offset: ?>> to memref<?xindex>
    scf.yield
  }
  case 9 {
    // LINALG: linalg.copy: dimension 0
    linalg.copy ins(%odd : memref<2xindex, strided<[?], offset: ?>>) outs(%m : memref<?xindex>)
    scf.yield
  }
  default {
    %none = arith.subi %c1, %c1 : index
    %last = arith.subi %c4, %c1 : index
    %back = arith.subi %none, %c1 : index
    %empty = tensor.extract_slice %t[%c4] [%none] [1] : tensor<?xindex> to tensor<?xindex>
    %reversed = tensor.extract_slice %t[%last] [4] [%back] : tensor<?xindex> to tensor<4xindex>
    %x = tensor.extract %reversed[%last] : tensor<4xindex>
    // EDGES: 1
    vector.print %x : index
  }
  return
}

func.func @index() {
  %which = arith.constant 0 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @store() {
  %which = arith.constant 1 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @affine() {
  %which = arith.constant 2 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @slice() {
  %which = arith.constant 3 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @insertion() {
  %which = arith.constant 4 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @cast() {
  %which = arith.constant 5 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @layout() {
  %which = arith.constant 6 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @expansion() {
  %which = arith.constant 7 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @copy() {
  %which = arith.constant 8 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @linalg() {
  %which = arith.constant 9 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @edges() {
  %which = arith.constant 10 : index
  call @check(%which) : (index) -> ()
  return
}

func.func @check(%which: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  call @checked(%which, %c1, %c4) : (index, index, index) -> ()
  return
}
