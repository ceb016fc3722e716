//! Lists that mix numbers and values, such as `[0, %i]`.
//!
//! An op stores one as an array of numbers in which [`DYNAMIC`] stands for the next value of an operand group.

use rappel_core::prelude::*;

/// One entry of a list.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mixed {
    /// A number that the op holds.
    Static(i64),
    /// A value that it is given.
    Dynamic(Value),
}

impl Mixed {
    /// The entry as an `index` value.
    #[inline]
    pub fn value<'a>(self, b: &mut impl Build<'a>) -> Value {
        match self {
            Self::Static(number) => b.constant(b.context().int(Type::INDEX, number)),
            Self::Dynamic(value) => value,
        }
    }
}

/// `custom<DynamicIndexList>($values, $numbers)`, in square brackets.
pub static DYNAMIC_INDEX_LIST: Directive = directive::<false>("DynamicIndexList");

pub(crate) const fn directive<const IS_ROUND: bool>(name: &'static str) -> Directive {
    const BRACKETS: [[&str; 2]; 2] = [["[", "]"], ["(", ")"]];
    Directive {
        name,
        parse: |p, parsed, slots| {
            let [open, close] = BRACKETS[IS_ROUND as usize];
            let (uses, numbers) = parse(p, open, close)?;
            parsed.set_uses(slots[0], &uses);
            parsed.set_attr(slots[1], Some(p.ctx.i64_array(&numbers)));
            Ok(())
        },
        print: |p, slots| {
            let numbers = p.slot_attr(slots[1]).and_then(|attr| attr.as_i64_array(p.ctx)).unwrap_or_default();
            let (values, [open, close]) = (p.slot_values(slots[0]), BRACKETS[IS_ROUND as usize]);
            print(p.text(open), numbers, values).text(close);
        },
    }
}

/// The entries of a list that has a value for each dynamic number.
pub fn entries<'a>(numbers: &'a [i64], values: &'a [Value]) -> impl Iterator<Item = Mixed> + Clone + 'a {
    let mut values = values.iter();
    numbers.iter().map(move |&number| match number {
        DYNAMIC => values.next().map_or(Mixed::Static(number), |&value| Mixed::Dynamic(value)),
        _ => Mixed::Static(number),
    })
}

/// The entries of a list as `index` values.
pub fn values<'a>(b: &mut impl Build<'a>, numbers: &[i64], values: &[Value]) -> Values {
    entries(numbers, values).map(|entry| entry.value(b)).collect()
}

/// The numbers and the values that store a list.
pub fn split(entries: impl IntoIterator<Item = Mixed>) -> (SmallVec<[i64; 8]>, Values) {
    let mut values = Values::new();
    let number = |entry| match entry {
        Mixed::Static(number) => number,
        Mixed::Dynamic(value) => {
            values.push(value);
            DYNAMIC
        }
    };
    (entries.into_iter().map(number).collect(), values)
}

/// Checks that there is a value for each dynamic entry. `what` is a plural, such as "sizes".
pub(crate) fn check(what: &str, numbers: &[i64], values: &[Value]) -> Result<()> {
    let wanted = numbers.iter().filter(|&&number| number == DYNAMIC).count();
    ensure!(values.len() == wanted, "{wanted} of the {what} are dynamic, but {} values are given", values.len());
    Ok(())
}

type Uses<'a> = SmallVec<[Use<'a>; 8]>;

/// A list with its brackets.
pub fn parse<'a>(p: &mut Parser<'a>, open: &str, close: &str) -> Result<(Uses<'a>, SmallVec<[i64; 8]>)> {
    let mut uses = Uses::new();
    let numbers = p.list(open, close, |p| match p.at("%") {
        true => p.operand().map(|operand| uses.push(operand)).map(|()| DYNAMIC),
        false => p.integer::<i64>(),
    })?;
    Ok((uses, numbers))
}

/// A list without its brackets.
pub fn print<'p, 'a>(p: &'p mut Printer<'a>, numbers: &[i64], values: &[Value]) -> &'p mut Printer<'a> {
    p.separated(entries(numbers, values), |p, entry| match entry {
        Mixed::Static(number) => _ = p.int(number),
        Mixed::Dynamic(value) => _ = p.value(value),
    })
}
