//! Types.

use super::Printer;
use crate::ir::{Attr, DYNAMIC, MemRefType, Signedness, Type, TypeKind, VectorType};

impl Printer<'_> {
    /// Any type.
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.attr(ty.into())
    }

    /// Types with commas between.
    pub fn types(&mut self, types: &[Type]) -> &mut Self {
        self.separated(types, |p, &ty| _ = p.ty(ty))
    }

    /// `(inputs) -> results`
    pub fn function_type(&mut self, inputs: &[Type], results: &[Type]) -> &mut Self {
        self.text("(").types(inputs).text(")").arrow_types(results)
    }

    /// ` -> type` or ` -> (types)`.
    pub fn arrow_types(&mut self, results: &[Type]) -> &mut Self {
        match results {
            &[only] if only.as_function(self.ctx).is_none() => self.text(" -> ").ty(only),
            _ => self.text(" -> (").types(results).text(")"),
        }
    }

    /// A size, stride or offset, which is `?` if it is dynamic.
    pub fn dimension(&mut self, size: i64) -> &mut Self {
        if size == DYNAMIC { self.text("?") } else { self.int(size) }
    }

    fn shape(&mut self, shape: &[i64]) -> &mut Self {
        shape.iter().fold(self, |p, &size| p.dimension(size).text("x"))
    }

    fn parameter(&mut self, attr: Option<Attr>) -> &mut Self {
        attr.into_iter().fold(self, |p, attr| p.text(", ").item(attr))
    }

    pub(super) fn spell_type(&mut self, ty: Type) -> &mut Self {
        match ty.kind(self.ctx) {
            TypeKind::None => self.text("none"),
            TypeKind::Index => self.text("index"),
            TypeKind::Integer { width, sign: Signedness::Signless } => self.text("i").int(width),
            TypeKind::Integer { width, sign: Signedness::Signed } => self.text("si").int(width),
            TypeKind::Integer { width, sign: Signedness::Unsigned } => self.text("ui").int(width),
            TypeKind::Float(kind) => self.text(kind.name()),
            TypeKind::Complex(part) => self.text("complex<").ty(part).text(">"),
            TypeKind::Tuple(types) => self.text("tuple<").types(types).text(">"),
            TypeKind::Function { inputs, results } => self.function_type(inputs, results),
            TypeKind::Vector(VectorType { shape, scalable, element }) => {
                self.text("vector<");
                for (&size, &is_scalable) in shape.iter().zip(scalable) {
                    if is_scalable {
                        self.text("[").int(size).text("]x")
                    } else {
                        self.int(size).text("x")
                    };
                }
                self.ty(element).text(">")
            }
            TypeKind::Tensor { shape, element, encoding } => encoding
                .into_iter()
                .fold(self.text("tensor<").shape(shape).ty(element), |p, attr| p.text(", ").attr(attr))
                .text(">"),
            TypeKind::UnrankedTensor(element) => self.text("tensor<*x").ty(element).text(">"),
            TypeKind::MemRef(MemRefType { shape, element, layout, space }) => {
                self.text("memref<").shape(shape).ty(element).parameter(layout).parameter(space).text(">")
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.text("memref<*x").ty(element).parameter(space).text(">")
            }
            TypeKind::Record { def, .. } => self.record("!", def, ty.into()),
            TypeKind::Opaque { dialect, text } => self.opaque("!", dialect, text),
        }
    }
}
