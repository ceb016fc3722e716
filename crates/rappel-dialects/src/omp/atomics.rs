//! Atomic accesses.

use rappel_core::prelude::*;

use super::clauses::{PointerLike, check_hint};
use super::{AtomicControl, Hint, MemoryOrder, Terminator, Yield};
use crate::structured::only_block;

ops! {
    /// Reads a variable atomically, and stores what it read in another.
    AtomicRead = "omp.atomic.read" {
        operands { address: PointerLike, destination: PointerLike }
        attrs { element_type: Type, hint: Hint where absent(Hint::NONE), memory_order: Option<MemoryOrder> }
        format "$destination `=` $address oilist(`hint` `(` $hint `)` | `memory_order` `(` $memory_order `)`)
                `:` type($destination) `,` type($address) `,` $element_type attr-dict"
        verify check_read
    }

    /// Writes a variable atomically.
    AtomicWrite = "omp.atomic.write" {
        operands { address: PointerLike, value: Any }
        attrs { hint: Hint where absent(Hint::NONE), memory_order: Option<MemoryOrder> }
        format "$address `=` $value oilist(`hint` `(` $hint `)` | `memory_order` `(` $memory_order `)`)
                `:` type($address) `,` type($value) attr-dict"
        verify check_write
    }

    /// Replaces a variable atomically with what the region computes from it.
    AtomicUpdate = "omp.atomic.update" {
        operands { address: PointerLike }
        attrs { atomic_control: Option<Is<AtomicControl>>, hint: Hint where absent(Hint::NONE), memory_order: Option<MemoryOrder> }
        regions { body }
        terminator Yield
        format "oilist(`hint` `(` $hint `)` | `memory_order` `(` $memory_order `)`) $address `:` type($address) $body attr-dict"
        verify check_update
    }

    /// Does a read and a change of one variable as one atomic step.
    AtomicCapture = "omp.atomic.capture" {
        attrs { hint: Hint where absent(Hint::NONE), memory_order: Option<MemoryOrder> }
        regions { body }
        traits [NoRegionArguments]
        terminator Terminator
        format "oilist(`hint` `(` $hint `)` | `memory_order` `(` $memory_order `)`) $body attr-dict"
        verify_regions check_capture
    }
}

/// `senseless` is the half of `acq_rel` that the access does not have.
fn check_access(hint: Hint, order: Option<MemoryOrder>, senseless: MemoryOrder) -> Result<()> {
    match order.filter(|&order| order == senseless || order == MemoryOrder::AcqRel) {
        Some(order) => bail!("this access cannot have the memory order `{}`", order.keyword()),
        None => check_hint(hint),
    }
}

fn check_element(cx: &Verifier, address: Value, ty: Type) -> Result<()> {
    let held = cx.ty(address).element(cx.ctx).unwrap_or(ty);
    ensure!(held == ty, "the variable holds `{}`, not `{}`", cx.show(held), cx.show(ty));
    Ok(())
}

fn check_read(_: &Verifier, op: AtomicRead) -> Result<()> {
    ensure!(op.address != op.destination, "a variable cannot be read into itself");
    check_access(op.hint, op.memory_order, MemoryOrder::Release)
}

fn check_write(cx: &Verifier, op: AtomicWrite) -> Result<()> {
    check_element(cx, op.address, cx.ty(op.value))?;
    check_access(op.hint, op.memory_order, MemoryOrder::Acquire)
}

fn check_update(cx: &Verifier, op: AtomicUpdate) -> Result<()> {
    let &[old] = cx.body.arguments(only_block(cx, op.body)?) else { bail!("the region must have one argument") };
    check_element(cx, op.address, cx.ty(old))?;
    cx.check_types("the values yielded", cx.op.terminator_of(op.body).map_or(&[], OpRef::operands), &[cx.ty(old)])?;
    check_access(op.hint, op.memory_order, MemoryOrder::Acquire)
}

fn check_capture(cx: &Verifier, op: AtomicCapture) -> Result<()> {
    let within: SmallVec<[OpRef; 4]> = cx.op.children().take(4).collect();
    let [first, second, _] = within[..] else { bail!("the region must hold two ops and a terminator") };
    let is_update_then_read = first.is::<AtomicUpdate>() && second.is::<AtomicRead>();
    let is_read_then_change = first.is::<AtomicRead>() && (second.is::<AtomicUpdate>() || second.is::<AtomicWrite>());
    ensure!(
        is_update_then_read || is_read_then_change,
        "the region must hold an update and a read, or a read and a change"
    );
    ensure!(first.operands()[0] == second.operands()[0], "both ops must access the same variable");
    let has_clause = |op: &OpRef| op.attr("hint").or(op.attr("memory_order")).is_some();
    ensure!(![first, second].iter().any(has_clause), "the ops within cannot have clauses of their own");
    check_hint(op.hint)
}
