//! Constants, which gather at the start of their function.

use rappel_core::prelude::*;
use rappel_dialects::{arith, llvm};

use super::Lowering;
use super::build::Computation;
use super::stack::Turn;
use super::values::Mapping;

/// What is shared within one isolated region.
#[derive(Default)]
pub(super) struct Scope {
    /// `None` outside any function.
    pub entry: Option<Block>,
    /// The first block of the nearest region that may run on a thread of its own.
    pub frame: Option<Block>,
    pub last_constant: Option<Op>,
    pub turn: Turn,
    /// The bytes that have moved from scopes within to the start.
    pub hoisted: u64,
    /// By value, and whether it is the llvm dialect's.
    constants: HashMap<(Attr, bool), Value>,
    /// By a few bits of an attribute: a value that stands for it, so that its op need not be looked up again.
    recent: [Option<(Attr, Value)>; 32],
    pub computed: HashMap<Computation, (Value, Block)>,
}

impl Scope {
    pub fn restart(&mut self, entry: Option<Block>) {
        // Clearing a table takes as long as it is large.
        if self.constants.capacity() + self.computed.capacity() > 4096 {
            *self = default();
        }
        self.constants.clear();
        self.computed.clear();
        (self.entry, self.frame, self.last_constant, self.recent) = (entry, entry, None, default());
        (self.turn, self.hoisted) = default();
    }
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn pending_constant(&mut self, attr: Attr) -> Value {
        let slot = (attr.number().wrapping_mul(0x9E37_79B9) >> 27) as usize;
        match self.scope.recent[slot] {
            Some((known, value)) if known == attr => value,
            _ => self.fresh_constant(attr, slot),
        }
    }

    fn fresh_constant(&mut self, attr: Attr, slot: usize) -> Value {
        let value = self.stand_in(attr.ty(self.ctx).unwrap_or_default(), Mapping::Constant { attr, lowered: None });
        self.scope.recent[slot] = self.scope.entry.map(|_| (attr, value));
        value
    }

    /// An `index` constant.
    #[inline]
    pub fn index(&mut self, value: i64) -> Value {
        self.constant(self.ctx.int(Type::INDEX, value))
    }

    /// The value's attribute, if it is known to be a constant of the kinds that [`Build::constant`] takes.
    #[inline(always)]
    pub fn constant_of(&self, value: Value) -> Option<Attr> {
        match self.values.get(value) {
            Mapping::Constant { attr, .. } => Some(attr),
            Mapping::Is(actual) => {
                let attr = self.body.op(self.ctx, self.body.defining_op(actual)?).constant_value()?;
                self.is_number_of_type(attr, self.ty(value)).then_some(attr)
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn is_number_of_type(&self, attr: Attr, ty: Type) -> bool {
        let is_number = matches!(
            attr.kind(self.ctx),
            AttrKind::Int { .. } | AttrKind::BigInt { .. } | AttrKind::Float { .. } | AttrKind::Dense(_)
        );
        is_number && attr.ty(self.ctx) == Some(ty)
    }

    /// The attribute with the llvm dialect's element type. Dense elements keep their shape, but for rank 0.
    pub(crate) fn convert_attr(&mut self, attr: Attr) -> Result<Attr> {
        let (ctx, ty) = (self.ctx, attr.ty(self.ctx).unwrap_or_default());
        let source = ty.element_or_self(ctx);
        let element = match source.complex_part(ctx) {
            Some(part) => ctx.ty(TypeKind::Complex(self.convert(part)?)),
            None => self.convert(source)?,
        };
        let is_rank_zero = ty.as_vector(ctx).is_some_and(|vector| vector.rank() == 0);
        if element == source && !is_rank_zero {
            return Ok(attr);
        }
        let number = |attr: Attr| match attr.as_int(ctx) {
            Some(small) => ctx.int(element, small),
            None => ctx
                .big_int(element, attr.as_big_int(ctx).unwrap_or_else(|| attr.as_float_bits(ctx).unwrap_or(0).into())),
        };
        let Some(dense) = attr.as_dense(ctx) else { return Ok(number(attr)) };
        let ty = if is_rank_zero { ctx.vector_type(&[1], element) } else { ty.with_element(ctx, element) };
        if element.dense_size(ctx) == source.dense_size(ctx) && source != Type::INDEX {
            return Ok(ctx.dense(ty, dense.bytes.into()));
        }
        Ok(ctx.dense_of(
            ty,
            dense.bytes.chunks(dense.element_size(ctx)).map(|bytes| number(ctx.number_from_bytes(source, bytes))),
        ))
    }

    pub(super) fn llvm_constant(&mut self, attr: Attr) -> Result<Value> {
        if let Some(&value) = self.scope.constants.get(&(attr, true)) {
            return Ok(value);
        }
        let (ty, value) = (self.convert(attr.ty(self.ctx).unwrap_or_default())?, self.convert_attr(attr)?);
        Ok(self.pool(OpState::of(self.ctx, llvm::Constant { value }, self.loc), ty, (attr, true)))
    }

    pub(super) fn arith_constant(&mut self, value: Attr) -> Value {
        let (ty, known) = (value.ty(self.ctx).unwrap_or_default(), self.scope.constants.get(&(value, false)).copied());
        known.unwrap_or_else(|| {
            self.pool(OpState::of(self.ctx, arith::Constant { value }, self.loc), ty, (value, false))
        })
    }

    fn pool(&mut self, mut state: OpState, ty: Type, key: (Attr, bool)) -> Value {
        state.results.push(ty);
        let op = self.body.create(&state);
        match self.scope.entry {
            Some(entry) => {
                self.body.insert_after(entry, self.scope.last_constant.replace(op), op);
                self.scope.constants.insert(key, self.body.result(op, 0));
            }
            None => self.link(op),
        }
        self.body.result(op, 0)
    }
}
