//! Buffers, their views, and the ops that read and write them.

use crate::control::counted_loop;
use crate::generator::{Generator, Machine, Recipe, Value};
use crate::scalars::meaning;
use crate::types::{Element, Extent, Type, list};
use crate::vectors::{permutation, permuted, projection};

pub const RECIPES: &[Recipe] = &[subview, subview, transpose, cast, expand, collapse, dimension, store, update, copy];

impl Machine {
    pub fn address(&self, memref: Value, position: &[usize]) -> usize {
        assert!(is_inside(memref.ty, position));
        self.scalar(memref) as usize + memref.ty.locate(position)
    }

    pub fn write(&mut self, memref: Value, position: &[usize], lane: u64) {
        let address = self.address(memref, position);
        self.memory[address] = lane;
    }

    pub fn read(&self, memref: Value, position: &[usize]) -> u64 {
        self.memory[self.address(memref, position)]
    }
}

pub fn is_inside(ty: Type, position: &[usize]) -> bool {
    position.iter().zip(ty.shape).all(|(index, size)| index < size)
}

fn extent(g: &mut Generator, value: usize) -> Extent {
    Extent { value, is_static: g.rng.u8(..3) != 0 }
}

fn spell(g: &mut Generator, extents: &[Extent]) -> String {
    list(
        extents
            .iter()
            .map(|extent| if extent.is_static { extent.to_string() } else { g.index(extent.value).to_string() }),
    )
}

pub fn memref(g: &mut Generator) -> Value {
    g.recent(|ty| ty.layout.is_some()).filter(|_| g.rng.u8(..5) != 0).unwrap_or_else(|| {
        let rank = g.pick(&[1, 2, 2, 3]);
        let shape = g.shape(rank);
        let element = g.element();
        let buffer = allocate(g, element, &shape);
        fill(g, buffer);
        buffer
    })
}

fn allocate(g: &mut Generator, element: Element, shape: &[usize]) -> Value {
    let sizes: Vec<_> = shape.iter().map(|&size| extent(g, size)).collect();
    let dynamic = spell(g, &sizes.iter().copied().filter(|size| !size.is_static).collect::<Vec<_>>());
    // The outermost function's stack outlives every use.
    let name = if g.depth <= 2 && g.rng.bool() { "alloca" } else { "alloc" };
    // On x86, LLVM 22 misaligns vector arguments after a dynamic `alloca` that is less aligned than they are.
    let attrs = if name == "alloca" || g.rng.bool() { "{alignment = 64}" } else { "" };
    let ty = Type::buffer(element, sizes);
    g.op(format!("memref.{name}({dynamic}) {attrs} : {ty}"), ty, move |m| {
        m.memory.extend(vec![0; ty.count()]);
        vec![(m.memory.len() - ty.count()) as u64]
    })
}

fn fill(g: &mut Generator, target: Value) {
    let ty = Type::buffer(
        target.ty.element,
        target.ty.shape.iter().map(|&value| Extent { value, is_static: true }).collect(),
    );
    let (name, lanes) = (g.symbol("data"), g.lanes(ty));
    g.symbols += &format!("memref.global \"private\" constant @{name} : {ty} = dense<{}>\n", ty.literal(&lanes));
    let global = g.passing(format!("memref.get_global @{name} : {ty}"));
    g.effect(format!("memref.copy {global}, {target} : {ty} to {}", target.ty), move |m| {
        ty.positions().zip(&lanes).for_each(|(at, &lane)| m.write(target, &at, lane))
    });
}

pub fn observe(g: &mut Generator, memref: Value) {
    fn from(g: &mut Generator, memref: Value, outer: Vec<Value>) {
        match memref.ty.shape.get(outer.len()) {
            Some(&size) => counted_loop(g, size, |g, counter| from(g, memref, [outer, vec![counter]].concat())),
            None => {
                let text = format!("memref.load {memref}[{}] : {}", list(&outer), memref.ty);
                let element = g.op(text, memref.ty.element.scalar(), move |m| vec![m.read(memref, &m.indices(&outer))]);
                g.observe(element);
            }
        }
    }
    from(g, memref, Vec::new());
}

pub fn position(g: &mut Generator, memref: Value) -> Vec<Value> {
    memref.ty.shape.iter().map(|&size| g.index_below(size)).collect()
}

fn view(g: &mut Generator, text: String, source: Value, ty: Type) -> Option<Value> {
    Some(g.op(format!("{text} {ty}"), ty, move |m| m.lanes(source)))
}

fn subview(g: &mut Generator) -> Option<Value> {
    let source = memref(g);
    let layout = source.ty.layout?;
    let (mut offset, [mut sizes, mut steps, mut strides]) = (layout.offset, [(); 3].map(|()| Vec::new()));
    let (mut starts, mut spelled) = (Vec::new(), Vec::new());
    for (&whole, &stride) in source.ty.shape.iter().zip(layout.strides) {
        let step = g.pick(&[1, 1, 2, 3]);
        let size = g.rng.usize(1..=whole.div_ceil(step)).max(g.rng.usize(1..=whole.div_ceil(step)));
        let room = whole - (size - 1) * step;
        let fixed = g.rng.bool().then(|| g.rng.usize(..room));
        let start = match fixed {
            Some(start) => g.index(start),
            None => g.index_below(room),
        };
        offset = offset
            .zip(fixed.filter(|&start| start == 0 || stride.is_static))
            .map(|(sum, start)| sum + start * stride.value);
        spelled.push(fixed.map_or(start.to_string(), |start| start.to_string()));
        starts.push(start);
        sizes.push(extent(g, size));
        steps.push(extent(g, step));
        strides.push(stride.times(steps[strides.len()]));
    }
    let operands = format!("[{}] [{}] [{}]", list(spelled), spell(g, &sizes), spell(g, &steps));
    let units: Vec<_> =
        (0..sizes.len()).filter(|&dimension| sizes[dimension] == Extent { value: 1, is_static: true }).collect();
    // With several, the result's type need not tell which one is dropped.
    if let [unit] = *units
        && sizes.len() > 1
        && g.rng.bool()
    {
        sizes.remove(unit);
        strides.remove(unit);
    }
    let ty = Type::memref(source.ty.element, sizes, strides, offset);
    let text = format!("memref.subview {source}{operands} : {} to {ty}", source.ty);
    Some(g.op(text, ty, move |m| vec![m.address(source, &m.indices(&starts)) as u64]))
}

fn transpose(g: &mut Generator) -> Option<Value> {
    let source = memref(g);
    let (layout, order) = (source.ty.layout?, permutation(g, source.ty.shape.len()));
    let ty = Type::memref(
        source.ty.element,
        permuted(layout.sizes, &order),
        permuted(layout.strides, &order),
        layout.offset,
    );
    let map = projection(order.len(), &order);
    view(
        g,
        format!("memref.transpose {source} {} : {} to", &map["affine_map<".len()..map.len() - 1], source.ty),
        source,
        ty,
    )
}

/// Hides and reveals sizes and strides, perhaps by way of an unranked memref.
fn cast(g: &mut Generator) -> Option<Value> {
    let source = memref(g);
    let (layout, element) = (source.ty.layout?, source.ty.element);
    let [sizes, strides] =
        [layout.sizes, layout.strides].map(|old| old.iter().map(|old| extent(g, old.value)).collect());
    let ty = Type::memref(element, sizes, strides, layout.offset.filter(|_| g.rng.bool()));
    let mut operand = format!("{source} : {}", source.ty);
    if g.rng.bool() {
        operand =
            format!("{} : memref<*x{element}>", g.passing(format!("memref.cast {operand} to memref<*x{element}>")));
    }
    view(g, format!("memref.cast {operand} to"), source, ty)
}

/// The groups of a reshape that joins dimension `first` and the next.
fn groups(rank: usize, first: usize) -> Vec<Vec<usize>> {
    (0..rank)
        .filter(|&dimension| dimension != first + 1)
        .map(|dimension| (dimension..=dimension + usize::from(dimension == first)).collect())
        .collect()
}

fn reshaped(source: Type, sizes: Vec<Extent>, strides: Vec<Extent>) -> Option<Type> {
    let layout = source.layout?;
    let is_plain_row = layout.offset == Some(0) && layout.strides == [Extent { value: 1, is_static: true }];
    Some(if layout.is_identity || is_plain_row {
        Type::buffer(source.element, sizes)
    } else {
        Type::memref(source.element, sizes, strides, layout.offset)
    })
}

fn expand(g: &mut Generator) -> Option<Value> {
    let source = Some(memref(g)).filter(|source| source.ty.shape.len() < 3)?;
    let (layout, split) = (source.ty.layout?, g.rng.usize(..source.ty.shape.len()));
    let (mut sizes, mut strides) = (layout.sizes.to_vec(), layout.strides.to_vec());
    let inner = Extent { value: if sizes[split].value.is_multiple_of(2) { 2 } else { 1 }, is_static: true };
    sizes[split].value /= inner.value;
    sizes.insert(split + 1, inner);
    strides.insert(split, strides[split].times(inner));
    let text =
        format!("memref.expand_shape {source} {:?} output_shape [{}]", groups(sizes.len(), split), spell(g, &sizes));
    view(g, format!("{text} : {} into", source.ty), source, reshaped(source.ty, sizes, strides)?)
}

fn collapse(g: &mut Generator) -> Option<Value> {
    let source = Some(memref(g)).filter(|source| source.ty.shape.len() > 1)?;
    let (layout, first) = (source.ty.layout?, g.rng.usize(..source.ty.shape.len() - 1));
    let (mut sizes, mut strides) = (layout.sizes.to_vec(), layout.strides.to_vec());
    let (inner, outer_stride) = (sizes.remove(first + 1), strides.remove(first));
    if inner.value == 1 || outer_stride.value != strides[first].value * inner.value {
        return None;
    }
    sizes[first] = sizes[first].times(inner);
    // For all that the type shows, the inner size could be 1.
    strides[first].is_static &= inner.is_static;
    let text = format!("memref.collapse_shape {source} {:?} : {} into", groups(sizes.len() + 1, first), source.ty);
    view(g, text, source, reshaped(source.ty, sizes, strides)?)
}

fn dimension(g: &mut Generator) -> Option<Value> {
    let source = memref(g);
    let index = g.index_below(source.ty.shape.len());
    let text = format!("memref.dim {source}, {index} : {}", source.ty);
    Some(g.op(text, Element::Index.scalar(), move |m| vec![source.ty.shape[m.scalar(index) as usize] as u64]))
}

/// What has been written shows through the views that are around too.
pub fn written(g: &mut Generator, target: Value) -> Option<Value> {
    g.recent(|ty| ty.layout.is_some() && ty.element == target.ty.element)
}

fn store(g: &mut Generator) -> Option<Value> {
    let target = memref(g);
    let (value, at) = (g.any(target.ty.element.scalar()), position(g, target));
    let text = format!("memref.store {value}, {target}[{}] : {}", list(&at), target.ty);
    g.effect(text, move |m| m.write(target, &m.indices(&at), m.scalar(value)));
    written(g, target)
}

fn update(g: &mut Generator) -> Option<Value> {
    let target = Some(memref(g)).filter(|target| matches!(target.ty.element, Element::Int(8 | 16 | 32 | 64)))?;
    let (kind, name) =
        g.pick(&[("addi", "addi"), ("andi", "andi"), ("ori", "ori"), ("maxs", "maxsi"), ("minu", "minui")]);
    let (ty, combine) = (target.ty.element.scalar(), meaning(name, target.ty.element));
    let (value, at) = (g.any(ty), position(g, target));
    let old = g.op(
        format!("memref.atomic_rmw {kind} {value}, {target}[{}] : ({ty}, {}) -> {ty}", list(&at), target.ty),
        ty,
        move |m| {
            let old = m.read(target, &m.indices(&at));
            m.write(target, &m.indices(&at), combine(old, m.scalar(value)));
            vec![old]
        },
    );
    g.observe(old);
    written(g, target)
}

fn copy(g: &mut Generator) -> Option<Value> {
    let source = memref(g);
    let target = allocate(g, source.ty.element, source.ty.shape);
    g.effect(format!("memref.copy {source}, {target} : {} to {}", source.ty, target.ty), move |m| {
        source.ty.positions().for_each(|at| m.write(target, &at, m.read(source, &at)))
    });
    fill(g, source);
    g.observe(target);
    written(g, source)
}
