// Blocks that are reached by their addresses get their arguments. One that has no address may be listed too.
// RUN: rappel run %s --backend rappel | FileCheck %s

// CHECK: 55

llvm.func @printI64(i64)

llvm.func @main() {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %ten = llvm.mlir.constant(10 : i64) : i64
  %again = llvm.blockaddress <function = @main, tag = <id = 1>> : !llvm.ptr
  %done = llvm.blockaddress <function = @main, tag = <id = 2>> : !llvm.ptr
  llvm.br ^again(%one, %zero, %one : i64, i64, i64)
^again(%round: i64, %previous: i64, %current: i64):
  llvm.blocktag <id = 1>
  %next = llvm.add %previous, %current : i64
  %later = llvm.add %round, %one : i64
  %more = llvm.icmp "slt" %round, %ten : i64
  %target = llvm.select %more, %again, %done : i1, !llvm.ptr
  llvm.indirectbr %target : !llvm.ptr, [^again(%later, %current, %next : i64, i64, i64), ^done(%current : i64), ^never(%next : i64)]
^never(%unused: i64):
  llvm.br ^done(%unused : i64)
^done(%result: i64):
  llvm.blocktag <id = 2>
  llvm.call @printI64(%result) : (i64) -> ()
  llvm.return
}
