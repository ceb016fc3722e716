//! Small buffers on the stack that never escape, as a front end makes for its variables.

use std::cell::RefCell;
use std::rc::Rc;

use crate::control::{counted_loop, has_room};
use crate::generator::{Generator, Lanes, Recipe, Value};
use crate::types::{Element, I1, Type};

pub const RECIPES: &[Recipe] = &[variables];

struct Slot {
    name: String,
    ty: String,
    element: Type,
    /// The indices of each cell, as `affine.load` and as `memref.load` spell them.
    places: Vec<[String; 2]>,
    cells: Rc<RefCell<Vec<Lanes>>>,
}

impl Slot {
    fn new(g: &mut Generator) -> Self {
        let (element, count) = (g.element().scalar(), g.rng.usize(..4));
        let ty = if count == 0 { format!("memref<{element}>") } else { format!("memref<{count}x{element}>") };
        let place = |at: usize| [at.to_string(), g.splat(Element::Index.scalar(), at as i128).to_string()];
        let places: Vec<_> = if count == 0 { vec![Default::default()] } else { (0..count).map(place).collect() };
        let (name, cells) = (g.passing(format!("memref.alloca() : {ty}")), vec![Lanes::new(); places.len()]);
        Self { name, ty, element, places, cells: Rc::new(cells.into()) }
    }

    /// The dialect of an access, and what it accesses.
    fn access(&self, g: &mut Generator, cell: usize) -> (&str, String) {
        let form = g.rng.usize(..2);
        (["affine", "memref"][form], format!("{}[{}] : {}", self.name, self.places[cell][form], self.ty))
    }

    fn store(&self, g: &mut Generator, cell: usize) {
        let (value, (dialect, place), cells) = (g.any(self.element), self.access(g, cell), self.cells.clone());
        g.effect(format!("{dialect}.store {value}, {place}"), move |m| cells.borrow_mut()[cell] = m.lanes(value));
    }

    fn load(&self, g: &mut Generator, cell: usize) -> Value {
        let ((dialect, place), cells) = (self.access(g, cell), self.cells.clone());
        g.op(format!("{dialect}.load {place}"), self.element, move |_| cells.borrow()[cell].clone())
    }

    /// Some loads and stores, among them those in loops and under conditions.
    fn exercise(&self, g: &mut Generator) {
        for _ in 0..g.rng.usize(1..4) {
            let (cell, turns) = (g.rng.usize(..self.places.len()), g.rng.usize(..3));
            match g.rng.u8(..if has_room(g) { 5 } else { 2 }) {
                0 => self.store(g, cell),
                1 => {
                    let value = self.load(g, cell);
                    g.observe(value);
                }
                2 => counted_loop(g, turns, |g, _| self.exercise(g)),
                3 => {
                    let region = g.region(&[Element::Index.scalar()], |g, _| (self.exercise(g), Vec::new()).1);
                    let text = format!(
                        "affine.for {} = 3 to {} step 2 {{\n{}}}",
                        region.arguments[0],
                        2 + 2 * turns,
                        region.text
                    );
                    g.effect(text, move |m| {
                        (0..turns as u64).for_each(|turn| drop(region.run(m, vec![vec![3 + 2 * turn]])))
                    });
                }
                _ => {
                    let condition = g.any(I1.scalar());
                    let region = g.region(&[], |g, _| (self.exercise(g), Vec::new()).1);
                    g.effect(format!("scf.if {condition} {{\n{}}}", region.text), move |m| {
                        (m.scalar(condition) != 0).then(|| region.run(m, Vec::new()));
                    });
                }
            }
        }
    }
}

fn variables(g: &mut Generator) -> Option<Value> {
    let slot = Slot::new(g);
    (0..slot.places.len()).for_each(|cell| slot.store(g, cell));
    slot.exercise(g);
    let cell = g.rng.usize(..slot.places.len());
    Some(slot.load(g, cell))
}
