//! Constants share their parts, but text and memory do not. So a few instructions can make one of any size.

use hashbrown::HashMap;

use crate::{ConstantKind, Context, Value};

/// How many elements of the constant are spelled out again because a part of it has several uses.
pub(super) fn repeated_elements(llvm: &Context, value: Value) -> u64 {
    let mut walk = Walk { llvm, sizes: HashMap::new(), repeated: 0 };
    walk.size(value);
    walk.repeated
}

struct Walk<'a> {
    llvm: &'a Context,
    sizes: HashMap<Value, u64>,
    repeated: u64,
}

impl Walk<'_> {
    fn size(&mut self, value: Value) -> u64 {
        let Some(kind) = value.constant_kind(self.llvm) else { return 1 };
        if let Some(&size) = self.sizes.get(&value) {
            self.repeated = self.repeated.saturating_add(size);
            return size;
        }
        let size = match kind {
            ConstantKind::Aggregate(parts) | ConstantKind::Expression { operands: parts, .. } => {
                parts.iter().map(|&part| self.size(part)).fold(1, u64::saturating_add)
            }
            ConstantKind::Splat(part) => self.size(*part).saturating_mul(value.ty().part_count(self.llvm).unwrap_or(1)),
            ConstantKind::Data(bytes) => bytes.len().div_ceil(size_of::<u64>()) as u64,
            ConstantKind::BigInt(number) => number.bits().div_ceil(u64::BITS.into()),
            _ => 1,
        };
        self.sizes.insert(value, size);
        size
    }
}
