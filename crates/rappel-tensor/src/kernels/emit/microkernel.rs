//! The function that keeps a tile of sums in registers. All contractions with the same type and tile share it.

use rappel_core::prelude::*;
use rappel_dialects::{llvm, math};
use rappel_passes::Rewriter;

use super::Emitter;
use super::code::{call_function, for_each, offset, offset_by, repeat, up_to, with};
use super::vectors::{combine, load, store, widen, with_lanes};
use crate::kernels::contraction::arithmetic;

#[derive(Clone, Copy)]
pub struct Microkernel {
    pub ty: Type,
    pub height: i64,
    pub width: i64,
    pub lanes: i64,
    pub fuses: bool,
    /// From one term of a panel to the next. It is `width` if the panel is packed.
    pub column_step: i64,
}

/// A call multiplies the same rows with several panels. Each step is in elements.
#[derive(Clone, Copy)]
pub struct Arguments {
    /// An array with the address of each row's first term.
    pub rows: Value,
    pub panel: Value,
    pub panel_step: Value,
    pub panels: Value,
    /// The first panel's tile. The next one's is beside it.
    pub sums: Value,
    pub sums_step: Value,
    /// Whether the tiles hold something to add to.
    pub continues: Value,
    /// The terms come in `runs` runs of `terms` each. A panel has them one after the other.
    pub runs: Value,
    pub run_step: Value,
    pub terms: Value,
    pub term_step: Value,
}

impl Arguments {
    fn fields(&mut self) -> [&mut Value; 11] {
        let Self { rows, panel, panel_step, panels, sums, sums_step, continues, runs, run_step, terms, term_step } =
            self;
        [rows, panel, sums, continues, panel_step, panels, sums_step, runs, run_step, terms, term_step]
    }
}

impl Microkernel {
    pub fn call(self, emitter: &mut Emitter, rw: &mut Rewriter, mut arguments: Arguments) -> Result<()> {
        let Self { ty, height, width, lanes, fuses, column_step } = self;
        let fma = if fuses { ".fma" } else { "" };
        let name = format!("tile.{}.{height}x{width}.{lanes}.{column_step}{fma}", rw.ctx.show(ty));
        let list = arguments.fields().map(|value| *value);
        let callee = emitter.function(rw, &name, &list.map(|value| rw.ty(value)), |_, rw, parameters| {
            arguments.fields().into_iter().zip(parameters).for_each(|(field, &parameter)| *field = parameter);
            self.emit(rw, arguments)
        })?;
        call_function(rw, callee, &list)
    }

    fn emit(self, rw: &mut Rewriter, given: Arguments) -> Result<()> {
        let (ctx, Self { ty, height, width, lanes, .. }) = (rw.ctx, self);
        let row = |row| {
            offset_by(rw, given.rows, row, Type::I64)
                .and_then(|address| rw.emit_as(llvm::Load { address, ..default() }, rw.ty(address)))
        };
        let rows = (0..height).map(row).collect::<Result<Values>>()?;
        let (vector, count) = (with_lanes(ctx, ty, lanes), (height * width / lanes) as usize);
        let (panels, runs, run_length) =
            (up_to(rw, given.panels), up_to(rw, given.runs), with(rw, IntOp::Mul, given.terms, self.column_step)?);
        for_each(rw, panels, &mut |rw, number| {
            let panel = rw.mul(number, given.panel_step).and_then(|count| offset(rw, given.panel, count, ty))?;
            let tile = with(rw, IntOp::Mul, number, width).and_then(|count| offset(rw, given.sums, count, ty))?;
            let sums = rw.if_else(given.continues, &vec![vector; count], &mut |rw, continues| {
                if !continues {
                    return Ok(smallvec![if ty.is_float() { rw.float(vector, 0.0) } else { rw.int(vector, 0) }; count]);
                }
                let places = self.places(rw, tile, given.sums_step)?;
                places.into_iter().map(|address| load(rw, address, ty, lanes)).collect()
            })?;
            let sums = repeat(rw, runs, 1, &sums, &mut |rw, run, sums| {
                let (start, along) = (rw.mul(run, run_length)?, rw.mul(run, given.run_step)?);
                let terms = up_to(rw, given.terms);
                // After the sums come the place in the rows and that in the panel.
                let mut carried = repeat(rw, terms, 1, &[sums, &[along, start]].concat(), &mut |rw, _, carried| {
                    let (along, at) = (carried[count], carried[count + 1]);
                    let columns = offset(rw, panel, at, ty)?;
                    let mut next = self.add_term(rw, &rows, along, columns, &carried[..count])?;
                    next.extend([rw.add(along, given.term_step)?, with(rw, IntOp::Add, at, self.column_step)?]);
                    Ok(next)
                })?;
                carried.truncate(count);
                Ok(carried)
            })?;
            let places = self.places(rw, tile, given.sums_step)?;
            places.into_iter().zip(sums).try_for_each(|(address, sum)| store(rw, sum, address))
        })
    }

    /// The address of each vector of a tile, row by row.
    fn places(self, rw: &mut Rewriter, tile: Value, step: Value) -> Result<Values> {
        let (mut places, mut row) = (Values::new(), tile);
        for _ in 0..self.height {
            for column in (0..self.width).step_by(self.lanes as usize) {
                places.push(offset_by(rw, row, column, self.ty)?);
            }
            row = offset(rw, row, step, self.ty)?;
        }
        Ok(places)
    }

    fn add_term(
        self,
        rw: &mut Rewriter,
        rows: &[Value],
        along: Value,
        columns: Value,
        sums: &[Value],
    ) -> Result<Values> {
        let Self { ty, width, lanes, fuses, .. } = self;
        let vector = |column| offset_by(rw, columns, column, ty).and_then(|address| load(rw, address, ty, lanes));
        let vectors = (0..width).step_by(lanes as usize).map(vector).collect::<Result<Values>>()?;
        let [add, multiply] = arithmetic(ty).expect("a tile's type has them");
        let mut next = Values::new();
        for (&row, sums) in rows.iter().zip(sums.chunks(vectors.len())) {
            let factor = offset(rw, row, along, ty).and_then(|address| load(rw, address, ty, 1))?;
            let a = widen(rw, factor, lanes)?;
            for (&b, &c) in vectors.iter().zip(sums) {
                next.push(match fuses {
                    true => rw.emit_as(math::Fma { a, b, c, ..default() }, rw.ty(c))?,
                    false => combine(rw, multiply, a, b).and_then(|product| combine(rw, add, c, product))?,
                });
            }
        }
        Ok(next)
    }
}
