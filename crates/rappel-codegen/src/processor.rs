//! The processors that the back end knows by name, and the systems that it makes code for.

use rappel_llvm::{Arch, Os, Triple};

use crate::Features;

/// A processor, as far as the back end tells them apart.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Processor {
    /// What the code may use.
    pub features: Features,
    /// The width of its widest registers, in which other compilers pass vectors.
    pub vector_bits: u32,
}

/// The level of `x86-64-vN`, the width of vectors, and the names that compilers give to such processors.
const KNOWN: [(u8, u32, &str); 5] = [
    (
        1,
        128,
        "generic x86-64 nocona core2 penryn bonnell atom k8 opteron athlon64 athlon-fx k8-sse3 opteron-sse3 \
         athlon64-sse3 amdfam10 barcelona btver1",
    ),
    (2, 128, "x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus tremont"),
    (2, 256, "sandybridge corei7-avx ivybridge core-avx-i btver2 bdver1 bdver2 bdver3"),
    (
        3,
        256,
        "x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake gracemont arrowlake arrowlake-s \
         lunarlake pantherlake sierraforest grandridge clearwaterforest bdver4 znver1 znver2 znver3",
    ),
    (
        3,
        512,
        "x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake-client icelake-server rocketlake \
         tigerlake sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids knl knm znver4 znver5",
    ),
];

impl Processor {
    /// The one that `--cpu` calls so. `native` is this machine's, if that is an x86-64.
    pub fn named(name: &str) -> Option<Self> {
        if name == "native" {
            return Self::native();
        }
        let &(level, vector_bits, _) = KNOWN.iter().find(|row| row.2.split_whitespace().any(|known| known == name))?;
        Some(Self { features: Features { v2: level >= 2, v3: level >= 3 }, vector_bits })
    }

    fn native() -> Option<Self> {
        cfg_select! {
            target_arch = "x86_64" => {
                macro_rules! has {
                    ($($feature:tt)*) => { $(std::is_x86_feature_detected!($feature))&&* };
                }
                let v2 = has!("sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "cmpxchg16b");
                let v3 = v2 && has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe");
                let vector_bits = 128 << (u32::from(has!("avx")) + u32::from(has!("avx512f")));
                Some(Self { features: Features { v2, v3 }, vector_bits })
            }
            _ => None,
        }
    }

    /// Whether the back end passes a vector of this width otherwise than a compiler does that uses all the registers.
    pub(crate) fn passes_differently(self, bits: u64) -> bool {
        let own = if self.features.v3 { 256 } else { 128 };
        bits > own && u64::from(self.vector_bits) > own
    }
}

/// Whether the back end makes code for this system.
pub fn supports(triple: &Triple) -> bool {
    let has_wide_pointers = triple.data_layout().is_some_and(|layout| layout.pointer(0).bits == 64);
    // Android keeps thread-local variables in a way of its own.
    triple.arch == Arch::X86_64 && triple.os == Os::Linux && has_wide_pointers && !triple.has_part("android")
}
