//! The rules for slopes. They take any [`Build`], so the patterns and the pass share them.

use rappel::dialects::arith;
use rappel::prelude::*;

use crate::dialect::MulAdd;

/// A value and its slope.
pub type Pair = [Value; 2];

pub fn sum<'a>(b: &mut impl Build<'a>, lhs: Pair, rhs: Pair) -> Result<Pair> {
    let value = b.emit(arith::AddF { lhs: lhs[0], rhs: rhs[0], ..default() })?;
    Ok([value, b.emit(arith::AddF { lhs: lhs[1], rhs: rhs[1], ..default() })?])
}

/// The product rule: (fg)' = f'g + fg'.
pub fn product<'a>(b: &mut impl Build<'a>, lhs: Pair, rhs: Pair, is_fused: bool) -> Result<Pair> {
    let value = b.emit(arith::MulF { lhs: lhs[0], rhs: rhs[0], ..default() })?;
    let addend = b.emit(arith::MulF { lhs: lhs[0], rhs: rhs[1], ..default() })?;
    if is_fused {
        return Ok([value, b.emit(MulAdd { lhs: lhs[1], rhs: rhs[0], addend })?]);
    }
    let term = b.emit(arith::MulF { lhs: lhs[1], rhs: rhs[0], ..default() })?;
    Ok([value, b.emit(arith::AddF { lhs: term, rhs: addend, ..default() })?])
}
