//! The scf, cf and func dialects.

use std::mem::take;
use std::rc::Rc;

use crate::generator::{Generator, Recipe, Region, Value, typed, types_of};
use crate::scalars::{binary, compare, meaning};
use crate::types::{Element, I1, I32, Type, list};

pub const RECIPES: &[Recipe] = &[conditional, for_loop, for_loop, while_loop, switch, branches, parallel_sum, call];

/// Counts the program's own function and the one that it calls.
const DEEPEST: usize = 4;

pub fn has_room(g: &Generator) -> bool {
    g.depth < DEEPEST
}

/// Values to carry through a region, or `None` if regions are nested deeply enough.
pub fn carried(g: &mut Generator) -> Option<Vec<Value>> {
    let count = has_room(g).then(|| g.rng.usize(1..=3))?;
    (0..count).map(|_| g.recent(|_| true)).collect()
}

pub fn body(g: &mut Generator, results: &[Type]) -> Vec<Value> {
    let count = g.rng.usize(..4);
    g.statements(count);
    results.iter().map(|&ty| g.any(ty)).collect()
}

pub fn arm(g: &mut Generator, results: &[Type]) -> Region {
    g.region(&[], |g, _| body(g, results))
}

/// `%argument = %initial, …`
pub fn bindings(arguments: &[Value], initial: &[Value]) -> String {
    list(arguments.iter().zip(initial).map(|(argument, initial)| format!("{argument} = {initial}")))
}

pub fn counted_loop(g: &mut Generator, count: usize, fill: impl FnOnce(&mut Generator, Value)) {
    let [start, end, step] = [0, count, 1].map(|number| g.splat(Element::Index.scalar(), number as i128));
    let region = g.region(&[start.ty], |g, arguments| (fill(g, arguments[0]), Vec::new()).1);
    g.effect(
        format!("scf.for {} = {start} to {end} step {step} {{\n{}}}", region.arguments[0], region.text),
        move |m| (0..count as u64).for_each(|counter| drop(region.run(m, vec![vec![counter]]))),
    );
}

fn conditional(g: &mut Generator) -> Option<Value> {
    let (types, condition) = (types_of(&carried(g)?), g.any(I1.scalar()));
    let arms = [arm(g, &types), arm(g, &types)];
    let [otherwise, then] = arms.each_ref().map(|arm| arm.ending_in("scf.yield"));
    let text = format!("scf.if {condition} -> ({}) {{\n{then}}} else {{\n{otherwise}}}", list(&types));
    g.ops(text, &types, move |m| arms[m.scalar(condition) as usize].run(m, Vec::new())).pop()
}

fn for_loop(g: &mut Generator) -> Option<Value> {
    let (initial, element) = (carried(g)?, g.element_where(|element| !element.is_float() && element != I1));
    let (types, ty, is_unsigned) = (types_of(&initial), element.scalar(), g.rng.u8(..4) == 0);
    let (step, least) = (g.rng.i128(1..4), if is_unsigned { 0 } else { -i128::from(element.least()) });
    // MLIR 22 lets the counter wrap around.
    let most = least + (1 << element.bits()) - if g.is_portable { 4 } else { 1 };
    let start = g.pick(&[least, -3, 0, 2, i128::from(element.least()) - 2, most - 4]).clamp(least, most);
    let end = (start + g.rng.i128(-2..8)).clamp(least, most);
    let [from, to, by] = [start, end, step].map(|number| {
        let constant = g.splat(ty, number);
        if g.rng.bool() { constant } else { g.hide(constant) }
    });
    let region = g.region(&[&[ty], &*types].concat(), |g, arguments| {
        g.observe(arguments[0]);
        body(g, &types)
    });
    let text = format!(
        "scf.for {} {} = {from} to {to} step {by} iter_args({}) -> ({}) : {ty} {{\n{}}}",
        if is_unsigned { "unsigned" } else { "" },
        region.arguments[0],
        bindings(&region.arguments[1..], &initial),
        list(&types),
        region.ending_in("scf.yield")
    );
    let results = g.ops(text, &types, move |m| {
        let counters = (start..end).step_by(step as usize);
        counters.fold(m.all(&initial), |values, counter| {
            region.run(m, [vec![vec![element.wrap(counter)]], values].concat())
        })
    });
    g.rng.choice(results)
}

fn while_loop(g: &mut Generator) -> Option<Value> {
    let initial = [carried(g)?, vec![g.index_below(4)]].concat();
    let (types, last) = (types_of(&initial), initial.len() - 1);
    let before = g.region(&types, |g, arguments| {
        let zero = g.index(0);
        [vec![compare(g, "ne", arguments[last], zero)], body(g, &types[..last]), vec![arguments[last]]].concat()
    });
    let after = g.region(&types, |g, arguments| {
        let one = g.index(1);
        [body(g, &types[..last]), vec![binary(g, "subi", arguments[last], one)]].concat()
    });
    let text = format!(
        "scf.while ({}) : ({types}) -> ({types}) {{\n{}scf.condition({}) {}\n}} do {{\n^after({}):\n{}}}",
        bindings(&before.arguments, &initial),
        before.text,
        before.results[0],
        typed(&before.results[1..]),
        after.signature(),
        after.ending_in("scf.yield"),
        types = list(&types)
    );
    let results = g.ops(text, &types, move |m| {
        let mut values = m.all(&initial);
        loop {
            values = before.run(m, values);
            if values.remove(0) == [0] {
                return values;
            }
            values = after.run(m, values);
        }
    });
    g.rng.choice(results)
}

fn switch(g: &mut Generator) -> Option<Value> {
    let (types, selector) = (types_of(&carried(g)?), g.index_below(4));
    let cases = [g.rng.u64(..2), g.pick(&[2, 3, if g.is_portable { 2 } else { (1 << 32) + 2 }])];
    let arms = [(); 3].map(|()| arm(g, &types));
    let [first, second, default] = arms.each_ref().map(|arm| arm.ending_in("scf.yield"));
    let text = format!(
        "scf.index_switch {selector} -> {}\ncase {} {{\n{first}}}\ncase {} {{\n{second}}}\ndefault {{\n{default}}}",
        list(&types),
        cases[0],
        cases[1]
    );
    g.ops(text, &types, move |m| {
        arms[cases.iter().position(|&case| case == m.scalar(selector)).unwrap_or(2)].run(m, Vec::new())
    })
    .pop()
}

/// A loop of blocks, whose back edge and exit come from the same branch.
fn branches(g: &mut Generator) -> Option<Value> {
    let turns = g.rng.i128(1..4);
    let initial = [carried(g)?, vec![g.splat(I32.scalar(), turns)]].concat();
    let (types, last) = (types_of(&initial), initial.len() - 1);
    let turn = g.region(&types, |g, arguments| {
        let one = g.splat(I32.scalar(), 1);
        [body(g, &types[..last]), vec![binary(g, "subi", arguments[last], one)]].concat()
    });
    let exit = g.region(&types, |g, _| body(g, &types));
    let (left, passed) = (turn.results[last], typed(&turn.results));
    let branch = if g.rng.bool() {
        format!("cf.switch {left} : i32, [default: ^turn({passed}), 0: ^exit({passed})]")
    } else {
        let (zero, is_done) = (g.splat(left.ty, 0), g.fresh(I1.scalar()));
        format!(
            "{is_done} = arith.cmpi eq, {left}, {zero} : i32\ncf.cond_br {is_done}, ^exit({passed}), ^turn({passed})"
        )
    };
    let text = format!(
        "scf.execute_region -> ({}) {{\ncf.br ^turn({})\n^exit({}):\n{}^turn({}):\n{}{branch}\n}}",
        list(&types),
        typed(&initial),
        exit.signature(),
        exit.ending_in("scf.yield"),
        turn.signature(),
        turn.text
    );
    let results = g.ops(text, &types, move |m| {
        let values = (0..turns).fold(m.all(&initial), |values, _| turn.run(m, values));
        exit.run(m, values)
    });
    g.rng.choice(results)
}

fn parallel_sum(g: &mut Generator) -> Option<Value> {
    let ty = Element::Index.scalar();
    let ([initial, weight], bounds) = ([g.any(ty), g.any(ty)], [3, 3, 7, 7].map(|end| g.index_below(end)));
    let steps = [g.rng.usize(1..3), g.rng.usize(1..4)];
    let by = list(steps.map(|step| g.index(step)));
    let region = g.region(&[ty, ty], |g, counters| {
        let product = binary(g, "muli", counters[0], weight);
        vec![binary(g, "xori", product, counters[1])]
    });
    let [a, b, sum] = [(); 3].map(|()| g.fresh(ty));
    let text = format!(
        "scf.parallel ({}) = ({}) to ({}) step ({by}) init ({initial}) -> index {{\n{}scf.reduce({}) {{\n\
         ^add({a}: index, {b}: index):\n{sum} = arith.addi {a}, {b} : index\nscf.reduce.return {sum} : index\n}}\n}}",
        list(&region.arguments),
        list(&bounds[..2]),
        list(&bounds[2..]),
        region.text,
        typed(&region.results)
    );
    Some(g.op(text, ty, move |m| {
        let [rows, columns] =
            [0, 1].map(|axis| (m.scalar(bounds[axis])..m.scalar(bounds[axis + 2])).step_by(steps[axis]));
        let (points, start) =
            (rows.flat_map(|row| columns.clone().map(move |column| vec![vec![row], vec![column]])), m.scalar(initial));
        vec![points.map(|point| region.run(m, point)[0][0]).fold(start, meaning("addi", ty.element))]
    }))
}

fn call(g: &mut Generator) -> Option<Value> {
    has_room(g).then(|| call_with(g, 3))?
}

/// Defines a function of some statements, with one return or two, and calls it once or twice. Its last two arguments
/// are for affine ops.
pub fn call_with(g: &mut Generator, statements: usize) -> Option<Value> {
    let results = types_of(&carried(g).unwrap_or_default());
    let inputs = [&results[..], &[Element::Index.scalar(); 2]].concat();
    let (name, outer, has_two_returns) = (g.symbol("function"), take(&mut g.scope), g.rng.u8(..4) == 0);
    let count = results.len();
    let region = Rc::new(g.region(&inputs, |g, arguments| {
        g.dimensions = arguments[count..].to_vec();
        g.statements(statements);
        let choices = if has_two_returns { [&results[..], &results, &[I1.scalar()]].concat() } else { results.clone() };
        choices.into_iter().map(|ty| g.any(ty)).collect()
    }));
    g.scope = outer;
    let ending = match has_two_returns {
        true => format!(
            "cf.cond_br {}, ^yes, ^no\n^no:\nreturn {}\n^yes:\nreturn {}",
            region.results[2 * count],
            typed(&region.results[..count]),
            typed(&region.results[count..2 * count])
        ),
        false => format!("return {}", typed(&region.results)),
    };
    let (returned, (visibility, attrs)) = (list(&results), g.function_traits());
    g.symbols += &format!(
        "func.func {visibility} @{name}({}) -> ({returned}) {attrs} {{\n{}{ending}\n}}\n",
        region.signature(),
        region.text
    );
    let (ty, mut given) = (format!("({}) -> ({returned})", list(&inputs)), Vec::new());
    for _ in 0..g.rng.usize(1..3) {
        let mut operands: Vec<_> = results.iter().map(|&ty| g.any(ty)).collect();
        for _ in 0..2 {
            let (small, dimension) = (g.rng.i128(-9..10), g.rng.choice(g.dimensions.clone()));
            operands
                .push(dimension.filter(|_| g.rng.bool()).unwrap_or_else(|| g.splat(Element::Index.scalar(), small)));
        }
        let callee = match g.rng.u8(..3) {
            0 => format!("func.call_indirect {}", g.passing(format!("func.constant @{name} : {ty}"))),
            _ => format!("func.call @{name}"),
        };
        let region = region.clone();
        given.extend(g.ops(format!("{callee}({}) : {ty}", list(&operands)), &results, move |m| {
            let all = region.run(m, m.all(&operands));
            let is_second = has_two_returns && all[2 * count] != [0];
            all[if is_second { count } else { 0 }..][..count].to_vec()
        }));
    }
    g.rng.choice(given)
}
