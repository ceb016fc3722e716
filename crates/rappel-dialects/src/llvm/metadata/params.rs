//! How the parameters of metadata attributes are spelled: as plain numbers, lists without brackets, and so on.

use std::marker::PhantomData;

use rappel_core::declare::Codec;
use rappel_core::prelude::*;
use rappel_core::{checked_attrs, field_types};

/// An unsigned number of 32 bits. A negative literal wraps around.
pub struct U32;

/// An unsigned number of 64 bits. A negative literal wraps around.
pub struct U64;

/// `true` or `false`, for which 1 and 0 may stand.
pub struct Flag;

field_types! {
    U32 => u32,
    u32::CODEC.spelled(|p| unsigned(p, Type::I32, 32), |p, attr| _ = p.int(u32::decode(p.ctx, attr))),
    |ctx, attr| Some(u32::decode(ctx, attr)), u32::encode;
    U64 => u64,
    u64::CODEC.spelled(|p| unsigned(p, Type::I64, 64), |p, attr| _ = p.int(u64::decode(p.ctx, attr))),
    |ctx, attr| Some(u64::decode(ctx, attr)), u64::encode;
    Flag => bool,
    bool::CODEC.spelled(|p| if p.at_number() { unsigned(p, Type::I1, 1) } else { p.attr() }, bool::CODEC.print),
    |_, attr| attr.as_bool(), bool::encode;
}

fn unsigned(p: &mut Parser, ty: Type, bits: u32) -> Result<Attr> {
    let (loc, value) = (p.loc(), p.integer::<i128>()?);
    ensure!((-1 << (bits - 1)..1 << bits).contains(&value), at loc, "{value} does not fit in {bits} bits");
    Ok(p.ctx.int(ty, value as i64))
}

checked_attrs! {
    /// `distinct[…]<…>`
    Distinct = Codec::new("a `distinct` attribute", is_distinct);
    /// An integer of any type.
    Integer = Codec::new("an integer", |ctx, attr| attr.is_integer(ctx));
}

pub(super) fn is_distinct(ctx: &Context, attr: Attr) -> bool {
    matches!(attr.kind(ctx), AttrKind::Distinct { .. })
}

/// One or more of `T` with commas between and no brackets. The empty list is left out.
pub struct ListOf<'a, T>(PhantomData<&'a T>);

impl<'a, T: FieldType> FieldType for ListOf<'a, T> {
    type Value = &'a [Attr];
    const CODEC: Codec = Codec { is_optional: true, ..<&[Attr]>::CODEC.spelled(parse_list::<T>, print_list::<T>) };

    fn blank() -> &'a [Attr] {
        &[]
    }
}

impl<'a, T: FieldType> Field<'a> for ListOf<'a, T> {
    fn decode(ctx: &'a Context, attr: Attr) -> &'a [Attr] {
        attr.as_array(ctx).unwrap_or_default()
    }

    fn encode(items: &[Attr], ctx: &Context) -> Option<Attr> {
        (!items.is_empty()).then(|| ctx.array(items))
    }
}

pub(crate) fn parse_list<T: FieldType>(p: &mut Parser) -> Result<Attr> {
    let mut items = SmallVec::<[Attr; 16]>::new();
    loop {
        let (loc, item) = (p.loc(), (T::CODEC.parse)(p)?);
        ensure!((T::CODEC.accepts)(p.ctx, item), at loc, "expected {}, not `{}`", T::CODEC.what, p.ctx.show(item));
        items.push(item);
        let comma = p.loc();
        // A word starts the next parameter.
        if !p.eat(",") || !p.peek_word().is_empty() {
            p.rewind(comma);
            return Ok(p.ctx.array(&items));
        }
    }
}

pub(crate) fn print_list<T: FieldType>(p: &mut Printer, list: Attr) {
    p.separated(list.as_array(p.ctx).unwrap_or_default(), |p, &item| (T::CODEC.print)(p, item));
}
