//! The dialect's types, and which built-in types LLVM has too.

use std::marker::PhantomData;

use rappel_core::declare::Codec;
use rappel_core::field_types;
use rappel_core::prelude::*;

use super::type_syntax as syntax;

/// A parameter that is a list of types. It is stored as a tuple.
pub struct TypeList<'a>(PhantomData<&'a ()>);

field_types! {
    TypeList<'a> => &'a [Type], Codec::new("a list of types", |ctx, attr| tuple_items(ctx, attr).is_some()),
        tuple_items, |types, ctx| Some(ctx.ty(TypeKind::Tuple(types)).into());
}

fn tuple_items(ctx: &Context, attr: Attr) -> Option<&[Type]> {
    if let TypeKind::Tuple(types) = attr.as_type()?.kind(ctx) { Some(types) } else { None }
}

types! {
    /// An address, with no pointee type.
    Pointer = "llvm.ptr" {
        params { space: u32 = 0 }
        traits [VectorElement]
        syntax (syntax::parse_pointer, syntax::print_pointer)
    }

    /// A fixed number of elements of one type.
    Array = "llvm.array" {
        params { len: u64, element: Type }
        syntax (syntax::parse_array, syntax::print_array)
        verify array_holds_values
    }

    /// Fields of any types. One with a name keeps its fields apart: read them with [`struct_body`].
    Struct<'a> = "llvm.struct" {
        params { name: Option<Name>, fields: TypeList<'a>, is_packed: Unit }
        syntax (syntax::parse_struct, syntax::print_struct)
    }

    /// A function's signature. Without a result, `result` is `void`.
    Function<'a> = "llvm.func" {
        params { result: Type, inputs: TypeList<'a>, is_variadic: Unit }
        syntax (syntax::parse_function, syntax::print_function)
        verify function_takes_values
    }

    /// A type that only one target understands.
    TargetExt<'a> = "llvm.target" {
        params { name: Name, types: TypeList<'a>, integers: &'a [i32] }
        syntax (syntax::parse_target, syntax::print_target)
    }

    /// The result of a function that gives none.
    Void = "llvm.void" {}

    /// A value that can only be handed from one op to another.
    Token = "llvm.token" {}

    /// The type of a block.
    LabelType = "llvm.label" {}

    /// The type of metadata as an operand.
    MetadataType = "llvm.metadata" {}

    /// A tile register of x86.
    X86Amx = "llvm.x86_amx" {}

    /// PowerPC's float that is the sum of two doubles.
    PpcFp128 = "llvm.ppc_fp128" { traits [VectorElement, MemRefElement] }
}

/// `!llvm.ptr<space>`
#[inline]
pub fn pointer(ctx: &Context, space: u32) -> Type {
    Pointer { space }.intern(ctx)
}

/// `!llvm.array<len x element>`
pub fn array(ctx: &Context, len: u64, element: Type) -> Type {
    Array { len, element }.intern(ctx)
}

/// `!llvm.struct<(fields)>`
pub fn literal_struct(ctx: &Context, fields: &[Type]) -> Type {
    Struct { fields, ..default() }.intern(ctx)
}

/// The struct of that name, which is opaque until [`define_struct`] gives it fields.
pub fn identified_struct(ctx: &Context, name: Name) -> Type {
    Struct { name: Some(name), ..default() }.intern(ctx)
}

/// Gives an identified struct its fields. Returns false if it has others already, or was declared opaque.
pub fn define_struct(ctx: &Context, ty: Type, fields: &[Type], is_packed: bool) -> bool {
    ty.set_contents(ctx, Struct { name: None, fields, is_packed }.intern(ctx).into())
}

/// `!llvm.func<result (inputs)>`
pub fn function(ctx: &Context, result: Type, inputs: &[Type], is_variadic: bool) -> Type {
    Function { result, inputs, is_variadic }.intern(ctx)
}

/// `!llvm.void`
pub fn void(ctx: &Context) -> Type {
    Void {}.intern(ctx)
}

/// A struct with its fields, whether it is literal or identified. `None` for an opaque one, and for other types.
#[inline]
pub fn struct_body(ctx: &Context, ty: Type) -> Option<Struct<'_>> {
    match ty.get::<Struct>(ctx)? {
        Struct { name: name @ Some(_), .. } => Some(Struct { name, ..ty.contents(ctx)?.as_type()?.get(ctx)? }),
        literal => Some(literal),
    }
}

/// The fields of [`struct_body`].
#[inline]
pub fn struct_fields(ctx: &Context, ty: Type) -> Option<&[Type]> {
    struct_body(ctx, ty).map(|body| body.fields)
}

/// The type at one index of a struct or an array, unless the index is out of bounds.
pub fn member_type(ctx: &Context, aggregate: Type, index: i64) -> Option<Type> {
    match aggregate.get::<Array>(ctx) {
        Some(array) => (u64::try_from(index).ok()? < array.len).then_some(array.element),
        None => struct_fields(ctx, aggregate)?.get(usize::try_from(index).ok()?).copied(),
    }
}

/// The type that `extractvalue` finds at `position`.
pub fn type_at(ctx: &Context, aggregate: Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(aggregate, |ty, &index| member_type(ctx, ty, index))
}

/// The address space of a pointer.
#[inline]
pub fn address_space(ctx: &Context, ty: Type) -> Option<u32> {
    ty.get::<Pointer>(ctx).map(|pointer| pointer.space)
}

/// Whether it is an `!llvm.ptr`.
#[inline]
pub fn is_pointer(ctx: &Context, ty: Type) -> bool {
    ty.is::<Pointer>(ctx)
}

/// Whether it is an `!llvm.struct` or an `!llvm.array`.
#[inline]
pub fn is_aggregate(ctx: &Context, ty: Type) -> bool {
    ty.is::<Struct>(ctx) || ty.is::<Array>(ctx)
}

/// Whether this is a float type that LLVM has.
#[inline]
pub fn is_float(ctx: &Context, ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64 | Type::F16 | Type::BF16 | Type::F80 | Type::F128) || ty.is::<PpcFp128>(ctx)
}

/// Whether this is a vector that LLVM has: one dimension of integers, floats or pointers.
pub fn is_vector(ctx: &Context, ty: Type) -> bool {
    ty.as_vector(ctx).is_some_and(|vector @ VectorType { element, .. }| {
        let is_float = element.is_float() && is_float(ctx, element);
        vector.rank() == 1 && (element.is_signless_integer(ctx) || is_float || is_pointer(ctx, element))
    })
}

/// Whether LLVM has this kind of type, whatever it holds.
#[inline]
pub(crate) fn is_compatible_outside(ctx: &Context, ty: Type) -> bool {
    match ty.kind(ctx) {
        TypeKind::Integer { sign, .. } => sign == Signedness::Signless,
        TypeKind::Float(_) => is_float(ctx, ty),
        TypeKind::Vector(vector) => vector.rank() == 1,
        TypeKind::Record { def, .. } => TYPES.contains(&def),
        _ => false,
    }
}

/// Whether LLVM has this type, and every type within it.
pub fn is_compatible(ctx: &Context, ty: Type) -> bool {
    find_within(ctx, ty, |ty| !is_compatible_outside(ctx, ty)).is_none()
}

/// The type itself or one within it, at any depth, that passes the test.
pub(crate) fn find_within(ctx: &Context, ty: Type, mut test: impl FnMut(Type) -> bool) -> Option<Type> {
    // Only a large type needs the set, which keeps the walk linear and ends it in a recursive struct.
    const SMALL: u32 = 64;
    let (mut pending, mut seen, mut steps): (SmallVec<[Type; 16]>, _, _) = (smallvec![ty], HashSet::new(), 0);
    while let Some(ty) = pending.pop() {
        steps += 1;
        if steps > SMALL && !seen.insert(ty) {
            continue;
        }
        if test(ty) {
            return Some(ty);
        }
        pending.extend(types_within(ctx, ty));
    }
    None
}

/// The types directly within a vector or one of the dialect's types.
pub fn types_within(ctx: &Context, ty: Type) -> impl Iterator<Item = Type> {
    let (one, many) = if let Some(function) = ty.get::<Function>(ctx) {
        (Some(function.result), function.inputs)
    } else if let Some(target) = ty.get::<TargetExt>(ctx) {
        (None, target.types)
    } else {
        let element =
            ty.get::<Array>(ctx).map(|array| array.element).or(ty.as_vector(ctx).map(|vector| vector.element));
        (element, struct_fields(ctx, ty).unwrap_or_default())
    };
    one.into_iter().chain(many.iter().copied())
}

impl Function<'_> {
    /// The result, unless it is `void`.
    pub fn value_result(self, ctx: &Context) -> Option<Type> {
        Some(self.result).filter(|result| !result.is::<Void>(ctx))
    }
}

impl TargetExt<'_> {
    /// Whether it may be the type of a global, and has a zero.
    pub(crate) fn is_global_data(self, ctx: &Context) -> bool {
        self.name.bytes(ctx).starts_with(b"spirv.")
    }

    /// Whether it may be loaded, stored and put on the stack.
    pub(crate) fn lives_in_memory(self, ctx: &Context) -> bool {
        self.is_global_data(ctx) || self.name.is(ctx, "aarch64.svcount")
    }
}

/// Checks that an array or a struct can hold this type.
pub fn check_member(ctx: &Context, ty: Type) -> Result<()> {
    let TypeKind::Record { def, .. } = ty.kind(ctx) else { return Ok(()) };
    let is_data = ![Void::DEF, LabelType::DEF, MetadataType::DEF, Function::DEF, Token::DEF].contains(&def);
    ensure!(is_data, "an array or a struct cannot hold `{}`", ctx.show(ty));
    Ok(())
}

fn array_holds_values(ctx: &Context, array: Array) -> Result<()> {
    check_member(ctx, array.element)
}

pub(super) fn function_takes_values(ctx: &Context, Function { result, inputs, .. }: Function) -> Result<()> {
    let is_value = !(result.is::<Function>(ctx) || result.is::<MetadataType>(ctx) || result.is::<LabelType>(ctx));
    ensure!(is_value, "a function cannot return `{}`", ctx.show(result));
    match inputs.iter().find(|input| input.is::<Void>(ctx) || input.is::<Function>(ctx)) {
        Some(&input) => bail!("a function cannot take `{}`", ctx.show(input)),
        None => Ok(()),
    }
}
