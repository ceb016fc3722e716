//! The target of a module, and the attributes of kernels.

use rappel_core::declare::Parameter;
use rappel_core::prelude::*;

enums! {
    /// An address space, which has the same number in LLVM.
    MemorySpace: "nvvm.memory_space" {
        Generic = 0 "generic", Global = 1 "global", Shared = 3 "shared", Constant = 4 "constant", Local = 5 "local",
        Tensor = 6 "tensor", SharedCluster = 7 "shared_cluster",
    }
}

attributes! {
    /// The GPU that a module is compiled for.
    Target<'a> = "nvvm.target" {
        params {
            level as "O": i32 = 2,
            triple: Option<Name>,
            chip: Option<Name>,
            features: Option<Name>,
            flags: Option<Attr>,
            link: Option<&'a [Attr]>,
            verify_target as "verifyTarget": bool = true,
        }
        format "(`<` struct(params)^ `>`)?"
        verify check_target
    }
}

impl Target<'_> {
    /// The first one that a `gpu.module` lists.
    pub fn of(module: OpRef<'_>) -> Option<Target<'_>> {
        module.get::<crate::gpu::ModuleOp>()?.targets?.iter().find_map(|target| target.get(module.ctx))
    }

    /// The triple, or its default.
    pub fn triple_name(self, ctx: &Context) -> String {
        self.triple.map_or("nvptx64-nvidia-cuda".into(), |triple| triple.text(ctx).into())
    }

    /// The chip, or its default.
    pub fn chip_name(self, ctx: &Context) -> String {
        self.chip.map_or("sm_50".into(), |chip| chip.text(ctx).into())
    }

    /// The number in the chip's name: 90 for `sm_90a`.
    pub fn capability(self, ctx: &Context) -> Option<u32> {
        self.chip_name(ctx).strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()
    }
}

fn check_target(ctx: &Context, target: Target) -> Result<()> {
    ensure!((0..=3).contains(&target.level), "`O` must be from 0 to 3, not {}", target.level);
    ensure!(target.triple != Some(Name::EMPTY), "`triple` cannot be empty");
    ensure!(target.chip != Some(Name::EMPTY), "`chip` cannot be empty");
    ensure!(target.flags.is_none_or(|flags| flags.as_dictionary(ctx).is_some()), "`flags` must be a dictionary");
    Ok(())
}

pub(super) fn check_attribute(cx: &Verifier, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    let (ctx, name) = (cx.ctx, name.text(cx.ctx));
    match &*name {
        "nvvm.kernel" => ensure!(cx.op.has(Trait::Function), "`{name}` belongs on a function"),
        "nvvm.maxntid" | "nvvm.reqntid" | "nvvm.cluster_dim" => {
            let is_shape = value.as_i32_array(ctx).is_some_and(|sizes| (1..=3).contains(&sizes.len()));
            ensure!(is_shape, "`{name}` must be an `array<i32>` of one to three sizes");
        }
        "nvvm.minctasm" | "nvvm.maxnreg" | "nvvm.cluster_max_blocks" => {
            ensure!(value.as_int(ctx).is_some(), "`{name}` must be an integer");
        }
        "nvvm.blocksareclusters" => {
            let has_shapes = cx.op.attr("nvvm.reqntid").and(cx.op.attr("nvvm.cluster_dim")).is_some();
            ensure!(has_shapes, "`{name}` needs both `nvvm.reqntid` and `nvvm.cluster_dim`");
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn check_parameter(cx: &Verifier, parameter: Parameter, attribute: NamedAttr) -> Result<()> {
    let ctx = cx.ctx;
    if parameter.is_result || !attribute.name.is(ctx, "nvvm.grid_constant") {
        return Ok(());
    }
    ensure!(cx.op.attr("nvvm.kernel").is_some(), "`nvvm.grid_constant` belongs on an argument of a kernel");
    ensure!(attribute.value == Attr::UNIT, "`nvvm.grid_constant` takes no value");
    let by_value = || cx.op.attr("arg_attrs")?.as_array(ctx)?.get(parameter.index)?.entry(ctx, "llvm.byval");
    ensure!(by_value().is_some(), "`nvvm.grid_constant` needs `llvm.byval` on the same argument");
    Ok(())
}
