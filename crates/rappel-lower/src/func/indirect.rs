//! Calls of a value of function type.
//!
//! The value is the function's own address, as C expects, and its type does not tell how the function is called. So
//! where the module has functions of that type with another convention, the call looks for the address among theirs.

use rappel_dialects::{func, llvm};

use super::calls::Callee;
use super::convention::Convention;
use super::{FunctionLike, c_abi};
use crate::prelude::*;

/// Each way takes a call of its own.
const MOST_WAYS: usize = 64;

/// All that a caller must know of a function besides its type.
#[derive(Clone, Copy, PartialEq)]
struct Manner {
    has_bare_pointers: bool,
    is_variadic: bool,
    cconv: llvm::CConv,
    arg_attrs: Option<Attr>,
    res_attrs: Option<Attr>,
}

impl Manner {
    fn of(cx: &Lowering, function: FunctionLike) -> Self {
        let (ctx, convention) = (cx.ctx, Convention::new(cx, function));
        let has_memref = || function.inputs.iter().chain(function.results).any(|ty| ty.is_memref(ctx));
        let arg_attrs = c_abi::agreeing(ctx, function.inputs.len(), None, function.arg_attrs);
        // A caller need not know that a result is extended.
        let result = ctx.attrs_of_parameter(function.res_attrs, 0);
        Self {
            has_bare_pointers: convention.is_bare && has_memref(),
            is_variadic: convention.is_variadic,
            cconv: convention.calling_convention(ctx),
            arg_attrs: c_abi::with_extensions(cx, function.inputs, arg_attrs),
            res_attrs: result.and_then(|attrs| attrs.entry(ctx, "llvm.inreg")),
        }
    }
}

/// Functions of one type that are called alike.
type Group = (Manner, Vec<Op>);

/// For each function type, the functions that are not called as it suggests.
struct Rivals(HashMap<Type, Vec<Group>>);

fn find_rivals(cx: &Lowering) -> Rivals {
    let mut rivals = HashMap::<Type, Vec<Group>>::new();
    for op in cx.symbols.root().children() {
        let Some(func::Func { function_type, arg_attrs, res_attrs, .. }) = op.get() else { continue };
        if arg_attrs.or(res_attrs).is_none() && op.discardable_attrs().is_empty() {
            continue;
        }
        let function = FunctionLike::of(cx.ctx, op);
        let (manner, FunctionLike { inputs, results, .. }) = (Manner::of(cx, function), function);
        if manner != Manner::of(cx, FunctionLike { inputs, results, ..default() }) {
            let groups = rivals.entry(function_type).or_default();
            match groups.iter().position(|group| group.0 == manner) {
                Some(place) => groups[place].1.push(op.id),
                None if groups.len() <= MOST_WAYS => groups.push((manner, vec![op.id])),
                None => {}
            }
        }
    }
    Rivals(rivals)
}

impl Lowering<'_> {
    /// Replaces the op in hand by a call of a value of function type.
    pub fn lower_indirect_call(&mut self, callee: Value, arguments: &[Value]) -> Result<Outcome> {
        let rivals = self.module_fact(find_rivals);
        let groups = rivals.0.get(&self.ty(callee)).map_or(&[][..], Vec::as_slice);
        ensure!(
            groups.len() <= MOST_WAYS,
            "functions of this type are called in more than {MOST_WAYS} ways, which is the limit"
        );
        let results = call_among(self, groups, callee, arguments)?;
        self.replace(&results)
    }
}

fn call_among(cx: &mut Lowering, groups: &[Group], callee: Value, arguments: &[Value]) -> Result<Values> {
    let (inputs, results) = cx.ty(callee).as_function(cx.ctx).unwrap_or_default();
    let call = |cx: &mut Lowering, function| {
        let convention = &Convention::new(cx, function);
        Callee { convention, name: None, may_be_c: true }.call(cx, smallvec![callee], arguments)
    };
    let Some(((manner, members), others)) = groups.split_first() else {
        return call(cx, FunctionLike { inputs, results, arg_attrs: cx.op().attr("arg_attrs"), ..default() });
    };
    let (is_member, first) =
        (is_one_of(cx, members, callee)?, FunctionLike::of(cx.ctx, cx.symbols.root().at(members[0])));
    let model = FunctionLike { res_attrs: first.res_attrs.filter(|_| manner.res_attrs.is_some()), ..first };
    cx.if_else(is_member, results, &mut |cx, is_member| {
        if is_member { call(cx, model) } else { call_among(cx, others, callee, arguments) }
    })
}

/// The comparisons are in a function of their own, so that they are written once however many calls there are.
fn is_one_of(cx: &mut Lowering, functions: &[Op], callee: Value) -> Result<Value> {
    let (root, address) = (cx.symbols.root(), cx.as_type(callee, cx.pointer)?);
    let name_of = |function: Op| root.at(function).symbol_name().unwrap_or_default();
    let name = format!("is_called_like.{}", name_of(functions[0]).bytes(cx.ctx).escape_ascii());
    cx.call_helper(&name, &[address], Type::I1, |cx, arguments| {
        let never = cx.int(Type::I1, 0);
        functions.iter().try_fold(never, |lhs, &function| {
            let own = cx.emit_as(llvm::AddressOf { symbol: name_of(function) }, cx.pointer)?;
            let rhs = cx.compare(llvm::ICmpPredicate::Eq, arguments[0], own)?;
            cx.emit_as(llvm::Or { lhs, rhs, is_disjoint: false }, Type::I1)
        })
    })
}
