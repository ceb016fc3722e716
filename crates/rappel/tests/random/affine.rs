//! The affine dialect. Its operands are small, so nothing overflows.

use crate::control::{arm, bindings, body, carried};
use crate::generator::{Generator, Machine, Recipe, Value, types_of};
use crate::memrefs::memref;
use crate::scalars::floor_quotient;
use crate::types::{Element, list};

pub const RECIPES: &[Recipe] = &[application, application, for_loop, conditional, access, delinearize];

struct Expr {
    text: String,
    value: Box<dyn Fn(&Machine) -> i128>,
}

impl Expr {
    fn constant(number: i128) -> Self {
        Self { text: number.to_string(), value: Box::new(move |_| number) }
    }

    fn random(g: &mut Generator, depth: usize) -> Self {
        if depth == 0 {
            let position = g.rng.usize(..g.dimensions.len());
            let operand = g.dimensions[position];
            return Self {
                text: format!("d{position}"),
                value: Box::new(move |m| Element::Index.signed(m.scalar(operand))),
            };
        }
        let (operator, left) =
            (g.pick(&["+", "+", "-", "*", "mod", "floordiv", "ceildiv"]), Self::random(g, depth - 1));
        let right = match operator {
            "+" | "-" if g.rng.bool() => Self::random(g, depth - 1),
            "+" | "-" | "*" => Self::constant(g.rng.i128(-6..9)),
            _ => Self::constant(g.pick(&[1, 2, 3, 4, 6, 8])),
        };
        left.join(operator, right)
    }

    fn join(self, operator: &'static str, right: Self) -> Self {
        let text = format!("({} {operator} {})", self.text, right.text);
        let value = move |m: &Machine| match (operator, (self.value)(m), (right.value)(m)) {
            ("+", a, b) => a + b,
            ("-", a, b) => a - b,
            ("*", a, b) => a * b,
            ("mod", a, b) => a.rem_euclid(b),
            ("floordiv", a, b) => floor_quotient(a, b),
            (_, a, b) => -floor_quotient(-a, b),
        };
        Self { text, value: Box::new(value) }
    }

    fn below(g: &mut Generator, end: usize) -> Self {
        Self::random(g, 2).join("mod", Self::constant(end as i128))
    }
}

fn dimension_names(g: &Generator) -> String {
    list((0..g.dimensions.len()).map(|position| format!("d{position}")))
}

/// The map of these results, applied to the dimensions at hand.
fn applied(g: &Generator, results: &[Expr]) -> String {
    let results = list(results.iter().map(|result| &result.text));
    format!("affine_map<({}) -> ({results})>({})", dimension_names(g), list(&g.dimensions))
}

fn values<'a>(results: &'a [Expr], machine: &'a Machine) -> impl Iterator<Item = i128> + 'a {
    results.iter().map(|result| (result.value)(machine))
}

fn application(g: &mut Generator) -> Option<Value> {
    let name = g.pick(&["apply", "apply", "min", "max"]);
    let results: Vec<_> = (0..if name == "apply" { 1 } else { 3 }).map(|_| Expr::random(g, 3)).collect();
    Some(g.op(format!("affine.{name} {}", applied(g, &results)), Element::Index.scalar(), move |m| {
        let result = values(&results, m).reduce(if name == "min" { i128::min } else { i128::max });
        vec![result.unwrap() as u64]
    }))
}

fn for_loop(g: &mut Generator) -> Option<Value> {
    let (initial, step) = (carried(g)?, g.rng.usize(1..4));
    let (types, starts) = (
        types_of(&initial),
        [Expr::below(g, 3).join("-", Expr::constant(2)), Expr::random(g, 0).join("-", Expr::constant(8))],
    );
    let ends = [Expr::below(g, 6), Expr::constant(g.rng.i128(..).rem_euclid(5))];
    let region = g.region(&[&[Element::Index.scalar()], &*types].concat(), |g, arguments| {
        g.dimensions.push(arguments[0]);
        g.observe(arguments[0]);
        body(g, &types)
    });
    let text = format!(
        "affine.for {} = max {} to min {} step {step} iter_args({}) -> ({}) {{\n{}}}",
        region.arguments[0],
        applied(g, &starts),
        applied(g, &ends),
        bindings(&region.arguments[1..], &initial),
        list(&types),
        region.ending_in("affine.yield")
    );
    let results = g.ops(text, &types, move |m| {
        let counters = (values(&starts, m).max().unwrap()..values(&ends, m).min().unwrap()).step_by(step);
        counters.fold(m.all(&initial), |values, counter| region.run(m, [vec![vec![counter as u64]], values].concat()))
    });
    g.rng.choice(results)
}

fn conditional(g: &mut Generator) -> Option<Value> {
    let (types, inequality, equality) = (types_of(&carried(g)?), Expr::random(g, 2), Expr::below(g, 2));
    let set = format!("affine_set<({}) : ({} >= 0, {} == 0)>", dimension_names(g), inequality.text, equality.text);
    let arms = [arm(g, &types), arm(g, &types)];
    let [otherwise, then] = arms.each_ref().map(|arm| arm.ending_in("affine.yield"));
    let text =
        format!("affine.if {set}({}) -> ({}) {{\n{then}}} else {{\n{otherwise}}}", list(&g.dimensions), list(&types));
    g.ops(text, &types, move |m| {
        arms[usize::from((inequality.value)(m) >= 0 && (equality.value)(m) == 0)].run(m, Vec::new())
    })
    .pop()
}

fn access(g: &mut Generator) -> Option<Value> {
    let base = memref(g);
    let indices: Vec<_> = base.ty.shape.iter().map(|&size| Expr::below(g, size)).collect();
    let place = format!("{base}[{}] : {}", list(indices.iter().map(|index| &index.text)), base.ty);
    let name = |text: String, (position, operand): (usize, &Value)| {
        text.replace(&format!("(d{position} "), &format!("({operand} "))
            .replace(&format!(" d{position})"), &format!(" {operand})"))
    };
    let place = g.dimensions.iter().enumerate().fold(place, name);
    let position = move |m: &Machine| values(&indices, m).map(|index| index as usize).collect::<Vec<_>>();
    if g.rng.bool() {
        return Some(
            g.op(format!("affine.load {place}"), base.ty.element.scalar(), move |m| vec![m.read(base, &position(m))]),
        );
    }
    let value = g.any(base.ty.element.scalar());
    g.effect(format!("affine.store {value}, {place}"), move |m| m.write(base, &position(m), m.scalar(value)));
    Some(base)
}

fn delinearize(g: &mut Generator) -> Option<Value> {
    let space = Element::Index.shaped(&g.shape(3));
    let linear = g.index_below(space.count());
    let basis =
        list(space.shape.iter().map(|&size| if g.rng.bool() { size.to_string() } else { g.index(size).to_string() }));
    let text = format!("affine.delinearize_index {linear} into ({basis}) : index, index, index");
    let indices = g.ops(text, &[linear.ty; 3], move |m| {
        space.positions().nth(m.scalar(linear) as usize).unwrap().into_iter().map(|index| vec![index as u64]).collect()
    });
    g.rng.choice(indices)
}
