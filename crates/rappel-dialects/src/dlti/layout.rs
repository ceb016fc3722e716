//! The rules for the entries of a module's data layout.

use rappel_core::builtin::ModuleOp;
use rappel_core::prelude::*;

use super::{Entry, Spec};

const KEYS: [&str; 9] = [
    "endianness",
    "mangling_mode",
    "default_memory_space",
    "alloca_memory_space",
    "program_memory_space",
    "global_memory_space",
    "stack_alignment",
    "function_pointer_alignment",
    "legal_int_widths",
];

/// The width of `index` that a module's `dlti.dl_spec` gives, if it does.
pub fn index_width(module: OpRef) -> Option<u32> {
    let entry = Spec::of(module)?.entries(module.ctx).find(|entry| entry.key.as_type() == Some(Type::INDEX))?;
    entry.value.as_int(module.ctx)?.try_into().ok()
}

impl Entry {
    /// The sizes and alignments in bits of an entry for a type, if they are at most four `i64`s.
    pub fn numbers(self, ctx: &Context) -> Option<SmallVec<[u64; 4]>> {
        let dense = self.value.as_dense(ctx)?;
        let is_fit = dense.element_type(ctx).integer_width(ctx) == Some(64) && dense.count(ctx) <= 4;
        is_fit.then(|| dense.elements(ctx).map(|number| number.as_int(ctx).unwrap_or(-1) as u64).collect())
    }
}

pub(super) fn check<'a>(cx: &Verifier<'a>, spec: Spec<'a>) -> Result<()> {
    let ctx = cx.ctx;
    let specs = cx.op.discardable_attrs().iter().filter(|attr| attr.value.is::<Spec>(ctx));
    ensure!(specs.count() == 1, "a module can have just one data layout");
    for entry in spec.entries(ctx) {
        match entry.key.as_type() {
            Some(ty) => check_type(ctx, ty, entry)?,
            None => check_named(ctx, entry)?,
        }
    }
    for outer in cx.ancestors().filter(|op| op.is::<ModuleOp>()).filter_map(Spec::of) {
        let outer: HashMap<_, _> = outer.entries(ctx).map(|entry| (entry.key, entry)).collect();
        for entry in spec.entries(ctx) {
            let agrees = outer.get(&entry.key).is_none_or(|&outer| may_replace(ctx, outer, entry));
            ensure!(agrees, "the layout of `{}` contradicts that of an enclosing module", ctx.show(entry.key));
        }
    }
    Ok(())
}

fn check_named(ctx: &Context, Entry { key, value }: Entry) -> Result<()> {
    let key = key.as_string().unwrap_or_default().text(ctx);
    let Some(name) = key.strip_prefix("dlti.") else { return Ok(()) };
    ensure!(KEYS.contains(&name), "`{key}` is not a key of a data layout");
    let is_byte_order = value.as_string().is_some_and(|order| order.is(ctx, "big") || order.is(ctx, "little"));
    ensure!(name != "endianness" || is_byte_order, "`{key}` must be \"big\" or \"little\"");
    Ok(())
}

fn type_name(ctx: &Context, ty: Type) -> &'static str {
    if let TypeKind::Record { def, .. } = ty.kind(ctx) { def.name } else { "" }
}

fn check_type(ctx: &Context, ty: Type, entry: Entry) -> Result<()> {
    let (shown, numbers) = (ctx.show(ty), entry.numbers(ctx).unwrap_or_default());
    let alignments = match type_name(ctx, ty) {
        "" if ty == Type::INDEX => {
            ensure!(entry.value.is_integer(ctx), "the layout of `index` must be an integer: its width");
            return Ok(());
        }
        "llvm.array" | "llvm.target" => return Ok(()),
        "llvm.ptr" => {
            let parts = "its size, its ABI and preferred alignments, and perhaps the width of an index";
            ensure!(numbers.len() >= 3, "the layout of `{shown}` must be 3 or 4 dense `i64`s: {parts}");
            &numbers[1..3]
        }
        name => {
            let is_plain_struct = name == "llvm.struct" && ctx.spell(ty).ends_with("()>");
            ensure!(
                is_plain_struct || ty.is_integer(ctx) || ty.is_float(),
                "a data layout cannot have an entry for `{shown}`"
            );
            let is_signless = entry.value.ty(ctx).and_then(|ty| ty.element(ctx)) == Some(Type::I64);
            ensure!(
                (1..=2).contains(&numbers.len()) && (is_signless || is_plain_struct),
                "the layout of `{shown}` must be 1 or 2 dense `i64`s: its ABI and preferred alignments"
            );
            &numbers[..]
        }
    };
    ensure!(alignments.is_sorted(), "the preferred alignment of `{shown}` is less than its ABI alignment");
    Ok(())
}

/// Whether data that is laid out by the outer entry is also laid out rightly by the inner one.
fn may_replace(ctx: &Context, outer: Entry, inner: Entry) -> bool {
    let divides = |inner: u64, outer: u64| outer >= inner && outer.is_multiple_of(inner);
    let name = outer.key.as_type().map_or("", |ty| type_name(ctx, ty));
    match (name, outer.numbers(ctx).as_deref(), inner.numbers(ctx).as_deref()) {
        ("llvm.ptr", Some(&[size, abi, ..]), Some(&[new_size, new_abi, ..])) => {
            size == new_size && divides(new_abi, abi)
        }
        ("llvm.struct", Some(&[abi, ..]), Some(&[new_abi, ..])) => divides(new_abi, abi),
        _ => outer.value == inner.value,
    }
}
