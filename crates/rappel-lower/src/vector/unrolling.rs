//! Unrolling an elementwise computation over the rows of n-D vectors.

use rappel_core::prelude::*;

use crate::Lowering;

type Compute<'c, 'a> = dyn FnMut(&mut Lowering<'a>, &[Value], &[Type]) -> Result<Values> + 'c;

#[inline]
pub(crate) fn is_multidimensional(ctx: &Context, ty: Type) -> bool {
    ty.as_vector(ctx).is_some_and(|vector| vector.rank() > 1)
}

impl<'a> Lowering<'a> {
    /// Calls `compute` with operands and result types that LLVM can work on: once for scalars and vectors of rank 0
    /// or 1, and once for each row of n-D vectors. An operand that is not an n-D vector goes to every call.
    pub fn elementwise(
        &mut self,
        operands: &[Value],
        results: &[Type],
        compute: &mut Compute<'_, 'a>,
    ) -> Result<Values> {
        if !is_multidimensional(self.ctx, results[0]) {
            return compute(self, operands, results);
        }
        let row_types = results.iter().map(|&ty| Ok(self.conversion(ty)?.part(0).0)).collect::<Result<Types>>()?;
        let mut split = |operand| {
            if is_multidimensional(self.ctx, self.ty(operand)) { self.parts(operand) } else { Ok(smallvec![operand]) }
        };
        let inputs = operands.iter().map(|&operand| split(operand)).collect::<Result<SmallVec<[Values; 3]>>>()?;
        let mut outputs: SmallVec<[Values; 2]> = smallvec![Values::new(); results.len()];
        for row in 0..self.conversion(results[0])?.part_count() {
            let arguments: Values = inputs.iter().map(|rows| rows[row.min(rows.len() - 1)]).collect();
            outputs.iter_mut().zip(compute(self, &arguments, &row_types)?).for_each(|(rows, value)| rows.push(value));
        }
        results.iter().zip(&outputs).map(|(&ty, rows)| self.join(ty, rows)).collect()
    }
}
