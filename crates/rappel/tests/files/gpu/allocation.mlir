// RUN: rappel compile %s --module kernels --split-input-file --verify-diagnostics

gpu.module @kernels [#nvvm.target] {
  func.func @shared_stack(%x: f32, %i: index) {
    // expected-error @+1 {{on a GPU this op gives local memory}}
    %m = memref.alloca() : memref<4xf32, #gpu.address_space<workgroup>>
    %y = memref.atomic_rmw addf %x, %m[%i] : (f32, memref<4xf32, #gpu.address_space<workgroup>>) -> f32
    return
  }
}

// -----

gpu.module @kernels [#nvvm.target] {
  func.func @shared_heap(%x: f32, %i: index) {
    // expected-error @+1 {{on a GPU this op gives global memory}}
    %m = memref.alloc() : memref<4xf32, 3>
    %y = memref.atomic_rmw addf %x, %m[%i] : (f32, memref<4xf32, 3>) -> f32
    return
  }
}

// -----

gpu.module @kernels [#nvvm.target] {
  func.func @at_home() {
    %heap = memref.alloc() : memref<4xf32, #gpu.address_space<global>>
    %stack = memref.alloca() : memref<4xf32, #gpu.address_space<private>>
    return
  }
}
