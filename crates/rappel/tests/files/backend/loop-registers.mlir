// A loop keeps what it carries and what it reads in registers, even if those came on the stack.
// RUN: rappel compile %s --backend rappel -o %t.o && objdump -d --no-show-raw-insn %t.o | FileCheck %s

// CHECK: movss (%r{{.*}},%r{{.*}},4),%xmm
// CHECK-NEXT: mulss (%r{{.*}},%r{{.*}},4),%xmm
// CHECK-NEXT: addss %xmm{{.*}},%xmm
// CHECK-NEXT: add $0x1,%r
// CHECK-NEXT: cmp %r{{.*}},%r
// CHECK-NEXT: jl
func.func @dot(%a: memref<?xf32>, %b: memref<?xf32>, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%sum = %zero) -> f32 {
    %x = memref.load %a[%i] : memref<?xf32>
    %y = memref.load %b[%i] : memref<?xf32>
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    scf.yield %next : f32
  }
  return %total : f32
}
