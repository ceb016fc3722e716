//! The attributes of the `rocdl` dialect, which say how a function runs on an AMD GPU. Rappel has none of its ops.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::gpu::{self, set_attribute};
use crate::{Amendment, Export, Hooks, ll};

const GROUP_SIZES: &str = "amdgpu-flat-work-group-size";
const UNIFORM_GROUPS: &str = "uniform-work-group-size";

/// What an access may promise, and LLVM's name for that.
const PROMISES: [(&str, &str); 4] = [
    ("rocdl.last_use", "amdgpu.last.use"),
    ("rocdl.no_remote_memory", "amdgpu.no.remote.memory"),
    ("rocdl.no_fine_grained_memory", "amdgpu.no.fine.grained.memory"),
    ("rocdl.ignore_denormal_mode", "amdgpu.ignore.denormal.mode"),
];

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.amend("rocdl", amend);
}

/// Unless the function says otherwise, it is launched in whole groups of at most 256 threads, as in MLIR.
pub(crate) fn make_kernel(cx: &mut Export) -> Result<()> {
    gpu::make_kernel(cx, ll::Convention::AMDGPU_KERNEL, &[ll::Arch::AmdGpu])?;
    let is_copied = |parameter: &ll::Parameter| {
        ["byval", "sret"].iter().any(|name| parameter.attributes.get(cx.llvm, name).is_some())
    };
    ensure!(!cx.function.parameters.iter().any(is_copied), "such a kernel cannot take `llvm.byval` or `llvm.sret`");
    for (key, value) in [(GROUP_SIZES, "1,256"), (UNIFORM_GROUPS, "true")] {
        if cx.function.attributes.get(cx.llvm, key).is_none() {
            set_attribute(cx, key, value);
        }
    }
    Ok(())
}

fn amend(cx: &mut Export, Amendment { attribute: NamedAttr { name, value }, instructions }: Amendment) -> Result<()> {
    let (ctx, name) = (cx.ctx, name.text(cx.ctx));
    if let Some(&(_, kind)) = PROMISES.iter().find(|promise| promise.0 == name) {
        instructions.for_each(|inst| cx.function.attach(ll::Inst(inst), kind, cx.llvm.tuple(&[])));
        return Ok(());
    }
    if !cx.op.is::<llvm::Func>() {
        ensure!(name != "rocdl.kernel", "only a function can be a kernel");
        return Ok(());
    }
    let wrong = |what| Error::new(format_args!("`{name}` must be {what}, not `{}`", ctx.show(value)));
    let number = || value.as_int(ctx).filter(|&number| number > 0).ok_or_else(|| wrong("a positive integer"));
    let switch = || value.as_bool().ok_or_else(|| wrong("`true` or `false`"));
    match &*name {
        "rocdl.kernel" => make_kernel(cx)?,
        "rocdl.max_flat_work_group_size" => set_attribute(cx, GROUP_SIZES, format!("1,{}", number()?)),
        "rocdl.flat_work_group_size" => {
            let text = value.as_string().map(|text| text.text(ctx));
            let is_pair = |text: &str| text.split(',').map(|part| part.trim().parse::<u32>().is_ok()).eq([true; 2]);
            let sizes = text.filter(|text| is_pair(text)).ok_or_else(|| wrong("a string such as \"1,256\""))?;
            set_attribute(cx, GROUP_SIZES, &*sizes);
        }
        "rocdl.uniform_work_group_size" => set_attribute(cx, UNIFORM_GROUPS, switch()?.to_string()),
        "rocdl.waves_per_eu" => set_attribute(cx, "amdgpu-waves-per-eu", number()?.to_string()),
        "rocdl.unsafe_fp_atomics" => set_attribute(cx, "amdgpu-unsafe-fp-atomics", switch()?.to_string()),
        "rocdl.reqd_work_group_size" => {
            let Some(sizes @ [_, _, _]) = value.as_i32_array(ctx) else { return Err(wrong("an array of three `i32`")) };
            let sizes: Vec<_> = sizes.iter().map(|&size| ll::Value::i32(size).into()).collect();
            cx.function.header.attachments.push(("reqd_work_group_size", cx.llvm.tuple(&sizes)));
        }
        _ => {}
    }
    Ok(())
}
