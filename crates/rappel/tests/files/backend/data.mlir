// Constants lie in the object as C lays them out.
// RUN: rappel compile %s --backend rappel -o %t.o && cc %S/data.c %t.o -o %t && %t

llvm.mlir.global constant @text("hello\00")
llvm.mlir.global private constant @hidden_text("abc\00")
llvm.mlir.global @odd(-2 : i20) : i20
llvm.mlir.global @wide(-2 : i128) : i128
llvm.mlir.global @extended(1.5 : f80) : f80
llvm.mlir.global @mask(dense<[true, false, true, true, false, false, false, false, true]> : vector<9xi1>) : vector<9xi1>
llvm.mlir.global @triples(dense<[1, 2, 3]> : vector<3xi24>) : vector<3xi24>
llvm.mlir.global @repeated(dense<7> : tensor<100000xi16>) : !llvm.array<100000 x i16>
llvm.mlir.global @aligned(1 : i8) {alignment = 8192} : i8
llvm.mlir.global @zeros() : !llvm.array<100000000 x i8> {
  %zero = llvm.mlir.zero : !llvm.array<100000000 x i8>
  llvm.return %zero : !llvm.array<100000000 x i8>
}
llvm.mlir.global external @theirs() : !llvm.array<4 x i32>

!record = !llvm.struct<(i8, ptr, array<100000 x i8>, ptr, i64)>
llvm.mlir.global constant @record() : !record {
  %zero = llvm.mlir.zero : !record
  %tag = llvm.mlir.constant(9 : i8) : i8
  %text = llvm.mlir.addressof @hidden_text : !llvm.ptr
  %second = llvm.getelementptr %text[1] : (!llvm.ptr) -> !llvm.ptr, i8
  %theirs = llvm.mlir.addressof @theirs : !llvm.ptr
  %third = llvm.getelementptr %theirs[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i32>
  %number = llvm.ptrtoint %theirs : !llvm.ptr to i64
  %0 = llvm.insertvalue %tag, %zero[0] : !record
  %1 = llvm.insertvalue %second, %0[1] : !record
  %2 = llvm.insertvalue %third, %1[3] : !record
  %3 = llvm.insertvalue %number, %2[4] : !record
  llvm.return %3 : !record
}

// From the table to another section, and between two other variables.
llvm.mlir.global constant @distances() : !llvm.array<2 x i32> {
  %none = llvm.mlir.poison : !llvm.array<2 x i32>
  %table = llvm.mlir.addressof @distances : !llvm.ptr
  %odd = llvm.mlir.addressof @odd : !llvm.ptr
  %wide = llvm.mlir.addressof @wide : !llvm.ptr
  %t = llvm.ptrtoint %table : !llvm.ptr to i64
  %o = llvm.ptrtoint %odd : !llvm.ptr to i64
  %w = llvm.ptrtoint %wide : !llvm.ptr to i64
  %far = llvm.sub %o, %t : i64
  %near = llvm.sub %o, %w : i64
  %first = llvm.trunc %near : i64 to i32
  %second = llvm.trunc %far : i64 to i32
  %0 = llvm.insertvalue %first, %none[0] : !llvm.array<2 x i32>
  %1 = llvm.insertvalue %second, %0[1] : !llvm.array<2 x i32>
  llvm.return %1 : !llvm.array<2 x i32>
}

llvm.mlir.alias @rest : !llvm.array<3 x i8> {
  %middle = llvm.mlir.addressof @middle : !llvm.ptr
  %rest = llvm.getelementptr %middle[1] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %rest : !llvm.ptr
}
llvm.mlir.alias internal @middle : !llvm.array<4 x i8> {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %middle = llvm.getelementptr %text[2] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return %middle : !llvm.ptr
}

llvm.mlir.global internal @one(1 : i32) {section = "numbers"} : i32
llvm.mlir.global internal @zero(0 : i32) {section = "numbers"} : i32
llvm.mlir.global internal @two(2 : i32) {section = "numbers"} : i32
llvm.mlir.global @"\01verbatim"(5 : i32) : i32
llvm.mlir.global thread_local @mine(3 : i32) : i32
llvm.mlir.global thread_local @blank(0 : i32) : i32
llvm.mlir.global weak @replaced(1 : i32) : i32
llvm.mlir.global common @shared(0 : i32) : i32
