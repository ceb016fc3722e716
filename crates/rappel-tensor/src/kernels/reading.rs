//! From a structured op to a nest.

use rappel_core::prelude::*;
use rappel_dialects::build::INTEGER_OPS;
use rappel_dialects::linalg::{self, IteratorType, Structured, element_of};
use rappel_dialects::{affine, arith, math, tensor};
use rappel_passes::Rewriter;

use super::form::{Form, each};
use super::nest::{Accumulator, Id, Kind, Loop, MOST_LOOPS, Nest, Node, inner_type, is_plain_number};
use super::symbols::SymbolTable;
use super::view::View;

/// Bodies are short, and this keeps the work on each small.
const MOST_NODES: usize = 256;
const MOST_OPERANDS: usize = 64;
/// The products for this power of an `f32` stay within the range of an `f64`.
const HIGHEST_POWER: i64 = 6;

/// The [length](Form::length) past which an index is worked out op by op, and the same for the factors of a product.
const LONGEST_INDEX: usize = 64;
const LONGEST_PRODUCT: usize = 16;

pub enum Obstacle {
    /// Why the op stays plain loops.
    Refusal(&'static str),
    /// The op can be read once this tensor is dense.
    Layout(Value),
}

impl Obstacle {
    /// Why the op stays plain loops, if nothing is done about it.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Refusal(why) => why,
            Self::Layout(_) => "its indices are too tangled",
        }
    }
}

type Outcome<T> = std::result::Result<T, Obstacle>;

/// An op as a nest that has no stores yet.
pub struct Reading {
    pub nest: Nest,
    pub outputs: Vec<Output>,
}

pub struct Output {
    pub element: Id,
    /// The loops of each of its dimensions.
    pub dimensions: Vec<Vec<usize>>,
}

/// Whether this is a ranked tensor or memref with elements, and of a kind that kernels take.
fn is_suitable(ctx: &Context, ty: Type) -> bool {
    let is_modest = |shape: &[i64]| {
        let known = shape.iter().filter(|&&size| size != DYNAMIC).map(|&size| Form::from(size));
        shape.len() <= MOST_LOOPS && Form::are_sizes(&Vec::from_iter(known))
    };
    (ty.is_tensor(ctx) || ty.is_memref(ctx))
        && ty.shape(ctx).is_some_and(is_modest)
        && is_plain_number(element_of(ctx, ty))
}

pub fn is_suitable_tensor(ctx: &Context, ty: Type) -> bool {
    ty.is_tensor(ctx) && is_suitable(ctx, ty)
}

/// The tensors and memrefs that the op reads, if it could become a kernel.
pub fn sources(op: OpRef, structured: &Structured) -> std::result::Result<Values, &'static str> {
    let (ctx, is_scalar) = (op.ctx, |value| is_plain_number(op.body.ty(value)));
    let picked = op.children().filter_map(OpRef::get::<tensor::Extract>).map(|extract| extract.source);
    let sources: Values =
        structured.operands.iter().copied().chain(picked).filter(|&value| !is_scalar(value)).collect();
    let is_within = |&value: &Value| op.body.defining_block(value) == op.body.entry(structured.body);
    if sources.len() > MOST_OPERANDS || structured.iterators.len() > MOST_LOOPS {
        Err("it has too many operands or loops")
    } else if !sources.iter().all(|&value| is_suitable(ctx, op.body.ty(value))) || sources.iter().any(is_within) {
        Err("an operand is empty, or its elements are not plain numbers of up to 64 bits")
    } else if structured.check_sizes(ctx, op.body, &structured.static_sizes(ctx, op.body)).is_err() {
        Err("its operands' sizes do not match")
    } else {
        Ok(sources)
    }
}

pub struct Reader<'r, 'a> {
    pub rw: &'r Rewriter<'a>,
    pub symbols: &'r mut SymbolTable,
    /// Has each of the op's [`sources`].
    pub views: &'r HashMap<Value, View>,
    pub is_strict: bool,
}

/// A reading under way.
struct Walk<'w, 'r, 'a> {
    reader: &'w mut Reader<'r, 'a>,
    nest: Nest,
    /// The loops that stand for each of the op's.
    digits: Vec<Vec<usize>>,
    ids: HashMap<Value, Id>,
}

impl Reader<'_, '_> {
    /// Where operands differ in how they spell a dynamic size, one that `leads` is true of has the say.
    pub fn read(&mut self, op: OpRef, structured: &Structured, leads: &dyn Fn(&View) -> bool) -> Outcome<Reading> {
        let (nest, digits) = self.loops(structured, leads)?;
        let mut walk = Walk { reader: self, nest, digits, ids: default() };
        let dimensions = walk.operands(structured)?;
        let mut elements = walk.body(op)?;
        let mut nest = walk.nest;
        for (of, element) in elements.iter_mut().enumerate().take(nest.accumulators.len()) {
            nest.accumulators[of].next = *element;
            *element = nest.add(Node::leaf(Kind::Total(of), nest.nodes[*element].ty));
        }
        let outputs = elements.into_iter().zip(dimensions).map(|(element, dimensions)| Output { element, dimensions });
        Ok(Reading { nest, outputs: outputs.collect() })
    }

    /// A loop of the op becomes several where it runs along a dimension that has several.
    fn loops(&mut self, op: &Structured, leads: &dyn Fn(&View) -> bool) -> Outcome<(Nest, Vec<Vec<usize>>)> {
        let mut best: Vec<Option<([bool; 3], Vec<Form>)>> = vec![None; op.iterators.len()];
        for (of, position, dimension) in op.plain_dimensions(self.rw.ctx) {
            let view = &self.views[&op.operands[position]];
            let sizes = view.sizes_within(dimension);
            let merit = [sizes.len() > 1, sizes.iter().all(Form::is_static), leads(view)];
            if best[of].as_ref().is_none_or(|(earlier, _)| merit > *earlier) {
                best[of] = Some((merit, sizes));
            }
        }
        let (mut nest, mut digits) = (Nest::default(), Vec::new());
        for (best, &kind) in best.into_iter().zip(&op.iterators) {
            let (_, sizes) = best.ok_or(Obstacle::Refusal("a loop has no size"))?;
            digits.push((nest.loops.len()..).take(sizes.len()).collect());
            nest.loops
                .extend(sizes.into_iter().map(|size| Loop { size, is_reduction: kind == IteratorType::Reduction }));
        }
        if nest.loops.len() > MOST_LOOPS || !Form::are_sizes(nest.sizes(nest.all_loops())) {
            Err(Obstacle::Refusal("it has too many loops or turns"))
        } else {
            Ok((nest, digits))
        }
    }
}

impl Walk<'_, '_, '_> {
    /// Gives the body's arguments their nodes, and in a reduction each output its accumulator. Gives the loops of each
    /// dimension of each output.
    fn operands(&mut self, op: &Structured) -> Outcome<Vec<Vec<Vec<usize>>>> {
        let (rw, mut outputs) = (self.reader.rw, Vec::new());
        let counters: Vec<Id> = (0..op.iterators.len()).map(|of| self.counter(of)).collect();
        for (position, (&operand, &argument)) in op.operands.iter().zip(rw.body().region_arguments(op.body)).enumerate()
        {
            let is_output = position >= op.input_count;
            if is_output {
                outputs.push(self.dimensions_of(op, position)?);
            }
            let accumulates = is_output && self.nest.reductions() != 0;
            if !rw.is_used(argument) && !accumulates {
                continue;
            }
            let indices = op.map(rw.ctx, position).results.iter().map(|&index| self.expression(index, &counters, &[]));
            let indices = indices.collect::<Outcome<Vec<_>>>()?;
            let element = self.element(operand, &indices)?;
            let id = if accumulates { self.accumulator(element) } else { element };
            self.define(argument, id)?;
        }
        Ok(outputs)
    }

    /// Adds an accumulator, and gives what it holds so far.
    fn accumulator(&mut self, start: Id) -> Id {
        let carried = Node::leaf(Kind::Carried(self.nest.accumulators.len()), self.nest.nodes[start].ty);
        self.nest.accumulators.push(Accumulator { start, next: start, combiner: None });
        self.nest.add(carried)
    }

    /// Gives what the body yields.
    fn body(&mut self, op: OpRef) -> Outcome<Vec<Id>> {
        for inner in op.children() {
            if let Some(linalg::Yield { values }) = inner.get() {
                return values.iter().map(|&value| self.id(value)).collect();
            }
            let id = self.op(inner)?;
            self.define(inner.result(0), id)?;
        }
        Err(Obstacle::Refusal("its body yields nothing"))
    }

    fn define(&mut self, value: Value, id: Id) -> Outcome<()> {
        self.ids.insert(value, id);
        self.check_length()
    }

    fn check_length(&self) -> Outcome<()> {
        if self.nest.nodes.len() > MOST_NODES { Err(Obstacle::Refusal("its body is too long")) } else { Ok(()) }
    }

    /// The loops of each dimension of an output, which each parallel loop must run along once.
    fn dimensions_of(&self, op: &Structured, position: usize) -> Outcome<Vec<Vec<usize>>> {
        let (ctx, view) = (self.reader.rw.ctx, &self.reader.views[&op.operands[position]]);
        let own = |(index, old): (&Expr, &Vec<usize>)| match index.kind(ctx) {
            ExprKind::Dim(of) => Some(self.digits[of as usize].clone()),
            ExprKind::Constant(0) if old.is_empty() => Some(Vec::new()),
            _ => None,
        };
        let dimensions: Option<Vec<_>> = op.map(ctx, position).results.iter().zip(&view.dimensions).map(own).collect();
        let is_each_once = |dimensions: &Vec<Vec<usize>>| {
            let mut loops = dimensions.concat();
            loops.sort_unstable();
            loops.into_iter().eq(each(self.nest.parallels()))
        };
        dimensions
            .filter(is_each_once)
            .ok_or(Obstacle::Refusal("its parallel loops do not each run along every output once"))
    }

    fn index(&mut self, form: Form) -> Id {
        self.nest.add(Node::leaf(Kind::Index(form), Type::I64))
    }

    fn form(&self, id: Id) -> Option<&Form> {
        if let Kind::Index(form) = &self.nest.nodes[id].kind { Some(form) } else { None }
    }

    fn counter(&mut self, of: usize) -> Id {
        self.index(self.nest.dense_index(&self.digits[of]))
    }

    fn id(&mut self, value: Value) -> Outcome<Id> {
        if let Some(&id) = self.ids.get(&value) {
            return Ok(id);
        }
        if !is_plain_number(self.reader.rw.ty(value)) {
            return Err(Obstacle::Refusal("its body uses more than plain numbers"));
        }
        self.check_length()?;
        Ok(self.nest.add(self.reader.symbols.scalar(self.reader.rw, value)))
    }

    /// An operation on two indices, as a form where it is linear.
    fn arithmetic(&mut self, op: IntOp, lhs: Id, rhs: Id) -> Option<Id> {
        let (a, b) = (self.form(lhs)?, self.form(rhs)?);
        let form = match op {
            IntOp::Add => a + b,
            IntOp::Sub => a - b,
            IntOp::Mul if (a.loops() == 0 || b.loops() == 0) && a.length() * b.length() <= LONGEST_PRODUCT => a * b,
            _ => return None,
        };
        (form.length() <= LONGEST_INDEX).then(|| self.index(form))
    }

    fn integer(&mut self, op: IntOp, lhs: Id, rhs: Id) -> Id {
        let node = Node::op(INTEGER_OPS[op as usize].1, Type::I64, &[lhs, rhs]);
        self.arithmetic(op, lhs, rhs).unwrap_or_else(|| self.nest.add(node))
    }

    fn expression(&mut self, expression: Expr, dims: &[Id], symbols: &[Id]) -> Outcome<Id> {
        self.check_length()?;
        let (operator, lhs, rhs) = match expression.kind(self.reader.rw.ctx) {
            ExprKind::Constant(number) => return Ok(self.index(number.into())),
            ExprKind::Dim(at) => return Ok(dims[at as usize]),
            ExprKind::Symbol(at) => {
                return symbols.get(at as usize).copied().ok_or(Obstacle::Refusal("a map has symbols"));
            }
            ExprKind::Binary(operator, lhs, rhs) => (operator, lhs, rhs),
        };
        let (lhs, rhs) = (self.expression(lhs, dims, symbols)?, self.expression(rhs, dims, symbols)?);
        Ok(match operator {
            AffineOperator::Add => self.integer(IntOp::Add, lhs, rhs),
            AffineOperator::Mul => self.integer(IntOp::Mul, lhs, rhs),
            _ if self.form(rhs).and_then(Form::known).is_none_or(|divisor| divisor < 1) => {
                return Err(Obstacle::Refusal("an index is divided by what may not be positive"));
            }
            AffineOperator::FloorDiv => self.integer(IntOp::FloorDivS, lhs, rhs),
            AffineOperator::CeilDiv => self.integer(IntOp::CeilDivS, lhs, rhs),
            AffineOperator::Mod => {
                let quotient = self.integer(IntOp::FloorDivS, lhs, rhs);
                let multiple = self.integer(IntOp::Mul, quotient, rhs);
                self.integer(IntOp::Sub, lhs, multiple)
            }
        })
    }

    /// An operand's element, or the operand itself if it is a scalar.
    fn element(&mut self, source: Value, indices: &[Id]) -> Outcome<Id> {
        let Some(view) = self.reader.views.get(&source) else { return self.id(source) };
        let (mut counters, mut shift) = (vec![Form::default(); view.nest.loops.len()], None);
        for (dimension, (own, &index)) in view.dimensions.iter().zip(indices).enumerate() {
            match (&own[..], self.form(index), &view.element().kind) {
                ([], ..) => {}
                (&[of], Some(form), _) => counters[of] = form.clone(),
                (&[of], None, Kind::Load(place)) => {
                    let stride = self.index(place.index.step(of));
                    let part = self.integer(IntOp::Mul, index, stride);
                    shift = Some(shift.map_or(part, |earlier| self.integer(IntOp::Add, earlier, part)));
                }
                (_, Some(form), _) => {
                    let digits = self.digits_of(form, &view.sizes_within(dimension)).ok_or(Obstacle::Layout(source))?;
                    own.iter().zip(digits).for_each(|(&of, digit)| counters[of] = Form::counter(digit));
                }
                _ => return Err(Obstacle::Layout(source)),
            }
        }
        let mut nodes = view.nest.over(Vec::new(), &counters).nodes;
        if let (Some(shift), Some(Node { kind: Kind::Load(place), ty, .. })) = (shift, nodes.last_mut()) {
            return Ok(self.nest.add(Node { kind: Kind::Gather(place.clone()), ty: *ty, operands: smallvec![shift] }));
        }
        Ok(self.nest.import(nodes).pop().expect("a view has an element"))
    }

    /// The loops that an index is made of, from the outermost, if it counts through a dimension of just these sizes.
    fn digits_of(&self, index: &Form, sizes: &[Form]) -> Option<Vec<usize>> {
        let digits = self.nest.dense_order(index)?;
        let has_sizes = digits.iter().map(|&of| &self.nest.loops[of].size).eq(sizes);
        (has_sizes && self.nest.dense_index(&digits) == *index).then_some(digits)
    }

    fn op(&mut self, op: OpRef) -> Outcome<Id> {
        let unknown = Obstacle::Refusal("its body has an op other than arithmetic on plain numbers");
        let &[ty] = op.result_types() else { return Err(unknown) };
        if !is_plain_number(ty) {
            return Err(unknown);
        } else if let Some(index) = op.get::<linalg::Index>() {
            return Ok(self.counter(index.dim as usize));
        } else if op.is::<arith::Constant>() || ty == Type::INDEX && op.constant_value().is_some() {
            return self.id(op.result(0));
        }
        let picked = op.get::<tensor::Extract>();
        let operands = picked.map_or(op.operands(), |extract| extract.indices);
        let operands = operands.iter().map(|&value| self.id(value)).collect::<Outcome<SmallVec<[Id; 3]>>>()?;
        if let Some(extract) = picked {
            return self.element(extract.source, &operands);
        } else if let Some(affine::Apply { map, .. }) = op.get() {
            let (dims, symbols) = operands.split_at(map.dims as usize);
            return self.expression(map.results[0], dims, symbols);
        }
        let integer = INTEGER_OPS.into_iter().find(|&(_, in_arith, in_index)| [in_arith, in_index].contains(&op.def()));
        let folded = integer.and_then(|(operation, ..)| self.arithmetic(operation, operands[0], operands[1]));
        if let Some(id) = folded.or_else(|| self.cast(op, &operands)).or_else(|| self.power(op, &operands)) {
            return Ok(id);
        }
        let def = integer.map_or(op.def(), |(_, in_arith, _)| in_arith);
        if !["arith", "math"].contains(&def.dialect()) || !def.traits.has(Trait::Elementwise) {
            return Err(unknown);
        }
        let props = if def == op.def() { op.props().to_vec() } else { OpState::new(def, Loc::UNKNOWN).props.to_vec() };
        let kind = Kind::Op { def, props, may_trap: !op.is_speculatable() };
        Ok(self.nest.add(Node { kind, ty: inner_type(ty), operands }))
    }

    /// A cast to or from `index`, which is an `i64` here.
    fn cast(&mut self, op: OpRef, operands: &[Id]) -> Option<Id> {
        let is_signed = op.is::<arith::IndexCast>();
        (is_signed || op.is::<arith::IndexCastUI>()).then_some(())?;
        let (from, to) = (self.nest.nodes[operands[0]].ty, inner_type(op.result_types()[0]));
        let def = match (from == Type::I64, is_signed) {
            _ if from == to => return Some(operands[0]),
            (true, _) => arith::TruncI::DEF,
            (false, true) => arith::ExtSI::DEF,
            (false, false) => arith::ExtUI::DEF,
        };
        Some(self.nest.add(Node::op(def, to, operands)))
    }

    /// A small whole power. It is rounded once, as `pow` does it, but with no call for each lane.
    fn power(&mut self, op: OpRef, operands: &[Id]) -> Option<Id> {
        let (&[base, exponent], &[ty @ (Type::F32 | Type::F64)]) = (operands, op.result_types()) else { return None };
        let Kind::Number(exponent) = self.nest.nodes[exponent].kind else { return None };
        let exponent = match op.is::<math::FPowI>() {
            true => exponent.as_int(op.ctx)?,
            false => exponent.as_f64(op.ctx).filter(|number| op.is::<math::PowF>() && number.fract() == 0.0)? as i64,
        };
        let mut add = |def, ty, operands: &[Id]| self.nest.add(Node::op(def, ty, operands));
        match exponent {
            _ if self.reader.is_strict => None,
            2 => Some(add(arith::MulF::DEF, ty, &[base, base])),
            3..=HIGHEST_POWER if ty == Type::F32 => {
                let wide = add(arith::ExtF::DEF, Type::F64, &[base]);
                let product = (1..exponent).fold(wide, |product, _| add(arith::MulF::DEF, Type::F64, &[product, wide]));
                Some(add(arith::TruncF::DEF, ty, &[product]))
            }
            _ => None,
        }
    }
}
