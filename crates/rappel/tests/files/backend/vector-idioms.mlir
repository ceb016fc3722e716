// What kernels are made of takes the instructions that are meant for it.
// RUN: rappel compile %s --backend rappel --cpu x86-64-v3 -o %t.o && objdump -d --no-show-raw-insn %t.o | FileCheck %s

!v = vector<8xf32>

// CHECK-LABEL: <clamp>:
// CHECK-NEXT: vmaxps
// CHECK-NEXT: vminps
// CHECK-NEXT: ret
func.func @clamp(%x: !v, %low: !v, %high: !v) -> !v {
  %is_below = arith.cmpf olt, %x, %low : !v
  %raised = arith.select %is_below, %low, %x : vector<8xi1>, !v
  %is_above = arith.cmpf ogt, %raised, %high : !v
  %clamped = arith.select %is_above, %high, %raised : vector<8xi1>, !v
  return %clamped : !v
}

// CHECK-LABEL: <less>:
// CHECK-NEXT: vminsd
func.func @less(%a: f64, %b: f64) -> f64 {
  %is_less = arith.cmpf olt, %a, %b : f64
  %least = arith.select %is_less, %a, %b : f64
  return %least : f64
}

// CHECK-LABEL: <between>:
// CHECK-NEXT: vcmpltpd
// CHECK-NEXT: vcmpltpd
// CHECK-NEXT: vandps
// CHECK-NEXT: vblendvps
func.func @between(%a: vector<4xf64>, %b: vector<4xf64>, %c: vector<4xf64>) -> vector<4xf64> {
  %first = arith.cmpf olt, %a, %b : vector<4xf64>
  %second = arith.cmpf olt, %b, %c : vector<4xf64>
  %both = arith.andi %first, %second : vector<4xi1>
  %chosen = arith.select %both, %b, %a : vector<4xi1>, vector<4xf64>
  return %chosen : vector<4xf64>
}

// CHECK-LABEL: <last_round>:
// CHECK-NOT: vpcmpgtq
// CHECK: vpcmpgtd
// CHECK-NEXT: vmaskmovps (%rdi,%rsi,4)
func.func @last_round(%start: !llvm.ptr, %at: i64, %left: i64) -> !v {
  %indices = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi64>
  %bound = vector.broadcast %left : i64 to vector<8xi64>
  %mask = arith.cmpi ult, %indices, %bound : vector<8xi64>
  %from = llvm.getelementptr %start[%at] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %loaded = llvm.intr.masked.load %from, %mask {alignment = 4 : i32} : (!llvm.ptr, vector<8xi1>) -> !v
  return %loaded : !v
}

// CHECK-LABEL: <spread>:
// CHECK-NEXT: vbroadcastss (%rdi)
func.func @spread(%from: !llvm.ptr) -> vector<8xi32> {
  %lane = llvm.load %from : !llvm.ptr -> i32
  %all = vector.broadcast %lane : i32 to vector<8xi32>
  return %all : vector<8xi32>
}

// CHECK-LABEL: <shuffles>:
// CHECK-NEXT: vperm2f128 $0x31
// CHECK-NEXT: vshufps $0xdd
// CHECK-NEXT: vpermpd $0xd8
func.func @shuffles(%a: !v, %b: !v) -> !v {
  %upper = vector.shuffle %a, %b [4, 5, 6, 7, 12, 13, 14, 15] : !v, !v
  %odd = vector.shuffle %upper, %b [1, 3, 5, 7, 9, 11, 13, 15] : !v, !v
  return %odd : !v
}
