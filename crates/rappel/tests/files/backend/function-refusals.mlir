// What the compiler of functions lacks is named at its line.
// RUN: rappel compile %s --backend rappel --split-input-file --verify-diagnostics -o %t.o

llvm.func win64cc @windows()
llvm.func @calls_windows() {
  // expected-error @+1 {{the calling convention that LLVM numbers 79}}
  llvm.call win64cc @windows() : () -> ()
  llvm.return
}

// -----

llvm.func @reads_segment(%address: i64) -> i64 {
  // expected-error @+1 {{a value of type `ptr addrspace(257)`}}
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr<257>
  %word = llvm.load %pointer : !llvm.ptr<257> -> i64
  llvm.return %word : i64
}

// -----

llvm.func @copies(%from: !llvm.ptr, %to: !llvm.ptr) {
  // expected-error @+1 {{more than 65536 registers}}
  %all = llvm.load %from : !llvm.ptr -> !llvm.array<1000000000 x i32>
  llvm.store %all, %to : !llvm.array<1000000000 x i32>, !llvm.ptr
  llvm.return
}

// -----

// expected-error @+1 {{more than 1 GiB of stack}}
llvm.func @deep() -> !llvm.ptr {
  %count = llvm.mlir.constant(0x4000000000000000 : i64) : i64
  %memory = llvm.alloca %count x i64 : (i64) -> !llvm.ptr
  llvm.return %memory : !llvm.ptr
}

// -----

!mostly_empty = !llvm.struct<(i8, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>, struct<()>)>
llvm.func @copies_nothing_much(%from: !llvm.ptr) {
  // expected-error @+1 {{more than 1048576 elements and fields}}
  %all = llvm.load %from : !llvm.ptr -> !llvm.array<65536 x !mostly_empty>
  llvm.return
}

// -----

// expected-error @+1 {{x86-64 Linux, not for riscv64-elf}}
module attributes {llvm.target_triple = "riscv64-elf"} {}
