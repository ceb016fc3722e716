// The terms of an index that stay the same are summed before the loop, and neighbours share the start of their row.
// RUN: rappel run %s --backend rappel | FileCheck %s
// RUN: rappel compile %s --backend rappel -o %t.o && objdump --disassemble=neighbours %t.o | FileCheck %s --check-prefix CODE

// CODE: movss (%[[ROW:r[a-z0-9]+]],%[[AT:r[a-z0-9]+]],4)
// CODE-NEXT: addss -0x4(%[[ROW]],%[[AT]],4)
func.func @neighbours(%cells: memref<12xf32>, %plane: index, %row: index, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %back = arith.constant -1 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero) -> f32 {
    %within = arith.addi %row, %i : index
    %at = arith.addi %within, %plane : index
    %before = arith.addi %at, %back : index
    %x = memref.load %cells[%at] : memref<12xf32>
    %y = memref.load %cells[%before] : memref<12xf32>
    %both = arith.addf %x, %y : f32
    %next = arith.addf %sum, %both : f32
    scf.yield %next : f32
  }
  return %total : f32
}

memref.global constant @cells : memref<12xf32> = dense<[0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11.]>

func.func @main() {
  %cells = memref.get_global @cells : memref<12xf32>
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  // CHECK: 51
  %sum = call @neighbours(%cells, %c6, %c2, %c3) : (memref<12xf32>, index, index, index) -> f32
  vector.print %sum : f32
  return
}
