//! How the dialect's types are spelled. Within one of them, another leaves out its `!llvm.`.

use rappel_core::prelude::*;

use super::types::*;

const PREFIX: &str = "llvm.";

fn inner(p: &mut Parser) -> Result<Type> {
    let word = p.peek_word();
    match TYPES.iter().find(|def| &def.name.as_bytes()[PREFIX.len()..] == word) {
        Some(def) => {
            p.consume(word);
            p.type_body(def)
        }
        None => p.ty(),
    }
}

fn print_inner(p: &mut Printer, ty: Type) {
    match ty.kind(p.ctx) {
        TypeKind::Record { def, .. } if def != PpcFp128::DEF && is_compatible(p.ctx, ty) => {
            p.text(&def.name[PREFIX.len()..]).type_body(ty)
        }
        _ => p.ty(ty),
    };
}

fn print_list(p: &mut Printer, types: &[Type]) {
    p.separated(types, |p, &ty| print_inner(p, ty));
}

pub fn parse_pointer(p: &mut Parser) -> Result<Type> {
    let space = if p.at("<") { p.enclosed("<", ">", address_space_number)? } else { 0 };
    Ok(pointer(p.ctx, space))
}

fn address_space_number(p: &mut Parser) -> Result<u32> {
    ensure!(p.at_number(), at p.loc(), "expected an address space: a pointer has no pointee type");
    p.integer()
}

pub fn print_pointer(p: &mut Printer, Pointer { space }: Pointer) {
    if space != 0 {
        p.text("<").int(space).text(">");
    }
}

pub fn parse_array(p: &mut Parser) -> Result<Type> {
    p.enclosed("<", ">", |p| {
        let len = p.integer()?;
        p.expect_keyword("x")?;
        Ok(array(p.ctx, len, inner(p)?))
    })
}

pub fn print_array(p: &mut Printer, array: Array) {
    print_inner(p.text("<").int(array.len).text(" x "), array.element);
    p.text(">");
}

pub fn parse_struct(p: &mut Parser) -> Result<Type> {
    p.enclosed("<", ">", |p| {
        if p.at("\"") {
            return parse_identified(p);
        }
        ensure!(!p.at_keyword("opaque"), at p.loc(), "only a struct with a name can be opaque");
        parse_fields(p)
    })
}

fn parse_identified(p: &mut Parser) -> Result<Type> {
    let (ctx, loc, name) = (p.ctx, p.loc(), p.string()?);
    let ty = identified_struct(ctx, name);
    let is_open = p.open_types.contains(&ty);
    if p.at(">") {
        ensure!(is_open, at loc, "the fields of \"{}\" can be left out only within that struct", name.text(ctx));
        return Ok(ty);
    }
    p.expect(",")?;
    let contents = if p.eat_keyword("opaque") {
        Attr::UNIT
    } else {
        ensure!(!is_open, at loc, "an enclosing struct is named \"{}\" too", name.text(ctx));
        p.open_types.push(ty);
        let fields = parse_fields(p);
        p.open_types.pop();
        fields?.into()
    };
    ensure!(ty.set_contents(ctx, contents), at loc, "the struct \"{}\" is defined differently elsewhere", name.text(ctx));
    Ok(ty)
}

/// `packed (types)`, as a literal struct.
fn parse_fields(p: &mut Parser) -> Result<Type> {
    let is_packed = p.eat_keyword("packed");
    let fields: SmallVec<[Type; 16]> = p.list("(", ")", |p| {
        let (loc, ty) = (p.loc(), inner(p)?);
        check_member(p.ctx, ty).map(|()| ty).map_err(|error| error.at(loc))
    })?;
    Ok(Struct { name: None, fields: &fields, is_packed }.intern(p.ctx))
}

pub fn print_struct(p: &mut Printer, spelled: Struct) {
    let ctx = p.ctx;
    let Some(name) = spelled.name else {
        print_fields(p.text("<"), spelled);
        p.text(">");
        return;
    };
    let ty = identified_struct(ctx, name);
    p.text("<").string(name.bytes(ctx));
    match struct_body(ctx, ty) {
        _ if p.open_types.contains(&ty) => {}
        None => _ = p.text(", opaque"),
        Some(body) => {
            p.open_types.push(ty);
            print_fields(p.text(", "), body);
            p.open_types.pop();
        }
    }
    p.text(">");
}

fn print_fields(p: &mut Printer, body: Struct) {
    print_list(p.text(if body.is_packed { "packed (" } else { "(" }), body.fields);
    p.text(")");
}

pub fn parse_function(p: &mut Parser) -> Result<Type> {
    p.enclosed("<", ">", |p| {
        let (result, mut inputs, mut is_variadic) = (inner(p)?, SmallVec::<[Type; 8]>::new(), false);
        p.delimited("(", ")", |p| {
            ensure!(!is_variadic, at p.loc(), "`...` must come last");
            is_variadic = p.eat("...");
            if is_variadic { Ok(()) } else { inner(p).map(|input| inputs.push(input)) }
        })?;
        Ok(function(p.ctx, result, &inputs, is_variadic))
    })
}

pub fn print_function(p: &mut Printer, function: Function) {
    print_inner(p.text("<"), function.result);
    print_list(p.text(" ("), function.inputs);
    if function.is_variadic {
        p.text(if function.inputs.is_empty() { "..." } else { ", ..." });
    }
    p.text(")>");
}

pub fn parse_target(p: &mut Parser) -> Result<Type> {
    p.enclosed("<", ">", |p| {
        let (name, mut types, mut integers) = (p.string()?, Types::new(), Vec::new());
        while p.eat(",") {
            if p.at_number() || !integers.is_empty() {
                integers.push(p.integer::<u32>()? as i32);
            } else {
                types.push(inner(p)?);
            }
        }
        Ok(TargetExt { name, types: &types, integers: &integers }.intern(p.ctx))
    })
}

pub fn print_target(p: &mut Printer, target: TargetExt) {
    let ctx = p.ctx;
    p.text("<").string(target.name.bytes(ctx));
    target.types.iter().for_each(|&ty| _ = p.text(", ").ty(ty));
    target.integers.iter().for_each(|&integer| _ = p.text(", ").int(integer as u32));
    p.text(">");
}
