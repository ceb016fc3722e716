// A program has the runtime and libm, and a `main` with no result exits with 0.
// RUN: rappel compile %s -o %t && %t | FileCheck %s
// RUN: RAPPEL_LIBLLVM=/absent rappel compile %s --emit exe -o %t.bin && %t.bin | FileCheck %s
// RUN: rappel compile %s -O2 -g -o %t && %t | FileCheck %s
// RUN: rappel compile %s --index-bitwidth 32 -o %t && %t | FileCheck %s

// CHECK: 0.841471
// CHECK: sizes = [2, 2]
// CHECK-NEXT: [1,   3]
// CHECK-NEXT: [4,   6]

// At another width, the runtime's functions would misread a memref.
// RUN: not rappel compile %s --index-bitwidth 16 -o %t 2>&1 | FileCheck %s --check-prefix=NARROW
// NARROW: nothing defines `printMemrefI32`; {{.*}} an `index` of 32 or 64 bits

memref.global @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %one = arith.constant 1.0 : f32
  %sine = math.sin %one : f32
  vector.print %sine : f32
  %table = memref.get_global @table : memref<2x3xi32>
  %ends = memref.subview %table[0, 0] [2, 2] [1, 2] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 2]>>
  %copy = memref.alloca() : memref<2x2xi32>
  memref.copy %ends, %copy : memref<2x2xi32, strided<[3, 2]>> to memref<2x2xi32>
  %any = memref.cast %copy : memref<2x2xi32> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return
}
