//! The arith, index, math, complex and ub dialects. An operand that could make an op undefined is mended first.

use crate::generator::{Generator, Recipe, Value};
use crate::types::{Element, I1, I64, Type};

pub const RECIPES: &[Recipe] = &[
    integer_binary,
    integer_binary,
    integer_binary,
    integer_binary,
    index_arithmetic,
    float_binary,
    comparison,
    selection,
    cast,
    cast,
    extended_product,
    bit_count,
    float_function,
    complex_arithmetic,
    unused_poison,
];

/// An integer operand, read both ways.
#[derive(Clone, Copy)]
struct Int {
    signed: i128,
    unsigned: i128,
}

type OnIntegers = fn(Int, Int) -> i128;
type OnFloats = fn(f64, f64) -> f64;
type OnFloat = fn(f64) -> f64;

/// The name in arith, the name in index if it has one, and the meaning.
const INTEGER_OPS: [(&str, &str, OnIntegers); 20] = [
    ("addi", "add", |a, b| a.signed + b.signed),
    ("subi", "sub", |a, b| a.signed - b.signed),
    ("muli", "mul", |a, b| a.signed * b.signed),
    ("andi", "and", |a, b| a.signed & b.signed),
    ("ori", "or", |a, b| a.signed | b.signed),
    ("xori", "xor", |a, b| a.signed ^ b.signed),
    ("maxsi", "maxs", |a, b| a.signed.max(b.signed)),
    ("minsi", "mins", |a, b| a.signed.min(b.signed)),
    ("maxui", "maxu", |a, b| a.unsigned.max(b.unsigned)),
    ("minui", "minu", |a, b| a.unsigned.min(b.unsigned)),
    ("shli", "shl", |a, b| a.signed << b.unsigned),
    ("shrsi", "shrs", |a, b| a.signed >> b.unsigned),
    ("shrui", "shru", |a, b| a.unsigned >> b.unsigned),
    ("divui", "divu", |a, b| a.unsigned / b.unsigned),
    ("remui", "remu", |a, b| a.unsigned % b.unsigned),
    ("ceildivui", "ceildivu", |a, b| -floor_quotient(-a.unsigned, b.unsigned)),
    ("divsi", "divs", |a, b| a.signed / b.signed),
    ("remsi", "rems", |a, b| a.signed % b.signed),
    ("ceildivsi", "ceildivs", |a, b| -floor_quotient(-a.signed, b.signed)),
    ("floordivsi", "floordivs", |a, b| floor_quotient(a.signed, b.signed)),
];

const FLOAT_OPS: [(&str, OnFloats); 7] = [
    ("addf", |a, b| a + b),
    ("subf", |a, b| a - b),
    ("mulf", |a, b| a * b),
    ("divf", |a, b| a / b),
    ("remf", |a, b| a % b),
    ("maximumf", |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }),
    ("minimumf", |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) }),
];

const FLOAT_FUNCTIONS: [(&str, OnFloat); 8] = [
    ("arith.negf", |x| -x),
    ("math.absf", f64::abs),
    ("math.ceil", f64::ceil),
    ("math.floor", f64::floor),
    ("math.round", f64::round),
    ("math.roundeven", f64::round_ties_even),
    ("math.trunc", f64::trunc),
    ("math.sqrt", f64::sqrt),
];

pub fn floor_quotient(a: i128, b: i128) -> i128 {
    (a * b.signum()).div_euclid(b.abs())
}

/// What the binary op of this name in arith does to two lanes.
pub fn meaning(name: &str, element: Element) -> impl Fn(u64, u64) -> u64 + Copy + use<> {
    let on_integers = INTEGER_OPS.iter().find(|op| op.0 == name).map(|op| op.2);
    let on_floats = FLOAT_OPS.iter().find(|op| op.0 == name).map(|op| op.1);
    let int = move |lane: u64| Int { signed: element.signed(lane), unsigned: lane.into() };
    move |a, b| match on_floats {
        Some(op) => element.round(op(element.float(a), element.float(b))),
        None => element.wrap(on_integers.unwrap()(int(a), int(b))),
    }
}

pub fn binary(g: &mut Generator, name: &str, a: Value, b: Value) -> Value {
    let is_index = a.ty == Element::Index.scalar() && g.rng.bool() && !(g.is_portable && name == "ceildivsi");
    let text = match INTEGER_OPS.iter().find(|op| op.0 == name) {
        Some((_, in_index, _)) if is_index => format!("index.{in_index} {a}, {b}"),
        _ => format!("arith.{name} {a}, {b} : {}", a.ty),
    };
    let op = meaning(name, a.ty.element);
    g.lanewise(text, a.ty.element, [a, b], move |[a, b]| op(a, b))
}

pub fn compare(g: &mut Generator, predicate: &'static str, a: Value, b: Value) -> Value {
    let (ty, element) = (a.ty, a.ty.element);
    let text = match element.is_float() {
        true => format!("arith.cmpf {predicate}, {a}, {b} : {ty}"),
        false if ty == Element::Index.scalar() && g.rng.bool() => format!("index.cmp {predicate}({a}, {b})"),
        false => format!("arith.cmpi {predicate}, {a}, {b} : {ty}"),
    };
    g.lanewise(text, I1, [a, b], move |[a, b]| {
        let order = match element.is_float() {
            true => element.float(a).partial_cmp(&element.float(b)),
            false if predicate.starts_with('s') => Some(element.signed(a).cmp(&element.signed(b))),
            false => Some(a.cmp(&b)),
        };
        let holds = order.map_or(predicate.starts_with('u'), |order| match &predicate[predicate.len() - 2..] {
            "eq" => order.is_eq(),
            "ne" => order.is_ne(),
            "lt" => order.is_lt(),
            "le" => order.is_le(),
            "gt" => order.is_gt(),
            "ge" => order.is_ge(),
            _ => predicate == "ord",
        });
        holds.into()
    })
}

fn select(g: &mut Generator, condition: Value, a: Value, b: Value) -> Value {
    let text = format!("arith.select {condition}, {a}, {b} : {}, {}", condition.ty, a.ty);
    g.lanewise(text, a.ty.element, [condition, a, b], |[condition, a, b]| if condition == 1 { a } else { b })
}

fn convert(g: &mut Generator, name: &str, value: Value, to: Element, lane: impl Fn(u64) -> u64 + 'static) -> Value {
    g.lanewise(format!("{name} {value} : {} to {}", value.ty, value.ty.with(to)), to, [value], move |[x]| lane(x))
}

fn resize(g: &mut Generator, value: Value, to: Element, is_signed: bool) -> Value {
    let from = value.ty.element;
    let name = match [from, to].contains(&Element::Index) {
        _ if from == to => return value,
        true if value.ty.shape.is_empty() && g.rng.bool() => ["index.castu", "index.casts"],
        true => ["arith.index_castui", "arith.index_cast"],
        false if to.bits() < from.bits() => ["arith.trunci"; 2],
        false => ["arith.extui", "arith.extsi"],
    };
    convert(g, name[usize::from(is_signed)], value, to, move |x| {
        to.wrap(if is_signed { from.signed(x) } else { x.into() })
    })
}

/// A NaN's sign and payload are left to the processor, so this must come before any op that shows them.
fn without_nan(g: &mut Generator, value: Value) -> Value {
    let (is_nan, stand_in) = (compare(g, "uno", value, value), g.splat(value.ty, 777));
    select(g, is_nan, stand_in, value)
}

/// The bits of each lane, as an `i64`.
pub fn to_word(g: &mut Generator, mut value: Value) -> Value {
    if value.ty.element.is_float() {
        let number = without_nan(g, value);
        value = convert(g, "arith.bitcast", number, Element::Int(value.ty.element.bits()), |bits| bits);
    }
    resize(g, value, I64, false)
}

/// Often one of them is what an identity is about: 0, 1, -1 or the other.
fn pair(g: &mut Generator, suits: fn(Element) -> bool) -> (Value, Value) {
    let (ty, special) = (g.type_where(suits), g.pick(&[0, 0, 1, -1]));
    let value = g.any(ty);
    match g.rng.u8(..10) {
        0 | 1 => (g.splat(ty, special), value),
        2 | 3 => (value, g.splat(ty, special)),
        4 => (value, value),
        _ => (value, g.any(ty)),
    }
}

fn integer_binary(g: &mut Generator) -> Option<Value> {
    let ((name, ..), (a, mut b)) = (g.pick(&INTEGER_OPS), pair(g, |element| !element.is_float()));
    let (ty, divides) = (a.ty, name.contains("div") || name.contains("rem"));
    if name.starts_with("sh") {
        let width = g.splat(ty, ty.element.bits().into());
        b = binary(g, "remui", b, width);
    } else if divides && ty.element == I1 {
        return None;
    } else if divides {
        let [zero, one, minus_one, least] = [0, 1, -1, ty.element.least().into()].map(|number| g.splat(ty, number));
        let mut is_undefined = compare(g, "eq", b, zero);
        if name.ends_with("divsi") || (name == "remsi" && g.is_portable) {
            let (is_least, negates) = (compare(g, "eq", a, least), compare(g, "eq", b, minus_one));
            let overflows = binary(g, "andi", is_least, negates);
            is_undefined = binary(g, "ori", is_undefined, overflows);
        }
        b = select(g, is_undefined, one, b);
    }
    Some(binary(g, name, a, b))
}

/// What lowering folds and reuses.
fn index_arithmetic(g: &mut Generator) -> Option<Value> {
    let ((a, b), names) = (pair(g, |element| element == Element::Index), ["addi", "subi", "muli"]);
    let [first, second] = [g.pick(&names), g.pick(&names)].map(|name| binary(g, name, a, b));
    g.observe(first);
    Some(second)
}

fn float_binary(g: &mut Generator) -> Option<Value> {
    let ((name, _), (a, b)) = (g.pick(&FLOAT_OPS), pair(g, Element::is_float));
    (!g.is_portable || !name.starts_with("max") && !name.starts_with("min")).then(|| binary(g, name, a, b))
}

fn comparison(g: &mut Generator) -> Option<Value> {
    let (a, b) = pair(g, |_| true);
    let predicates = match a.ty.element.is_float() {
        true => "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno",
        false => "eq ne slt sle sgt sge ult ule ugt uge",
    };
    let predicate = g.pick(&predicates.split(' ').collect::<Vec<_>>());
    Some(compare(g, predicate, a, b))
}

fn selection(g: &mut Generator) -> Option<Value> {
    let a = g.recent(|_| true)?;
    let (b, ty) = (g.any(a.ty), a.ty);
    if ty.layout.is_none() && g.rng.bool() {
        let condition = g.any(ty.with(I1));
        return Some(select(g, condition, a, b));
    }
    let condition = g.any(I1.scalar());
    Some(g.op(format!("arith.select {condition}, {a}, {b} : {ty}"), ty, move |m| {
        m.lanes([b, a][m.scalar(condition) as usize])
    }))
}

fn cast(g: &mut Generator) -> Option<Value> {
    let (value, to, is_signed) = (pair(g, |_| true).0, g.element(), g.rng.bool());
    let from = value.ty.element;
    Some(match (from.is_float(), to.is_float()) {
        (false, false) => resize(g, value, to, is_signed),
        _ if from == to || [from, to].contains(&Element::Index) => return None,
        (true, true) => {
            let name = if to == Element::F64 { "arith.extf" } else { "arith.truncf" };
            convert(g, name, value, to, move |x| to.round(from.float(x)))
        }
        (false, true) => convert(g, if is_signed { "arith.sitofp" } else { "arith.uitofp" }, value, to, move |x| {
            let number = if is_signed { from.signed(x) } else { x.into() };
            to.round(if to == Element::F32 { (number as f32).into() } else { number as f64 })
        }),
        (true, false) => {
            let least = if is_signed { -i128::from(to.least()) } else { 0 };
            let [low, high, zero] = [least, least + (1 << to.bits()), 0].map(|number| g.splat(value.ty, number));
            let (is_above, is_below) = (compare(g, "oge", value, low), compare(g, "olt", value, high));
            let fits = binary(g, "andi", is_above, is_below);
            let value = select(g, fits, value, zero);
            convert(g, if is_signed { "arith.fptosi" } else { "arith.fptoui" }, value, to, move |x| {
                to.wrap(from.float(x) as i128)
            })
        }
    })
}

/// MLIR 22 lowers some ops only on scalars and rows.
fn upstream_lowers(g: &Generator, ty: Type) -> Option<()> {
    (!g.is_portable || ty.shape.len() < 2).then_some(())
}

fn extended_product(g: &mut Generator) -> Option<Value> {
    let ((a, b), is_signed) = (pair(g, |element| matches!(element, Element::Int(_))), g.rng.bool());
    let (ty, element) = (a.ty, a.ty.element);
    upstream_lowers(g, ty)?;
    let text = format!("arith.mul{}i_extended {a}, {b} : {ty}", if is_signed { 's' } else { 'u' });
    let number = move |lane: u64| if is_signed { element.signed(lane) } else { lane.into() };
    let halves = g.ops(text, &[ty, ty], move |m| {
        let products = || m.lanes(a).into_iter().zip(m.lanes(b)).map(|(a, b)| number(a).wrapping_mul(number(b)));
        [0, element.bits()].map(|shift| products().map(|product| element.wrap(product >> shift)).collect()).into()
    });
    g.rng.choice(halves)
}

fn bit_count(g: &mut Generator) -> Option<Value> {
    let (value, name) =
        (pair(g, |element| matches!(element, Element::Int(_))).0, g.pick(&["absi", "ctlz", "cttz", "ctpop"]));
    let element = value.ty.element;
    upstream_lowers(g, value.ty)?;
    Some(g.lanewise(format!("math.{name} {value} : {}", value.ty), element, [value], move |[x]| match name {
        "absi" => element.wrap(element.signed(x).abs()),
        "ctlz" => (x.leading_zeros() + element.bits() - 64).into(),
        "cttz" => x.trailing_zeros().min(element.bits()).into(),
        _ => x.count_ones().into(),
    }))
}

fn float_function(g: &mut Generator) -> Option<Value> {
    let ((name, function), (a, b)) = (g.pick(&FLOAT_FUNCTIONS), pair(g, Element::is_float));
    let (ty, e) = (a.ty, a.ty.element);
    Some(match g.rng.u8(..6) {
        0 => {
            let sign = without_nan(g, b);
            g.lanewise(format!("math.copysign {a}, {sign} : {ty}"), e, [a, sign], move |[a, b]| {
                a & !e.least() | b & e.least()
            })
        }
        1 => {
            let c = g.any(ty);
            g.lanewise(format!("math.fma {a}, {b}, {c} : {ty}"), e, [a, b, c], move |lanes| {
                let [a, b, c] = lanes.map(|lane| e.float(lane));
                e.round(if e == Element::F32 { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
            })
        }
        _ => g.lanewise(format!("{name} {a} : {ty}"), e, [a], move |[x]| e.round(function(e.float(x)))),
    })
}

fn complex_arithmetic(g: &mut Generator) -> Option<Value> {
    let (element, name, is_real) = (g.element_where(Element::is_float), g.pick(&["add", "sub", "mul"]), g.rng.bool());
    let (parts, ty) = ([(); 4].map(|()| g.any(element.scalar())), format!("complex<{element}>"));
    let [x, y] = [0, 2].map(|first| g.passing(format!("complex.create {}, {} : {ty}", parts[first], parts[first + 1])));
    let z = g.passing(format!("complex.{name} {x}, {y} : {ty}"));
    let [add, sub, mul] = ["addf", "subf", "mulf"].map(|name| meaning(name, element));
    let text = format!("complex.{} {z} : {ty}", if is_real { "re" } else { "im" });
    Some(g.lanewise(text, element, parts, move |[a, b, c, d]| {
        let (real, imaginary) = match name {
            "add" => (add(a, c), add(b, d)),
            "sub" => (sub(a, c), sub(b, d)),
            _ => (sub(mul(a, c), mul(b, d)), add(mul(a, d), mul(b, c))),
        };
        if is_real { real } else { imaginary }
    }))
}

fn unused_poison(g: &mut Generator) -> Option<Value> {
    let (value, always) = (pair(g, |_| true).0, g.splat(I1.scalar(), 1));
    let (poison, always) = (g.passing(format!("ub.poison : {}", value.ty)), g.hide(always));
    Some(g.op(format!("arith.select {always}, {value}, {poison} : {}", value.ty), value.ty, move |m| m.lanes(value)))
}
