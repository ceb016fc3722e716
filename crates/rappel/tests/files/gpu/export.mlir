// RUN: rappel translate --mlir-to-llvmir %s | FileCheck %s
// RUN: rappel opt %s | rappel opt --mlir-print-op-generic | rappel translate --mlir-to-llvmir | FileCheck %s

// CHECK: define ptx_kernel void @together(
// CHECK-SAME: "nvvm.grid_constant"
llvm.func @together(%p: !llvm.ptr {llvm.byval = i32, nvvm.grid_constant}, %n: i32, %f: f32, %b: i1)
    attributes {nvvm.kernel, nvvm.maxntid = array<i32: 64, 2>, nvvm.cluster_max_blocks = 4 : i32} {
  // CHECK: call range(i32 0, 32) i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %lane = nvvm.read.ptx.sreg.laneid range <i32, 0, 32> : i32
  // CHECK: call i32 @llvm.nvvm.read.ptx.sreg.dynamic_smem_size()
  %size = nvvm.read.ptx.sreg.dynamic.smem.size : i32
  // CHECK: call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  %time = nvvm.read.ptx.sreg.clock64 : i64
  // CHECK: @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  nvvm.barrier
  // CHECK: @llvm.nvvm.barrier.cta.sync.aligned.count(i32 %{{.*}}, i32 %
  nvvm.barrier id = %lane number_of_threads = %n
  // CHECK: icmp ne i32
  // CHECK: call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 %
  // CHECK: zext i1
  %any = nvvm.barrier #nvvm.reduction<or> %n -> i32
  // CHECK: call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %
  %count = nvvm.barrier #nvvm.reduction<popc> %n -> i32
  // CHECK: @llvm.nvvm.bar.warp.sync(
  nvvm.bar.warp.sync %n : i32
  // CHECK: call { float, i1 } @llvm.nvvm.shfl.sync.up.f32p(
  %pair = nvvm.shfl.sync up %n, %f, %n, %n {return_value_and_is_valid} : f32 -> !llvm.struct<(f32, i1)>
  // CHECK: call i1 @llvm.nvvm.vote.uni.sync(
  %same = nvvm.vote.sync uni %n, %b -> i1
  llvm.return
}
// CHECK-DAG: "nvvm.maxclusterrank"="4"
// CHECK-DAG: "nvvm.maxntid"="64,2"
