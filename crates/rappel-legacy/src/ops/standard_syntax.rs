//! The old custom syntax of the dialects above llvm.

use rappel_core::prelude::*;

use super::{Draft, Read, Syntax};
use crate::era::Version;

pub fn syntax_of(name: &str) -> Option<Syntax> {
    Some(match name {
        "vector.splat" => splat,
        "vector.extract" => extract,
        "vector.insert" => insert,
        "vector.extractelement" | "vector.insertelement" => element,
        "vector.matrix_multiply" => matrix_multiply,
        "vector.flat_transpose" => flat_transpose,
        "vector.reduction" => reduction,
        "memref.expand_shape" | "tensor.expand_shape" => expand_shape,
        "memref.dim" => dim,
        "arith.select" => select,
        "scf.reduce" => reduce,
        _ => return None,
    })
}

/// `[0, 1]` or `[0 : i32, 1 : i32]`, and whether it is the latter.
pub fn positions(p: &mut Parser) -> Result<(Vec<i64>, bool)> {
    let mut is_typed = false;
    let numbers = p.list("[", "]", |p| {
        let number: i64 = p.integer()?;
        if p.eat(":") {
            is_typed = p.ty().map(|_| true)?;
        }
        Ok(number)
    })?;
    Ok((numbers, is_typed))
}

/// `%x : V`
fn splat(d: &mut Draft) -> Read {
    let (value, ty) = (d.p.operand()?, d.tail()?);
    d.add(value, ty.ty.element_or_self(d.ctx));
    d.results.push(ty);
    Ok(Some(Version::BEFORE_22))
}

/// `%v[0, %i] : V`
fn extract(d: &mut Draft) -> Read {
    let (source, start) = (d.p.operand()?, d.p.loc());
    let (indices, position) = match positions(d.p) {
        Ok((position, _)) => (default(), position),
        Err(_) => {
            d.p.rewind(start);
            rappel_dialects::index_list::parse(d.p, "[", "]").map(|(uses, numbers)| (uses, numbers.to_vec()))?
        }
    };
    let ty = d.tail()?.ty;
    let Some(vector) = ty.as_vector(d.ctx).filter(|_| !d.p.at_keyword("from")) else { return Ok(None) };
    ensure!(position.len() <= vector.rank(), at d.p.loc(), "`{}` has fewer dimensions than this position", d.ctx.show(ty));
    let result =
        if position.len() == vector.rank() { vector.element } else { vector.without_leading(d.ctx, position.len()) };
    d.add(source, ty);
    indices.into_iter().for_each(|index| d.add(index, Type::INDEX));
    d.set("static_position", d.ctx.i64_array(&position));
    d.results.push(result.into());
    d.name = "vector.extract";
    Ok(Some(Version::V15))
}

/// `%x, %v[0 : i32] : T into V`
fn insert(d: &mut Draft) -> Read {
    let (value, dest, (position, true)) = (d.operand_then(",")?, d.p.operand()?, positions(d.p)?) else {
        return Ok(None);
    };
    let (part, whole) = (d.tail()?, d.p.expect_keyword("into").and_then(|()| d.p.ty())?);
    d.add(value, part);
    d.add(dest, whole);
    d.set("static_position", d.ctx.i64_array(&position));
    d.results.push(whole.into());
    Ok(Some(Version::LATE_2020))
}

/// `%v[%i : i32] : V` or `%v[] : V`, after `%x,` in an insertion. In 2019 the positions were numbers.
fn element(d: &mut Draft) -> Read {
    let start = d.p.loc();
    let value = (d.name == "vector.insertelement").then(|| d.operand_then(",")).transpose()?;
    let vector = d.operand_then("[")?;
    if d.p.at_number() && value.is_none() {
        d.p.rewind(start);
        return Ok(extract(d)?.map(|_| Version::LATE_2019));
    }
    let position = if d.p.at("]") { None } else { Some((d.p.operand()?, d.p.colon_type()?)) };
    d.p.expect("]")?;
    let ty = d.tail()?.ty;
    let element = ty.element_or_self(d.ctx);
    let operands = [value.map(|value| (value, element)), Some((vector, ty)), position];
    operands.into_iter().flatten().for_each(|(operand, ty)| d.add(operand, ty));
    d.results.push(if value.is_some() { ty } else { element }.into());
    Ok(Some(Version::BEFORE_22))
}

/// `%a, %b {sizes} : (A, B) -> C`
fn matrix_multiply(d: &mut Draft) -> Read {
    let uses = d.p.operands()?;
    d.signature(&uses).map(|()| Some(Version::BEFORE_22))
}

/// `%a {sizes} : A -> B`
fn flat_transpose(d: &mut Draft) -> Read {
    let (matrix, ty) = (d.p.operand()?, d.tail()?);
    d.add(matrix, ty);
    d.p.expect("->")?;
    d.results.push(d.p.ty()?.into());
    Ok(Some(Version::BEFORE_22))
}

/// `"add", %v, %acc : V into T`
fn reduction(d: &mut Draft) -> Read {
    d.p.string().map(|kind| d.set("kind", kind))?;
    d.p.expect(",")?;
    let (uses, source) = (d.p.operands()?, d.tail()?.ty);
    let result = d.p.expect_keyword("into").and_then(|()| d.p.ty())?;
    uses.iter().enumerate().for_each(|(index, &operand)| d.add(operand, if index == 0 { source } else { result }));
    d.results.push(result.into());
    Ok(Some(Version::LATE_2020))
}

/// `%m [[0, 1]] : A into B`
fn expand_shape(d: &mut Draft) -> Read {
    let (source, groups, ty) = (d.p.operand()?, d.p.attr()?, d.tail()?);
    d.add(source, ty);
    d.set("reassociation", groups);
    d.p.expect_keyword("into")?;
    d.results.push(d.p.ty()?.into());
    Ok(Some(Version::V15))
}

/// `%m, 1 : M`, or `%t, %i : T` for a tensor.
fn dim(d: &mut Draft) -> Read {
    let source = d.operand_then(",")?;
    if d.p.at("%") {
        let (index, ty) = (d.p.operand()?, d.tail()?.ty);
        d.add(source, ty);
        d.add(index, Type::INDEX);
        d.results.push(Type::INDEX.into());
        return Ok((ty.is_tensor(d.ctx) && d.reader.was_renamed(d.loc)).then_some(Version::LATE_2020));
    }
    let (index, ty) = (d.p.integer()?, d.tail()?);
    d.add(source, ty);
    d.set("index", d.ctx.int(Type::I64, index));
    d.results.push(Type::INDEX.into());
    Ok(d.reader.was_renamed(d.loc).then_some(Version::LATE_2019))
}

/// `%c, %a, %b : V`, where the condition is a vector too.
fn select(d: &mut Draft) -> Read {
    let (condition, first, second, ty) = (d.operand_then(",")?, d.operand_then(",")?, d.p.operand()?, d.tail()?.ty);
    if !d.reader.was_renamed(d.loc) || d.p.at(",") || ty.shape(d.ctx).is_none() || ty.is_memref(d.ctx) {
        return Ok(None);
    }
    let mask = ty.with_element(d.ctx, Type::I1);
    [(condition, mask), (first, ty), (second, ty)].into_iter().for_each(|(operand, ty)| d.add(operand, ty));
    d.results.push(ty.into());
    Ok(d.p.resolve(condition, mask).ok().map(|_| Version::LATE_2019))
}

/// `(%x) : T {…}`, or in 2020 `(%x) {…} : T`
fn reduce(d: &mut Draft) -> Read {
    let (value, def) = (d.p.enclosed("(", ")", Parser::operand)?, d.def());
    let ty = d.p.at(":").then(|| d.p.colon_type()).transpose()?;
    d.regions.push(d.p.bare_region(def, &[])?);
    let ty = ty.map_or_else(|| d.p.colon_type(), Ok)?;
    d.add(value, ty);
    Ok(Some(Version::V15))
}
