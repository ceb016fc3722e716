//! The llvm dialect's old custom syntax.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::standard_syntax::positions;
use super::{Draft, Read, Syntax};
use crate::era::Version;

pub fn syntax_of(name: &str) -> Option<Syntax> {
    Some(match name.strip_prefix("llvm.")? {
        "load" => load,
        "store" => store,
        "getelementptr" => address,
        "call" | "invoke" => indirect_call,
        "call_intrinsic" => intrinsic_call,
        "atomicrmw" | "cmpxchg" => atomic,
        "shufflevector" => shuffle,
        "extractvalue" | "insertvalue" => member,
        "extractelement" | "insertelement" => element,
        "cond_br" => weighted_branch,
        "intr.vastart" | "intr.vaend" | "intr.vacopy" | "intr.stackrestore" => untyped_pointers,
        "intr.lifetime.start" | "intr.lifetime.end" => lifetime,
        "mlir.global_ctors" | "mlir.global_dtors" => constructors,
        "metadata" | "access_group" | "alias_scope_domain" | "alias_scope" => metadata,
        _ => return None,
    })
}

fn keyword<E: Enumeration>(d: &mut Draft, name: &str) -> Result<()> {
    d.p.enumeration::<E>().map(|value| d.set(name, value.intern(d.ctx)))
}

/// `%p : !llvm.ptr<T>`
fn load(d: &mut Draft) -> Read {
    d.flag("volatile", "volatile_");
    let (address, pointer) = (d.p.operand()?, d.tail()?);
    d.add(address, pointer);
    d.results.extend(pointer.pointee.map(crate::types::Pointing::from));
    Ok(pointer.pointee.filter(|_| !d.p.at("->")).map(|_| Version::V15))
}

/// `%x, %p : !llvm.ptr<T>`
fn store(d: &mut Draft) -> Read {
    d.flag("volatile", "volatile_");
    let (value, address, pointer) = (d.operand_then(",")?, d.p.operand()?, d.tail()?);
    let Some(pointee) = pointer.pointee.filter(|_| !d.p.at(",")) else { return Ok(None) };
    d.add(value, pointee);
    d.add(address, pointer);
    Ok(Some(Version::V15))
}

/// `%p[%i, 1] : (!llvm.ptr<T>, i64) -> !llvm.ptr<U>`
fn address(d: &mut Draft) -> Read {
    d.flag("inbounds", "inbounds");
    let mut uses = vec![d.p.operand()?];
    let indices: Vec<i32> = d.p.list("[", "]", |p| match p.at("%") {
        true => p.operand().map(|index| uses.push(index)).map(|()| llvm::DYNAMIC_INDEX),
        false => p.integer(),
    })?;
    d.set("rawConstantIndices", d.ctx.i32_array(&indices));
    d.signature(&uses)?;
    Ok(d.uses[0].1.pointee.filter(|_| !d.p.at(",")).map(|_| Version::V15))
}

fn arguments<'a>(d: &mut Draft<'_, 'a>) -> Result<SmallVec<[Use<'a>; 8]>> {
    d.p.enclosed("(", ")", Parser::operands)
}

/// `%f(%x) : (T) -> U`, with `to ^a unwind ^b` before the colon of an invoke.
fn indirect_call(d: &mut Draft) -> Read {
    if !d.p.at("%") {
        return Ok(None);
    }
    let (callee, uses) = (d.p.operand()?, arguments(d)?);
    d.add(callee, llvm::pointer(d.ctx, 0));
    if d.name == "llvm.invoke" {
        let normal = d.p.expect_keyword("to").and_then(|()| d.successor())?;
        let unwind = d.p.expect_keyword("unwind").and_then(|()| d.successor())?;
        d.set_segments(&[uses.len() + 1, normal, unwind]);
    }
    d.signature(&uses).map(|()| Some(Version::V15))
}

/// `"name"(%x) : (T) -> U {attributes}`
fn intrinsic_call(d: &mut Draft) -> Read {
    let (name, uses) = (d.p.string()?, arguments(d)?);
    d.set("intrin", name);
    d.signature(&uses)?;
    d.p.at("{").then(|| d.dictionary().map(|()| Version::V19)).transpose()
}

/// `add %p, %x monotonic : T`, or `%p, %old, %new monotonic monotonic : T`
fn atomic(d: &mut Draft) -> Read {
    let is_update = d.name == "llvm.atomicrmw";
    if is_update {
        keyword::<llvm::AtomicBinOp>(d, "bin_op")?;
    }
    let (address, values) = (d.operand_then(",")?, d.p.operands()?);
    let orderings = if is_update { &["ordering"][..] } else { &["success_ordering", "failure_ordering"] };
    orderings.iter().try_for_each(|name| keyword::<llvm::AtomicOrdering>(d, name))?;
    let ty = d.tail()?.ty;
    d.add(address, llvm::pointer(d.ctx, 0));
    values.into_iter().for_each(|value| d.add(value, ty));
    d.results.push(if is_update { ty } else { llvm::literal_struct(d.ctx, &[ty, Type::I1]) }.into());
    Ok((!d.p.at(",")).then_some(Version::V15))
}

/// `%a, %b [1 : i32, 0 : i32] : V, V`
fn shuffle(d: &mut Draft) -> Read {
    let (lhs, rhs, (mask, _), first) = (d.operand_then(",")?, d.p.operand()?, positions(d.p)?, d.tail()?.ty);
    if !d.p.eat(",") {
        return Ok(None);
    }
    let (second, Some(vector)) = (d.p.ty()?, first.as_vector(d.ctx).filter(|vector| vector.rank() == 1)) else {
        bail!(at d.p.loc(), "only a 1-D vector can be shuffled")
    };
    let result = crate::types::llvm_vector(d.ctx, mask.len() as i64, vector.is_scalable(), vector.element)?;
    d.add(lhs, first);
    d.add(rhs, second);
    d.set("mask", d.ctx.array(&mask.iter().map(|&lane| d.ctx.int(Type::I64, lane)).collect::<Vec<_>>()));
    d.results.push(result.into());
    Ok(Some(Version::V15))
}

/// `%s[0 : i32] : S`, after `%x,` in an insertion.
fn member(d: &mut Draft) -> Read {
    let value = (d.name == "llvm.insertvalue").then(|| d.operand_then(",")).transpose()?;
    let (container, (position, true)) = (d.p.operand()?, positions(d.p)?) else { return Ok(None) };
    let ty = d.tail()?.ty;
    let Some(part) = llvm::type_at(d.ctx, ty, &position) else {
        bail!(at d.loc, "`{}` has no part at the position {position:?}", d.ctx.show(ty))
    };
    d.set("position", d.ctx.i64_array(&position));
    d.add(container, ty);
    value.inspect(|&value| d.add(value, part));
    d.results.push(if value.is_some() { ty } else { part }.into());
    Ok(Some(Version::V15))
}

/// `%v, %i : V` or `%v, %x, %i : V`
fn element(d: &mut Draft) -> Read {
    let (uses, ty) = (d.p.operands()?, d.tail()?.ty);
    let lane = ty.lane(d.ctx);
    let (types, result) =
        if d.name == "llvm.insertelement" { (&[ty, lane, Type::I32][..], ty) } else { (&[ty, Type::I32][..], lane) };
    uses.iter().zip(types).for_each(|(&operand, &ty)| d.add(operand, ty));
    d.results.push(result.into());
    Ok((uses.len() == types.len()).then_some(Version::LATE_2019))
}

/// `%c weights(dense<[4, 1]> : vector<2xi32>), ^a, ^b`
fn weighted_branch(d: &mut Draft) -> Read {
    let condition = d.p.operand()?;
    if !(d.p.eat_keyword("weights") && d.p.eat("(") && d.p.at_keyword("dense")) {
        return Ok(None);
    }
    d.p.attr().map(|weights| d.set("branch_weights", weights))?;
    d.p.expect(")")?;
    d.add(condition, Type::I1);
    let mut successor = || d.p.expect(",").and_then(|()| d.successor());
    let groups = [1, successor()?, successor()?];
    d.set_segments(&groups);
    d.dictionary().map(|()| Some(Version::V15))
}

/// `%p`, or `%source to %dest`
fn untyped_pointers(d: &mut Draft) -> Read {
    let mut uses = vec![d.p.operand()?];
    if d.name == "llvm.intr.vacopy" {
        d.p.expect_keyword("to")?;
        uses.insert(0, d.p.operand()?);
    }
    uses.into_iter().for_each(|pointer| d.add(pointer, llvm::pointer(d.ctx, 0)));
    d.dictionary().map(|()| (!d.p.at(":")).then_some(Version::V15))
}

/// `16, %p : !llvm.ptr`
fn lifetime(d: &mut Draft) -> Read {
    d.p.integer::<i64>()?;
    d.p.expect(",")?;
    let (pointer, ty) = (d.p.operand()?, d.tail()?);
    d.add(pointer, ty);
    Ok(Some(Version::BEFORE_22))
}

fn constructors(d: &mut Draft) -> Read {
    d.p.at("{").then(|| d.dictionary().map(|()| Version::BEFORE_22)).transpose()
}

/// `@name {attributes}`, or `@name {ops}` for the op that holds the others.
fn metadata(d: &mut Draft) -> Read {
    d.p.symbol_name().map(|name| d.set("sym_name", name))?;
    if d.name == "llvm.metadata" {
        d.regions.push(d.p.bare_region(d.def(), &[])?);
    }
    d.dictionary().map(|()| Some(Version::V15))
}
