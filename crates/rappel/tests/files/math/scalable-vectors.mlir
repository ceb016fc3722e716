// RUN: rappel compile %s | FileCheck %s
// LLVM cannot split a call on a scalable vector, so a loop makes one for each element.

// CHECK-NOT: llvm.sin
// CHECK-DAG: call i64 @llvm.vscale.i64()
// CHECK-DAG: call float @sinf(
// CHECK-DAG: call <vscale x 4 x float> @llvm.sqrt.nxv4f32(
func.func @functions(%x: vector<[4]xf32>) -> vector<[4]xf32> {
  %sine = math.sin %x : vector<[4]xf32>
  %root = math.sqrt %sine : vector<[4]xf32>
  return %root : vector<[4]xf32>
}
