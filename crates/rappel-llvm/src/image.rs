//! Constants as they lie in the target's memory.

use num_bigint::Sign;

use crate::{ConstantKind, Context, FloatKind, Type, TypeKind, Value};

/// The most bytes that one zero or undefined part is expanded to.
const LONGEST_BLANK: u64 = 64 << 10;

impl Value {
    /// The constant's bytes with their padding, as a pattern and how often it is repeated. What is undefined is zero.
    ///
    /// `None` if it holds an address, a vector whose lanes are not whole bytes, or a long run that is blank.
    pub fn image(self, llvm: &Context) -> Option<(Vec<u8>, u64)> {
        match (self.constant_kind(llvm), self.ty().kind(llvm)) {
            (Some(ConstantKind::Splat(part)), &TypeKind::Array { count, .. }) => {
                part.image(llvm).and_then(|(pattern, copies)| Some((pattern, copies.checked_mul(count)?)))
            }
            _ => {
                let mut bytes = Vec::new();
                append(llvm, self, &mut bytes).map(|()| (bytes, 1))
            }
        }
    }
}

fn append(llvm: &Context, value: Value, out: &mut Vec<u8>) -> Option<()> {
    let (ty, start) = (value.ty(), out.len());
    match (value, value.constant_kind(llvm)) {
        (Value::Zero(_) | Value::Undef(_) | Value::Poison(_), _) => {
            _ = ty.size(llvm).filter(|&size| size <= LONGEST_BLANK)?
        }
        (_, Some(ConstantKind::Data(bytes))) => append_data(llvm, ty, bytes, out)?,
        (_, Some(ConstantKind::Aggregate(_) | ConstantKind::Splat(_))) => {
            for index in 0..ty.part_count(llvm)? {
                out.resize(start + offset(llvm, ty, index)?, 0);
                append(llvm, value.part(llvm, index)?, out)?;
            }
        }
        _ => append_number(llvm, ty, &little_endian(llvm, value)?, out)?,
    }
    out.resize(start + usize::try_from(ty.size(llvm)?).ok()?, 0);
    Some(())
}

fn append_data(llvm: &Context, ty: Type, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (Some(count), start) = (ty.part_count(llvm), out.len()) else { return append_number(llvm, ty, bytes, out) };
    let width = ty.part(llvm, 0)?.number_width(llvm).map_or(0, u64::from);
    let is_packed = width * count == 8 * bytes.len() as u64 && offset(llvm, ty, 1) == Some(width as usize / 8);
    if is_packed && (width == 8 || !llvm.layout.is_big_endian) {
        out.extend_from_slice(bytes);
        return Some(());
    }
    for (index, part) in (0..).zip(bytes.chunks_exact(bytes.len().checked_div(count as usize)?.max(1))) {
        out.resize(start + offset(llvm, ty, index)?, 0);
        append_data(llvm, ty.part(llvm, index)?, part, out)?;
    }
    Some(())
}

/// `bytes` are little-endian, and at least as many as the number takes.
fn append_number(llvm: &Context, ty: Type, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    // It is a pair of doubles, each in its own byte order.
    let width = ty.number_width(llvm).filter(|_| ty.float_kind(llvm) != Some(FloatKind::PpcFp128))?;
    let start = out.len();
    out.extend_from_slice(bytes.get(..width.div_ceil(8) as usize)?);
    *out.last_mut()? &= u8::MAX >> (width.next_multiple_of(8) - width);
    if llvm.layout.is_big_endian {
        out[start..].reverse();
    }
    Some(())
}

fn little_endian(llvm: &Context, number: Value) -> Option<Vec<u8>> {
    if let Some(bits) = number.as_float_bits(llvm) {
        return Some(bits.to_le_bytes().into());
    }
    let (integer, size) = (number.as_big_int(llvm)?, number.ty().store_size(llvm)?);
    let mut bytes = integer.to_signed_bytes_le();
    bytes.resize(size as usize, if integer.sign() == Sign::Minus { u8::MAX } else { 0 });
    Some(bytes)
}

fn offset(llvm: &Context, whole: Type, index: u64) -> Option<usize> {
    let offset = match *whole.kind(llvm) {
        TypeKind::Array { element, .. } => element.size(llvm)?.checked_mul(index)?,
        // Lanes are packed bit by bit.
        TypeKind::Vector { element, .. } => {
            let size =
                element.size(llvm).filter(|&size| element.number_width(llvm).map(u64::from) == Some(8 * size))?;
            size * index
        }
        _ => whole.field_offset(llvm, index as usize)?,
    };
    offset.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Target, Triple};

    #[test]
    fn parts_are_padded_and_in_the_targets_byte_order() {
        for (triple, expected) in
            [("x86_64", [1, 0, 0, 0, 0xFE, 0xFF, 0x0F, 0]), ("s390x", [1, 0, 0, 0, 0x0F, 0xFF, 0xFE, 0])]
        {
            let llvm = &Context::new(Target::of(Triple::new(triple)));
            let fields = vec![Value::bool(true), llvm.int(llvm.integer_type(20), -2)];
            let pair = llvm.aggregate(llvm.struct_type(&[Type::I1, fields[1].ty()]), fields);
            let row = llvm.splat(llvm.array_type(3, pair.ty()), pair);
            assert_eq!(llvm.splat(llvm.array_type(5, row.ty()), row).image(llvm), Some((expected.into(), 15)));
        }
    }

    #[test]
    fn data_is_turned_number_by_number() {
        let llvm = &Context::new(Target::of(Triple::new("powerpc64")));
        assert_eq!(llvm.data(llvm.array_type(2, Type::I16), &[1, 2, 3, 4]).image(llvm), Some((vec![2, 1, 4, 3], 1)));
    }

    #[test]
    fn addresses_and_packed_bits_have_none() {
        let llvm = &Context::new(Target::default());
        let mask = llvm.ty(TypeKind::Vector { count: 4, is_scalable: false, element: Type::I1 });
        assert_eq!(llvm.splat(mask, Value::bool(true)).image(llvm), None);
        assert_eq!(
            llvm.splat(llvm.array_type(2, Type::PTR), llvm.function_address(llvm.symbol("f"))).image(llvm),
            None
        );
    }
}
