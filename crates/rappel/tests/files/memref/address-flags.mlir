// RUN: rappel compile %s | FileCheck %s

// The rows may descend, but the elements within one ascend.
// CHECK: mul nsw i64
// CHECK: %[[ROW:[0-9]+]] = getelementptr inbounds float,
// CHECK: getelementptr inbounds nuw float, ptr %[[ROW]],
func.func @rows_of_any_stride(%m: memref<?x?xf32, strided<[?, 2]>>, %i: index, %j: index) -> f32 {
  %x = memref.load %m[%i, %j] : memref<?x?xf32, strided<[?, 2]>>
  return %x : f32
}
