//! Elementwise ops on tensors, such as `arith.addf`, as `linalg.generic`.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{element_of, shape_of};
use rappel_passes::Rewriter;

use super::{empty, projection, structured};

fn is_ranked_tensor(ctx: &Context, ty: Type) -> bool {
    matches!(ty.kind(ctx), TypeKind::Tensor { .. })
}

/// Whether `op` acts on each element of ranked tensors. One that picks a whole tensor does not.
pub(super) fn is_on_elements(op: OpRef) -> bool {
    let is_tensor = |ty| is_ranked_tensor(op.ctx, ty);
    op.has(Trait::Elementwise)
        && op.result_types().first().is_some_and(|&ty| is_tensor(ty))
        && op.result_types().iter().all(|&ty| is_tensor(ty))
        && op.operand_types().any(is_tensor)
        && op.operand_types().all(|ty| is_tensor(ty) || !ty.is_tensor(op.ctx) && op.def().meaning.aliases.is_empty())
}

/// Replaces the op in hand by a `linalg.generic` that has it as its body.
pub(super) fn convert(rw: &mut Rewriter) -> Result<()> {
    let (ctx, mut state) = (rw.ctx, rw.body().state(rw.op().id));
    let (inputs, rank) = (state.operands.clone(), shape_of(ctx, state.results[0]).len() as u32);
    let model = inputs.iter().copied().find(|&input| is_ranked_tensor(ctx, rw.ty(input)));
    let model = model.expect("an op on elements has a ranked tensor");
    let mut outputs = Values::new();
    for ty in &mut state.results {
        let candidates = inputs.iter().filter(|&input| rw.ty(*input) == *ty && !outputs.contains(input));
        let spare = candidates.map(|&input| (reluctance(rw, input), input)).min_by_key(|pair| pair.0);
        outputs.push(match spare {
            Some((_, input)) => input,
            None => empty(rw, *ty, |dimension| (model, dimension))?,
        });
        *ty = element_of(ctx, *ty);
    }
    let map = |&value: &Value| projection(ctx, rank, 0..shape_of(ctx, rw.ty(value)).len() as u32);
    let maps = inputs.iter().chain(&outputs).map(map).collect();
    let generic = structured(rw, &inputs, &outputs, maps, |rw, elements| {
        state.operands = elements[..inputs.len()].into();
        rw.build_state(&mut state)
    })?;
    rw.merge(rw.op().id, generic);
    Ok(())
}

/// Least for the operand whose buffer is likeliest to be free for the result.
fn reluctance(rw: &Rewriter, input: Value) -> impl Ord + Copy + use<> {
    let (op, definition) = (rw.op(), rw.op().definition_of(input));
    let is_parameter = definition.is_none() && op.parent().is_some_and(|parent| parent.has(Trait::Function));
    let is_borrowed = is_parameter || definition.is_some_and(|definition| definition.has(Trait::ConstantLike));
    let is_shared = rw.use_count(input) > op.operands().iter().filter(|&&operand| operand == input).count();
    (is_borrowed || rw.body().defining_block(input) != Some(rw.block()), is_shared, definition.is_some())
}
