// RUN: rappel opt %s --allow-unregistered-dialect | FileCheck %s
// RUN: rappel opt %s --allow-unregistered-dialect --mlir-print-op-generic | rappel opt --allow-unregistered-dialect | FileCheck %s

// CHECK: !tuple = tuple<i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1>
// CHECK: #map = affine_map<(d0) -> (d0 floordiv 2)>

// CHECK: @scalars(i0, si7, ui128, index, none, tf32, f8E4M3B11FNUZ, f4E2M1FN, complex<i8>)
func.func private @scalars(i0, si7, ui128, index, none, tf32, f8E4M3B11FNUZ, f4E2M1FN, complex<i8>)

// CHECK: @shapes(tensor<0xf32>, tensor<*xi1>, tensor<?x2xi8, "sparse">, vector<f32>, vector<2x[4]xindex>)
func.func private @shapes(tensor<0xf32>, tensor<* x i1>, tensor<? x 2 x i8, "sparse">, vector<f32>, vector<2x[4]xindex>)

// CHECK: @defaults_are_left_out(memref<2xf32>, memref<*xf32>, memref<2xf32, strided<[1]>>)
func.func private @defaults_are_left_out(memref<2xf32, affine_map<(i) -> (i)>, 0>, memref<*xf32, 0>,
                                         memref<2xf32, strided<[1], offset: 0>>)

// CHECK: @layouts(memref<?xf32, strided<[-2], offset: ?>, 3>, memref<4xi8, #map, 1 : i32>)
func.func private @layouts(memref<?xf32, strided<[-2], offset: ?>, 3>, memref<4xi8, affine_map<(i) -> (i floordiv 2)>, 1 : i32>)

// CHECK: @functions(() -> (), (i1) -> (i1, i1)) -> (() -> i1)
func.func private @functions(() -> (), (i1) -> (i1, i1)) -> (() -> (i1))

// CHECK: @foreign(!my.box<a -> [b]>, !my<"x y">, tuple<>, !tuple)
!long = tuple<i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1, i1>
func.func private @foreign(!my<box<a -> [b]>>, !my<"x y">, tuple<>, !long)
