//! The attributes of arguments and results, on functions and on calls.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Checker;
use crate::ops::given_alignment;

/// The attributes that the rules speak of, as bits.
mod flag {
    pub const BYVAL: u32 = 1;
    pub const BYREF: u32 = 1 << 1;
    pub const INALLOCA: u32 = 1 << 2;
    pub const PREALLOCATED: u32 = 1 << 3;
    pub const SRET: u32 = 1 << 4;
    pub const INREG: u32 = 1 << 5;
    pub const NEST: u32 = 1 << 6;
    pub const RETURNED: u32 = 1 << 7;
    pub const READNONE: u32 = 1 << 8;
    pub const READONLY: u32 = 1 << 9;
    pub const WRITEONLY: u32 = 1 << 10;
    pub const SIGNEXT: u32 = 1 << 11;
    pub const ZEROEXT: u32 = 1 << 12;
}

use flag::*;

const WAYS_OF_PASSING: u32 = BYVAL | BYREF | INALLOCA | PREALLOCATED | NEST;

/// A parameter may have only one of each set.
const RIVALS: [u32; 6] = [
    WAYS_OF_PASSING | SRET,
    WAYS_OF_PASSING | INREG,
    READNONE | READONLY | WRITEONLY,
    INALLOCA | READONLY,
    SRET | RETURNED,
    SIGNEXT | ZEROEXT,
];

/// Only one parameter may have each.
const UNIQUE: u32 = NEST | RETURNED | SRET;

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Any,
    Integer,
    Integers,
    Pointer,
    Pointers,
}

/// An attribute's bit, what it may be on, and whether that includes a result. `None` if LLVM is not given it.
#[inline]
fn describe(name: &[u8]) -> Option<(u32, Subject, bool)> {
    use Subject::*;
    Some(match name.strip_prefix(b"llvm.")? {
        b"noundef" => (0, Any, true),
        b"nonnull" | b"noalias" | b"dereferenceable" | b"dereferenceable_or_null" => (0, Pointer, true),
        b"align" => (0, Pointers, true),
        b"range" => (0, Integers, true),
        b"signext" => (SIGNEXT, Integer, true),
        b"zeroext" => (ZEROEXT, Integer, true),
        b"inreg" => (INREG, Any, true),
        b"alignstack" => (0, Any, true),
        b"allocptr" | b"elementtype" => (0, Pointer, false),
        b"nofree" => (0, Any, false),
        b"allocalign" => (0, Integer, false),
        b"returned" => (RETURNED, Any, false),
        b"nest" => (NEST, Pointer, false),
        b"readnone" => (READNONE, Pointer, false),
        b"readonly" => (READONLY, Pointer, false),
        b"writeonly" => (WRITEONLY, Pointer, false),
        b"byval" => (BYVAL, Pointer, false),
        b"byref" => (BYREF, Pointer, false),
        b"inalloca" => (INALLOCA, Pointer, false),
        b"preallocated" => (PREALLOCATED, Pointer, false),
        b"sret" => (SRET, Pointer, false),
        _ => return None,
    })
}

fn entries(ctx: &Context, all: Option<Attr>, index: usize) -> &[NamedAttr] {
    ctx.attrs_of_parameter(all, index).and_then(|attrs| attrs.as_dictionary(ctx)).unwrap_or_default()
}

pub(super) fn has_attribute(ctx: &Context, all: Option<Attr>, index: usize, name: &str) -> bool {
    entries(ctx, all, index).iter().any(|entry| entry.name.is(ctx, name))
}

/// The attributes of one argument that change how it is passed.
pub(super) fn abi_attributes(ctx: &Context, all: Option<Attr>, index: usize) -> impl Iterator<Item = NamedAttr> {
    let is_copied = ["llvm.byval", "llvm.byref"].iter().any(|name| has_attribute(ctx, all, index, name));
    entries(ctx, all, index).iter().copied().filter(move |entry| match entry.name.bytes(ctx) {
        b"llvm.alignstack" => true,
        b"llvm.align" => is_copied,
        name => describe(name).is_some_and(|(bit, ..)| bit & ((WAYS_OF_PASSING & !NEST) | SRET | INREG) != 0),
    })
}

/// The parameters of a function or of a call.
pub(super) struct Parameters<'a> {
    pub inputs: &'a [Type],
    pub results: &'a [Type],
    pub arg_attrs: Option<Attr>,
    pub res_attrs: Option<Attr>,
    pub is_intrinsic: bool,
    /// What a call passes. Empty for a function.
    pub arguments: &'a [Value],
}

impl Parameters<'_> {
    pub fn check(&self, cx: &mut Checker) -> Result<()> {
        let ctx = cx.ctx;
        for (name, all, types) in
            [("arg_attrs", self.arg_attrs, self.inputs), ("res_attrs", self.res_attrs, self.results)]
        {
            let count = all.and_then(|all| all.as_array(ctx)).map_or(0, <[Attr]>::len);
            let is_stray = (types.len()..count).any(|index| !entries(ctx, all, index).is_empty());
            ensure!(!is_stray, "`{name}` has {count} dictionaries for {} values", types.len());
        }
        if let (&[ty], Some(_)) = (self.results, self.res_attrs) {
            self.check_one(cx, ty, entries(ctx, self.res_attrs, 0), true).map_err(|error| error.about("the result"))?;
        }
        let mut seen = 0;
        for (index, &ty) in self.inputs.iter().enumerate() {
            let blame = |error: Error| error.about(format_args!("argument #{index}"));
            let bits = self.check_one(cx, ty, entries(ctx, self.arg_attrs, index), false).map_err(blame)?;
            if bits != 0 {
                self.check_place(cx, index, bits, seen).map_err(blame)?;
            }
            seen |= bits;
        }
        Ok(())
    }

    /// `earlier` has the bits of the arguments before this one.
    fn check_place(&self, cx: &Checker, index: usize, bits: u32, earlier: u32) -> Result<()> {
        let (ctx, argument) = (cx.ctx, self.arguments.get(index));
        ensure!(
            bits & earlier & UNIQUE == 0,
            "only one argument can be each of `llvm.nest`, `llvm.returned` and `llvm.sret`"
        );
        ensure!(bits & SRET == 0 || index < 2, "only the first or the second argument can be `llvm.sret`");
        ensure!(
            bits & RETURNED == 0 || self.results == [self.inputs[index]],
            "`llvm.returned` needs the result's type"
        );
        if bits & SRET != 0 {
            let stated = cx.op.attr("var_callee_type").and_then(|ty| ty.as_type()?.get::<llvm::Function>(ctx));
            ensure!(
                stated.is_none_or(|stated| index < stated.inputs.len()),
                "a variable argument cannot be `llvm.sret`"
            );
            ensure!(
                argument.is_some() || self.results.is_empty(),
                "a function with `llvm.sret` cannot return a value too"
            );
        }
        if bits & INALLOCA != 0 {
            ensure!(index + 1 == self.inputs.len(), "only the last argument can be `llvm.inalloca`");
            let source = argument.and_then(|&value| cx.op.definition_of(value)?.get::<llvm::Alloca>());
            ensure!(source.is_none_or(|alloca| alloca.inalloca), "`llvm.inalloca` needs an `llvm.alloca inalloca`");
        }
        let is_must_tail =
            || cx.op.get::<llvm::Call>().is_some_and(|call| call.tail_call == llvm::TailCallKind::MustTail);
        ensure!(
            bits & PREALLOCATED == 0 || argument.is_none() || is_must_tail(),
            "only a `musttail` call can pass `llvm.preallocated`"
        );
        Ok(())
    }

    fn check_one(&self, cx: &mut Checker, ty: Type, entries: &[NamedAttr], is_result: bool) -> Result<u32> {
        let (ctx, mut bits) = (cx.ctx, 0);
        for &NamedAttr { name, value } in entries {
            let Some((bit, subject, suits_result)) = describe(name.bytes(ctx)) else { continue };
            ensure!(suits_result || !is_result, "`{}` is only for arguments", name.text(ctx));
            let fits = match subject {
                Subject::Any => true,
                Subject::Integer => ty.is_integer(ctx),
                Subject::Integers => ty.lane(ctx).is_integer(ctx),
                Subject::Pointer => llvm::is_pointer(ctx, ty),
                Subject::Pointers => llvm::is_pointer(ctx, ty.lane(ctx)),
            };
            ensure!(fits, "`{}` does not apply to `{}`", name.text(ctx), ctx.show(ty));
            let has_rival = bit != 0 && RIVALS.iter().any(|&set| set & bit != 0 && set & bits != 0);
            ensure!(!has_rival, "`{}` contradicts another of its attributes", name.text(ctx));
            bits |= bit;
            if value != Attr::UNIT {
                self.check_value(cx, ty, name, value)
                    .map_err(|error| error.about(format_args!("`{}`", name.text(ctx))))?;
            }
        }
        Ok(bits)
    }

    fn check_value(&self, cx: &mut Checker, ty: Type, name: Name, value: Attr) -> Result<()> {
        let (ctx, number) = (cx.ctx, value.as_int(cx.ctx).map(|number| number as u64));
        match name.bytes(ctx) {
            b"llvm.align" => _ = given_alignment(number)?,
            b"llvm.alignstack" => {
                ensure!(number <= Some(256), "the stack can be aligned to at most 256 bytes");
                given_alignment(number)?;
            }
            b"llvm.elementtype" => {
                ensure!(self.is_intrinsic && !self.arguments.is_empty(), "only a call of an intrinsic can have it")
            }
            b"llvm.range" => {
                let Some(llvm::ConstantRange { lower, upper }) = value.get(ctx) else {
                    bail!("expected a `#llvm.constant_range`")
                };
                ensure!(lower.ty(ctx) == Some(ty.lane(ctx)), "the bounds must be of type `{}`", ctx.show(ty.lane(ctx)));
                ensure!(lower != upper || lower.as_int(ctx) == Some(0), "the bounds can be equal only if both are 0");
            }
            b"llvm.byval" | b"llvm.byref" | b"llvm.inalloca" | b"llvm.preallocated" => {
                let Some(pointee) = value.as_type() else { bail!("expected a type") };
                let facts = cx.check_sized(pointee)?;
                ensure!(!facts.shuns_stack && !facts.is_scalable, "`{}` cannot be passed in memory", ctx.show(pointee));
                ensure!(least_size(ctx, pointee) < 1 << 32, "`{}` is too large to pass", ctx.show(pointee));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The bytes of a sized type, without padding.
pub(super) fn least_size(ctx: &Context, ty: Type) -> u64 {
    const POINTER_BITS: u32 = 64;
    if let Some(array) = ty.get::<llvm::Array>(ctx) {
        return array.len.saturating_mul(least_size(ctx, array.element));
    }
    match llvm::struct_fields(ctx, ty) {
        Some(fields) => fields.iter().fold(0, |size, &field| size.saturating_add(least_size(ctx, field))),
        None => {
            let bits = u64::from(ty.lane(ctx).bit_width(ctx).unwrap_or(POINTER_BITS));
            ty.element_count(ctx).unwrap_or(1).saturating_mul(bits).div_ceil(8)
        }
    }
}
