//! A pass: taking apart a number that was just made gives back what it was made of.

use rappel::prelude::*;

use crate::dialect::{Make, Split};

pub fn run(ctx: &Context, module: &mut Module) -> Result<()> {
    let mut ops = Vec::new();
    module.top.walk(module.block(), &mut |op| ops.push(op));
    let (body, mut replacements) = (&mut module.top, Vec::new());
    for id in ops {
        let op = body.op(ctx, id);
        let Some(made) = op.get::<Split>().and_then(|split| op.definition_of(split.number)?.get::<Make>()) else {
            continue;
        };
        replacements.extend(body.results(id).zip([made.value, made.slope]));
        body.unlink(id);
    }
    body.replace_uses(replacements);
    Ok(())
}
