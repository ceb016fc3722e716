//! The data layouts that LLVM 22 has for its targets, so that knowing one needs no libLLVM.

use std::sync::OnceLock;

use super::{Arch, ObjectFormat, Os, Triple};
use crate::DataLayout;

/// The address spaces of Microsoft's `__ptr32` and `__ptr64`.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

impl Triple {
    /// `None` for an architecture that LLVM has no layout for.
    pub fn data_layout(&self) -> Option<DataLayout> {
        // Each compilation asks for this machine's several times.
        static OF_HOST: OnceLock<Option<DataLayout>> = OnceLock::new();
        match self.as_str() == env!("RAPPEL_HOST") {
            true => OF_HOST.get_or_init(|| self.parse_layout()).clone(),
            false => self.parse_layout(),
        }
    }

    fn parse_layout(&self) -> Option<DataLayout> {
        let order = if self.is_big_endian { "E" } else { "e" };
        let parts: Vec<_> = [order].into_iter().chain(self.layout_parts()?).filter(|part| !part.is_empty()).collect();
        DataLayout::parse(&parts.join("-")).ok()
    }

    fn mangling(&self) -> &'static str {
        match self.object_format() {
            ObjectFormat::MachO => "m:o",
            ObjectFormat::Coff if self.arch == Arch::X86 => "m:x",
            ObjectFormat::Coff => "m:w",
            ObjectFormat::XCoff => "m:a",
            ObjectFormat::Goff => "m:l",
            ObjectFormat::Elf | ObjectFormat::Wasm => "m:e",
        }
    }

    fn layout_parts(&self) -> Option<Vec<&'static str>> {
        let when = |condition: bool, part| if condition { part } else { "" };
        let (m, os, name) = (self.mangling(), self.os, self.arch_name());
        let has_short_pointers = ["x32", "ilp32", "n32", "64_32"].iter().any(|mark| self.as_str().contains(mark));
        let p = when(has_short_pointers, "p:32:32");
        Some(match self.arch {
            Arch::X86_64 => vec![m, p, MIXED_POINTERS, "i64:64-i128:128-f80:128-n8:16:32:64-S128"],
            Arch::X86 if os == Os::Windows => {
                let is_gnu = ["gnu", "mingw", "cyg"].iter().any(|start| self.has_part(start));
                let long_double = if is_gnu { "f80:32" } else { "f80:128" };
                vec![m, "p:32:32", MIXED_POINTERS, "i64:64-i128:128", long_double, "n8:16:32-a:0:32-S32"]
            }
            Arch::X86 => {
                let long_double = if os == Os::Darwin { "f80:128" } else { "f80:32" };
                vec![m, "p:32:32", MIXED_POINTERS, "i128:128-f64:32:64", long_double, "n8:16:32-S128"]
            }
            Arch::AArch64 => {
                let narrow = match self.object_format() {
                    ObjectFormat::MachO => "",
                    ObjectFormat::Coff => "p:64:64-i32:32",
                    _ => "i8:8:32-i16:16:32",
                };
                vec![m, p, MIXED_POINTERS, narrow, "i64:64-i128:128-n32:64-S128-Fn32"]
            }
            Arch::Arm if name.ends_with("v7k") => vec![m, "p:32:32-Fi8-i64:64-a:0:32-n32-S128"],
            Arch::Arm if os == Os::Darwin && !name.ends_with('m') => {
                vec![m, "p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"]
            }
            Arch::Arm => vec![m, "p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"],
            Arch::RiscV32 | Arch::LoongArch32 => vec![m, "p:32:32-i64:64-n32-S128"],
            Arch::RiscV64 | Arch::LoongArch64 => vec![m, "p:64:64-i64:64-i128:128-n32:64-S128"],
            Arch::PowerPc if os == Os::Aix => vec![m, "p:32:32-Fi32-i64:64-n32-f64:32:64"],
            Arch::PowerPc => vec![m, "p:32:32-Fn32-i64:64-n32"],
            Arch::PowerPc64 => {
                let has_descriptors = self.is_big_endian && os != Os::OtherUnix && !self.has_part("musl");
                vec![
                    m,
                    if has_descriptors { "Fi64" } else { "Fn32" },
                    "i64:64-i128:128-n32:64",
                    when(os == Os::Aix, "f64:32:64"),
                    when(matches!(os, Os::Linux | Os::Aix), "S128-v256:256:256-v512:512:512"),
                ]
            }
            Arch::Mips => vec!["m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"],
            Arch::Mips64 => vec![m, p, "i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"],
            Arch::Sparc => vec![m, "p:32:32-i64:64-i128:128-f128:64-n32-S64"],
            Arch::Sparc64 => vec![m, "i64:64-i128:128-n32:64-S128"],
            Arch::SystemZ => {
                vec![m, when(os == Os::ZOs, "p1:32:32"), "i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"]
            }
            Arch::Wasm32 | Arch::Wasm64 => vec![
                m,
                if self.arch == Arch::Wasm32 { "p:32:32" } else { "p:64:64" },
                "p10:8:8-p20:8:8-i64:64-i128:128",
                when(os == Os::Emscripten, "f128:64"),
                "n32:64-S128-ni:1:10:20",
            ],
            Arch::Nvptx => vec!["p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"],
            Arch::Nvptx64 => vec!["p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"],
            Arch::AmdGpu => vec![
                "m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32",
                "p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64",
                GPU_VECTORS,
                "v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
            ],
            Arch::Other => return rare_layout_parts(name),
        })
    }
}

fn rare_layout_parts(name: &str) -> Option<Vec<&'static str>> {
    Some(match name {
        "avr" => vec!["P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8"],
        "bpf" | "bpfel" | "bpfeb" => vec!["m:e-p:64:64-i64:64-i128:128-n32:64-S128"],
        "csky" => vec!["m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32"],
        "hexagon" => vec![
            "m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64",
            "v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048",
        ],
        "lanai" => vec!["m:e-p:32:32-i64:64-a:0:32-n32-S64"],
        "m68k" => vec!["m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16"],
        "msp430" => vec!["m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16"],
        "r600" => vec!["m:e-p:32:32-i64:64", GPU_VECTORS, "v2048:2048-n32:64-S32-A5-G1"],
        "ve" => vec![
            "m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-v2048:64:64",
            "v4096:64:64-v8192:64:64-v16384:64:64",
        ],
        "xcore" => vec!["m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32"],
        "xtensa" => vec!["m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32"],
        _ if name.starts_with("spirv32") => vec!["p:32:32-i64:64", GPU_VECTORS, "n8:16:32:64-G1"],
        _ if name.starts_with("spirv64") => vec!["i64:64", GPU_VECTORS, "n8:16:32:64-G1"],
        _ if name.starts_with("spirv") => vec!["i64:64", GPU_VECTORS, "n8:16:32:64-G10"],
        _ => return None,
    })
}
