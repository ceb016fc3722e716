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

/// LLVM's names for the features of `x86-64-v2`, and for those that `x86-64-v3` adds, as far as the back end uses them.
const V2: [&str; 6] = ["sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cx16"];
const V3: [&str; 8] = ["avx", "avx2", "fma", "f16c", "bmi", "bmi2", "lzcnt", "movbe"];

/// Features, and one that each of them needs.
const NEEDS: [(&str, &str); 9] = [
    ("ssse3 sse4a", "sse3"),
    ("sse4.1", "ssse3"),
    ("sse4.2", "sse4.1"),
    ("avx", "sse4.2"),
    ("avx2 fma f16c vpclmulqdq", "avx"),
    ("avx512f avxvnni vaes", "avx2"),
    ("avx512f", "fma"),
    ("avx512f", "f16c"),
    (
        "avx512vl avx512bw avx512dq avx512cd avx512vnni avx512bf16 avx512fp16 avx512vbmi avx512vbmi2 avx512ifma \
         avx512bitalg avx512vpopcntdq",
        "avx512f",
    ),
];

/// Features that make no difference to the back end, whether they are there or not.
const UNUSED: &str = "aes pclmul sha gfni adx rdrnd rdseed xsave prfchw fsgsbase amx-tile amx-int8 amx-bf16";

/// Features that every x86-64 has, and that the back end cannot do without.
const BASELINE: &str = "64bit cmov cx8 fxsr mmx sse sse2 x87";

/// Adds a feature with those that it needs, or takes it away with those that need it.
fn switch<'a>(all: &mut Vec<&'a str>, feature: &'a str, is_on: bool) {
    all.retain(|&other| other != feature);
    all.extend(is_on.then_some(feature));
    for (users, needed) in NEEDS {
        if is_on && users.split_whitespace().any(|user| user == feature) {
            switch(all, needed, true);
        } else if !is_on && needed == feature {
            users.split_whitespace().for_each(|user| switch(all, user, false));
        }
    }
}

impl Processor {
    /// This processor, changed by a list such as `+avx2,-fma`. A level is used only if all of its features are there.
    pub fn with_features(self, list: &str) -> Self {
        let widths = [(256, "avx"), (512, "avx512f")].into_iter().filter(|width| width.0 <= self.vector_bits);
        let mut all: Vec<_> = widths.map(|width| width.1).collect();
        all.extend(V2.into_iter().filter(|_| self.features.v2).chain(V3.into_iter().filter(|_| self.features.v3)));
        for (sign, feature) in list.split(',').filter_map(|item| item.split_at_checked(1)) {
            switch(&mut all, feature, sign == "+");
        }
        let has = |feature: &&str| all.contains(feature);
        let (v2, vector_bits) = (V2.iter().all(has), 128 << ["avx", "avx512f"].into_iter().filter(has).count());
        Self { features: Features { v2, v3: v2 && V3.iter().all(has) }, vector_bits }
    }

    /// The first item of such a list that the back end cannot honour.
    pub fn unknown_feature(list: &str) -> Option<&str> {
        list.split_terminator(',').find(|item| {
            let (sign, feature) = item.split_at_checked(1).unwrap_or_default();
            let lists = NEEDS.iter().map(|row| row.0).chain(V2).chain(V3).chain([UNUSED]);
            !lists
                .chain((sign == "+").then_some(BASELINE))
                .flat_map(str::split_whitespace)
                .any(|known| known == feature)
        })
    }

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

#[cfg(test)]
mod tests {
    use super::Processor;

    #[test]
    fn features_bring_what_they_need_and_take_what_needs_them() {
        let changed = |name, list| Processor::named(name).map(|processor| processor.with_features(list));
        assert_eq!(changed("x86-64-v4", "-avx512f"), Processor::named("x86-64-v3"));
        assert_eq!(changed("x86-64-v4", "-fma"), Processor::named("sandybridge"));
        assert_eq!(changed("x86-64-v4", "-sse4.1"), Processor::named("generic"));
        assert_eq!(changed("x86-64-v2", "+avx512vl,+bmi,+bmi2,+lzcnt,+movbe"), Processor::named("x86-64-v4"));
        assert_eq!(changed("x86-64-v3", "-avx,+avx"), Processor::named("sandybridge"));
        assert_eq!(Processor::unknown_feature("+sse2,-aes,-sse2"), Some("-sse2"));
    }
}
