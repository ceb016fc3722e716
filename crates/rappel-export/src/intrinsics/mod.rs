//! Calls of intrinsics: the `llvm.intr.*` ops, and `llvm.call_intrinsic`.
//!
//! An op's arguments are its operands and then its attributes, as they are declared. They are checked against LLVM's
//! signature, which also gives the overloaded name. A thread does that once for each list of types.

mod rules;
mod signature;
mod table;
mod targets;

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, intrinsics};

use self::signature::Intrinsic;
use crate::ops::calls::{bundles, refuse_constant_tiles};
use crate::ops::{fast_math, given_alignment, stack};
use crate::{Export, Hooks, Operands, ll, metadata};

/// What a thread has worked out about intrinsics.
#[derive(Default)]
pub(crate) struct Callees {
    /// By the intrinsic's address, and the types of the arguments and then of the result.
    known: HashMap<(usize, SmallVec<[Type; 8]>), Callee>,
    /// The calls of targets' own intrinsics that LLVM has found nothing wrong with.
    accepted: HashSet<String>,
    /// The values that the item in hand uses, once that has been asked.
    pub used: Option<HashSet<Value>>,
}

#[derive(Clone, Copy)]
struct Callee {
    name: ll::Symbol,
    signature: ll::Type,
    result: ll::Type,
}

/// A call as it is put together.
struct Site<'a> {
    values: Operands,
    /// Those of `values`.
    types: SmallVec<[Type; 8]>,
    argument_attributes: SmallVec<[ll::Attributes; 8]>,
    result_attributes: ll::Attributes,
    attributes: ll::Attributes,
    fastmath: llvm::FastMath,
    bundles: &'a [(ll::Str, Vec<ll::Value>)],
}

pub(crate) fn register(hooks: &mut Hooks) {
    for &def in llvm::OPS.iter().copied().flatten() {
        let Some(name) = def.name.strip_prefix("llvm.intr.").filter(|name| !name.starts_with("dbg.")) else { continue };
        let intrinsic = std::sync::OnceLock::new();
        hooks.add_for(def, move |cx| convert(cx, intrinsic.get_or_init(|| of_op(name))));
    }
    hooks.add_for(intrinsics::StackSave::DEF, save_stack);
    hooks.add_for(intrinsics::StackRestore::DEF, restore_stack);
    hooks.add(assume);
    hooks.add(call_by_name);
}

fn of_op(name: &str) -> &'static Intrinsic {
    let name = match name {
        "vastart" => "va_start",
        "vaend" => "va_end",
        "vacopy" => "va_copy",
        name => name,
    };
    Intrinsic::named(name).expect("each op's intrinsic is in the table")
}

fn convert(cx: &mut Export, intrinsic: &'static Intrinsic) -> Result<()> {
    let (ctx, op) = (cx.ctx, cx.op);
    let mut site = Site::of(cx, op.operands());
    for (field, &value) in op.def().attrs.iter().zip(op.props()) {
        let Some(value) = value else { continue };
        match field.field {
            "fastmath" => site.fastmath = llvm::FastMath::decode_attr(ctx, value),
            "arg_attrs" => site.argument_attributes = cx.each_parameter_attributes(Some(value))?,
            "res_attrs" => site.result_attributes = cx.result_attributes(Some(value))?,
            "alignment" => site.align(cx, given_alignment(Some(u32::decode(ctx, value).into()))?),
            "rounding" => site.add_mode(cx, "round.", intrinsics::RoundingMode::decode_attr(ctx, value).keyword()),
            "exceptions" => {
                site.add_mode(cx, "fpexcept.", intrinsics::ExceptionBehavior::decode_attr(ctx, value).keyword())
            }
            "scope" => site.add_metadata(ctx, ll::Value::Node(metadata::alias_scopes(ctx, cx.llvm, &[value]))),
            // It comes before the pointer.
            "size" => site.insert_constant(cx, site.values.len() - 1, value)?,
            // The others that may be left out are metadata.
            _ if field.may_be_absent() => {}
            _ => site.insert_constant(cx, site.values.len(), value)?,
        }
    }
    if op.is::<intrinsics::MaskedLoad>() || op.is::<intrinsics::MaskedGather>() {
        // Without a pass-through value, the elements that are masked off are poison.
        if site.values.len() == 2 {
            site.values.push(ll::Value::Poison(cx.result_type()?));
            site.types.push(op.result_types()[0]);
        }
    } else if intrinsic.name.starts_with("lifetime.")
        && (cx.is_outlining() || stack::unlike(cx, site.values[0].ty())?.is_some())
    {
        // LLVM takes this hint only for a slot of the function itself, not for a captured address or a cast.
        return Ok(());
    } else if op.is::<intrinsics::MatrixColumnMajorLoad>() || op.is::<intrinsics::MatrixColumnMajorStore>() {
        let element = cx.ty(op.result_types().first().unwrap_or(&site.types[0]).lane(ctx))?;
        site.align(cx, element.stated_alignment(cx.llvm).map(|alignment| alignment.abi));
    }
    site.call(cx, intrinsic)
}

fn save_stack(cx: &mut Export) -> Result<()> {
    let wanted = cx.result_type()?;
    let Some(own) = stack::unlike(cx, wanted)? else { return convert(cx, of_op("stacksave")) };
    let top = cx.call_intrinsic("llvm.stacksave", &[own], own, &[]);
    cx.emit_with(stack::CAST, ll::Flags::NONE, &[top])
}

fn restore_stack(cx: &mut Export) -> Result<()> {
    let given = cx.value(cx.op.operands()[0]);
    let Some(own) = stack::unlike(cx, given.ty())? else { return convert(cx, of_op("stackrestore")) };
    let top = cx.function.push(stack::CAST, ll::Flags::NONE, own, &[given]);
    cx.call_intrinsic("llvm.stackrestore", &[own], ll::Type::VOID, &[top]);
    Ok(())
}

fn assume(cx: &mut Export, op: intrinsics::Assume) -> Result<()> {
    let bundles = &bundles(cx, op.bundle_tags, op.bundle_sizes, op.bundle_operands);
    let (mut site, always) = (Site::of(cx, &[op.condition]), ll::Value::bool(true));
    // LLVM allows bundles only beside the condition `true`.
    if !bundles.is_empty() && site.values[0] != always {
        Site::of(cx, &[op.condition]).call(cx, of_op("assume"))?;
        site.values[0] = always;
    }
    Site { bundles, ..site }.call(cx, of_op("assume"))
}

fn call_by_name(cx: &mut Export, op: llvm::CallIntrinsic) -> Result<()> {
    let site = Site {
        bundles: &bundles(cx, op.bundle_tags, op.bundle_sizes, op.bundle_operands),
        argument_attributes: cx.each_parameter_attributes(op.arg_attrs)?,
        result_attributes: cx.result_attributes(op.res_attrs)?,
        fastmath: op.fastmath,
        ..Site::of(cx, op.arguments)
    };
    let (name, result) = (op.name.text(cx.ctx), cx.result_type()?);
    let stem = name.strip_prefix("llvm.").unwrap_or_default();
    if targets::is_of_a_target(cx, stem)? && Intrinsic::named(stem).is_none() {
        targets::check(cx, op.name, &site, false)?;
        // Only LLVM knows how this is overloaded. It declares an intrinsic itself if the text does not.
        let callee = cx.llvm.function_address(cx.symbol(op.name)?);
        let value = site.emit(cx, callee, result, None);
        cx.set_result(value);
        return Ok(());
    }
    let Some(intrinsic) = Intrinsic::called(stem) else {
        bail!("`{name}` is not an intrinsic of LLVM that can be called here")
    };
    site.check_result(cx, intrinsic)?;
    site.call(cx, intrinsic)
}

/// Checks an `llvm.call` of a function that is declared under the name of an intrinsic.
#[inline]
pub(crate) fn check_plain_call(cx: &mut Export, op: llvm::Call) -> Result<()> {
    let Some(name) = op.callee.filter(|name| name.bytes(cx.ctx).starts_with(b"llvm.")) else { return Ok(()) };
    let stem = &name.text(cx.ctx)["llvm.".len()..];
    let site = Site {
        bundles: &bundles(cx, op.bundle_tags, op.bundle_sizes, op.bundle_operands),
        argument_attributes: cx.each_parameter_attributes(op.arg_attrs)?,
        ..Site::of(cx, op.arguments)
    };
    let is_for_llvm_to_judge = targets::is_of_a_target(cx, stem)? && op.var_callee_type.is_none();
    let Some(intrinsic) = Intrinsic::called(stem) else {
        return if is_for_llvm_to_judge { targets::check(cx, name, &site, true) } else { Ok(()) };
    };
    let result = site.check_result(cx, intrinsic)?;
    rules::check(cx, intrinsic, &site, result)
}

impl Site<'_> {
    fn of(cx: &Export, operands: &[Value]) -> Self {
        Self {
            values: cx.values(operands),
            types: operands.iter().map(|&operand| cx.body.ty(operand)).collect(),
            argument_attributes: SmallVec::new(),
            result_attributes: ll::Attributes::NONE,
            attributes: ll::Attributes::NONE,
            fastmath: llvm::FastMath::NONE,
            bundles: &[],
        }
    }

    fn insert_constant(&mut self, cx: &mut Export, index: usize, value: Attr) -> Result<()> {
        let ty = value.ty(cx.ctx).map(|ty| if ty == Type::INDEX { Type::I64 } else { ty }).unwrap_or_default();
        let exported = cx.ty(ty)?;
        self.values.insert(index, cx.constant(exported, value)?);
        self.types.insert(index, ty);
        Ok(())
    }

    fn add_metadata(&mut self, ctx: &Context, value: ll::Value) {
        self.values.push(value);
        self.types.push(llvm::MetadataType {}.intern(ctx));
    }

    /// A part of the floating-point environment.
    fn add_mode(&mut self, cx: &Export, prefix: &str, mode: &str) {
        self.add_metadata(cx.ctx, ll::Value::MetadataString(cx.llvm.string([prefix, mode].concat())));
        self.attributes = cx.llvm.attributes(&[ll::Attribute::Flag("strictfp")]);
    }

    /// States the alignment of the address, which is the first argument of a load and the second of a store.
    fn align(&mut self, cx: &Export, bytes: Option<u64>) {
        let Some(bytes) = bytes else { return };
        let is_store = cx.op.result_types().is_empty();
        self.argument_attributes.extend(is_store.then_some(ll::Attributes::NONE));
        self.argument_attributes.push(cx.llvm.attributes(&[ll::Attribute::Int("align", bytes)]));
    }

    fn callee(&self, cx: &mut Export, intrinsic: &'static Intrinsic) -> Result<Callee> {
        let declared = cx.op.result_types().first().copied();
        let mut key = (std::ptr::from_ref(intrinsic).addr(), self.types.clone());
        key.1.push(declared.unwrap_or(Type::NONE));
        if let Some(&known) = cx.caches.intrinsics.known.get(&key) {
            return Ok(known);
        }
        let (overloads, result) = intrinsic.resolve(cx.ctx, &self.types, declared)?;
        let overloads = overloads.into_iter().map(|ty| cx.ty(ty)).collect::<Result<Vec<_>>>()?;
        let result = result.map_or(Ok(ll::Type::VOID), |ty| cx.ty(ty))?;
        let parameters: Vec<_> = self.values[..intrinsic.parameters.len()].iter().map(|value| value.ty()).collect();
        let callee = Callee {
            name: cx.llvm.intrinsic(&format!("llvm.{}", intrinsic.name), &overloads),
            signature: cx.llvm.function_type(result, &parameters, intrinsic.is_variadic),
            result,
        };
        cx.caches.intrinsics.known.insert(key, callee);
        Ok(callee)
    }

    /// The result's type, which must be the one that the op in hand states.
    fn check_result(&self, cx: &mut Export, intrinsic: &'static Intrinsic) -> Result<ll::Type> {
        let (name, given, stated) = (&intrinsic.name, self.callee(cx, intrinsic)?.result, cx.result_type()?);
        ensure!(given == stated, "`llvm.{name}` gives `{}`, not `{}`", given.show(cx.llvm), stated.show(cx.llvm));
        Ok(given)
    }

    fn call(&self, cx: &mut Export, intrinsic: &'static Intrinsic) -> Result<()> {
        let Callee { name, signature, result } = self.callee(cx, intrinsic)?;
        rules::check(cx, intrinsic, self, result)?;
        refuse_constant_tiles(cx, &self.values)?;
        let callee = cx.declare(name, signature);
        let value = self.emit(cx, callee, result, intrinsic.is_variadic.then_some(signature));
        // As in MLIR, an op may misstate a result that nothing uses.
        if !cx.op.result_types().is_empty() && cx.result_type()? != result && is_result_used(cx) {
            let stated = cx.ctx.show(cx.op.result_types()[0]);
            bail!("`llvm.{}` gives `{}` here, not `{stated}`", intrinsic.name, result.show(cx.llvm));
        }
        cx.set_result(value);
        Ok(())
    }

    fn emit(&self, cx: &mut Export, callee: ll::Value, result: ll::Type, variadic: Option<ll::Type>) -> ll::Value {
        let call = ll::Call {
            variadic,
            flags: fast_math(cx, self.fastmath, result),
            attributes: self.attributes,
            result_attributes: self.result_attributes,
            argument_attributes: &self.argument_attributes,
            bundles: self.bundles,
            ..ll::Call::new(callee, &self.values, result)
        };
        cx.function.call(call)
    }
}

#[cold]
fn is_result_used(cx: &mut Export) -> bool {
    let (body, op) = (cx.body, cx.op);
    let used = cx.caches.intrinsics.used.get_or_insert_with(|| {
        let mut used = HashSet::new();
        let function =
            std::iter::successors(Some(op), |op| op.parent()).find(|op| op.has(Trait::Isolated)).unwrap_or(op);
        for block in function.regions().iter().flat_map(|&region| body.blocks(region)) {
            body.walk(block, &mut |op| used.extend(body.operands(op)));
        }
        used
    });
    used.contains(&op.result(0))
}
