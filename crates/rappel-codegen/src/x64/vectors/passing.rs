//! How vectors are passed and returned, which is as LLVM does it. For the vectors that C has, that is System V's way.

use rappel_llvm::Type;

use crate::function::split::{Kind, Packed, Splitter};
use crate::function::{Result, unsupported};

pub enum Passed {
    /// In the registers that it is packed in.
    Whole(Packed),
    /// As a vector of this type, whose wider lanes fill one register and have any upper bits.
    Widened(Type),
    /// Each lane as a scalar.
    Lanes,
}

pub fn passed(s: &Splitter, ty: Type) -> Result<Passed> {
    let (count, widest) = (s.lane_count(ty), s.machine.vector_bytes());
    let fills_one = |bytes: u32| [16, widest].contains(&(count.next_power_of_two() * bytes));
    Ok(match (s.packed(ty).filter(|shape| !shape.is_mask()), s.kind(ty.lane(s.llvm))?) {
        (Some(shape), _)
            if shape.size() > widest && s.asks_for_feature(if widest == 16 { "avx" } else { "avx512" }) =>
        {
            let ty = ty.show(s.llvm);
            return unsupported(format!(
                "passing `{ty}` with `target-features` that have wider registers than it uses"
            ));
        }
        (Some(shape), Kind::Short(_)) if count < 8 => Passed::Whole(shape),
        (Some(shape), _) if count.is_power_of_two() || fills_one(shape.bytes) => Passed::Whole(shape),
        (None, Kind::Int(bits)) if count > 1 && count.is_power_of_two() => {
            let bytes = [1, 2, 4, 8].into_iter().find(|&bytes| 8 * bytes > bits && fills_one(bytes));
            bytes.map_or(Passed::Lanes, |bytes| Passed::Widened(s.integers_type(count, bytes)))
        }
        _ => Passed::Lanes,
    })
}
