// REQUIRES: libLLVM
// RUN: rappel compile %S/../../../../../examples/gpu-sum.mlir --module kernels --emit asm | FileCheck %s

// CHECK: .target sm_80
// CHECK: .visible .entry sum_rows(
// CHECK: .reqntid 256
// CHECK: .shared {{.*}} warp_sums[32]
// CHECK: shfl.sync.bfly.b32
// CHECK: st.shared
// CHECK: bar.sync
// CHECK: ld.shared
