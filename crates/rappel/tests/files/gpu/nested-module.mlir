// REQUIRES: libLLVM
// RUN: rappel compile %s | FileCheck %s --check-prefix=HOST --implicit-check-not=device
// RUN: rappel compile %s --module old | FileCheck %s --implicit-check-not=on_host
// RUN: rappel compile %s --module old --emit mlir | FileCheck %s --check-prefix=MLIR
// RUN: rappel compile %s --module old --emit asm | FileCheck %s --check-prefix=OLD
// RUN: rappel compile %s --module old --emit asm --cpu sm_90 | FileCheck %s --check-prefix=CPU
// RUN: rappel compile %s --module narrow --emit asm | FileCheck %s --check-prefix=NARROW
// RUN: not rappel compile %s --module other 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not rappel compile %s --module bare 2>&1 | FileCheck %s --check-prefix=BARE
// RUN: not rappel compile %s --module linked 2>&1 | FileCheck %s --check-prefix=LINKED
// RUN: not rappel compile %s --module clustered 2>&1 | FileCheck %s --check-prefix=CLUSTERED

// HOST: define void @on_host()
// MISSING: there is no nested module `other`; the file has `old`, `narrow`
module attributes {gpu.container_module} {
  // CHECK: target triple = "nvptx64-nvidia-cuda"
  // CHECK: define ptx_kernel void @on_device(ptr addrspace(1) {{.*}}, ptr addrspace(4)
  // CHECK: convergent
  // MLIR: llvm.func @on_device
  // OLD: .version 6.0
  // OLD: .target sm_50
  // OLD: vote.sync.ballot
  // CPU: .target sm_90
  gpu.module @old [#nvvm.target] {
    func.func @on_device(%out: memref<i32, #gpu.address_space<global>>, %in: memref<i1, #nvvm.memory_space<constant>>)
        attributes {nvvm.kernel} {
      %all = arith.constant -1 : i32
      %bit = memref.load %in[] : memref<i1, #nvvm.memory_space<constant>>
      %bits = nvvm.vote.sync ballot %all, %bit -> i32
      memref.store %bits, %out[] : memref<i32, #gpu.address_space<global>>
      return
    }
  }

  // NARROW: .version 7.8
  // NARROW: .address_size 32
  // NARROW: .param .u32 count_param_0
  gpu.module @narrow [#nvvm.target<triple = "nvptx-nvidia-cuda", chip = "sm_75", features = "+ptx78">] {
    func.func @count(%n: index) attributes {nvvm.kernel} {
      return
    }
  }

  // BARE: it has no `#nvvm.target`
  gpu.module @bare {}

  // LINKED: the target's `link` is not supported
  gpu.module @linked [#nvvm.target<link = ["libdevice.bc"]>] {}

  // CLUSTERED: this needs `sm_90` or later, and the target is `sm_80`
  gpu.module @clustered [#nvvm.target<chip = "sm_80">] {
    llvm.func @place() -> i32 {
      %x = nvvm.read.ptx.sreg.clusterid.x : i32
      llvm.return %x : i32
    }
  }

  func.func @on_host() {
    return
  }
}
