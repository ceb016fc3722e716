// REQUIRES: c++
// RUN: rappel compile %s -O2 -o %t.o && rappel compile %s -o %t.h
// RUN: cc -Wall -Wextra -Werror -include %t.h %S/object-and-header.c %t.o -o %t && %t | FileCheck %s
// RUN: c++ -Wall -Wextra -Werror -fsyntax-only -x c++ -include %t.h %S/object-and-header.c
// RUN: cc -shared %t.o -o %t.so
// RUN: FileCheck %s --check-prefix=HEADER < %t.h
// RUN: rappel compile %s --emit c-header --index-bitwidth 32 | FileCheck %s --check-prefix=NARROW

// CHECK: row 4 5 6
// NARROW: int32_t sizes[2];
func.func @row(%m: memref<?x?xf32>, %i: index) -> memref<?xf32, strided<[1], offset: ?>> attributes {llvm.emit_c_interface} {
  %one = arith.constant 1 : index
  %n = memref.dim %m, %one : memref<?x?xf32>
  %row = memref.subview %m[%i, 0] [1, %n] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  return %row : memref<?xf32, strided<[1], offset: ?>>
}

// CHECK: swapped 1 (2, 1.5) rank 2
func.func @swap(%z: complex<f32>, %any: memref<*xf32>) -> (i1, complex<f32>, index) attributes {llvm.emit_c_interface} {
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %less = arith.cmpf olt, %re, %im : f32
  %swapped = complex.create %im, %re : complex<f32>
  %rank = memref.rank %any : memref<*xf32>
  return %less, %swapped, %rank : i1, complex<f32>, index
}

// CHECK: through C 42
// HEADER: , for C to define
// HEADER-NEXT: int64_t _mlir_ciface_read(memref_0d_int64 *arg0);
func.func private @read(memref<i64>) -> i64 attributes {llvm.emit_c_interface}

// HEADER: int64_t through_c(int64_t arg0);
func.func @through_c(%x: i64) -> i64 {
  %cell = memref.alloca() : memref<i64>
  memref.store %x, %cell[] : memref<i64>
  %y = call @read(%cell) : (memref<i64>) -> i64
  return %y : i64
}

// HEADER: void bare(double *arg0);
func.func @bare(%m: memref<4xf64>) attributes {llvm.bareptr} { return }

// HEADER: // @expanded is left out: it needs a C wrapper
func.func @expanded(%m: memref<4xf64>) { return }

// HEADER: // @odd is left out: C has no type like `i7`
func.func @odd(%x: i7) attributes {llvm.emit_c_interface} { return }

// HEADER: // @double is left out
func.func @double() { return }

// HEADER: // @a\nb is left out
func.func @"a\0Ab"() { return }
