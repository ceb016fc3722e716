// This file is printed as it is written, and comes back from the generic form.
// RUN: grep -v ^// %s > %t
// RUN: rappel opt %s | diff -B %t -
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | diff -B %t -

module {
  llvm.func @printf(!llvm.ptr, ...) -> i32
  llvm.func fastcc @quick(i32 {llvm.signext}) -> (i8 {llvm.zeroext})
  llvm.func @calls(%arg0: i32, %arg1: !llvm.ptr) {
    %0 = llvm.call fastcc tail @quick(%arg0) {no_inline} : (i32 {llvm.signext}) -> (i8 {llvm.zeroext})
    %1 = llvm.call @printf(%arg1, %arg0) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
    llvm.call %arg1(%arg0) ["deopt"(%arg0, %arg1 : i32, !llvm.ptr), "empty"()] : !llvm.ptr, (i32) -> ()
    %2 = llvm.call_intrinsic "llvm.ctpop"(%arg0) : (i32) -> i32
    %3 = llvm.inline_asm has_side_effects asm_dialect = intel "mov $0, $1", "=r,r,~{memory}" %arg0 : (i32) -> i32
    llvm.return
  }
  llvm.func @branches(%arg0: i1, %arg1: i8) -> i8 {
    llvm.cond_br %arg0 weights([1, 9]), ^bb1, ^bb2(%arg1 : i8)
  ^bb1:  // pred: ^bb0
    llvm.switch %arg1 : i8, ^bb3 [
      -1: ^bb2(%arg1 : i8),
      1: ^bb3
    ] {branch_weights = array<i32: 1, 2, 3>}
  ^bb2(%0: i8):  // 3 preds: ^bb0, ^bb1, ^bb3
    llvm.blocktag <id = 1>
    llvm.return %0 : i8
  ^bb3:  // 2 preds: ^bb1, ^bb1
    %1 = llvm.blockaddress <function = @branches, tag = <id = 1>> : !llvm.ptr
    llvm.indirectbr %1 : !llvm.ptr, [
    ^bb2(%arg1 : i8),
    ^bb4
    ]
  ^bb4:  // pred: ^bb3
    llvm.switch %arg1 : i8, ^bb5 [
    ]
  ^bb5:  // pred: ^bb4
    llvm.unreachable
  }
  llvm.mlir.global external @label() {addr_space = 0 : i32} : !llvm.ptr {
    %0 = llvm.blockaddress <function = @branches, tag = <id = 1>> : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.func @exceptions(%arg0: i32) -> i8 attributes {personality = @printf} {
    %0 = llvm.mlir.zero : !llvm.ptr
    %1 = llvm.mlir.zero : !llvm.array<0 x ptr>
    %2 = llvm.invoke fastcc @quick(%arg0) to ^bb1 unwind ^bb2(%arg0 : i32) : (i32) -> i8
  ^bb1:  // pred: ^bb0
    llvm.return %2 : i8
  ^bb2(%3: i32):  // pred: ^bb0
    %4 = llvm.landingpad cleanup (catch %0 : !llvm.ptr) (filter %1 : !llvm.array<0 x ptr>) : !llvm.struct<(ptr, i32)>
    llvm.resume %4 : !llvm.struct<(ptr, i32)>
  }
  llvm.func @forwards(%arg0: !llvm.ptr {llvm.align = 8 : i64, llvm.byval = i64}) -> i8 {
    %0 = llvm.call musttail @forwards(%arg0) : (!llvm.ptr {llvm.align = 8 : i64, llvm.byval = i64}) -> i8
    llvm.return %0 : i8
  }
}
