//! Moving lanes: `extractelement`, `insertelement` and `shufflevector`.

use rappel_llvm::{IntPredicate, Type, Value};
use smallvec::SmallVec;

use super::{Packed, Pick};
use crate::function::Result;
use crate::function::split::{Parts, Splitter, Val, Vals};
use crate::function::steps::{Address, Class, Part};

/// A vector and the index of one of its lanes. `None` if the lane may be anything.
pub(super) type Source = Option<(Val, u32)>;

impl Splitter<'_> {
    /// An index that is too large gives poison, but must not reach past the vector.
    fn lane_index(&mut self, vector: Val, index: Val) -> Result<Part> {
        let (index, last) = (self.as_count(index)?, Part::small(self.lane_count(vector.ty) as i32 - 1));
        let is_inside = self.compare(IntPredicate::Ule, 64, index, last);
        Ok(self.select(Class::I64, is_inside, index, last))
    }

    pub(super) fn extract_element(&mut self, vector: Val, index: Val) -> Result<Val> {
        let index = self.lane_index(vector, index)?;
        match (self.known(index), self.packed(vector.ty)) {
            (Some(index), _) => self.lane(vector, index as u32),
            (None, Some(shape)) => {
                let [_, lane] = self.in_scratch(shape, vector, index);
                self.load_value(vector.ty.lane(self.llvm), lane, false)
            }
            (None, None) => {
                let lanes = self.lanes(vector)?;
                (1..).zip(&lanes[1..]).try_fold(lanes[0], |other, (at, &lane)| self.if_at(index, at, lane, other))
            }
        }
    }

    pub(super) fn insert_element(&mut self, vector: Val, lane: Val, index: Val) -> Result<Val> {
        let index = self.lane_index(vector, index)?;
        let Some(shape) = self.packed(vector.ty) else {
            if let Some(index) = self.known(index) {
                return self.with_parts(vector, index as u32 * lane.count, &self.parts(lane));
            }
            let lanes = (0..).zip(self.lanes(vector)?).map(|(at, other)| self.if_at(index, at, lane, other));
            let lanes = lanes.collect::<Result<Vals>>()?;
            return self.of_lanes(vector.ty, &lanes);
        };
        let filling = self.filling(shape, lane.part());
        let Some(index) = self.known(index) else {
            let (mut parts, [start, to]) = (self.parts(vector), self.in_scratch(shape, vector, index));
            self.store(shape.bytes as u8, to, filling);
            for (index, part) in (0..).zip(&mut parts) {
                let from = self.offset(start, index * i64::from(shape.class.bytes()));
                *part = self.load(shape.class, shape.class.bytes(), from, false);
            }
            return self.whole(vector.ty, &parts);
        };
        let (each, size) = (shape.lanes_per_part(), shape.bytes as usize);
        let (place, index) = (index as u32 / each, index as u32 % each);
        let mut part = self.nth_part(vector, place);
        if let (Some(mut bytes), Some(new)) = (self.known_bytes(part), self.known_bytes(filling)) {
            bytes[index as usize * size..][..size].copy_from_slice(&new[..size]);
            part = self.vector(shape.class, &bytes[..shape.class.bytes().into()]);
        } else {
            part = self.machine.replace_lane(self, shape, part, index, filling);
            self.tables.origins.lanes.insert((part, index, lane.ty), lane.part());
        }
        self.with_parts(vector, place, &[part])
    }

    fn if_at(&mut self, index: Part, at: i32, lane: Val, otherwise: Val) -> Result<Val> {
        let is_at = self.compare(IntPredicate::Eq, 64, index, Part::small(at));
        self.choose(is_at, lane, otherwise)
    }

    /// Stores whole registers, and gives the addresses of the first and of one lane.
    fn in_scratch(&mut self, shape: Packed, vector: Val, index: Part) -> [Address; 2] {
        let size = shape.class.bytes();
        let start = self.scratch(u64::from(shape.part_count()) * u64::from(size));
        for (index, part) in (0..).zip(self.parts(vector)) {
            let to = self.offset(start, index * i64::from(size));
            self.store(size, to, part);
        }
        [start, self.indexed(start, index, shape.bytes.into())]
    }

    /// Only the instruction's own mask tells which lanes are poison.
    pub(in crate::function::split) fn shuffle_instruction(&mut self, ty: Type, operands: &[Value]) -> Result<Val> {
        self.kind(ty)?;
        let index = |lane: u32| match operands[2].part(self.llvm, lane.into()) {
            Some(Value::Int(_, index)) => Ok(Some(index as u32)),
            Some(Value::Undef(_) | Value::Poison(_)) => Ok(None),
            _ => self.refuse("shufflevector", ty),
        };
        let indices = (0..self.lane_count(ty)).map(index).collect::<Result<_>>()?;
        let both = self.values(&operands[..2])?;
        self.shuffle_both(ty, &both, indices)
    }

    pub(super) fn shuffle_by(&mut self, ty: Type, both: &[Val], mask: Val) -> Result<Val> {
        let indices = self.lanes(mask)?.iter().map(|index| Some(self.known(index.part())? as u32)).collect();
        self.shuffle_both(ty, both, indices)
    }

    fn shuffle_both(&mut self, ty: Type, both: &[Val], indices: Vec<Option<u32>>) -> Result<Val> {
        let count = self.lane_count(both[0].ty);
        let source = |index: Option<u32>| Some((*both.get((index? / count) as usize)?, index? % count));
        self.shuffle(ty, &indices.into_iter().map(source).collect::<Vec<_>>())
    }

    /// So many lanes of a vector, each of which has the index that `from` gives for its own.
    pub(super) fn picked(&mut self, vector: Val, count: u32, from: impl Fn(u32) -> u32) -> Result<Val> {
        let (ty, limit) = (self.vector_type(count, vector.ty.lane(self.llvm)), self.lane_count(vector.ty));
        let sources: Vec<_> = (0..count).map(|index| (from(index) < limit).then(|| (vector, from(index)))).collect();
        self.shuffle(ty, &sources)
    }

    pub(super) fn shuffle(&mut self, ty: Type, sources: &[Source]) -> Result<Val> {
        let element = ty.lane(self.llvm);
        let Some(shape) = self.packed(ty) else {
            let lanes = self.sourced(element, sources)?;
            return self.of_lanes(ty, &lanes);
        };
        let same = |a: &Source, b: &Source| {
            a.map(|(of, at)| (of.first, of.count, at)) == b.map(|(of, at)| (of.first, of.count, at))
        };
        let (mut parts, mut previous) = (Parts::new(), &sources[..0]);
        for chunk in sources.chunks(shape.lanes_per_part() as usize) {
            let part = match parts.last() {
                Some(&last) if chunk.iter().zip(previous).all(|(a, b)| same(a, b)) => last,
                _ => self.shuffled_part(shape, element, chunk)?,
            };
            parts.push(part);
            previous = chunk;
        }
        self.whole(ty, &parts)
    }

    fn shuffled_part(&mut self, shape: Packed, element: Type, sources: &[Source]) -> Result<Part> {
        let places = sources.iter().map(|&source| {
            let Some((vector, index)) = source else { return Some(None) };
            let each = self.packed(vector.ty)?.lanes_per_part();
            Some(Some((self.nth_part(vector, index / each), index % each)))
        });
        if let Some(places) = places.collect::<Option<SmallVec<[_; 16]>>>()
            && !self.is_better_built(shape, element, &places)
        {
            let byte =
                |place: Option<(Part, u32)>, at| place.map(|(part, lane)| (part, (lane * shape.bytes + at) as u8));
            let bytes = places.iter().flat_map(|&place| (0..shape.bytes).map(move |at| byte(place, at)));
            let mut picks: SmallVec<[Pick; 32]> = bytes.collect();
            picks.resize(shape.class.bytes().into(), None);
            if let Some(part) = self.machine.permute(self, shape.class, &picks) {
                return Ok(part);
            }
        }
        let lanes: Parts = self.sourced(element, sources)?.iter().map(|lane| lane.part()).collect();
        Ok(self.part_of_lanes(shape, element, &lanes))
    }

    /// Whether it is a constant, or repeats a scalar that is at hand.
    fn is_better_built(&mut self, shape: Packed, element: Type, places: &[Option<(Part, u32)>]) -> bool {
        let mut given = places.iter().flatten();
        let Some(&first) = given.clone().next() else { return true };
        given.clone().all(|place| self.known_bytes(place.0).is_some())
            || given.all(|&place| place == first) && self.known_lane(shape, element, first.0, first.1).is_some()
    }

    fn sourced(&mut self, element: Type, sources: &[Source]) -> Result<Vals> {
        let lane = |source: &Source| match *source {
            Some((vector, index)) => self.lane(vector, index),
            None => self.zero(element),
        };
        sources.iter().map(lane).collect()
    }
}
