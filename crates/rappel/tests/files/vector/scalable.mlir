// RUN: rappel compile %s | FileCheck %s
// Few processors run these, so it is the instructions that are checked.

// CHECK-LABEL: @copy_to_the_end(
// CHECK: call <vscale x 4 x i1> @llvm.get.active.lane.mask
// CHECK: [[MASK:%.*]] = and <vscale x 4 x i1>
// CHECK: call <vscale x 4 x float> @llvm.masked.load{{.*}} [[MASK]],
// CHECK: call void @llvm.masked.store
func.func @copy_to_the_end(%from: memref<?xf32>, %to: memref<?xf32>, %i: index, %pad: f32) {
  %v = vector.transfer_read %from[%i], %pad : memref<?xf32>, vector<[4]xf32>
  vector.transfer_write %v, %to[%i] : vector<[4]xf32>, memref<?xf32>
  return
}

// CHECK-LABEL: @rows_of_another_length(
// CHECK: @llvm.vector.extract.nxv2f32.nxv6f32({{.*}}, i64 0)
// CHECK: @llvm.vector.insert.nxv4f32.nxv2f32({{.*}}, i64 0)
// CHECK: @llvm.vector.extract.nxv2f32.nxv6f32({{.*}}, i64 2)
// CHECK: @llvm.vector.insert.nxv4f32.nxv2f32({{.*}}, i64 2)
func.func @rows_of_another_length(%v: vector<2x[6]xf32>) -> vector<3x[4]xf32> {
  %0 = vector.shape_cast %v : vector<2x[6]xf32> to vector<3x[4]xf32>
  return %0 : vector<3x[4]xf32>
}

// CHECK-LABEL: @parts(
// CHECK: @llvm.stepvector.nxv2i64()
// CHECK: @llvm.vector.interleave2.nxv4i64(
// CHECK: @llvm.vector.extract.v2i64.nxv4i64({{.*}}, i64 2)
// CHECK: @llvm.vector.insert.nxv4i64.v2i64({{.*}}, i64 0)
// CHECK: @llvm.vector.deinterleave2.nxv4i64(
// CHECK-NOT: deinterleave
// CHECK: @llvm.vscale.i64()
func.func @parts() -> (vector<[2]xindex>, vector<[2]xindex>, index) {
  %step = vector.step : vector<[2]xindex>
  %twice = vector.interleave %step, %step : vector<[2]xindex> -> vector<[4]xindex>
  %part = vector.scalable.extract %twice[2] : vector<2xindex> from vector<[4]xindex>
  %whole = vector.scalable.insert %part, %twice[0] : vector<2xindex> into vector<[4]xindex>
  %even, %odd = vector.deinterleave %whole : vector<[4]xindex> -> vector<[2]xindex>
  %scale = vector.vscale
  return %even, %odd, %scale : vector<[2]xindex>, vector<[2]xindex>, index
}

// CHECK-LABEL: @product(
// CHECK-NOT: llvm.vector.reduce
// CHECK: = mul i32
func.func @product(%v: vector<[4]xi32>) -> i32 {
  %0 = vector.reduction <mul>, %v : vector<[4]xi32> into i32
  return %0 : i32
}

// CHECK-LABEL: @unused_vector_that_llvm_lacks(
// CHECK-NEXT: ret void
func.func @unused_vector_that_llvm_lacks(%v: vector<[4]xf32>) {
  %0 = vector.outerproduct %v, %v : vector<[4]xf32>, vector<[4]xf32>
  return
}
