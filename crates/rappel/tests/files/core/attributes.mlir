// RUN: rappel opt %s --allow-unregistered-dialect | FileCheck %s

// CHECK: #distinct = distinct[0]<1 : i8>
// CHECK: #set = affine_set<(d0)[s0] : (-d0 + s0 >= 0, d0 - 3 == 0)>

// CHECK: [-1 : i8, 255 : ui8, true, 7, 16 : index, 18446744073709551615 : ui64, -1267650600228229401496703205376 : i128]
"my.integers"() {a = [255 : i8, 255 : ui8, 1 : i1, 7, 0x10 : index, 18446744073709551615 : ui64,
                      -1267650600228229401496703205376 : i128]} : () -> ()

// CHECK: [1.000000e+00, -0.000000e+00 : f32, 0.333333343 : f32, 0x7FC00000 : f32, 0x4CEB79A3 : f32, 4.480000e+02 : f8E4M3FN]
"my.floats"() {a = [1.0, -0.0 : f32, 0.33333334 : f32, 0x7FC00000 : f32, 123456789.0 : f32, 450.0 : f8E4M3FN]} : () -> ()

// CHECK: 1.00000000000000000997
"my.all_digits"() {a = 1.00000000000000001 : f80} : () -> ()

// CHECK: {"a b", s = "\22\\\0A\FF", t = @a::@"b c", u = "x" : i8}
"my.sorted"() {u = "x" : i8, t = @a::@"b c", "a b" = unit, s = "\"\\\n\ff"} : () -> ()

// CHECK: a = dense<7> : vector<2xi8>, b = dense<{{\[}}[1, -2], [3, 4]]> : tensor<2x2xi4>, c = dense<(1,2)> : tensor<2xcomplex<i8>>
"my.dense"() {a = dense<[7, 7]> : vector<2xi8>, b = dense<"0x010E0304"> : tensor<2x2xi4>,
              c = dense<(1, 2)> : tensor<2xcomplex<i8>>} : () -> ()

// CHECK: a = array<i1: true, false>, b = array<f32>, c = sparse<{{\[}}[0, 1]], 5> : tensor<2x2xi8>, d = dense<["x", "y"]> : tensor<2x!my.s>
"my.other_elements"() {a = array<i1: true, false>, b = array<f32>, c = sparse<[[0, 1]], [5]> : tensor<2x2xi8>,
                       d = dense<["x", "y"]> : tensor<2x!my.s>} : () -> ()

// CHECK: a = #distinct, b = #distinct, c = distinct[1]<>, d = #set
"my.distinct"() {a = distinct[9]<1 : i8>, b = distinct[9]<1 : i8>, c = distinct[4]<>,
                 d = affine_set<(i)[n] : (i <= n, i == 3)>} : () -> ()

// CHECK: dense_resource<used> : tensor<1xi8>
// CHECK: used: "0x010000002A"
// CHECK-NOT: unused
"my.resource"() {a = dense_resource<used> : tensor<1xi8>} : () -> ()

{-# dialect_resources: { builtin: { used: "0x010000002A", unused: "0x0100000000" } } #-}
