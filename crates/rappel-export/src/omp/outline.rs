//! Regions that become functions, and the values that they take along.

use rappel_core::prelude::*;

use super::build::{field, load, size_of, store, types_of};
use super::cancellation::TeamExit;
use crate::{Export, ll};

/// What a region uses of the function around it, as the fields of a struct. Constants need no field.
pub(super) struct Captures {
    values: Vec<Value>,
    pub ty: ll::Type,
}

impl Captures {
    /// Finds what `region` uses from outside. The values `also` are captured whether it uses them or not.
    pub fn of(cx: &Export, region: Region, also: impl IntoIterator<Item = Value>) -> Result<Self> {
        let used = cx.body.captures(region).into_iter().map(|(op, place)| cx.body.operands(op)[place]);
        let (mut values, mut seen): (Vec<_>, _) = (also.into_iter().chain(used).collect(), HashSet::new());
        values.retain(|&value| seen.insert(value) && cx.value(value).is_local());
        let ty = cx.llvm.struct_type(&types_of(&cx.values(&values)));
        size_of(cx, ty).map(|_| Self { values, ty })
    }

    pub fn store(&self, cx: &mut Export, address: ll::Value) {
        for (index, &value) in self.values.iter().enumerate() {
            let address = field(cx, self.ty, address, 0, index);
            store(cx, cx.value(value), address);
        }
    }

    /// Within the outlined function: makes each captured value stand for its copy.
    pub fn bind(&self, cx: &mut Export, address: ll::Value) {
        for (index, &value) in self.values.iter().enumerate() {
            let address = field(cx, self.ty, address, 0, index);
            let copy = load(cx, self.ty.part(cx.llvm, index as u64).expect("each value has a field"), address);
            cx.bind(value, copy);
        }
    }
}

/// Makes a function that is compiled like the one in hand and returns zero or nothing. Gives its address.
pub(super) fn outline<'a>(
    cx: &mut Export<'a>,
    parameters: &[ll::Type],
    result: ll::Type,
    fill: impl FnOnce(&mut Export<'a>, &[ll::Value]) -> Result<()>,
) -> Result<ll::Value> {
    let llvm = cx.llvm;
    let name = llvm.fresh_symbol(cx.op.name_bytes());
    let attributes: Vec<_> =
        cx.function.attributes.items(llvm).iter().filter_map(|&own| inherited(llvm, own)).collect();
    let personality = cx.function.personality;
    cx.outline(name, result, |cx| {
        cx.function.header.linkage = ll::Linkage::Internal;
        (cx.function.attributes, cx.function.personality) = (llvm.attributes(&attributes), personality);
        let parameters: Vec<_> = parameters.iter().map(|&ty| cx.function.add_parameter(ty, default())).collect();
        cx.function.new_block([]);
        cx.with_state(TeamExit(None), |cx| fill(cx, &parameters))?;
        let zero = (result != ll::Type::VOID).then(|| llvm.zero(result));
        cx.function.push(ll::Operation::Ret, ll::Flags::NONE, ll::Type::VOID, zero.as_slice());
        Ok(llvm.function_address(name))
    })
}

/// The flags that say how a function's code is compiled, and promise nothing of what it does.
const INHERITED_FLAGS: &[&str] = &[
    "null_pointer_is_valid",
    "strictfp",
    "noimplicitfloat",
    "noredzone",
    "uwtable",
    "vscale_range",
    "optsize",
    "minsize",
];

/// What an outlined function gets for an attribute of the function that it comes from.
fn inherited(llvm: &ll::Context, attribute: ll::Attribute) -> Option<ll::Attribute> {
    let name = String::from_utf8_lossy(attribute.name(llvm));
    match attribute {
        // The runtime calls it as a plain function, in no special mode and with no matrix to share.
        _ if name == "aarch64_pstate_sm_enabled" => Some(llvm.string_attribute("aarch64_pstate_sm_body", "")),
        _ if name.starts_with("aarch64_") && name.ends_with("_za") => Some(llvm.string_attribute("aarch64_new_za", "")),
        ll::Attribute::String(..) => Some(attribute),
        _ => (INHERITED_FLAGS.contains(&&*name) || name.starts_with("sanitize_")).then_some(attribute),
    }
}
