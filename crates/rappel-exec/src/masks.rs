//! Without optimisation, LLVM 22's code generator often fails on the mask registers of AVX-512. Turning those off would
//! change how vectors are passed, so a module that may use them gets the code generator's next level instead.

use memchr::memmem;

/// What a module's text tells of its use of AVX-512's mask registers.
#[derive(Clone, Copy)]
pub(crate) struct Masks {
    /// Whether it has vectors of `i1`.
    are_used: bool,
    /// Whether a function of it may ask for AVX-512, whatever the machine has.
    are_asked_for: bool,
}

impl Masks {
    pub fn in_text(text: &[u8]) -> Self {
        const CPU: &[u8] = b"\"target-cpu\"=";
        let mentions = |word: &[u8]| memmem::find(text, word).is_some();
        let names_processor =
            || memmem::find_iter(text, CPU).any(|at| !text[at + CPU.len()..].starts_with(b"\"x86-64\""));
        let are_used = mentions(b" x i1>");
        Self { are_used, are_asked_for: are_used && (mentions(b"+avx512") || mentions(b"+avx10") || names_processor()) }
    }

    /// Whether the module's code may use the registers, on a machine with this processor and these features.
    pub fn may_be_in_registers(self, cpu: &[u8], features: &[u8]) -> bool {
        let is_plain = matches!(cpu, b"" | b"generic" | b"x86-64" | b"x86-64-v2" | b"x86-64-v3");
        // The last word on AVX-512 counts.
        let is_turned_on = features.rsplit(|&byte| byte == b',').find_map(|feature| match feature {
            b"-avx512f" => Some(false),
            _ => (feature.starts_with(b"+avx512") || feature.starts_with(b"+avx10")).then_some(true),
        });
        self.are_used && (self.are_asked_for || is_turned_on.unwrap_or(!is_plain))
    }
}
