// A global holds addresses of blocks in a function that comes later, and that lowering rebuilds.
// RUN: rappel run %s | FileCheck %s
// RUN: rappel opt %s --convert-to-llvm | rappel translate --mlir-to-llvmir | FileCheck %s --check-prefix IR

// IR: @targets = {{.*}} [ptr blockaddress(@pick, %tag1), ptr blockaddress(@pick, %tag2)]
llvm.mlir.global internal constant @targets() : !llvm.array<2 x ptr> {
  %none = llvm.mlir.poison : !llvm.array<2 x ptr>
  %first = llvm.blockaddress <function = @pick, tag = <id = 1>> : !llvm.ptr
  %second = llvm.blockaddress <function = @pick, tag = <id = 2>> : !llvm.ptr
  %half = llvm.insertvalue %first, %none[0] : !llvm.array<2 x ptr>
  %both = llvm.insertvalue %second, %half[1] : !llvm.array<2 x ptr>
  llvm.return %both : !llvm.array<2 x ptr>
}

llvm.func @pick(%n: i32) -> i32 {
  %table = llvm.mlir.addressof @targets : !llvm.ptr
  %slot = llvm.getelementptr %table[%n] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.ptr
  %target = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  llvm.indirectbr %target : !llvm.ptr, [^first, ^second]
^first:
  llvm.blocktag <id = 1>
  %ten = arith.constant 10 : i32
  llvm.return %ten : i32
^second:
  llvm.blocktag <id = 2>
  %twenty = llvm.mlir.constant(20 : i32) : i32
  llvm.return %twenty : i32
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %a = llvm.call @pick(%one) : (i32) -> i32
  // CHECK: 20
  vector.print %a : i32
  %b = llvm.call @pick(%zero) : (i32) -> i32
  // CHECK-NEXT: 10
  vector.print %b : i32
  return
}
