//! Barriers, shuffles and votes.

use rappel_core::prelude::*;

use crate::llvm;

enums! {
    /// What a barrier makes of its threads' predicates.
    Reduction: "nvvm.reduction" { Popc = 0 "popc", And = 1 "and", Or = 2 "or" }

    /// How a lane picks the lane that it reads from.
    ShuffleKind: "nvvm.shfl_kind" bare { Butterfly = 0 "bfly", Up = 1 "up", Down = 2 "down", Index = 3 "idx" }

    /// What a vote asks of the predicates.
    VoteKind: "nvvm.vote_sync_kind" bare { Any = 0 "any", All = 1 "all", Ballot = 2 "ballot", Uniform = 3 "uni" }
}

#[allow(non_upper_case_globals)]
const Word: TypeRule = TypeRule::Is("`i32` or `f32`", |_, ty| ty == Type::I32 || ty == Type::F32);

ops! {
    /// Waits for all threads of the block.
    Barrier0 = "nvvm.barrier0" {
        format "attr-dict"
    }

    /// Waits at one of the block's barriers for all its threads or for so many, and may combine their predicates.
    Barrier = "nvvm.barrier" {
        operands { id[?]: I32, thread_count[?]: I32, predicate[?]: I32 }
        attrs { reduction as "reductionOp": Option<Reduction> }
        results { result[?]: I32 }
        format "(`id` `=` $id^)? (`number_of_threads` `=` $thread_count^)? (qualified($reduction)^ $predicate)? (`->` type($result)^)? attr-dict"
        verify check_barrier
    }

    /// Waits for the lanes of the warp that `mask` names.
    SyncWarp = "nvvm.bar.warp.sync" {
        operands { mask: I32 }
        format "$mask attr-dict `:` type($mask)"
    }

    /// Gives the `value` of another lane of the warp and, if asked, whether that lane was in range.
    Shuffle = "nvvm.shfl.sync" {
        operands { mask: I32, value: Word, offset: I32, clamp: I32 }
        attrs { kind: ShuffleKind, return_value_and_is_valid: Unit }
        results { result: Any }
        format "$kind $mask `,` $value `,` $offset `,` $clamp attr-dict `:` type($value) `->` type($result)"
        verify check_shuffle
    }

    /// Combines a predicate over the lanes of the warp that `mask` names.
    Vote = "nvvm.vote.sync" {
        operands { mask: I32, predicate: I1 }
        attrs { kind: VoteKind }
        results { result: Any }
        format "$kind $mask `,` $predicate attr-dict `->` type($result)"
        verify check_vote
    }
}

fn check_barrier(cx: &Verifier, op: Barrier) -> Result<()> {
    ensure!(op.id.is_some() || op.thread_count.is_none(), "`number_of_threads` needs an `id`");
    let reduces = op.reduction.is_some();
    ensure!(
        op.predicate.is_some() == reduces && cx.op.result_types().len() == usize::from(reduces),
        "a reduction, a predicate and a result come together or not at all"
    );
    ensure!(!reduces || op.id.is_none(), "a barrier that reduces cannot have an `id`");
    Ok(())
}

fn check_shuffle(cx: &Verifier, op: Shuffle) -> Result<()> {
    let value = cx.ty(op.value);
    check_result(
        cx,
        if op.return_value_and_is_valid { llvm::literal_struct(cx.ctx, &[value, Type::I1]) } else { value },
    )
}

fn check_vote(cx: &Verifier, op: Vote) -> Result<()> {
    check_result(cx, if op.kind == VoteKind::Ballot { Type::I32 } else { Type::I1 })
}

fn check_result(cx: &Verifier, wanted: Type) -> Result<()> {
    ensure!(
        cx.result_type() == wanted,
        "the result must be `{}`, not `{}`",
        cx.show(wanted),
        cx.show(cx.result_type())
    );
    Ok(())
}
