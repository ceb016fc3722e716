//! A module's `dlti.dl_spec` as one of LLVM's data layout strings.

use rappel_core::prelude::*;
use rappel_dialects::dlti::{Entry, FunctionPointerAlignment, Spec};
use rappel_dialects::llvm;

pub(crate) fn layout_string(ctx: &Context, spec: Spec) -> Result<String> {
    let (mut entries, mut parts): (Vec<Entry>, _) =
        (spec.entries.iter().filter_map(|entry| entry.get(ctx)).collect(), Vec::new());
    entries.sort_by_key(|entry| entry.key.as_type().is_some());
    for entry in entries {
        parts.extend(match entry.key.as_type() {
            Some(ty) => type_part(ctx, ty, entry)?,
            None => named_part(ctx, entry)?,
        });
    }
    Ok(parts.join("-"))
}

fn joined(numbers: &[impl ToString]) -> String {
    numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(":")
}

fn type_part(ctx: &Context, ty: Type, entry: Entry) -> Result<Option<String>> {
    let mut numbers = entry.numbers(ctx).unwrap_or_default();
    if let (Some(space), &[size, ..]) = (llvm::address_space(ctx, ty), &numbers[..]) {
        numbers.resize(4, size);
        return Ok(Some(format!("p{space}:{}", joined(&numbers))));
    }
    let letter = match ty {
        Type::INDEX => return Ok(None),
        _ if ty.is_signless_integer(ctx) => 'i',
        _ if ty.is_float() && ty != Type::BF16 && llvm::is_float(ctx, ty) => 'f',
        _ => bail!("LLVM's data layout has no place for the type `{}`", ctx.show(ty)),
    };
    numbers.dedup();
    Ok(Some(format!("{letter}{}:{}", ty.bit_width(ctx).unwrap_or(0), joined(&numbers))))
}

fn named_part(ctx: &Context, Entry { key, value }: Entry) -> Result<Option<String>> {
    let key = key.as_string().unwrap_or_default().text(ctx);
    let text = value.as_string().map(|text| text.text(ctx));
    let unless_zero = |letter| value.as_int(ctx).map(|number| (number != 0).then(|| format!("{letter}{number}")));
    let part = match &*key {
        "dlti.endianness" => text.map(|order| Some(if order == "big" { "E" } else { "e" }.into())),
        "dlti.mangling_mode" => text.filter(|mode| !mode.contains('-')).map(|mode| Some(format!("m:{mode}"))),
        "dlti.alloca_memory_space" => unless_zero('A'),
        "dlti.program_memory_space" => unless_zero('P'),
        "dlti.global_memory_space" => unless_zero('G'),
        "dlti.stack_alignment" => unless_zero('S'),
        "dlti.legal_int_widths" => value.as_i32_array(ctx).map(|widths| Some(format!("n{}", joined(widths)))),
        "dlti.function_pointer_alignment" => {
            value.get(ctx).map(|FunctionPointerAlignment { alignment, function_dependent }| {
                (alignment != 0).then(|| format!("F{}{alignment}", if function_dependent { 'n' } else { 'i' }))
            })
        }
        _ => bail!("LLVM's data layout has no place for `{key}`"),
    };
    part.map_or_else(|| bail!("`{}` cannot be the value of `{key}`", ctx.show(value)), Ok)
}
