//! The intrinsics that LLVM splits a coroutine at.

use rappel_core::prelude::*;

use super::rules::*;

ops! {
    /// A token that stands for this coroutine.
    CoroId = "llvm.intr.coro.id" {
        operands { align: I32, promise: AnyPointer, address: AnyPointer, parts: AnyPointer }
        results { result: Compatible }
        traits [BoundToFunction]
        format "$align `,` $promise `,` $address `,` $parts attr-dict `:` functional-type(operands, results)"
    }

    /// Sets up the frame in the given memory, and gives the coroutine's handle.
    CoroBegin = "llvm.intr.coro.begin",
    /// The memory to free for a handle, or null.
    CoroFree = "llvm.intr.coro.free" {
        operands { id: AnyToken, pointer: AnyPointer }
        results { result: Compatible }
        traits [BoundToFunction]
        format "$id `,` $pointer attr-dict `:` functional-type(operands, results)"
    }

    /// The size of the frame.
    CoroSize = "llvm.intr.coro.size",
    /// The alignment of the frame.
    CoroAlign = "llvm.intr.coro.align" {
        results { result: Compatible }
        traits [BoundToFunction]
        format "attr-dict `:` type($result)"
    }

    /// Marks where the coroutine counts as suspended.
    CoroSave = "llvm.intr.coro.save" {
        operands { handle: AnyPointer }
        results { result: Compatible }
        traits [BoundToFunction]
        format "$handle attr-dict `:` functional-type(operands, results)"
    }

    /// Suspends. Gives -1 on suspending, 0 on resuming and 1 on being destroyed.
    CoroSuspend = "llvm.intr.coro.suspend" {
        operands { save: AnyToken, is_final: I1 }
        results { result: Compatible }
        traits [BoundToFunction]
        format "$save `,` $is_final attr-dict `:` type($result)"
    }

    /// Marks where control goes back to the caller or the resumer.
    CoroEnd = "llvm.intr.coro.end" {
        operands { handle: AnyPointer, unwind: I1, values: AnyToken }
        results { result: Compatible }
        traits [BoundToFunction]
        format "$handle `,` $unwind `,` $values attr-dict `:` functional-type(operands, results)"
    }

    /// Resumes a suspended coroutine.
    CoroResume = "llvm.intr.coro.resume" {
        operands { handle: AnyPointer }
        format "$handle attr-dict `:` type($handle)"
    }

    /// The promise of a handle, or the other way round.
    CoroPromise = "llvm.intr.coro.promise" {
        operands { handle: AnyPointer, align: I32, from: I1 }
        results { result: AnyPointer }
        format "$handle `,` $align `,` $from attr-dict `:` functional-type(operands, results)"
    }
}
