//! The numbers that the format gives to things.

use rappel_core::ir::{FloatKind, Signedness, Type};

/// The latest version of the format, which MLIR has written since release 17.
pub const VERSION: u8 = 6;

/// The version that brought each feature.
pub mod since {
    pub const DIALECT_VERSIONS: u8 = 1;
    /// The regions of an isolated op are a section, which can be skipped.
    pub const NESTED_SECTIONS: u8 = 2;
    pub const USE_ORDERS: u8 = 3;
    /// It also brought the count of op names.
    pub const OPTIONAL_ARGUMENT_LOCATIONS: u8 = 4;
    pub const PROPERTIES: u8 = 5;
    pub const NATIVE_SEGMENT_SIZES: u8 = 6;
}

/// What fills the gap before aligned data.
pub const PADDING: u8 = 0xCB;

pub mod section {
    pub const STRINGS: u8 = 0;
    pub const DIALECTS: u8 = 1;
    pub const ENTRIES: u8 = 2;
    pub const ENTRY_SIZES: u8 = 3;
    pub const OPS: u8 = 4;
    pub const RESOURCES: u8 = 5;
    pub const RESOURCE_SIZES: u8 = 6;
    pub const DIALECT_VERSION: u8 = 7;
    pub const PROPERTIES: u8 = 8;
    /// Is added to the number of a section that states an alignment.
    pub const ALIGNED: u8 = 0x80;

    pub const NAMES: [&str; 9] = [
        "strings",
        "dialects",
        "attributes and types",
        "the sizes of attributes and types",
        "ops",
        "resources",
        "the sizes of resources",
        "a dialect's version",
        "properties",
    ];
}

/// The bits that say which parts an op has.
pub mod has {
    pub const ATTRIBUTES: u8 = 1;
    pub const RESULTS: u8 = 1 << 1;
    pub const OPERANDS: u8 = 1 << 2;
    pub const SUCCESSORS: u8 = 1 << 3;
    pub const REGIONS: u8 = 1 << 4;
    pub const USE_ORDERS: u8 = 1 << 5;
    pub const PROPERTIES: u8 = 1 << 6;
}

pub mod resource {
    pub const BLOB: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const STRING: u8 = 2;
}

/// The kinds of builtin attributes.
pub mod attr {
    pub const ARRAY: u64 = 0;
    pub const DICTIONARY: u64 = 1;
    pub const STRING: u64 = 2;
    pub const TYPED_STRING: u64 = 3;
    pub const FLAT_SYMBOL: u64 = 4;
    pub const SYMBOL: u64 = 5;
    pub const TYPE: u64 = 6;
    pub const UNIT: u64 = 7;
    pub const INTEGER: u64 = 8;
    pub const FLOAT: u64 = 9;
    pub const CALL_SITE: u64 = 10;
    pub const FILE_POSITION: u64 = 11;
    pub const FUSED: u64 = 12;
    pub const FUSED_WITH_METADATA: u64 = 13;
    pub const NAMED_LOCATION: u64 = 14;
    pub const UNKNOWN_LOCATION: u64 = 15;
    pub const DENSE_RESOURCE: u64 = 16;
    pub const DENSE_ARRAY: u64 = 17;
    pub const DENSE: u64 = 18;
    pub const DENSE_STRINGS: u64 = 19;
    pub const SPARSE: u64 = 20;
    pub const DISTINCT: u64 = 21;
    pub const FILE_RANGE: u64 = 22;
    // These came after release 22, and are only read.
    pub const AFFINE_MAP: u64 = 23;
    pub const INTEGER_SET: u64 = 24;
    pub const STRIDED: u64 = 25;
}

/// The short forms of an affine map.
pub mod map {
    pub const IDENTITY: u64 = 0;
    pub const PERMUTATION: u64 = 1;
    pub const PROJECTION: u64 = 2;
}

/// The kinds of affine expressions.
pub mod expr {
    use rappel_core::ir::AffineOperator::{self, *};

    pub const DIM: u64 = 0;
    pub const SYMBOL: u64 = 1;
    pub const CONSTANT: u64 = 2;
    pub const FIRST_OPERATOR: u64 = 3;
    pub const OPERATORS: [AffineOperator; 5] = [Add, Mul, Mod, FloorDiv, CeilDiv];
}

/// The kinds of builtin types, but for [`PLAIN_TYPES`].
pub mod ty {
    pub const INTEGER: u64 = 0;
    pub const FUNCTION: u64 = 2;
    pub const COMPLEX: u64 = 9;
    pub const MEMREF: u64 = 10;
    pub const MEMREF_IN_SPACE: u64 = 11;
    pub const TENSOR: u64 = 13;
    pub const TENSOR_WITH_ENCODING: u64 = 14;
    pub const TUPLE: u64 = 15;
    pub const UNRANKED_MEMREF: u64 = 16;
    pub const UNRANKED_MEMREF_IN_SPACE: u64 = 17;
    pub const UNRANKED_TENSOR: u64 = 18;
    pub const VECTOR: u64 = 19;
    pub const SCALABLE_VECTOR: u64 = 20;
}

/// The types that are only their kind.
pub const PLAIN_TYPES: [(u64, Type); 8] = [
    (1, Type::INDEX),
    (3, Type::BF16),
    (4, Type::F16),
    (5, Type::F32),
    (6, Type::F64),
    (7, Type::F80),
    (8, Type::F128),
    (12, Type::NONE),
];

/// Those that came after release 22, and are only read.
pub const LATER_PLAIN_TYPES: [(u64, Type); 12] = [
    (21, Type::float(FloatKind::TF32)),
    (22, Type::float(FloatKind::F8E5M2)),
    (23, Type::float(FloatKind::F8E4M3)),
    (24, Type::float(FloatKind::F8E4M3FN)),
    (25, Type::float(FloatKind::F8E5M2FNUZ)),
    (26, Type::float(FloatKind::F8E4M3FNUZ)),
    (27, Type::float(FloatKind::F8E4M3B11FNUZ)),
    (28, Type::float(FloatKind::F8E3M4)),
    (29, Type::float(FloatKind::F4E2M1FN)),
    (30, Type::float(FloatKind::F6E2M3FN)),
    (31, Type::float(FloatKind::F6E3M2FN)),
    (32, Type::float(FloatKind::F8E8M0FNU)),
];

/// By the low two bits of an integer type's number.
pub const SIGNS: [Signedness; 3] = [Signedness::Signless, Signedness::Signed, Signedness::Unsigned];
