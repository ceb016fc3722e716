//! Target triples: `architecture-vendor-system-environment`, where all but the first may be left out.

use std::fmt;

/// A parsed triple. It shows as it was spelled.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Triple {
    text: String,
    /// The family of processors.
    pub arch: Arch,
    /// The operating system.
    pub os: Os,
    /// Whether the most significant byte comes first.
    pub is_big_endian: bool,
}

/// A family of processors, in either byte order.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Arch {
    X86,
    X86_64,
    /// Also Thumb.
    Arm,
    AArch64,
    RiscV32,
    RiscV64,
    LoongArch32,
    LoongArch64,
    PowerPc,
    PowerPc64,
    Mips,
    Mips64,
    Sparc,
    Sparc64,
    SystemZ,
    Wasm32,
    Wasm64,
    Nvptx,
    Nvptx64,
    AmdGpu,
    Other,
}

/// An operating system, as far as it bears on an ABI.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Os {
    /// Bare metal, a GPU's driver, or a system that is not known.
    None,
    /// Also Android.
    Linux,
    /// All of Apple's.
    Darwin,
    /// Also MinGW, Cygwin and UEFI.
    Windows,
    Aix,
    ZOs,
    Emscripten,
    /// The BSDs and their like.
    OtherUnix,
}

/// A kind of object file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ObjectFormat {
    Elf,
    MachO,
    Coff,
    XCoff,
    Goff,
    Wasm,
}

/// By the start of a triple's first part. The first match counts.
const ARCHITECTURES: &[(Arch, &[&str])] = &[
    (Arch::X86_64, &["x86_64", "amd64"]),
    (Arch::X86, &["i386", "i486", "i586", "i686", "i786", "i886", "i986"]),
    (Arch::AArch64, &["aarch64", "arm64"]),
    (Arch::Arm, &["arm", "thumb", "xscale"]),
    (Arch::RiscV32, &["riscv32"]),
    (Arch::RiscV64, &["riscv64"]),
    (Arch::LoongArch32, &["loongarch32"]),
    (Arch::LoongArch64, &["loongarch64"]),
    (Arch::PowerPc64, &["powerpc64", "ppc64"]),
    (Arch::PowerPc, &["powerpc", "ppc"]),
    (Arch::Mips64, &["mips64", "mipsisa64", "mipsn32"]),
    (Arch::Mips, &["mips"]),
    (Arch::Sparc64, &["sparc64", "sparcv9"]),
    (Arch::Sparc, &["sparc"]),
    (Arch::SystemZ, &["s390x", "systemz"]),
    (Arch::Wasm32, &["wasm32"]),
    (Arch::Wasm64, &["wasm64"]),
    (Arch::Nvptx64, &["nvptx64"]),
    (Arch::Nvptx, &["nvptx"]),
    (Arch::AmdGpu, &["amdgcn"]),
];

/// By the start of a part, since a version may follow.
const SYSTEMS: &[(Os, &[&str])] = &[
    (Os::Linux, &["linux"]),
    (Os::Darwin, &["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit"]),
    (Os::Windows, &["windows", "win32", "mingw", "cygwin", "uefi"]),
    (Os::Aix, &["aix"]),
    (Os::ZOs, &["zos"]),
    (Os::Emscripten, &["emscripten"]),
    (Os::OtherUnix, &["freebsd", "netbsd", "openbsd", "dragonfly", "solaris", "haiku", "hurd", "fuchsia"]),
    (Os::None, &["wasi", "cuda", "nvcl", "amdhsa", "amdpal", "mesa3d", "vulkan", "rtems"]),
];

const ENVIRONMENTS: &[&str] = &["gnu", "musl", "eabi", "android", "msvc", "elf", "macho", "coff"];

fn starts_with_any(part: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| part.starts_with(start))
}

fn find<T: Copy>(table: &[(T, &[&str])], part: &str) -> Option<T> {
    table.iter().find(|entry| starts_with_any(part, entry.1)).map(|entry| entry.0)
}

impl Triple {
    /// Any text is a triple, if only of [`Arch::Other`].
    pub fn new(text: &str) -> Self {
        let mut parts = text.split('-');
        let name = parts.next().unwrap_or_default();
        let arch = find(ARCHITECTURES, name).unwrap_or(Arch::Other);
        let is_big_endian = match arch {
            Arch::Arm => name.contains("eb"),
            Arch::AArch64 | Arch::RiscV32 | Arch::RiscV64 => name.ends_with("be"),
            Arch::PowerPc | Arch::PowerPc64 => !name.ends_with("le"),
            Arch::Mips | Arch::Mips64 | Arch::Sparc | Arch::Sparc64 | Arch::SystemZ => !name.ends_with("el"),
            _ => matches!(name, "bpfeb" | "lanai" | "m68k"),
        };
        let os = parts.find_map(|part| find(SYSTEMS, part)).unwrap_or(Os::None);
        Self { text: text.into(), arch, os, is_big_endian }
    }

    /// This machine's.
    pub fn host() -> Self {
        Self::new(env!("RAPPEL_HOST"))
    }

    /// With `unknown` for a vendor or a system that is left out before a later part, so that LLVM reads each part
    /// for what it is: `aarch64-linux-gnu` becomes `aarch64-unknown-linux-gnu`.
    #[must_use]
    pub fn completed(&self) -> Self {
        let mut parts: Vec<_> = self.text.split('-').collect();
        let is_environment = |part: &&str| starts_with_any(part, ENVIRONMENTS);
        let is_bare_metal = matches!(parts[1..], ["none", last] if is_environment(&last));
        if is_bare_metal || parts.get(1).is_some_and(|part| find(SYSTEMS, part).is_some() || is_environment(part)) {
            parts.insert(1, "unknown");
        }
        match parts[1..] {
            [_, last] if is_environment(&last) => parts.insert(2, "unknown"),
            [_, "mingw32"] => parts.splice(2.., ["windows", "gnu"]).for_each(drop),
            [_, "cygwin"] => parts.splice(2.., ["windows", "cygnus"]).for_each(drop),
            [_, "windows" | "win32"] => parts.splice(2.., ["windows", "msvc"]).for_each(drop),
            _ => {}
        }
        Self::new(&parts.join("-"))
    }

    /// As it was spelled.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The first part, such as `armv7`.
    pub fn arch_name(&self) -> &str {
        self.text.split('-').next().unwrap_or_default()
    }

    /// Whether a part after the first starts so, as `musleabihf` does with `musl`.
    pub fn has_part(&self, start: &str) -> bool {
        self.text.split('-').skip(1).any(|part| part.starts_with(start))
    }

    /// On 32-bit ARM: whether floats are passed in their own registers.
    pub fn is_hard_float(&self) -> bool {
        self.text.contains("eabihf") || self.os == Os::Windows || self.arch_name().ends_with("v7k")
    }

    /// Whether C passes an `int` extended to a whole 64-bit register, so that it needs `signext`.
    pub fn extends_int(&self) -> bool {
        use Arch::*;
        matches!(self.arch, RiscV64 | LoongArch64 | PowerPc64 | Mips64 | Sparc64 | SystemZ)
    }

    /// Whether it is an NVIDIA GPU.
    pub fn is_ptx(&self) -> bool {
        matches!(self.arch, Arch::Nvptx | Arch::Nvptx64)
    }

    /// What its object files are.
    pub fn object_format(&self) -> ObjectFormat {
        match self.os {
            _ if self.has_part("elf") => ObjectFormat::Elf,
            _ if self.has_part("macho") => ObjectFormat::MachO,
            _ if matches!(self.arch, Arch::Wasm32 | Arch::Wasm64) => ObjectFormat::Wasm,
            Os::Darwin => ObjectFormat::MachO,
            Os::Windows => ObjectFormat::Coff,
            Os::Aix => ObjectFormat::XCoff,
            Os::ZOs => ObjectFormat::Goff,
            _ => ObjectFormat::Elf,
        }
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_that_are_left_out_are_filled_in() {
        for (short, full) in [
            ("aarch64-linux-gnu", "aarch64-unknown-linux-gnu"),
            ("thumbv7em-none-eabihf", "thumbv7em-unknown-none-eabihf"),
            ("riscv64-elf", "riscv64-unknown-unknown-elf"),
            ("x86_64-w64-mingw32", "x86_64-w64-windows-gnu"),
            ("arm64-apple-macosx14", "arm64-apple-macosx14"),
            ("wasm32", "wasm32"),
        ] {
            assert_eq!(Triple::new(short).completed().as_str(), full);
        }
    }
}
