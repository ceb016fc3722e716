// REQUIRES: libLLVM
// Rappel's back end takes inline assembly that is one simple instruction, and computes what the processor does.
// RUN: rappel run %s --backend rappel | FileCheck %s --match-full-lines
// RUN: rappel run %s --backend llvm | FileCheck %s --match-full-lines

llvm.func @check(%x: i64, %y: i32, %cell: !llvm.ptr) {
  %four = llvm.mlir.constant(4 : i32) : i32
  %minus = llvm.mlir.constant(-2 : i32) : i32
  // CHECK: 56
  %0 = llvm.inline_asm "rolq $1, $0", "=r,J,0,~{cc}" %four, %x : (i32, i64) -> i64
  vector.print %0 : i64
  // CHECK-NEXT: -9223372036854775807
  %1 = llvm.inline_asm "ror $$1, ${0}", "=r,0" %y : (i32) -> i32
  %2 = llvm.inline_asm "addq $1, $0", "=r,i,0" %minus, %x : (i32, i64) -> i64
  vector.print %2 : i64
  // CHECK-NEXT: 2147483644
  vector.print %1 : i32
  // CHECK-NEXT: -2
  %3 = llvm.inline_asm "sarl $$34, $0", "=r,0" %y : (i32) -> i32
  vector.print %3 : i32
  // CHECK-NEXT: -117440513
  %4 = llvm.inline_asm "bswap $0", "=r,0" %y : (i32) -> i32
  vector.print %4 : i32
  // CHECK-NEXT: 8
  %5 = llvm.inline_asm "negl $0", "=r,0" %y : (i32) -> i32
  vector.print %5 : i32

  llvm.inline_asm has_side_effects operand_attrs = [{elementtype = i32}] "movl $$255, $0", "=*m" %cell : (!llvm.ptr) -> ()
  llvm.inline_asm has_side_effects operand_attrs = [{elementtype = i32}, {}, {elementtype = i32}]
    "sub $1, $0", "=*m,r,*m" %cell, %y, %cell : (!llvm.ptr, i32, !llvm.ptr) -> ()
  llvm.inline_asm has_side_effects operand_attrs = [{elementtype = i8}, {elementtype = i8}]
    "notb $0", "=*m,*m" %cell, %cell : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.inline_asm has_side_effects "pause", "" : () -> ()
  llvm.inline_asm has_side_effects "mfence", "~{memory}" : () -> ()
  // CHECK-NEXT: 504
  %6 = llvm.inline_asm has_side_effects operand_attrs = [{elementtype = i32}] "movl $1, $0", "=r,*m" %cell : (!llvm.ptr) -> i32
  vector.print %6 : i32
  llvm.return
}

llvm.func @main() {
  %x = llvm.mlir.constant(0x8000000000000003 : i64) : i64
  %y = llvm.mlir.constant(-8 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %cell = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.call @check(%x, %y, %cell) : (i64, i32, !llvm.ptr) -> ()
  llvm.return
}
