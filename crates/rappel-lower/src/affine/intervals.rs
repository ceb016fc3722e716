//! The numbers that an `index` may be, as far as the loops around it tell.
//!
//! They show where affine arithmetic cannot overflow. LLVM finds a tiled loop's trip count much sooner if it is told so.

use rappel_core::prelude::*;

use crate::Lowering;
use crate::driver::Identity;

/// Both ends are included.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Interval {
    pub least: i64,
    pub greatest: i64,
}

impl Interval {
    /// For an operation that never gives less for a greater operand, such as `min`.
    pub fn combine(self, other: Self, operation: fn(i64, i64) -> i64) -> Self {
        Self { least: operation(self.least, other.least), greatest: operation(self.greatest, other.greatest) }
    }
}

/// What is known within one body, by [identity](Lowering::identity).
#[derive(Default)]
pub(crate) struct Intervals(HashMap<Identity, Interval>);

impl Intervals {
    pub fn reset(&mut self) {
        self.0.clear();
        // Clearing a table takes as long as it is large.
        self.0.shrink_to(256);
    }
}

fn any_index(cx: &Lowering) -> Interval {
    let unused = 64u32.saturating_sub(cx.options.index_width);
    Interval { least: i64::MIN >> unused, greatest: i64::MAX >> unused }
}

/// `None` for a value that is no `index`, or where `index` has numbers that an interval cannot hold.
pub(crate) fn interval_of(cx: &Lowering, value: Value) -> Option<Interval> {
    if cx.ty(value) != Type::INDEX || cx.options.index_width > 64 || !cx.options.optimises {
        return None;
    }
    Some(match cx.known_int(value) {
        Some(number) => Interval { least: number, greatest: number },
        None => cx.intervals.0.get(&cx.identity(value)).copied().unwrap_or(any_index(cx)),
    })
}

/// The interval must hold wherever the value is defined.
pub(crate) fn note_interval(cx: &mut Lowering, value: Value, interval: Option<Interval>) {
    if let Some(interval) = interval {
        cx.intervals.0.insert(cx.identity(value), interval);
    }
}

/// Where the result lies, if it cannot overflow as a signed number.
pub(crate) fn exact_interval(cx: &Lowering, op: IntOp, lhs: Value, rhs: Value) -> Option<Interval> {
    let (lhs, rhs, any) = (interval_of(cx, lhs)?, interval_of(cx, rhs)?, any_index(cx));
    let (least, greatest) = match op {
        IntOp::Add => (lhs.least.checked_add(rhs.least)?, lhs.greatest.checked_add(rhs.greatest)?),
        IntOp::Sub => (lhs.least.checked_sub(rhs.greatest)?, lhs.greatest.checked_sub(rhs.least)?),
        IntOp::Mul => {
            let times = |factor: i64| Some([factor.checked_mul(rhs.least)?, factor.checked_mul(rhs.greatest)?]);
            let ([a, b], [c, d]) = (times(lhs.least)?, times(lhs.greatest)?);
            (a.min(b).min(c).min(d), a.max(b).max(c).max(d))
        }
        _ => return None,
    };
    (any.least <= least && greatest <= any.greatest).then_some(Interval { least, greatest })
}
