//! Telling from their indices whether two accesses are to the same place.

use rappel_core::prelude::*;
use rappel_dialects::affine;

use super::{Path, Transfer};
use crate::Rewriter;

/// The most `affine.apply` ops that are looked through for one access.
const MOST_MAPS: usize = 16;

/// Accesses to one buffer whose indices differ only by constants. Two of them are to the same element or do not overlap.
pub(super) type Family = u32;

/// Numbers the families, and the parts of indices that are not sums, by what they are made of.
#[derive(Default)]
pub(super) struct Families {
    numbers: HashMap<Form, u32>,
    maps_left: usize,
}

type Form = SmallVec<[i64; 16]>;

/// An index: a constant, and multiples of terms. A term is a value's index, or the complement of a form's number.
#[derive(Default)]
struct Sum {
    constant: i64,
    terms: SmallVec<[(i64, i64); 4]>,
}

impl Sum {
    fn add(&mut self, term: i64, factor: i64) {
        match self.terms.binary_search_by_key(&term, |known| known.0) {
            Ok(index) => self.terms[index].1 = self.terms[index].1.wrapping_add(factor),
            Err(index) => self.terms.insert(index, (term, factor)),
        }
    }

    fn write_terms(&self, form: &mut Form) {
        let terms = self.terms.iter().filter(|term| term.1 != 0);
        form.push(terms.clone().count() as i64);
        form.extend(terms.flat_map(|&(term, factor)| [term, factor]));
    }
}

impl Families {
    fn number(&mut self, form: Form) -> u32 {
        let next = self.numbers.len() as u32;
        *self.numbers.entry(form).or_insert(next)
    }

    /// The family of an access, and the constants in its indices.
    pub fn place(&mut self, rw: &Rewriter, op: OpRef, Transfer { address, value, .. }: Transfer) -> (Family, Path) {
        let (buffer, inputs, map) = (address.buffer(op), address.inputs(op), address.map(op));
        let (mut form, mut constants): (Form, Path) =
            (smallvec![buffer.index() as i64, rw.ty(value).index() as i64], default());
        self.maps_left = MOST_MAPS;
        for index in 0..map.map_or(inputs.len(), |map| map.results.len()) {
            let mut sum = Sum::default();
            match map {
                Some(map) => self.add_expr(rw, &mut sum, map.results[index], inputs.split_at(map.dims as usize), 1),
                None => self.add_value(rw, &mut sum, inputs[index], 1),
            }
            sum.write_terms(&mut form);
            constants.push(sum.constant);
        }
        // Vectors at different indices may overlap, and so may elements under a layout.
        let is_dense = rw.ty(buffer).as_memref(rw.ctx).is_some_and(|memref| memref.layout.is_none());
        if !is_dense || (address.reach)(op) != Some(0) {
            form.extend(constants.drain(..));
        }
        (self.number(form), constants)
    }

    fn add_value(&mut self, rw: &Rewriter, sum: &mut Sum, value: Value, factor: i64) {
        if let Some(number) = rw.known_int(value) {
            sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor));
        } else if let Some(affine::Apply { map, inputs }) = rw.definition(value).filter(|_| self.maps_left > 0) {
            self.maps_left -= 1;
            self.add_expr(rw, sum, map.results[0], inputs.split_at(map.dims as usize), factor);
        } else {
            sum.add(value.index() as i64, factor);
        }
    }

    fn add_expr(&mut self, rw: &Rewriter, sum: &mut Sum, expr: Expr, inputs: (&[Value], &[Value]), factor: i64) {
        match expr.kind(rw.ctx) {
            ExprKind::Constant(number) => sum.constant = sum.constant.wrapping_add(number.wrapping_mul(factor)),
            ExprKind::Dim(position) => self.add_value(rw, sum, inputs.0[position as usize], factor),
            ExprKind::Symbol(position) => self.add_value(rw, sum, inputs.1[position as usize], factor),
            ExprKind::Binary(operator, lhs, rhs) => match (operator, rhs.as_constant(rw.ctx)) {
                (AffineOperator::Add, _) => {
                    [lhs, rhs].into_iter().for_each(|it| self.add_expr(rw, sum, it, inputs, factor))
                }
                (AffineOperator::Mul, Some(by)) => self.add_expr(rw, sum, lhs, inputs, factor.wrapping_mul(by)),
                _ => {
                    let mut form: Form = smallvec![!(operator as i64)];
                    for operand in [lhs, rhs] {
                        let mut inner = Sum::default();
                        self.add_expr(rw, &mut inner, operand, inputs, 1);
                        inner.write_terms(&mut form);
                        form.push(inner.constant);
                    }
                    sum.add(!i64::from(self.number(form)), factor);
                }
            },
        }
    }
}
