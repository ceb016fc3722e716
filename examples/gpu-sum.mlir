// Sums each row of a matrix on an NVIDIA GPU. Launch one block of 256 threads for each row.
//
//   rappel compile examples/gpu-sum.mlir --module kernels -o sum.ptx

module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
    memref.global "private" @warp_sums : memref<8xf32, #gpu.address_space<workgroup>> = uninitialized

    // Gives every lane the sum over its warp.
    func.func private @sum_over_warp(%value: f32) -> f32 {
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %rounds = arith.constant 5 : i32
      %last_lane = arith.constant 31 : i32
      %all_lanes = arith.constant -1 : i32
      %sum = scf.for %round = %zero to %rounds step %one iter_args(%mine = %value) -> f32 : i32 {
        %distance = arith.shli %one, %round : i32
        %theirs = nvvm.shfl.sync bfly %all_lanes, %mine, %distance, %last_lane : f32 -> f32
        %both = arith.addf %mine, %theirs : f32
        scf.yield %both : f32
      }
      return %sum : f32
    }

    func.func @sum_rows(%matrix: memref<?x?xf32>, %sums: memref<?xf32>)
        attributes {nvvm.kernel, nvvm.reqntid = array<i32: 256>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %warps = arith.constant 8 : index
      %lanes = arith.constant 32 : index
      %threads = arith.constant 256 : index
      %zero = arith.constant 0.0 : f32
      %tid = nvvm.read.ptx.sreg.tid.x range <i32, 0, 256> : i32
      %ctaid = nvvm.read.ptx.sreg.ctaid.x : i32
      %thread = arith.index_cast %tid : i32 to index
      %row = arith.index_cast %ctaid : i32 to index

      %columns = memref.dim %matrix, %c1 : memref<?x?xf32>
      %mine = scf.for %column = %thread to %columns step %threads iter_args(%so_far = %zero) -> f32 {
        %x = memref.load %matrix[%row, %column] : memref<?x?xf32>
        %next = arith.addf %so_far, %x : f32
        scf.yield %next : f32
      }
      %warp_sum = func.call @sum_over_warp(%mine) : (f32) -> f32

      %shared = memref.get_global @warp_sums : memref<8xf32, #gpu.address_space<workgroup>>
      %lane = arith.remui %thread, %lanes : index
      %leads_warp = arith.cmpi eq, %lane, %c0 : index
      scf.if %leads_warp {
        %warp = arith.divui %thread, %lanes : index
        memref.store %warp_sum, %shared[%warp] : memref<8xf32, #gpu.address_space<workgroup>>
      }
      nvvm.barrier0

      %leads_block = arith.cmpi eq, %thread, %c0 : index
      scf.if %leads_block {
        %sum = scf.for %warp = %c0 to %warps step %c1 iter_args(%so_far = %zero) -> f32 {
          %x = memref.load %shared[%warp] : memref<8xf32, #gpu.address_space<workgroup>>
          %next = arith.addf %so_far, %x : f32
          scf.yield %next : f32
        }
        memref.store %sum, %sums[%row] : memref<?xf32>
      }
      return
    }
  }
}
