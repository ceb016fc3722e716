//! Constants as parts.

use rappel_llvm::{ConstantKind, Symbol, Type, Value};

use super::{Kind, Parts, Splitter, Val};
use crate::function::steps::{Class, Op, Part};
use crate::function::{Result, unsupported};

impl Splitter<'_> {
    pub(super) fn constant(&mut self, value: Value) -> Result<Val> {
        let ty = value.ty();
        let part = match (value, self.kind(ty)?) {
            (_, Kind::Nothing) => return Ok(Val::VOID.as_type(ty)),
            (Value::Int(_, number), Kind::Int(1)) => self.integer(number & 1),
            (Value::Int(_, number), Kind::Int(_)) => self.integer(number),
            (Value::Float(_, bits), Kind::Float(class)) => self.bits(class, bits),
            (Value::Float(_, bits), _) => self.integer(bits as i64),
            (Value::Symbol(_, symbol), _) => self.address_of(symbol),
            (_, kind @ (Kind::Vector | Kind::Aggregate)) => return self.kept_constant(value, kind),
            (Value::Zero(_) | Value::Undef(_) | Value::Poison(_), _) => return self.zero(ty),
            (_, kind) => return self.large_constant(value, kind),
        };
        Ok(Val::one(ty, part))
    }

    /// It may be long and have many uses, so it is made once, unless a part of it takes code.
    fn kept_constant(&mut self, value: Value, kind: Kind) -> Result<Val> {
        if let Some(&known) = self.tables.constants.get(&value) {
            return Ok(known);
        }
        let made = match value {
            Value::Zero(ty) | Value::Undef(ty) | Value::Poison(ty) => self.zero(ty)?,
            _ => self.large_constant(value, kind)?,
        };
        if self.parts(made).iter().all(|&part| self.maker(part).is_none_or(|step| step.op.is_constant())) {
            self.tables.constants.insert(value, made);
        }
        Ok(made)
    }

    fn large_constant(&mut self, value: Value, kind: Kind) -> Result<Val> {
        let (llvm, ty) = (self.llvm, value.ty());
        let parts: Parts = match (value.constant_kind(llvm), kind) {
            (Some(ConstantKind::Expression { operation, operands, .. }), _) => {
                let operands = self.values(operands)?;
                return self.operate(*operation, ty, &operands);
            }
            (Some(&ConstantKind::DsoLocalEquivalent(symbol)), _) => [self.symbol(symbol)].into_iter().collect(),
            (Some(&ConstantKind::BlockAddress { function, tag }), _) => match self.tables.tagged.get(&tag) {
                Some(block) if function == self.function.header.name => {
                    let label = block.index() as i32;
                    [self.push(Op::LabelAddress, Class::I64, label, [])].into_iter().collect()
                }
                _ => return unsupported("the address of another function's block"),
            },
            (_, Kind::Vector) => return self.vector_constant(value),
            (_, Kind::Aggregate) => {
                let mut parts = Parts::new();
                self.for_each_member(ty, |s, member, index| {
                    let member = s.constant(value.part(llvm, index).unwrap_or(Value::Poison(member)))?;
                    parts.extend(s.parts(member));
                    Ok(())
                })?;
                parts
            }
            _ => {
                let Some((bytes, 1)) = value.image(llvm) else { return self.refuse("constant", ty) };
                let count = self.part_count(ty)? as usize;
                let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte));
                match kind {
                    Kind::Quad => [self.vector(Class::V128, &bytes)].into_iter().collect(),
                    _ => bytes.chunks(8).take(count).map(|bytes| self.integer(word(bytes))).collect(),
                }
            }
        };
        self.whole(ty, &parts)
    }

    /// The value whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Result<Val> {
        let parts: Parts = self.classes(ty)?.into_iter().map(|class| self.bits(class, 0)).collect();
        self.whole(ty, &parts)
    }

    fn address_of(&mut self, symbol: Symbol) -> Part {
        match symbol.declaration(self.llvm).is_thread_local {
            true => self.machine.thread_local(self, symbol),
            false => self.symbol(symbol),
        }
    }
}
