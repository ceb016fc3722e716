// RUN: rappel opt %s --sroa | FileCheck %s

// CHECK-LABEL: @each_element_in_use_gets_a_slot
// CHECK: %[[FIRST:.*]] = memref.alloca() : memref<f32, 1>
// CHECK-NEXT: %[[SECOND:.*]] = memref.alloca() : memref<f32, 1>
// CHECK-NEXT: memref.store %{{.*}}, %[[SECOND]][]
// CHECK-NEXT: affine.store %{{.*}}, %[[FIRST]][]
// CHECK-NEXT: affine.load %[[SECOND]][]
func.func @each_element_in_use_gets_a_slot(%x: f32) -> f32 {
  %one = arith.constant 1 : index
  %m = memref.alloca() : memref<2x3xf32, 1>
  memref.store %x, %m[%one, %one] : memref<2x3xf32, 1>
  affine.store %x, %m[0, 2] : memref<2x3xf32, 1>
  %0 = affine.load %m[1, %one] : memref<2x3xf32, 1>
  return %0 : f32
}

// CHECK-LABEL: @an_unknown_index_or_a_layout_keeps_it_whole
// CHECK-NEXT: memref.alloca() : memref<2xf32>
// CHECK-NEXT: memref.alloca() : memref<2x2xf32, strided<[1, 1]>>
func.func @an_unknown_index_or_a_layout_keeps_it_whole(%x: f32, %i: index) {
  %a = memref.alloca() : memref<2xf32>
  %b = memref.alloca() : memref<2x2xf32, strided<[1, 1]>>
  affine.store %x, %a[0] : memref<2xf32>
  affine.store %x, %a[%i] : memref<2xf32>
  affine.store %x, %b[0, 1] : memref<2x2xf32, strided<[1, 1]>>
  return
}

!pair = !llvm.struct<(i32, array<2 x f64>)>

// CHECK-LABEL: @fields_are_split_at_any_depth
// CHECK: %[[INT:.*]] = llvm.alloca %{{.*}} x i32
// CHECK-NEXT: %[[REAL:.*]] = llvm.alloca %{{.*}} x f64
// CHECK-NEXT: llvm.store %{{.*}}, %[[INT]] : i32
// CHECK-NEXT: llvm.load %[[REAL]]
llvm.func @fields_are_split_at_any_depth() -> f64 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  llvm.store %one, %p {alignment = 8} : i32, !llvm.ptr
  %array = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !pair
  %last = llvm.getelementptr %array[0, %one] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<2 x f64>
  %0 = llvm.load %last : !llvm.ptr -> f64
  llvm.return %0 : f64
}

// CHECK-LABEL: @an_access_that_covers_several_fields_keeps_them_together
// CHECK: llvm.alloca %{{.*}} x !llvm.struct
// CHECK-NEXT: llvm.alloca %{{.*}} x !llvm.struct
// CHECK-NEXT: llvm.alloca %{{.*}} x !llvm.array
llvm.func @an_access_that_covers_several_fields_keeps_them_together(%whole: !pair) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %a = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  %b = llvm.alloca %one x !pair : (i32) -> !llvm.ptr
  %c = llvm.alloca %one x !llvm.array<2 x i32> : (i32) -> !llvm.ptr
  llvm.store %whole, %a : !pair, !llvm.ptr
  %0 = llvm.load %a : !llvm.ptr -> i32
  %1 = llvm.load %b : !llvm.ptr -> i64
  %next = llvm.getelementptr %c[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %2 = llvm.load %next : !llvm.ptr -> i32
  llvm.return
}
