//! The order of an op's properties, which are stored without their names.
//!
//! It follows from the declaration: the attributes, sorted by name, then the native properties, then the sizes of the
//! operand groups. For another release, the [changes](crate::changes) are undone or made.

use rappel_core::prelude::*;
use rappel_dialects::{affine, gpu};

use crate::changes::{self, Change};
use crate::format::since;

pub const SEGMENT_SIZES: &str = "operandSegmentSizes";

#[derive(PartialEq)]
pub struct Layout {
    /// `None` for an op that is gone.
    pub def: Option<&'static OpDef>,
    pub properties: Vec<Property>,
    /// Of operands.
    pub groups: usize,
}

#[derive(PartialEq)]
pub struct Property {
    pub name: &'static str,
    pub form: Form,
    /// `None` if the op does not declare it.
    pub slot: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Required,
    /// An attribute that may be absent, or that has a default.
    Optional,
    Number,
    Flag,
    Sizes,
    /// An optional attribute of a later release, which is refused unless it is zero.
    Unknown,
    /// An optional attribute of a later release, which can be passed over.
    Hint,
}

impl Form {
    pub fn of(def: &OpDef, slot: usize) -> Self {
        match &def.attrs[slot] {
            field if field.codec.native.is_some() => Self::Number,
            // Its text treats it as an attribute.
            field if def == affine::LinearizeIndex::DEF && field.name == "disjoint" => Self::Flag,
            field if field.may_be_absent() => Self::Optional,
            _ => Self::Required,
        }
    }

    pub fn is_native(self) -> bool {
        matches!(self, Self::Number | Self::Flag)
    }
}

impl Layout {
    /// In this version of the format and this release of MLIR.
    pub fn of(op: &[u8], def: Option<&'static OpDef>, version: u8, release: u32) -> Self {
        let (mut forms, mut groups) = (Vec::new(), def.map_or(0, |def| def.operands.len()));
        if let Some(def) = def {
            forms.extend(def.attrs.iter().enumerate().map(|(slot, field)| (field.name, Form::of(def, slot))));
            forms.extend(def.has_segments().then_some((SEGMENT_SIZES, Form::Sizes)));
            // It says how the module is launched, which Rappel leaves to the host.
            forms.extend((def == gpu::ModuleOp::DEF).then_some(("offloadingHandler", Form::Optional)));
        }
        for change in changes::towards(release, op) {
            match change {
                Change::Without(name) => forms.retain(|form| form.0 != name),
                Change::With(name, form) => forms.push((name, form)),
                Change::WithGroups(count) => {
                    forms.push((SEGMENT_SIZES, Form::Sizes));
                    groups = count;
                }
            }
        }
        let sizes_are_attribute = version < since::NATIVE_SEGMENT_SIZES;
        forms.sort_by_key(|&(name, form)| match form {
            Form::Sizes if !sizes_are_attribute || release <= changes::LAST_WITH_SIZES_LAST => (2, ""),
            _ if form.is_native() => (1, ""),
            // It was put after the others, so that they keep their places.
            Form::Unknown if name == "dlti" => (3, ""),
            _ => (0, name),
        });
        let property = |(name, form): (&'static str, Form)| Property {
            name,
            form: if form == Form::Sizes && sizes_are_attribute { Form::Required } else { form },
            slot: def.and_then(|def| def.attr_index(name.as_bytes())),
        };
        Self { def, properties: forms.into_iter().map(property).collect(), groups }
    }
}

#[cfg(test)]
mod tests {
    use rappel_dialects::{func, llvm, memref};

    use super::*;

    fn names(def: &'static OpDef, version: u8, release: u32) -> String {
        let layout = Layout::of(def.name.as_bytes(), Some(def), version, release);
        layout.properties.iter().map(|property| property.name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn attributes_come_first_and_sizes_last() {
        assert_eq!(names(affine::LinearizeIndex::DEF, 6, 22), "static_basis disjoint operandSegmentSizes");
        assert_eq!(names(affine::LinearizeIndex::DEF, 5, 22), "operandSegmentSizes static_basis disjoint");
        assert_eq!(names(memref::Load::DEF, 6, 22), "alignment nontemporal");
    }

    #[test]
    fn a_later_release_has_the_changes_made() {
        assert_eq!(names(memref::Load::DEF, 6, 23), "alignment nontemporal");
        assert_eq!(names(memref::Load::DEF, 6, 24), "alignment invariant nontemporal");
    }

    #[test]
    fn an_older_release_has_the_changes_undone() {
        assert_eq!(names(func::Call::DEF, 6, 21), "arg_attrs callee no_inline res_attrs");
        assert_eq!(names(func::Call::DEF, 6, 20), "callee no_inline");
        assert_eq!(names(func::Call::DEF, 6, 19), "callee");
        assert_eq!(names(llvm::GetElementPtr::DEF, 6, 20), "elem_type inbounds rawConstantIndices");
    }
}
