// RUN: rappel run %s | FileCheck %s --match-full-lines

func.func @print_misalignment(%m: memref<*xi32>, %alignment: index) {
  %address = memref.extract_aligned_pointer_as_index %m : memref<*xi32> -> index
  %rest = arith.remui %address, %alignment : index
  vector.print %rest : index
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  %c4096 = arith.constant 4096 : index
  %seven = arith.constant 7 : i32

  // CHECK: 0
  %page = memref.alloc(%c3) {alignment = 4096} : memref<?xi32>
  %u0 = memref.cast %page : memref<?xi32> to memref<*xi32>
  func.call @print_misalignment(%u0, %c4096) : (memref<*xi32>, index) -> ()
  %promised = memref.assume_alignment %page, 4096 : memref<?xi32>
  memref.prefetch %promised[%c1], write, locality<3>, data : memref<?xi32>
  memref.store %seven, %promised[%c1] {nontemporal = true} : memref<?xi32>

  // A buffer keeps its elements as it grows and shrinks, and takes on an alignment either way.
  // CHECK-NEXT: 0
  // CHECK-NEXT: 7
  %grown = memref.realloc %page(%c4096) : memref<?xi32> to memref<?xi32>
  %kept = memref.realloc %grown(%c64) : memref<?xi32> to memref<?xi32>
  %shrunk = memref.realloc %kept {alignment = 4096} : memref<?xi32> to memref<2xi32>
  %u1 = memref.cast %shrunk : memref<2xi32> to memref<*xi32>
  func.call @print_misalignment(%u1, %c4096) : (memref<*xi32>, index) -> ()
  %second = memref.load %shrunk[%c1] : memref<2xi32>
  vector.print %second : i32
  memref.dealloc %u1 : memref<*xi32>

  // Vectors are aligned as LLVM's loads assume.
  // CHECK-NEXT: 0
  %rows = memref.alloc() : memref<2xvector<16xf32>>
  %address = memref.extract_aligned_pointer_as_index %rows : memref<2xvector<16xf32>> -> index
  %rest = arith.remui %address, %c64 : index
  vector.print %rest : index

  // A layout may reach far to both sides of the pointer.
  // CHECK-NEXT: 7
  %wide = memref.alloc(%c64) {alignment = 64} : memref<?x4xi32, strided<[-100000, 100000], offset: 5>>
  %other = memref.alloca() : memref<2xi32, strided<[-3]>>
  %apart:2 = memref.distinct_objects %wide, %other
    : memref<?x4xi32, strided<[-100000, 100000], offset: 5>>, memref<2xi32, strided<[-3]>>
  %c63 = arith.constant 63 : index
  memref.store %seven, %apart#0[%c63, %c0] : memref<?x4xi32, strided<[-100000, 100000], offset: 5>>
  memref.store %seven, %apart#0[%c0, %c3] : memref<?x4xi32, strided<[-100000, 100000], offset: 5>>
  memref.store %seven, %apart#1[%c1] : memref<2xi32, strided<[-3]>>
  %lowest = memref.load %apart#0[%c63, %c0] : memref<?x4xi32, strided<[-100000, 100000], offset: 5>>
  vector.print %lowest : i32
  memref.dealloc %wide : memref<?x4xi32, strided<[-100000, 100000], offset: 5>>

  // Neither a scope nor a cast to an unranked memref grows the stack.
  // CHECK-NEXT: 1000000
  %million = arith.constant 1000000 : index
  %count = scf.for %i = %c0 to %million step %c1 iter_args(%sum = %c0) -> index {
    %rank = memref.alloca_scope -> index {
      %buffer = memref.alloca(%c4096) : memref<?xi32>
      memref.store %seven, %buffer[%c0] : memref<?xi32>
      memref.alloca_scope.return %c1 : index
    }
    %unranked = memref.cast %other : memref<2xi32, strided<[-3]>> to memref<*xi32>
    %next = arith.addi %sum, %rank : index
    scf.yield %next : index
  }
  vector.print %count : index
  return
}
