//! What can be upgraded only when the whole file has been read.

use rappel_core::prelude::*;
use rappel_dialects::build::stated_int;
use rappel_dialects::llvm::{self, GepIndex};
use rappel_dialects::{func, memref, omp, scf};

use crate::era::Version;
use crate::ops::{expand_reduction, is_gone};
use crate::reader::Reader;

pub fn finish(reader: &Reader, ctx: &Context, body: &mut Body) -> Result<()> {
    let mut ops = Vec::new();
    body.walk(Body::ROOT, &mut |op| ops.push(op));
    let mut finisher = Finisher { reader, ctx, body, replacements: HashMap::new() };
    ops.iter().for_each(|&op| finisher.drop_cast(op));
    finisher.replace_values();
    finisher.make_llvm_functions(&ops);
    let recipe = |&op: &Op| Some((finisher.body.op(ctx, op).get::<omp::DeclareReduction>()?.sym_name, op));
    let recipes = ops.iter().filter_map(recipe).collect();
    for &op in &ops {
        let is_linked = finisher.body.block_of(op).is_some();
        match finisher.body.def(op).name {
            _ if !is_linked => {}
            "llvm.getelementptr" => finisher.fix_field_indices(op),
            "llvm.intr.lifetime.start" | "llvm.intr.lifetime.end" => finisher.mark_the_slot(op),
            "scf.parallel" => finisher.merge_reductions(op),
            _ if finisher.body.op(ctx, op).name_bytes() == b"omp.reduction" => {
                expand_reduction(ctx, finisher.body, op, &recipes)?
            }
            _ if finisher.body.op(ctx, op).name_bytes() == b"llvm.metadata" => {
                reader.define_metadata(finisher.body.op(ctx, op))?;
                finisher.body.unlink(op);
            }
            _ => {}
        }
    }
    finisher.replace_values();
    finisher.add_variadic_types(&ops);
    finisher.keep_promises(Body::ROOT, &mut HashMap::new());
    let mut left = None;
    body.walk(Body::ROOT, &mut |op| left = left.or(Some(op).filter(|&op| is_gone(body.op(ctx, op).name_bytes()))));
    left.map_or(Ok(()), |op| Err(body.op(ctx, op).error("this op has no meaning here")))
}

struct Finisher<'a> {
    reader: &'a Reader,
    ctx: &'a Context,
    body: &'a mut Body,
    replacements: HashMap<Value, Value>,
}

impl Finisher<'_> {
    fn replace(&mut self, op: Op, state: &OpState) {
        let (Some(block), new) = (self.body.block_of(op), self.body.create(state)) else { return };
        self.body.insert_after(block, Some(op), new);
        self.body.unlink(op);
        self.replacements.extend(self.body.results(op).zip(self.body.results(new)));
    }

    /// Follows the replacements to their end, and shortens the way for the next time.
    fn current(&mut self, value: Value) -> Value {
        let way: Vec<_> = std::iter::successors(Some(value), |step| self.replacements.get(step).copied()).collect();
        let end = way[way.len() - 1];
        self.replacements.extend(way[..way.len() - 1].iter().map(|&step| (step, end)));
        end
    }

    fn replace_values(&mut self) {
        self.body.replace_uses(self.replacements.drain());
    }

    /// Drops a cast whose two types have become one.
    fn drop_cast(&mut self, op: Op) {
        let cast = self.body.op(self.ctx, op);
        let (&[operand], &[ty]) = (cast.operands(), cast.result_types()) else { return };
        let is_cast = match cast.def().name {
            "llvm.bitcast" => llvm::is_pointer(self.ctx, ty.lane(self.ctx)),
            name => name == "builtin.unrealized_conversion_cast" && self.reader.was_renamed(cast.loc()),
        };
        let result = cast.result(0);
        if is_cast && self.body.ty(operand) == ty && self.current(operand) != result {
            self.replacements.insert(result, operand);
            self.body.unlink(op);
        }
    }

    /// Before `llvm.func`, the llvm dialect used the plain `func`.
    fn make_llvm_functions(&mut self, ops: &[Op]) {
        let ctx = self.ctx;
        let llvm_ops = ops.iter().map(|&op| self.body.op(ctx, op)).filter(|op| op.def().dialect() == "llvm");
        let used: HashSet<_> =
            llvm_ops.filter_map(|op| op.attr("callee").or(op.attr("global_name"))?.as_flat_symbol(ctx)).collect();
        for &op in ops {
            let whole = self.body.op(ctx, op);
            let Some(function) = whole.get::<func::Func>().filter(|_| self.reader.was_renamed(whole.loc())) else {
                continue;
            };
            let is_llvm = used.contains(&function.sym_name) || whole.children().any(|op| op.is::<llvm::Return>());
            let Some((inputs, results @ ([] | [_]))) = function.function_type.as_function(ctx).filter(|_| is_llvm)
            else {
                continue;
            };
            let func::Func { sym_name, arg_attrs, res_attrs, body, .. } = function;
            let result = results.first().copied().unwrap_or_else(|| llvm::void(ctx));
            let is_variadic = whole.attr("std.varargs") == Some(true.into());
            let function_type = llvm::function(ctx, result, inputs, is_variadic);
            let function = llvm::Func { sym_name, function_type, arg_attrs, res_attrs, body, ..default() };
            let state = OpState { attrs: self.body.attrs(op), ..OpState::of(ctx, function, whole.loc()) };
            self.replace(op, &state);
        }
    }

    /// A field of a struct was picked by a constant value.
    fn fix_field_indices(&mut self, op: Op) {
        let (ctx, address) = (self.ctx, self.body.op(self.ctx, op).view::<llvm::GetElementPtr>());
        let (mut indices, mut values, mut outer) = (Vec::new(), Vec::new(), None::<Type>);
        for index in address.all_indices() {
            let number = match index {
                GepIndex::Constant(number) => Some(number),
                GepIndex::Dynamic(value) => stated_int(ctx, self.body, value)
                    .filter(|_| outer.is_some_and(|ty| ty.is::<llvm::Struct>(ctx)))
                    .and_then(|number| i32::try_from(number).ok().filter(|&number| number >= 0)),
            };
            if let (GepIndex::Dynamic(value), None) = (index, number) {
                values.push(value);
            }
            indices.push(number.unwrap_or(llvm::DYNAMIC_INDEX));
            let part = |ty: Type| match ty.get::<llvm::Array>(ctx) {
                Some(array) => array.element,
                None => llvm::member_type(ctx, ty, number.unwrap_or(0).into()).unwrap_or(Type::NONE),
            };
            outer = Some(outer.map_or(address.element, part));
        }
        let marks = address.indices.iter().filter(|&&index| index == llvm::DYNAMIC_INDEX).count();
        if marks == address.dynamic_indices.len() && values.len() < marks {
            let fixed = llvm::GetElementPtr { dynamic_indices: &values, indices: &indices, ..address };
            let mut state = OpState::of(ctx, fixed, self.body.loc(op));
            (state.attrs, state.results) = (self.body.attrs(op), self.body.result_types(op).into());
            self.reader.era.saw(state.loc, Version::V15);
            self.replace(op, &state);
        }
    }

    /// A lifetime marker now takes the stack slot itself. One on any other memory is only a hint, and goes.
    fn mark_the_slot(&mut self, op: Op) {
        let marker = self.body.op(self.ctx, op);
        let same_address = |op: &OpRef| {
            let address = op.get::<llvm::GetElementPtr>()?;
            let is_zero = |index| match index {
                GepIndex::Constant(number) => number == 0,
                GepIndex::Dynamic(value) => stated_int(op.ctx, op.body, value) == Some(0),
            };
            marker.definition_of(address.base).filter(|_| address.all_indices().all(is_zero))
        };
        let sources = std::iter::successors(marker.definition_of(marker.operands()[0]), same_address);
        let slot = sources.take(rappel_core::limits::NESTING as usize).find(|source| source.is::<llvm::Alloca>());
        match slot.map(|slot| slot.result(0)) {
            Some(slot) => self.body.operands_mut(op)[0] = slot,
            None => self.body.unlink(op),
        }
    }

    /// A parallel loop had an `scf.reduce` for each result, and ended in `scf.yield`.
    fn merge_reductions(&mut self, op: Op) {
        let parallel = self.body.op(self.ctx, op);
        let is_part = |op: &OpRef| op.is::<scf::Reduce>() || (op.is::<scf::Yield>() && op.operands().is_empty());
        let parts: Vec<_> = parallel.children().filter(is_part).collect();
        let Some(end) = parallel.terminator_of(parallel.regions()[0]).filter(is_part) else { return };
        if parts.len() == 1 && end.is::<scf::Reduce>() {
            return;
        }
        let mut state = OpState::new(scf::Reduce::DEF, parts[0].loc());
        state.operands.extend(parts.iter().flat_map(|part| part.operands()).copied());
        state.regions.extend(parts.iter().flat_map(|part| part.regions()).copied());
        let (end, parts): (_, Vec<_>) = (end.id, parts.iter().map(|part| part.id).collect());
        self.reader.era.saw(state.loc, Version::V15);
        self.replace(end, &state);
        parts.into_iter().filter(|&part| part != end).for_each(|part| self.body.unlink(part));
    }

    /// A call of a variadic function did not repeat its type.
    fn add_variadic_types(&mut self, ops: &[Op]) {
        let (ctx, Some(module)) = (self.ctx, self.body.first_op(Body::ROOT)) else { return };
        let symbols = Symbols::new(self.body.op(ctx, module));
        let missing = |&op: &Op| {
            let call = self.body.op(ctx, op);
            let slot = call.def().attr_index(b"var_callee_type").filter(|&slot| call.props()[slot].is_none())?;
            let table = std::iter::successors(call.parent(), |op| op.parent()).find(|op| op.has(Trait::SymbolTable))?;
            let ty = symbols.resolve_in(table.id, call.attr("callee")?)?.get::<llvm::Func>()?.function_type;
            ty.get::<llvm::Function>(ctx)?.is_variadic.then_some((op, slot, ty))
        };
        let calls: Vec<_> = ops.iter().filter_map(missing).collect();
        drop(symbols);
        for (op, slot, ty) in calls {
            self.reader.era.saw(self.body.loc(op), Version::V15);
            self.body.props_mut(op)[slot] = Some(ty.into());
        }
    }

    /// `memref.assume_alignment` spoke of its operand, so the accesses after it take its result.
    fn keep_promises(&mut self, block: Block, aligned: &mut HashMap<Value, Value>) {
        let mut hidden = Vec::new();
        for op in self.body.ops(block).collect::<Vec<_>>() {
            let def = self.body.def(op);
            let is_named = |offset| self.reader.promises.borrow().contains(&offset);
            let promise = (def == memref::AssumeAlignment::DEF && self.body.loc(op).offset().is_some_and(is_named))
                .then(|| (self.body.operands(op)[0], self.body.result(op, 0)));
            // An affine symbol may be a size of the memref, but not one of a value made within a loop.
            for operand in self.body.operands_mut(op).iter_mut().filter(|_| def != memref::Dim::DEF) {
                *operand = aligned.get(operand).copied().unwrap_or(*operand);
            }
            hidden.extend(promise.map(|(memref, result)| (memref, aligned.insert(memref, result))));
            let blocks: Vec<_> = self.body.regions(op).iter().flat_map(|&region| self.body.blocks(region)).collect();
            blocks.into_iter().for_each(|inner| self.keep_promises(inner, aligned));
        }
        for (memref, outer) in hidden.into_iter().rev() {
            aligned.insert(memref, outer.unwrap_or(memref));
        }
    }
}
