// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

llvm.mlir.global external @table() : !llvm.array<8 x i32>

// CHECK: @filled = global { i32, [2 x i32] } { i32 7, [2 x i32] [i32 undef, i32 7] }
!filled = !llvm.struct<(i32, array<2 x i32>)>
llvm.mlir.global @filled() : !filled {
  %empty = llvm.mlir.undef : !filled
  %seven = llvm.mlir.constant(7 : i32) : i32
  %half = llvm.insertvalue %seven, %empty[1, 1] : !filled
  %copy = llvm.extractvalue %half[1, 1] : !filled
  %whole = llvm.insertvalue %copy, %half[0] : !filled
  llvm.return %whole : !filled
}

// CHECK: @computed = global float -84.5
llvm.mlir.global @computed() : f32 {
  %a = llvm.mlir.constant(-87 : i8) : i8
  %wide = llvm.zext %a : i8 to i32
  %f = llvm.sitofp %wide : i32 to f64
  %half = llvm.mlir.constant(-0.5) : f64
  %product = llvm.fmul %f, %half : f64
  %narrow = llvm.fptrunc %product : f64 to f32
  llvm.return %narrow : f32
}

// CHECK: @lanes = global i16 773
llvm.mlir.global @lanes() : i16 {
  %v = llvm.mlir.constant(dense<[1, 2]> : vector<2xi8>) : vector<2xi8>
  %w = llvm.mlir.constant(dense<[2, 3]> : vector<2xi8>) : vector<2xi8>
  %sum = llvm.add %v, %w : vector<2xi8>
  %swapped = llvm.shufflevector %sum, %v [1, 0] : vector<2xi8>
  %bits = llvm.bitcast %swapped : vector<2xi8> to i16
  llvm.return %bits : i16
}

// CHECK: @by_zero = global i32 poison
llvm.mlir.global @by_zero() : i32 {
  %zero = llvm.mlir.zero : i32
  %quotient = llvm.udiv %zero, %zero : i32
  llvm.return %quotient : i32
}

// CHECK: @size_squared = global i64 256
llvm.mlir.global @size_squared() : i64 {
  %null = llvm.mlir.zero : !llvm.ptr
  %end = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, f64)>
  %size = llvm.ptrtoint %end : !llvm.ptr to i64
  %square = llvm.mul %size, %size : i64
  llvm.return %square : i64
}

// CHECK: @relative = global i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr inbounds (i32, ptr @table, i32 3) to i64),
// CHECK-SAME: i64 ptrtoint (ptr @relative to i64)) to i32)
llvm.mlir.global @relative() : i32 {
  %table = llvm.mlir.addressof @table : !llvm.ptr
  %self = llvm.mlir.addressof @relative : !llvm.ptr
  %cell = llvm.getelementptr inbounds %table[3] : (!llvm.ptr) -> !llvm.ptr, i32
  %to = llvm.ptrtoint %cell : !llvm.ptr to i64
  %from = llvm.ptrtoint %self : !llvm.ptr to i64
  %distance = llvm.sub %to, %from : i64
  %short = llvm.trunc %distance : i64 to i32
  llvm.return %short : i32
}

// CHECK: @plus_undefined = global double 0x7FF8000000000000
llvm.mlir.global @plus_undefined() : f64 {
  %one = llvm.mlir.constant(1.0) : f64
  %any = llvm.mlir.undef : f64
  %sum = llvm.fadd %one, %any : f64
  llvm.return %sum : f64
}
