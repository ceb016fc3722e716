//! The attributes of a function as a whole, whether they are declared or come through `passthrough`.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Checker;
use crate::attributes::{c_number, halves, is_vscale_range, key_and_value};

/// A function may have only one of each list.
const RIVALS: [&[&str]; 8] = [
    &["noinline", "alwaysinline"],
    &["optnone", "optsize", "optdebug"],
    &["optnone", "minsize", "optdebug"],
    &["sanitize_realtime", "sanitize_realtime_blocking"],
    &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
    &[
        "aarch64_new_za",
        "aarch64_in_za",
        "aarch64_out_za",
        "aarch64_inout_za",
        "aarch64_preserves_za",
        "aarch64_za_state_agnostic",
    ],
    &["aarch64_new_zt0", "aarch64_in_zt0", "aarch64_out_zt0", "aarch64_inout_zt0", "aarch64_preserves_zt0"],
    &["aarch64_za_state_agnostic", "aarch64_new_zt0"],
];

pub(super) fn check_function_attributes(cx: &Checker, op: llvm::Func) -> Result<()> {
    let ctx = cx.ctx;
    let declared = [
        (op.no_inline, "noinline"),
        (op.always_inline, "alwaysinline"),
        (op.optimize_none, "optnone"),
        (op.arm_streaming, "aarch64_pstate_sm_enabled"),
        (op.arm_streaming_compatible && !op.arm_streaming, "aarch64_pstate_sm_compatible"),
    ];
    let mut names: SmallVec<[&[u8]; 16]> =
        declared.iter().filter(|flag| flag.0).map(|flag| flag.1.as_bytes()).collect();
    for (key, value) in op.passthrough.unwrap_or_default().iter().filter_map(|&entry| key_and_value(ctx, entry)) {
        check_value(ctx, op.signature(ctx), key.bytes(ctx), &value.text(ctx))
            .map_err(|error| error.about(key.text(ctx)))?;
        names.push(key.bytes(ctx));
    }
    for mode in [op.denormal_fp_math, op.denormal_fp_math_f32].into_iter().flatten() {
        check_value(ctx, default(), b"denormal-fp-math", &mode.text(ctx))
            .map_err(|error| error.about("the denormal mode"))?;
    }
    if let Some(range) = op.vscale_range.and_then(|range| range.get::<llvm::VScaleRange>(ctx)) {
        let bound = |attr: Attr| attr.as_int(ctx).and_then(|bound| u32::try_from(bound).ok()).unwrap_or(u32::MAX);
        ensure!(is_vscale_range(bound(range.min), bound(range.max)), "`vscale_range` needs powers of two, in order");
    }
    let has = |name: &str| names.contains(&name.as_bytes());
    for rivals in RIVALS.iter().filter(|_| names.len() > 1) {
        let mut present = rivals.iter().filter(|name| has(name));
        if let (Some(first), Some(second)) = (present.next(), present.next()) {
            bail!("a function cannot be both `{first}` and `{second}`");
        }
    }
    ensure!(!has("optnone") || has("noinline"), "a function that is `optnone` must be `noinline` too");
    ensure!(!has("jumptable") || op.unnamed_addr == llvm::UnnamedAddr::Global, "`jumptable` needs `unnamed_addr`");
    ensure!(
        !has("sign-return-address-key") || has("sign-return-address"),
        "`sign-return-address-key` needs `sign-return-address`"
    );
    if has("naked") {
        let arguments: HashSet<_> = cx.op.body.region_arguments(op.body).iter().collect();
        if let Some(user) = cx.op.children().find(|op| op.operands().iter().any(|value| arguments.contains(value))) {
            return Err(user.error("a `naked` function cannot use its arguments"));
        }
    }
    Ok(())
}

fn check_value(ctx: &Context, signature: llvm::Function, key: &[u8], value: &str) -> Result<()> {
    let is_in = |words: &[&str]| words.contains(&value);
    let is_valid = match key {
        b"builtin" | b"aarch64_zt0_undef" => bail!("only a call can have this attribute"),
        b"alloc-variant-zeroed" => !value.is_empty(),
        b"less-precise-fpmad"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"no-jump-tables"
        | b"no-inline-line-tables"
        | b"profile-sample-accurate"
        | b"use-sample-profile"
        | b"loader-replaceable" => is_in(&["", "true", "false"]),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => value.is_empty(),
        b"frame-pointer" => llvm::FramePointer::from_keyword(value.as_bytes()).is_some(),
        b"sign-return-address" => is_in(&["none", "all", "non-leaf"]),
        b"sign-return-address-key" => is_in(&["a_key", "b_key"]),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => value.parse::<u32>().is_ok(),
        b"patchable-function-entry-section" => !value.is_empty(),
        b"target-features" => value.is_empty() || value.split(',').all(|feature| feature.starts_with(['+', '-'])),
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            value.splitn(2, ',').all(|mode| ["", "ieee", "preserve-sign", "positive-zero", "dynamic"].contains(&mode))
        }
        b"allocsize" => c_number(value).map(halves).is_none_or(|(size, count)| {
            let is_number = |index: u32| signature.inputs.get(index as usize).is_some_and(|ty| ty.is_integer(ctx));
            is_number(size) && (count == u32::MAX || is_number(count))
        }),
        _ => true,
    };
    ensure!(is_valid, "LLVM does not take the value \"{value}\" here");
    Ok(())
}
