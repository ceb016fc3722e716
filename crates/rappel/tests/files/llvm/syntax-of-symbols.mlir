// This file is printed as it is written, and comes back from the generic form.
// RUN: grep -v ^// %s > %t
// RUN: rappel opt %s | diff -B %t -
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | diff -B %t -

module {
  llvm.comdat @groups {
    llvm.comdat_selector @one largest
  }
  llvm.mlir.global weak_odr hidden thread_local local_unnamed_addr constant @full(1 : i32) comdat(@groups::@one) {addr_space = 0 : i32, alignment = 8 : i64, section = "s"} : i32
  llvm.mlir.global private @text("hi\00") {addr_space = 0 : i32}
  llvm.mlir.global external @declared() {addr_space = 2 : i32} : f32
  llvm.mlir.global common @shared(dense<0> : tensor<2xi8>) {addr_space = 0 : i32} : !llvm.array<2 x i8>
  llvm.mlir.alias internal unnamed_addr @other : i8 {
    %0 = llvm.mlir.addressof @text : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.func linkonce protected unnamed_addr coldcc @resolve(%arg0: i8 {llvm.range = #llvm.constant_range<i8, -6, 3>}) -> (!llvm.ptr {llvm.nonnull}) vscale_range(1, 16) comdat(@groups::@one) attributes {frame_pointer = #llvm.framePointerKind<"non-leaf">, memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = write, errnoMem = readwrite, targetMem0 = none, targetMem1 = none>, passthrough = ["cold", ["a", "b"]], target_features = #llvm.target_features<["+sse2", "-avx"]>} {
    %0 = llvm.mlir.addressof @other : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }
  llvm.mlir.ifunc weak hidden @chosen : !llvm.func<void ()>, !llvm.ptr @resolve {dso_local}
  llvm.mlir.global_ctors ctors = [@resolve], priorities = [5 : i32], data = [@text]
  llvm.mlir.global_dtors dtors = [@resolve], priorities = [5 : i32], data = [#llvm.zero]
  llvm.linker_options ["-lm"]
  llvm.module_flags [#llvm.mlir.module_flag<max, "PIC Level", 2 : i32>, #llvm.mlir.module_flag<append, "CG Profile", [#llvm.cgprofile_entry<from = @resolve, count = 3>]>]
}
