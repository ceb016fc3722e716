//! Debug information: the `#llvm.di_*` attributes, which mirror LLVM's nodes.
//!
//! Attributes cannot form cycles. A type or a function that refers to itself has a `recId`, and within it a stub
//! with the same `recId` and `isRecSelf` stands for the whole.

pub mod dwarf;
pub mod expression;
mod locations;

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use self::dwarf::{Convention, EmissionKind, Encoding, Flags, Language, NameTableKind, SubprogramFlags, Tag};
pub use self::expression::{Expression, Operation};
pub use self::locations::{LineTables, add_line_tables, outlined_subprogram, subprogram_of};
use super::metadata::params::{Distinct, Flag, ListOf, U32, U64};

attributes! {
    /// A source file.
    File = "llvm.di_file" {
        params { name: Name, directory: Name }
        alias "di_file"
        format "`<` $name `in` $directory `>`"
    }

    /// What one run of a compiler was given.
    CompileUnit = "llvm.di_compile_unit" {
        params {
            id: Distinct,
            source_language as "sourceLanguage": Language,
            file: Is<File>,
            producer: Option<Name>,
            is_optimized as "isOptimized": Flag,
            emission_kind as "emissionKind": EmissionKind,
            name_table_kind as "nameTableKind": NameTableKind = NameTableKind::Default,
            split_debug_filename as "splitDebugFilename": Option<Name>,
        }
        alias "di_compile_unit"
        format "`<` struct(params) `>`"
    }

    /// A function of the source. With `isRecSelf` it stands for the enclosing one that has the same `recId`.
    Subprogram<'a> = "llvm.di_subprogram" {
        params {
            rec_id as "recId": Option<Distinct>,
            is_rec_self as "isRecSelf": Flag = false,
            id: Option<Distinct>,
            compile_unit as "compileUnit": Option<Is<CompileUnit>>,
            scope: Option<Scope>,
            name: Option<Name>,
            linkage_name as "linkageName": Option<Name>,
            file: Option<Is<File>>,
            line: U32 = 0,
            scope_line as "scopeLine": U32 = 0,
            subprogram_flags as "subprogramFlags": SubprogramFlags = 0,
            ty as "type": Option<AnySubroutineType>,
            retained_nodes as "retainedNodes": ListOf<'a, Node>,
            annotations: ListOf<'a, Node>,
        }
        alias "di_subprogram"
        format "`<` struct(params) `>`"
    }

    /// A nested scope within a function.
    LexicalBlock = "llvm.di_lexical_block" {
        params { scope: Scope, file: Option<Is<File>>, line: U32 = 0, column: U32 = 0 }
        alias "di_lexical_block"
        format "`<` struct(params) `>`"
    }

    /// A part of a scope that lies in another file, or is told apart by a number.
    LexicalBlockFile = "llvm.di_lexical_block_file" {
        params { scope: Scope, file: Option<Is<File>>, discriminator: U32 }
        alias "di_lexical_block_file"
        format "`<` struct(params) `>`"
    }

    /// A module of the source language.
    SourceModule = "llvm.di_module" {
        params {
            file: Option<Is<File>>,
            scope: Option<Scope>,
            name: Option<Name>,
            config_macros as "configMacros": Option<Name>,
            include_path as "includePath": Option<Name>,
            apinotes: Option<Name>,
            line: U32 = 0,
            is_decl as "isDecl": Flag = false,
        }
        alias "di_module"
        format "`<` struct(params) `>`"
    }

    /// A namespace of the source language.
    Namespace = "llvm.di_namespace" {
        params { name: Option<Name>, scope: Option<Scope>, export_symbols as "exportSymbols": Flag }
        alias "di_namespace"
        format "`<` struct(params) `>`"
    }

    /// A Fortran common block.
    CommonBlock = "llvm.di_common_block" {
        params { scope: Scope, decl: Option<Is<GlobalVariable>>, name: Name, file: Option<Is<File>>, line: U32 = 0 }
        alias "di_common_block"
        format "`<` struct(params) `>`"
    }

    /// No type: the result of a function that has none, or its variadic arguments.
    NullType = "llvm.di_null_type" {
        alias "di_null_type"
    }

    /// A type such as an integer or a float.
    BasicType = "llvm.di_basic_type" {
        params { tag: Tag = 0, name: Name, size_in_bits as "sizeInBits": U64 = 0, encoding: Encoding = 0 }
        alias "di_basic_type"
        format "`<` struct(params) `>`"
    }

    /// A pointer, a qualified type, a type alias or a member.
    DerivedType = "llvm.di_derived_type" {
        params {
            tag: Tag = 0,
            name: Option<Name>,
            base_type as "baseType": Option<DiType>,
            size_in_bits as "sizeInBits": U64 = 0,
            align_in_bits as "alignInBits": U32 = 0,
            offset_in_bits as "offsetInBits": U64 = 0,
            dwarf_address_space as "dwarfAddressSpace": Option<U32>,
            extra_data as "extraData": Option<Node>,
        }
        alias "di_derived_type"
        format "`<` struct(params) `>`"
    }

    /// A struct, union, enum or array. With `isRecSelf` it stands for the enclosing one that has the same `recId`.
    CompositeType<'a> = "llvm.di_composite_type" {
        params {
            rec_id as "recId": Option<Distinct>,
            is_rec_self as "isRecSelf": Flag = false,
            tag: Tag = 0,
            name: Option<Name>,
            file: Option<Is<File>>,
            line: U32 = 0,
            scope: Option<Scope>,
            base_type as "baseType": Option<DiType>,
            flags: Flags = 0,
            size_in_bits as "sizeInBits": U64 = 0,
            align_in_bits as "alignInBits": U64 = 0,
            data_location as "dataLocation": Option<AnyExpression>,
            rank: Option<AnyExpression>,
            allocated: Option<AnyExpression>,
            associated: Option<AnyExpression>,
            elements: ListOf<'a, Node>,
        }
        alias "di_composite_type"
        format "`<` struct(params) `>`"
    }

    /// A Fortran string type.
    StringType = "llvm.di_string_type" {
        params {
            tag: Tag = 0,
            name: Name,
            size_in_bits as "sizeInBits": U64 = 0,
            align_in_bits as "alignInBits": U32 = 0,
            string_length as "stringLength": Option<Variable>,
            string_length_exp as "stringLengthExp": Option<AnyExpression>,
            string_location_exp as "stringLocationExp": Option<AnyExpression>,
            encoding: Encoding = 0,
        }
        alias "di_string_type"
        format "`<` struct(params) `>`"
    }

    /// A function's type: its result, then its arguments.
    SubroutineType<'a> = "llvm.di_subroutine_type" {
        params { calling_convention as "callingConvention": Convention = 0, types: ListOf<'a, DiType> }
        alias "di_subroutine_type"
        format "`<` struct(params) `>`"
    }

    /// The bounds of one dimension of an array.
    Subrange = "llvm.di_subrange" {
        params {
            count: Option<Attr>,
            lower_bound as "lowerBound": Option<Attr>,
            upper_bound as "upperBound": Option<Attr>,
            stride: Option<Attr>,
        }
        format "`<` struct(params) `>`"
    }

    /// The bounds of each dimension of an array whose rank is known at run time.
    GenericSubrange = "llvm.di_generic_subrange" {
        params {
            count: Option<Attr>,
            lower_bound as "lowerBound": Attr,
            upper_bound as "upperBound": Option<Attr>,
            stride: Attr,
        }
        format "`<` struct(params) `>`"
    }

    /// A variable of a function. `arg` counts parameters from 1.
    LocalVariable = "llvm.di_local_variable" {
        params {
            scope: Scope,
            name: Option<Name>,
            file: Option<Is<File>>,
            line: U32 = 0,
            arg: U32 = 0,
            align_in_bits as "alignInBits": U32 = 0,
            ty as "type": Option<DiType>,
            flags: Flags = 0,
        }
        alias "di_local_variable"
        format "`<` struct(params) `>`"
    }

    /// A variable that lasts as long as the program.
    GlobalVariable = "llvm.di_global_variable" {
        params {
            scope: Option<Scope>,
            name: Option<Name>,
            linkage_name as "linkageName": Option<Name>,
            file: Is<File>,
            line: U32,
            ty as "type": DiType,
            is_local_to_unit as "isLocalToUnit": Flag = false,
            is_defined as "isDefined": Flag = false,
            align_in_bits as "alignInBits": U32 = 0,
        }
        alias "di_global_variable"
        format "`<` struct(params) `>`"
    }

    /// A source variable, and where it lies in a global.
    GlobalVariableExpression = "llvm.di_global_variable_expression" {
        params { var: Is<GlobalVariable>, expr: Option<AnyExpression> }
        alias "di_global_variable_expression"
        format "`<` struct(params) `>`"
    }

    /// A label of the source.
    Label = "llvm.di_label" {
        params { scope: Scope, name: Option<Name>, file: Option<Is<File>>, line: U32 = 0 }
        alias "di_label"
        format "`<` struct(params) `>`"
    }

    /// A declaration or a module that a scope brings in.
    ImportedEntity<'a> = "llvm.di_imported_entity" {
        params {
            tag: Tag = 0,
            scope: Scope,
            entity: Node,
            file: Option<Is<File>>,
            line: U32 = 0,
            name: Option<Name>,
            elements: ListOf<'a, Node>,
        }
        alias "di_imported_entity"
        format "`<` struct(params) `>`"
    }

    /// A user's key and value on a function.
    Annotation = "llvm.di_annotation" {
        params { name: Name, value: Name }
        format "`<` struct(params) `>`"
    }
}

checked_attrs! {
    /// An [`Expression`].
    AnyExpression = <Is<Expression>>::CODEC;
    /// A [`SubroutineType`].
    AnySubroutineType = <Is<SubroutineType>>::CODEC;
    /// Any node of debug information.
    Node = Codec::new("a node of debug information", is_node);
    /// A file, compile unit, module, namespace, common block, composite type, function or block.
    Scope = Codec::new("a debug scope", is_scope);
    /// A type of the source language.
    DiType = Codec::new("a debug type", is_type);
    /// A local or a global variable.
    Variable = Codec::new("a debug variable", is_variable);
    /// The value of a global's `dbg_exprs`.
    GlobalVariableExpressions = Codec::new("an array of `#llvm.di_global_variable_expression`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| item.is::<GlobalVariableExpression>(ctx))
    });
}

fn is_one_of(ctx: &Context, attr: Attr, defs: &[&RecordDef]) -> bool {
    attr.record_def(ctx).is_some_and(|def| defs.contains(&def))
}

/// Whether this describes a type.
pub fn is_type(ctx: &Context, attr: Attr) -> bool {
    let types =
        [DerivedType::DEF, CompositeType::DEF, BasicType::DEF, SubroutineType::DEF, NullType::DEF, StringType::DEF];
    is_one_of(ctx, attr, &types)
}

/// Whether this is a function or a block within one.
pub fn is_local_scope(ctx: &Context, attr: Attr) -> bool {
    is_one_of(ctx, attr, &[Subprogram::DEF, LexicalBlock::DEF, LexicalBlockFile::DEF])
}

/// Whether something can be declared within this.
pub fn is_scope(ctx: &Context, attr: Attr) -> bool {
    let others = [CompositeType::DEF, Namespace::DEF, File::DEF, CompileUnit::DEF, SourceModule::DEF, CommonBlock::DEF];
    is_local_scope(ctx, attr) || is_one_of(ctx, attr, &others)
}

/// Whether this describes a local or a global variable.
pub fn is_variable(ctx: &Context, attr: Attr) -> bool {
    is_one_of(ctx, attr, &[LocalVariable::DEF, GlobalVariable::DEF])
}

/// Whether this may be an element of a composite type, or be retained by a function.
pub fn is_node(ctx: &Context, attr: Attr) -> bool {
    let others = [Subrange::DEF, GenericSubrange::DEF, Label::DEF, ImportedEntity::DEF, Annotation::DEF];
    is_type(ctx, attr) || is_scope(ctx, attr) || is_variable(ctx, attr) || is_one_of(ctx, attr, &others)
}
