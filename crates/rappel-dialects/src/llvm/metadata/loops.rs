//! Hints on a branch back to a loop's header. A `followup` holds the hints for a loop that a transformation leaves.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::AccessGroup;
use super::params::{Integer, ListOf};

type Followup = Option<AnyLoopAnnotation>;

checked_attrs! {
    /// A [`LoopAnnotation`].
    AnyLoopAnnotation = <Is<LoopAnnotation>>::CODEC;
    /// `loc(fused…)`
    FusedLocation = Codec::new("a fused location", |ctx, attr| matches!(attr.as_location(ctx), Some(Location::Fused { .. })));
}

attributes! {
    /// All the hints for one loop.
    LoopAnnotation<'a> = "llvm.loop_annotation" {
        params {
            disable_nonforced as "disableNonforced": Option<bool>,
            vectorize: Option<Is<LoopVectorize>>,
            interleave: Option<Is<LoopInterleave>>,
            unroll: Option<Is<LoopUnroll>>,
            unroll_and_jam as "unrollAndJam": Option<Is<LoopUnrollAndJam>>,
            licm: Option<Is<LoopLicm>>,
            distribute: Option<Is<LoopDistribute>>,
            pipeline: Option<Is<LoopPipeline>>,
            peeled: Option<Is<LoopPeeled>>,
            unswitch: Option<Is<LoopUnswitch>>,
            must_progress as "mustProgress": Option<bool>,
            is_vectorized as "isVectorized": Option<bool>,
            start_loc as "startLoc": Option<FusedLocation>,
            end_loc as "endLoc": Option<FusedLocation>,
            parallel_accesses as "parallelAccesses": ListOf<'a, Is<AccessGroup>>,
        }
        alias "loop_annotation"
        format "`<` struct(params) `>`"
    }

    /// Hints for the loop vectoriser.
    LoopVectorize = "llvm.loop_vectorize" {
        params {
            disable: Option<bool>,
            predicate_enable as "predicateEnable": Option<bool>,
            scalable_enable as "scalableEnable": Option<bool>,
            width: Option<Integer>,
            followup_vectorized as "followupVectorized": Followup,
            followup_epilogue as "followupEpilogue": Followup,
            followup_all as "followupAll": Followup,
        }
        alias "loop_vectorize"
        format "`<` struct(params) `>`"
    }

    /// How many iterations to interleave.
    LoopInterleave = "llvm.loop_interleave" {
        params { count: Integer }
        alias "loop_interleave"
        format "`<` struct(params) `>`"
    }

    /// Hints for unrolling.
    LoopUnroll = "llvm.loop_unroll" {
        params {
            disable: Option<bool>,
            count: Option<Integer>,
            runtime_disable as "runtimeDisable": Option<bool>,
            full: Option<bool>,
            followup_unrolled as "followupUnrolled": Followup,
            followup_remainder as "followupRemainder": Followup,
            followup_all as "followupAll": Followup,
        }
        alias "loop_unroll"
        format "`<` struct(params) `>`"
    }

    /// Hints for unrolling an outer loop and fusing the copies of the inner one.
    LoopUnrollAndJam = "llvm.loop_unroll_and_jam" {
        params {
            disable: Option<bool>,
            count: Option<Integer>,
            followup_outer as "followupOuter": Followup,
            followup_inner as "followupInner": Followup,
            followup_remainder_outer as "followupRemainderOuter": Followup,
            followup_remainder_inner as "followupRemainderInner": Followup,
            followup_all as "followupAll": Followup,
        }
        alias "loop_unroll_and_jam"
        format "`<` struct(params) `>`"
    }

    /// Hints for hoisting invariant code.
    LoopLicm = "llvm.loop_licm" {
        params { disable: Option<bool>, versioning_disable as "versioningDisable": Option<bool> }
        alias "loop_licm"
        format "`<` struct(params) `>`"
    }

    /// Hints for splitting a loop into several.
    LoopDistribute = "llvm.loop_distribute" {
        params {
            disable: Option<bool>,
            followup_coincident as "followupCoincident": Followup,
            followup_sequential as "followupSequential": Followup,
            followup_fallback as "followupFallback": Followup,
            followup_all as "followupAll": Followup,
        }
        alias "loop_distribute"
        format "`<` struct(params) `>`"
    }

    /// Hints for software pipelining.
    LoopPipeline = "llvm.loop_pipeline" {
        params { disable: Option<bool>, initiation_interval as "initiationinterval": Option<Integer> }
        alias "loop_pipeline"
        format "`<` struct(params) `>`"
    }

    /// How many iterations have been peeled off.
    LoopPeeled = "llvm.loop_peeled" {
        params { count: Option<Integer> }
        alias "loop_peeled"
        format "`<` struct(params) `>`"
    }

    /// Hints for moving conditions out of a loop.
    LoopUnswitch = "llvm.loop_unswitch" {
        params { partial_disable as "partialDisable": Option<bool> }
        alias "loop_unswitch"
        format "`<` struct(params) `>`"
    }
}
