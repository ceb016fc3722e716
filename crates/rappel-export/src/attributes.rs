//! The attributes of parameters, functions, calls and variables.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::ll::{Attribute, AttributeKind};
use crate::{Export, ll};

/// The attributes of each parameter, on the stack.
pub(crate) type ParameterAttributes = SmallVec<[ll::Attributes; 8]>;

impl Export<'_> {
    /// Takes the dictionary of one argument or result through the hooks.
    pub fn parameter_attributes(&mut self, dictionary: Attr) -> Result<ll::Attributes> {
        if let Some(&known) = self.caches.parameter_attributes.get(&dictionary) {
            return Ok(known);
        }
        let (hooks, mut list) = (self.exporter.hooks, Vec::new());
        for &entry in dictionary.as_dictionary(self.ctx).unwrap_or_default() {
            if let Some(hook) = hooks.parameter_converter(entry.name.bytes(self.ctx)) {
                hook(self, entry, &mut list)?;
            }
        }
        let set = self.llvm.attributes(&list);
        self.caches.parameter_attributes.insert(dictionary, set);
        Ok(set)
    }

    /// For `arg_attrs` or `res_attrs`.
    pub(crate) fn each_parameter_attributes(&mut self, dictionaries: Option<Attr>) -> Result<ParameterAttributes> {
        let dictionaries = dictionaries.and_then(|all| all.as_array(self.ctx)).unwrap_or_default();
        dictionaries.iter().map(|&dictionary| self.parameter_attributes(dictionary)).collect()
    }

    pub(crate) fn result_attributes(&mut self, dictionaries: Option<Attr>) -> Result<ll::Attributes> {
        Ok(self.each_parameter_attributes(dictionaries)?.first().copied().unwrap_or_default())
    }
}

/// The parameter attribute hook of the llvm dialect.
pub(crate) fn convert_parameter(
    cx: &mut Export,
    NamedAttr { name, value }: NamedAttr,
    list: &mut Vec<Attribute>,
) -> Result<()> {
    let ctx = cx.ctx;
    let wrong = |what| Error::new(format_args!("`{}` must be {what}, not `{}`", name.text(ctx), ctx.show(value)));
    if name.is(ctx, "llvm.nocapture") {
        list.push(Attribute::Int("captures", 0));
    }
    let Some((keyword, kind, _)) = Attribute::lookup(&name.bytes(ctx)["llvm.".len()..]) else { return Ok(()) };
    list.push(match (keyword, kind) {
        _ if !PARAMETER_ATTRIBUTES.contains(&keyword) => return Ok(()),
        ("range", _) => {
            let range = value.get::<llvm::ConstantRange>(ctx).ok_or_else(|| wrong("a `#llvm.constant_range`"))?;
            let ty = cx.ty(range.lower.ty(ctx).unwrap_or_default())?;
            Attribute::Range(cx.constant(ty, range.lower)?, cx.constant(ty, range.upper)?)
        }
        (_, AttributeKind::Flag) => Attribute::Flag(keyword),
        (_, AttributeKind::Int) => match value.as_int(ctx).ok_or_else(|| wrong("an integer"))? {
            0 => return Ok(()),
            number => Attribute::Int(keyword, number as u64),
        },
        (_, AttributeKind::Other) => Attribute::Type(keyword, cx.ty(value.as_type().ok_or_else(|| wrong("a type"))?)?),
    });
    Ok(())
}

/// Those of LLVM's that the dialect has, as `llvm.NAME`.
const PARAMETER_ATTRIBUTES: &[&str] = &[
    "align",
    "alignstack",
    "allocalign",
    "allocptr",
    "byref",
    "byval",
    "dereferenceable",
    "dereferenceable_or_null",
    "elementtype",
    "inalloca",
    "inreg",
    "nest",
    "noalias",
    "nofree",
    "nonnull",
    "noundef",
    "preallocated",
    "range",
    "readnone",
    "readonly",
    "returned",
    "signext",
    "sret",
    "writeonly",
    "zeroext",
];

/// The set for a function or a variable. LLVM would write bitcode that it cannot read back if a string held a zero.
pub(crate) fn checked(llvm: &ll::Context, list: &[Attribute]) -> Result<ll::Attributes> {
    for attribute in list {
        if let Attribute::String(key, value) = *attribute {
            let (key, value) = (llvm.bytes(key), llvm.bytes(value));
            ensure!(
                !key.contains(&0) && !value.contains(&0),
                "the attribute `{}` holds a zero byte",
                key.escape_ascii()
            );
        }
    }
    Ok(llvm.attributes(list))
}

/// Those of these attributes that are set.
pub(crate) fn flags<const N: usize>(table: [(bool, &'static str); N]) -> impl Iterator<Item = Attribute> {
    table.into_iter().filter_map(|(is_set, name)| is_set.then_some(Attribute::Flag(name)))
}

pub(crate) fn memory(ctx: &Context, effects: Option<Attr>) -> Option<Attribute> {
    let llvm::MemoryEffects { other, arg_mem, inaccessible_mem, errno_mem, target_mem0, target_mem1 } =
        effects?.get(ctx)?;
    let accesses = [arg_mem, inaccessible_mem, errno_mem, other, target_mem0, target_mem1];
    Some(Attribute::memory(accesses.map(|access| ll::MemoryAccess::ALL[access as usize])))
}

/// An entry of `passthrough`: a name, or a name and a value. A name that LLVM does not know makes a string attribute.
pub(crate) fn passthrough(cx: &Export, entry: Attr) -> Result<Attribute> {
    let ctx = cx.ctx;
    let Some((key, value)) = key_and_value(ctx, entry) else {
        bail!("an attribute for LLVM must be a string or a pair of strings, not `{}`", ctx.show(entry))
    };
    let as_string = || Attribute::String(cx.string(key), cx.string(value));
    Ok(match Attribute::lookup(key.bytes(ctx)) {
        None => as_string(),
        Some((name, AttributeKind::Int, _)) if value == Name::EMPTY => bail!("LLVM's attribute `{name}` needs a value"),
        Some((name, AttributeKind::Int, is_for_functions)) => match c_number(&value.text(ctx)) {
            Some(number) if is_for_functions && is_valid(name, number) => Attribute::Int(name, number),
            Some(number) => bail!("a function cannot have LLVM's attribute `{name}` with the value {number}"),
            None => as_string(),
        },
        Some((name, _, false)) => bail!("LLVM's attribute `{name}` is for parameters, not for functions"),
        Some((name, ..)) if value == Name::EMPTY => Attribute::Flag(name),
        Some((name, ..)) => bail!("LLVM's attribute `{name}` takes no value"),
    })
}

/// The parts of an entry of `passthrough`, unless it is malformed. A name alone has an empty value.
pub(crate) fn key_and_value(ctx: &Context, entry: Attr) -> Option<(Name, Name)> {
    match entry.as_array(ctx) {
        Some(&[key, value]) => key.as_string().zip(value.as_string()),
        _ => entry.as_string().map(|key| (key, Name::EMPTY)),
    }
}

/// A `max` of 0 is no limit.
pub(crate) fn is_vscale_range(min: u32, max: u32) -> bool {
    min.is_power_of_two() && (max == 0 || (max.is_power_of_two() && min <= max))
}

/// An attribute with two numbers has them in the halves of one, the first in the high half.
pub(crate) fn halves(number: u64) -> (u32, u32) {
    ((number >> 32) as u32, number as u32)
}

/// The value of a number in C's notation.
pub(crate) fn c_number(text: &str) -> Option<u64> {
    let prefixes = [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8), ("0", 8), ("", 10)];
    let split = |(prefix, radix)| Some((text.strip_prefix(prefix).filter(|digits| !digits.is_empty())?, radix));
    let (digits, radix) = prefixes.into_iter().find_map(split)?;
    u64::from_str_radix(digits, radix).ok()
}

fn is_valid(name: &str, number: u64) -> bool {
    let (high, low) = halves(number);
    match name {
        "alignstack" => number.is_power_of_two() && number <= 256,
        "uwtable" => matches!(number, 1 | 2),
        "memory" => number < 1 << 12,
        "allockind" => {
            number < 64 && (number & 7).is_power_of_two() && number & 24 != 24 && (number & 4 == 0 || number == 4)
        }
        "vscale_range" => is_vscale_range(high, low),
        // `allocsize` names two different arguments.
        _ => high != low,
    }
}
