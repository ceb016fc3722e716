//! The parts of structs, arrays and vectors.

use rappel_core::prelude::*;

use super::constraints::*;
use super::types::{is_vector, type_at};

ops! {
    /// Gives a part of a struct or an array.
    ExtractValue<'a> = "llvm.extractvalue" {
        operands { container: Aggregate }
        attrs { position: &'a [i64] }
        results { result: Compatible }
        traits [Pure]
        format "$container `` $position attr-dict `:` type($container)
                custom<Part>(type($result), ref(type($container)), ref($position))"
        directives [PART]
        verify gives_the_part
    }

    /// Gives a struct or an array with one part replaced.
    InsertValue<'a> = "llvm.insertvalue" {
        operands { container: Aggregate, value: Primitive }
        attrs { position: &'a [i64] }
        results { result: SameAs(container) }
        traits [Pure]
        format "$value `,` $container `` $position attr-dict `:` type($container)
                custom<Part>(type($value), ref(type($container)), ref($position))"
        directives [PART]
        verify takes_the_part
    }

    /// Gives one lane of a vector.
    ExtractElement = "llvm.extractelement" {
        operands { vector: LlvmVector, position: SignlessInteger }
        results { result: ElementOf(vector) }
        traits [Pure]
        format "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"
    }

    /// Gives a vector with one lane replaced.
    InsertElement = "llvm.insertelement" {
        operands { vector: LlvmVector, value: ElementOf(vector), position: SignlessInteger }
        results { result: SameAs(vector) }
        traits [Pure]
        format "$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)"
    }

    /// Picks lanes from two vectors laid end to end. A lane of -1 is poison.
    ShuffleVector<'a> = "llvm.shufflevector" {
        operands { lhs: LlvmVector, rhs: SameAs(lhs) }
        attrs { mask: &'a [i32] }
        results { result: LlvmVector }
        traits [Pure]
        format "$lhs `,` $rhs $mask attr-dict `:` type($lhs) custom<Shuffled>(type($result), ref(type($lhs)), ref($mask))"
        directives [SHUFFLED]
        verify check_shuffle
    }
}

/// No text: the type at a position of a container.
static PART: Directive = Directive {
    name: "Part",
    parse: |p, parsed, slots| {
        let position = parsed.attr(slots[2]).and_then(|position| position.as_i64_array(p.ctx)).unwrap_or_default();
        part_type(p.ctx, parsed.types(slots[1])[0], position).map(|part| parsed.set_types(slots[0], &[part]))
    },
    print: |_, _| {},
};

/// No text: a vector with a lane for each entry of the mask.
static SHUFFLED: Directive = Directive {
    name: "Shuffled",
    parse: |p, parsed, slots| {
        let mask = parsed.attr(slots[2]).and_then(|mask| mask.as_i32_array(p.ctx)).unwrap_or_default();
        shuffled_type(p.ctx, parsed.types(slots[1])[0], mask).map(|ty| parsed.set_types(slots[0], &[ty]))
    },
    print: |_, _| {},
};

fn shuffled_type(ctx: &Context, ty: Type, mask: &[i32]) -> Result<Type> {
    let Some(vector) = ty.as_vector(ctx).filter(|_| is_vector(ctx, ty)) else {
        bail!("only a 1-D vector can be shuffled, not `{}`", ctx.show(ty))
    };
    ensure!(!mask.is_empty(), "the mask is empty");
    Ok(VectorType { shape: &[mask.len() as i64], ..vector }.intern(ctx))
}

fn part_type(ctx: &Context, container: Type, position: &[i64]) -> Result<Type> {
    let Some(part) = type_at(ctx, container, position) else {
        bail!("`{}` has no part at the position {position:?}", ctx.show(container))
    };
    Ok(part)
}

fn check_part(cx: &Verifier, container: Value, position: &[i64], found: Type) -> Result<()> {
    let part = part_type(cx.ctx, cx.ty(container), position)?;
    ensure!(found == part, "the part at {position:?} has the type `{}`, not `{}`", cx.show(part), cx.show(found));
    Ok(())
}

fn gives_the_part(cx: &Verifier, op: ExtractValue) -> Result<()> {
    check_part(cx, op.container, op.position, cx.result_type())
}

fn takes_the_part(cx: &Verifier, op: InsertValue) -> Result<()> {
    check_part(cx, op.container, op.position, cx.ty(op.value))
}

fn check_shuffle(cx: &Verifier, op: ShuffleVector) -> Result<()> {
    let fits = cx.op.result_types() == [shuffled_type(cx.ctx, cx.ty(op.lhs), op.mask)?];
    ensure!(fits, "the result must have one of the operands' elements for each entry of the mask");
    let is_scalable = cx.ty(op.lhs).as_vector(cx.ctx).is_some_and(|vector| vector.is_scalable());
    ensure!(!is_scalable || op.mask.iter().all(|&lane| lane == 0), "the mask of a scalable vector must be all zeros");
    Ok(())
}
