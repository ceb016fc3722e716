//! Operands and constants.

use num_bigint::{BigInt, Sign};
use num_traits::ToPrimitive;

use super::types::struct_brackets;
use super::{Hole, Writer};
use crate::{ConstantKind, Flags, FloatKind, Operation, Type, TypeKind, Value};

impl Writer<'_> {
    #[inline]
    pub(super) fn typed(&mut self, value: Value) -> &mut Self {
        self.ty(value.ty()).put(" ").value(value)
    }

    pub(super) fn typed_list(&mut self, values: &[Value]) -> &mut Self {
        self.list(values, |w, &value| _ = w.typed(value))
    }

    #[inline]
    pub(super) fn value(&mut self, value: Value) -> &mut Self {
        match value {
            Value::Local { index, .. } => self.put("%").local(index),
            _ => self.other_value(value),
        }
    }

    fn other_value(&mut self, value: Value) -> &mut Self {
        let llvm = self.llvm;
        match value {
            Value::Local { .. } => self.value(value),
            Value::Int(Type::I1, 0) => self.put("false"),
            Value::Int(Type::I1, _) => self.put("true"),
            Value::Int(_, number) => self.number(number),
            Value::Float(ty, bits) => self.float(ty.float_kind(llvm).unwrap_or_default(), bits.into()),
            Value::Zero(ty) => self.put(match ty.kind(llvm) {
                TypeKind::Pointer(_) => "null",
                TypeKind::Token => "none",
                _ => "zeroinitializer",
            }),
            Value::Undef(_) => self.put("undef"),
            Value::Poison(_) => self.put("poison"),
            Value::Symbol(_, symbol) => self.symbol(symbol),
            Value::Constant(ty, constant) => self.constant(ty, constant.kind(llvm)),
            Value::Block(block) => self.put("%").label(block),
            Value::Node(node) => self.hole(Hole::Node(node)),
            Value::MetadataString(string) => self.put("!").string(string),
        }
    }

    fn constant(&mut self, ty: Type, kind: &ConstantKind) -> &mut Self {
        match *kind {
            ConstantKind::BigInt(ref number) => self.big_int(number),
            ConstantKind::WideFloat(bits) => self.float(ty.float_kind(self.llvm).unwrap_or_default(), bits),
            ConstantKind::Aggregate(ref parts) => {
                let [open, close] = self.brackets(ty);
                self.put(open).typed_list(parts).put(close)
            }
            ConstantKind::Splat(part) if ty.is_vector(self.llvm) => self.put("splat (").typed(part).put(")"),
            ConstantKind::Splat(part) => {
                let count = ty.part_count(self.llvm).unwrap_or(0);
                self.put("[").list(0..count, |w, _| _ = w.typed(part)).put("]")
            }
            ConstantKind::Data(ref bytes) => self.data(ty, bytes),
            ConstantKind::Expression { operation, flags, ref operands } => {
                self.expression(ty, operation, flags, operands)
            }
            ConstantKind::BlockAddress { function, tag } => {
                self.put("blockaddress(").symbol(function).put(", %").tag(tag).put(")")
            }
            ConstantKind::DsoLocalEquivalent(function) => self.put("dso_local_equivalent ").symbol(function),
            ConstantKind::InlineAsm(asm) => {
                self.put("asm").word_if(asm.has_side_effects, "sideeffect").word_if(asm.aligns_stack, "alignstack");
                self.word_if(asm.is_intel, "inteldialect").put(" ").string(asm.text).put(", ").string(asm.constraints)
            }
        }
    }

    fn expression(&mut self, ty: Type, operation: Operation, flags: Flags, operands: &[Value]) -> &mut Self {
        self.put(operation.name()).flags(flags).put(" (");
        match operation {
            Operation::GetElementPtr(element) => self.ty(element).put(", ").typed_list(operands),
            Operation::Cast(_) => self.typed_list(operands).put(" to ").ty(ty),
            _ => self.typed_list(operands),
        }
        .put(")")
    }

    fn brackets(&self, ty: Type) -> [&'static str; 2] {
        match ty.kind(self.llvm) {
            TypeKind::Struct { fields, is_packed, .. } => struct_brackets(fields.len(), *is_packed),
            TypeKind::Vector { .. } => ["<", ">"],
            _ => ["[", "]"],
        }
    }

    fn data(&mut self, ty: Type, bytes: &[u8]) -> &mut Self {
        let llvm = self.llvm;
        let (Some(count @ 1..), Some(part)) = (ty.part_count(llvm), ty.part(llvm, 0)) else {
            return self.value(llvm.data(ty, bytes));
        };
        if matches!(ty.kind(llvm), TypeKind::Array { element: Type::I8, .. }) {
            return self.put("c").quoted(bytes);
        }
        let ([open, close], size) = (self.brackets(ty), (bytes.len() / count as usize).max(1));
        let (parts, spelled) = (bytes.chunks_exact(size), part.text(llvm));
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.put(open);
        // The type is looked at once for all the common numbers.
        match *part.kind(llvm) {
            TypeKind::Integer(width @ 2..=64) => {
                let unused = 64 - width;
                self.list(parts, |w, bytes| {
                    _ = w.put(spelled).put(" ").number((bits(bytes) as i64) << unused >> unused)
                })
            }
            TypeKind::Float(kind) if size <= 8 => {
                self.list(parts, |w, bytes| _ = w.put(spelled).put(" ").float(kind, bits(bytes).into()))
            }
            _ => self.list(parts, |w, bytes| _ = w.put(spelled).put(" ").data(part, bytes)),
        }
        .put(close)
    }

    /// Past 128 bits, in hexadecimal, which takes linear time to write and to read.
    fn big_int(&mut self, number: &BigInt) -> &mut Self {
        if let Some(small) = number.to_i128() {
            return self.number(small);
        }
        self.put(if number.sign() == Sign::Minus { "s0x" } else { "u0x" });
        number.to_signed_bytes_be().into_iter().fold(self, |w, byte| w.hex(byte.into(), 2))
    }

    fn float(&mut self, kind: FloatKind, bits: u128) -> &mut Self {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match kind {
            FloatKind::Half => self.put("0xH").hex(low, 4),
            FloatKind::BFloat => self.put("0xR").hex(low, 4),
            FloatKind::Float => self.double(widen(low as u32)),
            FloatKind::Double => self.double(low),
            FloatKind::X86Fp80 => self.put("0xK").hex(high, 4).hex(low, 16),
            FloatKind::Fp128 => self.put("0xL").hex(low, 16).hex(high, 16),
            FloatKind::PpcFp128 => self.put("0xM").hex(low, 16).hex(high, 16),
        }
    }

    /// Multiples of a quarter are written for people to read, and the rest as their bits.
    fn double(&mut self, bits: u64) -> &mut Self {
        let value = f64::from_bits(bits);
        let quarters = (value.abs() * 4.0) as u32;
        if f64::from(quarters) != value.abs() * 4.0 {
            return self.put("0x").hex(bits, 16);
        }
        self.put(if value.is_sign_negative() { "-" } else { "" });
        self.number(quarters / 4).put([".0", ".25", ".5", ".75"][quarters as usize % 4])
    }
}

/// The `double` that stands for a `float` in IR. A cast would not keep every NaN as it is.
fn widen(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7FF << 52 | u64::from(bits & 0x7F_FFFF) << 29
}
