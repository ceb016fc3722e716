func.func @mix(%state: i64, %word: i64) -> i64 {
  %odd = arith.constant 0x2545F4914F6CDD1D : i64
  %shift = arith.constant 29 : i64
  %with_word = arith.addi %state, %word : i64
  %moved = arith.addi %with_word, %odd : i64
  %product = arith.muli %moved, %odd : i64
  %high = arith.shrui %product, %shift : i64
  %mixed = arith.xori %product, %high : i64
  return %mixed : i64
}

// A heap in which each block touches a page that cannot be read: three times in four with its end, else with its start.
// A mapping is a page that holds its length, a guard, the block's pages and a guard. Freeing makes all of it a guard.
// `@heap_faults` is 0 if each block has been freed.
llvm.mlir.global internal @live_blocks(0 : i64) : i64
llvm.mlir.global internal @all_blocks(0 : i64) : i64
llvm.func @mmap(!llvm.ptr, i64, i32, i32, i32, i64) -> !llvm.ptr
llvm.func @mprotect(!llvm.ptr, i64, i32) -> i32

llvm.func @heap_faults() -> i64 {
  %live = llvm.mlir.addressof @live_blocks : !llvm.ptr
  %count = llvm.load volatile %live : !llvm.ptr -> i64
  llvm.return %count : i64
}

llvm.func @map_guard(%place: !llvm.ptr, %length: i64, %flags: i32) -> !llvm.ptr {
  %no_access = arith.constant 0 : i32
  %no_file = arith.constant -1 : i32
  %zero = arith.constant 0 : i64
  %mapping = llvm.call @mmap(%place, %length, %no_access, %flags, %no_file, %zero)
    : (!llvm.ptr, i64, i32, i32, i32, i64) -> !llvm.ptr
  llvm.return %mapping : !llvm.ptr
}

llvm.func @allocate(%size: i64, %byte: i8) -> !llvm.ptr attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %three = arith.constant 3 : i64
  %page = arith.constant 4096 : i64
  %three_pages = arith.constant 12288 : i64
  %private_anonymous = arith.constant 0x22 : i32
  %read_write = arith.constant 3 : i32
  %pages = arith.ceildivui %size, %page : i64
  %room = arith.muli %pages, %page : i64
  %length = arith.addi %room, %three_pages : i64
  %anywhere = llvm.mlir.zero : !llvm.ptr
  %header = llvm.call @map_guard(%anywhere, %length, %private_anonymous) : (!llvm.ptr, i64, i32) -> !llvm.ptr
  %first = llvm.getelementptr %header[8192] : (!llvm.ptr) -> !llvm.ptr, i8
  %0 = llvm.call @mprotect(%header, %page, %read_write) : (!llvm.ptr, i64, i32) -> i32
  %1 = llvm.call @mprotect(%first, %room, %read_write) : (!llvm.ptr, i64, i32) -> i32
  llvm.store volatile %length, %header : i64, !llvm.ptr
  "llvm.intr.memset"(%first, %byte, %room) <{isVolatile = true}> : (!llvm.ptr, i8, i64) -> ()
  %live = llvm.mlir.addressof @live_blocks : !llvm.ptr
  %all = llvm.mlir.addressof @all_blocks : !llvm.ptr
  %2 = llvm.atomicrmw add %live, %one seq_cst : !llvm.ptr, i64
  %number = llvm.atomicrmw add %all, %one seq_cst : !llvm.ptr, i64
  %turn = arith.andi %number, %three : i64
  %is_at_start = arith.cmpi eq, %turn, %three : i64
  %slack = arith.subi %room, %size : i64
  %offset = arith.select %is_at_start, %zero, %slack : i64
  %block = llvm.getelementptr %first[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_malloc(%size: i64) -> !llvm.ptr {
  %fresh = arith.constant 123 : i8
  %block = llvm.call @allocate(%size, %fresh) : (i64, i8) -> !llvm.ptr
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_aligned_alloc(%alignment: i64, %size: i64) -> !llvm.ptr {
  %units = arith.ceildivui %size, %alignment : i64
  %rounded = arith.muli %units, %alignment : i64
  %block = llvm.call @watched_malloc(%rounded) : (i64) -> !llvm.ptr
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_calloc(%count: i64, %size: i64) -> !llvm.ptr {
  %zero = arith.constant 0 : i8
  %all = arith.muli %count, %size : i64
  %block = llvm.call @allocate(%all, %zero) : (i64, i8) -> !llvm.ptr
  llvm.return %block : !llvm.ptr
}

llvm.func @watched_free(%block: !llvm.ptr) attributes {no_inline} {
  %null = llvm.mlir.zero : !llvm.ptr
  %is_null = llvm.icmp "eq" %block, %null : !llvm.ptr
  llvm.cond_br %is_null, ^done, ^unmap
^unmap:
  %less = arith.constant -1 : i64
  %page_mask = arith.constant -4096 : i64
  %fixed_private_anonymous = arith.constant 0x32 : i32
  %first = llvm.intr.ptrmask %block, %page_mask : (!llvm.ptr, i64) -> !llvm.ptr
  %header = llvm.getelementptr %first[-8192] : (!llvm.ptr) -> !llvm.ptr, i8
  %length = llvm.load volatile %header : !llvm.ptr -> i64
  %0 = llvm.call @map_guard(%header, %length, %fixed_private_anonymous) : (!llvm.ptr, i64, i32) -> !llvm.ptr
  %live = llvm.mlir.addressof @live_blocks : !llvm.ptr
  %1 = llvm.atomicrmw add %live, %less seq_cst : !llvm.ptr, i64
  llvm.br ^done
^done:
  llvm.return
}
