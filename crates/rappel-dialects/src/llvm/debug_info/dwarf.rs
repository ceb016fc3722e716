//! DWARF's named constants, and LLVM's flags.

use std::sync::OnceLock;

use rappel_core::declare::Codec;
use rappel_core::field_types;
use rappel_core::prelude::*;

/// The constants of one kind.
pub struct Vocabulary {
    prefix: &'static str,
    /// A first code, and the names of it and of the codes that follow. `-` is a gap, and `lit*` is `lit0` to `lit31`.
    runs: &'static [(u32, &'static str)],
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    codes: HashMap<Box<[u8]>, u32>,
    names: HashMap<u32, String>,
}

impl Vocabulary {
    const fn new(prefix: &'static str, runs: &'static [(u32, &'static str)]) -> Self {
        Self { prefix, runs, index: OnceLock::new() }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let expand = |word: &str| match word.strip_suffix('*') {
                Some(stem) => (0..32).map(|number| format!("{}{stem}{number}", self.prefix)).collect(),
                None => vec![format!("{}{word}", self.prefix)],
            };
            let mut index = Index::default();
            for &(first, words) in self.runs {
                for (code, name) in (first..).zip(words.split_whitespace().flat_map(expand)) {
                    if !name.ends_with('-') {
                        index.codes.insert(name.as_bytes().into(), code);
                        index.names.insert(code, name);
                    }
                }
            }
            index
        })
    }

    /// A name in full, such as `DW_TAG_member`.
    pub fn name(&self, code: u32) -> Option<&str> {
        self.index().names.get(&code).map(String::as_str)
    }

    /// The code of a name in full.
    pub fn code(&self, name: impl AsRef<[u8]>) -> Option<u32> {
        self.index().codes.get(name.as_ref()).copied()
    }

    pub(super) fn parse(&self, p: &mut Parser) -> Result<u32> {
        let (loc, word) = (p.loc(), p.word()?);
        let Some(code) = self.code(word) else {
            bail!(at loc, "`{}` is not one of DWARF's `{}…` constants", word.escape_ascii(), self.prefix)
        };
        Ok(code)
    }
}

/// `DW_TAG_…`
pub static TAGS: Vocabulary = Vocabulary::new(
    "DW_TAG_",
    &[
        (
            0,
            "null array_type class_type entry_point enumeration_type formal_parameter - - imported_declaration - label
            lexical_block - member - pointer_type reference_type compile_unit string_type structure_type -
            subroutine_type typedef union_type unspecified_parameters variant common_block common_inclusion inheritance
            inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt access_declaration base_type
            catch_block const_type constant enumerator file_type friend namelist namelist_item packed_type subprogram
            template_type_parameter template_value_parameter thrown_type try_block variant_part variable volatile_type
            dwarf_procedure restrict_type interface_type namespace imported_module unspecified_type partial_unit
            imported_unit - condition shared_type type_unit rvalue_reference_type template_alias coarray_type
            generic_subrange dynamic_type atomic_type call_site call_site_parameter skeleton_unit immutable_type",
        ),
        (0x4081, "MIPS_loop"),
        (
            0x4101,
            "format_label function_template class_template GNU_BINCL GNU_EINCL GNU_template_template_param
            GNU_template_parameter_pack GNU_formal_parameter_pack GNU_call_site GNU_call_site_parameter",
        ),
        (
            0x4200,
            "APPLE_property SUN_function_template SUN_class_template SUN_struct_template SUN_union_template
            SUN_indirect_inheritance SUN_codeflags SUN_memop_info SUN_omp_child_func SUN_rtti_descriptor SUN_dtor_info
            SUN_dtor SUN_f90_interface SUN_fortran_vax_structure",
        ),
        (0x42ff, "SUN_hi LLVM_ptrauth_type"),
        (0x5101, "ALTIUM_circ_type ALTIUM_mwa_circ_type ALTIUM_rev_carry_type"),
        (0x5111, "ALTIUM_rom"),
        (0x6000, "LLVM_annotation"),
        (0x8004, "GHS_namespace GHS_using_namespace GHS_using_declaration GHS_template_templ_param"),
        (0x8765, "UPC_shared_type UPC_strict_type UPC_relaxed"),
        (0xa000, "PGI_kanji_type"),
        (0xa020, "PGI_interface_block"),
        (
            0xb000,
            "BORLAND_property BORLAND_Delphi_string BORLAND_Delphi_dynamic_array BORLAND_Delphi_set
            BORLAND_Delphi_variant",
        ),
    ],
);

/// `DW_LANG_…`
pub static LANGUAGES: Vocabulary = Vocabulary::new(
    "DW_LANG_",
    &[
        (
            1,
            "C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 PLI
            ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11
            Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal - C_plus_plus_17
            C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP
            CPP_for_OpenCL SYCL - - - Metal - - Ruby Move Hylo",
        ),
        (0x8001, "Mips_Assembler"),
        (0x8e57, "GOOGLE_RenderScript"),
        (0xb000, "BORLAND_Delphi"),
    ],
);

/// `DW_ATE_…`
pub static ENCODINGS: Vocabulary = Vocabulary::new(
    "DW_ATE_",
    &[
        (
            1,
            "address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float
            packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII",
        ),
        (
            0x81,
            "HP_complex_float HP_float128 HP_complex_float128 HP_floathpintel HP_imaginary_float90
            HP_imaginary_float128",
        ),
    ],
);

/// `DW_CC_…`
pub static CONVENTIONS: Vocabulary = Vocabulary::new(
    "DW_CC_",
    &[
        (1, "normal program nocall pass_by_reference pass_by_value"),
        (0x40, "GNU_renesas_sh GNU_borland_fastcall_i386"),
        (
            0xb0,
            "BORLAND_safecall BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall
            BORLAND_fastcall",
        ),
        (
            0xc0,
            "LLVM_vectorcall LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction
            LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD
            LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall",
        ),
        (0xff, "GDB_IBM_OpenCL"),
    ],
);

/// `DW_OP_…`
pub static OPERATIONS: Vocabulary = Vocabulary::new(
    "DW_OP_",
    &[
        (
            3,
            "addr - - deref - const1u const1s const2u const2s const4u const4s const8u const8s constu consts dup drop
            over pick swap rot xderef abs and div minus mod mul neg not or plus plus_uconst shl shr shra xor bra eq ge
            gt le lt ne skip lit* reg* breg* regx fbreg bregx piece deref_size xderef_size nop push_object_address call2
            call4 call_ref form_tls_address call_frame_cfa bit_piece implicit_value stack_value implicit_pointer addrx
            constx entry_value const_type regval_type deref_type xderef_type convert reinterpret",
        ),
        (
            0xe0,
            "GNU_push_tls_address HP_is_value HP_fltconst4 HP_fltconst8 HP_mod_range HP_unmod_range HP_tls -
            INTEL_bit_piece LLVM_user - - - WASM_location WASM_location_int - APPLE_uninit - GNU_implicit_pointer
            GNU_entry_value - - - - PGI_omp_thread_num - - GNU_addr_index GNU_const_index",
        ),
        (
            0x1000,
            "LLVM_fragment LLVM_convert LLVM_tag_offset LLVM_entry_value LLVM_implicit_pointer LLVM_arg
            LLVM_extract_bits_sext LLVM_extract_bits_zext",
        ),
    ],
);

macro_rules! constants {
    ($($name:ident of $vocabulary:ident;)*) => {$(
        #[doc = concat!("A code of [`", stringify!($vocabulary), "`], spelled as its name.")]
        pub struct $name;

        field_types! {
            $name => u32,
            u32::CODEC.spelled(
                |p| $vocabulary.parse(p).map(|code| p.ctx.int(Type::I32, code.into())),
                |p, attr| _ = p.text($vocabulary.name(u32::decode(p.ctx, attr)).unwrap_or_default()),
            ),
            |ctx, attr| Some(u32::decode(ctx, attr)), u32::encode;
        }
    )*};
}

constants! {
    Tag of TAGS;
    Language of LANGUAGES;
    Encoding of ENCODINGS;
    Convention of CONVENTIONS;
}

enums! {
    /// How much debug information a compile unit gives.
    EmissionKind: I64 {
        None = 0 "None", Full = 1 "Full", LineTablesOnly = 2 "LineTablesOnly", DebugDirectivesOnly = 3 "DebugDirectivesOnly",
    }

    /// Which index of names a compile unit gets.
    NameTableKind: I64 { Default = 0 "Default", Gnu = 1 "GNU", None = 2 "None", Apple = 3 "Apple" }
}

/// Names and their bits, in the order of printing. A name takes its bits, unless the next name has the same ones.
type FlagNames = [(&'static str, u32)];

#[rustfmt::skip]
const FLAGS: &FlagNames = &[
    ("Public", 3), ("Protected", 2), ("Private", 1), ("FwdDecl", 1 << 2), ("AppleBlock", 1 << 3),
    ("ReservedBit4", 1 << 4), ("Virtual", 1 << 5), ("Artificial", 1 << 6), ("Explicit", 1 << 7), ("Prototyped", 1 << 8),
    ("ObjcClassComplete", 1 << 9), ("ObjectPointer", 1 << 10), ("Vector", 1 << 11), ("StaticMember", 1 << 12),
    ("LValueReference", 1 << 13), ("RValueReference", 1 << 14), ("ExportSymbols", 1 << 15),
    ("SingleInheritance", 1 << 16), ("MultipleInheritance", 1 << 16), ("VirtualInheritance", 1 << 16),
    ("IntroducedVirtual", 1 << 18), ("BitField", 1 << 19), ("NoReturn", 1 << 20), ("TypePassByValue", 1 << 22),
    ("TypePassByReference", 1 << 23), ("EnumClass", 1 << 24), ("Thunk", 1 << 25), ("NonTrivial", 1 << 26),
    ("BigEndian", 1 << 27), ("LittleEndian", 1 << 28), ("AllCallsDescribed", 1 << 29),
    ("Bit0", 1), ("Bit1", 2), ("Zero", 0),
];

#[rustfmt::skip]
const SUBPROGRAM_FLAGS: &FlagNames = &[
    ("Virtual", 1), ("PureVirtual", 1 << 1), ("LocalToUnit", SubprogramFlags::LOCAL_TO_UNIT), ("Definition", SubprogramFlags::DEFINITION),
    ("Optimized", SubprogramFlags::OPTIMIZED), ("Pure", 1 << 5), ("Elemental", 1 << 6), ("Recursive", 1 << 7),
    ("MainSubprogram", 1 << 8), ("Deleted", 1 << 9), ("ObjCDirect", 1 << 11),
];

/// LLVM's `DIFlags`, with the same bits.
pub struct Flags;

/// LLVM's `DISPFlags`, with the same bits.
pub struct SubprogramFlags;

impl SubprogramFlags {
    /// The function has a body.
    pub const DEFINITION: u32 = 1 << 3;
    pub(crate) const LOCAL_TO_UNIT: u32 = 1 << 2;
    pub(crate) const OPTIMIZED: u32 = 1 << 4;
}

const FLAGS_CODEC: Codec = u32::CODEC.spelled(|p| parse_flags(p, FLAGS), |p, attr| print_flags(p, FLAGS, attr));
const SUBPROGRAM_FLAGS_CODEC: Codec =
    u32::CODEC.spelled(|p| parse_flags(p, SUBPROGRAM_FLAGS), |p, attr| print_flags(p, SUBPROGRAM_FLAGS, attr));

field_types! {
    Flags => u32, FLAGS_CODEC, |ctx, attr| Some(u32::decode(ctx, attr)), u32::encode;
    SubprogramFlags => u32, SUBPROGRAM_FLAGS_CODEC, |ctx, attr| Some(u32::decode(ctx, attr)), u32::encode;
}

/// `Name` or `"Name|Name"`.
fn parse_flags(p: &mut Parser, names: &FlagNames) -> Result<Attr> {
    let (loc, text, mut bits) = (p.loc(), p.word_or_string()?, 0);
    for word in text.split(|&byte| byte == b'|').map(<[u8]>::trim_ascii) {
        let Some(flag) = names.iter().find(|flag| flag.0.as_bytes() == word) else {
            bail!(at loc, "there is no flag `{}` here", word.escape_ascii())
        };
        bits |= flag.1;
    }
    Ok(p.ctx.int(Type::I32, bits.into()))
}

fn print_flags(p: &mut Printer, names: &FlagNames, attr: Attr) {
    let mut rest = u32::decode(p.ctx, attr);
    let quote = if rest.is_power_of_two() || rest == names[0].1 { "" } else { "\"" };
    let mut separator = quote;
    for (index, &(name, bits)) in names.iter().enumerate() {
        if bits != 0 && rest & bits == bits {
            p.text(std::mem::replace(&mut separator, "|")).text(name);
            if names.get(index + 1).is_none_or(|next| next.1 != bits) {
                rest &= !bits;
            }
        }
    }
    p.text(quote);
}
