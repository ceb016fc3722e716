//! The table of folds, and the folds of the built-in dialects.

mod affine;
mod branches;
mod casts;
mod complex;
mod floats;
mod integers;
mod memref;
mod regions;
mod scf;
mod vector;

use rappel_core::prelude::*;

pub(crate) use self::affine::evaluate;
pub(crate) use self::memref::drop_unread_buffer;
use crate::Rewriter;
use crate::memory::MemoryOps;

/// `Some` if a fold changed anything. A fold that gives `None` must have changed nothing.
pub type Folded = Option<()>;

type Fold = Box<dyn Fn(&mut Rewriter, Parts) -> Folded + Send + Sync>;

/// What `--canonicalize` tries on each kind of op, in the order added.
#[derive(Default)]
pub struct Folds {
    by_kind: OpTable<Vec<Fold>>,
    /// What `mem2reg` and the other passes on memory know of each kind of op.
    pub memory: MemoryOps,
}

impl Folds {
    /// The folds of the built-in dialects.
    pub fn standard() -> Self {
        let mut table = Self { memory: MemoryOps::standard(), ..default() };
        affine::register(&mut table);
        branches::register(&mut table);
        casts::register(&mut table);
        complex::register(&mut table);
        floats::register(&mut table);
        integers::register(&mut table);
        memref::register(&mut table);
        scf::register(&mut table);
        vector::register(&mut table);
        table
    }

    /// Adds a fold that reads the op in hand as its struct: `table.add::<Saturate>(fold_saturate)`.
    pub fn add<O: Declared<'static> + 'static>(&mut self, fold: for<'o> fn(&mut Rewriter, O::At<'o>) -> Folded) {
        self.add_for(O::def(), move |rw, parts| fold(rw, parts.view()));
    }

    /// Adds a fold that several kinds of op can share.
    pub fn add_for(&mut self, def: &OpDef, fold: impl Fn(&mut Rewriter, Parts) -> Folded + Send + Sync + 'static) {
        self.by_kind.entry(def).push(Box::new(fold));
    }

    /// Tries the folds of the op in hand, and then those that follow from any op's declaration, until one applies.
    pub fn apply(&self, rw: &mut Rewriter) -> Folded {
        let (op, def) = (rw.op().id, rw.op().def());
        if let folds @ [_, ..] = self.by_kind.list(def) {
            // The folds read a copy, so that they are free to change the body.
            let state = rw.body().state(op);
            let parts = state.parts(rw.ctx);
            if folds.iter().any(|fold| fold(rw.take(op), parts).is_some()) {
                return Some(());
            }
        }
        regions::drop_idle_lanes(rw).or_else(|| memref::drop_unread_buffer(rw))
    }

    /// Whether ops of this kind have folds of their own.
    pub fn covers(&self, def: &OpDef) -> bool {
        self.by_kind.contains(def)
    }
}

/// The most elements that are computed one by one for a constant.
const MOST_ELEMENTS: u64 = 1024;
/// The most bits of each. A short text can stand for an integer of millions.
const MOST_BITS: u32 = 128;

/// Whether a constant of this type's elements, `count` of them, may be computed one by one.
fn is_small(ctx: &Context, ty: Type, count: u64) -> bool {
    count <= MOST_ELEMENTS && has_short_elements(ctx, ty)
}

fn has_short_elements(ctx: &Context, ty: Type) -> bool {
    ty.lane(ctx).integer_width(ctx).is_none_or(|width| width <= MOST_BITS)
}

/// Folds an elementwise op on constants. `compute` gives the result's element for those of the operands.
fn fold_lanes(rw: &mut Rewriter, operands: &[Value], compute: impl Fn(&[Attr]) -> Option<Attr>) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.result_type());
    if let Some(splats) = operands.iter().map(|&value| rw.splat_of(value)).collect::<Option<SmallVec<[Attr; 3]>>>() {
        return rw.replace_with_constant(compute(&splats)?);
    }
    let inputs: SmallVec<[Dense; 3]> =
        operands.iter().map(|&value| rw.constant_of(value)?.as_dense(ctx)).collect::<Option<_>>()?;
    let count = ty.element_count(ctx).filter(|&count| count > 0 && is_small(ctx, ty, count))?;
    let lane = |index| compute(&inputs.iter().map(|input| input.element(ctx, index)).collect::<SmallVec<[Attr; 3]>>());
    let lanes: Vec<Attr> = (0..count as usize).map(lane).collect::<Option<_>>()?;
    rw.replace_with_constant(ctx.dense_of(ty, lanes))
}

/// The operand of the op of kind `def` that gives `value`.
fn operand_of(rw: &Rewriter, def: &OpDef, value: Value) -> Option<Value> {
    rw.maker(value).filter(|op| op.def() == def)?.operands().first().copied()
}

/// Replaces the op in hand by `value`, if that has the result's type.
fn forward(rw: &mut Rewriter, value: Value) -> Folded {
    (rw.ty(value) == rw.result_type()).then(|| rw.replace(&[value]))?
}

/// Removes `outer(inner(x))` wherever that has the type of `x`.
fn add_inverse(table: &mut Folds, outer: &OpDef, inner: &'static OpDef) {
    table.add_for(outer, move |rw, op| forward(rw, operand_of(rw, inner, op.operands[0])?));
}

/// Turns `outer(inner(x))` into `outer(x)`.
fn add_bypass(table: &mut Folds, outer: &OpDef, inner: &'static OpDef) {
    table.add_for(outer, move |rw, op| {
        rw.set_operand(rw.op().id, 0, operand_of(rw, inner, op.operands[0])?);
        Some(())
    });
}

/// Removes a cast to the type that its operand has.
fn add_identity(table: &mut Folds, def: &OpDef) {
    table.add_for(def, |rw, op| forward(rw, op.operands[0]));
}

fn replace_with_index(rw: &mut Rewriter, number: i64) -> Folded {
    rw.replace_with_constant(rw.ctx.int(Type::INDEX, number))
}
