//! Making vectors from their parts, and taking them apart.

#![allow(non_upper_case_globals)]

use rappel_core::limits;
use rappel_core::prelude::*;

use super::types::*;
use crate::index_list::{self, DYNAMIC_INDEX_LIST};

/// The position, or the entry of a shuffle's mask, that gives poison.
pub const POISON_INDEX: i64 = -1;

const IndexRow: TypeRule = TypeRule::Is("a vector of `index` of rank 1", |ctx, ty| {
    is(ctx, ty, |vector| vector.rank() == 1 && vector.element == Type::INDEX)
});
const Printable: TypeRule =
    TypeRule::Is("a number or a vector", |ctx, ty| ty.is_scalar(ctx) || ty.as_vector(ctx).is_some());

enums! {
    /// What `vector.print` writes after its value.
    Punctuation: "vector.punctuation" {
        Nothing = 0 "no_punctuation", Newline = 1 "newline", Comma = 2 "comma", Open = 3 "open", Close = 4 "close"
    }
}

ops! {
    /// Repeats a scalar or a vector along new leading dimensions, and along those of size 1.
    Broadcast = "vector.broadcast" {
        operands { source: Any }
        results { result: AnyVector }
        traits [Pure]
        format "$source attr-dict `:` type($source) `to` type($result)"
        verify is_broadcastable
    }

    /// Gives the element or the smaller vector at a position.
    Extract<'a> = "vector.extract" {
        operands { source: AnyVector, dynamic_position[*]: Index }
        attrs { static_position: &'a [i64] }
        results { result: Any }
        effects []
        speculatable if stays_in_registers
        format "$source `` custom<DynamicIndexList>($dynamic_position, $static_position)
                attr-dict `:` type($result) `from` type($source)"
        directives [DYNAMIC_INDEX_LIST]
        verify check_extract
    }

    /// Gives `dest` with `value` in place of the element or the smaller vector at a position.
    Insert<'a> = "vector.insert" {
        operands { value: Any, dest: AnyVector, dynamic_position[*]: Index }
        attrs { static_position: &'a [i64] }
        results { result: SameAs(dest) }
        effects []
        speculatable if stays_in_registers
        format "$value `,` $dest custom<DynamicIndexList>($dynamic_position, $static_position)
                attr-dict `:` type($value) `into` type($dest)"
        directives [DYNAMIC_INDEX_LIST]
        verify check_insert
    }

    /// Gives each element, in row-major order.
    ToElements = "vector.to_elements" {
        operands { source: AnyVector }
        results { elements[*]: ElementOf(source) }
        traits [Pure]
        syntax (parse_to_elements, print_to_elements)
        verify gives_each_element
    }

    /// Makes a vector of the elements, in row-major order.
    FromElements<'a> = "vector.from_elements" {
        operands { elements[*]: ElementOf(result) }
        results { result: FixedVector }
        traits [Pure]
        format "$elements attr-dict `:` type($result)"
        verify takes_each_element
    }

    /// Gives 0, 1, 2 and so on.
    Step = "vector.step" {
        results { result: IndexRow }
        traits [Pure]
        format "attr-dict `:` type($result)"
    }

    /// Gives the factor by which the processor multiplies each scalable dimension.
    Vscale = "vector.vscale" {
        results { result: Index }
        traits [Pure]
        format "attr-dict"
        result_name vscale_name
    }

    /// Writes a number or a vector and then punctuation to standard output, or else a string.
    Print = "vector.print" {
        operands { source[?]: Printable }
        attrs { punctuation: Punctuation = Punctuation::Newline, string as "stringLiteral": Option<Name> }
        format "($source^ `:` type($source))? oilist(`str` $string | `punctuation` $punctuation) attr-dict"
        verify string_is_alone
    }
}

/// A row at a position that is not known is reached through memory, where a wrong position could trap.
fn stays_in_registers(op: OpRef, _: ()) -> bool {
    let position = op.def().operands.len() - 1;
    let whole = op.body.ty(op.parts().operand_group(position - 1)[0]);
    op.parts().operand_group(position).is_empty() || whole.shape(op.ctx).is_some_and(|shape| shape.len() <= 1)
}

fn vscale_name(_: OpRef, _: usize) -> Option<String> {
    Some("vscale".into())
}

fn is_broadcastable(cx: &Verifier, op: Broadcast) -> Result<()> {
    let (from, to) = (operand(cx, op.source), result(cx));
    check_type(cx, "the source's element type", from.element, to.element)?;
    ensure!(from.rank() <= to.rank(), "the source has a higher rank than the result");
    let trailing = dimensions(to).into_iter().skip(to.rank() - from.rank());
    for (index, (from, to)) in dimensions(from).into_iter().zip(trailing).enumerate() {
        ensure!(from == to || from == (1, false), "dimension {index} of the source must be the result's, or else 1");
    }
    Ok(())
}

fn check_position(vector: VectorType, position: &[i64], values: &[Value]) -> Result<()> {
    index_list::check("indices", position, values)?;
    let (count, rank) = (position.len(), vector.rank());
    ensure!(count <= rank, "there are {count} indices, but the vector has rank {rank}");
    for (&index, &size) in position.iter().zip(vector.shape) {
        let is_valid = index == DYNAMIC || (POISON_INDEX..size).contains(&index);
        ensure!(is_valid, "the index {index} is outside a dimension of size {size}, and is not -1 for poison");
    }
    Ok(())
}

fn check_extract(cx: &Verifier, op: Extract) -> Result<()> {
    let (ctx, source, found) = (cx.ctx, operand(cx, op.source), cx.result_type());
    check_position(source, op.static_position, op.dynamic_position)?;
    let wanted = source.without_leading(ctx, op.static_position.len());
    // A vector of one element and that element may stand for each other.
    let wraps = |outer, inner| is(ctx, outer, |vector| vector.shape == [1] && vector.element == inner);
    if found == wanted || wraps(found, wanted) || wraps(wanted, found) { Ok(()) } else { check_result(cx, wanted) }
}

fn check_insert(cx: &Verifier, op: Insert) -> Result<()> {
    let (value, dest, count) = (operand(cx, op.value), operand(cx, op.dest), op.static_position.len());
    keeps_element(cx, ())?;
    let is_0d = is(cx.ctx, cx.ty(op.value), |vector| vector.rank() == 0);
    ensure!(!is_0d, "one element is inserted as a scalar, not as a vector of rank 0");
    check_position(dest, op.static_position, op.dynamic_position)?;
    let wanted = dest.rank() - count;
    ensure!(value.rank() == wanted, "with {count} indices the value must have rank {wanted}, not {}", value.rank());
    Ok(())
}

fn parse_to_elements(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, source) = (p.ctx, p.operand()?);
    p.attr_dict(state)?;
    let ty = p.colon_type()?;
    let Some(vector) = ty.as_vector(ctx) else { bail!("the source must be a vector, not `{}`", ctx.show(ty)) };
    let Some(count) = ty.element_count(ctx).filter(|&count| count <= limits::VECTOR_ELEMENTS) else {
        bail!("a vector is taken apart into at most {} elements", limits::VECTOR_ELEMENTS)
    };
    state.fill(ctx, ToElements { source: p.resolve(source, ty)? });
    state.results.resize(count as usize, vector.element);
    Ok(())
}

fn print_to_elements(p: &mut Printer, op: ToElements) {
    p.text(" ").value(op.source).attr_dict(&[]).text(" : ").types_of(&[op.source]);
}

fn check_count(cx: &Verifier, vector: Type, count: usize) -> Result<()> {
    let agree = vector.element_count(cx.ctx) == Some(count as u64);
    ensure!(agree, "there must be a value for each element of `{}`, but there are {count}", cx.show(vector));
    Ok(())
}

fn gives_each_element(cx: &Verifier, op: ToElements) -> Result<()> {
    check_count(cx, cx.ty(op.source), cx.op.result_types().len())
}

fn takes_each_element(cx: &Verifier, op: FromElements) -> Result<()> {
    check_count(cx, cx.result_type(), op.elements.len())
}

fn string_is_alone(_: &Verifier, op: Print) -> Result<()> {
    let is_plain = op.source.is_none() && op.punctuation == Punctuation::Newline;
    ensure!(op.string.is_none() || is_plain, "a string is printed without a value or punctuation");
    Ok(())
}
