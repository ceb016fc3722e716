//! How calls are spelled: `fastcc @f(%a) vararg(type) ["tag"(%b : i32)] {attrs} : (i32 {attrs}) -> i32`.

use rappel_core::prelude::*;
use rappel_core::text::function::PrintedSignature;

use super::calls::{Call, CallIntrinsic, Invoke, bundles, split_callee};
use super::enums::{CConv, TailCallKind};
use super::types::{Function, Void};

/// The attributes that have their own place in the syntax.
const SPELLED: [&str; 9] = [
    "callee",
    "intrin",
    "var_callee_type",
    "CConv",
    "TailCallKind",
    "op_bundle_sizes",
    "op_bundle_tags",
    "arg_attrs",
    "res_attrs",
];

type Uses<'a> = SmallVec<[Use<'a>; 8]>;

/// `["tag"(%a, %b : type, type), …]`
#[derive(Default)]
pub struct Bundles {
    pub operands: Vec<Value>,
    pub sizes: Vec<i32>,
    tags: Vec<Attr>,
}

impl Bundles {
    /// Reads the list, if it is next.
    #[inline]
    pub fn parse(p: &mut Parser) -> Result<Self> {
        let mut bundles = Self::default();
        if p.at("[") {
            p.delimited("[", "]", |p| {
                bundles.tags.push(p.string()?.into());
                let values = p.enclosed("(", ")", Parser::typed_values)?;
                bundles.sizes.push(values.len() as i32);
                bundles.operands.extend(values);
                Ok(())
            })?;
        }
        Ok(bundles)
    }

    pub fn tags(&self) -> Option<&[Attr]> {
        Some(&self.tags[..]).filter(|tags| !tags.is_empty())
    }

    /// A space and the list, unless it is empty.
    pub fn print(p: &mut Printer, operands: &[Value], sizes: &[i32], tags: Option<&[Attr]>) {
        if sizes.is_empty() {
            return;
        }
        p.text(" [").separated(bundles(operands, sizes, tags), |p, (tag, values)| {
            p.attr(tag.into()).text("(");
            if !values.is_empty() {
                p.values(values).text(" : ").types_of(values);
            }
            p.text(")");
        });
        p.text("]");
    }
}

/// What follows the arguments' names.
struct Tail {
    arguments: Values,
    bundles: Bundles,
    arg_attrs: Option<Attr>,
    res_attrs: Option<Attr>,
}

/// `@name(%a)` or `%pointer(%a)`.
fn parse_callee<'a>(p: &mut Parser<'a>, uses: &mut Uses<'a>) -> Result<Option<Name>> {
    let callee =
        if p.at("%") { p.operand().map(|pointer| uses.push(pointer)).map(|()| None)? } else { Some(p.symbol_name()?) };
    parse_arguments(p, uses).map(|()| callee)
}

fn parse_arguments<'a>(p: &mut Parser<'a>, uses: &mut Uses<'a>) -> Result<()> {
    p.delimited("(", ")", |p| p.operand().map(|argument| uses.push(argument)))
}

fn parse_vararg(p: &mut Parser) -> Result<Option<Type>> {
    if !p.eat_keyword("vararg") {
        return Ok(None);
    }
    let (loc, ty) = (p.loc(), p.enclosed("(", ")", Parser::ty)?);
    ensure!(ty.is::<Function>(p.ctx), at loc, "`vararg` takes an `!llvm.func`, not `{}`", p.ctx.show(ty));
    Ok(Some(ty))
}

/// `(type {attrs}, …)`. Appends the types, and gives the attributes.
fn parse_parameters(p: &mut Parser, types: &mut Types) -> Result<Option<Attr>> {
    let attrs: SmallVec<[_; 8]> = p.list("(", ")", |p| {
        types.push(p.ty()?);
        p.at("{").then(|| p.attr()).transpose()
    })?;
    Ok(p.ctx.parameter_attrs(attrs.iter().copied()))
}

fn parse_tail<'a>(p: &mut Parser<'a>, state: &mut OpState, uses: &[Use<'a>], is_direct: bool) -> Result<Tail> {
    let (bundles, mut inputs, mut results) = (Bundles::parse(p)?, Types::new(), Types::new());
    p.attr_dict(state)?;
    p.expect(":")?;
    if !is_direct {
        inputs.push(p.ty()?);
        ensure!(p.eat(","), at p.loc(), "an indirect call gives the pointer's type, a comma, and then the signature");
    }
    let (loc, arg_attrs) = (p.loc(), parse_parameters(p, &mut inputs)?);
    let res_attrs = match p.eat("->") {
        true if p.at("(") => parse_parameters(p, &mut results)?,
        true => p.ty().map(|ty| results.push(ty)).map(|()| None)?,
        false => None,
    };
    ensure!(results.len() <= 1, at loc, "a call has at most one result");
    ensure!(!results.iter().any(|ty| ty.is::<Void>(p.ctx)), at loc, "a call that gives nothing ends in `-> ()`");
    state.results.extend(results);
    Ok(Tail { arguments: p.resolve_each(uses, &inputs)?, bundles, arg_attrs, res_attrs })
}

pub fn parse_call(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let cconv = p.optional_enumeration().unwrap_or(CConv::C);
    let (tail_call, mut uses) = (p.optional_enumeration().unwrap_or(TailCallKind::None), Uses::new());
    let (callee, var_callee_type) = (parse_callee(p, &mut uses)?, parse_vararg(p)?);
    let Tail { ref arguments, ref bundles, arg_attrs, res_attrs } = parse_tail(p, state, &uses, callee.is_some())?;
    let call = Call {
        arguments,
        bundle_operands: &bundles.operands,
        bundle_sizes: &bundles.sizes,
        bundle_tags: bundles.tags(),
        callee,
        var_callee_type,
        cconv,
        tail_call,
        arg_attrs,
        res_attrs,
        ..default()
    };
    state.fill(p.ctx, call);
    Ok(())
}

pub fn parse_invoke(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (cconv, mut uses) = (p.optional_enumeration().unwrap_or(CConv::C), Uses::new());
    let callee = parse_callee(p, &mut uses)?;
    p.expect_keyword("to")?;
    let (normal_dest, ref normal_values) = p.successor_with_operands()?;
    p.expect_keyword("unwind")?;
    let (unwind_dest, ref unwind_values) = p.successor_with_operands()?;
    let var_callee_type = parse_vararg(p)?;
    let Tail { ref arguments, ref bundles, arg_attrs, res_attrs } = parse_tail(p, state, &uses, callee.is_some())?;
    let invoke = Invoke {
        arguments,
        normal_values,
        unwind_values,
        bundle_operands: &bundles.operands,
        callee,
        var_callee_type,
        cconv,
        bundle_sizes: &bundles.sizes,
        bundle_tags: bundles.tags(),
        arg_attrs,
        res_attrs,
        branch_weights: None,
        normal_dest,
        unwind_dest,
    };
    state.fill(p.ctx, invoke);
    Ok(())
}

pub fn parse_intrinsic(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (name, mut uses) = (p.string()?, Uses::new());
    parse_arguments(p, &mut uses)?;
    let Tail { ref arguments, ref bundles, arg_attrs, res_attrs } = parse_tail(p, state, &uses, true)?;
    let (bundle_operands, bundle_sizes, bundle_tags) = (&bundles.operands, &bundles.sizes, bundles.tags());
    let call = CallIntrinsic {
        arguments,
        bundle_operands,
        name,
        bundle_sizes,
        bundle_tags,
        arg_attrs,
        res_attrs,
        ..default()
    };
    state.fill(p.ctx, call);
    Ok(())
}

/// A space and the keyword, unless it is the enum's first.
pub fn print_unless_default<E: Enumeration + PartialEq>(p: &mut Printer, value: E) {
    if value != E::blank() {
        p.text(" ").enumeration(value);
    }
}

fn print_callee(p: &mut Printer, callee: Option<Name>, operands: &[Value]) {
    let (pointer, arguments) = split_callee(callee, operands);
    match pointer {
        Some(pointer) => p.text(" ").value(pointer),
        None => p.text(" ").symbol_name(callee.unwrap_or_default()),
    };
    p.text("(").values(arguments).text(")");
}

fn print_vararg(p: &mut Printer, ty: Option<Type>) {
    if let Some(ty) = ty {
        p.text(" vararg(").ty(ty).text(")");
    }
}

fn print_types(p: &mut Printer, callee: Option<Name>, operands: &[Value]) {
    let (op, (pointer, arguments)) = (p.op(), split_callee(callee, operands));
    p.op_attrs(" ", |index| op.def().attrs[index].unless_default(op.ctx, op.props()[index]), &SPELLED).text(" : ");
    if let Some(pointer) = pointer {
        p.types_of(&[pointer]).text(", ");
    }
    p.signature(PrintedSignature {
        inputs: &arguments.iter().map(|&argument| op.body.ty(argument)).collect::<Types>(),
        results: op.result_types(),
        arg_attrs: op.attr("arg_attrs"),
        res_attrs: op.attr("res_attrs"),
        shows_empty_results: true,
        ..default()
    });
}

pub fn print_call(p: &mut Printer, op: Call) {
    print_unless_default(p, op.cconv);
    print_unless_default(p, op.tail_call);
    print_callee(p, op.callee, op.arguments);
    print_vararg(p, op.var_callee_type);
    Bundles::print(p, op.bundle_operands, op.bundle_sizes, op.bundle_tags);
    print_types(p, op.callee, op.arguments);
}

pub fn print_invoke(p: &mut Printer, op: Invoke) {
    print_unless_default(p, op.cconv);
    print_callee(p, op.callee, op.arguments);
    p.text(" to ").successor_with_operands(op.normal_dest, op.normal_values);
    p.text(" unwind ").successor_with_operands(op.unwind_dest, op.unwind_values);
    print_vararg(p, op.var_callee_type);
    Bundles::print(p, op.bundle_operands, op.bundle_sizes, op.bundle_tags);
    print_types(p, op.callee, op.arguments);
}

pub fn print_intrinsic(p: &mut Printer, op: CallIntrinsic) {
    p.text(" ").attr(op.name.into()).text("(").values(op.arguments).text(")");
    Bundles::print(p, op.bundle_operands, op.bundle_sizes, op.bundle_tags);
    print_types(p, Some(op.name), op.arguments);
}
