// REQUIRES: libLLVM
// RUN: rappel compile %s --target amdgcn-amd-amdhsa | FileCheck %s
// RUN: rappel compile %s --target amdgcn-amd-amdhsa --cpu gfx90a --emit asm | FileCheck %s --check-prefix=ASM
// RUN: not rappel compile %s --target x86_64-linux-gnu --emit asm 2>&1 | FileCheck %s --check-prefix=HOST

// CHECK: define amdgpu_kernel void @scratch({{.*}} #0
// CHECK: call ptr addrspace(5) @llvm.stacksave.p5()
// CHECK: %[[SLOT:.*]] = alloca float, {{.*}}, addrspace(5)
// CHECK: addrspacecast ptr addrspace(5) %[[SLOT]] to ptr
// CHECK: call void @llvm.stackrestore.p5(
// ASM: .amdhsa_kernel scratch
// HOST: amdgpu.mlir:{{.*}}this kind of kernel is not for the target x86_64
func.func @scratch(%x: f32, %n: index) attributes {rocdl.kernel, rocdl.max_flat_work_group_size = 64} {
  memref.alloca_scope {
    %m = memref.alloca(%n) : memref<?xf32>
    memref.store %x, %m[%n] : memref<?xf32>
  }
  return
}

// CHECK: define amdgpu_kernel void @sized() #1 !reqd_work_group_size
// ASM: .amdhsa_kernel sized
llvm.func @sized() attributes {gpu.kernel, rocdl.reqd_work_group_size = array<i32: 8, 8, 4>, rocdl.waves_per_eu = 2} {
  llvm.return
}

// CHECK: attributes #0 = {{.*}}"amdgpu-flat-work-group-size"="1,64" }
// CHECK: attributes #1 = {{.*}}"amdgpu-waves-per-eu"="2" }
