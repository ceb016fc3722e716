//! A function of linalg ops, and the caller that fills its arguments and prints a hash of each result and argument.

use std::fmt::Display;

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    F32,
    F64,
    I8,
    I32,
}

impl Element {
    pub const ALL: [Self; 4] = [Self::F32, Self::F64, Self::I8, Self::I32];

    pub fn name(self) -> &'static str {
        ["f32", "f64", "i8", "i32"][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn pick<T>(self, if_float: T, if_integer: T) -> T {
        if self.is_float() { if_float } else { if_integer }
    }
}

/// A tensor or a memref.
#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: String,
    pub element: Element,
    pub shape: Vec<usize>,
    /// For each dimension, whether the type hides its size.
    pub hidden: Vec<bool>,
    /// No element is greater in magnitude.
    pub bound: f64,
}

/// The greatest magnitude of a fresh element, but for an `i8`.
pub const FRESH: f64 = 3.0;

/// Memory that the caller allocates and fills.
struct Backing {
    element: Element,
    length: usize,
}

pub struct Writer {
    pub rng: Rng,
    /// Floats are any numbers. Otherwise they are whole, and so small that no order of a sum rounds.
    pub is_strict: bool,
    pub is_large: bool,
    pub on_memrefs: bool,
    /// Whether a memref that is written may lie where another does.
    pub may_overlap: bool,
    /// The arrays that are in scope.
    pub arrays: Vec<Array>,
    hiding: f64,
    names: usize,
    body: String,
    /// Each parameter's name and type. The caller's argument has the same name.
    parameters: Vec<(String, String)>,
    backings: Vec<Backing>,
    /// The caller's ops that make the arguments.
    setup: String,
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn volume(shape: &[usize]) -> usize {
    shape.iter().product()
}

fn spelled(number: usize, is_hidden: bool) -> String {
    if is_hidden { "?".into() } else { number.to_string() }
}

fn dimensions(shape: &[usize], hidden: &[bool], element: Element) -> String {
    shape.iter().zip(hidden).map(|(&size, &hidden)| spelled(size, hidden) + "x").collect::<String>() + element.name()
}

impl Writer {
    pub fn new(seed: u64, is_strict: bool, may_overlap: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let on_memrefs = rng.u8(..6) < if may_overlap { 3 } else { 1 };
        Self {
            is_strict,
            is_large: rng.u8(..8) == 0,
            on_memrefs,
            may_overlap,
            arrays: Vec::new(),
            hiding: [0.0, 0.0, 0.3, 1.0][rng.usize(..4)],
            names: 0,
            body: String::new(),
            parameters: Vec::new(),
            backings: Vec::new(),
            setup: String::new(),
            rng,
        }
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.rng.usize(..count) == 0
    }

    pub fn choose<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    /// The numbers below `count`, in order as often as not.
    pub fn permutation(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..count).collect();
        if self.rng.bool() {
            self.rng.shuffle(&mut order);
        }
        order
    }

    /// A size of at most `most`, which is often near a multiple of a vector's or a tile's.
    pub fn size(&mut self, most: usize) -> usize {
        let size = match self.rng.u8(..60) {
            0 => 0,
            1..30 if self.is_large => self.rng.usize(100..400),
            30..38 if self.is_large => self.rng.usize(400..=1500),
            1..5 => 1,
            5..20 => self.rng.usize(2..10),
            20..40 => self.choose(&[8, 12, 16, 24, 32, 48, 64]) + self.choose(&[0, 1, 1, 2]) - 1,
            _ => self.rng.usize(2..=70),
        };
        if size <= most { size } else { self.rng.usize(most.div_ceil(2).max(1)..=most.max(1)) }
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn line(&mut self, text: impl Display) {
        self.body += &format!("  {text}\n");
    }

    /// Writes an op, and gives the name of its result.
    pub fn value(&mut self, op: impl Display) -> String {
        let name = self.name();
        self.line(format_args!("{name} = {op}"));
        name
    }

    pub fn number(&mut self, element: Element, number: i32) -> String {
        self.value(format_args!("arith.constant {number}{} : {}", element.pick(".0", ""), element.name()))
    }

    /// An `index` that the compiler cannot know.
    pub fn unknown(&mut self, number: usize) -> String {
        let hides = |array: &Array| (0..array.shape.len()).find(|&at| array.hidden[at] && array.shape[at] == number);
        let source = self.arrays.iter().rev().find_map(|array| Some((array.clone(), hides(array)?)));
        if let Some((Array { name, ty, .. }, dimension)) = source.filter(|_| !self.on_memrefs && !self.one_in(4)) {
            let dimension = self.value(format_args!("arith.constant {dimension} : index"));
            return self.value(format_args!("tensor.dim {name}, {dimension} : {ty}"));
        }
        let name = self.name();
        self.setup += &format!("  {name} = arith.constant {number} : index\n");
        self.parameters.push((name.clone(), "index".into()));
        name
    }

    /// The number itself, or a value that holds it.
    pub fn mixed(&mut self, number: usize, is_hidden: bool) -> String {
        if is_hidden { self.unknown(number) } else { number.to_string() }
    }

    pub fn hides(&mut self) -> bool {
        self.rng.f64() < self.hiding
    }

    pub fn hidden(&mut self, rank: usize) -> Vec<bool> {
        (0..rank).map(|_| self.hides()).collect()
    }

    /// A tensor that is yet to be defined.
    pub fn tensor(&mut self, element: Element, shape: &[usize], hidden: Vec<bool>, bound: f64) -> Array {
        let ty = format!("tensor<{}>", dimensions(shape, &hidden, element));
        Array { name: self.name(), ty, element, shape: shape.into(), hidden, bound }
    }

    /// What an op can write into.
    pub fn empty(&mut self, element: Element, shape: &[usize]) -> Array {
        if self.on_memrefs {
            return self.memref(element, shape, true);
        }
        let hidden = self.hidden(shape.len());
        self.empty_tensor(element, shape, hidden)
    }

    pub fn empty_tensor(&mut self, element: Element, shape: &[usize], hidden: Vec<bool>) -> Array {
        let sizes = list(shape.iter().zip(&hidden).filter(|size| *size.1).map(|size| self.unknown(*size.0)));
        let empty = self.tensor(element, shape, hidden, 0.0);
        self.line(format_args!("{} = tensor.empty({sizes}) : {}", empty.name, empty.ty));
        empty
    }

    /// A new argument or constant.
    pub fn fresh(&mut self, element: Element, shape: &[usize]) -> Array {
        if self.on_memrefs {
            self.memref(element, shape, false)
        } else if (1..100_000).contains(&volume(shape)) && self.rng.bool() {
            self.constant(element, shape)
        } else {
            self.argument(element, shape)
        }
    }

    fn constant(&mut self, element: Element, shape: &[usize]) -> Array {
        let count = if self.one_in(8) { 1 } else { volume(shape) };
        let mut digits = String::new();
        for _ in 0..count {
            let whole = self.rng.i32(-3..=3);
            let float = f64::from(whole) + if self.is_strict { self.rng.f64() } else { 0.0 };
            let (bits, size) = match element {
                Element::F32 => ((float as f32).to_bits().into(), 4),
                Element::F64 => (float.to_bits(), 8),
                Element::I8 => (self.rng.u64(..), 1),
                Element::I32 => (whole as u64, 4),
            };
            digits += &format!("{:016X}", bits.swap_bytes())[..2 * size];
        }
        let constant = self.tensor(element, shape, vec![false; shape.len()], fresh_bound(element));
        self.line(format_args!("{} = arith.constant dense<\"0x{digits}\"> : {}", constant.name, constant.ty));
        constant
    }

    pub fn argument(&mut self, element: Element, shape: &[usize]) -> Array {
        let hidden = self.hidden(shape.len());
        let array = self.tensor(element, shape, hidden, fresh_bound(element));
        let (Array { name, ty, .. }, number, of) = (&array, self.backings.len(), element.name());
        let whole = dimensions(shape, &vec![false; shape.len()], element);
        let (sizes, strides) = (list(shape), list((1..=shape.len()).map(|next| volume(&shape[next..]))));
        let layout = format!("strided<[{strides}]>");
        self.setup += &format!(
            "  {name}.view = memref.reinterpret_cast %b{number} to offset: [0], sizes: [{sizes}], strides: [{strides}] \
             : memref<?x{of}> to memref<{whole}, {layout}>\n  \
             {name}.dense = memref.cast {name}.view : memref<{whole}, {layout}> to memref<{whole}>\n  \
             {name}.whole = bufferization.to_tensor {name}.dense restrict : memref<{whole}> to tensor<{whole}>\n  \
             {name} = tensor.cast {name}.whole : tensor<{whole}> to {ty}\n"
        );
        self.backings.push(Backing { element, length: volume(shape) });
        self.parameters.push((name.clone(), ty.clone()));
        array
    }

    /// A new argument with any layout, whose memory ends where its last element does.
    pub fn memref(&mut self, element: Element, shape: &[usize], is_written: bool) -> Array {
        let (is_dense, mut strides) = (self.rng.bool(), vec![0; shape.len()]);
        let order = if is_dense { (0..shape.len()).collect() } else { self.permutation(shape.len()) };
        let mut step = if is_dense { 1 } else { self.choose(&[1, 1, 2]) };
        for &dimension in order.iter().rev() {
            strides[dimension] = step;
            step = step * shape[dimension].max(1) + if is_dense { 0 } else { self.choose(&[0, 0, 1, 5]) };
        }
        let offset = if is_dense { 0 } else { self.choose(&[0, 1, 7, 100]) };
        let last = shape.iter().zip(&strides).map(|(size, stride)| size.saturating_sub(1) * stride).sum::<usize>();
        let length = offset + if volume(shape) == 0 { 0 } else { last + 1 };

        // A write that feeds later terms would take whole floats beyond their bounds.
        let may_share = self.may_overlap && (self.is_strict || !element.is_float()) && (is_written || self.one_in(3));
        let shared = self.backings.iter().rposition(|backing| backing.element == element);
        let number = shared.filter(|_| may_share && self.rng.bool()).unwrap_or_else(|| {
            self.backings.push(Backing { element, length });
            self.backings.len() - 1
        });
        self.backings[number].length = self.backings[number].length.max(length);

        let (name, hidden, of) = (self.name(), self.hidden(shape.len()), element.name());
        let shown = list(strides.clone().into_iter().map(|stride| spelled(stride, self.hides())));
        let layout = format!(", strided<[{shown}], offset: {}>", spelled(offset, self.hides()));
        let is_plain = is_dense && volume(shape) > 0;
        let ty = format!("memref<{}{}>", dimensions(shape, &hidden, element), if is_plain { "" } else { &layout });
        let (sizes, strides, whole) =
            (list(shape), list(strides), dimensions(shape, &vec![false; shape.len()], element));
        let whole = format!("memref<{whole}, strided<[{strides}], offset: {offset}>>");
        self.setup += &format!(
            "  {name}.view = memref.reinterpret_cast %b{number} to offset: [{offset}], sizes: [{sizes}], \
             strides: [{strides}] : memref<?x{of}> to {whole}\n  {name} = memref.cast {name}.view : {whole} to {ty}\n"
        );
        self.parameters.push((name.clone(), ty.clone()));
        Array { name, ty, element, shape: shape.into(), hidden, bound: fresh_bound(element) }
    }

    /// The function `@kernel{seed}`, and `@case{seed}`, which calls it.
    pub fn finish(mut self, seed: u64, results: &[Array]) -> String {
        let (names, types) =
            (list(results.iter().map(|array| &array.name)), list(results.iter().map(|array| &array.ty)));
        self.line(if results.is_empty() { "return".into() } else { format!("return {names} : {types}") });
        let parameters = list(self.parameters.iter().map(|(name, ty)| format!("{name}: {ty}")));
        let mut text = format!(
            "func.func @kernel{seed}({parameters}) -> ({types}) attributes {{no_inline}} {{\n{}}}\n\
             func.func @case{seed}() attributes {{no_inline}} {{\n",
            self.body
        );
        for (number, Backing { element, length }) in self.backings.iter().enumerate() {
            let of = element.name();
            text += &format!(
                "  %n{number} = arith.constant {length} : index\n  %s{number} = arith.constant {} : i64\n  \
                 %b{number} = call @filled_{of}(%n{number}, %s{number}) : (index, i64) -> memref<?x{of}>\n",
                self.rng.u32(..)
            );
        }
        let (arguments, inputs) =
            (list(self.parameters.iter().map(|p| &p.0)), list(self.parameters.iter().map(|p| &p.1)));
        let named = if results.is_empty() { String::new() } else { format!("%r:{} = ", results.len()) };
        text += &format!("{}  {named}call @kernel{seed}({arguments}) : ({inputs}) -> ({types})\n", self.setup);
        for (number, Array { ty, element, shape, hidden, .. }) in results.iter().enumerate() {
            let of = element.name();
            let flat = format!("tensor<{}x{of}>", spelled(volume(shape), hidden.contains(&true)));
            let flatten = match shape.len() {
                0 => format!("tensor.expand_shape %r#{number} [] output_shape [1] : {ty} into {flat}"),
                1 => format!("tensor.cast %r#{number} : {ty} to {flat}"),
                rank => format!("tensor.collapse_shape %r#{number} [[{}]] : {ty} into {flat}", list(0..rank)),
            };
            text += &format!(
                "  %f{number} = {flatten}\n  %g{number} = tensor.cast %f{number} : {flat} to tensor<?x{of}>\n  \
                 call @show_tensor_{of}(%g{number}) : (tensor<?x{of}>) -> ()\n"
            );
        }
        for (number, of) in self.backings.iter().map(|backing| backing.element.name()).enumerate() {
            text += &format!(
                "  call @show_memref_{of}(%b{number}) : (memref<?x{of}>) -> ()\n  \
                 memref.dealloc %b{number} : memref<?x{of}>\n"
            );
        }
        text + "  return\n}\n"
    }
}

fn fresh_bound(element: Element) -> f64 {
    if element == Element::I8 { 128.0 } else { FRESH }
}

/// The functions that fill and hash arrays of one element. They have no linalg.
pub fn helpers(element: Element, is_strict: bool) -> String {
    let (of, bits) = (element.name(), ["i32", "i64", "i8", "i32"][element as usize]);
    let from_random = match element {
        Element::I8 => "%x = arith.trunci %random : i64 to i8".into(),
        Element::I32 => "%x = arith.trunci %small : i64 to i32".into(),
        _ if !is_strict => format!("%x = arith.sitofp %small : i64 to {of}"),
        _ => format!(
            "%many = arith.sitofp %random : i64 to {of}
    %scale = arith.constant 1.1e-9 : {of}
    %x = arith.mulf %many, %scale : {of}"
        ),
    };
    // All NaNs count as one, and so do the zeros where a sum may be reordered.
    let zero = if is_strict { "-0.0" } else { "0.0" };
    let to_bits = match element.is_float() {
        false => format!("%bits = arith.bitcast %x : {of} to {of}"),
        true => format!(
            "%zero = arith.constant {zero} : {of}
    %for_nan = arith.constant 0.123 : {of}
    %is_nan = arith.cmpf uno, %x, %x : {of}
    %sum = arith.addf %x, %zero : {of}
    %plain = arith.select %is_nan, %for_nan, %sum : {of}
    %bits = arith.bitcast %plain : {of} to {bits}"
        ),
    };
    let widen = if bits == "i64" { "bitcast" } else { "extui" };
    let show = |(kind, read)| {
        format!(
            "func.func @show_{kind}_{of}(%array: {kind}<?x{of}>) attributes {{no_inline}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %length = {kind}.dim %array, %c0 : {kind}<?x{of}>
  %start = arith.index_cast %length : index to i64
  %hash = scf.for %i = %c0 to %length step %c1 iter_args(%earlier = %start) -> i64 {{
    %x = {kind}.{read} %array[%i] : {kind}<?x{of}>
    {to_bits}
    %wide = arith.{widen} %bits : {bits} to i64
    %next = func.call @mix(%earlier, %wide) : (i64, i64) -> i64
    scf.yield %next : i64
  }}
  vector.print %hash : i64
  return
}}
"
        )
    };
    format!(
        "func.func @filled_{of}(%length: index, %seed: i64) -> memref<?x{of}> attributes {{no_inline}} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %shift = arith.constant 32 : i64
  %modulus = arith.constant 4 : i64
  %array = memref.alloc(%length) : memref<?x{of}>
  %last = scf.for %i = %c0 to %length step %c1 iter_args(%state = %seed) -> i64 {{
    %next = func.call @mix(%state, %seed) : (i64, i64) -> i64
    %random = arith.shrsi %next, %shift : i64
    %small = arith.remsi %random, %modulus : i64
    {from_random}
    memref.store %x, %array[%i] : memref<?x{of}>
    scf.yield %next : i64
  }}
  return %array : memref<?x{of}>
}}
{}",
        [("tensor", "extract"), ("memref", "load")].map(show).concat()
    )
}
