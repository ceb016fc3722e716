//! The values of a function that its nests know only as symbols.

use rappel_core::prelude::*;
use rappel_dialects::build::stated_int;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::{affine, arith, tensor};
use rappel_passes::Rewriter;

use super::form::{Form, Symbol};
use super::nest::{Kind, Node, inner_type};

/// How many ops are looked through to find what a size is.
const MOST_STEPS: u32 = 3;
/// The [length](Form::length) past which a product gets a symbol of its own.
const LONGEST: usize = 6;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    Value(Value),
    /// The size of a tensor's or a memref's dimension.
    Size(Value, usize),
    /// An integer as an `index`.
    Cast(Value),
    /// A size that is too long to spell each time.
    Long(Form),
}

#[derive(Default)]
pub struct SymbolTable {
    meanings: Vec<Meaning>,
    numbers: HashMap<Meaning, Symbol>,
    /// For the first symbols, the value of each that is long. Those are built once, and the others where they are used.
    built: Vec<Option<Value>>,
    /// The sizes of the tensors that may come not to exist.
    shapes: HashMap<Value, Vec<Form>>,
}

impl SymbolTable {
    fn intern(&mut self, meaning: Meaning) -> Symbol {
        *self.numbers.entry(meaning).or_insert_with_key(|meaning| {
            self.meanings.push(meaning.clone());
            self.meanings.len() as Symbol - 1
        })
    }

    /// An `index`, or an integer that is cast to one, as a form of one term.
    pub fn form(&mut self, rw: &Rewriter, value: Value) -> Form {
        match rw.known_int(value) {
            _ if rw.ty(value) == Type::INDEX => self.found(rw, value, MOST_STEPS),
            Some(number) => number.into(),
            None => Form::symbol(self.intern(Meaning::Cast(value))),
        }
    }

    /// A list of sizes, offsets or strides, as an op has it.
    pub fn list(&mut self, rw: &Rewriter, (numbers, values): (&[i64], &[Value])) -> Vec<Form> {
        let form = |entry| match entry {
            Mixed::Static(number) => number.into(),
            Mixed::Dynamic(value) => self.form(rw, value),
        };
        entries(numbers, values).map(form).collect()
    }

    /// What a `tensor.dim` gives, if it asks for a known dimension.
    pub fn measured(&mut self, rw: &Rewriter, dim: tensor::Dim) -> Option<Form> {
        let dimension = usize::try_from(rw.known_int(dim.index)?).ok()?;
        self.shape(rw, dim.source).into_iter().nth(dimension)
    }

    fn found(&mut self, rw: &Rewriter, value: Value, steps: u32) -> Form {
        let form = self.through_maker(rw, value, steps).filter(|form| form.length() <= LONGEST);
        form.unwrap_or_else(|| Form::symbol(self.intern(Meaning::Value(value))))
    }

    fn through_maker(&mut self, rw: &Rewriter, value: Value, steps: u32) -> Option<Form> {
        let ctx = rw.ctx;
        if let Some(number) = stated_int(ctx, rw.body(), value) {
            return Some(number.into());
        } else if let Some(dim) = rw.definition(value) {
            return self.measured(rw, dim);
        }
        let steps = steps.checked_sub(1)?;
        if let Some(product) = rw.definition::<arith::MulI>(value) {
            return Some(&self.found(rw, product.lhs, steps) * &self.found(rw, product.rhs, steps));
        }
        let affine::Apply { inputs: &[input], map } = rw.definition(value)? else { return None };
        let (lhs, rhs) = map.results[0].as_binary(ctx, AffineOperator::Mul)?;
        let factor =
            rhs.as_constant(ctx).filter(|_| matches!(lhs.kind(ctx), ExprKind::Dim(_) | ExprKind::Symbol(_)))?;
        Some(&self.found(rw, input, steps) * &factor.into())
    }

    /// A size as a form of one short term.
    pub fn shortened(&mut self, size: Form) -> Form {
        if size.is_one_term() && size.length() <= LONGEST {
            size
        } else {
            Form::symbol(self.intern(Meaning::Long(size)))
        }
    }

    /// The sizes of a ranked tensor or memref.
    pub fn shape(&mut self, rw: &Rewriter, value: Value) -> Vec<Form> {
        if let Some(shape) = self.shapes.get(&value) {
            return shape.clone();
        }
        let size = |(dimension, &size): (usize, &i64)| match size {
            DYNAMIC => Form::symbol(self.intern(Meaning::Size(value, dimension))),
            size => size.into(),
        };
        shape_of(rw.ctx, rw.ty(value)).iter().enumerate().map(size).collect()
    }

    pub fn set_shape(&mut self, tensor: Value, shape: Vec<Form>) {
        self.shapes.insert(tensor, shape);
    }

    /// The node for a scalar from outside the loops.
    pub fn scalar(&mut self, rw: &Rewriter, value: Value) -> Node {
        let ty = rw.ty(value);
        let kind = match plain_constant(rw, value) {
            _ if ty == Type::INDEX => Kind::Index(self.form(rw, value)),
            Some(number) => Kind::Number(number),
            None => Kind::Scalar(self.intern(Meaning::Value(value))),
        };
        Node::leaf(kind, inner_type(ty))
    }

    /// Builds the values of symbols. The table must build at a place that all its earlier places dominate.
    pub fn values(&mut self, rw: &mut Rewriter, symbols: &[Symbol]) -> Result<Values> {
        symbols.iter().map(|&symbol| self.value(rw, symbol)).collect()
    }

    fn value(&mut self, rw: &mut Rewriter, symbol: Symbol) -> Result<Value> {
        // In this order, each finds those within it built.
        while self.built.len() <= symbol as usize {
            let value = match self.meanings[self.built.len()].clone() {
                Meaning::Long(form) => Some(self.index(rw, &form)?),
                _ => None,
            };
            self.built.push(value);
        }
        match self.meanings[symbol as usize] {
            Meaning::Value(value) => Ok(value),
            Meaning::Size(value, dimension) => crate::build::size_of(rw, value, dimension),
            Meaning::Cast(value) => rw.emit_as(arith::IndexCast { value }, Type::INDEX),
            Meaning::Long(_) => Ok(self.built[symbol as usize].expect("it has just been built")),
        }
    }

    /// Builds a form that has no counter, as an `index`.
    pub fn index(&mut self, rw: &mut Rewriter, form: &Form) -> Result<Value> {
        form.build(rw, Type::INDEX, &[], &mut |rw, symbol| self.value(rw, symbol))
    }

    /// The reverse of [`SymbolTable::list`], for sizes and offsets.
    pub fn entries(&mut self, rw: &mut Rewriter, forms: &[Form]) -> Result<Vec<Mixed>> {
        let entry = |form: &Form| match form.known() {
            Some(number @ 0..) => Ok(Mixed::Static(number)),
            _ => self.index(rw, form).map(Mixed::Dynamic),
        };
        forms.iter().map(entry).collect()
    }
}

/// What an `arith.constant` gives. Other dialects' constants may have attributes that it would not take.
pub fn plain_constant(rw: &Rewriter, value: Value) -> Option<Attr> {
    rw.definition::<arith::Constant>(value).and(rw.constant_of(value))
}
