//! Keeps the module's own functions and globals apart from the C library's and the runtime's of the same name.
//!
//! An object file has one symbol for a name. So where an op needs the library's `pow`, a definition of `@pow` is an
//! error. Elsewhere LLVM is told that this `pow` is not the one that it knows, and to add no call of it.

use std::sync::LazyLock;

use rappel_dialects::llvm::{self, Linkage, intrinsics as intr};
use rappel_dialects::omp;
use rappel_llvm::Arch;

use crate::prelude::*;

/// The endings that tell a mathematical function's type.
const SUFFIXES: [&str; 4] = ["", "f", "l", "f128"];

/// The mathematical functions that LLVM knows by name, without their [`SUFFIXES`].
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 \
    expm1 fabs fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp hypot ilogb ldexp lgamma \
    llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo \
    rint round roundeven scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// The other functions that LLVM may replace, fold or drop a call of, and those that lowered code calls.
const OTHERS: &str = "abort abs aligned_alloc atexit atof atoi atol atoll bcmp bcopy bzero calloc exit fflush ffs ffsl \
    ffsll fiprintf fls flsl flsll fopen fprintf fputc fputs free fwrite htonl htons iprintf isascii isdigit labs llabs \
    malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr memset memset_pattern16 ntohl ntohs perror \
    posix_memalign printf putc putchar puts realloc reallocarray reallocf siprintf snprintf sprintf stpcpy stpncpy strcat \
    strchr strcmp strcpy strcspn strdup strlcat strlcpy strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr \
    strspn strstr strtod strtof strtol strtold strtoll strtoul strtoull toascii valloc vfprintf wcslen \
    printBF16 printClose printComma printF16 printF32 printF64 printI64 printNewline printOpen \
    printString printU64";

/// What LLVM's optimiser may call in place of a loop or of other calls, besides what is in [`CALLS`].
const INTRODUCED: &str = "bcmp calloc fputc fputs fwrite memchr memcmp putchar puts stpcpy strchr strcpy strlen wcslen";

/// When an op of the llvm dialect is a call in machine code.
#[derive(Clone, Copy, PartialEq)]
enum When {
    /// The name has no suffix.
    Memory,
    Always,
    /// Unless the processor has an instruction for it.
    InSoftware,
}

/// The functions that LLVM may turn an op into.
const CALLS: &[(&OpDef, &[&str], When)] = &[
    (intr::Memcpy::DEF, &["memcpy"], When::Memory),
    (intr::Memmove::DEF, &["memmove", "memcpy"], When::Memory),
    (intr::Memset::DEF, &["memset"], When::Memory),
    (llvm::FRem::DEF, &["fmod"], When::Always),
    (intr::ACos::DEF, &["acos"], When::Always),
    (intr::ASin::DEF, &["asin"], When::Always),
    (intr::ATan::DEF, &["atan"], When::Always),
    (intr::ATan2::DEF, &["atan2"], When::Always),
    (intr::Ceil::DEF, &["ceil"], When::Always),
    (intr::Cos::DEF, &["cos", "sincos"], When::Always),
    (intr::Cosh::DEF, &["cosh"], When::Always),
    (intr::Exp::DEF, &["exp"], When::Always),
    (intr::Exp10::DEF, &["exp10"], When::Always),
    (intr::Exp2::DEF, &["exp2", "ldexp"], When::Always),
    (intr::Floor::DEF, &["floor"], When::Always),
    (intr::Fma::DEF, &["fma"], When::Always),
    (intr::FrExp::DEF, &["frexp"], When::Always),
    (intr::LdExp::DEF, &["ldexp"], When::Always),
    (intr::LlRint::DEF, &["llrint"], When::InSoftware),
    (intr::LlRound::DEF, &["llround"], When::Always),
    (intr::LRint::DEF, &["lrint"], When::InSoftware),
    (intr::LRound::DEF, &["lround"], When::Always),
    (intr::Log::DEF, &["log"], When::Always),
    (intr::Log10::DEF, &["log10"], When::Always),
    (intr::Log2::DEF, &["log2"], When::Always),
    (intr::NearbyInt::DEF, &["nearbyint"], When::Always),
    (intr::Pow::DEF, &["pow", "ldexp"], When::Always),
    (intr::Rint::DEF, &["rint"], When::Always),
    (intr::Round::DEF, &["round"], When::Always),
    (intr::RoundEven::DEF, &["roundeven"], When::Always),
    (intr::Sin::DEF, &["sin", "sincos"], When::Always),
    (intr::SinCos::DEF, &["sincos", "sin", "cos"], When::Always),
    (intr::Sinh::DEF, &["sinh"], When::Always),
    (intr::Tan::DEF, &["tan"], When::Always),
    (intr::Tanh::DEF, &["tanh"], When::Always),
    (intr::Trunc::DEF, &["trunc"], When::Always),
    (intr::MaxNum::DEF, &["fmax"], When::InSoftware),
    (intr::MinNum::DEF, &["fmin"], When::InSoftware),
    (intr::Sqrt::DEF, &["sqrt"], When::InSoftware),
    (intr::VectorReduceFMax::DEF, &["fmax"], When::InSoftware),
    (intr::VectorReduceFMin::DEF, &["fmin"], When::InSoftware),
];

/// The functions that OpenMP's ops are exported as calls of, besides those whose names start with `__kmpc_`.
const OPENMP_CALLS: &[(&OpDef, &str)] = &[
    (omp::Cancel::DEF, "kmp_get_cancellation_status"),
    (omp::CancellationPoint::DEF, "kmp_get_cancellation_status"),
    (omp::Distribute::DEF, "omp_get_num_teams"),
    (omp::Distribute::DEF, "omp_get_team_num"),
    (omp::TargetAllocMem::DEF, "malloc"),
    (omp::TargetFreeMem::DEF, "free"),
];

fn is_library_name(name: &[u8]) -> bool {
    /// Whether each takes a suffix.
    static STEMS: LazyLock<HashMap<&[u8], bool>> = LazyLock::new(|| {
        let words = |list: &'static str, is_math| list.split(' ').map(move |word| (word.as_bytes(), is_math));
        words(MATH, true).chain(words(OTHERS, false)).collect()
    });
    let has_stem = |suffix: &&str| name.strip_suffix(suffix.as_bytes()).and_then(|stem| STEMS.get(stem)) == Some(&true);
    STEMS.contains_key(name) || SUFFIXES[1..].iter().any(has_stem)
}

/// Whether the module gives the symbol a meaning of its own. Some linkages promise that it equals any other definition.
fn is_own(symbol: OpRef) -> bool {
    if matches!(Linkage::of(symbol), Linkage::LinkonceOdr | Linkage::WeakOdr | Linkage::AvailableExternally) {
        return false;
    }
    match symbol.has(Trait::Function) {
        true if symbol.regions().iter().any(|&region| symbol.body.entry(region).is_some()) => true,
        true => !symbol.is::<llvm::Func>() && symbol.attr("llvm.emit_c_interface").is_some(),
        false => !symbol.has(Trait::SymbolTable) && symbol.def().dialect() != "omp",
    }
}

fn clash(symbol: OpRef, user: Loc) -> Error {
    let name = symbol.symbol_name().unwrap_or_default().text(symbol.ctx);
    let message = format_args!("lowered code calls the library's `{name}`, which this would replace: rename `@{name}`");
    symbol.error(message).note(user, "this op needs it")
}

/// For the symbol that a call of a library's function is about to reach.
pub(crate) fn check_callee(cx: &Lowering, name: &str, symbol: OpRef) -> Result<()> {
    if is_library_name(name.as_bytes()) && is_own(symbol) { Err(clash(symbol, cx.loc)) } else { Ok(()) }
}

/// For an OpenMP construct, which is exported as calls of libomp.
pub(crate) fn check_openmp(cx: &mut Lowering) -> Result<()> {
    struct Rival(Option<Op>);
    for &(_, name) in OPENMP_CALLS.iter().filter(|entry| entry.0 == cx.op().def()) {
        if let Some(symbol) = cx.symbols.get(cx.ctx.name(name)).filter(|&symbol| is_own(symbol)) {
            return Err(clash(symbol, cx.loc));
        }
    }
    let is_libomps = |op: &OpRef| op.symbol_name().is_some_and(|name| name.bytes(op.ctx).starts_with(b"__kmpc_"));
    let find =
        |cx: &Lowering| Rival(cx.symbols.root().children().filter(is_libomps).find(|&op| is_own(op)).map(|op| op.id));
    cx.module_fact(find).0.map_or(Ok(()), |rival| Err(clash(cx.symbols.root().at(rival), cx.loc)))
}

/// The module's own symbols whose names LLVM may add a call of. Nearly always there are none.
struct Taken(Vec<Name>);

fn find_taken(cx: &Lowering) -> Taken {
    // For a small module it is quicker to look at its own names than to look up some two hundred.
    const FEW: usize = 64;
    let (mut names, items) = (Vec::new(), || cx.symbols.root().children());
    if items().nth(FEW).is_none()
        && !items().filter_map(OpRef::symbol_name).any(|name| is_library_name(name.bytes(cx.ctx)))
    {
        return Taken(names);
    }
    let mut look_up = |stem: &str, suffix: &str| {
        let name = cx.ctx.name(stem.bytes().chain(suffix.bytes()).collect::<SmallVec<[u8; 16]>>());
        names.extend(cx.symbols.get(name).filter(|&symbol| is_own(symbol) && !names.contains(&name)).map(|_| name));
    };
    INTRODUCED.split(' ').for_each(|name| look_up(name, ""));
    for &(_, stems, when) in CALLS {
        let suffixes = if when == When::Memory { &SUFFIXES[..1] } else { &SUFFIXES };
        suffixes.iter().for_each(|suffix| stems.iter().for_each(|stem| look_up(stem, suffix)));
    }
    Taken(names)
}

/// Tells LLVM, on an `llvm.func` that has a body, which names do not mean what it takes them to.
pub(crate) fn disown_builtins(cx: &mut Lowering, name: Name, function: &mut OpState) -> Result<()> {
    let (ctx, taken) = (cx.ctx, cx.module_fact(find_taken));
    let own = is_library_name(name.bytes(ctx)).then(|| ctx.string("nobuiltin"));
    if own.is_none() && taken.0.is_empty() {
        return Ok(());
    }
    let mut list = function.prop("passthrough").and_then(|list| list.as_array(ctx)).unwrap_or_default().to_vec();
    let others = taken.0.iter().map(|name| ctx.string([b"no-builtin-", name.bytes(ctx)].concat()));
    for attribute in own.into_iter().chain(others) {
        if !list.contains(&attribute) {
            list.push(attribute);
        }
    }
    function.set_attr(ctx, "passthrough", ctx.array(&list))
}

/// Refuses a lowered body that has an op which LLVM would turn into a call of one of the module's own symbols.
pub(crate) fn check_implied_calls(cx: &mut Lowering) -> Result<()> {
    let (taken, triple) = (cx.module_fact(find_taken), &cx.options.target.triple);
    if taken.0.is_empty() || triple.is_ptx() || triple.arch == Arch::AmdGpu {
        return Ok(());
    }
    for op in (0..cx.body.op_count()).map(Op::from_index).filter(|&op| cx.body.block_of(op).is_some()) {
        let Some(&(_, stems, when)) = CALLS.iter().find(|entry| entry.0 == cx.body.def(op)) else { continue };
        let op = cx.body.op(cx.ctx, op);
        for suffix in suffixes_for(cx, op, when) {
            let mut names = stems.iter().map(|&stem| cx.ctx.name([stem, suffix].concat()));
            if let Some(symbol) = names.find(|name| taken.0.contains(name)).and_then(|name| cx.symbols.get(name)) {
                return Err(clash(symbol, op.loc()));
            }
        }
    }
    Ok(())
}

fn suffixes_for(cx: &Lowering, op: OpRef, when: When) -> &'static [&'static str] {
    let has_instruction =
        when == When::InSoftware && matches!(cx.options.target.triple.arch, Arch::X86_64 | Arch::AArch64);
    let is_widened = || op.definition_of(op.operands()[0]).is_some_and(OpRef::is::<llvm::FPExt>);
    match cx.ty(op.operands()[0]).lane(cx.ctx).as_float() {
        None => &[""],
        Some(FloatKind::F80 | FloatKind::F128) => &["l", "f128"],
        Some(_) if has_instruction => &[],
        // LLVM narrows the call again where that gives the same.
        Some(FloatKind::F64) if is_widened() => &["", "f"],
        Some(FloatKind::F64) => &[""],
        // A `float` would round the sum twice.
        Some(FloatKind::F16) if op.is::<intr::Fma>() => &["", "f"],
        Some(_) => &["f"],
    }
}
