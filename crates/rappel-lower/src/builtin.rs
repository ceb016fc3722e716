//! The casts that earlier, partial conversions left behind.

use rappel_core::builtin::UnrealizedCast;

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(resolve_cast);
}

/// A cast is nothing once both sides have become the same type, and so is a chain that comes back to such a type.
fn resolve_cast(cx: &mut Lowering, op: UnrealizedCast) -> Result<Outcome> {
    let results = cx.result_types();
    let mut inputs = Values::from_slice(op.inputs);
    for _ in 0..rappel_core::limits::NESTING {
        let types: Types = inputs.iter().map(|&input| cx.ty(input)).collect();
        if types == results
            || cx
                .convert_all(&types)
                .is_ok_and(|converted| cx.convert_all(&results).is_ok_and(|other| other == converted))
        {
            return cx.replace(&inputs);
        }
        let earlier = inputs
            .first()
            .and_then(|&first| cx.body.defining_op(first))
            .filter(|&earlier| cx.body.def(earlier) == UnrealizedCast::DEF);
        match earlier.filter(|&earlier| cx.body.results(earlier).eq(inputs.iter().copied())) {
            Some(earlier) => inputs = cx.body.operands(earlier).into(),
            None => break,
        }
    }
    if !cx.options.is_complete {
        return Ok(Outcome::Declined);
    }
    // A later cast may yet lead back past this one. If none does, the exporter refuses it.
    let mut input = |value| if cx.convert(cx.ty(value)).is_ok() { cx.value(value) } else { cx.source_value(value) };
    let inputs = op.inputs.iter().map(|&value| input(value)).collect::<Result<Values>>()?;
    let cast = cx.place_as_is(&cx.state(UnrealizedCast::DEF, &inputs, &results));
    cx.replace(&cx.body.results(cast).collect::<Values>())
}
