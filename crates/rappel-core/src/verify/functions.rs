//! What every function-like op must satisfy.

use super::Verifier;
use crate::declare::Parameter;
use crate::diagnostic::Result;
use crate::ensure;
use crate::ir::Type;

/// Checks the parameters' attributes and the entry block against the function's type.
pub fn check_function(cx: &Verifier, inputs: &[Type], results: &[Type]) -> Result<()> {
    let ctx = cx.ctx;
    for (name, types, is_result) in [("arg_attrs", inputs, false), ("res_attrs", results, true)] {
        let Some(all) = cx.op.attr(name).and_then(|all| all.as_array(ctx)) else { continue };
        ensure!(all.len() == types.len(), "`{name}` must have {} dictionaries, but it has {}", types.len(), all.len());
        for (index, attrs) in all.iter().enumerate() {
            for &entry in attrs.as_dictionary(ctx).unwrap_or_default() {
                let name = entry.name.bytes(ctx);
                ensure!(
                    name.contains(&b'.'),
                    "the parameter attribute `{}` needs a dialect prefix",
                    entry.name.text(ctx)
                );
                if let Some(verify) = ctx.dialect_of(name).and_then(|dialect| dialect.verify_parameter_attribute) {
                    verify(cx, Parameter { is_result, index, ty: types[index] }, entry)?;
                }
            }
        }
    }
    match cx.body.entry(cx.op.regions()[0]) {
        Some(entry) => cx.check_types("the arguments of the first block", cx.body.arguments(entry), inputs),
        None => Ok(()),
    }
}
