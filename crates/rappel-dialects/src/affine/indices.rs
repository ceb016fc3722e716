//! Ops that compute indices.

use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::inputs::{Role, can_be, check_count, parse_inputs, parse_inputs_of, parse_map, print_inputs};
use crate::index_list;

ops! {
    /// Gives the one result of a map.
    Apply<'a> = "affine.apply" {
        operands { inputs[*]: Index }
        attrs { map: AffineMap<'a> }
        results { result: Index }
        effects []
        speculatable if divides_by_constants
        syntax (parse_apply, print_apply)
        verify check_apply
    }

    /// Gives the least of a map's results.
    Min<'a> = "affine.min",
    /// Gives the greatest of a map's results.
    Max<'a> = "affine.max" {
        operands { inputs[*]: Index }
        attrs { map: AffineMap<'a> }
        results { result: Index }
        effects []
        speculatable if divides_by_constants
        syntax (parse_extreme, print_apply)
        verify check_extreme
    }

    /// Splits an index into its coordinates in a box. The size of the outermost dimension may be left out.
    DelinearizeIndex<'a> = "affine.delinearize_index" {
        operands { index: Index, dynamic_basis[*]: Index }
        attrs { static_basis: &'a [i64] }
        results { coordinates[*]: Index }
        effects []
        speculatable if has_static_basis
        format "$index `into` custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($coordinates)"
        directives [BASIS]
        verify check_delinearize
    }

    /// Joins coordinates in a box into one index. With `disjoint`, each is known to lie within its size.
    LinearizeIndex<'a> = "affine.linearize_index" {
        operands { coordinates[*]: Index, dynamic_basis[*]: Index }
        attrs { static_basis: &'a [i64], disjoint: Flag = false }
        results { result: Index }
        traits [Pure]
        format "custom<Disjoint>($disjoint) `` `[` $coordinates `]` `by` custom<Basis>($dynamic_basis, $static_basis)
                attr-dict `:` type($result)"
        directives [DISJOINT, BASIS]
        verify check_linearize
    }
}

fn divides_by_constants(op: OpRef, Apply { map, .. }: Apply) -> bool {
    let mut is_safe = true;
    let mut visit = |kind| {
        if let ExprKind::Binary(operator, _, rhs) = kind {
            is_safe &=
                matches!(operator, AffineOperator::Add | AffineOperator::Mul) || rhs.as_constant(op.ctx) > Some(0);
        }
    };
    map.results.iter().for_each(|result| result.walk(op.ctx, &mut visit));
    is_safe
}

fn has_static_basis(_: OpRef, op: DelinearizeIndex) -> bool {
    op.dynamic_basis.is_empty()
}

/// Like [`Unit`], but the generic form spells its absence as `false`.
pub struct Flag;

rappel_core::field_types! {
    Flag => bool, Codec::new("without a value, or `false`", |_, attr| attr == Attr::UNIT || attr.as_bool().is_some()),
        |_, attr| Some(attr != false.into()), |is_set, _| Some(if is_set { Attr::UNIT } else { false.into() });
}

static DISJOINT: Directive = Directive {
    name: "Disjoint",
    parse: |p, parsed, slots| {
        parsed.set_attr(slots[0], p.eat_keyword("disjoint").then_some(Attr::UNIT));
        Ok(())
    },
    print: |p, _| _ = p.text(if p.op().view::<LinearizeIndex>().disjoint { "disjoint " } else { "" }),
};

static BASIS: Directive = index_list::directive::<true>("Basis");

fn parse_apply(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let map = parse_map(p)?;
    let inputs = parse_inputs_of(p, map.dims, map.symbols)?;
    finish_apply(p, state, Apply { inputs: &inputs, map })
}

fn parse_extreme(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (map, (inputs, _)) = (parse_map(p)?, parse_inputs(p)?);
    finish_apply(p, state, Apply { inputs: &inputs, map })
}

fn finish_apply(p: &mut Parser, state: &mut OpState, op: Apply) -> Result<()> {
    state.results.push(Type::INDEX);
    state.fill(p.ctx, op);
    p.attr_dict(state)
}

fn print_apply(p: &mut Printer, op: Apply) {
    let map = op.map.intern(p.ctx);
    print_inputs(p.text(" ").attr(map), op.map.dims, op.inputs);
    p.attr_dict(&["map"]);
}

/// The op also serves outside affine loops, so its inputs need not be valid dimensions or symbols.
fn check_apply(cx: &Verifier, op: Apply) -> Result<()> {
    check_count(op.map.input_count(), op.inputs)?;
    ensure!(op.map.results.len() == 1, "the map must have one result, but it has {}", op.map.results.len());
    let is_just_a_dim = |&value: &Value| can_be(cx, value, Role::Dim) && !can_be(cx, value, Role::Symbol);
    let symbols = &op.inputs[op.map.dims as usize..];
    ensure!(!symbols.iter().any(is_just_a_dim), "a value that varies with an affine loop cannot be a symbol");
    Ok(())
}

fn check_extreme(_: &Verifier, op: Min) -> Result<()> {
    ensure!(!op.map.results.is_empty(), "the map must have a result");
    check_count(op.map.input_count(), op.inputs)
}

fn check_basis(coordinates: usize, numbers: &[i64], values: &[Value]) -> Result<()> {
    let sizes = numbers.len();
    ensure!(coordinates == sizes || coordinates == sizes + 1, "{sizes} sizes cannot go with {coordinates} coordinates");
    index_list::check("sizes", numbers, values)
}

fn check_delinearize(cx: &Verifier, op: DelinearizeIndex) -> Result<()> {
    ensure!(op.static_basis.iter().all(|&size| size > 0 || size == DYNAMIC), "the sizes must be positive");
    check_basis(cx.op.result_types().len(), op.static_basis, op.dynamic_basis)
}

fn check_linearize(_: &Verifier, op: LinearizeIndex) -> Result<()> {
    check_basis(op.coordinates.len(), op.static_basis, op.dynamic_basis)
}
