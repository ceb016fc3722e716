//! Random linalg ops: elementwise ones, contractions, convolutions, pooling and reductions.

use super::writer::{Array, Element, FRESH, Writer, list, volume};

/// Whole numbers up to this are exact in an `f32`, with room to spare.
const EXACT: f64 = 4e6;

/// An array, and the index of each of its dimensions.
type Operand = (Array, Vec<String>);

/// A number in an op's body.
#[derive(Clone)]
struct Scalar {
    name: String,
    element: Element,
    bound: f64,
}

/// What a dimension of the first operand is to a contraction.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Row,
    Batch,
    Sum,
    Window,
}

/// A named op's name, its first operand's roles, and the loops of its second operand and of its result. A digit is that
/// dimension's loop, `a` and `b` are the windows', and `n` is a new one.
const NAMED: [(&str, &[Role], &str, &str); 10] = {
    use Role::*;
    [
        ("matmul", &[Row, Sum], "1n", "0n"),
        ("matvec", &[Row, Sum], "1", "0"),
        ("vecmat", &[Sum], "0n", "n"),
        ("dot", &[Sum], "0", ""),
        ("batch_matmul", &[Batch, Row, Sum], "02n", "01n"),
        ("conv_1d_nwc_wcf", &[Row, Window, Sum], "a2n", "01n"),
        ("conv_2d_nchw_fchw", &[Row, Sum, Window, Window], "n1ab", "0n23"),
        ("conv_2d_nhwc_hwcf", &[Row, Window, Window, Sum], "ab3n", "012n"),
        ("depthwise_conv_2d_nhwc_hwc", &[Row, Window, Window, Batch], "ab3", "0123"),
        ("pooling_nchw_sum", &[Row, Row, Window, Window], "ab", "0123"),
    ]
};

fn counters(loops: &[usize]) -> Vec<String> {
    loops.iter().map(|of| format!("d{of}")).collect()
}

fn picked(sizes: &[usize], loops: &[usize]) -> Vec<usize> {
    loops.iter().map(|&of| sizes[of]).collect()
}

fn operands(all: &[Operand]) -> String {
    format!("{} : {}", list(all.iter().map(|one| &one.0.name)), list(all.iter().map(|one| &one.0.ty)))
}

impl Writer {
    /// Writes the start of an op up to its attributes, and gives its results.
    fn start(&mut self, outputs: &[Operand], op: &str) -> Vec<Array> {
        let mut results: Vec<_> = outputs.iter().map(|output| output.0.clone()).collect();
        if self.on_memrefs {
            self.line(op);
        } else {
            results.iter_mut().for_each(|result| result.name = self.name());
            self.line(format_args!("{} = {op}", list(results.iter().map(|result| &result.name))));
        }
        results
    }

    fn arrow(&self, results: &[Array]) -> String {
        if self.on_memrefs { String::new() } else { format!(" -> ({})", list(results.iter().map(|array| &array.ty))) }
    }

    /// A `linalg.generic`, whose reductions are the loops that the outputs lack. Half of them have their loops shuffled.
    fn generic(
        &mut self,
        loops: usize,
        inputs: &[Operand],
        outputs: &[Operand],
        body: impl FnOnce(&mut Self, &[Scalar], &[usize]) -> Vec<Scalar>,
    ) -> Vec<Array> {
        let (order, all) = (self.permutation(loops), || inputs.iter().chain(outputs));
        let maps = list(all().map(|one| format!("affine_map<({}) -> ({})>", list(counters(&order)), list(&one.1))));
        let kind = |of: &String| if outputs[0].1.contains(of) { "\"parallel\"" } else { "\"reduction\"" };
        let kinds = list(counters(&order).iter().map(kind));
        let mut results = self.start(
            outputs,
            &format!(
                "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} ins({}) outs({}) {{",
                operands(inputs),
                operands(outputs)
            ),
        );
        let elements: Vec<_> =
            all().map(|(array, _)| Scalar { name: self.name(), element: array.element, bound: array.bound }).collect();
        self.line(format_args!(
            "^bb0({}):",
            list(elements.iter().map(|x| format!("{}: {}", x.name, x.element.name())))
        ));
        let values = body(self, &elements, &order);
        let (names, types) = (list(values.iter().map(|x| &x.name)), list(values.iter().map(|x| x.element.name())));
        self.line(format_args!("  linalg.yield {names} : {types}\n  }}{}", self.arrow(&results)));
        results.iter_mut().zip(values).for_each(|(result, value)| result.bound = value.bound);
        results
    }

    fn apply(&mut self, op: &str, arguments: &[&Scalar], bound: f64) -> Scalar {
        let (element, names) = (arguments[0].element, list(arguments.iter().map(|x| &x.name)));
        // Integers wrap, which is exact in any order.
        let bound = if element.is_float() || bound < 127.0 { bound } else { f64::INFINITY };
        Scalar { name: self.value(format_args!("{op} {names} : {}", element.name())), element, bound }
    }

    fn scalar(&mut self, element: Element, number: i32) -> Scalar {
        Scalar { name: self.number(element, number), element, bound: f64::from(number).abs() }
    }

    /// What is left of a number that may be larger than `most`, when it is divided by 7.
    fn tamed(&mut self, x: &Scalar, most: f64) -> Scalar {
        if x.bound <= most || self.is_strict {
            return x.clone();
        }
        let whole = self.converted(x, x.element.pick(Element::I32, x.element));
        let seven = self.scalar(whole.element, 7);
        let rest = self.apply("arith.remsi", &[&whole, &seven], 6.0);
        self.converted(&rest, x.element)
    }

    /// A float must fit the integer that it becomes.
    fn converted(&mut self, x: &Scalar, to: Element) -> Scalar {
        use Element::*;
        let op = match (x.element, to) {
            (from, to) if from == to => return x.clone(),
            (F32, F64) => "extf",
            (F64, F32) => "truncf",
            (I8, I32) => "extsi",
            (I32, I8) => "trunci",
            (F32 | F64, _) => "fptosi",
            _ => "sitofp",
        };
        let name = self.value(format_args!("arith.{op} {} : {} to {}", x.name, x.element.name(), to.name()));
        Scalar { name, element: to, bound: x.bound }
    }

    fn add(&mut self, a: &Scalar, b: &Scalar) -> Scalar {
        self.apply(a.element.pick("arith.addf", "arith.addi"), &[a, b], a.bound + b.bound)
    }

    fn multiply(&mut self, a: &Scalar, b: &Scalar) -> Scalar {
        self.apply(a.element.pick("arith.mulf", "arith.muli"), &[a, b], a.bound * b.bound.max(1.0))
    }

    fn extreme(&mut self, a: &Scalar, b: &Scalar) -> Scalar {
        // `maxnumf` may give either zero.
        let floats = ["arith.maximumf", "arith.minimumf", "arith.maxnumf"];
        let float = self.choose(&floats[..if self.is_strict { 2 } else { 3 }]);
        let integer = self.choose(&["arith.maxsi", "arith.minsi"]);
        self.apply(a.element.pick(float, integer), &[a, b], a.bound.max(b.bound))
    }

    fn is_greater(&mut self, a: &Scalar, b: &Scalar) -> String {
        self.apply(a.element.pick("arith.cmpf ogt,", "arith.cmpi sgt,"), &[a, b], 0.0).name
    }

    fn select(&mut self, condition: &str, a: &Scalar, b: &Scalar) -> Scalar {
        self.apply(&format!("arith.select {condition},"), &[a, b], a.bound.max(b.bound))
    }

    /// The counter of the op's loop at this position.
    fn counter(&mut self, position: usize, size: usize) -> Scalar {
        let index = self.value(format_args!("linalg.index {position} : index"));
        let name = self.value(format_args!("arith.index_cast {index} : index to i32"));
        Scalar { name, element: Element::I32, bound: size as f64 }
    }

    fn combined(&mut self, a: &Scalar, b: &Scalar) -> Scalar {
        let (element, choice) = (a.element, self.rng.u8(..10));
        let most = if !element.is_float() {
            f64::INFINITY
        } else if choice < 3 {
            EXACT.sqrt()
        } else {
            EXACT / 2.0
        };
        let (a, b) = (&self.tamed(a, most), &self.tamed(b, most));
        match choice {
            0..3 => self.multiply(a, b),
            3 => self.apply(element.pick("arith.subf", "arith.subi"), &[a, b], a.bound + b.bound),
            4 => self.extreme(a, b),
            5 => {
                let (condition, other) = (self.is_greater(a, b), self.scalar(element, -1));
                self.select(&condition, a, &other)
            }
            6 if self.is_strict && element.is_float() => self.apply("arith.divf", &[a, b], 0.0),
            7 if self.is_strict && element.is_float() => {
                let function = self.choose(&["math.exp", "math.tanh", "math.erf", "math.absf"]);
                let curved = self.apply(function, &[b], 0.0);
                self.add(a, &curved)
            }
            _ => self.add(a, b),
        }
    }

    /// An earlier array that can be read along these loops, or else a new one that runs along some of them.
    fn partner(&mut self, element: Element, sizes: &[usize]) -> Operand {
        let along = |array: &Array| {
            let mut free: Vec<_> = (0..sizes.len()).collect();
            let index = |&size: &usize| match free.iter().position(|&of| sizes[of] == size) {
                Some(at) => Some(format!("d{}", free.remove(at))),
                None => (size == 1).then(|| "0".into()),
            };
            Some((array.clone(), array.shape.iter().map(index).collect::<Option<_>>()?))
        };
        let earlier: Vec<_> = self.arrays.iter().filter(|array| array.element == element).filter_map(along).collect();
        if !earlier.is_empty() && self.rng.bool() {
            return self.choose(&earlier);
        }
        let mut loops = self.permutation(sizes.len());
        loops.retain(|_| self.rng.bool());
        (self.fresh(element, &picked(sizes, &loops)), counters(&loops))
    }

    /// An output of this shape that is yet to be written, or else `x` itself.
    fn output(&mut self, element: Element, x: &Array) -> Operand {
        let order = self.permutation(x.shape.len());
        let is_in_place = element == x.element && order.is_sorted() && self.one_in(4);
        (if is_in_place { x.clone() } else { self.empty(element, &picked(&x.shape, &order)) }, counters(&order))
    }

    pub fn elementwise(&mut self, x: &Array) -> Vec<Array> {
        let mut inputs = vec![(x.clone(), counters(&Vec::from_iter(0..x.shape.len())))];
        inputs.extend((0..self.rng.usize(..3)).map(|_| self.partner(x.element, &x.shape)).collect::<Vec<_>>());
        // A float of any size may not become an integer.
        let elements = &Element::ALL[..if self.is_strict && x.element.is_float() { 2 } else { 4 }];
        let element = if self.one_in(8) { self.choose(elements) } else { x.element };
        let mut outputs = vec![self.output(element, x)];
        if self.one_in(8) {
            outputs.push(self.output(x.element, x));
        }
        self.generic(x.shape.len(), &inputs, &outputs, |w, elements, order| {
            let mut terms = elements[1..inputs.len()].to_vec();
            if terms.is_empty() || w.one_in(4) {
                let number = w.rng.i32(-2..3);
                terms.push(w.scalar(x.element, number));
            }
            if !order.is_empty() && w.one_in(8) {
                let position = w.rng.usize(..order.len());
                let counter = w.counter(position, x.shape[order[position]]);
                terms.push(w.converted(&counter, x.element));
            }
            let mut values = vec![elements[0].clone()];
            terms.iter().for_each(|term| values.insert(0, w.combined(&values[0].clone(), term)));
            if element != x.element {
                let small = w.tamed(&values[0], 100.0);
                values[0] = w.converted(&small, element);
            }
            values[..outputs.len()].into()
        })
    }

    /// Reads `x` backwards, along a diagonal, at a fixed place or with repeats, through a map or with `tensor.extract`.
    pub fn remapped(&mut self, x: &Array) -> Array {
        let (mut sizes, mut indices) = (Vec::new(), Vec::new());
        let is_gathered = !self.on_memrefs && self.rng.bool();
        for &size in &x.shape {
            let (of, last) = (sizes.len(), size.saturating_sub(1));
            let (length, index) = match self.rng.u8(..10) {
                _ if size == 0 => (Some(0), format!("d{of}")),
                0 => (Some(size), format!("{last} - d{of}")),
                1 => (None, self.rng.usize(..size).to_string()),
                2 if sizes.last().is_some_and(|&earlier| earlier == size || is_gathered && earlier < size) => {
                    (None, format!("d{}", of - 1))
                }
                3 => (Some(2 * size), format!("d{of} floordiv 2")),
                4 if is_gathered => (Some(size + 3), format!("(d{of} * 5) mod {size}")),
                5 => (Some(size.div_ceil(2)), format!("d{of} * 2")),
                _ => (Some(size), format!("d{of}")),
            };
            sizes.extend(length);
            indices.push(index);
        }
        let loops = Vec::from_iter(0..sizes.len());
        let (other, output) = (self.partner(x.element, &sizes), (self.empty(x.element, &sizes), counters(&loops)));
        let inputs = [other, (x.clone(), indices.clone())];
        let results =
            self.generic(sizes.len(), &inputs[..if is_gathered { 1 } else { 2 }], &[output], |w, elements, order| {
                let mut element = elements[1].clone();
                if is_gathered {
                    let own =
                        list((0..order.len()).map(|position| w.value(format_args!("linalg.index {position} : index"))));
                    let apply =
                        |index| format!("affine.apply affine_map<({}) -> ({index})>({own})", list(counters(order)));
                    let place = list(indices.iter().map(|index| w.value(apply(index))));
                    (element.name, element.bound) =
                        (w.value(format_args!("tensor.extract {}[{place}] : {}", x.name, x.ty)), x.bound);
                }
                vec![if w.rng.bool() { element } else { w.combined(&element, &elements[0]) }]
            });
        results[0].clone()
    }

    /// `x` with some more added to it, as small whole numbers and in a tensor of `x`'s type.
    pub fn updated(&mut self, x: &Array) -> Array {
        let own = (x.clone(), counters(&Vec::from_iter(0..x.shape.len())));
        let inputs = [own.clone(), self.partner(x.element, &x.shape), self.partner(x.element, &x.shape)];
        let results = self.generic(x.shape.len(), &inputs, &[own], |w, elements, _| {
            let sum = elements[1..3].iter().fold(elements[0].clone(), |sum, term| w.combined(&sum, term));
            vec![w.tamed(&sum, 6.0)]
        });
        results[0].clone()
    }

    /// `x`, made smaller if it has floats beyond `most`.
    fn within(&mut self, x: &Array, most: f64) -> Array {
        if x.bound <= most || self.is_strict || !x.element.is_float() {
            return x.clone();
        }
        let own = counters(&Vec::from_iter(0..x.shape.len()));
        let (input, output) = ((x.clone(), own.clone()), (self.empty(x.element, &x.shape), own));
        self.generic(x.shape.len(), &[input], &[output], |w, elements, _| vec![w.tamed(&elements[0], 6.0)])[0].clone()
    }

    /// What a sum starts from.
    fn start_of_sum(&mut self, element: Element, shape: &[usize]) -> Array {
        let suits = |array: &&Array| array.element == element && array.shape == shape && array.bound < EXACT;
        match (self.rng.u8(..6), self.arrays.iter().rev().find(suits).cloned()) {
            (0 | 1, _) if self.on_memrefs => self.empty(element, shape),
            (0, _) => self.fresh(element, shape),
            (1, Some(earlier)) => earlier,
            _ => {
                let number = self.choose(&[0, 0, 0, -2]);
                let (value, empty) = (self.number(element, number), [(self.empty(element, shape), Vec::new())]);
                let arrow = self.arrow(&[empty[0].0.clone()]);
                let fill = format!("linalg.fill ins({value} : {}) outs({}){arrow}", element.name(), operands(&empty));
                Array { bound: 2.0, ..self.start(&empty, &fill).remove(0) }
            }
        }
    }

    /// A contraction, a convolution or a pooling.
    pub fn contraction(&mut self, x: &Array) -> Vec<Array> {
        let rank = x.shape.len();
        let named: Vec<_> = NAMED.into_iter().filter(|named| named.1.len() == rank && volume(&x.shape) > 0).collect();
        let named = (!named.is_empty() && self.one_in(3)).then(|| self.choose(&named));
        let has_windows = self.one_in(3) && volume(&x.shape) > 0;
        let kinds = [Role::Row, Role::Row, Role::Sum, Role::Sum, Role::Batch, Role::Window, Role::Window, Role::Window];
        let mut roles: Vec<_> = (0..rank).map(|_| self.choose(&kinds[..if has_windows { 8 } else { 5 }])).collect();
        if rank > 1 && !has_windows && !self.one_in(4) {
            let order = self.permutation(rank);
            (roles[order[0]], roles[order[rank - 1]]) = (Role::Row, Role::Sum);
        }
        let roles = named.map_or(roles, |named| named.1.into());

        let (mut sizes, mut indices) = (x.shape.clone(), counters(&Vec::from_iter(0..rank)));
        let (mut strides, mut dilations) = (Vec::new(), Vec::new());
        let room = if self.is_large { 20_000_000 } else { 400_000 };
        for of in (0..rank).filter(|&of| roles[of] == Role::Window) {
            let (stride, dilation) = (self.choose(&[1, 1, 2, 3]), self.choose(&[1, 1, 1, 2, 3]));
            let most = ((x.shape[of] - 1) / dilation + 1).min(room / volume(&sizes)).max(1);
            let window = self.choose(&[1, 2, 3, 3, 3, 5, 7]).min(most);
            indices[of] = format!("d{of} * {stride} + d{} * {dilation}", sizes.len());
            sizes[of] = (x.shape[of] - 1 - (window - 1) * dilation) / stride + 1;
            sizes.push(window);
            strides.push(stride);
            dilations.push(dilation);
        }
        let first_new = sizes.len();
        let is_pooling = named.map_or(first_new > rank && self.one_in(4), |named| named.0.starts_with("pooling"));
        let with_roles = |wanted: [Role; 2]| (0..rank).filter(|&of| wanted.contains(&roles[of])).collect::<Vec<_>>();
        let mut second = [with_roles([Role::Sum, Role::Batch]), (rank..first_new).collect()].concat();
        let mut kept: Vec<_> = (0..rank).filter(|&of| roles[of] != Role::Sum).collect();
        let columns = named.map_or(self.choose(&[0, 1, 1, 1, 1, 2]), |named| named.2.matches('n').count());
        for _ in (0..columns).filter(|_| !is_pooling) {
            let (work, largest) =
                (volume(&sizes).max(1), volume(&picked(&sizes, &kept)).max(volume(&picked(&sizes, &second))));
            let size = self.size((room / work).min(room / 30 / largest.max(1)));
            second.push(sizes.len());
            kept.push(sizes.len());
            sizes.push(size);
        }
        let [second, kept] = match named {
            None => [second, kept].map(|loops| picked(&loops, &self.permutation(loops.len()))),
            Some((.., second, kept)) => [second, kept].map(|letters| {
                let loop_of = |letter| match letter {
                    b'n' => first_new,
                    b'a' | b'b' => rank + usize::from(letter - b'a'),
                    digit => usize::from(digit - b'0'),
                };
                letters.bytes().map(loop_of).collect()
            }),
        };

        let terms = (0..sizes.len()).filter(|of| !kept.contains(of)).map(|of| sizes[of] as f64).product::<f64>();
        let (shape, most) = (picked(&sizes, &second), EXACT / terms.max(1.0));
        let suits = |array: &&Array| array.shape == shape && array.element == x.element && array.bound <= most / 6.0;
        let earlier = self.arrays.iter().rev().find(suits).cloned().filter(|_| self.rng.bool());
        let other = earlier.unwrap_or_else(|| self.fresh(x.element, &shape));
        let x = self.within(x, most / other.bound.max(FRESH));
        let element = if x.element == Element::I8 { Element::I32 } else { x.element };
        let output = [(self.start_of_sum(element, &picked(&sizes, &kept)), counters(&kept))];
        let bound = element.pick(output[0].0.bound + terms * x.bound * other.bound.max(1.0), f64::INFINITY);
        let mut inputs = [(x, indices), (other, counters(&second))];

        let results = if let Some((name, ..)) = named {
            let steps = |steps: &[usize]| format!("dense<[{}]> : tensor<{}xi64>", list(steps), steps.len());
            let windows = format!("{{strides = {}, dilations = {}}} ", steps(&strides), steps(&dilations));
            let (windows, arrow) = (if strides.is_empty() { "" } else { &windows }, self.arrow(&[output[0].0.clone()]));
            self.start(
                &output,
                &format!("linalg.{name} {windows}ins({}) outs({}){arrow}", operands(&inputs), operands(&output)),
            )
        } else {
            if !is_pooling && self.one_in(3) {
                inputs.reverse();
            }
            self.generic(sizes.len(), &inputs, &output, |w, elements, _| {
                let [a, b, sum] = [0, 1, 2].map(|at| w.converted(&elements[at], element));
                let term = if is_pooling { a } else { w.multiply(&a, &b) };
                let (first, second) = if w.rng.bool() { (&sum, &term) } else { (&term, &sum) };
                vec![if is_pooling && w.rng.bool() { w.extreme(first, second) } else { w.add(first, second) }]
            })
        };
        vec![Array { bound, ..results[0].clone() }]
    }

    /// A sum, a greatest or least element, two of these, or a greatest element with its position.
    pub fn reduction(&mut self, x: &Array) -> Vec<Array> {
        let (rank, kind) = (x.shape.len(), self.rng.u8(..6));
        let mut kept = self.permutation(rank);
        let Some(along) = kept.pop() else { return self.elementwise(x) };
        kept.retain(|_| !self.one_in(4));
        let terms = (0..rank).filter(|of| !kept.contains(of)).map(|of| x.shape[of] as f64).product::<f64>().max(1.0);
        let x = self.within(x, EXACT / terms);
        let (mut shape, mut indices) = (picked(&x.shape, &kept), counters(&kept));
        if self.one_in(4) {
            shape.push(1);
            indices.push("0".into());
        }
        let elements = [x.element, if kind == 0 { Element::I32 } else { x.element }];
        let outputs = elements[..if kind < 2 { 2 } else { 1 }].iter();
        let outputs: Vec<_> = outputs.map(|&element| (self.start_of_sum(element, &shape), indices.clone())).collect();
        let input = (x.clone(), counters(&Vec::from_iter(0..rank)));
        let mut results = self.generic(rank, &[input], &outputs, |w, elements, order| {
            let (term, earlier) = (&elements[0], &elements[1]);
            match kind {
                0 => {
                    let position = order.iter().position(|&of| of == along).unwrap();
                    let (counter, is_new) = (w.counter(position, x.shape[along]), w.is_greater(term, earlier));
                    vec![w.select(&is_new, term, earlier), w.select(&is_new, &counter, &elements[2])]
                }
                1 => vec![w.add(earlier, term), w.extreme(&elements[2], term)],
                2 => vec![w.extreme(term, earlier)],
                _ => vec![w.add(term, earlier)],
            }
        });
        results[0].bound = x.element.pick(outputs[0].0.bound + terms * x.bound, f64::INFINITY);
        results
    }
}
