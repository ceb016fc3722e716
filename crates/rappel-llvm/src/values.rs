//! Operands. The common constants are held in the [`Value`] itself, and dense data stays raw bytes.

use num_bigint::{BigInt, Sign};
use num_traits::{One, ToPrimitive};
use rappel_core::ir::intern::hash_of;

use crate::{Block, Context, Flags, Node, Operation, Str, Symbol, Type, TypeKind};

/// An operand: a constant, a global's address, a block, or what a function computes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value {
    /// A parameter, a phi or a result, in the [`Function`](crate::Function) that has this `id`.
    Local {
        ty: Type,
        function: u32,
        index: u32,
    },
    /// Sign-extended from the type's width, so `true` is -1.
    Int(Type, i64),
    /// The bit pattern of a float of at most 64 bits.
    Float(Type, u64),
    Zero(Type),
    Undef(Type),
    Poison(Type),
    /// The address of a global.
    Symbol(Type, Symbol),
    Constant(Type, Constant),
    Block(Block),
    /// An argument of type `metadata`.
    Node(Node),
    /// An argument of type `metadata`.
    MetadataString(Str),
}

/// A constant that does not fit in a [`Value`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Constant(u32);

/// What a [`Constant`] is.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum ConstantKind {
    BigInt(BigInt),
    WideFloat(u128),
    /// Every element or field.
    Aggregate(Box<[Value]>),
    /// An array or a vector whose elements are all this.
    Splat(Value),
    /// The numbers at the leaves of an aggregate, in order. Each takes a whole number of little-endian bytes.
    Data(Box<[u8]>),
    Expression {
        operation: Operation,
        flags: Flags,
        operands: Box<[Value]>,
    },
    /// The block that was given this [tag](crate::Function::tag_block).
    BlockAddress {
        function: Symbol,
        tag: u32,
    },
    DsoLocalEquivalent(Symbol),
    InlineAsm(InlineAsm),
}

/// Assembly as the callee of a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub struct InlineAsm {
    pub text: Str,
    pub constraints: Str,
    pub has_side_effects: bool,
    pub aligns_stack: bool,
    pub is_intel: bool,
}

impl Constant {
    /// What it is.
    pub fn kind(self, llvm: &Context) -> &ConstantKind {
        llvm.constants.get(self.0)
    }
}

impl Value {
    /// An `i1`.
    pub fn bool(value: bool) -> Self {
        Self::Int(Type::I1, -i64::from(value))
    }

    /// An `i32`.
    pub fn i32(value: i32) -> Self {
        Self::Int(Type::I32, value.into())
    }

    /// An `i64`.
    pub fn i64(value: i64) -> Self {
        Self::Int(Type::I64, value)
    }

    /// Its type.
    #[inline]
    pub fn ty(self) -> Type {
        use Value::*;
        match self {
            Local { ty, .. } | Int(ty, _) | Float(ty, _) | Zero(ty) | Undef(ty) | Poison(ty) => ty,
            Symbol(ty, _) | Constant(ty, _) => ty,
            Block(_) => Type::LABEL,
            Node(_) | MetadataString(_) => Type::METADATA,
        }
    }

    /// Whether it belongs to one function.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Local { .. })
    }

    /// What it is, if it is a [`Value::Constant`].
    pub fn constant_kind(self, llvm: &Context) -> Option<&ConstantKind> {
        match self {
            Self::Constant(_, constant) => Some(constant.kind(llvm)),
            _ => None,
        }
    }

    /// An integer constant, read as signed.
    pub fn as_big_int(self, llvm: &Context) -> Option<BigInt> {
        match (self, self.constant_kind(llvm)) {
            (Self::Int(_, value), _) => Some(value.into()),
            (_, Some(ConstantKind::BigInt(value))) => Some(value.clone()),
            _ => None,
        }
    }

    /// The bit pattern of a float constant.
    pub fn as_float_bits(self, llvm: &Context) -> Option<u128> {
        match (self, self.constant_kind(llvm)) {
            (Self::Float(_, bits), _) => Some(bits.into()),
            (_, Some(ConstantKind::WideFloat(bits))) => Some(*bits),
            _ => None,
        }
    }

    /// Whether all bits are zero.
    pub fn is_zero(self) -> bool {
        matches!(self, Self::Int(_, 0) | Self::Float(_, 0) | Self::Zero(_))
    }

    /// An element or a field of a constant, unless that is an expression.
    pub fn part(self, llvm: &Context, index: u64) -> Option<Self> {
        let ty = self.ty().part(llvm, index)?;
        match self {
            Self::Zero(_) => Some(llvm.zero(ty)),
            Self::Undef(_) => Some(Self::Undef(ty)),
            Self::Poison(_) => Some(Self::Poison(ty)),
            _ => match self.constant_kind(llvm)? {
                ConstantKind::Aggregate(parts) => parts.get(index as usize).copied(),
                ConstantKind::Splat(part) => Some(*part),
                ConstantKind::Data(bytes) => {
                    let size = bytes.len().checked_div(self.ty().part_count(llvm)? as usize)?;
                    Some(llvm.data(ty, bytes.get(index as usize * size..)?.get(..size)?))
                }
                _ => None,
            },
        }
    }
}

impl Context {
    /// The constant of this type and kind. Equal ones are the same value.
    pub fn constant(&self, ty: Type, kind: ConstantKind) -> Value {
        let number = self.constants.intern(hash_of(&kind), kind, |a, b| a == b, |kind, _| kind);
        Value::Constant(ty, Constant(number))
    }

    /// An integer, wrapped to the width of `ty`.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Value {
        let width = if ty == Type::I64 { 64 } else { ty.integer_width(self).unwrap_or(64) };
        let unused = 64 - width.clamp(1, 64);
        Value::Int(ty, value << unused >> unused)
    }

    /// As [`Context::int`], for a value of any size.
    pub fn big_int(&self, ty: Type, mut value: BigInt) -> Value {
        let width = u64::from(ty.integer_width(self).unwrap_or(64));
        if value.bits() >= width {
            let modulus = BigInt::one() << width;
            value &= &modulus - 1;
            if value.bits() == width {
                value -= modulus;
            }
        }
        value.to_i64().map_or_else(|| self.constant(ty, ConstantKind::BigInt(value)), |small| Value::Int(ty, small))
    }

    /// The integer or float of type `ty` that has this bit pattern.
    pub fn from_bits(&self, ty: Type, bits: u128) -> Value {
        match ty.kind(self) {
            TypeKind::Float(kind) if kind.bits() <= 64 => Value::Float(ty, bits as u64),
            TypeKind::Float(_) => self.constant(ty, ConstantKind::WideFloat(bits)),
            TypeKind::Integer(..=64) => self.int(ty, bits as i64),
            _ => self.big_int(ty, bits.into()),
        }
    }

    /// The constant of this type whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Value {
        if ty.number_width(self).is_some() { self.from_bits(ty, 0) } else { Value::Zero(ty) }
    }

    /// The constant struct, array or vector with these parts.
    pub fn aggregate(&self, ty: Type, parts: Vec<Value>) -> Value {
        if parts.iter().all(|part| part.is_zero()) {
            return Value::Zero(ty);
        }
        self.constant(ty, ConstantKind::Aggregate(parts.into()))
    }

    /// An array or a vector with `part` in every place.
    pub fn splat(&self, ty: Type, part: Value) -> Value {
        if part.is_zero() { Value::Zero(ty) } else { self.constant(ty, ConstantKind::Splat(part)) }
    }

    /// A number or an aggregate from its bytes, laid out as [`ConstantKind::Data`] says. The parts of each
    /// aggregate must be of one size.
    pub fn data(&self, ty: Type, bytes: &[u8]) -> Value {
        match ty.number_width(self) {
            Some(..=128) => self.from_bits(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))),
            Some(_) => self.big_int(ty, BigInt::from_bytes_le(Sign::Plus, bytes)),
            None if bytes.iter().all(|&byte| byte == 0) => Value::Zero(ty),
            None => self.constant(ty, ConstantKind::Data(bytes.into())),
        }
    }

    /// An array of `i8`.
    pub fn byte_string(&self, bytes: &[u8]) -> Value {
        self.data(self.array_type(bytes.len() as u64, Type::I8), bytes)
    }
}
