//! Types, as IR spells them and as the names of intrinsics do.

use std::hash::{DefaultHasher, Hasher};

use super::Writer;
use crate::{Context, FloatKind, Purpose, Symbol, Type, TypeKind};

/// A struct whose text is longer gets a name, since each use would spell it again.
const LONGEST_LITERAL: usize = 16 << 10;

impl Context {
    /// The name of an intrinsic such as `llvm.memcpy` for these overloaded types: `llvm.memcpy.p0.p0.i64`.
    pub fn intrinsic(&self, name: &str, overloads: &[Type]) -> Symbol {
        self.symbol(Writer::render(self, |w| {
            w.text.bytes.reserve(64);
            w.put(name);
            overloads.iter().for_each(|&ty| _ = w.put(".").mangled(ty));
        }))
    }
}

impl Type {
    /// The type as IR spells it, for messages.
    pub fn show(self, llvm: &Context) -> impl std::fmt::Display {
        String::from_utf8_lossy(self.text(llvm))
    }

    /// Whether it is a struct without a name, which the text gives one.
    pub(crate) fn is_abbreviated(self, llvm: &Context) -> bool {
        let is_literal = matches!(self.kind(llvm), TypeKind::Struct { name: None, .. });
        is_literal && llvm.target.purpose != Purpose::Translation && self.text(llvm).starts_with(b"%")
    }

    #[inline]
    pub(super) fn text(self, llvm: &Context) -> &[u8] {
        let entry = llvm.types.get(self.0);
        entry.text.get_or_init(|| Writer::render(llvm, |w| w.spell_type(&entry.kind)))
    }
}

impl Writer<'_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: Type) -> &mut Self {
        // A copy of constant length is much cheaper.
        match ty {
            Type::I64 => self.put("i64"),
            Type::PTR => self.put("ptr"),
            Type::I32 => self.put("i32"),
            Type::FLOAT => self.put("float"),
            Type::LABEL => self.put("label"),
            _ => self.put_short(ty.text(self.llvm)),
        }
    }

    fn spell_type(&mut self, kind: &TypeKind) {
        match *kind {
            TypeKind::Void => self.put("void"),
            TypeKind::Label => self.put("label"),
            TypeKind::Metadata => self.put("metadata"),
            TypeKind::Token => self.put("token"),
            TypeKind::X86Amx => self.put("x86_amx"),
            TypeKind::Integer(bits) => self.put("i").number(bits),
            TypeKind::Float(kind) => self.put(kind.keyword()),
            TypeKind::Pointer(0) => self.put("ptr"),
            TypeKind::Pointer(space) => self.put("ptr").address_space(space),
            TypeKind::Array { count, element } => self.put("[").number(count).put(" x ").ty(element).put("]"),
            TypeKind::Vector { count, is_scalable, element } => {
                self.put(if is_scalable { "<vscale x " } else { "<" }).number(count).put(" x ").ty(element).put(">")
            }
            TypeKind::Struct { name: Some(name), .. } | TypeKind::OpaqueStruct(name) => {
                let name = self.llvm.bytes(name);
                self.put("%").name(name)
            }
            TypeKind::Struct { name: None, ref fields, is_packed } => self.struct_body(fields, is_packed).abbreviate(),
            TypeKind::Function { result, ref parameters, is_variadic } => {
                self.ty(result).put(" (").list(parameters, |w, &ty| _ = w.ty(ty));
                self.close_parameters(parameters.len(), is_variadic)
            }
            TypeKind::Target { name, ref types, ref integers } => {
                self.put("target(").string(name);
                types.iter().for_each(|&ty| _ = self.put(", ").ty(ty));
                integers.iter().for_each(|&integer| _ = self.put(", ").number(integer));
                self.put(")")
            }
        };
    }

    /// Replaces all that was written, if it is too long, by a name that depends on nothing else.
    fn abbreviate(&mut self) -> &mut Self {
        if self.text.bytes.len() <= LONGEST_LITERAL || self.llvm.target.purpose == Purpose::Translation {
            return self;
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(&std::mem::take(&mut self.text.bytes));
        self.put("%literal.").hex(hasher.finish(), 16)
    }

    pub(super) fn close_parameters(&mut self, count: usize, is_variadic: bool) -> &mut Self {
        self.put(match (is_variadic, count) {
            (false, _) => ")",
            (true, 0) => "...)",
            (true, _) => ", ...)",
        })
    }

    pub(super) fn struct_body(&mut self, fields: &[Type], is_packed: bool) -> &mut Self {
        let [open, close] = struct_brackets(fields.len(), is_packed);
        self.put(open).list(fields, |w, &ty| _ = w.ty(ty)).put(close)
    }

    fn mangled(&mut self, ty: Type) -> &mut Self {
        let llvm = self.llvm;
        match *ty.kind(llvm) {
            TypeKind::Void => self.put("isVoid"),
            TypeKind::Metadata => self.put("Metadata"),
            TypeKind::X86Amx => self.put("x86amx"),
            TypeKind::Label | TypeKind::Token | TypeKind::Integer(_) => self.ty(ty),
            TypeKind::Float(FloatKind::BFloat) => self.put("bf16"),
            TypeKind::Float(FloatKind::PpcFp128) => self.put("ppcf128"),
            TypeKind::Float(kind) => self.put("f").number(kind.bits()),
            TypeKind::Pointer(space) => self.put("p").number(space),
            TypeKind::Array { count, element } => self.put("a").number(count).mangled(element),
            TypeKind::Vector { count, is_scalable, element } => {
                self.put(if is_scalable { "nxv" } else { "v" }).number(count).mangled(element)
            }
            TypeKind::Struct { name: Some(name), .. } | TypeKind::OpaqueStruct(name) => {
                self.put("s_").put(llvm.bytes(name)).put("s")
            }
            TypeKind::Struct { name: None, ref fields, .. } => {
                fields.iter().fold(self.put("sl_"), |w, &field| w.mangled(field)).put("s")
            }
            TypeKind::Function { result, ref parameters, is_variadic } => {
                parameters.iter().fold(self.put("f_").mangled(result), |w, &parameter| w.mangled(parameter));
                self.put(if is_variadic { "varargf" } else { "f" })
            }
            TypeKind::Target { name, ref types, ref integers } => {
                types.iter().fold(self.put("t").put(llvm.bytes(name)), |w, &ty| w.put("_").mangled(ty));
                integers.iter().fold(self, |w, &integer| w.put("_").number(integer)).put("t")
            }
        }
    }
}

pub(super) fn struct_brackets(field_count: usize, is_packed: bool) -> [&'static str; 2] {
    match (field_count, is_packed) {
        (0, false) => ["{", "}"],
        (0, true) => ["<{", "}>"],
        (_, false) => ["{ ", " }"],
        (_, true) => ["<{ ", " }>"],
    }
}
