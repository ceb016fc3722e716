//! The checks of `llvm.*` attributes on the ops of any dialect, and on the parameters of any function.

use rappel_core::declare::Parameter;
use rappel_core::prelude::*;
use rappel_llvm::DataLayout;

use super::types::{Void, is_compatible, is_pointer};

pub fn check_attribute(cx: &Verifier, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    if name.is(cx.ctx, "llvm.data_layout") {
        let Some(layout) = value.as_string() else { bail!("`llvm.data_layout` must be a string") };
        DataLayout::parse(&layout.text(cx.ctx)).map_err(|problem| Error::new(problem).about("`llvm.data_layout`"))?;
    }
    Ok(())
}

pub fn check_parameter(cx: &Verifier, parameter: Parameter, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    let (ctx, ty, word) = (cx.ctx, parameter.ty, &name.bytes(cx.ctx)["llvm.".len()..]);
    let name = name.text(ctx);
    if parameter.is_result {
        ensure!(!ty.is::<Void>(ctx), "a `void` result cannot have attributes");
        ensure!(!is_for_arguments(word), "`{name}` is for arguments, not for results");
    }
    let (unit, number) = ((value == Attr::UNIT, "takes no value"), (value.is_integer(ctx), "must be an integer"));
    let (pointer, any) = ((is_pointer(ctx, ty), "pointers"), (true, ""));
    let ((has_value, wanted_value), (has_type, wanted_type)) = match word {
        b"noalias" | b"readonly" | b"readnone" | b"writeonly" | b"nest" | b"nocapture" | b"nofree" | b"nonnull" => {
            (unit, pointer)
        }
        b"sret" | b"byval" | b"byref" | b"elementtype" | b"inalloca" | b"preallocated" => {
            ((value.as_type().is_some(), "must be a type"), pointer)
        }
        b"signext" | b"zeroext" => (unit, (ty.is_integer(ctx), "integers")),
        b"align" | b"dereferenceable" | b"dereferenceable_or_null" => (number, pointer),
        b"alignstack" => (number, any),
        b"noundef" | b"inreg" | b"returned" => (unit, any),
        _ => return Ok(()),
    };
    ensure!(has_value, "`{name}` {wanted_value}");
    // What a type of another dialect becomes is not known yet.
    ensure!(has_type || !is_compatible(ctx, ty), "`{name}` is for {wanted_type}, not for `{}`", cx.show(ty));
    Ok(())
}

/// Whether a parameter attribute, without its `llvm.`, makes no sense on a result.
fn is_for_arguments(word: &[u8]) -> bool {
    let words = "allocalign allocptr byval byref inalloca nest nocapture nofree preallocated readnone readonly returned \
                 alignstack sret writeonly";
    words.split(' ').any(|known| known.as_bytes() == word)
}
