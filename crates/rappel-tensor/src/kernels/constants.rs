//! Running a nest while compiling, when all that it reads is constant.

use rappel_core::integer::Simplified;
use rappel_core::prelude::*;
use rappel_dialects::build::INTEGER_OPS;
use rappel_dialects::{arith, math};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::form::{Form, each};
use super::nest::{Guard, Id, Kind, Nest, Node, Place, element_size};

/// A thread takes rows of at least this many bytes in all.
const BATCH: usize = 1 << 16;

type Arithmetic = fn(f64, f64) -> f64;

/// An `f64` has room for these to be rounded to `f32` afterwards, with the result of rounding once.
const ON_FLOATS: [(&OpDef, Arithmetic); 9] = [
    (arith::AddF::DEF, |a, b| a + b),
    (arith::SubF::DEF, |a, b| a - b),
    (arith::MulF::DEF, |a, b| a * b),
    (arith::DivF::DEF, |a, b| a / b),
    (arith::NegF::DEF, |a, _| -a),
    (arith::ExtF::DEF, |a, _| a),
    (arith::TruncF::DEF, |a, _| a),
    (math::AbsF::DEF, |a, _| a.abs()),
    (math::Sqrt::DEF, |a, _| a.sqrt()),
];

/// From the bits of one or two operands to those of the result.
type Operation = Box<dyn Fn(u64, u64) -> u64 + Sync>;

fn operation(ctx: &Context, nest: &Nest, node: &Node) -> Option<Operation> {
    let Kind::Op { def, ref props, .. } = node.kind else { return None };
    let (from, to) = (nest.nodes[node.operands[0]].ty, node.ty);
    let (unused, width) = (64 - from.bit_width(ctx)?, to.bit_width(ctx)?);
    let signed = move |bits: u64| (bits << unused) as i64 >> unused;
    let cut = move |number: i64| number as u64 & u64::MAX >> (64 - width);
    let rounds_to_nearest = def != arith::TruncF::DEF || props.iter().all(Option::is_none);
    Some(if let Some(&(_, function)) = ON_FLOATS.iter().find(|&&(own, _)| own == def && rounds_to_nearest) {
        let (read, write) = (float_reader(from)?, float_writer(to)?);
        Box::new(move |a, b| write(function(read(a), read(b))))
    } else if def == math::Rsqrt::DEF {
        let (read, write) = (float_reader(from)?, float_writer(to)?);
        Box::new(move |a, _| write(1.0 / read(write(read(a).sqrt()))))
    } else if def == arith::SIToFP::DEF && (unused > 0 || to == Type::F64) {
        let write = float_writer(to)?;
        Box::new(move |a, _| write(signed(a) as f64))
    } else if def == arith::ExtSI::DEF {
        Box::new(move |a, _| cut(signed(a)))
    } else if def == arith::ExtUI::DEF || def == arith::TruncI::DEF {
        Box::new(move |a, _| cut(a as i64))
    } else {
        let (op, ..) = INTEGER_OPS.into_iter().find(|&(_, in_arith, _)| in_arith == def)?;
        // What is undefined may be anything.
        Box::new(move |a, b| match op.simplify(Some(signed(a)), Some(signed(b)), width) {
            Some(Simplified::Number(number)) => cut(number),
            _ => 0,
        })
    })
}

fn float_reader(ty: Type) -> Option<fn(u64) -> f64> {
    Some(match ty {
        Type::F64 => f64::from_bits,
        Type::F32 => |bits| f32::from_bits(bits as u32).into(),
        Type::BF16 => |bits| f32::from_bits((bits as u32) << 16).into(),
        // In the place of an `f32`'s fields, those of an `f16` are right but for the exponent's bias.
        Type::F16 => |bits| {
            let special = if bits & 0x7c00 == 0x7c00 { 0x7f80_0000 } else { 0 };
            f64::from(f32::from_bits(((bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | special) as u32)) * 2f64.powi(112)
        },
        _ => return None,
    })
}

fn float_writer(ty: Type) -> Option<fn(f64) -> u64> {
    match ty {
        Type::F64 => Some(f64::to_bits),
        Type::F32 => Some(|number| (number as f32).to_bits().into()),
        _ => None,
    }
}

/// Whether a [`Table`] can be made of each node of the nest.
pub fn is_known(ctx: &Context, buffers: &Buffers, nest: &Nest) -> bool {
    let is_known = |node: &Node| match &node.kind {
        Kind::Number(_) | Kind::Index(_) => true,
        Kind::Load(place) | Kind::Padded(place, _) => {
            buffers[place.buffer].is_constant && node.guards().iter().all(|guard| guard.size.is_static())
        }
        _ => operation(ctx, nest, node).is_some(),
    };
    nest.sizes(nest.all_loops()).all(Form::is_static)
        && nest.nodes.iter().all(is_known)
        && nest.indices().all(Form::is_static)
}

/// The values of a [known](is_known) node, in row-major order.
pub struct Table {
    /// It has a loop for each dimension. Its one store has the node, and for an index that of the limit.
    nest: Nest,
    /// The elements are zero from where the limit's index is this.
    end: Option<i64>,
}

impl Table {
    /// It has a dimension for each loop of `order`, and is zero where `limit` fails, whose index must not fall.
    pub fn new(nest: &Nest, value: Id, order: &[usize], limit: Option<Guard>) -> Self {
        let (index, end) = limit.map(|limit| (limit.index, limit.size.constant())).unzip();
        let place = Place { index: index.unwrap_or_default(), ..default() };
        let mut nest = nest.clone().tabulating(value, place).reordered(order);
        nest.join_loops(0);
        Self { nest, end }
    }

    pub fn element(&self) -> Type {
        self.nest.nodes[self.nest.stores[0].value].ty
    }

    pub fn count(&self) -> i64 {
        self.nest.count(self.nest.all_loops()).constant()
    }

    /// Tells it from any other table of the same buffers.
    pub fn digest(&self, ctx: &Context) -> u128 {
        self.nest.digest(ctx, self.end)
    }

    pub fn bytes(&self, ctx: &Context, buffers: &Buffers) -> Vec<u8> {
        let (nest, size) = (&self.nest, element_size(self.element()) as usize);
        let program = Program {
            nodes: &nest.nodes,
            steps: nest.nodes.iter().map(|node| Step::of(ctx, buffers, nest, node)).collect(),
            limit: self.end.map(|end| (Line::of(nest, &nest.stores[0].place.index), end)),
            size,
        };
        let mut sizes: Vec<usize> = nest.sizes(nest.all_loops()).map(|size| size.constant() as usize).collect();
        // A table of no dimensions has one row of one element.
        let row_bytes = sizes.pop().unwrap_or(1) * size;
        let (mut bytes, rows) = (vec![0; self.count() as usize * size], BATCH.div_ceil(row_bytes));
        bytes.par_chunks_mut(rows * row_bytes).enumerate().for_each(|(batch, bytes)| {
            populate(bytes);
            let (mut counters, mut values) = (counters_of(batch * rows, &sizes), vec![0; nest.nodes.len()]);
            for row in bytes.chunks_mut(row_bytes) {
                program.fill(&counters, &mut values, row);
                advance(&mut counters, &sizes);
            }
        });
        bytes
    }
}

/// The counters of a point, given its place in row-major order.
fn counters_of(mut place: usize, sizes: &[usize]) -> Vec<usize> {
    let mut counters = vec![0; sizes.len()];
    for (counter, size) in counters.iter_mut().zip(sizes).rev() {
        (*counter, place) = (place % size, place / size);
    }
    counters
}

/// Goes on to the next point in row-major order.
fn advance(counters: &mut [usize], sizes: &[usize]) {
    for (counter, &size) in counters.iter_mut().zip(sizes).rev() {
        *counter += 1;
        if *counter < size {
            return;
        }
        *counter = 0;
    }
}

/// A form that has no symbol.
struct Line {
    start: i64,
    steps: Vec<i64>,
}

impl Line {
    fn of(nest: &Nest, form: &Form) -> Self {
        Self { start: form.constant(), steps: each(nest.all_loops()).map(|of| form.step(of).constant()).collect() }
    }

    /// Its first value in a row, and what each element adds.
    fn along(&self, counters: &[usize]) -> (i64, i64) {
        let parts = self.steps.iter().zip(counters).map(|(step, &counter)| step.wrapping_mul(counter as i64));
        (parts.fold(self.start, i64::wrapping_add), self.steps.last().copied().unwrap_or(0))
    }
}

struct Source<'a> {
    index: Line,
    bytes: &'a [u8],
    size: usize,
}

impl Source<'_> {
    /// An index outside the buffer is the program's fault, and may give anything.
    fn get(&self, index: i64) -> u64 {
        self.bytes.chunks_exact(self.size).nth(index as usize).map_or(0, bits_of)
    }

    fn copy<const SIZE: usize>(&self, counters: &[usize], row: &mut [u8]) {
        let (elements, (mut index, step)) = (self.bytes.as_chunks::<SIZE>().0, self.index.along(counters));
        for target in row.as_chunks_mut::<SIZE>().0 {
            *target = elements.get(index as usize).copied().unwrap_or([0; SIZE]);
            index = index.wrapping_add(step);
        }
    }
}

/// How a node's bits are worked out.
enum Step<'a> {
    Number(u64),
    Index(Line),
    Load(Source<'a>),
    Padded(Source<'a>, Vec<(Line, i64)>),
    Op(Operation),
}

impl<'a> Step<'a> {
    fn of(ctx: &Context, buffers: &'a Buffers, nest: &Nest, node: &Node) -> Self {
        let source = |place: &Place| Source {
            index: Line::of(nest, &place.index),
            bytes: &buffers[place.buffer].bytes,
            size: element_size(node.ty) as usize,
        };
        let bound = |guard: &Guard| (Line::of(nest, &guard.index), guard.size.constant());
        match &node.kind {
            Kind::Number(number) => {
                let mut bytes = Vec::new();
                number.append_bytes(ctx, &mut bytes);
                Self::Number(bits_of(&bytes))
            }
            Kind::Index(form) => Self::Index(Line::of(nest, form)),
            Kind::Load(place) => Self::Load(source(place)),
            Kind::Padded(place, guards) => Self::Padded(source(place), guards.iter().map(bound).collect()),
            _ => Self::Op(operation(ctx, nest, node).expect("the nest is known")),
        }
    }
}

fn bits_of(element: &[u8]) -> u64 {
    let mut bits = [0; 8];
    bits[..element.len()].copy_from_slice(element);
    u64::from_le_bytes(bits)
}

struct Program<'a> {
    nodes: &'a [Node],
    steps: Vec<Step<'a>>,
    /// An index that rises along a row, and the value that it must stay below.
    limit: Option<(Line, i64)>,
    size: usize,
}

impl Program<'_> {
    /// How many elements of a row are within the limit, unless all are.
    fn within_limit(&self, counters: &[usize]) -> Option<usize> {
        let (index, end) = self.limit.as_ref()?;
        match index.along(counters) {
            (start, _) if start >= *end => Some(0),
            (_, 0) => None,
            (start, step) => Some(((end - start) as usize).div_ceil(step as usize)),
        }
    }

    fn fill(&self, counters: &[usize], values: &mut [u64], row: &mut [u8]) {
        let whole = row.len() / self.size;
        let length = self.within_limit(counters).map_or(whole, |within| within.min(whole));
        let row = &mut row[..length * self.size];
        match (&self.steps[..], self.size) {
            ([Step::Load(source)], 4) => source.copy::<4>(counters, row),
            ([Step::Load(source)], 8) => source.copy::<8>(counters, row),
            _ => row.chunks_mut(self.size).zip(0..).for_each(|(target, at)| {
                target.copy_from_slice(&self.element(counters, at, values).to_le_bytes()[..self.size]);
            }),
        }
    }

    fn element(&self, counters: &[usize], at: i64, values: &mut [u64]) -> u64 {
        let value_of = |line: &Line| {
            let (start, step) = line.along(counters);
            start.wrapping_add(step.wrapping_mul(at))
        };
        for (id, (step, node)) in self.steps.iter().zip(self.nodes).enumerate() {
            let operand = |position: Option<&Id>| position.map_or(0, |&operand| values[operand]);
            let is_within = |(index, size): &(Line, i64)| (0..*size).contains(&value_of(index));
            values[id] = match step {
                Step::Number(bits) => *bits,
                Step::Index(line) => value_of(line) as u64,
                Step::Padded(_, guards) if !guards.iter().all(is_within) => operand(node.operands.first()),
                Step::Load(source) | Step::Padded(source, _) => source.get(value_of(&source.index)),
                Step::Op(operation) => operation(operand(node.operands.first()), operand(node.operands.last())),
            };
        }
        values[values.len() - 1]
    }
}
