//! Changes to tokens and lines, which leave MLIR valid far more often than changes to bytes do.

use std::ops::Range;

use fastrand::Rng;

use crate::tokens::{Class, DICTIONARY, OPS, Token, tokens};

/// What the targets that compile look for in a comment on the first line.
const FLAGS: &str = "--bare-pointers --c-interface --index-bitwidth=32 --line-tables --openmp --convert-to-llvm \
    --lower-affine --convert-scf-to-cf --convert-scf-to-openmp --convert-vector-to-scf --convert-vector-to-llvm \
    --expand-strided-metadata --finalize-memref-to-llvm --convert-func-to-llvm --convert-cf-to-llvm \
    --convert-arith-to-llvm --reconcile-unrealized-casts --symbol-dce --strip-debuginfo --inline --sccp \
    --remove-dead-values --mem2reg --sroa --fold-memref-alias-ops --affine-scalrep --loop-invariant-code-motion \
    --cpu=x86-64-v3 --runtime-checks --strict-float --one-shot-bufferize --eliminate-empty-tensors \
    --buffer-deallocation-pipeline --ownership-based-buffer-deallocation --buffer-deallocation-simplification \
    --bufferization-lower-deallocations --buffer-hoisting --buffer-loop-hoisting --promote-buffers-to-stack \
    --optimize-allocation-liveness --drop-equivalent-buffer-results --buffer-results-to-out-params \
    --generate-runtime-verification --convert-tensor-to-linalg --convert-elementwise-to-linalg \
    --convert-linalg-to-affine-loops --convert-linalg-to-parallel-loops --linalg-decompose-ops \
    --linalg-fuse-elementwise-ops --linalg-generalize-named-ops";

pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    if rng.u8(..12) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let text = data[..size].to_vec();
    change(&text, &text, &mut data[..most], rng)
}

pub fn cross(text: &[u8], other: &[u8], out: &mut [u8], seed: u32) -> usize {
    change(text, other, out, Rng::with_seed(seed.into()))
}

/// Writes `text` with one change, which may take from `donor`. Gives the length.
fn change(text: &[u8], donor: &[u8], out: &mut [u8], rng: Rng) -> usize {
    let mut mutator = Mutator { text, tokens: tokens(text), donor, rng };
    let changed = (0..8).find_map(|_| mutator.any().filter(|changed| changed != text && changed.len() <= out.len()));
    let changed = changed.as_deref().unwrap_or(&text[..text.len().min(out.len())]);
    out[..changed.len()].copy_from_slice(changed);
    changed.len()
}

struct Mutator<'a> {
    text: &'a [u8],
    tokens: Vec<Token>,
    donor: &'a [u8],
    rng: Rng,
}

impl<'a> Mutator<'a> {
    fn any(&mut self) -> Option<Vec<u8>> {
        use Class::*;
        match self.rng.u8(..33) {
            0..=8 => self.replace_everywhere(&[Scalar, Scalar, Type, Type, Number, Number, Symbol, Attribute]),
            9..=20 => self.replace(&[
                Value, Value, Block, Symbol, Number, Number, String, Scalar, Type, Attribute, Op, Op, Word, Group,
            ]),
            21..=23 => self.change_list(),
            24..=25 => self.add_attribute(),
            26..=27 => self.toggle_flag(),
            28 => self.insert_entry(),
            _ => self.splice_lines(),
        }
    }

    fn with(&self, range: Range<usize>, new: &[u8]) -> Vec<u8> {
        [&self.text[..range.start], new, &self.text[range.end..]].concat()
    }

    fn pick(&mut self, classes: &[Class]) -> Option<(Class, Range<usize>)> {
        let class = *self.rng.choice(classes)?;
        Some((class, pick(&mut self.rng, &self.tokens, class)?))
    }

    fn donated(&mut self, class: Class) -> Option<&'a [u8]> {
        pick(&mut self.rng, &tokens(self.donor), class).map(|range| &self.donor[range])
    }

    fn entry(&mut self, class: Class) -> Option<&'a [u8]> {
        let entries: Vec<_> = DICTIONARY.iter().filter(|entry| entry.0 == class).collect();
        self.rng.choice(entries).map(|entry| entry.1.as_bytes())
    }

    fn substitute(&mut self, class: Class, old: &[u8]) -> Option<&'a [u8]> {
        let class = match (class, self.rng.u8(..4)) {
            (Class::Scalar, 0) => Class::Type,
            (Class::Type, 0) => Class::Scalar,
            _ => class,
        };
        match class {
            _ if self.rng.u8(..3) == 0 => self.donated(class),
            Class::Op => {
                let (at, reach) = (OPS.binary_search(&old).ok()?, 4 << self.rng.u8(..6));
                self.rng.choice(&OPS[at.saturating_sub(reach)..OPS.len().min(at + reach)]).copied()
            }
            _ => self.entry(class).or_else(|| self.donated(class)),
        }
    }

    fn replace(&mut self, classes: &[Class]) -> Option<Vec<u8>> {
        let (class, range) = self.pick(classes)?;
        let new = self.substitute(class, &self.text[range.clone()])?;
        Some(self.with(range, new))
    }

    /// A type that changes in all its places keeps its values and their uses in agreement.
    fn replace_everywhere(&mut self, classes: &[Class]) -> Option<Vec<u8>> {
        let (class, range) = self.pick(classes)?;
        let old = &self.text[range];
        let (new, mut changed, mut done) = (self.substitute(class, old)?, Vec::new(), 0);
        for Token { range, .. } in &self.tokens {
            if range.start >= done && self.text[range.clone()] == *old {
                changed.extend([&self.text[done..range.start], new].concat());
                done = range.end;
            }
        }
        Some([&changed, &self.text[done..]].concat())
    }

    /// Drops or repeats one item of a list or one dimension of a shape, or empties the list.
    fn change_list(&mut self) -> Option<Vec<u8>> {
        let (_, group) = self.pick(&[Class::Group]).filter(|(_, group)| group.len() > 2)?;
        let (mut cuts, mut done) = (vec![group.start], group.start + 1);
        for Token { class, range } in self.tokens.iter().take_while(|token| token.range.start < group.end - 1) {
            if range.start >= done {
                cuts.extend(
                    (*class == Class::Punctuation && b",x".contains(&self.text[range.start])).then_some(range.start),
                );
                done = range.end;
            }
        }
        let index = self.rng.usize(..cuts.len());
        let (start, next) = (cuts[index] + 1, cuts.get(index + 1).copied());
        let (end, separator) = next.map_or((group.end - 1, b','), |next| (next, self.text[next]));
        Some(match self.rng.u8(..5) {
            0 => self.with(group.start + 1..group.end - 1, b""),
            1 | 2 => self.with(start..start, &[&self.text[start..end], &[separator]].concat()),
            _ if next.is_some() => self.with(start..end + 1, b""),
            _ => self.with(start - usize::from(index > 0)..end, b""),
        })
    }

    /// Gives an op one of the attributes that it declares, in a dictionary that it has or in a new one.
    fn add_attribute(&mut self) -> Option<Vec<u8>> {
        let (_, op) = self.pick(&[Class::Op])?;
        let mut ops = rappel_dialects::ALL.iter().flat_map(|dialect| dialect.ops.iter().copied().flatten());
        let name = self.rng.choice(ops.find(|def| *def.name.as_bytes() == self.text[op.clone()])?.attrs)?.name;
        let class = *self.rng.choice(&[
            Class::Attribute,
            Class::Attribute,
            Class::Number,
            Class::String,
            Class::Symbol,
            Class::Scalar,
            Class::Group,
        ])?;
        let entry = match self.rng.u8(..5) {
            0 => name.as_bytes().to_vec(),
            _ => [name.as_bytes(), b" = ", self.substitute(class, b"")?].concat(),
        };
        let at = op.end + self.text[op.end..].iter().position(|byte| b"{:\n".contains(byte))?;
        Some(match self.text[at] {
            b'{' => self.with(at + 1..at + 1, &[&entry[..], b", "].concat()),
            _ => self.with(at..at, &[b" {", &entry[..], b"} "].concat()),
        })
    }

    fn toggle_flag(&mut self) -> Option<Vec<u8>> {
        let flag = self.rng.choice(FLAGS.split(' ').collect::<Vec<_>>())?;
        Some(match self.text.starts_with(b"//") {
            true if self.rng.bool() => self.with(lines(self.text).first()?.clone(), b""),
            true => self.with(2..2, format!(" {flag}").as_bytes()),
            false => self.with(0..0, format!("// {flag}\n").as_bytes()),
        })
    }

    fn insert_entry(&mut self) -> Option<Vec<u8>> {
        let token = self.rng.choice(&self.tokens)?.range.clone();
        let entry = &self.rng.choice(DICTIONARY.iter())?.1;
        Some(match self.rng.u8(..3) {
            0 => self.with(token, b""),
            1 => self.with(token, entry.as_bytes()),
            _ => self.with(token.end..token.end, format!(" {entry} ").as_bytes()),
        })
    }

    /// Drops a line, or copies lines of the donor in, whose values are renamed to those that are here.
    fn splice_lines(&mut self) -> Option<Vec<u8>> {
        let (here, there) = (self.rng.choice(lines(self.text))?, self.rng.choice(lines(self.donor))?);
        let (mut copy, mut done) = (Vec::new(), there.start);
        let donated = tokens(self.donor);
        // A line that opens a region comes with the region.
        let end =
            donated.iter().filter(|token| there.contains(&token.range.start)).map(|token| token.range.end).max()?;
        let end = lines(self.donor).iter().find(|line| line.end >= end)?.end;
        for token in donated.iter().filter(|token| token.class == Class::Value && there.contains(&token.range.start)) {
            let is_definition = self.donor[token.range.end..].starts_with(b" =");
            let name = match self.pick(&[Class::Value]) {
                _ if is_definition && end == there.end => format!("%n{}", self.rng.u8(..)).into_bytes(),
                Some((_, name)) if !is_definition && self.rng.bool() => self.text[name].to_vec(),
                _ => continue,
            };
            copy.extend([&self.donor[done..token.range.start], &name].concat());
            done = token.range.end;
        }
        copy.extend(&self.donor[done..end]);
        Some(match self.rng.u8(..6) {
            0 | 1 => self.with(here, b""),
            2 => self.with(here, &copy),
            _ => self.with(here.start..here.start, &copy),
        })
    }
}

fn pick(rng: &mut Rng, tokens: &[Token], class: Class) -> Option<Range<usize>> {
    rng.choice(tokens.iter().filter(|token| token.class == class).collect::<Vec<_>>()).map(|token| token.range.clone())
}

fn lines(text: &[u8]) -> Vec<Range<usize>> {
    let ends = text.split_inclusive(|&byte| byte == b'\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end - line.len()..*end)
    });
    ends.collect()
}
