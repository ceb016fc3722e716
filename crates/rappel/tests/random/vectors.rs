//! The vector dialect's ops on values.

use crate::generator::{Generator, Machine, Recipe, Value};
use crate::scalars::meaning;
use crate::types::{Element, I1, Type, list};

pub const RECIPES: &[Recipe] = &[
    broadcast,
    extract,
    insert,
    transpose,
    shape_cast,
    shuffle,
    interleave,
    strided_slice,
    from_elements,
    bitcast,
    create_mask,
    reduction,
    multi_reduction,
    scan,
    contraction,
    outer_product,
];

/// The kinds whose result does not depend on the order of the lanes, and their ops in arith.
const KINDS: [(&str, &str); 9] = [
    ("add", "addi"),
    ("mul", "muli"),
    ("and", "andi"),
    ("or", "ori"),
    ("xor", "xori"),
    ("maxsi", "maxsi"),
    ("minsi", "minsi"),
    ("maxui", "maxui"),
    ("minui", "minui"),
];

fn combiner(kind: &str, element: Element) -> impl Fn(u64, u64) -> u64 + Copy + use<> {
    meaning(KINDS.iter().find(|known| known.0 == kind).unwrap().1, element)
}

fn vector_where(g: &mut Generator, suits: fn(Element) -> bool) -> Value {
    let recent = g.recent(|ty| ty.layout.is_none() && !ty.shape.is_empty() && suits(ty.element));
    recent.filter(|value| value.ty.count() <= 48 && g.rng.bool()).unwrap_or_else(|| {
        let rank = g.rng.usize(1..=3);
        let ty = g.element_where(suits).shaped(&g.shape(rank));
        g.any(ty)
    })
}

fn vector(g: &mut Generator) -> Value {
    vector_where(g, |_| true)
}

fn integers(g: &mut Generator) -> Value {
    vector_where(g, |element| matches!(element, Element::Int(_)))
}

pub fn permutation(g: &mut Generator, count: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    g.rng.shuffle(&mut order);
    order
}

pub fn permuted<T: Copy>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&index| items[index]).collect()
}

/// `affine_map<(d0, d1, …) -> (…)>`, whose results are the dimensions in `order`.
pub fn projection(count: usize, order: &[usize]) -> String {
    let name = |dimension: usize| format!("d{dimension}");
    format!("affine_map<({}) -> ({})>", list((0..count).map(name)), list(order.iter().copied().map(name)))
}

pub fn reshape(g: &mut Generator, source: Value, shape: &[usize]) -> Value {
    let ty = source.ty.element.shaped(shape);
    g.op(format!("vector.shape_cast {source} : {} to {ty}", source.ty), ty, move |m| m.lanes(source))
}

pub fn reduce(g: &mut Generator, kind: &str, row: Value, start: Option<Value>) -> Value {
    let (element, operands) = (row.ty.element, [row].into_iter().chain(start).collect::<Vec<_>>());
    let text = format!("vector.reduction <{kind}>, {} : {} into {element}", list(&operands), row.ty);
    let combine = combiner(kind, element);
    g.op(text, element.scalar(), move |m| m.all(&operands).concat().into_iter().reduce(combine).into_iter().collect())
}

fn broadcast(g: &mut Generator) -> Option<Value> {
    let ty = vector(g).ty;
    let added = g.rng.usize(..=ty.shape.len());
    let shape: Vec<_> = ty.shape[added..].iter().map(|&size| g.pick(&[size, size, 1])).collect();
    let source = g.any(ty.element.shaped(&shape));
    Some(g.tabulate(format!("vector.broadcast {source} : {} to {ty}", source.ty), ty, move |m, at| {
        m.at(source, &at[added..].iter().zip(&shape).map(|(index, size)| index % size).collect::<Vec<_>>())
    }))
}

/// The text and the values of a place in a vector, and the type of what is there.
fn place(g: &mut Generator, ty: Type) -> (String, Vec<Value>, Type) {
    let (rank, mut spelled, mut indices) = (g.rng.usize(1..=ty.shape.len()), Vec::new(), Vec::new());
    for (dimension, &size) in ty.shape[..rank].iter().enumerate() {
        let (is_dynamic, fixed) =
            (g.rng.u8(..3) == 0 && (!g.is_portable || dimension + 1 == ty.shape.len()), g.rng.usize(..size));
        indices.push(if is_dynamic { g.index_below(size) } else { g.index(fixed) });
        spelled.push(if is_dynamic { indices[dimension].to_string() } else { fixed.to_string() });
    }
    (list(spelled), indices, ty.element.shaped(&ty.shape[rank..]))
}

fn extract(g: &mut Generator) -> Option<Value> {
    let source = vector(g);
    let (spelled, indices, ty) = place(g, source.ty);
    let text = format!("vector.extract {source}[{spelled}] : {ty} from {}", source.ty);
    Some(g.tabulate(text, ty, move |m, at| m.at(source, &[&m.indices(&indices), at].concat())))
}

fn insert(g: &mut Generator) -> Option<Value> {
    let whole = vector(g);
    let (spelled, indices, ty) = place(g, whole.ty);
    let part = g.any(ty);
    Some(g.tabulate(
        format!("vector.insert {part}, {whole}[{spelled}] : {ty} into {}", whole.ty),
        whole.ty,
        move |m, at| at.strip_prefix(&*m.indices(&indices)).map_or(m.at(whole, at), |within| m.at(part, within)),
    ))
}

fn transpose(g: &mut Generator) -> Option<Value> {
    let ty = vector(g).ty;
    let back = permutation(g, ty.shape.len());
    let order = (0..back.len()).filter_map(|dimension| back.iter().position(|&other| other == dimension));
    let source = g.any(ty.element.shaped(&permuted(ty.shape, &back)));
    let text = format!("vector.transpose {source}, [{}] : {} to {ty}", list(order), source.ty);
    Some(g.tabulate(text, ty, move |m, at| m.at(source, &permuted(at, &back))))
}

fn shape_cast(g: &mut Generator) -> Option<Value> {
    let source = vector(g);
    let count = source.ty.count();
    let rows = g.pick(&(1..=count).filter(|&rows| count.is_multiple_of(rows)).collect::<Vec<_>>());
    Some(reshape(g, source, &[rows, count / rows]))
}

fn shuffle(g: &mut Generator) -> Option<Value> {
    let a = vector(g);
    let (element, (&length, rest)) = (a.ty.element, a.ty.shape.split_first()?);
    let b = element.shaped(&[&g.shape(1), rest].concat());
    let b = g.any(b);
    let picks: Vec<_> = (0..g.rng.usize(1..5)).map(|_| g.rng.usize(..length + b.ty.shape[0])).collect();
    let text = format!("vector.shuffle {a}, {b} [{}] : {}, {}", list(&picks), a.ty, b.ty);
    Some(g.tabulate(text, element.shaped(&[&[picks.len()], rest].concat()), move |m, at| {
        let (source, first) = picks[at[0]].checked_sub(length).map_or((a, picks[at[0]]), |first| (b, first));
        m.at(source, &[&[first], &at[1..]].concat())
    }))
}

fn interleave(g: &mut Generator) -> Option<Value> {
    let a = vector(g);
    let (b, (length, outer)) = (g.any(a.ty), a.ty.shape.split_last()?);
    let ty = a.ty.element.shaped(&[outer, &[2 * length]].concat());
    Some(g.op(format!("vector.interleave {a}, {b} : {} -> {ty}", a.ty), ty, move |m| {
        m.lanes(a).into_iter().zip(m.lanes(b)).flat_map(<[u64; 2]>::from).collect()
    }))
}

fn strided_slice(g: &mut Generator) -> Option<Value> {
    let whole = vector(g);
    let offsets: Vec<_> = whole.ty.shape.iter().map(|&size| g.rng.usize(..size)).collect();
    let sizes: Vec<_> =
        whole.ty.shape.iter().zip(&offsets).map(|(size, offset)| g.rng.usize(1..=size - offset)).collect();
    let (ty, attrs) =
        (whole.ty.element.shaped(&sizes), format!("offsets = {offsets:?}, strides = {:?}", vec![1; sizes.len()]));
    if g.rng.bool() {
        let text =
            format!("vector.extract_strided_slice {whole} {{{attrs}, sizes = {sizes:?}}} : {} to {ty}", whole.ty);
        return Some(g.tabulate(text, ty, move |m, at| m.at(whole, &shifted(at, &offsets))));
    }
    let part = g.any(ty);
    let text = format!("vector.insert_strided_slice {part}, {whole} {{{attrs}}} : {ty} into {}", whole.ty);
    Some(g.tabulate(text, whole.ty, move |m, at| {
        ty.positions()
            .find(|within| shifted(within, &offsets) == at)
            .map_or(m.at(whole, at), |within| m.at(part, &within))
    }))
}

pub fn shifted(position: &[usize], offsets: &[usize]) -> Vec<usize> {
    position.iter().zip(offsets).map(|(index, offset)| index + offset).collect()
}

fn from_elements(g: &mut Generator) -> Option<Value> {
    let ty = Some(vector(g).ty).filter(|ty| ty.count() <= 8)?;
    let elements: Vec<_> = ty.positions().map(|_| g.any(ty.element.scalar())).collect();
    Some(g.op(format!("vector.from_elements {} : {ty}", list(&elements)), ty, move |m| m.all(&elements).concat()))
}

fn bitcast(g: &mut Generator) -> Option<Value> {
    let source = vector_where(g, |element| matches!(element, Element::Int(16 | 32 | 64)));
    let (half, (length, outer)) = (Element::Int(source.ty.element.bits() / 2), source.ty.shape.split_last()?);
    let ty = half.shaped(&[outer, &[2 * length]].concat());
    let halves = move |lane: u64| [lane, lane >> half.bits()].map(|bits| half.wrap(bits.into()));
    Some(g.op(format!("vector.bitcast {source} : {} to {ty}", source.ty), ty, move |m| {
        m.lanes(source).into_iter().flat_map(halves).collect()
    }))
}

fn create_mask(g: &mut Generator) -> Option<Value> {
    let ty = vector(g).ty.with(I1);
    let end = |g: &mut Generator| {
        if g.is_portable || g.rng.bool() { g.index_below(6) } else { g.any(Element::Index.scalar()) }
    };
    let ends: Vec<_> = ty.shape.iter().map(|_| end(g)).collect();
    Some(g.tabulate(format!("vector.create_mask {} : {ty}", list(&ends)), ty, move |m, at| {
        at.iter().zip(&ends).all(|(&index, &end)| (index as i64) < m.scalar(end) as i64).into()
    }))
}

fn reduction(g: &mut Generator) -> Option<Value> {
    let (source, (kind, _)) = (integers(g), g.pick(&KINDS));
    let (row, start) =
        (reshape(g, source, &[source.ty.count()]), g.rng.bool().then(|| g.any(source.ty.element.scalar())));
    Some(reduce(g, kind, row, start))
}

/// An op, perhaps within a `vector.mask` over `space`, and which positions there count.
pub fn perhaps_masked(
    g: &mut Generator,
    op: String,
    space: Type,
    result: Option<Type>,
) -> (String, impl Fn(&Machine, &[usize]) -> bool + use<>) {
    let (mask, result) =
        ((!g.is_portable && g.rng.bool()).then(|| g.any(space.with(I1))), result.map(|ty| format!("-> {ty}")));
    let around = |mask: Value| format!("vector.mask {mask} {{ {op} }} : {} {}", mask.ty, result.unwrap_or_default());
    (mask.map(around).unwrap_or(op), move |m: &Machine, at: &[usize]| mask.is_none_or(|mask| m.at(mask, at) == 1))
}

fn multi_reduction(g: &mut Generator) -> Option<Value> {
    let (source, (kind, _)) = (integers(g), g.pick(&KINDS));
    let certain = g.rng.usize(..source.ty.shape.len());
    let (reduced, kept): (Vec<_>, Vec<_>) =
        (0..source.ty.shape.len()).partition(|&dimension| dimension == certain || g.rng.bool());
    let ty = source.ty.element.shaped(&permuted(source.ty.shape, &kept));
    let (start, combine) = (g.any(ty), combiner(kind, ty.element));
    let text = format!("vector.multi_reduction <{kind}>, {source}, {start} {reduced:?} : {} to {ty}", source.ty);
    let (text, is_on) = perhaps_masked(g, text, source.ty, Some(ty));
    Some(g.tabulate(text, ty, move |m, at| {
        let own = source.ty.positions().filter(|position| permuted(position, &kept) == at && is_on(m, position));
        own.map(|position| m.at(source, &position)).fold(m.at(start, at), combine)
    }))
}

fn scan(g: &mut Generator) -> Option<Value> {
    let (source, (kind, _)) =
        (Some(integers(g)).filter(|source| source.ty.shape.len() > 1 && !g.is_portable)?, g.pick(&KINDS));
    let (ty, dimension) = (source.ty, g.rng.usize(..source.ty.shape.len()));
    let kept: Vec<_> = (0..ty.shape.len()).filter(|&other| other != dimension).collect();
    let (start, combine) = (g.any(ty.element.shaped(&permuted(ty.shape, &kept))), combiner(kind, ty.element));
    let attrs = format!("inclusive = false, reduction_dim = {dimension} : i64");
    let scanned = g.ops(
        format!("vector.scan <{kind}>, {source}, {start} {{{attrs}}} : {ty}, {}", start.ty),
        &[ty, start.ty],
        move |m| {
            let before = |at: &[usize], end: usize| {
                let lanes =
                    (0..end).map(|index| m.at(source, &[&at[..dimension], &[index], &at[dimension + 1..]].concat()));
                lanes.fold(m.at(start, &permuted(at, &kept)), combine)
            };
            let last = ty.positions().filter(|at| at[dimension] + 1 == ty.shape[dimension]);
            vec![
                ty.positions().map(|at| before(&at, at[dimension])).collect(),
                last.map(|at| before(&at, at[dimension])).collect(),
            ]
        },
    );
    g.rng.choice(scanned)
}

/// A product of matrices, each of which may be transposed.
fn contraction(g: &mut Generator) -> Option<Value> {
    let element = g.element_where(|element| matches!(element, Element::Int(_)));
    let space = element.shaped(&g.shape(3));
    let maps = [[0, 2], [2, 1], [0, 1]].map(|map| permuted(&map, &permutation(g, 2)));
    let [a, b, c] = [0, 1, 2].map(|operand| g.any(element.shaped(&permuted(space.shape, &maps[operand]))));
    let spelled = list(maps.iter().map(|map| projection(3, map)));
    let attrs = format!(r#"indexing_maps = [{spelled}], iterator_types = ["parallel", "parallel", "reduction"]"#);
    let [add, mul] = ["addi", "muli"].map(|name| meaning(name, element));
    let text = format!("vector.contract {{{attrs}}} {a}, {b}, {c} : {}, {} into {}", a.ty, b.ty, c.ty);
    let (text, is_on) = perhaps_masked(g, text, space, Some(c.ty));
    Some(g.tabulate(text, c.ty, move |m, at| {
        let own = space.positions().filter(|point| permuted(point, &maps[2]) == at && is_on(m, point));
        let product =
            |point: Vec<usize>| mul(m.at(a, &permuted(&point, &maps[0])), m.at(b, &permuted(&point, &maps[1])));
        own.map(product).fold(m.at(c, at), add)
    }))
}

fn outer_product(g: &mut Generator) -> Option<Value> {
    let (start, (kind, _)) = (Some(integers(g)).filter(|start| start.ty.shape.len() == 2)?, g.pick(&KINDS));
    let (ty, element) = (start.ty, start.ty.element);
    let ([a, b], combine) = ([0, 1].map(|axis| g.any(element.shaped(&ty.shape[axis..=axis]))), combiner(kind, element));
    let text = format!("vector.outerproduct {a}, {b}, {start} {{kind = #vector.kind<{kind}>}} : {}, {}", a.ty, b.ty);
    let (text, is_on) = perhaps_masked(g, text, ty, Some(ty));
    Some(g.tabulate(text, ty, move |m, at| {
        let product = meaning("muli", element)(m.at(a, &at[..1]), m.at(b, &at[1..]));
        if is_on(m, at) { combine(m.at(start, at), product) } else { m.at(start, at) }
    }))
}
