//! Attributes: a parameter's stand beside it, and the others are numbered groups.

use super::{Hole, Writer};
use crate::{Attribute, Attributes, MemoryAccess};

impl Writer<'_> {
    /// Each with a space before it.
    #[inline]
    pub(super) fn parameter_attributes(&mut self, set: Attributes) -> &mut Self {
        if set == Attributes::NONE {
            return self;
        }
        let (llvm, set) = (self.llvm, self.llvm.attribute_sets.get(set.0));
        self.put(set.text.get_or_init(|| Self::render(llvm, |w| _ = w.attributes(&set.items, false))))
    }

    #[inline]
    pub(super) fn group(&mut self, set: Attributes) -> &mut Self {
        if set == Attributes::NONE { self } else { self.put(" #").hole(Hole::Group(set)) }
    }

    pub(super) fn attributes(&mut self, items: &[Attribute], in_group: bool) -> &mut Self {
        items.iter().fold(self, |w, &item| w.put(" ").attribute(item, in_group))
    }

    fn attribute(&mut self, attribute: Attribute, in_group: bool) -> &mut Self {
        match attribute {
            Attribute::Flag(name) => self.put(name),
            Attribute::Int(name @ ("align" | "alignstack"), bytes) if in_group => self.put(name).put("=").number(bytes),
            Attribute::Int("align", bytes) => self.put("align ").number(bytes),
            Attribute::Int(name, encoded) => self.put(name).put("(").decoded(name, encoded).put(")"),
            Attribute::Type(name, ty) => self.put(name).put("(").ty(ty).put(")"),
            Attribute::Range(low, high) => {
                // Here even an `i1` is spelled as a number.
                let bound = |w: &mut Self, bound| match bound {
                    crate::Value::Int(_, number) => _ = w.number(number),
                    _ => _ = w.value(bound),
                };
                self.put("range(").ty(low.ty()).put(" ").list([low, high], bound).put(")")
            }
            Attribute::String(key, value) if value == Default::default() => self.string(key),
            Attribute::String(key, value) => self.string(key).put("=").string(value),
        }
    }

    fn decoded(&mut self, name: &str, encoded: u64) -> &mut Self {
        let (high, low) = ((encoded >> 32) as u32, encoded as u32);
        match name {
            "uwtable" => self.put(if encoded == 1 { "sync" } else { "async" }),
            "captures" if encoded == 0 => self.put("none"),
            "allocsize" if low == u32::MAX => self.number(high),
            "allocsize" | "vscale_range" => self.number(high).put(",").number(low),
            "allockind" => {
                let kinds = ["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"].into_iter().enumerate();
                let present: Vec<_> = kinds.filter(|(bit, _)| encoded >> bit & 1 == 1).map(|kind| kind.1).collect();
                self.quoted(present.join(",").as_bytes())
            }
            "memory" => {
                let access = |place: usize| MemoryAccess::ALL[(encoded >> (2 * place) & 3) as usize].keyword();
                let places =
                    [(0, "argmem"), (1, "inaccessiblemem"), (2, "errnomem"), (4, "target_mem0"), (5, "target_mem1")];
                let unlike_the_rest = places.into_iter().filter(|&(place, _)| access(place) != access(3));
                unlike_the_rest
                    .fold(self.put(access(3)), |w, (place, name)| w.put(", ").put(name).put(": ").put(access(place)))
            }
            _ => self.number(encoded),
        }
    }
}
