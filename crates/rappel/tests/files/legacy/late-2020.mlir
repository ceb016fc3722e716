// RUN: rappel run %s | FileCheck %s
// RUN: rappel upgrade %s | rappel opt --mlir-print-debuginfo | FileCheck %s --check-prefix=KEPT

!grid = type memref<2x2xi32, offset: 0, strides: [2, 1]>
// KEPT: func.func private @unused(memref<2x2xi32, strided<[2, 1]>>)
func @unused(!grid)

func @main() {
  %a = constant -9 : i32
  %b = constant 2 : i32
  // KEPT: arith.divsi {{.*}} {note = "kept"} : i32 loc(#[[PLACE:.*]])
  // KEPT: #[[PLACE]] = loc("paper.c":3:4)
  %q = divi_signed %a, %b {note = "kept"} : i32 loc("paper.c":3:4)
  %wrapped = llvm.mlir.cast %q : i32 to !llvm.i32
  %square = llvm.mul %wrapped, %wrapped : !llvm.i32
  %plain = llvm.mlir.cast %square : !llvm.i32 to i32
  %all = splat %plain : vector<3xi32>
  %sum = vector.reduction "add", %all : vector<3xi32> into i32
  // CHECK: 48
  vector.print %sum : i32
  return
}
