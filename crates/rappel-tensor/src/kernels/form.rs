//! Sizes and indices as sums of products. A form is linear in the loops' counters, and what is known only at run time
//! enters it as symbols. Arithmetic wraps, as an `index` does.

use std::ops::{Add, Mul, Sub};

use rappel_core::prelude::*;

/// A number that stays the same while a kernel runs.
pub type Symbol = u32;

/// A set of loops, one bit for each.
pub type LoopSet = u32;

/// What a symbol is taken to be, where one schedule is weighed against another.
const USUAL: f64 = 128.0;

/// No element has more bytes.
const WIDEST_ELEMENT: i64 = 8;

/// Its terms are in order, and no two are alike.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct Form(Vec<Term>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
struct Term {
    counter: Option<u8>,
    symbols: SmallVec<[Symbol; 4]>,
    factor: i64,
}

impl From<i64> for Form {
    fn from(factor: i64) -> Self {
        Self::of([Term { counter: None, symbols: default(), factor }])
    }
}

impl Form {
    pub fn counter(of: usize) -> Self {
        Self(vec![Term { counter: Some(of as u8), symbols: default(), factor: 1 }])
    }

    pub fn symbol(symbol: Symbol) -> Self {
        Self(vec![Term { counter: None, symbols: smallvec![symbol], factor: 1 }])
    }

    fn of(terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms: Vec<Term> = terms.into_iter().collect();
        terms.sort_unstable();
        terms.dedup_by(|term, kept| {
            let is_alike = (term.counter, &term.symbols) == (kept.counter, &kept.symbols);
            kept.factor = kept.factor.wrapping_add(if is_alike { term.factor } else { 0 });
            is_alike
        });
        terms.retain(|term| term.factor != 0);
        Self(terms)
    }

    pub fn sum(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::of(parts.into_iter().flat_map(|part| part.0))
    }

    pub fn product<'f>(factors: impl IntoIterator<Item = &'f Self>) -> Self {
        factors.into_iter().fold(1.into(), |all, factor| &all * factor)
    }

    /// Whether these can be the sizes of loops. One that is known to be zero, or a count of bytes that overflows,
    /// is left to plain loops.
    pub fn are_sizes<'f>(sizes: impl IntoIterator<Item = &'f Self>) -> bool {
        let factor = |size: &Self| if let [term] = &size.0[..] { term.factor.max(0) } else { 0 };
        sizes.into_iter().try_fold(WIDEST_ELEMENT, |all, size| all.checked_mul(factor(size))).is_some_and(|all| all > 0)
    }

    /// With `step` more on each turn of a loop.
    pub fn advancing(&self, of: usize, step: &Self) -> Self {
        self + &(&Self::counter(of) * step)
    }

    /// The place in a row-major box, given each dimension's index and size.
    pub fn flat<'f>(dimensions: impl IntoIterator<Item = (Self, &'f Self)>) -> Self {
        dimensions.into_iter().fold(default(), |outer, (index, size)| &(&outer * size) + &index)
    }

    pub fn known(&self) -> Option<i64> {
        (self.loops() == 0 && self.is_static()).then(|| self.constant())
    }

    pub fn is(&self, number: i64) -> bool {
        self.known() == Some(number)
    }

    /// Whether it has no symbol.
    pub fn is_static(&self) -> bool {
        self.0.iter().all(|term| term.symbols.is_empty())
    }

    pub fn is_one_term(&self) -> bool {
        self.0.len() < 2
    }

    /// Grows with the work that each operation on it takes.
    pub fn length(&self) -> usize {
        self.0.iter().map(|term| 1 + term.symbols.len()).sum()
    }

    /// The term that has neither a counter nor a symbol.
    pub fn constant(&self) -> i64 {
        self.0.first().filter(|term| term.counter.is_none() && term.symbols.is_empty()).map_or(0, |term| term.factor)
    }

    pub fn loops(&self) -> LoopSet {
        self.0.iter().filter_map(|term| term.counter).fold(0, |set, counter| set | 1 << counter)
    }

    pub fn varies_with(&self, of: usize) -> bool {
        self.loops() & 1 << of != 0
    }

    /// What one turn of a loop adds to it.
    pub fn step(&self, of: usize) -> Self {
        let terms = self.0.iter().filter(|term| term.counter == Some(of as u8));
        Self(terms.map(|term| Term { counter: None, ..term.clone() }).collect())
    }

    /// Its value where the counters of these loops are zero.
    pub fn without(&self, loops: LoopSet) -> Self {
        Self(self.0.iter().filter(|term| term.counter.is_none_or(|of| loops & 1 << of == 0)).cloned().collect())
    }

    /// Its value where all counters are zero.
    pub fn start(&self) -> Self {
        self.without(self.loops())
    }

    /// With a form in the place of each counter.
    pub fn substitute(&self, counters: &[Self]) -> Self {
        let mut terms = Vec::with_capacity(self.0.len());
        for term in &self.0 {
            match term.counter {
                Some(of) => terms.extend(counters[of as usize].0.iter().map(|inner| inner.times(term, inner.counter))),
                None => terms.push(term.clone()),
            }
        }
        Self::of(terms)
    }

    pub fn rename_symbols(&mut self, rename: &mut impl FnMut(Symbol) -> Symbol) {
        for term in &mut self.0 {
            term.symbols.iter_mut().for_each(|symbol| *symbol = rename(*symbol));
            term.symbols.sort_unstable();
        }
        self.0.sort_unstable();
    }

    /// The exact quotient of two forms of one term.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let ([term], [divisor]) = (&self.0[..], &divisor.0[..]) else { return None };
        let mut symbols = term.symbols.clone();
        for symbol in &divisor.symbols {
            symbols.remove(symbols.iter().position(|other| other == symbol)?);
        }
        (term.factor.checked_rem(divisor.factor)? == 0)
            .then(|| Self(vec![Term { counter: term.counter, symbols, factor: term.factor / divisor.factor }]))
    }

    pub fn is_multiple_of(&self, number: i64) -> bool {
        self.0.iter().all(|term| term.factor % number == 0)
    }

    /// Its likely magnitude, if it has no counter.
    pub fn estimate(&self) -> f64 {
        self.0.iter().map(|term| term.factor as f64 * USUAL.powi(term.symbols.len() as i32)).sum::<f64>().abs()
    }

    /// Builds its value in the integer type `ty`.
    pub fn build<'a, B: Build<'a>>(
        &self,
        b: &mut B,
        ty: Type,
        counters: &[Value],
        symbol: &mut dyn FnMut(&mut B, Symbol) -> Result<Value>,
    ) -> Result<Value> {
        let mut sum = b.int(ty, 0);
        for term in &self.0 {
            let mut product = b.int(ty, term.factor);
            for &factor in &term.symbols {
                product = symbol(b, factor).and_then(|factor| b.mul(factor, product))?;
            }
            if let Some(of) = term.counter {
                product = b.mul(counters[of as usize], product)?;
            }
            sum = b.add(product, sum)?;
        }
        Ok(sum)
    }
}

impl Term {
    fn times(&self, other: &Self, counter: Option<u8>) -> Self {
        let mut symbols: SmallVec<_> = self.symbols.iter().chain(&other.symbols).copied().collect();
        symbols.sort_unstable();
        Self { counter, symbols, factor: self.factor.wrapping_mul(other.factor) }
    }
}

impl Add for &Form {
    type Output = Form;

    fn add(self, other: Self) -> Form {
        Form::of(self.0.iter().chain(&other.0).cloned())
    }
}

impl Sub for &Form {
    type Output = Form;

    fn sub(self, other: Self) -> Form {
        let negated = other.0.iter().map(|term| Term { factor: term.factor.wrapping_neg(), ..term.clone() });
        Form::of(self.0.iter().cloned().chain(negated))
    }
}

/// At most one of the two may have counters.
impl Mul for &Form {
    type Output = Form;

    fn mul(self, other: Self) -> Form {
        debug_assert!(self.loops() == 0 || other.loops() == 0);
        Form::of(self.0.iter().flat_map(|a| other.0.iter().map(move |b| a.times(b, a.counter.or(b.counter)))))
    }
}

/// The loops of a set, in rising order.
pub fn each(loops: LoopSet) -> impl DoubleEndedIterator<Item = usize> + Clone {
    (0..(LoopSet::BITS - loops.leading_zeros()) as usize).filter(move |&of| loops & 1 << of != 0)
}

#[test]
fn splitting_a_loop_scales_its_step() {
    let (rows, width) = (Form::symbol(0), Form::from(12));
    let index = &Form::counter(0) * &rows;
    let split = index.substitute(&[Form::flat([(Form::counter(0), &rows), (Form::counter(1), &width)])]);
    assert_eq!(split.step(0), &rows * &width);
    assert_eq!(split.step(0).divided_by(&split.step(1)), Some(width));
    assert_eq!(split.step(1).divided_by(&split.step(0)), None);
    assert!((&split - &split).is(0));
}
