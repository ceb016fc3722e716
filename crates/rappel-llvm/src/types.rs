//! Types, with their sizes and alignments. Equal types have equal handles.

use std::sync::OnceLock;

use rappel_core::ir::intern::hash_of;

use crate::{Alignment, Context, DataLayout, Str, Value, keywords};

/// One of LLVM's types, as a handle into a [`Context`]. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Type(pub(crate) u32);

keywords! {
    /// A float format.
    FloatKind {
        Half "half", BFloat "bfloat", Float "float", Double "double", X86Fp80 "x86_fp80", Fp128 "fp128",
        PpcFp128 "ppc_fp128",
    }
}

/// What a type is made of.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Integer(u32),
    Float(FloatKind),
    /// Holds the address space.
    Pointer(u32),
    Array {
        count: u64,
        element: Type,
    },
    Vector {
        count: u32,
        is_scalable: bool,
        element: Type,
    },
    /// Pointers are opaque, so a named struct never refers to itself.
    Struct {
        name: Option<Str>,
        fields: Box<[Type]>,
        is_packed: bool,
    },
    OpaqueStruct(Str),
    Function {
        result: Type,
        parameters: Box<[Type]>,
        is_variadic: bool,
    },
    Target {
        name: Str,
        types: Box<[Type]>,
        integers: Box<[u32]>,
    },
}

pub(crate) struct TypeEntry {
    /// What it is made of.
    pub kind: TypeKind,
    /// The text writer's cache.
    pub text: OnceLock<Box<[u8]>>,
    /// By [`Rules`].
    storage: [OnceLock<Option<Storage>>; 2],
}

/// Which of a target's data layouts counts.
#[derive(Clone, Copy)]
enum Rules {
    Actual,
    Stated,
}

struct Storage {
    bits: u64,
    alignment: Alignment,
    /// Of a struct's fields, in bytes.
    offsets: Box<[u64]>,
}

impl FloatKind {
    /// The format's width.
    pub fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }
}

macro_rules! fixed_types {
    ($($name:ident = $kind:expr,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Fixed { $($name),* }

        #[allow(missing_docs)]
        impl Type {
            $(pub const $name: Self = Self(Fixed::$name as u32);)*
        }

        impl Context {
            pub(crate) fn intern_fixed_types(&self) {
                $(self.ty($kind);)*
            }
        }
    };
}

fixed_types! {
    VOID = TypeKind::Void,
    LABEL = TypeKind::Label,
    METADATA = TypeKind::Metadata,
    TOKEN = TypeKind::Token,
    I1 = TypeKind::Integer(1),
    I8 = TypeKind::Integer(8),
    I16 = TypeKind::Integer(16),
    I32 = TypeKind::Integer(32),
    I64 = TypeKind::Integer(64),
    FLOAT = TypeKind::Float(FloatKind::Float),
    DOUBLE = TypeKind::Float(FloatKind::Double),
    PTR = TypeKind::Pointer(0),
}

impl Context {
    /// The type of this kind.
    pub fn ty(&self, kind: TypeKind) -> Type {
        let make = |kind, _: &mut _| TypeEntry { kind, text: OnceLock::new(), storage: Default::default() };
        Type(self.types.intern(hash_of(&kind), kind, |kind, entry| entry.kind == *kind, make))
    }

    /// `iN`
    pub fn integer_type(&self, bits: u32) -> Type {
        self.ty(TypeKind::Integer(bits))
    }

    /// A pointer into this address space.
    pub fn pointer_type(&self, space: u32) -> Type {
        if space == 0 { Type::PTR } else { self.ty(TypeKind::Pointer(space)) }
    }

    /// `[count x element]`
    pub fn array_type(&self, count: u64, element: Type) -> Type {
        self.ty(TypeKind::Array { count, element })
    }

    /// A struct with no name that is not packed.
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.ty(TypeKind::Struct { name: None, fields: fields.into(), is_packed: false })
    }

    /// `result (parameters)`
    pub fn function_type(&self, result: Type, parameters: &[Type], is_variadic: bool) -> Type {
        self.ty(TypeKind::Function { result, parameters: parameters.into(), is_variadic })
    }
}

impl Type {
    /// What it is made of.
    #[inline]
    pub fn kind(self, llvm: &Context) -> &TypeKind {
        &llvm.types.get(self.0).kind
    }

    /// The width of an integer.
    pub fn integer_width(self, llvm: &Context) -> Option<u32> {
        match self.kind(llvm) {
            TypeKind::Integer(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The format of a float.
    pub fn float_kind(self, llvm: &Context) -> Option<FloatKind> {
        match self.kind(llvm) {
            TypeKind::Float(kind) => Some(*kind),
            _ => None,
        }
    }

    /// The width of an integer or a float.
    pub fn number_width(self, llvm: &Context) -> Option<u32> {
        self.integer_width(llvm).or_else(|| self.float_kind(llvm).map(FloatKind::bits))
    }

    /// The address space of a pointer.
    pub fn address_space(self, llvm: &Context) -> Option<u32> {
        match self.kind(llvm) {
            TypeKind::Pointer(space) => Some(*space),
            _ => None,
        }
    }

    /// The element type of a vector, and any other type itself.
    pub fn lane(self, llvm: &Context) -> Self {
        match self.kind(llvm) {
            TypeKind::Vector { element, .. } => *element,
            _ => self,
        }
    }

    /// Whether it is a vector.
    pub fn is_vector(self, llvm: &Context) -> bool {
        self.lane(llvm) != self
    }

    /// Whether it is a scalable vector, or holds one. LLVM lets a struct do so only if all its fields are such.
    pub fn is_scalable(self, llvm: &Context) -> bool {
        match self.kind(llvm) {
            TypeKind::Vector { is_scalable, .. } => *is_scalable,
            _ => self.part(llvm, 0).is_some_and(|first| first.is_scalable(llvm)),
        }
    }

    /// How many elements or fields there are in an array, a struct or a vector that is not scalable.
    pub fn part_count(self, llvm: &Context) -> Option<u64> {
        match self.kind(llvm) {
            TypeKind::Array { count, .. } => Some(*count),
            TypeKind::Vector { count, is_scalable: false, .. } => Some((*count).into()),
            TypeKind::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// The type of an element or a field.
    pub fn part(self, llvm: &Context, index: u64) -> Option<Self> {
        match self.kind(llvm) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            TypeKind::Struct { fields, .. } => fields.get(index as usize).copied(),
            _ => None,
        }
    }

    /// Whether a call or a `select` that gives this type may have fast-math flags.
    pub fn takes_fast_math(self, llvm: &Context) -> bool {
        let is_float = |ty: Self| ty.lane(llvm).float_kind(llvm).is_some();
        match self.kind(llvm) {
            TypeKind::Array { element, .. } => {
                !matches!(element.kind(llvm), TypeKind::Struct { .. }) && element.takes_fast_math(llvm)
            }
            TypeKind::Struct { name: None, fields, .. } => {
                fields.first().is_some_and(|&first| is_float(first) && fields.iter().all(|&field| field == first))
                    && !self.is_abbreviated(llvm)
            }
            _ => is_float(self),
        }
    }

    /// `None` for a type that has no size, here and below. Scalable vectors count their least size.
    #[inline]
    pub fn alignment(self, llvm: &Context) -> Option<Alignment> {
        self.storage(llvm, Rules::Actual).map(|storage| storage.alignment)
    }

    /// The alignment by the [layout that the IR states](crate::Target::stated_layout), which an access has by default.
    #[inline]
    pub fn stated_alignment(self, llvm: &Context) -> Option<Alignment> {
        self.storage(llvm, Rules::Stated).map(|storage| storage.alignment)
    }

    /// The bytes that a store writes. Sizes saturate.
    pub fn store_size(self, llvm: &Context) -> Option<u64> {
        self.storage(llvm, Rules::Actual).map(|storage| storage.bits.div_ceil(8))
    }

    /// The bytes from one array element to the next.
    pub fn size(self, llvm: &Context) -> Option<u64> {
        self.storage(llvm, Rules::Actual).map(Storage::size)
    }

    /// Where a struct's field starts, in bytes.
    pub fn field_offset(self, llvm: &Context, index: usize) -> Option<u64> {
        self.storage(llvm, Rules::Actual)?.offsets.get(index).copied()
    }

    /// The bytes that a `getelementptr` over this type adds, if that is a constant.
    pub fn indexed_offset(self, llvm: &Context, indices: &[Value]) -> Option<i64> {
        let (mut ty, mut offset) = (self, 0i64);
        for (depth, &index) in indices.iter().enumerate() {
            let (outer, Value::Int(_, index)) = (ty, index) else { return None };
            if depth > 0 {
                ty = outer.part(llvm, index as u64)?;
            }
            offset = offset.wrapping_add(match outer.kind(llvm) {
                TypeKind::Struct { .. } if depth > 0 => outer.field_offset(llvm, index as usize)? as i64,
                _ if ty.is_scalable(llvm) => return None,
                _ => index.wrapping_mul(ty.size(llvm)? as i64),
            });
        }
        Some(offset)
    }

    #[inline]
    fn storage(self, llvm: &Context, rules: Rules) -> Option<&Storage> {
        llvm.types.get(self.0).storage[rules as usize].get_or_init(|| self.lay_out(llvm, rules)).as_ref()
    }

    fn lay_out(self, llvm: &Context, rules: Rules) -> Option<Storage> {
        let layout = rules.layout(llvm);
        let (bits, alignment) = match *self.kind(llvm) {
            TypeKind::Integer(bits) => (bits.into(), layout.integer(bits)),
            TypeKind::Float(kind) => (kind.bits().into(), layout.float(kind.bits())),
            TypeKind::Pointer(space) => (layout.pointer(space).bits.into(), layout.pointer(space).alignment),
            TypeKind::X86Amx => (8192, Alignment::both(64)),
            TypeKind::Array { count, element } => {
                let element = element.storage(llvm, rules)?;
                (element.size().saturating_mul(count).saturating_mul(8), element.alignment)
            }
            TypeKind::Vector { count, element, .. } => {
                let bits = element.storage(llvm, rules)?.bits.saturating_mul(count.into());
                (bits, layout.vector(bits))
            }
            TypeKind::Struct { ref fields, is_packed, .. } => return lay_out_struct(llvm, rules, fields, is_packed),
            TypeKind::Target { name, ref types, ref integers } => {
                return target_stand_in(llvm, llvm.bytes(name), types, integers)?.lay_out(llvm, rules);
            }
            _ => return None,
        };
        Some(Storage { bits, alignment, offsets: Box::default() })
    }
}

impl Rules {
    fn layout(self, llvm: &Context) -> &DataLayout {
        match self {
            Self::Actual => &llvm.layout,
            Self::Stated => &llvm.target.stated_layout,
        }
    }
}

impl Storage {
    fn size(&self) -> u64 {
        round_up(self.bits.div_ceil(8), self.alignment.abi)
    }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

fn lay_out_struct(llvm: &Context, rules: Rules, fields: &[Type], is_packed: bool) -> Option<Storage> {
    let (mut size, mut widest, mut offsets) = (0, 1, Vec::with_capacity(fields.len()));
    for field in fields {
        let field = field.storage(llvm, rules)?;
        let alignment = if is_packed { 1 } else { field.alignment.abi };
        let offset = round_up(size, alignment);
        offsets.push(offset);
        (size, widest) = (offset.saturating_add(field.size()), widest.max(alignment));
    }
    let least = rules.layout(llvm).aggregate;
    let abi = if is_packed { 1 } else { widest.max(least.abi) };
    let alignment = Alignment { abi, preferred: widest.max(least.preferred) };
    Some(Storage { bits: round_up(size, widest).saturating_mul(8), alignment, offsets: offsets.into() })
}

/// The type that a target's own type is stored like.
fn target_stand_in(llvm: &Context, name: &[u8], types: &[Type], integers: &[u32]) -> Option<Type> {
    let vector = |count, is_scalable, element| llvm.ty(TypeKind::Vector { count, is_scalable, element });
    Some(match name {
        b"aarch64.svcount" => vector(16, true, Type::I1),
        b"amdgcn.named.barrier" => vector(4, false, Type::I32),
        b"riscv.vector.tuple" => {
            let TypeKind::Vector { count, .. } = types.first()?.kind(llvm) else { return None };
            vector((*count).max(8).checked_mul(*integers.first()?)?, true, Type::I8)
        }
        _ if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => Type::PTR,
        _ => return None,
    })
}
