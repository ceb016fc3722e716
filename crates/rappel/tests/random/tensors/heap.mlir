// A heap that is watched. No block is reused, and fresh and freed memory hold bytes that show when they are read.
// `@heap_faults` is 0 if each block has been freed once.
llvm.mlir.global internal @faults(0 : i64) : i64
llvm.func @memalign(i64, i64) -> !llvm.ptr

llvm.func @count(%change: i64) {
  %faults = llvm.mlir.addressof @faults : !llvm.ptr
  %old = llvm.atomicrmw volatile add %faults, %change seq_cst : !llvm.ptr, i64
  llvm.return
}

llvm.func @heap_faults() -> i64 {
  %faults = llvm.mlir.addressof @faults : !llvm.ptr
  %count = llvm.load volatile %faults : !llvm.ptr -> i64
  llvm.return %count : i64
}

llvm.func @allocate(%size: i64, %byte: i8) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  %front = llvm.mlir.constant(64 : i64) : i64
  %all = llvm.add %size, %front : i64
  %header = llvm.call @memalign(%front, %all) : (i64, i64) -> !llvm.ptr
  "llvm.intr.memset"(%header, %byte, %all) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  llvm.store volatile %all, %header : i64, !llvm.ptr
  llvm.call @count(%one) : (i64) -> ()
  %block = llvm.getelementptr %header[64] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_malloc(%size: i64) -> !llvm.ptr {
  %fresh = llvm.mlir.constant(123 : i8) : i8
  %block = llvm.call @allocate(%size, %fresh) : (i64, i8) -> !llvm.ptr
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_aligned_alloc(%alignment: i64, %size: i64) -> !llvm.ptr {
  %block = llvm.call @watched_malloc(%size) : (i64) -> !llvm.ptr
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_calloc(%count: i64, %size: i64) -> !llvm.ptr {
  %zero = llvm.mlir.constant(0 : i8) : i8
  %all = llvm.mul %count, %size : i64
  %block = llvm.call @allocate(%all, %zero) : (i64, i8) -> !llvm.ptr
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_free(%block: !llvm.ptr) {
  %null = llvm.mlir.zero : !llvm.ptr
  %is_null = llvm.icmp "eq" %block, %null : !llvm.ptr
  llvm.cond_br %is_null, ^done, ^check
^check:
  %header = llvm.getelementptr %block[-64] : (!llvm.ptr) -> !llvm.ptr, i8
  %all = llvm.load volatile %header : !llvm.ptr -> i64
  %zero = llvm.mlir.constant(0 : i64) : i64
  %is_live = llvm.icmp "sgt" %all, %zero : i64
  llvm.cond_br %is_live, ^spoil, ^twice
^spoil:
  %freed = llvm.mlir.constant(-19 : i8) : i8
  %less = llvm.mlir.constant(-1 : i64) : i64
  "llvm.intr.memset"(%header, %freed, %all) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  llvm.call @count(%less) : (i64) -> ()
  llvm.return
^twice:
  %many = llvm.mlir.constant(1000000 : i64) : i64
  llvm.call @count(%many) : (i64) -> ()
  llvm.return
^done:
  llvm.return
}
