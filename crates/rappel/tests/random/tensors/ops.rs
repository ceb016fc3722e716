//! The ops that make, change and read tensors.

use super::writer::{Id, Kind, Writer, names};

/// A part of a tensor.
#[derive(Clone)]
struct Slice {
    offset: Id,
    stride: usize,
    kind: Kind,
    text: String,
}

impl Slice {
    fn places(&self, values: &[Vec<u64>]) -> impl Iterator<Item = usize> {
        (values[self.offset][0] as usize..).step_by(self.stride).take(self.kind.length())
    }
}

impl Writer {
    pub fn constant(&mut self, number: usize) -> Id {
        self.op(Kind::Number, format!("arith.constant {number} : index"), move |_| vec![number as u64])
    }

    /// A number that is less than `bound`.
    pub fn below(&mut self, bound: usize) -> Id {
        if self.rng.u8(..3) == 0 {
            let number = self.rng.usize(..bound);
            return self.constant(number);
        }
        let (any, limit) = (self.pick(Kind::Number), self.constant(bound));
        self.in_scope.pop();
        self.op(Kind::Number, format!("arith.remui %{any}, %{limit} : index"), move |v| vec![v[any][0] % bound as u64])
    }

    /// The name of an `i1`, and a number that is 1 if that is true.
    pub fn condition(&mut self) -> (Id, Id) {
        let (bit, name) = (self.below(2), self.label());
        self.line(format!("%{name} = arith.index_cast %{bit} : index to i1"));
        (name, bit)
    }

    pub fn make(&mut self, kind: Kind) -> Id {
        let length = kind.length();
        let numbers: Vec<u64> = (0..length).map(|_| self.rng.u64(..1000)).collect();
        if kind == Kind::Number {
            return self.constant(numbers[0] as usize);
        }
        let choice = self.rng.u8(..5);
        if kind.is_dynamic() && choice < 2 {
            let source = self.pick(Kind::of(length));
            return self.cast(source, kind);
        }
        let size = if kind.is_dynamic() { names(&[self.constant(length)]) } else { String::new() };
        match choice {
            0 => self.op(kind, format!("arith.constant dense<{numbers:?}> : {kind}"), move |_| numbers.clone()),
            1 => {
                let elements = self.pick_each(&vec![Kind::Number; length]);
                let text = format!("tensor.from_elements {} : {kind}", names(&elements));
                self.op(kind, text, move |v| elements.iter().map(|&id| v[id][0]).collect())
            }
            2 => {
                let (value, size) = (self.pick(Kind::Number), if size.is_empty() { size } else { format!("[{size}]") });
                self.op(kind, format!("tensor.splat %{value}{size} : {kind}"), move |v| vec![v[value][0]; length])
            }
            3 => {
                let (value, empty) = (self.pick(Kind::Number), self.label());
                self.line(format!("%{empty} = tensor.empty({size}) : {kind}"));
                let text = format!("linalg.fill ins(%{value} : index) outs(%{empty} : {kind}) -> {kind}");
                self.op(kind, text, move |v| vec![v[value][0]; length])
            }
            _ => {
                let start = self.pick(Kind::Number);
                let text = format!(
                    "tensor.generate {size} {{ ^at(%i: index): %e = arith.addi %i, %{start} : index tensor.yield %e : index }} : {kind}"
                );
                self.op(kind, text, move |v| (0..length as u64).map(|i| i.wrapping_add(v[start][0])).collect())
            }
        }
    }

    /// Writes one op on tensors that are in scope.
    pub fn compute(&mut self) {
        let kind = self.any_kind();
        let (source, length) = (self.pick(kind), kind.length());
        match self.rng.u8(..19) {
            0..=2 => _ = self.insert(source),
            3 => {
                let at = self.below(length);
                let text = format!("tensor.extract %{source}[%{at}] : {kind}");
                self.op(Kind::Number, text, move |v| vec![v[source][v[at][0] as usize]]);
            }
            4 => self.show(source),
            5 => {
                let slice = self.slice_of(length);
                self.extract_slice(source, &slice);
            }
            6 => {
                let slice = self.slice_of(length);
                let part = self.pick(slice.kind);
                self.insert_slice(part, source, &slice);
            }
            7 | 8 => self.put_back(source),
            9 => _ = self.cast(source, Kind::Tensor { length, is_dynamic: !kind.is_dynamic() }),
            10 => {
                let (other, (name, bit)) = (self.pick(kind), self.condition());
                let text = format!("arith.select %{name}, %{source}, %{other} : {kind}");
                self.op(kind, text, move |v| v[if v[bit][0] == 1 { source } else { other }].clone());
            }
            11 => {
                let other = self.pick(kind);
                let sum =
                    move |v: &[Vec<u64>]| v[source].iter().zip(&v[other]).map(|(a, b)| a.wrapping_add(*b)).collect();
                self.op(kind, format!("arith.addi %{source}, %{other} : {kind}"), sum);
            }
            12 | 13 => _ = self.generic(source),
            14 => self.transpose(),
            15 => self.widen(),
            _ => self.compute_rarely(),
        }
    }

    /// Prints a hash of all the elements.
    pub fn show(&mut self, source: Id) {
        if self.is_parallel {
            return;
        }
        let (kind, scope) = (self.kinds[source], self.in_scope.len());
        let [zero, one, length, factor] = [0, 1, kind.length(), 31].map(|number| self.constant(number));
        self.in_scope.truncate(scope);
        let text = format!(
            "scf.for %i = %{zero} to %{length} step %{one} iter_args(%h = %{zero}) -> index {{ \
             %e = tensor.extract %{source}[%i] : {kind} %m = arith.muli %h, %{factor} : index \
             %s = arith.addi %m, %e : index scf.yield %s : index }}"
        );
        let hash = self.op(Kind::Number, text, move |v| {
            vec![v[source].iter().fold(0u64, |h, &e| h.wrapping_mul(31).wrapping_add(e))]
        });
        self.line(format!("vector.print %{hash} : index"));
        self.step(move |machine| machine.prints.push(machine.values[hash][0]));
    }

    fn cast(&mut self, source: Id, kind: Kind) -> Id {
        self.op(kind, format!("tensor.cast %{source} : {} to {kind}", self.kinds[source]), move |v| v[source].clone())
    }

    fn insert(&mut self, dest: Id) -> Id {
        let kind = self.kinds[dest];
        let (value, at) = (self.make(Kind::Number), self.below(kind.length() - 1));
        let count = self.rng.usize(1..=2);
        let text = match count {
            1 => format!("tensor.insert %{value} into %{dest}[%{at}] : {kind}"),
            _ => {
                let pair = self.label();
                self.line(format!("%{pair} = vector.broadcast %{value} : index to vector<2xindex>"));
                format!("vector.transfer_write %{pair}, %{dest}[%{at}] : vector<2xindex>, {kind}")
            }
        };
        self.op(kind, text, move |v| {
            let mut elements = v[dest].clone();
            elements[v[at][0] as usize..][..count].fill(v[value][0]);
            elements
        })
    }

    fn slice_of(&mut self, whole: usize) -> Slice {
        let length = [whole / 2, whole / 2, whole / 4, whole][self.rng.usize(..4)].max(2);
        let stride = if length < whole && self.rng.u8(..4) == 0 { 2 } else { 1 };
        let (room, kind) = (whole - (length - 1) * stride, Kind::Tensor { length, is_dynamic: self.rng.u8(..6) == 0 });
        let (number, is_static) = (self.rng.usize(..room), self.rng.bool());
        let offset = if is_static { self.constant(number) } else { self.below(room) };
        let start = if is_static { number.to_string() } else { names(&[offset]) };
        let size = if kind.is_dynamic() { names(&[self.constant(length)]) } else { length.to_string() };
        Slice { offset, stride, kind, text: format!("[{start}] [{size}] [{stride}]") }
    }

    fn extract_slice(&mut self, source: Id, slice: &Slice) -> Id {
        let text = format!("tensor.extract_slice %{source}{} : {} to {}", slice.text, self.kinds[source], slice.kind);
        let slice = slice.clone();
        self.op(slice.kind, text, move |v| slice.places(v).map(|place| v[source][place]).collect())
    }

    fn insert_slice(&mut self, part: Id, dest: Id, slice: &Slice) -> Id {
        let (kind, slice) = (self.kinds[dest], slice.clone());
        let text = format!("tensor.insert_slice %{part} into %{dest}{} : {} into {kind}", slice.text, slice.kind);
        self.op(kind, text, move |v| {
            let mut elements = v[dest].clone();
            slice.places(v).zip(&v[part]).for_each(|(place, &element)| elements[place] = element);
            elements
        })
    }

    /// Takes a slice, changes it, and puts it back: most often where it was, with other ops in between.
    fn put_back(&mut self, whole: Id) {
        let slice = self.slice_of(self.kinds[whole].length());
        let mut part = self.extract_slice(whole, &slice);
        for _ in 0..self.rng.usize(..4) {
            match self.rng.u8(..5) {
                0 | 1 => part = self.insert(part),
                2 => part = self.generic(part),
                3 => self.compute(),
                _ if self.depth < 3 => {
                    self.control();
                    part = self.pick(slice.kind);
                }
                _ => {}
            }
        }
        let dest = if self.rng.u8(..5) == 0 { self.pick(self.kinds[whole]) } else { whole };
        self.insert_slice(part, dest, &slice);
    }

    fn generic(&mut self, output: Id) -> Id {
        let kind = self.kinds[output];
        let (input, last) = (self.pick(kind), kind.length() - 1);
        let (is_reversed, reads_output) = (self.rng.u8(..3) == 0, self.rng.bool());
        let (index, other) =
            (if is_reversed { format!("{last} - i") } else { "i".into() }, if reads_output { "out" } else { "in" });
        let text = format!(
            "linalg.generic {{indexing_maps = [affine_map<(i) -> ({index})>, affine_map<(i) -> (i)>], \
             iterator_types = [\"parallel\"]}} ins(%{input} : {kind}) outs(%{output} : {kind}) {{ \
             ^at(%in: index, %out: index): %s = arith.addi %in, %{other} : index linalg.yield %s : index }} -> {kind}"
        );
        self.op(kind, text, move |v| {
            let element = |i| v[input][if is_reversed { last - i } else { i }];
            (0..=last).map(|i| element(i).wrapping_add(if reads_output { v[output][i] } else { element(i) })).collect()
        })
    }

    /// Through views of two dimensions.
    fn transpose(&mut self) {
        let (kind, [rows, columns, turned]) = (Kind::of(8), [(); 3].map(|()| self.label()));
        let (source, dest) = (self.pick(kind), self.pick(kind));
        let (wide, tall) = ("tensor<2x4xindex>", "tensor<4x2xindex>");
        self.line(format!("%{rows} = tensor.expand_shape %{source} [[0, 1]] output_shape [2, 4] : {kind} into {wide}"));
        self.line(format!(
            "%{columns} = tensor.expand_shape %{dest} [[0, 1]] output_shape [4, 2] : {kind} into {tall}"
        ));
        self.line(format!(
            "%{turned} = linalg.transpose ins(%{rows} : {wide}) outs(%{columns} : {tall}) permutation = [1, 0]"
        ));
        let text = format!("tensor.collapse_shape %{turned} [[0, 1]] : {tall} into {kind}");
        self.op(kind, text, move |v| (0..8).map(|i| v[source][i % 2 * 4 + i / 2]).collect());
    }

    fn widen(&mut self) {
        let (half, kind) = (Kind::of(4), Kind::of(8));
        let (first, second, at) = (self.pick(half), self.pick(half), self.below(4));
        if self.rng.bool() {
            let text = format!("tensor.concat dim(0) %{first}, %{second} : ({half}, {half}) -> {kind}");
            self.op(kind, text, move |v| [&v[first][..], &v[second]].concat());
        } else {
            let text = format!(
                "tensor.pad %{first} low[1] high[3] {{ ^at(%i: index): %e = tensor.extract %{second}[%{at}] : {half} \
                 tensor.yield %e : index }} : {half} to {kind}"
            );
            self.op(kind, text, move |v| {
                let padding = [v[second][v[at][0] as usize]; 3];
                [&padding[..1], &v[first], &padding].concat()
            });
        }
    }
}
