//! The special registers. Each op has the name of the LLVM intrinsic that reads it.

use rappel_core::prelude::*;

use crate::llvm::ConstantRange;

ops! {
    /// The thread's number within its warp.
    LaneId = "nvvm.read.ptx.sreg.laneid",
    /// How many threads a warp has.
    WarpSize = "nvvm.read.ptx.sreg.warpsize",
    /// The warp's number within its multiprocessor.
    WarpId = "nvvm.read.ptx.sreg.warpid",
    /// The bound on warps' numbers.
    WarpDim = "nvvm.read.ptx.sreg.nwarpid",
    /// The multiprocessor's number.
    SmId = "nvvm.read.ptx.sreg.smid",
    /// The bound on multiprocessors' numbers.
    SmDim = "nvvm.read.ptx.sreg.nsmid",
    /// The number of this launch.
    GridId = "nvvm.read.ptx.sreg.gridid",
    /// The thread's place in its block, along x.
    ThreadIdX = "nvvm.read.ptx.sreg.tid.x",
    /// The thread's place in its block, along y.
    ThreadIdY = "nvvm.read.ptx.sreg.tid.y",
    /// The thread's place in its block, along z.
    ThreadIdZ = "nvvm.read.ptx.sreg.tid.z",
    /// The block's size in threads, along x.
    BlockDimX = "nvvm.read.ptx.sreg.ntid.x",
    /// The block's size in threads, along y.
    BlockDimY = "nvvm.read.ptx.sreg.ntid.y",
    /// The block's size in threads, along z.
    BlockDimZ = "nvvm.read.ptx.sreg.ntid.z",
    /// The block's place in the grid, along x.
    BlockIdX = "nvvm.read.ptx.sreg.ctaid.x",
    /// The block's place in the grid, along y.
    BlockIdY = "nvvm.read.ptx.sreg.ctaid.y",
    /// The block's place in the grid, along z.
    BlockIdZ = "nvvm.read.ptx.sreg.ctaid.z",
    /// The grid's size in blocks, along x.
    GridDimX = "nvvm.read.ptx.sreg.nctaid.x",
    /// The grid's size in blocks, along y.
    GridDimY = "nvvm.read.ptx.sreg.nctaid.y",
    /// The grid's size in blocks, along z.
    GridDimZ = "nvvm.read.ptx.sreg.nctaid.z",
    /// The cluster's place in the grid, along x.
    ClusterIdX = "nvvm.read.ptx.sreg.clusterid.x",
    /// The cluster's place in the grid, along y.
    ClusterIdY = "nvvm.read.ptx.sreg.clusterid.y",
    /// The cluster's place in the grid, along z.
    ClusterIdZ = "nvvm.read.ptx.sreg.clusterid.z",
    /// The grid's size in clusters, along x.
    ClusterDimX = "nvvm.read.ptx.sreg.nclusterid.x",
    /// The grid's size in clusters, along y.
    ClusterDimY = "nvvm.read.ptx.sreg.nclusterid.y",
    /// The grid's size in clusters, along z.
    ClusterDimZ = "nvvm.read.ptx.sreg.nclusterid.z",
    /// The block's place in its cluster, along x.
    BlockInClusterIdX = "nvvm.read.ptx.sreg.cluster.ctaid.x",
    /// The block's place in its cluster, along y.
    BlockInClusterIdY = "nvvm.read.ptx.sreg.cluster.ctaid.y",
    /// The block's place in its cluster, along z.
    BlockInClusterIdZ = "nvvm.read.ptx.sreg.cluster.ctaid.z",
    /// The cluster's size in blocks, along x.
    ClusterDimBlocksX = "nvvm.read.ptx.sreg.cluster.nctaid.x",
    /// The cluster's size in blocks, along y.
    ClusterDimBlocksY = "nvvm.read.ptx.sreg.cluster.nctaid.y",
    /// The cluster's size in blocks, along z.
    ClusterDimBlocksZ = "nvvm.read.ptx.sreg.cluster.nctaid.z",
    /// The block's number within its cluster.
    ClusterRank = "nvvm.read.ptx.sreg.cluster.ctarank",
    /// How many blocks a cluster has.
    ClusterSize = "nvvm.read.ptx.sreg.cluster.nctarank" {
        attrs { range: Option<Is<ConstantRange>> }
        results { result: I32 }
        traits [Pure]
        format "(`range` $range^)? attr-dict `:` type($result)"
        verify check_range
    }

    /// A bit for this lane alone.
    LaneMaskEq = "nvvm.read.ptx.sreg.lanemask.eq",
    /// A bit for each lane up to this one.
    LaneMaskLe = "nvvm.read.ptx.sreg.lanemask.le",
    /// A bit for each lane below this one.
    LaneMaskLt = "nvvm.read.ptx.sreg.lanemask.lt",
    /// A bit for each lane from this one on.
    LaneMaskGe = "nvvm.read.ptx.sreg.lanemask.ge",
    /// A bit for each lane above this one.
    LaneMaskGt = "nvvm.read.ptx.sreg.lanemask.gt",
    /// The bytes of shared memory that the block has.
    TotalSmemSize = "nvvm.read.ptx.sreg.total.smem.size",
    /// The bytes of shared memory that the launch added.
    DynamicSmemSize = "nvvm.read.ptx.sreg.dynamic.smem.size",
    /// The bytes of shared memory that the block has, with those that the system reserves.
    AggrSmemSize = "nvvm.read.ptx.sreg.aggr.smem.size",
    /// The driver's register 0.
    EnvReg0 = "nvvm.read.ptx.sreg.envreg0",
    /// The driver's register 1.
    EnvReg1 = "nvvm.read.ptx.sreg.envreg1",
    /// The driver's register 2.
    EnvReg2 = "nvvm.read.ptx.sreg.envreg2",
    /// The driver's register 3.
    EnvReg3 = "nvvm.read.ptx.sreg.envreg3",
    /// The driver's register 4.
    EnvReg4 = "nvvm.read.ptx.sreg.envreg4",
    /// The driver's register 5.
    EnvReg5 = "nvvm.read.ptx.sreg.envreg5",
    /// The driver's register 6.
    EnvReg6 = "nvvm.read.ptx.sreg.envreg6",
    /// The driver's register 7.
    EnvReg7 = "nvvm.read.ptx.sreg.envreg7",
    /// The driver's register 8.
    EnvReg8 = "nvvm.read.ptx.sreg.envreg8",
    /// The driver's register 9.
    EnvReg9 = "nvvm.read.ptx.sreg.envreg9",
    /// The driver's register 10.
    EnvReg10 = "nvvm.read.ptx.sreg.envreg10",
    /// The driver's register 11.
    EnvReg11 = "nvvm.read.ptx.sreg.envreg11",
    /// The driver's register 12.
    EnvReg12 = "nvvm.read.ptx.sreg.envreg12",
    /// The driver's register 13.
    EnvReg13 = "nvvm.read.ptx.sreg.envreg13",
    /// The driver's register 14.
    EnvReg14 = "nvvm.read.ptx.sreg.envreg14",
    /// The driver's register 15.
    EnvReg15 = "nvvm.read.ptx.sreg.envreg15",
    /// The driver's register 16.
    EnvReg16 = "nvvm.read.ptx.sreg.envreg16",
    /// The driver's register 17.
    EnvReg17 = "nvvm.read.ptx.sreg.envreg17",
    /// The driver's register 18.
    EnvReg18 = "nvvm.read.ptx.sreg.envreg18",
    /// The driver's register 19.
    EnvReg19 = "nvvm.read.ptx.sreg.envreg19",
    /// The driver's register 20.
    EnvReg20 = "nvvm.read.ptx.sreg.envreg20",
    /// The driver's register 21.
    EnvReg21 = "nvvm.read.ptx.sreg.envreg21",
    /// The driver's register 22.
    EnvReg22 = "nvvm.read.ptx.sreg.envreg22",
    /// The driver's register 23.
    EnvReg23 = "nvvm.read.ptx.sreg.envreg23",
    /// The driver's register 24.
    EnvReg24 = "nvvm.read.ptx.sreg.envreg24",
    /// The driver's register 25.
    EnvReg25 = "nvvm.read.ptx.sreg.envreg25",
    /// The driver's register 26.
    EnvReg26 = "nvvm.read.ptx.sreg.envreg26",
    /// The driver's register 27.
    EnvReg27 = "nvvm.read.ptx.sreg.envreg27",
    /// The driver's register 28.
    EnvReg28 = "nvvm.read.ptx.sreg.envreg28",
    /// The driver's register 29.
    EnvReg29 = "nvvm.read.ptx.sreg.envreg29",
    /// The driver's register 30.
    EnvReg30 = "nvvm.read.ptx.sreg.envreg30",
    /// The driver's register 31.
    EnvReg31 = "nvvm.read.ptx.sreg.envreg31" {
        results { result: I32 }
        traits [Pure]
        format "attr-dict `:` type($result)"
    }

    /// The low half of the multiprocessor's count of cycles.
    Clock = "nvvm.read.ptx.sreg.clock",
    /// The low half of the device's time in nanoseconds.
    GlobalTimerLo = "nvvm.read.ptx.sreg.globaltimer.lo" {
        results { result: I32 }
        format "attr-dict `:` type($result)"
    }

    /// The multiprocessor's count of cycles.
    Clock64 = "nvvm.read.ptx.sreg.clock64",
    /// The device's time in nanoseconds.
    GlobalTimer = "nvvm.read.ptx.sreg.globaltimer" {
        results { result: I64 }
        format "attr-dict `:` type($result)"
    }
}

fn check_range(cx: &Verifier, op: LaneId) -> Result<()> {
    let Some(ConstantRange { lower, upper }) = op.range.and_then(|range| range.get(cx.ctx)) else { return Ok(()) };
    ensure!(lower.ty(cx.ctx) == Some(Type::I32), "the range must be of `i32`");
    let is_empty_or_full = matches!(lower.as_int(cx.ctx).map(|bound| bound as i32), Some(0 | -1));
    ensure!(lower != upper || is_empty_or_full, "the bounds of a range can be equal only at 0 or -1");
    Ok(())
}
