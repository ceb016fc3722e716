memref.global "private" @checksum : memref<i64> = dense<0>

func.func @mix(%word: i64) attributes {no_inline} {
  %cell = memref.get_global @checksum : memref<i64>
  %old = memref.load %cell[] : memref<i64>
  %c1 = arith.constant 1 : i64
  %c32 = arith.constant 32 : i64
  %multiplier = arith.constant 0x9E3779B97F4A7C15 : i64
  %0 = arith.shrui %old, %c32 : i64
  %1 = arith.xori %old, %0 : i64
  %2 = arith.addi %1, %word : i64
  %3 = arith.addi %2, %c1 : i64
  %new = arith.muli %3, %multiplier : i64
  memref.store %new, %cell[] : memref<i64>
  return
}

func.func @show() {
  %cell = memref.get_global @checksum : memref<i64>
  %sum = memref.load %cell[] : memref<i64>
  vector.print %sum : i64
  %c0 = arith.constant 0 : i64
  memref.store %c0, %cell[] : memref<i64>
  return
}
