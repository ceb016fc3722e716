//! A header that declares a module's functions to C and C++: the C wrappers, and the public functions that need none.

use std::fmt::Write;

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_llvm::{Arch, Os};
use rappel_lower::{Extension, FunctionLike, Options};

use crate::functions::{self, FunctionType};

const START: &str = "// Written by `rappel compile --emit c-header`. Offsets and strides count elements.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {
#endif
";
const END: &str = "\n#ifdef __cplusplus\n}\n#endif\n";

const WRAPPER_PREFIX: &str = "_mlir_ciface_";

/// What cannot name a function in a header for both languages.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept \
    const consteval constexpr constinit const_cast continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long main mutable namespace new noexcept not not_eq \
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return short signed \
    sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid \
    typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq";

struct Header<'a> {
    ctx: &'a Context,
    options: &'a Options,
    symbols: Symbols<'a>,
    structs: String,
    defined: HashSet<String>,
}

/// A function that C cannot call gets a comment that says why.
pub fn of(ctx: &Context, module: &Module, options: &Options) -> String {
    let (mut header, mut prototypes) = (
        Header { ctx, options, symbols: module.symbols(ctx), structs: String::new(), defined: HashSet::new() },
        String::new(),
    );
    for op in module.root(ctx).children().filter(|op| op.has(Trait::Function) && !op.is::<llvm::Func>()) {
        let name = op.symbol_name().unwrap_or_default().bytes(ctx).escape_ascii();
        let _ = match header.prototype(op) {
            Ok(None) => Ok(()),
            Ok(Some(prototype)) => writeln!(prototypes, "\n{prototype}"),
            Err(why) => writeln!(prototypes, "\n// @{name} is left out: {}.", why.message().as_bytes().escape_ascii()),
        };
    }
    [START, &header.structs, &prototypes, END].concat()
}

impl Header<'_> {
    /// `None` if the function is not meant for C.
    fn prototype(&mut self, op: OpRef) -> Result<Option<String>> {
        let (ctx, function) = (self.ctx, FunctionLike::of(self.ctx, op));
        let is_bare = functions::has_bare_pointers(op, self.options);
        let is_variadic = FunctionType::of(op).is_variadic;
        let is_wrapped =
            (self.options.c_interface || op.attr("llvm.emit_c_interface").is_some()) && !is_bare && !is_variadic;
        if !is_wrapped && (!functions::is_public(op) || function.name.is(ctx, "main")) {
            return Ok(None);
        }
        let name = format!("{}{}", if is_wrapped { WRAPPER_PREFIX } else { "" }, function.name.text(ctx));
        ensure!(is_c_name(&name), "its name is not one that C and C++ allow");
        ensure!(op.attr("CConv").is_none() && !is_variadic, "it does not have the plain C calling convention");
        ensure!(is_wrapped || !llvm::Linkage::of(op).is_local(), "its linkage hides it from other objects");

        let (is_defined, mut parameters) = (functions::has_body(op), Vec::new());
        let (mut result, mut sequel) = ("void".to_owned(), String::new());
        let needs_wrapper =
            || Error::new("it needs a C wrapper, which `--c-interface` or `llvm.emit_c_interface` gives");
        let result_attrs = plainly_passed(ctx, function.res_attrs, 0)?;
        match *function.results {
            [] => {}
            [ty] if is_bare && ty.is_memref(ctx) => result = self.data_pointer(ty)?,
            // Compiled from LLVM IR, the function leaves the other bits undefined, where C would expect zeros.
            [Type::I1] if is_defined && !self.gives_bool(result_attrs) => {
                (result, sequel) =
                    ("uint8_t".into(), format!("\n#define {name}(...) ((bool)({name}(__VA_ARGS__) & 1))"));
            }
            [ty] if !ty.is_memref(ctx) && ty.complex_part(ctx).is_none() => result = self.passed(ty, result_attrs)?,
            _ if !is_wrapped => return Err(needs_wrapper()),
            [ty] => parameters.push(format!("{} *result", self.stored(ty)?)),
            ref types => {
                let fields = types.iter().enumerate().map(|(index, &ty)| Ok(format!("{} r{index}", self.stored(ty)?)));
                let fields = fields.collect::<Result<Vec<_>>>()?;
                parameters.push(format!("{} *results", self.define(format!("{name}_results"), &fields)));
            }
        }
        for (index, &ty) in function.inputs.iter().enumerate() {
            let attrs = plainly_passed(ctx, function.arg_attrs, index)?;
            let counts_on_c = is_defined && Extension::stated(ctx, attrs).is_some() && self.is_narrow(ty);
            ensure!(!counts_on_c || self.c_extends_arguments(), "C does not extend an argument on this target");
            parameters.push(match ty.complex_part(ctx) {
                Some(part) => self.complex_parameter(ty, part, index, is_defined)?,
                None if !ty.is_memref(ctx) => declaration(&self.passed(ty, attrs)?, &format!("arg{index}")),
                None if is_bare => format!("{}arg{index}", self.data_pointer(ty)?),
                None if is_wrapped => format!("{} *arg{index}", self.stored(ty)?),
                None => return Err(needs_wrapper()),
            });
        }
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let signature = ctx.show(ctx.function_type(function.inputs, function.results)).to_string();
        let duty = if is_defined { "" } else { ", for C to define" };
        Ok(Some(format!(
            "// {}{duty}\n{}({parameters});{sequel}",
            signature.as_bytes().escape_ascii(),
            declaration(&result, &name)
        )))
    }

    fn gives_bool(&self, attrs: Option<Attr>) -> bool {
        let stated = Extension::stated(self.ctx, attrs);
        stated.map_or(Extension::is_promised_for_results(self.options), |stated| stated == Extension::Zero)
    }

    fn is_narrow(&self, ty: Type) -> bool {
        Extension::of(self.ctx, self.options, ty).is_some()
    }

    fn c_extends_arguments(&self) -> bool {
        let triple = &self.options.target.triple;
        !matches!((triple.arch, triple.os), (Arch::X86_64, Os::Windows))
            && (triple.arch != Arch::AArch64 || triple.os == Os::Darwin)
    }

    /// A scalar that C extends as the attributes say.
    fn passed(&self, ty: Type, attrs: Option<Attr>) -> Result<String> {
        let ctx = self.ctx;
        let Some(stated) = Extension::stated(ctx, attrs).filter(|_| self.is_narrow(ty)) else { return self.scalar(ty) };
        let width = ty.integer_width(ctx).unwrap_or(self.options.index_width);
        let mut types = [Signedness::Signed, Signedness::Unsigned]
            .map(|sign| ctx.ty(TypeKind::Integer { width, sign }))
            .into_iter();
        match types.find(|&ty| Extension::of(ctx, self.options, ty) == Some(stated)) {
            Some(ty) => self.scalar(ty),
            None => bail!("C has no type that is extended like this `{}`", ctx.show(ty)),
        }
    }

    /// LLVM passes the two parts as two arguments, which is not how C passes a struct. Only where ARM has registers
    /// for floats do both keep a pair together.
    fn complex_parameter(&mut self, ty: Type, part: Type, index: usize, is_defined: bool) -> Result<String> {
        let triple = &self.options.target.triple;
        ensure!(
            is_defined || !self.is_narrow(part),
            "the parts of `{}` are not extended as C expects",
            self.ctx.show(ty)
        );
        if triple.arch == Arch::Arm && triple.is_hard_float() && matches!(part, Type::F32 | Type::F64) {
            return Ok(format!("{} arg{index}", self.stored(ty)?));
        }
        Ok(format!("{0} arg{index}_re, {0} arg{index}_im", self.scalar(part)?))
    }

    /// A type that C and LLVM pass alike.
    fn scalar(&self, ty: Type) -> Result<String> {
        let ctx = self.ctx;
        let width = if ty == Type::INDEX { Some(self.options.index_width) } else { ty.integer_width(ctx) };
        Ok(match (ty, width) {
            (_, Some(1)) => "bool".into(),
            (_, Some(width @ (8 | 16 | 32 | 64))) => {
                format!("{}int{width}_t", if ty.is_unsigned(ctx) { "u" } else { "" })
            }
            (Type::F16, _) if self.has_half() => "_Float16".into(),
            (Type::F32, _) => "float".into(),
            (Type::F64, _) => "double".into(),
            _ if llvm::is_pointer(ctx, ty) || ty.as_function(ctx).is_some() => "void *".into(),
            _ => bail!("C has no type like `{}`", ctx.show(ty)),
        })
    }

    fn has_half(&self) -> bool {
        use Arch::*;
        matches!(self.options.target.triple.arch, X86_64 | Arm | AArch64 | RiscV32 | RiscV64 | Nvptx | Nvptx64 | AmdGpu)
    }

    /// A type as it lies in memory.
    fn stored(&mut self, ty: Type) -> Result<String> {
        let (ctx, index) = (self.ctx, self.scalar(Type::INDEX)?);
        let suffix = if index == "int64_t" { String::new() } else { format!("_index{}", self.options.index_width) };
        Ok(match ty.kind(ctx) {
            TypeKind::Complex(part) => {
                let part = self.scalar(part)?;
                self.define(format!("complex_{part}"), &[format!("{part} re"), format!("{part} im")])
            }
            TypeKind::UnrankedMemRef { .. } => {
                self.define(format!("unranked_memref{suffix}"), &[format!("{index} rank"), "void *descriptor".into()])
            }
            TypeKind::MemRef(memref) => {
                let (pointer, rank) = (self.data_pointer(ty)?, memref.rank());
                let mut fields =
                    vec![format!("{pointer}allocated"), format!("{pointer}aligned"), format!("{index} offset")];
                fields.extend(
                    ["sizes", "strides"].iter().filter(|_| rank > 0).map(|list| format!("{index} {list}[{rank}]")),
                );
                let element = pointer.trim_end_matches(" *").trim_end_matches("_t").replace(" **", "_pointer");
                self.define(format!("memref_{rank}d_{}{suffix}", element.trim_start_matches('_')), &fields)
            }
            TypeKind::Float(kind) if matches!(kind.width(), 8 | 16) && !(ty == Type::F16 && self.has_half()) => {
                format!("uint{}_t", kind.width())
            }
            _ => self.scalar(ty)?,
        })
    }

    /// The pointer to a memref's elements, which is to `void` if C has no type for them.
    fn data_pointer(&mut self, memref: Type) -> Result<String> {
        let element = memref.element_or_self(self.ctx);
        Ok(declaration(&self.stored(element).unwrap_or("void".into()), "*"))
    }

    /// The guard lets several headers be included together.
    fn define(&mut self, mut name: String, fields: &[String]) -> String {
        // C has one space of names for types and functions.
        let is_taken = |name: &str| self.symbols.get(self.ctx.name(name)).is_some();
        while is_taken(&name) || name.strip_prefix(WRAPPER_PREFIX).is_some_and(is_taken) {
            name.push('_');
        }
        if self.defined.insert(name.clone()) {
            let fields: String = fields.iter().map(|field| format!("  {field};\n")).collect();
            let guard = format!("RAPPEL_HAS_{name}");
            let _ = write!(
                self.structs,
                "\n#ifndef {guard}\n#define {guard}\ntypedef struct {name} {{\n{fields}}} {name};\n#endif\n"
            );
        }
        name
    }
}

/// The attributes of an argument or a result, unless they make LLVM pass it in another way than C does.
fn plainly_passed(ctx: &Context, all: Option<Attr>, index: usize) -> Result<Option<Attr>> {
    let attrs = ctx.attrs_of_parameter(all, index);
    match functions::unusual_passing(ctx, attrs) {
        Some(name) => bail!("an argument or the result has `{name}`"),
        None => Ok(attrs),
    }
}

fn declaration(ty: &str, name: &str) -> String {
    format!("{ty}{}{name}", if ty.ends_with('*') { "" } else { " " })
}

fn is_c_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.split(' ').any(|word| word == name)
        && !is_in_stdint(name)
}

/// Whether the name is of a form that `<stdint.h>` reserves.
fn is_in_stdint(name: &str) -> bool {
    let has = |starts: &[&str], ends: &[&str]| {
        starts.iter().any(|start| name.starts_with(start)) && ends.iter().any(|end| name.ends_with(end))
    };
    has(&["int", "uint"], &["_t"])
        || has(&["INT", "UINT", "PTRDIFF", "SIG_ATOMIC", "SIZE", "WCHAR", "WINT"], &["_MAX", "_MIN", "_WIDTH", "_C"])
}
