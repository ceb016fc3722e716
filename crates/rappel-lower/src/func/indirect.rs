//! Calls of a value of function type.
//!
//! The value is the function's own address, as C expects, and its type does not tell how the function is called. So
//! where the module has functions of that type with another convention, the call looks for the address among theirs.

use std::rc::Rc;

use rappel_dialects::{func, llvm};

use super::FunctionLike;
use super::convention::Convention;
use crate::prelude::*;

/// For each function type, the functions that are not called as it suggests, in groups that are called alike.
pub(crate) type Rivals<'a> = HashMap<Type, Vec<Vec<FunctionLike<'a>>>>;

impl<'a> Lowering<'a> {
    /// Replaces the op in hand by a call of a value of function type.
    pub fn lower_indirect_call(&mut self, callee: Value, arguments: &[Value]) -> Result<Outcome> {
        let rivals = self.rivals.take().unwrap_or_else(|| Rc::new(self.find_rivals()));
        self.rivals = Some(rivals.clone());
        let groups = rivals.get(&self.ty(callee)).map_or(&[][..], Vec::as_slice);
        let results = self.call_among(groups, callee, arguments)?;
        self.replace(&results)
    }

    fn find_rivals(&self) -> Rivals<'a> {
        let (ctx, mut rivals) = (self.ctx, Rivals::default());
        let manner = |function: FunctionLike| {
            let convention = Convention::new(self, function);
            let has_memref = function.inputs.iter().chain(function.results).any(|ty| ty.is_memref(ctx));
            (convention.is_bare && has_memref, convention.is_variadic, convention.calling_convention(ctx))
        };
        for op in self.symbols.root().children() {
            let Some(func::Func { function_type, .. }) = op.get() else { continue };
            let function = FunctionLike::of(ctx, op);
            if manner(function) != manner(FunctionLike { attrs: None, ..function }) {
                let groups = rivals.entry(function_type).or_default();
                match groups.iter_mut().find(|group| manner(group[0]) == manner(function)) {
                    Some(group) => group.push(function),
                    None => groups.push(vec![function]),
                }
            }
        }
        rivals
    }

    fn call_among(&mut self, groups: &[Vec<FunctionLike>], callee: Value, arguments: &[Value]) -> Result<Values> {
        let (inputs, results) = self.ty(callee).as_function(self.ctx).unwrap_or_default();
        let call = |cx: &mut Self, attrs| {
            let function = FunctionLike { inputs, results, arg_attrs: cx.op().attr("arg_attrs"), attrs, ..default() };
            cx.call(&Convention::new(cx, function), None, smallvec![callee], arguments)
        };
        let Some((group, others)) = groups.split_first() else { return call(self, None) };
        let is_member = self.is_one_of(group, callee)?;
        self.if_else(is_member, results, &mut |cx, is_member| {
            if is_member { call(cx, group[0].attrs) } else { cx.call_among(others, callee, arguments) }
        })
    }

    /// The comparisons are in a function of their own, so that they are written once however many calls there are.
    fn is_one_of(&mut self, group: &[FunctionLike], callee: Value) -> Result<Value> {
        let name = format!("is_called_like.{}", group[0].name.text(self.ctx));
        let address = self.as_type(callee, self.pointer)?;
        self.call_helper(&name, &[address], Type::I1, |cx, arguments| {
            let never = cx.int(Type::I1, 0);
            group.iter().try_fold(never, |lhs, function| {
                let own = cx.emit_as(llvm::AddressOf { symbol: function.name }, cx.pointer)?;
                let rhs = cx.compare(llvm::ICmpPredicate::Eq, arguments[0], own)?;
                cx.emit_as(llvm::Or { lhs, rhs, is_disjoint: false }, Type::I1)
            })
        })
    }
}
