//! `bufferization.dealloc`: its folds, what is known of its aliases, and its lowering.

use std::ops::Range;

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::bufferization::Dealloc;
use rappel_dialects::memref;
use rappel_passes::{Folded, Rewriter};

use super::classes::{BORROWED, Classes, EXPOSED, FOREIGN, KEPT};
use super::{any_of, unless};
use crate::build::when;

/// With more memrefs than this to free, addresses are compared in loops, so that the code stays linear.
const MOST_UNROLLED: usize = 8;

/// Drops the memrefs whose condition is false, and the op once it has none.
pub fn fold_dealloc(rw: &mut Rewriter, op: Dealloc) -> Folded {
    let pairs = op.memrefs.iter().copied().zip(op.conditions.iter().copied());
    let (memrefs, conditions): (Vec<_>, Vec<_>) = pairs.filter(|pair| rw.known_int(pair.1) != Some(0)).unzip();
    if memrefs.is_empty() {
        let noes: Values = op.retained.iter().map(|_| rw.int(Type::I1, 0)).collect();
        return rw.replace(&noes);
    }
    (memrefs.len() < op.memrefs.len()).then(|| rw.refill(Dealloc { memrefs: &memrefs, conditions: &conditions, ..op }))
}

/// The operands of one op that may share buffers.
#[derive(Default)]
struct Group {
    memrefs: Values,
    conditions: Values,
    retained: Values,
    /// For each of `retained`, which result is its own.
    results: Vec<usize>,
}

/// Splits each op by classes of aliases, and settles those parts in which all memrefs are views of one.
pub fn simplify(rw: &mut Rewriter) -> Result<()> {
    let classes = Classes::of(rw);
    for op in rw.all::<Dealloc>() {
        let state = rw.body().state(op);
        let old: Dealloc = state.parts(rw.ctx).view();
        let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
        let mut place_of = |groups: &mut Vec<Group>, memref| {
            let is_open = classes.has(memref, BORROWED | FOREIGN | KEPT | EXPOSED);
            *places.entry((!is_open).then(|| classes.head(memref))).or_insert_with(|| {
                groups.push(default());
                groups.len() - 1
            })
        };
        for (&memref, &condition) in old.memrefs.iter().zip(old.conditions) {
            if rw.known_int(condition) != Some(0) {
                let place = place_of(&mut groups, memref);
                groups[place].memrefs.push(memref);
                groups[place].conditions.push(condition);
            }
        }
        for (result, &memref) in old.retained.iter().enumerate() {
            let place = place_of(&mut groups, memref);
            groups[place].retained.push(memref);
            groups[place].results.push(result);
        }
        let mut flags = vec![Value::default(); old.retained.len()];
        for group in groups {
            let settled = settle(rw.take(op), &classes, &group)?;
            group.results.into_iter().zip(settled).for_each(|(result, flag)| flags[result] = flag);
        }
        rw.take(op).replace(&flags);
    }
    Ok(())
}

fn settle(rw: &mut Rewriter, classes: &Classes, Group { memrefs, conditions, retained, .. }: &Group) -> Result<Values> {
    let is_one_buffer = memrefs
        .iter()
        .chain(retained)
        .all(|&memref| memrefs.first().is_none_or(|&first| classes.root(first) == classes.root(memref)));
    if !is_one_buffer {
        return rw.build(Dealloc { memrefs, conditions, retained }, &vec![Type::I1; retained.len()]);
    }
    let is_owned = any_of(rw, conditions.iter().copied())?;
    if retained.is_empty() {
        rw.effect(Dealloc { memrefs: &memrefs[..1], conditions: &[is_owned], retained })?;
    }
    Ok(smallvec![is_owned; retained.len()])
}

/// Replaces a `bufferization.dealloc` by comparisons of addresses, and a guarded `memref.dealloc` for each memref.
pub fn lower_dealloc(rw: &mut Rewriter, op: Op) -> Result<()> {
    let state = rw.take(op).body().state(op);
    let Dealloc { memrefs, conditions, retained } = state.parts(rw.ctx).view();
    let (mut flags, mut frees) = (Values::new(), Values::from_slice(conditions));
    if memrefs.len() + retained.len() > 1 {
        let (first, yes) = (retained.len(), rw.int(Type::I1, 1));
        let all = retained.iter().map(|&memref| (memref, yes)).chain(memrefs.iter().copied().zip(frees.clone()));
        // A `memref.view` is known by its buffer's address, and by its own, which a choice that gives it has too.
        let (mut entries, mut starts) = (Vec::new(), vec![0]);
        for (memref, flag) in all {
            let base = unshifted(rw, memref);
            entries.push((memref, flag));
            entries.extend((base != memref).then_some((base, flag)));
            starts.push(entries.len());
        }
        let table = Addresses::of(rw, entries.into_iter(), memrefs.len() > MOST_UNROLLED)?;
        let is_among = |rw: &mut Rewriter, operand: usize, others: Range<usize>| -> Result<Value> {
            let found: Values = (starts[operand]..starts[operand + 1])
                .map(|entry| table.is_among(rw, entry, starts[others.start]..starts[others.end]))
                .collect::<Result<_>>()?;
            any_of(rw, found)
        };
        for operand in 0..first {
            flags.push(is_among(rw, operand, first..first + memrefs.len())?);
        }
        for (operand, free) in (first..).zip(&mut frees) {
            let is_spoken_for = is_among(rw, operand, 0..operand)?;
            *free = unless(rw, *free, is_spoken_for)?;
        }
        table.stored.into_iter().flatten().try_for_each(|memref| rw.effect(memref::Dealloc { memref }))?;
    } else {
        flags.extend(retained.iter().map(|_| rw.int(Type::I1, 0)));
    }
    for (&memref, free) in memrefs.iter().zip(frees) {
        when(rw, free, &mut |rw| rw.effect(memref::Dealloc { memref }))?;
    }
    rw.replace(&flags);
    Ok(())
}

/// A memref of the same buffer that has that buffer's address, which a `memref.view` moves.
fn unshifted(rw: &Rewriter, memref: Value) -> Value {
    let source = |&view: &Value| rw.maker(view)?.viewed_by(view).filter(|&source| rw.ty(source).is_memref(rw.ctx));
    let views = std::iter::successors(Some(memref), source).take(limits::NESTING as usize);
    views.filter_map(|view| rw.definition::<memref::View>(view)).last().map_or(memref, |first| first.source)
}

/// Buffers' addresses, each with whether it counts.
struct Addresses {
    entries: Vec<[Value; 2]>,
    /// The same two columns in memory.
    stored: Option<[Value; 2]>,
}

impl Addresses {
    fn of(rw: &mut Rewriter, memrefs: impl Iterator<Item = (Value, Value)>, is_stored: bool) -> Result<Self> {
        let entry = |(source, flag)| Ok([rw.emit(memref::ExtractAlignedPointerAsIndex { source })?, flag]);
        let entries: Vec<_> = memrefs.map(entry).collect::<Result<_>>()?;
        let mut column = |which: usize, element| -> Result<Value> {
            let memref = rw.emit_as(memref::Alloc::default(), rw.ctx.memref_type(&[entries.len() as i64], element))?;
            for (row, entry) in (0..).zip(&entries) {
                let indices = &[rw.int(Type::INDEX, row)];
                rw.effect(memref::Store { value: entry[which], memref, indices, ..default() })?;
            }
            Ok(memref)
        };
        let stored = if is_stored { Some([column(0, Type::INDEX)?, column(1, Type::I1)?]) } else { None };
        Ok(Self { entries, stored })
    }

    /// Whether one of `others` that counts has the address of `entry`.
    fn is_among(&self, rw: &mut Rewriter, entry: usize, others: Range<usize>) -> Result<Value> {
        let (lhs, none) = (self.entries[entry][0], rw.int(Type::I1, 0));
        let step = |rw: &mut Rewriter, found, [rhs, counts]: [Value; 2]| {
            let is_equal = rw.emit(arith::CmpI { predicate: CmpIPredicate::Eq, lhs, rhs })?;
            rw.integer(IntOp::And, is_equal, counts).and_then(|matches| rw.integer(IntOp::Or, found, matches))
        };
        let Some(columns) = self.stored else {
            return self.entries[others].iter().try_fold(none, |found, &other| step(rw, found, other));
        };
        let [lower, upper] = [others.start, others.end].map(|bound| rw.int(Type::INDEX, bound as i64));
        let found = rw.for_loop(lower, upper, &[none], &mut |rw, row, found| {
            let [address, counts] =
                columns.map(|memref| rw.emit(memref::Load { memref, indices: &[row], ..default() }));
            Ok(smallvec![step(rw, found[0], [address?, counts?])?])
        })?;
        Ok(found[0])
    }
}
