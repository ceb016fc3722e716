//! Moving lanes into registers, out of them and between them.

use std::ops::Range;

use smallvec::SmallVec;

use super::{INTERLEAVE, PSHUFD, SHUFPS, Unit};
use crate::function::split::{Kind, Packed, Parts, Pick};
use crate::function::steps::{Class, IntOp, Part};
use crate::x64::moves::MOVD_IN;
use crate::x64::native::{Form, Native};

const MOVAPS: Native = Native::new(Form::Unary, 0x0F_28).in_registers();
const PSHUFB: u32 = 0x66_0F_38_00;

/// Picks of four bytes at a time, which count in such words.
type Words = SmallVec<[Pick; 8]>;

/// The picks of so many at a time. `None` if those of some group do not stay together.
fn in_groups(picks: &[Pick], size: u8) -> Option<Words> {
    let group = |members: &[Pick]| {
        let mut given = (0..).zip(members).filter_map(|(at, &pick)| Some((at, pick?)));
        let Some((_, (part, from))) = given.clone().next() else { return Some(None) };
        given.all(|(at, pick)| pick == (part, from / size * size + at)).then_some(Some((part, from / size)))
    };
    picks.chunks(size.into()).map(group).collect()
}

fn in_words(picks: &[Pick]) -> Option<Words> {
    in_groups(picks, 4)
}

/// The immediate of `pshufd`, `shufps` and `vpermpd`.
fn selector(words: &[Pick]) -> u8 {
    words.iter().rfold(0, |bits, word| bits << 2 | word.map_or(0, |word| word.1 % 4))
}

/// The one value that all items have, if there is any item.
fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|other| other == *first))
}

/// Each byte that matters, and the one that it comes from.
fn moves(picks: &[Pick]) -> impl Iterator<Item = (u8, u8)> {
    (0..).zip(picks).filter_map(|(to, &pick)| Some((to, pick?.1)))
}

impl Unit<'_, '_> {
    pub(super) fn upper_half(&mut self, part: Part) -> Part {
        Native::new(Form::Outward, 0x66_0F_3A_19).wide(true).by(self.s, Class::V128, [part], 1)
    }

    pub(super) fn of_halves(&mut self, low: Part, high: Part) -> Part {
        Native::new(Form::Binary, 0x66_0F_3A_18).wide(true).reading(16).by(self.s, Class::V256, [low, high], 1)
    }

    /// Moves the bytes of a `V128` down, or up by a negative distance.
    pub(super) fn slide(&mut self, part: Part, distance: i8) -> Part {
        let native = Native::new(Form::Shift, 0x66_0F_73).extended(if distance > 0 { 3 } else { 7 });
        if distance == 0 { part } else { native.by(self.s, Class::V128, [part], distance.unsigned_abs()) }
    }

    /// The same bytes in this unit's class, which says how many of them a move takes.
    fn in_own_class(&mut self, part: Part) -> Part {
        if self.s.class(part) == self.class { part } else { MOVAPS.on(self.s, self.class, [part]) }
    }

    pub(super) fn extract(&mut self, shape: Packed, part: Part, lanes: Range<u32>) -> Parts {
        let high = if lanes.end * shape.bytes > 16 { self.upper_half(part) } else { part };
        let offsets = lanes.map(|lane| lane * shape.bytes);
        offsets.map(|at| self.lane_at(shape, if at < 16 { part } else { high }, at as u8 % 16)).collect()
    }

    fn lane_at(&mut self, shape: Packed, half: Part, offset: u8) -> Part {
        if shape.bytes < 4 {
            let pextrw = Native::new(Form::Unary, 0x66_0F_C5).in_registers();
            let word = pextrw.by(self.s, Class::I32, [half], offset / 2);
            let word = self.s.narrowed(word, 16);
            return self.s.shift(IntOp::LShr, Class::I32, word, u32::from(offset % 2 * 8));
        }
        let (pshufd, words) = (Native::new(Form::Unary, PSHUFD), (offset / 4) | (3 << 2));
        match shape.lane {
            Kind::Float(class) if offset == 0 => MOVAPS.on(self.s, class, [half]),
            Kind::Float(class) => pshufd.by(self.s, class, [half], words),
            _ => {
                let lowest = if offset == 0 { half } else { pshufd.by(self.s, Class::V128, [half], words) };
                self.s.transfer(Class::of_integer(8 * shape.bytes), lowest)
            }
        }
    }

    /// A vector register that starts with the lane.
    fn first_lane(&mut self, shape: Packed, lane: Part) -> Part {
        let movd = MOVD_IN.w(shape.bytes == 8).reading(shape.bytes.max(4) as u8);
        if shape.is_float() { lane } else { movd.on(self.s, Class::V128, [lane]) }
    }

    fn splat(&mut self, shape: Packed, lane: Part) -> Part {
        let loaded = if shape.is_float() { None } else { self.s.loaded_as_float(lane, shape.bytes as u8) };
        let (mut lane, size) = (loaded.unwrap_or_else(|| self.first_lane(shape, lane)), shape.bytes.ilog2() as usize);
        if self.features.v3 {
            let broadcast = self.native(Form::Unary, 0x66_0F_38_00 | [0x78, 0x79, 0x18, 0x59][size]);
            return broadcast.reading(shape.bytes as u8).on(self.s, self.class, [lane]);
        }
        for &code in &INTERLEAVE[size.min(2)..2] {
            lane = self.binary(code, lane, lane);
        }
        self.unary_by(PSHUFD, lane, if shape.bytes == 8 { 0x44 } else { 0 })
    }

    pub(super) fn build(&mut self, shape: Packed, lanes: &[Part]) -> Part {
        if let (Some(&lane), 2..) = (only(lanes.iter()), lanes.len()) {
            return self.splat(shape, lane);
        }
        let (low, high) = lanes.split_at(lanes.len().min(16 / shape.bytes as usize));
        let low = self.of(Class::V128).interleaved(shape, low);
        if high.is_empty() {
            return self.in_own_class(low);
        }
        let high = self.of(Class::V128).interleaved(shape, high);
        self.of_halves(low, high)
    }

    fn interleaved(&mut self, shape: Packed, lanes: &[Part]) -> Part {
        let (low, high) = match *lanes {
            [lane] => return self.first_lane(shape, lane),
            _ => lanes.split_at(lanes.len().next_power_of_two() / 2),
        };
        let code = INTERLEAVE[(low.len() * shape.bytes as usize).ilog2() as usize];
        let (low, high) = (self.interleaved(shape, low), self.interleaved(shape, high));
        self.binary(code, low, high)
    }

    pub(super) fn replace(&mut self, shape: Packed, part: Part, index: u32, lane: Part) -> Part {
        if !self.is_wide() && !shape.is_float() && (shape.bytes == 2 || self.features.v2) {
            let pinsr = [0x66_0F_3A_20, 0x66_0F_C4, 0x66_0F_3A_22, 0x66_0F_3A_22][shape.bytes.ilog2() as usize];
            let pinsr = Native::new(Form::Binary, pinsr).w(shape.bytes == 8).reading(shape.bytes as u8);
            return pinsr.by(self.s, self.class, [part, lane], index as u8);
        }
        if !self.features.v2 && shape.bytes >= 4 {
            let lane = self.first_lane(shape, lane);
            return self.replace_by_shuffles(shape.bytes, part, index, lane);
        }
        let all = self.splat(shape, lane);
        self.blend(((1 << shape.bytes) - 1) << (index * shape.bytes), all, part)
    }

    /// SSE2 has no blend. `lane` is in a vector register.
    fn replace_by_shuffles(&mut self, bytes: u32, part: Part, index: u32, lane: Part) -> Part {
        if index == 0 {
            let movs = Native::new(Form::Binary, if bytes == 4 { 0xF3_0F_10 } else { 0xF2_0F_10 });
            return movs.in_registers().on(self.s, self.class, [part, lane]);
        }
        if bytes == 8 {
            return self.binary(INTERLEAVE[3], part, lane);
        }
        // The lane, and two words further on the other one of its pair.
        let pair = self.binary_by(SHUFPS, lane, part, (index as u8 ^ 1) << 4);
        match index {
            1 => self.binary_by(SHUFPS, pair, part, 0xE2),
            2 => self.binary_by(SHUFPS, part, pair, 0x84),
            _ => self.binary_by(SHUFPS, part, pair, 0x24),
        }
    }

    /// `bytes` has a bit for each byte.
    fn blend(&mut self, bytes: u32, if_set: Part, if_clear: Part) -> Part {
        let words = (0..8).map(|word| bytes >> (4 * word) & 15);
        if self.features.v2 && words.clone().all(|word| word == 0 || word == 15) {
            let words = words.rfold(0, |bits, word| bits << 1 | word as u8 & 1);
            return self.binary_by(0x66_0F_3A_0C, if_clear, if_set, words);
        }
        let mask: [u8; 32] = std::array::from_fn(|index| (bytes >> index & 1) as u8 * u8::MAX);
        let mask = self.s.vector(self.class, &mask);
        self.select(1, mask, if_set, if_clear)
    }

    /// Puts the bytes of each source in their places, and blends those.
    pub(super) fn permute(&mut self, picks: &[Pick]) -> Option<Part> {
        let words = in_words(picks);
        if let Some(part) =
            words.as_ref().and_then(|words| self.in_one_step(words).or_else(|| self.across_halves(words)))
        {
            return Some(part);
        }
        // Only whole words cross from one half of a register to the other in one step.
        let is_free = words.is_some() && self.is_wide();
        let source = |to: u8, pick: Pick| pick.map(|(part, from)| (part, !is_free && from / 16 != to / 16));
        let (mut left, mut result) = (SmallVec::<[Pick; 32]>::from_slice(picks), None);
        while let Some((part, crosses)) = (0..).zip(&left).find_map(|(to, &pick)| source(to, pick)) {
            let is_own = |to, pick: &Pick| source(to, *pick) == Some((part, crosses));
            let take = |(to, pick): (u8, &mut Pick)| if is_own(to, pick) { pick.take() } else { None };
            let mut own: SmallVec<[Pick; 32]> = (0..).zip(&mut left).map(take).collect();
            let part = if crosses { self.swapped_halves(part) } else { part };
            own.iter_mut().flatten().for_each(|pick| pick.1 ^= 16 * u8::from(crosses));
            let placed = self.placed(part, &own)?;
            let bytes = moves(&own).fold(0, |bytes, (to, _)| bytes | 1 << to);
            result = Some(result.map_or(placed, |others| self.blend(bytes, placed, others)));
        }
        result.map(|part| self.in_own_class(part))
    }

    fn swapped_halves(&mut self, part: Part) -> Part {
        if self.is_wide() { self.binary_by(0x66_0F_3A_06, part, part, 1) } else { self.upper_half(part) }
    }

    /// `shufps` and the `unpck`s, which take two sources and do the same in each half.
    fn in_one_step(&mut self, words: &[Pick]) -> Option<Part> {
        let mut pattern = [None; 4];
        for (to, (part, from)) in (0..).zip(words).filter_map(|(to, &word)| Some((to, word?))) {
            let place = &mut pattern[usize::from(to % 4u8)];
            if from / 4 != to / 4 || *place.get_or_insert((part, from % 4)) != (part, from % 4) {
                return None;
            }
        }
        let source = |places: [usize; 2]| only(places.into_iter().filter_map(|place| Some(pattern[place]?.0)));
        if let (Some(a), Some(b)) = (source([0, 1]), source([2, 3])) {
            let stays = a == b && moves(&pattern).all(|(to, from)| to == from);
            return (!stays).then(|| self.binary_by(SHUFPS, a, b, selector(&pattern)));
        }
        let (a, b) = (source([0, 2])?, source([1, 3])?);
        let start = only(moves(&pattern).map(|(to, from)| from.wrapping_sub(to / 2)))?;
        matches!(start, 0 | 2).then(|| self.binary(0x0F_14 + u32::from(start / 2), a, b))
    }

    /// What AVX2 has for whole halves, for pairs of words, and for every other lane of two registers.
    fn across_halves(&mut self, words: &[Pick]) -> Option<Part> {
        if !self.is_wide() || moves(words).all(|(to, from)| to / 4 == from / 4) {
            return None;
        }
        if let Some(&[low, high]) = in_groups(words, 4).as_deref() {
            return Some(match (low.or(high)?, high.or(low)?) {
                ((a, 0), (b, 0)) => self.of_halves(a, b),
                ((a, low), (b, high)) => self.binary_by(0x66_0F_3A_06, a, b, low | (2 + high) << 4),
            });
        }
        let vpermpd = self.native(Form::Unary, 0x66_0F_3A_01).w(true);
        if let (Some(source), Some(pairs)) = (only(words.iter().flatten().map(|word| word.0)), in_groups(words, 2)) {
            return Some(vpermpd.by(self.s, self.class, [source], selector(&pairs)));
        }
        let within_halves = self.in_one_step(&[0, 1, 4, 5, 2, 3, 6, 7].map(|index| words[index]))?;
        Some(vpermpd.by(self.s, self.class, [within_halves], 0xD8))
    }

    /// From one source. Unless they move as words, the bytes stay in their half.
    fn placed(&mut self, part: Part, picks: &[Pick]) -> Option<Part> {
        let distance = only(moves(picks).map(|(to, from)| from as i8 - to as i8));
        Some(match (distance, in_words(picks)) {
            (Some(0), _) => part,
            (_, Some(words)) if !self.is_wide() => self.unary_by(PSHUFD, part, selector(&words)),
            (_, Some(words)) => {
                let indices = words.iter().flat_map(|word| [word.map_or(0, |word| word.1), 0, 0, 0]);
                let indices = self.s.vector(self.class, &indices.collect::<SmallVec<[u8; 32]>>());
                self.binary(0x66_0F_38_16, indices, part)
            }
            (Some(distance), None) if !self.is_wide() => self.slide(part, distance),
            _ if self.features.v2 => {
                let indices = picks.iter().map(|pick| pick.map_or(0, |pick| pick.1 % 16));
                let indices = self.s.vector(self.class, &indices.collect::<SmallVec<[u8; 32]>>());
                self.binary(PSHUFB, part, indices)
            }
            _ => return None,
        })
    }
}
