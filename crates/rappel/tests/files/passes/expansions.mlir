// The passes that expand memref ops leave the allocator and the width of `index` to a later one.
// RUN: rappel opt %s --expand-realloc --memref-expand --expand-strided-metadata --scf-forall-to-for -o %t
// RUN: FileCheck %s --check-prefix=SIMPLER --implicit-check-not=llvm. --implicit-check-not=_shape --implicit-check-not=subview \
// RUN:   --implicit-check-not=realloc --implicit-check-not=memref.reshape --implicit-check-not=forall < %t
// SIMPLER: memref.reinterpret_cast
// RUN: rappel run %t | FileCheck %s
// RUN: rappel opt %t --lower-affine --convert-scf-to-cf '--finalize-memref-to-llvm=use-generic-functions index-bitwidth=32' \
// RUN:   --convert-arith-to-llvm=index-bitwidth=32 --convert-cf-to-llvm=index-bitwidth=32 --convert-vector-to-llvm \
// RUN:   --convert-func-to-llvm=index-bitwidth=32 --reconcile-unrealized-casts \
// RUN:   | rappel translate --mlir-to-llvmir | FileCheck %s --check-prefix=OPTIONS --implicit-check-not=@malloc --implicit-check-not=@free
// OPTIONS: @_mlir_memref_to_llvm_alloc(i32

// The bound stays a symbol.
func.func @bounded(%m: memref<?xf32>, %n: index) {
  %zero = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    %part = memref.subview %m[%i] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
    %size = memref.dim %part, %zero : memref<?xf32, strided<[1], offset: ?>>
    affine.for %j = 0 to %size {}
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %twelve = arith.constant 12 : index
  %small = memref.alloc() : memref<8xi32>
  scf.forall (%i) in (8) {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %small[%i] : memref<8xi32>
  }
  %grown = memref.realloc %small(%twelve) : memref<8xi32> to memref<?xi32>
  %aligned = memref.realloc %grown {alignment = 64} : memref<?xi32> to memref<9xi32>
  %flat = memref.realloc %aligned : memref<9xi32> to memref<8xi32>

  %square = memref.expand_shape %flat [[0, 1]] output_shape [2, 4] : memref<8xi32> into memref<2x4xi32>
  %column = memref.subview %square[0, %two] [%two, %one] [1, 1] : memref<2x4xi32> to memref<?x?xi32, strided<[4, 1], offset: ?>>
  %line = memref.collapse_shape %column [[0, 1]] : memref<?x?xi32, strided<[4, 1], offset: ?>> into memref<?xi32, strided<[?], offset: ?>>
  %six = memref.load %line[%one] : memref<?xi32, strided<[?], offset: ?>>
  // CHECK: 6
  vector.print %six : i32

  %shape = memref.alloca() : memref<2xi32>
  %rows = arith.constant 4 : i32
  %columns = arith.constant 2 : i32
  memref.store %rows, %shape[%zero] : memref<2xi32>
  memref.store %columns, %shape[%one] : memref<2xi32>
  %tall = memref.reshape %flat(%shape) : (memref<8xi32>, memref<2xi32>) -> memref<?x?xi32>
  scf.forall () in () {
    %five = memref.load %tall[%two, %one] : memref<?x?xi32>
    // CHECK-NEXT: 5
    vector.print %five : i32
  }
  memref.dealloc %flat : memref<8xi32>
  return
}
