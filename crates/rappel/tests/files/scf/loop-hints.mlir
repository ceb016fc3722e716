// RUN: rappel compile %s | FileCheck %s

// CHECK: br i1 {{.*}} !llvm.loop
// CHECK: llvm.loop.unroll.disable
func.func @hints_reach_the_back_edge() {
  affine.for %i = 0 to 8 {
  } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
  return
}
