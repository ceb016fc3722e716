//! Data layout strings, and the sizes and alignments that they give to scalars and vectors.

/// In bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Alignment {
    /// What the ABI requires.
    pub abi: u64,
    /// What a stack slot or a global gets.
    pub preferred: u64,
}

/// How pointers of one address space are kept.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct PointerLayout {
    pub bits: u32,
    /// The width of the offsets that `getelementptr` computes.
    pub index_bits: u32,
    pub alignment: Alignment,
}

/// A parsed data layout. The default is LLVM's, for the empty string.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct DataLayout {
    text: String,
    pub is_big_endian: bool,
    pub program_space: u32,
    pub alloca_space: u32,
    pub global_space: u32,
    /// The least alignment of a struct.
    pub aggregate: Alignment,
    // Each is sorted by width, or by address space.
    integers: Vec<(u32, Alignment)>,
    floats: Vec<(u32, Alignment)>,
    vectors: Vec<(u32, Alignment)>,
    pointers: Vec<(u32, PointerLayout)>,
}

impl Alignment {
    /// The alignment that is both required and preferred.
    pub const fn both(bytes: u64) -> Self {
        Self { abi: bytes, preferred: bytes }
    }

    fn natural(bits: u64) -> Self {
        Self::both(bits.div_ceil(8).next_power_of_two())
    }
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |widths: &[u32]| widths.iter().map(|&bits| (bits, Alignment::natural(bits.into()))).collect();
        let mut integers: Vec<_> = natural(&[8, 16, 32]);
        integers.push((64, Alignment { abi: 4, preferred: 8 }));
        Self {
            text: String::new(),
            is_big_endian: false,
            program_space: 0,
            alloca_space: 0,
            global_space: 0,
            aggregate: Alignment { abi: 1, preferred: 8 },
            integers,
            floats: Vec::new(),
            vectors: Vec::new(),
            pointers: vec![(0, PointerLayout { bits: 64, index_bits: 64, alignment: Alignment::both(8) })],
        }
    }
}

impl DataLayout {
    /// Accepts the strings that LLVM accepts. The error names the part at fault.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(part).map_err(|why| format!("in the data layout's part `{part}`, {why}"))?;
        }
        Ok(layout)
    }

    /// The string that this was parsed from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A width that the layout leaves out is aligned like the next wider one, or else like the widest.
    pub fn integer(&self, bits: u32) -> Alignment {
        let index = self.integers.partition_point(|entry| entry.0 < bits);
        self.integers[index.min(self.integers.len() - 1)].1
    }

    /// Of a float of this width.
    pub fn float(&self, bits: u32) -> Alignment {
        find(&self.floats, bits).unwrap_or(Alignment::natural(bits.into()))
    }

    /// `bits` is the width of the whole vector.
    pub fn vector(&self, bits: u64) -> Alignment {
        u32::try_from(bits).ok().and_then(|bits| find(&self.vectors, bits)).unwrap_or(Alignment::natural(bits))
    }

    /// How pointers of this address space are kept.
    pub fn pointer(&self, space: u32) -> PointerLayout {
        find(&self.pointers, space).unwrap_or(self.pointers[0].1)
    }

    /// Whether both give every type the same size, alignment and byte order, and use the same address spaces.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let whole = |layout: &Self| {
            (layout.is_big_endian, layout.program_space, layout.alloca_space, layout.global_space, layout.aggregate)
        };
        let covers = |a: &Self, b: &Self| {
            a.integers.iter().all(|&(bits, alignment)| b.integer(bits) == alignment)
                && a.floats.iter().all(|&(bits, alignment)| b.float(bits) == alignment)
                && a.vectors.iter().all(|&(bits, alignment)| b.vector(bits.into()) == alignment)
                && a.pointers.iter().all(|&(space, pointer)| b.pointer(space) == pointer)
        };
        whole(self) == whole(other) && covers(self, other) && covers(other, self)
    }

    fn apply(&mut self, part: &str) -> Result<(), &'static str> {
        if let Some(spaces) = part.strip_prefix("ni") {
            let mut spaces = spaces.strip_prefix(':').ok_or("expected `ni:` and address spaces")?.split(':');
            return spaces.try_for_each(|text| check(space(text)? != 0, "address space 0 cannot be non-integral"));
        }
        let mut letters = part.chars();
        let (kind, rest) = (letters.next().ok_or("there is nothing between the dashes")?, letters.as_str());
        let fields: Vec<&str> = rest.split(':').collect();
        match (kind, &fields[..]) {
            ('e' | 'E', [""]) => self.is_big_endian = kind == 'E',
            ('i' | 'f' | 'v', [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let (bits, alignment) = (width(bits)?, alignments(bytes(abi)?, preferred.first())?);
                check(kind != 'i' || bits != 8 || alignment.abi == 1, "`i8` must be aligned to 8 bits")?;
                let table = match kind {
                    'i' => &mut self.integers,
                    'f' => &mut self.floats,
                    _ => &mut self.vectors,
                };
                set(table, bits, alignment);
            }
            ('a', [size, abi, preferred @ ..]) if preferred.len() <= 1 => {
                check(size.is_empty() || number(size) == Some(0), "aggregates take no size")?;
                let abi = if number(abi) == Some(0) { 1 } else { bytes(abi)? };
                self.aggregate = alignments(abi, preferred.first())?;
            }
            ('p', [head, bits, abi, more @ ..]) if more.len() <= 2 => {
                let digits = head.trim_start_matches(['u', 'e']);
                let space = if digits.is_empty() { 0 } else { space(digits)? };
                check(space != 0 || !head.contains('e'), "pointers of address space 0 cannot have external state")?;
                let (bits, alignment) = (width(bits)?, alignments(bytes(abi)?, more.first())?);
                let index_bits = more.get(1).map_or(Ok(bits), |text| width(text))?;
                check(index_bits <= bits, "the index is wider than the pointer")?;
                set(&mut self.pointers, space, PointerLayout { bits, index_bits, alignment });
            }
            ('n', widths) => widths.iter().try_for_each(|text| width(text).map(drop))?,
            ('S', [alignment]) => drop(bytes(alignment)?),
            ('F', [text]) => drop(bytes(text.strip_prefix(['i', 'n']).ok_or("expected `Fi` or `Fn`")?)?),
            ('P', [text]) => self.program_space = space(text)?,
            ('A', [text]) => self.alloca_space = space(text)?,
            ('G', [text]) => self.global_space = space(text)?,
            ('m', ["", "e" | "l" | "o" | "m" | "x" | "w" | "a"]) | ('s', _) => {}
            ('e' | 'E' | 'i' | 'f' | 'v' | 'a' | 'p' | 'S' | 'F' | 'P' | 'A' | 'G' | 'm', _) => {
                return Err("the fields are not those that its letter takes");
            }
            _ => return Err("the first letter has no meaning"),
        }
        Ok(())
    }
}

fn find<T: Copy>(table: &[(u32, T)], key: u32) -> Option<T> {
    table.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| table[index].1)
}

fn set<T>(table: &mut Vec<(u32, T)>, key: u32, value: T) {
    match table.binary_search_by_key(&key, |entry| entry.0) {
        Ok(index) => table[index].1 = value,
        Err(index) => table.insert(index, (key, value)),
    }
}

fn check(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn space(text: &str) -> Result<u32, &'static str> {
    number(text).filter(|&space| space < 1 << 24).ok_or("an address space must be a number below 2^24")
}

fn width(text: &str) -> Result<u32, &'static str> {
    number(text).filter(|bits| (1..1 << 24).contains(bits)).ok_or("a width must be a positive number below 2^24")
}

fn bytes(bits: &str) -> Result<u64, &'static str> {
    let bits = number(bits).filter(|bits| (8..1 << 16).contains(bits) && bits.is_power_of_two());
    bits.map(|bits| u64::from(bits / 8)).ok_or("an alignment must be a power of two from 8 to 32768 bits")
}

fn alignments(abi: u64, preferred: Option<&&str>) -> Result<Alignment, &'static str> {
    let preferred = preferred.map_or(Ok(abi), |text| bytes(text))?;
    check(preferred >= abi, "the preferred alignment is less than the required one")?;
    Ok(Alignment { abi, preferred })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unlisted_widths_borrow_an_alignment() {
        let layout = DataLayout::parse("e-p1:32:32:64:16-i128:128-v128:64").unwrap();
        assert_eq!([1, 24, 64, 65, 999].map(|bits| layout.integer(bits).abi), [1, 4, 4, 16, 16]);
        assert_eq!([layout.float(80).abi, layout.vector(128).abi, layout.vector(96).abi], [16, 8, 16]);
        assert_eq!([layout.pointer(1).index_bits, layout.pointer(2).bits], [16, 64]);
    }

    #[test]
    fn malformed_strings_are_refused() {
        for text in ["e-", "x", "i8:16", "i32:24", "i32:64:32", "p:32:32:32:64", "m:z", "ni:0", "S", "é", "n8:"] {
            assert!(DataLayout::parse(text).is_err(), "{text}");
        }
    }
}
