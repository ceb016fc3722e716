//! Random ops that only move a tensor's elements, and loops and branches that carry one.

use super::writer::{Array, Writer, list, volume};

impl Writer {
    /// Any of them.
    pub fn moved(&mut self, x: &Array) -> Array {
        match self.rng.u8(..17) {
            _ if x.shape.is_empty() => self.broadcast(x),
            0..3 => self.padded(x),
            3 | 4 => self.sliced(x),
            5 => self.inserted(x),
            6 => self.concatenated(x),
            7 | 8 if x.shape.len() > 1 => self.collapsed(x),
            7..11 if x.shape.len() < 5 => self.expanded(x),
            11 if x.shape.len() < 5 && volume(&x.shape) < 20_000 => self.broadcast(x),
            14 | 15 if volume(&x.shape) > 0 => self.narrowed(x),
            16 if volume(&x.shape) > 0 => self.poked(x),
            _ => self.transposed(x),
        }
    }

    /// Writes an op whose text ends with its result's type.
    fn define(&mut self, x: &Array, shape: &[usize], hidden: Vec<bool>, op: String) -> Array {
        let result = self.tensor(x.element, shape, hidden, x.bound.max(3.0));
        self.line(format_args!("{} = {op} {}", result.name, result.ty));
        result
    }

    fn padded(&mut self, x: &Array) -> Array {
        let (mut shape, mut hidden, mut sides) = (x.shape.clone(), x.hidden.clone(), [vec![], vec![]]);
        for dimension in 0..shape.len() {
            let is_padded = self.rng.bool();
            for side in &mut sides {
                let (amount, is_hidden) = if is_padded { (self.rng.usize(..4), self.hides()) } else { (0, false) };
                side.push(self.mixed(amount, is_hidden));
                shape[dimension] += amount;
                hidden[dimension] |= is_hidden;
            }
        }
        let (number, [low, high]) = (self.choose(&[0, 0, -3]), sides.map(list));
        let (value, indices) = (self.number(x.element, number), list(x.shape.iter().map(|_| self.name() + ": index")));
        let body = format!("{{ ^bb0({indices}): tensor.yield {value} : {} }}", x.element.name());
        self.define(x, &shape, hidden, format!("tensor.pad {} low[{low}] high[{high}] {body} : {} to", x.name, x.ty))
    }

    /// The offsets, sizes and strides of a part of `x`, with its shape and which sizes are hidden.
    fn part(&mut self, x: &Array) -> (String, Vec<usize>, Vec<bool>) {
        let (mut shape, hidden, mut lists) = (Vec::new(), self.hidden(x.shape.len()), [vec![], vec![], vec![]]);
        for (&whole, &is_hidden) in x.shape.iter().zip(&hidden) {
            let (mut offset, mut size, mut stride) = (0, whole, 1);
            if whole > 0 && self.rng.bool() {
                (offset, stride) = (self.rng.usize(..=whole / 2).min(whole - 1), self.choose(&[1, 1, 1, 2, 3]));
                let most = (whole - offset).div_ceil(stride);
                size = most - self.rng.usize(..=most / 2);
            }
            shape.push(size);
            let entries =
                [(offset, self.hides() || whole == 0), (size, is_hidden), (stride, self.hides() && self.one_in(4))];
            lists.iter_mut().zip(entries).for_each(|(list, (number, hides))| list.push(self.mixed(number, hides)));
        }
        (lists.map(|entries| format!("[{}]", list(entries))).join(" "), shape, hidden)
    }

    fn sliced(&mut self, x: &Array) -> Array {
        let (part, shape, hidden) = self.part(x);
        self.define(x, &shape, hidden, format!("tensor.extract_slice {}{part} : {} to", x.name, x.ty))
    }

    /// Works on a part of `x`, and puts that back.
    fn inserted(&mut self, x: &Array) -> Array {
        let (part, shape, hidden) = self.part(x);
        let old = self.define(x, &shape, hidden, format!("tensor.extract_slice {}{part} : {} to", x.name, x.ty));
        let new = self.updated(&old);
        let op = format!("tensor.insert_slice {} into {}{part} : {} into", new.name, x.name, new.ty);
        Array { bound: x.bound.max(6.0), ..self.define(x, &x.shape, x.hidden.clone(), op) }
    }

    fn concatenated(&mut self, x: &Array) -> Array {
        let (along, mut shape) = (self.rng.usize(..x.shape.len()), x.shape.clone());
        shape[along] = self.size(x.shape[along] + 3);
        let mut parts = [x.clone(), self.fresh(x.element, &shape)];
        self.rng.shuffle(&mut parts);
        let [a, b] = &parts;
        shape[along] += x.shape[along];
        let hides = |at| if at == along { a.hidden[at] || b.hidden[at] } else { a.hidden[at] && b.hidden[at] };
        let op = format!("tensor.concat dim({along}) {}, {} : ({}, {}) ->", a.name, b.name, a.ty, b.ty);
        Array { bound: a.bound.max(b.bound), ..self.define(x, &shape, (0..shape.len()).map(hides).collect(), op) }
    }

    fn collapsed(&mut self, x: &Array) -> Array {
        let (at, mut shape, mut hidden) = (self.rng.usize(1..x.shape.len()), x.shape.clone(), x.hidden.clone());
        let (size, is_hidden) = (shape.remove(at), hidden.remove(at));
        shape[at - 1] *= size;
        hidden[at - 1] |= is_hidden;
        let op = format!("tensor.collapse_shape {} {} : {} into", x.name, groups(shape.len(), at - 1), x.ty);
        self.define(x, &shape, hidden, op)
    }

    fn expanded(&mut self, x: &Array) -> Array {
        let (at, mut shape, mut hidden) = (self.rng.usize(..x.shape.len()), x.shape.clone(), x.hidden.clone());
        let divisors: Vec<_> = (1..=shape[at].max(1)).filter(|&divisor| shape[at].is_multiple_of(divisor)).collect();
        let (divisor, place) = (self.choose(&divisors), at + self.rng.usize(..2));
        shape[at] /= divisor;
        shape.insert(place, divisor);
        hidden.insert(place, false);
        let sizes = list(shape.iter().zip(&hidden).map(|(&size, &is_hidden)| self.mixed(size, is_hidden)));
        let op = format!(
            "tensor.expand_shape {} {} output_shape [{sizes}] : {} into",
            x.name,
            groups(x.shape.len(), at),
            x.ty
        );
        self.define(x, &shape, hidden, op)
    }

    fn transposed(&mut self, x: &Array) -> Array {
        let mut order: Vec<_> = (0..x.shape.len()).collect();
        self.rng.shuffle(&mut order);
        let (shape, hidden): (Vec<_>, _) = order.iter().map(|&at| (x.shape[at], x.hidden[at])).unzip();
        self.copied(x, "transpose", &shape, hidden, format!("permutation = [{}]", list(order)))
    }

    fn broadcast(&mut self, x: &Array) -> Array {
        let (at, mut shape, mut hidden) = (self.rng.usize(..=x.shape.len()), x.shape.clone(), x.hidden.clone());
        hidden.insert(at, self.hides());
        shape.insert(at, self.size(40_000 / volume(&x.shape).max(1)));
        self.copied(x, "broadcast", &shape, hidden, format!("dimensions = [{at}]"))
    }

    fn copied(&mut self, x: &Array, op: &str, shape: &[usize], hidden: Vec<bool>, how: String) -> Array {
        let empty = self.empty_tensor(x.element, shape, hidden);
        let name = self
            .value(format_args!("linalg.{op} ins({} : {}) outs({} : {}) {how}", x.name, x.ty, empty.name, empty.ty));
        Array { name, bound: x.bound, ..empty }
    }

    /// A slice that drops a dimension.
    fn narrowed(&mut self, x: &Array) -> Array {
        let (mut shape, mut hidden, at) = (x.shape.clone(), x.hidden.clone(), self.rng.usize(..x.shape.len()));
        let (offset, is_hidden) = (self.rng.usize(..shape[at]), self.hides());
        let offsets =
            list((0..shape.len()).map(|of| if of == at { self.mixed(offset, is_hidden) } else { "0".into() }));
        let sizes =
            list((0..shape.len()).map(|of| if of == at { "1".into() } else { self.mixed(shape[of], hidden[of]) }));
        let op = format!(
            "tensor.extract_slice {}[{offsets}] [{sizes}] [{}] : {} to",
            x.name,
            list(shape.iter().map(|_| 1)),
            x.ty
        );
        shape.remove(at);
        hidden.remove(at);
        self.define(x, &shape, hidden, op)
    }

    /// Copies one element to another place.
    fn poked(&mut self, x: &Array) -> Array {
        let [from, to] = [(); 2].map(|()| {
            let place: Vec<_> = x.shape.iter().map(|&size| self.rng.usize(..size)).collect();
            list(place.into_iter().map(|index| self.unknown(index)))
        });
        let element = self.value(format_args!("tensor.extract {}[{from}] : {}", x.name, x.ty));
        self.define(x, &x.shape, x.hidden.clone(), format!("tensor.insert {element} into {}[{to}] :", x.name))
    }

    /// Chooses between `x` and an update, by a tensor of `i1` and through a tensor of another type. A branch between
    /// their making and their use has both stored.
    pub fn chosen(&mut self, x: &Array) -> Array {
        let (other, ty, typed) = (self.updated(x), &x.ty, |element| x.ty.replace(x.element.name(), element));
        let compare = x.element.pick("cmpf olt", "cmpi slt");
        let mask = self.value(format_args!("arith.{compare}, {}, {} : {ty}", x.name, other.name));
        let ([there, back], float) =
            (x.element.pick(["truncf", "extf"], ["extsi", "trunci"]), self.choose(&["f16", "bf16"]));
        let between = typed(x.element.pick(float, "i64"));
        let changed = self.value(format_args!("arith.{there} {} : {ty} to {between}", other.name));
        let x = if self.rng.bool() { self.branched(x) } else { x.clone() };
        let restored = self.value(format_args!("arith.{back} {changed} : {between} to {ty}"));
        let name = self.value(format_args!("arith.select {mask}, {}, {restored} : {}, {ty}", x.name, typed("i1")));
        Array { name, bound: x.bound.max(6.0), ..x }
    }

    /// `x` or an update of it, by a condition that the compiler cannot know.
    fn branched(&mut self, x: &Array) -> Array {
        let number = self.rng.usize(..2);
        let number = self.unknown(number);
        let condition = self.value(format_args!("arith.index_cast {number} : index to i1"));
        let name = self.value(format_args!("scf.if {condition} -> ({}) {{", x.ty));
        let Array { name: new, ty, .. } = self.updated(x);
        self.line(format_args!("  scf.yield {new} : {ty}\n  }} else {{\n    scf.yield {} : {ty}\n  }}", x.name));
        Array { name, bound: x.bound.max(6.0), ..x.clone() }
    }

    /// A loop that carries `x`, whose turns are a few steps and an update.
    pub fn looped(&mut self, x: &Array) -> Array {
        let (turns, is_hidden, scope) = (self.rng.usize(..4), self.rng.bool(), self.arrays.len());
        let [zero, one, known] =
            [0, 1, turns].map(|number| self.value(format_args!("arith.constant {number} : index")));
        let (end, counter) = (if is_hidden { self.unknown(turns) } else { known }, self.name());
        let carried = Array { name: self.name(), bound: x.bound.max(6.0), ..x.clone() };
        let name = self.value(format_args!(
            "scf.for {counter} = {zero} to {end} step {one} iter_args({} = {}) -> ({}) {{",
            carried.name, x.name, x.ty
        ));
        self.arrays.push(carried.clone());
        (0..self.rng.usize(..3)).for_each(|_| self.step(false));
        let next = self.updated(&carried);
        self.line(format_args!("  scf.yield {} : {}\n  }}", next.name, x.ty));
        self.arrays.truncate(scope);
        Array { name, ..carried }
    }
}

/// The dimensions of the longer shape for each of the shorter one's, where the one at `split` has two.
fn groups(rank: usize, split: usize) -> String {
    let group = |at: usize| format!("[{}]", list(at + usize::from(at > split)..=at + usize::from(at >= split)));
    format!("[{}]", list((0..rank).map(group)))
}
