//! What a system's ABI asks of the processor, where LLVM's own default for the triple has less.

use rappel_llvm::{Arch, Os, Triple};

/// The processor, where none is named. Empty for LLVM's default.
pub fn processor(triple: &Triple) -> &'static str {
    let name = triple.arch_name();
    match triple.arch {
        // The oldest that has registers for floats.
        Arch::Arm if triple.is_hard_float() && matches!(name, "arm" | "armeb") => "arm1176jzf-s",
        Arch::PowerPc64 if triple.os == Os::Aix => "pwr7",
        Arch::PowerPc64 if triple.is_big_endian => "ppc64",
        Arch::Mips if !name.contains("r6") => "mips32r2",
        Arch::Mips64 if !name.contains("r6") => "mips64r2",
        _ => "",
    }
}

/// The features without which code could not call the system's, whatever the processor.
pub fn features(triple: &Triple) -> &'static str {
    let (name, has_system) = (triple.arch_name(), triple.os != Os::None);
    match triple.arch {
        // LLVM takes the ABI that passes floats in registers from these.
        Arch::RiscV32 | Arch::RiscV64 if has_system => "+m,+a,+f,+d,+c",
        Arch::LoongArch64 if has_system && triple.as_str().ends_with("f32") => "+f",
        Arch::LoongArch64 if has_system && !triple.as_str().ends_with("sf") => "+f,+d",
        // A microcontroller may lack doubles, and passes them in the same registers all the same.
        Arch::Arm if triple.is_hard_float() && (name.ends_with('m') || name.contains("m.")) => "+vfp2sp",
        Arch::Arm if triple.is_hard_float() => "+vfp2",
        // Such code links with that for either width of float registers.
        Arch::Mips if triple.os == Os::Linux && !name.contains("r6") => "+fpxx,+nooddspreg",
        _ => "",
    }
}
