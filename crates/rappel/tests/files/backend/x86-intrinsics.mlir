// Intrinsics that are one instruction, with vectors, counts, constants and masks.
// RUN: rappel run %s --backend rappel --cpu x86-64 | FileCheck %s
// RUN: rappel run %s --backend rappel --cpu native | FileCheck %s

// CHECK: ( 5, 25, 61, 180000 )
// CHECK-NEXT: ( 5, 25, 61, 32767, 2, 12, 30, 32767 )
// CHECK-NEXT: ( 0, 0, 0, 0, 0, 0, -1, -1 )
// CHECK-NEXT: 5

func.func @shifted(%a: vector<4xi32>, %count: i32) -> vector<4xi32> {
  %0 = llvm.call_intrinsic "llvm.x86.sse2.psrli.d"(%a, %count) : (vector<4xi32>, i32) -> vector<4xi32>
  return %0 : vector<4xi32>
}

func.func @main() {
  llvm.call_intrinsic "llvm.x86.sse2.pause"() : () -> ()
  %a = arith.constant dense<[1, 2, 3, 4, 5, 6, -300, -300]> : vector<8xi16>
  %squares = llvm.call_intrinsic "llvm.x86.sse2.pmadd.wd"(%a, %a) : (vector<8xi16>, vector<8xi16>) -> vector<4xi32>
  vector.print %squares : vector<4xi32>
  %one = arith.constant 1 : i32
  %halves = call @shifted(%squares, %one) : (vector<4xi32>, i32) -> vector<4xi32>
  %packed = llvm.call_intrinsic "llvm.x86.sse2.packssdw.128"(%squares, %halves) : (vector<4xi32>, vector<4xi32>) -> vector<8xi16>
  vector.print %packed : vector<8xi16>
  %many = arith.constant 256 : i32
  %signs = llvm.call_intrinsic "llvm.x86.sse2.psrai.w"(%a, %many) : (vector<8xi16>, i32) -> vector<8xi16>
  vector.print %signs : vector<8xi16>
  %x = arith.constant dense<[1.0, 4.0, 2.0, 3.0]> : vector<4xf32>
  %y = arith.constant dense<3.0> : vector<4xf32>
  %less = arith.constant 1 : i8
  %mask = llvm.call_intrinsic "llvm.x86.sse.cmp.ps"(%x, %y, %less) : (vector<4xf32>, vector<4xf32>, i8) -> vector<4xf32>
  %bits = llvm.call_intrinsic "llvm.x86.sse.movmsk.ps"(%mask) : (vector<4xf32>) -> i32
  vector.print %bits : i32
  return
}
