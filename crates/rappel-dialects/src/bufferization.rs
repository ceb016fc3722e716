//! The `bufferization` dialect: where tensors meet memrefs, and who frees a buffer.

#![allow(non_upper_case_globals)]

use rappel_core::declare::Parameter;
use rappel_core::prelude::*;

use crate::shapes::{Shared, TensorOrMemRef, check_dynamic_sizes, check_shared};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "bufferization",
    ops: &[OPS],
    verify_attribute: Some(check_attribute),
    verify_parameter_attribute: Some(check_parameter_attribute),
    ..Dialect::EMPTY
};

/// On a function's tensor argument: whether its buffer may be written.
pub const WRITABLE: &str = "bufferization.writable";
/// On a function's tensor argument: `"none"`, `"read"`, `"write"` or `"read-write"`, for what the function does to it.
pub const ACCESS: &str = "bufferization.access";
/// On a function's tensor argument: the layout of its buffer.
pub const BUFFER_LAYOUT: &str = "bufferization.buffer_layout";
/// On an op that allocates or frees: the program frees that buffer itself.
pub const MANUAL_DEALLOCATION: &str = "bufferization.manual_deallocation";

const FlagFor: Derivation = Derivation::By("an `i1` for each", |_, _| Some(Type::I1));

ops! {
    /// A tensor in a buffer of its own. Its elements are those of `copy`, or else may be anything.
    AllocTensor<'a> = "bufferization.alloc_tensor" {
        operands { sizes[*]: Index, copy[?]: SameAs(result), size_hint[?]: Index }
        attrs { memory_space: Option<Attr> }
        results { result: AnyTensor }
        effects [Read(copy), Allocate]
        format "`(` $sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? attr-dict `:` type($result)"
        verify check_allocation
    }

    /// Frees a tensor's buffer.
    DeallocTensor = "bufferization.dealloc_tensor" {
        operands { tensor: AnyTensor }
        effects [Free(tensor), Free]
        format "$tensor attr-dict `:` type($tensor)"
    }

    /// Puts a tensor's elements in the very buffer of `dest`. If that is a tensor, it gives the changed one.
    MaterializeInDestination = "bufferization.materialize_in_destination" {
        operands { source: AnyTensor, dest: TensorOrMemRef }
        attrs { restrict: Unit, writable: Unit }
        results { result[?]: AnyTensor }
        effects [Read(source), Write(dest)]
        aliases { result: Updates(dest) }
        format "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict
                `:` functional-type(operands, results)"
        verify check_materialization
    }

    /// Gives what a buffer holds as a tensor. With `restrict` no other tensor shares the buffer, and with `writable`
    /// updates of the tensor may go there.
    ToTensor = "bufferization.to_tensor" {
        operands { buffer: AnyMemRef }
        attrs { restrict: Unit, writable: Unit }
        results { result: AnyTensor }
        effects [Read(buffer)]
        aliases { result: ViewOf(buffer) }
        format "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) `to` type($result)"
        verify keeps_shape_and_element
    }

    /// Gives a buffer that holds a tensor's elements. With `read_only`, nothing writes to it.
    ToBuffer = "bufferization.to_buffer" {
        operands { tensor: AnyTensor }
        attrs { read_only: Unit }
        results { result: AnyMemRef }
        // It may give a copy, so two of them are not one buffer.
        effects [Read(tensor), Allocate]
        aliases { result: ViewOf(tensor) }
        format "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($result)"
        verify keeps_shape_and_element
    }

    /// Gives a new buffer with the same elements.
    Clone = "bufferization.clone" {
        operands { source: AnyMemRef }
        results { result: AnyMemRef }
        effects [Read(source), Allocate(result)]
        format "$source attr-dict `:` type($source) `to` type($result)"
    }

    /// Frees, once, each buffer whose condition holds, unless a retained memref refers to it. For each of those it gives
    /// whether that has thereby become the owner.
    Dealloc<'a> = "bufferization.dealloc" {
        operands { memrefs[*]: AnyMemRef, conditions[*]: I1, retained[*]: AnyMemRef }
        results { is_owned[*]: FlagFor(retained) }
        effects [Free(memrefs)]
        format "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)?
                (`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict"
        verify has_a_condition_for_each
    }
}

fn check_allocation(cx: &Verifier, op: AllocTensor) -> Result<()> {
    ensure!(op.copy.is_none() || op.sizes.is_empty(), "a copy has its source's sizes, so none may be given");
    if op.copy.is_some() { Ok(()) } else { check_dynamic_sizes(cx, op.sizes) }
}

fn check_materialization(cx: &Verifier, op: MaterializeInDestination) -> Result<()> {
    let (source, dest) = (cx.ty(op.source), cx.ty(op.dest));
    if dest.is_tensor(cx.ctx) {
        ensure!(cx.op.result_types() == [dest], "the result must have the destination's type, `{}`", cx.show(dest));
        ensure!(!op.restrict && !op.writable, "`restrict` and `writable` are only for a destination that is a memref");
    } else {
        ensure!(cx.op.result_types().is_empty(), "there is no result if the destination is a memref");
        ensure!(op.writable, "a destination that is a memref must be marked `writable`");
    }
    let is_ranked = |ty: Type| ty.shape(cx.ctx).is_some();
    ensure!(is_ranked(source) == is_ranked(dest), "the source and the destination must both have a rank, or neither");
    check_shared(cx, source, dest, &[Shared::Element, Shared::Shape])
}

fn keeps_shape_and_element(cx: &Verifier, _: ()) -> Result<()> {
    let (from, to) = (cx.ty(cx.op.operands()[0]), cx.result_type());
    ensure!(
        from.shape(cx.ctx) == to.shape(cx.ctx),
        "`{}` and `{}` must have the same shape",
        cx.show(from),
        cx.show(to)
    );
    check_shared(cx, from, to, &[Shared::Element])
}

fn has_a_condition_for_each(_: &Verifier, op: Dealloc) -> Result<()> {
    let (memrefs, conditions) = (op.memrefs.len(), op.conditions.len());
    ensure!(memrefs == conditions, "there are {memrefs} memrefs, but {conditions} conditions");
    Ok(())
}

fn check_attribute(cx: &Verifier, NamedAttr { name, .. }: NamedAttr) -> Result<()> {
    ensure!(name.is(cx.ctx, MANUAL_DEALLOCATION), "`{}` is not an attribute for an op", name.text(cx.ctx));
    let is_on_buffer = |access: &Access| access.on.is_some_and(|value| cx.ty(value).is_memref(cx.ctx));
    let owns =
        cx.op.accesses().filter(is_on_buffer).any(|access| !matches!(access.effect, Effect::Read | Effect::Write));
    ensure!(owns, "`{MANUAL_DEALLOCATION}` is only for an op that allocates or frees");
    Ok(())
}

fn check_parameter_attribute(cx: &Verifier, parameter: Parameter, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    let ctx = cx.ctx;
    let (is_valid, wanted) = match &*name.text(ctx) {
        _ if parameter.is_result => return Ok(()),
        WRITABLE => {
            let is_defined = cx.op.regions().iter().any(|&body| cx.body.entry(body).is_some());
            ensure!(is_defined, "`{WRITABLE}` is only for a function that has a body");
            (value.as_bool().is_some(), "`true` or `false`")
        }
        ACCESS => {
            let is_word = |word| value.as_string().is_some_and(|text| text.is(ctx, word));
            (
                ["none", "read", "write", "read-write"].into_iter().any(is_word),
                r#""none", "read", "write" or "read-write""#,
            )
        }
        BUFFER_LAYOUT => {
            (value.as_affine_map(ctx).is_some() || matches!(value.kind(ctx), AttrKind::Strided { .. }), "a layout")
        }
        other => bail!("`{other}` is not an attribute for an argument"),
    };
    ensure!(is_valid, "`{}` must be {wanted}", name.text(ctx));
    Ok(())
}
