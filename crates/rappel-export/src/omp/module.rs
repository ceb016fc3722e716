//! The dialect's attributes on the module.

use rappel_core::prelude::*;
use rappel_dialects::llvm::FlagBehavior;
use rappel_dialects::omp;

use crate::metadata::module::add_number_flag;
use crate::{Amendment, Export, ll};

/// The others only bear on offloading, whose constructs are refused where they stand.
pub(super) fn amend(cx: &mut Export, amendment: Amendment) -> Result<()> {
    let (ctx, NamedAttr { name, value }) = (cx.ctx, amendment.attribute);
    let expected = |what| Error::new(format_args!("`{}` must be {what}", name.text(ctx)));
    match name.bytes(ctx) {
        _ if !cx.is_root() => {}
        b"omp.version" => {
            let omp::Version { version } = value.get(ctx).ok_or_else(|| expected("a `#omp.version`"))?;
            add_number_flag(cx, FlagBehavior::Max, "openmp", version);
        }
        b"omp.flags" => add_device_settings(cx, value.get(ctx).ok_or_else(|| expected("a `#omp.flags`"))?),
        b"omp.requires" => {
            _ = omp::Requires::from_attr(ctx, value).ok_or_else(|| expected("a `#omp.clause_requires`"))?
        }
        b"omp.is_target_device" | b"omp.is_gpu" => _ = value.as_bool().ok_or_else(|| expected("`true` or `false`"))?,
        _ => {}
    }
    Ok(())
}

fn add_device_settings(cx: &mut Export, flags: omp::Flags) {
    add_number_flag(cx, FlagBehavior::Max, "openmp-device", flags.openmp_device_version);
    let settings = [
        ("debug_kind", flags.debug_kind),
        ("assume_teams_oversubscription", flags.assume_teams_oversubscription.into()),
        ("assume_threads_oversubscription", flags.assume_threads_oversubscription.into()),
        ("assume_no_thread_state", flags.assume_no_thread_state.into()),
        ("assume_no_nested_parallelism", flags.assume_no_nested_parallelism.into()),
    ];
    for (name, value) in settings.into_iter().filter(|_| !flags.no_gpu_lib) {
        let header = ll::GlobalHeader::named(cx.llvm.symbol(format!("__omp_rtl_{name}")));
        cx.fragment.request_variable(ll::Variable {
            header: ll::GlobalHeader { linkage: ll::Linkage::WeakOdr, visibility: ll::Visibility::Hidden, ..header },
            ty: ll::Type::I32,
            is_constant: true,
            initializer: ll::Initializer::Value(ll::Value::i32(value as i32)),
            ..default()
        });
    }
}
