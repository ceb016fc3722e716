//! What C's ABI asks of narrow integers, and the attributes that a call must share with its callee.

use rappel_llvm::{Arch, Os};

use crate::Options;
use crate::prelude::*;

/// The parameter attributes that change how a value is passed. `llvm.align` is one where the value is in memory.
const PASSING: [&str; 9] = [
    "llvm.alignstack",
    "llvm.byref",
    "llvm.byval",
    "llvm.inalloca",
    "llvm.inreg",
    "llvm.nest",
    "llvm.signext",
    "llvm.sret",
    "llvm.zeroext",
];

/// How an integer fills the rest of its register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Extension {
    /// With copies of its highest bit.
    Sign,
    /// With zeros.
    Zero,
}

impl Extension {
    /// The one that C gives a value of this type where it extends it. A signless integer counts as signed.
    pub fn of(ctx: &Context, options: &Options, ty: Type) -> Option<Self> {
        let triple = &options.target.triple;
        let by_sign = || if ty.is_unsigned(ctx) { Self::Zero } else { Self::Sign };
        match if ty == Type::INDEX { options.index_width } else { ty.integer_width(ctx)? } {
            1 => Some(Self::Zero),
            8 | 16 => Some(by_sign()),
            32 if matches!(triple.arch, Arch::RiscV64 | Arch::LoongArch64 | Arch::Mips64) => Some(Self::Sign),
            32 if triple.extends_int() => Some(by_sign()),
            _ => None,
        }
    }

    /// The one that a parameter's dictionary of attributes asks for.
    pub fn stated(ctx: &Context, attrs: Option<Attr>) -> Option<Self> {
        [Self::Sign, Self::Zero]
            .into_iter()
            .find(|extension| attrs.and_then(|attrs| attrs.entry(ctx, extension.name())).is_some())
    }

    /// Whether every output for this target extends results. Elsewhere only a `bool` must be, and machine code does so,
    /// while LLVM IR keeps the signatures that MLIR gives.
    pub fn is_promised_for_results(options: &Options) -> bool {
        use Arch::*;
        let triple = &options.target.triple;
        triple.os == Os::Darwin || !matches!(triple.arch, X86 | X86_64 | AArch64 | Nvptx | Nvptx64 | AmdGpu | Other)
    }

    fn name(self) -> &'static str {
        if self == Self::Sign { "llvm.signext" } else { "llvm.zeroext" }
    }
}

fn entries(ctx: &Context, attrs: Option<Attr>) -> SmallVec<[NamedAttr; 4]> {
    attrs.and_then(|attrs| attrs.as_dictionary(ctx)).unwrap_or_default().into()
}

/// One parameter's attributes with C's extension, unless they state one or put the value in memory.
fn extended(cx: &Lowering, ty: Type, attrs: Option<Attr>) -> Option<Attr> {
    let is_open = || Extension::stated(cx.ctx, attrs).is_none() && !is_in_memory(cx.ctx, attrs);
    let Some(extension) = Extension::of(cx.ctx, cx.options, ty).filter(|_| is_open()) else { return attrs };
    let mut entries = entries(cx.ctx, attrs);
    entries.push(cx.ctx.named(extension.name(), Attr::UNIT));
    Some(cx.ctx.dictionary(&mut entries))
}

/// `arg_attrs` or `res_attrs` with C's extensions.
pub(crate) fn with_extensions(cx: &Lowering, types: &[Type], all: Option<Attr>) -> Option<Attr> {
    if !types.iter().any(|&ty| Extension::of(cx.ctx, cx.options, ty).is_some()) {
        return all;
    }
    let each = types.iter().enumerate().map(|(index, &ty)| extended(cx, ty, cx.ctx.attrs_of_parameter(all, index)));
    cx.ctx.parameter_attrs(each.collect::<SmallVec<[_; 8]>>().into_iter())
}

/// The `res_attrs` of a function that C may call.
pub(super) fn for_results(cx: &Lowering, types: &[Type], all: Option<Attr>) -> Option<Attr> {
    let is_bool_in_code = types == [Type::I1] && cx.options.target.purpose.is_for_code();
    if is_bool_in_code || Extension::is_promised_for_results(cx.options) {
        with_extensions(cx, types, all)
    } else {
        all
    }
}

pub(super) fn is_in_memory(ctx: &Context, attrs: Option<Attr>) -> bool {
    attrs.is_some_and(|attrs| attrs.entry(ctx, "llvm.byval").or(attrs.entry(ctx, "llvm.byref")).is_some())
}

/// A call's `arg_attrs` or `res_attrs`. Where the callee's say how a value is passed, they decide.
pub(super) fn agreeing(ctx: &Context, count: usize, call: Option<Attr>, callee: Option<Attr>) -> Option<Attr> {
    if callee.is_none() {
        return call;
    }
    let merge = |index| {
        let (own, wanted) = (ctx.attrs_of_parameter(call, index), ctx.attrs_of_parameter(callee, index));
        let decides = |entry: &NamedAttr| {
            PASSING.iter().any(|name| entry.name.is(ctx, name))
                || (entry.name.is(ctx, "llvm.align") && is_in_memory(ctx, wanted))
        };
        let mut merged: SmallVec<[_; 4]> = entries(ctx, wanted).into_iter().filter(decides).collect();
        if merged.is_empty() {
            return own;
        }
        merged.extend(entries(ctx, own).into_iter().filter(|entry| !decides(entry)));
        Some(ctx.dictionary(&mut merged))
    };
    ctx.parameter_attrs((0..count).map(merge).collect::<SmallVec<[_; 8]>>().into_iter())
}
