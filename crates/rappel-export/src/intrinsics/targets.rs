//! Targets' own intrinsics. There are some 15,000, so libLLVM is asked about each kind of call.

use rappel_core::prelude::*;

use super::Site;
use crate::Export;
use crate::ll::{self, Arch, Flags, Operation};

/// What follows `llvm.` in their names, and the architectures that have them, where those are told apart.
const PREFIXES: &[(&str, &[Arch])] = &[
    ("aarch64", &[Arch::AArch64]),
    ("amdgcn", &[Arch::AmdGpu]),
    ("arm", &[Arch::Arm]),
    ("bpf", &[Arch::Other]),
    ("dx", &[Arch::Other]),
    ("hexagon", &[Arch::Other]),
    ("loongarch", &[Arch::LoongArch32, Arch::LoongArch64]),
    ("mips", &[Arch::Mips, Arch::Mips64]),
    ("nvvm", &[Arch::Nvptx, Arch::Nvptx64]),
    ("ppc", &[Arch::PowerPc, Arch::PowerPc64]),
    ("r600", &[Arch::Other, Arch::AmdGpu]),
    ("riscv", &[Arch::RiscV32, Arch::RiscV64]),
    ("s390", &[Arch::SystemZ]),
    ("spv", &[Arch::Other]),
    ("ve", &[Arch::Other]),
    ("wasm", &[Arch::Wasm32, Arch::Wasm64]),
    ("x86", &[Arch::X86, Arch::X86_64]),
    ("xcore", &[Arch::Other]),
];

/// A part of one of LLVM's complaints, and what it means. Any other is about the call's surroundings, which the probe lacks.
const FAULTS: &[(&str, &str)] = &[
    ("unknown intrinsic", "LLVM has no intrinsic of this name"),
    ("intrinsic signature", "these are not its types"),
    ("has incorrect", "these are not its types"),
    ("variable arguments", "these are not its types"),
    ("immarg", "one of its arguments must be a constant, within the range that it takes"),
    ("lementtype", "a pointer among its arguments must have a fitting `llvm.elementtype`"),
];

/// Whether the intrinsic is a target's own. `stem` is its name without `llvm.`. It is an error if code is being made
/// for another target.
pub(super) fn is_of_a_target(cx: &Export, stem: &str) -> Result<bool> {
    let prefix = stem.split_once('.').map(|parts| parts.0);
    let Some((_, architectures)) = PREFIXES.iter().find(|entry| Some(entry.0) == prefix) else { return Ok(false) };
    cx.require_architecture(architectures, format_args!("`llvm.{stem}`")).map(|()| true)
}

/// `is_declared` says whether the module declares the callee itself.
pub(super) fn check(cx: &mut Export, name: Name, site: &Site, is_declared: bool) -> Result<()> {
    let Some(judge) = cx.exporter.judge else { return Ok(()) };
    let (symbol, result) = (cx.symbol(name)?, cx.result_type()?);
    let probe = probe(cx.llvm, symbol, site, result, is_declared);
    if cx.caches.intrinsics.accepted.contains(&probe) {
        return Ok(());
    }
    let complaint = judge(&probe).unwrap_or_default();
    if let Some((_, fault)) =
        FAULTS.iter().find(|fault| complaint.lines().next().is_some_and(|line| line.contains(fault.0)))
    {
        let signature = cx.ctx.function_type(&site.types, cx.op.result_types());
        bail!("`{}` cannot be called as `{}`: {fault}", name.text(cx.ctx), cx.ctx.show(signature));
    }
    cx.caches.intrinsics.accepted.insert(probe);
    Ok(())
}

/// A module that makes just this call, with the same numbers and with any other arguments loaded.
fn probe(llvm: &ll::Context, callee: ll::Symbol, site: &Site, result: ll::Type, is_declared: bool) -> String {
    let (mut declaration, mut caller) = (ll::Function::default(), ll::Function::default());
    declaration.reset(0, callee, result);
    caller.reset(0, llvm.symbol("probe"), ll::Type::VOID);
    let address = caller.add_parameter(ll::Type::PTR, default());
    caller.new_block([]);
    let stand_in = |&value: &ll::Value| {
        declaration.add_parameter(value.ty(), default());
        if value.as_big_int(llvm).is_some() || value.as_float_bits(llvm).is_some() {
            return value;
        }
        caller.push(Operation::Load(ll::Access { alignment: 1, ..default() }), Flags::NONE, value.ty(), &[address])
    };
    let arguments: Vec<_> = site.values.iter().map(stand_in).collect();
    let call = ll::Call::new(llvm.function_address(callee), &arguments, result);
    caller.call(ll::Call { argument_attributes: &site.argument_attributes, ..call });
    caller.push(Operation::Unreachable, Flags::NONE, ll::Type::VOID, &[]);
    is_declared
        .then_some(&declaration)
        .into_iter()
        .chain([&caller])
        .map(|function| function.show(llvm).to_string())
        .collect()
}
