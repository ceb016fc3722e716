// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s

// CHECK: @truncated = global i8 44
llvm.mlir.global @truncated(300 : i32) : i8
// CHECK: @wide = global i200 s0xFF0000000000000000000000000000000000
llvm.mlir.global @wide(-0x10000000000000000000000000000000000 : i200) : i200
// CHECK: @floats = global [4 x float] [float -1.5, float 0x3FB99999A0000000, float -0.0, float 0x7FF0000020000000]
llvm.mlir.global @floats(dense<[-1.5, 0.1, -0.0, 0x7F800001]> : tensor<4xf32>) : !llvm.array<4 x f32>
// CHECK: @long = global x86_fp80 0xK3FFFC000000000000000
llvm.mlir.global @long(1.5 : f80) : f80
// CHECK: @quad = global fp128 0xL00000000000000003FFF800000000000
llvm.mlir.global @quad(1.5 : f128) : f128
// CHECK: @carried = global i8 62
llvm.mlir.global @carried(1.5 : f8E5M2) : i8
// CHECK: @rows = global [2 x <2 x i32>] [<2 x i32> <i32 1, i32 -2>, <2 x i32> <i32 3, i32 4>]
llvm.mlir.global @rows(dense<[[1, -2], [3, 4]]> : vector<2x2xindex>) : !llvm.array<2 x vector<2xi32>>
// CHECK: @same = global [2 x <4 x i8>] [<4 x i8> splat (i8 7), <4 x i8> splat (i8 7)]
llvm.mlir.global @same(dense<7> : vector<2x4xi8>) : !llvm.array<2 x vector<4xi8>>
// CHECK: @vast = global [1099511627776 x i32] zeroinitializer
llvm.mlir.global @vast(dense<0> : tensor<1099511627776xi32>) : !llvm.array<1099511627776 x i32>
// CHECK: @sparse = global [3 x i16] [i16 0, i16 0, i16 5]
llvm.mlir.global @sparse(sparse<[[2]], [5]> : tensor<3xi16>) : !llvm.array<3 x i16>
// CHECK: @complex = global [2 x { i8, i8 }] [{ i8, i8 } { i8 1, i8 2 }, { i8, i8 } { i8 3, i8 4 }]
llvm.mlir.global @complex(dense<[(1, 2), (3, 4)]> : tensor<2xcomplex<i8>>) : !llvm.array<2 x struct<(i8, i8)>>
// CHECK: @resource = global [2 x i16] [i16 1, i16 -1]
llvm.mlir.global @resource(dense_resource<blob> : tensor<2xi16>) : !llvm.array<2 x i16>
// CHECK: @text = constant [6 x i8] c"a\22\5C\0A\00\FF"
llvm.mlir.global constant @text("a\"\\\n\00\FF")

{-# dialect_resources: { builtin: { blob: "0x020000000100FFFF" } } #-}
