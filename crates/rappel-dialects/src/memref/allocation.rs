//! Ops that make and free buffers.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{Shared, check_alignment, check_dynamic_sizes, check_identity_layout, check_shared};
use super::{op_name, ranked};
use crate::shapes::dynamic_count;

const FlatMemRef: TypeRule =
    TypeRule::Is("a memref of rank 1", |ctx, ty| ty.as_memref(ctx).is_some_and(|m| m.rank() == 1));

ops! {
    /// Makes a buffer on the heap.
    Alloc<'a> = "memref.alloc" {
        operands { sizes[*]: Index, symbols[*]: Index }
        attrs { alignment: Option<i64> }
        results { result: RankedMemRef }
        effects [Allocate(result)]
        format "`(` $sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)"
        result_name op_name
        verify check_allocation
    }

    /// Makes a buffer on the stack, which lasts until the function or the `memref.alloca_scope` ends.
    Alloca<'a> = "memref.alloca" {
        operands { sizes[*]: Index, symbols[*]: Index }
        attrs { alignment: Option<i64> }
        results { result: RankedMemRef }
        effects [AllocateOnStack(result)]
        format "`(` $sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)"
        result_name op_name
        verify check_allocation
    }

    /// Gives a buffer from `memref.alloc` another length, and keeps the elements that fit.
    Realloc = "memref.realloc" {
        operands { source: FlatMemRef, size[?]: Index }
        attrs { alignment: Option<i64> }
        results { result: FlatMemRef }
        effects [Read(source), Free(source), Allocate(result), Write(result)]
        format "$source (`(` $size^ `)`)? attr-dict `:` type($source) `to` type($result)"
        verify check_realloc
    }

    /// Frees a buffer from `memref.alloc`.
    Dealloc = "memref.dealloc" {
        operands { memref: AnyMemRef }
        effects [Free(memref)]
        format "$memref attr-dict `:` type($memref)"
    }

    /// Runs its region, and then frees what that put on the stack.
    AllocaScope = "memref.alloca_scope" {
        results { results[*]: Any }
        regions { body }
        traits [AllocationScope, RecursiveEffects, NoRegionArguments]
        flow Once [body -> results]
        terminator AllocaScopeReturn
        syntax (parse_scope, print_scope)
        verify check_scope
    }

    /// Ends a `memref.alloca_scope` with its results.
    AllocaScopeReturn<'a> = "memref.alloca_scope.return" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["memref.alloca_scope"]
        format "attr-dict ($values^ `:` type($values))?"
    }
}

fn check_allocation(cx: &Verifier, op: Alloc) -> Result<()> {
    check_alignment(op.alignment)?;
    let has_scope = !cx.op.is::<Alloca>() || cx.ancestors().any(|op| op.has(Trait::AllocationScope));
    ensure!(has_scope, "stack memory needs a function or a `memref.alloca_scope` around it");
    check_dynamic_sizes(cx, op.sizes)?;
    let wanted = match ranked(cx.ctx, cx.result_type()).layout.map(|layout| layout.kind(cx.ctx)) {
        Some(AttrKind::AffineMap(map)) => map.symbols as usize,
        Some(AttrKind::Strided { offset, strides }) => usize::from(offset == DYNAMIC) + dynamic_count(strides),
        _ => 0,
    };
    ensure!(op.symbols.len() == wanted, "the layout has {wanted} symbols, but {} are given", op.symbols.len());
    Ok(())
}

fn check_realloc(cx: &Verifier, op: Realloc) -> Result<()> {
    let (source, result) = (cx.ty(op.source), cx.result_type());
    check_alignment(op.alignment)?;
    check_identity_layout(cx, source)?;
    check_identity_layout(cx, result)?;
    check_shared(cx, source, result, &[Shared::Space, Shared::Element])?;
    check_dynamic_sizes(cx, op.size.as_slice())
}

fn parse_scope(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.results.extend(p.optional_arrow_types()?);
    let body = p.region(state, &[])?;
    state.fill(p.ctx, AllocaScope { body });
    p.attr_dict(state)
}

fn print_scope(p: &mut Printer, op: AllocaScope) {
    let results = p.op().result_types();
    p.text(" ");
    if !results.is_empty() {
        p.text(" -> (").types(results).text(")");
    }
    let style = RegionStyle { entry_arguments: false, terminators: !results.is_empty(), ..RegionStyle::FULL };
    p.text(" ").region(op.body, style).attr_dict(&[]);
}

fn check_scope(cx: &Verifier, op: AllocaScope) -> Result<()> {
    let Some(last) = cx.op.terminator_of(op.body) else { bail!("the region must have a block") };
    cx.check_types("the values that the region returns", last.operands(), cx.op.result_types())
}
