//! Running a nest while compiling, when all that it reads is constant.

use rappel_core::integer::Simplified;
use rappel_core::prelude::*;
use rappel_dialects::build::INTEGER_OPS;
use rappel_dialects::{arith, math};
use rayon::prelude::*;

use super::buffers::Buffer;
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
    Some(if let Some(&(_, function)) = ON_FLOATS.iter().find(|row| row.0 == def && rounds_to_nearest) {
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
        let op = INTEGER_OPS.iter().find(|row| row.1 == def)?.0;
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

/// Whether [`tabulate`] can work out each node of the nest.
pub fn is_known(ctx: &Context, buffers: &[Buffer], nest: &Nest) -> bool {
    let is_known = |node: &Node| match &node.kind {
        Kind::Number(_) | Kind::Index(_) => true,
        Kind::Load(place) | Kind::Padded(place, _) => {
            buffers[place.buffer].is_constant && node.guards().iter().all(|guard| guard.size.is_static())
        }
        _ => operation(ctx, nest, node).is_some(),
    };
    nest.loops.iter().all(|each| each.size.is_static())
        && nest.nodes.iter().all(is_known)
        && nest.indices().all(Form::is_static)
}

/// The bytes of a [known](is_known) node, with a dimension for each loop of `order`. They are zero where `limit` fails.
pub fn tabulate(
    ctx: &Context,
    buffers: &[Buffer],
    nest: &Nest,
    value: Id,
    order: &[usize],
    limit: Option<&Guard>,
) -> Vec<u8> {
    let mut nest = nest
        .clone()
        .tabulating(value, Place { buffer: 0, index: limit.map_or(default(), |limit| limit.index.clone()) });
    nest = nest.reordered(order);
    nest.join_loops(0);
    let sizes: Vec<usize> = nest.loops.iter().map(|each| each.size.constant() as usize).collect();
    let (length, size) =
        (sizes.last().copied().unwrap_or(1), element_size(nest.nodes[nest.stores[0].value].ty).unwrap_or(1) as usize);
    let line = |form: &Form| Line {
        start: form.constant(),
        steps: each(nest.all_loops()).map(|of| form.step(of).constant()).collect(),
    };
    let bound = |guard: &Guard| (line(&guard.index), guard.size.constant());
    let load = |place: &Place, ty| Source {
        index: line(&place.index),
        bytes: &buffers[place.buffer].bytes,
        size: element_size(ty).unwrap_or(1) as usize,
    };
    let step = |node: &Node| match &node.kind {
        Kind::Number(number) => Step::Index(Line {
            start: number.as_float_bits(ctx).map_or(number.as_int(ctx).unwrap_or(0), |bits| bits as i64),
            steps: default(),
        }),
        Kind::Index(form) => Step::Index(line(form)),
        Kind::Load(place) => Step::Load(load(place, node.ty)),
        Kind::Padded(place, guards) => Step::Padded(load(place, node.ty), guards.iter().map(bound).collect()),
        _ => Step::Op(operation(ctx, &nest, node).expect("the nest is known")),
    };
    let program = Program {
        nodes: &nest.nodes,
        steps: nest.nodes.iter().map(step).collect(),
        limit: limit.map(|limit| (line(&nest.stores[0].place.index), limit.size.constant())),
        size,
    };
    let (mut bytes, rows) = (vec![0; sizes.iter().product::<usize>() * size], BATCH.div_ceil(length * size));
    bytes.par_chunks_mut(rows * length * size).enumerate().for_each(|(batch, bytes)| {
        populate(bytes);
        let (mut counters, mut values) = (vec![0; sizes.len().saturating_sub(1)], vec![0; nest.nodes.len()]);
        let mut rest = batch * rows;
        for (counter, size) in counters.iter_mut().zip(&sizes).rev() {
            (*counter, rest) = (rest % size, rest / size);
        }
        for row in bytes.chunks_mut(length * size) {
            program.fill(&counters, &mut values, row);
            for (counter, &size) in counters.iter_mut().zip(&sizes).rev() {
                *counter = if *counter + 1 == size { 0 } else { *counter + 1 };
                if *counter > 0 {
                    break;
                }
            }
        }
    });
    bytes
}

/// A form that has no symbol.
struct Line {
    start: i64,
    steps: Vec<i64>,
}

impl Line {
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
        let (mut bits, element) = ([0; 8], self.bytes.chunks_exact(self.size).nth(index as usize));
        element.inspect(|element| bits[..self.size].copy_from_slice(element));
        u64::from_le_bytes(bits)
    }

    fn copy<const SIZE: usize>(&self, counters: &[usize], row: &mut [u8]) {
        let (elements, (mut index, step)) = (self.bytes.as_chunks::<SIZE>().0, self.index.along(counters));
        for target in row.as_chunks_mut::<SIZE>().0 {
            *target = elements.get(index as usize).copied().unwrap_or([0; SIZE]);
            index = index.wrapping_add(step);
        }
    }
}

enum Step<'a> {
    Index(Line),
    Load(Source<'a>),
    Padded(Source<'a>, Vec<(Line, i64)>),
    Op(Operation),
}

struct Program<'a> {
    nodes: &'a [Node],
    steps: Vec<Step<'a>>,
    /// An index that rises along a row, and the value that it must stay below.
    limit: Option<(Line, i64)>,
    size: usize,
}

impl Program<'_> {
    fn fill(&self, counters: &[usize], values: &mut [u64], row: &mut [u8]) {
        let within = self.limit.as_ref().map_or(usize::MAX, |(index, end)| {
            let (start, step) = index.along(counters);
            if start >= *end {
                0
            } else if step == 0 {
                usize::MAX
            } else {
                ((end - start) as usize).div_ceil(step as usize)
            }
        });
        let length = within.min(row.len() / self.size);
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
                Step::Index(line) if node.ty == Type::I1 => u64::from(line.start != 0),
                Step::Index(line) => value_of(line) as u64 & u64::MAX >> (64 - 8 * element_size(node.ty).unwrap_or(8)),
                Step::Padded(_, guards) if !guards.iter().all(is_within) => operand(node.operands.first()),
                Step::Load(source) | Step::Padded(source, _) => source.get(value_of(&source.index)),
                Step::Op(operation) => operation(operand(node.operands.first()), operand(node.operands.last())),
            };
        }
        values[values.len() - 1]
    }
}
