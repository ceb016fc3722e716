//! The attributes of the llvm dialect that have an encoding: their parameters, in the order of the declaration.

use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::dwarf::{CONVENTIONS, ENCODINGS, LANGUAGES, OPERATIONS, TAGS, Vocabulary};
use rappel_dialects::llvm::debug_info::{self as di, is_node, is_type};
use rappel_dialects::llvm::metadata::AccessGroup;
use rappel_dialects::llvm::metadata::loops::LoopAnnotation;

use self::Param::*;

#[derive(Clone, Copy)]
pub enum Param {
    Number,
    MaybeNumber,
    /// One of DWARF's constants.
    Code(&'static Vocabulary),
    Flag,
    /// A string that is no attribute.
    Text,
    One,
    Maybe,
    /// Attributes that pass the test.
    List(fn(&Context, Attr) -> bool),
    Numbers,
}

const TAG: Param = Code(&TAGS);
const NODES: Param = List(is_node);

/// By the number of the kind. A parameter that is not listed cannot be stored.
#[rustfmt::skip]
pub static ENCODED: [(&RecordDef, &[Param]); 19] = [
    (di::BasicType::DEF, &[TAG, Text, Number, Code(&ENCODINGS)]),
    (di::CompileUnit::DEF, &[One, Code(&LANGUAGES), One, Maybe, Flag, Number, Number]),
    (di::CompositeType::DEF, &[
        Maybe, Flag, TAG, Maybe, Maybe, Number, Maybe, Maybe, Number, Number, Number, Maybe, Maybe, Maybe, Maybe, NODES,
    ]),
    (di::DerivedType::DEF, &[TAG, Maybe, Maybe, Number, Number, Number, MaybeNumber, Maybe]),
    (di::Operation::DEF, &[Code(&OPERATIONS), Numbers]),
    (di::Expression::DEF, &[List(|ctx, item| item.is::<di::Operation>(ctx))]),
    (di::File::DEF, &[Text, Text]),
    (di::GlobalVariable::DEF, &[Maybe, Maybe, Maybe, One, Number, One, Flag, Flag, Number]),
    (di::GlobalVariableExpression::DEF, &[One, Maybe]),
    (di::ImportedEntity::DEF, &[TAG, One, One, Maybe, Number, Maybe, NODES]),
    (di::Label::DEF, &[One, Maybe, Maybe, Number]),
    (di::LexicalBlock::DEF, &[One, Maybe, Number, Number]),
    (di::LexicalBlockFile::DEF, &[One, Maybe, Number]),
    (di::LocalVariable::DEF, &[One, Maybe, Maybe, Number, Number, Number, Maybe, Number]),
    (di::Namespace::DEF, &[Maybe, Maybe, Flag]),
    (di::Subprogram::DEF, &[
        Maybe, Flag, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Number, Number, Number, Maybe, NODES, NODES,
    ]),
    (di::Subrange::DEF, &[Maybe; 4]),
    (di::SubroutineType::DEF, &[Code(&CONVENTIONS), List(is_type)]),
    (LoopAnnotation::DEF, &[
        Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe, Maybe,
        List(|ctx, item| item.is::<AccessGroup>(ctx)),
    ]),
];
