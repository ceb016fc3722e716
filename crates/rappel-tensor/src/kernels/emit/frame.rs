//! The values that a nest's buffers and symbols have within one function.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_passes::Rewriter;

use super::code::{compare, offset, up_to, with};
use crate::kernels::Settings;
use crate::kernels::form::{Form, LoopSet, Symbol, each};
use crate::kernels::nest::Nest;

/// No pass of a sweep has more lanes.
const MOST_LANES: i64 = 128;

pub struct Frame {
    pub settings: Settings,
    /// Each buffer's.
    pointers: Vec<Value>,
    /// Each symbol's value.
    symbols: Vec<Value>,
}

/// Some loops, each with its size.
pub type Sizes = Vec<(usize, Value)>;

impl Frame {
    pub fn new(settings: Settings, pointers: &[Value], symbols: &[Value]) -> Self {
        Self { settings, pointers: pointers.into(), symbols: symbols.into() }
    }

    pub fn symbol(&self, symbol: Symbol) -> Value {
        self.symbols[symbol as usize]
    }

    /// A form that stands for a value.
    pub fn bind(&mut self, rw: &Rewriter, value: Value) -> Form {
        self.symbols.push(value);
        rw.known_int(value).map_or(Form::symbol(self.symbols.len() as Symbol - 1), Form::from)
    }

    /// Makes a pointer one of the buffers.
    pub fn adopt(&mut self, pointer: Value) -> usize {
        self.pointers.push(pointer);
        self.pointers.len() - 1
    }

    pub fn index(&self, rw: &mut Rewriter, form: &Form, counters: &[Value]) -> Result<Value> {
        form.build(rw, Type::I64, counters, &mut |_, symbol| Ok(self.symbol(symbol)))
    }

    /// Builds a form that has no counter.
    pub fn number(&self, rw: &mut Rewriter, form: &Form) -> Result<Value> {
        self.index(rw, form, &[])
    }

    /// The address of an element, whose index has no counter.
    pub fn address(&self, rw: &mut Rewriter, buffer: usize, index: &Form, ty: Type) -> Result<Value> {
        self.number(rw, index).and_then(|count| offset(rw, self.pointers[buffer], count, ty))
    }

    /// The range of the points of these loops, in row-major order.
    pub fn points(&self, rw: &mut Rewriter, nest: &Nest, loops: LoopSet) -> Result<[Value; 2]> {
        self.number(rw, &nest.count(loops)).map(|count| up_to(rw, count))
    }

    /// Whether each of these loops makes a turn.
    pub fn has_points(&self, rw: &mut Rewriter, nest: &Nest, loops: LoopSet) -> Result<Value> {
        let (zero, yes) = (rw.int(Type::I64, 0), rw.int(Type::I1, 1));
        nest.sizes(loops).try_fold(yes, |all, size| {
            let is_positive = self.number(rw, size).and_then(|size| compare(rw, CmpIPredicate::Slt, zero, size))?;
            rw.integer(IntOp::And, all, is_positive)
        })
    }

    pub fn sizes(&self, rw: &mut Rewriter, nest: &Nest, loops: LoopSet) -> Result<Sizes> {
        each(loops).map(|of| Ok((of, self.number(rw, &nest.loops[of].size)?))).collect()
    }

    /// Sets the counters of these loops in `corner`, given their point's place in row-major order.
    pub fn locate(&mut self, rw: &mut Rewriter, loops: &Sizes, mut place: Value, corner: &mut [Form]) -> Result<()> {
        for (position, &(of, size)) in loops.iter().enumerate().rev() {
            let mut counter = place;
            if position > 0 {
                place = rw.integer(IntOp::DivU, counter, size)?;
                counter = rw.mul(place, size).and_then(|passed| rw.sub(counter, passed))?;
            }
            corner[of] = self.bind(rw, counter);
        }
        Ok(())
    }

    /// The length of a range of a loop of this size that is cut at multiples of `unit`. It shows the power of two that
    /// divides it, so that a sweep needs no pass for the elements that are left over.
    pub fn length_of(&mut self, rw: &mut Rewriter, [start, end]: [Value; 2], size: &Form, unit: i64) -> Result<Form> {
        let mut factor = MOST_LANES;
        while unit % factor != 0 || !size.is_multiple_of(factor) {
            factor /= 2;
        }
        let count = rw.sub(end, start).and_then(|count| with(rw, IntOp::DivU, count, factor))?;
        Ok(&self.bind(rw, count) * &factor.into())
    }
}
