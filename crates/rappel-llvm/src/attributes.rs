//! Attributes of functions, calls, parameters and variables.

use std::sync::OnceLock;

use rappel_core::ir::intern::hash_of;

use crate::{Context, Str, Type, Value, keywords};

/// An attribute of a function, a call, a parameter or a variable, by LLVM's keyword for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Attribute {
    Flag(&'static str),
    /// The number is in LLVM's own encoding, where the attribute has one: `uwtable` is 1 for `sync`.
    Int(&'static str, u64),
    Type(&'static str, Type),
    /// The least value, and one past the greatest.
    Range(Value, Value),
    /// `"key"="value"`
    String(Str, Str),
}

/// A set of attributes. Of two with one name, the later counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attributes(pub(crate) u32);

pub(crate) struct AttributeSet {
    /// The attributes in the set.
    pub items: Box<[Attribute]>,
    /// The text writer's cache: as a parameter has them.
    pub text: OnceLock<Box<[u8]>>,
}

/// What follows the name of an attribute that LLVM knows.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AttributeKind {
    /// Nothing.
    Flag,
    /// A number.
    Int,
    /// A type or a range.
    Other,
}

keywords! {
    /// What a function may do to one kind of memory.
    MemoryAccess { None "none", Read "read", Write "write", ReadWrite "readwrite" }
}

impl Attributes {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// The attributes in the set.
    pub fn items(self, llvm: &Context) -> &[Attribute] {
        &llvm.attribute_sets.get(self.0).items
    }

    /// The attribute that has this keyword or, if it is a string, this key.
    pub fn get(self, llvm: &Context, name: &str) -> Option<Attribute> {
        self.items(llvm).iter().copied().rfind(|attribute| attribute.name(llvm) == name.as_bytes())
    }
}

impl Context {
    /// The set of these attributes.
    pub fn attributes(&self, items: &[Attribute]) -> Attributes {
        if items.is_empty() { Attributes::NONE } else { self.intern_attributes(items) }
    }

    /// The attributes of `set`, and then `more`.
    pub fn with_attributes(&self, set: Attributes, more: &[Attribute]) -> Attributes {
        self.attributes(&[set.items(self), more].concat())
    }

    /// `"key"="value"`
    pub fn string_attribute(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Attribute {
        Attribute::String(self.string(key), self.string(value))
    }

    pub(crate) fn intern_attributes(&self, items: &[Attribute]) -> Attributes {
        let make = |items: &[Attribute], _: &mut _| AttributeSet { items: items.into(), text: OnceLock::new() };
        Attributes(self.attribute_sets.intern(hash_of(items), items, |items, set| *set.items == **items, make))
    }
}

impl Attribute {
    /// Its keyword or, if it is a string, its key.
    pub fn name(self, llvm: &Context) -> &[u8] {
        match self {
            Self::Flag(name) | Self::Int(name, _) | Self::Type(name, _) => name.as_bytes(),
            Self::Range(..) => b"range",
            Self::String(key, _) => llvm.bytes(key),
        }
    }

    /// `memory(…)`, from the accesses to argument, inaccessible, `errno`, other and the two kinds of target memory.
    pub fn memory(accesses: [MemoryAccess; 6]) -> Self {
        Self::Int("memory", accesses.iter().rfold(0, |bits, &access| bits << 2 | access as u64))
    }

    /// A `most` of zero is no limit.
    pub fn vscale_range(least: u32, most: u32) -> Self {
        Self::Int("vscale_range", u64::from(least) << 32 | u64::from(most))
    }

    /// An attribute that LLVM knows by this keyword: the keyword, its kind, and whether a function may have it.
    pub fn lookup(name: &[u8]) -> Option<(&'static str, AttributeKind, bool)> {
        type Known = (&'static str, AttributeKind, bool);
        static BY_NAME: OnceLock<hashbrown::HashMap<&[u8], Known>> = OnceLock::new();
        let entries = |&(kind, on_functions, names): &(AttributeKind, bool, &'static str)| {
            names.split_whitespace().map(move |name| (name.as_bytes(), (name, kind, on_functions)))
        };
        BY_NAME.get_or_init(|| KNOWN.iter().flat_map(entries).collect()).get(name).copied()
    }
}

const KNOWN: [(AttributeKind, bool, &str); 5] = [
    (
        AttributeKind::Flag,
        true,
        "alwaysinline builtin cold convergent coro_elide_safe coro_only_destroy_when_complete \
         disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable inlinehint jumptable minsize \
         mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate \
         nofree noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn \
         nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone \
         optsize presplitcoroutine returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress \
         sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking \
         sanitize_thread sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening ssp \
         sspreq sspstrong strictfp willreturn",
    ),
    (AttributeKind::Int, true, "alignstack allockind allocsize memory uwtable vscale_range"),
    (
        AttributeKind::Flag,
        false,
        "allocalign allocptr dead_on_return dead_on_unwind immarg inreg nest noalias noext nonnull noundef readnone \
         readonly returned signext swiftasync swifterror swiftself writable writeonly zeroext",
    ),
    (AttributeKind::Int, false, "align captures dereferenceable dereferenceable_or_null nofpclass"),
    (AttributeKind::Other, false, "byref byval elementtype inalloca initializes preallocated range sret"),
];
