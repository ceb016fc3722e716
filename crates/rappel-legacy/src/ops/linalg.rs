//! The linalg ops that have gone or changed.

use rappel_core::prelude::*;
use rappel_dialects::index_list;
use rappel_dialects::linalg::{self, BinaryFn, ElementwiseKind, IteratorType, TypeFn, UnaryFn, element_of, shape_of};

use super::{Draft, Read, Syntax};
use crate::era::Version;
use crate::types::Pointing;

/// The products that `indexing_maps` and `cast` have replaced, with the loops that index each operand.
const PRODUCTS: [(&str, &str, [&[u32]; 3]); 5] = [
    ("linalg.matmul_transpose_a", "linalg.matmul", [&[2, 0], &[2, 1], &[0, 1]]),
    ("linalg.matmul_transpose_b", "linalg.matmul", [&[0, 2], &[1, 2], &[0, 1]]),
    ("linalg.matmul_unsigned", "linalg.matmul", [&[0, 2], &[2, 1], &[0, 1]]),
    ("linalg.batch_matmul_transpose_a", "linalg.batch_matmul", [&[0, 3, 1], &[0, 3, 2], &[0, 1, 2]]),
    ("linalg.batch_matmul_transpose_b", "linalg.batch_matmul", [&[0, 1, 3], &[0, 2, 3], &[0, 1, 2]]),
];

const ELEMENTWISE: [&str; 2] = ["linalg.elemwise_unary", "linalg.elemwise_binary"];

/// An op that MLIR 22 lacks, and the last release that had it.
pub fn gone(name: &str) -> Option<(&'static str, Version)> {
    let found = PRODUCTS.iter().map(|row| row.0).chain(ELEMENTWISE).find(|&old| old == name);
    found
        .map(|old| (old, Version::BEFORE_22))
        .or((name == "linalg.init_tensor").then_some(("linalg.init_tensor", Version::V15)))
}

pub fn syntax_of(name: &str) -> Option<Syntax> {
    Some(match name {
        "linalg.init_tensor" => init_tensor,
        "linalg.generic" => generic_with_windows,
        "linalg.fill" | "linalg.copy" => fill_or_copy,
        _ => return gone(name).map(|_| (|d| named(d).map(|()| Some(Version::BEFORE_22))) as Syntax),
    })
}

/// `[%size, 4] : type`
fn init_tensor(d: &mut Draft) -> Read {
    index_list::parse(d.p, "[", "]")?.0.into_iter().for_each(|size| d.add(size, Type::INDEX));
    d.tail().map(|ty| d.results.push(ty)).map(|()| Some(Version::V15))
}

/// `{attributes} ins(…) outs(…)`
fn operands(d: &mut Draft) -> Result<()> {
    d.dictionary()?;
    let mut counts = [0; 2];
    for (keyword, count) in ["ins", "outs"].into_iter().zip(&mut counts) {
        if d.p.eat_keyword(keyword) {
            *count = d.p.expect("(").and_then(|()| d.p.operands()).and_then(|uses| typed(d, &uses))?;
            d.p.expect(")")?;
        }
    }
    d.set_segments(&counts);
    Ok(())
}

/// `: types`, for these operands, which it counts.
fn typed<'a>(d: &mut Draft<'_, 'a>, uses: &[Use<'a>]) -> Result<usize> {
    let types = d.p.expect(":").and_then(|()| d.p.types())?;
    ensure!(uses.len() == types.len(), "there are {} values, but {} types", uses.len(), types.len());
    uses.iter().zip(types).for_each(|(&operand, ty)| d.add(operand, ty));
    Ok(uses.len())
}

fn results(d: &mut Draft) -> Result<()> {
    d.p.optional_arrow_types().map(|types| d.results.extend(types.into_iter().map(Pointing::from)))
}

fn named(d: &mut Draft) -> Result<()> {
    operands(d).and_then(|()| d.dictionary()).and_then(|()| results(d))
}

/// `(%from, %to) : type, type`, or a fill that converts its value.
fn fill_or_copy(d: &mut Draft) -> Read {
    if d.p.at("(") {
        let uses = d.p.enclosed("(", ")", Parser::operands)?;
        d.dictionary().and_then(|()| typed(d, &uses)).and_then(|_| results(d))?;
        d.set_segments(&[1, 1]);
        return Ok(Some(Version::V15));
    }
    named(d)?;
    Ok(is_converting_fill(d).then_some(Version::BEFORE_22))
}

fn is_converting_fill(d: &Draft) -> bool {
    matches!(d.uses[..], [(_, value), (_, output)] if d.name == "linalg.fill" && value.ty != element_of(d.ctx, output.ty))
}

fn generic_with_windows(d: &mut Draft) -> Read {
    let Some(entries) = d.p.attr()?.as_dictionary(d.ctx) else { return Ok(None) };
    d.attrs.extend(entries);
    if !d
        .get("iterator_types")
        .and_then(|kinds| kinds.as_array(d.ctx))
        .is_some_and(|kinds| kinds.contains(&d.ctx.string("window")))
    {
        return Ok(None);
    }
    operands(d)?;
    if d.p.eat_keyword("attrs") {
        d.p.expect("=").and_then(|()| d.dictionary())?;
    }
    d.regions.push(d.p.bare_region(linalg::Generic::DEF, &[])?);
    results(d).map(|()| Some(Version::V15))
}

pub fn upgrade(d: &mut Draft) -> Result<()> {
    let ctx = d.ctx;
    d.take(linalg::MEMOIZED_MAPS);
    if let Some((old, new, loops)) = PRODUCTS.into_iter().find(|row| row.0 == d.name) {
        let maps = loops.map(|counters| linalg::projection(ctx, loops[2].len() as u32 + 1, counters.iter().copied()));
        d.name = new;
        d.set("indexing_maps", ctx.array(&maps));
        if old.ends_with("unsigned") {
            d.set("cast", TypeFn::CastUnsigned.intern(ctx));
        }
    }
    match d.name {
        "linalg.init_tensor" => (d.name, _) = ("tensor.empty", d.take("static_sizes")),
        "linalg.generic" => name_iterators(d),
        "linalg.fill" if is_converting_fill(d) => {
            d.saw(Version::BEFORE_22);
            d.name = "linalg.copy";
        }
        name if ELEMENTWISE.contains(&name) => elementwise(d)?,
        _ => {}
    }
    if d.regions.is_empty() && linalg::is_structured(d.def()) {
        let mut state = OpState::new(d.def(), d.loc);
        state.operands.extend_from_slice(&d.operands);
        state.add_attrs(ctx, &Vec::from_iter(d.get("cast").map(|cast| ctx.named("cast", cast))))?;
        d.regions.push(linalg::named_body(ctx, d.p.body_mut(), &state, d.loc)?);
    }
    Ok(())
}

/// The kinds of loops were strings. A window's was a reduction that had to run in order, as all do here.
fn name_iterators(d: &mut Draft) {
    let ctx = d.ctx;
    let kind = |item: &Attr| match item.as_string()?.bytes(ctx) {
        b"window" => Some(IteratorType::Reduction.intern(ctx)),
        word => IteratorType::from_keyword(word).map(|kind| kind.intern(ctx)),
    };
    let words = d.get("iterator_types").and_then(|words| words.as_array(ctx)).filter(|words| !words.is_empty());
    if let Some(kinds) = words.and_then(|words| words.iter().map(kind).collect::<Option<Vec<_>>>()) {
        d.saw(Version::V15);
        d.set("iterator_types", ctx.array(&kinds));
    }
}

/// It converted its inputs to the output's type, which `linalg.elementwise` does not, and took scalars.
fn elementwise(d: &mut Draft) -> Result<()> {
    let (ctx, is_unary) = (d.ctx, d.name == ELEMENTWISE[0]);
    let keyword = match d.take("fun") {
        None => Some(if is_unary { "exp" } else { "add" }),
        Some(function) if is_unary => UnaryFn::from_attr(ctx, function).map(UnaryFn::keyword),
        Some(function) => BinaryFn::from_attr(ctx, function).map(BinaryFn::keyword),
    };
    let Some(kind) = keyword.and_then(|keyword| ElementwiseKind::from_keyword(keyword.as_bytes())) else {
        bail!("`fun` must be a `#linalg.{}_fn`", if is_unary { "unary" } else { "binary" })
    };
    let Some(cast) = d.take("cast").map_or(Some(TypeFn::CastSigned), |cast| TypeFn::from_attr(ctx, cast)) else {
        bail!("`cast` must be a `#linalg.type_fn`")
    };
    d.regions = vec![linalg::converting_body(ctx, d.p.body_mut(), &d.operands, kind, cast, d.loc)?];
    let types: Types = d.operands.iter().map(|&operand| d.ty(operand)).collect();
    let (output, rank) = (types[kind.arity()], shape_of(ctx, types[kind.arity()]).len() as u32);
    let map = |&ty: &Type| linalg::projection(ctx, rank, 0..if shape_of(ctx, ty).is_empty() { 0 } else { rank });
    d.set("indexing_maps", ctx.array(&types.iter().map(map).collect::<Vec<_>>()));
    if types.iter().all(|&ty| element_of(ctx, ty) == element_of(ctx, output)) {
        d.name = "linalg.elementwise";
        d.set("kind", kind.intern(ctx));
    } else {
        d.name = "linalg.generic";
        d.set("iterator_types", ctx.array(&vec![IteratorType::Parallel.intern(ctx); rank as usize]));
    }
    Ok(())
}

/// The body of a `linalg.map` had no argument for the output. Tells whether this one lacked it.
pub fn give_map_its_output(p: &mut Parser, state: &OpState) -> bool {
    let (ctx, map) = (p.ctx, state.parts(p.ctx).view::<linalg::Map>());
    let body = p.body_mut();
    let block = body.entry(map.body).filter(|&block| body.arguments(block).len() == map.inputs.len());
    block.map(|block| body.add_argument(block, element_of(ctx, body.ty(map.output)), state.loc)).is_some()
}
