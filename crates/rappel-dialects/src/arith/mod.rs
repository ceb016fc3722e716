//! The `arith` dialect: constants, arithmetic, comparisons and casts on integers and floats.

mod casts;
mod enums;
mod float;
mod integer;

use rappel_core::declare::fields::TypedAttr;
use rappel_core::prelude::*;

pub use casts::{
    Bitcast, ExtF, ExtSI, ExtUI, FPToSI, FPToUI, IndexCast, IndexCastUI, SIToFP, ScalingExtF, ScalingTruncF, TruncF,
    TruncI, UIToFP,
};
pub use enums::{AtomicRmwKind, CmpFPredicate, CmpIPredicate, FastMath, Overflow, RoundingMode};
pub use float::{AddF, CmpF, DivF, MaxNumF, MaximumF, MinNumF, MinimumF, MulF, NegF, RemF, SubF};
pub use integer::{
    AddI, AddUIExtended, AndI, CeilDivSI, CeilDivUI, CmpI, DivSI, DivUI, FloorDivSI, MaxSI, MaxUI, MinSI, MinUI, MulI,
    MulSIExtended, MulUIExtended, OrI, RemSI, RemUI, ShLI, ShRSI, ShRUI, SubI, XOrI,
};

pub(crate) use casts::has_one_index;
pub(crate) use integer::name_after_field;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "arith",
    ops: &[OPS, integer::OPS, float::OPS, casts::OPS],
    attributes: &[&[FastMath::ATTRIBUTE, Overflow::ATTRIBUTE]],
    ..Dialect::EMPTY
};

ops! {
    /// An integer, a float, or a vector or tensor of those.
    Constant = "arith.constant" {
        attrs { value: TypedAttr }
        results { result: SameAs(value) }
        traits [Pure, ConstantLike]
        format "attr-dict $value"
        result_name name_constant
        verify holds_numbers
    }

    /// Chooses one of two values, as a whole or element by element.
    Select = "arith.select" {
        operands { condition: BoolLike, true_value: SameAs(result), false_value: SameAs(result) }
        results { result: Any }
        traits [Pure, Elementwise]
        aliases { result: MayBe(true_value), result: MayBe(false_value) }
        syntax (parse_select, print_select)
        verify condition_fits
    }
}

fn name_constant(op: OpRef, _: usize) -> Option<String> {
    let (ctx, value, ty) = (op.ctx, op.view::<Constant>().value, op.result_types()[0]);
    Some(match (value.as_bool(), value.as_big_int(ctx)) {
        (Some(truth), _) => truth.to_string(),
        (_, Some(number)) if ty == Type::INDEX => format!("c{number}"),
        (_, Some(number)) => format!("c{number}_{}", ctx.show(ty)),
        _ => "cst".into(),
    })
}

fn holds_numbers(cx: &Verifier, op: Constant) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    let is_splat = match op.value.kind(ctx) {
        AttrKind::Int { .. } | AttrKind::BigInt { .. } => {
            let is_signless = ty == Type::INDEX || ty.is_signless_integer(ctx);
            ensure!(is_signless, "an integer constant must be signless, but its type is `{}`", cx.show(ty));
            return Ok(());
        }
        AttrKind::Float { .. } => return Ok(()),
        AttrKind::Dense(dense) => dense.is_splat(ctx),
        _ if op.value.is_elements(ctx) => false,
        _ => bail!("the value must be an integer, a float or elements, not `{}`", cx.show(op.value)),
    };
    let is_scalable = ty.as_vector(ctx).is_some_and(|vector| vector.is_scalable());
    ensure!(is_splat || !is_scalable, "a scalable vector's constant must have one value for all elements");
    Ok(())
}

fn parse_select(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let uses = p.operands()?;
    ensure!(uses.len() == 3, "expected 3 operands, but found {}", uses.len());
    p.attr_dict(state)?;
    let first = p.colon_type()?;
    let (condition, ty) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
    let values = p.resolve_each(&uses, &[condition, ty, ty])?;
    state.fill(p.ctx, Select { condition: values[0], true_value: values[1], false_value: values[2] });
    state.results.push(ty);
    Ok(())
}

fn print_select(p: &mut Printer, op: Select) {
    p.text(" ").values(&[op.condition, op.true_value, op.false_value]).attr_dict(&[]).text(" : ");
    if p.type_of(op.condition) != Type::I1 {
        p.types_of(&[op.condition]).text(", ");
    }
    p.types_of(&[op.true_value]);
}

fn condition_fits(cx: &Verifier, op: Select) -> Result<()> {
    let (condition, ty) = (cx.ty(op.condition), cx.result_type());
    ensure!(
        condition == Type::I1 || condition == ty.with_element(cx.ctx, Type::I1),
        "the condition must be `i1` or have the shape of `{}`, but it is `{}`",
        cx.show(ty),
        cx.show(condition)
    );
    Ok(())
}
